import type { MemoryReport } from '#client';
import type { HistoryView } from '#src/memory/schemas.js';
import { Chart, COLOURS } from '../kit/chart.js';
import { bytes, duration, sum } from '../kit/format.js';
import { poolName } from './tables.js';

/** `time` is that of the last point. The legends take their present values from `memory`, as the tiles do. */
export function MemoryCharts({ memory, history, time }: { memory: MemoryReport; history: HistoryView; time: number }) {
  const { step_seconds, process, pools, owners, other_owners_bytes } = history;
  const times = process.rss_bytes.map((_, index, { length }) => time - (length - 1 - index) * step_seconds);
  const byPool = pools
    .filter(({ kind, live_bytes, cached_bytes }) => kind === 'host' || [...live_bytes, ...cached_bytes].some(Boolean))
    .flatMap((pool, colour) => {
      const name = poolName(pool);
      const now = memory.pools.find((each) => poolName(each) === name);
      return [
        { label: `${name} in use`, values: pool.live_bytes, now: now?.live_bytes, colour },
        { label: `${name} cached`, values: pool.cached_bytes, now: now?.cached_bytes, colour, dashed: true },
      ];
    });
  const heldBy = (isOne: (pipeline: string) => boolean) =>
    sum(memory.owners.map((owner) => (isOne(owner.pipeline) ? owner.bytes : 0)));
  const byOwner = owners.map(({ pipeline, bytes: values }) => ({
    label: pipeline,
    values,
    now: heldBy((name) => name === pipeline),
  }));
  if (owners.length === 0 || other_owners_bytes.some(Boolean)) {
    const now = heldBy((name) => owners.every(({ pipeline }) => pipeline !== name));
    byOwner.push({ label: owners.length > 0 ? 'All others' : 'All pipelines', values: other_owners_bytes, now });
  }
  const toldApart = byOwner.map((series, index) => ({ ...series, dashed: index >= COLOURS }));
  const ofProcess = [
    { label: 'Resident', values: process.rss_bytes, now: memory.process.rss_bytes },
    { label: 'JavaScript heap', values: process.js_heap_used_bytes, now: memory.process.js_heap_used_bytes },
    { label: 'Native heap', values: process.native_heap_used_bytes, now: memory.process.native_heap_used_bytes },
  ];
  const note = `the peak of each ${duration(step_seconds)}`;
  return (
    <div class="charts">
      {Object.entries({ Process: ofProcess, 'By pool': byPool, 'In use, by pipeline': toldApart }).map(
        ([title, series]) => (
          <Chart title={title} note={note} times={times} series={series} format={bytes} isBytes />
        ),
      )}
    </div>
  );
}
