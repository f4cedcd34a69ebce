import { HeadraceError } from './errors.js';
import { onAbort } from './patience.js';

/** What a batch may bring beside its inputs. */
export interface BatchOptions {
  /** Values for those that the pipeline declares. */
  parameters?: Readonly<Record<string, number | boolean | string | readonly number[]>>;
  /** A batch that takes longer, retries included, is cancelled with `deadline_exceeded`. */
  timeout_seconds?: number;
  /** The W3C trace context that the server's spans continue. */
  traceparent?: string;
}

/** The server's own word that a call is late keeps the stream, so the client waits this much longer for it. */
const GRACE_MS = 100;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export const metadataOf = ({
  parameters,
  timeout_seconds,
  traceparent,
}: BatchOptions): { parameters?: string; timeout?: string; traceparent?: string } => ({
  ...(traceparent && { traceparent }),
  ...(parameters && { parameters: JSON.stringify(parameters) }),
  ...(timeout_seconds !== undefined && { timeout: Math.max(timeout_seconds * 1000, 0.001).toFixed(3) }),
});

/** Gives `work` a signal that also aborts once the time is up. */
export async function withinTime<T>(
  { timeout_seconds: seconds, signal }: BatchOptions & { signal?: AbortSignal },
  work: (signal: AbortSignal | undefined) => Promise<T>,
): Promise<T> {
  if (seconds === undefined) return work(signal);
  signal?.throwIfAborted();
  const limit = new AbortController();
  const detail = `The call did not finish within its timeout of ${seconds} s.`;
  const expire = () => limit.abort(new HeadraceError({ code: 'deadline_exceeded', detail }));
  const timer = setTimeout(expire, Math.min(seconds * 1000 + GRACE_MS, LONGEST_TIMER_MS));
  const forget = onAbort(signal, () => limit.abort(signal?.reason));
  try {
    return await work(limit.signal);
  } finally {
    clearTimeout(timer);
    forget();
  }
}
