import { readdirSync } from 'node:fs';
import t from 'tap';
import type { MemoryView } from '../../src/memory/schemas.js';
import { DataServer } from '../support/data-server.js';
import { runPyArrow, withoutPyArrow } from '../support/pyarrow.js';
import { keysOf, range, readAll, readerSpec, serveData, shardOf, textsOf } from '../support/readers.js';
import { skipWithoutS3, startS3Server } from '../support/s3-server.js';
import { Service, until } from '../support/service.js';
import { tarOf } from '../support/tar.js';

const MIB = 2 ** 20;
const DICE_ONLY = { outputs: [{ name: 'dice', from: 'dice' }] };
const hostPool = async (service: Service) => ((await service.get('/v1/admin/memory')).json as MemoryView).pools[0];

t.test('a mix of 120 sources shares a budget that is smaller than they are, and gives it all back', async (t) => {
  const { service, write } = await serveData(t, { 'host-memory-limit': '48Mi' });
  const shard = tarOf(range(40).map((row) => [`${row}.bin`, Buffer.alloc(20_000)]));
  const paths = range(120).map((source) => write(`${source}.tar`, shard));
  const args = { paths, ext: 'bin', weights: paths.map((_, source) => 1 + (source % 5)), initial_fill: 200 };
  await service.put('data', readerSpec('webdataset', args, { batch_size: 100, ...DICE_ONLY }));
  const descriptors = readdirSync('/proc/self/fd').length;
  let most = 0;
  const watch = setInterval(() => (most = Math.max(most, readdirSync('/proc/self/fd').length)), 5);
  const batches = await readAll(service, { epochs: 2 }).finally(() => clearInterval(watch));
  t.equal(new Set(keysOf(batches.slice(0, 48))).size, 4800);
  t.equal(batches.length, 96);
  t.ok(most < descriptors + 20, 'no source keeps a file open');
  t.same(await readAll(service, { epochs: 2, checkpoint: batches[90]?.checkpoint ?? '' }), batches.slice(91));
  await service.request('DELETE', 'data');
  await service.post('/v1/admin/memory/release');
  t.match(await hostPool(service), { live_bytes: 0, cached_bytes: 0 });
});

t.test('a window beyond the budget is refused, and one bounded in bytes is not', async (t) => {
  const { read, write } = await serveData(t, { 'host-memory-limit': '48Mi' });
  write('a.tar', tarOf(range(60).map((row) => [`${row}.bin`, Buffer.alloc(MIB)])));
  const args = { paths: 'a.tar', ext: 'bin', random_shuffle: true };
  await t.rejects(read('webdataset', args, DICE_ONLY), { code: 'too_large', message: /Lower "window_bytes"/ });
  t.equal(keysOf(await read('webdataset', { ...args, window_bytes: 4 * MIB }, DICE_ONLY)).length, 60);
  const [batch] = await read('file', { files: ['a.tar', write('small')] }, { on_error: 'skip' });
  t.match(batch, { keys: { length: 1 }, errors: [{ key: 'a.tar', code: 'too_large' }] });
});

t.test('a window of tiny samples lies in the pool, bad ones included, and gives each as it was', async (t) => {
  const { service, write, read } = await serveData(t);
  const rows = range(16_000);
  // One in four has no `txt`, and the sizes cover samples that are copied, left in place and given a block.
  const textOf = (row: number) => String(row).repeat(row % 5000 === 1 ? 80_000 : row % 1000 === 2 ? 2000 : 1);
  write('é.tar', tarOf(rows.map((row) => [`${row}.${row % 4 ? 'txt' : 'cls'}`, Buffer.from(textOf(row))])));
  const args = { paths: 'é.tar', ext: 'txt', random_shuffle: true, initial_fill: rows.length };
  const batches = await read('webdataset', args, { batch_size: 1000, on_error: 'skip' });
  const [keys, texts] = [keysOf(batches), textsOf(batches)];
  t.equal(new Set(keys).size, 12_000);
  t.ok(keys.every((key, at) => texts[at] === textOf(Number(key.replace('é.tar#', '')))));
  const errors = batches.flatMap((batch) => batch.errors);
  t.equal(errors.filter(({ key = '', detail }) => detail.includes(`"${key.split('#')[1]}"`)).length, 4000);

  const heapWith = async (fill: number) => {
    await service.put('data', readerSpec('webdataset', { ...args, initial_fill: fill }, { on_error: 'skip' }));
    const { socket, next } = await service.stream('data');
    socket.send(JSON.stringify({ type: 'credit', batches: 1 }));
    await next();
    await service.post('/v1/admin/memory/release');
    const { process } = (await service.get('/v1/admin/memory')).json as MemoryView;
    socket.close();
    return process.js_heap_used_bytes;
  };
  const [small, large] = [await heapWith(10), await heapWith(rows.length)];
  t.ok(large - small < 4 * MIB, `the heap grows by ${large - small} bytes`);
  await service.request('DELETE', 'data');
  await service.drains(t);
});

