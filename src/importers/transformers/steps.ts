// The steps that transformers' processors share, for images and for clips.
import { z } from 'zod';
import { listOf } from '../../errors/wording.js';
import type { SpecNode } from '../../spec/schema.js';
import type { Draft } from '../formats.js';
import { type Choices, flag, settingFault, upTo } from './family.js';

export type Output = Draft['outputs'][number];
export type Extents = [height: number, width: number];
type Args = Record<string, unknown>;

export const pixels = upTo(2 ** 31 - 1);
const byChannel = (number: z.ZodNumber) => z.union([number, z.array(number).length(3)]);
const SIDES = ['height', 'width', 'shortest_edge', 'longest_edge', 'max_height', 'max_width'] as const;
const sizeFields = z.partialRecord(z.enum([...SIDES, 'min_pixels', 'max_pixels']), pixels.nullable());
export const size = z
  .union([pixels, z.tuple([pixels, pixels]), sizeFields])
  .describe(`a number of pixels, [height, width], or an object of ${SIDES.join(', ')}`);

/** The settings that every class takes. */
export const shared = z
  .object({
    do_convert_rgb: flag,
    do_resize: flag,
    size,
    default_to_square: flag,
    resample: z.literal([0, 1, 2, 3]).describe('0 (nearest), 1 (Lanczos), 2 (bilinear) or 3 (bicubic)'),
    crop_size: size,
    do_rescale: flag,
    rescale_factor: z.number().describe('a number'),
    do_normalize: flag,
    image_mean: byChannel(z.number()).describe('a number, or one each for red, green and blue'),
    image_std: byChannel(z.number().positive()).describe('a positive number, or one each for red, green and blue'),
    pad_size: size,
    data_format: z.literal('channels_first').describe('"channels_first"'),
  })
  .partial();

export type Settings = z.infer<typeof shared> & Choices & { do_center_crop?: boolean; do_pad?: boolean };
type Size = z.infer<typeof sizeFields>;
export type Form = (keyof Size)[];

export const EXACT: Form = ['height', 'width'];
export const SHORTEST: Form = ['shortest_edge'];
export const LONGEST: Form = ['longest_edge'];
export const BOTH_EDGES: Form = ['shortest_edge', 'longest_edge'];
export const BOX: Form = ['max_height', 'max_width'];

export const BATCH_SIZE = 256;
export const LANCZOS = 1;
export const BICUBIC = 3;
const CHANNELS = 3;

/** A node, to which the next is added. */
export class Step {
  constructor(
    readonly nodes: SpecNode[],
    readonly id: string,
  ) {}

  /** Encoded files, or else arrays with this layout: RGB pixels, or a sound's samples. */
  static source(id: string, { takes }: Choices, layout: string): Step {
    if (takes !== 'arrays') return new Step([{ id, op: 'external_source' }], id);
    const isPixels = layout.endsWith('C');
    const args = { dtype: isPixels ? 'uint8' : 'float32', ndim: layout.length, layout };
    const arrays = new Step([{ id, op: 'external_source', args }], id);
    const axes = [...Array(layout.length - 1).keys()];
    const shape = { src_dims: [...axes, -1], rel_shape: [...axes.map(() => 1), CHANNELS] };
    return isPixels ? arrays.add('three_channels', 'reshape', shape) : arrays;
  }

  /** An id that is taken gets a number. */
  add(name: string, op: string, args?: Args, ...others: (Step | object)[]): Step {
    const inputs = [this.id, ...others.map((each) => (each instanceof Step ? each.id : each))];
    return this.#append(name, { op, inputs, ...(args && { args }) });
  }

  apply(name: string, op: string, value: unknown, dtype: string): Step {
    return this.add(name, op, undefined, { value, dtype });
  }

  output(index: number): Step {
    return new Step(this.nodes, `${this.id}:${index}`);
  }

  /** An int64 that is the same for every sample. */
  constant(name: string, value: number): Step {
    return this.#append(name, { op: 'constant', args: { idata: [value], shape: [], dtype: 'int64' } });
  }

  /** Of a list: one element, or those from `first` up to `last`. */
  part(name: string, first: number, last?: number): Step {
    const range = last === undefined ? { at_0: first } : { lo_0: first, hi_0: last };
    return this.add(name, 'tensor_subscript', { ...range, num_subscripts: 1 });
  }

  as(name: string, form?: Pick<Output, 'ragged' | 'concat'>): Output {
    return { name, from: this.id, ...form };
  }

  #append(name: string, node: Omit<SpecNode, 'id'>): Step {
    let id = name;
    for (let count = 2; this.nodes.some((each) => each.id === id); count++) id = `${name}_${count}`;
    this.nodes.push({ id, ...node });
    return new Step(this.nodes, id);
  }
}

