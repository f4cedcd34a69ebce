import type { Addon } from '../addon/types.js';
import { type Cleaning, type HeapUsage, type OtherThreads, ownHeap } from '../base/js-heap.js';
import { memoryLimitBytes } from '../settings/system-limits.js';
import { RecentPeaks } from './recent-peaks.js';
import { gaugesOf, hostPoolBytes, memoryView, type Snapshot } from './report.js';
import type { HistoryView, LeakView, MemoryView, ReleaseView, TrendView, Verdict } from './schemas.js';
import { Timeline } from './timeline.js';
import { INTERVALS_TO_JUDGE, Trends } from './trends.js';

interface MonitorOptions {
  /** How long memory may lie unused before it goes back to the system; 0 for ever. */
  idleReleaseMs: number;
  hostMemoryLimit: number;
  threads: OtherThreads;
  isOverloaded?: () => boolean;
  /** A monotonic clock, in milliseconds. */
  now?: () => number;
}

const TICK_MS = 1000;
/** Fewer, and a leak of 100 bytes an iteration is lost in one interval's noise. */
export const INTERVAL_ITERATIONS = 1000;
/** An interval ends with a full collection, so intervals lengthen with the process's age, and under overload. */
const INTERVAL_MS = { least: 5000, most: 60_000, overloaded: 300_000, shareOfAge: 1 / 32 };

/** Reports memory, gives back what is unused, and watches for leaks. */
export class MemoryMonitor {
  readonly #addon: Addon;
  readonly #options: Required<MonitorOptions>;
  readonly #processLimitBytes = memoryLimitBytes();
  readonly #trends = new Trends();
  readonly #recentPeaks = new RecentPeaks();
  readonly #timeline = new Timeline();
  readonly #bornAt: number;
  #interval: { at: number; iterations: number };
  #activity: { at: number; iterations: number; released: boolean };
  #mostHeaps = 1;
  #timer: NodeJS.Timeout | undefined;

  constructor(addon: Addon, options: MonitorOptions) {
    this.#addon = addon;
    this.#options = { isOverloaded: () => false, now: () => performance.now(), ...options };
    this.#bornAt = this.#options.now();
    this.#interval = { at: this.#bornAt, iterations: 0 };
    this.#activity = { at: this.#bornAt, iterations: 0, released: false };
  }

