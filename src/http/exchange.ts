import type { OutgoingHttpHeaders } from 'node:http';
import type { Socket } from 'node:net';
import type { FastifyReply } from 'fastify';
import type { Addon } from '../addon/types.js';
import { Call } from '../engine/call.js';
import type { Pipeline } from '../engine/pipeline.js';
import { CLOSE_GRACE_MS } from '../engine/version.js';
import { Problem } from '../errors.js';
import type { Admission } from './admission.js';

/** An answer's bytes, some of which may be views of a lease. */
export interface Representation {
  type: string;
  chunks: Uint8Array[];
  headers?: Record<string, string>;
}

/** Ties a `Call` to an HTTP request: it is cancelled if the client vanishes or the pipeline is destroyed. */
export class HttpExchange {
  readonly call: Call;
  private readonly socket: Socket;
  private readonly controller = new AbortController();
  /** `socket.destroyed` turns true while a write may still be with libuv; only the event says that none is. */
  private readonly socketClosed: Promise<void>;
  private onSocketClose = () => {};
  private cutOff?: NodeJS.Timeout;
  private handedOver = false;

  /** Runs `work`, and then gives back all that the call holds, on every path. */
  static async with<T>(
    { addon, admission }: { addon: Addon; admission: Admission },
    pipeline: Pipeline,
    reply: FastifyReply,
    work: (exchange: HttpExchange) => Promise<T>,
  ): Promise<T> {
    const leaveQueue = admission.admit(reply.request.raw);
    let exchange: HttpExchange | undefined;
    try {
      return await work((exchange = new HttpExchange(addon, pipeline, reply, admission, leaveQueue)));
    } finally {
      leaveQueue();
      exchange?.end();
    }
  }

  private constructor(
    addon: Addon,
    private readonly pipeline: Pipeline,
    private readonly reply: FastifyReply,
    private readonly admission: Admission,
    private readonly leaveQueue: () => void,
  ) {
    this.call = new Call(addon, pipeline);
    this.socket = reply.request.raw.socket;
    this.socketClosed = new Promise((resolve) => {
      this.onSocketClose = () => {
        this.call.cancel();
        resolve();
      };
    });
    // Pipelined requests each listen to the one socket.
    this.socket.setMaxListeners(0).once('close', this.onSocketClose);
    pipeline.onDestroy.add(this.onDestroy);
  }

  /** Aborts when the pipeline is destroyed. */
  get signal(): AbortSignal {
    return this.controller.signal;
  }

  /** Resolves once the kernel has taken the bytes, or the socket has closed. */
  async send({ type, chunks, headers }: Representation): Promise<void> {
    const response = this.reply.hijack().raw;
    if (this.socket.destroyed) return;
    const length = chunks.reduce((sum, chunk) => sum + chunk.length, 0);
    const forget = this.admission.watchAnswer(length, this.socket);
    this.leaveQueue();
    const all = { ...this.reply.getHeaders(), ...headers, 'content-type': type, 'content-length': length };
    response.writeHead(200, { ...(all as OutgoingHttpHeaders), vary: 'accept, origin' });
    response.cork();
    for (const chunk of chunks) response.write(chunk);
    await Promise.race([this.socketClosed, new Promise<void>((resolve) => response.end(resolve))]);
    forget();
  }

  /** The call now belongs to someone else, who ends it. */
  handOver(): void {
    this.handedOver = true;
  }

  private readonly onDestroy = () => {
    this.controller.abort(new Problem('pipeline_closed', 'The pipeline was destroyed while the body was arriving.'));
    this.cutOff = setInterval(() => {
      if (this.reply.raw.headersSent) this.socket.destroy();
    }, CLOSE_GRACE_MS);
  };

  private end(): void {
    clearInterval(this.cutOff);
    this.socket.off('close', this.onSocketClose);
    this.pipeline.onDestroy.delete(this.onDestroy);
    if (!this.handedOver) this.call.end();
  }
}
