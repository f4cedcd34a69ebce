import { setImmediate } from 'node:timers/promises';
import t, { type Test } from 'tap';
import { loadAddon, startEngine } from '../../src/addon/load.js';
import { withResolvers } from '../../src/base/promises.js';
import { Registry } from '../../src/engine/registry.js';
import { Problem } from '../../src/errors/problem.js';
import { ReaderThreads } from '../../src/readers/threads/reader-threads.js';
import { loadSettings } from '../../src/settings.js';
import { findCluster } from '../../src/store/kubernetes/connection.js';
import type { History, Revision, SpecStore, Stored, StoreWatcher } from '../../src/store/spec-store.js';
import { until } from '../support/service.js';
import { adding, amountIn, storedText } from './rig.js';

/** A shared store whose news arrives when the test says. test/deep/ has the real one. */
class SlowNews implements SpecStore {
  readonly entries = new Map<string, Stored>();
  readonly news: [string, Stored | undefined][] = [];
  private readonly watchers: StoreWatcher[] = [];
  reads = 0;
  isDown = false;

  private readonly past = new Map<string, Revision & Stored>();

  readonly history: History = {
    list: async (name) => [...this.past].flatMap(([key, entry]) => (key.startsWith(`${name}@`) ? entry : [])),
    read: async (name, revision) => this.past.get(`${name}@${revision}`),
    add: async (name, entry, bytes) => void this.past.set(`${name}@${entry.revision}`, { ...entry, bytes }),
    redate: async (name, { revision }, next) => void Object.assign(this.past.get(`${name}@${revision}`) ?? {}, next),
    remove: async (name, { revision }) => void this.past.delete(`${name}@${revision}`),
  };

  markUsed = (name: string, over: Stored) => this.swap(name, over, { ...over, usedAt: Date.now() });
  list = async () => new Map(this.entries);
  save = (name: string, bytes: Uint8Array, over?: Stored) => this.swap(name, over, { bytes });
  remove = (name: string, over: Stored) => this.swap(name, over);
  watch = (watcher: StoreWatcher) => void this.watchers.push(watcher);

  async read(name: string) {
    this.reads++;
    if (this.isDown) throw new Problem('store_unavailable', 'Down.');
    return this.entries.get(name);
  }

  async edit(name: string, text: string) {
    await this.save(name, Buffer.from(text), this.entries.get(name));
  }

  async deliver(count = Infinity) {
    for (const item of this.news.splice(0, count)) for (const watcher of this.watchers) watcher.changed(...item);
    await setImmediate();
  }

  private async swap(name: string, over?: Stored, next?: Stored) {
    if (this.entries.get(name) !== over) return false;
    if (next) this.entries.set(name, next);
    else this.entries.delete(name);
    this.news.push([name, next]);
    return true;
  }
}

const settings = loadSettings({}, { device: 'cpu' });
const addon = loadAddon();
startEngine(addon, settings);

async function twoReplicas(t: Test) {
  const store = new SlowNews();
  const warnings: object[] = [];
  const start = async () => {
    const readers = new ReaderThreads(addon, settings, (error) => t.error(error));
    const registry = new Registry(addon, readers, store, settings, { warn: (fields) => warnings.push(fields) });
    t.teardown(() => registry.close());
    await registry.load();
    return registry;
  };
  return { store, warnings, a: await start(), b: await start() };
}

const amountsOn = (registry: Registry) => registry.list().map(({ current }) => amountIn(current.spec));

t.test("late news neither undoes nor rebuilds a replica's own writes", async (t) => {
  const { store, a, b } = await twoReplicas(t);
  await a.put('p', adding(1));
  await a.put('p', adding(2));
  await a.destroy('p');
  const { version } = (await a.put('p', adding(3))).pipeline.current;
  while (store.news.length > 0) {
    await store.deliver(1);
    t.equal(a.get('p').current.version, version);
  }
  t.same([amountsOn(b), b.etagOf('p')], [[3], a.etagOf('p')]);
  await b.put('p', adding(4));
  await b.destroy('p');
  await store.deliver(1);
  t.same([amountsOn(a), amountsOn(b)], [[], []], 'nor does it bring back what was deleted');
});

