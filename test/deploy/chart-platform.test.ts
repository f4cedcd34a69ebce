import { execFile } from 'node:child_process';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import type { V1Pod } from '@kubernetes/client-node';
import t from 'tap';
import { loadSettings } from '../../src/settings.js';
import { protocolIn } from '../../src/stats/tracing/index.js';
import { adding } from '../store/rig.js';
import { Service } from '../support/service.js';
import { DIGEST, EVERYTHING, helm, manifestsIn, render } from './chart.js';

const keda = { enabled: true, prometheusAddress: 'http://prometheus:9090' };
const full = render({ ...EVERYTHING, autoscaling: { enabled: true, cpuPercent: 70, keda } });
const testPodOf = (chart: typeof full) => chart.find('Pod', 'web-headrace-test') as V1Pod;

t.test('common labels are on everything, and in no selector', async (t) => {
  const { selector, template } = full.find('Deployment')?.spec as { selector: object; template: V1Pod };
  const marks = { labels: { team: 'vision' }, annotations: { owner: 'ml' } };
  for (const { metadata } of [...full.all.filter(({ kind }) => kind !== 'LimitRange'), template])
    t.has(metadata, marks);
  t.strictSame(selector, {
    matchLabels: { 'app.kubernetes.io/name': 'headrace', 'app.kubernetes.io/instance': 'web' },
  });
  t.equal(testPodOf(full).metadata?.labels?.['app.kubernetes.io/name'], 'headrace-test', 'the Service skips the test');
});

t.test('tracing is off until it has an endpoint', async (t) => {
  t.notMatch(Object.keys(render().env).join(), 'OTEL_');
  t.equal(protocolIn(full.env), 'grpc');
  t.has(full.env, { OTEL_TRACES_SAMPLER_ARG: '0', OTEL_SERVICE_NAME: 'web-headrace' });
  const attributes = full.pod.containers[0]?.env?.filter(({ name }) => name === 'OTEL_RESOURCE_ATTRIBUTES');
  t.same(attributes, [{ name: 'OTEL_RESOURCE_ATTRIBUTES', value: 'team=vision' }], 'extraEnv replaces a variable');
  const headers = full.pod.containers[0]?.env?.find(({ name }) => name === 'OTEL_EXPORTER_OTLP_HEADERS');
  t.same(headers?.valueFrom, { secretKeyRef: { name: 'otlp', key: 'headers' } });
});

t.test('the pod takes a digest, volumes and other containers', async (t) => {
  const image = `mirror.example.com/ml/headrace@${DIGEST}`;
  const imagePullSecrets = [{ name: 'mirror' }, { name: 'pull' }];
  t.has(testPodOf(full).spec, { imagePullSecrets, containers: [{ image }] });
  t.has(full.pod, {
    imagePullSecrets,
    serviceAccountName: 'vision',
    securityContext: { fsGroup: 10001 },
    initContainers: [{ name: 'warm' }],
    containers: [{ image }, { name: 'proxy' }],
  });
  t.has(full.find('RoleBinding'), { subjects: [{ name: full.find('ServiceAccount', 'vision')?.metadata.name }] });
  const volume = (name: string) => full.pod.volumes?.find((each) => each.name === name);
  t.has(volume('state'), { persistentVolumeClaim: { claimName: 'web-headrace' } });
  t.has(volume('data-photos'), { persistentVolumeClaim: { readOnly: true } }, 'fsGroup leaves datasets alone');
  t.has(volume('extra'), { configMap: { name: 'web-extra' } });
  t.has(full.pod.containers[0]?.volumeMounts?.at(-1), { name: 'extra' });
  t.has(full.find('PersistentVolumeClaim')?.spec, { accessModes: ['ReadWriteMany'], storageClassName: 'shared' });
  t.ok(full.find('LimitRange', 'web-limits'));
});

t.test('calls come by either family and protocol, from those who are named', async (t) => {
  t.equal(loadSettings(full.env).host, '::');
  t.has(full.find('Ingress', 'web-headrace-grpc'), {
    metadata: { annotations: { 'nginx.ingress.kubernetes.io/backend-protocol': 'GRPCS' } },
    spec: {
      rules: [{ host: 'grpc.example.com', http: { paths: [{ backend: { service: { port: { number: 8001 } } } }] } }],
    },
  });
  const to = (port: number) => ({ backendRefs: [{ name: 'web-headrace', port }] });
  t.has(full.find('HTTPRoute')?.spec, {
    hostnames: ['a.example.com'],
    rules: [{ ...to(8000), timeouts: { request: '0s' } }],
  });
  t.has(full.find('GRPCRoute')?.spec, { hostnames: ['b.example.com'], rules: [to(8001)] });
  const test = { podSelector: { matchLabels: { 'app.kubernetes.io/name': 'headrace-test' } } };
  t.has(full.find('NetworkPolicy')?.spec, {
    ingress: [{ from: [{ podSelector: {} }, test], ports: [{ port: 8000 }, { port: 8001 }] }],
    egress: [{ ports: [{ port: 53 }] }, { to: [{ ipBlock: { cidr: '10.0.0.1/32' } }] }, { ports: [{ port: 9000 }] }],
  });
});

