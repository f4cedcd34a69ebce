import { batchesOf, decodeFrame, unstack } from '../../../src/frames/frame.js';
import { byteLengthOf, type Tensor as Bytes } from '../../../src/frames/tensor.js';
import type { SampleError } from './errors.js';
import { type DType, type Tensor, typed, untyped } from './tensors.js';

const parsed = <T>(text: string | undefined) => (text === undefined ? undefined : (JSON.parse(text) as T));

/** The samples of a stacked output, or of a `concat` one by its counts. */
function split(name: string, whole: Bytes, counts: Tensor | Tensor[] | undefined): Bytes[] {
  const [rows = 0, ...row] = whole.shape;
  const extents = counts && !Array.isArray(counts) && counts.dtype === 'int64' ? Array.from(counts.data, Number) : [];
  if (extents.length === 0 || extents.reduce((sum, each) => sum + each) !== rows) return unstack(name, whole, Infinity);
  const { dtype, data } = whole;
  let end = 0;
  return extents.map((extent) => {
    const shape = [extent, ...row];
    return { dtype, shape, data: data.subarray(end, (end += byteLengthOf(dtype, shape))) };
  });
}

/** One answer of a pipeline. Its memory is its own, so it never changes. */
export class Batch {
  /** A stacked output is one tensor, whose first axis is the batch; a ragged one is a tensor for each sample. */
  readonly outputs: Record<string, Tensor | Tensor[]>;
  /** The number of samples. If all were skipped it is 0, and there are no outputs. */
  readonly size: number;
  /** The samples that were skipped. */
  readonly errors: SampleError[];
  /** The one given to `run`; or in `map` and `stream`, the batch's place in the source, from "0". */
  readonly id?: string;
  /** That of the spec which made it. */
  readonly revision?: string;
  /** From readers: where each sample came from. */
  readonly keys?: string[];
  readonly epoch?: number;
  /** From readers: how many samples at the end are repeats. */
  readonly padded?: number;
  /** From readers: give it to `read` to go on after this batch. */
  readonly checkpoint?: string;
  /** From readers: hashes of the list of files and of their counts, on which the shards of an epoch must agree. */
  readonly listing?: string;
  readonly counts?: number;
  /** From readers, with `text`: the outputs that are text, as strings or numbers. */
  readonly values?: Record<string, (string | number)[]>;
  /** From `live`, since the last batch: samples that made way for newer ones. */
  readonly dropped?: number;
  /** Likewise: frames that were damaged, came before a key frame, or were passed over to catch up. */
  readonly skipped?: number;
  /** Likewise: connections made again to the source. */
  readonly reconnects?: number;
  /** The batch as a safetensors file, of which the tensors are views. */
  readonly bytes: Uint8Array<ArrayBuffer>;

  /** Reads a safetensors file, without a copy. */
  constructor(bytes: Uint8Array) {
    this.bytes = bytes as Uint8Array<ArrayBuffer>;
    const { tensors, metadata } = decodeFrame(bytes);
    const ragged = batchesOf({ tensors: new Map([...tensors].filter(([name]) => name.includes('/'))), metadata });
    const names = new Set([...tensors.keys()].map((name) => name.replace(/\/.*/s, '')));
    const outputs = [...names].map((name) => {
      const stacked = tensors.get(name);
      return [name, stacked ? typed(stacked) : (ragged.get(name) ?? []).map(typed)] as const;
    });
    const first = outputs.find(([name]) => !names.has(`${name}.counts`))?.[1] ?? [];
    this.outputs = Object.fromEntries(outputs);
    this.size = Array.isArray(first) ? first.length : (first.shape[0] ?? 0);
    this.errors = parsed(metadata.errors) ?? [];
    this.id = metadata.id;
    this.revision = metadata.revision;
    this.keys = parsed(metadata.keys);
    this.epoch = parsed(metadata.epoch);
    this.padded = parsed(metadata.padded);
    this.checkpoint = metadata.checkpoint;
    this.listing = metadata.listing;
    this.counts = parsed(metadata.counts);
    this.values = parsed(metadata.values);
    this.dropped = parsed(metadata.dropped);
    this.skipped = parsed(metadata.skipped);
    this.reconnects = parsed(metadata.reconnects);
  }

  /** A stacked output. With `dtype`, it throws unless the output is of that type. */
  tensor<D extends DType = DType>(name: string, dtype?: D): Tensor<D> {
    const output = this.#output(name, dtype);
    if (Array.isArray(output)) throw new TypeError(`Output "${name}" is ragged. Use samples() for it.`);
    return output as Tensor<D>;
  }

  /** An output of any form, as a tensor for each sample. */
  samples<D extends DType = DType>(name: string, dtype?: D): Tensor<D>[] {
    if (this.size === 0) return [];
    const output = this.#output(name, dtype);
    if (Array.isArray(output)) return output as Tensor<D>[];
    return split(name, untyped(output), this.outputs[`${name}.counts`]).map(typed) as Tensor<D>[];
  }

  #output(name: string, dtype: DType | undefined): Tensor | Tensor[] {
    const output = Object.hasOwn(this.outputs, name) ? this.outputs[name] : undefined;
    if (!output) {
      const known = this.size === 0 ? 'all samples were skipped' : `there are ${Object.keys(this.outputs).join(', ')}`;
      throw new TypeError(`There is no output "${name}": ${known}.`);
    }
    const actual = [output].flat()[0]?.dtype;
    if (dtype && actual !== dtype) throw new TypeError(`Output "${name}" is ${actual}, not ${dtype}.`);
    return output;
  }
}
