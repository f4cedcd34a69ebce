import { useRef, useState } from 'preact/hooks';
import type { Pipeline } from '#client';
import { GraphTab } from '../graph/tab.js';
import { clock, count } from '../kit/format.js';
import { useLoad } from '../kit/load.js';
import { Device, Notice, Pending } from '../kit/parts.js';
import { pipelineLink, useTitle } from '../kit/route.js';
import { extend, type History } from '../performance/history.js';
import { PerformanceTab } from '../performance/tab.js';
import { type Files, PreviewTab } from '../preview/tab.js';
import { specOf, SpecTab } from './spec.js';
import { sourceOf, State } from './summary.js';

const TABS = { '': 'Graph', preview: 'Preview', performance: 'Performance', spec: 'Spec' };

interface Watched {
  /** The same object until the pipeline changes, so that views keep what they worked out from it. */
  pipeline: Pipeline;
  /** Changes with the spec. */
  version: string;
  history: History;
  replacedAt?: number;
}

function useWatched(name: string) {
  const kept = useRef<Watched | undefined>(undefined);
  return useLoad(
    async (client, call) => {
      const [pipeline, stats] = await Promise.all([client.get(name, call), client.stats(name, call)]);
      const before = kept.current;
      const version = JSON.stringify(specOf(pipeline));
      const isSame = before?.version === version;
      return (kept.current = {
        pipeline: isSame && JSON.stringify(before.pipeline) === JSON.stringify(pipeline) ? before.pipeline : pipeline,
        version,
        history: extend(isSame ? before.history : undefined, stats),
        replacedAt: before && !isSame ? Date.now() / 1000 : before?.replacedAt,
      });
    },
    [name],
    1000,
  );
}

export function PipelinePage({ name, tab, query }: { name: string; tab: string; query: URLSearchParams }) {
  useTitle(name);
  const watched = useWatched(name);
  // Here, so that they outlast a look at another tab.
  const [files, setFiles] = useState<Files>(new Map());
  if (watched.error?.code === 'pipeline_not_found') {
    return (
      <Notice tone="warn" title={watched.data ? `${name} was deleted` : `There is no pipeline ${name}`}>
        {watched.data ? 'It shows here again if it is stored again.' : watched.error.detail}{' '}
        <a href="#/">All pipelines</a>
      </Notice>
    );
  }
  if (!watched.data) return <Pending {...watched} />;

  const { pipeline, version, history, replacedAt } = watched.data;
  const current = Object.hasOwn(TABS, tab) ? tab : '';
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
        {Object.entries(TABS).map(([path, label]) => (
          <a href={pipelineLink(name, path)} aria-current={path === current && 'page'}>
            {label}
          </a>
        ))}
      </nav>
      {replacedAt && <Notice tone="info" title={`Replaced at ${clock(replacedAt)}. This is the new version.`} />}
      {current === '' && <GraphTab pipeline={pipeline} stats={history.stats} selected={query.get('node')} />}
      {current === 'preview' && (
        <PreviewTab
          key={version}
          pipeline={pipeline}
          files={files}
          onFiles={setFiles}
          sample={Number(query.get('sample')) || 0}
        />
      )}
      {current === 'performance' && <PerformanceTab pipeline={pipeline} history={history} />}
      {current === 'spec' && <SpecTab pipeline={pipeline} />}
    </>
  );
}
