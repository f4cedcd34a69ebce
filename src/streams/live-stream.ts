import type { WebSocket } from 'ws';
import { isEngineError, toProblem } from '../addon/faults.js';
import type { EngineError, MediaTaken, RunResult, Sample } from '../addon/types.js';
import { withResolvers } from '../base/promises.js';
import { Call } from '../engine/call.js';
import type { PipelineVersion } from '../engine/compile.js';
import { answerFrame, answerInSlot, type LiveInfo } from '../engine/frames.js';
import { Problem } from '../errors/problem.js';
import { budgetOf } from '../limits/budget.js';
import { CallRecord } from '../stats/call-record.js';
import { Counters } from '../stats/counters.js';
import { type LiveMessage, parseLiveMessage, type SlotsMessage } from './messages.js';
import { follow, type Following, type Playing } from './sources/follow.js';
import { Source } from './sources/source.js';
import { CLOSE_CODES, closeGently, Stream, type StreamOptions } from './stream.js';

/** From the query. */
export interface LiveRequest {
  source?: string | undefined;
  late?: 'wait' | 'drop' | undefined;
}

type LiveVersion = PipelineVersion & Required<Pick<PipelineVersion, 'live'>>;
type Incoming = Buffer | Extract<LiveMessage, { type: 'end' | 'source' }>;

/** What the decoder may be behind before the sender is held back. */
const UNREAD = { bytes: 2 ** 20, messages: 256 };
/** What the server keeps about a waiting message. */
const BYTES_ABOUT_A_MESSAGE = 512;
const MAX_UNREAD_ERRORS = 64;
/** A batch that fails for want of memory would be lost, and its sender can wait. */
const PATIENCE_MS = 60_000;
const NO_BYTES = new Uint8Array();

function aboutMedia(error: EngineError, name = 'The media'): Problem {
  if (isEngineError(error) && error.code !== 'too_large') return toProblem(error);
  return new Problem(error.code === 'too_large' ? error.code : 'invalid_media', `${name} ${error.message}.`);
}

/** A media that fails gives no batch, and counts as one failed call. */
function counted(version: PipelineVersion | undefined, problem: Problem): Problem {
  new CallRecord('live', version).close(problem);
  return problem;
}

function inputsOf({ live }: LiveVersion, samples: MediaTaken['samples']): Sample[][] {
  const isVideo = live.sampling.kind === 'video';
  return [
    samples.map(({ lease, shape }) => ({
      dtype: isVideo ? 'uint8' : 'float32',
      shape,
      data: new Uint8Array(lease.bytes),
    })),
    samples.map(({ seconds }) => ({
      dtype: 'float64',
      shape: isVideo ? [seconds.length] : [],
      data: new Uint8Array(Float64Array.from(seconds).buffer),
    })),
  ];
}

/** Plays one media after another, from the client or from a source, and answers whenever there are samples. */
export class LiveStream extends Stream {
  /** What has not gone to a media yet. */
  private readonly backlog: Incoming[] = [];
  /** The backlog, and what the decoder has yet to read. */
  private readonly unreadInput = { bytes: 0, messages: 0 };
  /** Takes what comes for the media that is playing, up to its end. */
  private receive: ((incoming: Incoming) => void) | undefined;
  private isPlaying = false;
  private readonly open = new Set<Playing>();
  private info: LiveInfo = { dropped: 0, skipped: 0, reconnects: 0 };
  /** Without any credit so far, there is no bound. */
  private credit = Infinity;
  private writing = 0;
  private unreadErrors = 0;
  private makingSlots: Promise<unknown> | undefined;
  private wake: (() => void) | undefined;
  private drainReason: string | undefined;
  private isStopped = false;

  constructor(
    socket: WebSocket,
    private readonly request: LiveRequest,
    options: StreamOptions,
  ) {
    super(socket, options);
    if (request.source !== undefined) this.enqueue({ type: 'source', url: request.source });
    this.advance();
  }

  drain(reason: string): void {
    if (this.drainReason !== undefined) return;
    if (this.isPlaying) this.enqueue({ type: 'end' });
    this.drainReason = reason;
    this.advance();
  }

  protected hear(received: Buffer, isBinary: boolean): void {
    try {
      if (isBinary) this.enqueue(this.options.store.claim(received));
      else if (!this.isStopped) this.obey(parseLiveMessage(received));
    } catch (error) {
      this.complain(error);
    }
    this.advance();
  }

  protected stop(): void {
    if (this.isStopped) return;
    this.isStopped = true;
    for (const incoming of this.backlog.splice(0)) this.free(incoming);
    this.receive?.({ type: 'end' });
    for (const playing of this.open) void playing.close();
    this.options.addon.closeCaller(this.caller);
    this.advance();
  }

