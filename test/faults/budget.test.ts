import { once } from 'node:events';
import { Readable } from 'node:stream';
import { setTimeout } from 'node:timers/promises';
import { gunzipSync } from 'node:zlib';
import t from 'tap';
import { chain, filled, frameOf, png, samplesIn } from '../support/inputs.js';
import { keysOf, parseBatch, range, readAll, readerSpec, serveData, shardOf } from '../support/readers.js';
import { Service, until } from '../support/service.js';

const MIB = 2 ** 20;
const credit = (batches: number) => JSON.stringify({ type: 'credit', batches });
const slow = chain(
  range(3).map(() => ['gaussian_blur', { sigma: 50 }]),
  { batch_size: 64 },
);
const slowBatch = (metadata?: Record<string, string>) =>
  frameOf(
    range(64).map(() => filled([128, 128, 3])),
    metadata,
  );

/** A reader whose batches of four have `bytes` more, in an output of noise. */
function bulky(op: string, args: object, bytes: number) {
  const spec = readerSpec(op, args);
  const noise = { id: 'dice', op: 'random.uniform', args: { shape: [bytes / 16] } };
  return { ...spec, nodes: [spec.nodes[0], noise] };
}

for (const threads of ['0', '1']) {
  t.test(`what is made ahead for a paused loader is taken back and made again, on ${threads} threads`, async (t) => {
    const flags = { 'host-memory-limit': '64Mi', 'stall-seconds': '1', 'socket-threads': threads };
    const { service, write } = await serveData(t, flags);
    const paths = range(3).map((file) => write(`${file}.tar`, shardOf(range(10).map((row) => `${file}-${row}`))));
    await service.put('data', bulky('webdataset', { paths, ext: 'txt', random_shuffle: true }, 4 * MIB));
    await service.put('large', chain([['cast', { dtype: 'float32' }]]));
    const expected = await readAll(service, { epochs: 2 });

    const paused = await service.stream('data', '?epochs=2');
    paused.socket.send(credit(1));
    const batches = [parseBatch(await paused.next())];
    await until('batches are made ahead', async () => (await service.liveBytes('answer')) >= 12 * MIB);
    await setTimeout(1500);
    t.ok((await service.liveBytes('answer')) >= 12 * MIB, 'they stay while nobody needs the memory');

    t.equal((await service.post('large/run', frameOf([filled([11 * MIB])]))).status, 200);
    t.equal(await service.liveBytes('answer'), 0);
    t.equal(await service.liveBytes('window'), 0);
    paused.socket.send(credit(100));
    while (batches.length < expected.length) batches.push(parseBatch(await paused.next()));
    t.same(await paused.nextJson(), { type: 'end' });
    t.same(keysOf(batches), keysOf(expected));
    t.ok(
      batches.every(({ outputs }, at) =>
        Buffer.from(outputs.dice?.[0]?.data ?? []).equals(expected[at]?.outputs.dice?.[0]?.data as Uint8Array),
      ),
      'with the same random numbers',
    );
    await service.request('DELETE', 'data');
    await service.drains(t);
  });

  t.test(`frames wait for their share, and another pipeline's pass them, on ${threads} threads`, async (t) => {
    const flags = { 'host-memory-limit': '32Mi', 'socket-threads': threads, 'stall-seconds': '60' };
    const service = await Service.start(t, flags);
    await Promise.all([service.put('a', chain()), service.put('b', chain())]);
    const hog = service.rawPost('a/run', `Content-Length: ${8 * MIB}`);
    hog.write('x');
    await until('the share is full', async () => (await service.liveBytes('request')) === 8 * MIB);
    const [waiting, leaving] = [await service.stream('a'), await service.stream('a')];
    for (const { socket } of [waiting, leaving]) socket.send(frameOf([filled([MIB], 3)]));
    t.equal((await service.post('b/run', frameOf([filled([MIB / 4])]))).status, 200);
    t.equal((await service.get('a/stats')).json.calls, 0);
    leaving.socket.terminate();
    hog.destroy();
    t.same(samplesIn(await waiting.next())[0]?.shape, [MIB]);
    await service.drains(t);
  });
}

t.test('a full queue still admits a pipeline that has little in it', async (t) => {
  const service = await Service.start(t, { 'max-queued-calls': '16', 'stall-seconds': '60' });
  await Promise.all([service.put('a', chain()), service.put('b', chain())]);
  const flood = range(16).map(() => service.rawPost('a/run', 'Content-Length: 10'));
  await until('the queue is full', async () => (await service.post('a/run', 'x')).json?.code === 'overloaded');
  t.equal((await service.post('b/run', 'x')).status, 200);
  for (const socket of flood) socket.destroy();
});

