import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';
import type { Socket } from 'node:net';
import { WebSocket, WebSocketServer } from 'ws';
import { traceParentIn } from '../stats/tracing/contract.js';
import { InputStream } from './input-stream.js';
import { type LiveRequest, LiveStream } from './live-stream.js';
import { type ProducerHandle, ReaderStream } from './reader-stream.js';
import { type SideHandle, SideSocket } from './side-sockets.js';
import { CLOSE_CODES, type Stream, type StreamOptions } from './stream.js';
import { Inbox } from './wire/inbox.js';
import { READ_BYTES, Wire } from './wire/wire.js';

interface Allowed {
  headers: IncomingHttpHeaders;
  /** What the client sent after its request, and Node has read already. */
  head: Uint8Array;
  /** The index of the card that the client asked for. */
  gpu?: number | undefined;
  parameters?: StreamOptions['parameters'];
  /** For a pipeline with readers. */
  producer?: ProducerHandle | SideHandle | undefined;
  /** For a pipeline with a live input. */
  live?: LiveRequest | undefined;
}

/** It is plain data, so it can be posted to a thread. */
export type Handover = Allowed & { descriptor: number };

/** A connection whose upgrade is allowed and not yet answered. Under TLS it is tied to the main thread. */
export type Upgrade = Handover | (Allowed & { socket: Socket });

const SERVER_OPTIONS = {
  noServer: true,
  clientTracking: false,
  autoPong: false,
  // A slow consumer may have the last batches of a stream still to read, which a reset would take from it.
  closeTimeout: 600_000,
};
/** One pong at a time, for the latest ping, or a client that never reads would pile them up. */
function answerPings(socket: WebSocket): void {
  let latest: Buffer | undefined;
  const answer = (ping: Buffer) =>
    socket.pong(ping, false, () => {
      if (latest && latest !== ping) answer(latest);
      else latest = undefined;
    });
  socket.on('ping', (ping) => {
    if (!latest) answer(ping);
    latest = ping;
  });
}

/** Answers the upgrade and runs the stream on the calling thread. Undefined if ws refused the handshake. */
export function openStream(upgrade: Upgrade, options: Omit<StreamOptions, 'store'>): Stream | undefined {
  const { headers, head, gpu, parameters, producer, live } = upgrade;
  const { loose } = options;
  const maxPayload = options.limits.maxFrameBytes;
  let socket: WebSocket | undefined;
  let stream: Stream | undefined = undefined;
  const isOpen = () => socket?.readyState === WebSocket.OPEN;
  const accepts = (length: number) => length <= maxPayload && isOpen();
  const inbox: Inbox = new Inbox({ ...options, accepts, onRoom: () => wire.goOn() });

  let unfinished = 0;
  let stall: NodeJS.Timeout | undefined;
  const onStall = () => {
    if (loose.total < loose.limit || wire.isPaused()) stall?.refresh();
    else stream?.close('A message stayed half sent while others needed its memory', CLOSE_CODES.tryLater);
  };
  const wire: Wire = new Wire('socket' in upgrade ? upgrade.socket : upgrade.descriptor, head, inbox, (bytes) => {
    // An unfinished message of up to one socket read is never the reason to close.
    const grew = bytes > Math.max(unfinished, READ_BYTES);
    loose.add(bytes - unfinished);
    unfinished = bytes;
    if (grew) stall = stall?.refresh() ?? setTimeout(onStall, options.limits.stallSeconds * 1000).unref();
    else if (bytes <= READ_BYTES) stall = void clearTimeout(stall);
    // Half-sent messages cannot wait for each other's room.
    if (!grew || loose.total <= loose.limit + maxPayload) return;
    stream?.close('Too many fragmented or slow messages are arriving', CLOSE_CODES.tryLater);
    wire.pause();
  });

  // With no `verifyClient`, ws calls back at once or never.
  const server = new WebSocketServer({ ...SERVER_OPTIONS, maxPayload });
  const request = { method: 'GET', headers } as IncomingMessage;
  server.handleUpgrade(request, wire, Buffer.alloc(0), (accepted) => (socket = accepted));
  if (!socket) {
    producer?.port.close();
    inbox.close();
    return undefined;
  }

  // A client's protocol error: ws answers it with the fitting close code.
  socket.on('error', () => undefined);
  answerPings(socket);
  const own = { ...options, gpu, parameters, store: inbox, traceParent: traceParentIn(headers) };
  if (producer && 'side' in producer) stream = new SideSocket(socket, producer.port, own);
  else if (live) stream = new LiveStream(socket, live, own);
  else stream = producer ? new ReaderStream(socket, producer, own) : new InputStream(socket, own);
  void stream.closed.then(() => inbox.close());
  return stream;
}
