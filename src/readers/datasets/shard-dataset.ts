import { crc32 } from 'node:zlib';
import type { ReaderArguments } from '../arguments.js';
import { countsChanged } from '../checkpoint.js';
import { asDataError } from '../errors.js';
import type { ShardFormat } from '../formats/format.js';
import { type FileList, fingerprintOf, pathAt } from '../listing/file-list.js';
import { type ListingReport, type PassedOver, passOver } from '../listing/report.js';
import { mix } from '../order/permutation.js';
import { type Pass, shardLength } from '../order/sharding.js';
import type { DataFile, Files } from '../storage/files.js';
import {
  type Census,
  type Dataset,
  type Page,
  probeFiles,
  type Reading,
  type ReadingOptions,
  type Stamps,
} from './dataset.js';
import { MixSequence, passOfSource } from './mix-sequence.js';
import { type Counts, evenLength, EvenRoute, lengthOfShares, plainRoute, sharesOf } from './routes.js';
import { InterleavedSequence, ShardSequence, type Source } from './shard-sequence.js';
import { type CountingOptions, SampleCounts, type Tally } from './tally.js';
import { Windows } from './windows.js';

/** Up to here the samples are counted before the shards are cut. These decide the order, so they cannot be settings. */
const QUICK_TO_COUNT = { files: 256, bytes: 256 * 2 ** 20 };
const READ_AHEAD_BYTES = { least: 256 * 1024, most: 64 * 2 ** 20 };
/** Without shuffling a window is a batch, so that a resume reads little again; but tiny ones would not keep ahead. */
const LEAST_PLAIN_WINDOW = 16;
/** More for video, where each edge of a window may decode a group of pictures twice. */
const PLAIN_WINDOW_BYTES = { read: 16 * 2 ** 20, decoded: 256 * 2 ** 20 };
const VIDEOS_TO_OPEN_AHEAD = 8;
/** A first batch waits for the scans of its whole window, so a job over many videos begins with small windows. */
const FIRST_VIDEO_WINDOW = 64;

/** Each source's counts, once all are counted. */
async function countsOf(tallies: Tally[], isMix: boolean): Promise<Counts[]> {
  let before = 0;
  const counts: Counts[] = [];
  for (const tally of tallies) {
    await tally.reaches(Infinity);
    counts.push({ samples: tally.samples, total: tally.soFar, before: isMix ? before : undefined });
    before += tally.soFar;
  }
  return counts;
}

const sumOf = (numbers: number[]) => numbers.reduce((sum, each) => sum + each, 0);

/** As `Tally.reaches`, for all sources together. */
async function reach(tallies: Tally[], enough: number): Promise<boolean> {
  const soFar = () => sumOf(tallies.map((tally) => tally.soFar));
  for (const tally of tallies) if (await tally.reaches(enough - soFar() + tally.soFar)) return true;
  return false;
}

function hashOf(tallies: (Tally | undefined)[]): number | undefined {
  const hashes = tallies.flatMap((tally) => tally?.hash ?? []);
  return hashes.length === tallies.length ? mix(...hashes) : undefined;
}

/** Files of many samples, from one source or a weighted mix. They are read front to back, and shuffled in windows. */
export class ShardDataset implements Dataset {
  readonly fingerprint: string;
  readonly fileCount: number;
  private readonly counts: SampleCounts[];
  private readonly quickRounds = new WeakMap<object, boolean>();

  /** There is a list for each of `weights`, or else one. */
  constructor(
    private readonly lists: FileList[],
    private readonly weights: number[] | undefined,
    private readonly format: ShardFormat,
    private readonly args: ReaderArguments,
    counting: CountingOptions,
  ) {
    this.fingerprint = fingerprintOf(lists);
    this.fileCount = lists.reduce((sum, { table }) => sum + table.count, 0);
    this.counts = lists.map((list) => new SampleCounts(list, format, counting));
  }

  async probe(files: Files, skipsErrors: boolean): Promise<void> {
    const { format } = this;
    const check = async (file: DataFile) => {
      if (!format.check) return true;
      await format.check(file, files.memory);
      return (await format.count?.(file, files.memory)) !== 0;
    };
    for (const list of this.lists) await probeFiles(list, files, skipsErrors, check);
  }

