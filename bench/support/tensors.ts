import type { DType, Sample } from '#src/addon/types.js';
import { elementCount, fromHalf } from '#src/frames/tensor.js';

/** A sample, or a stacked batch. */
export type Tensor = Sample;

export interface Difference {
  mean: number;
  max: number;
}

/** Seeded noise: the hardest picture for a wrong kernel to get right by luck. */
export function noise(shape: number[]): Tensor {
  const data = new Uint8Array(elementCount(shape));
  for (let index = 0, state = 1; index < data.length; index++) {
    state = (Math.imul(state, 1664525) + 1013904223) | 0;
    data[index] = state >>> 24;
  }
  return { dtype: 'uint8', shape, data };
}

const HALVES = Float32Array.from({ length: 2 ** 16 }, (_, bits) => fromHalf(bits));

function readerOf({ dtype, data }: Tensor): { width: number; at: (offset: number) => number } {
  const view = new DataView(data.buffer, data.byteOffset, data.byteLength);
  const readers: Partial<Record<DType, ReturnType<typeof readerOf>>> = {
    uint8: { width: 1, at: (offset) => view.getUint8(offset) },
    float16: { width: 2, at: (offset) => HALVES[view.getUint16(offset, true)] ?? NaN },
    float32: { width: 4, at: (offset) => view.getFloat32(offset, true) },
  };
  const reader = readers[dtype];
  if (!reader) throw new Error(`cannot compare ${dtype} outputs; end the workload in uint8, float16 or float32`);
  return reader;
}

/** Throws unless type and shape agree. A NaN in either tensor makes both figures NaN. */
export function difference(got: Tensor, want: Tensor): Difference {
  const describe = ({ dtype, shape, data }: Tensor) => `${dtype}[${shape.join(', ')}] in ${data.byteLength} bytes`;
  if (describe(got) !== describe(want)) throw new Error(`expected ${describe(want)}, and got ${describe(got)}`);
  const [a, b] = [readerOf(got), readerOf(want)];
  let [sum, max] = [0, 0];
  for (let offset = 0; offset < got.data.byteLength; offset += a.width) {
    const gap = Math.abs(a.at(offset) - b.at(offset));
    sum += gap;
    max = Math.max(max, gap);
  }
  return { mean: (sum * a.width) / got.data.byteLength, max };
}
