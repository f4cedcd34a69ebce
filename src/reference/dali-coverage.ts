import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { OperatorSchema } from '../addon/types.js';
import { operatorName } from '../importers/dali/names.js';
import { packageRoot } from '../package.js';

/** What scripts/dali-facts.py writes. */
interface DaliFacts {
  version: string;
  /** By their names under `fn`. `schemas` are their names in a serialized pipeline. */
  operators: Record<string, { schemas: string[]; args: string[] }>;
}

export interface Coverage {
  name: string;
  /** Ours, if there is one. */
  operator?: OperatorSchema;
  refused: string[];
  /** Arguments that its schema does not mention. */
  unknown: string[];
}

export const daliFacts = () =>
  JSON.parse(readFileSync(join(packageRoot, 'src/reference/dali-facts.json'), 'utf8')) as DaliFacts;

export function daliCoverage(operators: readonly OperatorSchema[]): Coverage[] {
  return Object.entries(daliFacts().operators).map(([name, { args }]) => {
    const operator = operators.find((each) => each.name === operatorName(name));
    const having = (support?: string) =>
      operator ? args.filter((arg) => operator.args.find((each) => each.name === arg)?.support === support) : [];
    const onlyOff = operator?.args.filter(({ type, maximum }) => type === 'bool' && maximum === 0) ?? [];
    return {
      name,
      operator,
      refused: [...having('refused'), ...onlyOff.map((arg) => arg.name)],
      unknown: having(undefined),
    };
  });
}

const code = (name: string) => `\`${name}\``;
const statusOf = ({ operator, refused, unknown }: Coverage) =>
  !operator ? 'absent' : refused.length + unknown.length > 0 ? 'partly' : 'supported';

function row(coverage: Coverage): string {
  const { name, operator, refused, unknown } = coverage;
  const title = operator ? `[${code(name)}](operators.md#${operator.name.replaceAll('.', '')})` : code(name);
  return `| ${title} | ${statusOf(coverage)} | ${[...refused, ...unknown].sort().map(code).join(', ')} |`;
}

export function daliMarkdown(operators: readonly OperatorSchema[]): string {
  const all = daliCoverage(operators);
  const count = (status: string) => all.filter((coverage) => statusOf(coverage) === status).length;
  return `# DALI's operators

<!-- Written by "npm run generate" from the operators' schemas and src/reference/dali-facts.json. -->

Of the ${all.length} operators in DALI ${daliFacts().version}'s \`fn\` and \`math\`, ${count('supported')} are supported, ${count('partly')} partly so, and ${count('absent')} absent.
A supported operator takes every argument; its reference says which values, and [how results differ](migrating.md#differences-from-dali). Python's arithmetic,
comparisons and indexing (of up to 8 axes) are supported, and \`enable_conditionals\` is not. A deprecated name [imports](migrating.md#importing-a-serialized-pipeline) as its successor.

| Operator | Here | Arguments that are refused |
| --- | --- | --- |
${all.map(row).join('\n')}
`;
}
