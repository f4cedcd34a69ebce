import { deflateSync, gzipSync } from 'node:zlib';
import t from 'tap';
import { chain, png } from '../support/inputs.js';
import { readerSpec, serveData } from '../support/readers.js';
import { attached, bodyOf, clientOf, elementsOf, JSON_LENGTH, requestOf, splitAnswer } from './client.js';

const { service, write } = await serveData(t, { 'max-header-bytes': '64Ki', 'max-frame-bytes': '4Mi' });
const infer = clientOf(service);
const BINARY = { parameters: { binary_data_output: true } };
await service.put('echo', chain());
await service.put('decode', chain([['decoders.image']], { on_error: 'skip' }, true));

t.test('each pipeline is a model', async (t) => {
  const nodes = [
    { id: 'x', op: 'external_source', args: { dtype: 'float16', ndim: 2 } },
    { id: 'n1', op: 'cast', inputs: ['x'], args: { dtype: 'int32' } },
  ];
  await service.put('typed', chain([['cast']], { nodes }));
  t.match((await service.get('/v2')).json, { name: 'headrace', extensions: ['binary_tensor_data'] });
  for (const path of ['health/live', 'health/ready', 'models/typed/ready', 'models/typed/versions/1/ready']) {
    t.equal((await service.get(`/v2/${path}`)).status, 200, path);
  }
  for (const path of ['typo/ready', 'typed/versions/2/ready']) {
    t.match((await service.get(`/v2/models/${path}`)).json, { status: 404, error: /There is no/ }, path);
  }
  t.match((await service.get('/v2/models/typed')).json, {
    versions: ['1'],
    inputs: [{ name: 'x', datatype: 'FP16', shape: [-1, -1, -1] }],
    outputs: [{ name: 'out', datatype: 'INT32' }],
  });
  const config = { max_batch_size: 4, input: [{ data_type: 'TYPE_FP16', dims: [-1, -1] }] };
  t.match((await service.get('/v2/models/typed/versions/1/config')).json, config);
  t.match((await service.post('/v2/repository/index')).json, { 3: { name: 'typed', version: '1', state: 'READY' } });
  for (const verb of ['load', 'unload'])
    t.equal((await service.post(`/v2/repository/models/typed/${verb}`)).status, 200);
  const withConfig = await service.post('/v2/repository/models/typed/load', { parameters: { config: '{}' } });
  t.match(withConfig.json.error, /PUT \/v1\/pipelines/);

  await infer('typed', requestOf('FP16', [2, 1, 1], { data: [1, 2] }));
  await infer('typed', {});
  const counts = { inference_count: 2, inference_stats: { success: { count: 1 }, fail: { count: 1 } } };
  t.match((await service.get('/v2/models/typed/stats')).json, { model_stats: [counts] });
  t.match((await service.get('/v2/models/stats')).json, { model_stats: { 0: { inference_count: 0 }, 3: counts } });
});

t.test('every datatype goes from JSON to binary and back', async (t) => {
  const most = Number.MAX_SAFE_INTEGER;
  const cases: [string, unknown[], { buffer: ArrayBuffer }][] = [
    ['BOOL', [true, false], Uint8Array.of(1, 0)],
    ['UINT8', [0, 255], Uint8Array.of(0, 255)],
    ['INT8', [-128, 127], Int8Array.of(-128, 127)],
    ['UINT16', [1, 65535], Uint16Array.of(1, 65535)],
    ['INT16', [-32768, 7], Int16Array.of(-32768, 7)],
    ['UINT32', [1, 2 ** 32 - 1], Uint32Array.of(1, 2 ** 32 - 1)],
    ['INT32', [-(2 ** 31), 7], Int32Array.of(-(2 ** 31), 7)],
    ['UINT64', [1, most], BigUint64Array.of(1n, BigInt(most))],
    ['INT64', [-most, 7], BigInt64Array.of(-BigInt(most), 7n)],
    ['BF16', [-(2 ** 127), 1.0078125], Uint16Array.of(0xff00, 0x3f81)],
    ['FP16', [-65504, 2 ** -24], Uint16Array.of(0xfbff, 1)],
    ['FP32', [-1.5, 2 ** 100], Float32Array.of(-1.5, 2 ** 100)],
    ['FP64', [0.1, 1e300], Float64Array.of(0.1, 1e300)],
  ];
  for (const [datatype, data, { buffer }] of cases) {
    const bytes = Buffer.from(buffer);
    const nested = data.map((value) => [value]);
    t.same((await infer('echo', requestOf(datatype, [2, 1], { data: nested }, BINARY))).binary, bytes, datatype);
    const { json } = await infer('echo', requestOf(datatype, [2], attached(bytes), { id: 'a' }), bytes);
    const outputs = [{ name: 'out', datatype, shape: [2], data }];
    const { revision } = (await service.get('echo')).json;
    t.strictSame(json, { model_name: 'echo', model_version: revision, id: 'a', outputs });
  }
  const ties = await infer('echo', requestOf('FP16', [1, 5], { data: [2049, 2051, 2047.9, 0, 65520] }, BINARY));
  t.same(ties.binary, Buffer.from(Uint16Array.of(0x6800, 0x6802, 0x6800, 0, 0x7c00).buffer));
  t.same((await infer('echo', requestOf('BYTES', [1], { data: ['é'] }))).outputs[0]?.data, [0xc3, 0xa9]);
});

