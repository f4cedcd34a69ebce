// The classes of transformers 5, and what each assumes where a config is silent.
import type { Config } from './settings.js';

export interface Processor {
  /** Without `ImageProcessor` or `FeatureExtractor`. */
  name: 'ViT' | 'CLIP' | 'Siglip' | 'ConvNext' | 'Detr' | 'Qwen2VL';
  defaults: Config & Required<Pick<Config, 'size' | 'resample' | 'image_mean' | 'image_std'>>;
  /** The settings that it heeds, beside those that all do. */
  heeds: (keyof Config)[];
}

const [BILINEAR, BICUBIC] = [2, 3] as const;
const HALVES = { image_mean: [0.5, 0.5, 0.5], image_std: [0.5, 0.5, 0.5] };
const IMAGENET = { image_mean: [0.485, 0.456, 0.406], image_std: [0.229, 0.224, 0.225] };
const OPENAI = { image_mean: [0.48145466, 0.4578275, 0.40821073], image_std: [0.26862954, 0.26130258, 0.27577711] };
const SQUARE = { height: 224, width: 224 };

export const PROCESSORS: Processor[] = [
  {
    name: 'ViT',
    defaults: { ...HALVES, resample: BILINEAR, size: SQUARE, default_to_square: true },
    heeds: ['do_center_crop', 'do_pad'],
  },
  {
    name: 'CLIP',
    defaults: { ...OPENAI, resample: BICUBIC, size: { shortest_edge: 224 }, do_center_crop: true, crop_size: SQUARE },
    heeds: ['do_center_crop', 'do_pad'],
  },
  { name: 'Siglip', defaults: { ...HALVES, resample: BICUBIC, size: SQUARE }, heeds: ['do_center_crop', 'do_pad'] },
  {
    name: 'ConvNext',
    defaults: { ...HALVES, resample: BICUBIC, size: { shortest_edge: 384 } },
    heeds: ['do_center_crop', 'crop_pct'],
  },
  {
    name: 'Detr',
    defaults: { ...IMAGENET, resample: BILINEAR, size: { shortest_edge: 800, longest_edge: 1333 }, do_pad: true },
    heeds: ['do_pad', 'pad_and_return_pixel_mask', 'max_size', 'format', 'do_convert_annotations'],
  },
  {
    name: 'Qwen2VL',
    defaults: { ...OPENAI, resample: BICUBIC, size: { shortest_edge: 56 * 56, longest_edge: 28 * 28 * 1280 } },
    heeds: ['min_pixels', 'max_pixels', 'patch_size', 'temporal_patch_size', 'merge_size'],
  },
];

/** Also by the names that earlier releases wrote into configs. */
export function findProcessor(type: string): Processor | undefined {
  const stem = /^(\w+?)(ImageProcessor(Fast|Pil)?|FeatureExtractor)$/.exec(type)?.[1]?.replace('Qwen2_5_VL', 'Qwen2VL');
  return PROCESSORS.find(({ name }) => name === stem);
}
