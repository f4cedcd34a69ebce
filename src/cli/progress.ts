// How a command reports on many items as it goes.
import { describe, endsCommand, exitCodeOfCounts, type Fault, faultOf } from './failure.js';
import { bar, duration } from './layout.js';
import type { Outcome, Terminal } from './terminal.js';

const REDRAW_MS = 100;
const LOG_MS = 30_000;

/** A progress bar, or a count while the total is not known. */
export class Progress {
  done = 0;
  private readonly began = performance.now();
  private readonly timer?: NodeJS.Timeout;

  constructor(
    private readonly terminal: Terminal,
    private readonly unit: string,
    public total?: number,
    logsWithoutTerminal = false,
  ) {
    if (terminal.showsStatus) {
      this.timer = setInterval(() => this.draw(), REDRAW_MS).unref();
      this.draw();
    } else if (logsWithoutTerminal) this.timer = setInterval(() => terminal.warn(this.figures()), LOG_MS).unref();
  }

  get seconds(): number {
    return (performance.now() - this.began) / 1000;
  }

  stop(): void {
    clearInterval(this.timer);
  }

  private draw(): void {
    const { done, total } = this;
    this.terminal.status((total ? `${bar(Math.min(1, done / total), 24)} ` : '') + this.figures());
  }

  private figures(): string {
    const { done, total, unit, seconds } = this;
    const amount = total ? `${done}/${total}` : String(done);
    const pace = done > 0 ? `, ${Number((done / seconds).toPrecision(3))} a second` : '';
    const left = total && done > 0 && done < total ? `, ${duration(((total - done) * seconds) / done)} left` : '';
    return `${amount} ${unit}${pace}${left}`;
  }
}

/** The failures of a command that goes on to its next item after one. */
export class FaultList {
  readonly all: Fault[] = [];

  constructor(private readonly terminal: Terminal) {}

  add(fault: Fault): void {
    this.all.push(fault);
    this.terminal.warn(describe(fault));
  }

  /** Gives undefined after a failure. It throws those that would recur for every item. */
  async attempt<T>(work: () => Promise<T>): Promise<T | undefined> {
    try {
      return await work();
    } catch (error) {
      if (endsCommand(faultOf(error))) throw error;
      return void this.add(faultOf(error));
    }
  }

  /** Does the work for each item. What was done is reported however it ends. */
  async each<T>(items: T[], work: (item: T) => Promise<{ name: string; result: string }>): Promise<Outcome> {
    const pipelines = [];
    try {
      for (const item of items) {
        const done = await this.attempt(() => work(item));
        if (done) pipelines.push(done);
      }
    } catch (error) {
      const ended = this.terminal.failed(error);
      return { ...ended, document: { pipelines, failed: this.all, ...ended.document } };
    }
    const exitCode = exitCodeOfCounts(pipelines.length, this.all.length);
    return { document: { pipelines, failed: this.all }, lines: [], exitCode };
  }
}
