import { crc32 } from 'node:zlib';
import { Problem } from '../errors.js';
import { LAST_BATCH, MAX_SHARDS, type Sharding } from './order/sharding.js';

/** Also stands for the order that seeds give, so a change to that is a new version. */
const VERSION = 1;
const CHECKSUM_BYTES = 4;

/** What comes after a batch. docs/datasets.md gives the format. */
export interface Checkpoint extends Sharding {
  specHash: number;
  filesHash: number;
  epoch: number;
  /** Given so far in this epoch. */
  batches: number;
  /** Within the epoch, in the dataset's own terms. */
  place: number[];
}

/** The first 48 bits of a digest in hex. */
export const shortHash = (digest: string) => parseInt(digest.slice(0, 12), 16);

export const checkpointRefused = (why: string) =>
  new Problem(
    'checkpoint_mismatch',
    `The stream cannot resume exactly: ${why}. Undo the change, or start without the checkpoint.`,
  );

export const checkpointDamaged = () =>
  new Problem(
    'invalid_checkpoint',
    'The checkpoint is damaged or cut short. Give it as a frame\'s "checkpoint" had it.',
  );

export function encodeCheckpoint(checkpoint: Checkpoint): string {
  const { specHash, filesHash, shardId, numShards, lastBatch, epoch, batches, place } = checkpoint;
  const bytes: number[] = [];
  for (let number of [
    specHash,
    filesHash,
    shardId,
    numShards,
    LAST_BATCH.indexOf(lastBatch),
    epoch,
    batches,
    ...place,
  ]) {
    for (; number >= 128; number = Math.floor(number / 128)) bytes.push(128 + (number % 128));
    bytes.push(number);
  }
  const body = Buffer.concat([Buffer.from(bytes)], bytes.length + CHECKSUM_BYTES);
  body.writeUInt32LE(crc32(body.subarray(0, bytes.length)), bytes.length);
  return `v${VERSION}.${body.toString('base64url')}`;
}

export function decodeCheckpoint(text: string): Checkpoint {
  const [, version, encoded = ''] = /^v(\d{1,6})\.([\w-]+)$/.exec(text.trim()) ?? [];
  if (version !== undefined && Number(version) > VERSION) {
    throw new Problem('invalid_checkpoint', `The checkpoint has format ${version}, from a newer server than this one.`);
  }
  const body = Buffer.from(encoded, 'base64url');
  const bytes = body.subarray(0, -CHECKSUM_BYTES);
  if (Number(version) !== VERSION || bytes.length === 0 || crc32(bytes) !== body.readUInt32LE(bytes.length)) {
    throw checkpointDamaged();
  }
  const numbers: number[] = [];
  let [number, scale] = [0, 1];
  for (const byte of bytes) {
    number += (byte % 128) * scale;
    scale *= 128;
    if (byte >= 128) continue;
    numbers.push(number);
    [number, scale] = [0, 1];
  }
  const [specHash = 0, filesHash = 0, shardId = 0, numShards = 0, policy = 0, epoch = 0, batches = 0, ...place] =
    numbers;
  const lastBatch = LAST_BATCH[policy];
  const fits = shardId < numShards && numShards <= MAX_SHARDS && place.length > 0;
  if (!lastBatch || !fits || !numbers.every(Number.isSafeInteger)) throw checkpointDamaged();
  return { specHash, filesHash, shardId, numShards, lastBatch, epoch, batches, place };
}
