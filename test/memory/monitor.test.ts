import t from 'tap';
import { loadAddon } from '../../src/addon/load.js';
import { memoryViewSchema, releaseViewSchema } from '../../src/memory/schemas.js';
import { Rig } from './rig.js';

const MIB = 2 ** 20;
const HOUR_MS = 3_600_000;
const addon = loadAddon();

const converter = (rig: Rig, name: string) => rig.pipeline(name, 'cast', { dtype: 'int16' });

async function poolBytes(rig: Rig): Promise<number> {
  const { pools } = memoryViewSchema.parse(await rig.monitor.report());
  return pools.reduce((sum, pool) => sum + pool.live_bytes + pool.cached_bytes, 0);
}

t.test('the release build cannot be made to leak', async (t) => {
  const names = addon.operators().map(({ name }) => name);
  t.ok(names.includes('cast'));
  t.same(
    names.filter((name) => name.startsWith('testing.')),
    [],
  );
});

t.test('warm-up, growing pools and new pipelines raise no alarm', async (t) => {
  const rig = new Rig(addon);
  const pipelines = [converter(rig, 'first')];
  const verdicts = [];
  for (let interval = 1; interval <= 40; interval++) {
    if (interval % 15 === 0)
      pipelines.push(...Array.from({ length: 200 }, (_, index) => converter(rig, `late-${interval}-${index}`)));
    const pipeline = pipelines.at(-1) ?? NaN;
    await rig.run(pipeline, 1, (interval * MIB) / 2);
    await rig.interval(pipeline);
    verdicts.push((await rig.monitor.leaks()).verdict);
  }
  t.ok((await poolBytes(rig)) >= 40 * MIB, 'the pool did grow');
  t.equal(verdicts[0], 'too_early');
  t.equal(verdicts.indexOf('leaking'), -1);
  t.equal(verdicts.at(-1), 'clean');
  for (const pipeline of pipelines) addon.closePipeline(pipeline, false);
});

t.test("threads that start one by one are no leak, but a thread's growing heap is", async (t) => {
  const rig = new Rig(addon);
  const pipeline = converter(rig, 'threaded');
  let usedBytes = 8 * MIB;
  const usage = async () => ({ usedBytes, totalBytes: usedBytes, limitBytes: 2 ** 32 });
  const heap = { usage };
  const verdictAfter = async (step: () => void) => {
    for (let interval = 0; interval < 18; interval++) {
      step();
      await rig.interval(pipeline);
    }
    return (await rig.monitor.leaks()).trends.find(({ name }) => name === 'js_heap')?.verdict;
  };
  t.equal(await verdictAfter(() => rig.heaps.push(heap)), 'too_early');
  t.equal(await verdictAfter(() => (usedBytes += MIB)), 'leaking');
  rig.heaps.push(heap);
  t.match(await rig.monitor.leaks(), { verdict: 'leaking', progress: { share: 0, detail: /anew.* 0 of 15/ } });
  t.equal(await verdictAfter(() => undefined), 'clean', 'a verdict stands until there is a new one');
  addon.closePipeline(pipeline, false);
});

t.test('release returns cached blocks and garbage to the system', async (t) => {
  const rig = new Rig(addon);
  await rig.run(converter(rig, 'large'), 1, 32 * MIB);
  const cached = await poolBytes(rig);
  const garbage = new WeakRef(new Array<number>(MIB).fill(0));
  await new Promise(setImmediate);

  const released = releaseViewSchema.parse(await rig.monitor.release());
  t.ok(cached >= 64 * MIB);
  t.equal(released.pool_bytes, cached);
  t.ok(released.rss_before_bytes - released.rss_bytes >= 60 * MIB);
  t.equal(await poolBytes(rig), 0);
  t.equal(garbage.deref(), undefined);
});

t.test('an idle engine is released once, and work starts the wait again', async (t) => {
  const rig = new Rig(addon, HOUR_MS);
  const releases = t.capture(rig.monitor, 'release', rig.monitor.release.bind(rig.monitor));
  const pipeline = converter(rig, 'idle');
  for (let round = 0; round < 2; round++) {
    await rig.run(pipeline, 1, MIB);
    await rig.pass(HOUR_MS);
    await rig.pass(HOUR_MS - 1);
    t.ok((await poolBytes(rig)) > 0, 'not before its time');
    await rig.pass(1);
    t.equal(await poolBytes(rig), 0);
    await rig.pass(2 * HOUR_MS);
    t.equal(releases().length, 1);
  }
});
