// Finds the value lists of a tf.train.Example, which maps names to lists of strings, floats or integers.
import { MAX_LISTED, quote, someOf } from '../../../errors/wording.js';
import { byteLengthOf, dtypes, elementCount, type Tensor, tensorOfBytes } from '../../../frames/tensor.js';
import { type Feature, type FeatureType, shapeFor } from './features.js';

// Steps through Protocol Buffers' wire format in place, so that a record's values stay in pool memory.

const VARINT = 0;
const DELIMITED = 2;
const FIXED32 = 5;
const FIXED64 = 1;
const GROUP_START = 3;
const GROUP_END = 4;
const LONGEST_VARINT = 10;

export class MalformedMessage extends Error {}

/** Where the varint at `at` ends. */
function varintEnd(bytes: Uint8Array, at: number, limit: number): number {
  const last = Math.min(limit, at + LONGEST_VARINT);
  while (at < last) if ((bytes[at++] as number) < 0x80) return at;
  throw new MalformedMessage();
}

/** Writes the varint from `start` to `end` as a little-endian int64. */
function writeVarint(bytes: Uint8Array, start: number, end: number, into: Buffer, at: number): void {
  let low = 0;
  let high = 0;
  for (let shift = 0; start < end; shift += 7) {
    const bits = (bytes[start++] as number) & 0x7f;
    if (shift < 32) low |= bits << shift;
    if (shift >= 28) high |= shift === 28 ? bits >>> 4 : bits << (shift - 32);
  }
  into.writeInt32LE(low, at);
  into.writeInt32LE(high, at + 4);
}

/** Steps through the fields of a message. The current one's value lies from `start` to `end`. */
class Fields {
  number = 0;
  type = 0;
  end: number;

  constructor(
    readonly bytes: Uint8Array,
    public start = 0,
    private readonly limit = bytes.length,
  ) {
    this.end = start;
  }

  /** False at the end. Groups, which only an unknown field can be, are passed over. */
  next(): boolean {
    let depth = 0;
    while (this.end < this.limit && depth >= 0) {
      this.readField();
      if (this.type === GROUP_START) depth++;
      else if (this.type === GROUP_END) depth--;
      else if (depth === 0) return true;
    }
    if (depth !== 0) throw new MalformedMessage();
    return false;
  }

  /** Moves to the next string or message that has this number. */
  nextDelimited(number: number): boolean {
    while (this.next()) if (this.number === number && this.type === DELIMITED) return true;
    return false;
  }

  /** The fields of the current value. */
  inner(): Fields {
    return new Fields(this.bytes, this.start, this.end);
  }

  private readField(): void {
    const tag = this.readVarint();
    const type = (this.type = tag & 7);
    this.number = tag >>> 3;
    if (this.number === 0 || tag >= 2 ** 32 || type > FIXED32) throw new MalformedMessage();
    const length = type === DELIMITED ? this.readVarint() : type === FIXED32 ? 4 : type === FIXED64 ? 8 : 0;
    this.start = this.end;
    this.end = type === VARINT ? varintEnd(this.bytes, this.start, this.limit) : this.start + length;
    if (this.end > this.limit) throw new MalformedMessage();
  }

  private readVarint(): number {
    const start = this.end;
    this.end = varintEnd(this.bytes, start, this.limit);
    let value = 0;
    for (let at = this.end - 1; at >= start; at--) value = value * 128 + ((this.bytes[at] as number) & 0x7f);
    return value;
  }
}

/** What is wrong with one record. The message completes "has a record at offset N". */
export class RecordFault extends Error {}

/** By the field numbers of a Feature. */
const LIST_TYPES = [undefined, 'string', 'float32', 'int64'] as const;

interface ValueList {
  /** Undefined for a feature that holds no list. */
  dtype: FeatureType | undefined;
  count: number;
  /** The Feature's fields from the list on, since protobuf merges any more of its type into it. */
  start: number;
  end: number;
  /** The first string, or the first run of floats. */
  first: Uint8Array | undefined;
}

/** `visit` gets the range of each name, and the fields of its Feature. */
function eachFeature(record: Uint8Array, visit: (start: number, end: number, feature: Fields) => void): void {
  for (const example = new Fields(record); example.nextDelimited(1);) {
    for (const entries = example.inner(); entries.nextDelimited(1);) {
      let start = 0;
      let end = 0;
      let feature: Fields | undefined;
      for (const entry = entries.inner(); entry.next();) {
        if (entry.type !== DELIMITED) continue;
        if (entry.number === 1) ({ start, end } = entry);
        else if (entry.number === 2) feature = entry.inner();
      }
      visit(start, end, feature ?? new Fields(record, 0, 0));
    }
  }
}

/** Moves to the next field that holds one value, or a packed run of them. */
function nextRun(values: Fields, dtype: FeatureType): boolean {
  const unpacked = dtype === 'int64' ? VARINT : dtype === 'float32' ? FIXED32 : DELIMITED;
  while (values.next()) if (values.number === 1 && (values.type === DELIMITED || values.type === unpacked)) return true;
  return false;
}

