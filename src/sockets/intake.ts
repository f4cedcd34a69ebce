/** If inputs could fill the budget, none of them could be answered. */
const BUDGET_SHARE = 1 / 4;

/** The pool bytes that streams' incoming messages hold, over all threads. Each thread writes only its own count. */
export class Intake {
  readonly limit: number;

  constructor(
    private readonly counts: Float64Array,
    private readonly slot: number,
    hostBudget: number,
  ) {
    this.limit = hostBudget * BUDGET_SHARE;
  }

  static sharedCounts(threads: number): Float64Array {
    return new Float64Array(new SharedArrayBuffer(threads * Float64Array.BYTES_PER_ELEMENT));
  }

  /** The next message's size plays no part, or small ones would starve a large one. */
  get full(): boolean {
    return this.counts.reduce((sum, count) => sum + count, 0) >= this.limit;
  }

  add(bytes: number): void {
    this.counts[this.slot] = (this.counts[this.slot] ?? 0) + bytes;
  }
}