  private obey(message: LiveMessage): void {
    if (message.type === 'release') this.slots.release(message.outputs);
    else if (message.type === 'credit') this.credit = (this.credit === Infinity ? 0 : this.credit) + message.batches;
    else if (message.type !== 'slots') this.enqueue(message);
    else if (this.makingSlots) throw new Problem('invalid_message', 'This stream is making its slots already.');
    else this.makeSlots(message);
  }

  private makeSlots(message: SlotsMessage): void {
    const { source, limits } = this.options;
    const version = source.acquire();
    this.makingSlots = this.slots
      .open(version.handle, this.caller, message, limits)
      .then(
        (reply) => this.socket.send(reply),
        (error: unknown) => this.complain(error),
      )
      .finally(() => {
        source.release(version);
        this.makingSlots = undefined;
        this.advance();
      });
  }

  private enqueue(incoming: Incoming): void {
    this.unreadInput.messages++;
    if (Buffer.isBuffer(incoming)) this.unreadInput.bytes += incoming.length;
    const isEmpty = Buffer.isBuffer(incoming) && incoming.length === 0;
    if (isEmpty || this.isStopped || this.drainReason !== undefined) this.free(incoming);
    else this.backlog.push(incoming);
  }

  private free(incoming: Incoming): void {
    this.unreadInput.messages--;
    if (!Buffer.isBuffer(incoming)) return;
    this.unreadInput.bytes -= incoming.length;
    this.options.store.free(incoming);
  }

  private complain(error: unknown): void {
    if (++this.unreadErrors > MAX_UNREAD_ERRORS) this.close('Too many errors are unread', CLOSE_CODES.policyViolation);
    else this.socket.send(this.errorText(toProblem(error)), () => this.unreadErrors--);
  }

  /** After every change. */
  private advance(): void {
    this.wake?.();
    for (let next; (next = this.backlog[0]) && (this.receive || !this.isPlaying);) {
      if (!this.isPlaying) {
        void this.play(next);
        continue;
      }
      this.backlog.shift();
      const { receive } = this;
      if (!Buffer.isBuffer(next)) this.free(next);
      if (!Buffer.isBuffer(next) && next.type === 'end') this.receive = undefined;
      receive?.(next);
    }
    if (!this.isStopped) this.holdBackSender();
    if (this.isPlaying || this.writing > 0 || this.makingSlots) return;
    if (this.isStopped) void this.slots.close();
    else if (this.drainReason !== undefined) closeGently(this.socket, CLOSE_CODES.goingAway, this.drainReason);
  }

  private get awaitsClient(): boolean {
    return this.credit <= 0 || this.slots.exhausted;
  }

  /** Reading must go on to find a credit or a release, so backpressure cannot bound what comes before those. */
  private holdBackSender(): void {
    const { bytes, messages } = this.unreadInput;
    const { limits } = this.options;
    const most = Math.min(limits.maxStreamBytes, budgetOf(limits).shares.requests / 4);
    if (this.awaitsClient && messages > 1 && bytes + messages * BYTES_ABOUT_A_MESSAGE > most) {
      return this.close('Too much is waiting for credit, or for a slot to be released', CLOSE_CODES.policyViolation);
    }
    const isFull = !this.awaitsClient && (bytes >= UNREAD.bytes || messages >= UNREAD.messages);
    if (isFull === this.socket.isPaused) return;
    if (isFull) this.socket.pause();
    else this.socket.resume();
  }

  /** A media keeps the version that it began with. It has set `receive` by the time that it first waits. */
  private async play(first: Incoming): Promise<void> {
    this.isPlaying = true;
    let version: PipelineVersion | undefined;
    try {
      version = this.options.source.acquire();
      if (!version.live) throw new Problem('pipeline_closed', 'The pipeline was replaced, and has no live input now.');
      if (Buffer.isBuffer(first)) await this.playMessages(version as LiveVersion);
      else {
        this.free(this.backlog.shift() as Incoming);
        if (first.type === 'source') await this.playSource(version as LiveVersion, first.url);
      }
      this.receive = undefined;
      // The client of a stream that is drained must not take that for the end of its source.
      const isCutShort = this.drainReason !== undefined && !this.backlog[0];
      if (!isCutShort) await new Promise<void>((sent) => this.write(JSON.stringify({ type: 'end' }), sent));
    } catch (error) {
      if (!this.isStopped) this.giveUp(counted(version, toProblem(error)));
    }
    if (version) this.options.source.release(version);
    this.isPlaying = false;
    this.advance();
  }

  private giveUp(problem: Problem): void {
    this.socket.send(this.errorText(problem));
    const { serverError, tryLater, policyViolation } = CLOSE_CODES;
    this.stop();
    closeGently(
      this.socket,
      problem.isServerFault ? serverError : problem.isPassing ? tryLater : policyViolation,
      problem.code,
    );
  }

