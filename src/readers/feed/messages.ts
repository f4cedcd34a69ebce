// What a stream and its feed say to each other over their port. Outputs pass as the number of their lease.
import type { RunOutputs } from '../../addon/types.js';
import type { PlainProblem } from '../../errors.js';
import type { FeedRequest } from '../program.js';

export interface BatchInfo {
  keys: string[];
  epoch: number;
  padded: number;
  checkpoint: string;
}

export type ToFeed =
  /** Comes once, and first. */
  | { type: 'start'; caller: number; request: FeedRequest }
  /** Each gets one `Outcome`, in order. `received` counts those that have arrived, whose leases are claimed. */
  | { type: 'next'; destination?: number; received: number };

export type Outcome =
  | { type: 'batch'; info: BatchInfo; result: RunOutputs; lease?: { id: number; byteLength: number } }
  /** The stream goes on after it. */
  | { type: 'failed'; problem: PlainProblem; epoch: number; checkpoint: string }
  /** Nothing follows. With a problem, the stream broke, and a checkpoint can take it up. */
  | { type: 'stop'; problem?: PlainProblem };

export type FromFeed =
  | Outcome
  /** Unasked, as soon as the feed knows that it will stop after so many batches. */
  | { type: 'ending'; batches: number; problem?: PlainProblem };
