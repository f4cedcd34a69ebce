import type { Gauge } from './report.js';
import type { TrendView, Verdict } from './schemas.js';

export interface Point {
  iterations: number;
  seconds: number;
  bytes: number;
}

const POINTS_PER_TIER = 48;
const MERGED_PER_TIER = 4;
/** With intervals of a minute, the first tier covers 48 minutes and the last a month. */
const TIERS = 6;

const lower = (a: Point | undefined, b: Point): Point => (a && a.bytes < b.bytes ? a : b);

/**
 * The lowest reading of each interval, at several resolutions and in bounded space. Garbage and calls
 * under way only ever add to a reading, so a leak is what lifts the floor.
 */
export class FloorHistory {
  readonly #tiers = Array.from({ length: TIERS }, () => ({
    points: [] as Point[],
    floor: undefined as Point | undefined,
  }));
  #intervals = 0;

  observe(point: Point): void {
    for (const tier of this.#tiers) tier.floor = lower(tier.floor, point);
  }

  closeInterval(): void {
    this.#intervals++;
    for (const [level, tier] of this.#tiers.entries()) {
      if (!tier.floor || this.#intervals % MERGED_PER_TIER ** level !== 0) continue;
      tier.points.push(tier.floor);
      if (tier.points.length > POINTS_PER_TIER) tier.points.shift();
      tier.floor = undefined;
    }
  }

  /** Finest first, each in the order of time. */
  get tiers(): (readonly Point[])[] {
    return this.#tiers.map((tier) => tier.points);
  }
}

export interface Growth {
  bytesPerIteration: number;
  iterations: number;
  seconds: number;
  /** It grew throughout, without slowing down. */
  sustained: boolean;
}

const WARM_UP_SHARE = 1 / 4;
const POINTS_PER_PART = 4;
const MIN_PARTS = 3;
const MAX_PARTS = 6;
/** The fewest that leave `MIN_PARTS` parts after the warm-up. */
export const INTERVALS_TO_JUDGE = 15;
/** malloc's smallest block is twice this, so one lost block in every other call still counts. */
const MIN_BYTES_PER_ITERATION = 16;
/** Of all pairs of points, the share in which the later is higher. Noise and saw-teeth stay near a half. */
const MIN_RISING_SHARE = 0.93;

type Reading = Pick<Point, 'iterations' | 'bytes'>;

export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] ?? NaN) + (sorted[Math.ceil(middle)] ?? NaN)) / 2;
}

/** The slopes from each reading to the `reach` readings after it. */
function slopes(readings: readonly Reading[], reach: number): number[] {
  return readings.flatMap((from, index) =>
    readings
      .slice(index + 1, index + 1 + reach)
      .filter((to) => to.iterations > from.iterations)
      .map((to) => (to.bytes - from.bytes) / (to.iterations - from.iterations)),
  );
}

/** The Theil–Sen slope, in bytes an iteration: outliers among the readings do not move it. */
export function robustSlope(readings: readonly Reading[]): number {
  return median(slopes(readings, Infinity));
}

/** Undefined while there are too few points to tell a leak from warm-up. */
function measureGrowth(history: readonly Point[]): Growth | undefined {
  const points = history.slice(Math.floor(history.length * WARM_UP_SHARE));
  const parts = Math.min(MAX_PARTS, Math.floor(points.length / POINTS_PER_PART));
  const [first, last] = [points[0], points.at(-1)];
  if (parts < MIN_PARTS || !first || !last) return undefined;

  const pairs = slopes(points, Infinity);
  const bytesPerIteration = median(pairs);
  const rising = pairs.filter((slope) => slope > 0).length >= pairs.length * MIN_RISING_SHARE;
  // Between neighbours only: a step then moves one slope, and the median not at all.
  const paces = Array.from({ length: parts }, (_, part) => {
    const edge = (index: number) => Math.round((index * points.length) / parts);
    return median(slopes(points.slice(edge(part), edge(part + 1)), 1));
  });
  const throughout = Math.min(...paces) >= Math.max(MIN_BYTES_PER_ITERATION, bytesPerIteration / 3);
  const slowing = (paces.at(-1) ?? 0) < (paces[0] ?? 0) / 2;
  return {
    bytesPerIteration,
    iterations: last.iterations - first.iterations,
    seconds: last.seconds - first.seconds,
    sustained: rising && throughout && !slowing,
  };
}

function verdictOf(growth: Growth | undefined, gauge: Gauge): Verdict {
  if (!growth) return 'too_early';
  if (!growth.sustained) return 'clean';
  return growth.bytesPerIteration * growth.iterations > gauge.noiseBytes ? 'leaking' : 'too_early';
}

function secondsUntilLimit({ bytesPerIteration, iterations, seconds }: Growth, gauge: Gauge): number {
  return Math.round((Math.max(0, gauge.headroomBytes) * seconds) / (bytesPerIteration * iterations));
}

/** Keeps each gauge's history, and judges it. */
export class Trends {
  readonly #histories = new Map<string, FloorHistory>();
  /** The verdicts from before a restart. Each stands until the new readings give another. */
  readonly #earlier = new Map<string, TrendView>();
  /** Those that have closed since the start or the last restart. */
  intervals = 0;
  /** Whether a restart has ever dropped an interval. */
  hasRestarted = false;

  observe(gauges: readonly Gauge[], iterations: number, seconds: number): void {
    for (const { name, bytes } of gauges) {
      const history = this.#histories.get(name) ?? new FloorHistory();
      this.#histories.set(name, history);
      history.observe({ iterations, seconds, bytes });
    }
  }

  closeInterval(): void {
    this.intervals++;
    for (const history of this.#histories.values()) history.closeInterval();
  }

  /** Forgets the readings so far, and keeps their verdicts. */
  restart(gauges: readonly Gauge[]): void {
    for (const gauge of gauges) this.#earlier.set(gauge.name, this.judge(gauge));
    this.#histories.clear();
    this.hasRestarted ||= this.intervals > 0;
    this.intervals = 0;
  }

  judge(gauge: Gauge): TrendView {
    const present = this.#judgePresent(gauge);
    if (present.verdict !== 'too_early') this.#earlier.delete(gauge.name);
    const earlier = this.#earlier.get(gauge.name);
    return earlier && earlier.verdict !== 'too_early' ? { ...earlier, bytes: gauge.bytes } : present;
  }

  #judgePresent(gauge: Gauge): TrendView {
    const growths = (this.#histories.get(gauge.name)?.tiers ?? []).flatMap((points) => measureGrowth(points) ?? []);
    // A fine tier shows a leak that began lately, and a coarse one a leak that is small beside the noise.
    const growth = growths.find((each) => verdictOf(each, gauge) === 'leaking') ?? growths.at(-1);
    const verdict = verdictOf(growth, gauge);
    return {
      name: gauge.name,
      verdict,
      bytes: gauge.bytes,
      bytes_per_iteration: growth ? Math.round(growth.bytesPerIteration * 100) / 100 : null,
      seconds_until_limit: growth && verdict === 'leaking' ? secondsUntilLimit(growth, gauge) : null,
      observed_iterations: growth?.iterations ?? 0,
      observed_seconds: Math.round(growth?.seconds ?? 0),
    };
  }
}
