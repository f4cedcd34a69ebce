export const code = (text: string) => `\`${text}\``;

export const codeList = (names: readonly string[]) => names.map(code).join(', ');

const row = (cells: readonly string[]) =>
  `| ${cells.map((cell) => cell.replaceAll('|', '\\|').replaceAll('\n', ' ')).join(' | ')} |`;

export const table = (columns: readonly string[], rows: readonly (readonly string[])[]) =>
  [columns, columns.map(() => '---'), ...rows].map(row).join('\n');

/** A generated page. `source` tells whoever opens it what to edit instead. */
export const page = (title: string, source: string, blocks: readonly string[]) =>
  `${[`# ${title}`, `<!-- Written by "npm run generate" from ${source}. -->`, ...blocks].join('\n\n')}\n`;
