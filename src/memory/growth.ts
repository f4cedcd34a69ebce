import type { Point } from './history.js';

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
export function measureGrowth(history: readonly Point[]): Growth | undefined {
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
