import type { IncomingMessage } from 'node:http';
import { WebSocket, WebSocketServer } from 'ws';
import { Stream, type StreamOptions } from '../engine/stream.js';
import type { Handover } from './handover.js';
import { Inbox } from './inbox.js';
import type { Intake } from './intake.js';
import { Wire } from './wire.js';

export interface ConnectionOptions extends StreamOptions {
  limits: StreamOptions['limits'] & { maxFrameBytes: number };
  intake: Intake;
}

/** Answers the upgrade and runs the stream on the calling thread. Undefined if ws refused the handshake. */
export function openStream(
  { descriptor, headers, head, gpu }: Handover,
  options: ConnectionOptions,
): Stream | undefined {
  const maxPayload = options.limits.maxFrameBytes;
  let socket: WebSocket | undefined;
  const accepts = (length: number) => length <= maxPayload && socket?.readyState === WebSocket.OPEN;
  const inbox = new Inbox({ ...options, accepts });
  const wire = new Wire(descriptor, head, inbox);

  // With no `verifyClient`, ws calls back at once or never.
  const server = new WebSocketServer({ noServer: true, clientTracking: false, maxPayload });
  const request = { method: 'GET', headers } as IncomingMessage;
  server.handleUpgrade(request, wire, Buffer.alloc(0), (accepted) => (socket = accepted));
  if (!socket) return undefined;

  // A client's protocol error: ws answers it with the fitting close code.
  socket.on('error', () => undefined);
  const stream = new Stream(socket, { ...options, gpu, store: inbox });
  void stream.closed.then(() => inbox.dropUnclaimed());
  return stream;
}
