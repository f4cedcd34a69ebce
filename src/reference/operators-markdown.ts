import type { OperatorSchema } from '../addon/types.js';
import { ARGUMENT_COLUMNS, describeOperator } from './operator-text.js';

const INTRODUCTION = `# Operators

<!-- Written by "npm run generate" from the operators' schemas in native/ops and src/readers. -->

Operators and arguments have the names, defaults and meaning of DALI 1.53's \`fn.*\`. An enum also takes DALI's
spelling (\`INTERP_LINEAR\`, \`FLOAT16\`). An argument marked "per sample" may be \`{"from": "id"}\`. A refused argument
would change results and is not implemented. [The API](api.md) describes the rest of a spec. Results are within 1 level of DALI's CPU operator, unless an operator states another tolerance.`;

const row = (cells: string[]) =>
  `| ${cells.map((cell) => cell.replaceAll('|', '\\|').replaceAll('\n', ' ')).join(' | ')} |`;

function section(operator: OperatorSchema): string[] {
  const { paragraphs, rows, notes } = describeOperator(operator);
  const table = [ARGUMENT_COLUMNS, ARGUMENT_COLUMNS.map(() => '---'), ...rows].map(row).join('\n');
  return [`## ${operator.name}`, ...paragraphs, ...(rows.length > 0 ? [table] : []), ...notes];
}

export function operatorsMarkdown(operators: readonly OperatorSchema[]): string {
  const index = operators.map(({ name }) => `[${name}](#${name.replaceAll('.', '')})`).join(' · ');
  return `${[INTRODUCTION, index, ...operators.flatMap(section)].join('\n\n')}\n`;
}
