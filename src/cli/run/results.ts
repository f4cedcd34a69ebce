import type { Pipeline } from '#client';
import { byteLengthOf, type Tensor } from '../../frames/tensor.js';
import type { Fault } from '../failure.js';

/** One sample's outputs, by their names. */
export type Tensors = Map<string, Tensor>;

export interface Result {
  key: string;
  /** The result's files are named after this. */
  name: string;
  /** What its input files were like when they were read. */
  stamp?: string;
  tensors: Tensors;
}

/** The tensors may lie in shared memory, and then last only until the next answer is asked for. */
export interface Answer {
  results: Result[];
  faults: Fault[];
}

export interface Output {
  name: string;
  ragged: boolean;
  concat?: boolean;
  /** The extensions of the files that an encoder gives it, the usual one first. */
  extensions?: string[];
}

const EXTENSIONS: Partial<Record<string, string[]>> = { 'encoders.jpeg': ['jpg', 'jpeg'], 'encoders.png': ['png'] };

export function outputsOf({ plan, outputs, nodes }: Pipeline): Output[] {
  return plan.outputs.map(({ name, ragged, concat }) => {
    const id = outputs.find((output) => output.name === name)?.from.split(':')[0];
    const extensions = EXTENSIONS[nodes.find((node) => node.id === id)?.op ?? ''];
    return { name, ragged: ragged || (extensions !== undefined && !concat), concat, extensions };
  });
}

/** Splits the tensors of a response, in any of their three forms, into its `count` samples. */
export function samplesOf(outputs: Pick<Output, 'name' | 'concat'>[], all: Tensors, count: number): Tensors[] {
  const samples = Array.from({ length: count }, (): Tensors => new Map());
  for (const { name, concat } of outputs) {
    const [whole, counts] = [all.get(name), concat ? all.get(`${name}.counts`)?.data : undefined];
    const extents = counts && new BigInt64Array(new Uint8Array(counts).buffer);
    let end = 0;
    for (const [at, sample] of samples.entries()) {
      if (whole) {
        const { dtype, data } = whole;
        const shape = [...(extents ? [Number(extents[at])] : []), ...whole.shape.slice(1)];
        sample.set(name, { dtype, shape, data: data.subarray(end, (end += byteLengthOf(dtype, shape))) });
      } else sample.set(name, all.get(`${name}/${at}`) as Tensor);
    }
  }
  return samples;
}
