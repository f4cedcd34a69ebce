const CALL = ['signal', 'retry_seconds'];
const LINK = [...CALL, 'prefetch', 'probe_seconds', 'on_failure', 'device'];
const SHARD = ['shard_id', 'num_shards', 'last_batch'];
const EPOCH = [...SHARD, 'first_epoch', 'listing', 'order_version'];

const BATCH = ['seed', 'parameters', 'timeout_seconds', 'traceparent'];

const OPTIONS = {
  Client: ['token', 'retry_seconds'],
  put: [...CALL, 'promote'],
  list: [...CALL, 'label'],
  index: [...CALL, ...EPOCH, 'earlier_ranks'],
  stamps: [...CALL, ...EPOCH, 'first', 'count'],
  run: [...CALL, ...SHARD, 'checkpoint', 'id', 'sample_ids', ...BATCH, 'probe_seconds'],
  map: [...CALL, 'in_flight', 'probe_seconds', 'on_failure', 'device', ...BATCH],
  stream: [...LINK, ...BATCH],
  live: [...CALL, 'probe_seconds', 'on_failure', 'device', 'late', 'parameters'],
  read: [...LINK, ...EPOCH, 'checkpoint', 'epochs', 'first_batch', 'earlier_ranks', 'counts', 'text'],
};

/** Without types, `shardId` would be passed over, and each rank would read the whole epoch. */
export function checkOptions(method: keyof typeof OPTIONS, options: object = {}): void {
  const known = OPTIONS[method];
  const stray = Object.keys(options).find((name) => !known.includes(name));
  if (stray !== undefined) throw new TypeError(`${method}() has no option "${stray}". It takes ${known.join(', ')}.`);
}

export function checkBounds(options: {
  prefetch?: number;
  in_flight?: number;
  probe_seconds?: number;
  timeout_seconds?: number;
}): void {
  const { prefetch, in_flight, probe_seconds = 1, timeout_seconds = 1 } = options;
  for (const [name, count = 1] of Object.entries({ prefetch, in_flight })) {
    if (!Number.isInteger(count) || count < 1) throw new TypeError(`${name} must be a whole number from 1.`);
  }
  if (!(probe_seconds > 0)) throw new TypeError('probe_seconds must be above 0.');
  if (!(timeout_seconds > 0 && timeout_seconds < Infinity))
    throw new TypeError('timeout_seconds must be a number above 0.');
}
