import type { Constant, DType } from '../addon/types.js';
import { isRecord } from '../base/records.js';
import type { Place } from '../errors/place.js';
import { quote } from '../errors/wording.js';
import { dtypeNames, dtypes } from '../frames/tensor.js';

const DTYPE_ALIASES = new Map([
  ['float', 'float32'],
  ['double', 'float64'],
  ['half', 'float16'],
]);

/** The shape and the items. A constant may fill a whole spec, so this makes no object for each item. */
function flatten(constant: unknown, place: Place): { shape: number[]; items: (number | boolean)[] } {
  const [shape, path, items]: [number[], number[], (number | boolean)[]] = [[], [], []];
  for (let rows = constant; Array.isArray(rows); rows = rows[0]) shape.push(rows.length);
  const visit = (value: unknown, depth: number): void => {
    const isRows = Array.isArray(value);
    if (!isRows && typeof value !== 'boolean' && !Number.isFinite(value)) {
      const detail = `An input is a node's id, a number, or {"value": …, "dtype": …} of numbers, not ${quote(value)}.`;
      throw place.at(...path.slice(0, depth)).fault(detail);
    }
    if ((isRows ? value.length : undefined) !== shape[depth])
      throw place.at(...path.slice(0, depth - 1)).fault('The rows of a constant must have the same length.');
    if (!isRows) return void items.push(value as number | boolean);
    const holdsItems = depth === shape.length - 1;
    for (let index = 0; index < value.length; index++) {
      const item: unknown = value[index];
      if (holdsItems && Number.isFinite(item)) items.push(item as number);
      else visit(value[(path[depth] = index)], depth + 1);
    }
  };
  visit(constant, 0);
  return { shape, items };
}

function fitterOf(dtype: DType): (value: number) => boolean {
  if (dtype === 'bool') return (value) => value === 0 || value === 1;
  if (dtype === 'float16') return (value) => Math.abs(value) <= 65504;
  if (dtype === 'float32' || dtype === 'bfloat16') return (value) => Number.isFinite(Math.fround(value));
  if (dtype === 'float64') return () => true;
  const span = 2 ** (8 * dtypes[dtype].size);
  const min = dtype.startsWith('u') ? 0 : -span / 2;
  return (value) => Number.isSafeInteger(value) && value >= min && value < min + span;
}

/** The few of `values` that decide which types hold them all: the least, the greatest, and a fraction. */
function extremesOf(values: Float64Array): number[] {
  let [least, greatest, fraction] = [0, 0, 0];
  for (let at = 0; at < values.length; at++) {
    const value = values[at] as number;
    if (value < least) least = value;
    if (value > greatest) greatest = value;
    if (!Number.isInteger(value)) fraction ||= value;
  }
  return [fraction, least, greatest];
}

function inferDtype(items: (number | boolean)[], extremes: number[]): DType {
  if (items.length > 0 && items.every((item) => typeof item === 'boolean')) return 'bool';
  return (['int32', 'int64'] as const).find((dtype) => extremes.every(fitterOf(dtype))) ?? 'float32';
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
  const { shape, items } = flatten(value, valuePlace);
  const values = new Float64Array(items as number[]);
  const extremes = extremesOf(values);
  const dtype = givenDtype === undefined ? inferDtype(items, extremes) : parseDtype(givenDtype, place.at('dtype'));
  const fits = fitterOf(dtype);
  const misfit = extremes.find((item) => !fits(item));
  if (misfit !== undefined) throw valuePlace.fault(`${misfit} does not fit ${dtype}. Change it, or the "dtype".`);
  return { dtype, shape, values };
}
