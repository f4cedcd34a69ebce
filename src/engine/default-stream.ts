import type { MessagePort } from 'node:worker_threads';
import type { Addon, Lease, RunResult } from '../addon/types.js';
import { Problem } from '../errors.js';
import { oneAtATime } from '../promises.js';
import { Counters } from '../readers/counters.js';
import { type Delivery, FeedClient, pipelineGone } from '../readers/feed/feed-client.js';
import type { BatchInfo } from '../readers/feed/messages.js';
import { settleRequest } from '../readers/feed/request.js';
import type { Sharding } from '../readers/order/sharding.js';
import type { FeedRequest } from '../readers/program.js';
import type { Readers } from '../readers/threads/commands.js';
import { WaitClock } from '../readers/wait-clock.js';

/** Shards whose place is kept while calls ask for another. */
const MAX_PLACES = 1024;

interface Running {
  feed: FeedClient;
  /** The next batch, which is made while the client works on the last. */
  ahead: Promise<Delivery>;
}

/** The endless reader stream that a pipeline's REST calls share. Calls take turns. */
export class DefaultStream {
  private readonly clock: WaitClock;
  private running: Running | undefined;
  private sharding: Sharding | undefined;
  /** Of the last batch given. */
  private checkpoint: string | undefined;
  private key = '';
  private readonly others = new Map<string, string>();
  private readonly inTurn = oneAtATime();
  private calls = 0;
  private closed = false;

  constructor(
    private readonly addon: Addon,
    /** It must outlast the answers. */
    private readonly caller: number,
    private readonly readers: Readers,
    private readonly openFeed: () => MessagePort,
  ) {
    this.clock = new WaitClock(new Counters(readers.counters));
  }

  /** A checkpoint, or another shard, moves the stream there. The caller releases the lease. */
  next(request: Omit<FeedRequest, 'epochs'>): Promise<{ result: RunResult; info: BatchInfo }> {
    this.calls++;
    return this.inTurn(() => this.take(request)).finally(() => this.calls--);
  }

  /** Frees what it has read ahead, and keeps its place. Returns whether there was any. */
  suspendIfIdle(): boolean {
    const suspends = this.calls === 0 && this.running !== undefined;
    if (suspends) this.suspend();
    return suspends;
  }

  /** With `finishCalls`, those under way get their batches first. */
  close(finishCalls: boolean): void {
    if (finishCalls && this.calls > 0) return void this.inTurn(() => this.close(false));
    this.closed = true;
    this.suspend();
  }

  private suspend(): void {
    const { running } = this;
    this.running = undefined;
    this.clock.set(undefined, 0);
    running?.feed.close();
    void running?.ahead.then((delivery) => {
      if (delivery.type === 'batch' && delivery.lease) this.addon.releaseLease(delivery.lease);
    });
  }

  private moveTo(request: Omit<FeedRequest, 'epochs'>): void {
    const { program } = this.readers;
    const { sharding } = settleRequest({ ...program, sharding: this.sharding ?? program.sharding }, request);
    const key = `${sharding.shardId}/${sharding.numShards}/${sharding.lastBatch}`;
    const { key: currentKey, checkpoint } = this;
    if (key === currentKey && (request.checkpoint ?? checkpoint) === checkpoint) return;
    this.suspend();
    if (checkpoint !== undefined) this.others.set(currentKey, checkpoint);
    [this.sharding, this.key, this.checkpoint] = [sharding, key, request.checkpoint ?? this.others.get(key)];
    this.others.delete(key);
    for (const oldest of this.others.keys()) if (this.others.size > MAX_PLACES) this.others.delete(oldest);
  }

  private async take(request: Omit<FeedRequest, 'epochs'>): Promise<{ result: RunResult; info: BatchInfo }> {
    if (this.closed) throw pipelineGone();
    this.moveTo(request);
    const running = (this.running ??= this.start());
    const { ahead } = running;
    running.ahead = running.feed.next();
    this.clock.set('consumer', 0);
    const delivery = await ahead;
    if (delivery.type === 'stop') throw this.stopped(delivery.problem, request.checkpoint === undefined);
    this.clock.set(undefined, 0);
    void running.ahead.then(() => {
      if (this.running === running && this.calls === 0) this.clock.set('producer', 1);
    });
    this.checkpoint = delivery.type === 'batch' ? delivery.info.checkpoint : delivery.checkpoint;
    if (delivery.type === 'batch')
      return { result: { ...delivery.result, lease: delivery.lease as Lease }, info: delivery.info };
    const { code, message, fields } = delivery.problem;
    throw new Problem(code, message, { ...fields, checkpoint: delivery.checkpoint });
  }

  private start(): Running {
    const feed = new FeedClient(this.addon, this.openFeed());
    feed.start(this.caller, { ...this.sharding, epochs: 0, checkpoint: this.checkpoint });
    return { feed, ahead: feed.next() };
  }

  private stopped(problem: Problem | undefined, byOwnCheckpoint: boolean): Problem {
    this.suspend();
    if (problem && ['checkpoint_mismatch', 'invalid_checkpoint', 'files_changed'].includes(problem.code)) {
      // Or every later call would meet the same refusal.
      this.checkpoint = undefined;
      const detail =
        'The files have changed since the last batch, so its place is lost. The next call starts from the first epoch.';
      if (byOwnCheckpoint) return new Problem('files_changed', detail);
    }
    return (
      problem ??
      new Problem(
        'nothing_to_read',
        'This shard has no batch in any epoch. Use fewer shards or another last_batch; and videos must be as long as a sequence.',
      )
    );
  }
}
