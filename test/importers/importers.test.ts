// One file, since each costs a server's start.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { loadAddon } from '../../src/addon/load.js';
import { packageRoot } from '../../src/base/files.js';
import { allOperators } from '../../src/engine/compile.js';
import { Problem } from '../../src/errors/problem.js';
import { decodeFrame } from '../../src/frames/frame.js';
import { elementReader } from '../../src/frames/tensor.js';
import { functionName } from '../../src/importers/dali/names.js';
import { importDali } from '../../src/importers/dali/pipeline.js';
import { DALI_TYPE } from '../../src/importers/formats.js';
import { daliCoverage, daliFacts } from '../../src/reference/pages/dali-operators.js';
import { png, samplesIn, valuesOf } from '../support/inputs.js';
import { serveData } from '../support/readers.js';
import { delimited, tfrecordOf } from '../support/tfrecord.js';

interface Case {
  headers: Record<string, string>;
  query: string;
  tolerance: number;
  /** By output and sample. `values` lie `step` apart. */
  results: { dtype: string; shape: number[]; step: number; values: (number | boolean)[] }[][];
}

/** Written by test/deep/peers/dali_pipelines.py and transformers_media.py. */
const FIXTURES = join(packageRoot, 'test/fixtures/imports');
const fixture = (name: string) => readFileSync(join(FIXTURES, name));

const records = tfrecordOf([{ image: [png(9, 9, 70)], label: [5n], boxes: [0.5, 2] }, { image: [png(9, 9, 80)] }]);
const { service, write } = await serveData(t);
write('a.tfrecord', records);
const rules = { operators: allOperators(loadAddon()), maxNodes: 256 };
const send = (path: string, body: Uint8Array, method = 'PUT') =>
  service.request(method, path, body, { 'content-type': DALI_TYPE });
const inception = fixture('inception.body');

const names = readdirSync(FIXTURES).flatMap((file) => /^(.*)\.safetensors$/.exec(file)?.[1] ?? []);
t.ok(names.length > 0, 'there are cases');

for (const name of names) {
  t.test(`${name} gives what its library gave`, async (t) => {
    const frame = fixture(`${name}.safetensors`);
    const { headers, query, tolerance, results } = JSON.parse(decodeFrame(frame).metadata.case ?? '') as Case;
    const { json } = await service.request('PUT', `imported?${query}`, fixture(`${name}.body`), headers);
    if (!t.match(json, { state: 'ready', outputs: { length: results.length } })) return;
    const answer = await service.post('imported/run', frame);

    for (const [index, { name: output }] of (json.outputs as { name: string }[]).entries()) {
      const samples = samplesIn(answer.bytes, output);
      for (const [at, { dtype, shape, step, values }] of results[index]!.entries()) {
        t.same([samples[at]?.dtype, samples[at]?.shape], [dtype, shape], `the form of ${output}`);
        const read = elementReader(samples[at]!);
        const worst = Math.max(...values.map((value, place) => Math.abs(Number(read(place * step)) - Number(value))));
        t.ok(worst <= tolerance, `${output} is off by ${worst}`);
      }
    }
  });
}

t.test('GET shows the spec that a pipeline became, free of devices', async (t) => {
  t.equal((await send('inception', inception)).status, 201);
  const { json } = await service.get('inception');
  t.match(json, { batch_size: 4, seed: 7, num_threads: 2, device: 'auto' });
  t.same(json.nodes, [
    { id: 'DALI_INPUT_0', op: 'external_source' },
    { id: 'decoders_image_0', op: 'decoders.image', inputs: ['DALI_INPUT_0'], args: { adjust_orientation: false } },
    { id: 'resize_0', op: 'resize', inputs: ['decoders_image_0'], args: { resize_x: 299, resize_y: 299 } },
    { id: 'div_0', op: 'math.div', inputs: ['resize_0', { value: 255, dtype: 'int32' }] },
    { id: 'sub_0', op: 'math.sub', inputs: ['div_0', { value: 0.5, dtype: 'float32' }] },
    { id: 'mul_0', op: 'math.mul', inputs: ['sub_0', { value: 2, dtype: 'int32' }] },
  ]);
  t.same(json.outputs, [{ name: 'DALI_OUTPUT_0', from: 'mul_0' }]);
});

