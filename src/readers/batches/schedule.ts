import { Problem } from '../../errors/problem.js';
import { checkpointRefused, decodeCheckpoint, encodeCheckpoint, listingName, shortHash } from '../checkpoint.js';
import {
  type EpochReader,
  type Reading,
  type ReadingOptions,
  releaseSamples,
  type Sample,
} from '../datasets/dataset.js';
import { remainderOf } from '../datasets/remainder.js';
import type { DatasetHold } from '../datasets/shared-dataset.js';
import {
  type Batching,
  dealSeedOf,
  ORDER_VERSION,
  type OrderVersion,
  type Pass,
  samplesIn,
  type Sharding,
  stepsOf,
} from '../order/sharding.js';
import type { ReaderProgram, ReadRequest, Stage } from '../program.js';

const SHARDING_NAMES = { shardId: 'shard_id', numShards: 'num_shards', lastBatch: 'last_batch' } as const;

/** Where a stream begins, with nothing left open. */
interface Start {
  sharding: Sharding;
  order: OrderVersion;
  epoch: number;
  batches: number;
  earlier: Stage[];
  listing: string | undefined;
  counts: number | undefined;
  /** From a checkpoint. Without it, the batches before the first are passed over. */
  place: number[] | undefined;
}

/** What the request leaves open comes from its checkpoint, or else from the reader. */
export function settleRequest(program: ReaderProgram, request: Omit<ReadRequest, 'epochs'>): Start {
  const from = request.checkpoint === undefined ? undefined : decodeCheckpoint(request.checkpoint);
  if (from && ![program.specHash, ...program.formerHashes].includes(from.specHash)) {
    throw checkpointRefused('the spec has changed since the checkpoint');
  }
  // In the first order, a loader made `even` out of `fill` by cutting off the repeats.
  if (from?.order === 1 && from.lastBatch === 'fill' && request.lastBatch === 'even') from.lastBatch = 'even';
  for (const [key, name] of Object.entries(SHARDING_NAMES) as [keyof Sharding, string][]) {
    if (!from || request[key] === undefined || request[key] === from[key]) continue;
    throw checkpointRefused(`the checkpoint is of a stream with ${name}=${from[key]}, not ${request[key]}`);
  }
  const base = from ?? program.sharding;
  const { shardId = base.shardId, numShards = base.numShards, lastBatch = base.lastBatch } = request;
  if (shardId >= numShards) {
    const detail = `shard_id is ${shardId}, but must be below num_shards, which is ${numShards}.`;
    throw new Problem('invalid_parameter', detail);
  }
  const [sharding, { counts }] = [{ shardId, numShards, lastBatch }, request];
  if (from) return { ...from, sharding, counts, listing: listingName(from.filesHash) };
  const { order = ORDER_VERSION, firstEpoch: epoch = 0, firstBatch: batches = 0, earlier = [], listing } = request;
  return { sharding, order, epoch, batches, earlier, listing, counts, place: undefined };
}

/** The epoch after a stream's last. */
export const endOf = ({ firstEpoch = 0, epochs }: ReadRequest) => firstEpoch + (epochs || Infinity);

/** What one shard reads in one epoch. */
export function passOf(
  { shuffles, keepsMembers, sticksToShard, seed }: ReaderProgram,
  { sharding, order, epoch }: Pick<Start, 'order' | 'epoch'> & { sharding: Omit<Sharding, 'lastBatch'> },
): Pass {
  const shards = sharding.numShards;
  const shard = (sharding.shardId + (sticksToShard ? 0 : epoch)) % shards;
  return { epoch, shard, shards, seed, dealSeed: dealSeedOf(seed, shards, order), shuffles, keepsMembers };
}

/** A batch whose samples are chosen, and may still be loading. */
export interface PlannedBatch {
  pass: Pass;
  samples: Promise<Sample[]>;
  /** Repeats bring it up to this; 0 for none. */
  fillTo: number;
  checkpoint: string;
  counts: number | undefined;
}

type Means = Pick<ReadingOptions, 'files' | 'stream' | 'aheadBytes'>;

/** Which samples go into each batch of a stream, epoch after epoch. One call at a time. */
export class Schedule {
  private epoch: number;
  private batches: number;
  private earlier: Stage[];
  /** Of the present epoch, which is `whole` unless other ranks have begun it. */
  private reading: Reading;
  private reader: EpochReader | undefined;
  private emptyEpochs = 0;
  private readonly batching: Batching;

  private constructor(
    private readonly program: ReaderProgram,
    private readonly start: Start,
    private readonly endsBefore: number,
    private readonly filesHash: number,
    readonly whole: Reading,
  ) {
    [this.epoch, this.batches, this.earlier, this.reading] = [start.epoch, start.batches, start.earlier, whole];
    this.batching = { ...start.sharding, batchSize: program.batchSize };
  }

