import { useState } from 'preact/hooks';
import type { Pipeline } from '#client';
import { GraphTab } from '../graph/tab.js';
import { clock, count } from '../kit/format.js';
import { useLoad } from '../kit/load.js';
import { Device, Notice, Pending } from '../kit/parts.js';
import { pipelineLink, useTitle } from '../kit/route.js';
import { liveInputOf, readerOf, sourceOf } from '../kit/spec.js';
import { extend, type History, verdictNow } from '../performance/history.js';
import { Headline, PerformanceTab } from '../performance/tab.js';
import { type Files, PreviewTab } from '../preview/tab.js';
import { DatasetTab } from './dataset.js';
import { RevisionsTab, shortRevision } from './revisions.js';
import { SpecTab } from './spec.js';
import { State } from './state.js';
import { Usage } from './usage.js';

const MAX_REMEMBERED = 16;

interface Watched {
  /** The same object until the pipeline changes, so that views keep what they worked out from it. */
  pipeline: Pipeline;
  history: History;
  replacedAt?: number;
}

/** The pipelines that were opened last, so that their charts outlast a look at another view. */
const remembered = new Map<string, Watched>();

function remember(watched: Watched): Watched {
  remembered.delete(watched.pipeline.name);
  remembered.set(watched.pipeline.name, watched);
  for (const name of [...remembered.keys()].slice(0, -MAX_REMEMBERED)) remembered.delete(name);
  return watched;
}

function useWatched(name: string) {
  return useLoad(
    async (client, call) => {
      const [pipeline, stats] = await Promise.all([client.get(name, call), client.stats(name, call)]);
      const before = remembered.get(name);
      const isSame = before?.pipeline.revision === pipeline.revision;
      return remember({
        pipeline: isSame && JSON.stringify(before.pipeline) === JSON.stringify(pipeline) ? before.pipeline : pipeline,
        history: extend(isSame ? before.history : undefined, stats),
        replacedAt: before && !isSame ? Date.now() / 1000 : before?.replacedAt,
      });
    },
    [name],
    1000,
  );
}

/** By their paths. A live input takes no lone sample, so it has no preview. */
const tabsOf = (pipeline: Pipeline) => ({
  '': 'Overview',
  ...(!liveInputOf(pipeline) && { preview: 'Preview' }),
  performance: 'Performance',
  ...(readerOf(pipeline) && { dataset: 'Dataset' }),
  spec: 'Spec',
  revisions: 'Revisions',
});

/** The server gives the same code for a name that is unknown and for a stored spec that did not load. */
function Missing({ name, wasSeen, detail }: { name: string; wasSeen: boolean; detail: string }) {
  const list = useLoad((client, call) => client.list(call), [detail]);
  if (!list.data) return <Pending {...list} />;
  const reason = list.data.unloaded?.find((each) => each.name === name)?.reason;
  const [tone, title, text] = reason
    ? (['bad', `${name} is stored, but did not load`, `Its calls fail until the spec is replaced. ${reason}`] as const)
    : wasSeen
      ? (['warn', `${name} was deleted`, 'It shows here again if it is stored again.'] as const)
      : (['warn', `There is no pipeline ${name}`, detail] as const);
  return (
    <Notice tone={tone} title={title}>
      {text} <a href="#/">All pipelines</a>
    </Notice>
  );
}

export function PipelinePage({ name, tab, query }: { name: string; tab: string; query: URLSearchParams }) {
  useTitle(name);
  const watched = useWatched(name);
  // Here, so that they outlast a look at another tab.
  const [files, setFiles] = useState<Files>(new Map());
  if (watched.error?.code === 'pipeline_not_found') {
    return <Missing name={name} wasSeen={watched.data !== undefined} detail={watched.error.detail} />;
  }
  if (!watched.data) return <Pending {...watched} />;

  const { pipeline, history, replacedAt } = watched.data;
  const { stats } = history;
  const tabs = tabsOf(pipeline);
  const current = Object.hasOwn(tabs, tab) ? tab : '';
  const verdict = verdictNow(pipeline, history);
  return (
    <>
      <Pending {...watched} />
      <div class="heading">
        <h1>{name}</h1>
        <State pipeline={pipeline} history={history} />
        <Device name={pipeline.plan.device} />
        <small class="grow">
          {sourceOf(pipeline)} · batches of up to {count(pipeline.batch_size)}
          {history.recent?.samples ? ` · ${count(history.recent.samples)} samples/s` : ''}
        </small>
      </div>
      <nav class="tabs" aria-label="Views">
        {Object.entries(tabs).map(([path, label]) => (
          <a href={pipelineLink(name, path)} aria-current={path === current && 'page'}>
            {label}
          </a>
        ))}
      </nav>
      {replacedAt && (
        <Notice
          tone="info"
          title={`Replaced by revision ${shortRevision(pipeline.revision)}, as seen at ${clock(replacedAt)}`}
        />
      )}
      {(current === 'performance' || verdict?.side === 'failures') && <Headline verdict={verdict} />}
      {current === '' && (
        <>
          {pipeline.description && <p>{pipeline.description.replace(/\s+/g, ' ')}</p>}
          <Usage pipeline={pipeline} />
          <GraphTab pipeline={pipeline} stats={stats} selected={query.get('node')} />
        </>
      )}
      {current === 'preview' && (
        <PreviewTab
          key={pipeline.revision}
          pipeline={pipeline}
          files={files}
          onFiles={setFiles}
          sample={Number(query.get('sample')) || 0}
        />
      )}
      {current === 'performance' && <PerformanceTab pipeline={pipeline} history={history} />}
      {current === 'dataset' && <DatasetTab pipeline={pipeline} stats={stats} />}
      {current === 'spec' && <SpecTab pipeline={pipeline} />}
      {current === 'revisions' && <RevisionsTab pipeline={pipeline} selected={query.get('revision')} />}
    </>
  );
}
