/** The most names that braces may stand for. */
export const MAX_EXPANSIONS = 1_000_000;

const BRACES = /\{(?:(\d{1,15})\.\.(\d{1,15})|([^{}]*,[^{}]*))\}/;

function* alternativesOf([, first = '', last = '', words]: RegExpExecArray): Generator<string> {
  if (words !== undefined) return yield* words.split(',');
  const width = /^0\d/.test(first) || /^0\d/.test(last) ? Math.max(first.length, last.length) : 0;
  const step = Number(first) <= Number(last) ? 1 : -1;
  for (let number = Number(first); number !== Number(last) + step; number += step) {
    yield String(number).padStart(width, '0');
  }
}

/** `a-{08..10}` and `{a,b}`, as in a shell. Undefined if they stand for too many. */
export function expandBraces(pattern: string): string[] | undefined {
  let names = [''];
  for (let rest = pattern; ;) {
    const match = BRACES.exec(rest);
    if (!match) return names.map((name) => name + rest);
    const longer: string[] = [];
    for (const name of names) {
      for (const word of alternativesOf(match)) {
        if (longer.push(name + rest.slice(0, match.index) + word) > MAX_EXPANSIONS) return undefined;
      }
    }
    [names, rest] = [longer, rest.slice(match.index + match[0].length)];
  }
}

export const hasWildcards = (pattern: string) => /[*?]|\[.+\]/.test(pattern);

const escape = (text: string) => text.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&');

function classOf(members: string): string {
  const negated = /^[!^]./s.test(members);
  const items = members.slice(negated ? 1 : 0).match(/.-.|./gsu) ?? [];
  const ranges = items.map((item) => {
    const [low = '', , high = low] = item;
    const point = (letter: string) => `\\u{${letter.codePointAt(0)?.toString(16) ?? 0}}`;
    return (low.codePointAt(0) ?? 0) <= (high.codePointAt(0) ?? 0) ? `${point(low)}-${point(high)}` : '';
  });
  return `[${negated ? '^' : ''}${ranges.join('')}]`;
}

function sourceOf(pattern: string, tag: number): string {
  const parts = [''];
  for (const token of pattern.normalize().match(/\[.[^\]]*\]|./gsu) ?? []) {
    const source = token === '?' ? '.' : token.length > 2 ? classOf(token.slice(1, -1)) : escape(token);
    parts.push(token === '*' ? '' : `${parts.pop() ?? ''}${source}`);
  }
  const [first = '', ...others] = parts;
  const last = others.pop();
  // A look-ahead never backtracks, so many stars cost no more than one.
  const middle = others.map((part, index) => `(?=(?<p${tag}_${index}>.*?${part}))\\k<p${tag}_${index}>`);
  return `${pattern.startsWith('.') ? '' : '(?!\\.)'}${first}${middle.join('')}${last === undefined ? '' : `.*${last}`}`;
}

/** Whether a name matches any of the globs. As in a shell, only a dot matches a leading dot. */
export function matcherOf(patterns: readonly string[], caseSensitive: boolean): (name: string) => boolean {
  const expression = new RegExp(`^(?:${patterns.map(sourceOf).join('|')})$`, caseSensitive ? 'su' : 'sui');
  return (name) => expression.test(name.normalize());
}
