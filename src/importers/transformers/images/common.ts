// What the families of image processors share.
import type { z } from 'zod';
import { type Family, flag, settingFault } from '../family.js';
import {
  BATCH_SIZE,
  centred,
  compatOf,
  decodedImages,
  extentsOf,
  LANCZOS,
  maskOf,
  type Output,
  padded,
  type Pixels,
  planes,
  resized,
  type Settings,
  shared,
  valuesOf,
} from '../steps.js';

export type Own<Shape extends z.ZodRawShape> = Partial<z.infer<z.ZodObject<Shape>>>;

export function family<Shape extends Record<string, z.ZodType>>(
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

export function needed<Value>(name: string, value: Value | undefined, by: string): Value {
  if (value === undefined) throw settingFault(name, `is missing, and "${by}" needs it.`);
  return value;
}

export const CROPS = { do_center_crop: flag };
export const CONCAT = { concat: true };
export const PADS = { do_pad: flag };
export const LABELS = ['do_reduce_labels', 'reduce_labels'];
export const multipleOf = (size_multiple: number | undefined, size_rounding: string) =>
  size_multiple ? { size_multiple, size_rounding } : {};

/** What follows resizing in most classes. */
export function finished(image: Pixels, settings: Settings): Output[] {
  const values = planes(centred(image, settings), settings);
  return [valuesOf(settings.do_pad ? padded(values, settings) : values)];
}

export const plain = (image: Pixels, settings: Settings) => finished(resized(image, settings), settings);

export function masked(image: Pixels, settings: Settings): Output[] {
  const values = planes(image, settings);
  if (!settings.do_pad) return [valuesOf(values)];
  const padding = settings.pad_size === undefined ? undefined : { shape: extentsOf('pad_size', settings.pad_size) };
  return [valuesOf(padded(values, settings)), maskOf(image, padding, 'int64').as('pixel_mask')];
}

export function refuseUnscaled({ do_normalize, do_rescale }: Settings): void {
  if (do_normalize && !do_rescale) throw settingFault('do_rescale', 'must be true for this class to normalize.');
}

/** For the classes that rescale first, and so resize float32. */
export function rescaledFirst(image: Pixels, settings: Settings): [Pixels, Settings] {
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
