import { asDataError } from '../errors.js';
import type { ShardEntry } from '../formats/format.js';
import { mix } from '../order/permutation.js';
import type { Pass } from '../order/sharding.js';
import { bytesOf } from './dataset.js';
import { type Bookmark, type OpenShare, openShare, type Source } from './open-share.js';
import type { Drawn, Sequence } from './sequence.js';
import { type Shares, sharesOf } from './shares.js';

/** An id is a hash of 32 bits and a count of 21, which a number holds exactly. */
const IDS_A_RUN = 2 ** 21;
const LEAST_DENSITY = 3 / 4;
const BEGINNING: Bookmark = { ordinal: 0, offset: 0, version: 0 };

/** Reads a shard's files one after another; with `lane`, only every so many of them. */
export class ShardSequence implements Sequence {
  static readonly STATE_LENGTH = 4;

  private readonly shares: Shares;
  /** Which of its files it is in. */
  private position: number;
  /** Where in that, while it is not open. */
  private bookmark: Bookmark;
  private opened: OpenShare | undefined;
  /** The files after it. */
  private readonly ahead: Promise<OpenShare>[] = [];

  constructor(
    private readonly source: Source,
    private readonly pass: Pass,
    [position = 0, ordinal = 0, offset = 0, version = 0]: number[] = [],
    lane = { index: 0, count: 1 },
  ) {
    const all = sharesOf(source.list.table.count, pass, source.counts);
    this.shares = {
      count: Math.ceil((all.count - lane.index) / lane.count),
      at: (at) => all.at(at * lane.count + lane.index),
    };
    [this.position, this.bookmark] = [position, { ordinal, offset, version }];
  }

  get heldBytes(): number | undefined {
    return this.opened?.cursor.heldBytes;
  }

  state(): number[] {
    const { ordinal, offset, version } = this.here();
    return [this.position, ordinal, offset, version];
  }

  async next(): Promise<Drawn | undefined> {
    for (; this.position < this.shares.count; await this.leaveFile()) {
      try {
        const opened = (this.opened ??= await this.open());
        const { cursor, share } = opened;
        if (share.of !== undefined && !(await skipOthers(opened, share.of))) continue;
        const entry = share.of !== undefined || opened.ordinal < share.end ? await cursor.next() : undefined;
        if (entry) return this.draw(opened, entry);
      } catch (cause) {
        const file = this.source.list.table.nameAt(this.shares.at(this.position).file);
        const failed = {
          sample: { key: file, id: 0, error: asDataError(cause) },
          file,
          version: this.opened?.version ?? 0,
          dense: true,
        };
        await this.leaveFile();
        return failed;
      }
    }
    return undefined;
  }

  async suspend(): Promise<void> {
    await this.closeFile();
    await Promise.all(
      this.ahead.splice(0).map(async (opening) => (await opening.catch(() => undefined))?.cursor.close()),
    );
  }

  private here(): Bookmark {
    const { opened } = this;
    return opened ? { ordinal: opened.ordinal, offset: opened.cursor.offset, version: opened.version } : this.bookmark;
  }

  private open(): Promise<OpenShare> {
    const { source, pass, shares, position, ahead } = this;
    const opening = ahead.shift() ?? openShare(source, pass, shares.at(position), this.bookmark);
    for (let at = position + 1 + ahead.length; at < shares.count && ahead.length < source.filesAhead; at++) {
      const early = openShare(source, pass, shares.at(at), BEGINNING);
      // Its failure is for when its turn comes.
      early.catch(() => undefined);
      ahead.push(early);
    }
    return opening;
  }

  private draw(opened: OpenShare, entry: ShardEntry): Drawn {
    const { name: file, share, version } = opened;
    const [key, ordinal] = [`${file}#${entry.name}`, opened.ordinal++];
    const id = mix(this.pass.seed, share.file, Math.floor(ordinal / IDS_A_RUN)) * IDS_A_RUN + (ordinal % IDS_A_RUN);
    if ('error' in entry) return { sample: { key, id, error: entry.error }, file, version, dense: true };
    if ('deferred' in entry) return { sample: { key, id, deferred: entry.deferred }, file, version, dense: true };
    const sample = { key, id, values: entry.values, blocks: entry.blocks };
    const dense = share.of === undefined && bytesOf(sample) >= LEAST_DENSITY * (entry.span ?? Infinity);
    return { sample, file, version, dense };
  }

  private async closeFile(): Promise<void> {
    const cursor = this.opened?.cursor;
    [this.bookmark, this.opened] = [this.here(), undefined];
    await cursor?.close();
  }

  private async leaveFile(): Promise<void> {
    await this.closeFile();
    this.position++;
    this.bookmark = BEGINNING;
  }
}

/** Passes over the samples of other shards. False at the end of the file. */
async function skipOthers(opened: OpenShare, period: number): Promise<boolean> {
  const { cursor, share } = opened;
  for (; opened.ordinal % period < share.first || opened.ordinal % period >= share.end; opened.ordinal++) {
    if (!(await cursor.skip())) return false;
  }
  return true;
}
