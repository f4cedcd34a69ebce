import assert from 'node:assert/strict';
import fc from 'fast-check';
import t from 'tap';
import { batchesOf, decodeFrame, encodeFrame, looksLikeFrame } from '../../src/frames/frame.js';
import { decodeNpy, encodeNpyHeader, npyDtypes } from '../../src/frames/npy.js';
import { byteLengthOf, dtypeNames, FrameError } from '../../src/frames/tensor.js';
import { file, filled, frameOf, png, valuesOf } from '../support/inputs.js';

const SEEDED = { seed: 1, numRuns: 500 };

function rawFrame(header: unknown, dataLength = 0): Buffer {
  const json = Buffer.from(typeof header === 'string' ? header : JSON.stringify(header));
  return Buffer.concat([Buffer.from(BigUint64Array.of(BigInt(json.length)).buffer), json, Buffer.alloc(dataLength)]);
}
const u8 = (shape: unknown, begin: number, end: number) => ({ dtype: 'U8', shape, data_offsets: [begin, end] });

const tensor = fc
  .tuple(fc.constantFrom(...dtypeNames), fc.array(fc.nat(3), { maxLength: 3 }))
  .chain(([dtype, shape]) => {
    const length = byteLengthOf(dtype, shape);
    return fc.uint8Array({ minLength: length, maxLength: length }).map((data) => ({ dtype, shape, data }));
  });
const named = fc.uniqueArray(fc.tuple(fc.string({ unit: 'binary' }), tensor), { selector: ([name]) => name });
const npy = tensor
  .filter(({ dtype }) => npyDtypes.includes(dtype))
  .map((value) => ({
    value,
    bytes: Uint8Array.of(...encodeNpyHeader(value.dtype, value.shape), ...value.data),
  }));

t.test('what is encoded decodes to the same, as views', async (t) => {
  const frames = fc.property(named, fc.string({ unit: 'binary' }), (tensors, id) => {
    const bytes = encodeFrame(tensors, { id });
    const frame = decodeFrame(bytes);
    assert.deepEqual(frame, { tensors: new Map(tensors), metadata: { id } });
    assert([...frame.tensors.values()].every(({ data }) => data.buffer === bytes.buffer));
  });
  t.doesNotThrow(() => fc.assert(frames, SEEDED));
  const arrays = fc.property(npy, ({ value, bytes }) => assert.deepEqual(decodeNpy(bytes), value));
  t.doesNotThrow(() => fc.assert(arrays, SEEDED));
});

t.test('damaged bytes give a FrameError or a sound result', async (t) => {
  const damaged = (intact: fc.Arbitrary<Uint8Array>) =>
    fc
      .tuple(intact, fc.array(fc.tuple(fc.nat(), fc.nat(255)), { maxLength: 3 }), fc.nat(2))
      .map(([bytes, edits, cut]) => {
        for (const [at, value] of edits) bytes[at % bytes.length] = value;
        return bytes.subarray(0, bytes.length - cut);
      });
  const entry = fc.record({ dtype: fc.constant('U8'), shape: fc.jsonValue(), data_offsets: fc.jsonValue() });
  const oddHeaders = fc.dictionary(fc.string(), fc.oneof(entry, fc.jsonValue())).map((header) => rawFrame(header, 4));
  const cases = [
    [damaged(named.map((tensors) => encodeFrame(tensors))), (b: Uint8Array) => [...decodeFrame(b).tensors.values()]],
    [oddHeaders, (b: Uint8Array) => [...batchesOf(decodeFrame(b)).values()].flat()],
    [damaged(npy.map(({ bytes }) => bytes)), (b: Uint8Array) => [decodeNpy(b)]],
  ] as const;
  for (const [inputs, decode] of cases) {
    const property = fc.property<[Uint8Array]>(inputs, (bytes) => {
      try {
        return decode(bytes).every(({ dtype, shape, data }) => data.length === byteLengthOf(dtype, shape));
      } catch (error) {
        return error instanceof FrameError;
      }
    });
    t.doesNotThrow(() => fc.assert(property, SEEDED));
  }
});

t.test('each malformation is named', async (t) => {
  const cases: [Uint8Array, RegExp][] = [
    [Buffer.from('junk'), /at least 10 bytes/],
    [png(2, 2, 0), /not a safetensors file/],
    [rawFrame('{"x":'), /not JSON/],
    [rawFrame([]), /must be a JSON object/],
    [rawFrame({ __metadata__: { seed: 1 } }), /"seed" in __metadata__ must be a string/],
    [rawFrame({ x: { ...u8([1], 0, 2), dtype: 'F8_E4M3' } }, 2), /"F8_E4M3"/],
    [rawFrame({ x: u8([-1], 0, 0) }), /needs a shape/],
    [
      Buffer.from(
        Buffer.from(rawFrame({ x: u8([-7], 0, 0) }))
          .toString('latin1')
          .replace('-7', '-0'),
        'latin1',
      ),
      /needs a shape/,
    ],
    [rawFrame({ x: u8([0, 2 ** 40, 2 ** 40], 0, 0) }), /needs a shape/],
    [rawFrame({ x: u8([2], 0, 3) }, 3), /takes 2 bytes, but spans 3/],
    [rawFrame({ x: u8([2], 0, 2) }, 1), /cut short/],
    [rawFrame({ x: u8([2], 0, 2) }, 3), /1 bytes after/],
    [rawFrame({ x: u8([2], 0, 2), y: u8([2], 1, 3) }, 3), /back to back/],
    [rawFrame({ x: u8([], 0, 1) }, 1), /first axis must be the batch/],
    [rawFrame({ x: u8([2 ** 40, 0], 0, 0) }), /batch_size of 4/],
    [rawFrame({ 'x/0': u8([1], 0, 1), 'x/2': u8([1], 1, 2) }, 2), /lacks "x\/1"/],
    [rawFrame({ 'x/0': u8([1], 0, 1), x: u8([1], 1, 2) }, 2), /both stacked and ragged/],
  ];
  for (const [bytes, message] of cases) t.throws(() => batchesOf(decodeFrame(bytes), 4), message);
  t.throws(() => decodeFrame(frameOf([filled([1])]), 16), { code: 'too_large' });
});

t.test('samples come in their own order, stacked or ragged', async (t) => {
  const frame = encodeFrame([
    ['r/1', filled([1], 2)],
    ['s', { ...file(Uint8Array.of(1, 2, 3, 4)), shape: [2, 2] }],
    ['r/0', filled([2], 1)],
  ]);
  const batches = batchesOf(decodeFrame(frame));
  t.same(batches.get('r')?.map(valuesOf).map(String), ['1,1', '2']);
  t.same(batches.get('s')?.map(valuesOf).map(String), ['1,2', '3,4']);
  t.same([looksLikeFrame(frame), looksLikeFrame(png(1, 1, 0))], [true, false]);
});

t.test('float16 is read exactly', async (t) => {
  const data = new Uint8Array(Uint16Array.of(0x3c00, 0xc100, 0x0001, 0x7bff, 0x7c00).buffer);
  t.same(valuesOf({ dtype: 'float16', shape: [5], data }), [1, -2.5, 2 ** -24, 65504, Infinity]);
});
