import { useState } from 'preact/hooks';
import type { Client, Pipeline } from '#client';
import { differencesBetween } from '../../src/spec/differences.js';
import { inlineJson } from '../kit/format.js';
import { useAction, useLoad } from '../kit/load.js';
import { Badge, Card, type Column, Failure, Pending, Table } from '../kit/parts.js';
import { pipelineLink } from '../kit/route.js';

type Revision = Awaited<ReturnType<Client['revisions']>>['revisions'][number];

export const shortRevision = (revision: string) => revision.slice(0, 8);

function Differences({ from, to }: { from: Pipeline; to: Pipeline }) {
  const found = differencesBetween(from, to);
  if (found.length === 0) return <p class="empty">The two differ only in the order of their nodes or fields.</p>;
  return (
    <div class="differences">
      {found.map(({ path, from, to }) => (
        <div>
          <code>{path}</code>
          {from !== undefined && <del class="bad">{inlineJson(from)}</del>}
          {to !== undefined && <ins class="good">{inlineJson(to)}</ins>}
        </div>
      ))}
    </div>
  );
}

/** What promoting `revision` would change, and the button that does so. */
function Comparison({ pipeline, revision, verb }: { pipeline: Pipeline; revision: string; verb: string }) {
  const { name } = pipeline;
  const other = useLoad((client, call) => client.get(`${name}@${revision}`, call), []);
  const [isAsking, setAsking] = useState(false);
  const promotion = useAction();
  // If someone else has changed the pipeline meanwhile, these are not the differences that would take effect.
  const headers = { 'if-match': `"${pipeline.revision}"` };
  const promote = () =>
    promotion.run((client) =>
      client.request('POST', `/v1/pipelines/${name}/revisions/${revision}/promote`, { headers }),
    );
  const button = (
    <button disabled={!other.data || isAsking} onClick={() => setAsking(true)}>
      {verb}…
    </button>
  );
  return (
    <Card title={`From the current revision to ${shortRevision(revision)}`} aside={button}>
      {isAsking && (
        <div class="row inset">
          <span class="grow">New calls will run this revision.</span>
          <button onClick={() => setAsking(false)}>Cancel</button>
          <button class="primary" aria-busy={promotion.isLoading || promotion.data !== undefined} onClick={promote}>
            {verb} now
          </button>
        </div>
      )}
      {promotion.error && <Failure error={promotion.error} />}
      <Pending {...other} />
      {other.data && <Differences from={pipeline} to={other.data} />}
    </Card>
  );
}

export function RevisionsTab({ pipeline, selected }: { pipeline: Pipeline; selected: string | null }) {
  const { name } = pipeline;
  const loaded = useLoad((client, call) => client.revisions(name, call), [pipeline.revision], 5000);
  if (!loaded.data) return <Pending {...loaded} />;

  const { revisions } = loaded.data;
  const current = revisions.find(({ revision }) => revision === pipeline.revision);
  // The server loads a revision that is asked for, so none is compared unless it is chosen.
  const chosen = revisions.find((each) => each !== current && each.revision === selected);
  const columns: Column<Revision>[] = [
    {
      name: 'Revision',
      cell: (each) => {
        const hash = <code title={each.revision}>{shortRevision(each.revision)}</code>;
        const link = pipelineLink(name, 'revisions', { revision: each.revision });
        return each === current ? (
          hash
        ) : (
          <a href={link} aria-current={each === chosen}>
            {hash}
          </a>
        );
      },
    },
    { name: 'Stored', kind: 'grow', cell: ({ created }) => new Date(created).toLocaleString() },
    { name: 'State', cell: (each) => each === current && <Badge tone="good">current</Badge> },
  ];
  const verb = chosen && current && chosen.created > current.created ? 'Roll out' : 'Roll back';
  return (
    <div class="split even">
      <Card title="Revisions" aside={<small>the newest first</small>}>
        <Table columns={columns} rows={revisions} keyOf={({ revision }) => revision} />
      </Card>
      {chosen ? (
        <Comparison
          key={pipeline.revision + chosen.revision}
          pipeline={pipeline}
          revision={chosen.revision}
          verb={verb}
        />
      ) : (
        <p class="empty">
          {revisions.length > 1
            ? 'Choose a revision to compare it with the current one.'
            : 'Each spec that is stored under this name adds a revision.'}
        </p>
      )}
    </div>
  );
}