export function decodedImages(choices: Choices): Step {
  const source = Step.source('images', choices, 'HWC');
  return choices.takes === 'arrays' ? source : source.add('decoded', 'decoders.image');
}

/** An image, or a stack of frames or tiles. */
export interface Pixels {
  step: Step;
  /** How many axes come before an image's three. */
  leading: number;
  /** Whether all samples have one shape. */
  isFixed: boolean;
}

export const compatOf = ({ backend }: Choices) => (backend === 'pil' ? 'transformers' : 'torch');

/** Which of `forms` a size has, and its numbers in that order. */
function formOf(name: string, given: Settings['size'] = {}, forms: Form[], isSquare = true): [Form, ...Extents] {
  let fields: Size;
  if (typeof given === 'number') fields = isSquare ? { height: given, width: given } : { shortest_edge: given };
  else fields = Array.isArray(given) ? { height: given[0], width: given[1] } : given;
  const keys = Object.keys(fields).filter((key) => fields[key as keyof Size]);
  const form = forms.find((each) => each.length === keys.length && each.every((key) => fields[key]));
  if (!form) {
    const expected = forms.map((each) => each.join(' and ')).join(', or ');
    throw settingFault(name, `has ${listOf(keys)}, but must have ${expected}.`);
  }
  const [first = 0, second = first] = form.map((key) => fields[key] ?? 0);
  return [form, first, second];
}

export const sizeOf = (settings: Settings, ...forms: Form[]) =>
  formOf('size', settings.size, forms, settings.default_to_square ?? false);

export function extentsOf(name: string, given: Settings['size'], form = EXACT): Extents {
  const [, ...extents] = formOf(name, given, [form]);
  return extents;
}

/** Without Lanczos for tensors, transformers resizes bicubically: always on a GPU, and before torchvision 0.27. */
export const filterOf = ({ resample = 2, backend, lanczos }: Settings) => ({
  interp_type: ['nearest', backend === 'pil' || lanczos ? 'lanczos3' : 'cubic', 'linear', 'cubic'][resample],
});

/** `resize` with these arguments, unless the settings turn it off. */
export function resizedBy(image: Pixels, settings: Settings, args: () => Args): Pixels {
  if (!settings.do_resize) return image;
  const own = args();
  const step = image.step.add('resized', 'resize', { ...own, ...filterOf(settings) });
  return {
    ...image,
    step,
    isFixed: 'size' in own && !('mode' in own) && (own.size_rule ?? 'transformers') === 'transformers',
  };
}

/** What `size` means to most classes, as arguments of `resize`. */
export function sizeArgs(settings: Settings, forms = [EXACT, SHORTEST, BOTH_EDGES, BOX]): Args {
  const [form, first, second] = sizeOf(settings, ...forms);
  if (form === EXACT) return { size: [first, second] };
  if (form === BOX) return { size: [first, second], mode: 'not_larger', size_rule: 'transformers' };
  return { resize_shorter: first, ...(form === BOTH_EDGES && { max_size: second }), size_rule: 'transformers' };
}

export const resized = (image: Pixels, settings: Settings, forms?: Form[]): Pixels =>
  resizedBy(image, settings, () => sizeArgs(settings, forms));

/** The middle of the image, which is padded with black where it is smaller. */
export function middleOf(image: Pixels, { backend }: Settings, crop: Extents | Step): Pixels {
  const isFixed = Array.isArray(crop);
  const rounding = backend === 'pil' ? {} : { rounding: 'truncate' };
  const args = { crop: isFixed ? crop : { from: crop.id }, out_of_bounds_policy: 'pad', ...rounding };
  return { ...image, step: image.step.add('cropped', 'crop', args), isFixed };
}

export const centred = (image: Pixels, settings: Settings): Pixels =>
  settings.do_center_crop ? middleOf(image, settings, extentsOf('crop_size', settings.crop_size)) : image;

/** Of interleaved pixels, as int64. It reads none of them. */
export const heightAndWidth = ({ step, leading }: Pixels): Step =>
  step.add('shape', 'shapes').part('height_and_width', leading, leading + 2);

/** Puts the image in the middle of a square of `colour`. */
export function squared(image: Pixels, colour: number | number[]): Pixels {
  const side = { from: heightAndWidth(image).add('longer_side', 'reductions.max').id };
  const args = { crop_h: side, crop_w: side, rounding: 'truncate', out_of_bounds_policy: 'pad', fill_values: colour };
  return { ...image, step: image.step.add('squared', 'crop', args) };
}

