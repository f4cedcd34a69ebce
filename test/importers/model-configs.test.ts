// What the configs of published models hold beyond what today's classes write.
import t from 'tap';
import { Service } from '../support/service.js';

const service = await Service.start(t);
const image = (stem: string, settings = {}) => ({ image_processor_type: `${stem}ImageProcessor`, ...settings });
const model = (model_type: string, config: object) => ({
  model_files: { 'config.json': { model_type }, 'preprocessor_config.json': config },
});

async function specOf(config: object, query = '') {
  const { json } = await service.request('PUT', `imported?dry_run=true&${query}`, config);
  const { compat, nodes, outputs, pointer } = json;
  return nodes ? { compat, nodes, outputs } : { pointer };
}

async function importsAs(config: object, plain: object, query = '') {
  const wanted = await specOf(plain);
  t.ok(wanted.nodes);
  t.strictSame(await specOf(config, query), wanted, JSON.stringify(config));
}

t.test("the model's type chooses a class as transformers does", async () => {
  await importsAs(model('swin', { do_resize: true }), image('ViT'));
  await importsAs(model('hubert', { sampling_rate: 16000 }), { feature_extractor_type: 'Wav2Vec2FeatureExtractor' });
  for (const [type, named, stem] of [
    ['qwen3_vl', 'Qwen2VLImageProcessorFast', 'Qwen3VL'],
    ['qwen3_vl', 'Qwen2VLImageProcessor', 'Qwen2VL'],
    ['internvl', 'GotOcr2ImageProcessorFast', 'InternVL'],
    ['llava_next_video', 'LlavaNextVideoImageProcessor', 'LlavaNextVideo'],
  ] as const) {
    const plain = { video_processor_type: `${stem}VideoProcessor` };
    await importsAs(model(type, { image_processor_type: named }), plain, 'modality=video');
  }
});

t.test('leftovers that the library passes over change nothing', async () => {
  await importsAs(image('MaskFormer', { size_divisibility: 32 }), image('MaskFormer'));
  await importsAs(image('HunYuanVL', { resample: 1 }), image('HunYuanVL'));
  await importsAs(image('CLIP', { auto_map: { AutoProcessor: 'own.Processor' } }), image('CLIP'));
  await importsAs(image('OwlViT', { rescale: false }), image('OwlViT', { do_rescale: false }));
  const unscaled = { do_normalize: false };
  await importsAs(image('Siglip', { ...unscaled, do_convert_rgb: null }), image('Siglip', unscaled));
  const clips = { video_processor_type: 'LlavaNextVideoVideoProcessor' };
  await importsAs({ ...clips, do_pad: true, image_grid_pinpoints: [[336, 672]] }, clips);
});

t.test("a model's own code for the processor is refused", async (t) => {
  const config = image('CLIP', { auto_map: { AutoImageProcessor: 'own.CLIPImageProcessor' } });
  t.strictSame(await specOf(config), { pointer: '/auto_map' });
});

t.test('a model that was trained with Lanczos gets it', async (t) => {
  const filterOf = async (config: object, query = '') => {
    const { compat, nodes } = await specOf(config, query);
    return [compat, /"interp_type":"(\w+)"/.exec(JSON.stringify(nodes))?.[1]];
  };
  const whole = model('idefics3', image('Idefics3'));
  t.same(await filterOf(whole), ['transformers', 'lanczos3']);
  t.same(await filterOf(whole, 'lanczos=true'), ['torch', 'lanczos3']);
  t.same(await filterOf(model('vit', image('ViT', { resample: 1 }))), ['torch', 'lanczos3']);
  t.same(await filterOf(image('Idefics3')), ['torch', 'cubic']);
  t.same(await specOf(image('DINOv3ViT', { resample: 1 }), 'lanczos=true'), { pointer: '/resample' });
});

t.test('a config that asks for Lanczos and does not get it is told so', async (t) => {
  const noteOf = async (config: object, query = '') =>
    (await service.request('PUT', `imported?dry_run=true&${query}`, config)).json.description;
  t.match(await noteOf(image('SmolVLM')), /asks for Lanczos.*backend=pil or lanczos=true/);
  for (const query of ['backend=pil', 'lanczos=true', 'lanczos=false']) t.notOk(await noteOf(image('SmolVLM'), query));
  for (const config of [image('ViT'), image('HunYuanVL', { resample: 1 }), model('idefics3', image('Idefics3'))])
    t.notOk(await noteOf(config));
});
