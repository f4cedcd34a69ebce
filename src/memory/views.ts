import { hostPoolBytes, type Snapshot } from './gauges.js';
import type { LeakView, MemoryView, ReleaseView, TrendView, Verdict } from './schemas.js';

export function memoryView(snapshot: Snapshot, hostBudgetBytes: number): MemoryView {
  const { engine, jsHeap } = snapshot;
  return {
    process: {
      rss_bytes: snapshot.rssBytes,
      limit_bytes: snapshot.processLimitBytes,
      host_budget_bytes: hostBudgetBytes,
      native_heap_used_bytes: engine.heap.usedBytes,
      native_heap_free_bytes: engine.heap.freeBytes,
      js_heap_used_bytes: jsHeap.usedBytes,
      js_heap_total_bytes: jsHeap.totalBytes,
    },
    pools: engine.pools.map(({ liveBytes, cachedBytes, peakBytes, limitBytes, ...identity }) => ({
      ...identity,
      live_bytes: liveBytes,
      cached_bytes: cachedBytes,
      peak_bytes: peakBytes,
      limit_bytes: limitBytes,
    })),
    owners: engine.owners,
    gpus: engine.gpus.map((gpu) => ({ index: gpu.index, used_bytes: gpu.usedBytes, total_bytes: gpu.totalBytes })),
    iterations: engine.iterations,
    active_calls: engine.activeCalls,
  };
}

export function releaseView(before: Snapshot, after: Snapshot, poolBytes: number): ReleaseView {
  // The host pools' share is in `poolBytes` already, and must not count again as a fall in RSS.
  const fromHeaps = before.rssBytes - after.rssBytes - (hostPoolBytes(before.engine) - hostPoolBytes(after.engine));
  return {
    released_bytes: poolBytes + Math.max(0, fromHeaps),
    pool_bytes: poolBytes,
    rss_before_bytes: before.rssBytes,
    rss_bytes: after.rssBytes,
  };
}

export function leakView({ engine }: Snapshot, trends: TrendView[]): LeakView {
  const any = (verdict: Verdict) => trends.some((trend) => trend.verdict === verdict);
  const withoutLeak = any('too_early') ? 'too_early' : 'clean';
  return {
    verdict: engine.orphans.length > 0 || any('leaking') ? 'leaking' : withoutLeak,
    orphans: engine.orphans.map(({ ageSeconds, ...group }) => ({ ...group, age_seconds: ageSeconds })),
    trends,
  };
}
