import { useRef } from 'preact/hooks';
import type { Pipeline } from '#client';
import { count, duration, figure, plural } from '../kit/format.js';
import { useLoad } from '../kit/load.js';
import { Card, type Column, Device, Pending, Table } from '../kit/parts.js';
import { pipelineLink, replaceRoute, useTitle } from '../kit/route.js';
import { BASE, useSession } from '../kit/session.js';
import { sourceOf } from '../kit/spec.js';
import { extend, type History } from '../performance/history.js';
import { State } from './state.js';

/** Each row costs a request at every poll. */
const PAGE = 25;
const SPARK_POINTS = 30;

/** By the pipeline's name. */
type Histories = Map<string, History | undefined>;

function Spark({ history }: { history?: History }) {
  const values = history?.points.slice(-SPARK_POINTS).flatMap(({ rates }) => rates?.samples ?? []) ?? [];
  const top = Math.max(...values) || 1;
  const points = values.map((value, index) => `${SPARK_POINTS - values.length + index},${19 - (value / top) * 18}`);
  return (
    <svg class="spark" viewBox={`0 0 ${SPARK_POINTS - 1} 20`} preserveAspectRatio="none" aria-hidden="true">
      <polyline points={points.join(' ')} />
    </svg>
  );
}

function columnsOf(histories?: Histories): Column<Pipeline>[] {
  const cellOf = (read: (history: History) => number | undefined, format = count) => {
    return ({ name }: Pipeline) => {
      const history = histories?.get(name);
      return figure(history && read(history), format);
    };
  };
  const title = (pipeline: Pipeline) => (
    <>
      <a class="title" href={pipelineLink(pipeline.name)}>
        {pipeline.name}
      </a>
      <small>
        {plural(pipeline.nodes.length, 'node')} · {sourceOf(pipeline)}
      </small>
    </>
  );
  return [
    { name: 'Name', kind: 'grow', cell: title },
    { name: 'State', cell: (pipeline) => <State pipeline={pipeline} history={histories?.get(pipeline.name)} /> },
    { name: 'Device', kind: 'optional', cell: ({ plan }) => <Device name={plan.device} /> },
    { name: 'Last minute', kind: 'optional', cell: ({ name }) => <Spark history={histories?.get(name)} /> },
    { name: 'Samples/s', kind: 'number', cell: cellOf(({ recent }) => recent?.samples) },
    { name: 'Latency', kind: 'number optional', cell: cellOf(({ recent }) => recent?.median, duration) },
    { name: 'Streams', kind: 'number optional', cell: cellOf(({ stats }) => stats.streams) },
    { name: 'Failed calls', kind: 'number optional', cell: cellOf(({ stats }) => stats.failed_calls) },
    { name: 'Bad samples', kind: 'number optional', cell: cellOf(({ stats }) => stats.failed_samples) },
  ];
}

function FirstSteps() {
  const header = useSession().hasToken ? ' -H "Authorization: Bearer $HEADRACE_TOKEN"' : '';
  return (
    <section class="card gate wide">
      <h2>No pipelines yet</h2>
      <p>A pipeline is a JSON spec with a name. Store the example from the checkout, and it shows up here:</p>
      <pre>
        curl -X PUT{header} --data-binary @examples/classify.json {BASE}/v1/pipelines/classify
      </pre>
      <p>
        See the <a href="#/operators">operators</a> that a spec can use.
      </p>
    </section>
  );
}

export function PipelineList({ query }: { query: URLSearchParams }) {
  useTitle('Pipelines');
  // These are in the address, so that Back returns to them.
  const [filter, page] = [query.get('filter') ?? '', Math.floor(Number(query.get('page'))) || 0];
  const show = (filter: string, page = 0) => replaceRoute(`#/?${new URLSearchParams({ filter, page: String(page) })}`);
  const list = useLoad((client, call) => client.list(call), [], 2000);
  const { pipelines = [], unloaded = [] } = list.data ?? {};
  const matching = pipelines
    .filter(({ name }) => name.includes(filter.trim().toLowerCase()))
    .sort((a, b) => a.name.localeCompare(b.name));
  const pages = Math.ceil(matching.length / PAGE);
  const shownPage = Math.max(0, Math.min(page, pages - 1));
  const rows = matching.slice(shownPage * PAGE, (shownPage + 1) * PAGE);

  const kept = useRef<Histories>(new Map());
  const histories = useLoad(
    async (client, call) => {
      const ask = async ({ name }: Pipeline) => {
        const before = kept.current.get(name);
        // If the server is away, or the pipeline has gone since the list came, its row stays as it was.
        const stats = await client.stats(name, call).catch(() => undefined);
        return [name, stats ? extend(before, stats) : before] as const;
      };
      const entries = await Promise.all(rows.map(ask));
      call.signal.throwIfAborted();
      return (kept.current = new Map(entries));
    },
    [rows.map(({ name }) => name).join()],
    2000,
  );

  if (!list.data) return <Pending {...list} />;
  return (
    <>
      <Pending {...list} />
      <div class="heading">
        <h1>Pipelines</h1>
        <small class="grow">{pipelines.length}</small>
        {pipelines.length > 0 && (
          <input
            type="search"
            aria-label="Filter"
            placeholder="Filter by name"
            value={filter}
            onInput={({ currentTarget }) => show(currentTarget.value)}
          />
        )}
      </div>
      {pipelines.length === 0 ? (
        <FirstSteps />
      ) : (
        <div class="card pipelines">
          <Table columns={columnsOf(histories.data)} rows={rows} keyOf={({ name }) => name} />
          {rows.length === 0 && <p class="empty">No name has that in it.</p>}
        </div>
      )}
      {pages > 1 && (
        <div class="row">
          <button disabled={shownPage === 0} onClick={() => show(filter, shownPage - 1)}>
            Previous
          </button>
          <button disabled={shownPage === pages - 1} onClick={() => show(filter, shownPage + 1)}>
            Next
          </button>
          <small>
            Page {shownPage + 1} of {pages}
          </small>
        </div>
      )}
      {unloaded.length > 0 && (
        <Card title="Stored, but not loaded" aside={<small>Replace or delete each</small>}>
          <dl>
            {unloaded.map(({ name, reason }) => (
              <>
                <dt>
                  <code>{name}</code>
                </dt>
                <dd>{reason}</dd>
              </>
            ))}
          </dl>
        </Card>
      )}
    </>
  );
}
