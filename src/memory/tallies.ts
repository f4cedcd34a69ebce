/** Bytes of one kind, over all threads that move sockets' bytes. Each thread writes only its own cell. */
export class Tally {
  constructor(
    private readonly cells: Float64Array,
    private readonly slot: number,
    readonly limit: number,
  ) {}

  get total(): number {
    let sum = 0;
    for (const cell of this.cells) sum += cell;
    return sum;
  }

  /** The size of what comes next plays no part, or small messages would starve a large one. */
  get full(): boolean {
    return this.total >= this.limit;
  }

  add(bytes: number): void {
    this.cells[this.slot] = (this.cells[this.slot] ?? 0) + bytes;
  }
}

export interface Tallies {
  /** Streams' messages in the pool. If inputs could fill the budget, none of them could be answered. */
  intake: Tally;
  /** Streams' messages outside the pool: small, fragmented or slow ones. */
  loose: Tally;
  /** Answers that wait for their clients, over HTTP too. */
  unsent: Tally;
}

/** It can be posted to a thread. */
export type TallyCounts = Record<keyof Tallies, Float64Array>;

const LOOSE_BYTES = 64 * 2 ** 20;

export function sharedCounts(threads: number): TallyCounts {
  const cells = () => new Float64Array(new SharedArrayBuffer(threads * Float64Array.BYTES_PER_ELEMENT));
  return { intake: cells(), loose: cells(), unsent: cells() };
}

export function talliesOf({ intake, loose, unsent }: TallyCounts, slot: number, hostBudget: number): Tallies {
  return {
    intake: new Tally(intake, slot, hostBudget / 4),
    loose: new Tally(loose, slot, LOOSE_BYTES),
    unsent: new Tally(unsent, slot, hostBudget / 4),
  };
}
