import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect } from 'node:net';
import { setTimeout } from 'node:timers/promises';
import type { V1ConfigMap, V1Deployment } from '@kubernetes/client-node';
import t from 'tap';
import { WebSocket } from 'ws';
import { decodeFrame } from '../../src/frames/frame.js';
import { ConfigMapStore } from '../../src/store/kubernetes/config-map-store.js';
import { findCluster } from '../../src/store/kubernetes/connection.js';
import { adding, amountIn, storedText } from '../store/rig.js';
import { spawnServer, type ServerProcess } from '../support/process.js';
import { startCluster } from '../support/cluster.js';
import { filled, frameOf, samplesIn, valuesOf } from '../support/inputs.js';
import { until } from '../support/service.js';

const NAMESPACE = 'prod';
const MAPS = `/api/v1/namespaces/${NAMESPACE}/configmaps`;
const BASE = '/v1/pipelines';

const cluster = await startCluster(t);
const release = (command: string, amount: number, ...flags: string[]) => {
  const values = ['-f', 'helm/values-cpu.yaml', '--set-json', `pipelines.charted=${JSON.stringify(adding(amount))}`];
  return cluster.helm(command, 'shop', 'helm', '-n', NAMESPACE, ...values, ...flags);
};
await release('install', 7, '--create-namespace');

const deployments = `/apis/apps/v1/namespaces/${NAMESPACE}/deployments`;
const pod = (await cluster.request<{ items: V1Deployment[] }>('GET', deployments)).json.items[0]?.spec?.template.spec;
const podValue = (name: string) => pod?.containers[0]?.env?.find((each) => each.name === name)?.value ?? '';
const group = podValue('HEADRACE_STORE_GROUP');
const token = await cluster.tokenOf(pod?.serviceAccountName ?? '', NAMESPACE);
const home = t.testdir();
const startReplica = () =>
  spawnServer(t, {
    KUBECONFIG: cluster.kubeconfigFor(token, NAMESPACE),
    HEADRACE_STORE: podValue('HEADRACE_STORE'),
    HEADRACE_STORE_GROUP: group,
    HEADRACE_STATE_DIR: home,
  });
const both = await Promise.all([startReplica(), startReplica()]);
const [a, b] = both;

/** What the pipeline adds, or else the status. */
async function run(replica: ServerProcess, name: string) {
  const { status, bytes } = await replica.request('POST', `${name}/run`, frameOf([filled([1], 0)]));
  return status === 200 ? samplesIn(bytes).flatMap(valuesOf)[0] : `status ${status}`;
}

/** By the list, which no look-up helps. Undefined is "not there". */
const converge = (name: string, amount: unknown, replicas: ServerProcess[] = both) =>
  until(`all have ${name} at ${String(amount)}`, async () => {
    const lists = await Promise.all(replicas.map(async (each) => (await each.request('GET', BASE)).json.pipelines));
    return lists.every((list) => amountIn((list as { name: string }[]).find((p) => p.name === name) ?? {}) === amount);
  });

const store = (name: string, text: string, labels: object = { 'headrace/group': group }) =>
  cluster.request('POST', MAPS, { metadata: { name: `${group}.${name}`, labels }, data: { 'pipeline.json': text } });

t.test("the chart's pipeline runs alike on both, and stays Helm's", async (t) => {
  t.same([await run(a, 'charted'), await run(b, 'charted')], [7, 7]);
  const [onA, onB] = await Promise.all([a.request('GET', 'charted'), b.request('GET', 'charted')]);
  t.same([onA.etag, onA.json.seed], [onB.etag, onB.json.seed]);
  await release('upgrade', 8);
  await converge('charted', 8);

  const marks = async () => {
    const { metadata } = (await cluster.request<V1ConfigMap>('GET', `${MAPS}/${group}.charted`)).json;
    return [metadata?.labels, metadata?.annotations];
  };
  const before = await marks();
  t.match(before[1], { 'meta.helm.sh/release-name': 'shop' });
  t.match(await a.request('PUT', 'charted', adding(9)), { status: 200, json: { seed: onA.json.seed } });
  t.same(await marks(), before);
  await converge('charted', 9);
  await t.rejects(release('upgrade', 10), /conflict/, 'Helm does not silently undo the change');
  await release('upgrade', 10, '--force-conflicts');
  await converge('charted', 10);
});

t.test('what one replica creates, the other runs at once', async (t) => {
  for (let amount = 0; amount < 20; amount++) {
    await a.request('POST', BASE, adding(amount, { name: `new-${amount}` }));
    t.equal(await run(b, `new-${amount}`), amount);
  }
  const socket = new WebSocket(`ws://${b.address}${BASE}/new-0/stream`);
  await once(socket, 'open');
  await Promise.all([once(socket, 'close'), a.request('DELETE', 'new-0')]);
  t.equal(await run(b, 'new-0'), 'status 404', 'a deletion closes the streams of other replicas');
});

