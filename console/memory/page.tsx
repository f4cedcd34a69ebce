import type { ReleaseReport } from '#client';
import type { HistoryView } from '#src/memory/schemas.js';
import { bytes, plural, sum } from '../kit/format.js';
import { useAction, useLoad } from '../kit/load.js';
import { Failure, Notice, Pending, Tile } from '../kit/parts.js';
import { useTitle } from '../kit/route.js';
import { useSession } from '../kit/session.js';
import { TokenForm } from '../kit/token-form.js';
import { MemoryCharts } from './charts.js';
import { LeakVerdict, Orphans, Trends } from './leaks.js';
import { Owners, Pools } from './tables.js';

const SPANS = new Map([
  ['10m', 600],
  ['2h', 7200],
  ['24h', 86_400],
]);

function Released({ report }: { report: ReleaseReport }) {
  const { released_bytes, pool_bytes, rss_before_bytes, rss_bytes } = report;
  return (
    <Notice
      tone="info"
      title={released_bytes > 0 ? `${bytes(released_bytes)} went back to the system` : 'Nothing was unused'}
    >
      {bytes(pool_bytes)} came from the pools. Resident memory went from {bytes(rss_before_bytes)} to {bytes(rss_bytes)}
      .
    </Notice>
  );
}

export function MemoryPage({ query }: { query: URLSearchParams }) {
  useTitle('Memory');
  const { hasToken } = useSession();
  const seconds = SPANS.get(query.get('span') ?? '') ?? 600;
  const release = useAction<ReleaseReport>();
  const loaded = useLoad(
    async (client, call) => {
      const memory = await client.memory(call);
      const answer = await client.request('GET', '/v1/admin/memory/history', { ...call, query: { seconds } });
      const history = (await answer.json()) as HistoryView;
      return { memory, history, leaks: await client.leaks(call), time: Date.now() / 1000 };
    },
    [seconds, release.data],
    2000,
  );

  if (loaded.error?.code === 'forbidden' && hasToken) {
    return (
      <TokenForm title="Memory needs an admin token" check={(client) => client.memory()}>
        <p>
          This tab's token opens the pipelines only. Give one of the server's <code>HEADRACE_ADMIN_TOKENS</code>.
        </p>
      </TokenForm>
    );
  }
  if (!loaded.data) return <Pending {...loaded} />;

  const { memory, history, leaks, time } = loaded.data;
  const { process, pools, owners, gpus } = memory;
  const heaps = `${bytes(process.js_heap_used_bytes)} JavaScript, ${bytes(process.native_heap_used_bytes)} native`;
  return (
    <>
      <Pending {...loaded} />
      <div class="heading">
        <h1 class="grow">Memory</h1>
        <nav class="segments" aria-label="Span of the charts">
          {[...SPANS].map(([span, length]) => (
            <a href={`#/memory?span=${span}`} aria-current={length === seconds}>
              {span}
            </a>
          ))}
        </nav>
        <button
          class="primary"
          aria-busy={release.isLoading}
          title="Calls under way are left alone"
          onClick={() => release.run((client) => client.release())}
        >
          Release unused
        </button>
      </div>
      <div role="status">{release.data && <Released report={release.data} />}</div>
      {release.error && <Failure error={release.error} />}
      <LeakVerdict leaks={leaks} />
      <Orphans orphans={leaks.orphans} />
      <div class="tiles">
        <Tile label="Resident" value={bytes(process.rss_bytes)} note={`of ${bytes(process.limit_bytes)}`} />
        <Tile
          label="Pools, in use"
          value={bytes(sum(pools.map((pool) => pool.live_bytes)))}
          note={`in ${plural(sum(owners.map(({ blocks }) => blocks)), 'block')}`}
        />
        <Tile
          label="Pools, cached"
          value={bytes(sum(pools.map((pool) => pool.cached_bytes)))}
          note="kept for the next call"
        />
        <Tile label="Heaps" value={bytes(process.js_heap_used_bytes + process.native_heap_used_bytes)} note={heaps} />
        {gpus.map(({ index, used_bytes, total_bytes }) => (
          <Tile label={`GPU ${index}`} value={bytes(used_bytes)} note={`of ${bytes(total_bytes)}, all processes`} />
        ))}
      </div>
      <MemoryCharts memory={memory} history={history} time={time} />
      <div class="split even">
        <div class="stack">
          <Pools pools={pools} />
          <Trends trends={leaks.trends} />
        </div>
        <Owners owners={owners} />
      </div>
    </>
  );
}