  static async open(program: ReaderProgram, start: Start, endsBefore: number, hold: DatasetHold, means: Means) {
    const { sharding, order, batches, earlier, listing = hold.listing, place } = start;
    if (listing !== hold.listing && (place || batches > 0 || earlier.length > 0))
      throw checkpointRefused('the list of files has changed since the checkpoint');
    const common = { ...means, round: hold.round, expectedCounts: start.counts, order, early: program.early };
    const read = ({ numShards: shards, lastBatch, batchSize }: Batching) =>
      hold.dataset.read({ ...common, shards, batchSize, needsEvenShards: lastBatch !== 'partial' });
    const whole = await read({ ...sharding, batchSize: program.batchSize });
    const schedule = new Schedule(program, start, endsBefore, shortHash(hold.listing), whole);
    if (earlier[0]) schedule.reading = await read(earlier[0]);
    for (const stage of earlier) {
      const { numShards, seeds } = stage;
      const passOfShard = (shardId: number) => schedule.passOf(shardId, numShards, seeds[shardId] ?? seeds[0] ?? 0);
      schedule.reading = await remainderOf(schedule.reading, stage, passOfShard, order);
    }
    if (place) schedule.reader = await schedule.reading.openEpoch(schedule.pass(), place);
    return schedule;
  }

  /** The batches of the present epoch, or of what earlier ranks left of it. */
  async length(): Promise<number> {
    const { batching, reading } = this;
    if (batching.lastBatch !== 'partial') return stepsOf(await reading.total(), batching);
    return Math.ceil((await reading.lengthOf(this.pass())) / batching.batchSize);
  }

  /** Undefined after the last epoch, or once it is plain that no epoch has a batch for this stream. */
  async next(): Promise<PlannedBatch | undefined> {
    const { batchSize, lastBatch, numShards } = this.batching;
    for (; this.epoch < this.endsBefore && this.emptyEpochs <= numShards; await this.endEpoch()) {
      const span = await this.spanOf(this.batches);
      if (!span) {
        if (lastBatch !== 'drop') await this.requireEnd();
        continue;
      }
      const pass = this.pass();
      if (!this.reader) {
        this.reader = await this.reading.openEpoch(pass);
        if (span.first > 0) await this.reader.skip(span.first);
      }
      const { count, samples, place } = await this.reader.take(span.count);
      if (!this.keepsStep && count < (lastBatch === 'drop' ? batchSize : 1)) {
        releaseSamples(await samples);
        continue;
      }
      const checkpoint = encodeCheckpoint({
        ...this.start.sharding,
        specHash: this.program.specHash,
        filesHash: this.filesHash,
        epoch: this.epoch,
        batches: ++this.batches,
        order: this.start.order,
        earlier: this.earlier,
        place,
      });
      const fillTo = lastBatch === 'partial' ? 0 : lastBatch === 'even' ? 1 : batchSize;
      return { pass, samples, fillTo, checkpoint, counts: this.reading.countsHash() };
    }
    return undefined;
  }

  async close(): Promise<void> {
    const { reader } = this;
    this.reader = undefined;
    await reader?.close();
  }

  /** Whether it must give as many batches as other shards. Otherwise its epoch simply ends with its samples. */
  private get keepsStep(): boolean {
    return this.batching.lastBatch !== 'partial' && this.batching.numShards > 1;
  }

  /** Which of the shard's samples a batch has, or undefined after the last. Only the last two need the exact total. */
  private async spanOf(batch: number): Promise<{ first: number; count: number } | undefined> {
    const { batching, reading } = this;
    const { batchSize, numShards } = batching;
    const total = this.keepsStep ? await reading.total((batch + 2) * batchSize * numShards) : Infinity;
    if (total === Infinity || batch + 2 < stepsOf(total, batching))
      return { first: batch * batchSize, count: batchSize };
    if (batch >= stepsOf(total, batching)) return undefined;
    const length = await reading.lengthOf(this.pass());
    const before = (batches: number) => samplesIn(batches, length, total, batching, this.start.order);
    return { first: before(batch), count: before(batch + 1) - before(batch) };
  }

  /** Whatever made a count wrong, a sample that is left after the last batch must not be dropped in silence. */
  private async requireEnd(): Promise<void> {
    const portion = await this.reader?.take(1);
    if (!portion?.count) return;
    releaseSamples(await portion.samples);
    await this.reading.forgetCounts?.();
    throw new Problem(
      'files_changed',
      'The files have more samples than the shards were cut by. Open a new stream, without a checkpoint.',
    );
  }

  private pass(): Pass {
    const { shardId, numShards } = this.start.sharding;
    return this.passOf(shardId, numShards, this.program.seed);
  }

  private passOf(shardId: number, shards: number, seed: number): Pass {
    const sharding = { shardId, numShards: shards };
    return passOf({ ...this.program, seed }, { sharding, order: this.start.order, epoch: this.epoch });
  }

  private async endEpoch(): Promise<void> {
    await this.close();
    this.emptyEpochs = this.batches === 0 && this.earlier.length === 0 ? this.emptyEpochs + 1 : 0;
    [this.batches, this.earlier, this.reading] = [0, [], this.whole];
    this.epoch++;
  }
}
