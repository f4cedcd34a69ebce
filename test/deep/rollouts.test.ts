// Revisions are promoted and rolled back while both clients call, and servers are killed in the middle of that.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout } from 'node:timers/promises';
import t, { type Test } from 'tap';
import { type Batch, Client, HeadraceError, type Spec } from '#client';
import { adding, amountIn } from '../store/rig.js';
import { startCluster } from '../support/cluster.js';
import { freePorts } from '../support/loopback.js';
import { type ServerProcess, spawnServer } from '../support/process.js';
import { clientPython } from '../support/python-client.js';
import { until } from '../support/service.js';

/** For each kill, which server it hits and which change it interrupts. */
const KILLS = [
  [0, 'promotion'],
  [1, 'rollback'],
  [1, 'promotion'],
  [0, 'rollback'],
] as const;
/** Of the ten that a name keeps, one may be a write that was never acknowledged. */
const SURELY_KEPT = 9;
const PAUSE_MS = 20;
const ZERO = { x: [new Uint8Array(1)] };

const python = await clientPython();
const specOf = (amount: number) => adding(amount, { name: 'rolled' }) as Spec;

/**
 * Calls each name from both clients. What it gives ends that, and counts the answers by "NAME REVISION VALUE".
 * A lone call does not wait for a server to come back, so without a replica only `map` is used.
 */
