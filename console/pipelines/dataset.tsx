import { useState } from 'preact/hooks';
import type { Pipeline, Stats } from '#client';
import { count, figure, plural, sum } from '../kit/format.js';
import { useAction } from '../kit/load.js';
import { Card, type Column, Failure, Table, Tile } from '../kit/parts.js';

type Dataset = NonNullable<Pipeline['dataset']>;

const MAX_CLASSES = 200;

const PASSED_OVER_COLUMNS: Column<Dataset['passed_over'][number]>[] = [
  { name: 'Number', kind: 'number', cell: (group) => count(group.count) },
  {
    name: 'Reason, and the first names',
    kind: 'grow',
    cell: ({ reason, examples }) => [
      reason,
      examples.map((name) => (
        <div>
          <code class="faint">{name}</code>
        </div>
      )),
    ],
  },
];

function Classes({ classes }: { classes: string[] }) {
  const [filter, setFilter] = useState('');
  const wanted = filter.trim().toLowerCase();
  const found = [...classes.entries()].filter(
    ([label, name]) => name !== '' && (name.toLowerCase().includes(wanted) || String(label) === wanted),
  );
  const search = (
    <input
      type="search"
      aria-label="Find a class"
      placeholder="Name or label"
      onInput={({ currentTarget }) => setFilter(currentTarget.value)}
    />
  );
  return (
    <Card title="Classes" aside={search}>
      <ul class="classes">
        {found.slice(0, MAX_CLASSES).map(([label, name]) => (
          <li>
            <span class="faint">{label}</span> <b>{name}</b>
          </li>
        ))}
      </ul>
      {found.length > MAX_CLASSES && <p class="empty">and {count(found.length - MAX_CLASSES)} more</p>}
      {found.length === 0 && <p class="empty">No class has that name or label.</p>}
    </Card>
  );
}

export function DatasetTab({ pipeline: { name, dataset }, stats }: { pipeline: Pipeline; stats: Stats }) {
  const indexing = useAction();
  const left = stats.reader?.files_to_index ?? 0;
  const { classes, passed_over: passedOver = [] } = dataset ?? {};
  return (
    <>
      {indexing.error && <Failure error={indexing.error} />}
      <div class="tiles">
        <Tile label="Files" value={figure(dataset?.files)} note={dataset ? 'in the last listing' : 'not listed yet'} />
        <Tile
          label="Samples"
          value={figure(dataset?.samples)}
          note={dataset?.samples === undefined ? 'not counted yet' : 'in an epoch, over all shards'}
        />
        <Tile label="Classes" value={figure(classes?.filter(Boolean).length)} note="that the listing names" />
        <Tile
          label="Passed over"
          value={figure(dataset && sum(passedOver.map((group) => group.count)))}
          note="and never read"
        />
      </div>
      <div class="row">
        <button aria-busy={indexing.isLoading} onClick={() => indexing.run((client) => client.index(name))}>
          Count the samples
        </button>
        <small>{left > 0 ? `${plural(left, 'file')} to go` : 'This may have to open every shard or video.'}</small>
      </div>
      {dataset && (
        <div class="split even">
          {classes && <Classes classes={classes} />}
          <Card title="What the listing passed over">
            {passedOver.length > 0 ? (
              <Table columns={PASSED_OVER_COLUMNS} rows={passedOver} />
            ) : (
              <p class="empty">Nothing was left out.</p>
            )}
          </Card>
        </div>
      )}
    </>
  );
}
