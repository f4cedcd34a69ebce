import { once } from 'node:events';
import { closeSync, openSync, readFileSync, readSync, writeFileSync } from 'node:fs';
import t from 'tap';
import { encodeNpyHeader } from '../../src/frames/npy.js';
import { decodeCheckpoint, encodeCheckpoint } from '../../src/readers/checkpoint.js';
import { keysOf, parseBatch, type Query, range, readAll, readerSpec, serveData, shardOf } from '../support/readers.js';
import { png } from '../support/inputs.js';
import { type Service, until } from '../support/service.js';

const credit = (batches: unknown) => JSON.stringify({ type: 'credit', batches });

interface Stats {
  calls: number;
  bottleneck: string;
  reader: { queues: { loaded_batches: number; ready_batches: number }; seconds: { producer_blocked: number } };
}
const statsOf = async (service: Service) => (await service.get('data/stats')).json as unknown as Stats;

for (const threads of ['0', '2']) {
  t.test(`with ${threads} socket threads`, async (t) => {
    const { service, write } = await serveData(t, { 'socket-threads': threads });
    const files = range(40).map((index) => write(`${index}`, `${index}`.padEnd(5000)));
    const spec = readerSpec('file', { files });

    t.test('batches come as far as the credit goes, and more are made meanwhile, up to a bound', async (t) => {
      await service.put('data', spec);
      const stream = await service.stream('data');
      stream.socket.send(credit(1));
      t.same(parseBatch(await stream.next()).keys, files.slice(0, 4));
      await until('the queues are full', async () => {
        const { queues, seconds } = (await statsOf(service)).reader;
        return queues.ready_batches === 3 && queues.loaded_batches === 2 && seconds.producer_blocked > 0.5;
      });
      t.match(await statsOf(service), { calls: 4, bottleneck: 'consumer' });
      t.match((await service.get('/metrics')).bytes.toString(), 'headrace_reader_ready_batches{pipeline="data"} 3');

      for (const message of [credit(-1), '{', Buffer.alloc(100_000), '{"type":"resume","checkpoint":"x"}']) {
        stream.socket.send(message);
        t.match(await stream.nextJson(), { type: 'error', code: 'invalid_message' });
      }
      stream.socket.send(credit(4));
      stream.socket.send(credit(5));
      for (const index of range(9)) t.equal(parseBatch(await stream.next()).keys[0], files[4 + 4 * index]);
      t.same(await stream.nextJson(), { type: 'end' }, 'the end needs no credit');
      t.equal(await stream.closed, 1000);
    });

    t.test("a reader's own prefetch_queue_depth loads further ahead", async () => {
      await service.put('data', readerSpec('file', { files, prefetch_queue_depth: 5 }));
      const stream = await service.stream('data');
      stream.socket.send(credit(1));
      await until('five batches are loaded', async () => (await statsOf(service)).reader.queues.loaded_batches === 5);
      stream.socket.close();
      await stream.closed;
    });

    t.test('a stream keeps its version through a replacement, and closes when it is destroyed', async (t) => {
      await service.put('data', spec);
      const stream = await service.stream('data', '?epochs=0');
      await service.put('data', { ...spec, batch_size: 1 });
      stream.socket.send(credit(20));
      for (const index of range(20))
        t.match(parseBatch(await stream.next()), { epoch: Math.floor(index / 10), keys: { length: 4 } });
      t.equal((await readAll(service)).length, 40);
      t.equal((await service.request('DELETE', 'data')).status, 204);
      t.equal(await stream.closed, 1001);
      t.equal(await service.liveBytes(), 0);
    });

    t.test('clients that vanish at any moment leave nothing behind', async (t) => {
      await service.put('data', spec);
      for (const round of range(24)) {
        const stream = await service.stream('data', '?epochs=0');
        stream.socket.send(credit(1000));
        for (let left = round % 4; left > 0; left--) await stream.next();
        stream.socket.terminate();
      }
      await until(
        'only the names are left',
        async () => (await service.liveBytes()) === (await service.liveBytes('file names')),
      );
      await until('a release frees those', async () => {
        await service.post('/v1/admin/memory/release');
        return (await service.liveBytes()) === 0;
      });
      t.same((await statsOf(service)).reader.queues, { loaded_batches: 0, loaded_bytes: 0, ready_batches: 0 });
    });

    t.test('side sockets carry the frames, and leave nothing behind whichever goes first', async (t) => {
      await service.put('data', spec);
      await t.rejects(service.stream('data', `?join_key=${'k'.repeat(16)}&side=0`), /404/);
      for (const round of range(6)) {
        const query = `?join_key=${'k'.repeat(16)}${round}`;
        const stream = await service.stream('data', `${query}&epochs=0`);
        const sides = await Promise.all(range(2).map((side) => service.stream('data', `${query}&side=${side}`)));
        for (const { socket } of sides) socket.send('{"type":"ready"}');
        const [used, firstKeys] = [new Set<number>(), [] as unknown[]];
        while (used.size < 2) {
          stream.socket.send(credit(3));
          for (let left = 3; left > 0; left--) {
            let message = await stream.next();
            if (message.toString().startsWith('{"type":"frame"')) {
              const { side } = JSON.parse(message.toString()) as { side: number };
              used.add(side);
              message = (await sides[side]?.next()) as Buffer;
            }
            firstKeys.push(parseBatch(message).keys[0]);
          }
        }
        t.same(
          firstKeys,
          firstKeys.map((_, index) => files[(4 * index) % 40]),
        );
        stream.socket.send(credit(1000));
        if (round % 2) sides[0]?.socket.terminate();
        await stream.next();
        if (round < 5) stream.socket.terminate();
        else await service.request('DELETE', 'data');
        t.equal(await sides[1]?.closed, 1001);
        await until('no answer is held', async () => (await service.liveBytes('answer')) === 0);
      }
      await service.drains(t);
    });

    t.test('batches can go to output slots, which outlast the end until they are released', async (t) => {
      await service.put('data', { ...spec, batch_size: 20 });
      const stream = await service.stream('data');
      stream.socket.send(JSON.stringify({ type: 'slots', outputs: { count: 1, bytes: 200_000 } }));
      const { outputs } = (await stream.nextJson()) as { outputs: [{ name: string }] };
      const slot = openSync(`/dev/shm${outputs[0].name}`, 'r');
      t.teardown(() => closeSync(slot));
      stream.socket.send(credit(2));
      for (const first of [0, 20]) {
        stream.socket.send(JSON.stringify({ type: 'release', outputs: [0] }));
        const result = (await stream.nextJson()) as { keys: string[]; tensors: Record<string, { offset: number }> };
        t.same(result.keys, files.slice(first, first + 20));
        const bytes = Buffer.alloc(5000);
        readSync(slot, bytes, 0, 5000, result.tensors['out/1']?.offset ?? 0);
        t.equal(bytes.toString().trim(), `${first + 1}`);
      }
      t.same(await stream.nextJson(), { type: 'end' });
      t.equal((await service.liveBytes('output slot')) > 0, true);
      stream.socket.send(JSON.stringify({ type: 'release', outputs: [0] }));
      t.equal(await stream.closed, 1000);
      await service.request('DELETE', 'data');
      await service.drains(t);
    });
  });
}

