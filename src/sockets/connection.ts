import type { IncomingMessage } from 'node:http';
import { WebSocket, WebSocketServer } from 'ws';
import { ReaderStream } from '../engine/reader-stream.js';
import { Stream, type StreamOptions } from '../engine/stream.js';
import type { Handover } from './handover.js';
import { Inbox } from './inbox.js';
import type { Intake } from './intake.js';
import { Wire } from './wire.js';

export interface ConnectionOptions extends StreamOptions {
  limits: StreamOptions['limits'] & { maxFrameBytes: number };
  intake: Intake;
}

/** A slow consumer may have the last batches of a stream still to read, which a reset would take from it. */
export const CLOSE_TIMEOUT = { closeTimeout: 600_000 };

/** Answers the upgrade and runs the stream on the calling thread. Undefined if ws refused the handshake. */
export function openStream(
  { descriptor, headers, head, gpu, feed }: Handover,
  options: ConnectionOptions,
): Stream | ReaderStream | undefined {
  const maxPayload = options.limits.maxFrameBytes;
  let socket: WebSocket | undefined;
  const accepts = (length: number) => length <= maxPayload && socket?.readyState === WebSocket.OPEN;
  const inbox = new Inbox({ ...options, accepts });
  const wire = new Wire(descriptor, head, inbox);

  // With no `verifyClient`, ws calls back at once or never.
  const server = new WebSocketServer({ noServer: true, clientTracking: false, maxPayload, ...CLOSE_TIMEOUT });
  const request = { method: 'GET', headers } as IncomingMessage;
  server.handleUpgrade(request, wire, Buffer.alloc(0), (accepted) => (socket = accepted));
  if (!socket) {
    feed?.port.close();
    return undefined;
  }

  // A client's protocol error: ws answers it with the fitting close code.
  socket.on('error', () => undefined);
  const own = { ...options, gpu, store: inbox };
  const stream = feed ? new ReaderStream(socket, feed, own) : new Stream(socket, own);
  void stream.closed.then(() => inbox.dropUnclaimed());
  return stream;
}
