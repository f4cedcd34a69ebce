// gRPC over Node's own HTTP/2. A gRPC library would collect each message on the heap, outside the budget, and copy
// each response; here messages are read into leases and sent from them.
import { constants, type IncomingHttpHeaders, type ServerHttp2Session, type ServerHttp2Stream } from 'node:http2';
import type { Socket } from 'node:net';
import type { Addon } from '../../addon/types.js';
import { endsWithin, LONGEST_TIMEOUT_MS } from '../../base/promises.js';
import type { Call } from '../../engine/call.js';
import { Problem } from '../../errors/problem.js';
import { quote } from '../../errors/wording.js';
import { tooSlow } from '../../http/body.js';
import { StallWatch } from '../../limits/budget.js';
import type { Settings } from '../../settings.js';
import { trailersOf } from './status.js';

const UNIT_MS: Record<string, number> = { H: 3_600_000, M: 60_000, S: 1000, m: 1, u: 1e-3, n: 1e-6 };

const HEADERS = { ':status': 200, 'content-type': 'application/grpc', 'grpc-accept-encoding': 'identity,deflate,gzip' };
const PREFIX_BYTES = 5;
/** Beyond this much that nothing has asked for, reading stops, and HTTP/2's window then holds the client back. */
const READ_AHEAD_BYTES = 64 * 1024;
const PIECE_BYTES = 4 * 2 ** 20;
/** A response that is not read in this time is dropped, even with memory to spare. */
const RESPONSE_TIMEOUT_MS = 300_000;

export const lengthOf = (chunks: Uint8Array[]) => chunks.reduce((sum, { length }) => sum + length, 0);

export interface Connection {
  socket: Socket;
  session: ServerHttp2Session;
  /** Resolves once the socket has closed. */
  closed: Promise<void>;
}

export interface Prefix {
  length: number;
  isCompressed: boolean;
}

/** One call of a gRPC method, which is one HTTP/2 stream: messages in, messages out, and then a status. */
export class Rpc {
  /** They are cancelled if the client leaves or its deadline passes. */
  readonly calls = new Set<Call>();
  /** Why nothing more is read. */
  private reason: Problem | undefined;
  private readonly chunks: Buffer[] = [];
  private buffered = 0;
  private spent: ArrayBuffer | undefined;
  /** Of the message that is being read. */
  private unread = 0;
  private hasInputEnded = false;
  private wake: (() => void) | undefined;
  private afterWrite: ((isFlushed: boolean) => void) | undefined;
  private deadline: NodeJS.Timeout | undefined;
  private trailers: Record<string, string> | undefined;
  private readonly unreadAnswers: StallWatch;

  constructor(
    private readonly stream: ServerHttp2Stream,
    readonly headers: IncomingHttpHeaders,
    private readonly connection: Connection,
    private readonly services: { addon: Addon; settings: Settings },
    private readonly requestId: string,
  ) {
    this.unreadAnswers = new StallWatch(services.addon, services.settings, () => this.reset());
    stream.on('data', (chunk: Buffer) => {
      if (this.trailers) return;
      this.chunks.push(chunk);
      if ((this.buffered += chunk.length) > READ_AHEAD_BYTES && !this.wake) stream.pause();
      this.wake?.();
    });
    stream.on('end', () => {
      this.hasInputEnded = true;
      this.wake?.();
    });
    stream.on('wantTrailers', () => stream.sendTrailers(this.trailers ?? {}));
    stream.on('aborted', () => stream.destroy());
    // A fault of the stream closes it too.
    stream.on('error', () => undefined);
    stream.on('close', () => {
      clearTimeout(this.deadline);
      if (!this.trailers) this.abort(new Problem('cancelled', 'The client cancelled the call.'));
      this.afterWrite?.(false);
    });
  }

  get isSending(): boolean {
    return this.afterWrite !== undefined;
  }

  /** Starts the client's deadline, which covers the whole of a stream. */
  limitTime(): void {
    const text = this.headers['grpc-timeout']?.toString();
    if (text === undefined) return;
    const [, count, unit = ''] = /^(\d{1,9})([HMSmun])$/.exec(text) ?? [];
    if (count === undefined) throw new Problem('bad_request', `grpc-timeout must be like 250m, not ${quote(text)}.`);
    const ms = Math.min(Math.ceil(Number(count) * (UNIT_MS[unit] as number)), LONGEST_TIMEOUT_MS);
    const detail = `The call did not finish within its deadline of ${ms} ms. Allow more, or send less.`;
    this.deadline = setTimeout(() => this.abort(new Problem('deadline_exceeded', detail)), ms);
  }

  /** Makes reading throw `reason`, and lets the calls under way finish. */
  stopReading(reason: Problem): void {
    this.reason ??= reason;
    this.wake?.();
  }

  abort(reason: Problem): void {
    this.stopReading(reason);
    for (const call of this.calls) call.cancel(reason);
  }

  /** For a client that does not read, and so would not get a status either. */
  reset(): void {
    this.stream.close(constants.NGHTTP2_CANCEL);
    this.stream.destroy();
  }

  throwIfStopped(): void {
    if (this.reason) throw this.reason;
  }

  /** Drops what is left of the last message, and gives the next one's prefix, or undefined if there are no more. */
  async next({ mayIdle }: { mayIdle: boolean }): Promise<Prefix | undefined> {
    await this.read(this.unread);
    while (mayIdle && this.buffered === 0 && !this.hasInputEnded && !this.reason) await this.arrival();
    this.throwIfStopped();
    if (this.buffered === 0 && this.hasInputEnded) return undefined;
    const prefix = Buffer.allocUnsafe((this.unread = PREFIX_BYTES));
    await this.read(prefix);
    return { isCompressed: prefix[0] !== 0, length: (this.unread = prefix.readUInt32BE(1)) };
  }

