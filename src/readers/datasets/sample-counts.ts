import { crc32 } from 'node:zlib';
import { asDataError } from '../errors.js';
import type { ShardFormat } from '../formats/format.js';
import { type FileList, pathAt } from '../listing/file-list.js';
import type { Block } from '../memory.js';
import type { DataFile, Files } from '../storage/files.js';

const FILES_AT_ONCE = 16;
const READ_AHEAD_BYTES = 2 ** 20;

/** Never 0, which stands for a file that was not opened. */
export const versionHash = (version: string) => crc32(version) || 1;

/** The samples in each file of a list, as they were at one time. A fault that ends a file counts as one. */
export interface Counts {
  samples: Uint32Array;
  versions: Uint32Array;
  total: number;
  /** In a mix: the samples of the sources before this one. */
  before?: number;
}

async function countByReading(format: ShardFormat, file: DataFile, files: Files): Promise<number> {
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

export function countSamples(format: ShardFormat, file: DataFile, files: Files): Promise<number> {
  return format.count?.(file, files.memory) ?? countByReading(format, file, files);
}

/** Counts each file once, and again only when its size or modification time has changed. */
export class SampleCounts {
  private block: Block | undefined;
  private refreshing: Promise<Counts> | undefined;

  constructor(
    private readonly list: FileList,
    private readonly format: ShardFormat,
    private readonly files: Files,
  ) {}

  /** Callers that come meanwhile share the work. */
  current(): Promise<Counts> {
    return (this.refreshing ??= this.refresh().finally(() => (this.refreshing = undefined)));
  }

  async close(): Promise<void> {
    await this.refreshing?.catch(() => undefined);
    this.block?.release();
  }

  private async refresh(): Promise<Counts> {
    const { count } = this.list.table;
    if (!this.block) {
      this.block = await this.files.memory.allocate(2 * count * Uint32Array.BYTES_PER_ELEMENT, 'sample counts');
      this.block.bytes.fill(0);
    }
    const known = new Uint32Array(this.block.bytes.buffer);
    const [samples, versions] = [known.subarray(0, count), known.subarray(count)];
    let next = 0;
    const work = async () => {
      for (let index = next++; index < count; index = next++) {
        [samples[index], versions[index]] = await this.countFile(index, samples[index] ?? 0, versions[index] ?? 0);
      }
    };
    const stopAll = (error: unknown) => {
      next = count;
      throw error;
    };
    const settled = await Promise.allSettled(Array.from({ length: FILES_AT_ONCE }, () => work().catch(stopAll)));
    for (const result of settled) if (result.status === 'rejected') throw result.reason;
    // Copies, since a later refresh must not move the shards of a stream that is under way.
    return {
      samples: samples.slice(),
      versions: versions.slice(),
      total: samples.reduce((sum, each) => sum + each, 0),
    };
  }

  private async countFile(index: number, samples: number, version: number): Promise<[number, number]> {
    const { format, files } = this;
    const path = pathAt(this.list, index);
    try {
      const file = await files.open(path);
      if (versionHash(file.version) === version) return [samples, version];
      return [await countSamples(format, file, files), versionHash(file.version)];
    } catch (error) {
      asDataError(error);
      return [1, 0];
    }
  }
}
