// Each split of a dataset numbers its classes by itself, so one that lacks a class would label the later ones wrongly.
import { quote } from '../../errors/wording.js';

/** An argument that only the server sets, for a reader whose labels nothing uses. */
export const LABELS_UNUSED = '_labels_unused';

/** A word in a path's last two segments, as in `val`, `Validation`, `seg_test`, `val2017/images` or `dev.csv`. */
const LATER_SPLIT =
  /^(.*)(?<![a-z])(val|valid|validation|dev|eval|evaluation|test|testing)(?![a-z])([^/]*(?:\/[^/]+)?\/?)$/is;
/** A host or a bucket, whose name says nothing about any other. */
const ORIGIN = /^[^/]*:\/\/[^/]*/;

/** Where the training split may be, if `path` is named like another. Trying these spares a listing of the parent. */
export function trainingPathsOf(path: string): string[] {
  const [origin = ''] = ORIGIN.exec(path) ?? [];
  const [, before, word, after] = LATER_SPLIT.exec(path.slice(origin.length)) ?? [];
  if (word === undefined) return [];
  const inItsCase = (name: string) => {
    if (word === word.toUpperCase()) return name.toUpperCase();
    return word === word.toLowerCase() ? name : `T${name.slice(1)}`;
  };
  return ['train', 'training'].map((name) => `${origin}${before}${inItsCase(name)}${after}`);
}

/**
 * A sentence on the first class that both splits have under different numbers, or undefined if there is none.
 * So splits may have no class in common, and either may have more classes at its end.
 */
export function renumbering(own: string[], training: string[], trainingPath: string): string | undefined {
  const [ours, theirs] = [own.map((name) => name.normalize()), training.map((name) => name.normalize())];
  const labels = new Map(theirs.map((name, label) => [name, label]));
  const label = ours.findIndex((name, at) => (labels.get(name) ?? at) !== at);
  if (label < 0) return undefined;
  const [name = '', known] = [ours[label], new Set(ours)];
  const lacking = theirs.slice(0, labels.get(name)).find((each) => !known.has(each));
  const extra = ours.find((each) => !labels.has(each));
  const cause = lacking === undefined ? `has the extra class ${quote(extra)}` : `lacks the class ${quote(lacking)}`;
  return `${cause}, so ${quote(name)} would get the label ${label}, but has ${labels.get(name)} in ${trainingPath}`;
}
