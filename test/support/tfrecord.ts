/** Strings, int64s or floats. */
export type FeatureValues = Uint8Array[] | bigint[] | number[];

const CRC_TABLE = Uint32Array.from({ length: 256 }, (_, crc) => {
  for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0x82f63b78 : 0);
  return crc;
});

/** The bytes, and then their masked CRC-32C. */
export function withChecksum(bytes: Uint8Array): Buffer {
  const crc = ~bytes.reduce((state, byte) => (state >>> 8) ^ (CRC_TABLE[(state ^ byte) & 0xff] ?? 0), -1);
  const framed = Buffer.concat([bytes], bytes.length + 4);
  framed.writeUInt32LE((((crc >>> 15) | (crc << 17)) + 0xa282ead8) >>> 0, bytes.length);
  return framed;
}

export function varint(value: bigint | number): Buffer {
  const bytes: number[] = [];
  let rest = BigInt.asUintN(64, BigInt(value));
  for (; rest > 127n; rest >>= 7n) bytes.push(Number(rest & 127n) | 128);
  return Buffer.of(...bytes, Number(rest));
}

/** A protobuf field that holds a string or a message. */
export function delimited(number: number, ...parts: Uint8Array[]): Buffer {
  const body = Buffer.concat(parts);
  return Buffer.concat([varint(number * 8 + 2), varint(body.length), body]);
}

/** An empty array gives a Feature with no list. */
function featureOf(values: FeatureValues): Buffer {
  if (values.length === 0) return Buffer.alloc(0);
  if (typeof values[0] === 'bigint') return delimited(3, delimited(1, Buffer.concat((values as bigint[]).map(varint))));
  if (typeof values[0] === 'number') {
    return delimited(2, delimited(1, new Uint8Array(Float32Array.from(values as number[]).buffer)));
  }
  return delimited(1, ...(values as Uint8Array[]).map((value) => delimited(1, value)));
}

/** An entry of an Example's map, from the fields of its Feature. */
export const featureEntry = (name: string, ...fields: Uint8Array[]) =>
  delimited(1, delimited(1, Buffer.from(name)), delimited(2, ...fields));

export const recordHeader = (length: bigint) => withChecksum(new Uint8Array(BigUint64Array.of(length).buffer));

export const recordOf = (data: Uint8Array) => Buffer.concat([recordHeader(BigInt(data.length)), withChecksum(data)]);

export function tfrecordOf(examples: Record<string, FeatureValues>[]): Buffer {
  const entriesOf = (example: Record<string, FeatureValues>) =>
    Object.entries(example).map(([name, values]) => featureEntry(name, featureOf(values)));
  return Buffer.concat(examples.map((example) => recordOf(delimited(1, ...entriesOf(example)))));
}
