import { crc32 } from 'node:zlib';
import { allOrUndo } from '../../base/promises.js';
import { Problem } from '../../errors/problem.js';
import { asDataError, quoteName } from '../errors.js';
import type { ListedFile, Measure, ShardFormat } from '../formats/format.js';
import { type FileList, openListed } from '../listing/file-list.js';
import type { Files } from '../storage/files.js';
import { CountStore, IndexFile } from './count-store.js';

/** While something waits. Otherwise counting leaves most of the machine to the streams. */
const FILES_AT_ONCE = 16;

/** Never 0, which stands for a file that was not opened. */
export const versionHash = (version: string) => crc32(version) || 1;

interface TallyMeans {
  list: FileList;
  files: Files;
  measure: Measure;
  store: Promise<CountStore>;
}

/**
 * One counting of a list's files, which streams can use while it goes on. A file's count never changes once it is
 * here, so the shards that are cut by it agree. A file is only read if the index does not have its present version.
 */
export class Tally {
  /** A fault that ends a file counts as one sample. */
  readonly samples: Uint32Array;
  readonly versions: Uint32Array;
  /** The samples that it has seen. It only grows, and ends as the total. */
  soFar = 0;
  /** New streams should count afresh. */
  isStale = false;
  /** Resolves when all is counted, without hurrying. */
  readonly ended: Promise<void>;
  /** Of all the counts, once they are known. */
  hash: number | undefined;
  private isCounting = true;
  private failure: Error | undefined;
  private next = 0;
  private left: number;
  private workers = 0;
  private readonly counting = new Map<number, Promise<void>>();
  private readonly waiting = new Set<{ enough: number; wake(): void }>();

  constructor(private readonly means: TallyMeans) {
    this.left = means.list.table.count;
    [this.samples, this.versions] = [new Uint32Array(this.left), new Uint32Array(this.left)];
    means.files.counters.add('filesToIndex', this.left);
    this.ended = new Promise<void>((wake) => this.waiting.add({ enough: Infinity, wake })).then(() => this.check());
    this.ended.catch(() => undefined);
    this.staff();
  }

  /** True as soon as there are `enough` samples, and false once it is plain that there are not. */
  async reaches(enough: number): Promise<boolean> {
    if (this.soFar < enough && this.isCounting) {
      await new Promise<void>((wake) => {
        this.waiting.add({ enough, wake });
        this.staff();
      });
    }
    if (this.soFar < enough) this.check();
    return this.soFar >= enough;
  }

  /** Counts these files now, if their turn has not come. */
  async count(indices: number[]): Promise<void> {
    await allOrUndo(indices.map((index) => this.countOnce(index)));
  }

  /** For a stream that has opened a file: one that was rewritten will do if it has as many samples. */
  async checkVersion(index: number, file: ListedFile, { memory }: Files): Promise<void> {
    const { measure } = this.means;
    const version = versionHash(file.version);
    // Its count is needed when the stream leaves it.
    if (!this.has(index)) return void this.countOnce(index).catch(() => undefined);
    if (version === this.versions[index]) return;
    await this.checkCount(index, measure.samplesIn(await measure.take(file, memory)), true);
    this.versions[index] = version;
  }

  /** For a stream that has found `samples` samples in a file. */
  async checkCount(index: number, samples: number, wasRewritten = false): Promise<void> {
    await this.countOnce(index);
    if (samples === this.samples[index]) return;
    this.isStale = true;
    if (wasRewritten) (await this.means.store).set(index, 0, 0);
    else await this.forget();
    const name = quoteName(this.means.list.table.nameAt(index));
    const remedy = 'Open a new stream, without a checkpoint';
    throw new Problem('files_changed', `${name} no longer has the samples that the shards were cut by. ${remedy}.`);
  }

  /** The same for a stream that does not go by these counts, and so can go on. */
  async noteCount(index: number, version: number, samples: number): Promise<void> {
    if (!this.isStale && version === this.versions[index] && samples !== this.samples[index]) await this.forget();
  }

  /** An index that is wrong about a file that has not changed may be wrong about any. */
  async forget(): Promise<void> {
    this.isStale = true;
    await (await this.means.store).forgetAll();
  }

  private has(index: number): boolean {
    return this.versions[index] !== 0 || this.samples[index] !== 0;
  }

  private check(): void {
    if (this.failure) throw this.failure;
  }

  private get wantedWorkers(): number {
    const steady = Math.max(2, Math.floor(this.means.files.settings.threads / 4));
    // `ended` always waits.
    return this.waiting.size > 1 ? steady + FILES_AT_ONCE : steady;
  }

  private staff(): void {
    while (this.workers < this.wantedWorkers && this.next < this.samples.length) void this.work();
  }

  private async work(): Promise<void> {
    this.workers++;
    while (this.next < this.samples.length && this.workers <= this.wantedWorkers) {
      await this.countOnce(this.next++).catch(() => (this.next = this.samples.length));
    }
    if (--this.workers === 0) await this.end();
  }

  private async end(): Promise<void> {
    await Promise.allSettled(this.counting.values());
    await (await this.means.store.catch(() => undefined))?.save().catch(() => undefined);
    this.means.files.counters.add('filesToIndex', -this.left);
    this.isCounting = false;
    if (!this.failure) this.hash = crc32(this.samples);
    this.add(0, Infinity);
  }