t.test('REST calls share one endless stream', async (t) => {
  const { service, write } = await serveData(t);
  write('a.tar', shardOf(range(10).map(String)));
  await service.put(
    'data',
    readerSpec('webdataset', { paths: 'a.tar', ext: 'txt', random_shuffle: true, initial_fill: 3 }),
  );
  const expected = await readAll(service, { epochs: 4 });
  const run = async (query = '') => parseBatch((await service.post(`data/run${query}`)).bytes);
  for (const batch of expected.slice(0, 4)) t.same(await run(), batch);

  await service.post('/v1/admin/memory/release');
  t.equal(await service.liveBytes(), 0, 'a release frees what was read ahead');
  const together = await Promise.all(range(4).map(() => run()));
  t.same(keysOf(together).sort(), keysOf(expected.slice(4, 8)).sort(), 'and keeps the place');

  t.same(await run(`?checkpoint=${expected[1]?.checkpoint}`), expected[2]);
  t.same(await run(), expected[3]);
  const shard = await readAll(service, { shard_id: 1, num_shards: 2, last_batch: 'fill' });
  t.same([await run('?shard_id=1&num_shards=2&last_batch=fill'), await run()], shard);
  const other = await readAll(service, { shard_id: 0, num_shards: 2, last_batch: 'fill' });
  for (const batch of other) {
    t.same(await run('?shard_id=0'), batch, 'each shard keeps its place');
    if (batch === other[0]) t.equal((await run('?shard_id=1')).epoch, 1);
  }
  t.match((await service.post('data/run', undefined, { accept: 'application/json' })).json, {
    epoch: 1,
    padded: 0,
    keys: { length: 4 },
  });

  t.match((await service.post('data/run?shard_id=2')).json, { code: 'invalid_parameter', detail: /below num_shards/ });
  for (const misspelt of ['shardId', 'num-shards', 'lastBatch']) {
    t.match((await service.post(`data/index?${misspelt}=1`)).json, { status: 422, detail: /Did you mean "[a-z]+_/ });
  }
  await t.rejects(readAll(service, { shardid: 1 }), /422/);
  t.equal((await service.post('data/index?trace=1&t=2')).status, 200, 'other names pass');
  t.match((await service.post('data/run', Buffer.alloc(100))).json, { code: 'invalid_input', detail: /no body/ });
  for (const [body, status] of Object.entries({ '{}': 200, photo: 422 })) {
    const socket = service.rawPost('data/run', 'Transfer-Encoding: chunked');
    socket.write(`${body.length}\r\n${body}\r\n0\r\n\r\n`);
    t.match(String(await once(socket, 'data')), `HTTP/1.1 ${status}`, `a chunked body of ${body}`);
    socket.destroy();
  }
  t.match((await service.post('classify/run?num_shards=2', png(8, 8, 0))).json, { code: 'invalid_parameter' });
  await t.rejects(readAll(service, { shard_id: 3 }), /422/);
  t.match((await service.get('data')).json, { inputs: { length: 0 }, plan: { steps: [{ op: 'readers.webdataset' }] } });
  await service.request('DELETE', 'data');
  t.equal(await service.liveBytes(), 0);
});

t.test('bad samples are named by key, and the epoch goes on', async (t) => {
  const { service, write } = await serveData(t);
  const files = range(10).map((index) => `${index}.png`);
  for (const index of [0, 2, 3, 8, 9]) write(`${index}.png`, png(2, 2, index));
  for (const index of [1, 4, 5]) write(`${index}.png`, 'not an image');
  const read = async (onError: string, lastBatch: string) => {
    const nodes = [
      { id: 'read', op: 'readers.file', args: { files } },
      { id: 'image', op: 'decoders.image', inputs: ['read'] },
    ];
    const outputs = [
      { name: 'image', from: 'image' },
      { name: 'label', from: 'read:1' },
    ];
    await service.put('data', { batch_size: 4, on_error: onError, nodes, outputs });
    const batches = await readAll(service, { last_batch: lastBatch });
    for (const { keys, outputs } of batches) {
      for (const name of ['image', 'label'])
        t.same(
          (outputs[name] ?? []).map(({ data }) => `${data[0]}.png`),
          keys,
        );
    }
    return batches;
  };
  const digits = (batches: { keys: string[] }[]) => batches.map(({ keys }) => keys.map((key) => key[0]).join(''));

  const skipped = await read('skip', 'partial');
  t.same(digits(skipped), ['023', '', '89']);
  t.match(skipped[0]?.errors, [{ index: 1, key: '1.png', code: 'unsupported_image' }]);
  t.same(
    skipped[1]?.errors.map(({ index, code }) => `${index} ${code}`),
    ['0 unsupported_image', '1 unsupported_image', '2 file_not_found', '3 file_not_found'],
  );

  const filled = await read('skip', 'fill');
  t.same(digits(filled), ['0233', '0000', '8999']);
  t.same(
    filled.map(({ padded, errors }) => [padded, errors.length]),
    [
      [1, 1],
      [4, 4],
      [2, 0],
    ],
  );
  t.same(digits(await read('skip', 'drop')), ['0233', '0000']);

  const failed = await read('fail', 'partial');
  t.match(failed, [
    { code: 'bad_samples', detail: /"1.png"/ },
    { code: 'bad_samples', errors: { length: 4 } },
    { keys: ['8.png', '9.png'] },
  ]);
  t.same(await readAll(service, { checkpoint: failed[1]?.checkpoint ?? '' }), failed.slice(2));
  t.match((await service.post('data/run')).json, { status: 422, checkpoint: failed[0]?.checkpoint });

  const shards = [
    write('0.tar', shardOf(['a', 'b', 'c'])),
    write('1.tar', ''),
    '2.tar',
    write('3.tar', shardOf(['d'])),
  ];
  writeFileSync(shards[0] ?? '', readFileSync(shards[0] ?? '').subarray(0, 2300));
  await service.put(
    'data',
    readerSpec('webdataset', { paths: shards, ext: 'txt' }, { on_error: 'skip', batch_size: 10 }),
  );
  const [batch] = await readAll(service);
  t.equal(batch?.keys.at(-1), `${shards[3]}#d`);
  t.match(batch?.errors, [
    { key: shards[0], code: 'corrupt_file', detail: /0\.tar.*offset/ },
    { key: shards[1], code: 'corrupt_file' },
    { key: '2.tar', code: 'file_not_found' },
  ]);
  await service.request('DELETE', 'data');
  await service.drains(t);
});

t.test('the REST stream keeps its place through a refusal, and through a PUT that changes nothing', async (t) => {
  const { service, write } = await serveData(t);
  for (const index of range(40)) write(`files/a/${10 + index}.jpg`, 'x'.repeat(1 + index));
  const spec = readerSpec('file', { file_root: 'files' });
  await service.put('data', spec);
  const next = async () => parseBatch((await service.post('data/run')).bytes);
  const real = decodeCheckpoint((await next()).checkpoint);
  const events = [
    () => service.post(`data/run?checkpoint=${encodeCheckpoint({ ...real, filesHash: 1 })}`),
    () => service.post(`data/run?checkpoint=${encodeCheckpoint({ ...real, numShards: 2, place: [99] })}`),
    () => service.post('data/run?output=out', undefined, { accept: 'image/png' }),
    () => service.request('PUT', 'data', { ...spec, prefetch_queue_depth: 3 }),
  ];
  const found = [];
  for (const event of events) found.push([(await event()).status, (await next()).keys[0]]);
  t.same(found, [
    [409, 'a/14.jpg'],
    [422, 'a/18.jpg'],
    [406, 'a/22.jpg'],
    [200, 'a/26.jpg'],
  ]);
  write('files/a/0.jpg');
  await service.put('data', spec);
  t.equal((await next()).keys[0], 'a/0.jpg', 'a PUT that finds other files starts over');
});

t.test('a sample of another shape or type is skipped alone', async (t) => {
  const { service, write } = await serveData(t);
  const npy = (dtype: 'uint8' | 'int8', length: number) =>
    Buffer.concat([encodeNpyHeader(dtype, [length]), Buffer.alloc(length)]);
  const read = async (folder: string, odd: Record<number, Buffer>, fields: object, query?: Query) => {
    for (const index of range(10)) write(`${folder}/${index}.npy`, odd[index] ?? npy('uint8', 2));
    const outputs = [{ name: 'out', from: 'read' }];
    await service.put('data', readerSpec('numpy', { file_root: folder }, { outputs, ...fields }));
    return readAll(service, query);
  };
  const odd = { 0: npy('uint8', 3), 5: npy('int8', 2), 8: npy('uint8', 1) };
  const skipped = await read('odd', odd, { on_error: 'skip' }, { last_batch: 'fill' });
  t.same(
    skipped.map(({ keys, padded }) => [keys.join().replaceAll('.npy', ''), padded]),
    [
      ['1,2,3,3', 1],
      ['4,6,7,7', 1],
      ['9,9,9,9', 3],
    ],
  );
  t.match(
    skipped.flatMap(({ errors }) => errors),
    [
      { key: '0.npy', code: 'invalid_sample', detail: /shape of output "out" is \[3\], but for "1.npy" it is \[2\]/ },
      { key: '5.npy', detail: /type of the data is int8/ },
      { key: '8.npy' },
    ],
  );
  const lost = range(4).map((index) => `${index}.npy`);
  t.match((await read('odd', odd, {}))[0], { code: 'ragged_output', detail: /"0.npy"/, lost_keys: lost });
  const varied = Object.fromEntries(range(4).map((index) => [index, npy('uint8', index)]));
  t.match((await read('varied', varied, { on_error: 'skip' }))[0], {
    code: 'ragged_output',
    detail: /Declare the output `ragged`/,
    lost_keys: lost,
  });
});
