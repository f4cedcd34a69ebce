import jsonc, { type Node, type ParseError } from 'jsonc-parser';
import { type Document, duplicateKey, notFinite, TextError } from './document.js';

function check({ type, value, offset, children = [] }: Node): void {
  if (type === 'number' && !Number.isFinite(value)) throw notFinite(offset);
  const keys = new Set<string>();
  for (const child of children) {
    if (type === 'object') {
      const key = child.children?.[0]?.value as string;
      if (keys.has(key)) throw duplicateKey(key, child.offset);
      keys.add(key);
    }
    check(child);
  }
}

function offsetIn(node: Node, [key, ...rest]: string[], fallback: number): number {
  const step = node.type === 'array' ? Number(key) : key;
  const child = step === undefined ? undefined : jsonc.findNodeAtLocation(node, [step]);
  return child ? offsetIn(child, rest, (node.type === 'object' ? (child.parent ?? child) : child).offset) : fallback;
}

function toTextError({ error, offset, length }: ParseError, text: string): TextError {
  const words = jsonc.printParseErrorCode(error).replace(/\B[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);
  const found = length === 0 ? 'at the end' : `at ${text.slice(offset, offset + Math.min(length, 40))}`;
  const hint =
    words === 'Invalid symbol' ? ' JSON has text in straight double quotes, finite numbers, true, false and null.' : '';
  return new TextError(`${words} ${found}.${hint}`, offset);
}

/** JSON with comments and trailing commas. */
export function readJson(text: string): Document[] {
  const errors: ParseError[] = [];
  const root = jsonc.parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  if (errors[0]) throw toTextError(errors[0], text);
  if (!root) return [];
  check(root);
  return [{ value: jsonc.getNodeValue(root) as unknown, offsetOf: (path) => offsetIn(root, path, root.offset) }];
}
