// Image processors that cut an image into a row for each patch, within a budget of pixels.
import { z } from 'zod';
import { settingFault, upTo } from '../family.js';
import {
  BICUBIC,
  BOTH_EDGES,
  EXACT,
  extentsOf,
  heightAndWidth,
  LANCZOS,
  LONGEST,
  type Output,
  padded,
  patches,
  type Pixels,
  pixels,
  planes,
  resizedBy,
  type Settings,
  size,
  sizeOf,
  valuesOf,
} from '../steps.js';
import { CONCAT, family, multipleOf, type Own } from './common.js';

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

export const PATCHERS = [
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
