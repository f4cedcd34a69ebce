import assert from 'node:assert/strict';
import { deflateSync, gzipSync } from 'node:zlib';
import fc from 'fast-check';
import t from 'tap';
import { elementReader, elementCount } from '../../src/frames/tensor.js';
import { ReaderArguments } from '../../src/readers/arguments.js';
import { tfrecordReader } from '../../src/readers/formats/tfrecord/reader.js';
import { delimited, featureEntry, recordHeader, recordOf, tfrecordOf, varint } from '../support/tfrecord.js';
import { mutationsOf, noise, type Seen, shardRig } from './byte-stream-rig.js';

const { readBothWays, readFromEverywhere } = shardRig(t, { 'host-memory-limit': String(64 * 2 ** 20) });
const load = (features: object) => tfrecordReader.load(new ReaderArguments({ features }));
const detection = await load({
  image: { dtype: 'string' },
  label: { dtype: 'int64', shape: [], default: -1 },
  boxes: { dtype: 'float32', shape: [-1, 2], default: [] },
});

/** The shape and the elements of each output. */
const outputsOf = (entry?: Seen) =>
  entry?.values?.map((tensor) => {
    const read = elementReader(tensor);
    return [tensor.shape, Array.from({ length: elementCount(tensor.shape) }, (_, index) => read(index))];
  });

const readOne = async (features: object, bytes: Buffer) => (await readBothWays(await load(features), bytes)).entries[0];

const images = Array.from({ length: 9 }, (_, index) => noise(index ** 3 * 20, index));
const records = images.map((image, index) => tfrecordOf([{ boxes: [index, 1], image: [image], label: [7n] }]));
const shard = Buffer.concat(records);

t.test('outputs follow the features, with their shapes and defaults', async (t) => {
  const bytes = tfrecordOf([
    { boxes: [1, 2, 3, 0.5], other: [1n], label: [5n], image: [Buffer.of(1, 2)] },
    { image: [], label: [] },
  ]);
  const { entries } = await readBothWays(detection, bytes);
  t.strictSame(
    entries.map(({ name }) => name),
    ['0', '1'],
  );
  // prettier-ignore
  t.strictSame(entries.map(outputsOf), [
    [[[2], [1, 2]], [[], [5n]], [[2, 2], [1, 2, 3, 0.5]]],
    [[[0], []], [[], [-1n]], [[0, 2], []]],
  ]);
  const defaults = {
    a: { dtype: 'float32', shape: [3], default: 2 },
    b: { dtype: 'int64', shape: [2, 1], default: [[1], [2]] },
    c: { dtype: 'string', default: 'é' },
  };
  // prettier-ignore
  t.strictSame(outputsOf(await readOne(defaults, bytes)), [[[3], [2, 2, 2]], [[2, 1], [1n, 2n]], [[2], [195, 169]]]);
});

t.test('integers of every width, in a list too long for the heap', async (t) => {
  const powers = Array.from({ length: 63 }, (_, power) => 2n ** BigInt(power));
  const ids = powers.flatMap((value) => [value, value - 1n, -value, 2n * value - 1n, -2n * value]);
  t.strictSame(outputsOf(await readOne({ ids: { dtype: 'int64' } }, tfrecordOf([{ ids }]))), [[[315], ids]]);
});

t.test('unpacked and merged lists, repeated names and unknown fields', async (t) => {
  const unknown = Buffer.of(0x48, 0x81, 1, 0x51, 1, 2, 3, 4, 5, 6, 7, 8, 0x5b, 0x0a, 1, 0, 0x5c, 0x65, 1, 2, 3, 4);
  const float = (value: number) => Buffer.of(0x0d, ...new Uint8Array(Float32Array.of(value).buffer));
  const integers = delimited(3, Buffer.of(8), varint(-3), unknown, delimited(1, varint(300), varint(4)));
  const example = Buffer.concat([
    delimited(1, featureEntry('n', delimited(3, Buffer.of(8, 9))), unknown),
    unknown,
    delimited(1, featureEntry('n', delimited(2, float(1)), integers, unknown, delimited(3, Buffer.of(8, 5)))),
    delimited(1, featureEntry('f', delimited(2, float(1.5), float(-2)))),
  ]);
  const entry = await readOne({ n: { dtype: 'int64' }, f: { dtype: 'float32' } }, recordOf(example));
  // prettier-ignore
  t.strictSame(outputsOf(entry), [[[4], [-3n, 300n, 4n, 5n]], [[2], [1.5, -2]]]);
});