  /** After an error, the rest of the media is passed over. */
  private async playMessages(version: LiveVersion): Promise<void> {
    const playing = this.openMedia(version, 'wait', { firstSeconds: 0, isRealTime: false });
    const ended = withResolvers();
    this.receive = (incoming) => {
      if (Buffer.isBuffer(incoming)) {
        void playing.write(incoming).then(() => {
          this.free(incoming);
          this.advance();
        });
      } else if (incoming.type === 'end') void playing.write(NO_BYTES).then(ended.resolve);
      else this.complain(new Problem('invalid_message', 'Send {"type": "end"} before naming a source.'));
    };
    const { error } = await playing.answered.finally(() => playing.close());
    if (error && !this.isStopped) this.complain(counted(version, aboutMedia(error)));
    await ended.promise;
  }

  private async playSource(version: LiveVersion, url: string): Promise<void> {
    const source = new Source(url, this.options.limits);
    const counters = new Counters(version.live.counters);
    const ended = new AbortController();
    this.receive = (incoming) => {
      if (Buffer.isBuffer(incoming)) this.free(incoming);
      else if (incoming.type === 'end') return ended.abort();
      this.complain(new Problem('invalid_message', 'This stream is playing a source. Send {"type": "end"} first.'));
    };
    const error = await follow(source, {
      kind: version.live.sampling.kind,
      tries: this.options.limits.storageTries,
      counters,
      signal: ended.signal,
      play: (options) => this.openMedia(version, 'drop', options),
      onReconnect: () => {
        this.info.reconnects++;
        counters.add('reconnects', 1);
      },
    });
    if (error) throw aboutMedia(error, source.name);
  }

  private openMedia(version: LiveVersion, late: 'wait' | 'drop', options: Parameters<Following['play']>[0]): Playing {
    const { addon } = this.options;
    const drops = (this.request.late ?? late) === 'drop';
    const media = addon.openMedia(version.handle, this.caller, { ...version.live.sampling, ...options, drops });
    const counters = new Counters(version.live.counters);
    let closing: Promise<void> | undefined;
    const playing: Playing = {
      write: (bytes) => {
        counters.add('mediaBytes', bytes.length);
        return closing ?? addon.writeMedia(media, bytes);
      },
      answered: this.answer(version, drops, () => addon.takeMedia(media)),
      close: () => (closing ??= addon.closeMedia(media).then(() => void this.open.delete(playing))),
    };
    this.open.add(playing);
    return playing;
  }

  /** Where samples may be dropped, they are taken only once they can be sent, so that they are the newest. */
  private async answer(version: LiveVersion, drops: boolean, take: () => Promise<MediaTaken>): Promise<MediaTaken> {
    const counters = new Counters(version.live.counters);
    const untilFree = async () => {
      while (!this.isStopped && (this.awaitsClient || this.makingSlots || this.writing > (drops ? 0 : 1)))
        await new Promise<void>((resolve) => (this.wake = resolve));
    };
    for (;;) {
      await untilFree();
      const taken = await take();
      counters.add('droppedSamples', taken.dropped);
      counters.add('skippedFrames', taken.skipped);
      counters.add('framesOnGpu', taken.decodedOnGpu);
      counters.add('framesOnCpu', taken.decodedOnCpu);
      this.info.dropped += taken.dropped;
      this.info.skipped += taken.skipped;
      if (taken.samples.length === 0) return taken;
      await untilFree();
      await this.run(version, taken.samples);
    }
  }

  private async run(version: LiveVersion, samples: MediaTaken['samples']): Promise<void> {
    const held = { acquire: () => version, release: () => undefined };
    const record = new CallRecord('live').continueTrace(this.options.traceParent);
    const options = { caller: this.caller, patienceMs: PATIENCE_MS, isLive: true, record };
    const call = new Call(this.options.addon, held, options);
    for (const { lease } of samples) call.adopt(lease);
    const [about, slot] = [this.info, this.slots.take()];
    this.info = { dropped: 0, skipped: 0, reconnects: 0 };
    const run = async () => {
      call.setParameters(this.options.parameters ?? []);
      const result = await call.run({ inputs: inputsOf(version, samples) }, slot?.mapping.id);
      call.finish();
      return result;
    };
    const answer = await run().then(
      (result) =>
        slot
          ? answerInSlot(version, result, this.slots.handOver(slot), about)
          : answerFrame(version, result as RunResult, about),
      (error: unknown) => {
        if (slot) this.slots.putBack(slot);
        const problem = toProblem(error);
        if (!this.isStopped) call.finish(problem);
        return this.errorText(problem, about);
      },
    );
    if (this.isStopped || this.closeIfTruncated(slot?.mapping)) return call.end();
    this.credit--;
    this.writing++;
    this.write(answer, () => {
      call.end();
      this.writing--;
      this.advance();
    });
    this.advance();
  }
}
