import type { LeakReport, MemoryReport } from '#client';
import { formatBytes } from '../../errors/wording.js';
import { connect, type Context } from '../context.js';
import { EXIT } from '../failure.js';
import { count, duration, table } from '../layout.js';
import type { Line, Outcome } from '../terminal.js';

export function ownerTable(owners: MemoryReport['owners']): Line[] {
  const rows = owners
    .toSorted((a, b) => b.bytes - a.bytes)
    .map(({ pipeline, node, purpose, kind, blocks, bytes }) => [
      ...[pipeline || '-', node || '-', purpose, kind, blocks],
      formatBytes(bytes),
    ]);
  return table(['PIPELINE', 'NODE', 'PURPOSE', 'POOL', 'BLOCKS', 'SIZE'], rows);
}

function growthOf({
  name,
  bytes_per_iteration: pace,
  seconds_until_limit: left,
}: LeakReport['trends'][number]): string {
  const limit = left === null ? '' : `, and reaches its limit in ${duration(left)}`;
  const remedy = name.startsWith('pool:')
    ? '"headrace memory" shows who holds it.'
    : 'That is outside the pools. Restart the server before the limit, and report it with "headrace leaks --json".';
  return `${name} grows by ${formatBytes(pace ?? 0)} a call${limit}. ${remedy}`;
}

const VERDICTS: Record<LeakReport['verdict'], Line> = {
  clean: { text: 'No leak: memory is flat, and no block has outlived its owner.', tone: 'green' },
  too_early: 'No block has outlived its owner. It is too early to judge growth.',
  leaking: { text: 'The server is leaking.', tone: 'red' },
};

export function verdictLines({ verdict, orphans, trends, progress }: LeakReport): Line[] {
  return [
    VERDICTS[verdict],
    ...(progress ? [progress.detail] : []),
    ...trends.filter((trend) => trend.verdict === 'leaking').map(growthOf),
    ...(orphans.length > 0
      ? ['These blocks have outlived their owner; a restart frees them:', ...ownerTable(orphans)]
      : []),
  ];
}

export async function memory(context: Context): Promise<Outcome> {
  const document = await (await connect(context)).memory();
  const { process: own, pools, owners, gpus } = document;
  const rows = pools.map(({ kind, gpu, live_bytes, cached_bytes, peak_bytes, limit_bytes }) => [
    gpu === undefined ? kind : `${kind}:${gpu}`,
    ...[live_bytes, cached_bytes, peak_bytes, limit_bytes].map(formatBytes),
  ]);
  const lines = [
    `Resident: ${formatBytes(own.rss_bytes)} of ${formatBytes(own.limit_bytes)}`,
    `Heaps: ${formatBytes(own.js_heap_used_bytes)} JavaScript, ${formatBytes(own.native_heap_used_bytes)} native`,
    ...gpus.map(
      (gpu) => `GPU ${gpu.index}: ${formatBytes(gpu.used_bytes)} of ${formatBytes(gpu.total_bytes)}, by all processes`,
    ),
    '',
    ...table(['POOL', 'LIVE', 'CACHED', 'PEAK', 'LIMIT'], rows),
    '',
    ...(owners.length > 0 ? ownerTable(owners) : ['No pipeline holds pool memory.']),
  ];
  return { document, lines };
}

export async function release(context: Context): Promise<Outcome> {
  const document = await (await connect(context)).release();
  const { released_bytes, pool_bytes, rss_before_bytes, rss_bytes } = document;
  const [all, pools, before, after] = [released_bytes, pool_bytes, rss_before_bytes, rss_bytes].map(formatBytes);
  return { document, lines: [`Released ${all}, with ${pools} from the pools. Resident: ${before}, now ${after}.`] };
}

export async function leaks(context: Context): Promise<Outcome> {
  const document = await (await connect(context)).leaks();
  const rows = document.trends.map((trend) => [
    trend.name,
    trend.verdict.replace('_', ' '),
    formatBytes(trend.bytes),
    trend.bytes_per_iteration === null ? '-' : formatBytes(trend.bytes_per_iteration),
    `${count(trend.observed_iterations, 'call')} in ${duration(trend.observed_seconds)}`,
  ]);
  return {
    document,
    lines: [...verdictLines(document), '', ...table(['TREND', 'VERDICT', 'NOW', 'A CALL', 'OVER'], rows)],
    exitCode: document.verdict === 'leaking' ? EXIT.unhealthy : EXIT.ok,
  };
}
