import t from 'tap';
import { png, samplesIn } from '../support/inputs.js';
import { Service } from '../support/service.js';

const service = await Service.start(t);

t.test('a config of the first releases, posted', async (t) => {
  const config = { feature_extractor_type: 'CLIPFeatureExtractor', size: 32, crop_size: 24, use_square_size: false };
  const { status, json } = await service.post('/v1/pipelines?name=clip&batch_size=3', config);
  t.equal(status, 201);
  t.match(json, { batch_size: 3, compat: 'transformers', inputs: [{ name: 'images' }] });
  t.match(json.plan, { steps: { 3: { op: 'crop+transpose+math.mul+cast+math.sub+math.div' } } }, 'one pass normalizes');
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
    ['Donut', {}, 'image_processor_type', /only these can be imported: "ViTImageProcessor"/],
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
