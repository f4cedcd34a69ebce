import type { MemoryReport } from '#client';
import { bytes, count } from '../kit/format.js';
import { Card, type Column, Meter, Table } from '../kit/parts.js';
import { pipelineLink } from '../kit/route.js';

type Pool = MemoryReport['pools'][number];
type Owner = MemoryReport['owners'][number];

const MAX_ROWS = 20;

export const poolName = ({ kind, gpu }: Pick<Pool, 'kind' | 'gpu'>) => (gpu === undefined ? kind : `GPU ${gpu}`);

const POOL_COLUMNS: Column<Pool>[] = [
  { name: 'Pool', kind: 'grow', cell: poolName },
  { name: 'In use', kind: 'number', cell: (pool) => bytes(pool.live_bytes) },
  { name: 'Cached', kind: 'number', cell: (pool) => bytes(pool.cached_bytes) },
  { name: 'Peak of both', kind: 'number optional', cell: (pool) => bytes(pool.peak_bytes) },
  {
    name: 'Budget',
    kind: 'number',
    cell: ({ live_bytes, cached_bytes, limit_bytes }) => [
      <Meter shares={[live_bytes / limit_bytes, cached_bytes / limit_bytes]} />,
      bytes(limit_bytes),
    ],
  },
];

export const Pools = ({ pools }: { pools: Pool[] }) => (
  <Card
    title="Pools"
    aside={pools.some(({ kind }) => kind === 'pinned') && <small>host and pinned share a budget</small>}
  >
    <Table columns={POOL_COLUMNS} rows={pools} />
  </Card>
);

const OWNER_COLUMNS: Column<Owner>[] = [
  {
    name: 'Owner',
    kind: 'grow',
    cell: ({ pipeline, node, purpose }) => [
      <a href={pipelineLink(pipeline)}>{pipeline}</a>,
      node && ` / ${node}`,
      <span class="faint"> {purpose}</span>,
    ],
  },
  { name: 'Pool', cell: ({ kind }) => kind },
  { name: 'Blocks', kind: 'number optional', cell: ({ blocks }) => count(blocks) },
  { name: 'Size', kind: 'number', cell: (owner) => bytes(owner.bytes) },
];

/** The largest of `rows`. */
export function OwnerTable<Row extends Owner>({ rows, more = [] }: { rows: Row[]; more?: Column<Row>[] }) {
  return (
    <>
      <Table
        columns={[...OWNER_COLUMNS, ...more]}
        rows={rows.toSorted((a, b) => b.bytes - a.bytes).slice(0, MAX_ROWS)}
      />
      {rows.length > MAX_ROWS && <p class="empty">and {count(rows.length - MAX_ROWS)} smaller ones</p>}
    </>
  );
}

export const Owners = ({ owners }: { owners: Owner[] }) => (
  <Card title="Owners" aside={<small>of the blocks in use now</small>}>
    {owners.length > 0 ? <OwnerTable rows={owners} /> : <p class="empty">No block is in use.</p>}
  </Card>
);
