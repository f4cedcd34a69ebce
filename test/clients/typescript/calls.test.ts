import t from 'tap';
import { Batch, Client, defineSpec, type DType, fn, HeadraceError, type Tensor, toFloat32 } from '#client';
import { encodeHeader } from '../../../src/frames/frame.js';
import { png } from '../../support/inputs.js';
import { serveData } from '../../support/readers.js';
import { awayServer, echo, mockServer, numbers, smallFiles } from './rig.js';

const { service, write } = await serveData(t, { 'admin-tokens': 'secret', 'max-frame-bytes': '1Mi' });
const url = `127.0.0.1:${service.port}`;
const client = new Client(url, { token: 'secret' });
await client.put(echo());

t.test('each route has its method', async (t) => {
  t.match(await client.create(echo('made')), { state: 'created', inputs: [{ name: 'x' }] });
  await t.rejects(client.create(echo('made')), { code: 'pipeline_exists', status: 409 });
  t.match(await client.build('made'), { state: 'ready' });
  t.match(await client.put(await client.get('made')), { name: 'made' });
  t.match(await client.feed('made', 'x', numbers(7)), { batches: 1 });
  t.same((await client.run('made')).outputs.out, numbers(7));
  t.match(await client.stats('made'), { bottleneck: String });
  await client.delete('made');
  t.same((await client.list()).pipelines.map(({ name }) => name).sort(), ['classify', 'echo']);

  await client.put(smallFiles(write, 6).spec);
  t.match(await client.index('files'), { samples: 6 });
  t.match(await client.run('files', undefined, { shard_id: 5, num_shards: 6 }), { size: 1, epoch: 0, padded: 0 });
  t.match(await client.operators(), { operators: [{ name: String }] });
  t.match(await client.memory(), { pools: Array });
  t.match(await client.release(), { released_bytes: Number });
  t.match(await client.leaks(), { verdict: String });
  t.match(await client.ready(), { status: 'ready' });
  t.match(await (await client.request('GET', '/metrics')).text(), /^# HELP/);
});

t.test('every dtype comes back as it went', async (t) => {
  const arrays: Record<DType, Tensor['data']> = {
    bool: Uint8Array.of(0, 1),
    uint8: Uint8Array.of(9, 0, 255).subarray(1),
    int8: Int8Array.of(-128, 127),
    uint16: Uint16Array.of(0, 65535),
    int16: Int16Array.of(5, -32768, 1).subarray(1),
    uint32: Uint32Array.of(0, 2 ** 31),
    int32: Int32Array.of(-(2 ** 31), 1),
    uint64: BigUint64Array.of(0n, 2n ** 64n - 1n),
    int64: BigInt64Array.of(-(2n ** 63n), 2n ** 53n + 1n),
    float16: Uint16Array.of(0xc100, 0x0001),
    bfloat16: Uint16Array.of(0xc020, 0x3380),
    float32: Float32Array.of(-0.5, Infinity),
    float64: Float64Array.of(Math.PI, -1),
  };
  for (const [dtype, data] of Object.entries(arrays)) {
    const tensor = { dtype, shape: [2, 1], data } as Tensor;
    const out = (await client.run('echo', tensor)).tensor('out');
    t.strictSame(out, tensor, dtype);
    const values = dtype.endsWith('float16') ? [-2.5, 2 ** -24] : [...data].map(Number);
    t.strictSame(toFloat32(out), Float32Array.from(values));
  }
});

t.test('a tensor that lies unaligned in its frame is read', async (t) => {
  const header = encodeHeader([
    { name: 'a', dtype: 'uint8', shape: [1], offset: 0 },
    { name: 'b', dtype: 'int32', shape: [1], offset: 1 },
  ]);
  t.same(new Batch(Buffer.concat([header, Buffer.of(1, 2, 1, 0, 0)])).tensor('b'), numbers(258));
});

t.test('files go in any form, and outputs come stacked or ragged', async (t) => {
  const pixels = fn.decoders.image(fn.external_source({ name: 'images' }));
  const outputs = { full: { from: pixels, ragged: true }, small: fn.resize(pixels, { size: [2, 2] }) };
  await client.put(defineSpec({ name: 'decode', batch_size: 4, on_error: 'skip', outputs }));
  const images = [
    png(3, 2, 10),
    new Blob([png(4, 2, 20)]),
    Buffer.from('no image'),
    new Uint8Array(png(5, 2, 30)).buffer,
  ];
  const batch = await client.run('decode', { images }, { id: 'mine' });
  t.match(batch, { id: 'mine', size: 3, errors: [{ index: 2 }] });
  t.same(
    batch.samples('full').map(({ shape, data }) => [shape[1], data[0]]),
    [
      [3, 10],
      [4, 20],
      [5, 30],
    ],
  );
  t.same(batch.tensor('small', 'uint8').shape, [3, 2, 2, 3]);
  t.same(
    batch.samples('small').map(({ data }) => data[11]),
    [10, 20, 30],
  );
  t.same(new Batch(batch.bytes.slice()).outputs, batch.outputs, 'its bytes can be saved and read again');
  t.throws(() => batch.tensor('full'), /ragged/);
  t.throws(() => batch.tensor('small', 'float32'), /is uint8, not float32/);
  t.throws(() => batch.tensor('constructor'), /there are full, small/);
  t.equal((await client.run('decode', new File([png(1, 1, 0)], 'a.png'))).size, 1);
  t.same((await client.run('decode', Buffer.from('no image'))).samples('full'), []);
});

t.test('a seed repeats a run', async (t) => {
  const dice = async (seed?: bigint) => (await client.run('echo', numbers(1), { seed })).outputs.dice;
  t.same(await dice(2n ** 63n), await dice(2n ** 63n));
  t.notSame(await dice(), await dice());
});

t.test('an input without a name follows a pipeline that another client replaces', async (t) => {
  await service.request('PUT', 'echo', echo('echo', 'renamed'), { authorization: 'Bearer secret' });
  t.same((await client.run('echo', numbers(3))).outputs.out, numbers(3));
  await client.put(
    defineSpec({ name: 'two', batch_size: 1, outputs: { a: fn.external_source(), b: fn.external_source() } }),
  );
  await t.rejects(client.run('two', numbers(1)), /external_source, external_source_2. Give each by its name/);
});

t.test('mistakes are named', async (t) => {
  const misspelt = client.put({ ...echo('bad'), nodes: [{ id: 'x', op: 'resise' }] });
  t.type(await misspelt.catch((error: unknown) => error), HeadraceError);
  await t.rejects(misspelt, { code: 'invalid_spec', pointer: '/nodes/0/op', suggestion: 'resize', message: /resise/ });
  await t.rejects(client.get('a/../echo'), { code: 'pipeline_not_found' });
  await t.rejects(client.get('..'), /needs a name/);
  await t.rejects(client.run('echo', new Uint8Array(2 ** 23)), { code: 'too_large' });
  await t.rejects(client.run('echo', { ...numbers(1, 2), shape: [3] }), /does not fit a tensor of 2 values/);
  // @ts-expect-error: a path is no sample
  await t.rejects(client.run('echo', 'photo.jpg'), /Read the file first/);
  // @ts-expect-error: the array does not match the dtype
  await t.rejects(client.run('echo', { dtype: 'float32', shape: [1], data: Int32Array.of(1) }), /as Float32Array/);
  await t.rejects(new Client(url, { token: '' }).list(), { code: 'unauthorized' });
  t.throws(() => new Client('ftp://localhost'), /not a server's URL/);
  t.throws(() => new Client(url, { token: 'two words' }), /without spaces/);
});

t.test('the URL and token come from the environment', async (t) => {
  t.intercept(process, 'env', { value: { HEADRACE_URL: `http://${url}/`, HEADRACE_TOKEN: 'secret\n' } });
  t.match(await new Client().get('echo'), { name: 'echo' });
  delete process.env.HEADRACE_URL;
  t.equal(new Client().url, 'http://127.0.0.1:8000');
});

t.test('a call goes on to the next replica, unless it might be done twice', async (t) => {
  const away = await awayServer(t);
  const replicas = () => new Client([away, url], { token: 'secret' });
  t.equal((await replicas().run('echo', { renamed: numbers(1) })).size, 1);
  await t.rejects(replicas().feed('echo', 'renamed', numbers(1)), { code: 'unreachable' });
  await t.rejects(new Client([away, away]).list(), { code: 'unreachable', message: /No answer from/ });
});

t.test('a busy server is tried again, within a bound', async (t) => {
  const paths: unknown[] = [];
  let [refusals, retryAfter] = [2, '0'];
  const busy = await mockServer(t, (request, response) => {
    paths.push(request.url);
    if (request.url?.endsWith('readyz')) return void response.end('<html>');
    const refuses = refusals-- > 0;
    response.writeHead(refuses ? 429 : 200, { 'content-type': 'application/json', 'retry-after': retryAfter });
    response.end(JSON.stringify(refuses ? { code: 'overloaded', detail: 'Busy.' } : { pipelines: [] }));
  });
  const patient = new Client(`${busy}/behind/a/proxy/`);
  t.same(await patient.list(), { pipelines: [] });
  t.same(paths.splice(0), Array(3).fill('/behind/a/proxy/v1/pipelines'));

  refusals = Infinity;
  await t.rejects(patient.run('fed'), { code: 'overloaded' });
  t.equal(paths.splice(0).length, 1, 'a retry could take the place of a fed batch');
  await t.rejects(patient.list({ retry_seconds: 0.2 }), { code: 'overloaded', status: 429 });

  [paths.length, retryAfter] = [0, '30'];
  await t.rejects(patient.list({ retry_seconds: 29 }), { code: 'overloaded' });
  await t.rejects(patient.list({ signal: AbortSignal.timeout(500) }), { name: 'TimeoutError' });
  t.ok(paths.length <= 2, 'nothing is sent before Retry-After');
  await t.rejects(patient.ready(), { code: 'bad_response' });
});

t.test('an option that would be passed over is refused', async (t) => {
  const [options, refusal] = [{ shardId: 1 } as object, { name: 'TypeError', message: /no option "shardId"/ }];
  t.throws(() => client.read('p', options), refusal);
  t.throws(() => client.stream('p', [], options), refusal);
  await t.rejects(client.run('p', undefined, options), refusal);
  await t.rejects(client.index('p', options), refusal);
  await t.rejects(client.put({ name: 'p', batch_size: 1, nodes: [], outputs: [] }, options), refusal);
});
