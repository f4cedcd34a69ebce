import type { LeakReport } from '#client';
import { bytes, duration, figure, plural, sum } from '../kit/format.js';
import { Badge, Card, type Column, Meter, Notice, Table } from '../kit/parts.js';
import { OwnerTable } from './tables.js';

type Trend = LeakReport['trends'][number];

const VERDICTS = {
  clean: { tone: 'good', title: 'No leak' },
  too_early: { tone: 'plain', title: 'Too early to tell of leaks' },
  leaking: { tone: 'bad', title: 'Leaking' },
} as const;

function reasonOf({ verdict, orphans, trends }: LeakReport): string {
  if (verdict === 'too_early') return 'No block has outlived its owner. Growth cannot be judged yet.';
  if (verdict === 'clean') {
    const calls = Math.min(...trends.map((trend) => trend.observed_iterations));
    return `No block has outlived its owner, and nothing has grown steadily over ${plural(calls, 'call')}.`;
  }
  const growing = trends
    .filter((trend) => trend.verdict === 'leaking')
    .map(({ name, bytes_per_iteration: growth, seconds_until_limit: left }) => {
      return `${name} grows by ${bytes(growth ?? 0)} a call, and reaches its limit in ${duration(left ?? 0)}.`;
    });
  const orphaned = sum(orphans.map((orphan) => orphan.bytes));
  return [...(orphans.length > 0 ? [`${bytes(orphaned)} outlived their owners.`] : []), ...growing].join(' ');
}

export const LeakVerdict = ({ leaks }: { leaks: LeakReport }) => (
  <Notice {...VERDICTS[leaks.verdict]}>
    {reasonOf(leaks)}
    {leaks.progress && (
      <p class="faint">
        <Meter shares={[leaks.progress.share]} />
        {leaks.progress.detail}
      </p>
    )}
  </Notice>
);

export const Orphans = ({ orphans }: Pick<LeakReport, 'orphans'>) =>
  orphans.length === 0 ? null : (
    <Card title="Orphans" aside={<small>blocks that outlived their owner</small>}>
      <OwnerTable
        rows={orphans}
        more={[{ name: 'Age', kind: 'number', cell: ({ age_seconds }) => duration(age_seconds) }]}
      />
    </Card>
  );

const TREND_COLUMNS: Column<Trend>[] = [
  { name: 'Memory', kind: 'grow', cell: ({ name }) => <code>{name}</code> },
  { name: 'Verdict', cell: ({ verdict }) => <Badge tone={VERDICTS[verdict].tone}>{verdict.replace('_', ' ')}</Badge> },
  {
    name: 'Growth a call',
    kind: 'number',
    cell: ({ bytes_per_iteration: growth }) => figure(growth, bytes),
  },
  {
    name: 'Judged over',
    kind: 'number optional',
    cell: ({ observed_iterations: calls }) => figure(calls || null, () => plural(calls, 'call')),
  },
];

export const Trends = ({ trends }: Pick<LeakReport, 'trends'>) => (
  <Card title="Trends">
    <Table columns={TREND_COLUMNS} rows={trends} />
  </Card>
);
