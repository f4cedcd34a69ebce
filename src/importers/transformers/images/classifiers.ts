// Image processors that resize, crop and normalize a whole image, mostly for classifiers.
import { z } from 'zod';
import { flag, settingFault } from '../family.js';
import {
  centred,
  converted,
  EXACT,
  extentsOf,
  forPlanes,
  heightAndWidth,
  middleOf,
  normalized,
  type Pixels,
  pixels,
  planes,
  resized,
  resizedBy,
  type Settings,
  SHORTEST,
  sizeArgs,
  sizeOf,
  transposed,
  valuesOf,
} from '../steps.js';
import { CROPS, family, finished, LABELS, multipleOf, needed, PADS, plain, rescaledFirst } from './common.js';

const byShorter = (side: number) => ({ resize_shorter: Math.trunc(side), size_rule: 'transformers' });
const fraction = z.number().min(0.01).describe('a number from 0.01');

function reversedChannels(image: Pixels): Pixels {
  const step = image.step.add('reversed', 'tensor_subscript', { step_2: -1, num_subscripts: 3 });
  return { ...image, step };
}

function refuseOn(settings: Settings, ...steps: ('do_rescale' | 'do_normalize')[]): void {
  const step = steps.find((each) => settings[each]);
  if (step) throw settingFault(step, 'is true, but this class would ignore it.');
}

function refuseOcr({ apply_ocr }: { apply_ocr?: boolean }): void {
  if (apply_ocr) throw settingFault('apply_ocr', 'is true, but Headrace reads no text. Set it to false.');
}

export const CLASSIFIERS = [
  family(
    'ViT Siglip Bit ChineseCLIP DeiT MobileNetV1 PI0 PPChart2Table Pvt Tipsv2 Tipsv2Dpt',
    { ...CROPS, ...PADS },
    plain,
  ),
  family('OwlViT', { ...CROPS, ...PADS, rescale: flag }, (image, settings) =>
    plain(image, { ...settings, do_rescale: settings.rescale ?? settings.do_rescale }),
  ),
  family('Blip', { ...CROPS, ...PADS }, plain, ['size_divisor']),
  family('CLIP', { ...CROPS, ...PADS, use_square_size: flag }, (image, settings) =>
    plain(image, settings.use_square_size ? { ...settings, size: [224, 224] } : settings),
  ),
  family('Beit MobileNetV2', CROPS, plain, LABELS),
  family('Segformer', {}, plain, LABELS),
  family('SegGpt', {}, plain),
  family('VideoLlava', CROPS, (image, settings) => {
    const framed = centred(resized(image, { ...settings, default_to_square: false }, [EXACT, SHORTEST]), settings);
    return [valuesOf(planes(framed, settings), 'pixel_values_images')];
  }),
  family('ConvNext', { ...CROPS, crop_pct: fraction }, (image, settings) => {
    const STRETCHES_FROM = 384;
    if (!settings.do_resize) return finished(image, settings);
    const [, side] = sizeOf(settings, SHORTEST);
    if (side >= STRETCHES_FROM) return plain(image, { ...settings, size: [side, side] });
    const larger = resizedBy(image, settings, () =>
      byShorter(side / needed('crop_pct', settings.crop_pct, 'do_resize')),
    );
    return finished(middleOf(larger, settings, [side, side]), settings);
  }),
  family('PoolFormer', { ...CROPS, crop_pct: fraction }, (image, settings) => {
    const { crop_pct } = settings;
    if (crop_pct === undefined) return plain(image, settings);
    const args = () => {
      const [, ...extents] = sizeOf(settings, SHORTEST, EXACT);
      const [height = 0, width] = extents.map((side) => Math.trunc(side / crop_pct));
      return extents[0] === extents[1] ? byShorter(height) : { size: [height, width] };
    };
    return finished(resizedBy(image, settings, args), settings);
  }),
  family('Levit', CROPS, (image, settings) => {
    const args = () => {
      const [form, ...extents] = sizeOf(settings, SHORTEST, EXACT);
      return form === EXACT ? { size: extents } : byShorter((256 / 224) * extents[0]);
    };
    return finished(resizedBy(image, settings, args), settings);
  }),
  family('TextNet', { ...CROPS, size_divisor: pixels }, (image, settings) => {
    const args = () => ({ ...sizeArgs(settings, [SHORTEST]), ...multipleOf(settings.size_divisor, 'up') });
    return finished(resizedBy(image, settings, args), settings);
  }),
  family('Perceiver', CROPS, (image, settings) => {
    if (!settings.do_center_crop) return plain(image, settings);
    const [[, height, width], crop] = [sizeOf(settings, EXACT), extentsOf('crop_size', settings.crop_size)];
    const window = heightAndWidth(image)
      .add('shorter_side', 'reductions.min')
      .apply('window', 'math.mul', [height / crop[0], width / crop[1]], 'float64')
      .add('whole_window', 'math.floor');
    return plain(middleOf(image, settings, window), { ...settings, do_center_crop: false });
  }),
  family('EfficientNet', { ...CROPS, rescale_offset: flag, include_top: flag }, (image, settings) => {
    let values = transposed(centred(resized(image, settings), settings));
    if (settings.dtype === 'uint8') return [valuesOf(values)];
    const then = (name: string, op: string, operand: number | number[]) =>
      (values = { ...values, step: values.step.apply(name, op, forPlanes(operand), 'float32') });
    const isOffset = settings.do_rescale && settings.rescale_offset;
    if (isOffset) {
      values = normalized(values, { ...settings, do_normalize: false });
      then('offset', 'math.sub', 1);
    }
    values = normalized(values, { ...settings, do_rescale: settings.do_rescale && !isOffset });
    if (settings.include_top) then('normalized_again', 'math.div', settings.image_std ?? 1);
    return [valuesOf(converted(values, settings))];
  }),
  family(
    'MobileViT',
    { ...CROPS, do_flip_channel_order: flag },
    (image, settings) => {
      refuseOn(settings, 'do_normalize');
      const framed = centred(resized(image, settings), settings);
      return [valuesOf(planes(settings.do_flip_channel_order ? reversedChannels(framed) : framed, settings))];
    },
    [...LABELS, 'do_flip_channels'],
  ),
  family(
    'LayoutLMv3',
    { ...CROPS, apply_ocr: flag },
    (image, settings) => {
      refuseOcr(settings);
      return plain(image, settings);
    },
    ['ocr_lang', 'tesseract_config'],
  ),
  family(
    'LayoutLMv2',
    { apply_ocr: flag },
    (image, settings) => {
      refuseOcr(settings);
      refuseOn(settings, 'do_rescale', 'do_normalize');
      return finished(reversedChannels(resized(image, settings)), settings);
    },
    ['ocr_lang', 'tesseract_config'],
  ),
  family('SuperPoint', {}, (image, settings) => {
    refuseOn(settings, 'do_normalize');
    return plain(image, settings);
  }),
  family('DINOv3ViT', CROPS, (image, settings) => plain(...rescaledFirst(image, settings))),
];
