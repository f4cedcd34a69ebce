import type { Readable } from 'node:stream';
import { fileError } from '../../errors.js';
import type { FileInfo } from '../remote-store.js';

/** A server's answer to a request for a range. Whoever receives it reads `body` to its end or destroys it. */
export interface Answer {
  file: FileInfo;
  body: Readable;
  /** Where in the file `body` begins. */
  start: number;
  ignoresRange: boolean;
}

/** One request for the bytes from `start` up to `end`. Undefined if the file ends at or before `start`. */
export type GetRange = (start: number, end: number, signal: AbortSignal) => Promise<Answer | undefined>;

export interface AnswerHeaders {
  contentRange?: string;
  contentLength?: number;
  /** The ETag, or else Last-Modified. */
  validator?: string;
}

/** Servers give no ETag with a refused range, and all empty files are alike. */
export const EMPTY_FILE: FileInfo = { size: 0, version: '0:' };

export const rangeHeader = (start: number, end: number) => `bytes=${start}-${end - 1}`;

export function answerOf(path: string, body: Readable, headers: AnswerHeaders): Answer {
  const { contentRange, contentLength, validator = '' } = headers;
  const ignoresRange = contentRange === undefined;
  const [, start = 0, total] = /^bytes (\d+)-\d+\/(\d+)$/i.exec(contentRange ?? '') ?? [];
  const size = Number(ignoresRange ? contentLength : total);
  if (!Number.isSafeInteger(size)) {
    body.destroy();
    throw fileError('unreadable_file', path, 'comes without its size. Serve it from a server that honours Range');
  }
  // Caches weaken an ETag, or drop its quotes, with no change to the file.
  const version = `${size}:${validator.replace(/^W\/|"/g, '')}`;
  return { file: size === 0 ? EMPTY_FILE : { size, version }, body, start: Number(start), ignoresRange };
}

const MAX_DRAINED_BYTES = 2 ** 16;

/** Reads a short body to its end, so that its connection serves again, and hangs up on a long one. */
export async function discard(body: Readable): Promise<void> {
  let bytes = 0;
  for await (const chunk of body as AsyncIterable<Buffer>) if ((bytes += chunk.length) > MAX_DRAINED_BYTES) break;
}
