import t from 'tap';
import { decodeFrame } from '../../src/frames/frame.js';
import { decodeNpy, NPY_TYPE } from '../../src/frames/npy.js';
import { chain, file, filled, frameOf, png, type Step, valuesOf } from '../support/inputs.js';
import { type Answer, Service } from '../support/service.js';

const service = await Service.start(t, { device: 'auto' });

const joined = (steps: Step[], fields = {}) => ({
  ...chain(steps, fields),
  outputs: [{ name: 'out', from: `n${steps.length}`, concat: true }],
});
const contentsOf = ({ bytes }: Answer) =>
  Object.fromEntries(
    [...decodeFrame(bytes).tensors].map(([name, each]) => [name, [each.dtype, each.shape, valuesOf(each)]]),
  );

t.test('concat joins the samples along their first axis, in every form of response', async (t) => {
  const { json } = await service.put('p', joined([['cast', { dtype: 'int16' }]]));
  t.match(json.plan, {
    outputs: [
      { name: 'out', concat: true },
      { name: 'out.counts', dtype: 'int64' },
    ],
  });
  const frame = frameOf([filled([2, 2], 5), filled([0, 2]), filled([1, 2], 7)]);
  const values = [5, 5, 5, 5, 7, 7];
  t.same(contentsOf(await service.post('p/run', frame)), {
    out: ['int16', [3, 2], values],
    'out.counts': ['int64', [3], [2, 0, 1]],
  });
  const { outputs } = (await service.post('p/run', frame, { accept: 'application/json' })).json;
  t.match(outputs, { out: { shape: [3, 2], data: values }, 'out.counts': { shape: [3], data: [2, 0, 1] } });
  t.same(decodeNpy((await service.post('p/run?output=out', frame, { accept: NPY_TYPE })).bytes).shape, [3, 2]);
  const inputs = [{ name: 'x', datatype: 'BYTES', shape: [2], data: ['ab', 'c'] }];
  t.match((await service.post('/v2/models/p/infer', { inputs })).json.outputs, [
    { name: 'out', shape: [3], data: [97, 98, 99] },
    { name: 'out.counts', datatype: 'INT64', shape: [2], data: [2, 1] },
  ]);
});

t.test('concat leaves a skipped sample out of both outputs', async (t) => {
  await service.put('p', joined([['decoders.image', { output_type: 'gray' }]], { on_error: 'skip' }));
  const frame = frameOf([png(1, 2, 9), Buffer.from('no image'), png(1, 1, 4)].map(file));
  t.same(contentsOf(await service.post('p/run', frame)), {
    out: ['uint8', [3, 1, 1], [9, 9, 4]],
    'out.counts': ['int64', [2], [2, 1]],
  });
});

t.test('concat refuses what it cannot join', async (t) => {
  await service.put('p', joined([['copy']]));
  for (const [shapes, detail] of [
    [
      [
        [1, 2],
        [1, 3],
      ],
      /only the first extent may differ/,
    ],
    [[[1, 2], [2]], /only the first extent may differ/],
    [[[]], /is a scalar/],
  ] as [number[][], RegExp][]) {
    const answer = await service.post('p/run', frameOf(shapes.map((shape) => filled(shape))));
    t.match(answer.json, { code: 'ragged_output', detail });
  }
  const out = { name: 'out', from: 'x', concat: true };
  for (const outputs of [[{ ...out, ragged: true }], [out, { name: 'out.counts', from: 'x' }]]) {
    const answer = await service.request('PUT', 'q', { ...chain(), outputs });
    t.match(answer.json, { code: 'invalid_spec', pointer: '/outputs/0/concat' });
  }
  await service.drains(t);
});

t.test('bfloat16 is the float32 result, rounded', async (t) => {
  const run = async (dtype: string) => {
    await service.put('p', chain([['decoders.image'], ['crop_mirror_normalize', { mean: 3, std: 0.7, dtype }]]));
    return contentsOf(await service.post('p/run', png(4, 1, 183))).out;
  };
  t.same(await run('BFLOAT16'), ['bfloat16', [1, 3, 1, 4], Array(12).fill(258)]);
  const npy = await service.post('p/run', png(4, 1, 183), { accept: NPY_TYPE });
  t.match(npy.json, { status: 422, detail: /cannot hold bfloat16/ });
});
