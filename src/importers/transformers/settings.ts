import { z } from 'zod';

// Each description completes the sentence "<setting> must be …".
const flag = z.boolean().describe('true or false');
const upTo = (most: number) => z.int().min(1).max(most).describe(`a whole number from 1 to ${most}`);
const pixels = upTo(2 ** 31 - 1);
const byChannel = (number: z.ZodNumber) => z.union([number, z.array(number).length(3)]);

const SIDES = ['height', 'width', 'shortest_edge', 'longest_edge', 'max_height', 'max_width'] as const;
const sizeFields = z.partialRecord(z.enum([...SIDES, 'min_pixels', 'max_pixels']), pixels.nullable());
const size = z
  .union([pixels, z.tuple([pixels, pixels]), sizeFields])
  .describe(`a number of pixels, [height, width], or an object of ${SIDES.join(', ')}`);

export type Size = z.infer<typeof sizeFields>;

/** Settings of every class. */
export const common = z.object({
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
});

export const settingsSchema = common
  .extend({
    do_center_crop: flag,
    do_pad: flag,
    crop_pct: z.number().min(0.01).describe('a number from 0.01'),
    pad_and_return_pixel_mask: flag,
    max_size: pixels,
    format: z.enum(['coco_detection', 'coco_panoptic']).describe('"coco_detection" or "coco_panoptic"'),
    do_convert_annotations: flag,
    min_pixels: pixels,
    max_pixels: pixels,
    patch_size: upTo(1024),
    temporal_patch_size: upTo(16),
    merge_size: upTo(64),
  })
  .partial();

export type Config = z.infer<typeof settingsSchema>;
