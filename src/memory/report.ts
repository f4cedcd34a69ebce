import type { MemoryReport } from '../addon/types.js';
import type { HeapUsage } from '../base/js-heap.js';
import type { MemoryView } from './schemas.js';

/** Everything that is measured, at one moment. */
export interface Snapshot {
  engine: MemoryReport;
  jsHeap: HeapUsage;
  rssBytes: number;
  processLimitBytes: number;
}

/** One quantity whose trend is watched. */
export interface Gauge {
  name: string;
  bytes: number;
  /** How much more it can grow before something fails. */
  headroomBytes: number;
  /** Growth under this, in all, is within what caches and compilers do. */
  noiseBytes: number;
}

const MIB = 2 ** 20;

export function hostPoolBytes({ pools }: MemoryReport): number {
  return pools.reduce((sum, pool) => sum + (pool.kind === 'device' ? 0 : pool.liveBytes + pool.cachedBytes), 0);
}

/** A pool's cache grows by design and within a budget, so it counts neither for the pool nor for RSS. */
export function gaugesOf({ engine, jsHeap, rssBytes, processLimitBytes }: Snapshot): Gauge[] {
  const headroomBytes = processLimitBytes - rssBytes;
  return [
    ...engine.pools.map((pool) => ({
      name: pool.gpu === undefined ? `pool:${pool.kind}` : `pool:${pool.kind}:${pool.gpu}`,
      bytes: pool.liveBytes,
      headroomBytes: pool.limitBytes - pool.liveBytes,
      noiseBytes: 2 * MIB,
    })),
    { name: 'native_heap', bytes: engine.heap.usedBytes, headroomBytes, noiseBytes: 2 * MIB },
    {
      name: 'js_heap',
      bytes: jsHeap.usedBytes,
      headroomBytes: Math.min(headroomBytes, jsHeap.limitBytes - jsHeap.usedBytes),
      noiseBytes: 2 * MIB,
    },
    { name: 'rss', bytes: Math.max(0, rssBytes - hostPoolBytes(engine)), headroomBytes, noiseBytes: 32 * MIB },
  ];
}

export function memoryView(snapshot: Snapshot, hostBudgetBytes: number): Omit<MemoryView, 'recent_peaks'> {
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
    pools: engine.pools.map(({ kind, gpu, liveBytes, cachedBytes, peakBytes, limitBytes }) => ({
      kind,
      gpu,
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
