import { checkpointRefused, encodeCheckpoint, shortHash } from '../checkpoint.js';
import type { Dataset, EpochReader, Reading, ReadingOptions, Sample } from '../datasets/dataset.js';
import { fullBatches, type Pass, type Sharding } from '../order/sharding.js';
import type { FeedRequest, ReaderProgram } from '../program.js';
import { settleRequest } from './request.js';

/** A batch whose samples are chosen, and may still be loading. */
export interface PlannedBatch {
  pass: Pass;
  samples: Promise<Sample[]>;
  /** Repeats bring it up to this; 0 for none. */
  fillTo: number;
  checkpoint: string;
}

/** Which samples go into each batch of a stream, epoch after epoch. One call at a time. */
export class Schedule {
  private reader: EpochReader | undefined;
  private epoch = 0;
  private batches = 0;
  private emptyEpochs = 0;

  private constructor(
    private readonly program: ReaderProgram,
    readonly reading: Reading,
    private readonly sharding: Sharding,
    private readonly endsBefore: number,
    private readonly filesHash: number,
  ) {}

  static async open(
    program: ReaderProgram,
    request: FeedRequest,
    dataset: Dataset,
    means: Pick<ReadingOptions, 'files' | 'stream' | 'aheadBytes'>,
  ) {
    const { sharding, from } = settleRequest(program, request);
    const filesHash = shortHash(dataset.fingerprint);
    if (from && from.filesHash !== filesHash)
      throw checkpointRefused('the list of files has changed since the checkpoint');
    const needsTotal = sharding.lastBatch !== 'partial';
    const reading = await dataset.read({
      ...means,
      needsTotal,
      shards: sharding.numShards,
      batchSize: program.batchSize,
    });
    const { firstEpoch = 0, epochs } = request;
    const schedule = new Schedule(program, reading, sharding, firstEpoch + (epochs || Infinity), filesHash);
    schedule.epoch = firstEpoch;
    if (from) {
      [schedule.epoch, schedule.batches] = [from.epoch, from.batches];
      schedule.reader = await reading.openEpoch(schedule.pass(), from.place);
    }
    return schedule;
  }

  /** The batches of the whole of the present epoch. */
  async length(): Promise<number> {
    const { program, reading, sharding } = this;
    if (sharding.lastBatch !== 'partial') return fullBatches(reading.total, program.batchSize, sharding);
    return Math.ceil((await reading.lengthOf(this.pass())) / program.batchSize);
  }

  /** Undefined after the last epoch, or once it is plain that no epoch has a batch for this stream. */
  async next(): Promise<PlannedBatch | undefined> {
    const { program, sharding, filesHash } = this;
    const { batchSize, specHash } = program;
    const isPartial = sharding.lastBatch === 'partial';
    const limit = isPartial ? Infinity : fullBatches(this.reading.total, batchSize, sharding);
    for (; this.epoch < this.endsBefore && limit > 0 && this.emptyEpochs <= sharding.numShards; await this.endEpoch()) {
      if (this.batches >= limit) continue;
      const pass = this.pass();
      const { count, samples, place } = await (this.reader ??= await this.reading.openEpoch(pass)).take(batchSize);
      if (count === 0 && isPartial) continue;
      const checkpoint = encodeCheckpoint({
        ...sharding,
        specHash,
        filesHash,
        epoch: this.epoch,
        batches: ++this.batches,
        place,
      });
      return { pass, samples, fillTo: isPartial ? 0 : batchSize, checkpoint };
    }
    return undefined;
  }

  async close(): Promise<void> {
    const { reader } = this;
    this.reader = undefined;
    await reader?.close();
  }

  private pass(): Pass {
    const { seed, shuffles, keepsMembers, sticksToShard } = this.program;
    const { shardId, numShards } = this.sharding;
    const shard = (shardId + (sticksToShard ? 0 : this.epoch)) % numShards;
    return { epoch: this.epoch, shard, shards: numShards, seed, shuffles, keepsMembers };
  }

  private async endEpoch(): Promise<void> {
    await this.close();
    this.emptyEpochs = this.batches === 0 ? this.emptyEpochs + 1 : 0;
    this.batches = 0;
    this.epoch++;
  }
}
