// transformers' image processors. A family names its classes and its own settings, and builds its outputs.
import { z } from 'zod';
import { type Family, flag, settingFault, upTo } from './family.js';
import {
  BATCH_SIZE,
  BICUBIC,
  BOTH_EDGES,
  BOX,
  centred,
  compatOf,
  converted,
  decodedImages,
  EXACT,
  type Extents,
  extentsOf,
  filterOf,
  forPlanes,
  heightAndWidth,
  LANCZOS,
  LONGEST,
  maskOf,
  middleOf,
  normalized,
  type Output,
  padded,
  patches,
  type Pixels,
  pixels,
  planes,
  resized,
  resizedBy,
  type Settings,
  shared,
  SHORTEST,
  size,
  sizeArgs,
  sizeOf,
  squared,
  type Step,
  transposed,
  valuesOf,
} from './steps.js';

type Own<Shape extends z.ZodRawShape> = Partial<z.infer<z.ZodObject<Shape>>>;

function family<Shape extends Record<string, z.ZodType>>(
  stems: string,
  own: Shape,
  build: (image: Pixels, settings: Settings & Own<Shape>, given: Own<Shape> & Partial<Settings>) => Output[],
  tolerates: string[] = [],
): Family {
  return {
    classes: stems.split(' ').map((stem) => `${stem}ImageProcessor`),
    schema: shared.extend(own).partial(),
    tolerates,
    build(all, given) {
      const settings = all as Settings & Own<Shape>;
      // A mean for each channel makes transformers refuse all but RGB, and then converting changes no result.
      if (given.do_convert_rgb === false && (!settings.do_normalize || !Array.isArray(settings.image_mean))) {
        throw settingFault(
          'do_convert_rgb',
          'is false, but every image is decoded to RGB. Take it out, or write a spec.',
        );
      }
      const step = decodedImages(settings);
      const outputs = build({ step, leading: 0, isFixed: false }, settings, given as Own<Shape>);
      return { batch_size: BATCH_SIZE, compat: compatOf(settings), nodes: step.nodes, outputs };
    },
  };
}

function needed<Value>(name: string, value: Value | undefined, by: string): Value {
  if (value === undefined) throw settingFault(name, `is missing, and "${by}" needs it.`);
  return value;
}

const CROPS = { do_center_crop: flag };
const PADS = { do_pad: flag };
const LABELS = ['do_reduce_labels', 'reduce_labels'];
const ANNOTATIONS = ['format', 'do_convert_annotations'];
const fraction = z.number().min(0.01).describe('a number from 0.01');
const multipleOf = (size_multiple: number | undefined, size_rounding: string) =>
  size_multiple ? { size_multiple, size_rounding } : {};

/** What follows resizing in most classes. */
function finished(image: Pixels, settings: Settings): Output[] {
  const values = planes(centred(image, settings), settings);
  return [valuesOf(settings.do_pad ? padded(values, settings) : values)];
}

const plain = (image: Pixels, settings: Settings) => finished(resized(image, settings), settings);
const byShorter = (side: number) => ({ resize_shorter: Math.trunc(side), size_rule: 'transformers' });

function masked(image: Pixels, settings: Settings): Output[] {
  const values = planes(image, settings);
  if (!settings.do_pad) return [valuesOf(values)];
  const padding = settings.pad_size === undefined ? undefined : { shape: extentsOf('pad_size', settings.pad_size) };
  return [valuesOf(padded(values, settings)), maskOf(image, padding, 'int64').as('pixel_mask')];
}

function refuseUnscaled({ do_normalize, do_rescale }: Settings): void {
  if (do_normalize && !do_rescale) throw settingFault('do_rescale', 'must be true for this class to normalize.');
}

/** For the classes that rescale first, and so resize float32. */
function rescaledFirst(image: Pixels, settings: Settings): [Pixels, Settings] {
  refuseUnscaled(settings);
  const isRescaled = settings.do_rescale && settings.dtype !== 'uint8';
  if (isRescaled && settings.do_resize && settings.resample === LANCZOS && settings.lanczos) {
    throw settingFault('resample', 'is 1 (Lanczos), which Headrace lacks for the float32 that this class resizes.');
  }
  const step = isRescaled ? image.step.apply('rescaled', 'math.mul', settings.rescale_factor, 'float32') : image.step;
  return [
    { ...image, step },
    { ...settings, do_rescale: false },
  ];
}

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

