import t from 'tap';
import { HUB_TOKEN, mockHub, MODELS } from '../support/hub.js';
import { png, samplesIn } from '../support/inputs.js';
import { enter, filesIn, mock, served, write } from './rig.js';

enter(t);
const { service, cli } = await served(t);
const hub = { HF_ENDPOINT: await mockHub(t, MODELS), HF_HOME: 'hf' };
const apply = (words: string, env: Record<string, string> = {}) => cli(`apply ${words}`, { env: { ...hub, ...env } });

async function shapeFrom(name: string) {
  return samplesIn((await service.post(`${name}/run`, png(40, 30, 9))).bytes, 'pixel_values')[0]?.shape;
}

t.test("a model's name leads to the right config", async (t) => {
  for (const [model, name, shape] of [
    ['org/ViT_Base', 'vit-base', [3, 24, 24]],
    ['org/ViT_Base@refs/pr/1', 'vit-base', [3, 16, 16]],
    ['org/nested', 'nested', [3, 20, 20]],
    ['org/qwen/', 'qwen', [4, 1176]],
    ['org/omni', 'omni', [4, 1176]],
    ['timm/resnet', 'resnet', [3, 18, 18]],
  ] as const) {
    t.match(await apply(`hf://${model}`), { code: 0, stdout: new RegExp(`^${name} `), stderr: /^$/ }, model);
    t.same(await shapeFrom(name), shape);
  }
});

t.test("the importer's note on a bare config is printed", async (t) => {
  write({ 'smol.json': '{"image_processor_type": "SmolVLMImageProcessor"}' });
  t.match(await apply('smol.json --dry-run'), { code: 0, stderr: /smol.json: The config asks for Lanczos/ });
});

t.test('a modality chooses among the processors of a model', async (t) => {
  for (const [words, input, output] of [
    ['hf://org/nested --import modality=video', 'videos', 'pixel_values_videos'],
    ['hf://org/qwen --import modality=video', 'videos', 'pixel_values_videos'],
    ['hf://org/omni --import modality=audio', 'audio', 'input_features'],
    ['hf://org/videomae', 'videos', 'pixel_values'],
  ] as const) {
    t.match(await apply(`${words} --name chosen`), { code: 0, stderr: /^$/ }, words);
    t.match((await service.get('chosen')).json, { inputs: [{ name: input }], outputs: [{ name: output }] });
  }
  t.match(await apply('hf://org/qwen --import modality=audio'), { code: 1, stderr: /no audio.*"image", "video"/ });
  t.match(await apply('hf://org/text'), { code: 1, stderr: /hf:\/\/org\/text: .*no processor/ });
});

t.test('a private model needs the token, from the environment or a login', async (t) => {
  t.match(await apply('hf://private/whisper'), { code: 1, stderr: /no model "private\/whisper".*HF_TOKEN/ });
  t.match(await apply('hf://private/whisper', { HF_TOKEN: HUB_TOKEN }), { stdout: 'whisper created' });
  write({ 'login/token': `${HUB_TOKEN}\n` });
  t.match(await apply('hf://private/whisper', { HF_HOME: 'login' }), { stdout: 'whisper unchanged' });
  t.match(await apply('hf://org/qwen@nowhere'), { code: 1, stderr: /at "nowhere"/ });
  t.match(await apply('hf://org/qwen/tree/main'), { code: 1, stderr: /hf:\/\/ORG\/MODEL/ });
});

t.test('without the Hub, its cache serves', async (t) => {
  const [model, config] = ['hf/hub/models--org--Kept', { image_processor_type: 'ViTImageProcessor', size: 10 }];
  write({ [`${model}/refs/main`]: 'abc', [`${model}/snapshots/abc/preprocessor_config.json`]: config });
  const broken = await mock(t, (_, response) => void response.writeHead(503).end());
  t.match(await apply('hf://org/Kept', { HF_HUB_OFFLINE: '1' }), { stdout: 'kept created' });
  t.match(await apply('hf://org/Kept', { HF_ENDPOINT: broken }), { stdout: 'kept unchanged' });
  t.match(await apply(`${model}/snapshots/abc`), { stdout: 'kept unchanged' }, 'so does the snapshot');
  t.same(await shapeFrom('kept'), [3, 10, 10]);
  t.match(await apply('hf://org/qwen', { HF_HUB_OFFLINE: '1' }), { code: 1, stderr: /cache, and HF_HUB_OFFLINE/ });
  t.match(await apply('hf://org/qwen', { HF_ENDPOINT: broken }), { code: 1, stderr: /asking the Hub failed.*503/ });
});

t.test("a model's folder is one pipeline, and a folder of specs is still several", async (t) => {
  const config = { image_processor_type: 'ViTImageProcessor', size: 10 };
  const spec = { batch_size: 1, nodes: [{ id: 'x', op: 'external_source' }], outputs: [{ name: 'x', from: 'x' }] };
  write({
    'My Model/preprocessor_config.json': `\ufeff${JSON.stringify(config)}`,
    'My Model/tokenizer.json': { nodes: 7 },
    'specs/preprocessor_config.json': config,
    'specs/echo.json': spec,
    'cut/preprocessor_config.json': '{"size":',
    'a.png': png(40, 30, 9),
  });
  t.match(await cli(['apply', 'My Model']), { code: 0, stdout: /^my-model created\n$/ });
  t.match(await apply('specs'), { code: 0, stdout: /^echo created\npreprocessor-config created\n$/ });
  t.match(await apply('cut'), { code: 1, stderr: /preprocessor_config.json is not JSON/ });
  t.match(await cli('run hf://org/nested a.png -o out/', { env: hub }), { code: 0 });
  t.same(filesIn('out'), ['a.png.safetensors']);
});
