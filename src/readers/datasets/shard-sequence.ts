import { Problem } from '../../errors.js';
import { asDataError, fileError, quoteName } from '../errors.js';
import type { Cursor, ShardEntry, ShardFormat } from '../formats/format.js';
import { type FileList, pathAt } from '../listing/file-list.js';
import { mix, permutation, unshuffled } from '../order/permutation.js';
import { type Pass, shardStart } from '../order/sharding.js';
import type { Files } from '../storage/files.js';
import { bytesOf } from './dataset.js';
import { type Counts, countSamples, versionHash } from './sample-counts.js';
import type { Drawn, Sequence } from './sequence.js';
import { type Share, type Shares, sharesOf } from './shares.js';

/** The files of one source, and how to read them. */
export interface Source {
  list: FileList;
  format: ShardFormat;
  files: Files;
  counts: Counts | undefined;
  readAheadBytes: () => number;
}

/** An id is a hash of 32 bits and a count of 21, which a number holds exactly. */
const IDS_A_RUN = 2 ** 21;
const LEAST_DENSITY = 3 / 4;

interface Opened {
  name: string;
  share: Share;
  cursor: Cursor;
}

/** Reads a shard's files one after another. */
export class ShardSequence implements Sequence {
  static readonly STATE_LENGTH = 4;

  private readonly shares: Shares;
  private opened: Opened | undefined;
  /** Which of its files it is in, and where in that. */
  private position: number;
  private ordinal: number;
  private offset: number;
  private version: number;

  constructor(
    private readonly source: Source,
    private readonly pass: Pass,
    state: number[] = [],
  ) {
    this.shares = sharesOf(source.list.table.count, pass, source.counts);
    [this.position = 0, this.ordinal = 0, this.offset = 0, this.version = 0] = state;
  }

  get heldBytes(): number | undefined {
    return this.opened?.cursor.heldBytes;
  }

  state(): number[] {
    return [this.position, this.ordinal, this.opened?.cursor.offset ?? this.offset, this.version];
  }

  async next(): Promise<Drawn | undefined> {
    for (; this.position < this.shares.count; await this.leaveFile()) {
      try {
        const opened = (this.opened ??= await this.open());
        const { cursor, share } = opened;
        if (share.of !== undefined && !(await this.skipOthers(opened, share.of))) continue;
        const entry = share.of !== undefined || this.ordinal < share.end ? await cursor.next() : undefined;
        if (entry) return this.draw(opened, entry);
      } catch (cause) {
        const file = pathAt(this.source.list, this.shares.at(this.position).file);
        const failed = {
          sample: { key: file, id: 0, error: asDataError(cause) },
          file,
          version: this.version,
          dense: true,
        };
        await this.leaveFile();
        return failed;
      }
    }
    return undefined;
  }

  async suspend(): Promise<void> {
    const cursor = this.opened?.cursor;
    this.opened = undefined;
    this.offset = cursor?.offset ?? this.offset;
    await cursor?.close();
  }

  private async open(): Promise<Opened> {
    const { list, format, files, counts } = this.source;
    const { seed, epoch, shuffles, keepsMembers } = this.pass;
    let share = this.shares.at(this.position);
    const name = pathAt(list, share.file);
    const file = await files.open(name);
    const expected = this.version;
    this.version = versionHash(file.version);
    if (expected && expected !== this.version) throw fileError('file_changed', name, 'changed while it was being read');
    if (counts && counts.versions[share.file] !== this.version) {
      if ((await countSamples(format, file, files)) !== counts.samples[share.file]) {
        const remedy = 'Open a new stream, without a checkpoint';
        throw new Problem(
          'files_changed',
          `${quoteName(name)} no longer has the samples that the shards were cut by. ${remedy}.`,
        );
      }
      counts.versions[share.file] = this.version;
    }

    if (share.of !== undefined && format.count) {
      const count = await format.count(file, files.memory);
      share = {
        file: share.file,
        first: shardStart(count, share.first, share.of),
        end: shardStart(count, share.end, share.of),
      };
    }
    if (share.of === undefined) this.ordinal = Math.max(this.ordinal, share.first);
    const isWhole = share.first === 0 && share.end === Infinity;
    const orderParts = (parts: number) => {
      // Shards that split a file must see one order of it.
      const order = shuffles
        ? permutation(parts, mix(seed, keepsMembers && !isWhole ? 0 : epoch, share.file))
        : unshuffled;
      return Array.from({ length: parts }, (_, position) => order(position));
    };
    const { ordinal, offset } = this;
    const cursor = await format.open(file, {
      memory: files.memory,
      ordinal,
      offset,
      orderParts,
      readAheadBytes: this.source.readAheadBytes(),
    });
    return { name, share, cursor };
  }

  /** False at the end of the file. */
  private async skipOthers({ cursor, share }: Opened, period: number): Promise<boolean> {
    for (; this.ordinal % period < share.first || this.ordinal % period >= share.end; this.ordinal++) {
      if (!(await cursor.skip())) return false;
    }
    return true;
  }

  private draw({ name: file, share }: Opened, entry: ShardEntry): Drawn {
    const key = `${file}#${entry.name}`;
    const id =
      mix(this.pass.seed, share.file, Math.floor(this.ordinal / IDS_A_RUN)) * IDS_A_RUN + (this.ordinal++ % IDS_A_RUN);
    const { version } = this;
    if ('error' in entry) return { sample: { key, id, error: entry.error }, file, version, dense: true };
    const sample = { key, id, values: entry.values, blocks: entry.blocks };
    const dense = share.of === undefined && bytesOf(sample) >= LEAST_DENSITY * (entry.span ?? Infinity);
    return { sample, file, version, dense };
  }

  private async leaveFile(): Promise<void> {
    await this.suspend();
    this.position++;
    this.ordinal = this.offset = this.version = 0;
  }
}
