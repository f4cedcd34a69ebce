import type { Graph } from '../../addon/types.js';
import { ArgumentError, DataError } from '../errors.js';
import type { Deferred, StreamContext, Value } from '../formats/format.js';
import { type FileList, pathAt } from '../listing/file-list.js';
import type { PassedOver } from '../listing/report.js';
import type { Block } from '../memory.js';
import type { OrderVersion, Pass } from '../order/sharding.js';
import type { DataFile, Files } from '../storage/files.js';

interface Identity {
  /** Where it came from. */
  key: string;
  /** What its random numbers depend on, beside the seed, the node and the epoch. */
  id: number;
}

export interface GoodSample extends Identity {
  values: Value[];
  /** Held until the sample is released. */
  blocks: Block[];
}

export type Sample = GoodSample | (Identity & { error: DataError });

/** Values that take work are deferred until their window needs them. */
export type WindowSample = Sample | (Identity & { deferred: Deferred });

export function releaseSamples(samples: readonly Sample[]): void {
  for (const sample of samples) {
    if ('blocks' in sample) while (sample.blocks.length > 0) sample.blocks.pop()?.release();
  }
}

export function bytesOf(sample: WindowSample): number {
  if ('deferred' in sample) return sample.deferred.bytes;
  return 'values' in sample ? sample.values.reduce((sum, { data }) => sum + data.length, 0) : 0;
}

/** About what a sample's objects take on the JavaScript heap, with the room that the collector leaves around them. */
export const heapBytesOf = (sample: WindowSample) =>
  1024 + 2 * sample.key.length + 384 * ('values' in sample ? sample.values.length : 2);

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
  /** Passes over what `take` would give, and decodes none of it. */
  skip(count: number): Promise<void>;
  close(): Promise<void>;
}

/** One stream's view of a dataset. */
export interface Reading {
  /** The samples of an epoch over all shards, or Infinity as soon as they are known to be `enough` or more. */
  total(enough?: number): Promise<number>;
  /** A hash of the number of samples in each file, if they have been counted. */
  countsHash(): number | undefined;
  /** For counts that have proved wrong, so that the next stream counts again. */
  forgetCounts?(): Promise<unknown>;
  /** The samples of one pass. It may have to count them. */
  lengthOf(pass: Pass): Promise<number>;
  /** With `place`, throws `checkpoint_mismatch` if the files no longer give what they gave there. */
  openEpoch(pass: Pass, place?: number[]): Promise<EpochReader>;
}

export interface ReadingOptions {
  files: Files;
  stream: StreamContext;
  /** Whether the shards' lengths may differ by one at most. */
  needsEvenShards: boolean;
  order: OrderVersion;
  /** What `countsHash` was when the epoch was begun. It throws `checkpoint_mismatch` on finding another. */
  expectedCounts: number | undefined;
  /** Streams that give the same object go by the same counts. */
  round: object;
  shards: number;
  batchSize: number;
  /** The most to load before it is needed. */
  aheadBytes: () => number;
  /** That of the stream's `ReaderProgram`, since pipelines with other seeds share a dataset. */
  early?: Graph;
}

export interface Census {
  samples: number;
  /** Files that turned out to have no sample. */
  empty?: PassedOver;
}

/** A page of a dataset's files, each with text that differs once the file is rewritten. */
export interface Stamps {
  /** Whether they are the samples of one pass, in its order. Otherwise they are all files, as they are listed. */
  by_sample: boolean;
  stamps: { name: string; stamp: string }[];
}

export interface Page {
  first: number;
  count: number;
}

/** What a pipeline's readers know of their files. It exists once, however many streams read it. */
export interface Dataset {
  /** Of the names and labels of its files. */
  fingerprint: string;
  fileCount: number;
  /** Throws `ArgumentError` where a few of the files show that none will do. */
  probe(files: Files, skipsErrors: boolean): Promise<void>;
  /** Counts the samples of an epoch, as fast as it can if that `isAwaited`. */
  index(isAwaited: boolean, round: object): Promise<Census>;
  read(options: ReadingOptions): Promise<Reading>;
  stamps(files: Files, page: Page, pass: Pass): Promise<Stamps>;
  close(): Promise<void>;
}

const FILES_TO_TRY = 8;

/** Tries files from all over the list until one opens and passes `check`. Damage is left for the streams to report. */
export async function probeFiles(
  list: FileList,
  files: Files,
  skipsErrors: boolean,
  /** False for a file that is too empty to tell. */
  check: (file: DataFile) => Promise<boolean> | boolean = () => true,
): Promise<void> {
  const { count } = list.table;
  const tries = Math.min(count, FILES_TO_TRY);
  let fault: ArgumentError | undefined;
  for (let index = 0; index < tries; index++) {
    try {
      const file = await files.open(pathAt(list, Math.floor((index * (count - 1)) / Math.max(1, tries - 1))));
      if (await check(file)) return;
    } catch (error) {
      if (error instanceof ArgumentError) fault ??= error;
      else if (!(error instanceof DataError)) throw error;
      else if (error.code === 'corrupt_file' || (skipsErrors && error.code === 'file_not_found')) return;
      else fault ??= new ArgumentError(error.code === 'no_direct_io' ? 'use_o_direct' : list.argument, error.message);
    }
  }
  if (fault) throw fault;
}
