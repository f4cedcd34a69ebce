import type { ArgumentSchema, DType, OperatorSchema } from '../../addon/types.js';
import { isRecord } from '../../base/records.js';
import { Place } from '../../errors/place.js';
import { Problem } from '../../errors/problem.js';
import { quote } from '../../errors/wording.js';
import { dtypeNames, elementCount } from '../../frames/tensor.js';
import { checkArguments } from '../../spec/arguments.js';
import { parseConstant } from '../../spec/constants.js';
import { damaged, type Op, type Value } from './messages.js';
import { mathName } from './names.js';

// DALI stores an enum as its number, which is its position here.
const DATA_TYPES: readonly DType[] = [
  ...(['uint8', 'uint16', 'uint32', 'uint64', 'int8', 'int16', 'int32', 'int64'] as const),
  ...(['float16', 'float32', 'float64', 'bool'] as const),
];
const IMAGE_TYPES = ['rgb', 'bgr', 'gray', 'ycbcr', 'any_data'];
const FILTERS = ['nearest', 'linear', 'cubic', 'lanczos3', 'triangular', 'gaussian'];

/** The `dtype` that asks for the default. */
const NO_TYPE = -1;

/** The word for a number, in whichever of DALI's enums the argument takes. */
function enumWord({ values = [] }: ArgumentSchema, number: number): string | number {
  const takes = (word: string) => values.some(({ name }) => name === word);
  return [DATA_TYPES, IMAGE_TYPES, FILTERS].find((words) => words.some(takes))?.[number] ?? number;
}

const FEATURE_TYPES = ['int64', 'string', 'float32'];

/** What Python adds for DALI's own use. The planner chooses devices, so that the pipeline runs on any server. */
export const isBookkeeping = (name: string) => name.startsWith('_') || name === 'device' || name === 'preserve_name';

function featureOf(name: Value, feature: Value | undefined): Value {
  if (!isRecord(feature)) throw damaged('a TFRecord feature lacks its description');
  const dtype = FEATURE_TYPES[Number(feature.type)];
  if (!feature.has_shape) return { name, dtype, default: dtype === 'string' ? '' : [] };
  return {
    name,
    dtype,
    shape: Array.isArray(feature.shape) ? feature.shape : [feature.shape ?? 1],
    default: feature.default_value,
  };
}

/** The arguments that do not vary by sample, by the names that `fn` gives them. */
export function fixedArguments(op: Op, daliName: string, operator: OperatorSchema): Map<string, Value> {
  const args = new Map([...op.args].filter(([argument]) => !isBookkeeping(argument)));
  const [names, features] = [args.get('feature_names'), args.get('features')];
  if (Array.isArray(names) && Array.isArray(features)) {
    args.set(
      'features',
      names.map((name, index) => featureOf(name, features[index])),
    );
    args.delete('feature_names');
  }
  // Python writes it even where it is not given.
  if (args.get('repeat_last') === false) args.delete('repeat_last');
  // Only DALI's experimental decoders turn an image upright, and its audio is never filtered to a lower rate.
  const turns = operator.maxInputs > 0 && operator.args.some(({ name }) => name === 'adjust_orientation');
  if (turns && !args.has('adjust_orientation')) args.set('adjust_orientation', daliName.startsWith('experimental.'));
  if (/audio|nemo_asr/.test(operator.name)) args.set('antialias', false);
  if (operator.name === 'nonsilent_region' && !args.has('reset_interval')) args.set('reset_interval', 8192);
  return args;
}

/** A value as a spec writes it, or undefined if it says nothing. */
export function specValue(argument: ArgumentSchema, value: Value): unknown {
  if (argument.type !== 'enum') return value;
  if (Array.isArray(value)) return value.map((item) => specValue(argument, item));
  return value === NO_TYPE ? undefined : typeof value === 'number' ? enumWord(argument, value) : value;
}

/** Why a spec could not have this value, if so. */
export function faultOf(operator: OperatorSchema, argument: ArgumentSchema, value: unknown): string | undefined {
  try {
    const anyNode = () => ({ node: 0, output: 0 });
    checkArguments({ ...operator, args: [argument] }, { [argument.name]: value }, new Place(), anyNode);
    return undefined;
  } catch (error) {
    if (error instanceof Problem) return error.message;
    throw error;
  }
}

/** Larger constants stay nodes, or each of their readers would get a copy. */
const MOST_INLINED = 256;
const MAX_RANK = 8;

/** What a `Constant` operator holds, where a spec can write it in place. Only then do its readers fuse. */
export interface Literal {
  dtype: DType;
  shape: number[];
  values: number[];
}

function numbersIn(value: Value | undefined): number[] {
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

export const MOST_OPERANDS = 3;

/**
 * Reads an `ArithmeticGenericOp`, such as `mul(&0 $0:float32)`: `&` numbers a tensor and `$` a constant, among the
 * integers or the reals. Python makes one for each operation, so they do not nest.
 */
export function expressionOf({ args, inputs }: Op): { name: string; operands: (string | Literal)[] } {
  const expression = args.get('expression_desc');
  const fault = () => damaged(`it has the expression ${quote(expression)}`);
  const [, name, list] = (typeof expression === 'string' && /^(\w+)\((.*)\)$/.exec(expression)) || [];
  const words = list?.split(' ') ?? [];
  if (name === undefined || words.length > MOST_OPERANDS) throw fault();

  const operands = words.map((word) => {
    const [, tensor, constant, type] = /^(?:&(\d+)|\$(\d+):(\w+))$/.exec(word) ?? [];
    const dtype = dtypeNames.find((each) => each === type);
    const constants = numbersIn(args.get(type?.startsWith('float') ? 'real_constants' : 'integer_constants'));
    const value = constants[Number(constant)];
    const operand = dtype && value !== undefined ? { dtype, shape: [], values: [value] } : inputs[Number(tensor)];
    if (operand === undefined) throw fault();
    return operand;
  });
  return { name: mathName(name), operands };
}