const CLASSIFIERS = [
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

const DETECTORS = [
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

const CONCAT = { concat: true };
export const PATCHES = { patch_size: upTo(1024), temporal_patch_size: upTo(16), merge_size: upTo(64) };
const QWEN = { ...PATCHES, min_pixels: pixels, max_pixels: pixels };

/** Qwen2-VL's edges count pixels, and the older settings take their place. */
export function budgetOf(settings: Settings & Own<typeof QWEN>) {
  const { size: asked, min_pixels, max_pixels, patch_size = 1, merge_size = 1 } = settings;
  const edges = {
    ...(typeof asked === 'object' && !Array.isArray(asked) && asked),
    ...(min_pixels && { shortest_edge: min_pixels, min_pixels: null }),
    ...(max_pixels && { longest_edge: max_pixels, max_pixels: null }),
  };
  const [least, most] = extentsOf('size', edges, BOTH_EDGES);
  return { min_pixels: least, max_pixels: most, size_multiple: patch_size * merge_size };
}

/** A row for each patch, with the image standing in for every frame. */
function patchRows(image: Pixels, settings: Settings & Own<typeof PATCHES>, order: object = {}): [Output, Output] {
  const { patch_size, temporal_patch_size, merge_size, backend } = settings;
  const dtype = settings.dtype ?? (backend === 'pil' ? 'float32' : undefined);
  const rows = patches(image, { ...settings, dtype }, { patch_size, temporal_patch_size, merge_size, ...order });
  return [rows.as('pixel_values', CONCAT), rows.output(1).as('image_grid_thw')];
}

const likeQwen = (image: Pixels, settings: Settings & Own<typeof QWEN>) =>
  resizedBy(image, settings, () => ({ ...budgetOf(settings), size_rule: 'qwen2_vl' }));

const likeGlm = (image: Pixels, settings: Settings & Own<typeof PATCHES>) =>
  resizedBy(image, settings, () => ({
    ...budgetOf(settings),
    size_rule: 'qwen3_vl',
    frame_multiple: settings.temporal_patch_size,
  }));

function gemma4(image: Pixels, settings: Settings, patch: number, pooled: number, max_patches: number): Output[] {
  if ((settings.resample ?? 2) < 2 && settings.backend !== 'pil' && settings.do_resize) {
    throw settingFault('resample', 'must be 2 (bilinear) or 3 (bicubic) for this class, except with ?backend=pil.');
  }
  const args = () => ({ size_rule: 'gemma4', size_multiple: patch * pooled, max_pixels: max_patches * patch ** 2 });
  const rows = patches(resizedBy(image, settings, args), settings, {
    patch_size: patch,
    patch_layout: 'fhwc',
    max_patches,
  });
  const tokens = rows.output(1).apply('pooled_grid', 'math.floordiv', [1, pooled, pooled], 'int64');
  const count = tokens.part('token_rows', 1).add('tokens', 'math.mul', undefined, tokens.part('token_columns', 2));
  return [rows.as('pixel_values'), rows.output(3).as('image_position_ids'), count.as('num_soft_tokens_per_image')];
}

const GEMMA4 = {
  patch_size: upTo(1024),
  pooling_kernel_size: upTo(16),
  max_soft_tokens: z.literal([70, 140, 280, 560, 1120]).describe('70, 140, 280, 560 or 1120'),
};

const PATCHERS = [
  family(
    'Qwen2VL',
    QWEN,
    (image, settings) => {
      const [{ name, from }, grid] = patchRows(likeQwen(image, settings), settings);
      return [{ name, from, ragged: true }, grid];
    },
    ['vision_token_id'],
  ),
  family('HunYuanVL', QWEN, (image, settings) => {
    // Its published config asks for Lanczos, which the model never saw.
    if (settings.resample !== BICUBIC && settings.resample !== LANCZOS)
      throw settingFault('resample', 'would be ignored: this class always takes 3 (bicubic).');
    return patchRows(likeQwen(image, { ...settings, resample: BICUBIC }), settings, { merge_size: 1 });
  }),
  family('CohereCompass MiniMaxM3VL', QWEN, (image, settings) => patchRows(likeQwen(image, settings), settings)),
  family('Ernie4_5_VLMoe Ernie4_5_VL_Moe', PATCHES, (image, settings) =>
    patchRows(likeQwen(image, settings), settings),
  ),
  family('VideoLlama3', QWEN, (image, settings) => [
    ...patchRows(likeQwen(image, settings), settings),
    image.step.constant('merge_size', settings.merge_size ?? 1).as('image_merge_sizes'),
  ]),
  family('Glm4v Glm46V Glmga', PATCHES, (image, settings) => patchRows(likeGlm(image, settings), settings)),
  family('Cosmos3Edge', { patch_size: PATCHES.patch_size, merge_size: PATCHES.merge_size }, (image, settings) =>
    patchRows(likeGlm(image, settings), settings, { patch_layout: 'fhwc' }),
  ),
  family('Siglip2', { patch_size: upTo(1024), max_num_patches: upTo(2 ** 20) }, (image, settings) => {
    const { patch_size = 1, max_num_patches: max_patches = 1 } = settings;
    if (settings.size) throw settingFault('size', 'would be ignored. Set "max_num_patches".');
    const args = () => ({ size_rule: 'siglip2', size_multiple: patch_size, max_pixels: max_patches * patch_size ** 2 });
    const rows = patches(resizedBy(image, settings, args), settings, { patch_size, patch_layout: 'fhwc', max_patches });
    const grid = rows.output(1).part('spatial_shapes', 1, 3);
    return [rows.as('pixel_values'), rows.output(2).as('pixel_attention_mask'), grid.as('spatial_shapes')];
  }),
  family('Gemma4', GEMMA4, (image, settings) => {
    const { patch_size = 1, pooling_kernel_size: pooled = 1, max_soft_tokens = 1 } = settings;
    return gemma4(image, settings, patch_size, pooled, max_soft_tokens * pooled ** 2);
  }),
  family('Gemma4Unified', GEMMA4, (image, settings) => {
    const { patch_size = 1, pooling_kernel_size = 1, max_soft_tokens = 1 } = settings;
    return gemma4(image, settings, patch_size * pooling_kernel_size, 1, max_soft_tokens);
  }),
  family('Emu3', { min_pixels: pixels, max_pixels: pixels, spatial_factor: upTo(1024) }, (image, settings) => {
    const { min_pixels, max_pixels, spatial_factor: size_multiple } = settings;
    const framed = resizedBy(image, settings, () => ({ min_pixels, max_pixels, size_multiple, size_rule: 'qwen2_vl' }));
    const values = padded(planes(framed, settings), { ...settings, pad_size: undefined });
    return [valuesOf(values), heightAndWidth(framed).as('image_sizes')];
  }),
  family('Pixtral', { patch_size: size }, (image, settings) => {
    const [patch, patchWidth] = extentsOf('patch_size', settings.patch_size);
    if (patch !== patchWidth) throw settingFault('patch_size', 'must be square.');
    const args = () => ({
      size: sizeOf(settings, LONGEST, EXACT).slice(1),
      size_rule: 'pixtral',
      ...multipleOf(patch, 'up'),
    });
    const framed = resizedBy(image, settings, args);
    const values = padded(planes(framed, settings), { ...settings, pad_size: undefined });
    return [valuesOf(values), heightAndWidth(framed).as('image_sizes')];
  }),
];

const meanColour = (mean: Settings['image_mean'] = 0) => [mean].flat().map((value) => Math.trunc(value * 255));
const countOf = ({ step }: Pixels) => step.add('tiles_shape', 'shapes').part('tile_count', 0);

function onGrid(image: Pixels, settings: Settings, args: Record<string, unknown>): Pixels {
  return { ...image, step: image.step.add('canvas', 'resize_to_grid', { ...args, ...filterOf(settings) }) };
}

/** The thumbnail is made from `whole`, if that is not the image that is cut. */
function tiled(image: Pixels, settings: Settings, args: Record<string, unknown>, ...whole: Pixels[]): Pixels {
  const step = image.step.add('tiles', 'tiles', { ...args, ...filterOf(settings) }, ...whole.map((each) => each.step));
  return { step, leading: image.leading + 1, isFixed: false };
}

/** Gives each sample as many tiles as the call's largest has. */
const paddedTiles = (tiles: Pixels, { do_pad }: Settings): Pixels =>
  do_pad && !tiles.isFixed ? { ...tiles, step: tiles.step.add('padded', 'pad', { axes: [0] }), isFixed: true } : tiles;

function tileSize(settings: Settings): Extents {
  const [, ...extents] = sizeOf(settings, EXACT);
  return extents;
}

const ANY_RESOLUTION = {
  ...CROPS,
  ...PADS,
  image_grid_pinpoints: z
    .array(z.tuple([pixels, pixels]))
    .min(1)
    .describe('a list of [height, width]'),
};

function anyResolution(image: Pixels, settings: Settings & Own<typeof ANY_RESOLUTION>): Output[] {
  const [form, side, width] = sizeOf(settings, SHORTEST, EXACT);
  const crop = settings.crop_size === undefined ? [side] : extentsOf('crop_size', settings.crop_size);
  if ([width, ...crop].some((other) => other !== side)) {
    throw settingFault('size', 'must be square, and equal to "crop_size" where that is given.');
  }
  const canvases = settings.image_grid_pinpoints?.flat() ?? [];
  const keep_aspect_ratio = form === SHORTEST;
  const fillsEveryTile = settings.do_resize && (!keep_aspect_ratio || settings.do_center_crop);
  if (!fillsEveryTile && canvases.some((extent) => extent % side !== 0)) {
    throw settingFault('image_grid_pinpoints', `must be multiples of ${side}, unless tiles are resized and cropped.`);
  }
  const canvas = onGrid(image, settings, { rule: 'llava_next', canvases });
  const tiles = tiled(canvas, settings, { size: side, thumbnail: 'first', keep_aspect_ratio }, image);
  return [valuesOf(paddedTiles(planes(tiles, settings), settings)), heightAndWidth(image).as('image_sizes')];
}

const CROPS_TO_PATCHES = { crop_to_patches: flag, min_patches: upTo(256), max_patches: upTo(256) };

function cropsToPatches(image: Pixels, settings: Settings & Own<typeof CROPS_TO_PATCHES>, grid: object): Output[] {
  if (!settings.crop_to_patches) return [...plain(image, settings), image.step.constant('one', 1).as('num_patches')];
  const tile_size = tileSize(settings);
  const canvas = onGrid(image, settings, { ...grid, tile_size, max_tiles: settings.max_patches });
  const tiles = tiled(canvas, settings, { size: tile_size, thumbnail: 'last' }, image);
  return [planes(tiles, settings).step.as('pixel_values', CONCAT), countOf(tiles).as('num_patches')];
}

/** Llama 4 rounds to bfloat16 after every operation. */
function inBfloat16(values: Step, { rescale_factor, image_mean = 0, image_std = 1 }: Settings): Step {
  const rounded = (step: Step) => step.add('rounded', 'cast', { dtype: 'bfloat16' });
  const then = (step: Step, name: string, op: string, operand: number | number[]) =>
    rounded(step.add('widened', 'cast', { dtype: 'float32' }).apply(name, op, forPlanes(operand), 'bfloat16'));
  const rescaled = rounded(values.apply('rescaled', 'math.mul', rescale_factor, 'float32'));
  return then(then(rescaled, 'centred', 'math.sub', image_mean), 'normalized', 'math.div', image_std);
}

const VILT = { ...PADS, size_divisor: pixels };

const likeVilt = (image: Pixels, settings: Settings & Own<typeof VILT>) =>
  resizedBy(image, settings, () => ({
    size: sizeOf(settings, SHORTEST)[1],
    size_rule: 'vilt',
    ...multipleOf(settings.size_divisor, 'down'),
  }));

const TILERS = [
  family('Llava', { ...CROPS, ...PADS }, (image, settings) =>
    plain(settings.do_pad ? squared(image, meanColour(settings.image_mean)) : image, { ...settings, do_pad: false }),
  ),
  family(
    'Janus DeepseekVL',
    // The class ignores `background_color` in a config. `padding_color` is for what an object came to hold.
    { ...PADS, min_size: pixels, padding_color: z.array(z.int().min(0).max(255)).length(3).describe('three levels') },
    (image, settings, given) => {
      const [side, width] = tileSize(settings);
      if (side !== width) throw settingFault('size', 'must be square.');
      const framed = resizedBy(image, settings, () => ({
        size: side,
        size_rule: 'janus',
        min_size: settings.min_size,
      }));
      if (!settings.do_pad) return [valuesOf(planes(framed, settings))];
      const isGrey = given.image_mean === undefined && settings.backend !== 'pil';
      const square = squared(framed, settings.padding_color ?? (isGrey ? 127 : meanColour(settings.image_mean)));
      return [valuesOf(planes({ ...square, isFixed: settings.do_resize ?? false }, settings))];
    },
    ['background_color'],
  ),
  family('Vilt', VILT, (image, settings) => masked(likeVilt(image, settings), { ...settings, pad_size: undefined })),
  family('BridgeTower', { ...VILT, ...CROPS }, (image, settings) => {
    let framed = likeVilt(image, settings);
    if (settings.do_center_crop)
      framed = middleOf(framed, settings, extentsOf('crop_size', settings.crop_size, SHORTEST));
    return masked(framed, { ...settings, pad_size: undefined });
  }),
  family('LlavaNext', ANY_RESOLUTION, anyResolution, ['aspect_ratio_setting']),
  family('LlavaOnevision', ANY_RESOLUTION, (image, settings) => [
    ...anyResolution(image, settings),
    image.step.constant('one', 1).as('batch_num_images'),
  ]),
  family('GotOcr2', CROPS_TO_PATCHES, (image, settings) =>
    cropsToPatches(image, settings, { rule: 'internvl', min_tiles: settings.min_patches }),
  ),
  family('Cohere2Vision', { crop_to_patches: flag, max_patches: upTo(256) }, (image, settings) =>
    cropsToPatches(image, settings, { rule: 'cohere2' }),
  ),
  family(
    'Gemma3',
    {
      do_pan_and_scan: flag,
      pan_and_scan_min_crop_size: pixels,
      pan_and_scan_max_num_crops: upTo(256),
      pan_and_scan_min_ratio_to_activate: z.number().min(0).describe('a number from 0'),
    },
    (image, settings) => {
      if (!settings.do_pan_and_scan) return [...plain(image, settings), image.step.constant('none', 0).as('num_crops')];
      if (!settings.do_resize) throw settingFault('do_resize', 'must be true with "do_pan_and_scan".');
      const own = (name: 'min_crop_size' | 'max_num_crops' | 'min_ratio_to_activate') =>
        needed(`pan_and_scan_${name}`, settings[`pan_and_scan_${name}`], 'do_pan_and_scan');
      const tiles = tiled(image, settings, {
        size: tileSize(settings),
        thumbnail: 'first',
        max_crops: own('max_num_crops'),
        min_crop_size: own('min_crop_size'),
        min_aspect_ratio: own('min_ratio_to_activate'),
      });
      const crops = countOf(tiles).apply('crop_count', 'math.sub', 1, 'int64');
      return [planes(tiles, settings).step.as('pixel_values', CONCAT), crops.as('num_crops')];
    },
  ),
  family('Llama4', { max_patches: upTo(256), resize_to_max_canvas: flag }, (image, settings) => {
    const [side, width] = tileSize(settings);
    if (side !== width) throw settingFault('size', 'must be square.');
    if (!settings.do_resize) throw settingFault('do_resize', 'must be true for this class.');
    refuseUnscaled(settings);
    const grid = { tile_size: side, max_tiles: settings.max_patches, largest_canvas: settings.resize_to_max_canvas };
    const tiles = tiled(
      onGrid(image, settings, { rule: 'llama4', ...grid }),
      settings,
      { size: side, thumbnail: 'last' },
      image,
    );
    const values =
      settings.do_rescale && settings.do_normalize && settings.dtype !== 'uint8'
        ? converted(
            { ...tiles, step: inBfloat16(transposed(tiles).step, settings) },
            { ...settings, dtype: settings.dtype ?? 'float32' },
          )
        : planes(tiles, settings);
    return [values.step.as('pixel_values', CONCAT), tiles.step.output(1).as('aspect_ratios')];
  }),
  family(
    'Idefics3 SmolVLM',
    { ...PADS, do_image_splitting: flag, max_image_size: size, return_row_col_info: flag },
    (image, settings) => {
      const [side] = extentsOf('max_image_size', settings.max_image_size, LONGEST);
      const framed = resizedBy(image, settings, () => {
        const [form, ...extents] = sizeOf(settings, LONGEST, EXACT);
        return form === EXACT ? { size: extents } : { size: extents[0], size_rule: 'idefics3' };
      });
      const canvas = settings.do_image_splitting
        ? onGrid(framed, settings, { rule: 'idefics3', tile_size: side })
        : resizedBy(framed, { ...settings, do_resize: true }, () => ({ size: side }));
      const tiles = {
        ...tiled(canvas, settings, { size: side, thumbnail: 'last' }),
        isFixed: !settings.do_image_splitting,
      };
      const isPil = settings.backend === 'pil';
      const dtype = settings.dtype ?? (settings.do_pad && !isPil && !settings.do_rescale ? 'float32' : undefined);
      const outputs = [valuesOf(paddedTiles(planes(tiles, { ...settings, dtype }), settings))];
      if (settings.do_pad)
        outputs.push(maskOf(tiles, { axes: [0] }, isPil ? 'int64' : 'float32').as('pixel_attention_mask'));
      if (!settings.return_row_col_info) return outputs;
      const isSplit = countOf(tiles).apply('is_split', 'math.gt', 1, 'int64');
      const grid = tiles.step.output(1).add('splits', 'math.mul', undefined, isSplit);
      return [...outputs, grid.part('rows', 0).as('rows'), grid.part('cols', 1).as('cols')];
    },
    ['video_sampling'],
  ),
];

export const IMAGE_FAMILIES: Family[] = [...CLASSIFIERS, ...DETECTORS, ...PATCHERS, ...TILERS];