t.test('files come as BYTES or zero-padded, and bad ones can be skipped', async (t) => {
  const [dark, light, bad] = [png(2, 1, 10), png(2, 1, 200), Buffer.from('no image')];
  const pixels = Buffer.concat([Buffer.alloc(6, 10), Buffer.alloc(6, 200)]);
  const padded = Buffer.concat([dark, light].map((file) => Buffer.concat([file], 500)));
  t.same((await infer('decode', requestOf('UINT8', [2, 500], attached(padded), BINARY), padded)).binary, pixels);

  const send = (...files: Buffer[]) =>
    infer(
      'decode',
      requestOf('BYTES', [files.length, 1], attached(elementsOf(...files)), BINARY),
      elementsOf(...files),
    );
  const some = await send(dark, bad, light);
  t.same([some.outputs[0]?.shape, some.binary], [[2, 1, 2, 3], pixels]);
  t.match(JSON.parse((some.json.parameters as { errors: string }).errors), [{ index: 1 }]);
  t.same((await send(bad)).outputs[0]?.shape, [0]);
  t.match((await send(dark, png(3, 1, 0))).json, { code: 'ragged_output', error: /\[1,2,3\] and \[1,3,3\]/ });
});

t.test('readers give their next batch, and outputs come as asked', async (t) => {
  for (const name of ['a', 'b', 'c']) write(`set/class/${name}.jpg`, name);
  await service.put('data', readerSpec('file', { file_root: 'set' }, { batch_size: 2 }));
  const outputs = [{ name: 'dice' }, { name: 'out', parameters: { binary_data: true } }];
  const first = await infer('data', { outputs });
  t.match(first.outputs, [{ name: 'dice', data: [Number, Number] }, { name: 'out' }]);
  t.equal(first.binary.toString(), 'ab');
  const { checkpoint, keys } = first.json.parameters as { checkpoint: string; keys: string };
  t.match(JSON.parse(keys), [/a\.jpg/, /b\.jpg/]);
  t.equal((await infer('data', { outputs })).binary.toString(), 'c');
  t.equal((await infer('data', { outputs, parameters: { checkpoint } })).binary.toString(), 'c');
  t.equal((await infer('data', { outputs, parameters: { shard_id: 0, num_shards: 3 } })).binary.toString(), 'a');
  await service.request('DELETE', 'data');
});

t.test("a reader's batch that the protocol cannot carry stays for the next call", async (t) => {
  write('uneven/class/a.jpg', 'a');
  write('uneven/class/b.jpg', 'bb');
  write('uneven/class/c.jpg', 'c');
  await service.put('data', readerSpec('file', { file_root: 'uneven' }, { batch_size: 2 }));
  t.match((await infer('data', { outputs: [{ name: 'out' }] })).json, { code: 'ragged_output' });
  const { keys } = (await infer('data', { outputs: [{ name: 'dice' }] })).json.parameters as { keys: string };
  t.match(JSON.parse(keys), [/a\.jpg/, /b\.jpg/]);
  await service.request('DELETE', 'data');
});

t.test('a seed makes a call repeatable', async (t) => {
  await service.put('dice', { ...chain(), nodes: [{ id: 'x', op: 'random.uniform' }] });
  const roll = async (seed: unknown) => (await infer('dice', { parameters: { seed } })).outputs[0]?.data;
  t.same(await roll(5), await roll('5'));
  t.notSame(await roll(5), await roll(6));
});

t.test('bodies may be compressed, within the limits', async (t) => {
  const data = Buffer.alloc(600_000, 'some text');
  const { body, headers } = bodyOf(requestOf('UINT8', [1, data.length], attached(data), BINARY), data);
  const post = (bytes: Buffer, more: object) => service.post('/v2/models/echo/infer', bytes, { ...headers, ...more });
  for (const [coding, pack] of Object.entries({ gzip: gzipSync, deflate: deflateSync })) {
    const answer = splitAnswer(await post(pack(body), { 'content-encoding': coding, 'accept-encoding': coding }));
    t.equal(answer.headers.get('content-encoding'), coding);
    t.ok(answer.binary.equals(data));
  }
  const codings = {
    'gzip, deflate': null,
    gzip: null,
    'gzip;q=1, identity;q=0.5': null,
    'gzip, identity;q=0': 'gzip',
    deflate: 'deflate',
  };
  for (const [accepted, coding] of Object.entries(codings)) {
    t.equal((await post(body, { 'accept-encoding': accepted })).headers.get('content-encoding'), coding, accepted);
  }
  const gzip = { 'content-encoding': 'gzip' };
  t.match((await post(gzipSync(Buffer.alloc(5 << 20)), gzip)).json, { status: 413, error: /MAX_FRAME_BYTES/ });
  t.match((await post(gzipSync(body).subarray(0, 200), gzip)).json, { status: 400, error: /not valid gzip/ });
  t.match((await post(body, { 'content-encoding': 'br' })).json, { status: 400, error: /"br"/ });
  for (const length of ['x', '-1']) t.equal((await post(body, { [JSON_LENGTH]: length })).status, 400);
  t.match((await post(Buffer.from('{}'), {})).json.error, /whole body has 2 bytes/);
});

