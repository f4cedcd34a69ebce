import { crc32 } from 'node:zlib';
import { withResolvers } from '../../promises.js';
import type { Counters } from '../counters.js';
import { asDataError } from '../errors.js';
import type { ListedFile, Measure, ShardFormat } from '../formats/format.js';
import { type FileList, openListed } from '../listing/file-list.js';
import type { Files } from '../storage/files.js';
import { CountStore } from './count-store.js';
import { IndexFile } from './index-file.js';

const FILES_AT_ONCE = 16;
const READ_AHEAD_BYTES = 2 ** 20;
/** Where checking every file is slow, new streams go by the last check for a while. Each checks the files that it opens. */
const SLOW_CHECK_MS = 1000;
const TRUSTED_MS = 3_600_000;

/** Never 0, which stands for a file that was not opened. */
export const versionHash = (version: string) => crc32(version) || 1;

/** The samples in each file of a list, as they were at one time. A fault that ends a file counts as one. */
export interface Counts {
  samples: Uint32Array;
  versions: Uint32Array;
  total: number;
  /** In a mix: the samples of the sources before this one. */
  before?: number;
  /** For a stream that has found one of them wrong. */
  markStale(): void;
}

async function countByReading(format: ShardFormat, file: ListedFile, files: Files): Promise<number> {
  const orderParts = (parts: number) => Array.from({ length: parts }, (_, index) => index);
  const cursor = await format.open(file, {
    memory: files.memory,
    ordinal: 0,
    offset: 0,
    orderParts,
    readAheadBytes: READ_AHEAD_BYTES,
  });
  let count = 0;
  try {
    while (await cursor.skip()) count++;
    return count;
  } catch (error) {
    asDataError(error);
    return count + 1;
  } finally {
    await cursor.close();
  }
}

export function countSamples(format: ShardFormat, file: ListedFile, files: Files): Promise<number> {
  return format.count?.(file, files.memory) ?? countByReading(format, file, files);
}

export interface CountingOptions {
  files: Files;
  counters: Counters;
  stateDir: string;
  /** The reader, and those of its arguments that decide the count. */
  identity: string;
}

/** Counts each file once, and again only when its size or modification time has changed. */
export class SampleCounts {
  private readonly measure: Measure;
  private store: CountStore | undefined;
  private refreshing: { counts: Promise<Counts>; hurry(): void } | undefined;
  private last: { counts: Counts; trustedUntil: number } | undefined;

  constructor(
    private readonly list: FileList,
    format: ShardFormat,
    private readonly options: CountingOptions,
  ) {
    const take = (file: ListedFile) => countSamples(format, file, options.files);
    this.measure = format.measure ?? { keyOf: () => '', take, samplesIn: (count) => count };
  }

  /** Callers that come meanwhile share the work, which leaves most of the machine to the streams until one waits for it. */
  async current(isAwaited: boolean): Promise<Counts> {
    if (this.last && performance.now() < this.last.trustedUntil) return this.last.counts;
    if (!this.refreshing) {
      const { promise: hurried, resolve: hurry } = withResolvers();
      this.refreshing = { hurry, counts: this.refresh(hurried).finally(() => (this.refreshing = undefined)) };
    }
    if (isAwaited) this.refreshing.hurry();
    return this.refreshing.counts;
  }

  async close(): Promise<void> {
    await this.refreshing?.counts.catch(() => undefined);
    this.store?.close();
  }

  private openStore(): Promise<CountStore> {
    const { list, measure } = this;
    const { files, stateDir, identity } = this.options;
    const textOf = (index: number) => `${list.table.nameAt(index)}\0${measure.keyOf(list.table.rangeAt(index))}`;
    const file = new IndexFile(stateDir, JSON.stringify([identity, files.roots.first, list.origin]));
    return CountStore.open(list.table.count, textOf, file, files.memory);
  }

  private async refresh(hurried: Promise<void>): Promise<Counts> {
    const { counters, files } = this.options;
    const { count } = this.list.table;
    const began = performance.now();
    let [next, done] = [0, 0];
    counters.add('filesToIndex', count);
    try {
      const store = (this.store ??= await this.openStore());
      const work = async () => {
        for (let index = next++; index < count; index = next++, done++) {
          await this.update(store, index).catch((error: unknown) => {
            next = count;
            throw error;
          });
          counters.add('filesToIndex', -1);
        }
      };
      const steady = Promise.allSettled(
        Array.from({ length: Math.max(2, Math.floor(files.settings.threads / 4)) }, work),
      );
      await Promise.race([hurried, steady]);
      const extra = await Promise.allSettled(Array.from({ length: FILES_AT_ONCE }, work));
      const failure = [...(await steady), ...extra].find((result) => result.status === 'rejected');
      await store.save();
      if (failure) throw failure.reason;
      return this.keep(store, performance.now() - began);
    } finally {
      counters.add('filesToIndex', done - count);
    }
  }

  /** A copy, since a later refresh must not move the shards of a stream that is under way. */
  private keep({ measures, versions }: CountStore, tookMs: number): Counts {
    const samples = measures.map((measure, index) => (versions[index] ? this.measure.samplesIn(measure) : 1));
    const total = samples.reduce((sum, each) => sum + each, 0);
    const counts = { samples, versions: versions.slice(), total, markStale: () => void (this.last = undefined) };
    this.last = tookMs < SLOW_CHECK_MS ? undefined : { counts, trustedUntil: performance.now() + TRUSTED_MS };
    return counts;
  }

  private async update(store: CountStore, index: number): Promise<void> {
    const { files } = this.options;
    try {
      const file = await openListed(this.list, index, files);
      const version = versionHash(file.version);
      if (version !== store.versions[index]) store.set(index, version, await this.measure.take(file, files.memory));
    } catch (error) {
      asDataError(error);
      store.set(index, 0, 0);
    }
  }
}
