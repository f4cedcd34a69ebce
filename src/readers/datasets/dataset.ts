import type { Tensor } from '../../frames/tensor.js';
import type { DataError } from '../errors.js';
import type { Deferred, StreamContext } from '../formats/format.js';
import type { Block } from '../memory.js';
import type { Pass } from '../order/sharding.js';
import type { Files } from '../storage/files.js';

interface Identity {
  /** Where it came from. */
  key: string;
  /** What its random numbers depend on, beside the seed, the node and the epoch. */
  id: number;
}

export interface GoodSample extends Identity {
  values: Tensor[];
  /** Held until the sample is released. */
  blocks: Block[];
}

export type Sample = GoodSample | (Identity & { error: DataError });

export type DeferredSample = Identity & { deferred: Deferred };

export function releaseSamples(samples: readonly Sample[]): void {
  for (const sample of samples) if ('blocks' in sample) for (const block of sample.blocks.splice(0)) block.release();
}

export function bytesOf(sample: Sample | DeferredSample): number {
  if ('deferred' in sample) return sample.deferred.bytes;
  return 'values' in sample ? sample.values.reduce((sum, { data }) => sum + data.length, 0) : 0;
}

/** The next samples of an epoch. They are chosen in turn, and may then load side by side. */
export interface Portion {
  count: number;
  samples: Promise<Sample[]>;
  /** Where the epoch goes on after them. */
  place: number[];
}

export interface EpochReader {
  /** Fewer than `count` only at the end. One call at a time. */
  take(count: number): Promise<Portion>;
  close(): Promise<void>;
}

/** One stream's view of a dataset. */
export interface Reading {
  /** Samples an epoch over all shards, if that was asked for. */
  total: number;
  /** The samples of one pass. It may have to count them. */
  lengthOf(pass: Pass): Promise<number>;
  /** With `place`, throws `checkpoint_mismatch` if the files no longer give what they gave there. */
  openEpoch(pass: Pass, place?: number[]): Promise<EpochReader>;
}

export interface ReadingOptions {
  files: Files;
  stream: StreamContext;
  needsTotal: boolean;
  shards: number;
  batchSize: number;
  /** The most to load before it is needed. */
  aheadBytes: () => number;
}

export interface Census {
  files: number;
  samples: number;
  /** In the first epoch of the stream that was asked about. */
  batches?: number;
}

/** What a pipeline's readers know of their files. It exists once, however many streams read it. */
export interface Dataset {
  /** Of the names and labels of its files. */
  fingerprint: string;
  /** Throws `ArgumentError` where a few of the files show that none will do. */
  probe(files: Files, skipsErrors: boolean): Promise<void>;
  /** Counts the samples of an epoch, as fast as it can if that `isAwaited`. */
  index(isAwaited: boolean): Promise<Census>;
  read(options: ReadingOptions): Promise<Reading>;
  close(): Promise<void>;
}
