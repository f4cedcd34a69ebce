import type { WindowSample } from './deferred.js';

/** A sample as it comes out of a shard. */
export interface Drawn {
  sample: WindowSample;
  file: string;
  /** A hash of that file's version, or 0 if it could not be opened. */
  version: number;
  /** Its blocks hold little but it and the samples drawn around it, so copying would free nothing. */
  dense: boolean;
}

/** The samples of one epoch of one shard, before windows shuffle them. One call at a time. */
export interface Sequence {
  next(): Promise<Drawn | undefined>;
  /** Whole numbers from which an equal sequence can go on. */
  state(): number[];
  /** Frees what it holds. It can still go on afterwards, by opening its files again. */
  suspend(): Promise<void>;
}
