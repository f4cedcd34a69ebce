import type { ReaderArguments } from '../arguments.js';
import { checkpointDamaged } from '../checkpoint.js';
import { asDataError, DataError } from '../errors.js';
import type { FileReader } from '../formats/format.js';
import { type FileList, fingerprintOf, pathAt } from '../listing/file-list.js';
import { ownOrder, type Pass, shardLength, shardStart, sharedOrder } from '../order/sharding.js';
import type { Files } from '../storage/files.js';
import {
  type Census,
  type Dataset,
  type EpochReader,
  probeFiles,
  type Reading,
  type ReadingOptions,
  releaseSamples,
  type Sample,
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
  private readonly parts: (ListedReader & { pathOf: (index: number) => string })[];

  constructor(private readonly readers: [ListedReader, ...ListedReader[]]) {
    this.fingerprint = fingerprintOf(readers.map(({ list }) => list));
    this.count = readers[0].list.table.count;
    this.parts = readers.flatMap((each) =>
      (each.list.parts ?? [(index: number) => pathAt(each.list, index)]).map((pathOf) => ({ ...each, pathOf })),
    );
    this.fileCount = this.count * readers.length;
  }

  async probe(files: Files, skipsErrors: boolean): Promise<void> {
    for (const { list } of this.readers) await probeFiles(list, files, skipsErrors);
  }

  async index(): Promise<Census> {
    return { samples: this.count };
  }

  async read({ files }: ReadingOptions): Promise<Reading> {
    return {
      total: async () => this.count,
      countsHash: () => undefined,
      lengthOf: async (pass) => shardLength(this.count, pass),
      openEpoch: async (pass, place) => this.openEpoch(files, pass, place?.[0] ?? 0),
    };
  }

  async close(): Promise<void> {
    for (const { list } of this.readers) list.table.close();
  }

  private openEpoch(files: Files, pass: Pass, position: number): EpochReader {
    const first = shardStart(this.count, pass.shard, pass.shards);
    const length = shardLength(this.count, pass);
    if (position > length) throw checkpointDamaged();
    const [shared, own] = [sharedOrder(this.count, pass), ownOrder(length, pass)];
    return {
      take: async (most) => {
        const count = Math.min(most, length - position);
        const indices = Array.from({ length: count }, () => shared(first + own(position++)));
        return { count, samples: this.load(files, indices), place: [position] };
      },
      skip: async (count) => void (position = Math.min(length, position + count)),
      close: () => Promise.resolve(),
    };
  }

  private async load(files: Files, indices: number[]): Promise<Sample[]> {
    const { table } = this.readers[0].list;
    let samples = indices.map((id): Sample => ({ key: table.nameAt(id), id, values: [], blocks: [] }));
    try {
      for (const { reader, args, list, pathOf } of this.parts) {
        const names = indices.map(pathOf);
        const pieces = await files.readWhole(names, { purpose: 'prefetch', mayPin: true }, list);
        samples = samples.map((sample, at) => {
          const { key, id } = sample;
          const piece = pieces[at];
          try {
            if (piece instanceof DataError) throw piece;
            if (!piece || 'error' in sample) {
              piece?.block.release();
              return sample;
            }
            sample.blocks.push(piece.block);
            sample.values.push(
              ...reader.decode(
                { name: names[at] ?? key, bytes: piece.bytes, label: list.table.labelAt(id) },
                args,
                list,
              ),
            );
            return sample;
          } catch (error) {
            releaseSamples([sample]);
            return { key, id, error: asDataError(error) };
          }
        });
      }
      return samples;
    } catch (error) {
      releaseSamples(samples);
      throw error;
    }
  }
}
