import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { OperatorSchema } from '../../addon/types.js';
import { packageRoot } from '../../base/files.js';
import { operatorName } from '../../importers/dali/names.js';
import { code, codeList, page, table } from './markdown.js';
import { anchorOf } from './operators.js';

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
/** DALI's operators that the Python client stands in for. */
const IN_CLIENT = ['dl_tensor_python_function', 'python_function'];
const CONVERT = 'Convert the dataset once to tar shards, TFRecord or Parquet.';

/** Why the others are missing, and what to do instead. */
const MISSING: Record<string, string> = {
  dump_image: "It would write files on the server's disk. The [console](console.md) shows each node's output instead.",
  'experimental.readers.fits': 'FITS needs a library that only astronomy uses. Save the arrays as `.npy` files.',
  optical_flow:
    'It uses a hardware unit whose results no CPU could match. Compute the flow with a model, or beforehand.',
  'readers.caffe': `Caffe is no longer developed, and its LMDB files cannot be streamed. ${CONVERT}`,
  'readers.caffe2': `Caffe2 is no longer developed, and its LMDB files cannot be streamed. ${CONVERT}`,
  'readers.mxnet': `MXNet and its RecordIO format are retired. ${CONVERT}`,
};

function reasonFor(name: string): string {
  const reason = MISSING[name];
  if (reason === undefined) throw new Error(`DALI's ${name} is missing. Add it, or say why in dali-operators.ts.`);
  return reason;
}

const linkTo = ({ name, operator }: Coverage) => `[${code(name)}](operators.md${anchorOf(operator?.name ?? name)})`;
const lackedBy = ({ refused, unknown }: Coverage) => [...refused, ...unknown].sort();

function partialRow(coverage: Coverage): string[] {
  const note = coverage.name === 'external_source' ? `. [The Python client](${PYTHON_SECTION}) accepts them` : '';
  return [linkTo(coverage), codeList(lackedBy(coverage)) + note];
}

export function daliPage(operators: readonly OperatorSchema[]): string {
  const all = daliCoverage(operators);
  const missing = all.filter(({ name, operator }) => !operator && !IN_CLIENT.includes(name));
  const partial = all.filter((coverage) => lackedBy(coverage).length > 0);
  const whole = all.filter((coverage) => coverage.operator && !partial.includes(coverage));
  return page("DALI's operators", "the operators' schemas and src/reference/dali-facts.json", [
    `DALI ${daliFacts().version} has ${all.length} operators in \`fn\` and \`math\`. Headrace supports ${whole.length} of them with every argument and ${partial.length} in part, runs ${IN_CLIENT.length} in the Python client, and lacks ${missing.length}.
Python's arithmetic, comparisons and indexing (of up to 8 axes) work on nodes, and so do \`enable_conditionals\` and [automatic augmentation](augmentation.md).
Deprecated names map to their successors. [Differences from DALI](migrating.md#differences-from-dali) lists where results differ.`,
    '## Missing',
    table(
      ['Operator', 'Why, and what to do instead'],
      missing.map(({ name }) => [code(name), reasonFor(name)]),
    ),
    '## Supported in part',
    table(['Operator', 'Arguments that the server rejects'], partial.map(partialRow)),
    '## Run in the client',
    `The server runs no Python, so [the Python client](${PYTHON_SECTION}) runs ${IN_CLIENT.map(code).join(' and ')}.`,
    '## Supported',
    `${whole.map(linkTo).join(', ')}.`,
  ]);
}
