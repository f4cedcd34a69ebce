import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { OperatorSchema } from '../addon/types.js';
import { packageRoot } from '../base/files.js';
import { expectation } from '../errors/wording.js';
import { operatorName } from '../importers/dali/names.js';

const INTRODUCTION = `# Operators

<!-- Written by "npm run generate" from the operators' schemas in native/ops and src/readers. -->

Operators and arguments have the names, defaults and meaning of DALI 1.53's \`fn.*\`. An enum also takes DALI's
spelling (\`INTERP_LINEAR\`, \`FLOAT16\`). An argument marked "per sample" may be \`{"from": "id"}\`, or unless it is an enum \`{"parameter": "name"}\`. A refused argument
would change results and is not implemented. [The API](api.md) describes the rest of a spec. Results are within 1 level of DALI's CPU operator, unless an operator states another tolerance.`;

const COLUMNS = ['Argument', 'Takes', 'Default', 'Meaning'];

const code = (name: string) => `\`${name}\``;
const row = (cells: string[]) =>
  `| ${cells.map((cell) => cell.replaceAll('|', '\\|').replaceAll('\n', ' ')).join(' | ')} |`;

function section(operator: OperatorSchema): string[] {
  const { name, doc, minInputs, maxInputs, outputsFrom, optionalOutputs, devices, args } = operator;
  const counts = operator.outputs + (optionalOutputs ? ` to ${operator.outputs + optionalOutputs.length}` : '');
  const outputs = outputsFrom === undefined ? counts : `one for each of ${code(outputsFrom)}`;
  const inputs = minInputs === maxInputs ? minInputs : `${minInputs} to ${maxInputs}`;
  const having = (support: string) => args.filter((argument) => argument.support === support);
  const note = (label: string, support: string) => {
    const names = having(support).map((argument) => code(argument.name));
    return names.length > 0 ? [`${label}: ${names.join(', ')}.`] : [];
  };
  const rows = having('supported').map((argument) => [
    code(argument.name),
    expectation(argument) + (argument.perSample ? '; per sample' : ''),
    argument.required ? 'required' : argument.default === undefined ? '' : code(JSON.stringify(argument.default)),
    argument.doc,
  ]);
  const table = [COLUMNS, COLUMNS.map(() => '---'), ...rows].map(row).join('\n');
  return [
    `## ${name}`,
    doc,
    `Inputs: ${inputs}. Outputs: ${outputs}. Devices: ${devices.join(', ')}.`,
    ...(rows.length > 0 ? [table] : []),
    ...note('Accepted, with no effect', 'ignored'),
    ...note('Refused', 'refused'),
  ];
}

export function operatorsMarkdown(operators: readonly OperatorSchema[]): string {
  const index = operators.map(({ name }) => `[${name}](#${name.replaceAll('.', '')})`).join(' · ');
  return `${[INTRODUCTION, index, ...operators.flatMap(section)].join('\n\n')}\n`;
}

/** What scripts/dali-facts.py writes. */
interface DaliFacts {
  version: string;
  /** By their names under `fn`. `schemas` are their names in a serialized pipeline. */
  operators: Record<string, { schemas: string[]; args: string[] }>;
}

export const daliFacts = () =>
  JSON.parse(readFileSync(join(packageRoot, 'src/reference/dali-facts.json'), 'utf8')) as DaliFacts;

/** For each of DALI's operators: ours, if there is one, and the arguments that it refuses or does not know. */
export function daliCoverage(operators: readonly OperatorSchema[]) {
  return Object.entries(daliFacts().operators).map(([name, { args }]) => {
    const operator = operators.find((each) => each.name === operatorName(name));
    const having = (support?: string) =>
      operator ? args.filter((arg) => operator.args.find((each) => each.name === arg)?.support === support) : [];
    const onlyOff = operator?.args.filter(({ type, maximum }) => type === 'bool' && maximum === 0) ?? [];
    const refused = [...having('refused'), ...onlyOff.map((arg) => arg.name)];
    return { name, operator, refused, unknown: having(undefined) };
  });
}

type Coverage = ReturnType<typeof daliCoverage>[number];

const PYTHON_SECTION = 'migrating.md#python-in-a-pipeline';
const IN_PYTHON = `A server runs no Python, so [the client runs it](${PYTHON_SECTION}).`;
/** DALI's operators that the Python client stands in for. */
const IN_CLIENT = ['dl_tensor_python_function', 'python_function'];
const ONCE_TO_SHARDS = 'Convert the dataset once to tar shards, TFRecord or Parquet.';

/** Why the others are absent, and what to do instead. */
const ABSENT: Record<string, string> = {
  dump_image: "It would write files on the server's disk. The [console](console.md) shows each node's output.",
  'experimental.readers.fits': 'FITS needs a library for astronomy alone. Save the arrays as `.npy` files.',
  optical_flow:
    'It is a unit of some GPUs, whose results no CPU could match. Compute the flow with a model, or beforehand.',
  'readers.caffe': `Caffe is no longer developed, and its LMDB files cannot be streamed. ${ONCE_TO_SHARDS}`,
  'readers.caffe2': `Caffe2 is no longer developed, and its LMDB files cannot be streamed. ${ONCE_TO_SHARDS}`,
  'readers.mxnet': `MXNet is retired, and its RecordIO with it. ${ONCE_TO_SHARDS}`,
};

function statusOf({ name, operator, refused, unknown }: Coverage): string {
  if (!operator) return IN_CLIENT.includes(name) ? 'in the client' : 'absent';
  return refused.length + unknown.length > 0 ? 'partly' : 'supported';
}

function noteOn({ name, operator, refused, unknown }: Coverage): string {
  const lacking = [...refused, ...unknown].sort().map(code).join(', ');
  if (name === 'external_source') return `${lacking}, which only [the Python client](${PYTHON_SECTION}) takes`;
  if (operator) return lacking;
  const reason = IN_CLIENT.includes(name) ? IN_PYTHON : ABSENT[name];
  if (reason === undefined) throw new Error(`DALI's ${name} is absent. Add it, or say why in markdown.ts.`);
  return reason;
}

function coverageRow(coverage: Coverage): string {
  const { name, operator } = coverage;
  const title = operator ? `[${code(name)}](operators.md#${operator.name.replaceAll('.', '')})` : code(name);
  return `| ${title} | ${statusOf(coverage)} | ${noteOn(coverage)} |`;
}

export function daliMarkdown(operators: readonly OperatorSchema[]): string {
  const all = daliCoverage(operators);
  const count = (status: string) => all.filter((coverage) => statusOf(coverage) === status).length;
  return `# DALI's operators

<!-- Written by "npm run generate" from the operators' schemas and src/reference/dali-facts.json. -->

Of the ${all.length} operators in DALI ${daliFacts().version}'s \`fn\` and \`math\`, ${count('supported')} are supported, ${count('partly')} partly so, ${count('in the client')} in the Python client, and ${count('absent')} absent.
A supported operator takes every argument; its reference says which values, and [how results differ](migrating.md#differences-from-dali). Python's arithmetic,
comparisons and indexing (of up to 8 axes) are supported, and so are \`enable_conditionals\` and [automatic augmentation](augmentation.md). A deprecated name [imports](migrating.md#importing-a-serialized-pipeline) as its successor.

| Operator | Here | Arguments that are refused, or why the server lacks it |
| --- | --- | --- |
${all.map(coverageRow).join('\n')}
`;
}
