// A client's side of the frame format, kept apart from the server's so that the two check each other.
import type { DType } from '#src/addon/types.js';
import type { Tensor } from './tensors.js';

interface Entry {
  dtype: string;
  shape: number[];
  data_offsets: [number, number];
}

const LENGTH_BYTES = 8;
/** Uploads are quickest from data that is aligned as the GPU's own memory is. */
const DATA_ALIGNMENT = 256;
const DTYPES: Record<string, DType> = { U8: 'uint8', F16: 'float16', F32: 'float32', I32: 'int32', I64: 'int64' };

/** A ragged frame of uint8 samples. */
export function encodeFrame(input: string, batch: Tensor[], metadata: Record<string, string> = {}): Buffer {
  let end = 0;
  const entries = batch.map(({ shape, data }, index): [string, Entry] => {
    const start = end;
    end += data.byteLength;
    return [`${input}/${index}`, { dtype: 'U8', shape, data_offsets: [start, end] }];
  });
  const json = JSON.stringify({ __metadata__: metadata, ...Object.fromEntries(entries) });
  const padding = -(LENGTH_BYTES + Buffer.byteLength(json)) & (DATA_ALIGNMENT - 1);
  const header = Buffer.from(json + ' '.repeat(padding));
  const length = Buffer.alloc(LENGTH_BYTES);
  length.writeBigUInt64LE(BigInt(header.length));
  return Buffer.concat([length, header, ...batch.map(({ data }) => data)]);
}

/** The tensors are views of the frame. */
export function parseFrame(frame: Buffer): { metadata: Record<string, string>; tensors: Map<string, Tensor> } {
  const start = LENGTH_BYTES + Number(frame.readBigUInt64LE());
  const { __metadata__ = {}, ...entries } = JSON.parse(frame.toString('utf8', LENGTH_BYTES, start)) as Record<
    string,
    Entry
  >;
  const tensors = new Map<string, Tensor>();
  for (const [name, entry] of Object.entries(entries)) {
    const [dtype, [first, end]] = [DTYPES[entry.dtype], entry.data_offsets];
    if (!dtype) throw new Error(`cannot read ${name}, which is ${entry.dtype}`);
    tensors.set(name, { dtype, shape: entry.shape, data: frame.subarray(start + first, start + end) });
  }
  return { metadata: __metadata__, tensors };
}

/** The one stacked output of a frame. */
export function decodeFrame(frame: Buffer): Tensor {
  const [tensor, ...others] = parseFrame(frame).tensors.values();
  if (!tensor || others.length > 0) throw new Error('expected one stacked output');
  return tensor;
}