t.test('the query names and overrides', async (t) => {
  const query = 'name=posted&batch_size=64&num_threads=8&outputs=pixels&ragged=pixels';
  t.match((await send(`/v1/pipelines?${query}`, inception, 'POST')).json, {
    name: 'posted',
    batch_size: 64,
    num_threads: 8,
    outputs: [{ name: 'pixels', ragged: true }],
  });
  for (const [bad, detail] of Object.entries({
    'outputs=a,b': /has 2 names, but the pipeline has 1/,
    'ragged=a': /the outputs are "DALI_OUTPUT_0"/,
    'batch_size=0': /batch_size/,
  })) {
    t.match((await send(`bad?${bad}`, inception)).json, { status: 422, detail });
  }
  t.match((await service.request('PUT', 'bad?ragged=a', {})).json, { status: 422, detail: /only for imported/ });
});

t.test('a training pipeline reads TFRecords', async (t) => {
  t.match((await send('train?outputs=images,labels,boxes&ragged=boxes', fixture('training.body'))).json, {
    nodes: [
      {
        id: 'Reader',
        op: 'readers.tfrecord',
        args: { features: [{ name: 'image' }, { name: 'label' }, { name: 'boxes' }] },
      },
      { args: { seed: 5 } },
    ],
  });
  const { bytes } = await service.post('train/run');
  const values = (output: string) => samplesIn(bytes, output).map(valuesOf);
  t.same(values('images'), [Array(48).fill(70), Array(48).fill(80)]);
  t.same(values('labels'), [[5], [-1]]);
  t.same(values('boxes'), [[0.5, 2], []]);
});

const text = (field: number, value: string) => delimited(field, Buffer.from(value));
const op = (...fields: Buffer[]) => delimited(5, ...fields);
const tensor = (field: number, name: string) => delimited(field, text(1, name));

t.test('a missing component is empty only where the pipeline says so', async (t) => {
  const argument = ([name, value]: [string, string]) => delimited(4, text(1, name), text(2, 'string'), text(5, value));
  const behaviour = (given: Record<string, string>) => {
    const args = Object.entries({ paths: 'a.tar', ext: 'jpg', ...given }).map(argument);
    const reader = op(text(1, 'readers__Webdataset'), tensor(3, 'x'), ...args);
    const { nodes } = importDali(Buffer.concat([reader, tensor(7, 'x'), Buffer.of(2 << 3, 1, 8 << 3, 0)]), rules);
    return nodes[0]?.args?.missing_component_behavior;
  };
  t.equal(behaviour({}), undefined);
  for (const stated of ['', 'EMPTY', 'skip']) t.equal(behaviour({ missing_component_behavior: stated }), stated);
});

t.test('MakeContiguous passes its input on', async (t) => {
  const bytes = Buffer.concat([
    op(text(1, 'ExternalSource'), tensor(3, 'x'), text(5, 'in:0')),
    op(text(1, 'MakeContiguous'), tensor(2, 'x'), tensor(3, 'y')),
    tensor(7, 'y'),
    Buffer.of(2 << 3, 1, 8 << 3, 0),
  ]);
  t.match(importDali(bytes, rules), { nodes: { length: 1 }, outputs: [{ from: /^in_0$/ }] });
});

t.test('all that is lacking comes in one error, once each', async (t) => {
  const { json } = await send('lacking', fixture('unsupported.body'));
  t.match(json, { status: 422, code: 'invalid_spec', errors: { length: 3 } });
  t.match(json.detail, /"dump_image".*must be finite.*"readers\.caffe"/);
  t.throws(() => importDali(inception, { ...rules, maxNodes: 5 }), /more than 5 operators/);
});

t.test("damaged bytes are the caller's fault", async (t) => {
  t.match((await send('damaged', Buffer.from('{"nodes": []}'))).json, { status: 422, detail: /no serialized DALI/ });
  const outcome = (bytes: Buffer) => {
    try {
      return importDali(bytes, rules).outputs.length;
    } catch (error) {
      if (error instanceof Problem) return 'refused';
      throw error;
    }
  };
  const whole = fixture('training.body');
  const cut = Array.from(whole, (_, length) => outcome(whole.subarray(0, length)));
  t.same(new Set(cut), new Set(['refused', 3]), 'no cut loses an output unnoticed');
});

t.test("each of DALI's operators has its name, and each argument a decision", async (t) => {
  const misnamed = Object.entries(daliFacts().operators).flatMap(([name, { schemas }]) =>
    schemas.filter((schema) => functionName(schema) !== name),
  );
  t.same(misnamed, []);
  const undecided = daliCoverage(rules.operators).flatMap(({ name, unknown }) =>
    unknown.map((arg) => `${name}(${arg})`),
  );
  t.same(undecided, [], 'supported, ignored or refused');
});

