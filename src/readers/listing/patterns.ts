import braces from 'braces';
import picomatch from 'picomatch';

/** A pair of braces, which may hold others. */
const BRACE_GROUP = /(\{(?:[^{}]|\{[^{}]*\})*\})/;
/** The library takes no more. */
export const MAX_BRACE_LENGTH = 10_000;

interface BraceNode {
  type: string;
  value?: string;
  invalid?: boolean;
  ranges?: number;
  nodes?: BraceNode[];
}

/** The names that a pattern's braces stand for. None is made before it is asked for. */
export interface Branches {
  count: number;
  /** No name has more characters. */
  longest: number;
  at(index: number): string;
}

const only = (text: string): Branches => ({ count: 1, longest: text.length, at: () => text });

/** Each name takes one branch of every part, and the last part changes fastest. */
const joined = (parts: Branches[]): Branches => ({
  count: parts.reduce((product, { count }) => product * count, 1),
  longest: parts.reduce((sum, { longest }) => sum + longest, 0),
  at: (index) =>
    parts.reduceRight((name, part) => {
      const word = part.at(index % part.count);
      index = Math.floor(index / part.count);
      return word + name;
    }, ''),
});

const anyOf = (choices: Branches[]): Branches => ({
  count: choices.reduce((sum, { count }) => sum + count, 0),
  longest: Math.max(...choices.map(({ longest }) => longest)),
  at(index) {
    let choice = 0;
    while (index >= choices[choice]!.count) index -= choices[choice++]!.count;
    return choices[choice]!.at(index);
  },
});

/** `{08..10}`, `{a..f}` or `{0..9..3}`. Undefined for anything else, which is plain text. */
function rangeOf([from = '', to = '', by = '1']: string[]): Branches | undefined {
  const isWhole = (text: string) => /^[+-]?\d+$/.test(text);
  const isNumeric = isWhole(from) && isWhole(to);
  if (!isWhole(by) || !(isNumeric || (from.length === 1 && to.length === 1))) return undefined;
  const [first = 0, last = 0] = [from, to].map((end) => (isNumeric ? Number(end) : end.charCodeAt(0)));
  const step = Math.max(1, Math.abs(Number(by))) * (last < first ? -1 : 1);
  const longest = Math.max(from.length, to.length, by.length);
  const width = [from, to, by].some((text) => /^-?0\d/.test(text)) ? longest : 0;
  const digitsOf = (number: number): string =>
    number < 0 ? `-${String(-number).padStart(width - 1, '0')}` : String(number).padStart(width, '0');
  const count = Math.floor((last - first) / step) + 1;
  return { count, longest, at: (index) => (isNumeric ? digitsOf : String.fromCharCode)(first + index * step) };
}

function branchesIn({ type, value = '', invalid, ranges, nodes }: BraceNode): Branches {
  if (!nodes) return only(value);
  const range =
    ranges && !invalid && rangeOf(nodes.flatMap((node) => (node.type === 'text' ? (node.value ?? '') : [])));
  if (range) return range;
  if (type !== 'brace' || !nodes.some((node) => node.type === 'comma')) return joined(nodes.map(branchesIn));
  const choices: Branches[][] = [[]];
  for (const node of nodes.slice(1, -1)) {
    if (node.type === 'comma') choices.push([]);
    else choices.at(-1)?.push(branchesIn(node));
  }
  return anyOf(choices.map(joined));
}

