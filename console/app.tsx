import type { Readiness } from '#client';
import { isAway, type Loaded, useLoad } from './kit/load.js';
import { Notice } from './kit/parts.js';
import { useRoute } from './kit/route.js';
import { BASE, SessionContext, useNewSession, useSession } from './kit/session.js';
import { TokenForm } from './kit/token-form.js';
import { MemoryPage } from './memory/page.js';
import { OperatorsPage } from './operators.js';
import { PipelinePage } from './pipelines/page.js';
import { PipelineList } from './pipelines/list.js';

function hardwareOf({ gpus, simd }: Readiness): string {
  return gpus[0] ? `${gpus.length > 1 ? `${gpus.length} × ` : ''}${gpus[0].name}` : `CPU, ${simd}`;
}

function TopBar({ section, ready: { data, error } }: { section: string; ready: Loaded<Readiness> }) {
  const { hasToken, isRefused, setToken } = useSession();
  return (
    <header class="top">
      <a class="brand" href="#/">
        Headrace
      </a>
      <nav aria-label="Sections">
        <a href="#/" aria-current={section !== 'memory' && section !== 'operators' && 'page'}>
          Pipelines
        </a>
        <a href="#/memory" aria-current={section === 'memory' && 'page'}>
          Memory
        </a>
        <a href="#/operators" aria-current={section === 'operators' && 'page'}>
          Operators
        </a>
        <a href={`${BASE}/docs`}>API</a>
      </nav>
      {data && (
        <small class={`server ${error ? 'bad' : 'good'}`} title={data.no_gpu_reason}>
          {hardwareOf(data)} · v{data.version}
        </small>
      )}
      {hasToken && !isRefused && <button onClick={() => setToken('')}>Forget token</button>}
    </header>
  );
}

function Gate() {
  const { hasToken } = useSession();
  return (
    <TokenForm title="This server needs a token" check={(client) => client.list()}>
      <p>
        Give one of its <code>HEADRACE_API_TOKENS</code>, or of its <code>HEADRACE_ADMIN_TOKENS</code> to see memory
        too.
      </p>
      {hasToken && <p>It no longer accepts the token that this tab had.</p>}
    </TokenForm>
  );
}

function Shell() {
  const { isRefused } = useSession();
  const { path, query } = useRoute();
  const [section = '', name, tab = ''] = path;
  const ready = useLoad((client, call) => client.ready(call), [], 2000);
  const { error } = ready;

  const view = () => {
    if (isRefused) return <Gate />;
    if (section === 'memory') return <MemoryPage query={query} />;
    if (section === 'operators') return <OperatorsPage name={name} />;
    if (section === 'pipelines' && name) return <PipelinePage key={name} name={name} tab={tab} query={query} />;
    return <PipelineList query={query} />;
  };
  return (
    <>
      <TopBar section={section} ready={ready} />
      <main class={error ? 'stale' : undefined}>
        {error && (
          <Notice tone="bad" title={isAway(error) ? 'The server is unreachable' : 'The server is not ready'}>
            {isAway(error)
              ? 'This is the last that it said. The page goes on by itself once it is back.'
              : error.detail}
          </Notice>
        )}
        {view()}
      </main>
    </>
  );
}

export const App = () => (
  <SessionContext.Provider value={useNewSession()}>
    <Shell />
  </SessionContext.Provider>
);
