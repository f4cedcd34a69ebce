import type { Graph } from '../../addon/types.js';
import { allOrUndo } from '../../base/promises.js';
import type { ReaderArguments } from '../arguments.js';
import { checkpointDamaged } from '../checkpoint.js';
import { computeEarly, READS_PART } from '../early-arguments.js';
import { asDataError, DataError } from '../errors.js';
import type { FileReader } from '../formats/format.js';
import { type FileList, fingerprintOf, pathAt } from '../listing/file-list.js';
import { ownOrder, type Pass, shardLength, shardStart, sharedOrder } from '../order/sharding.js';
import type { Files, Piece } from '../storage/files.js';
import { within } from '../storage/roots.js';
import {
  type Census,
  type Dataset,
  type EpochReader,
  type GoodSample,
  type Page,
  probeFiles,
  type Reading,
  type ReadingOptions,
  releaseSamples,
  type Sample,
  type Stamps,
} from './dataset.js';

export interface ListedReader {
  reader: FileReader;
  args: ReaderArguments;
  list: FileList;
}

/** Files that are a sample each, so that any order costs the same. Readers of equal length go side by side. */
export class FileDataset implements Dataset {
  readonly fingerprint: string;
  readonly fileCount: number;
  private readonly count: number;
  /** One for each file of a sample. */
  private readonly parts: (ListedReader & { pathOf: (index: number, key: string) => string })[];

  constructor(private readonly readers: [ListedReader, ...ListedReader[]]) {
    this.fingerprint = fingerprintOf(readers.map(({ list }) => list));
    this.count = readers[0].list.table.count;
    this.parts = readers.flatMap(({ list, ...each }, at) => {
      // A sample's key is its name in the first list.
      const listed = (index: number, key: string) => (at === 0 ? within(list.folder, key) : pathAt(list, index));
      return (list.parts ?? [listed]).map((pathOf) => ({ ...each, list, pathOf }));
    });
    this.fileCount = this.count * readers.length;
  }

  async probe(files: Files, skipsErrors: boolean): Promise<void> {
    for (const { list } of this.readers) await probeFiles(list, files, skipsErrors);
  }

  async index(): Promise<Census> {
    return { samples: this.count };
  }

  async read({ files, early }: ReadingOptions): Promise<Reading> {
    return {
      total: async () => this.count,
      countsHash: () => undefined,
      lengthOf: async (pass) => shardLength(this.count, pass),
      openEpoch: async (pass, place) => this.openEpoch(files, early, pass, place?.[0] ?? 0),
    };
  }

  async stamps(files: Files, { first, count }: Page, pass: Pass): Promise<Stamps> {
    const { table } = this.readers[0].list;
    const [indexAt, left] = [this.orderOf(pass), shardLength(this.count, pass) - first];
    const indices = Array.from({ length: Math.min(count, left) }, (_, at) => indexAt(first + at));
    const stamps = indices.map((index) => ({ name: table.nameAt(index), stamp: '' }));
    for (const { list, pathOf } of this.parts) {
      const paths = indices.map((index) => pathOf(index, table.nameAt(index)));
      const found = await files.stampsOf(paths, list);
      for (const [at, each] of stamps.entries()) each.stamp += `${found[at]};${list.stamp ?? ''}`;
    }
    return { by_sample: true, stamps };
  }

  async close(): Promise<void> {
    for (const { list } of this.readers) list.table.close();
  }

  /** Gives the index of the sample at each position of a pass. */
  private orderOf(pass: Pass): (position: number) => number {
    const first = shardStart(this.count, pass.shard, pass.shards);
    const [shared, own] = [sharedOrder(this.count, pass), ownOrder(shardLength(this.count, pass), pass)];
    return (position) => shared(first + own(position));
  }

  private openEpoch(files: Files, early: Graph | undefined, pass: Pass, position: number): EpochReader {
    const length = shardLength(this.count, pass);
    if (position > length) throw checkpointDamaged();
    const indexAt = this.orderOf(pass);
    return {
      take: async (most) => {
        const count = Math.min(most, length - position);
        const indices = Array.from({ length: count }, () => indexAt(position++));
        return { count, samples: this.load(files, early, pass.epoch, indices), place: [position] };
      },
      skip: async (count) => void (position = Math.min(length, position + count)),
      close: () => Promise.resolve(),
    };
  }

  private async load(files: Files, early: Graph | undefined, epoch: number, indices: number[]): Promise<Sample[]> {
    const { table } = this.readers[0].list;
    const samples = indices.map((id): Sample => ({ key: table.nameAt(id), id, values: [], blocks: [] }));
    const fail = (at: number, error: unknown) => {
      const { key, id } = samples[at] as Sample;
      releaseSamples(samples.splice(at, 1, { key, id, error: asDataError(error) }));
    };
    try {
      const argumentsAt = await computeEarly(files.memory, early, epoch, indices);
      for (const { reader, args, list, pathOf } of this.parts) {
        const names = samples.map(({ id, key }) => pathOf(id, key));
        const part = args.has(READS_PART) ? reader.part : undefined;
        const pieces = await files.readWhole(names, { purpose: 'prefetch', mayPin: true }, list, part?.headBytes);
        const loaded: [at: number, sample: GoodSample, name: string, piece: Piece][] = [];
        for (const [at, piece] of pieces.entries()) {
          const sample = samples[at] as Sample;
          if (piece instanceof DataError) fail(at, piece);
          else if ('error' in sample) piece.block.release();
          else {
            sample.blocks.push(piece.block);
            loaded.push([at, sample, names[at] as string, piece]);
          }
        }
        const reads: Promise<void>[] = [];
        for (const [at, sample, name, head] of loaded) {
          if (part) {
            const read = async () => {
              const file = { name, head, open: () => files.open(name, list) };
              const { values, block } = await part.read(file, argumentsAt(args, at), files.memory);
              sample.values.push(...values);
              if (block) sample.blocks.push(block);
            };
            reads.push(read().catch((error: unknown) => fail(at, error)));
            continue;
          }
          try {
            const file = { name, bytes: head.bytes, label: list.table.labelAt(sample.id) };
            sample.values.push(...reader.decode(file, args, list));
          } catch (error) {
            fail(at, error);
          }
        }
        await allOrUndo(reads);
      }
      return samples;
    } catch (error) {
      releaseSamples(samples);
      throw error;
    }
  }
}
