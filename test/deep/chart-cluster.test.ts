import { join } from 'node:path';
import t from 'tap';
import { EVERYTHING, type Manifest, PROFILES } from '../deploy/chart.js';
import { startCluster } from '../support/cluster.js';
import { until } from '../support/service.js';

const { helm, request } = await startCluster(t);
const everything = join(t.testdir({ 'values.json': JSON.stringify(EVERYTHING) }), 'values.json');

// Stand-ins for the Prometheus Operator's definitions, which take any spec.
const group = 'monitoring.coreos.com';
for (const kind of ['ServiceMonitor', 'PrometheusRule']) {
  const plural = `${kind.toLowerCase()}s`;
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  const versions = [{ name: 'v1', served: true, storage: true, schema }];
  await request('POST', '/apis/apiextensions.k8s.io/v1/customresourcedefinitions', {
    metadata: { name: `${plural}.${group}` },
    spec: { group, scope: 'Namespaced', names: { kind, plural }, versions },
  });
  await until(`${kind} is served`, async () => (await request('GET', `/apis/${group}/v1/${plural}`)).status === 200);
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

    t.match(await helm('install', ...release), 'STATUS: deployed');
    const tokens = (await get('/api/v1', 'secrets')).data;
    t.match(tokens, { 'api-tokens': String });
    t.match(await helm('upgrade', ...release, '-f', everything, `--set=autoscaling.enabled=${!isPerNode}`), 'deployed');
    t.same((await get('/api/v1', 'secrets')).data, tokens, 'an upgrade keeps the tokens');
    t.equal((await get(`/apis/${group}/v1`, 'prometheusrules')).kind, 'PrometheusRule');

    // Admission judges pods, not their templates, and no controller runs here to make one.
    const runtimeClass = { metadata: { name: 'nvidia' }, handler: 'nvidia' };
    await request('POST', '/apis/node.k8s.io/v1/runtimeclasses', runtimeClass);
    const { spec } = await get('/apis/apps/v1', isPerNode ? 'daemonsets' : 'deployments');
    const pod = { ...(spec as { template: object }).template, metadata: { name: 'pod' } };
    t.match(await request('POST', `/api/v1/namespaces/${namespace}/pods?dryRun=All`, pod), { status: 201 });

    await helm('uninstall', 'headrace', '-n', namespace);
    t.equal((await get('/api/v1', 'services')).kind, 'Status');
  });
}
