import { readFileSync } from 'node:fs';
import t from 'tap';
import { parse } from 'yaml';
import { Tokens } from '../../src/access/tokens.js';
import { loadAddon } from '../../src/addon/load.js';
import { version } from '../../src/base/files.js';
import { loadSettings, settingList } from '../../src/settings.js';
import { png } from '../support/inputs.js';
import { serveData } from '../support/readers.js';
import { dashboardQueries, EVERYTHING, helm, mountTokens, PROFILES, render } from './chart.js';
import { lastOf, stage, variables } from './dockerfile.js';

const MI = 2 ** 20;
const firstValuesIn = (page: string) => /```yaml\n(.*?)```/s.exec(readFileSync(page, 'utf8'))?.[1] ?? '';
const full = render({ ...EVERYTHING, autoscaling: { enabled: true } });

t.test('each profile passes lint, and gives the server valid settings', async (t) => {
  const [gpu, cpu, perNode] = PROFILES.map((profile) => {
    t.match(helm(['lint', '--strict', 'helm', '-f', profile]), '0 chart(s) failed');
    const chart = render({}, profile);
    return { ...chart, settings: loadSettings(chart.env) };
  });
  const budget = (limitMi: number, outsideMi: number) => Math.floor(0.9 * (limitMi - outsideMi)) * MI;
  t.match(gpu, {
    settings: { device: 'gpu', threads: 8, hostMemoryLimit: budget(16384, 300 + 512 + 1024), sharedMemory: false },
    pod: { containers: [{ image: `headrace:${version}-gpu`, resources: { limits: { 'nvidia.com/gpu': 1 } } }] },
  });
  t.match(gpu?.settings, { store: 'kubernetes', storeNamespace: 'ml', storeGroup: 'web-headrace' });
  t.match(gpu, { settings: { grpcPort: 8001 }, pod: { containers: [{ ports: [{}, { containerPort: 8001 }] }] } });
  t.match(gpu?.find('Service')?.spec, { ports: [{ port: 8000 }, { name: 'grpc', port: 8001, targetPort: 'grpc' }] });
  t.same(gpu?.settings.dataRoots, [], 'no data root unless one is named');
  t.match(cpu?.settings, { device: 'cpu', threads: 4, hostMemoryLimit: budget(4096, 300 + 512) });
  t.notMatch(JSON.stringify(cpu?.pod), /nvidia|-gpu/i);
  t.match(perNode, {
    settings: { sharedMemory: true },
    pod: { hostIPC: true },
    env: { NVIDIA_VISIBLE_DEVICES: 'all' },
  });
  t.match(perNode?.find('Service'), { spec: { internalTrafficPolicy: 'Local' } });
  t.notMatch(JSON.stringify(perNode?.pod.containers), 'nvidia.com/gpu', 'the cards stay free for the clients');
});

t.test("the guide's values give the image, the pipeline and the token that it uses", async (t) => {
  const chart = render(parse(firstValuesIn('docs/guides/deploy.md')) as object);
  t.match(chart.pod, { containers: [{ image: `REGISTRY/headrace:${version}-gpu` }] });
  t.ok(chart.find('ConfigMap', 'web-headrace.thumbnails'));
  t.ok(chart.find('Secret', 'web-headrace')?.data?.['run-tokens']);
});

t.test('the options reach the server', async (t) => {
  t.hasStrict(loadSettings(full.env), {
    maxPixels: 2 ** 27,
    dataRoots: ['/data/photos', 's3://bucket'],
    tlsKey: '/etc/headrace/tls/tls.key',
  });
  t.match(full.find('ServiceMonitor')?.spec, {
    endpoints: [{ scheme: 'https', authorization: { credentials: { name: 'web-headrace', key: 'metrics-token' } } }],
  });
  t.same(JSON.parse(full.find('ConfigMap', 'web-headrace.classify')?.data?.['pipeline.json'] ?? ''), {
    format: 1,
    spec: JSON.parse(EVERYTHING.pipelines.classify) as object,
  });

  const resources = { limits: { cpu: null, memory: '2.5G' }, requests: { cpu: '1500m' } };
  const { ingress, gateway } = EVERYTHING;
  const stateVolume = { hostPath: { path: '/var/lib/headrace' } };
  const open = render({ auth: { enabled: false }, gpu: { enabled: false }, ingress, gateway, resources, stateVolume });
  t.has(open.pod.volumes, [stateVolume]);
  t.hasStrict(loadSettings(open.env), {
    threads: 2,
    hostMemoryLimit: 1414 * MI,
    allowedHosts: [
      'web-headrace.ml',
      'web-headrace.ml.svc',
      'web-headrace.ml.svc.cluster.local',
      'headrace.example.com',
      'grpc.example.com',
      'a.example.com',
      'b.example.com',
    ],
  });
});

