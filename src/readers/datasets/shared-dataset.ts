import { oneAtATime } from '../../base/promises.js';
import { Problem } from '../../errors/problem.js';
import { ReaderArguments } from '../arguments.js';
import { findReader } from '../catalogue.js';
import { listingName, shortHash } from '../checkpoint.js';
import { isOutOfReach, locateInNode } from '../errors.js';
import type { ShardReader } from '../formats/format.js';
import type { FileList } from '../listing/file-list.js';
import { listPaths } from '../listing/globs.js';
import { listFiles } from '../listing/list-files.js';
import type { Lister } from '../listing/lister.js';
import { pairUp } from '../listing/pairing.js';
import type { ListingReport } from '../listing/report.js';
import type { ReaderProgram } from '../program.js';
import type { Files } from '../storage/files.js';
import { backOff, defaultPatience } from '../storage/outages.js';
import type { Dataset } from './dataset.js';
import { FileDataset, type ListedReader } from './file-dataset.js';
import { ShardDataset } from './shard-dataset.js';

async function openShards(reader: ShardReader, args: ReaderArguments, lister: Lister, lists: FileList[]) {
  const { pathsFrom = '', files: naming } = reader;
  const [paths, given] = [args.texts(pathsFrom), args.numbers('weights')];
  const sources = given.length > 0 ? paths.filter((_, index) => given[index] !== 0).map((path) => [path]) : [paths];
  if (naming) lists.push(await listFiles(args, naming, lister));
  else await listPaths(sources, pathsFrom, lister, lists);
  const largest = Math.max(...given);
  const weights = given.length > 0 ? given.filter((weight) => weight > 0).map((weight) => weight / largest) : undefined;
  const format = await reader.load(args, (name) => lister.openList(name));
  // A measure depends on the file alone, and a count may depend on any argument of the format.
  const identity = format.measure
    ? 'frames'
    : JSON.stringify([reader.name, args.given(reader.args.map(({ name }) => name))]);
  return new ShardDataset(lists, weights, format, args, { files: lister.files, identity });
}

/** Lists the files of a pipeline's readers, and opens none of them. */
async function openDataset({ nodes }: ReaderProgram, lister: Lister): Promise<Dataset> {
  const lists: FileList[] = [];
  const listed: ListedReader[] = [];
  for (const node of nodes) {
    try {
      const [reader, args] = [findReader(node.op), new ReaderArguments(node.args)];
      if (!reader) throw new Problem('internal', `There is no reader ${node.op}.`);
      if (reader.kind === 'shards') return await openShards(reader, args, lister, lists);
      const list = await reader.list(args, lister);
      lists.push(list);
      listed.push({ reader, args, list });
      const [first = list] = lists;
      if (list !== first) await pairUp(first, list, args.text('pair_by'), lister.files.memory);
    } catch (error) {
      for (const { table } of lists) table.close();
      throw locateInNode(error, node);
    }
  }
  return new FileDataset(listed as [ListedReader]);
}

/** Pipelines that are stored together, as those of a job's ranks are, share one listing of a remote store. */
const REMOTE_LISTING_MS = 60_000;
/** Rounds that no stream is reading wait so long for late shards and for streams that reconnect. */
const IDLE_ROUNDS = { most: 4, ms: 600_000 };

interface Listing {
  dataset: Dataset;
  name: string;
  lister: Lister;
  listedAt: number;
  holders: number;
}

/** What a stream is about to read. */
export interface Intent {
  shardId: number;
  numShards: number;
  /** Epochs [first, end). */
  first: number;
  end: number;
  /** The listing that it has read so far. */
  listing?: string;
  /** It asks for the length of its epoch, and reads nothing. */
  onlyCounts?: boolean;
}

interface Claim extends Intent {
  isOpen: boolean;
  hasRead: boolean;
}

/** Shards that divide the same epochs among them, and so must go by one listing and one counting of it. */
interface Round {
  listing: Listing;
  numShards: number;
  claims: Set<Claim>;
  usedAt: number;
}

export interface DatasetHold {
  dataset: Dataset;
  /** The hash of its names and labels, as frames give it. */
  listing: string;
  report: ListingReport;
  round: object;
  /** Says that the stream has ended, with the epoch of its last batch if it gave any. Only the first call counts. */
  leave(lastEpoch?: number): void;
  release(): Promise<void>;
}

/**
 * Whether a stream is one of a round's shards. A shard that comes a second time is the start of another job, unless it
 * has only come back while the others are still reading, or got no batch the first time.
 */
function belongsTo({ numShards, claims }: Round, intent: Intent): boolean {
  const meeting = [...claims].filter(({ first, end }) => first < intent.end && intent.first < end);
  const own = meeting.filter(({ shardId }) => shardId === intent.shardId);
  if (numShards !== intent.numShards || own.some(({ isOpen }) => isOpen)) return false;
  const isSecondTime = own.some(({ hasRead }) => hasRead || intent.onlyCounts);
  return isSecondTime ? meeting.some(({ isOpen }) => isOpen) : meeting.length > own.length;
}

/**
 * The dataset of all pipelines that read the same files. It is listed afresh when the files have changed, but never for
 * a shard whose fellow shards have begun with an older listing.
 */