function countInRun({ bytes, start, end }: Fields, dtype: FeatureType): number {
  if (dtype === 'string') return 1;
  if (dtype === 'float32') {
    if ((end - start) % 4 !== 0) throw new RecordFault('whose list of floats is cut short');
    return (end - start) / 4;
  }
  let count = 0;
  for (let at = start; at < end; at = varintEnd(bytes, at, end)) count++;
  return count;
}

function valueListOf(feature: Fields): ValueList {
  let list: ValueList = { dtype: undefined, count: 0, start: 0, end: 0, first: undefined };
  for (let start = feature.end; feature.next(); start = feature.end) {
    const dtype = LIST_TYPES[feature.number];
    if (!dtype || feature.type !== DELIMITED) continue;
    if (dtype !== list.dtype) list = { dtype, count: 0, start, end: 0, first: undefined };
    list.end = feature.end;
    for (const values = feature.inner(); nextRun(values, dtype);) {
      list.count += countInRun(values, dtype);
      if (dtype !== 'int64') list.first ??= values.bytes.subarray(values.start, values.end);
    }
  }
  return list;
}

function matches(record: Uint8Array, start: number, name: Uint8Array): boolean {
  for (let index = 0; index < name.length; index++) if (record[start + index] !== name[index]) return false;
  return true;
}

/** The list of each of `names`, where the record has it. As in any map, the last of a name holds. */
export function findLists(record: Uint8Array, names: Uint8Array[]): (ValueList | undefined)[] {
  const lists = new Array<ValueList | undefined>(names.length);
  eachFeature(record, (start, end, feature) => {
    const index = names.findIndex((name) => name.length === end - start && matches(record, start, name));
    if (index >= 0) lists[index] = valueListOf(feature);
  });
  return lists;
}

/** For messages: the first `most` names, with long ones cut. */
function namesIn(record: Uint8Array, most: number): string[] {
  const names: string[] = [];
  eachFeature(record, (start, end) => {
    if (names.length < most) names.push(Buffer.from(record.subarray(start, Math.min(end, start + 200))).toString());
  });
  return names;
}

/** Writes a list of numbers densely. */
function writeList(record: Uint8Array, list: ValueList, into: Buffer): void {
  const { dtype } = list;
  if (!dtype) return;
  let filled = 0;
  for (const feature = new Fields(record, list.start, list.end); feature.nextDelimited(LIST_TYPES.indexOf(dtype));) {
    for (const values = feature.inner(); nextRun(values, dtype);) {
      if (dtype === 'float32') {
        into.set(record.subarray(values.start, values.end), filled);
        filled += values.end - values.start;
        continue;
      }
      for (let at = values.start; at < values.end; filled += 8) {
        const end = varintEnd(record, at, values.end);
        writeVarint(record, at, end, into, filled);
        at = end;
      }
    }
  }
}

/** An output whose bytes have yet to be given room and written. */
export interface Unwritten extends Omit<Tensor, 'data'> {
  byteLength: number;
  write(into: Buffer): void;
}

function defaultOf({ dtype, shape }: Feature, data: Uint8Array): Tensor | Unwritten {
  if (dtype === 'string') return tensorOfBytes(data);
  const whole = shapeFor(shape, data.length / dtypes[dtype].size);
  if (whole) return { dtype, shape: whole, data };
  const byteLength = elementCount(shape) * data.length;
  return { dtype, shape: [...shape], byteLength, write: (into) => into.fill(data) };
}

function missing(record: Uint8Array, name: string): RecordFault {
  const known = someOf(namesIn(record, MAX_LISTED + 1));
  return new RecordFault(`that lacks the feature ${quote(name)}, which has no default. Its features: ${known}`);
}

/** What a feature gives for a record: a view, where the record has the bytes as they are needed. */
export function outputOf(record: Uint8Array, feature: Feature, list: ValueList | undefined): Tensor | Unwritten {
  const { name, dtype, fallback } = feature;
  if (fallback && !list?.dtype) return defaultOf(feature, fallback);
  if (!list) throw missing(record, name);
  if (list.dtype && list.dtype !== dtype) {
    throw new RecordFault(`whose feature ${quote(name)} is ${list.dtype}, but ${dtype} was asked for`);
  }
  if (dtype === 'string') {
    if (list.count <= 1) return tensorOfBytes(list.first ?? record.subarray(0, 0));
    throw new RecordFault(`whose feature ${quote(name)} has ${list.count} strings, but an output holds one`);
  }
  const shape = shapeFor(feature.shape, list.count);
  if (!shape) {
    const misfit = `has ${list.count} values, which do not fit the shape ${quote(feature.shape)}`;
    throw new RecordFault(`whose feature ${quote(name)} ${misfit}`);
  }
  const byteLength = byteLengthOf(dtype, shape);
  if (list.first?.length === byteLength) return { dtype, shape, data: list.first };
  return { dtype, shape, byteLength, write: (into) => writeList(record, list, into) };
}
