const LEAST_SECONDS = 1e-5;
const BUCKETS_AN_OCTAVE = 4;
/** The last, at 47 minutes, also takes all that is longer. */
const BUCKETS = 113;

/** How long calls took, as counts that any thread may add to. It can be posted to a thread. */
export type LatencyCells = BigInt64Array<SharedArrayBuffer>;

export const newLatencyCells = (): LatencyCells => new BigInt64Array(new SharedArrayBuffer(BUCKETS * 8));

/** `startedAt` is from `performance.now()`. */
export function countLatency(cells: LatencyCells, startedAt: number): void {
  const seconds = Math.max(LEAST_SECONDS, (performance.now() - startedAt) / 1000);
  const bucket = Math.ceil(Math.log2(seconds / LEAST_SECONDS) * BUCKETS_AN_OCTAVE);
  Atomics.add(cells, Math.min(BUCKETS - 1, bucket), 1n);
}

/** The buckets that are not empty, quickest first. */
export function latencyView(cells: LatencyCells): { up_to_seconds: number; calls: number }[] {
  return Array.from(cells, Number).flatMap((calls, bucket) => {
    if (calls === 0) return [];
    return { up_to_seconds: Number((LEAST_SECONDS * 2 ** (bucket / BUCKETS_AN_OCTAVE)).toPrecision(3)), calls };
  });
}
