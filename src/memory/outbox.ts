import type { Tally } from './tallies.js';

const CHECK_MS = 250;

/**
 * One connection's unsent answers. A client may pause for as long as it likes while there is room; once all
 * connections' answers are over their share of the budget, one that has taken none for the stall time is cut off.
 */
export class Outbox {
  private bytes = 0;
  private progressAt = 0;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly unsent: Tally,
    private readonly limits: { stallSeconds: number },
    private readonly cutOff: () => void,
  ) {}

  add(bytes: number): void {
    if (this.bytes === 0) this.progressAt = performance.now();
    this.bytes += bytes;
    this.unsent.add(bytes);
    this.timer ??= setTimeout(() => this.check(), CHECK_MS).unref();
  }

  sent(bytes: number): void {
    this.progressAt = performance.now();
    this.bytes -= bytes;
    this.unsent.add(-bytes);
  }

  private check(): void {
    if (this.bytes === 0) this.timer = undefined;
    else if (this.unsent.full && performance.now() - this.progressAt > this.limits.stallSeconds * 1000) this.cutOff();
    else this.timer?.refresh();
  }
}
