// What a stream and its producer say to each other over their port. Outputs pass as the number of their lease.
import type { RunOutputs } from '../../addon/types.js';
import type { PlainProblem } from '../../errors/problem.js';
import type { ReadRequest } from '../program.js';

export interface BatchInfo {
  keys: string[];
  epoch: number;
  padded: number;
  checkpoint: string;
  listing: string;
  /** A hash of the number of samples in each shard file, once they are counted. */
  counts?: number;
  /** The outputs of text, as strings or numbers, if the stream asked for that. */
  values?: Record<string, (string | number)[]>;
}

/** Where a batch that failed would have been. */
export type FailureInfo = Pick<BatchInfo, 'epoch' | 'checkpoint' | 'listing' | 'counts'>;

export type ToProducer =
  /** Comes once, and first. */
  | { type: 'start'; caller: number; request: ReadRequest }
  /**
   * Frees all that is loaded. The next batch is the one after `checkpoint`, and `batches` have come before it. For the
   * first `lean` of them, nothing is loaded ahead.
   */
  | { type: 'rewind'; checkpoint: string | undefined; batches: number; lean: number }
  /** Each gets one `Outcome`, in order. `received` counts those that have arrived, whose leases are claimed. */
  | { type: 'next'; destination?: number; received: number };

export type Outcome =
  | { type: 'batch'; info: BatchInfo; result: RunOutputs; lease?: { id: number; byteLength: number } }
  /** The stream goes on after it. */
  | { type: 'failed'; problem: PlainProblem; info: FailureInfo }
  /** The batch has no room beside what is loaded and made ahead, so the stream must rewind and ask for it lean. */
  | { type: 'crowded' }
  /** Nothing follows. With a problem, the stream broke, and a checkpoint can take it up. */
  | { type: 'stop'; problem?: PlainProblem };

export type FromProducer =
  | Outcome
  /** Unasked, as soon as the producer knows that it will stop after so many batches. */
  | { type: 'ending'; batches: number; problem?: PlainProblem };