/** The library would read quotes, brackets and backslashes as a shell does, but in a path they are plain text. */
const escapeGroup = (group: string) => group.replace(/["'`$()[\]\\]/g, '\\$&');

/**
 * `a-{08..10}` and `{a,b}`, as in a shell. The library only parses, because it would make all the names at once, which
 * holds the thread for a second a million. Braces that are too long for it count as infinitely many names.
 */
export function branchesOf(pattern: string): Branches {
  const { parse } = braces as unknown as { parse: (text: string) => BraceNode };
  const ofGroup = (group: string) =>
    group.length > MAX_BRACE_LENGTH ? { ...only(''), count: Infinity } : branchesIn(parse(group));
  // Splitting at a captured pattern leaves the matches at the odd places.
  return joined(pattern.split(BRACE_GROUP).map((part, at) => (at % 2 ? ofGroup(escapeGroup(part)) : only(part))));
}

export const hasWildcards = (pattern: string) => /[*?]|^[^[]*\[.+\]/s.test(pattern);

/** What ends a file's name, as a source for regular expressions that ignore case. */
export const EXTENSION = String.raw`\.(?:[a-z][a-z\d]{0,4}|3g[p2])`;
const AT_END = new RegExp(`${EXTENSION}$`, 'i');
export const hasExtension = (name: string) => AT_END.test(name);

const GLOB_OPTIONS: picomatch.PicomatchOptions = {
  dot: true,
  posix: true,
  fastpaths: false,
  literalBrackets: false,
  strictSlashes: true,
};
/** Bracket classes, and the punctuation that picomatch would read as regular expressions or extended globs. */
const CLASS_OR_PUNCTUATION = /\[[!^]?.[^\]]*\]|[ -)+-/:->@[-^`{-~]/gs;
const BEYOND_ASCII = /[^ -~]/;
const hexOf = (character: string) => `\\x${character.charCodeAt(0).toString(16)}`;

const escapeGlob = (pattern: string) =>
  pattern.replace(CLASS_OR_PUNCTUATION, (token) =>
    token.length === 1 ? hexOf(token) : `[${token.slice(1, -1).replace(/[[\\\]*]|(?<!^)\^/g, hexOf)}]`,
  );

/** Of a part of an escaped glob that has no star. */
function sourceOfPart(part: string): string {
  const source = part === '' ? '' : picomatch.parse(part, GLOB_OPTIONS).output;
  try {
    return new RegExp(source, 'u').source;
  } catch {
    // As in a shell, a range that runs backward matches nothing.
    return '(?!)';
  }
}

/** The parts between stars are joined here by look-aheads, which never backtrack. Six of picomatch's own stars take seconds on one name. */
function sourceOf(pattern: string, tag: number): string {
  const [first = '', ...others] = escapeGlob(pattern.normalize()).split('*').map(sourceOfPart);
  const last = others.pop();
  const middle = others.map((part, index) => `(?=(?<p${tag}_${index}>.*?${part}))\\k<p${tag}_${index}>`);
  return `${pattern.startsWith('.') ? '' : '(?!\\.)'}${first}${middle.join('')}${last === undefined ? '' : `.*${last}`}`;
}

/** The most globs that are tried on one name. Compiling them holds the thread for up to a tenth of a second. */
export const MAX_TRIED = { count: 1000, characters: 8192 };
export const TOO_MANY_TO_TRY = `over ${MAX_TRIED.count} globs, or globs of over ${MAX_TRIED.characters} characters in all`;

export const areTooManyToTry = (globs: string[]) =>
  globs.length > MAX_TRIED.count || globs.reduce((sum, { length }) => sum + length, 0) > MAX_TRIED.characters;

/** Whether a name matches any of the patterns. As in a shell, only a dot matches a leading dot. */
export function matcherOf(patterns: readonly string[], caseSensitive: boolean): (name: string) => boolean {
  const fold = (name: string) => (caseSensitive ? name : name.toLowerCase());
  const plain = new Set(patterns.flatMap((pattern) => (hasWildcards(pattern) ? [] : fold(pattern.normalize()))));
  const sources = patterns.filter(hasWildcards).map(sourceOf);
  const expression = new RegExp(`^(?:${sources.join('|')})$`, caseSensitive ? 'su' : 'sui');
  return (given) => {
    const name = BEYOND_ASCII.test(given) ? given.normalize() : given;
    return expression.test(name) || plain.has(fold(name));
  };
}
