import { check, MEAN_LEVELS_AFTER_DECODING } from '../benchmark/check.js';
import { atMost, type Finding } from '../support/findings.js';
import type { Spec } from '../support/spec.js';
import type { Tensor } from '../support/tensors.js';
import { idOf } from './train-data.js';

/** Two decoders stay well within this on any one photo, and two photos differ by far more. */
const WORST_SAMPLE_LEVELS = 8;

export function sampleOf({ dtype, shape: [samples = 1, ...shape], data }: Tensor, index: number): Tensor {
  const bytes = data.length / samples;
  return { dtype, shape, data: data.subarray(index * bytes, (index + 1) * bytes) };
}

/** Compares each sample of a shuffled batch with what DALI makes of the photo that its key names. */
export function checkPixels(spec: Spec, pixels: Tensor, keys: string[], daliSample: (id: number) => Tensor): Finding[] {
  const gaps = keys.map((key, index) => check(spec, sampleOf(pixels, index), 'dali', daliSample(idOf(key))).mean);
  const mean = gaps.reduce((sum, gap) => sum + gap) / gaps.length;
  return [
    atMost('without augmentation, mean levels off DALI', mean, MEAN_LEVELS_AFTER_DECODING),
    atMost('the same for the worst sample', Math.max(...gaps), WORST_SAMPLE_LEVELS),
  ];
}
