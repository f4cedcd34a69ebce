import type { Sample, SampleTable } from './types.js';

/** Shared by all tables, since V8 collects garbage before it makes a new buffer while batches are in leases. */
const usualNumbers = new Float64Array(2 ** 14);
/** A sample's view, offset, length and rank. */
const NUMBERS_BEFORE_SHAPE = 4;

/**
 * Lists a batch for each input as numbers, which the addon reads many times faster than objects. The table is valid
 * until the next is made.
 */
export function tableOf(inputs: readonly (readonly Sample[])[]): SampleTable {
  let count = 1 + inputs.length;
  for (const batch of inputs) for (const { shape } of batch) count += NUMBERS_BEFORE_SHAPE + shape.length;
  const numbers = count <= usualNumbers.length ? usualNumbers : new Float64Array(count);
  const table: SampleTable = { views: [], dtypes: [], numbers };
  let last: { buffer: ArrayBufferLike; byteOffset: number; dtype: string } | undefined;
  let at = 0;
  numbers[at++] = inputs.length;
  for (const batch of inputs) {
    numbers[at++] = batch.length;
    for (const { data, dtype, shape } of batch) {
      const { buffer, byteOffset } = data;
      if (buffer !== last?.buffer || dtype !== last.dtype) {
        last = { buffer, byteOffset, dtype };
        table.views.push(data);
        table.dtypes.push(dtype);
      }
      numbers[at++] = table.views.length - 1;
      numbers[at++] = byteOffset - last.byteOffset;
      numbers[at++] = data.length;
      numbers[at++] = shape.length;
      for (const extent of shape) numbers[at++] = extent;
    }
  }
  return table;
}