t.test("each of the Secret's tokens has its own role", async (t) => {
  const tokens = Tokens.load(loadSettings(mountTokens(full.pod, full.find('Secret')?.data, t.testdir())));
  const roles = { 'api-tokens': 'api', 'admin-tokens': 'admin', 'run-tokens': 'run', 'metrics-token': 'metrics' };
  for (const [key, role] of Object.entries(roles)) {
    t.has(tokens?.check({ authorization: `Bearer ${full.secret(key)}` }, 'metrics'), { role });
  }

  const { pod } = render({ auth: { existingSecret: 'theirs', existingKeys: ['run-tokens'] } });
  const items = ['api-tokens', 'run-tokens'].map((key) => ({ key, path: key }));
  t.strictSame(pod.volumes?.[1]?.secret, { secretName: 'theirs', items }, 'only keys that must exist are mounted');
  t.has(
    pod.containers[0]?.env?.find(({ name }) => name === 'HEADRACE_ADMIN_TOKENS'),
    { valueFrom: { secretKeyRef: { name: 'theirs', key: 'admin-tokens', optional: true } } },
  );
});

t.test('features keep their order through the chart', async (t) => {
  const specWith = (features: object) => ({
    name: 'other',
    seed: 2 ** 53 - 1,
    nodes: [{ id: 'r', op: 'readers.tfrecord', args: { path: 'a', features } }, { id: 'plain' }],
    outputs: [{ name: 'label', from: 'r' }],
  });
  const mapped = specWith({ label: { dtype: 'int64' }, id: { dtype: 'int64' } });
  const listed = specWith(['label', 'id'].map((name) => ({ name, dtype: 'int64' })));
  const saved = `\ufeff${JSON.stringify(mapped, null, '\t').replaceAll('\n', '\r\n')}\r\n`;
  const { find } = render({ pipelines: { text: saved, list: listed } });
  const stored = (name: string) =>
    (JSON.parse(find('ConfigMap', `web-headrace.${name}`)?.data?.['pipeline.json'] ?? '') as { spec: object }).spec;
  t.equal(JSON.stringify(stored('text')), JSON.stringify({ ...mapped, name: 'text' }));
  t.strictSame(stored('list'), { ...listed, name: 'list' });
  t.throws(() => render({ pipelines: { a: mapped } }), /pipelines.a has the features of node r as a map/);
});

