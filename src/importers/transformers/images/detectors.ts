// Image processors for detection, segmentation and depth, which also give masks and sizes.
import { z } from 'zod';
import { flag, settingFault } from '../family.js';
import {
  BOTH_EDGES,
  BOX,
  EXACT,
  heightAndWidth,
  LONGEST,
  middleOf,
  type Output,
  type Pixels,
  pixels,
  planes,
  resized,
  resizedBy,
  type Settings,
  sizeArgs,
  sizeOf,
  valuesOf,
} from '../steps.js';
import {
  CROPS,
  family,
  finished,
  LABELS,
  masked,
  multipleOf,
  needed,
  type Own,
  PADS,
  plain,
  rescaledFirst,
} from './common.js';

const ANNOTATIONS = ['format', 'do_convert_annotations'];
const DETR = { ...PADS, pad_and_return_pixel_mask: flag, max_size: pixels };
const DETR_SIZES = [BOTH_EDGES, BOX, EXACT];

/** Reads the settings of DETR's first releases. */
function asDetr(settings: Settings & Own<typeof DETR>, given: Own<typeof DETR>, longest?: number): Settings {
  const { size: asked, max_size } = settings;
  const whole = typeof asked === 'number' ? { shortest_edge: asked, longest_edge: max_size ?? longest } : asked;
  if (max_size !== undefined && !(whole && 'longest_edge' in whole && whole.longest_edge === max_size)) {
    throw settingFault('max_size', 'would be ignored unless "size" is a number. Give it as "longest_edge" in "size".');
  }
  return { ...settings, size: whole, do_pad: given.do_pad ?? given.pad_and_return_pixel_mask ?? settings.do_pad };
}

const DPT = { ...PADS, keep_aspect_ratio: flag, ensure_multiple_of: pixels, size_divisor: pixels };

function dpt(image: Pixels, settings: Settings & Own<typeof DPT>): Output[] {
  const args = () => ({
    ...sizeArgs(settings, [EXACT]),
    size_rule: settings.keep_aspect_ratio ? 'dpt' : 'transformers',
    ...multipleOf(settings.ensure_multiple_of, 'nearest'),
  });
  const framed = resizedBy(image, settings, args);
  const values = planes(framed, settings);
  if (!settings.do_pad) return [valuesOf(values)];
  const divisor = needed('size_divisor', settings.size_divisor, 'do_pad');
  const whole = heightAndWidth(framed)
    .apply('in_blocks', 'math.div', divisor, 'float64')
    .add('whole_blocks', 'math.ceil')
    .apply('padded_size', 'math.mul', divisor, 'float64');
  return [valuesOf({ ...middleOf(values, { ...settings, backend: 'torchvision' }, whole), isFixed: values.isFixed })];
}

export const DETECTORS = [
  family(
    'Detr ConditionalDetr DeformableDetr GroundingDino',
    DETR,
    (image, all, given) => {
      const settings = asDetr(all, given, 1333);
      return masked(resized(image, settings, DETR_SIZES), settings);
    },
    ANNOTATIONS,
  ),
  family('RTDetr', PADS, (image, settings) => masked(resized(image, settings, DETR_SIZES), settings), ANNOTATIONS),
  family(
    'RfDetr',
    DETR,
    (image, all, given) => {
      const [real, settings] = rescaledFirst(image, asDetr(all, given, 1333));
      return masked(resized(real, settings, DETR_SIZES), settings);
    },
    ANNOTATIONS,
  ),
  family(
    'Yolos',
    DETR,
    (image, all, given) => {
      const settings = asDetr(all, given, 1333);
      const args = () => {
        const [form, ...edges] = sizeOf(settings, ...DETR_SIZES);
        return form === BOTH_EDGES
          ? { size: edges, size_rule: 'yolos', ...multipleOf(16, 'down') }
          : sizeArgs(settings);
      };
      return masked(resizedBy(image, settings, args), settings);
    },
    ANNOTATIONS,
  ),
  family(
    'MaskFormer Mask2Former',
    { max_size: pixels, size_divisor: z.int().min(0).describe('a whole number from 0') },
    (image, all) => {
      const settings = { ...asDetr(all, {}), do_pad: true };
      const args = () => ({
        ...sizeArgs(settings, DETR_SIZES),
        size_rule: 'transformers',
        ...multipleOf(all.size_divisor, 'up'),
      });
      return masked(resizedBy(image, settings, args), settings);
    },
    [...LABELS, 'ignore_index', 'num_labels', '_max_size', 'size_divisibility'],
  ),
  family(
    'Sam',
    { ...CROPS, ...PADS },
    (image, settings) => {
      const framed = resizedBy(image, settings, () => ({ size: sizeOf(settings, LONGEST)[1], size_rule: 'sam' }));
      const sizes = [heightAndWidth(image).as('original_sizes'), heightAndWidth(framed).as('reshaped_input_sizes')];
      return [...finished(framed, settings), ...sizes];
    },
    ['mask_size', 'mask_pad_size'],
  ),
  family(
    'Sam2 Sam3',
    { ...CROPS, ...PADS },
    (image, settings) => [...plain(image, settings), heightAndWidth(image).as('original_sizes')],
    ['mask_size', 'mask_pad_size'],
  ),
  family('DPT CHMv2', DPT, dpt, LABELS),
  family('PromptDepthAnything', DPT, dpt, ['prompt_scale_to_meter']),
  family('GLPN', { size_divisor: pixels }, (image, settings) => {
    const args = () => ({
      size: 0,
      mode: 'stretch',
      size_rule: 'transformers',
      ...multipleOf(settings.size_divisor, 'down'),
    });
    return finished(resizedBy(image, settings, args), settings);
  }),
];
