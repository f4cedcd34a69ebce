import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { buffer } from 'node:stream/consumers';
import t from 'tap';
import { decodeFrame, encodeFrame, FRAME_TYPE } from '../../src/frames/frame.js';
import { decodeNpy, encodeNpyHeader, NPY_TYPE } from '../../src/frames/npy.js';
import type { DType, Tensor } from '../../src/frames/tensor.js';
import { chain, file, filled, frameOf, png, samplesIn, valuesOf } from '../support/inputs.js';
import { type Answer, Service, until } from '../support/service.js';

const MIB = 1 << 20;
const valuesIn = ({ bytes }: Answer) => samplesIn(bytes).map(valuesOf);

t.test('a body may be a frame, a form, a .npy array or a bare file', async (t) => {
  const service = await Service.start(t);
  await service.put('p', chain([], {}, true));
  const frame = frameOf([filled([2], 5), filled([0]), filled([1], 6)], { id: 'é"' });
  for (const type of [FRAME_TYPE, 'application/x-www-form-urlencoded', 'application/json', 'None']) {
    const answer = await service.post('p/run', frame, { 'content-type': type });
    t.same([valuesIn(answer), decodeFrame(answer.bytes).metadata.id], [[[5, 5], [], [6]], 'é"'], type);
  }
  t.same(valuesIn(await service.post('p/run', Buffer.of(1, 2))), [[1, 2]]);
  t.same(valuesIn(await service.post('p/run', encodeFrame([['x', filled([2, 1], 3)]]))), [[3], [3]]);
  const array = Buffer.concat([encodeNpyHeader('int16', [1, 2]), Buffer.of(1, 0, 255, 255)]);
  t.same(valuesIn(await service.post('p/run', array)), [[1, -1]]);

  const form = new FormData();
  const files = [Buffer.from('\r\n--\r\n\r\n\xff', 'latin1'), Buffer.of()];
  for (const bytes of files) form.append('x', new Blob([bytes]), 'a; name="y".bin');
  t.same(
    valuesIn(await service.post('p/run', form)),
    files.map((bytes) => [...bytes]),
  );

  const chunked = service.rawPost('p/run', 'Transfer-Encoding: chunked\r\nConnection: close');
  chunked.write('1\r\na\r\n2\r\nbc\r\n5\r\ndefgh\r\n0\r\n\r\n');
  t.match((await buffer(chunked)).toString(), /^HTTP\/1.1 200.*abcdefgh$/s);
  await service.drains(t);
});

t.test('an answer may be JSON, a .npy array or a PNG', async (t) => {
  const service = await Service.start(t);
  await service.put('p', chain([['math.div', {}, 2]]));
  const run = (accept: string, shape = [1, 2], query = '') =>
    service.post(`p/run${query}`, frameOf([filled(shape, 1), filled(shape, 3)]), { accept });
  t.same((await run('application/json, */*', [1, 2], '?id=7')).json, {
    id: '7',
    revision: (await service.get('p')).json.revision,
    errors: [],
    outputs: { out: { dtype: 'float32', shape: [2, 1, 2], layout: '', data: [0.5, 0.5, 1.5, 1.5] } },
  });
  const array = decodeNpy((await run(`image/png;q=0.5, ${NPY_TYPE}`)).bytes);
  t.same(
    [array.shape, valuesOf(array)],
    [
      [2, 1, 2],
      [0.5, 0.5, 1.5, 1.5],
    ],
  );
  for (const [accept, type] of [
    ['*/*', FRAME_TYPE],
    ['application/octet-stream', FRAME_TYPE],
    ['application/json;charset=UTF-8', 'application/json'],
    ['text/html, image/*, */*;q=0.8', 'image/png'],
    [`${FRAME_TYPE};q=0, application/*`, 'application/json'],
  ] as const) {
    t.equal((await run(accept)).headers.get('content-type'), type, accept);
  }
  t.match((await run('text/html')).json, { code: 'not_acceptable' });
  t.match((await run(NPY_TYPE, [1], '?output=oot')).json, { code: 'invalid_parameter', suggestion: 'out' });
  t.match((await run('application/json', [2 * MIB])).json, { code: 'too_large' });

  await service.put('p', chain());
  await service.put('decode', chain([['decoders.image']]));
  const preview = await run('image/png', [4, 2048, 3], '?sample=1');
  t.same(samplesIn((await service.post('decode/run', preview.bytes)).bytes), [
    { ...filled([2, 1024, 3]), data: Buffer.alloc(6144, 3) },
  ]);
  await service.drains(t);
});

