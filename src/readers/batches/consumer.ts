import { EventEmitter, once } from 'node:events';
import type { MessagePort } from 'node:worker_threads';
import type { Addon, Lease, Mapping, RunOutputs } from '../../addon/types.js';
import { Problem } from '../../errors/problem.js';
import { roomIn, StallWatch } from '../../limits/budget.js';
import type { Settings } from '../../settings.js';
import { type CounterCells, Counters, WaitClock } from '../../stats/counters.js';
import type { ReadRequest } from '../program.js';
import type { BatchInfo, FailureInfo, FromProducer, Outcome, ToProducer } from './messages.js';

export interface Slot {
  index: number;
  mapping: Mapping;
}

export type Delivery =
  /** Whoever takes it releases `lease`, which is there unless the batch is in a slot. */
  | { type: 'batch'; info: BatchInfo; result: RunOutputs; lease?: Lease; slot?: Slot }
  | { type: 'failed'; problem: Problem; info: FailureInfo }
  | { type: 'stop'; problem?: Problem };

export interface Demand {
  /** The most batches that may be under way or ready. */
  batches: number;
  /** Someone waits for the next batch, so it is made even if memory is tight. */
  isWaiting: boolean;
  /** Where the batches go, if not into leases. */
  slots?: { take(): Slot | undefined; putBack(slot: Slot): void } | undefined;
}

export const pipelineGone = () =>
  new Problem('pipeline_closed', 'The pipeline was destroyed or replaced during the call.');
export const threadEnded = (cause?: unknown) => new Problem('internal', 'The reader thread ended.', {}, { cause });

/**
 * Takes a reader's batches from their producer, in order, on any thread. It has them made ahead while there is memory,
 * and gives them up if the client pauses while others need it. The checkpoint then makes the same batches again.
 */
export class BatchConsumer extends EventEmitter<{ change: [] }> {
  /** After the last batch that was taken. */
  checkpoint: string | undefined;
  /** Of the last batch that came. */
  batchBytes: number | undefined;
  isStarted = false;
  private readonly ready: Delivery[] = [];
  /** The slots of the batches that are being made. */
  private readonly underWay: (Slot | undefined)[] = [];
  private readonly clock: WaitClock;
  private readonly watch: StallWatch;
  private demand: Demand = { batches: 0, isWaiting: false };
  private taken = 0;
  private received = 0;
  private ending: { batches: number; problem?: Problem } | undefined;
  /** Until so many batches are taken, each is made only when it is awaited, and with nothing loaded ahead. */
  private leanUntil = 0;
  /** While it is `crowded`, it drops the batches that are still under way, and then rewinds. */
  private state: 'making' | 'resting' | 'crowded' | 'closed' = 'making';

  constructor(
    private readonly addon: Addon,
    private readonly settings: Settings,
    private readonly port: MessagePort,
    counters?: CounterCells,
  ) {
    super();
    this.clock = new WaitClock(new Counters(counters));
    this.watch = new StallWatch(addon, settings, () => this.takeBack());
    this.watch.hold();
    port.on('message', (message: FromProducer) => this.hear(message));
    port.once('close', () => this.stop(threadEnded()));
  }

  /** The leases of its batches are lent to `caller`. */
  start(caller: number, request: ReadRequest): void {
    this.isStarted = true;
    this.checkpoint = request.checkpoint;
    this.post({ type: 'start', caller, request });
  }

  /** Holds until it is called again. */
  want(demand: Demand): void {
    this.demand = demand;
    this.askAhead();
  }

  /** What `take` would give. */
  peek(): Delivery | undefined {
    const { ending } = this;
    return this.ready[0] ?? (ending && this.taken >= ending.batches ? { type: 'stop', ...ending } : undefined);
  }

  /** Follow it with `want`. */
  take(): Delivery | undefined {
    const delivery = this.peek();
    if (!delivery || delivery.type === 'stop') return delivery;
    this.ready.shift();
    this.taken++;
    this.checkpoint = delivery.info.checkpoint;
    this.watch.progress();
    return delivery;
  }

  /** Waits for a batch, and has `ahead` more made. If `signal` aborts first, the batch stays for the next call. */
  async next(ahead: number, signal: AbortSignal): Promise<Delivery> {
    try {
      this.want({ batches: ahead + 1, isWaiting: true });
      while (!signal.aborted && !this.peek()) await once(this, 'change', { signal }).catch(() => undefined);
      signal.throwIfAborted();
      return this.take() as Delivery;
    } finally {
      this.want({ batches: ahead, isWaiting: false });
    }
  }

