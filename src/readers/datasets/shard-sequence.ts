import { asDataError, type DataError, fileError } from '../errors.js';
import type { Cursor, ShardEntry, ShardFormat, StreamContext } from '../formats/format.js';
import { type FileList, openListed } from '../listing/file-list.js';
import { mix, permutation, unshuffled } from '../order/permutation.js';
import { type Pass, shardStart } from '../order/sharding.js';
import type { Files } from '../storage/files.js';
import { bytesOf, type WindowSample } from './dataset.js';
import { firstOrdinalOf, lengthOfShare, type Route, type Share } from './routes.js';
import { type Tally, versionHash } from './tally.js';

/** The files of one source, and how to read them. */
export interface Source {
  list: FileList;
  format: ShardFormat;
  files: Files;
  stream: StreamContext;
  routeOf(pass: Pass): Route;
  /** The counts that the shards are cut by, if they are. */
  tally: Tally | undefined;
  /** Those that tell an epoch's length, which a stream corrects even if it does not go by them. */
  latestTally(): Tally | undefined;
  /** Counts a file, so that only one of the shards that split it reports its fault. */
  countOf: ((file: number) => Promise<number>) | undefined;
  readAheadBytes: () => number;
  /** How many to open before they are needed. */
  filesAhead: number;
}

/** Where in a file to begin. A version of 0 takes any. */
interface Bookmark {
  ordinal: number;
  offset: number;
  version: number;
}

interface OpenShare extends Bookmark {
  /** As the list has it. */
  name: string;
  /** A range of samples, unless the format cannot tell their number. */
  share: Share;
  cursor: Cursor;
}

async function openShare(source: Source, pass: Pass, share: Share, from: Bookmark): Promise<OpenShare> {
  const { list, format, files, tally, stream } = source;
  const file = await openListed(list, share.file, files);
  const { name } = file;
  const version = versionHash(file.version);
  if (from.version && from.version !== version)
    throw fileError('file_changed', name, 'changed while it was being read');
  await tally?.checkVersion(share.file, file, files);

  const isWhole = share.first === 0 && share.end === Infinity;
  if (share.of !== undefined && format.count) {
    const count = await format.count(file, files.memory);
    const [first, end] = [shardStart(count, share.first, share.of), shardStart(count, share.end, share.of)];
    share = { file: share.file, from: share.from, first, end };
  }
  // Shards that split a file must see one order of it.
  const seed = mix(pass.dealSeed, pass.keepsMembers && !isWhole ? 0 : pass.epoch, share.file);
  const orderParts = (parts: number) => {
    const order = pass.shuffles ? permutation(parts, seed) : unshuffled;
    return Array.from({ length: parts }, (_, position) => order(position));
  };
  const [ordinal, { offset }] = [Math.max(from.ordinal, firstOrdinalOf(share)), from];
  const readAheadBytes = source.readAheadBytes();
  const cursor = await format.open(file, { memory: files.memory, stream, ordinal, offset, orderParts, readAheadBytes });
  return { name: list.table.nameAt(share.file), share, cursor, ordinal, offset, version };
}

/** A sample as it comes out of a shard. */
export interface Drawn {
  sample: WindowSample;
  file: string;
  /** A hash of that file's version, or 0 if it could not be opened. */
  version: number;
  /** Its blocks hold little but it and the samples drawn around it, so copying would free nothing. */
  dense: boolean;
}

/** The samples of one epoch of one shard, before windows shuffle them. One call at a time. */
export interface Sequence {
  next(): Promise<Drawn | undefined>;
  /** Whole numbers from which an equal sequence can go on. */
  state(): number[];
  /** Frees what it holds. It can still go on afterwards, by opening its files again. */
  suspend(): Promise<void>;
}

/** An id is a hash of 32 bits and a count of 21, which a number holds exactly. */
const IDS_A_RUN = 2 ** 21;
const LEAST_DENSITY = 3 / 4;
const BEGINNING: Bookmark = { ordinal: 0, offset: 0, version: 0 };

/** Every `count`th share of a route, from `index` on. */
interface Lane {
  index: number;
  count: number;
  route: Route;
}

/** Reads a shard's files one after another; with `lane`, only every so many of them. */
export class ShardSequence implements Sequence {
  static readonly STATE_LENGTH = 4;

  /** Which of its files it is in. */
  private position: number;
  /** Where in that, while it is not open. */
  private bookmark: Bookmark;
  private opened: OpenShare | undefined;
  /** The files after it, by their positions. */
  private readonly ahead = new Map<number, Promise<OpenShare>>();

  constructor(
    private readonly source: Source,
    private readonly pass: Pass,
    [position = 0, ordinal = 0, offset = 0, version = 0]: number[] = [],
    private readonly lane: Lane = { index: 0, count: 1, route: source.routeOf(pass) },
  ) {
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
    for (; ; await this.leaveFile()) {
      const share = this.opened?.share ?? (await this.wait(this.lane.route.shareAt(this.onRoute(this.position))));
      if (!share) return undefined;
      try {
        const drawn = await this.nextIn(share);
        if (drawn) return drawn;
      } catch (cause) {
        const failed = await this.failure(this.opened?.share ?? share, asDataError(cause));
        if (!failed) continue;
        await this.leaveFile();
        return failed;
      }
    }
  }

  async suspend(): Promise<void> {
    await this.closeFile();
    await Promise.all([...this.ahead.keys()].map((position) => this.closeAhead(position)));
  }

  private onRoute(position: number): number {
    return position * this.lane.count + this.lane.index;
  }

