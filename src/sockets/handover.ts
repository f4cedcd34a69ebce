import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';
import type { Socket } from 'node:net';
import type { Addon } from '../engine/addon-types.js';
import type { FeedHandle } from '../engine/reader-stream.js';

/** A connection whose upgrade is allowed and not yet answered. It is plain data, so it can be posted to a thread. */
export interface Handover {
  descriptor: number;
  headers: IncomingHttpHeaders;
  /** What the client sent after its request, and Node has read already. */
  head: Uint8Array;
  /** The index of the card that the client asked for. */
  gpu?: number | undefined;
  /** For a pipeline with readers. */
  feed?: FeedHandle | undefined;
}

/** Undefined where the bytes on the descriptor are not the WebSocket's own, as under TLS, or there is none. */
export function descriptorOf(socket: Socket | undefined): number | undefined {
  if (!socket || 'encrypted' in socket) return undefined;
  // Node has no public way to a socket's descriptor.
  const descriptor = (socket as { _handle?: { fd?: number } | null })._handle?.fd ?? -1;
  return descriptor < 0 ? undefined : descriptor;
}

/** Takes the connection from the HTTP server, which sees it close. The client sees nothing. */
export function takeOver(addon: Addon, request: IncomingMessage, descriptor: number, head: Buffer): Handover {
  const { socket, headers } = request;
  const copy = addon.duplicateDescriptor(descriptor);
  const buffered = socket.read() as Buffer | null;
  socket.destroy();
  return { descriptor: copy, headers, head: new Uint8Array(buffered ? Buffer.concat([head, buffered]) : head) };
}