t.test('the store settles races, whatever a replica has heard', async (t) => {
  const { a, b } = await twoReplicas(t);
  const outcomes = async (calls: Promise<unknown>[]) =>
    (await Promise.all(calls.map((call) => call.then(() => 'won').catch(({ code }: Problem) => code)))).sort();
  t.same(await outcomes([a, b].map((each) => each.create(adding(1, { name: 'p' })))), ['pipeline_exists', 'won']);
  const { seed } = a.get('p').current.spec;
  const conditions = { 'if-match': a.etagOf('p') };
  const racing = [a, b].map((each, index) => each.put('p', adding(2 + index), conditions));
  t.same(await outcomes(racing), ['precondition_failed', 'won']);
  t.equal(a.etagOf('p'), b.etagOf('p'), 'the loser has caught up');
  t.same(await outcomes([a, b].map((each) => each.put('p', adding(4)))), ['won', 'won']);
  t.equal(b.get('p').current.spec.seed, seed);
  const seen = { 'if-match': b.etagOf('p') };
  await a.put('p', adding(5));
  await t.rejects(b.destroy('p', seen), { code: 'precondition_failed' });
});

t.test('a miss asks the store, within a bound', async (t) => {
  const { store, a, b } = await twoReplicas(t);
  await a.put('p', adding(1));
  const readsFor = async (nameOf: (index: number) => string) => {
    store.reads = 0;
    await Promise.all(Array.from({ length: 200 }, async (_, index) => b.lookUp(nameOf(index))));
    return store.reads;
  };
  t.equal(await readsFor(() => 'p'), 1);
  t.same(amountsOn(b), [1]);
  t.equal(await readsFor((index) => `../${index}`), 0);
  await setImmediate();
  t.equal(await readsFor((index) => `unknown-${index}`), 16);
});

t.test('specs that others store: no seed, an outage, and damage', async (t) => {
  const { store, warnings, a, b } = await twoReplicas(t);
  await store.edit('p', storedText(adding(1)));
  store.isDown = true;
  await store.deliver();
  store.isDown = false;
  await until('both have tried again', () => a.list().length + b.list().length === 2);
  const { seed } = a.get('p').current.spec;
  t.equal(b.get('p').current.spec.seed, seed);
  t.equal((await b.put('p', adding(2))).pipeline.current.spec.seed, seed, 'a replacement keeps the derived seed');

  await store.edit('p', '{');
  await store.deliver();
  t.match([a.list().length, a.unloaded(), warnings.at(-1)], [0, [{ name: 'p' }], { pipeline: 'p', reason: /damaged/ }]);
  await b.put('p', adding(3));
  await store.deliver();
  t.same([amountsOn(a), a.unloaded()], [[3], []]);
});

t.test("a replica finds another's revisions, and spares a pipeline that only the other uses", async (t) => {
  const { store, a, b } = await twoReplicas(t);
  await a.put('p', adding(1, { ttl_seconds: 1 }));
  const { revision } = (await a.put('p', adding(2), {}, undefined, { promotes: false })).pipeline.current.version;
  await a.lookUp('p', revision);
  const request = () => undefined;
  a.get('p', revision).onDestroy.add(request);
  await until('the use is marked', () => store.entries.get('p')?.usedAt !== undefined);
  await b.lookUp('p', revision);
  t.same([amountsOn(b), amountIn(b.get('p', revision).current.spec)], [[1], 2]);
  await until('b has had cause to delete it', () => Date.now() - b.get('p').usedAt > 2500);
  t.equal(store.entries.size, 1);
  a.get('p', revision).onDestroy.delete(request);
  await until('it has expired', async () => store.entries.size + (await store.history.list('p')).length === 0);
});

t.test('DELETE gives up on a store that hangs, and is not carried out later', async (t) => {
  const { store, a } = await twoReplicas(t);
  await a.put('p', adding(1));
  const answering = withResolvers();
  const read = store.read.bind(store);
  store.read = (name) => answering.promise.then(() => read(name));
  await t.rejects(a.destroy('p'), { code: 'store_unavailable' });
  answering.resolve();
  await a.build('p');
  t.same([amountsOn(a), store.entries.size], [[1], 1]);
});

t.test('with no cluster named, none is guessed', async (t) => {
  const folder = t.testdir({ empty: '{}', broken: 'token: secret\n  x: [' });
  delete process.env.KUBERNETES_SERVICE_HOST;
  delete process.env.KUBECONFIG;
  t.throws(() => findCluster(), /not a pod, and KUBECONFIG is not set/);
  for (const file of ['empty', 'broken', 'missing']) {
    process.env.KUBECONFIG = `${folder}/${file}`;
    t.throws(() => findCluster(), /^HEADRACE_STORE=kubernetes needs a cluster(?!.*secret)/s, file);
  }
});