  start(): void {
    this.#timer ??= setTimeout(() => {
      this.tick()
        .catch((error: Error) => process.emitWarning(error))
        .finally(() => this.#timer?.refresh());
    }, TICK_MS).unref();
  }

  stop(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
  }

  async report(): Promise<MemoryView> {
    const view = memoryView(await this.#observe(), this.#options.hostMemoryLimit);
    return { ...view, recent_peaks: this.#recentPeaks.view() };
  }

  async history(seconds: number): Promise<HistoryView> {
    await this.#observe();
    return this.#timeline.view(seconds);
  }

  async release(): Promise<ReleaseView> {
    const before = await this.#observe();
    await this.#options.threads.stopIdle();
    await this.#heapUsages('shrink');
    const poolBytes = await this.#addon.trim(0);
    const after = await this.#observeCollected();
    // The host pools' share is in `poolBytes` already, and must not count again as a fall in RSS.
    const fromHeaps = before.rssBytes - after.rssBytes - (hostPoolBytes(before.engine) - hostPoolBytes(after.engine));
    return {
      released_bytes: poolBytes + Math.max(0, fromHeaps),
      pool_bytes: poolBytes,
      rss_before_bytes: before.rssBytes,
      rss_bytes: after.rssBytes,
    };
  }

  async leaks(): Promise<LeakView> {
    const snapshot = await this.#observe();
    const trends = gaugesOf(snapshot).map((gauge) => this.#trends.judge(gauge));
    const orphans = snapshot.engine.orphans.map(({ ageSeconds, ...group }) => ({ ...group, age_seconds: ageSeconds }));
    const any = (verdict: Verdict) => trends.some((trend) => trend.verdict === verdict);
    const withoutLeak = any('too_early') ? 'too_early' : 'clean';
    const verdict = orphans.length > 0 || any('leaking') ? 'leaking' : withoutLeak;
    return { verdict, orphans, trends, progress: this.#progress(snapshot, trends) };
  }

  /** What `start` does every second. */
  async tick(): Promise<void> {
    const snapshot = await this.#observe();
    if (this.#intervalIsFull(snapshot) && this.#intervalIsOld()) {
      await this.#heapUsages('collect');
      await this.#observeCollected();
    }
    if (this.#options.idleReleaseMs > 0) await this.#releaseIdle(snapshot);
  }

  #progress({ engine }: Snapshot, trends: TrendView[]): LeakView['progress'] {
    const { intervals, hasRestarted } = this.#trends;
    if (intervals >= INTERVALS_TO_JUDGE) {
      const rising = trends.filter(({ verdict }) => verdict === 'too_early').map(({ name }) => name);
      const detail = `The growth of ${rising.join(' and ')} is steady, but still too small to tell from a cache's.`;
      return rising.length > 0 ? { share: 1, detail } : undefined;
    }
    // An interval that has its calls may still have to wait for its time.
    const calls = Math.min(INTERVAL_ITERATIONS, engine.iterations - this.#interval.iterations);
    const cause = hasRestarted ? 'A new thread is a step in memory, so measuring began anew when one started. ' : '';
    return {
      share: (intervals + calls / (INTERVAL_ITERATIONS + 1)) / INTERVALS_TO_JUDGE,
      detail:
        `${cause}${intervals} of ${INTERVALS_TO_JUDGE} intervals are measured. ` +
        `Each takes ${INTERVAL_ITERATIONS} calls and at least ${INTERVAL_MS.least / 1000} s, and the next has ${calls} so far.`,
    };
  }

  async #releaseIdle({ engine }: Snapshot): Promise<void> {
    const { idleReleaseMs, now } = this.#options;
    if (engine.activeCalls > 0 || engine.iterations !== this.#activity.iterations) {
      this.#activity = { at: now(), iterations: engine.iterations, released: false };
    }
    if (!this.#activity.released && now() - this.#activity.at >= idleReleaseMs) {
      this.#activity.released = true;
      await this.release();
    } else {
      await this.#addon.trim(idleReleaseMs);
    }
  }

  #heapUsages(after?: Cleaning): Promise<HeapUsage[]> {
    return Promise.all([ownHeap, ...this.#options.threads.heaps()].map((heap) => heap.usage(after)));
  }

  #intervalIsFull({ engine }: Snapshot): boolean {
    return engine.iterations - this.#interval.iterations >= INTERVAL_ITERATIONS;
  }

  #intervalIsOld(): boolean {
    const now = this.#options.now();
    const usual = Math.min(
      INTERVAL_MS.most,
      Math.max(INTERVAL_MS.least, (now - this.#bornAt) * INTERVAL_MS.shareOfAge),
    );
    return now - this.#interval.at >= (this.#options.isOverloaded() ? INTERVAL_MS.overloaded : usual);
  }

  async #observe(): Promise<Snapshot> {
    const [engine, heaps] = await Promise.all([this.#addon.memory(), this.#heapUsages()]);
    const sum = (key: keyof HeapUsage) => heaps.reduce((total, each) => total + each[key], 0);
    const jsHeap = { usedBytes: sum('usedBytes'), totalBytes: sum('totalBytes'), limitBytes: sum('limitBytes') };
    const rssBytes = process.memoryUsage.rss();
    const snapshot = { engine, jsHeap, rssBytes, processLimitBytes: this.#processLimitBytes };
    // Threads that start one by one look like a leak. Only a new peak counts, so churn cannot hide a real one.
    if (heaps.length > this.#mostHeaps) this.#trends.restart(gaugesOf(snapshot));
    this.#mostHeaps = Math.max(this.#mostHeaps, heaps.length);
    const seconds = (this.#options.now() - this.#bornAt) / 1000;
    this.#trends.observe(gaugesOf(snapshot), engine.iterations, seconds);
    this.#timeline.observe(snapshot, seconds);
    this.#recentPeaks.observe(engine.highWater, seconds);
    return snapshot;
  }

  /** An interval may end only here: garbage that waits for a rare full collection looks just like a leak. */
  async #observeCollected(): Promise<Snapshot> {
    const snapshot = await this.#observe();
    if (this.#intervalIsFull(snapshot)) {
      this.#trends.closeInterval();
      this.#interval = { at: this.#options.now(), iterations: snapshot.engine.iterations };
    }
    return snapshot;
  }
}
