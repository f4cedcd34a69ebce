import { type DType, dtypes } from '../../../frames/tensor.js';
import { quote, someOf, suggest } from '../../../wording.js';
import { countOf, ensure } from './damage.js';
import { ParquetTypes } from './hyparquet.js';
import { convertedTypeOf, type Leaf } from './schema.js';
import { asStruct, type Struct } from './thrift.js';

/** A leaf that was asked for, and the tensors that it gives. */
export interface Column extends Pick<Leaf, 'index' | 'maxDefinition' | 'lists'> {
  name: string;
  physical: (typeof ParquetTypes)[number];
  dtype: DType;
  /** Whether a value is a string of bytes, which takes an axis of its own. */
  binary: boolean;
  /** The bytes that a value is stored in; 0 where that varies. */
  stride: number;
  /** How many of those matter: an int8 is stored in four. */
  width: number;
}

/** Why a column cannot be read. `what` completes a sentence that begins with the file's name. */
export class ColumnRefusal {
  constructor(
    readonly what: string,
    readonly suggestion?: string,
  ) {}
}

const nameOf = (leaf: Leaf) => leaf.path.join('.');

const listed = (leaves: Leaf[]) => someOf(leaves.map(nameOf));

function integerType(element: Struct, logical: Struct, storedBits: number): DType {
  const converted = /^(U?)INT_(\d+)$/.exec(convertedTypeOf(element) ?? '');
  const stated = logical.field_10 === undefined ? undefined : asStruct(logical.field_10, 'an integer type');
  const bits = Number(stated?.field_1 ?? converted?.[2] ?? storedBits);
  const unsigned = stated ? stated.field_2 === false : converted?.[1] === 'U';
  ensure([8, 16, 32, 64].includes(bits) && bits <= storedBits, 'an integer type has an impossible width');
  return `${unsigned ? 'u' : ''}int${bits}` as DType;
}

function describe(name: string, { element, index, maxDefinition, lists }: Leaf): Column | ColumnRefusal {
  const physical = ParquetTypes[Number(element.field_1)];
  ensure(physical, 'a column has an unknown type');
  const logical = asStruct(element.field_10 ?? {}, 'a logical type');
  const refuse = (type: string, instead: string) =>
    new ColumnRefusal(`has column ${quote(name)} as ${type}, which is not supported. Write it as ${instead}`);
  if (convertedTypeOf(element) === 'DECIMAL' || logical.field_5) return refuse('DECIMAL', 'a float or an integer');

  const place = { name, physical, index, maxDefinition, lists };
  const numbers = (dtype: DType, stride: number) => ({
    ...place,
    dtype,
    binary: false,
    stride,
    width: dtypes[dtype].size,
  });
  const binaries = (stride: number): Column => ({ ...place, dtype: 'uint8', binary: true, stride, width: stride });
  switch (physical) {
    case 'BOOLEAN':
      return numbers('bool', 1);
    case 'INT32':
      return numbers(integerType(element, logical, 32), 4);
    case 'INT64':
      return numbers(integerType(element, logical, 64), 8);
    case 'FLOAT':
      return numbers('float32', 4);
    case 'DOUBLE':
      return numbers('float64', 8);
    case 'INT96':
      return refuse('INT96', 'a 64-bit timestamp');
    case 'BYTE_ARRAY':
      return binaries(0);
    case 'FIXED_LEN_BYTE_ARRAY': {
      const length = countOf(element.field_2, 'a fixed length');
      ensure(length > 0, 'a fixed length is 0');
      return logical.field_15 && length === 2 ? numbers('float16', 2) : binaries(length);
    }
  }
}

export function findColumn(name: string, leaves: Leaf[]): Column | ColumnRefusal {
  // A column whose own name holds the dot comes before a struct's field.
  const [leaf] = leaves.filter((each) => nameOf(each) === name).sort((a, b) => a.path.length - b.path.length);
  if (leaf) return describe(name, leaf);

  const inside = leaves.filter(({ path }) => path.some((_, end) => end > 0 && path.slice(0, end).join('.') === name));
  if (inside[0]) {
    return new ColumnRefusal(`has ${quote(name)} as a struct. Name its fields: ${listed(inside)}`, nameOf(inside[0]));
  }
  const { hint, suggestion } = suggest(name, leaves.map(nameOf));
  const guess = suggestion === undefined ? '' : ` ${hint}`;
  return new ColumnRefusal(`has no column ${quote(name)}.${guess} Its columns: ${listed(leaves)}`, suggestion);
}
