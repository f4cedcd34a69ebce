import { z } from 'zod';
import { Problem } from '../errors.js';
import { LAST_BATCH, MAX_SHARDS } from '../readers/order/sharding.js';
import type { FeedRequest } from '../readers/program.js';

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
    .describe('With readers: drop and fill give every shard as many full batches'),
  checkpoint: z.string().optional().describe('With readers: go on after the batch that carried this'),
});

export const firstEpochQuery = whole(0, MAX_FIRST_EPOCH, 'With readers: the epoch to begin with; 0 by default');

export const epochsQuery = whole(0, Number.MAX_SAFE_INTEGER, 'With readers: 1 by default, and 0 for no end');

export function feedRequestOf(query: z.infer<typeof readerQuery>): Omit<FeedRequest, 'epochs'> {
  const { shard_id: shardId, num_shards: numShards, last_batch: lastBatch, checkpoint } = query;
  return { shardId, numShards, lastBatch, checkpoint: checkpoint || undefined };
}

/** For a pipeline without readers, where these would do nothing. */
export function refuseReaderQuery(query: object): void {
  const name = Object.keys(readerQuery.shape).find((key) => key in query);
  if (name) throw new Problem('invalid_parameter', `"${name}" is for a pipeline with readers, and this one has none.`);
}
