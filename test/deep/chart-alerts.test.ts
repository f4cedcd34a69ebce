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
const failures = (cause: string, pipeline = 'a') =>
  `headrace_call_failures_total{pipeline="${pipeline}",transport="websocket",cause="${cause}"}`;

/** `total` calls a minute, of which `slow` take 2.5 to 10 s, and the others under 1 s. */
function calls(pipeline: string, total: number, slow = 0, transport = 'websocket'): Record<string, string> {
  const series = (part: string, more = '') =>
    `headrace_call_duration_seconds_${part}{pipeline="${pipeline}",transport="${transport}"${more}}`;
  const buckets = Object.entries({ 1: total - slow, 2.5: total - slow, 10: total, '+Inf': total });
  return Object.fromEntries([
    [series('count'), `0+${total}x60`],
    ...buckets.map(([le, count]): [string, string] => [series('bucket', `,le="${le}"`), `0+${count}x60`]),
  ]);
}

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
  ...calls('a', 60_000, 300),
  ...calls('b', 100),
  [failures('bad_samples')]: '0+600x60',
};
/** An alert that fires is its name, and then its pipeline and cause if it has those. */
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
  [{ [failures('internal')]: '0+1x60' }, ['HeadraceInternalErrors']],
  // One alone, seven minutes ago; and one long ago.
  [{ [failures('internal')]: '_x53 1+0x7' }, ['HeadraceInternalErrors']],
  [{ [failures('internal')]: '1+0x60' }, []],
  // A small pipeline's trouble must show beside a large one that is well.
  [{ [failures('bad_samples', 'b')]: '0+6x60' }, ['HeadracePipelineFailing b bad_samples']],
  [{ [failures('overloaded')]: '0+6000x60' }, ['HeadracePipelineFailing a overloaded']],
  [{ [failures('bad_samples', 'b')]: '0+4x60' }, []],
  [{ [failures('cancelled', 'b')]: '0+50x60' }, []],
  [calls('b', 100, 2), ['HeadracePipelineSlow b']],
  [calls('b', 100, 100, 'reader'), []],
  [{ 'headrace_longest_step_seconds{}': '200+0x60' }, ['HeadraceSlowStep']],
  [{ 'headrace_unloaded_pipelines{}': '1+0x60' }, ['HeadracePipelineNotLoaded']],
];

const hourWith = (changes: Record<string, string>) => ({
  interval: '1m',
  input_series: Object.entries({ ...HEALTHY, ...changes }).map(([series, values]) => ({
    series: series.replace('{', '{namespace="ml",job="web-headrace",pod="p",'),
    values,
  })),
});

function labelsOf(alert: string): string {
  const names = ['alertname', 'pipeline', 'cause'];
  const pairs = alert.split(' ').map((value, at) => `${names[at]}="${value}"`);
  return `{${pairs.join()}}`;
}

t.same(
  new Set(CASES.flatMap(([, firing]) => firing.map((alert) => alert.split(' ')[0]))),
  new Set(rules.groups.flatMap((group) => group.rules.map(({ alert }) => alert))),
  'each alert has a case',
);
promtool('check', 'alerts.json', rules);
promtool('test', 'cases.json', {
  rule_files: ['alerts.json'],
  tests: CASES.map(([changes, firing]) => ({
    ...hourWith(changes),
    promql_expr_test: [
      {
        expr: 'count by (alertname, pipeline, cause) (ALERTS{alertstate="firing"})',
        eval_time: '1h',
        exp_samples: firing.map((alert) => ({ labels: labelsOf(alert), value: 1 })),
      },
    ],
  })),
});

const strict = render({
  ...EVERYTHING,
  monitoring: { ...EVERYTHING.monitoring, alerts: { enabled: true, failurePercent: 0.5, latencySeconds: 0.25 } },
});
t.match(JSON.stringify(strict.find('PrometheusRule')), /> 0\.5 \/ 100".*> 0\.25"/, 'the thresholds are values');

const queries = dashboardQueries(chart).map((query) => query.replaceAll('$__rate_interval', '1m'));
promtool('check', 'dashboard.json', {
  groups: [{ name: 'dashboard', rules: queries.map((expr, index) => ({ record: `query_${index}`, expr })) }],
});

const panel = (part: string) =>
  (queries.find((query) => query.includes(part)) ?? '').replaceAll('$pod', '.*').replaceAll('[1m]', '[5m]');
const expect = (expr: string, samples: Record<string, number>) => ({
  expr: `round(${expr}, 1 / 64)`,
  eval_time: '1h',
  exp_samples: Object.entries(samples).map(([labels, value]) => ({ labels: `{${labels}}`, value })),
});
promtool('test', 'panels.json', {
  tests: [
    {
      ...hourWith({ ...calls('a', 60_000), ...calls('b', 120, 120), [failures('bad_samples')]: '0+15000x60' }),
      promql_expr_test: [
        expect(panel('headrace_call_duration_seconds_count'), {
          'pipeline="a",transport="websocket"': 1000,
          'pipeline="b",transport="websocket"': 2,
        }),
        expect(panel('histogram_quantile(0.5,'), {
          'pipeline="a",transport="websocket"': 0.5,
          'pipeline="b",transport="websocket"': 6.25,
        }),
        expect(panel('headrace_call_failures_total'), { 'pipeline="a",cause="bad_samples"': 0.25 }),
      ],
    },
  ],
});
