import { platform } from '#platform';
import { encodeHeader } from '../../../src/frames/frame.js';
import { type Tensor as Bytes, dtypes, tensorOfBytes } from '../../../src/frames/tensor.js';
import { type Tensor, untyped } from './tensors.js';

/** An encoded file, or a tensor. */
export type Sample = Uint8Array | ArrayBuffer | Blob | Tensor;

/** A list of samples; one encoded file; or a stacked tensor, whose first axis is the batch. */
export type Input = readonly Sample[] | Sample;

/** Each input by its name; or the input alone, where the pipeline has one. */
export type Inputs = Readonly<Record<string, Input>> | Input;

export type Frame = Uint8Array;

const isTensor = (value: unknown): value is Tensor => typeof (value as Partial<Tensor> | null)?.dtype === 'string';

export function isBare(inputs: Inputs): inputs is Input {
  return Object.prototype.toString.call(inputs) !== '[object Object]' || isTensor(inputs);
}

async function bytesOf(sample: Sample): Promise<Bytes> {
  if (isTensor(sample)) return untyped(sample);
  const file = sample instanceof Blob ? await sample.arrayBuffer() : sample;
  const data = file instanceof ArrayBuffer ? new Uint8Array(file) : file;
  if (data instanceof Uint8Array) return tensorOfBytes(data);
  throw new TypeError(
    "A sample is a file's bytes (Uint8Array, ArrayBuffer or Blob) or a tensor ({dtype, shape, data}), " +
      `not ${typeof data === 'string' ? 'a string. Read the file first' : Object.prototype.toString.call(data)}.`,
  );
}

/** The frame is a copy, so the caller may then reuse its arrays. */
export async function frameOf(
  inputs: Record<string, Input>,
  metadata?: Record<string, string>,
  allocate = (length: number): ArrayBufferLike => new ArrayBuffer(length),
): Promise<Frame> {
  const tensors: [string, Bytes][] = [];
  for (const [name, input] of Object.entries(inputs)) {
    if (isTensor(input)) tensors.push([name, untyped(input)]);
    else for (const [at, sample] of [input].flat().entries()) tensors.push([`${name}/${at}`, await bytesOf(sample)]);
  }
  // The widest type goes first, so that every tensor is aligned.
  tensors.sort(([, a], [, b]) => dtypes[b.dtype].size - dtypes[a.dtype].size);
  let end = 0;
  const entries = tensors.map(([name, tensor]) => ({
    name,
    ...tensor,
    offset: (end += tensor.data.length) - tensor.data.length,
  }));
  const header = encodeHeader(entries, metadata);
  const frame = new Uint8Array(allocate(header.length + end), 0, header.length + end);
  frame.set(header);
  for (const { data, offset } of entries) platform.copy(data, frame, header.length + offset);
  return frame;
}
