import { describe, endsCommand, exitCodeOfCounts, type Fault, faultOf } from './failure.js';
import type { Outcome, Terminal } from './terminal.js';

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
