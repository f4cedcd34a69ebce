import { join } from 'node:path';
import t from 'tap';
import {
  environmentOf,
  EVERYTHING,
  type Manifest,
  manifestsIn,
  mountTokens,
  podOf,
  PROFILES,
} from '../deploy/chart.js';
import { adding, storedText } from '../store/rig.js';
import { startCluster } from '../support/cluster.js';
import { filled, frameOf, samplesIn, valuesOf } from '../support/inputs.js';
import { spawnServer } from '../support/process.js';
import { until } from '../support/service.js';

const { helm, request, kubeconfigFor, tokenOf } = await startCluster(t);
const everything = join(t.testdir({ 'values.json': JSON.stringify(EVERYTHING) }), 'values.json');

// Stand-ins for other projects' definitions, which take any spec.
for (const [group, version, kind] of [
  ['monitoring.coreos.com', 'v1', 'ServiceMonitor'],
  ['monitoring.coreos.com', 'v1', 'PrometheusRule'],
  ['gateway.networking.k8s.io', 'v1', 'HTTPRoute'],
  ['gateway.networking.k8s.io', 'v1', 'GRPCRoute'],
  ['keda.sh', 'v1alpha1', 'ScaledObject'],
] as const) {
  const plural = `${kind.toLowerCase()}s`;
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  const versions = [{ name: version, served: true, storage: true, schema }];
  await request('POST', '/apis/apiextensions.k8s.io/v1/customresourcedefinitions', {
    metadata: { name: `${plural}.${group}`, annotations: { 'api-approved.kubernetes.io': 'unapproved, a stand-in' } },
    spec: { group, scope: 'Namespaced', names: { kind, plural }, versions },
  });
  await until(
    `${kind} is served`,
    async () => (await request('GET', `/apis/${group}/${version}/${plural}`)).status === 200,
  );
}

for (const [index, profile] of PROFILES.entries()) {
  t.test(`the API server accepts ${profile}`, async (t) => {
    const isPerNode = profile.includes('per-node');
    const namespace = `profile-${index}`;
    const labels = { 'pod-security.kubernetes.io/enforce': isPerNode ? 'privileged' : 'restricted' };
    await request('POST', '/api/v1/namespaces', { metadata: { name: namespace, labels } });
    const get = async (api: string, plural: string) =>
      (await request<Manifest>('GET', `${api}/namespaces/${namespace}/${plural}/headrace`)).json;
    const release = ['headrace', 'helm', '-n', namespace, '-f', profile];

    t.match(await helm('install', ...release), /STATUS: deployed.*No Headrace image is published.*docker build/s);
    await request('PATCH', `/api/v1/namespaces/${namespace}/secrets/headrace`, { data: { 'run-tokens': '' } });
    const tokens = (await get('/api/v1', 'secrets')).data;
    t.match(tokens, { 'api-tokens': /./, 'run-tokens': /^$/ });
    const byKeda = profile.includes('cpu');
    const keda = { enabled: byKeda, prometheusAddress: 'http://prometheus:9090' };
    const autoscaling = `--set-json=autoscaling=${JSON.stringify({ enabled: !isPerNode, cpuPercent: 70, keda })}`;
    t.match(await helm('upgrade', ...release, '-f', everything, autoscaling), /deployed.*your own build/s);
    t.equal((await get('/apis/keda.sh/v1alpha1', 'scaledobjects')).kind, byKeda ? 'ScaledObject' : 'Status');
    t.same((await get('/api/v1', 'secrets')).data, tokens, 'an upgrade keeps the tokens');
    t.equal((await get('/apis/monitoring.coreos.com/v1', 'prometheusrules')).kind, 'PrometheusRule');

    // Admission judges pods, not their templates, and no controller runs here to make one.
    const runtimeClass = { metadata: { name: 'nvidia' }, handler: 'nvidia' };
    await request('POST', '/apis/node.k8s.io/v1/runtimeclasses', runtimeClass);
    const { spec } = await get('/apis/apps/v1', isPerNode ? 'daemonsets' : 'deployments');
    const pod = { ...(spec as { template: object }).template, metadata: { name: 'pod' } };
    const [testPod] = manifestsIn(await helm('get', 'hooks', 'headrace', '-n', namespace));
    const pods = `/api/v1/namespaces/${namespace}/pods?dryRun=All&fieldValidation=Strict`;
    for (const each of [pod, testPod]) t.match(await request('POST', pods, each), { status: 201 });

    await helm('uninstall', 'headrace', '-n', namespace);
    t.equal((await get('/api/v1', 'services')).kind, 'Status');
    t.equal((await get('/api/v1', 'persistentvolumeclaims')).kind, 'PersistentVolumeClaim', 'the state stays');
  });
}

for (const way of ['values', 'reuse-values']) {
  t.test(`an upgrade from the released chart with --${way} keeps pipelines and tokens`, async (t) => {
    const namespace = way;
    const values = {
      image: { repository: 'registry.example.com/headrace' },
      gpu: { enabled: false },
      pipelines: { charted: adding(7) },
      monitoring: { serviceMonitor: { enabled: true } },
    };
    const folder = t.testdir({ 'values.json': JSON.stringify(values) });
    const given = `--values=${join(folder, 'values.json')}`;
    const at = (api: string, path: string) => `${api}/namespaces/${namespace}/${path}`;
    const secrets = async () => (await request<Manifest>('GET', at('/api/v1', 'secrets/shop-headrace'))).json.data;
    await helm('install', 'shop', 'test/fixtures/chart-0.1.0.tgz', '-n', namespace, '--create-namespace', given);
    const tokens = (await secrets()) ?? {};
    // As the released server stored a PUT.
    await request('POST', at('/api/v1', 'configmaps'), {
      metadata: { name: 'shop-headrace.stored', labels: { 'headrace/group': 'shop-headrace' } },
      data: { 'pipeline.json': storedText(adding(9, { name: 'stored', seed: 1 })) },
    });

    await helm('upgrade', 'shop', 'helm', '-n', namespace, way === 'values' ? given : '--reuse-values');
    t.has(await secrets(), tokens);
    const pod = podOf((await request<Manifest>('GET', at('/apis/apps/v1', 'deployments/shop-headrace'))).json);
    const server = await spawnServer(t, {
      ...environmentOf(pod),
      ...mountTokens(pod, await secrets(), folder),
      KUBECONFIG: kubeconfigFor(await tokenOf(pod.serviceAccountName ?? '', namespace), namespace),
      HEADRACE_HOST: '127.0.0.1',
      HEADRACE_PORT: '0',
      HEADRACE_GRPC_PORT: '0',
      HEADRACE_STATE_DIR: folder,
    });
    const as = (key: string) => ({ authorization: `Bearer ${atob(tokens[key] ?? '')}` });
    for (const [name, sum] of Object.entries({ charted: 7, stored: 9 })) {
      const { bytes } = await server.request('POST', `${name}/run`, frameOf([filled([1], 0)]), as('api-tokens'));
      t.same(samplesIn(bytes).flatMap(valuesOf), [sum], name);
    }
    t.match(await server.request('GET', '/v1/admin/memory', undefined, as('admin-tokens')), { status: 200 });
    t.match(await server.request('GET', '/metrics', undefined, as('metrics-token')), { status: 200 });
    t.match(await server.request('DELETE', 'stored', undefined, as('metrics-token')), { status: 403 });
    t.match(await server.request('GET', 'stored'), { status: 401 });
  });
}
