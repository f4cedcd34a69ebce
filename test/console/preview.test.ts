import { inflateSync } from 'node:zlib';
import t from 'tap';
import { encodeNpyHeader } from '../../src/frames/npy.js';
import type { Tensor } from '../../src/frames/tensor.js';
import type { Preview } from '../../src/preview/describe.js';
import { Dice } from '../fuzz/dice.js';
import { RandomSpec, writeSources } from '../fuzz/random-spec.js';
import type { Operator } from '../fuzz/random-values.js';
import { chain, filled, frameOf, png, samplesIn, valuesOf } from '../support/inputs.js';
import { parseBatch, range, readerSpec, serveData } from '../support/readers.js';
import { until } from '../support/service.js';

const { service, root, write } = await serveData(t, { 'max-output-bytes': '8Mi' });

async function preview(path: string, body?: Uint8Array | FormData): Promise<Preview> {
  const { status, json } = await service.post(path, body);
  if (status !== 200) throw new Error(JSON.stringify(json));
  return json as Preview;
}

const npy = ({ dtype, shape, data }: Tensor) => Buffer.concat([encodeNpyHeader(dtype, shape), data]);

/** A small PNG has one IDAT, and no filter changes its first pixel. */
function decoded({ png: base64 }: { png: string }) {
  const file = Buffer.from(base64, 'base64');
  return { width: file.readUInt32BE(16), height: file.readUInt32BE(20), first: inflateSync(file.subarray(41, -16))[1] };
}

async function counts(name: string) {
  const { calls, samples, latency, queues, reader } = (await service.get(`${name}/stats`)).json;
  return { calls, samples, latency, queues, reader };
}

t.test('a branch that is not taken shows its error, and blocks nothing', async (t) => {
  const nodes = [
    { id: 'x', op: 'external_source' },
    { id: 'coin', op: 'random.coin_flip', args: { probability: 1 } },
    { id: 'wrong', op: 'flip', inputs: ['x'] },
    { id: 'chosen', op: 'select', inputs: ['coin', 'wrong', 'x'] },
    { id: 'window', op: 'random_bbox_crop', inputs: [{ value: [[0.1, 0.1, 0.5, 0.5]] }] },
  ];
  await service.put('branches', { batch_size: 1, nodes, outputs: [{ name: 'out', from: 'chosen' }] });
  const [, , wrong, chosen, window] = (await preview('branches/preview', png(8, 8, 1))).nodes;
  t.ok(wrong?.error);
  t.same([chosen?.blocked_by, chosen?.outputs.length, window?.outputs.length], [undefined, 1, 3]);
  await service.request('DELETE', 'branches');
});

t.test("it shows each node's output, and leaves the pipeline as it was", async (t) => {
  const steps = chain([['decoders.image'], ['resize', { size: [20, 30] }], ['math.div', {}, 4.5], ['shapes']]);
  await service.put('steps', steps);
  await service.post('steps/inputs/x', png(8, 8, 1));
  const before = await counts('steps');
  const { nodes } = await preview('steps/preview', png(2000, 100, 90));
  t.match(nodes, [
    { id: 'x', outputs: [{ dtype: 'uint8', values: [0x89, 0x50] }] },
    { id: 'n1', outputs: [{ shape: [100, 2000, 3], layout: 'HWC', range: { min: 90, max: 90, estimated: false } }] },
    { id: 'n2', outputs: [{ shape: [20, 30, 3] }] },
    { id: 'n3', outputs: [{ dtype: 'float32', range: { min: 20, max: 20 } }] },
    { id: 'n4', outputs: [{ values: [20, 30, 3] }] },
  ]);
  t.same(nodes[1]?.outputs[0]?.pictures.map(decoded), [{ width: 512, height: 26, first: 90 }]);
  t.same(
    nodes.map(({ outputs }) => outputs[0]?.pictures.length),
    [0, 1, 1, 1, 0],
  );
  t.same(await counts('steps'), before);
  t.equal((await service.post('steps/run')).status, 200, 'what was fed is still there');
  await service.drains(t);
});

t.test('sequences, and values that JSON has no number for', async (t) => {
  await service.put('plain', chain());
  const first = async (body: Uint8Array, query = '') =>
    (await preview(`plain/preview${query}`, body)).nodes[0]?.outputs[0];
  const clip = filled([15, 10, 12, 3]);
  const { pictures = [] } = (await first(npy({ ...clip, data: clip.data.map((_, index) => index / 360) }))) ?? {};
  t.same(
    pictures.map((picture) => [picture.frame, decoded(picture).first]),
    range(8).map((index) => [index * 2, index * 2]),
  );
  const floats = new Uint8Array(Float32Array.of(NaN, -Infinity, -1, 2).buffer);
  t.match(await first(npy({ dtype: 'float32', shape: [4], data: floats })), {
    values: ['NaN', '-Infinity', -1, 2],
    range: { min: -1, max: 2 },
    non_finite: 2,
  });
  const large = new Uint8Array(BigInt64Array.of(2n ** 53n + 1n).buffer);
  t.strictSame((await first(npy({ dtype: 'int64', shape: [], data: large })))?.values, ['9007199254740993']);
  t.strictSame((await first(npy(filled([0, 20, 20]))))?.pictures, []);
  t.same((await first(frameOf([filled([1], 5), filled([1], 6)]), '?sample=1'))?.values, [6]);
  t.match((await service.post('plain/preview?sample=1', npy(clip))).json, { code: 'invalid_parameter' });
  t.match((await service.post('plain/preview')).json, { code: 'invalid_input' });
});