  async index(isAwaited: boolean, round: object): Promise<Census> {
    const tallies: Tally[] = [];
    for (const counts of this.counts) {
      const tally = counts.tallyOf(round);
      await (isAwaited ? tally.reaches(Infinity) : tally.ended);
      tallies.push(tally);
    }
    const samples = this.args.number('epoch_size') ?? sumOf(tallies.map(({ soFar }) => soFar));
    return { samples, empty: this.emptyFiles(tallies) };
  }

  async stamps(files: Files, { first, count }: Page): Promise<Stamps> {
    const stamps: Stamps['stamps'] = [];
    for (const list of this.lists) {
      const length = Math.min(count - stamps.length, list.table.count - first);
      const indices = Array.from({ length }, (_, at) => first + at);
      const found = await files.stampsOf(
        indices.map((index) => pathAt(list, index)),
        list,
      );
      stamps.push(...indices.map((index, at) => ({ name: list.table.nameAt(index), stamp: found[at] ?? '' })));
      first = Math.max(0, first - list.table.count);
    }
    return { by_sample: false, stamps };
  }

  async read(options: ReadingOptions): Promise<Reading> {
    const { files, stream, order, round, aheadBytes, expectedCounts } = options;
    const { format, lists, weights } = this;
    const { memory } = files;
    const epochSize = this.args.number('epoch_size');
    const cut = await this.chooseCut(options);
    // Only what needs the counts begins the counting.
    let begun: Tally[] | undefined;
    const tallies = () => (begun ??= this.counts.map((counts) => counts.tallyOf(round)));
    const allCounts = async () => {
      const counts = await memory.unlessClosed(countsOf(tallies(), weights !== undefined));
      if (expectedCounts !== undefined && hashOf(tallies()) !== expectedCounts) throw countsChanged();
      return counts;
    };
    // Shards that are evened need the counts at their end, and check them then.
    if (cut === 'by files' && expectedCounts !== undefined) await allCounts();
    const counted = cut === 'by samples' ? await allCounts() : [];

    const { least, most } = READ_AHEAD_BYTES;
    const readAheadBytes = () => Math.max(least, Math.floor(Math.min(most, aheadBytes() / 2) / lists.length));
    const filesAhead = format.defers ? VIDEOS_TO_OPEN_AHEAD : 0;
    const sources = lists.map((list, index): Source => {
      const tally = cut === 'by files' ? undefined : tallies()[index];
      const routeOf = (pass: Pass) =>
        tally && cut === 'by files, then evened'
          ? new EvenRoute(tally, async () => (await allCounts())[index] as Counts, pass, !format.count)
          : plainRoute(sharesOf(list.table.count, pass, counted[index]));
      const countOf = async (file: number) => {
        await tally?.count([file]);
        return tally?.samples[file] ?? (this.counts[index] as SampleCounts).countOf(file, files);
      };
      const reading = { files, stream, readAheadBytes, filesAhead };
      return {
        list,
        format,
        ...reading,
        routeOf,
        tally,
        latestTally: () => this.counts[index]?.latest,
        countOf: order > 1 ? countOf : undefined,
      };
    });

    const countsHash = counted.reduce((hash, { samples }) => crc32(samples, hash), 0);
    return {
      total: async (enough = Infinity) => {
        if (epochSize !== undefined) return epochSize;
        if (await memory.unlessClosed(reach(tallies(), enough))) return Infinity;
        return sumOf((await allCounts()).map(({ total }) => total));
      },
      countsHash: () => hashOf(begun ?? this.counts.map(({ latest }) => latest)),
      forgetCounts: () => Promise.all(tallies().map((tally) => tally.forget())),
      lengthOf: async (pass) => {
        if (epochSize !== undefined) return shardLength(epochSize, pass);
        const lengthIn = cut === 'by files' ? this.lengthByFiles.bind(this) : evenLength;
        return sumOf((await allCounts()).map((counts, index) => lengthIn(counts, pass, index)));
      },
      openEpoch: async (pass, place) => this.openWindows(sources, pass, { ...options, countsHash }, place),
    };
  }

