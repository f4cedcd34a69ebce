import { setMaxListeners } from 'node:events';
import type { IncomingHttpHeaders } from 'node:http';
import { DataError, fileError, quoteName } from '../../errors.js';
import { backOff, defaultPatience, storageFailed, StoreRefusal } from '../outages.js';
import type { Requester } from '../remote-store.js';

/** Another try may cure it. */
export class PassingFault extends Error {
  constructor(
    message: string,
    readonly retryAfterMs = 0,
  ) {
    super(message);
  }
}

/** It holds for a whole store. Where that has worked before it is an outage, and otherwise a wrong configuration. */
export class LastingFault extends Error {}

/** Certificates, protocols, unknown hosts and malformed requests. */
const LASTING_CODE = /CERT|^UNABLE_TO_|^ERR_INVALID_|^ERR_SSL_|^EPROTO$|^ENOTFOUND$|^UND_ERR_(INVALID_ARG|PRX_TLS)$/;
/** undici has no code of its own for a tunnel that is denied. */
const PROXY_REFUSAL = /^Proxy response \((40[37])\)/;

export function isLasting(error: unknown): boolean {
  const { code = '', message } = error as NodeJS.ErrnoException;
  return error instanceof LastingFault || LASTING_CODE.test(code) || PROXY_REFUSAL.test(message);
}

export function causeOf(error: unknown): string {
  const { message, code } = error as NodeJS.ErrnoException;
  if (code === 'ECONNRESET' || code === 'UND_ERR_SOCKET') return 'the connection was cut';
  const [, proxyStatus] = PROXY_REFUSAL.exec(message) ?? [];
  if (proxyStatus !== undefined) return `the proxy in HTTPS_PROXY refused (HTTP ${proxyStatus})`;
  return (message || (code ?? 'no cause was given')).trim().replace(/\.$/, '');
}

/** The Hub gives the seconds left of its window as `t` in RateLimit. */
export function retryAfterMs(status: number, headers: IncomingHttpHeaders): number {
  const windowLeft = status === 429 ? /\bt=(\d+)/.exec(String(headers.ratelimit))?.[1] : undefined;
  const given = headers['retry-after'] ?? windowLeft ?? '';
  return Math.max(0, /^\d+$/.test(given) ? Number(given) * 1000 : Date.parse(given) - Date.now()) || 0;
}

interface Refusal {
  status: number;
  headers: IncomingHttpHeaders;
  /** The service's own name for it. */
  reason?: string;
  /** What to do if access was denied. */
  remedy: string;
  /** The answer would be the same for every file of the store. */
  isAboutStore: boolean;
}

export function faultOf(path: string, { status, headers, reason, remedy, isAboutStore }: Refusal): Error {
  const answer = `HTTP ${status}${reason === undefined ? '' : ` ${reason}`}`;
  if (status >= 500 || status === 429 || status === 408) return new PassingFault(answer, retryAfterMs(status, headers));
  if (isAboutStore || status === 401) return new LastingFault(`it was refused (${answer}). ${remedy}`);
  if (status === 404 || status === 410) return fileError('file_not_found', path, `does not exist (${answer})`);
  if (status === 403) return fileError('unreadable_file', path, `was refused (${answer}). ${remedy}`);
  return fileError('unreadable_file', path, `cannot be read (${answer})`);
}

export const defaultLimits = {
  ...defaultPatience,
  partBytes: 8 * 2 ** 20,
  /** Below `requestsAtOnce`, so that one large range leaves room for others. */
  partsAtOnce: 8,
  /** Of one pipeline, and of all. A pipeline may always have `assuredRequests`, so hung ones cannot starve it. */
  requestsAtOnce: 64,
  requestsInAll: 256,
  assuredRequests: 8,
  longestRetryAfterMs: 60_000,
  stallMs: 30_000,
  /** Between two searches for new AWS credentials. */
  renewalPauseMs: 1000,
  /** What may be read and dropped to reach an offset, where a server ignores Range. */
  skipBytes: 64 * 2 ** 20,
};

export type Limits = typeof defaultLimits;

/** One try at a request. */
export interface Attempt {
  /** Aborts on a stall too. */
  signal: AbortSignal;
  /** Bytes came, so this is no stall. */
  heard(): void;
  /** Bytes came that no later try needs to fetch again. */
  advanced(): void;
}

