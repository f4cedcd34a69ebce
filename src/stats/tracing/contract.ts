// What the threads that run calls, and the one that exports their spans, have in common. It loads no SDK.
import type { Timeline } from '../../addon/types.js';
import type { ErrorCode } from '../../errors/problem.js';
import type { Transport } from '../calls.js';

/** W3C Trace Context, as a caller wrote it. */
export interface TraceParent {
  traceparent: string;
  tracestate?: string | undefined;
}

/** One visit to the engine. All times here are on the engine's clock, which `traceTime` reads. */
export interface TracedRun {
  from: number;
  to: number;
  samples: number;
  timeline?: Timeline | undefined;
}

/** A call that was sampled. */
export interface Trace {
  traceId: string;
  parent: TraceParent | undefined;
  runs: TracedRun[];
}

/** It is plain data, so that making its spans can be left to the exporter's thread. */
export interface EndedTrace extends Trace {
  transport: Transport;
  from: number;
  to: number;
  pipeline: string | undefined;
  revision: string | undefined;
  cause: ErrorCode | undefined;
}

/** Gives nothing unless the call is sampled. */
export type Sample = (parent: TraceParent | undefined) => Trace | undefined;

export const PROTOCOLS = ['http/protobuf', 'http/json', 'grpc'] as const;
export type Protocol = (typeof PROTOCOLS)[number];

/** Milliseconds on a clock that all threads share, unlike that of `performance.now()`. */
export const traceTime = (): number => Number(process.hrtime.bigint()) / 1e6;

/** Of an earlier `performance.now()` of this thread. */
export const traceTimeOf = (time: number): number => traceTime() - performance.now() + time;

/** W3C's limit for a `tracestate`. A frame's metadata could hold far more. */
const LONGEST_FIELD = 512;

const fieldOf = (value: unknown) => (typeof value === 'string' && value.length <= LONGEST_FIELD ? value : undefined);

/** The context among headers, a frame's metadata or a request's parameters. Nothing else of them is kept. */
export function traceParentIn(fields: object): TraceParent | undefined {
  const given = fields as Record<string, unknown>;
  const traceparent = fieldOf(given.traceparent);
  return traceparent === undefined ? undefined : { traceparent, tracestate: fieldOf(given.tracestate) };
}
