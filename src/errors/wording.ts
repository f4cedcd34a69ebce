/** Helpers for messages that say what was expected and what came. */

const MAX_QUOTED = 80;
export const MAX_LISTED = 40;

/** A value as JSON, cut short so that an error never echoes a large input. */
export function quote(value: unknown): string {
  if (value === undefined) return 'nothing';
  const text = typeof value === 'number' ? String(value) : JSON.stringify(value);
  return text.length > MAX_QUOTED ? `${text.slice(0, MAX_QUOTED)}…` : text;
}

export function listOf(names: readonly string[]): string {
  return names.length === 0 ? 'none' : names.map(quote).join(', ');
}

/** For a list that may be of any length. */
export const someOf = (names: readonly string[]) =>
  listOf(names.slice(0, MAX_LISTED)) + (names.length > MAX_LISTED ? ', …' : '');

/** Edit distance, where swapping two neighbours is one edit. */
function distance(a: string, b: string): number {
  const width = b.length + 1;
  const table = new Uint16Array((a.length + 1) * width);
  const at = (i: number, j: number) => table[i * width + j] ?? 0;
  for (let i = 0; i <= a.length; i++) {
    for (let j = 0; j <= b.length; j++) {
      let best = i + j;
      if (i > 0 && j > 0) {
        best = Math.min(at(i - 1, j) + 1, at(i, j - 1) + 1, at(i - 1, j - 1) + Number(a[i - 1] !== b[j - 1]));
        if (i > 1 && j > 1 && a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1]) {
          best = Math.min(best, at(i - 2, j - 2) + 1);
        }
      }
      table[i * width + j] = best;
    }
  }
  return at(a.length, b.length);
}

/** Whether `given` differs from `name` only in case and by one edit. Short names are near to anything. */
export const isSlipFor = (given: string, name: string) =>
  name.length > 3 &&
  Math.abs(given.length - name.length) <= 1 &&
  distance(given.toLowerCase(), name.toLowerCase()) <= 1;

/** The candidate that `name` most likely meant, if any is close. */
export function nearest(name: string, candidates: readonly string[]): string | undefined {
  const wanted = name.slice(0, MAX_QUOTED).toLowerCase();
  let best: string | undefined;
  let bestScore = Math.max(2, wanted.length / 3) + 0.75;
  for (const candidate of candidates) {
    const known = candidate.toLowerCase();
    // "fn.resize" and "div" are far in edits from "resize" and "math.div", yet plainly mean them.
    const overlaps = Math.min(known.length, wanted.length) >= 3 && (known.includes(wanted) || wanted.includes(known));
    const edits = distance(wanted, known);
    const score = overlaps ? Math.min(edits, 1.5 + edits / 100) : edits;
    if (score < bestScore) [best, bestScore] = [candidate, score];
  }
  return best;
}

/** The sentence that follows "no such name", and the nearest name for programs to read. */
export function suggest(name: string, candidates: readonly string[]): { hint: string; suggestion?: string } {
  const suggestion = nearest(name, candidates);
  if (suggestion !== undefined) return { hint: `Did you mean ${quote(suggestion)}?`, suggestion };
  return { hint: `Known: ${someOf(candidates)}.` };
}

export interface Bounds {
  type: 'bool' | 'int' | 'float' | 'string' | 'object' | 'enum';
  list: boolean;
  minimum?: number;
  maximum?: number;
  values?: { name: string }[];
}

/** What an argument or a parameter takes, in words. */
export function expectation({ type, list, minimum, maximum, values = [] }: Bounds): string {
  const kind = {
    bool: maximum === 0 ? 'false, since true is not implemented' : 'true or false',
    int: 'a whole number',
    float: 'a number',
    string: 'a string',
    object: 'an object',
    enum: `one of ${values.map(({ name }) => name).join(', ')}`,
  }[type];
  const from = minimum === undefined ? '' : ` from ${minimum}`;
  const to = maximum === undefined || type === 'bool' ? '' : ` up to ${maximum}`;
  return `${kind}${from}${to}${list ? ', or a list of them' : ''}`;
}

export function formatBytes(bytes: number): string {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${['bytes', 'KiB', 'MiB', 'GiB', 'TiB'][power] ?? ''}`;
}
