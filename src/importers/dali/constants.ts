import type { ArgumentSchema, DType } from '../../addon/types.js';
import { parseConstant } from '../../engine/spec/constants.js';
import { Problem } from '../../errors.js';
import { elementCount } from '../../frames/tensor.js';
import { Place } from '../../place.js';
import { DATA_TYPES } from './enums.js';
import type { Op, Value } from './messages.js';

/** Larger ones stay nodes, or each of their readers would get a copy. */
const MOST_INLINED = 256;
const MAX_RANK = 8;

/** What a `Constant` operator holds, where a spec can write it in place. Only then do its readers fuse. */
export interface Literal {
  dtype: DType;
  shape: number[];
  values: number[];
}

export function numbersIn(value: Value | undefined): number[] {
  return (Array.isArray(value) ? value : [value]).filter((item) => typeof item === 'number');
}

function nested(values: number[], [extent, ...rest]: number[]): unknown {
  if (extent === undefined) return values[0];
  const size = values.length / extent;
  return Array.from({ length: extent }, (_, row) => nested(values.slice(row * size, (row + 1) * size), rest));
}

/** DALI holds every real constant in float32, whatever type it then takes. */
export function asInput({ dtype, shape, values }: Literal): { value: unknown; dtype: DType } {
  return { value: nested(dtype === 'float64' ? values.map(Math.fround) : values, shape), dtype };
}

/** Undefined where the argument would lose the literal's shape. */
export function asArgument({ shape, values }: Literal, { list, perSample }: ArgumentSchema): Value | undefined {
  if (perSample && shape.length > Number(list)) return undefined;
  return values.length === 1 && !(list && shape.length > 0) ? values[0] : values;
}

export function literalOf({ args }: Op): Literal | undefined {
  const values = numbersIn(args.get('fdata') ?? args.get('idata'));
  const shape = args.has('shape') ? numbersIn(args.get('shape')) : [values.length];
  const [type] = numbersIn(args.get('dtype'));
  // Beyond the element types come the enums, whose values are integers.
  const dtype = DATA_TYPES[type ?? -1] ?? (args.has('fdata') ? 'float32' : 'int32');
  const isShape = shape.length <= MAX_RANK && shape.every((extent) => Number.isInteger(extent) && extent > 0);
  if (args.get('layout') || !isShape || values.length !== elementCount(shape)) return undefined;
  if (values.length > MOST_INLINED) return undefined;
  try {
    parseConstant(asInput({ dtype, shape, values }), new Place());
    return { dtype, shape, values };
  } catch (error) {
    // The operator converts what does not fit its type.
    if (error instanceof Problem) return undefined;
    throw error;
  }
}