t.test('a PNG shows any layout and type, and its bytes are in the ledger only until it is sent', async (t) => {
  const service = await Service.start(t);
  await service.put('p', chain());
  await service.put('decode', chain([['decoders.image']]));
  async function shown(dtype: DType, shape: number[], { buffer }: { buffer: ArrayBuffer }) {
    const frame = frameOf([{ dtype, shape, data: new Uint8Array(buffer) }]);
    const { bytes } = await service.post('p/run', frame, { accept: 'image/png' });
    return valuesIn(await service.post('decode/run', bytes))[0];
  }
  const planes = Int16Array.of(-100, 410, 0, 100, 200, 300, -98, 2, 4, 6, 8, 10, 12, 14, 16);
  const pixels = [0, 200, 54, 255, 1, 55, 50, 51, 56, 100, 52, 57, 150, 53, 58];
  t.same(await shown('int16', [3, 1, 5], planes), pixels, 'planes, stretched to the full range');
  const grey = [0, 51, 255, 0, 255, 0].flatMap((level) => [level, level, level]);
  t.same(await shown('float32', [2, 3], Float32Array.of(1, 2, 6, NaN, Infinity, -Infinity)), grey);
  const noise = new Uint8Array(randomBytes(300 * 200 * 3));
  t.ok(Buffer.from((await shown('uint8', [300, 200, 3], noise)) ?? []).equals(noise), 'noise, which deflate enlarges');
  await service.drains(t);
});

t.test('bad input fails that call alone', async (t) => {
  const service = await Service.start(t, { 'max-frame-bytes': '1Mi', 'max-pixels': '10000' });
  await service.put('p', chain([['decoders.image']]));
  const good = file(png(2, 2, 9));
  const form = { 'content-type': 'multipart/form-data; boundary=b' };
  const cases: [Uint8Array | string, object, Record<string, string>?][] = [
    ['junk', { status: 422, code: 'malformed_frame' }, { 'content-type': FRAME_TYPE }],
    [frameOf([good]).subarray(0, -1), { code: 'malformed_frame' }],
    [frameOf([good], {}, 'xs'), { code: 'invalid_input', suggestion: 'x' }],
    [frameOf([]), { code: 'invalid_input', detail: /no sample/ }],
    [frameOf([good, good, good, good, good]), { code: 'invalid_input', detail: /batch_size of 4/ }],
    [frameOf([good], { seed: '-1' }), { code: 'invalid_input', detail: /seed/ }],
    [frameOf([good, filled([50])]), { code: 'bad_samples', errors: [{ index: 1 }] }],
    [frameOf([good, file(png(3, 2, 9))]), { code: 'ragged_output' }],
    [png(101, 100, 0), { status: 413, errors: [{ code: 'too_many_pixels' }] }],
    ['--b\r\nContent-Disposition: form-data; name=x\r\n\r\ncut', { code: 'bad_request' }, form],
    ['--b\r\nContent-Disposition: form-data; name=x\r\n\r\na\r\n'.repeat(6), { detail: /batch_size/ }, form],
    [new Uint8Array(MIB + 1), { status: 413, code: 'too_large' }],
  ];
  for (const [body, problem, headers] of cases) t.match((await service.post('p/run', body, headers)).json, problem);

  const announced = service.rawPost('p/run', `Content-Length: ${2 * MIB}`);
  t.match(String(await once(announced, 'data')), /^HTTP\/1.1 413/, 'refused before any of the body is sent');
  announced.destroy();

  await service.put('p', chain([['decoders.image']], { on_error: 'skip' }));
  const some = await service.post('p/run', frameOf([filled([0]), good]));
  t.same(valuesIn(some), [Array(12).fill(9)]);
  t.match(JSON.parse(decodeFrame(some.bytes).metadata.errors ?? ''), [{ index: 0, code: String, detail: String }]);
  const none = decodeFrame((await service.post('p/run?id=7', 'junk')).bytes);
  t.match([none.tensors.size, none.metadata], [0, { id: '7', errors: /"index":0/ }]);
  t.match((await service.post('p/run', 'junk', { accept: NPY_TYPE })).json, { code: 'bad_samples' });
  const short = await service.post('p/run', frameOf([filled([0]), good]), { accept: NPY_TYPE });
  t.equal(short.headers.get('headrace-skipped'), '1');
  await service.drains(t);
});

t.test('a seed repeats random results, and without one each call draws afresh', async (t) => {
  const service = await Service.start(t);
  await service.put('p', chain([], { nodes: [{ id: 'x', op: 'random.uniform' }] }));
  const draw = async (query = '') => valuesIn(await service.post(`p/run${query}`));
  t.equal((await draw()).length, 4);
  t.same(await draw('?seed=5'), await draw('?seed=5'));
  t.notSame(await draw(), await draw());
});

t.test("with sample_ids, a sample's draws do not depend on its place", async (t) => {
  const service = await Service.start(t);
  await service.put('p', chain([['noise.gaussian']]));
  const run = (count: number, sample_ids: string) =>
    service.post('p/run', frameOf(Array<Tensor>(count).fill(filled([16], 128)), { seed: '1', sample_ids }));
  const [pair, alone] = [samplesIn((await run(2, '[7, 9]')).bytes), samplesIn((await run(1, '[9]')).bytes)];
  t.same(pair[1], alone[0]);
  t.notSame(pair[0], pair[1]);
  for (const ids of ['[1]', '[1, -1]', '[1, 0.5]', 'x'])
    t.match((await run(2, ids)).json, { code: 'invalid_input', detail: /sample_ids/ });
});

