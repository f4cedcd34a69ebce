import type { Counters } from './counters.js';

const COUNTER_OF = { consumer: 'consumerWaitMicros', producer: 'producerBlockedMicros' } as const;
/** A long wait is booked as it goes, so that stats show a stall while it lasts. */
const BOOKING_MS = 1000;

/** Books the time that one side of a reader stream waits for the other. */
export class WaitClock {
  private waiting: keyof typeof COUNTER_OF | undefined;
  private since = 0;
  private ready = 0;
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly counters: Counters) {}

  /** `ready` is the number of batches that wait to be sent. */
  set(waiting: WaitClock['waiting'], ready: number): void {
    const now = performance.now();
    if (this.waiting) this.counters.add(COUNTER_OF[this.waiting], (now - this.since) * 1000);
    if (ready !== this.ready) this.counters.add('readyBatches', ready - this.ready);
    [this.waiting, this.since, this.ready] = [waiting, now, ready];
    clearTimeout(this.timer);
    this.timer = waiting && setTimeout(() => this.set(waiting, ready), BOOKING_MS).unref();
  }
}
