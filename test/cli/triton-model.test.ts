import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { packageRoot } from '../../src/base/files.js';
import { png } from '../support/inputs.js';
import { enter, served, write } from './rig.js';

const fixture = (name: string) => readFileSync(join(packageRoot, 'test/fixtures/imports', `${name}.body`));
const [inception, unsupported] = [fixture('inception'), fixture('unsupported')];

const CONFIG = `# Preprocessing
name: "DALI_pre.v2"
backend: "dali"
max_batch_size: 7
input [ { name: "DALI_INPUT_0" data_type: TYPE_UINT8 dims: [ -1 ] allow_ragged_batch: true } ]
output [
  {
    name: "pixels"
    data_type: TYPE_FP32
    dims: [ 299, 299, 3 ]
  }
]
instance_group [ { count: 2, kind: KIND_CPU } ]
dynamic_batching { preferred_batch_size: [ 4, 7 ] }
parameters: [ { key: "num_threads" value: { string_value: "4" } } ]
`;

enter(t, {
  'models/pre/config.pbtxt': CONFIG,
  'models/pre/9/model.dali': unsupported,
  'models/pre/10/model.dali': inception,
  'models/bare.dali/1/model.dali': inception,
  'models/pinned/config.pbtxt':
    'backend: "dali" version_policy { specific { versions: 1 } } default_model_filename: "p"',
  'models/pinned/1/p': inception,
  'models/pinned/2/p': unsupported,
  'models/net/config.pbtxt': 'platform: "onnxruntime_onnx"',
  'models/whole/config.pbtxt': 'platform: "ensemble" ensemble_scheduling { step [ { model_name: "pre" } ] }',
});
const { service, cli } = await served(t);

t.test("a repository's DALI models are stored with their names, and the others are named", async (t) => {
  t.match(await cli('apply models'), {
    code: 0,
    stdout: /^bare-dali created\npinned created\ndali-pre-v2 created\n$/,
    stderr: /net is passed over.*onnxruntime_onnx.*whole is passed over.*ensemble/s,
  });
  t.match((await service.get('/v2/models/DALI_pre.v2/config')).json, {
    max_batch_size: 7,
    input: [{ name: 'DALI_INPUT_0', data_type: 'TYPE_UINT8', dims: [-1] }],
    output: [{ name: 'pixels', data_type: 'TYPE_FP32', dims: [299, 299, 3] }],
  });
  t.equal((await service.post('dali-pre-v2/run?output=pixels', png(9, 9, 70))).status, 200);
  t.match((await service.get('/v2/models/bare.dali')).json, { outputs: [{ name: 'DALI_OUTPUT_0' }] });
  write({ 'models/pre/config.pbtxt': Buffer.from(`\ufeff${CONFIG.replaceAll('\n', '\r\n')}`, 'utf16le') });
  for (const path of ['models/pre', 'models/pre/config.pbtxt']) {
    t.match(await cli(`apply ${path}`), { stdout: 'dali-pre-v2 unchanged' }, 'also as Notepad saves it');
  }
  const split = CONFIG.replace('num_threads', 'split_along_outer_axis').replace('"4"', '"pixels"');
  write({ 'split/config.pbtxt': split, 'split/1/model.dali': inception });
  await cli('apply split --name split');
  t.match((await service.get('/v2/models/split')).json, { outputs: [{ name: 'pixels', shape: [-1, 299, 3] }] });
  t.match(await cli('explain models/pre'), { code: 0, stdout: /decoders.image/ });
});

t.test('a model that cannot be stored says why', async (t) => {
  for (const [from, to, cause] of [
    ['max_batch_size', 'max_batchsize', /config.pbtxt:4: .*unknown field 'max_batchsize'/],
    ['"pixels"', '“pixels”', /config.pbtxt:8: /],
    ['DALI_INPUT_0', 'DALI_INPUT', /no input "DALI_INPUT".*DALI_INPUT_0/],
    ['output [', 'output [ { name: "other" },', /2 outputs, but the pipeline has 1/],
    ['dims: [ -1 ]', 'dims: [ 1 ] reshape { shape: [] }', /"reshape" is not applied/],
    ['# Preprocessing', 'version_policy { specific { versions: 3 } }', /no version folder/],
    ['# Preprocessing', 'default_model_filename: "dali.py"', /runs no Python/],
  ] as const) {
    write({
      'bad/config.pbtxt': CONFIG.replace(from, to),
      'bad/1/model.dali': inception,
      'bad/1/dali.py': 'import os',
    });
    t.match(await cli('apply bad'), { code: 1, stderr: cause }, to);
  }
  t.match(await cli('apply models/net'), { code: 1, stderr: /onnxruntime_onnx/ });
});
