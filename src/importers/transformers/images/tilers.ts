// Image processors that pad an image to a square, or cut it into tiles.
import { z } from 'zod';
import { flag, settingFault, upTo } from '../family.js';
import {
  converted,
  EXACT,
  type Extents,
  extentsOf,
  filterOf,
  forPlanes,
  heightAndWidth,
  LONGEST,
  maskOf,
  middleOf,
  type Output,
  type Pixels,
  pixels,
  planes,
  resizedBy,
  type Settings,
  SHORTEST,
  size,
  sizeOf,
  squared,
  type Step,
  transposed,
  valuesOf,
} from '../steps.js';
import { CONCAT, CROPS, family, masked, multipleOf, needed, type Own, PADS, plain, refuseUnscaled } from './common.js';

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

export const TILERS = [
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
