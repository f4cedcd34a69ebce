import type { Snapshot } from './report.js';
import type { HistoryView } from './schemas.js';

const POINTS = 300;
/** Ten minutes, two hours and a day. */
const STEP_SECONDS = [2, 24, 288];
const NAMED_PIPELINES = 12;
/** No pipeline's name has a colon. */
const OTHERS = ':others';

/** The highest reading of each step, for the latest steps. A row takes all its room at once, so nothing creeps up. */
class Tier {
  private readonly rows = new Map<string, Float64Array>();
  private newest = -1;

  constructor(readonly stepSeconds: number) {}

  get pipelines(): string[] {
    return [...this.rows.keys()].filter((name) => !name.includes(':'));
  }

  add(seconds: number, fixed: Map<string, number>, byPipeline: Snapshot['engine']['highWater']): void {
    const readings = new Map(fixed);
    this.giveNames(byPipeline);
    for (const { pipeline, bytes } of byPipeline) {
      const name = this.rows.has(pipeline) ? pipeline : OTHERS;
      readings.set(name, (readings.get(name) ?? 0) + bytes);
    }
    for (const name of readings.keys()) if (!this.rows.has(name)) this.rows.set(name, new Float64Array(POINTS));

    const step = Math.floor(seconds / this.stepSeconds);
    for (const [name, row] of this.rows) {
      const bytes = readings.get(name) ?? 0;
      // Steps that had no reading get this one.
      for (let each = Math.max(this.newest + 1, step - POINTS + 1); each <= step; each++) row[each % POINTS] = bytes;
      row[step % POINTS] = Math.max(row[step % POINTS] ?? 0, bytes);
      if (!readings.has(name) && row.every((point) => point === 0)) this.rows.delete(name);
    }
    this.newest = step;
  }

  /** `ranked` has the largest first. With every name taken, one that is over twice the least peak takes that name. */
  private giveNames(ranked: Snapshot['engine']['highWater']): void {
    for (const { pipeline, bytes } of ranked) {
      if (this.rows.has(pipeline)) continue;
      if (this.pipelines.length >= NAMED_PIPELINES) {
        const peaks = this.pipelines.map((name) => Math.max(...this.points(name)));
        const least = Math.min(...peaks);
        // A row that is new in this reading has no points yet, and is larger than this pipeline.
        if (least === 0 || bytes <= 2 * least) return;
        this.addToOthers(this.pipelines[peaks.indexOf(least)] ?? '');
      }
      this.rows.set(pipeline, new Float64Array(POINTS));
    }
  }

  private addToOthers(name: string): void {
    const [row, others] = [this.rows.get(name), this.rows.get(OTHERS) ?? new Float64Array(POINTS)];
    this.rows.set(
      OTHERS,
      others.map((bytes, at) => bytes + (row?.[at] ?? 0)),
    );
    this.rows.delete(name);
  }

  /** Oldest first. */
  points(name: string): number[] {
    const length = Math.min(POINTS, this.newest + 1);
    const row = this.rows.get(name);
    return Array.from({ length }, (_, index) => row?.[(this.newest - length + 1 + index) % POINTS] ?? 0);
  }
}

/** Memory over time, for people to look at. The leak report keeps a history of its own, by iterations. */
export class Timeline {
  private readonly tiers = STEP_SECONDS.map((seconds) => new Tier(seconds));
  private pools: Snapshot['engine']['pools'] = [];

  observe({ engine, jsHeap, rssBytes }: Snapshot, seconds: number): void {
    this.pools = engine.pools;
    const fixed = new Map([
      [':rss', rssBytes],
      [':native', engine.heap.usedBytes],
      [':js', jsHeap.usedBytes],
    ]);
    for (const { kind, gpu, mostLiveBytes, cachedBytes } of engine.pools) {
      fixed.set(`${kind}:${gpu}:live`, mostLiveBytes).set(`${kind}:${gpu}:cached`, cachedBytes);
    }
    const ranked = engine.highWater.toSorted((a, b) => b.bytes - a.bytes);
    for (const tier of this.tiers) tier.add(seconds, fixed, ranked);
  }

  /** In the finest steps that cover `seconds`, or else the coarsest. */
  view(seconds: number): HistoryView {
    const tier = (this.tiers.find(({ stepSeconds }) => stepSeconds * POINTS >= seconds) ?? this.tiers.at(-1)) as Tier;
    const points = (name: string) => tier.points(name).slice(-Math.ceil(seconds / tier.stepSeconds));
    return {
      step_seconds: tier.stepSeconds,
      process: {
        rss_bytes: points(':rss'),
        native_heap_used_bytes: points(':native'),
        js_heap_used_bytes: points(':js'),
      },
      pools: this.pools.map(({ kind, gpu }) => ({
        kind,
        gpu,
        live_bytes: points(`${kind}:${gpu}:live`),
        cached_bytes: points(`${kind}:${gpu}:cached`),
      })),
      owners: tier.pipelines.map((pipeline) => ({ pipeline, bytes: points(pipeline) })),
      other_owners_bytes: points(OTHERS),
    };
  }
}
