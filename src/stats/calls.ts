import { catalogue, type ErrorCode } from '../errors/problem.js';

/** A reader's batches and those of live media have no request of their own, so each is a transport. */
const TRANSPORTS = ['http', 'grpc', 'websocket', 'reader', 'live'] as const;
export type Transport = (typeof TRANSPORTS)[number];

const BOUNDS_SECONDS = [0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60, Infinity];
const CAUSES = Object.keys(catalogue) as ErrorCode[];

// A transport's row has the calls in each bucket, their total time, and the failures by cause.
const MICROS_AT = BOUNDS_SECONDS.length;
const CAUSES_AT = MICROS_AT + 1;
const ROW = CAUSES_AT + CAUSES.length;

/** The calls of one pipeline over all its versions, as counts that any thread may add to. It can be posted to a thread. */
export type CallCells = BigInt64Array<SharedArrayBuffer>;

export const newCallCells = (): CallCells => new BigInt64Array(new SharedArrayBuffer(TRANSPORTS.length * ROW * 8));

/** A call that failed has a `cause`. */
export function countCall(cells: CallCells, transport: Transport, ms: number, cause?: ErrorCode): void {
  const row = TRANSPORTS.indexOf(transport) * ROW;
  const seconds = ms / 1000;
  Atomics.add(cells, row + BOUNDS_SECONDS.findIndex((bound) => seconds <= bound), 1n);
  Atomics.add(cells, row + MICROS_AT, BigInt(Math.round(seconds * 1e6)));
  if (cause) Atomics.add(cells, row + CAUSES_AT + CAUSES.indexOf(cause), 1n);
}

export interface TransportCalls {
  transport: Transport;
  calls: number;
  seconds: number;
  /** Each counts the quicker ones too, as in Prometheus. */
  buckets: { upToSeconds: number; calls: number }[];
  failures: { cause: ErrorCode; calls: number }[];
}

/** Of the transports that have had a call. */
export function callsByTransport(cells: CallCells): TransportCalls[] {
  return TRANSPORTS.flatMap((transport, index) => {
    const read = (at: number) => Number(Atomics.load(cells, index * ROW + at));
    let calls = 0;
    const buckets = BOUNDS_SECONDS.map((upToSeconds, at) => ({ upToSeconds, calls: (calls += read(at)) }));
    if (calls === 0) return [];
    const failures = CAUSES.map((cause, at) => ({ cause, calls: read(CAUSES_AT + at) })).filter(
      (each) => each.calls > 0,
    );
    return { transport, calls, seconds: read(MICROS_AT) / 1e6, buckets, failures };
  });
}