  /** Other streams may need the counts, so closing this one only ends its wait for them. */
  private wait<T>(counting: Promise<T>): Promise<T> {
    return this.source.files.memory.unlessClosed(counting);
  }

  private admits(index: number): Promise<boolean> | boolean {
    const admits = this.lane.route.admits(this.onRoute(this.position), index);
    return typeof admits === 'boolean' ? admits : this.wait(admits);
  }

  /** Undefined at the end of the share. */
  private async nextIn(planned: Share): Promise<Drawn | undefined> {
    if (!this.opened && !(await this.admits(planned.from ?? 0))) return undefined;
    const opened = (this.opened ??= await this.open(planned));
    const { cursor, share } = opened;
    const isSpent = share.of === undefined && opened.ordinal >= share.end;
    if (isSpent || !(await this.admits(givenOf(opened)))) return undefined;
    const hasMore = share.of === undefined || (await skipOthers(opened, share.of));
    const entry = hasMore ? await cursor.next() : undefined;
    if (entry) return this.draw(opened, entry);
    const { tally } = this.source;
    if (tally) await this.wait(tally.checkCount(share.file, opened.ordinal));
    else await this.source.latestTally()?.noteCount(share.file, opened.version, opened.ordinal);
    return undefined;
  }

  /** Undefined if this shard has had all its samples of the file, so that the fault is another shard's to report. */
  private async failure(share: Share, error: DataError): Promise<Drawn | undefined> {
    const { list, format, countOf } = this.source;
    const { opened } = this;
    if (countOf && share.of !== undefined) {
      const length = lengthOfShare(share, await this.wait(countOf(share.file)), !format.count);
      if ((opened ? givenOf(opened) : 0) >= length) return undefined;
    }
    const file = list.table.nameAt(share.file);
    return { sample: { key: file, id: 0, error }, file, version: opened?.version ?? 0, dense: true };
  }

  private here(): Bookmark {
    const { opened } = this;
    return opened ? { ordinal: opened.ordinal, offset: opened.cursor.offset, version: opened.version } : this.bookmark;
  }

  private open(share: Share): Promise<OpenShare> {
    const { source, pass, position, ahead } = this;
    const opening = ahead.get(position) ?? openShare(source, pass, share, this.bookmark);
    ahead.delete(position);
    for (let at = position + 1; at <= position + source.filesAhead; at++) {
      const later = ahead.has(at) ? undefined : this.lane.route.peek(this.onRoute(at));
      if (!later) continue;
      const early = openShare(source, pass, later, BEGINNING);
      // Its failure is for when its turn comes.
      early.catch(() => undefined);
      ahead.set(at, early);
    }
    return opening;
  }

  private async closeAhead(position: number): Promise<void> {
    const opening = this.ahead.get(position);
    this.ahead.delete(position);
    await (await opening?.catch(() => undefined))?.cursor.close();
  }

  private draw(opened: OpenShare, entry: ShardEntry): Drawn {
    const { name: file, share, version } = opened;
    const [key, ordinal] = [`${file}#${entry.name}`, opened.ordinal++];
    const { seed, repeat } = this.pass;
    const run = mix(repeat ? mix(seed, repeat) : seed, share.file, Math.floor(ordinal / IDS_A_RUN));
    const id = run * IDS_A_RUN + (ordinal % IDS_A_RUN);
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
    await this.closeAhead(this.position++);
    this.bookmark = BEGINNING;
  }
}

/** How many of its share's samples come before the next. */
const givenOf = ({ share, ordinal }: OpenShare) => lengthOfShare(share, ordinal, true);

/** Passes over the samples of other shards. False at the end of the file. */
async function skipOthers(opened: OpenShare, period: number): Promise<boolean> {
  const { cursor, share } = opened;
  for (; opened.ordinal % period < share.first || opened.ordinal % period >= share.end; opened.ordinal++) {
    if (!(await cursor.skip())) return false;
  }
  return true;
}

/** Each change of file may decode one group of pictures twice, so a turn is this many samples. */
const SAMPLES_A_TURN = 16;
const MAX_LANES = 32;

/** Reads several files in turns, so that a window does not come from one long video alone. */
export class InterleavedSequence implements Sequence {
  private readonly lanes: ShardSequence[];
  private lane: number;
  private taken: number;

  constructor(source: Source, pass: Pass, windowSamples: number, state: number[] = []) {
    const count = Math.max(1, Math.min(MAX_LANES, Math.floor(windowSamples / SAMPLES_A_TURN)));
    const [lane = 0, taken = 0, ...inner] = state;
    const { STATE_LENGTH } = ShardSequence;
    const each = { ...source, filesAhead: Math.ceil(source.filesAhead / count) };
    const route = source.routeOf(pass);
    this.lanes = Array.from({ length: count }, (_, index) => {
      const own = inner.slice(index * STATE_LENGTH, (index + 1) * STATE_LENGTH);
      return new ShardSequence(each, pass, own, { index, count, route });
    });
    [this.lane, this.taken] = [lane % count, taken];
  }

  state(): number[] {
    return [this.lane, this.taken, ...this.lanes.flatMap((lane) => lane.state())];
  }

  async next(): Promise<Drawn | undefined> {
    for (let passed = 0; passed <= this.lanes.length; passed++) {
      const drawn = this.taken < SAMPLES_A_TURN ? await this.lanes[this.lane]?.next() : undefined;
      this.taken++;
      if (drawn) return drawn;
      [this.lane, this.taken] = [(this.lane + 1) % this.lanes.length, 0];
    }
    return undefined;
  }

  async suspend(): Promise<void> {
    await Promise.all(this.lanes.map((lane) => lane.suspend()));
  }
}
