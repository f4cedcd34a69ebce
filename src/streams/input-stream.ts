import type { WebSocket } from 'ws';
import { toProblem } from '../addon/faults.js';
import type { Addon, Lease, Region } from '../addon/types.js';
import { answerFrame, answerInSlot, type AnswerFrame } from '../engine/answer.js';
import { batchOfFrame } from '../engine/inputs.js';
import type { PipelineVersion, VersionSource } from '../engine/version.js';
import type { Problem } from '../errors.js';
import { decodeFrame } from '../frames/decode.js';
import { FrameError } from '../frames/tensor.js';
import { Outbox } from '../memory/outbox.js';
import type { Tallies } from '../memory/tallies.js';
import { parseMessage, type RunMessage, type SlotsMessage } from './messages.js';
import { endCall, startCall } from './polling.js';
import { Slots, type OutputSlot } from './slots.js';
import { CLOSE_CODES, closeGently, closeSoon, errorMessage, lengthOfAnswer, sendAnswer, UNREAD } from './socket.js';

export interface StreamLimits {
  maxStreamFrames: number;
  maxStreamBytes: number;
  maxHeaderBytes: number;
  sharedMemory: boolean;
  pollMicroseconds: number;
  stallSeconds: number;
}

/** Keeps large messages in pool memory, while the socket delivers a stand-in for each. */
export interface MessageStore {
  /** The message that `received` stands for, or else `received` itself. */
  claim(received: Buffer): Buffer;
  /** False if the message is not the store's. */
  free(message: Buffer): boolean;
}

export interface StreamOptions {
  store: MessageStore;
  tallies: Tallies;
  /** Told whenever `unsentAnswers` may have changed. */
  onUnsent?(answers: number): void;
  addon: Addon;
  source: VersionSource;
  limits: StreamLimits;
  /** The index of the card that the client asked for. */
  gpu?: number | undefined;
  /** Told of faults that are the server's own. */
  onFault(problem: Problem): void;
}

/** A message above the size of one socket read was assembled in a buffer of its own. */
const SOCKET_READ_BYTES = 64 * 1024;
/** Messages that may wait for an output slot. */
const MAX_WAITING = 4096;

/** Until an answer has shown their size, a few large ones could fill the budget. */
const FRAMES_BEFORE_AN_ANSWER = 4;

/** A message that is owed an answer. */
type Incoming =
  { type: 'frame'; message: Buffer; copied?: true } | RunMessage | SlotsMessage | { type: 'refused'; error: unknown };

const lengthOf = (incoming: Incoming) => (incoming.type === 'frame' ? incoming.message.length : 0);
const isRun = ({ type }: Incoming) => type === 'frame' || type === 'run';

/** A message, from when its work starts until the kernel has taken its answer. */
interface Exchange {
  /** What it counts against the stream's bound: first its input or the last answer's size, then its answer. */
  bytes: number;
  id: string | undefined;
  version: PipelineVersion | undefined;
  lease: Lease | undefined;
  slot: OutputSlot | undefined;
  answer: AnswerFrame | string | undefined;
}

/** One WebSocket connection: every message but a release gets one answer, in order, with many in flight. */
export class Stream {
  /** Resolves when the socket has closed. */
  readonly closed: Promise<void>;
  private readonly caller: number;
  private readonly slots: Slots;
  private readonly outbox: Outbox;
  /** What came beyond the bounds, or waits for slots. */
  private readonly backlog: Incoming[] = [];
  private backlogBytes = 0;
  /** Started, and not yet given to the socket. */
  private readonly order: Exchange[] = [];
  private frames = 0;
  private bytes = 0;
  private lastAnswerBytes: number | undefined;
  private makingSlots = false;
  private drainReason: string | undefined;
  private open = true;

