import { listOf } from '../../wording.js';
import { settingFault } from './config.js';
import type { Processor } from './processors.js';
import type { Config, Size } from './settings.js';

type Key = keyof Size;
type Extents = [height: number, width: number];

/** What `size` comes to. */
export interface Resizing {
  /** Of `resize`. */
  args: Record<string, unknown>;
  /** ConvNeXt's own centre crop. */
  crop?: Extents;
  /** Whether all images then have one size. */
  isFixed: boolean;
}

const EXACT: Key[] = ['height', 'width'];
const SHORTEST: Key[] = ['shortest_edge'];
const BOTH_EDGES: Key[] = ['shortest_edge', 'longest_edge'];
const BOX: Key[] = ['max_height', 'max_width'];
/** From this size on, ConvNeXt stretches and does not crop. */
const CONVNEXT_STRETCHES_FROM = 384;
const CONVNEXT_CROP_PCT = 224 / 256;
const DETR_MAX_SIZE = 1333;

function asFields(size: NonNullable<Config['size']>, isSquare?: boolean): Size {
  if (Array.isArray(size)) return { height: size[0], width: size[1] };
  if (typeof size !== 'number') return size;
  return isSquare ? { height: size, width: size } : { shortest_edge: size };
}

/** Which of `forms` a size has, and its numbers in that order. */
function formOf(name: string, size: Size, forms: Key[][]): [Key[], number, number] {
  const keys = Object.keys(size).filter((key) => size[key as Key]);
  const form = forms.find((each) => each.length === keys.length && each.every((key) => size[key]));
  if (!form)
    throw settingFault(
      name,
      `has ${listOf(keys)}, but must have ${forms.map((each) => each.join(' and ')).join(', or ')}.`,
    );
  const [first = 0, second = 0] = form.map((key) => size[key] ?? 0);
  return [form, first, second];
}

export function extentsOf(name: 'crop_size' | 'pad_size', size: Config['size'] = {}): Extents {
  const [, ...extents] = formOf(name, asFields(size, true), [EXACT]);
  return extents;
}

function plain(size: Size, forms: Key[][]): Resizing {
  const [form, first, second] = formOf('size', size, forms);
  if (form === EXACT) return { args: { size: [first, second] }, isFixed: true };
  if (form === BOX) return { args: { size: [first, second], mode: 'not_larger' }, isFixed: false };
  return { args: { resize_shorter: first, ...(form === BOTH_EDGES && { max_size: second }) }, isFixed: false };
}

function convNext(size: Size, { crop_pct = CONVNEXT_CROP_PCT }: Config): Resizing {
  const [, side] = formOf('size', size, [SHORTEST]);
  if (side >= CONVNEXT_STRETCHES_FROM) return { args: { size: [side, side] }, isFixed: true };
  return { args: { resize_shorter: Math.trunc(side / crop_pct) }, crop: [side, side], isFixed: true };
}

function detr(size: Size, config: Config): Resizing {
  const { max_size } = config;
  const whole =
    typeof config.size === 'number' ? { shortest_edge: config.size, longest_edge: max_size ?? DETR_MAX_SIZE } : size;
  if (max_size !== undefined && max_size !== whole.longest_edge) {
    throw settingFault('max_size', 'would be ignored unless "size" is a number. Give it as "longest_edge" in "size".');
  }
  return plain(whole, [BOTH_EDGES, BOX, EXACT]);
}

export const patchesOf = ({ patch_size = 14, merge_size = 2, temporal_patch_size = 2 }: Config) => ({
  patch: patch_size,
  merge: merge_size,
  frames: temporal_patch_size,
});

/** Qwen2-VL's edges count pixels, and the older settings take their place. */
function qwen(size: Size, config: Config): Resizing {
  const { min_pixels, max_pixels } = config;
  const budget = {
    ...size,
    ...(min_pixels && { shortest_edge: min_pixels, min_pixels: null }),
    ...(max_pixels && { longest_edge: max_pixels, max_pixels: null }),
  };
  const [, least, most] = formOf('size', budget, [BOTH_EDGES]);
  const { patch, merge } = patchesOf(config);
  return { args: { min_pixels: least, max_pixels: most, size_multiple: patch * merge }, isFixed: false };
}

export function resizingOf({ name }: Processor, config: Config & Processor['defaults']): Resizing {
  const size = asFields(config.size, config.default_to_square);
  if (name === 'ConvNext') return convNext(size, config);
  if (name === 'Detr') return detr(size, config);
  if (name === 'Qwen2VL') return qwen(size, config);
  return plain(size, [EXACT, SHORTEST, BOTH_EDGES, BOX]);
}