t.test('the chart and the image agree', async (t) => {
  const image = stage('gpu');
  t.match(full.pod, {
    enableServiceLinks: false,
    securityContext: { runAsUser: parseInt(lastOf('USER', image)) },
    containers: [{ command: undefined, volumeMounts: [{ mountPath: lastOf('VOLUME', image) }] }],
  });
  t.match(lastOf('ENTRYPOINT', image), /^\["tini",/, 'the server is not process 1, which cannot kill itself');
  const env = variables('ENV', image);
  t.match(env.NVIDIA_DRIVER_CAPABILITIES, /\bvideo\b/);
  t.equal(loadSettings({ ...env, HEADRACE_API_TOKENS: 'a' }).stateDir, full.env.HEADRACE_STATE_DIR);
});

t.test('every setting is either derived by the chart or allowed in `settings`', async (t) => {
  const schema = JSON.parse(readFileSync('helm/values.schema.json', 'utf8')) as {
    properties: { settings: { propertyNames: { enum: string[] } } };
  };
  const allowed = schema.properties.settings.propertyNames.enum;
  // Secrets go in extraEnv, not in values.
  const derived = [...Object.keys(full.env), 'HEADRACE_ALLOW_UNAUTHENTICATED'];
  const missing = settingList.filter(
    ({ key, variable }) => !/Tokens(File)?$/.test(key) && !allowed.includes(key) && !derived.includes(variable),
  );
  t.same(
    missing.map(({ key }) => key),
    [],
    'helm/values.schema.json lists each new setting',
  );
  const { env } = render({
    settings: Object.fromEntries(allowed.map((key) => [key, /(Hosts|Origins|Roots)$/.test(key) ? ['a'] : '1Gi'])),
  });
  const known = settingList.map(({ variable }) => variable);
  t.same(
    Object.keys(env).filter((name) => !known.includes(name)),
    [],
  );
});

t.test('wrong values are refused by name', async (t) => {
  for (const [values, message] of [
    [{ replicas: 3 }, /'replicas' not allowed/],
    [{ monitoring: { alerts: { enable: true } } }, /'enable' not allowed/],
    [{ settings: { logLevle: 'debug' } }, /logLevle/],
    [{ settings: { apiTokens: 'a' } }, /apiTokens/],
    [{ resources: { limits: { memory: '512m' } } }, /limits\/memory/],
    [{ resources: { limits: { memory: '1Gi' } } }, /is 1024Mi, and must hold 1836Mi outside the pools/],
    [{ settings: { hostMemoryLimit: '16Gi' } }, /settings.hostMemoryLimit/],
    [{ pipelines: { Bad_Name: {} } }, /Bad_Name/],
    [{ pipelines: { a: '{"nodes":' } }, /pipelines.a must be a spec/],
    [{ image: { repository: 'registry:5000/headrace:1.0' } }, /as image.tag or image.digest/],
    [{ autoscaling: { keda: { enabled: true } } }, /without autoscaling.enabled/],
    [{ networkPolicy: { restrictEgress: true } }, /without networkPolicy.enabled/],
    [{ persistence: { existingClaim: 'disk' } }, /without persistence.enabled/],
    [{ ingress: { enabled: true } }, /ingress.host/],
    [{ perNode: { enabled: true }, autoscaling: { enabled: true } }, /autoscaling cannot go with perNode/],
    [{ autoscaling: { enabled: true, queueDepth: 0 } }, /autoscaling needs a target/],
    [{ serviceAccount: { create: false } }, /serviceAccount.name/],
    [{ persistence: { enabled: true, accessMode: 'ReadWriteOnce' } }, /must be ReadWriteMany for more than one pod/],
    [{ networkPolicy: { enabled: true, restrictEgress: true } }, /networkPolicy.apiServerCidrs/],
    [{ gateway: { ...EVERYTHING.gateway, grpcHostnames: ['a.example.com'] } }, /give gRPC another name/],
  ] as const) {
    t.throws(() => render(values), message);
  }
});

t.test('a server has every metric of the alerts, the autoscaler and the dashboard', async (t) => {
  // The one reading that a machine without a GPU cannot give.
  t.capture(loadAddon(), 'gpuLoad', async () => [{ index: 0, compute: 0, decoders: 0 }]);
  const { service, root, write } = await serveData(t);
  write('class/a.png', png(8, 8, 1));
  const manual = firstValuesIn('docs/kubernetes.md');
  const chart = render(parse(manual.replaceAll('/data/photos', root)) as object);
  const stored = chart.find('ConfigMap', 'web-headrace.thumbnails')?.data?.['pipeline.json'] ?? '';
  await service.put('thumbnails', (JSON.parse(stored) as { spec: object }).spec);
  t.equal((await service.post('thumbnails/run')).status, 200, "the manual's pipeline runs");
  t.equal((await service.post('thumbnails/run?seed=1')).status, 422, 'failures have a series from their first');
  const served = (await service.get('/metrics')).bytes.toString().match(/^\w+/gm);
  for (const user of [full.find('PrometheusRule'), full.find('HorizontalPodAutoscaler'), dashboardQueries(full)]) {
    const used = JSON.stringify(user).match(/\b(headrace|process)_\w+/g);
    t.same(
      used?.filter((name) => !served?.includes(name)),
      [],
    );
  }
});
