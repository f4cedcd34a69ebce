import type { Counters } from '../../stats/counters.js';
import { bytesOf, heapBytesOf, releaseSamples, type Sample } from '../datasets/dataset.js';
import type { Block, ReaderMemory } from '../memory.js';
import type { PlannedBatch, Schedule } from './schedule.js';

/** Of the JavaScript heap, for one batch. */
const NEGLIGIBLE_BYTES = 2 ** 20;

interface PrefetchOptions {
  memory: ReaderMemory;
  depth: number;
  bytes: () => number;
  isLean: () => boolean;
  counters: Counters;
  /** Told how many batches there are in all, and the error if that is what ended them. */
  onEnd(batches: number, error?: unknown): void;
}

interface LoadedBatch {
  planned: PlannedBatch;
  samples: Sample[];
  /** In the budget for the samples' objects, until the batch is taken. Its call then reserves as much. */
  standIn: Block | undefined;
}

/** Loads batches ahead of those asked for, within a bound in batches and one in bytes. */
export class Prefetch {
  private readonly queue: Promise<LoadedBatch | undefined>[] = [];
  private planning: Promise<unknown> = Promise.resolve();
  private planned = 0;
  private ended = false;
  /** Of the last batch to load. A file's size is not known until it is read. */
  private batchBytes: number | undefined;
  /** Whether the budget had no room for the last batch's objects. */
  private isCrowded = false;

  constructor(
    private readonly schedule: Promise<Schedule>,
    private readonly options: PrefetchOptions,
  ) {
    this.topUp();
  }

  /** In the order of the calls; undefined after the end. The caller releases the samples. */
  async take(): Promise<LoadedBatch | undefined> {
    const loading = this.queue.shift() ?? this.load();
    this.topUp();
    const batch = await loading;
    if (batch) this.count(batch, -1);
    batch?.standIn?.release();
    return batch;
  }

  /** No `take` may be under way. */
  async close(): Promise<void> {
    this.ended = true;
    while (this.queue.length > 0) releaseSamples((await this.take().catch(() => undefined))?.samples ?? []);
    await (await this.schedule.catch(() => undefined))?.close();
  }

  topUp(): void {
    const { depth, bytes, isLean } = this.options;
    // One is always under way, or the end could not be told without a request.
    const fitting = this.batchBytes === undefined || this.isCrowded ? 1 : Math.floor(bytes() / this.batchBytes);
    const room = Math.max(1, Math.min(depth, fitting));
    while (!this.ended && !isLean() && this.queue.length < room) this.queue.push(this.load());
  }

  private load(): Promise<LoadedBatch | undefined> {
    const planning = this.planning.then(() => this.plan());
    this.planning = planning;
    const loading = planning.then(async (planned) => {
      if (!planned) return undefined;
      const samples = await planned.samples;
      const heapBytes = samples.reduce((sum, sample) => sum + heapBytesOf(sample), 0);
      const standIn = heapBytes > NEGLIGIBLE_BYTES ? this.options.memory.standIn(heapBytes, 'prefetch') : undefined;
      const batch = { planned, samples, standIn };
      this.isCrowded = heapBytes > NEGLIGIBLE_BYTES && !standIn;
      this.batchBytes = heapBytes + this.count(batch, 1);
      this.topUp();
      return batch;
    });
    // Its failure is for whoever takes it.
    this.options.counters.whileLoading(loading).catch(() => undefined);
    return loading;
  }

  private async plan(): Promise<PlannedBatch | undefined> {
    if (this.ended) return undefined;
    let error: unknown;
    try {
      const planned = await (await this.schedule).next();
      if (planned) {
        this.planned++;
        return planned;
      }
    } catch (cause) {
      error = cause;
    }
    this.ended = true;
    this.options.onEnd(this.planned, error);
    return undefined;
  }

  private count({ samples }: LoadedBatch, sign: 1 | -1): number {
    const bytes = samples.reduce((sum, sample) => sum + bytesOf(sample), 0);
    this.options.counters.add('loadedBatches', sign);
    this.options.counters.add('loadedBytes', sign * bytes);
    return bytes;
  }
}