async function startLoad(t: Test, urls: string[], names: string[]) {
  const hasReplica = urls.length > 1;
  const [client, done, answers] = [new Client(urls), new AbortController(), new Map<string, number>()];
  const count = (answer: string, times = 1) => answers.set(answer, (answers.get(answer) ?? 0) + times);
  async function* zeros() {
    while (!done.signal.aborted) yield await setTimeout(PAUSE_MS, ZERO);
  }
  async function* runs(name: string) {
    for await (const inputs of zeros()) yield await client.run(name, inputs);
  }
  async function load(name: string, batches: AsyncIterable<Batch>) {
    try {
      for await (const batch of batches) count(`${name} ${batch.revision} ${batch.samples('out')[0]?.data[0]}`);
    } catch (error) {
      count(`${name} failed: ${String(error)}`);
    }
  }
  const loads = names.flatMap((name) => [
    load(name, client.map(name, zeros())),
    ...(hasReplica ? [load(name, runs(name))] : []),
  ]);
  const child = spawn(python.python, ['test/deep/rollouts_client.py', hasReplica ? 'run' : 'map', ...names], {
    env: { ...python.env, HEADRACE_URL: urls.join() },
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  t.teardown(() => {
    done.abort();
    child.kill('SIGKILL');
  });
  const lines = createInterface(child.stdout);
  await once(lines, 'line');
  return async () => {
    done.abort();
    child.stdin.end();
    const [[line]] = await Promise.all([once(lines, 'line') as Promise<[string]>, ...loads]);
    for (const [answer, times] of Object.entries(JSON.parse(line) as Record<string, number>)) count(answer, times);
    client.close();
    return answers;
  };
}

/** Stores one revision after another until the server dies, so that the kill falls among writes too. */
async function churn({ request }: ServerProcess, name: string, acknowledged: Map<string, number>): Promise<void> {
  for (let amount = 1; ; amount++) {
    const answer = await request('PUT', name, adding(amount)).catch(() => undefined);
    if (!answer) return;
    if (answer.status > 201) throw new Error(answer.bytes.toString());
    acknowledged.set(String(answer.json.revision), amount);
  }
}

async function checkKept(t: Test, { request }: ServerProcess, name: string, acknowledged: Map<string, number>) {
  const listed = (await request('GET', `${name}/revisions`)).json.revisions as { revision: string }[];
  const expected = [...acknowledged].slice(-SURELY_KEPT);
  const found = [];
  for (const [revision] of expected) {
    const { json } = await request('GET', `${name}@${revision}`);
    if (listed.some((each) => each.revision === revision)) found.push([json.revision, amountIn(json)]);
  }
  t.same(found, expected, `${name} has its ${expected.length} acknowledged revisions`);
}

/** `sharesStore` says whether a server learns by itself of the changes that others took. */
async function rollUnderFire(t: Test, environments: Record<string, string>[], sharesStore: boolean) {
  const ports = await freePorts(environments.length);
  const start = (at: number) => spawnServer(t, { ...environments[at], HEADRACE_PORT: `${ports[at]}` });
  const servers = await Promise.all(environments.map((_, at) => start(at)));
  const urls = servers.map(({ address }) => `http://${address}`);
  const currentOn = async ({ request }: ServerProcess, name = 'rolled') => (await request('GET', name)).json;
  const { revision: first = '' } = await new Client(urls).put(specOf(1));
  const amounts = new Map([[first, 1]]);
  const stop = await startLoad(t, urls, ['rolled', `rolled@${first}`]);
  let interrupted = 0;

  for (const [round, [index, kind]] of KILLS.entries()) {
    const at = index % servers.length;
    const victim = servers[at] as ServerProcess;
    const operator = new Client([urls[at] ?? '', ...urls], { retry_seconds: 0 });
    await operator.promote('rolled', first);
    const { revision: next = '' } = await operator.put(specOf(round + 2), { promote: false });
    amounts.set(next, round + 2);
    for (const server of servers) t.not((await currentOn(server)).revision, next, 'storing it promotes it nowhere');

    const [churned, acknowledged] = [`churned-${round}`, new Map<string, number>()];
    const churning = churn(victim, churned, acknowledged);
    const [before, after] = kind === 'promotion' ? [first, next] : [next, first];
    let quickestMs = Infinity;
    for (const revision of [next, first, next, first, before]) {
      const began = performance.now();
      await operator.promote('rolled', revision);
      quickestMs = Math.min(quickestMs, performance.now() - began);
      await setTimeout(3 * PAUSE_MS);
    }
    await until('a write is acknowledged', () => acknowledged.size > 0);
    const change = operator.promote('rolled', after).catch((error: unknown) => {
      if (servers.length > 1 || !(error instanceof HeadraceError && error.code === 'unreachable')) throw error;
    });
    await setTimeout((Math.random() * quickestMs) / 2);
    victim.child.kill('SIGKILL');
    const [changed] = await Promise.all([change, churning, victim.exited]);
    if (!changed || operator.url !== urls[at]) interrupted++;

    const restarted = (servers[at] = await start(at));
    const { revision: current } = await currentOn(restarted);
    const allowed = changed && (sharesStore || operator.url === urls[at]) ? [after] : [before, after];
    t.ok(allowed.includes(String(current)), `after a kill during a ${kind}, the current revision is right`);
    for (const other of servers.filter((server) => server !== restarted))
      await until('the other has the change', async () => (await currentOn(other)).revision === after);
    for (const server of servers) await checkKept(t, server, 'rolled', amounts);
    await checkKept(t, restarted, churned, acknowledged);
    const beyond = Number(amountIn(await currentOn(restarted, churned))) - acknowledged.size;
    t.ok(beyond === 0 || beyond === 1, 'the last acknowledged write is current, or the one that was under way');
  }

  const answers = await stop();
  const right = [`rolled@${first} ${first} 1`, ...[...amounts].map(([each, amount]) => `rolled ${each} ${amount}`)];
  t.same([...answers.keys()].sort(), right.sort(), 'no call failed, and each answer is that of its revision');
  t.ok(interrupted > 0, `${interrupted} of ${KILLS.length} kills cut their change short`);
  t.comment(`${[...answers.values()].reduce((sum, times) => sum + times)} calls`);
  for (const { child } of servers) child.kill('SIGKILL');
  await Promise.all(servers.map(({ exited }) => exited));
}

const options = { skip: python.skip };

t.test('one server with a folder', options, (t) => rollUnderFire(t, [{ HEADRACE_STATE_DIR: t.testdir() }], true));

t.test('two servers with a folder each, which the clients keep alike', options, (t) => {
  const home = t.testdir();
  const environments = ['a', 'b'].map((name) => ({ HEADRACE_STATE_DIR: join(home, name) }));
  return rollUnderFire(t, environments, false);
});

t.test('two replicas on a kube-apiserver', options, async (t) => {
  const { kubeconfig } = await startCluster(t);
  const replica = { KUBECONFIG: kubeconfig, HEADRACE_STORE: 'kubernetes', HEADRACE_STATE_DIR: t.testdir() };
  await rollUnderFire(t, [replica, replica], true);
});
