import type { MessagePort } from 'node:worker_threads';
import type { WebSocket } from 'ws';
import { toProblem } from '../addon/faults.js';
import type { PipelineVersion } from '../engine/compile.js';
import { answerFrame, type AnswerFrame, answerInSlot } from '../engine/frames.js';
import { Problem } from '../errors/problem.js';
import { BatchConsumer, type Delivery, type Slot } from '../readers/batches/consumer.js';
import type { ReadRequest } from '../readers/program.js';
import type { Readers } from '../readers/threads/reader-threads.js';
import { parseReaderMessage, type ReaderMessage, type SlotsMessage } from './messages.js';
import { SideSockets } from './side-sockets.js';
import { CLOSE_CODES, closeGently, Stream, type StreamOptions } from './stream.js';

/** What a reader stream needs beside a stream's options. It can be posted to a thread, with its ports transferred. */
export interface ProducerHandle {
  port: MessagePort;
  request: ReadRequest;
  /** Side sockets arrive here, if the stream has a `join_key`. */
  joins?: MessagePort | undefined;
}

/** Errors about the client's own messages that may wait for it to read them. */
const MAX_UNREAD_ERRORS = 64;

/** A stream that resumes at its very end may end before the client has sent its first credit, which would then fail. */
const FIRST_CREDIT_GRACE_MS = 1000;

/** Sends a pipeline's batches, as far as the client's credit goes. */
export class ReaderStream extends Stream {
  private readonly version: PipelineVersion;
  private readonly depth: number;
  private readonly consumer: BatchConsumer;
  private readonly sides: SideSockets;
  /** Batches on their way, by this socket or a side socket. */
  private writing = 0;
  private unreadErrors = 0;
  /** Undefined until the first, which settles where the batches go. */
  private credit: number | undefined;
  private graceIsOver = false;
  private makingSlots: Promise<void> | undefined;
  private state: 'streaming' | 'ended' | 'draining' | 'closed' = 'streaming';

  constructor(
    socket: WebSocket,
    private readonly handle: ProducerHandle,
    options: StreamOptions,
  ) {
    super(socket, options);
    this.version = options.source.acquire();
    const { program, counters } = this.version.readers as Readers;
    this.depth = program.depth;
    this.consumer = new BatchConsumer(options.addon, options.limits, handle.port, counters);
    this.consumer.on('change', () => this.advance());
    this.sides = new SideSockets(handle.joins);
    if (handle.request.checkpoint !== undefined) this.startBatches(handle.request.checkpoint);
  }

  /** The slots stay until the client has closed too, since it may be reading one. */
  drain(reason: string): void {
    if (this.state !== 'streaming') return;
    this.state = 'draining';
    this.stopBatches();
    closeGently(this.socket, CLOSE_CODES.goingAway, reason);
  }

  protected hear(received: Buffer, isBinary: boolean): void {
    const { store } = this.options;
    if (isBinary) store.free(store.claim(received));
    if (this.state === 'closed' || this.state === 'draining') return;
    try {
      this.obey(parseReaderMessage(received, isBinary));
    } catch (error) {
      this.complain(error);
    }
    this.advance();
  }

  private obey(message: ReaderMessage): void {
    const { isStarted } = this.consumer;
    if (message.type === 'release') this.slots.release(message.outputs);
    else if (message.type === 'credit') {
      this.credit = (this.credit ?? 0) + message.batches;
      if (!isStarted) this.startBatches(undefined);
    } else if (this.credit !== undefined || (message.type === 'resume' ? isStarted : this.makingSlots)) {
      throw new Problem('invalid_message', `A "${message.type}" message must come once, before the first credit.`);
    } else if (message.type === 'resume') this.startBatches(message.checkpoint);
    else this.makingSlots = this.makeSlots(message);
  }

  private startBatches(checkpoint: string | undefined): void {
    this.consumer.start(this.caller, { ...this.handle.request, checkpoint, traceParent: this.options.traceParent });
  }

  private async makeSlots(message: SlotsMessage): Promise<void> {
    await this.slots.open(this.version.handle, this.caller, message, this.options.limits).then(
      (reply) => this.socket.send(reply),
      (error: unknown) => this.complain(error),
    );
    this.makingSlots = undefined;
    this.advance();
  }

