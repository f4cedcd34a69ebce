import type { Batch } from '#client';
import { batchesOf } from '../../frames/batches.js';
import { decodeFrame } from '../../frames/decode.js';
import type { Tensor } from '../../frames/tensor.js';
import type { Fault } from '../failure.js';

/** One sample's outputs, by their names. */
export type Tensors = Map<string, Tensor>;

export interface Result {
  key: string;
  /** What its files are named after. */
  name: string;
  tensors: Tensors;
}

export interface Answer {
  results: Result[];
  faults: Fault[];
}

export function samplesOf({ bytes, size }: Batch): Tensors[] {
  const outputs = [...batchesOf(decodeFrame(bytes))];
  return Array.from({ length: size }, (_, at) => new Map(outputs.map(([name, all]) => [name, all[at] as Tensor])));
}