t.test('long JSON is made as the client reads, and comes whole', async (t) => {
  const service = await Service.start(t);
  await service.put('p', chain([['math.div', {}, 3]]));
  const body = frameOf([filled([2 ** 20], 1)]);
  const before = process.memoryUsage().arrayBuffers;
  const stalled = range(8).map(() => {
    const socket = service.rawPost('p/run', `Content-Length: ${body.length}\r\nAccept: application/json`);
    socket.write(body);
    return socket;
  });
  await Promise.all(stalled.map((socket) => once(socket, 'readable')));
  const { json } = await service.post('p/run', body, { accept: 'application/json' });
  const { data } = (json.outputs as { out: { data: number[] } }).out;
  t.same([data.length, [...new Set(data)]], [2 ** 20, [Math.fround(1 / 3)]]);
  t.equal(await service.liveBytes('answer'), 8 * 4 * MIB, 'stalled clients hold their tensors');
  t.ok(process.memoryUsage().arrayBuffers - before < 120 * MIB, 'and not their 160 MiB of text');
  for (const socket of stalled) socket.destroy();
  await service.drains(t);
});

t.test("Triton's JSON has the right length before binary outputs, also when it is long and compressed", async (t) => {
  const service = await Service.start(t);
  const outputs = ['text', 'bytes'].map((name) => ({ name, from: 'x' }));
  await service.put('p', { ...chain(), outputs });
  const data = range(10_000).map((value) => value % 251);
  const request = {
    inputs: [{ name: 'x', datatype: 'UINT8', shape: [1, data.length], data }],
    outputs: [{ name: 'text' }, { name: 'bytes', parameters: { binary_data: true } }],
  };
  const { rawPayload, headers } = await service.app.inject({
    method: 'POST',
    url: '/v2/models/p/infer',
    headers: { 'accept-encoding': 'gzip, identity;q=0' },
    body: request,
  });
  const [plain, split] = [gunzipSync(rawPayload), Number(headers['inference-header-content-length'])];
  t.match(JSON.parse(plain.subarray(0, split).toString()), { outputs: [{ data }, { name: 'bytes' }] });
  t.same([...plain.subarray(split)], data);
  await service.drains(t);
});

t.test('a call that runs out of time fails alone', async (t) => {
  const service = await Service.start(t);
  await service.put('p', slow);
  const late = await service.post('p/run', slowBatch(), { 'headrace-timeout': '5' });
  t.match(late.json, { status: 504, code: 'deadline_exceeded', detail: /5 ms/ });
  t.match((await service.post('p/run', 'x', { 'headrace-timeout': 'soon' })).json, { status: 422, detail: /"soon"/ });

  const stream = await service.stream('p');
  stream.socket.send(slowBatch({ id: 'late', timeout: '5' }));
  stream.socket.send(frameOf([filled([2, 2, 3])], { timeout: '600000' }));
  t.match(await stream.nextJson(), { id: 'late', code: 'deadline_exceeded' });
  t.same(samplesIn(await stream.next())[0]?.shape, [2, 2, 3]);
  await service.drains(t);
});

t.test('a call that ends early takes no batch from the shared stream', async (t) => {
  const { service, write } = await serveData(t);
  const files = range(40).map((index) => write(`${index}.bin`));
  await service.put('data', bulky('file', { files }, 32 * MIB));
  const late = await Promise.all(
    range(5).map(() => service.post('data/run', undefined, { 'headrace-timeout': '0.01' })),
  );
  t.same(new Set(late.map(({ json }) => json.code)), new Set(['deadline_exceeded']));
  t.same(parseBatch((await service.post('data/run')).bytes).keys, files.slice(0, 4));
});

t.test('a large body that trickles in keeps its room only while nobody else wants it', async (t) => {
  const service = await Service.start(t, { 'host-memory-limit': '32Mi', 'stall-seconds': '1' });
  await service.put('p', chain());
  const asChunk = (bytes: number) => `${bytes.toString(16)}\r\n${'x'.repeat(bytes)}\r\n`;
  for (const isChunked of [false, true]) {
    const slowSender = service.rawPost(
      'p/run',
      isChunked ? 'Transfer-Encoding: chunked' : `Content-Length: ${8 * MIB}`,
    );
    slowSender.write(asChunk(4 * MIB + 1));
    const trickle = setInterval(() => slowSender.write(asChunk(8192)), 50);
    t.teardown(() => clearInterval(trickle));
    await setTimeout(1500);
    t.ok((await service.liveBytes('request')) > 4 * MIB);
    const stream = await service.stream('p');
    stream.socket.send(frameOf([filled([4 * MIB])]));
    t.match(String(await once(slowSender, 'data')), /^HTTP\/1.1 408 .*a quarter of the body/s);
    t.same(samplesIn(await stream.next())[0]?.shape, [4 * MIB]);
    clearInterval(trickle);
  }
});

