import type { Sample } from '../addon/types.js';
import { Problem, unknownName } from '../errors.js';
import { batchesOf, batchNameOf } from '../frames/batches.js';
import type { Frame } from '../frames/decode.js';
import { listOf, quote } from '../wording.js';

/** What a caller sent for one run. */
export interface Batch {
  /** The samples of each input asked for, in that order. */
  inputs: Sample[][];
  id?: string;
  seed?: bigint;
}

export function parseSeed(text: string | undefined): bigint | undefined {
  if (text === undefined) return undefined;
  if (/^\d{1,20}$/.test(text) && BigInt(text) < 2n ** 64n) return BigInt(text);
  throw new Problem('invalid_input', `"seed" must be a whole number from 0 to 2^64 - 1, not ${quote(text)}.`);
}

export function unknownInput(name: string, names: readonly string[]): Problem {
  return unknownName('invalid_input', `No input named ${quote(name)} is expected here.`, name, names);
}

/** Puts named batches in the order of `names`, each of which must have samples. */
export function arrange(batches: Map<string, Sample[]>, names: readonly string[]): Sample[][] {
  return names.map((name) => {
    const samples = batches.get(name);
    if (samples?.length) return samples;
    throw new Problem('invalid_input', `There is no sample for input ${quote(name)}. Send ${listOf(names)}.`);
  });
}

export function batchOfFrame(frame: Frame, names: readonly string[], batchSize: number): Batch {
  // Names come first, so that a frame of many stray tensors is refused before any is split into samples.
  for (const key of frame.tensors.keys()) {
    const name = batchNameOf(key);
    if (!names.includes(name)) throw unknownInput(name, names);
  }
  const { id, seed } = frame.metadata;
  return { inputs: arrange(batchesOf(frame, batchSize), names), id, seed: parseSeed(seed) };
}
