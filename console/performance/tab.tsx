import type { Pipeline, Stats } from '#client';
import { isReader, type Verdict } from '../../src/stats/bottleneck.js';
import { Chart } from '../kit/chart.js';
import { bytes, count, duration, figure, percent, plural, sum } from '../kit/format.js';
import { Card, type Column, Device, Meter, Notice, Table, Tile } from '../kit/parts.js';
import { pipelineLink } from '../kit/route.js';
import { ownerOf } from '../kit/spec.js';
import { type History, lineOf, timesOf } from './history.js';
import { LiveStreams } from './live.js';

const TONES = { none: 'plain', producer: 'info', consumer: 'info', engine: 'warn', failures: 'bad' } as const;

export const Headline = ({ verdict }: { verdict?: Verdict }) => (
  <Notice tone={TONES[verdict?.side ?? 'none']} title={verdict?.title ?? 'Measuring'}>
    {verdict?.sentences.join(' ') ?? 'Rates need two readings.'}
  </Notice>
);

/** An input takes no time of its own, and all the readers' time is booked to the first of their outputs. */
const takesTime = (stage: Stats['stages'][number], _: number, all: Stats['stages']) =>
  isReader(stage) ? stage === all.find(isReader) : stage.op !== 'external_source';

function Stages({ name, stats }: { name: string; stats: Stats }) {
  const total = sum(stats.stages.map(({ seconds }) => seconds)) || 1;
  const links = (nodes: string[]) =>
    nodes.map((id, index) => [
      index > 0 && ' + ',
      <a href={pipelineLink(name, '', { node: ownerOf(id) })}>{ownerOf(id)}</a>,
    ]);
  const columns: Column<Stats['stages'][number]>[] = [
    { name: 'Step', kind: 'grow', cell: ({ nodes, op }) => [links(nodes), ' ', <code class="faint">{op}</code>] },
    { name: 'Device', kind: 'optional', cell: ({ device }) => <Device name={device} /> },
    {
      name: 'A sample',
      kind: 'number',
      cell: ({ seconds }) => figure(stats.samples ? seconds / stats.samples : null, duration),
    },
    {
      name: 'Share',
      kind: 'number',
      cell: ({ seconds }) => [
        <Meter shares={[seconds / total]} />,
        <span class="share">{percent(seconds / total)}</span>,
      ],
    },
  ];
  return (
    <Card title="Time by step" aside={<small>over {plural(stats.samples, 'sample')}</small>}>
      <Table columns={columns} rows={stats.stages.filter(takesTime)} />
      {stats.live && <p class="empty">Live media is decoded before these steps, and that is not timed.</p>}
    </Card>
  );
}

function Totals({ stats: { reader, gpus, last_failure: failure, ...stats } }: { stats: Stats }) {
  const facts = [
    ['Calls', `${count(stats.calls)}, of which ${count(stats.failed_calls)} failed`],
    ['Samples', `${count(stats.samples)}, of which ${count(stats.failed_samples)} failed`],
    ...(failure ? [[`Last failure, ${duration(Math.ceil(failure.seconds_ago))} ago`, failure.detail]] : []),
    ...(reader
      ? [
          [
            'Read',
            `${bytes(reader.bytes.storage)} from storage, ${bytes(reader.bytes.page_cache)} from the page cache, ${bytes(reader.bytes.remote)} remote`,
          ],
          ['Could not be read', count(reader.failures)],
          ['Reads tried again', count(reader.retries)],
          ['Files left to index', count(reader.files_to_index)],
        ]
      : []),
    ...gpus.map(({ index, compute, decoders }) => [
      `GPU ${index} now`,
      `${percent(compute)} compute, ${percent(decoders)} video engines`,
    ]),
  ];
  return (
    <Card title="Since it was loaded" aside={<small>{duration(stats.seconds.busy + stats.seconds.idle)} ago</small>}>
      <dl>{facts.map(([name, fact]) => [<dt>{name}</dt>, <dd>{fact}</dd>])}</dl>
    </Card>
  );
}

export function PerformanceTab({ pipeline, history }: { pipeline: Pipeline; history: History }) {
  const { stats, recent } = history;
  const times = timesOf(history);
  const line = lineOf.bind(undefined, history);
  const queues = stats.reader
    ? [line('Read ahead', 'loaded'), line('Ready', 'ready')]
    : [line('Fed', 'fed'), line('Unread responses', 'unsent')];
  const failures = [
    ...(stats.failed_samples > 0 ? [line('Bad samples/s', 'failedSamples', 1)] : []),
    ...(stats.failed_calls > 0 ? [line('Failed calls/s', 'failedCalls', 3)] : []),
  ];
  return (
    <>
      {stats.live && <LiveStreams live={stats.live} history={history} />}
      <div class="tiles">
        <Tile label="Samples a second" value={figure(recent?.samples)} note={`in ${figure(recent?.calls)} calls`} />
        <Tile
          label="Median latency"
          value={figure(recent?.median, duration)}
          note={`p99 ${figure(recent?.p99, duration)}`}
        />
        <Tile
          label="Calls in the engine"
          value={figure(recent?.inEngine)}
          note={`${plural(stats.streams, 'stream')} open`}
        />
        <Tile label="Engine busy" value={figure(recent?.busy, percent)} note="of the time" />
      </div>
      <div class="charts">
        <Chart title="Throughput" times={times} format={count} series={[line('Samples/s', 'samples'), ...failures]} />
        <Chart
          title="Latency of a call"
          times={times}
          format={duration}
          series={[line('Median', 'median'), line('p99', 'p99')]}
        />
        <Chart
          title="Queue depth"
          times={times}
          format={count}
          series={[line('In the engine', 'inEngine'), ...queues]}
        />
      </div>
      <div class="split">
        <Stages name={pipeline.name} stats={stats} />
        <Totals stats={stats} />
      </div>
    </>
  );
}
