import { z } from 'zod';
import { Problem } from '../errors/problem.js';
import { LAST_BATCH, MAX_SHARDS, ORDER_VERSION, type OrderVersion } from '../readers/order/sharding.js';
import { type ReadRequest, MAX_STAGES, type Stage } from '../readers/program.js';

/** Orders take the epoch as 32 bits, and a stream needs room to go on. */
const MAX_FIRST_EPOCH = 2 ** 31;

const whole = (min: number, max: number, doc: string) =>
  z.coerce.number().int().min(min).max(max).optional().describe(doc);

export const readerQuery = z.object({
  shard_id: whole(0, MAX_SHARDS - 1, "With readers: this stream's part of each epoch; by default the reader's"),
  num_shards: whole(1, MAX_SHARDS, "With readers: the number of parts; by default the reader's"),
  last_batch: z
    .enum(LAST_BATCH)
    .optional()
    .describe('With readers: even gives every shard as many batches, and drop and fill as many full ones'),
  checkpoint: z.string().optional().describe('With readers: go on after the batch that carried this'),
});

/** Which epoch, in which order, of which files. */
export const epochQuery = readerQuery.omit({ checkpoint: true }).extend({
  first_epoch: whole(0, MAX_FIRST_EPOCH, 'With readers: the epoch to begin with; 0 by default'),
  listing: z
    .string()
    .max(64)
    .optional()
    .describe("With readers: keep to the list of files that a frame's listing names"),
  order_version: whole(1, ORDER_VERSION, 'With readers: 1 for a job that began with checkpoints of format 1'),
});

const STAGE = new RegExp(
  `^([1-9]\\d{0,4}):(\\d{1,12}):([1-9]\\d{0,9}):(${LAST_BATCH.join('|')}):(\\d{1,16}(?:/\\d{1,16})*)$`,
);

/** What other ranks left of that epoch. */
export const restQuery = epochQuery.extend({
  earlier_ranks: z
    .string()
    .optional()
    .describe(
      'With readers: divide what these left of the first epoch. Each is NUM_SHARDS:BATCHES:BATCH_SIZE:LAST_BATCH:SEEDS',
    ),
});

export const streamQuery = restQuery.extend({
  checkpoint: readerQuery.shape.checkpoint,
  epochs: whole(0, Number.MAX_SAFE_INTEGER, 'With readers: 1 by default, and 0 for no end'),
  first_batch: whole(0, 2 ** 40, 'With readers: the batches of the first epoch to pass over'),
  counts: whole(
    0,
    2 ** 32,
    "With readers: refuse shard files that no longer have the counts that a frame's counts names",
  ),
  text: z.stringbool().optional().describe('With readers: also give outputs of text as strings and numbers, in values'),
});

function stagesOf(text: string): Stage[] {
  return text.split(',').map((item, index) => {
    const [, shards, batches, batchSize, policy, seedList = ''] = STAGE.exec(item) ?? [];
    const [lastBatch, numShards] = [LAST_BATCH.find((each) => each === policy), Number(shards)];
    const seeds = seedList.split('/').map(Number);
    const hasSeeds = [1, numShards].includes(seeds.length) && seeds.every(Number.isSafeInteger);
    if (!lastBatch || index >= MAX_STAGES || numShards > MAX_SHARDS || !hasSeeds) {
      const form = 'NUM_SHARDS:BATCHES:BATCH_SIZE:LAST_BATCH:SEEDS, such as 2:100:32:even:0 or 2:100:32:even:12/13';
      throw new Problem(
        'invalid_parameter',
        `earlier_ranks takes up to ${MAX_STAGES} of ${form}, with commas between.`,
      );
    }
    return { numShards, batches: Number(batches), batchSize: Number(batchSize), lastBatch, seeds };
  });
}

export function readRequestOf(query: z.infer<typeof streamQuery>): ReadRequest {
  return {
    shardId: query.shard_id,
    numShards: query.num_shards,
    lastBatch: query.last_batch,
    checkpoint: query.checkpoint || undefined,
    firstEpoch: query.first_epoch,
    epochs: query.epochs ?? 1,
    firstBatch: query.first_batch,
    earlier: query.earlier_ranks ? stagesOf(query.earlier_ranks) : undefined,
    order: query.order_version as OrderVersion | undefined,
    listing: query.listing || undefined,
    counts: query.counts,
    text: query.text,
  };
}

/** For a pipeline without readers, where these would do nothing. */
export function refuseReaderQuery(query: object): void {
  const name = Object.keys(readerQuery.shape).find((key) => key in query);
  if (name) throw new Problem('invalid_parameter', `"${name}" is for a pipeline with readers, and this one has none.`);
}
