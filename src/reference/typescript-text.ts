// Pieces of TypeScript source, for the client's generated files.

export const GENERATED = '// Written by "npm run generate". Do not edit.';

export interface Member {
  name: string;
  type: string;
  required: boolean;
  doc?: string | undefined;
}

export const literalUnion = (values: readonly unknown[]) => values.map((value) => JSON.stringify(value)).join(' | ');

/** The comment takes the line of what it describes. The compiler attaches it all the same. */
export const docComment = (doc: string | undefined) => (doc ? `/** ${doc.replaceAll('*/', '*\\/')} */ ` : '');

/** An object type, with a line for each member. */
export function members(list: readonly Member[], indent = ''): string {
  const lines = list.map(
    ({ name, type, required, doc }) => `${indent}  ${docComment(doc)}${name}${required ? '' : '?'}: ${type};\n`,
  );
  return `{\n${lines.join('')}${indent}}`;
}
