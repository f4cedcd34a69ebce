import type { Spec } from '../support/spec.js';
import { difference, type Tensor } from '../support/tensors.js';

/** A difference in levels of 255. */
export interface Check {
  against: 'cpu' | 'dali';
  mean: number;
  max: number;
  ok: boolean;
}

const MAX_LEVELS = 1;
/** DALI's nvJPEG upsamples colour differently from libjpeg-turbo, which moves single pixels at edges a long way. */
export const MEAN_LEVELS_AFTER_DECODING = 2;
/** What rounding to float16 can add to one level. */
const ROUNDING_LEVELS = 0.125;

/** Normalizing divides by `std`; this undoes it, so that one tolerance fits every workload. */
function levelsPerUnit(spec: Spec): number {
  const std = spec.nodes.findLast(({ op }) => op === 'crop_mirror_normalize')?.args?.std ?? 1;
  return Math.max(...[std].flat().map(Number));
}

export function isRandom(spec: Spec): boolean {
  return spec.nodes.some(({ op }) => op.includes('random'));
}

export function check(spec: Spec, got: Tensor, against: Check['against'], want: Tensor): Check {
  const gap = difference(got, want);
  const [mean, max] = [gap.mean * levelsPerUnit(spec), gap.max * levelsPerUnit(spec)];
  const decodes = spec.nodes.some(({ op }) => op.startsWith('decoders.'));
  const sameDecoder = !decodes || against === 'cpu';
  const ok = sameDecoder ? max <= MAX_LEVELS + ROUNDING_LEVELS : mean <= MEAN_LEVELS_AFTER_DECODING;
  return { against, mean, max, ok };
}
