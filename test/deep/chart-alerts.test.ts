import { execFileSync, spawnSync } from 'node:child_process';
import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { probe } from '../../scripts/setup/commands.js';
import { dashboardQueries, EVERYTHING, render, type Rules } from '../deploy/chart.js';

const cwd = t.testdir();

/** Unpacks Debian's package, since installing it would start a Prometheus server. */
function findPromtool(): string {
  if (probe(['promtool', '--version']) !== undefined) return 'promtool';
  execFileSync('apt-get', ['download', 'prometheus'], { cwd, stdio: 'pipe' });
  execFileSync('dpkg', ['--extract', ...readdirSync(cwd), 'debian'], { cwd });
  return join(cwd, 'debian/usr/bin/promtool');
}

const promtoolPath = findPromtool();
const chart = render(EVERYTHING);
const rules = chart.find('PrometheusRule')?.spec as Rules;

const promtool = (verb: string, name: string, content: object) => {
  writeFileSync(join(cwd, name), JSON.stringify(content));
  const { status, stdout, stderr } = spawnSync(promtoolPath, [verb, 'rules', name], { cwd, encoding: 'utf8' });
  t.equal(status, 0, name, { output: `${stdout}${stderr}` });
};

const REQUESTS = 'headrace_http_request_duration_seconds_count{route="/v1/pipelines/:name/run",status=';
const GROWTH = 'headrace_growth_bytes_per_iteration{trend="rss"}';
/** An hour of one pod, a value a minute, in promtool's notation. */
const HEALTHY = {
  'up{}': '1+0x60',
  'process_start_time_seconds{}': '5+0x60',
  'process_resident_memory_bytes{}': '1000000000+0x60',
  'headrace_leaking{}': '0+0x60',
  [GROWTH]: '0+0x60',
  'headrace_calls_total{pipeline="a"}': '0+60000x60',
  'headrace_pool_live_bytes{kind="host"}': '50+0x60',
  'headrace_pool_live_bytes{kind="pinned"}': '10+0x60',
  'headrace_pool_limit_bytes{kind="host"}': '100+0x60',
  'headrace_pool_limit_bytes{kind="pinned"}': '100+0x60',
  [`${REQUESTS}"200"}`]: '0+100x60',
  [`${REQUESTS}"429"}`]: '0+1x60',
  'headrace_longest_step_seconds{}': '1+0x60',
  'headrace_unloaded_pipelines{}': '0+0x60',
};
const CASES: [changes: Record<string, string>, firing: string[]][] = [
  [{}, []],
  [{ 'up{}': '0+0x60' }, ['HeadraceDown']],
  [{ 'process_start_time_seconds{}': '5+60x60' }, ['HeadraceRestarting']],
  [{ [GROWTH]: '1000+0x60' }, []],
  // At 1,000 calls a second, six hours lose 2 GB and 22 GB, and the limit is 16 GiB.
  [{ [GROWTH]: '100+0x60', 'headrace_leaking{}': '1+0x60' }, ['HeadraceLeaking']],
  [{ [GROWTH]: '1000+0x60', 'headrace_leaking{}': '1+0x60' }, ['HeadraceLeaking', 'HeadraceLeakTrend']],
  [{ 'headrace_pool_live_bytes{kind="pinned"}': '45+0x60' }, ['HeadracePoolNearBudget']],
  [{ [`${REQUESTS}"429"}`]: '0+10x60' }, ['HeadraceRefusingCalls']],
  [{ [`${REQUESTS}"500"}`]: '0+1x60' }, ['HeadraceInternalErrors']],
  [{ 'headrace_longest_step_seconds{}': '200+0x60' }, ['HeadraceSlowStep']],
  [{ 'headrace_unloaded_pipelines{}': '1+0x60' }, ['HeadracePipelineNotLoaded']],
];

t.same(
  new Set(CASES.flatMap(([, firing]) => firing)),
  new Set(rules.groups.flatMap((group) => group.rules.map(({ alert }) => alert))),
  'each alert has a case',
);
promtool('check', 'alerts.json', rules);
promtool('test', 'cases.json', {
  rule_files: ['alerts.json'],
  tests: CASES.map(([changes, firing]) => ({
    interval: '1m',
    input_series: Object.entries({ ...HEALTHY, ...changes }).map(([series, values]) => ({
      series: series.replace('{', '{namespace="ml",job="web-headrace",pod="p",'),
      values,
    })),
    promql_expr_test: [
      {
        expr: 'count by (alertname) (ALERTS{alertstate="firing"})',
        eval_time: '1h',
        exp_samples: firing.map((name) => ({ labels: `{alertname="${name}"}`, value: 1 })),
      },
    ],
  })),
});

const queries = dashboardQueries(chart).map((query) => query.replaceAll('$__rate_interval', '1m'));
promtool('check', 'dashboard.json', {
  groups: [{ name: 'dashboard', rules: queries.map((expr, index) => ({ record: `query_${index}`, expr })) }],
});