t.test('KEDA takes the place of the autoscaler', async (t) => {
  const query = 'sum(avg_over_time(headrace_queue_depth{namespace="ml", job="web-headrace"}[2m]))';
  t.hasStrict(full.find('ScaledObject')?.spec, {
    minReplicaCount: 2,
    triggers: [{ metadata: { query, threshold: '8' } }, { type: 'cpu', metadata: { value: '70' } }],
  });
  t.notOk(full.find('HorizontalPodAutoscaler'));
});

t.test('a platform may bring its own account, claim and user', async (t) => {
  const { all, find, pod } = render({
    global: { compatibility: { openshift: { adaptSecurityContext: 'force' } } },
    serviceAccount: { create: false, name: 'theirs' },
    rbac: { create: false },
    tests: { enabled: false },
    replicaCount: 1,
    persistence: { enabled: true, existingClaim: 'disk', accessMode: 'ReadWriteOnce' },
    networkPolicy: { enabled: true, from: [] },
  });
  const kinds = ['Deployment', 'NetworkPolicy', 'PodDisruptionBudget', 'Secret', 'Service'];
  t.strictSame(all.map(({ kind }) => kind).sort(), kinds);
  t.has(pod, { serviceAccountName: 'theirs', volumes: [{ persistentVolumeClaim: { claimName: 'disk' } }] });
  t.notMatch(JSON.stringify(pod.securityContext), '10001');
  t.has(find('Deployment')?.spec, { strategy: { rollingUpdate: { maxSurge: 0 } } }, 'the disk is let go first');
  t.hasStrict(find('NetworkPolicy')?.spec, { ingress: null, egress: [{}] }, 'no peers let nobody in');
});

t.test('a parent chart may hold it twice, and turn it off', async (t) => {
  const dependencies = ['images', 'video', 'unused'].map((alias) => ({
    name: 'headrace',
    version: '*',
    alias,
    condition: `${alias}.enabled`,
  }));
  const parent = t.testdir({
    'Chart.yaml': JSON.stringify({ apiVersion: 'v2', name: 'shop', version: '1.0.0', dependencies }),
    'values.yaml': JSON.stringify({
      global: { imageRegistry: 'mirror.example.com', ofAnotherChart: 1 },
      images: { enabled: true, autoscaling: { enabled: true, queueDepth: 0, cpuPercent: 70 } },
      unused: { enabled: false },
    }),
  });
  cpSync('helm', join(parent, 'charts/headrace'), { recursive: true });
  const all = manifestsIn(helm(['template', 'shop', parent]));
  const ofKind = (kind: string) => all.filter((each) => each.kind === kind);
  const expected = ['images', 'video'].map((alias) => ({
    metadata: { name: `shop-${alias}` },
    spec: {
      selector: { matchLabels: { 'app.kubernetes.io/name': alias } },
      template: { spec: { containers: [{ image: /^mirror\.example\.com\/headrace:/ }] } },
    },
  }));
  t.match(ofKind('Deployment'), expected);
  t.equal(ofKind('Deployment').length, 2);
  const cpu = { container: 'headrace', target: { averageUtilization: 70 } };
  t.has(ofKind('HorizontalPodAutoscaler'), [{ spec: { metrics: [{ containerResource: cpu }] } }]);
});

t.test("`helm test` passes on a server that has the chart's pipelines, and leaves nothing", async (t) => {
  const [{ command = [], env = [] } = {}] = testPodOf(full).spec?.containers ?? [];
  const value = (name: string) => env.find((each) => each.name === name)?.value;
  t.equal(value('HEADRACE_URL'), 'https://web-headrace.ml.svc:8000');
  const service = await Service.start(t, { 'api-tokens': 'secret' });
  const authorization = 'Bearer secret';
  const run = (TOKENS: string, PIPELINES = '') =>
    promisify(execFile)(process.execPath, command.slice(1), {
      env: { HEADRACE_URL: `http://127.0.0.1:${service.port}`, TOKENS, PIPELINES },
    });
  t.equal(value('PIPELINES'), 'classify');
  await service.request('PUT', 'charted', adding(1), { authorization });
  t.match((await run('# old\n secret,other\n', 'charted')).stdout, /run: 200/);
  t.notMatch(
    (await service.request('GET', '/v1/pipelines', undefined, { authorization })).bytes.toString(),
    'helm-test',
  );
  await t.rejects(run('secret', 'absent'), /absent gave 404/);
});
