import { fork, spawn, spawnSync } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { readdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import t, { type Test } from 'tap';
import { adding, amountIn } from '../store/rig.js';
import { spawnServer } from '../support/process.js';

const KILLS = 200;
const WHOLE_SERVER_EVERY = 10;
const NAMES = ['a', 'b', 'c', 'd'];

interface Listing {
  pipelines: { name: string; seed: number; nodes: object[] }[];
  unloaded?: object[];
}

interface Victim {
  listing: Listing;
  /** Without a spec, it deletes. Gives whether the change was acknowledged before the process died. */
  change(name: string, spec?: object): Promise<boolean>;
  kill(): Promise<unknown>;
}

async function wholeServer(t: Test, state: string): Promise<Victim> {
  const { child, exited, request } = await spawnServer(t, { HEADRACE_STATE_DIR: state });
  const change = async (name: string, spec?: object) => {
    const answer = await request(spec ? 'PUT' : 'DELETE', name, spec).catch(() => undefined);
    if (answer && answer.status >= 300) throw new Error(answer.bytes.toString());
    return answer !== undefined;
  };
  const listing = (await request('GET', '/v1/pipelines')).json as unknown as Listing;
  return { listing, change, kill: () => (child.kill('SIGKILL'), exited) };
}

async function registryAlone(t: Test, state: string): Promise<Victim> {
  const env = { HEADRACE_ADDON: process.env.HEADRACE_ADDON };
  const child = fork(new URL('../store/registry-child.js', import.meta.url), [state], { execArgv: [], env });
  t.teardown(() => child.kill('SIGKILL'));
  const closed = once(child, 'close');
  const [listing] = (await once(child, 'message')) as [Listing];
  const waiting = new Map<unknown, (acknowledged: true) => void>();
  child.on('message', (name) => waiting.get(name)?.(true));
  const change = (name: string, spec?: object) => {
    child.send({ name, spec }, () => undefined);
    return Promise.race([new Promise<true>((resolve) => waiting.set(name, resolve)), closed.then(() => false)]);
  };
  return { listing, change, kill: () => (child.kill('SIGKILL'), closed) };
}

/** From one page of a file to many, with the version in every element. */
function versionOf(seed: number) {
  const value = Array.from({ length: 1 + ((seed * 7919) % 8000) }, () => seed);
  const spec = adding(0, { seed });
  return { ...spec, nodes: [spec.nodes[0], { id: 'n1', op: 'math.add', inputs: ['x', { value, dtype: 'int32' }] }] };
}

t.test(`kill -9 at ${KILLS} random moments during writes`, async (t) => {
  const state = t.testdir({ pipelines: {} });
  /** For each name the acknowledged version, and then the one under way. Undefined is "deleted". */
  const allowed = new Map<string, (number | undefined)[]>(NAMES.map((name) => [name, [undefined]]));
  const faults: object[] = [];
  const temporaries = new Set<string>();
  let [version, acknowledged, killsWithinFile] = [0, 0, 0];

  for (let round = 0; round <= KILLS; round++) {
    const victim = await (round % WHOLE_SERVER_EVERY === 0 ? wholeServer : registryAlone)(t, state);
    faults.push(...(victim.listing.unloaded ?? []));
    for (const name of NAMES) {
      const found = victim.listing.pipelines.find((pipeline) => pipeline.name === name);
      const isWhole = !found || isDeepStrictEqual(found.nodes, versionOf(found.seed).nodes);
      if (!isWhole || !allowed.get(name)?.includes(found?.seed))
        faults.push({ round, name, isWhole, has: found?.seed });
      allowed.set(name, [found?.seed]);
    }
    if (round === KILLS) break;

    let onAcknowledged = () => {};
    const underWay = new Promise<void>((resolve) => (onAcknowledged = resolve));
    const writers = NAMES.map(async (name) => {
      for (;;) {
        const [last] = allowed.get(name) ?? [];
        const next = last !== undefined && randomInt(5) === 0 ? undefined : ++version;
        allowed.set(name, [last, next]);
        if (!(await victim.change(name, next === undefined ? undefined : versionOf(next)))) return;
        allowed.set(name, [next]);
        acknowledged++;
        onAcknowledged();
      }
    });
    await underWay;
    await setTimeout(randomInt(80));
    await Promise.all([victim.kill(), ...writers]);
    const before = temporaries.size;
    for (const file of await readdir(join(state, 'pipelines'))) if (file.endsWith('.tmp')) temporaries.add(file);
    if (temporaries.size > before) killsWithinFile++;
  }
  t.same(faults, [], `all is there and whole after ${acknowledged} acknowledged changes`);
  t.ok(killsWithinFile > 0, `${killsWithinFile} kills fell within the writing of a file`);
});

const mountArguments = (folder: string, then: string) =>
  ['-rm', 'sh', '-c', `mount -t tmpfs -o size=256k tmpfs "$0" && ${then}`, folder] as const;
const cannotMount = spawnSync('unshare', mountArguments('/tmp', 'true')).status !== 0;

t.test('a full disk', { skip: cannotMount && 'A tmpfs needs unshare and user namespaces' }, async (t) => {
  const folder = t.testdir();
  const holder = spawn('unshare', mountArguments(folder, 'echo && exec cat'));
  t.teardown(() => holder.kill('SIGKILL'));
  await once(holder.stdout, 'data');
  const disk = `/proc/${holder.pid}/root${folder}`;
  await writeFile(join(disk, 'ballast'), Buffer.alloc(64 * 1024));
  const first = await spawnServer(t, { HEADRACE_STATE_DIR: disk });
  const etags = new Map([['classify', (await first.request('GET', 'classify')).etag]]);
  etags.set('small', (await first.request('PUT', 'small', adding(1))).etag);

  // Large files that run out part of the way, and then small ones until no page is left.
  for (const spec of [versionOf(1), adding(2)]) {
    for (;;) {
      const name = `p${etags.size}`;
      const answer = await first.request('PUT', name, spec);
      if (answer.status === 201) etags.set(name, answer.etag);
      else {
        t.match(answer, { status: 507, json: { code: 'store_failed', detail: /ENOSPC/ } });
        t.equal((await first.request('GET', name)).status, 404);
        break;
      }
    }
  }
  t.equal((await first.request('PUT', 'small', adding(3))).status, 507);
  t.equal(amountIn((await first.request('GET', 'small')).json), 1, 'the old version stays');
  const files = [...etags.keys()].map((name) => `${name}.json`);
  t.same((await readdir(join(disk, 'pipelines'))).sort(), files.sort(), 'no part of a file is left');
  first.child.kill('SIGKILL');
  await first.exited;

  const second = await spawnServer(t, { HEADRACE_STATE_DIR: disk });
  for (const [name, etag] of etags) t.same((await second.request('GET', name)).etag, etag, `${name} is whole`);
  t.equal((await second.request('DELETE', 'classify')).status, 204, 'deleting needs no room');
  await rm(join(disk, 'ballast'));
  t.equal((await second.request('PUT', 'small', adding(3))).status, 200);
});
