import { formatBytes } from '../../wording.js';
import { connect } from '../connect.js';
import type { Context } from '../context.js';
import { table } from '../layout.js';
import { ownerTable } from '../memory-text.js';
import type { Outcome } from '../terminal.js';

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
