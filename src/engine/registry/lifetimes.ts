import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../errors/problem.js';
import { type Log, revisionOf, type SpecStore, type Stored } from '../../store/spec-store.js';
import type { Pipeline } from '../pipeline.js';
import type { Loaded } from './loaded.js';
import type { Turns } from './turns.js';

const SWEEP_MS = 1000;
/** A replica marks a pipeline that it uses at most so often in a lifetime. */
const MARKS_A_LIFETIME = 4;
const RETRY_MS = 30_000;

interface Watch {
  /** The last use that other replicas know of. */
  markedUse: number;
  /** Until then the store is left alone. */
  restsUntil: number;
}

/** Deletes the pipelines that no replica has used for their `ttl_seconds`, and tells the others what this one uses. */
export class Lifetimes {
  private readonly watches = new WeakMap<Pipeline, Watch>();

  /** `remove` is called in the name's turn. It does nothing if the store has changed, as by another replica's mark. */
  constructor(
    private readonly store: SpecStore,
    private readonly loaded: Loaded,
    private readonly turns: Turns,
    private readonly remove: (name: string, over: Stored) => Promise<unknown>,
    private readonly log: Log,
  ) {}

  async run(signal: AbortSignal): Promise<void> {
    while (await sleep(SWEEP_MS, true, { ref: false, signal }).catch(() => false)) {
      for (const pipeline of this.loaded.list()) {
        const { name, ttl_seconds: seconds } = pipeline.current.spec;
        // A name with a change under way may keep its turn for long.
        if (seconds === undefined || this.turns.has(name) || signal.aborted) continue;
        await this.turns.take(name, () => this.visit(pipeline, seconds * 1000));
      }
    }
  }

  private async visit(pipeline: Pipeline, lifetimeMs: number): Promise<void> {
    const { spec, version } = pipeline.current;
    const { name } = spec;
    const watch = this.watches.get(pipeline) ?? { markedUse: pipeline.loadedAt, restsUntil: 0 };
    this.watches.set(pipeline, watch);
    const [now, usedAt, periodMs] = [Date.now(), this.loaded.usedAt(name), lifetimeMs / MARKS_A_LIFETIME];
    const isUnused = () => Date.now() - this.loaded.usedAt(name) > lifetimeMs;
    const hasNews = this.store.markUsed !== undefined && usedAt > watch.markedUse;
    if (now < watch.restsUntil || !(hasNews || isUnused())) return;
    try {
      const stored = await this.store.read(name);
      if (!stored || revisionOf(stored) !== version.revision) return;
      if (!isUnused()) {
        if (await this.store.markUsed?.(name, stored)) [watch.markedUse, watch.restsUntil] = [usedAt, now + periodMs];
        return;
      }
      // Another replica's last mark may be a period older than its last use.
      const endsAt = (stored.usedAt ?? -Infinity) + lifetimeMs + periodMs + 2 * SWEEP_MS;
      if (now > endsAt) await this.remove(name, stored);
      else watch.restsUntil = Math.min(endsAt, now + periodMs);
    } catch (error) {
      watch.restsUntil = now + Math.min(periodMs, RETRY_MS);
      this.log.warn({ pipeline: name, reason: messageOf(error) }, 'The lifetime of a pipeline could not be checked');
    }
  }
}
