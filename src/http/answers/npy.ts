import { Problem } from '../../errors.js';
import { encodeNpyHeader } from '../../frames/npy.js';
import { quote } from '../../wording.js';
import type { Output } from './outputs.js';

/** The batch as one array, its first axis the samples. */
export function toNpy({ name, dtype, samples, data }: Output): Uint8Array[] {
  const shape = samples[0]?.shape ?? [];
  if (samples.some((sample) => sample.shape.join() !== shape.join())) {
    const remedy = 'Ask for a frame, or resize, crop or pad them to one shape.';
    throw new Problem('ragged_output', `The samples of ${quote(name)} differ in shape, unlike a .npy array. ${remedy}`);
  }
  return [encodeNpyHeader(dtype, [samples.length, ...shape]), data];
}
