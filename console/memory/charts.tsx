import type { HistoryView } from '#src/memory/schemas.js';
import { Chart } from '../kit/chart.js';
import { bytes } from '../kit/format.js';
import { poolName } from './tables.js';

/** `time` is that of the last point. */
export function MemoryCharts({ history, time }: { history: HistoryView; time: number }) {
  const { step_seconds, process, pools, owners, other_owners_bytes } = history;
  const times = process.rss_bytes.map((_, index, { length }) => time - (length - 1 - index) * step_seconds);
  const byPool = pools
    .filter(({ kind, live_bytes, cached_bytes }) => kind === 'host' || [...live_bytes, ...cached_bytes].some(Boolean))
    .flatMap((pool, colour) => [
      { label: `${poolName(pool)} in use`, values: pool.live_bytes, colour },
      { label: `${poolName(pool)} cached`, values: pool.cached_bytes, colour, dashed: true },
    ]);
  const byOwner = owners.map(({ pipeline, bytes: values }) => ({ label: pipeline, values }));
  if (owners.length === 0 || other_owners_bytes.some(Boolean)) {
    byOwner.push({ label: owners.length > 0 ? 'All others' : 'All pipelines', values: other_owners_bytes });
  }
  const ofProcess = [
    { label: 'Resident', values: process.rss_bytes },
    { label: 'JavaScript heap', values: process.js_heap_used_bytes },
    { label: 'Native heap', values: process.native_heap_used_bytes },
  ];
  return (
    <div class="charts">
      {Object.entries({ Process: ofProcess, 'By pool': byPool, 'In use, by pipeline': byOwner }).map(
        ([title, series]) => (
          <Chart title={title} times={times} series={series} format={bytes} isBytes />
        ),
      )}
    </div>
  );
}
