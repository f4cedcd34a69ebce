import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { packageRoot } from '../../src/base/files.js';
import { decodeFrame } from '../../src/frames/frame.js';
import { elementCount, elementReader, type Tensor } from '../../src/frames/tensor.js';
import { CLASSES } from '../../src/importers/transformers/classes.js';
import { IMAGE_FAMILIES } from '../../src/importers/transformers/images/index.js';
import { frameOf, png, valuesOf } from '../support/inputs.js';
import { Service } from '../support/service.js';

interface Case {
  config: { image_processor_type: string };
  backend: string;
  /** Whether the torchvision that gave the values had it. */
  lanczos?: string;
  /** How many of the files the call has. */
  files: number;
  /** Of all the samples' elements in turn, `values` lie `step` apart. */
  outputs: Record<string, { dtype: string; count: number; step: number; values: number[] }>;
}

/** Written by test/deep/peers/transformers_images.py. */
const { files, cases } = JSON.parse(readFileSync(join(packageRoot, 'test/fixtures/processors.json'), 'utf8')) as {
  files: string[];
  cases: Case[];
};

const service = await Service.start(t, { device: 'auto' });
const asSample = (data: Buffer): Tensor => ({ dtype: 'uint8', shape: [data.length], data });
const photos = files.map((file) => asSample(Buffer.from(file, 'base64')));

async function run(query: string, config: object, samples = photos) {
  await service.put(`imported?${query}`, config);
  const answer = await service.post('imported/run', frameOf(samples, undefined, 'images'));
  const tensors = answer.status === 200 ? [...decodeFrame(answer.bytes).tensors] : [];
  const partsOf = (name: string) => tensors.filter(([key]) => key.split('/')[0] === name).map(([, tensor]) => tensor);
  return { answer, partsOf };
}

function elementAt(parts: Tensor[], index: number): number {
  const [first, ...rest] = parts as [Tensor, ...Tensor[]];
  const count = elementCount(first.shape);
  return index < count ? Number(elementReader(first)(index)) : elementAt(rest, index - count);
}

t.test('every class gives what transformers gave, with each of its backends', async (t) => {
  const supported = IMAGE_FAMILIES.flatMap(({ classes }) => classes);
  t.same(
    cases.map(({ config, backend }) => `${config.image_processor_type} ${backend}`).sort(),
    supported.flatMap((name) => CLASSES[name]!.backends.map((backend) => `${name} ${backend}`)).sort(),
  );
  for (const { config, backend, lanczos = 'false', files, outputs } of cases) {
    const { partsOf } = await run(`backend=${backend}&lanczos=${lanczos}`, config, photos.slice(0, files));
    const wrong = Object.entries(outputs).filter(([name, { dtype, count, step, values }]) => {
      const parts = partsOf(name);
      const total = parts.reduce((sum, { shape }) => sum + elementCount(shape), 0);
      const isOff = (value: number, at: number) =>
        !(Math.abs(elementAt(parts, at * step) - value) <= 1e-6 * Math.max(1, Math.abs(value)));
      return parts[0]?.dtype !== dtype || total !== count || values.some(isOff);
    });
    t.same(wrong, [], `${config.image_processor_type} with ${backend}`);
  }
});

t.test('dtype converts the values, and uint8 leaves them as they were', async (t) => {
  for (const stem of ['ViT', 'Qwen2VL', 'DINOv3ViT', 'Llama4', 'EfficientNet']) {
    const config = { image_processor_type: `${stem}ImageProcessor`, ...(stem !== 'Qwen2VL' && { size: [8, 8] }) };
    const valuesAs = async (dtype: string) => {
      const [tensor] = (await run(`dtype=${dtype}`, config, [asSample(png(8, 8, 200))])).partsOf('pixel_values');
      t.equal(tensor?.dtype, dtype, stem);
      return valuesOf(tensor!);
    };
    t.same(new Set(await valuesAs('uint8')), new Set([200]));
    const [exact, rounded] = [await valuesAs('float32'), await valuesAs('bfloat16')];
    t.ok(exact.every((value, at) => Math.abs(value - rounded[at]!) <= Math.abs(value) / 256));
  }
  t.match((await service.request('PUT', 'imported?dtype=int8', { do_resize: true })).json, { detail: /dtype/ });
});

t.test('an image of extreme shape fails only where transformers fails', async (t) => {
  const outcome = async (stem: string, width: number, height: number) => {
    const config = { image_processor_type: `${stem}ImageProcessor` };
    const { answer, partsOf } = await run('', config, [asSample(png(width, height, 9))]);
    return answer.status === 200 ? partsOf('pixel_values')[0]?.shape : answer.json;
  };
  t.same(await outcome('Qwen2VL', 1, 1), [16, 1176]);
  t.same(await outcome('Siglip2', 3000, 1), [1, 256, 768]);
  t.match(await outcome('Qwen2VL', 201, 1), { status: 422, detail: /201 times the other/ });
  t.match(await outcome('Sam', 3000, 1), { status: 422, detail: /resized to 0 by 1024/ });
});

t.test('one decode serves all tiles, and concat joins what is ragged', async (t) => {
  const { json } = await service.put('imported', { image_processor_type: 'LlavaNextImageProcessor' });
  t.equal((json.nodes as { op: string }[]).filter(({ op }) => op.startsWith('decoders')).length, 1);
  const { partsOf } = await run('concat=pixel_values', { image_processor_type: 'Qwen2VLImageProcessor' });
  t.same(valuesOf(partsOf('image_grid_thw')[0]!), [1, 10, 24, 1, 16, 12]);
  t.same(
    partsOf('pixel_values').map(({ shape }) => shape),
    [[432, 1176]],
  );
});
