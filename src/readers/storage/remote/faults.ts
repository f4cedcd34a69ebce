import type { IncomingHttpHeaders } from 'node:http';
import { fileError } from '../../errors.js';

/** Another try may cure it. */
export class PassingFault extends Error {
  constructor(
    message: string,
    readonly retryAfterMs = 0,
  ) {
    super(message);
  }
}

/** Certificates, protocols and malformed requests, which stay as they are. */
const LASTING_CODE = /CERT|^UNABLE_TO_|^ERR_INVALID_|^EPROTO$/;

export const isLasting = (error: unknown) => LASTING_CODE.test((error as NodeJS.ErrnoException).code ?? '');

export function causeOf(error: unknown): string {
  const { message, code } = error as NodeJS.ErrnoException;
  if (code === 'ECONNRESET') return 'the connection was cut';
  return (message || (code ?? 'no cause was given')).trim().replace(/\.$/, '');
}

/** The Hub gives the seconds left of its window as `t` in RateLimit. */
export function retryAfterMs(status: number, headers: IncomingHttpHeaders): number {
  const windowLeft = status === 429 ? /\bt=(\d+)/.exec(String(headers.ratelimit))?.[1] : undefined;
  const given = headers['retry-after'] ?? windowLeft ?? '';
  return Math.max(0, /^\d+$/.test(given) ? Number(given) * 1000 : Date.parse(given) - Date.now()) || 0;
}

export interface Refusal {
  status: number;
  headers: IncomingHttpHeaders;
  /** The service's own name for it. */
  reason?: string;
  /** What to do if access was denied. */
  remedy: string;
}

export function faultOf(path: string, { status, headers, reason, remedy }: Refusal): Error {
  const answer = `HTTP ${status}${reason === undefined ? '' : ` ${reason}`}`;
  if (status >= 500 || status === 429 || status === 408) return new PassingFault(answer, retryAfterMs(status, headers));
  if (status === 404 || status === 410) return fileError('file_not_found', path, `does not exist (${answer})`);
  if (status === 401 || status === 403) return fileError('unreadable_file', path, `was refused (${answer}). ${remedy}`);
  return fileError('unreadable_file', path, `cannot be read (${answer})`);
}