  /** The producer frees what it has not delivered. */
  close(): void {
    this.discardReady();
    this.stop(pipelineGone());
    this.port.close();
  }

  private askAhead(): void {
    const { batches, isWaiting, slots } = this.demand;
    const { ready, underWay } = this;
    for (let count; (count = ready.length + underWay.length) < batches && this.isStarted;) {
      if (this.taken + count >= (this.ending?.batches ?? Infinity) || this.state === 'crowded') break;
      const isAwaited = isWaiting && count === 0;
      if (!isAwaited && (this.state === 'resting' || this.taken < this.leanUntil || !(slots ?? this.hasRoom()))) break;
      const slot = slots?.take();
      if (slots && !slot) break;
      this.state = 'making';
      underWay.push(slot);
      this.post({ type: 'next', destination: slot?.mapping.id, received: this.received });
    }
    const waiting = underWay.length === 0 ? 'producer' : isWaiting && ready.length === 0 ? 'consumer' : undefined;
    this.clock.set(this.state === 'closed' || !this.isStarted ? undefined : waiting, ready.length);
  }

  /** The engine takes a batch's memory only when it runs, so those under way are not in the tally yet. */
  private hasRoom(): boolean {
    const { addon, settings, batchBytes, underWay } = this;
    if (batchBytes === undefined) return underWay.length + this.ready.length === 0;
    return roomIn(addon, settings, 'answers') >= batchBytes * (underWay.length + 1);
  }

  private takeBack(): void {
    // A stream that is about to stop holds little, and has left its place among the ranks.
    const isStopping = this.ready.some(({ type }) => type === 'stop');
    if (this.state === 'making' && this.isStarted && this.underWay.length === 0 && !isStopping) this.rewind();
  }

  private rewind(): void {
    const { checkpoint, taken } = this;
    this.state = 'resting';
    this.discardReady();
    this.post({ type: 'rewind', checkpoint, batches: taken, lean: Math.max(0, this.leanUntil - taken) });
    this.askAhead();
  }

  private discardReady(): void {
    for (const delivery of this.ready.splice(0)) {
      if (delivery.type !== 'batch') continue;
      if (delivery.lease) this.addon.releaseLease(delivery.lease);
      if (delivery.slot) this.demand.slots?.putBack(delivery.slot);
    }
  }

  private stop(problem: Problem): void {
    if (this.state === 'closed') return;
    this.state = 'closed';
    this.watch.letGo();
    this.ending = { batches: this.taken + this.ready.length, problem };
    this.clock.set(undefined, 0);
    this.emit('change');
  }

  private hear(message: FromProducer): void {
    if (this.state === 'closed') return;
    if (message.type === 'ending') {
      this.ending = { batches: message.batches, problem: message.problem && Problem.from(message.problem) };
    } else {
      this.received++;
      this.watch.progress();
      const slot = this.underWay.shift();
      if (message.type !== 'batch' && slot) this.demand.slots?.putBack(slot);
      if (message.type !== 'crowded') this.ready.push(this.deliveryOf(message, slot));
      else if (this.state !== 'crowded') [this.state, this.leanUntil] = ['crowded', this.taken + this.ready.length + 1];
    }
    if (this.state === 'crowded') this.discardReady();
    if (this.state === 'crowded' && this.underWay.length === 0) this.rewind();
    this.askAhead();
    this.emit('change');
  }

  private deliveryOf(outcome: Exclude<Outcome, { type: 'crowded' }>, slot: Slot | undefined): Delivery {
    if (outcome.type === 'failed') return { ...outcome, problem: Problem.from(outcome.problem) };
    if (outcome.type === 'stop')
      return { type: 'stop', problem: outcome.problem ? Problem.from(outcome.problem) : this.ending?.problem };
    try {
      const lease = outcome.lease && this.addon.claimLease(outcome.lease.id, outcome.lease.byteLength);
      this.batchBytes = Math.max(1, lease?.bytes.byteLength ?? 0);
      return { ...outcome, lease, slot };
    } catch (cause) {
      return { type: 'stop', problem: threadEnded(cause) };
    }
  }

  private post(message: ToProducer): void {
    this.port.postMessage(message);
  }
}
