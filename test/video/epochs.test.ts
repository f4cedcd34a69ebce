import assert from 'node:assert/strict';
import fc from 'fast-check';
import t from 'tap';
import { FRAMES } from '../support/clip-recipes.js';
import { withoutClips as skip } from '../support/clips.js';
import { keysOf, range, readAll } from '../support/readers.js';
import { until } from '../support/service.js';
import { openDescriptors, pixelsOf, sequencesOf, serveVideo, TINY, videoSpec } from './rig.js';

const { service, place, read, stats } = await serveVideo(t);

t.test('shards give each sequence once, and resume exactly', { skip }, async (t) => {
  const names = range(5).map((index) => place(index % 2 ? 'h264.mkv' : 'mpeg4.avi', `shards/${index}`));
  const settings = fc.record({
    files: fc.integer({ min: 1, max: names.length }),
    step: fc.integer({ min: 5, max: 30 }),
    random_shuffle: fc.boolean(),
    initial_fill: fc.integer({ min: 1, max: 40 }),
    batch_size: fc.integer({ min: 1, max: 5 }),
    num_shards: fc.integer({ min: 1, max: 3 }),
    last_batch: fc.constantFrom('partial', 'drop', 'fill'),
    stop: fc.nat(),
  });
  const property = fc.asyncProperty(settings, async ({ files, batch_size, num_shards, last_batch, stop, ...args }) => {
    const filenames = names.slice(0, files);
    const firsts = range(Math.floor((FRAMES - 2) / args.step) + 1).map((at) => at * args.step);
    const all = filenames.flatMap((name) => firsts.map((first) => `${name}#${first}`));
    fc.pre(last_batch === 'partial' || all.length >= batch_size * num_shards);
    await service.put('data', videoSpec({ filenames, sequence_length: 2, ...TINY, ...args }, { batch_size }));
    const shards = await Promise.all(
      range(num_shards).map((shard_id) => readAll(service, { shard_id, num_shards, last_batch })),
    );
    const given = shards.flat().flatMap(({ keys, padded }) => keys.slice(0, keys.length - padded));
    assert.deepEqual(given.toSorted(), all.filter((key) => last_batch !== 'drop' || given.includes(key)).sort());
    if (last_batch !== 'partial') {
      const round = last_batch === 'drop' ? Math.floor : Math.ceil;
      const length = batch_size * round(round(all.length / num_shards) / batch_size);
      assert.deepEqual(
        shards.map((batches) => keysOf(batches).length),
        shards.map(() => length),
      );
    }

    const batches = shards.findLast(({ length }) => length > 0) ?? [];
    const [last, ...rest] = batches.slice(stop % batches.length);
    const resumed = await readAll(service, { checkpoint: last?.checkpoint ?? '' });
    assert.deepEqual([keysOf(resumed), pixelsOf(sequencesOf(resumed))], [keysOf(rest), pixelsOf(sequencesOf(rest))]);
  });
  await t.resolves(fc.assert(property, { seed: 1, numRuns: 25 }));
});

t.test('pool memory and descriptors are flat over epochs of mixed sizes', { skip }, async (t) => {
  const filenames = (['h264.mp4', 'size-194x162.mp4', 'size-202x170.mp4', 'size-changes.ts'] as const).map((name) =>
    place(name),
  );
  await read({ filenames, sequence_length: 4, step: 9, random_shuffle: true, initial_fill: 8 });
  const kept = async () => (await service.liveBytes('file names')) + (await service.liveBytes('sample counts'));
  const afterEpoch = async () => {
    await readAll(service);
    await until('only names and counts are live', async () => (await service.liveBytes()) === (await kept()));
    return { bytes: await service.liveBytes(), descriptors: openDescriptors() };
  };
  const [first, , third] = [await afterEpoch(), await afterEpoch(), await afterEpoch()];
  t.equal(third.bytes, first.bytes);
  t.ok(third.descriptors <= first.descriptors);
});

t.test('deleting a pipeline frees everything at any moment', { skip }, async (t) => {
  const filenames = Array<string>(2000).fill(place('h264.avi'));
  const spec = videoSpec({ filenames, sequence_length: 4, random_shuffle: true, initial_fill: 40 });
  for (const batches of [0, 1, 5]) {
    await service.put('data', spec);
    const stream = await service.stream('data', '?epochs=0');
    stream.socket.send(JSON.stringify({ type: 'credit', batches: 1000 }));
    for (let left = batches; left > 0; left--) await stream.next();
    t.equal((await service.request('DELETE', 'data')).status, 204);
    t.equal(await stream.closed, 1001);
    t.equal(await service.liveBytes(), 0, `after ${batches} batches`);
  }
  await service.put('data', spec);
  const indexing = service.post('data/index');
  await until('the index shows its progress', async () => {
    const left = (await stats()).files_to_index;
    return left > 0 && left < filenames.length;
  });
  t.equal((await service.request('DELETE', 'data')).status, 204);
  t.match((await indexing).json, { status: 409, code: 'pipeline_closed' });
  t.equal(await service.liveBytes(), 0, 'in mid-index');
});