t.test('a client that resets its upgrade during a look-up harms nobody', async (t) => {
  cluster.signalApiServer('SIGSTOP');
  const socket = connect(Number(b.address.split(':')[1]), '127.0.0.1');
  socket.write(
    `GET ${BASE}/nil/stream HTTP/1.1\r\nHost: localhost\r\nConnection: upgrade\r\nUpgrade: websocket\r\n\r\n`,
  );
  await setTimeout(300);
  await once(socket.resetAndDestroy(), 'close');
  cluster.signalApiServer('SIGCONT');
  t.same([await run(b, 'nil'), await run(b, 'new-1')], ['status 404', 1]);
});

t.test('of racing updates with one ETag, one wins', async (t) => {
  const created = await Promise.all(both.map((each) => each.request('POST', BASE, adding(0, { name: 'raced' }))));
  t.same(created.map(({ status }) => status).sort(), [201, 409]);
  const first = created.find(({ status }) => status === 201)?.etag ?? '';
  let [etag, amount] = [first, 0 as unknown];
  for (let round = 1; round <= 20; round++) {
    const headers = { 'if-match': etag };
    const answers = await Promise.all(
      [a, b, a, b].map((each, index) => each.request('PUT', 'raced', adding(4 * round + index), headers)),
    );
    t.same(answers.map(({ status }) => status).sort(), [200, 412, 412, 412]);
    const winner = answers.find(({ status }) => status === 200);
    [etag, amount] = [winner?.etag ?? '', amountIn(winner?.json ?? {})];
  }
  await converge('raced', amount);
  for (const each of both) t.equal((await each.request('GET', 'raced')).etag, etag);
  t.equal((await b.request('DELETE', 'raced', undefined, { 'if-match': first })).status, 412);
  const blind = await Promise.all([a, b, a, b].map((each, index) => each.request('PUT', 'raced', adding(index))));
  t.same(new Set(blind.map(({ status }) => status)), new Set([200]), 'without a condition, all go through');
});

t.test('revisions are promoted and rolled back under load, and outlive a replica that is killed', async (t) => {
  const doomed = await startReplica();
  const amounts = new Map<string, number>();
  for (const amount of [1, 2, 3]) {
    const { json } = await doomed.request('PUT', 'rolled?promote=false', adding(amount));
    amounts.set(String(json.revision), amount);
  }
  const [first = '', second = '', third = ''] = amounts.keys();
  const [wrong, seen, done] = [[] as string[], new Set<unknown>(), new AbortController()];
  const load = async (replica: ServerProcess, pinned?: string) => {
    while (!done.signal.aborted) {
      const { status, bytes } = await replica.request(
        'POST',
        `rolled${pinned ? `@${pinned}` : ''}/run`,
        frameOf([filled([1], 0)]),
      );
      const revision = status === 200 ? (decodeFrame(bytes).metadata.revision ?? '') : '';
      const isRight =
        revision === (pinned ?? revision) &&
        amounts.has(revision) &&
        samplesIn(bytes).flatMap(valuesOf)[0] === amounts.get(revision);
      if (!isRight) wrong.push(bytes.toString());
      if (!pinned) seen.add(revision);
    }
  };
  const loads = both.flatMap((replica) => [load(replica), load(replica, second)]);
  const promote = (replica: ServerProcess, revision: string) =>
    replica.request('POST', `rolled/revisions/${revision}/promote`);
  for (const [replica, revision] of [
    [a, second],
    [b, third],
    [doomed, first],
  ] as const) {
    t.equal((await promote(replica, revision)).status, 200);
    await converge('rolled', amounts.get(revision));
  }
  const cutShort = promote(doomed, third).catch(() => undefined);
  await setTimeout(10);
  doomed.child.kill('SIGKILL');
  await cutShort;
  t.equal((await promote(b, second)).status, 200);
  await converge('rolled', 2);
  done.abort();
  await Promise.all(loads);
  t.same([wrong, seen.size], [[], 3]);
  const kept = [{ revision: third }, { revision: second, current: true }, { revision: first }];
  for (const each of both) t.match((await each.request('GET', 'rolled/revisions')).json.revisions, kept);
  await a.request('DELETE', 'rolled');
  t.equal((await cluster.request('GET', `${MAPS}/${group}.rolled.${first}`)).status, 404);
});

t.test("one replica's canaries leave the other's rollback", async (t) => {
  const put = async (replica: ServerProcess, path: string, amount: number) =>
    (await replica.request('PUT', path, adding(amount))).json.revision;
  const good = await put(a, 'tried', 100);
  await put(a, 'tried', 101);
  for (let amount = 1; amount <= 10; amount++) await put(b, 'tried?promote=false', amount);
  const again = await put(b, 'tried?promote=false', 1);
  t.match((await a.request('GET', 'tried/revisions')).json.revisions, [{ revision: again }]);
  t.equal((await b.request('POST', `tried/revisions/${String(good)}/promote`)).status, 200);
  await converge('tried', 100);
  await a.request('DELETE', 'tried');
});

