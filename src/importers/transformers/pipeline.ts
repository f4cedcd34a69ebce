import type { SpecNode } from '../../engine/spec/schema.js';
import type { Draft } from '../draft.js';
import { readConfig, settingFault } from './config.js';
import type { Processor } from './processors.js';
import type { Config } from './settings.js';
import { extentsOf, patchesOf, resizingOf } from './sizes.js';

type Settings = Config & Processor['defaults'];

const BATCH_SIZE = 256;
const CHANNELS = 3;
/** By Pillow's number. */
const FILTERS = ['nearest', 'lanczos3', 'linear', 'cubic'];

/** A node, to which the next is added. */
class Step {
  constructor(
    readonly nodes: SpecNode[],
    readonly id: string,
  ) {}

  add(id: string, op: string, args?: SpecNode['args'], ...constants: object[]): Step {
    this.nodes.push({ id, op, inputs: [this.id, ...constants], ...(args && { args }) });
    return new Step(this.nodes, id);
  }

  apply(id: string, op: string, value: unknown, dtype: string): Step {
    return this.add(id, op, undefined, { value, dtype });
  }
}

/** Resizes and crops. `isFixed` says whether all images then have one size. */
function framed(decoded: Step, processor: Processor, settings: Settings): { image: Step; isFixed: boolean } {
  const resizing = settings.do_resize === false ? undefined : resizingOf(processor, settings);
  const centre = (from: Step, id: string, crop: number[]) =>
    from.add(id, 'crop', { crop, out_of_bounds_policy: 'pad' });
  let image = decoded;
  if (resizing) image = image.add('resized', 'resize', { ...resizing.args, interp_type: FILTERS[settings.resample] });
  if (resizing?.crop) image = centre(image, 'trimmed', resizing.crop);
  if (!settings.do_center_crop) return { image, isFixed: resizing?.isFixed ?? false };
  return { image: centre(image, 'cropped', extentsOf('crop_size', settings.crop_size)), isFixed: true };
}

/**
 * transformers' own operations in its own types, on channels that two axes follow. They fuse into one lookup, so the
 * same bits cost no more than a folded formula.
 */
function normalized(image: Step, settings: Settings, mustBeReal = false): Step {
  const { do_rescale = true, do_normalize = true, rescale_factor = 1 / 255, image_mean, image_std } = settings;
  if (!do_rescale && !do_normalize && !mustBeReal) return image;
  const scaled = do_rescale ? image.apply('rescaled', 'math.mul', rescale_factor, 'float64') : image;
  const real = scaled.add('real', 'cast', { dtype: 'float32' });
  if (!do_normalize) return real;
  const byChannel = (given: number | number[]) => (Array.isArray(given) ? given.map((value) => [[value]]) : given);
  return real
    .apply('centred', 'math.sub', byChannel(image_mean), 'float32')
    .apply('normalized', 'math.div', byChannel(image_std), 'float32');
}

function planes(image: Step, isFixed: boolean, { name }: Processor, settings: Settings): Draft['outputs'] {
  const values = normalized(image.add('planes', 'transpose', { perm: [2, 0, 1] }), settings);
  if (!settings.do_pad) return [{ name: 'pixel_values', from: values.id, ...(!isFixed && { ragged: true }) }];

  const shape = settings.pad_size === undefined ? undefined : extentsOf('pad_size', settings.pad_size);
  let padded = values.add('padded', 'pad', { axes: [1, 2], ...(shape && { shape }) });
  // `pad` lets a larger image through, which transformers refuses.
  if (shape) padded = padded.add('within_pad_size', 'reshape', { shape: [CHANNELS, ...shape] });
  if (name !== 'Detr') return [{ name: 'pixel_values', from: padded.id }];
  const mask = image
    .add('one_plane', 'tensor_subscript', { at_2: 0, num_subscripts: 3 })
    .add('ones', 'lookup_table', { default_value: 1, dtype: 'uint8' })
    .add('padded_ones', 'pad', shape && { shape })
    .add('mask', 'cast', { dtype: 'int64' });
  return [
    { name: 'pixel_values', from: padded.id },
    { name: 'pixel_mask', from: mask.id },
  ];
}

/** Qwen2-VL's rows: a patch each, those of a merged block together, with the image standing in for every frame. */
function patches(image: Step, settings: Settings): Draft['outputs'] {
  const { patch, merge, frames } = patchesOf(settings);
  const axis = [1 / (patch * merge), merge, patch];
  const bytes = image
    .add('blocks', 'reshape', { src_dims: [0, -1, -1, 1, -1, -1, 2], rel_shape: [...axis, ...axis, 1] })
    .add('ordered', 'transpose', { perm: [0, 3, 1, 4, 6, 2, 5] })
    .add('patches', 'reshape', { shape: [-1, CHANNELS, 1, patch * patch] })
    .apply('frames', 'math.add', Array<number[]>(frames).fill([0]), 'uint8');
  const rows = normalized(bytes, settings, true).add('rows', 'reshape', {
    shape: [-1, CHANNELS * frames * patch * patch],
  });
  const grid = image
    .add('grid', 'reshape', { src_dims: [-1, 0, 1, -1], rel_shape: [1, 1 / patch, 1 / patch, -1] })
    .add('grid_shape', 'shapes')
    .add('grid_thw', 'tensor_subscript', { hi_0: 3, num_subscripts: 1 });
  return [
    { name: 'pixel_values', from: rows.id, ragged: true },
    { name: 'image_grid_thw', from: grid.id },
  ];
}

/** The spec for a `preprocessor_config.json`. Its input `images` takes encoded files. */
export function importProcessor(json: Record<string, unknown>): Draft {
  const { processor, given } = readConfig(json);
  const { defaults } = processor;
  const settings = {
    ...defaults,
    ...given,
    do_pad: given.do_pad ?? given.pad_and_return_pixel_mask ?? defaults.do_pad,
  };
  // A mean for each channel makes transformers refuse all but RGB, and then converting changes no result.
  if (given.do_convert_rgb === false && (settings.do_normalize === false || !Array.isArray(settings.image_mean))) {
    throw settingFault('do_convert_rgb', 'is false, but every image is decoded to RGB. Take it out, or write a spec.');
  }
  const nodes: SpecNode[] = [{ id: 'images', op: 'external_source' }];
  const { image, isFixed } = framed(new Step(nodes, 'images').add('decoded', 'decoders.image'), processor, settings);
  const outputs = processor.name === 'Qwen2VL' ? patches(image, settings) : planes(image, isFixed, processor, settings);
  return { batch_size: BATCH_SIZE, compat: 'transformers', nodes, outputs };
}