t.test('a config of the first releases, posted', async (t) => {
  const config = { feature_extractor_type: 'CLIPFeatureExtractor', size: 32, crop_size: 24, use_square_size: false };
  const { status, json } = await service.post('/v1/pipelines?name=clip&batch_size=3', config);
  t.equal(status, 201);
  t.match(json, { batch_size: 3, compat: 'torch', inputs: [{ name: 'images' }] });
  t.match(json.plan, { steps: { 3: { op: 'crop+transpose+cast+math.sub+math.div' } } }, 'one pass normalizes');
  const { bytes } = await service.post('clip/run', png(50, 40, 0));
  t.match(samplesIn(bytes, 'pixel_values'), [{ dtype: 'float32', shape: [3, 24, 24] }]);
});

t.test('a setting that would be ignored is refused by name', async (t) => {
  const cases: [string, object, string, RegExp][] = [
    ['ViT', { crop_pct: 0.9, do_reduce_labels: true }, 'crop_pct', /would ignore "crop_pct", "do_reduce_labels"/],
    ['Detr', { do_center_crop: true }, 'do_center_crop', /would ignore/],
    ['Detr', { max_size: 1000 }, 'max_size', /unless "size" is a number/],
    ['ConvNext', { size: { height: 8, width: 8 } }, 'size', /must have shortest_edge/],
    ['CLIP', { size: { shortest_edge: 8, height: 8 } }, 'size', /has "shortest_edge", "height"/],
    ['Siglip', { do_center_crop: true }, 'crop_size', /must have height and width/],
    ['Siglip', { resample: 5 }, 'resample', /3 \(bicubic\), not 5/],
    ['ViT', { data_format: 'channels_last' }, 'data_format', /must be "channels_first"/],
    ['ViT', { do_convert_rgb: false, image_mean: 0.5 }, 'do_convert_rgb', /decoded to RGB/],
    ['Qwen2VL', { image_std: [1, 0, 1] }, 'image_std', /positive/],
    ['Gemma3', { do_pan_and_scan: true }, 'pan_and_scan_max_num_crops', /is missing/],
    ['LlavaNext', { crop_size: 336 }, 'size', /equal to "crop_size"/],
    ['LayoutLMv3', {}, 'apply_ocr', /reads no text/],
    ['Donut', {}, 'image_processor_type', /is not supported/],
    ['Unheard', {}, 'image_processor_type', /does not have/],
  ];
  for (const [stem, settings, name, detail] of cases) {
    const config = { image_processor_type: `${stem}ImageProcessor`, ...settings };
    t.match((await service.request('PUT', 'refused', config)).json, { status: 422, pointer: `/${name}`, detail }, name);
  }
});

t.test('an image beyond pad_size fails, as it does in transformers', async (t) => {
  await service.put('padded', { image_processor_type: 'DetrImageProcessor', do_resize: false, pad_size: 8 });
  t.equal((await service.post('padded/run', png(8, 5, 0))).status, 200);
  t.match((await service.post('padded/run', png(9, 5, 0))).json, { status: 422, detail: /within_pad_size/ });
});

t.test('ordinary mistakes name their remedy, and Triton may spell the name its way', async (t) => {
  const unnamed = { do_normalize: true, do_resize: true, size: 224 };
  const put = async (path: string, body: object) => (await service.request('PUT', path, body)).json;
  t.match(await put('old-vit', unnamed), { status: 422, detail: /\?processor=ViT/ });
  t.match(await put('old-vit?processor=ViT&batchsize=3', unnamed), { status: 422, detail: /"batch_size"/ });
  t.match(await put('old-vit?processor=ViT', { image_processor: unnamed }), { state: 'ready' });
  t.match(await put('bytes', fixture('resnet50.body')), { status: 400, detail: /application\/x-dali/ });
  t.equal((await service.get('/v2/models/Old_ViT/ready')).status, 200);
});

t.test('the instances that DALI makes from a list of inputs draw once for all', async (t) => {
  const { json } = await send('pairs', fixture('pairs.body'));
  const draws = (json.nodes as { draws?: string }[]).flatMap((node) => node.draws ?? []);
  t.same(draws, ['random_resized_crop_0', 'random_resized_crop_0'], 'and another call draws by itself');
});

t.test('a serialized pipeline may be four times as large as a spec', async (t) => {
  const padded = (mebibytes: number) => Buffer.concat([inception, delimited(15, Buffer.alloc(mebibytes * 2 ** 20))]);
  t.equal((await send('bulky', padded(3))).status, 201);
  t.match((await send('bulky', padded(4))).json, { status: 413, detail: /4 MiB.*HEADRACE_MAX_SPEC_BYTES/ });
  await service.request('DELETE', 'bulky');
});
