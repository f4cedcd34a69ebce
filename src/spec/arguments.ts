import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import type { ArgumentSchema, Constant, OperatorSchema, ValueRef } from '../addon/types.js';
import { isRecord } from '../base/records.js';
import type { Place } from '../errors/place.js';
import { expectation, quote } from '../errors/wording.js';
import { upgradeStepFor } from './retired.js';
import { reference } from './schema.js';

export type Resolve = (reference: string, place: Place) => ValueRef;

/** Gives the constant that stands for a parameter in this argument. */
export type TakeParameter = (given: Record<string, unknown>, argument: ArgumentSchema, place: Place) => Constant;

const perSampleSchema = z.strictObject({ from: reference });
const parameterSchema = z.strictObject({ parameter: z.string() });

export const namesParameter = (given: unknown): given is Record<string, unknown> =>
  isRecord(given) && 'parameter' in given;

export const spellings = ({ values = [] }: ArgumentSchema) => values.flatMap(({ name, aliases }) => [name, ...aliases]);

function scalarSchema(argument: ArgumentSchema): z.ZodType {
  const { type, minimum, maximum } = argument;
  if (type === 'string') return z.string();
  if (type === 'object') return z.record(z.string(), z.unknown());
  if (type === 'enum') return z.enum(spellings(argument));
  if (type === 'bool' && maximum === 0) return z.literal([false, 0]);
  if (type === 'bool') return z.union([z.boolean(), z.literal([0, 1])]);
  let number = type === 'int' ? z.int() : z.number();
  if (minimum !== undefined) number = number.min(minimum);
  if (maximum !== undefined) number = number.max(maximum);
  return number;
}

export const takesParameter = ({ perSample, type }: ArgumentSchema) => perSample && type !== 'enum';

/** What an argument takes. It validates specs, and is also the argument's schema in the OpenAPI document. */
export function argumentSchema(argument: ArgumentSchema): z.ZodType {
  if (argument.support === 'ignored') return z.unknown();
  const scalar = scalarSchema(argument);
  const forms = [scalar, ...(argument.list ? [z.array(scalar)] : []), ...(argument.perSample ? [perSampleSchema] : [])];
  if (takesParameter(argument)) forms.push(parameterSchema);
  return forms.length === 1 ? scalar : z.union(forms);
}

/** Brings the accepted spellings to one: booleans to numbers, and an enum to its plain name. */
function normalized(argument: ArgumentSchema, value: unknown): unknown {
  if (argument.type === 'string') return value;
  if (Array.isArray(value)) return value.map((item) => normalized(argument, item));
  if (typeof value === 'boolean' && argument.type !== 'enum') return Number(value);
  if (typeof value !== 'string' || argument.type !== 'enum') return value;
  // Python prints an enum with its class, as in DALIDataType.FLOAT16.
  const word = value.replace(/^(types\.|DALI\w+\.)+/, '').toLowerCase();
  const match = argument.values?.find(({ name, aliases }) => [name, ...aliases].some((w) => w.toLowerCase() === word));
  return match?.name ?? value;
}

function convert(argument: ArgumentSchema, given: unknown, place: Place, resolve: Resolve): unknown {
  const value = normalized(argument, given);
  if (argumentSchema(argument).safeParse(value).success) {
    if (isRecord(value)) return argument.type === 'object' ? value : resolve(value.from as string, place.at('from'));
    return Array.isArray(value) || (typeof value === 'string' && !argument.list) ? value : [value];
  }
  const subject = `Argument ${quote(argument.name)}`;
  if (isRecord(value) && 'from' in value && !argument.perSample) {
    throw place.fault(`${subject} cannot vary by sample. Give it ${expectation(argument)}.`);
  }
  const forms = expectation(argument) + (argument.perSample ? ', or {"from": "id"}' : '');
  const detail = `${subject} must be ${forms}, not ${quote(given)}.`;
  throw argument.type === 'enum' && typeof value === 'string'
    ? place.unknown(detail, value, spellings(argument))
    : place.fault(detail);
}

function isDefault(argument: ArgumentSchema, given: unknown): boolean {
  return isDeepStrictEqual([normalized(argument, given)].flat(), [normalized(argument, argument.default)].flat());
}

/** Checks a node's arguments, at `place`, and puts them in the engine's form. */
export function checkArguments(
  operator: OperatorSchema,
  args: Record<string, unknown>,
  place: Place,
  resolve: Resolve,
  takeParameter?: TakeParameter,
): Record<string, unknown> {
  const checked: Record<string, unknown> = {};
  for (const [name, given] of Object.entries(args)) {
    const argument = operator.args.find((candidate) => candidate.name === name);
    if (argument === undefined) {
      const step = upgradeStepFor(operator.name, name);
      if (step) throw place.at(name).fault(step);
      const usable = operator.args.filter(({ support }) => support !== 'refused').map((known) => known.name);
      throw place.at(name).unknown(`${operator.name} has no argument ${quote(name)}.`, name, usable);
    }
    if (argument.support === 'supported' && takeParameter && namesParameter(given)) {
      checked[name] = takeParameter(given, argument, place.at(name));
    } else if (argument.support === 'supported') checked[name] = convert(argument, given, place.at(name), resolve);
    else if (argument.support === 'refused' && !isDefault(argument, given)) {
      const detail = `Argument ${quote(name)} of ${operator.name} would change the result and is not implemented.`;
      throw place.at(name).fault(`${detail} Leave it out.`);
    }
  }
  const missing = operator.args.find(({ name, required }) => required && !(name in checked));
  if (missing) {
    throw place
      .at(missing.name)
      .fault(`${operator.name} needs argument ${quote(missing.name)}: ${expectation(missing)}.`);
  }
  return checked;
}

/** The engine fills in the defaults of its own operators; this does it for a reader. */
export function withDefaults(operator: OperatorSchema, checked: Record<string, unknown>): Record<string, unknown> {
  const filled = { ...checked };
  for (const argument of operator.args) {
    const { name, default: fallback } = argument;
    if (fallback !== undefined)
      filled[name] ??= typeof fallback === 'string' ? fallback : [normalized(argument, fallback)].flat();
  }
  return filled;
}
