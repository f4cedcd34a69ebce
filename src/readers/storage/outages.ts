// An outage says nothing about the file that met it, so it is tried again, and then ends the stream. It never skips a sample.
import { setTimeout } from 'node:timers/promises';
import { Problem } from '../../errors/problem.js';
import { DataError, quoteName } from '../errors.js';

export const defaultPatience = {
  /** In a row without a new byte. */
  tries: 8,
  firstPauseMs: 100,
  longestPauseMs: 5000,
};

export type Patience = typeof defaultPatience;

/**
 * A whole store turns this server away, as for wrong credentials or a missing bucket. It is a `DataError` so that a PUT
 * blames the argument at once. A stream never reports it by key, but waits it out as an outage.
 */
export class StoreRefusal extends DataError {
  constructor(message: string) {
    super('unreadable_file', message);
  }
}

/** What a system call says about one name. Every other errno is about the mount, the device or this process. */
const ABOUT_THE_FILE = new Set('ENOENT ENOTDIR EISDIR EACCES EPERM ELOOP ENAMETOOLONG EINVAL EILSEQ ENXIO'.split(' '));

/** Whether an error of `node:fs`, or of the engine's reading, is no fault of the file. */
export function isLocalOutage(error: unknown): boolean {
  const { code = '', syscall } = error as NodeJS.ErrnoException;
  return code === 'storage_failed' ? !(error instanceof Problem) : syscall !== undefined && !ABOUT_THE_FILE.has(code);
}

export const storageFailed = (name: string, tries: number, cause: string) =>
  new Problem(
    'storage_failed',
    `${quoteName(name)} could not be read in ${tries} ${tries === 1 ? 'try' : 'tries'}: ${cause}.`,
  );

/** Stores are shared, and all that they know of a read's pipeline is its signal. */
const retryListeners = new WeakMap<AbortSignal, () => void>();

export const onRetry = (signal: AbortSignal, listener: () => void) => void retryListeners.set(signal, listener);

/** Waits before the next try, for longer after each failure. An abort ends it with the signal's reason. */
export async function backOff(failures: number, patience: Patience, signal: AbortSignal, atLeastMs = 0): Promise<void> {
  retryListeners.get(signal)?.();
  const longest = Math.min(patience.firstPauseMs * 2 ** (failures - 1), patience.longestPauseMs);
  const pauseMs = Math.max(longest * (0.5 + Math.random() / 2), atLeastMs);
  await setTimeout(pauseMs, undefined, { signal }).catch(() => signal.throwIfAborted());
}
