import { byteLengthOf, dtypes, type DType, type Tensor } from './tensor.js';

/** A tensor's place in the data section. */
export interface Entry {
  name: string;
  dtype: DType;
  shape: readonly number[];
  offset: number;
}

const utf8 = new TextEncoder();

/** The bytes that go before a frame's data section, padded so that the data is aligned to 8. */
export function encodeHeader(entries: readonly Entry[], metadata: Record<string, string> = {}): Uint8Array {
  const members = entries.map(({ name, dtype, shape, offset }) => {
    const offsets = `[${offset},${offset + byteLengthOf(dtype, shape)}]`;
    const tag = dtypes[dtype].safetensors;
    return `${JSON.stringify(name)}:{"dtype":"${tag}","shape":[${shape.join()}],"data_offsets":${offsets}}`;
  });
  if (Object.keys(metadata).length > 0) members.unshift(`"__metadata__":${JSON.stringify(metadata)}`);
  const json = `{${members.join()}}`;

  // A UTF-16 unit takes at most 3 bytes, so the text is encoded in place with one allocation.
  const bytes = new Uint8Array(8 + json.length * 3 + 7);
  const { written } = utf8.encodeInto(json, bytes.subarray(8));
  const padded = Math.ceil(written / 8) * 8;
  new DataView(bytes.buffer).setUint32(0, padded, true);
  return bytes.subarray(0, 8 + padded).fill(0x20, 8 + written);
}

/** A whole frame in one new buffer, the widest dtype first so that every tensor is aligned. */
export function encodeFrame(tensors: Iterable<[string, Tensor]>, metadata?: Record<string, string>): Uint8Array {
  let length = 0;
  const entries = [...tensors]
    .sort(([, a], [, b]) => dtypes[b.dtype].size - dtypes[a.dtype].size)
    .map(([name, tensor]) => {
      const offset = length;
      length += tensor.data.length;
      return { name, offset, ...tensor };
    });
  const header = encodeHeader(entries, metadata);
  const bytes = new Uint8Array(header.length + length);
  bytes.set(header);
  for (const { data, offset } of entries) bytes.set(data, header.length + offset);
  return bytes;
}
