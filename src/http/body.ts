import { IncomingMessage } from 'node:http';
import type { FastifyInstance } from 'fastify';
import type { Addon, Lease, Share } from '../addon/types.js';
import { parseJson } from '../base/text.js';
import type { Call } from '../engine/call.js';
import { Problem } from '../errors/problem.js';
import { formatBytes } from '../errors/wording.js';
import type { Settings } from '../settings.js';

export interface BodyLimit {
  bytes: number;
  /** The setting that raises it. */
  variable: string;
  stallSeconds: number;
}

/** A body that brings less than this in the stall time is given up, since it holds memory meanwhile. */
const LEAST_PROGRESS_BYTES = 16 * 1024;
/** While other calls want the room that a larger body holds, it must fill a quarter of that in each stall time. */
const LARGE_BODY_BYTES = 2 ** 20;

/** Leaves every body unread, whatever its content type, for the route to stream where it belongs. */
export function useRawBodies(app: FastifyInstance): void {
  app.removeAllContentTypeParsers();
  // Fastify refuses a type such as "jpeg" or "None", which says no more than a missing one.
  app.addHook('onRequest', ({ raw: { headers } }, _reply, done) => {
    if (!/^[\w.+-]+\/[\w.+-]+\s*(;|$)/.test(headers['content-type'] ?? '')) delete headers['content-type'];
    done();
  });
  app.addContentTypeParser('*', (_request, _payload, done) => {
    done(null);
  });
}

/** A Content-Type without its parameters. */
export const mediaTypeOf = (contentType = '') => contentType.split(';', 1)[0]?.trim().toLowerCase();

export function checkLength(length: number, { bytes, variable }: BodyLimit): void {
  if (length <= bytes) return;
  throw new Problem(
    'too_large',
    `The body is over the limit of ${formatBytes(bytes)}. Send less, or raise ${variable}.`,
  );
}

/** `came` is what came in the last stall time, and `wantedBytes` is the body's room if other calls want it. */
export function tooSlow(
  came: number,
  wantedBytes: number,
  { stallSeconds }: { stallSeconds: number },
): Problem | undefined {
  if (came < LEAST_PROGRESS_BYTES) {
    const pace = `Under ${formatBytes(LEAST_PROGRESS_BYTES)} of the body came in ${stallSeconds} s`;
    return new Problem('request_timeout', `${pace}. Send it again, or raise HEADRACE_STALL_SECONDS.`);
  }
  if (wantedBytes <= LARGE_BODY_BYTES || came >= wantedBytes / 4) return undefined;
  const pace = `Under a quarter of the body came in ${stallSeconds} s, while other calls needed its memory`;
  return new Problem('request_timeout', `${pace}. Send it again, or in smaller batches.`);
}

/** The Content-Length, or 0 where there is none. Throws if it is over the limit. */
export function declaredLength(request: IncomingMessage, limit: BodyLimit): number {
  const length = Number(request.headers['content-length'] ?? 0);
  checkLength(length, limit);
  return length;
}

/**
 * Gives each chunk to `take`, and pauses while that waits. After a fault the rest is read and dropped: closing the
 * connection instead would hide the response from clients that read only once they have sent everything.
 */
