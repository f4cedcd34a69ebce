import type { LeakReport, MemoryReport } from '#client';
import { formatBytes } from '../wording.js';
import { duration, table } from './layout.js';
import type { Line } from './terminal.js';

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
  too_early: 'No block has outlived its owner. It is too early to judge growth, which takes 75 s and 15,000 calls.',
  leaking: { text: 'The server is leaking.', tone: 'red' },
};

export function verdictLines({ verdict, orphans, trends }: LeakReport): Line[] {
  return [
    VERDICTS[verdict],
    ...trends.filter((trend) => trend.verdict === 'leaking').map(growthOf),
    ...(orphans.length > 0
      ? ['These blocks have outlived their owner; a restart frees them:', ...ownerTable(orphans)]
      : []),
  ];
}
