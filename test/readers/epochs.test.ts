import assert from 'node:assert/strict';
import fc from 'fast-check';
import t from 'tap';
import { permutation } from '../../src/readers/order/permutation.js';
import { runPyArrow, withoutPyArrow } from '../support/pyarrow.js';
import {
  keysOf,
  range,
  readAll,
  type ReadBatch,
  readerSpec,
  searchOf,
  serveData,
  shardOf,
  textsOf,
} from '../support/readers.js';
import { tfrecordOf } from '../support/tfrecord.js';

const { service, write, read } = await serveData(t);
const sorted = (texts: string[]) => texts.toSorted();
const ofEpoch = (batches: ReadBatch[], epoch: number) => batches.filter((batch) => batch.epoch === epoch);

const LAYOUTS = [
  [1],
  [0, 5, 0],
  [13, 13, 13],
  [2, 30, 1, 0, 7],
  range(260).map((file) => (file % 3 === 0 ? 1 : file % 50 === 1 ? 9 : 0)),
];
const textsIn = (layout: number) =>
  (LAYOUTS[layout] ?? []).map((count, file) => range(count).map((row) => `${file}-${row}`));
const WRITE_PARQUET = `
import json, sys, pyarrow as pa, pyarrow.parquet as pq
for path, texts in json.loads(sys.argv[1]):
    table = pa.table({"txt": pa.array(texts, pa.string())})
    pq.write_table(table, path, row_group_size=4)
    with pa.ipc.new_stream(path.removesuffix("parquet") + "arrow", table.schema) as stream:
        stream.write_table(table, 4)`;

for (const layout of LAYOUTS.keys()) {
  const parquet = textsIn(layout).map((texts, file) => {
    for (const text of texts) write(`${layout}/files/${file % 3}/${text}.jpg`, text);
    write(`${layout}/${file}.tar`, shardOf(texts));
    write(`${layout}/${file}.tfrecord`, tfrecordOf(texts.map((text) => ({ txt: [Buffer.from(text)] }))));
    return [write(`${layout}/${file}.parquet`), texts];
  });
  if (!withoutPyArrow) await runPyArrow('-c', WRITE_PARQUET, JSON.stringify(parquet));
}

const READERS: Record<string, (layout: number) => [string, object]> = {
  file: (layout) => ['file', { file_root: `${layout}/files` }],
  webdataset: (layout) => ['webdataset', { paths: `${layout}/*.tar`, ext: 'txt' }],
  tfrecord: (layout) => ['tfrecord', { path: `${layout}/*.tfrecord`, features: { txt: { dtype: 'string' } } }],
  parquet: (layout) => ['parquet', { paths: `${layout}/*.parquet`, columns: 'txt' }],
  arrow: (layout) => ['arrow', { paths: `${layout}/*.arrow`, columns: 'txt' }],
  mix: (layout) => {
    // A source for each last digit: one file of a short layout, and many of the long one.
    const paths = range(Math.min(10, textsIn(layout).length)).map((digit) => `${layout}/*${digit}.tar`);
    return ['webdataset', { paths, ext: 'txt', weights: paths.map((_, file) => 1 + (file % 4)) }];
  },
};

const cases = fc.record({
  layout: fc.nat(LAYOUTS.length - 1),
  shards: fc.integer({ min: 1, max: 7 }),
  batchSize: fc.integer({ min: 1, max: 12 }),
  lastBatch: fc.constantFrom('partial', 'even', 'drop', 'fill'),
  order: fc.record({
    random_shuffle: fc.boolean(),
    stick_to_shard: fc.boolean(),
    initial_fill: fc.integer({ min: 1, max: 20 }),
  }),
  windowBytes: fc.constantFrom(3000, 1e6),
  seed: fc.nat(),
  cut: fc.nat(),
});