  /** Fills `into` with the message's next bytes, or drops that many. It throws if `call` is cancelled meanwhile. */
  async read(into: Uint8Array | number, call?: Call): Promise<void> {
    const length = typeof into === 'number' ? into : into.length;
    let paceWatch: NodeJS.Timeout | undefined;
    const wake = () => this.wake?.();
    try {
      for (let at = 0; at < length;) {
        this.throwIfStopped();
        const chunk = this.chunks[0];
        if (!chunk) {
          if (this.hasInputEnded) throw new Problem('bad_request', 'The request ended before its message did.');
          if (!paceWatch) call?.signal.addEventListener('abort', wake);
          paceWatch ??= this.watchPace(length, call);
          call?.signal.throwIfAborted();
          await this.arrival();
          continue;
        }
        const count = Math.min(chunk.length, length - at);
        if (typeof into !== 'number') chunk.copy(into, at, 0, count);
        if (count === chunk.length) this.retire(this.chunks.shift() as Buffer);
        else this.chunks[0] = chunk.subarray(count);
        at += count;
        this.unread -= count;
        this.buffered -= count;
      }
    } finally {
      clearInterval(paceWatch);
      if (paceWatch) call?.signal.removeEventListener('abort', wake);
    }
  }

  /** Resolves once nothing refers to `chunks` any more, whether or not the client got them. `isLast` ends the call. */
  async send(chunks: Uint8Array[], isLast = false): Promise<void> {
    const { stream } = this;
    if (stream.closed || stream.destroyed) return;
    if (!stream.headersSent) stream.respond({ ...HEADERS, 'x-request-id': this.requestId }, { waitForTrailers: true });
    const prefix = Buffer.allocUnsafe(PREFIX_BYTES).fill(0);
    prefix.writeUInt32BE(lengthOf(chunks), 1);
    const timeout = setTimeout(() => this.reset(), RESPONSE_TIMEOUT_MS);
    try {
      // Only a write that ends shows that the client is reading.
      let pieces: Uint8Array[] = [prefix];
      for (const chunk of chunks) {
        let at = 0;
        for (; chunk.length - at > PIECE_BYTES; at += PIECE_BYTES, pieces = []) {
          if (!(await this.write([...pieces, chunk.subarray(at, at + PIECE_BYTES)]))) return;
        }
        if (chunk.length > 0) pieces.push(chunk.subarray(at));
      }
      const written = this.write(pieces);
      if (isLast) this.end();
      await written;
    } finally {
      clearTimeout(timeout);
    }
  }

  /** Sends the status. What the client still sends is dropped, for as long as it may stall. */
  end(problem?: Problem): void {
    const { stream } = this;
    if (this.trailers) return;
    this.trailers = trailersOf(problem);
    this.chunks.length = 0;
    clearTimeout(this.deadline);
    if (stream.closed || stream.destroyed) return void stream.resume();
    if (stream.headersSent) stream.end();
    else stream.respond({ ...HEADERS, 'x-request-id': this.requestId, ...this.trailers }, { endStream: true });
    if (this.hasInputEnded) return;
    stream.resume();
    this.deadline = setTimeout(() => stream.close(), this.services.settings.stallSeconds * 1000);
  }

  /**
   * Frees a chunk that is the whole of one read from the socket, once the next shows that Node is done with it.
   * Left to the collector, these would take more time than copying them does.
   */
  private retire({ buffer, length }: Buffer): void {
    if (this.spent) this.services.addon.discard(this.spent);
    this.spent = length === buffer.byteLength ? (buffer as ArrayBuffer) : undefined;
  }

  private arrival(): Promise<void> {
    this.stream.resume();
    return new Promise((resolve) => {
      this.wake = () => resolve((this.wake = undefined));
    });
  }

  /** `heldBytes` is the room that `call` has for the message. */
  private watchPace(heldBytes: number, call?: Call): NodeJS.Timeout {
    const { settings } = this.services;
    const stallMs = settings.stallSeconds * 1000;
    let { unread } = this;
    return setInterval(() => {
      const fault = tooSlow(unread - this.unread, call?.othersLackedRoom(stallMs) ? heldBytes : 0, settings);
      unread = this.unread;
      if (fault) this.stopReading(fault);
    }, stallMs);
  }

  /** Gives whether the stream is still open. */
  private async write(pieces: Uint8Array[]): Promise<boolean> {
    const { stream } = this;
    if (stream.closed || stream.destroyed) return false;
    this.unreadAnswers.hold();
    const isFlushed = await new Promise<boolean>((resolve) => {
      this.afterWrite = resolve;
      stream.cork();
      for (const piece of pieces.slice(0, -1)) stream.write(piece);
      stream.write(pieces.at(-1), (error) => resolve(!error && !stream.destroyed));
      stream.uncork();
    });
    this.afterWrite = undefined;
    this.unreadAnswers.letGo();
    if (!isFlushed) await this.socketFlushed();
    return isFlushed;
  }

  /** Node calls off a reset stream's write while the socket may still be sending part of it. A ping comes after that part. */
  private async socketFlushed(): Promise<void> {
    const { socket, session, closed } = this.connection;
    const isAnswered = new Promise<void>((resolve) => {
      if (session.destroyed) return resolve(closed);
      session.ping((error) => resolve(error ? closed : undefined));
    });
    if (await endsWithin(this.services.settings.stallSeconds * 1000, isAnswered)) return;
    socket.destroy();
    await closed;
  }
}
