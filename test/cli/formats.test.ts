import { deepStrictEqual } from 'node:assert';
import { tmpdir } from 'node:os';
import fc from 'fast-check';
import t from 'tap';
import { packerFor } from '../../src/cli/run/formats/index.js';
import { OpenFile, type Row } from '../../src/cli/run/formats/packer.js';
import type { Output } from '../../src/cli/run/results.js';
import { batchesOf, decodeFrame } from '../../src/frames/frame.js';
import { byteLengthOf, type DType, dtypeNames, dtypes, type Tensor } from '../../src/frames/tensor.js';
import { runPyArrow, withoutPyArrow } from '../support/pyarrow.js';
import { range } from '../support/readers.js';
import { enter, write } from './rig.js';

enter(t);

async function packed(format: 'safetensors' | 'parquet', outputs: Output[], batches: Row[][], expected = 1) {
  const file = OpenFile.temporary(tmpdir());
  const packer = await packerFor(format, { file, outputs, expected, number: 0, scratch: tmpdir() });
  for (const rows of batches) packer.add(rows);
  packer.finish();
  packer.close?.();
  const bytes = file.read(new Uint8Array(file.length), 0);
  file.close();
  return bytes;
}

const tensorOf = (dtype: DType, shape: number[], first: number): Tensor => ({
  ...{ dtype, shape },
  data: new Uint8Array(byteLengthOf(dtype, shape)).map((_, at) => (first + at) % 251),
});

t.test('a safetensors file is whole and aligned, however wrong the guess of its header was', async (t) => {
  const output = fc.record({ dtype: fc.constantFrom(...dtypeNames), length: fc.nat(9), ragged: fc.boolean() });
  const keys = fc.array(fc.string({ unit: fc.constantFrom('k', 'é', '"'), maxLength: 90, size: 'max' }), {
    minLength: 1,
  });
  const property = fc.asyncProperty(
    fc.array(output, { minLength: 1, maxLength: 4 }),
    keys,
    fc.constantFrom(1, 7, 90_000),
    async (forms, keys, expected) => {
      const outputs = forms.map((form, at) => ({ ...form, name: `o${at}` }));
      const rows = keys.map((key, at) => ({
        key,
        tensors: new Map(
          outputs.map(({ name, dtype, length, ragged }) => [
            name,
            tensorOf(dtype, [ragged ? (length + at) % 10 : length], at),
          ]),
        ),
      }));
      const bytes = await packed('safetensors', outputs, [rows], expected);
      const frame = decodeFrame(bytes);
      deepStrictEqual(
        await packed(
          'safetensors',
          outputs,
          rows.map((row) => [row]),
          expected,
        ),
        bytes,
      );
      deepStrictEqual(JSON.parse(frame.metadata.keys ?? ''), keys);
      for (const { name } of outputs)
        deepStrictEqual(
          batchesOf(frame).get(name),
          rows.map(({ tensors }) => tensors.get(name)),
        );
      return [...frame.tensors.values()].every(({ dtype, data }) => data.byteOffset % dtypes[dtype].size === 0);
    },
  );
  await t.resolves(fc.assert(property, { seed: 1, numRuns: 60 }));
});

t.test('data of several megabytes survives a move either way', async (t) => {
  const tensor = tensorOf('uint8', [2_500_001], 0);
  for (const [key, expected] of [
    ['k'.repeat(999), 0],
    ['k', 90_000],
  ] as const) {
    const bytes = await packed(
      'safetensors',
      [{ name: 'a', ragged: false }],
      [[{ key, tensors: new Map([['a', tensor]]) }]],
      expected,
    );
    t.equal(Buffer.compare(decodeFrame(bytes).tensors.get('a')!.data, tensor.data), 0);
  }
});

t.test('PyArrow gets every type from Parquet, over several row groups', { skip: withoutPyArrow }, async (t) => {
  const ones = (dtype: DType, shape: number[]) => ({
    ...tensorOf(dtype, shape, 0),
    data: new Uint8Array(byteLengthOf(dtype, shape)).fill(0xc0),
  });
  const rows = range(3).map((at) => ({
    key: `k${at}`,
    tensors: new Map([
      ...dtypeNames.map((dtype) => [dtype, ones(dtype, [])] as const),
      ['list', ones('uint32', [at])],
      ['bytes', ones('uint8', [5e6])],
    ]),
  }));
  const outputs = [...rows[0]!.tensors.keys()].map((name) => ({ name, ragged: true }));
  write({ 'all.parquet': await packed('parquet', outputs, [rows]) });
  const script = `import struct, pyarrow.parquet as pq
file = pq.ParquetFile("all.parquet")
rows, raw = file.read().to_pylist(), b"\\xc0" * 8
codes = dict(zip("bool uint8 int8 uint16 int16 uint32 int32 uint64 int64 float16 float32 float64".split(), "?BbHhIiQqefd"))
print([name for name, code in codes.items() for row in rows if row[name] != struct.unpack_from(code, raw)[0]],
  rows[2]["bfloat16"], [row["list"] for row in rows], all(row["bytes"] == raw * 625000 for row in rows), file.num_row_groups)`;
  t.equal(await runPyArrow('-c', script), '[] -6.0 [[], [3233857728], [3233857728, 3233857728]] True 2\n');
});
