// The values that a call may set, where its spec declares them.
import type { Constant } from '../addon/types.js';
import { Problem, unknownName } from '../errors/problem.js';
import { type Bounds, expectation, quote } from '../errors/wording.js';

export const MAX_PARAMETER_VALUES = 256;

export type ParameterValue = number | boolean | number[];

/** What a call may give: the declared bounds, narrowed to those of every argument that takes the parameter. */
export interface ParameterRule extends Bounds {
  name: string;
  type: 'bool' | 'int' | 'float';
  default: ParameterValue;
}

const DECIMAL = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;

/** A number, a boolean or a list as people type one: `96`, `True`, `96,128` or `[96, 128]`. Undefined for other text. */
function valueOfText(text: string): ParameterValue | undefined {
  const word = text.trim().toLowerCase();
  if (word === 'true' || word === 'false') return word === 'true';
  const inner = /^[[(](.*)[\])]$/s.exec(word)?.[1];
  const items = (inner ?? word).split(',').map((item) => item.trim());
  if (!items.every((item) => DECIMAL.test(item) && Number.isFinite(Number(item)))) return undefined;
  return inner === undefined && items.length === 1 ? Number(items[0]) : items.map(Number);
}

export function fits({ type, list, minimum = -Infinity, maximum = Infinity }: ParameterRule, value: unknown): boolean {
  const items: unknown[] = list && Array.isArray(value) ? value : [value];
  const isAllowed = (given: unknown) => {
    const item = type === 'bool' && typeof given === 'boolean' ? Number(given) : given;
    if (typeof item !== 'number' || !(item >= minimum && item <= maximum)) return false;
    return type === 'bool' ? item === 0 || item === 1 : type === 'int' ? Number.isSafeInteger(item) : isFinite(item);
  };
  return items.length > 0 && items.length <= MAX_PARAMETER_VALUES && items.every(isAllowed);
}

export function constantOf(parameter: string, value: ParameterValue, dtype: Constant['dtype'] = 'float64'): Constant {
  return { parameter, dtype, shape: Array.isArray(value) ? [value.length] : [], values: [value].flat().map(Number) };
}

/** The value that a call gives, which may be text. Throws unless the pipeline has the parameter and the value fits. */
export function checkParameter(rules: readonly ParameterRule[], name: string, given: unknown): ParameterValue {
  const rule = rules.find((each) => each.name === name);
  if (!rule) {
    const cause = `The pipeline has no parameter ${quote(name)} for a call to set.`;
    if (rules.length > 0)
      throw unknownName(
        'invalid_parameter',
        cause,
        name,
        rules.map((each) => each.name),
      );
    throw new Problem('invalid_parameter', `${cause} Declare it in a spec that has inputs; readers take the defaults.`);
  }
  const value = typeof given === 'string' ? valueOfText(given) : given;
  if (fits(rule, value)) return value as ParameterValue;
  throw new Problem('invalid_parameter', `Parameter ${quote(name)} must be ${expectation(rule)}, not ${quote(given)}.`);
}
