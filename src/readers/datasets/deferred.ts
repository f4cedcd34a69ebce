// Samples whose values take work, which is put off until their window needs it.
import { allOrUndo } from '../../promises.js';
import { DataError } from '../errors.js';
import { type DeferredSample, releaseSamples, type Sample } from './dataset.js';

export type WindowSample = Sample | DeferredSample;

const isMade = (sample: WindowSample): sample is Sample => !('deferred' in sample);

export const deferredOf = (samples: WindowSample[]) =>
  samples.flatMap((sample) => (isMade(sample) ? [] : sample.deferred));

/** Leaves nothing held if it fails. */
export async function makeSamples(samples: WindowSample[]): Promise<Sample[]> {
  if (samples.every(isMade)) return samples;
  const making = samples.map(async (sample): Promise<Sample> => {
    if (isMade(sample)) return sample;
    const { key, id, deferred } = sample;
    const made = await deferred.take();
    return made instanceof DataError ? { key, id, error: made } : { key, id, ...made };
  });
  return allOrUndo(making, releaseSamples);
}

/** Resolves when their memory is back. */
export async function dropSamples(samples: WindowSample[]): Promise<void> {
  releaseSamples(samples.filter(isMade));
  await Promise.all(deferredOf(samples).map((deferred) => deferred.drop()));
}
