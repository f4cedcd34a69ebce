import { toProblem } from '../addon/faults.js';
import type { Mapping, RunResult } from '../addon/types.js';
import { type Batch, Call } from '../engine/call.js';
import {
  answerFrame,
  type AnswerFrame,
  answerInSlot,
  batchOfFile,
  batchOfFrame,
  sampleOfFile,
} from '../engine/frames.js';
import { LastBatches } from '../engine/last-batches.js';
import { decodeFrame, looksLikeFrame } from '../frames/frame.js';
import { FrameError } from '../frames/tensor.js';
import { roomIn } from '../limits/budget.js';
import type { Slot } from '../readers/batches/consumer.js';
import { CallRecord } from '../stats/call-record.js';
import { parseMessage, type RunMessage, type SlotsMessage } from './messages.js';
import { endCall, startCall } from './polling.js';
import { CLOSE_CODES, closeGently, lengthOfAnswer, Stream } from './stream.js';

export const MAX_MESSAGES = 4096;

/** A message that is owed an answer. */
type Incoming =
  { type: 'frame'; message: Buffer; copied?: true } | RunMessage | SlotsMessage | { type: 'refused'; error: unknown };

const lengthOf = (incoming: Incoming) => (incoming.type === 'frame' ? incoming.message.length : 0);

/** Until an answer has shown their size, a few large ones could fill the budget. */
const FRAMES_BEFORE_AN_ANSWER = 4;

const isRun = ({ type }: Incoming) => type === 'frame' || type === 'run';

/** A message, from when its work starts until the kernel has taken its answer. */
interface Exchange {
  /** What it counts against the stream's bound: first its input or the last answer's size, then its answer. */
  bytes: number;
  id?: string | undefined;
  call?: Call;
  record: CallRecord | undefined;
  slot?: Slot | undefined;
  answer?: AnswerFrame | string;
}

/** Every message but a release gets one answer, in order, with many in flight. */
export class InputStream extends Stream {
  /** What came beyond the stream's bounds, or waits for an output slot. */
  private readonly backlog: Incoming[] = [];
  /** Started, and not yet given to the socket. */
  private readonly order: Exchange[] = [];
  private readonly lastBatches = new LastBatches(this.options.addon, this.options.source);
  private frames = 0;
  private bytes = 0;
  private lastAnswerBytes: number | undefined;
  private makingSlots = false;
  private drainReason: string | undefined;
  private open = true;

  drain(reason: string): void {
    this.drainReason = reason;
    if (this.open) this.admit();
  }

  protected hear(received: Buffer, isBinary: boolean): void {
    if (!this.open) return;
    const incoming = this.interpret(received, isBinary);
    if (incoming && this.drainReason === undefined) this.backlog.push(incoming);
    else this.free(incoming);
    this.admit();
  }

  protected stop(): void {
    if (!this.open) return;
    this.open = false;
    for (const waiting of this.backlog.splice(0)) this.free(waiting);
    this.lastBatches.clear();
    this.options.addon.closeCaller(this.caller);
    if (this.frames === 0) void this.slots.close();
    // Exchanges still running finish when their runs settle, and those being sent when their writes end.
    for (const exchange of this.order.splice(0)) if (exchange.answer !== undefined) this.finish(exchange);
  }