  async close(): Promise<void> {
    await Promise.all(this.counts.map((counts) => counts.close()));
    for (const { table } of this.lists) table.close();
  }

  /** How the shards divide each source. It follows from the files and the query alone, so all ranks choose alike. */
  private async chooseCut({ files, shards, needsEvenShards, order, round }: ReadingOptions) {
    if (this.args.has('epoch_size') || (shards === 1 && !needsEvenShards)) return 'by files';
    if (needsEvenShards && order === 1) return 'by samples';
    // The files' sizes may change, and the shards of a round must still choose alike.
    const isQuick = this.quickRounds.get(round) ?? (await this.isQuickToCount(files));
    if (!this.quickRounds.has(round)) this.quickRounds.set(round, isQuick);
    if (this.quickRounds.get(round)) return 'by samples';
    return needsEvenShards && shards > 1 ? 'by files, then evened' : 'by files';
  }

  private lengthByFiles({ samples }: Counts, pass: Pass, source: number): number {
    const shares = sharesOf(samples.length, this.weights ? passOfSource(pass, source, 0) : pass, undefined);
    return lengthOfShares(shares, samples, !this.format.count);
  }

  private emptyFiles(tallies: Tally[]): PassedOver | undefined {
    const reason = this.format.defers ? 'videos are too short for one sequence' : 'files have no sample';
    const report: ListingReport = { passed_over: [] };
    for (const [source, { table }] of this.lists.entries()) {
      tallies[source]?.samples.forEach((samples, index) => {
        if (samples === 0) passOver(report, reason, table.nameAt(index));
      });
    }
    return report.passed_over[0];
  }

  private openWindows(
    sources: Source[],
    pass: Pass,
    options: ReadingOptions & { countsHash: number },
    place?: number[],
  ) {
    const { files, batchSize, aheadBytes, order, countsHash } = options;
    const { seed, epoch, shard, shuffles } = pass;
    const { weights, args, format } = this;
    const bytes = args.number('window_bytes') ?? 0;
    const limits = shuffles
      ? { samples: args.number('initial_fill') ?? 1, bytes, seed: mix(seed, epoch, shard) }
      : {
          samples: Math.max(batchSize, LEAST_PLAIN_WINDOW),
          bytes: Math.min(bytes, PLAIN_WINDOW_BYTES[format.defers ? 'decoded' : 'read']),
          seed: undefined,
        };
    const size = args.number('epoch_size');
    const length = size && shardLength(size, pass);
    const idleBytes = Math.min(READ_AHEAD_BYTES.most, aheadBytes());
    const roundSamples = Math.min(limits.samples, length ?? Infinity);
    const [only] = sources as [Source];
    const sequenceFrom = (state?: number[]) => {
      if (weights) return new MixSequence(sources, pass, { weights, roundSamples, length, idleBytes, order }, state);
      return format.defers && shuffles
        ? new InterleavedSequence(only, pass, limits.samples, state)
        : new ShardSequence(only, pass, state);
    };
    const beginsSmall = format.defers && shuffles && order > 1 && epoch === 0 && this.fileCount > QUICK_TO_COUNT.files;
    const firstSamples = beginsSmall ? FIRST_VIDEO_WINDOW : Infinity;
    return Windows.open(sequenceFrom, { ...limits, firstSamples, memory: files.memory, aheadBytes, countsHash }, place);
  }

  private async isQuickToCount(files: Files): Promise<boolean> {
    if (this.format.defers || this.fileCount > QUICK_TO_COUNT.files) return false;
    if (this.format.count) return true;
    let bytes = 0;
    for (const list of this.lists) {
      for (let index = 0; index < list.table.count && bytes <= QUICK_TO_COUNT.bytes; index++) {
        const file = await files.open(pathAt(list, index), list).catch(asDataError);
        bytes += 'size' in file ? file.size : 0;
      }
    }
    return bytes <= QUICK_TO_COUNT.bytes;
  }
}
