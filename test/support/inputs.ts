import { crc32, deflateSync } from 'node:zlib';
import { batchesOf, decodeFrame, encodeFrame } from '../../src/frames/frame.js';
import { elementCount, elementReader, type Tensor, tensorOfBytes } from '../../src/frames/tensor.js';

export const filled = (shape: number[], value = 1): Tensor => ({
  dtype: 'uint8',
  shape,
  data: new Uint8Array(elementCount(shape)).fill(value),
});

export const file = tensorOfBytes;

export function valuesOf(tensor: Tensor): number[] {
  const read = elementReader(tensor);
  return Array.from({ length: elementCount(tensor.shape) }, (_, index) => Number(read(index)));
}

/** A ragged frame for one input. */
export function frameOf(samples: Tensor[], metadata?: Record<string, string>, input = 'x'): Uint8Array {
  return encodeFrame(
    samples.map((sample, index) => [`${input}/${index}`, sample]),
    metadata,
  );
}

export const samplesIn = (frame: Uint8Array, output = 'out') => batchesOf(decodeFrame(frame)).get(output) ?? [];

/** A PNG of one grey level, in RGB. */
export function png(width: number, height: number, level: number): Buffer {
  const be32 = (value: number) => Buffer.from(Uint32Array.of(value).buffer).reverse();
  const chunk = (type: string, ...data: Buffer[]) => {
    const body = Buffer.concat([Buffer.from(type), ...data]);
    return [be32(body.length - 4), body, be32(crc32(body))];
  };
  const row = Buffer.alloc(1 + width * 3, level).fill(0, 0, 1);
  return Buffer.concat([
    Buffer.from('\x89PNG\r\n\x1a\n', 'latin1'),
    ...chunk('IHDR', be32(width), be32(height), Buffer.of(8, 2, 0, 0, 0)),
    ...chunk('IDAT', deflateSync(Buffer.alloc(row.length * height, row))),
    ...chunk('IEND'),
  ]);
}

/** A WAV file of one channel of 16 bits, at 8 samples a second. */
export function wav(samples: number[]): Buffer {
  const words = (...values: number[]) => Buffer.from(Uint32Array.from(values).buffer);
  const data = Buffer.from(Int16Array.from(samples).buffer);
  const format = [Buffer.from('WAVEfmt '), words(16, 0x1_0001, 8, 16, 0x10_0002)];
  return Buffer.concat([
    Buffer.from('RIFF'),
    words(36 + data.length),
    ...format,
    Buffer.from('data'),
    words(data.length),
    data,
  ]);
}

export type Step = [op: string, args?: object, ...moreInputs: unknown[]];

/** A spec that takes input `x` through the steps, as nodes `n1`, `n2`, …, to output `out`. */
export function chain(steps: Step[] = [], fields: object = {}, ragged = false) {
  const idOf = (index: number) => (index === 0 ? 'x' : `n${index}`);
  const nodes = steps.map(([op, args, ...more], i) => ({ id: idOf(i + 1), op, inputs: [idOf(i), ...more], args }));
  return {
    batch_size: 4,
    nodes: [{ id: 'x', op: 'external_source' }, ...nodes],
    outputs: [{ name: 'out', from: idOf(steps.length), ragged }],
    ...fields,
  };
}
