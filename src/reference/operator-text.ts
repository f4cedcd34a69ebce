import type { OperatorSchema } from '../addon/types.js';
import { expectation } from '../engine/spec/arguments.js';

export const ARGUMENT_COLUMNS = ['Argument', 'Takes', 'Default', 'Meaning'];

/** An operator's reference, with `code` in backticks, for the web page and the Markdown page alike. */
export function describeOperator(operator: OperatorSchema): {
  paragraphs: string[];
  rows: string[][];
  notes: string[];
} {
  const { doc, minInputs, maxInputs, outputsFrom, devices, args } = operator;
  const outputs = outputsFrom === undefined ? operator.outputs : `one for each of \`${outputsFrom}\``;
  const inputs = minInputs === maxInputs ? minInputs : `${minInputs} to ${maxInputs}`;
  const having = (support: string) => args.filter((argument) => argument.support === support);
  const note = (label: string, support: string) => {
    const names = having(support).map(({ name }) => `\`${name}\``);
    return names.length > 0 ? [`${label}: ${names.join(', ')}.`] : [];
  };
  return {
    paragraphs: [doc, `Inputs: ${inputs}. Outputs: ${outputs}. Devices: ${devices.join(', ')}.`],
    rows: having('supported').map((argument) => [
      `\`${argument.name}\``,
      expectation(argument) + (argument.perSample ? '; per sample' : ''),
      argument.required ? 'required' : argument.default === undefined ? '' : `\`${JSON.stringify(argument.default)}\``,
      argument.doc,
    ]),
    notes: [...note('Accepted, with no effect', 'ignored'), ...note('Refused', 'refused')],
  };
}