for (const [kind, readerOf] of Object.entries(READERS)) {
  t.test(
    `${kind}: every sample once an epoch, and any checkpoint resumes exactly`,
    { skip: ['parquet', 'arrow'].includes(kind) && withoutPyArrow },
    async (t) => {
      const property = fc.asyncProperty(
        cases,
        async ({ layout, shards, batchSize, lastBatch, order, windowBytes, seed, cut }) => {
          const [op, args] = readerOf(layout);
          const window = kind === 'file' ? {} : { window_bytes: windowBytes };
          await service.put('data', readerSpec(op, { ...args, ...order, ...window }, { batch_size: batchSize, seed }));
          const all = textsIn(layout).flat();
          const queries = range(shards).map((shard) => ({
            shard_id: shard,
            num_shards: shards,
            last_batch: lastBatch,
            epochs: 2,
          }));
          const streams = await Promise.all(queries.map((query) => readAll(service, query)));

          for (const epoch of [0, 1]) {
            const batches = streams.map((stream) => ofEpoch(stream, epoch));
            const own = batches.flat().flatMap((batch) => textsOf([batch]).slice(0, batch.keys.length - batch.padded));
            if (lastBatch === 'drop') assert.equal(new Set(own).size, own.length);
            else assert.deepEqual(sorted(own), sorted(all));
            if (lastBatch === 'partial' || lastBatch === 'even') continue;
            const round = lastBatch === 'drop' ? Math.floor : Math.ceil;
            const sizes = range(round(round(all.length / shards) / batchSize)).map(() => batchSize);
            for (const each of batches)
              assert.deepEqual(
                each.map(({ keys }) => keys.length),
                sizes,
              );
            if (lastBatch === 'drop') assert.equal(own.length, shards * sizes.length * batchSize);
          }

          const stream = streams[cut % shards] ?? [];
          const second = { ...queries[cut % shards], first_epoch: 1, epochs: 1 };
          assert.deepEqual(await readAll(service, second), ofEpoch(stream, 1));
          const { json } = await service.post(`data/index?${searchOf(second)}`);
          assert.deepEqual([json.samples, json.batches], [all.length, ofEpoch(stream, 1).length]);
          const at = cut % stream.length;
          const checkpoint = stream[at]?.checkpoint;
          if (checkpoint) assert.deepEqual(await readAll(service, { epochs: 2, checkpoint }), stream.slice(at + 1));
        },
      );
      await t.resolves(fc.assert(property, { seed: 4, numRuns: Number(process.env.HEADRACE_FUZZ_ROUNDS ?? 5) }));
      await service.request('DELETE', 'data');
      await service.drains(t);
    },
  );
}

t.test('a permutation has every item once, and any item may come first', async (t) => {
  for (const count of [1, 2, 3, 64, 65, 1000]) {
    t.same(
      range(count)
        .map(permutation(count, 5))
        .sort((a, b) => a - b),
      range(count),
    );
  }
  const firsts = range(5000).map((seed) => permutation(5, seed)(0));
  for (const item of range(5)) t.ok(Math.abs(firsts.filter((first) => first === item).length - 1000) < 120);
});

t.test('shards are ranges that move on by one each epoch, unless they stick', async (t) => {
  const files = range(10).map((index) => write(`ten/${index}`, `${index}`));
  const query = { shard_id: 2, num_shards: 3, epochs: 2 };
  t.equal(textsOf(await read('file', { files }, {}, query)).join(''), '6789012');
  t.equal(textsOf(await read('file', { files, stick_to_shard: true }, {}, query)).join(''), '67896789');
  t.equal(textsOf(await read('file', { files, shard_id: 1, num_shards: 3, pad_last_batch: true })).join(''), '3455');
  write('ten.tar', shardOf(range(10).map(String)));
  t.equal(textsOf(await read('webdataset', { paths: 'ten.tar', ext: 'txt' }, {}, query)).join(''), '6789012');
});

