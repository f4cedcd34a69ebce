import * as yaml from 'yaml';
import { type Document, duplicateKey, notFinite, TextError } from './document.js';

const startOf = (node: unknown) => (yaml.isNode(node) ? node.range?.[0] : undefined) ?? 0;
const keyOf = ({ key }: yaml.Pair) => (yaml.isScalar(key) ? String(key.value) : '');

function check(document: yaml.Document): void {
  // A tag that is only warned of would be dropped, and its text taken as the value.
  const fault = document.errors[0] ?? document.warnings.find(({ code }) => code === 'TAG_RESOLVE_FAILED');
  if (fault) {
    const remedy = fault.code === 'TAB_AS_INDENT' ? ' Indent with spaces.' : '';
    throw new TextError(`${fault.message}.${remedy}`, fault.pos[0]);
  }
  yaml.visit(document, {
    Map(_, { items }) {
      const keys = new Set<string>();
      for (const pair of items) {
        if (keys.has(keyOf(pair))) throw duplicateKey(keyOf(pair), startOf(pair.key));
        keys.add(keyOf(pair));
      }
    },
    Scalar(_, node) {
      if (typeof node.value === 'number' && !Number.isFinite(node.value)) throw notFinite(startOf(node));
    },
    Alias(_, node, parents) {
      const target = node.resolve(document);
      if (target && !parents.includes(target)) return;
      throw new TextError(`*${node.source} needs an anchor &${node.source} that ends before it.`, startOf(node));
    },
  });
}

function offsetIn(document: yaml.Document, given: unknown, [key, ...rest]: string[], fallback: number): number {
  const node = yaml.isAlias(given) ? given.resolve(document) : given;
  const pair = yaml.isMap(node) ? node.items.find((item) => keyOf(item) === key) : undefined;
  if (pair) return offsetIn(document, pair.value, rest, startOf(pair.key));
  const item = yaml.isSeq(node) ? node.items[Number(key)] : undefined;
  return item ? offsetIn(document, item, rest, startOf(item)) : fallback;
}

/** YAML 1.2, with merge keys. Empty documents are left out. */
export function readYaml(text: string): Document[] {
  const options = { schema: 'core', merge: true, resolveKnownTags: false, uniqueKeys: false, prettyErrors: false };
  return [...yaml.parseAllDocuments(text, { ...options, logLevel: 'error' })].flatMap((document) => {
    check(document);
    const [value, { contents }] = [document.toJS() as unknown, document];
    const offsetOf = (path: string[]) => offsetIn(document, contents, path, startOf(contents));
    return value === null ? [] : [{ value, offsetOf }];
  });
}
