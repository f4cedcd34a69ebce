const NAMES = [
  'storageBytes',
  'pageCacheBytes',
  'remoteBytes',
  'failedReads',
  'retriedReads',
  'framesOnGpu',
  'framesOnCpu',
  'filesToIndex',
  'loadedBatches',
  'loadedBytes',
  'readyBatches',
  'consumerWaitMicros',
  'producerBlockedMicros',
  'loadingMicros',
  'readWaitMicros',
  'engineWaitMicros',
  'mediaBytes',
  'droppedSamples',
  'skippedFrames',
  'reconnects',
  'sourcesAway',
] as const;

type CounterName = (typeof NAMES)[number];
export type CounterCells = BigInt64Array<SharedArrayBuffer>;

/** The figures of a pipeline's readers or live input, which any thread may add to. The cells can be posted to a thread. */
export class Counters {
  private loads = 0;
  private bookedAt = 0;

  constructor(readonly cells: CounterCells = new BigInt64Array(new SharedArrayBuffer(NAMES.length * 8))) {}

  add(name: CounterName, amount: number): void {
    Atomics.add(this.cells, NAMES.indexOf(name), BigInt(Math.round(amount)));
  }

  get(name: CounterName): number {
    return Number(Atomics.load(this.cells, NAMES.indexOf(name)));
  }

  /** Books the time until `work` settles as the readers'. Work that overlaps counts once. */
  async whileLoading<T>(work: Promise<T>): Promise<T> {
    this.bookLoading(1);
    try {
      return await work;
    } finally {
      this.bookLoading(-1);
    }
  }

  private bookLoading(change: 1 | -1): void {
    const now = performance.now();
    if (this.loads > 0) this.add('loadingMicros', (now - this.bookedAt) * 1000);
    [this.loads, this.bookedAt] = [this.loads + change, now];
  }
}

/** For work on a dataset that several pipelines share. Each sees its progress and its retries, and the first has its bytes. */
export class SharedCounters extends Counters {
  private readonly members = new Set<Counters>();

  join(member: Counters): void {
    member.add('filesToIndex', this.get('filesToIndex'));
    this.members.add(member);
  }

  leave(member: Counters): void {
    this.members.delete(member);
    member.add('filesToIndex', -this.get('filesToIndex'));
  }

  override add(name: CounterName, amount: number): void {
    super.add(name, amount);
    for (const member of this.members) {
      member.add(name, amount);
      if (name !== 'filesToIndex' && name !== 'retriedReads') break;
    }
  }
}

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