t.test('a lifetime goes on while either replica uses the pipeline', async (t) => {
  await a.request('PUT', 'brief', adding(1, { ttl_seconds: 2 }));
  const outcomes = new Set<unknown>();
  for (const end = Date.now() + 7000; Date.now() < end; await setTimeout(200)) outcomes.add(await run(b, 'brief'));
  t.same([...outcomes], [1]);
  await t.resolves(converge('brief', undefined));
});

t.test(
  'ConfigMaps of format 1 open with their history, which a later pipeline of the name does not inherit',
  async (t) => {
    const fixture = readFileSync('test/fixtures/config-maps-format-1.json', 'utf8').replaceAll('GROUP', group);
    for (const map of JSON.parse(fixture) as V1ConfigMap[]) await cluster.request('POST', MAPS, map);
    await converge('kept', 2);
    const historyOf = async () => (await a.request('GET', 'kept/revisions')).json.revisions as { revision: string }[];
    const history = await historyOf();
    t.match(history, [{ current: true }, { current: false, created: '2026-09-21T14:13:20.000Z' }]);
    t.same([await run(b, 'kept'), await run(b, `kept@${history[1]?.revision}`)], [2, 1]);
    await cluster.request('DELETE', `${MAPS}/${group}.kept`);
    await a.request('PUT', 'kept', adding(3));
    t.equal((await historyOf()).length, 1);
    await a.request('DELETE', 'kept');
    await converge('kept', undefined);
  },
);

t.test('what cannot be loaded or stored is reported', async (t) => {
  await store('cut', '{"form');
  await store('future', storedText(adding(1), 2));
  await store('foreign', storedText(adding(1)), {});
  const unloaded = async () => (await b.request('GET', BASE)).json.unloaded as object[] | undefined;
  await until('both are reported', async () => (await unloaded())?.length === 2);
  t.match(await unloaded(), [{ reason: /damaged/ }, { reason: /format 2/ }]);
  t.match(await a.request('GET', 'future'), { status: 404, json: { detail: /format 2/ } });
  t.match(b.log.join('\n'), /"pipeline":"cut".*did not load/);
  t.match(await a.request('PUT', 'foreign', adding(1)), { status: 409, json: { detail: /without the label/ } });
  t.equal((await a.request('DELETE', 'foreign')).status, 404);
  for (const name of ['cut', 'future']) t.equal((await a.request('DELETE', name)).status, 204);
  await until('the reports end', async () => (await unloaded()) === undefined);
});

t.test("a pod's own files lead to the cluster, and the Role to its namespace alone", async (t) => {
  const ca = readFileSync(cluster.caFile);
  const serviceaccount = { token, namespace: NAMESPACE, 'ca.crt': ca };
  const root = t.testdir({ var: { run: { secrets: { 'kubernetes.io': { serviceaccount } } } } });
  const { hostname, port } = new URL(cluster.url);
  Object.assign(process.env, { KUBERNETES_SERVICE_HOST: hostname, KUBERNETES_SERVICE_PORT: port });
  const list = (storeGroup: string, storeNamespace?: string) =>
    new ConfigMapStore({ storeGroup, storeNamespace }, console, findCluster(root)).list();
  t.ok((await list(group)).has('charted'));
  t.equal((await list('another-group')).size, 0);
  await t.rejects(list(group, 'default'), { code: 'store_unavailable', message: /403: .*cannot list/ });
});

t.test('they keep serving while the API server hangs or is down, and catch up afterwards', async (t) => {
  const keepServing = async (state: string) => {
    const began = performance.now();
    const writes = await Promise.all([
      ...[1, 2, 3].map((amount) => a.request('PUT', 'outage', adding(amount))),
      b.request('DELETE', 'outage'),
    ]);
    t.comment(`${state}: the writes were refused in ${Math.round(performance.now() - began)} ms`);
    for (const write of writes) t.match(write, { status: 503, json: { code: 'store_unavailable' } }, state);
    for (const each of both)
      t.same([await run(each, 'new-1'), (await each.request('GET', '/readyz')).status], [1, 200]);
  };
  cluster.signalApiServer('SIGSTOP');
  await keepServing('hanging');
  await cluster.stopApiServer();
  await setTimeout(1000);
  await keepServing('down');

  // Stopped, b cannot have a watch while these changes happen.
  b.child.kill('SIGSTOP');
  await cluster.startApiServer();
  t.equal((await a.request('PUT', 'new-1', adding(100))).status, 200);
  t.equal((await a.request('DELETE', 'new-2')).status, 204);
  await cluster.request('DELETE', `${MAPS}/${group}.new-3`);
  await store('missed', storedText(adding(5)));
  b.child.kill('SIGCONT');
  const all = [a, b, await startReplica()];
  for (const [name, amount] of Object.entries({ 'new-1': 100, 'new-2': undefined, 'new-3': undefined, missed: 5 })) {
    await t.resolves(converge(name, amount, all), name);
  }
  await b.request('PUT', 'missed', adding(6));
  await t.resolves(converge('missed', 6, all), 'the watches work again');
  for (const { child } of all) child.kill('SIGTERM');
  t.match(await Promise.all(all.map(({ exited }) => exited)), [[0], [0], [0]]);
});