  private complain(error: unknown): void {
    if (++this.unreadErrors > MAX_UNREAD_ERRORS) this.close('Too many errors are unread', CLOSE_CODES.policyViolation);
    else this.socket.send(this.errorText(toProblem(error)), () => this.unreadErrors--);
  }

  private advance(): void {
    if (this.state === 'streaming') this.sendReady();
    if (this.state === 'streaming') this.askAhead();
    // Closing frees the slots, which the client may still be reading.
    if (this.state !== 'ended' || this.writing > 0 || this.slots.anyHeld) return;
    if (this.credit === undefined && !this.graceIsOver) return;
    this.stop();
    this.socket.close(CLOSE_CODES.normal);
  }

  private sendReady(): void {
    for (let next; (next = this.consumer.peek());) {
      if (next.type === 'stop') return this.end(next.problem);
      if (!this.credit || (next.type === 'batch' && this.closeIfTruncated(next.slot?.mapping))) return;
      this.credit--;
      this.consumer.take();
      this.send(next);
    }
  }

  /** With slots, their number is the bound. Each side socket may be writing one batch beyond it. */
  private askAhead(): void {
    const { consumer, slots } = this;
    if (this.credit === undefined || this.makingSlots) return;
    const unsent = Math.max(0, this.writing - this.sides.ready.size);
    const isWaiting = this.credit > 0 && unsent === 0;
    if (slots.hasOutputs) return consumer.want({ batches: Infinity, isWaiting, slots });
    const byBytes = Math.floor(this.options.limits.maxStreamBytes / (consumer.batchBytes ?? Infinity));
    consumer.want({ batches: Math.max(1, Math.min(this.depth + 1, byBytes)) - unsent, isWaiting });
  }

  private send(delivery: Delivery & { type: 'batch' | 'failed' }): void {
    const { addon } = this.options;
    const { lease, slot } = delivery.type === 'batch' ? delivery : {};
    let answer: AnswerFrame | string;
    if (delivery.type === 'failed') answer = this.errorText(delivery.problem, delivery.info);
    else if (lease) answer = answerFrame(this.version, { ...delivery.result, lease }, delivery.info);
    else answer = answerInSlot(this.version, delivery.result, this.slots.handOver(slot as Slot), delivery.info);
    this.writing++;
    const sent = () => {
      this.writing--;
      if (lease) addon.releaseLease(lease);
      if (this.state === 'closed' && this.writing === 0) void this.letGo();
      else this.advance();
    };
    const side = lease && this.sides.send(addon, answer as AnswerFrame, lease, sent);
    if (side === undefined) this.write(answer, sent);
    else this.socket.send(JSON.stringify({ type: 'frame', side }));
  }

  private end(problem: Problem | undefined): void {
    // Under the name `checkpoint`, it would tell the client that the stream goes on.
    const about = { resume_checkpoint: problem?.isPassing ? this.consumer.checkpoint : undefined };
    this.socket.send(problem ? this.errorText(problem, about) : JSON.stringify({ type: 'end' }));
    this.state = 'ended';
    this.stopBatches();
    if (!problem) {
      const endGrace = () => {
        this.graceIsOver = true;
        this.advance();
      };
      if (this.credit === undefined) setTimeout(endGrace, FIRST_CREDIT_GRACE_MS).unref();
      return;
    }
    const { serverError, tryLater, policyViolation } = CLOSE_CODES;
    this.stop();
    this.socket.close(
      problem.isServerFault ? serverError : problem.isPassing ? tryLater : policyViolation,
      problem.code,
    );
  }

  private stopBatches(): void {
    this.consumer.removeAllListeners().close();
  }

  protected stop(): void {
    if (this.state === 'closed') return;
    this.state = 'closed';
    this.stopBatches();
    if (this.writing === 0) void this.letGo();
  }

  private async letGo(): Promise<void> {
    this.sides.close();
    this.options.addon.closeCaller(this.caller);
    await this.makingSlots;
    await this.slots.close();
    this.options.source.release(this.version);
  }
}