t.test('fed batches wait in order, within bounds, and outlast a replacement', async (t) => {
  const service = await Service.start(t, { 'max-fed-batches': '2', 'host-memory-limit': '4Mi' });
  const sum = (op: string) => {
    const spec = chain([[op, {}, 'y']]);
    return { ...spec, nodes: [...spec.nodes, { id: 'y', op: 'external_source' }] };
  };
  await service.put('p', sum('math.add'));
  for (const value of [2, 3]) t.equal((await service.post('p/inputs/x', Buffer.of(value))).status, 202);
  const full = await service.post('p/inputs/x', Buffer.of(4));
  t.same([full.status, full.headers.get('retry-after')], [429, '1']);
  t.equal((await service.post('p/inputs/y', Buffer.alloc(2 ** 21))).status, 413);
  t.match((await service.post('p/inputs/z', 'z')).json, { status: 404, code: 'input_not_found' });
  t.match((await service.post('p/run')).json, { status: 409, detail: /"y"/ });
  t.match((await service.post('p/run', 'bare')).json, { code: 'invalid_input', detail: /exactly one input/ });

  for (const id of ['a', 'b']) await service.post('p/inputs/y', frameOf([filled([1], 10)], { id }, 'y'));
  const first = await service.post('p/run');
  t.same([valuesIn(first), decodeFrame(first.bytes).metadata.id], [[[12]], 'a']);
  await service.put('p', sum('math.mul'));
  t.same(valuesIn(await service.post('p/run')), [[30]]);

  await service.post('p/inputs/x', 'left over');
  await service.request('DELETE', 'p');
  t.equal(await service.liveBytes(), 0);
});

t.test('clients that stall or vanish', async (t) => {
  const service = await Service.start(t, { 'host-memory-limit': '256Mi' });
  const upload = async (length: number) => {
    const socket = service.rawPost('p/run', `Content-Length: ${length}\r\nConnection: close`);
    socket.write('a');
    await until('the body has its lease', async () => (await service.liveBytes('request')) >= length);
    return socket;
  };
  const neverReading = async () => {
    const socket = service.rawPost('p/run', `Content-Length: ${8 * MIB}`);
    socket.write(Buffer.alloc(8 * MIB));
    await once(socket, 'readable');
    t.ok((await service.liveBytes()) >= 32 * MIB, 'an unsent answer keeps its lease');
    return socket;
  };
  await service.put('p', chain([['cast', { dtype: 'float32' }]]));

  const hog = await upload(220 * MIB);
  t.match((await service.post('p/run', Buffer.alloc(40 * MIB))).json, { status: 429, code: 'overloaded' });
  hog.destroy();
  await service.drains(t);
  (await neverReading()).destroy();
  await service.drains(t);

  const slow = await upload(2);
  await service.put('p', chain([['cast', { dtype: 'int32' }]]));
  slow.write('a');
  const answer = await buffer(slow);
  t.equal(answer.readFloatLE(answer.length - 4), 97, 'a call under way finishes on the old version');

  const [reader, writer] = [await neverReading(), await upload(MIB)];
  t.equal((await service.request('DELETE', 'p')).status, 204);
  t.equal(await service.liveBytes(), 0, 'a destroyed pipeline keeps nothing for them');
  t.match(String(await once(writer, 'data')), /409.*pipeline_closed/s);
  for (const socket of [reader, writer]) socket.destroy();
});

t.test('destroying a pipeline in mid-run', async (t) => {
  const service = await Service.start(t);
  await service.put('p', chain([['transpose', { perm: [2, 1, 0] }]]));
  const frame = frameOf([filled([1500, 1500, 3])]);
  const calls = Array.from({ length: 8 }, () => service.post('p/run', frame));
  await Promise.race(calls);
  t.equal((await service.request('DELETE', 'p')).status, 204);
  t.equal(await service.liveBytes(), 0);
  for (const { status } of await Promise.all(calls)) t.match(String(status), /^(200|404|409)$/);
});

t.test('JSON gives the values of every type exactly', async (t) => {
  const service = await Service.start(t);
  await service.put('p', chain());
  const textOf = async (dtype: DType, { buffer, length }: { buffer: ArrayBuffer; length: number }) => {
    const body = frameOf([{ dtype, shape: [length], data: new Uint8Array(buffer) }]);
    const { bytes } = await service.post('p/run', body, { accept: 'application/json' });
    return /"data":\[(.*?)\]/.exec(bytes.toString())?.[1];
  };
  t.equal(await textOf('bool', Uint8Array.of(0, 1)), 'false,true');
  t.equal(await textOf('int8', Int8Array.of(-128, 127)), '-128,127');
  t.equal(await textOf('uint64', BigUint64Array.of(2n ** 64n - 1n)), '18446744073709551615');
  t.equal(await textOf('float16', Uint16Array.of(0x3e00, 0x7c00)), '1.5,null');
  t.equal(await textOf('float32', Float32Array.of(0.1, 1e5, NaN)), '0.10000000149011612,100000,null');
  t.equal(await textOf('float64', Float64Array.of(-2.2250738585072014e-308)), '-2.2250738585072014e-308');
});
