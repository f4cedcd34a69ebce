import type { WebSocket } from 'ws';
import type { Addon, Mapping } from '../addon/types.js';
import type { VersionSource } from '../engine/call.js';
import { CLOSE_GRACE_MS, type PipelineVersion } from '../engine/compile.js';
import type { AnswerFrame } from '../engine/frames.js';
import type { StreamHandle } from '../engine/pipeline.js';
import type { Problem } from '../errors/problem.js';
import { type LooseBytes, StallWatch } from '../limits/budget.js';
import type { Settings } from '../settings.js';
import type { RecordedVersion } from '../stats/call-record.js';
import type { TraceParent } from '../stats/tracing/contract.js';
import { Slots } from './slots.js';
import type { Inbox } from './wire/inbox.js';

export const CLOSE_CODES = { normal: 1000, goingAway: 1001, policyViolation: 1008, serverError: 1011, tryLater: 1013 };

/** Up to here, copying an answer costs less than a second fragment. */
const SMALL_ANSWER_BYTES = 16 * 1024;
const FIRST_FRAGMENT = { binary: true, fin: false };
const LAST_FRAGMENT = { binary: true, fin: true };

export const lengthOfAnswer = (answer: AnswerFrame | string) =>
  typeof answer === 'string' ? answer.length : answer.header.length + answer.data.length;

function sendAnswer(socket: WebSocket, answer: AnswerFrame | string, sent: () => void): void {
  if (typeof answer === 'string') socket.send(answer, sent);
  else if (answer.data.length === 0) socket.send(answer.header, sent);
  else if (lengthOfAnswer(answer) <= SMALL_ANSWER_BYTES) socket.send(Buffer.concat([answer.header, answer.data]), sent);
  else {
    socket.send(answer.header, FIRST_FRAGMENT);
    socket.send(answer.data, LAST_FRAGMENT, sent);
  }
}

/** Closes once all that was sent has gone, and lets the client take its time. */
export function closeGently(socket: WebSocket, code: number, reason: string): void {
  socket.close(code, reason);
  // A paused socket would not see the client's half of the closing handshake.
  socket.resume();
}

export interface StreamOptions {
  store: Inbox;
  loose: LooseBytes;
  /** Told whenever `unsentAnswers` changes. */
  onUnsent?(answers: number): void;
  addon: Addon;
  source: VersionSource<PipelineVersion>;
  /** The version that the stream opened on, which a message counts for until it has become a call. */
  recorded: RecordedVersion;
  limits: Settings;
  /** The index of the card that the client asked for. */
  gpu?: number | undefined;
  /** From the query, for the messages that do not set them. */
  parameters?: [name: string, value: unknown][];
  /** From the handshake, for the calls that name no trace of their own. */
  traceParent?: TraceParent | undefined;
  /** Told of faults that are the server's own. */
  onFault(problem: Problem): void;
}

/** One WebSocket connection to a pipeline: what a stream of inputs and a stream of readers have in common. */
export abstract class Stream implements StreamHandle {
  /** Resolves when the socket has closed. */
  readonly closed: Promise<void>;
  /** Answers that are ready, and wait for the client to read. */
  unsentAnswers = 0;
  protected readonly caller: number;
  protected readonly slots: Slots;
  private readonly unread: StallWatch;

  constructor(
    protected readonly socket: WebSocket,
    protected readonly options: StreamOptions,
  ) {
    this.caller = options.addon.openCaller(options.gpu, true);
    this.slots = new Slots(options.addon);
    this.unread = new StallWatch(options.addon, options.limits, () =>
      this.close('Answers lay unread while the server needed their memory', CLOSE_CODES.tryLater),
    );
    socket.on('message', (message: Buffer, isBinary) => this.hear(message, isBinary));
    this.closed = new Promise((resolve) => socket.once('close', () => resolve(this.stop())));
  }

  abstract drain(reason: string): void;
  protected abstract hear(received: Buffer, isBinary: boolean): void;
  /** Ends its work, and gives back what it holds as soon as it can. Safe to repeat. */
  protected abstract stop(): void;

  /** Cuts off a client that does not follow soon. */
  close(reason: string, code = CLOSE_CODES.goingAway): void {
    this.stop();
    closeGently(this.socket, code, reason);
    setTimeout(() => this.socket.terminate(), CLOSE_GRACE_MS).unref();
  }

  /** Calls `sent` when the kernel has the bytes or the socket has died, and never sooner. */
  protected write(answer: AnswerFrame | string, sent: () => void): void {
    const bytes = lengthOfAnswer(answer);
    this.unread.hold(bytes);
    this.countUnsent(1);
    sendAnswer(this.socket, answer, () => {
      this.unread.letGo(bytes);
      this.countUnsent(-1);
      sent();
    });
  }

  /** A run on such a slot has met zeros of the server's own. Returns whether there was one. */
  protected closeIfTruncated(...mappings: (Mapping | undefined)[]): boolean {
    const isTruncated = mappings.some((mapping) => mapping && this.options.addon.isTruncated(mapping.id));
    if (isTruncated) this.close('A slot was truncated', CLOSE_CODES.policyViolation);
    return isTruncated;
  }

  protected errorText(problem: Problem, about?: object): string {
    if (problem.isServerFault) this.options.onFault(problem);
    const { code, message, fields, neededBytes } = problem;
    return JSON.stringify({ type: 'error', ...about, code, detail: message, ...fields, needed_bytes: neededBytes });
  }

  private countUnsent(change: number): void {
    this.unsentAnswers += change;
    this.options.onUnsent?.(this.unsentAnswers);
  }
}