export class SharedDataset {
  private current: Listing | undefined;
  /** The newest first. */
  private rounds: Round[] = [];
  private opening: Files | undefined;
  private closed = false;
  private hasListed = false;
  private readonly inTurn = oneAtATime();

  constructor(private readonly newLister: () => Lister) {}

  /** Without an intent, the files as they are now. Faults are reported at their place in `program`. */
  acquire(program: ReaderProgram, intent?: Intent): Promise<DatasetHold> {
    return this.inTurn(async () => {
      if (this.closed) throw new Problem('pipeline_closed', 'The pipeline was destroyed or replaced.');
      await this.dropIdleRounds();
      const round = intent && (this.roundOf(intent) ?? (await this.beginRound(program, intent)));
      const listing = round?.listing ?? (await this.upToDate(program));
      const claim = intent && { ...intent, isOpen: true, hasRead: false };
      if (claim) round?.claims.add(claim);
      listing.holders++;
      const leave = (lastEpoch?: number) => {
        if (round && claim?.isOpen) closeClaim(round, claim, lastEpoch);
      };
      const release = () => {
        leave();
        return letGo(listing);
      };
      const { dataset, name, lister } = listing;
      return { dataset, listing: name, report: lister.report, round: round ?? {}, leave, release };
    });
  }

  /** It is freed once no stream holds it. */
  close(): Promise<void> {
    this.closed = true;
    this.opening?.memory.close();
    return this.inTurn(async () => {
      await Promise.all(this.rounds.splice(0).map(({ listing }) => letGo(listing)));
      await this.forget();
    });
  }

  private roundOf(intent: Intent): Round | undefined {
    const ofName = this.rounds.filter(({ listing }) => listing.name === intent.listing);
    if (ofName.length > 0 || this.current?.name === (intent.listing ?? null))
      return ofName.find(({ numShards }) => numShards === intent.numShards && numShards > 1);
    return this.rounds.find((round) => belongsTo(round, intent));
  }

  private async beginRound(program: ReaderProgram, { numShards, listing: name }: Intent): Promise<Round> {
    const known = [this.current, ...this.rounds.map((round) => round.listing)];
    const listing = known.find((each) => each && each.name === name) ?? (await this.upToDate(program, true));
    const round = { listing, numShards, claims: new Set<Claim>(), usedAt: performance.now() };
    listing.holders++;
    this.rounds.unshift(round);
    return round;
  }

  private async dropIdleRounds(): Promise<void> {
    const idle = this.rounds.filter(({ claims }) => ![...claims].some(({ isOpen }) => isOpen));
    const dropped = idle.filter(
      ({ usedAt }, at) => at >= IDLE_ROUNDS.most || performance.now() - usedAt > IDLE_ROUNDS.ms,
    );
    this.rounds = this.rounds.filter((round) => !dropped.includes(round));
    await Promise.all(dropped.map(({ listing }) => letGo(listing)));
  }

  private async upToDate(program: ReaderProgram, isForStream = false): Promise<Listing> {
    if (this.current && (await isOutdated(this.current))) await this.forget();
    return (this.current ??= await this.list(program, isForStream));
  }

  /** To a stream, files that were there and are now out of reach are an outage. To a PUT they are a fault of the spec. */
  private async list(program: ReaderProgram, isForStream: boolean): Promise<Listing> {
    for (let failures = 1; ; failures++) {
      const lister = this.newLister();
      const { memory, settings } = (this.opening = lister.files);
      try {
        const dataset = await openDataset(program, lister);
        const name = listingName(shortHash(dataset.fingerprint));
        this.hasListed = true;
        return { dataset, name, lister, listedAt: performance.now(), holders: 1 };
      } catch (error) {
        try {
          if (!isForStream || !this.hasListed || !isOutOfReach(error)) throw error;
          if (failures >= settings.storageTries)
            throw new Problem('storage_failed', `The files can no longer be listed. ${error.cause.message}`);
          await backOff(failures, defaultPatience, memory.signal);
        } finally {
          memory.close();
        }
      } finally {
        this.opening = undefined;
      }
    }
  }

  private async forget(): Promise<void> {
    const listing = this.current;
    this.current = undefined;
    if (listing) await letGo(listing);
  }
}

/** A shard keeps one closed claim, which spans all that it has read. */
function closeClaim(round: Round, claim: Claim, lastEpoch: number | undefined): void {
  [claim.end, claim.hasRead] = [(lastEpoch ?? claim.first) + 1, lastEpoch !== undefined];
  for (const other of round.claims) {
    if (other.isOpen || other.shardId !== claim.shardId) continue;
    [claim.first, claim.end] = [Math.min(claim.first, other.first), Math.max(claim.end, other.end)];
    claim.hasRead ||= other.hasRead;
    round.claims.delete(other);
  }
  [claim.isOpen, round.usedAt] = [false, performance.now()];
}

async function isOutdated({ lister, listedAt }: Listing): Promise<boolean> {
  return (lister.sawRemote && performance.now() - listedAt > REMOTE_LISTING_MS) || lister.isStale();
}

async function letGo(listing: Listing): Promise<void> {
  if (--listing.holders > 0) return;
  listing.lister.files.memory.close();
  await listing.dataset.close();
}
