import type { Constant } from '../addon/types.js';
import { constantOf, fits, type ParameterRule } from '../engine/parameters.js';
import { Place } from '../errors/place.js';
import { type Bounds, expectation, quote } from '../errors/wording.js';
import { type TakeParameter, takesParameter } from './arguments.js';
import type { Spec } from './schema.js';

const NAME = /^[a-z][\w-]{0,63}$/i;
const FLOAT32_MAX = 3.4028234663852886e38;

/** A spec's parameters, while its graph is built. */
export class Parameters {
  readonly rules: ParameterRule[];

  constructor(declared: Spec['parameters'] = {}) {
    this.rules = Object.entries(declared).map(([name, { default: value, minimum, maximum }]) => {
      const place = new Place(['parameters', name]);
      if (!NAME.test(name)) {
        throw place.fault(
          `A parameter's name is a letter and up to 63 letters, digits, "_" or "-", not ${quote(name)}.`,
        );
      }
      const type = typeof value === 'boolean' ? 'bool' : 'float';
      const rule: ParameterRule = { name, type, list: Array.isArray(value), minimum, maximum, default: value };
      if (fits(rule, value)) return rule;
      throw place
        .at('default')
        .fault(`The default of ${quote(name)} must be ${expectation(rule)}, not ${quote(value)}.`);
    });
  }

  /** An operator's input gets float32, or bool. */
  asInput(given: Record<string, unknown>, place: Place): Constant {
    const rule = this.ruleOf(given, place);
    if (typeof rule.default === 'boolean') return constantOf(rule.name, rule.default, 'bool');
    this.narrow(rule, { type: 'float', list: true, minimum: -FLOAT32_MAX, maximum: FLOAT32_MAX }, place);
    return constantOf(rule.name, rule.default, 'float32');
  }

  readonly asArgument: TakeParameter = (given, argument, place) => {
    const rule = this.ruleOf(given, place);
    if (!takesParameter(argument)) {
      throw place.fault(`Argument ${quote(argument.name)} cannot change by call. Give it ${expectation(argument)}.`);
    }
    this.narrow(rule, argument, place);
    return constantOf(rule.name, rule.default);
  };

  private ruleOf({ parameter: name, ...others }: Record<string, unknown>, place: Place): ParameterRule {
    const [stray] = Object.keys(others);
    if (stray !== undefined) {
      throw place.at(stray).fault(`Name the parameter alone here. Its default and bounds go under "parameters".`);
    }
    const rule = this.rules.find((each) => each.name === name);
    if (rule) return rule;
    const names = this.rules.map((each) => each.name);
    throw place.at('parameter').unknown(`"parameters" does not declare ${quote(name)}.`, String(name), names);
  }

  private narrow(rule: ParameterRule, use: Bounds, place: Place) {
    if (use.type === 'bool' || (use.type === 'int' && rule.type === 'float')) rule.type = use.type;
    if (use.minimum !== undefined) rule.minimum = Math.max(use.minimum, rule.minimum ?? -Infinity);
    if (use.maximum !== undefined) rule.maximum = Math.min(use.maximum, rule.maximum ?? Infinity);
    rule.list &&= use.list;
    if (fits(rule, rule.default)) return;
    throw place.fault(
      `Parameter ${quote(rule.name)} must be ${expectation(rule)} here, but its default is ${quote(rule.default)}.`,
    );
  }
}