  constructor(
    private readonly socket: WebSocket,
    private readonly options: StreamOptions,
  ) {
    this.caller = options.addon.openCaller(options.gpu);
    this.slots = new Slots(options.addon);
    this.outbox = new Outbox(options.tallies.unsent, options.limits, () => this.close(UNREAD, CLOSE_CODES.tryLater));
    socket.on('message', (message: Buffer, isBinary) => {
      if (!this.open) return;
      const incoming = this.interpret(message, isBinary);
      if (this.drainReason !== undefined) {
        if (incoming?.type === 'frame') this.free(incoming.message);
      } else if (incoming) {
        this.backlog.push(incoming);
        this.backlogBytes += lengthOf(incoming);
      }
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

  close(reason: string, code = CLOSE_CODES.goingAway): void {
    this.stop();
    closeSoon(this.socket, code, reason);
  }

  drain(reason: string): void {
    this.drainReason = reason;
    if (this.open) this.admit();
  }

  private stop(): void {
    if (!this.open) return;
    this.open = false;
    for (const incoming of this.backlog.splice(0)) if (incoming.type === 'frame') this.free(incoming.message);
    this.options.addon.closeCaller(this.caller);
    if (this.frames === 0) void this.slots.close();
    // Exchanges still running finish when their runs settle, and those being sent when their writes end.
    for (const exchange of this.order.splice(0)) if (exchange.answer !== undefined) this.finish(exchange);
  }

  /** A release takes effect at once, since what came before it may be waiting for it. */
  private interpret(received: Buffer, isBinary: boolean): Incoming | undefined {
    try {
      if (isBinary) return { type: 'frame', message: this.take(received) };
      const message = parseMessage(received);
      if (message.type !== 'slots') this.slots.release(message.type === 'run' ? message.release : message.outputs);
      return message.type === 'release' ? undefined : message;
    } catch (error) {
      return { type: 'refused', error };
    }
  }

  /** Whether it waits for something that comes without reading more. */
  private get full(): boolean {
    const { maxStreamFrames, maxStreamBytes } = this.options.limits;
    if (this.frames >= maxStreamFrames || this.bytes >= maxStreamBytes || this.makingSlots) return true;
    if (this.lastAnswerBytes === undefined && this.frames >= FRAMES_BEFORE_AN_ANSWER) return true;
    const { loose, unsent } = this.options.tallies;
    return this.frames > 0 && (loose.full || unsent.full);
  }

  private admit(): void {
    for (let next = this.backlog[0]; next && !this.full; next = this.backlog[0]) {
      if (isRun(next) && this.slots.exhausted) {
        this.waitForRelease(next);
        break;
      }
      this.backlog.shift();
      this.backlogBytes -= lengthOf(next);
      void this.start(next);
    }
    if (this.drainReason !== undefined && this.frames + this.backlog.length === 0) {
      closeGently(this.socket, CLOSE_CODES.goingAway, this.drainReason);
    }
    if (this.full === this.socket.isPaused) return;
    if (this.full) this.socket.pause();
    else this.socket.resume();
  }

  /** Reading must go on to find the release, so backpressure cannot bound what comes before it. */
  private waitForRelease(first: Incoming): void {
    const { limits } = this.options;
    if (this.backlog.length > MAX_WAITING || this.backlogBytes - lengthOf(first) > limits.maxStreamBytes) {
      this.close('Too much is waiting for an output slot to be released', CLOSE_CODES.policyViolation);
    }
    // A full store stops the reading too, so frames wait outside it.
    for (const incoming of this.backlog) {
      if (incoming.type !== 'frame' || incoming.copied) continue;
      const stored = incoming.message;
      incoming.message = this.take(Buffer.from(stored));
      incoming.copied = true;
      this.free(stored);
    }
  }

  private async start(incoming: Incoming): Promise<void> {
    const exchange: Exchange = {
      bytes: 0,
      id: undefined,
      version: undefined,
      lease: undefined,
      slot: undefined,
      answer: undefined,
    };
    this.frames++;
    this.order.push(exchange);
    this.charge(exchange, Math.max(lengthOf(incoming), this.lastAnswerBytes ?? 0));
    try {
      if (incoming.type === 'refused') throw incoming.error;
      if (incoming.type === 'slots') this.setAnswer(exchange, await this.makeSlots(exchange, incoming));
      else if (incoming.type === 'frame') this.setAnswer(exchange, await this.run(exchange, incoming.message));
      else {
        const { frame, region } = this.slots.frameOf(incoming);
        this.setAnswer(exchange, await this.run(exchange, frame, region));
      }
    } catch (error) {
      this.setError(exchange, error, error instanceof FrameError ? (error.id ?? exchange.id) : exchange.id);
    }
    if (incoming.type === 'frame') this.free(incoming.message);
    if (this.open) this.flush();
    else this.finish(exchange);
  }

  private async makeSlots(exchange: Exchange, message: SlotsMessage): Promise<string> {
    exchange.version = this.options.source.acquire();
    this.makingSlots = true;
    try {
      return await this.slots.open(exchange.version.handle, this.caller, message, this.options.limits);
    } finally {
      this.makingSlots = false;
    }
  }

  private async run(exchange: Exchange, bytes: Uint8Array, input?: Region): Promise<AnswerFrame | string> {
    const { addon, source, limits } = this.options;
    const output = this.slots.take();
    const startedAt = startCall(limits.pollMicroseconds);
    try {
      const frame = decodeFrame(bytes, limits.maxHeaderBytes);
      exchange.id = frame.metadata.id;
      const { handle, plan, batchSize } = (exchange.version = source.acquire());
      const names = plan.inputs.map(({ name }) => name);
      const { inputs, seed } = batchOfFrame(frame, names, batchSize);
      const request = { caller: this.caller, inputs, seed, source: input?.id };
      if (output) {
        const result = await addon.run(handle, request, output.region.id);
        exchange.slot = output;
        return answerInSlot(plan, result, output.index, { id: exchange.id });
      }
      const result = await addon.run(handle, request);
      exchange.lease = result.lease;
      return answerFrame(plan, result, { id: exchange.id });
    } catch (error) {
      if (output) this.slots.putBack(output);
      throw error;
    } finally {
      endCall(startedAt, limits.pollMicroseconds);
      if (this.open && [input, output?.region].some((region) => region && addon.isTruncated(region.id))) {
        this.close('A slot was truncated', CLOSE_CODES.policyViolation);
      }
    }
  }

  private take(received: Buffer): Buffer {
    const message = this.options.store.claim(received);
    if (message === received) this.options.tallies.loose.add(message.length);
    return message;
  }

  private free(message: Buffer): void {
    if (this.options.store.free(message)) return;
    this.options.tallies.loose.add(-message.length);
    const hasOwnBuffer = message.length > SOCKET_READ_BYTES && message.length === message.buffer.byteLength;
    if (hasOwnBuffer) this.options.addon.discard(message.buffer as ArrayBuffer);
  }

  private setAnswer(exchange: Exchange, answer: AnswerFrame | string): void {
    this.charge(exchange, lengthOfAnswer(answer));
    exchange.answer = answer;
    this.outbox.add(exchange.bytes);
    if (exchange.lease ?? exchange.slot) this.lastAnswerBytes = exchange.bytes;
  }

  private setError(exchange: Exchange, error: unknown, id: string | undefined): void {
    const problem = toProblem(error);
    if (problem.isServerFault) this.options.onFault(problem);
    this.setAnswer(exchange, errorMessage(problem, { id }));
  }

  private flush(): void {
    for (let exchange = this.order[0]; exchange?.answer !== undefined; exchange = this.order[0]) {
      this.order.shift();
      if (exchange.slot) this.slots.handOver(exchange.slot);
      const sent = exchange;
      sendAnswer(this.socket, exchange.answer, () => this.finish(sent));
    }
    this.options.onUnsent?.(this.unsentAnswers);
    // An answer's size may make room, even if the client does not read it yet.
    this.admit();
  }

  private finish(exchange: Exchange): void {
    if (exchange.lease) this.options.addon.releaseLease(exchange.lease);
    if (exchange.version) this.options.source.release(exchange.version);
    this.outbox.sent(exchange.bytes);
    this.charge(exchange, 0);
    this.frames--;
    this.options.onUnsent?.(this.unsentAnswers);
    if (this.open) this.admit();
    else if (this.frames === 0) void this.slots.close();
  }

  private charge(exchange: Exchange, bytes: number): void {
    this.bytes += bytes - exchange.bytes;
    exchange.bytes = bytes;
  }
}
