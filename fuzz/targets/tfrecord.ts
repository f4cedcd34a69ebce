import { deflateSync, gzipSync } from 'node:zlib';
import { ReaderArguments } from '#src/readers/arguments.js';
import { tfrecordReader } from '#src/readers/formats/tfrecord/reader.js';
import { delimited, featureEntry, recordOf, tfrecordOf, withChecksum } from '../../test/support/tfrecord.js';
import { bounded, seedOf, split } from '../support/checks.js';
import { checkShard, INFLATION } from '../support/shards.js';

const formats = await Promise.all(
  [
    { s: { dtype: 'string' }, i: { dtype: 'int64' }, f: { dtype: 'float32', shape: [-1, 2] } },
    {
      s: { dtype: 'string', default: '' },
      i: { dtype: 'int64', shape: [3], default: 7 },
      f: { dtype: 'float32', default: [1] },
    },
  ].map((features) => tfrecordReader.load(new ReaderArguments({ features }))),
);

/** A one-byte varint becomes an int64. */
const WIDENING = 8;

function repairChecksums(file: Buffer): Buffer {
  for (let at = 0, length; at + 12 <= file.length; at += 16 + length) {
    withChecksum(file.subarray(at, at + 8)).copy(file, at);
    length = Number(file.readBigUInt64LE(at));
    if (at + 16 + length <= file.length) withChecksum(file.subarray(at + 12, at + 12 + length)).copy(file, at + 12);
  }
  return file;
}

export const fuzz = bounded((input) => {
  const { choices, file } = split(input);
  const [repairs, isOneExample, compresses, knowsOffset, hasDefaults] = choices;
  // Twice, so that resuming reads it again and shows any byte that was left unwritten.
  const plain = isOneExample ? Buffer.concat([recordOf(file), recordOf(file)]) : repairs ? repairChecksums(file) : file;
  const bytes = compresses ? deflateSync(plain, { level: 1 }) : plain;
  const mayInflate = compresses || !(repairs || isOneExample) || bytes[0] === 0x1f;
  return checkShard(formats[Number(hasDefaults)]!, bytes, WIDENING * (mayInflate ? INFLATION : 1), knowsOffset);
});

export const words = ['\n\x01s', '\n\x01i', '\n\x01f', '\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01'];

export function seeds() {
  const example = { s: [Buffer.from('abc'), Buffer.from('d')], i: [1n, -1n, 2n ** 40n], f: [0.5, 2] };
  const file = tfrecordOf([example, { ...example, i: [] }, { other: [1n] }]);
  const examples = [example, { ...example, i: Array<bigint>(300).fill(1n) }].map((each) => tfrecordOf([each]));
  // Lists that are unpacked, and that come in parts for protobuf to merge.
  const [integer, float] = [delimited(3, Buffer.of(8, 5)), delimited(2, Buffer.of(13, 0, 0, 0, 64))];
  const merged = delimited(1, featureEntry('i', integer, integer, integer), featureEntry('f', float, float));
  return [
    seedOf(18, merged),
    ...[1, 5, 9, 17].map((bits) => seedOf(bits, file)),
    ...examples.flatMap((record) => [2, 18].map((bits) => seedOf(bits, record.subarray(12, -4)))),
    ...[gzipSync, deflateSync].map((compress) => seedOf(0, compress(file))),
  ];
}
