// The argument tables of docs/operators.md, where an argument that several operators share is shown once.
import type { ArgumentSchema, OperatorSchema } from '../../addon/types.js';
import { code, table } from './markdown.js';

export const DATA_TYPE = 'data type';

/** The best-known of each kind, which show the arguments that their relatives share. */
const LENDERS = [
  'resize',
  'crop',
  'slice',
  'reshape',
  'random_resized_crop',
  'decoders.image',
  'inputs.video',
  'readers.file',
  'readers.webdataset',
  'readers.parquet',
  'readers.video',
];

/** Fewer shared arguments than this are quicker to read in place. */
const LEAST_SHARED = 3;

/** `tensor_subscript` has the same arguments for each axis, and those of axis 0 stand for all. */
const OF_A_LATER_AXIS = /^(at|lo|hi|step)_[1-9]$/;

const isDataType = ({ values }: ArgumentSchema) => values?.some(({ name }) => name === 'bfloat16') === true;

/** Large bounds are round in one base or the other, and are easier to read so. */
function boundText(bound: number): string {
  const power = Math.log2(Math.abs(bound));
  if (Math.abs(bound) < 1e6) return String(bound);
  if (Number.isInteger(power)) return `${bound < 0 ? '-' : ''}2^${power}`;
  if (bound === 2 ** 31 - 1) return '2^31 - 1';
  return Number(bound.toPrecision(3)).toExponential().replace('+', '');
}

function typeText(argument: ArgumentSchema): string {
  const { type, list, minimum, maximum, perSample, values = [] } = argument;
  const words = isDataType(argument) ? DATA_TYPE : `one of ${values.map(({ name }) => name).join(', ')}`;
  const [least, most] = [minimum, maximum].map((bound) => (bound === undefined ? undefined : boundText(bound)));
  const bounds = least && most ? `${least} to ${most}` : least ? `≥ ${least}` : most && `≤ ${most}`;
  const kind = `${type === 'enum' ? words : type}${list ? ' or list' : ''}`;
  const limit = type === 'bool' ? maximum === 0 && 'only false' : bounds;
  return [kind, limit, perSample && 'per sample'].filter(Boolean).join('; ');
}

export const rowOf = (argument: ArgumentSchema) => [
  code(argument.name),
  typeText(argument),
  argument.required ? 'required' : argument.default === undefined ? '' : code(JSON.stringify(argument.default)),
  argument.doc,
];

export const argumentTable = (rows: string[][], ...furtherColumns: string[]) =>
  rows.length > 0 ? table(['Argument', 'Type', 'Default', 'Meaning', ...furtherColumns], rows) : '';

export interface Arrangement {
  /** The arguments in the operator's own table. */
  own: ArgumentSchema[];
  /** Those that another operator's table shows. With `asConstants`, only that operator takes them per sample. */
  borrowed: { from: string; names: string[]; asConstants: boolean }[];
  /** Whether it has the `seed` that the page's introduction describes. */
  isRandom: boolean;
}

const isAlike = (one: ArgumentSchema, other: ArgumentSchema) => String(rowOf(one)) === String(rowOf(other));
const supported = ({ args }: OperatorSchema) => args.filter(({ support }) => support === 'supported');

/** Gives each argument that several operators have in common to the first of them. */
export function arrangeArguments(operators: readonly OperatorSchema[]) {
  const readers = operators.filter(({ name }) => name.includes('readers.')).map(supported);
  const ofEveryReader = (readers[0] ?? []).filter((argument) =>
    readers.every((args) => args.some((other) => isAlike(argument, other))),
  );
  const lenders = LENDERS.flatMap((name) => operators.filter((operator) => operator.name === name));
  const arrangements = new Map<OperatorSchema, Arrangement>();
  for (const operator of new Set([...lenders, ...operators])) {
    const all = supported(operator).filter((argument) => !ofEveryReader.some((other) => isAlike(argument, other)));
    const takesOnlyConstants = !all.some(({ perSample }) => perSample);
    let own = all.filter(({ name }) => name !== 'seed' && !OF_A_LATER_AXIS.test(name));
    const borrowed: Arrangement['borrowed'] = [];
    for (const [lender, shown] of arrangements) {
      const lent = shown.own.filter((other) =>
        own.some((argument) => isAlike(argument, takesOnlyConstants ? { ...other, perSample: false } : other)),
      );
      if (lent.length < LEAST_SHARED) continue;
      const names = lent.map(({ name }) => name);
      const asConstants = takesOnlyConstants && lent.some(({ perSample }) => perSample);
      borrowed.push({ from: lender.name, names, asConstants });
      own = own.filter(({ name }) => !names.includes(name));
    }
    arrangements.set(operator, { own, borrowed, isRandom: all.some(({ name }) => name === 'seed') });
  }
  const typed = operators.flatMap(supported).find(isDataType);
  return { arrangements, ofEveryReader, dataTypes: typed?.values?.map(({ name }) => name) ?? [] };
}