t.test("clients that never read a reader's batches cannot fill the pool", async (t) => {
  const { service, write } = await serveData(t, { 'host-memory-limit': '128Mi', 'stall-seconds': '60' });
  await service.put('data', bulky('file', { files: range(4).map((index) => write(`${index}.bin`)) }, 15 * MIB));
  await service.put('other', chain([['cast', { dtype: 'float32' }]]));
  const stalled = range(12).map(() => service.rawPost('data/run', 'Content-Length: 0').pause());
  await until('they hold half', async () => (await service.liveBytes('answer')) >= 60 * MIB);
  await setTimeout(500);
  t.ok((await service.liveBytes('answer')) <= 64 * MIB);
  t.equal((await service.post('other/run', frameOf([filled([MIB / 4])]))).status, 200);
  for (const socket of stalled) socket.destroy();
});

t.test('slots leave room for calls', async (t) => {
  const service = await Service.start(t, { 'host-memory-limit': '64Mi' });
  await service.put('p', chain([['cast', { dtype: 'float32' }]]));
  const types = [];
  for (let count = 0; count < 4; count++) {
    const stream = await service.stream('p');
    stream.socket.send(JSON.stringify({ type: 'slots', outputs: { count: 3, bytes: 5 * MIB } }));
    types.push(((await stream.nextJson()) as { type: string }).type);
  }
  t.same(types, ['slots', 'slots', 'error', 'error']);
  t.equal((await service.post('p/run', frameOf([filled([4 * MIB])]))).status, 200);
});

t.test('bodies of unknown length wait neither for themselves nor for each other', async (t) => {
  const service = await Service.start(t, { 'host-memory-limit': '128Mi' });
  await service.put('p', chain([['shapes']]));
  const post = async (mebibytes: number) => {
    const body = Readable.from(range(mebibytes).map(() => Buffer.alloc(MIB)));
    return (await service.app.inject({ method: 'POST', url: '/v1/pipelines/p/run', body })).statusCode;
  };
  t.equal(await post(40), 200);
  t.same(await Promise.all([10, 10, 10, 10].map(post)), [200, 200, 200, 200]);
});

t.test('a large response is not cut off from a client that has the server to itself', async (t) => {
  const service = await Service.start(t, { 'host-memory-limit': '128Mi', 'stall-seconds': '1' });
  await service.put('p', chain([['cast', { dtype: 'float32' }]]));
  const stream = await service.stream('p');
  stream.socket.pause();
  stream.socket.send(frameOf([filled([10 * MIB])]));
  await setTimeout(2000);
  stream.socket.resume();
  t.ok((await Promise.race([stream.next(), stream.closed.then(() => [])])).length > 40 * MIB);
});

t.test('half-sent messages are given up once they fill their room', async (t) => {
  const service = await Service.start(t, { 'stall-seconds': '1' });
  const streams = await Promise.all(range(3).map(() => service.stream('classify')));
  for (const { socket } of streams) socket.send(Buffer.alloc(24 * MIB), { fin: false });
  t.equal(await Promise.race(streams.map(({ closed }) => closed)), 1013);
  for (const { socket } of streams) socket.terminate();
});

t.test("a reader's sample is too large only if it cannot fit beside the least that its reader holds", async (t) => {
  const { service, write } = await serveData(t, { 'host-memory-limit': '64Mi', 'stall-seconds': '300' });
  // An image needs 15 bytes a pixel, so 37 MiB for the larger. PNG allows bytes after its end.
  const [small, large] = [png(8, 8, 1), png(1600, 1600, 1)];
  const padded = (image: Uint8Array, mib: number) => Buffer.concat([image, Buffer.alloc(mib * MIB)]);
  const all = ['0.png', '1.png', '2.png', '3.png'];
  const read = async (...images: Uint8Array[]) => {
    for (const [index, image] of images.entries()) write(all[index] ?? '', image);
    const nodes = [
      { id: 'read', op: 'readers.file', args: { files: all } },
      { id: 'image', op: 'decoders.image', inputs: ['read'] },
      { id: 'floats', op: 'cast', inputs: ['image'], args: { dtype: 'float32' } },
      { id: 'most', op: 'reductions.max', inputs: ['floats'] },
    ];
    const outputs = [{ name: 'out', from: 'most' }];
    await service.put('data', { batch_size: 1, on_error: 'skip', nodes, outputs });
    const batches = await readAll(service);
    return [keysOf(batches), batches.flatMap(({ errors }) => errors.map(({ key, code }) => `${key} ${code}`))];
  };
  t.same(await read(small, large, padded(small, 30), small), [all, []], 'what was loaded ahead makes way');
  t.same(await read(small, padded(large, 30), small, small), [all.toSpliced(1, 1), ['1.png too_large']]);
  await service.request('DELETE', 'data');
  await service.drains(t);
});
