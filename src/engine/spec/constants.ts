import { isDeepStrictEqual } from 'node:util';
import type { Constant, DType } from '../../addon/types.js';
import { dtypeNames, dtypes } from '../../frames/tensor.js';
import type { Place } from '../../place.js';
import { isRecord } from '../../records.js';
import { quote } from '../../wording.js';

const DTYPE_ALIASES = new Map([
  ['float', 'float32'],
  ['double', 'float64'],
  ['half', 'float16'],
]);

function shapeOf(value: unknown, place: Place): number[] {
  if (typeof value === 'boolean' || Number.isFinite(value)) return [];
  if (!Array.isArray(value)) {
    throw place.fault(
      `An input is a node's id, a number, or {"value": …, "dtype": …} of numbers, not ${quote(value)}.`,
    );
  }
  const [first = [], ...rest] = value.map((item, index) => shapeOf(item, place.at(index)));
  if (rest.some((shape) => !isDeepStrictEqual(shape, first))) {
    throw place.fault('The rows of a constant must have the same length.');
  }
  return [value.length, ...first];
}

function fits(value: number, dtype: DType): boolean {
  if (dtype === 'bool') return value === 0 || value === 1;
  if (dtype === 'float16') return Math.abs(value) <= 65504;
  if (dtype === 'float32') return Number.isFinite(Math.fround(value));
  if (dtype === 'float64') return true;
  const span = 2 ** (8 * dtypes[dtype].size);
  const min = dtype.startsWith('u') ? 0 : -span / 2;
  return Number.isSafeInteger(value) && value >= min && value < min + span;
}

function inferDtype(items: (number | boolean)[]): DType {
  if (items.length > 0 && items.every((item) => typeof item === 'boolean')) return 'bool';
  return (['int32', 'int64'] as const).find((dtype) => items.every((item) => fits(Number(item), dtype))) ?? 'float32';
}

function parseDtype(given: unknown, place: Place): DType {
  const word = typeof given === 'string' ? given.toLowerCase() : '';
  const dtype = dtypeNames.find((name) => name === (DTYPE_ALIASES.get(word) ?? word));
  if (dtype === undefined) throw place.unknown(`There is no dtype ${quote(given)}.`, word, dtypeNames);
  return dtype;
}

/** A bare number or array, or `{value, dtype?}`. */
export function parseConstant(input: unknown, place: Place): Constant {
  const { value, dtype: givenDtype, ...others } = isRecord(input) ? input : { value: input, dtype: undefined };
  const [stray] = Object.keys(others);
  if (stray === 'from') throw place.fault(`Name an input's node by its id alone: ${quote(others.from)}.`);
  if (stray !== undefined) {
    throw place.at(stray).unknown(`A constant has no field ${quote(stray)}.`, stray, ['value', 'dtype']);
  }

  const valuePlace = isRecord(input) ? place.at('value') : place;
  const shape = shapeOf(value, valuePlace);
  const items = ([value] as unknown[]).flat(shape.length) as (number | boolean)[];
  const dtype = givenDtype === undefined ? inferDtype(items) : parseDtype(givenDtype, place.at('dtype'));
  const values = items.map(Number);
  const misfit = values.find((item) => !fits(item, dtype));
  if (misfit !== undefined) throw valuePlace.fault(`${misfit} does not fit ${dtype}. Change it, or the "dtype".`);
  return { dtype, shape, values };
}
