import { mix, type Order, permutation, unshuffled } from './permutation.js';

export const LAST_BATCH = ['partial', 'drop', 'fill'] as const;
export const MAX_SHARDS = 65_536;

/** A stream's part of each epoch. */
export interface Sharding {
  shardId: number;
  numShards: number;
  lastBatch: (typeof LAST_BATCH)[number];
}

/** One pass of one shard over a dataset. */
export interface Pass {
  epoch: number;
  shard: number;
  shards: number;
  seed: number;
  shuffles: boolean;
  /** The shard has the same members in every epoch, though in another order. */
  keepsMembers: boolean;
}

/** Where a shard begins among `total` items. */
export const shardStart = (total: number, shard: number, shards: number) =>
  Number((BigInt(total) * BigInt(shard)) / BigInt(shards));

export const shardLength = (total: number, { shard, shards }: Pass) =>
  shardStart(total, shard + 1, shards) - shardStart(total, shard, shards);

/** The order of all `count` items that the shards of this pass divide among them. */
export function sharedOrder(count: number, { seed, epoch, shuffles, keepsMembers }: Pass): Order {
  return shuffles ? permutation(count, mix(seed, keepsMembers ? 0 : epoch)) : unshuffled;
}

/** The order in which a shard visits its `count` items. */
export function ownOrder(count: number, { seed, epoch, shard, shuffles, keepsMembers }: Pass): Order {
  return shuffles && keepsMembers ? permutation(count, mix(seed, epoch, shard)) : unshuffled;
}

/** The full batches that every shard gets under `drop` and `fill`. */
export function fullBatches(total: number, batchSize: number, { numShards, lastBatch }: Sharding): number {
  const round = lastBatch === 'drop' ? Math.floor : Math.ceil;
  return round(round(total / numShards) / batchSize);
}