t.test('a bad record fails alone', async (t) => {
  const good = records[1] as Buffer;
  const image = [Buffer.of(1)];
  const cases: [Buffer, RegExp][] = [
    [Buffer.from(good).fill(1, 40, 44), /^corrupt_file: "shard-\d+" has a record at offset 0 whose data fails/],
    [recordOf(Buffer.of(0x0a, 9, 1)), /^invalid_sample: .* no valid tf.train.Example/],
    [tfrecordOf([{ img: image, id: [1n] }]), /lacks the feature "image".* Its features: "img", "id"\.$/],
    [tfrecordOf([{ image: [...image, ...image] }]), /"image" has 2 strings, but an output holds one/],
    [tfrecordOf([{ image, label: [1] }]), /"label" is float32, but int64 was asked for/],
    [tfrecordOf([{ image, boxes: [1, 2, 3] }]), /"boxes" has 3 values, which do not fit the shape \[-1,2\]/],
    [Buffer.concat([recordHeader(2n ** 25n), Buffer.alloc(2 ** 25 + 4)]), /^too_large: "shard-\d+"/],
  ];
  for (const [bad, error] of cases) {
    const { entries } = await readBothWays(detection, Buffer.concat([bad, good]));
    t.match(entries, [{ error }, { name: '1', values: Array }]);
  }
  t.match(await readOne({ x: { dtype: 'int64', shape: [2 ** 40], default: 0 } }, good), { error: /^too_large/ });
});

t.test('a bad length or a cut ends the file', async (t) => {
  const cases: [Buffer, string][] = [
    [noise(40), `at offset ${shard.length} whose length fails its checksum`],
    [noise(5), `ends in the record at offset ${shard.length}`],
    [recordHeader(2n ** 64n - 1n), `ends in the record at offset ${shard.length}`],
    [shard.subarray(0, 20), `ends in the record at offset ${shard.length}`],
  ];
  for (const [rest, message] of cases) {
    const { entries, thrown } = await readBothWays(detection, Buffer.concat([shard, rest]));
    t.match([entries.length, thrown], [records.length, { code: 'corrupt_file', message }]);
  }
});

t.test('plain, GZIP and ZLIB, empty or reopened at every record', async (t) => {
  for (const pack of [(bytes: Buffer) => bytes, gzipSync, deflateSync]) {
    const { entries, thrown } = await readFromEverywhere(detection, pack(shard));
    t.strictSame([entries.map(({ values }) => values?.[0]?.data), thrown], [images, undefined]);
    t.strictSame(await readBothWays(detection, pack(Buffer.alloc(0))), { entries: [], offsets: [0] });
  }
});

t.test('joined GZIP files are read whole, and joined ZLIB files are reported', async (t) => {
  const twice = (bytes: Buffer) => readBothWays(detection, Buffer.concat([bytes, bytes]));
  t.equal((await twice(gzipSync(shard))).entries.length, 2 * images.length);
  t.match((await twice(deflateSync(shard))).thrown?.message, /data follows its end/);
});

t.test('a length that looks like a magic number is still a length', async (t) => {
  for (const length of [0x9c78, 0x088b1f]) {
    const { entries, thrown } = await readBothWays(detection, recordOf(Buffer.alloc(length)));
    t.strictSame([entries.length, thrown], [1, undefined]);
  }
});

t.test('a list of features gives its outputs in order, whatever their names', async (t) => {
  const features = ['10', 'b', '0'].map((name) => ({ name, dtype: 'int64' }));
  const entry = await readOne(features, tfrecordOf([{ 0: [1n], 10: [2n], b: [3n] }]));
  t.strictSame(
    entry?.values?.map(({ data }) => data[0]),
    [2, 3, 1],
  );
});

t.test('features that cannot work are refused', async (t) => {
  const count = (features: object) => tfrecordReader.countOutputs(new ReaderArguments({ features }));
  t.equal(count({ 7: { dtype: 'string', shape: [1] } }), 1);
  const cases: [object, RegExp][] = [
    [{}, /at least one/],
    [{ a: { dtype: 'string' }, 7: { dtype: 'string' } }, /"7", a key that loses its place.* Give a list/],
    [[], /at least one/],
    [[{ dtype: 'string' }], /"name" of each item, but item 0 has nothing/],
    [['a', 'a'].map((name) => ({ name, dtype: 'string' })), /"a" twice/],
    [{ a: 'string' }, /must be an object/],
    [{ a: { dtype: 'int32' } }, /dtype must be/],
    [{ a: { dtype: 'int64', size: 1 } }, /not "size"/],
    [{ a: { dtype: 'int64', shape: [-1, -1] } }, /shape must be/],
    [{ a: { dtype: 'int64', shape: [-1, 0] } }, /shape must be/],
    [{ a: { dtype: 'string', shape: [2] } }, /several strings/],
    [{ a: { dtype: 'int64', default: 0.5 } }, /default/],
    [{ a: { dtype: 'int64', shape: [3], default: [1, 2] } }, /default/],
  ];
  for (const [features, message] of cases) t.throws(() => count(features), { argument: 'features', message });
});

t.test('mutations give only data errors, and skipping agrees', async (t) => {
  const files = fc.oneof(...[shard, gzipSync(shard), deflateSync(shard)].map(mutationsOf));
  const property = fc.asyncProperty(files, async (bytes) => void (await readBothWays(detection, bytes)));
  await t.resolves(fc.assert(property, { seed: 1, numRuns: 200 }));

  const examples = fc.sample(mutationsOf((records[0] as Buffer).subarray(12, -4)), { seed: 1, numRuns: 5000 });
  const { entries, thrown } = await readBothWays(detection, Buffer.concat(examples.map(recordOf)));
  assert.ifError(thrown);
  t.equal(entries.length, examples.length);
});
