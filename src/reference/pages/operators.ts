import type { ArgumentSchema, OperatorSchema } from '../../addon/types.js';
import { expectation } from '../../errors/wording.js';
import { anchorOf, code, codeList, page, table } from './markdown.js';

/** DALI gives these to every operator, so the introduction names them once. */
const IGNORED_EVERYWHERE = ['seed', 'bytes_per_sample_hint', 'preserve'];

/** The best-known of each family, which show the arguments that their relatives share. */
const FAMILY_HEADS = [
  'resize',
  'crop',
  'slice',
  'decoders.image',
  'readers.file',
  'readers.webdataset',
  'readers.parquet',
  'readers.video',
  'reductions.sum',
];

/** Fewer shared arguments than this are quicker to read in place. */
const LEAST_SHARED = 3;

const introduction = (
  types: string[],
) => `Operators have the names, arguments and defaults of DALI 1.53's \`fn.*\`. The same node looks like this in Python and in a [spec](api.md#specs):

\`\`\`text
small = fn.resize(images, size=[224, 224], interp_type="cubic")
{ "id": "small", "op": "resize", "inputs": ["images"], "args": { "size": [224, 224], "interp_type": "cubic" } }
\`\`\`

These rules hold unless an operator's section says otherwise:

- An operator has one input and one output, and runs on both the CPU and the GPU.
- Its results are within 1 level (of 255) of DALI's CPU operator.
- An argument marked "per sample" can take its value from another node, as \`{"from": "id"}\`. Unless it is an enum, it can also take a [request's parameter](calls.md#parameters), as \`{"parameter": "name"}\`.
- A data type is one of ${types.join(', ')}. Enums also accept DALI's spelling, such as \`FLOAT16\` or \`INTERP_LINEAR\`.
- An *ignored* argument is accepted for compatibility with DALI, and has no effect. ${codeList(IGNORED_EVERYWHERE)} are ignored wherever they are not listed.
- A *rejected* argument would change the result and is not implemented, so using it is an error.`;

const isDataType = ({ values }: ArgumentSchema) => values?.some(({ name }) => name === 'bfloat16') === true;

const having = ({ args }: OperatorSchema, support: ArgumentSchema['support']) =>
  args.filter((argument) => argument.support === support);

interface Arguments {
  /** The rows of the operator's own table. */
  rows: string[][];
  /** The names of the arguments that another operator's table shows, by that operator. */
  shared: Map<string, string[]>;
}

/** Gives each row that several operators have in common to the first of them. */
function argumentsByOperator(operators: readonly OperatorSchema[], types: string[]): Map<string, Arguments> {
  const rowOf = (argument: ArgumentSchema) => [
    code(argument.name),
    expectation(argument).replace(`one of ${types.join(', ')}`, 'a data type') +
      (argument.perSample ? '; per sample' : ''),
    argument.required ? 'required' : argument.default === undefined ? '' : code(JSON.stringify(argument.default)),
    argument.doc,
  ];
  const heads = FAMILY_HEADS.flatMap((name) => operators.filter((operator) => operator.name === name));
  const found = new Map<string, Arguments>();
  for (const operator of new Set([...heads, ...operators])) {
    let own = having(operator, 'supported');
    const shared = new Map<string, string[]>();
    for (const [other, { rows }] of found) {
      const same = own.filter((argument) => rows.some((row) => String(row) === String(rowOf(argument))));
      if (same.length < LEAST_SHARED) continue;
      shared.set(
        other,
        same.map(({ name }) => name),
      );
      own = own.filter((argument) => !same.includes(argument));
    }
    found.set(operator.name, { rows: own.map(rowOf), shared });
  }
  return found;
}

/** How the operator departs from the introduction's one input, one output and both devices. */
function signatureOf(operator: OperatorSchema): string {
  const { minInputs, maxInputs, outputs, outputsFrom, optionalOutputs = [], devices } = operator;
  const range = (least: number, most: number) => (least === most ? String(least) : `${least} to ${most}`);
  const inputs = range(minInputs, maxInputs);
  const results = outputsFrom
    ? `one for each of ${code(outputsFrom)}`
    : range(outputs, outputs + optionalOutputs.length);
  const parts = [
    inputs !== '1' && `Inputs: ${inputs}.`,
    results !== '1' && `Outputs: ${results}.`,
    !devices.includes('gpu') && 'It runs on the CPU.',
  ];
  return parts.filter(Boolean).join(' ');
}

function section(operator: OperatorSchema, { rows, shared }: Arguments): string[] {
  const note = (label: string, args: ArgumentSchema[]) =>
    args.length > 0 ? `${label}: ${codeList(args.map(({ name }) => name))}.` : '';
  const ignored = having(operator, 'ignored').filter(({ name }) => !IGNORED_EVERYWHERE.includes(name));
  return [
    `## ${operator.name}`,
    operator.doc,
    signatureOf(operator),
    rows.length > 0 ? table(['Argument', 'Takes', 'Default', 'Meaning'], rows) : '',
    ...[...shared].map(
      ([other, names]) => `It takes these arguments of [${code(other)}](${anchorOf(other)}): ${codeList(names)}.`,
    ),
    note('Ignored', ignored),
    note('Rejected', having(operator, 'refused')),
  ].filter(Boolean);
}

/** A line of links for each module of `fn`. */
function index(operators: readonly OperatorSchema[]): string {
  const moduleOf = (name: string) => /^\w+(?=\.)/.exec(name)?.[0] ?? 'fn';
  const modules = [...new Set(operators.map(({ name }) => moduleOf(name)))];
  const links = (module: string) =>
    operators
      .filter(({ name }) => moduleOf(name) === module)
      .map(({ name }) => `[${name.replace(`${module}.`, '')}](${anchorOf(name)})`);
  return table(
    ['Module', 'Operators'],
    modules.map((module) => [code(module), links(module).join(', ')]),
  );
}

export function operatorsPage(operators: readonly OperatorSchema[]): string {
  const types =
    operators
      .flatMap(({ args }) => args)
      .find(isDataType)
      ?.values?.map(({ name }) => name) ?? [];
  const found = argumentsByOperator(operators, types);
  return page('Operators', "the operators' schemas in native/ops and src/readers", [
    introduction(types),
    index(operators),
    ...operators.flatMap((operator) => section(operator, found.get(operator.name) as Arguments)),
  ]);
}