t.test('mistakes are named', async (t) => {
  const one = (rest: object) => requestOf('UINT8', [1], { data: [1] }, rest);
  const cases: [RegExp, object, ...Buffer[]][] = [
    [/The body: .*object/, []],
    [/no sample for input "x"/, {}],
    [/given twice/, { inputs: [...one({}).inputs, ...one({}).inputs] }],
    [/at most 4096/, { inputs: Array(5000).fill({}) }],
    [/No input named "y"/, requestOf('UINT8', [1], { name: 'y', data: [1] })],
    [/inputs\/0\/datatype/, requestOf('FP8', [1], { data: [1] })],
    [/inputs\/0\/shape/, requestOf('UINT8', [-1], { data: [1] })],
    [/has no samples/, requestOf('UINT8', [], { data: [1] })],
    [/batch_size of 4/, requestOf('UINT8', [2 ** 40, 0], { data: [] })],
    [/has 1 values/, requestOf('UINT8', [1, 2 ** 40], { data: [1] })],
    [/from 0 to 255/, requestOf('UINT8', [1], { data: [256] })],
    [/as binary data/, requestOf('INT64', [1], { data: [2 ** 53] })],
    [/must be a number/, requestOf('FP32', [1], { data: [[[1]]] })],
    [/exactly one of/, requestOf('UINT8', [1], {})],
    [/exactly one of/, requestOf('UINT8', [1], { data: [1], ...attached([1]) }), Buffer.of(1)],
    [/add up to 1/, requestOf('UINT8', [1], attached([1])), Buffer.of(1, 2)],
    [/FP32 \[1\] takes 4/, requestOf('FP32', [1], attached([1])), Buffer.of(1)],
    [/ends within element 0/, requestOf('BYTES', [1], attached('four')), Buffer.of(9, 0, 0, 0)],
    [/ends within element 1/, requestOf('BYTES', [2], attached('four')), Buffer.alloc(4)],
    [/1 bytes after/, requestOf('BYTES', [1], attached('five.')), Buffer.alloc(5)],
    [/\[batch, 1\]/, requestOf('BYTES', [1, 2], { data: ['a', 'b'] })],
    [/Did you mean "out"/, one({ outputs: [{ name: 'outs' }] })],
    [/asked for twice/, one({ outputs: [{ name: 'out' }, { name: 'out' }] })],
    [/classification extension/, one({ outputs: [{ name: 'out', parameters: { classification: 3 } }] })],
    [/pipeline with readers/, one({ parameters: { shard_id: 0 } })],
  ];
  for (const [error, request, ...binary] of cases) {
    t.match((await infer('echo', request, ...binary)).json, { status: 422, error }, error.source);
  }
  t.match((await infer('echo', one({ id: 'x'.repeat(70_000) }))).json, { status: 413, error: /as binary data/ });
  const large = Buffer.alloc(3 << 20);
  const asJson = await infer('echo', requestOf('UINT8', [1, large.length], attached(large)), large);
  t.match(asJson.json, { status: 413, error: /binary_data_output/ });
  const register = await service.post('/v2/systemsharedmemory/region/r/register', { key: '/k', byte_size: 1 });
  t.equal(register.json.code, 'shared_memory_off');
  t.equal((await service.post('/v2/systemsharedmemory/unregister')).status, 200);
  await service.drains(t);
});

t.test('a raw request is one sample of the one input', async (t) => {
  const post = async (model: string, body: Uint8Array) =>
    splitAnswer(await service.post(`/v2/models/${model}/infer`, body, { [JSON_LENGTH]: '0' }));
  const { outputs, binary } = await post('decode', png(5, 3, 10));
  t.same([outputs[0]?.shape, [...new Set(binary)]], [[1, 3, 5, 3], [10]]);
  const x = { id: 'x', op: 'external_source', args: { dtype: 'float32' } };
  await service.put('floats', { ...chain(), nodes: [x] });
  t.match((await post('floats', Buffer.alloc(12))).outputs, [{ datatype: 'FP32', shape: [1, 3] }]);
  t.match((await post('floats', Buffer.alloc(11))).json, { status: 422, error: /has 11 bytes/ });
  await service.put('pair', {
    ...chain([['math.add']]),
    nodes: [x, { ...x, id: 'y' }, { id: 'n1', op: 'math.add', inputs: ['x', 'y'] }],
  });
  t.match((await post('pair', Buffer.alloc(4))).json, { status: 422, error: /the model has 2/ });
});