/** A level becomes `(level * scale - mean) / std`. Parts that are left out do nothing. */
interface Formula {
  scale?: number;
  mean?: number | number[];
  std?: number | number[];
}

/** The torchvision backend scales the mean and deviation in place of the pixels, and works in float32. */
function formulaOf(settings: Settings): Formula {
  if (settings.dtype === 'uint8') return {};
  const { do_rescale, do_normalize, rescale_factor = 1 / 255, image_mean: mean = 0, image_std: std = 1 } = settings;
  if (do_normalize && !(settings.image_mean !== undefined && settings.image_std !== undefined)) {
    throw settingFault('do_normalize', 'needs "image_mean" and "image_std", for which this class has no defaults.');
  }
  if (!do_rescale) return do_normalize ? { mean, std } : {};
  if (settings.backend === 'pil') return { scale: rescale_factor, ...(do_normalize && { mean, std }) };
  if (!do_normalize) return { scale: Math.fround(rescale_factor) };
  const one = (value: number) => Math.fround(Math.fround(value) * Math.fround(1 / rescale_factor));
  const scaled = (given: number | number[]) => (Array.isArray(given) ? given.map(one) : one(given));
  return { mean: scaled(mean), std: scaled(std) };
}

/** As a constant for channels that two axes follow. */
export const forPlanes = (given: number | number[]) => (Array.isArray(given) ? given.map((value) => [[value]]) : given);

/** Puts the channels before the height. */
export function transposed(image: Pixels): Pixels {
  const { step, leading } = image;
  const perm = [...Array(leading).keys(), leading + 2, leading, leading + 1];
  return { ...image, step: step.add('planes', 'transpose', { perm }) };
}

/** transformers' own operations in its own types. They fuse into one lookup, so they cost no more than one. */
export function normalized(image: Pixels, settings: Settings): Pixels {
  const { scale, mean, std } = formulaOf(settings);
  let { step } = image;
  if (scale !== undefined) step = step.apply('rescaled', 'math.mul', scale, 'float64');
  if ((scale ?? mean) !== undefined) step = step.add('real', 'cast', { dtype: 'float32' });
  if (mean !== undefined) step = step.apply('centred', 'math.sub', forPlanes(mean), 'float32');
  if (std !== undefined) step = step.apply('normalized', 'math.div', forPlanes(std), 'float32');
  return { ...image, step };
}

export const converted = (image: Pixels, { dtype }: Choices): Pixels =>
  dtype && dtype !== 'uint8' ? { ...image, step: image.step.add('converted', 'cast', { dtype }) } : image;

/** Normalized, with the channels first, in the type that was asked for. */
export const planes = (image: Pixels, settings: Settings): Pixels =>
  converted(normalized(transposed(image), settings), settings);

/** Pads planes at the bottom and right, to `pad_size` or else to the call's largest image. */
export function padded(values: Pixels, { pad_size }: Settings): Pixels {
  const axes = [values.leading + 1, values.leading + 2];
  if (pad_size === undefined) {
    return values.isFixed ? values : { ...values, step: values.step.add('padded', 'pad', { axes }), isFixed: true };
  }
  const shape = extentsOf('pad_size', pad_size);
  // `pad` lets a larger image through, which transformers refuses.
  const step = values.step
    .add('padded', 'pad', { axes, shape })
    .add('within_pad_size', 'reshape', { shape: [...Array<number>(values.leading).fill(-1), CHANNELS, ...shape] });
  return { ...values, step, isFixed: true };
}

/** 1 for each of the interleaved pixels, and 0 for what `pad` adds with these arguments. */
export function maskOf({ step, leading }: Pixels, padding: Args | undefined, dtype: string): Step {
  return step
    .add('one_plane', 'tensor_subscript', { [`at_${leading + 2}`]: 0, num_subscripts: leading + 3 })
    .add('bytes', 'cast', { dtype: 'uint8' })
    .add('ones', 'lookup_table', { default_value: 1, dtype: 'uint8' })
    .add('padded_ones', 'pad', padding)
    .add('mask', 'cast', { dtype });
}

/** `patchify`, which normalizes too. Its further outputs are the grid, a mask and the positions. */
export function patches({ step }: Pixels, settings: Settings, args: Args): Step {
  const formula = formulaOf(settings);
  const dtype = settings.dtype ?? (Object.keys(formula).length > 0 ? 'float32' : 'uint8');
  return step.add('patches', 'patchify', { ...args, ...formula, dtype });
}

export const valuesOf = ({ step, isFixed }: Pixels, name = 'pixel_values'): Output =>
  step.as(name, isFixed ? {} : { ragged: true });