/** Calls `react` on an abort, until the function that it gives is called. */
export function onAbort(signal: AbortSignal, react: (reason: Error) => void): () => void {
  signal.throwIfAborted();
  const listener = () => react(signal.reason as Error);
  // Every request of a reader listens to its one signal.
  setMaxListeners(0, signal);
  signal.addEventListener('abort', listener, { once: true });
  return () => signal.removeEventListener('abort', listener);
}

/** One pipeline's requests. */
interface Line {
  running: number;
  waiting: Set<() => void>;
}

/** A store's requests: a bounded number at once, each watched for stalls and tried again. */
export class Requests {
  private running = 0;
  private readonly lines = new Map<number, Line>();

  /** The buckets, repositories and servers that have let a request in. */
  private readonly proven = new Set<string>();

  constructor(
    readonly limits: Limits,
    private readonly storeOf: (path: string) => string,
  ) {}

  async run<T>(path: string, by: Requester, request: (attempt: Attempt) => Promise<T>): Promise<T> {
    const { tries, longestRetryAfterMs } = this.limits;
    const { signal } = by;
    for (let failures = 0; ;) {
      let fault: unknown;
      const line = await this.takeTurn(by);
      try {
        const result = await this.tryOnce(signal, request, () => (failures = 0));
        this.proven.add(this.storeOf(path));
        return result;
      } catch (error) {
        fault = error;
      } finally {
        this.passTurn(line);
        if (line.running === 0) this.lines.delete(by.pipeline);
      }
      signal.throwIfAborted();
      if (fault instanceof DataError) throw fault;
      if (isLasting(fault) && !this.proven.has(this.storeOf(path))) {
        throw new StoreRefusal(`${quoteName(path)} cannot be read: ${causeOf(fault)}.`);
      }
      if (++failures >= tries) throw storageFailed(path, tries, causeOf(fault));
      const asked = fault instanceof PassingFault ? Math.min(fault.retryAfterMs, longestRetryAfterMs) : 0;
      await backOff(failures, this.limits, signal, asked);
    }
  }

  /** An abort ends this at once, even if `request` is at a step that takes no signal. */
  private async tryOnce<T>(signal: AbortSignal, request: (attempt: Attempt) => Promise<T>, advanced: () => void) {
    const { stallMs } = this.limits;
    const ending = new AbortController();
    const stopListening = onAbort(signal, (reason) => ending.abort(reason));
    const stall = setTimeout(() => ending.abort(new PassingFault(`nothing came for ${stallMs / 1000} s`)), stallMs);
    try {
      return await new Promise<T>((resolve, reject) => {
        onAbort(ending.signal, reject);
        request({ signal: ending.signal, heard: () => void stall.refresh(), advanced }).then(resolve, reject);
      });
    } finally {
      clearTimeout(stall);
      stopListening();
    }
  }

  private hasRoom({ running }: Line): boolean {
    const { requestsAtOnce, requestsInAll, assuredRequests } = this.limits;
    return running < requestsAtOnce && (running < assuredRequests || this.running < requestsInAll);
  }

  private async takeTurn({ pipeline, signal }: Requester): Promise<Line> {
    const line = this.lines.get(pipeline) ?? { running: 0, waiting: new Set() };
    this.lines.set(pipeline, line);
    if (this.hasRoom(line)) return this.count(line, 1);
    return new Promise((resolve, reject) => {
      const stopListening = onAbort(signal, (reason) => {
        line.waiting.delete(start);
        reject(reason);
      });
      const start = () => {
        line.waiting.delete(start);
        stopListening();
        resolve(this.count(line, 1));
      };
      line.waiting.add(start);
    });
  }

  /** The turn goes to the waiting pipeline that has the fewest requests under way. */
  private passTurn(line: Line): void {
    this.count(line, -1);
    const ready = [...this.lines.values()].filter((each) => each.waiting.size > 0 && this.hasRoom(each));
    const [start] = ready.sort((a, b) => a.running - b.running)[0]?.waiting ?? [];
    start?.();
  }

  private count(line: Line, change: 1 | -1): Line {
    line.running += change;
    this.running += change;
    return line;
  }
}
