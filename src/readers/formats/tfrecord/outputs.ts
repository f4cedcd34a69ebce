import { byteLengthOf, dtypes, elementCount, type Tensor, tensorOfBytes } from '../../../frames/tensor.js';
import { MAX_LISTED, quote, someOf } from '../../../wording.js';
import { namesIn, RecordFault, type ValueList, writeList } from './example.js';
import { type Feature, shapeFor } from './features.js';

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
  if (dtype === 'string') return tensorOfBytes(list.first ?? record.subarray(0, 0));
  const shape = shapeFor(feature.shape, list.count);
  if (!shape) {
    const misfit = `has ${list.count} values, which do not fit the shape ${quote(feature.shape)}`;
    throw new RecordFault(`whose feature ${quote(name)} ${misfit}`);
  }
  const byteLength = byteLengthOf(dtype, shape);
  if (list.first?.length === byteLength) return { dtype, shape, data: list.first };
  return { dtype, shape, byteLength, write: (into) => writeList(record, list, into) };
}
