import { platform } from '#platform';
import { decodeFrame, encodeFrame, encodeHeader } from '../../../src/frames/frame.js';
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

function partOf(
  name: string,
  sample: Sample,
): Pick<Bytes, 'dtype' | 'shape'> & { name: string; content: Uint8Array | Blob } {
  if (sample instanceof Blob) return { name, dtype: 'uint8', shape: [sample.size], content: sample };
  const given = sample instanceof ArrayBuffer ? new Uint8Array(sample) : sample;
  if (!isTensor(given) && !(given instanceof Uint8Array)) {
    throw new TypeError(
      "A sample is a file's bytes (Uint8Array, ArrayBuffer or Blob) or a tensor ({dtype, shape, data}), " +
        `not ${typeof given === 'string' ? 'a string. Read the file first' : Object.prototype.toString.call(given)}.`,
    );
  }
  const { dtype, shape, data } = isTensor(given) ? untyped(given) : tensorOfBytes(given);
  return { name, dtype, shape, content: data };
}

/** It copies every array before it first waits, so the caller may reuse them as soon as it has the promise. */
export async function frameOf(
  inputs: Record<string, Input>,
  metadata?: Record<string, string>,
  allocate = (length: number): ArrayBufferLike => new ArrayBuffer(length),
): Promise<Frame> {
  const parts = Object.entries(inputs).flatMap(([name, input]) =>
    isTensor(input) ? [partOf(name, input)] : [input].flat().map((sample, at) => partOf(`${name}/${at}`, sample)),
  );
  // The widest type goes first, so that every tensor is aligned.
  parts.sort((a, b) => dtypes[b.dtype].size - dtypes[a.dtype].size);
  let end = 0;
  const entries = parts.map(({ name, dtype, shape, content }) => {
    const offset = end;
    end += content instanceof Uint8Array ? content.length : content.size;
    return { name, dtype, shape, offset, content };
  });
  const header = encodeHeader(entries, metadata);
  const frame = new Uint8Array(allocate(header.length + end), 0, header.length + end);
  frame.set(header);
  for (const { content, offset } of entries)
    if (content instanceof Uint8Array) platform.copy(content, frame, header.length + offset);
  for (const { content, offset } of entries) {
    if (!(content instanceof Uint8Array))
      platform.copy(new Uint8Array(await content.arrayBuffer()), frame, header.length + offset);
  }
  return frame;
}

/** A frame of one input, with another name for that. */
export function renamed(frame: Frame, name: string): Frame {
  const { tensors, metadata } = decodeFrame(frame);
  const named = [...tensors].map(([key, tensor]): [string, Bytes] => [key.replace(/^[^/]*/, () => name), tensor]);
  return encodeFrame(named, metadata as Record<string, string>);
}