t.test('a node that fails has its error, and stops only those that need it', async (t) => {
  const spec = chain([['decoders.image'], ['resize', { size: [3000, 3000] }], ['flip'], ['flip']]);
  await service.put('failing', { ...spec, nodes: [...spec.nodes, { id: 'side', op: 'shapes', inputs: ['n1'] }] });
  const outcomes = async (body: Uint8Array) =>
    (await preview('failing/preview', body)).nodes.map(
      (node) => node.error?.code ?? node.blocked_by ?? node.outputs.length,
    );
  t.same(await outcomes(png(4, 4, 0)), [1, 1, 'too_large', 'n2', 'n2', 1]);
  t.same(await outcomes(Buffer.from('no image')), [1, 'unsupported_image', 'n1', 'n1', 'n1', 'n1']);
  await service.drains(t);
});

t.test("a reader's sample comes from its files, and its stream stays where it was", async (t) => {
  for (const name of ['a/0.txt', 'a/1.txt', 'b/2.txt']) write(`texts/${name}`, name[2]);
  await service.put('texts', readerSpec('file', { file_root: 'texts', file_filters: '*.txt' }, { batch_size: 1 }));
  t.match(await preview('texts/preview?sample=2'), {
    key: /2\.txt$/,
    nodes: [{ id: 'read', outputs: [{ values: [0x32] }, { values: [1] }] }, { id: 'dice' }],
  });
  t.match(await counts('texts'), { calls: 0, reader: { bytes: { storage: 0, page_cache: 0 } } });
  const nextKeys = async () => parseBatch((await service.post('texts/run')).bytes).keys.join();
  t.match(await nextKeys(), '0.txt');
  await preview('texts/preview');
  t.match(await nextKeys(), '1.txt');
  t.match((await service.post('texts/preview?sample=3')).json, { detail: /an epoch has 3/ });
  await service.request('DELETE', 'texts');
  await service.drains(t);
});

t.test('random specs give what they give in a real call with the same seed', async (t) => {
  writeSources(root);
  const operators = (await service.get('/v1/operators')).json.operators as Operator[];
  const faults: string[] = [];
  let compared = 0;
  for (const round of range(Number(process.env.HEADRACE_FUZZ_SPECS ?? 2 * operators.length))) {
    const random = new RandomSpec(
      new Dice(`preview ${round}`),
      operators,
      operators[round % operators.length] as Operator,
    );
    const spec = random.spec as { outputs: { from: string }[] };
    if ((await service.request('PUT', 'random', spec)).status >= 300) continue;
    const shown = await service.post('random/preview', random.frame);
    // A list of which no file exists counts as an outage.
    if (shown.status >= 500 && shown.json.code !== 'storage_failed') faults.push(JSON.stringify([spec, shown.json]));
    const real = random.frame && (await service.post('random/run', random.frame));
    const [sample] = real?.status === 200 && !real.bytes.includes('"errors"') ? samplesIn(real.bytes, 'out0') : [];
    if (!sample) continue;
    const [id, output = 0] = spec.outputs[0]?.from.split(':') ?? [];
    const got = (shown.json as Preview).nodes.find((node) => node.id === id)?.outputs[Number(output)];
    const expected = [sample.dtype, sample.shape, valuesOf(sample).slice(0, 64)];
    if (String([got?.dtype, got?.shape, got?.values.map(Number)]) !== String(expected))
      faults.push(JSON.stringify(spec));
    compared++;
  }
  t.same(faults, []);
  t.ok(compared > operators.length / 5, `${compared} were compared`);
  await service.request('DELETE', 'random');
  await service.drains(t);
});

t.test('it is bounded, and all is freed when the client leaves or the pipeline goes', async (t) => {
  await service.put('long', chain(range(250).map(() => ['flip'])));
  const body = npy(filled([1200, 1200, 3]));
  const start = () => service.rawPost('long/preview', `Content-Length: ${body.length}`);
  const settled = async () => (await service.get('/v1/admin/memory')).json.iterations as number;

  const waiting = range(4).map(start);
  await until('a fifth is refused', async () => (await service.post('long/preview')).json.code === 'overloaded');
  const before = await settled();
  waiting[0]?.write(body);
  await until('it is under way', async () => (await settled()) > before + 5);
  t.ok((await service.liveBytes('answer')) <= 3 * body.length, 'results are freed as it goes');
  for (const socket of waiting) socket.destroy();
  await service.drains(t);
  const left = await settled();
  t.ok(left < before + 250, 'it stopped');

  const { nodes } = await preview('long/preview', npy(filled([100, 100, 1])));
  const pixels = nodes
    .flatMap(({ outputs }) => outputs[0]?.pictures.map(decoded) ?? [])
    .map(({ width, height }) => width * height);
  t.ok(pixels.length === 251 && pixels.every((each) => each <= 2 ** 21 / 251), 'many nodes get smaller pictures');

  const cut = service.post('long/preview', body);
  await until('it is under way', async () => (await settled()) > left + 255);
  await service.request('DELETE', 'long');
  t.equal(await service.liveBytes(), 0);
  t.match((await cut).json, { code: 'pipeline_closed' });
});