t.test('the order and the random numbers follow the seed and the epoch, not the batches', async (t) => {
  const args = { file_root: '2/files', random_shuffle: true };
  const [batches, again] = [await read('file', args, {}, { epochs: 2 }), await readAll(service, { epochs: 2 })];
  t.same(again, batches);
  t.notSame(keysOf(ofEpoch(batches, 0)), keysOf(ofEpoch(batches, 1)));
  t.notSame(keysOf(await read('file', args, { seed: 8 })), keysOf(ofEpoch(batches, 0)));

  const dice = (from: ReadBatch[]) => {
    const values = from.flatMap(({ outputs }) => outputs.dice ?? []).map(({ data }) => data.join());
    return Object.fromEntries(keysOf(from).map((key, index) => [key, values[index]]));
  };
  t.equal(new Set(Object.values(dice(ofEpoch(batches, 0)))).size, 39);
  t.same(dice(await read('file', { file_root: '2/files' }, { batch_size: 7 })), dice(ofEpoch(batches, 0)));
  t.notSame(dice(ofEpoch(batches, 1)), dice(ofEpoch(batches, 0)));

  const stuck = await read('file', { ...args, stick_to_shard: true }, {}, { num_shards: 2, epochs: 2 });
  t.same(sorted(keysOf(ofEpoch(stuck, 0))), sorted(keysOf(ofEpoch(stuck, 1))));
  t.notSame(keysOf(ofEpoch(stuck, 0)), keysOf(ofEpoch(stuck, 1)));
});

t.test('with epoch_size a mix keeps its weights, and small sources start over', async (t) => {
  const paths = ['2/0.tar', '2/1.tar', '0/0.tar', '2/2.tar'];
  const args = { paths, ext: 'txt', weights: [6, 3, 1, 0], epoch_size: 1000, initial_fill: 50 };
  const batches = await read(
    'webdataset',
    args,
    { batch_size: 50 },
    { shard_id: 0, num_shards: 2, last_batch: 'drop' },
  );
  t.same(
    paths.map((path) => keysOf(batches).filter((key) => key.startsWith(path)).length),
    [300, 150, 50, 0],
  );
  t.same(await readAll(service, { checkpoint: batches[4]?.checkpoint ?? '' }), batches.slice(5));
});

t.test(
  'a mix keeps its weights in a last window that is short, and each repeat of a row has draws of its own',
  async (t) => {
    const args = { paths: ['2/0.tar', '2/1.tar'], ext: 'txt', weights: [1, 3], epoch_size: 640, initial_fill: 100 };
    await service.put('data', readerSpec('webdataset', args, { batch_size: 40 }));
    const shards = await Promise.all(range(4).map((shard) => readAll(service, { shard_id: shard, num_shards: 4 })));
    for (const batches of shards) {
      const first = keysOf(batches).filter((key) => key.startsWith('2/0.tar')).length;
      t.ok(Math.abs(first - 40) <= 1, `${first} of 160`);
    }
    const dice = shards.flat().flatMap(({ outputs }) => outputs.dice ?? []);
    t.equal(new Set(dice.map(({ data }) => data.join())).size, 640);
  },
);

t.test('even splits a full batch where a shard would be a step short', async (t) => {
  await service.put('data', readerSpec('file', { files: range(40).map(() => '2/0.tar') }, { batch_size: 13 }));
  const sizes = async (shard: number) =>
    (await readAll(service, { shard_id: shard, num_shards: 3, last_batch: 'even' })).map(({ keys }) => keys.length);
  t.same(await Promise.all(range(3).map(sizes)), [
    [7, 6],
    [7, 6],
    [13, 1],
  ]);
});

t.test('an endless stream ends if no epoch has a batch for it', async (t) => {
  t.same(await read('file', { file_root: '0/files' }, {}, { epochs: 0, last_batch: 'drop' }), []);
  t.same(await read('webdataset', { paths: '1/0.tar', ext: 'txt' }, {}, { epochs: 0, num_shards: 3 }), []);
  t.match((await service.post('data/run')).json, { status: 409, code: 'nothing_to_read' });
});