export function readBody(
  request: IncomingMessage,
  limit: BodyLimit,
  take: (chunk: Buffer) => Promise<void> | undefined,
  { signal, wantedBytes }: { signal?: AbortSignal; wantedBytes?: () => number } = {},
): Promise<void> {
  return new Promise((resolve, reject) => {
    declaredLength(request, limit);
    let length = 0;
    let lengthAtCheck = 0;
    let taking: Promise<unknown> | undefined;
    const watch = setInterval(() => {
      const fault = tooSlow(length - lengthAtCheck, wantedBytes?.() ?? 0, limit);
      if (fault && !request.complete && !request.isPaused()) fail(fault);
      lengthAtCheck = length;
    }, limit.stallSeconds * 1000);
    const resume = () => {
      // The wait for memory was not the client's doing.
      watch.refresh();
      request.resume();
    };
    const onData = (chunk: Buffer) => {
      try {
        checkLength((length += chunk.length), limit);
        taking = take(chunk)?.then(resume, fail);
        if (taking) request.pause();
      } catch (error) {
        fail(error as Error);
      }
    };
    const fail = (error: Error) => {
      clearInterval(watch);
      request.off('data', onData).resume();
      reject(error);
    };
    const onClose = () => {
      if (!request.readableEnded) fail(new Problem('cancelled', 'The connection closed before the body was complete.'));
    };
    signal?.addEventListener('abort', () => fail(signal.reason as Error));
    const onEnd = () => {
      clearInterval(watch);
      // The body may end while its last chunk waits for memory, and that wait may still fail.
      void Promise.resolve(taking).then(() => resolve());
    };
    request.on('data', onData).once('end', onEnd).once('close', onClose);
    if (request.destroyed) onClose();
  });
}

export const frameLimit = ({ maxFrameBytes, stallSeconds }: Settings): BodyLimit => ({
  bytes: maxFrameBytes,
  variable: 'HEADRACE_MAX_FRAME_BYTES',
  stallSeconds,
});

/** Collects a body in one of the call's leases. With a Content-Length it allocates once; without, it doubles. */
export async function readIntoLease(
  addon: Addon,
  request: IncomingMessage,
  call: Call,
  limit: BodyLimit,
  share: Share = 'requests',
): Promise<Uint8Array> {
  let [room, length] = [new Uint8Array(), 0];
  let lease: Lease | undefined;
  // Node's parser gives each chunk a buffer of its own, which V8 would free only in a collection.
  const ownsChunks = request instanceof IncomingMessage;
  const append = (chunk: Buffer): undefined => {
    room.set(chunk, length);
    length += chunk.length;
    if (ownsChunks && chunk.length === chunk.buffer.byteLength) addon.discard(chunk.buffer as ArrayBuffer);
  };
  const grow = async (needed: number) => {
    const size = Math.max(needed, declaredLength(request, limit), Math.min(limit.bytes, room.length * 2));
    const [old, filled] = [lease, room.subarray(0, length)];
    lease = await call.allocate(size, 'request', share);
    (room = new Uint8Array(lease.bytes)).set(filled);
    if (old) call.free(old);
  };
  const take = (chunk: Buffer) =>
    length + chunk.length > room.length ? grow(length + chunk.length).then(() => append(chunk)) : append(chunk);
  const wantedBytes = () => (call.othersLackedRoom(limit.stallSeconds * 1000) ? room.length : 0);
  await readBody(request, limit, take, { signal: call.signal, wantedBytes });
  return room.subarray(0, length);
}

/** For a route that takes no body. Some clients send `{}` for none, and a chunked body shows its length only as it comes. */
export async function refuseBody(request: IncomingMessage, settings: Settings, refusal: () => Problem): Promise<void> {
  let length = 0;
  const count = (bytes: number) => {
    if ((length += bytes) > '{}'.length) throw refusal();
  };
  if (!request.headers['transfer-encoding']) return count(Number(request.headers['content-length'] ?? 0));
  await readBody(request, frameLimit(settings), (chunk) => void count(chunk.length));
}

export async function readSpecBytes(
  request: IncomingMessage,
  { maxSpecBytes, stallSeconds }: Settings,
  timesTheLimit = 1,
): Promise<Buffer> {
  const chunks: Buffer[] = [];
  const limit = { bytes: timesTheLimit * maxSpecBytes, variable: 'HEADRACE_MAX_SPEC_BYTES', stallSeconds };
  await readBody(request, limit, (chunk) => void chunks.push(chunk));
  return Buffer.concat(chunks);
}

export async function readSpec(request: IncomingMessage, settings: Settings): Promise<unknown> {
  return parseJson(await readSpecBytes(request, settings));
}