  /** A release takes effect at once, since what came before it may be waiting for it. */
  private interpret(received: Buffer, isBinary: boolean): Incoming | undefined {
    try {
      if (isBinary) return { type: 'frame', message: this.options.store.claim(received) };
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
    // When memory is tight, each stream keeps to one frame at a time.
    const { addon, limits, loose } = this.options;
    if (this.frames === 0) return false;
    return loose.total >= loose.limit || roomIn(addon, limits, 'answers') <= 0 || roomIn(addon, limits, 'requests') < 0;
  }

  private admit(): void {
    for (let next = this.backlog[0]; next && !this.full; next = this.backlog[0]) {
      if (isRun(next) && this.slots.exhausted) {
        this.waitForRelease();
        break;
      }
      this.backlog.shift();
      void this.start(next);
    }
    if (this.drainReason !== undefined && this.frames === 0 && !this.backlog[0]) {
      closeGently(this.socket, CLOSE_CODES.goingAway, this.drainReason);
    }
    if (this.full === this.socket.isPaused) return;
    if (this.full) this.socket.pause();
    else this.socket.resume();
  }

  /** Reading must go on to find the release, so backpressure cannot bound what comes before it. */
  private waitForRelease(): void {
    const { store, limits } = this.options;
    // The first message does not count, so that one of any size may wait.
    const bytes = this.backlog.slice(1).reduce((sum, waiting) => sum + lengthOf(waiting), 0);
    if (this.backlog.length > MAX_MESSAGES || bytes > limits.maxStreamBytes) {
      return this.close('Too much is waiting for an output slot to be released', CLOSE_CODES.policyViolation);
    }
    // The frames leave the pool, which would stop the reading once it is full.
    for (const waiting of this.backlog) {
      if (waiting.type !== 'frame' || waiting.copied) continue;
      const copy = store.claim(Buffer.from(waiting.message));
      store.free(waiting.message);
      [waiting.message, waiting.copied] = [copy, true];
    }
  }

  private free(incoming: Incoming | undefined): void {
    if (incoming?.type === 'frame') this.options.store.free(incoming.message);
  }

  private async start(incoming: Incoming): Promise<void> {
    const { recorded, traceParent } = this.options;
    const record =
      incoming.type === 'slots' ? undefined : new CallRecord('websocket', recorded).continueTrace(traceParent);
    const exchange: Exchange = { bytes: 0, record };
    this.frames++;
    this.order.push(exchange);
    this.charge(exchange, Math.max(lengthOf(incoming), this.lastAnswerBytes ?? 0));
    try {
      if (incoming.type === 'refused') throw incoming.error;
      if (incoming.type === 'slots') this.setAnswer(exchange, await this.makeSlots(exchange, incoming));
      else if (incoming.type === 'frame') this.setAnswer(exchange, await this.run(exchange, incoming.message));
      else {
        const { frame, mapping } = this.slots.frameOf(incoming);
        this.setAnswer(exchange, await this.run(exchange, frame, mapping));
      }
    } catch (error) {
      exchange.record?.close(error);
      const id = error instanceof FrameError ? (error.id ?? exchange.id) : exchange.id;
      this.setAnswer(exchange, this.errorText(toProblem(error), { id }));
    }
    this.free(incoming);
    if (this.open) this.flush();
    else this.finish(exchange);
  }

  private openCall(exchange: Exchange): Call {
    const options = { caller: this.caller, lastBatches: this.lastBatches, record: exchange.record };
    return (exchange.call = new Call(this.options.addon, this.options.source, options));
  }

  private makeSlots(exchange: Exchange, message: SlotsMessage): Promise<string> {
    const { handle } = this.openCall(exchange).version;
    this.makingSlots = true;
    return this.slots.open(handle, this.caller, message, this.options.limits).finally(() => (this.makingSlots = false));
  }

  private async run(exchange: Exchange, bytes: Uint8Array, input?: Mapping): Promise<AnswerFrame | string> {
    const { limits } = this.options;
    const output = this.slots.take();
    const startedAt = startCall(limits.pollMicroseconds);
    try {
      const call = this.openCall(exchange);
      const result = await call.run({ ...this.batchOf(exchange, call, bytes), source: input?.id }, output?.mapping.id);
      const about = { id: exchange.id };
      const answer = output
        ? answerInSlot(call.version, result, output.index, about)
        : answerFrame(call.version, result as RunResult, about);
      [exchange.slot, this.lastAnswerBytes] = [output, lengthOfAnswer(answer)];
      call.finish();
      return answer;
    } catch (error) {
      if (output) this.slots.putBack(output);
      throw error;
    } finally {
      endCall(startedAt, limits.pollMicroseconds);
      if (this.open) this.closeIfTruncated(input, output?.mapping);
    }
  }

  /** Where the pipeline has one input, what is no frame is one file. */
  private batchOf(exchange: Exchange, call: Call, bytes: Uint8Array): Batch {
    const { limits, parameters = [] } = this.options;
    const names = call.version.plan.inputs.map(({ name }) => name);
    const isFile = names.length === 1 && bytes.length > 0 && !looksLikeFrame(bytes);
    const frame = isFile ? undefined : decodeFrame(bytes, limits.maxHeaderBytes);
    exchange.id = frame?.metadata.id;
    const batch = frame ? batchOfFrame(frame, call, names) : batchOfFile(sampleOfFile(bytes), names);
    call.setParameters(parameters);
    return batch;
  }

  private setAnswer(exchange: Exchange, answer: AnswerFrame | string): void {
    this.charge(exchange, lengthOfAnswer(answer));
    exchange.answer = answer;
  }

  private flush(): void {
    for (let exchange = this.order[0]; exchange?.answer !== undefined; exchange = this.order[0]) {
      this.order.shift();
      if (exchange.slot) this.slots.handOver(exchange.slot);
      const sent = exchange;
      this.write(exchange.answer, () => this.finish(sent));
    }
    // An answer's size may make room, even if the client does not read it yet.
    this.admit();
  }

  private finish(exchange: Exchange): void {
    exchange.call?.end();
    this.charge(exchange, 0);
    this.frames--;
    if (this.open) this.admit();
    else if (this.frames === 0) void this.slots.close();
  }

  private charge(exchange: Exchange, bytes: number): void {
    this.bytes += bytes - exchange.bytes;
    exchange.bytes = bytes;
  }
}