  private async countOnce(index: number): Promise<void> {
    if (this.has(index)) return;
    this.check();
    const counting = this.counting.get(index) ?? this.countFile(index);
    this.counting.set(index, counting);
    try {
      await counting;
    } catch (error) {
      // An outage, or the dataset's end. The index keeps what was counted until then.
      [this.failure, this.isStale] = [this.failure ?? (error as Error), true];
      throw error;
    } finally {
      this.counting.delete(index);
    }
  }

  private async countFile(index: number): Promise<void> {
    const { list, files, measure } = this.means;
    const store = await this.means.store;
    let seen = 0;
    const onSample = () => {
      seen++;
      this.add(1);
    };
    try {
      const file = await openListed(list, index, files);
      const version = versionHash(file.version);
      const measured = store.get(index, version) ?? (await measure.take(file, files.memory, onSample));
      store.set(index, version, measured);
      [this.versions[index], this.samples[index]] = [version, measure.samplesIn(measured)];
    } catch (error) {
      asDataError(error);
      store.set(index, 0, 0);
      this.samples[index] = 1;
    }
    this.left--;
    files.counters.add('filesToIndex', -1);
    this.add((this.samples[index] ?? 0) - seen);
  }

  private add(samples: number, reached = this.soFar + samples): void {
    this.soFar += samples;
    for (const waiter of this.waiting) {
      if (waiter.enough > reached) continue;
      this.waiting.delete(waiter);
      waiter.wake();
    }
  }
}

const READ_AHEAD_BYTES = 2 ** 20;
/** Where checking every file is slow, new streams go by the last check for a while. Each checks the files that it opens. */
const SLOW_CHECK_MS = 1000;
const TRUSTED_MS = 3_600_000;

/** For a format whose index holds the counts themselves. */
const countingOf = (format: ShardFormat): Measure => ({
  keyOf: () => '',
  samplesIn: (count) => count,
  async take(file, memory, onSample) {
    if (format.count) return format.count(file, memory);
    const orderParts = (parts: number) => Array.from({ length: parts }, (_, index) => index);
    const options = { memory, ordinal: 0, offset: 0, orderParts, readAheadBytes: READ_AHEAD_BYTES };
    const cursor = await format.open(file, options);
    let count = 0;
    try {
      for (; await cursor.skip(); count++) onSample?.();
      return count;
    } catch (error) {
      asDataError(error);
      return count + 1;
    } finally {
      await cursor.close();
    }
  },
});

export interface CountingOptions {
  files: Files;
  /** The reader, and those of its arguments that decide the count. */
  identity: string;
}

/** The index of one list of files, and the tallies that are made from it. */
export class SampleCounts {
  private readonly measure: Measure;
  private store: Promise<CountStore> | undefined;
  private last: { tally: Tally; trustedUntil: number } | undefined;
  private readonly byRound = new WeakMap<object, Tally>();
  private readonly unfinished = new Set<Tally>();

  constructor(
    private readonly list: FileList,
    private readonly format: ShardFormat,
    private readonly options: CountingOptions,
  ) {
    this.measure = format.measure ?? countingOf(format);
  }

  /** The streams of a round share one. A new round checks the files again, unless that is under way or was slow. */
  tallyOf(round: object): Tally {
    const recent = this.last && performance.now() < this.last.trustedUntil ? this.last.tally : undefined;
    const tally = [this.byRound.get(round), recent].find((each) => each && !each.isStale) ?? this.begin();
    this.byRound.set(round, tally);
    return tally;
  }

  get latest(): Tally | undefined {
    return this.last?.tally;
  }

  /** One file as it is now, for streams that go by no tally. */
  async countOf(index: number, files: Files): Promise<number> {
    const { list, measure } = this;
    try {
      return measure.samplesIn(await measure.take(await openListed(list, index, files), files.memory));
    } catch (error) {
      asDataError(error);
      return 1;
    }
  }

  /** Its memory must have been closed, which ends the counting. */
  async close(): Promise<void> {
    await Promise.allSettled([...this.unfinished].map(({ ended }) => ended));
    await (await this.store?.catch(() => undefined))?.close();
  }

  private begin(): Tally {
    const { list, measure } = this;
    const began = performance.now();
    const store = (this.store ??= this.openStore());
    store.catch(() => (this.store = undefined));
    const tally = new Tally({ files: this.options.files, list, measure, store });
    const last = (this.last = { tally, trustedUntil: Infinity });
    const onEnd = () => {
      this.unfinished.delete(tally);
      last.trustedUntil = performance.now() - began < SLOW_CHECK_MS ? 0 : performance.now() + TRUSTED_MS;
    };
    this.unfinished.add(tally);
    tally.ended.then(onEnd, onEnd);
    return tally;
  }

  private openStore(): Promise<CountStore> {
    const { list, measure, format } = this;
    const { files, identity } = this.options;
    const { stateDir } = files.settings;
    const textOf = (index: number) => `${list.table.nameAt(index)}\0${measure.keyOf(list.table.rangeAt(index))}`;
    // Only a video's frames are counted as format 1 counted them. For example, it stopped at the seam of joined tars.
    const takesFormat1 = format.measure !== undefined;
    const file = new IndexFile(stateDir, JSON.stringify([identity, files.roots.first, list.origin]), takesFormat1);
    return CountStore.open(list.table.count, textOf, file, files.memory, (each) => measure.samplesIn(each));
  }
}
