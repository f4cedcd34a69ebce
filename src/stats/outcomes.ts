import { quote } from '../errors/wording.js';
import type { Transport } from './calls.js';

// Requests and readers' batches each have two counts: those that succeeded, and those that failed.
const [REQUESTS, BATCHES] = [0, 2];
// The last failure's code and message follow the counts, as text.
const [LAST_CALL_FAILED, HAS_RECOVERED, FAILURE_AT, IS_WRITING, TEXT_LENGTH] = [4, 5, 6, 7, 8];
const COUNTS = 9;
const TEXT_BYTES = 768;

/** How the calls of one version of a pipeline have ended. Any thread may add to it, and it can be posted to one. */
export type OutcomeCells = BigInt64Array<SharedArrayBuffer>;

export const newOutcomeCells = (): OutcomeCells =>
  new BigInt64Array(new SharedArrayBuffer(COUNTS * 8 + TEXT_BYTES), 0, COUNTS);

/** Of a call or of a sample. */
export interface Failure {
  code: string;
  detail: string;
  key?: string;
}

const textOf = (cells: OutcomeCells) => Buffer.from(cells.buffer, cells.byteLength);

export function countOutcome(cells: OutcomeCells, transport: Transport, failure?: Failure): void {
  Atomics.add(cells, (transport === 'reader' ? BATCHES : REQUESTS) + (failure ? 1 : 0), 1n);
  // A client that leaves cancels its calls, and that is how many streams end.
  if (failure?.code !== 'cancelled') Atomics.store(cells, LAST_CALL_FAILED, failure ? 1n : 0n);
  if (failure) noteFailure(cells, failure);
}

/** Keeps it as the last failure. If another thread is writing one just now, that one will do. */
export function noteFailure(cells: OutcomeCells, { code, detail, key = '' }: Failure): void {
  Atomics.store(cells, HAS_RECOVERED, 0n);
  if (Atomics.exchange(cells, IS_WRITING, 1n) === 1n) return;
  const text = `${code} ${detail.includes(key) ? '' : `${quote(key)}: `}${detail}`;
  Atomics.store(cells, TEXT_LENGTH, BigInt(textOf(cells).write(text)));
  Atomics.store(cells, FAILURE_AT, BigInt(Date.now()));
  Atomics.store(cells, IS_WRITING, 0n);
}

/** A batch has run without a bad sample. */
export function noteRecovery(cells: OutcomeCells): void {
  Atomics.store(cells, HAS_RECOVERED, 1n);
}

export function outcomesView(cells: OutcomeCells) {
  const read = (at: number) => Number(Atomics.load(cells, at));
  // A request that takes a reader's batch shares that batch's outcome, and the two are one call.
  const callsThat = (fail: 0 | 1) => Math.max(read(REQUESTS + fail), read(BATCHES + fail));
  const [, code, detail = ''] = /^(\w+) (.*)/s.exec(textOf(cells).toString('utf8', 0, read(TEXT_LENGTH))) ?? [];
  const seconds_ago = Math.max(0, Date.now() - read(FAILURE_AT)) / 1000;
  const [is_last_call, has_recovered] = [read(LAST_CALL_FAILED) > 0, read(HAS_RECOVERED) > 0];
  return {
    calls: callsThat(0) + callsThat(1),
    failed_calls: callsThat(1),
    last_failure: code === undefined ? undefined : { code, detail, seconds_ago, is_last_call, has_recovered },
  };
}