t.test('the objects of loaded batches count in the budget', async (t) => {
  const { service, write } = await serveData(t);
  const shard = tarOf(range(1000).map((row) => [`${row}.bin`, Buffer.alloc(1)]));
  const args = { paths: range(8).map((index) => write(`${index}.tar`, shard)), ext: 'bin' };
  await service.put('data', readerSpec('webdataset', args, { batch_size: 1000, ...DICE_ONLY }));
  const { socket, next } = await service.stream('data');
  socket.send(JSON.stringify({ type: 'credit', batches: 1 }));
  await next();
  await t.resolves(until('two batches wait', async () => (await service.liveBytes('prefetch')) > 2 * 1000 * 1024));
  socket.close();
  await service.request('DELETE', 'data');
  await service.drains(t);
});

t.test('shuffled samples do not keep their pages alive', { skip: withoutPyArrow }, async (t) => {
  const { service, read, root, refusal } = await serveData(t, { 'host-memory-limit': '64Mi' });
  const script = `
import os, sys, pyarrow as pa, pyarrow.parquet as pq
for shard, rows in enumerate([12] * 10 + [40]):
    table = pa.table({"blob": [os.urandom(1 << 20) for _ in range(rows)], "id": range(rows)})
    pq.write_table(table, f"{sys.argv[1]}/{shard}.parquet", compression="none", write_statistics=False)`;
  await runPyArrow('-c', script, root);
  const args = { paths: '{0..9}.parquet', columns: 'blob', random_shuffle: true, initial_fill: 5 };
  t.equal(keysOf(await read('parquet', args, DICE_ONLY)).length, 120);
  const batches = await read(
    'parquet',
    { ...args, paths: ['10.parquet', '0.parquet'] },
    { ...DICE_ONLY, on_error: 'skip' },
  );
  t.equal(keysOf(batches).length, 12);
  t.match(
    batches.flatMap(({ errors }) => errors),
    [{ key: '10.parquet', code: 'too_large', detail: /page/ }],
  );
  t.match(await refusal('parquet', { ...args, columns: 'image' }), {
    pointer: '/nodes/0/args/columns',
    detail: /"blob", "id"/,
  });
  await service.request('DELETE', 'data');
  await service.drains(t);
});

const TEXTS = range(3).map((file) => range(400).map((row) => `${file}-${row}`));

async function streamsRemotely(service: Service, cut: () => void) {
  const args = { paths: 'shards/*.tar', ext: 'txt', random_shuffle: true, initial_fill: 100 };
  await service.put('data', readerSpec('webdataset', args, { batch_size: 100 }));
  cut();
  const batches = await readAll(service);
  const rest = await readAll(service, { checkpoint: batches[5]?.checkpoint ?? '' });
  await service.put('data', readerSpec('file', { file_root: 'classes' }));
  return {
    texts: textsOf(batches).sort(),
    resumes: keysOf(rest).join() === keysOf(batches.slice(6)).join(),
    files: textsOf(await readAll(service)),
    bytes: ((await service.get('data/stats')).json.reader as { bytes: object }).bytes,
  };
}

const OBJECTS = [
  ...TEXTS.map((texts, file) => [`shards/${file}.tar`, shardOf(texts)] as const),
  ['classes/a/é 1.jpg', Buffer.from('one')] as const,
  ['classes/b/2.jpg', Buffer.from('two')] as const,
];
const EXPECTED = {
  texts: TEXTS.flat().sort(),
  resumes: true,
  files: ['one', 'two'],
  bytes: { storage: 0, page_cache: 0, remote: 6 },
};

t.test('streams and resumes from a hub whose connections are cut', async (t) => {
  const hub = await DataServer.start(t, { token: 'secret', pageSize: 2 });
  for (const [name, bytes] of OBJECTS) hub.put(name, bytes);
  const service = await Service.start(t, { 'data-roots': hub.root, 'https-tokens': `${hub.root}=secret` });
  t.same(
    await streamsRemotely(service, () => hub.faults.push(...range(6).map(() => ({ cutAfter: 10_000 })))),
    EXPECTED,
  );
  t.same(hub.faults, []);
});

t.test('an outage stops the stream rather than skip a shard, and a checkpoint takes it up', async (t) => {
  const hub = await DataServer.start(t);
  for (const [name, bytes] of OBJECTS) hub.put(name, bytes);
  const service = await Service.start(t, { 'data-roots': hub.root });
  await service.put(
    'data',
    readerSpec('webdataset', { paths: 'shards/{0..2}.tar', ext: 'txt' }, { on_error: 'skip', batch_size: 100 }),
  );
  const batches = await readAll(service);
  const query = { checkpoint: batches[2]?.checkpoint ?? '' };
  hub.onRequest = () => hub.faults.push({ status: 503 });
  await t.rejects(readAll(service, query), { code: 'storage_failed', message: /0\.tar/ });
  hub.onRequest = undefined;
  hub.faults.length = 0;
  t.same(await readAll(service, query), batches.slice(3));
});

t.test('and from S3', { skip: skipWithoutS3 }, async (t) => {
  const s3 = await startS3Server(t);
  for (const [name, bytes] of OBJECTS) await s3.put(name, bytes);
  const service = await Service.start(t, { 'data-roots': s3.root });
  t.same(await streamsRemotely(service, () => Object.assign(s3.cuts, { left: 4, afterBytes: 10_000 })), EXPECTED);
  t.equal(s3.cuts.left, 0);
});
