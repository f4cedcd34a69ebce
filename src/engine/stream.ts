import type { WebSocket } from 'ws';
import { Problem } from '../errors.js';
import { decodeFrame } from '../frames/decode.js';
import { FrameError } from '../frames/tensor.js';
import type { Addon, Lease } from './addon-types.js';
import { answerFrame, type AnswerFrame } from './answer.js';
import { toProblem } from './faults.js';
import { batchOfFrame } from './inputs.js';
import { CLOSE_GRACE_MS, type PipelineVersion, type VersionSource } from './version.js';

export interface StreamLimits {
  maxStreamFrames: number;
  maxStreamBytes: number;
  maxHeaderBytes: number;
}

/** Keeps large messages in pool memory, while the socket delivers a stand-in for each. */
export interface MessageStore {
  /** The message that `received` stands for, or else `received` itself. */
  claim(received: Buffer): Buffer;
  /** False if the message is not the store's. */
  free(message: Buffer): boolean;
}

export interface StreamOptions {
  store?: MessageStore;
  /** Told whenever `unsentAnswers` may have changed. */
  onUnsent?(answers: number): void;
  addon: Addon;
  source: VersionSource;
  limits: StreamLimits;
  /** Told of faults that are the server's own. */
  onFault(problem: Problem): void;
}

/** Up to here, copying an answer costs less than a second fragment. */
const SMALL_ANSWER_BYTES = 16 * 1024;
/** A message above the size of one socket read was assembled in a buffer of its own. */
const SOCKET_READ_BYTES = 64 * 1024;
const GOING_AWAY = 1001;
const FIRST_FRAGMENT = { binary: true, fin: false };
const LAST_FRAGMENT = { binary: true, fin: true };

/** A message, from when its work starts until the kernel has taken its answer. */
interface Exchange {
  /** What it counts against the stream's bound: first its input, then its answer. */
  bytes: number;
  version: PipelineVersion | undefined;
  lease: Lease | undefined;
  answer: AnswerFrame | Buffer | string | undefined;
}

/** One WebSocket connection: every message gets one answer, in order, with many in flight. */
export class Stream {
  /** Resolves when the socket has closed. */
  readonly closed: Promise<void>;
  private readonly caller: number;
  /** What the last socket read brought beyond the bounds; `undefined` stands for a text message. */
  private readonly backlog: (Buffer | undefined)[] = [];
  /** Started, and not yet given to the socket. */
  private readonly order: Exchange[] = [];
  private frames = 0;
  private bytes = 0;
  private open = true;

  constructor(
    private readonly socket: WebSocket,
    private readonly options: StreamOptions,
  ) {
    this.caller = options.addon.openCaller();
    socket.on('message', (message: Buffer, isBinary) => {
      if (!this.open) return;
      this.backlog.push(isBinary ? message : undefined);
      this.admit();
    });
    this.closed = new Promise((resolve) => {
      socket.once('close', () => {
        this.stop();
        resolve();
      });
    });
  }

  /** Answers that are ready, and wait for the client to read. */
  get unsentAnswers(): number {
    return this.frames - this.order.length;
  }

  close(reason: string): void {
    this.stop();
    this.socket.close(GOING_AWAY, reason);
    // A paused socket would not see the client's half of the closing handshake.
    this.socket.resume();
    setTimeout(() => {
      this.socket.terminate();
    }, CLOSE_GRACE_MS).unref();
  }

  private stop(): void {
    if (!this.open) return;
    this.open = false;
    this.backlog.length = 0;
    this.options.addon.closeCaller(this.caller);
    // Exchanges still running finish when their runs settle, and those being sent when their writes end.
    for (const exchange of this.order.splice(0)) if (exchange.answer !== undefined) this.finish(exchange);
  }

  private get full(): boolean {
    const { maxStreamFrames, maxStreamBytes } = this.options.limits;
    return this.frames >= maxStreamFrames || this.bytes >= maxStreamBytes;
  }

  private admit(): void {
    while (this.backlog.length > 0 && !this.full) void this.start(this.backlog.shift());
    if (this.full === this.socket.isPaused) return;
    if (this.full) this.socket.pause();
    else this.socket.resume();
  }

  private async start(received: Buffer | undefined): Promise<void> {
    const { addon, source, limits, store } = this.options;
    const message = received && store ? store.claim(received) : received;
    const exchange: Exchange = { bytes: 0, version: undefined, lease: undefined, answer: undefined };
    this.frames++;
    this.order.push(exchange);
    this.charge(exchange, message?.length ?? 0);
    let id: string | undefined;
    try {
      if (!message) throw new Problem('invalid_message', 'This stream takes only frames, sent as binary messages.');
      const frame = decodeFrame(message, limits.maxHeaderBytes);
      id = frame.metadata.id;
      const { handle, plan, batchSize } = (exchange.version = source.acquire());
      const names = plan.inputs.map(({ name }) => name);
      const { inputs, seed } = batchOfFrame(frame, names, batchSize);
      const result = await addon.run(handle, { caller: this.caller, inputs, seed });
      exchange.lease = result.lease;
      this.setFrame(exchange, answerFrame(plan, result, id));
    } catch (error) {
      this.setError(exchange, error, error instanceof FrameError ? (error.id ?? id) : id);
    }
    if (message) this.free(message);
    if (this.open) this.flush();
    else this.finish(exchange);
  }

  private free(message: Buffer): void {
    if (this.options.store?.free(message)) return;
    const hasOwnBuffer = message.length > SOCKET_READ_BYTES && message.length === message.buffer.byteLength;
    if (hasOwnBuffer) this.options.addon.discard(message.buffer as ArrayBuffer);
  }

  private setFrame(exchange: Exchange, frame: AnswerFrame): void {
    const length = frame.header.length + frame.data.length;
    this.charge(exchange, length);
    exchange.answer = length > SMALL_ANSWER_BYTES ? frame : Buffer.concat([frame.header, frame.data], length);
  }

  private setError(exchange: Exchange, error: unknown, id: string | undefined): void {
    const problem = toProblem(error);
    if (problem.isServerFault) this.options.onFault(problem);
    const { code, message: detail, fields } = problem;
    exchange.answer = JSON.stringify({ type: 'error', id, code, detail, ...fields });
    this.charge(exchange, exchange.answer.length);
  }

  private flush(): void {
    for (let exchange = this.order[0]; exchange?.answer !== undefined; exchange = this.order[0]) {
      this.order.shift();
      this.send(exchange, exchange.answer);
    }
    this.options.onUnsent?.(this.unsentAnswers);
  }

  private send(exchange: Exchange, answer: AnswerFrame | Buffer | string): void {
    // ws calls this when the kernel has the bytes or the socket has died, and never sooner.
    const sent = () => {
      this.finish(exchange);
    };
    if (typeof answer === 'string' || Buffer.isBuffer(answer)) this.socket.send(answer, sent);
    else {
      this.socket.send(answer.header, FIRST_FRAGMENT);
      this.socket.send(answer.data, LAST_FRAGMENT, sent);
    }
  }

  private finish(exchange: Exchange): void {
    if (exchange.lease) this.options.addon.releaseLease(exchange.lease);
    if (exchange.version) this.options.source.release(exchange.version);
    this.charge(exchange, 0);
    this.frames--;
    this.options.onUnsent?.(this.unsentAnswers);
    if (this.open) this.admit();
  }

  private charge(exchange: Exchange, bytes: number): void {
    this.bytes += bytes - exchange.bytes;
    exchange.bytes = bytes;
  }
}
