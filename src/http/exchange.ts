import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from 'node:http';
import type { FastifyReply } from 'fastify';
import type { Addon } from '../addon/types.js';
import { Call } from '../engine/call.js';
import { CLOSE_GRACE_MS, type PipelineVersion } from '../engine/compile.js';
import type { Pipeline } from '../engine/pipeline.js';
import { Problem } from '../errors/problem.js';
import type { Admission } from '../limits/admission.js';
import { StallWatch } from '../limits/budget.js';
import type { Settings } from '../settings.js';
import { recordOf } from './call-records.js';

/** A part of a long text. Left to the collector, such parts would bring on a full collection every second. */
export type Piece = Uint8Array & { free?: () => void };

/** A response's bytes, some of which may be views of a lease. Long text is made piece by piece, as the client reads. */
export interface Representation {
  type: string;
  chunks: Uint8Array[] | AsyncIterable<Piece>;
  headers?: Record<string, string>;
}

/** What a body of unknown length counts as in the queue. The share for requests bounds the rest of it. */
const CHUNKED_BYTES = 2 ** 20;
const PIECE_BYTES = 4 * 2 ** 20;
/** A response that is not read in this time is dropped, even with memory to spare. */
const RESPONSE_TIMEOUT_MS = 300_000;

const clientLeft = () => new Problem('cancelled', 'The connection closed during the call.');

function queuedBytesOf({ headers }: IncomingMessage, { maxFrameBytes }: Settings): number {
  const declared = headers['transfer-encoding'] ? CHUNKED_BYTES : Number(headers['content-length'] ?? 0);
  // Retrying would not help a body over the limit, and its route says so.
  return declared > maxFrameBytes ? 0 : declared;
}

/** `write` resolves once the kernel has taken the bytes, and with false if the socket has closed instead. */
async function send(
  reply: FastifyReply,
  { type, chunks, headers }: Representation,
  write: (start: (response: ServerResponse, done: () => void) => void) => Promise<boolean>,
): Promise<void> {
  const response = reply.hijack().raw;
  const head = { ...reply.getHeaders(), ...headers, 'content-type': type, vary: 'accept, origin' };
  if (Array.isArray(chunks)) {
    const length = chunks.reduce((sum, chunk) => sum + chunk.length, 0);
    response.writeHead(200, { ...(head as OutgoingHttpHeaders), 'content-length': length }).cork();
    for (const chunk of chunks) {
      // Only a write that ends shows that the client is reading.
      let at = 0;
      for (; chunk.length - at > PIECE_BYTES; at += PIECE_BYTES) {
        response.uncork();
        if (!(await write((to, done) => to.write(chunk.subarray(at, at + PIECE_BYTES), done)))) return;
      }
      response.write(chunk.subarray(at));
    }
  } else {
    response.writeHead(200, head as OutgoingHttpHeaders);
    for await (const piece of chunks) {
      if (!(await write((to, done) => to.write(piece, done)))) return;
      piece.free?.();
    }
  }
  await write((to, done) => to.end(done));
}

/**
 * Makes an HTTP request a `Call`, which is cancelled if the client leaves or the pipeline is destroyed, and sends what
 * `work` gives. If it gives nothing, it has passed the call on to someone who will end it.
 */
export async function exchange(
  { addon, admission, settings }: { addon: Addon; admission: Admission; settings: Settings },
  pipeline: Pipeline,
  reply: FastifyReply,
  work: (call: Call<PipelineVersion>) => Promise<Representation | undefined>,
): Promise<void> {
  const { raw } = reply.request;
  const { socket } = raw;
  const bytes = queuedBytesOf(raw, settings);
  const call = new Call(addon, pipeline, { queue: { admission, bytes }, record: recordOf(reply) });
  let isPassedOn = false;
  let cutOff: NodeJS.Timeout | undefined;
  // `socket.destroyed` turns true while a write may still be with libuv. Only the event says that none is.
  let afterClose: (() => void) | undefined;
  let hasClosed = socket.destroyed;
  const onClose = () => {
    hasClosed = true;
    call.cancel(clientLeft());
    afterClose?.();
  };
  const onDestroy = () => {
    call.cancel(new Problem('pipeline_closed', 'The pipeline was destroyed during the call.'));
    cutOff = setInterval(() => reply.raw.headersSent && socket.destroy(), CLOSE_GRACE_MS);
  };
  // Pipelined requests each listen to the one socket.
  socket.setMaxListeners(0).once('close', onClose);
  pipeline.onDestroy.add(onDestroy);
  try {
    if (hasClosed) throw clientLeft();
    call.limitTime(raw.headers['headrace-timeout']?.toString());
    const answer = await work(call);
    call.finish();
    isPassedOn = !answer;
    if (!answer) return;
    if (socket.destroyed) return void reply.hijack();
    const unread = new StallWatch(addon, settings, () => socket.destroy());
    const timeout = setTimeout(() => socket.destroy(), RESPONSE_TIMEOUT_MS);
    await send(reply, answer, async (start) => {
      if (hasClosed) return false;
      unread.hold();
      await new Promise<void>((done) => start(reply.raw, (afterClose = done)));
      unread.letGo();
      return !hasClosed;
    }).finally(() => clearTimeout(timeout));
  } finally {
    clearInterval(cutOff);
    socket.off('close', onClose);
    pipeline.onDestroy.delete(onDestroy);
    if (!isPassedOn) call.end();
  }
}
