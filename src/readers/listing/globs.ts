// Paths with braces and globs. All branches that begin in one folder share one walk, so that it is listed once.
import { yieldIfDue } from '../../base/promises.js';
import { argumentError, blaming, fileError, quoteName } from '../errors.js';
import { isUrl, within } from '../storage/roots.js';
import type { FileList } from './file-list.js';
import { HIDDEN_FOLDERS, isSystemFolder, type Lister, type Tree, type Visitor, walk } from './lister.js';
import { type NameSpool, withSorted } from './name-spool.js';
import { buildTable, NameTable } from './name-table.js';
import { areTooManyToTry, branchesOf, hasWildcards, matcherOf, MAX_BRACE_LENGTH, TOO_MANY_TO_TRY } from './patterns.js';
import { passOver } from './report.js';

export const MAX_PATH_LENGTH = 16_384;
/** Of one path's braces. */
export const MAX_BRANCHES = { count: 1_000_000, longest: 1024 };
/** Of all the paths of a reader. */
export const MAX_NAMES = { count: 4_000_000, characters: 2 ** 28 };
/** Branches with wildcards are held on the heap, and compiled, while their folders are walked. */
export const MAX_GLOBS = { count: 10_000, characters: 2 ** 19 };
/** Branches that differ only in this are spellings of one thing, as in `*.{tar,tgz}`, and need not all match. */
const ENDING = /(\.[a-z]+)?\.(gz|zst|bz2|xz)$|\.[a-z]+$/i;

/** One branch of a pattern's braces. */
interface Glob {
  text: string;
  /** Among the branches of its pattern. */
  place: number;
  /** Its place among all globs, as text that sorts. */
  rank: string;
  root: string;
  /** From the first that has a wildcard. */
  segments: string[];
  matches: number;
}

/** How far a glob has come in a folder. `key` sorts its matches: a folder's own files first, then by name. */
interface Position {
  glob: Glob;
  segment: number;
  key: string;
}

function globOf(branch: string, place: number, rank: number): Glob | undefined {
  if (!hasWildcards(branch)) return undefined;
  const all = branch.split('/');
  const first = all.findIndex((segment, index) => hasWildcards(segment) && !(index === 2 && isUrl(branch)));
  if (first < 0) return undefined;
  const segments = [...all.slice(first), ...(all.at(-1) === '**' ? ['*'] : [])];
  const root = all.slice(0, first).join('/') || (first > 0 ? '/' : '');
  const sortingRank = String(rank).padStart(String(MAX_GLOBS.count).length, '0');
  return { text: branch, place, rank: sortingRank, root, segments, matches: 0 };
}

/** A plain extension as a glob that matches it in either case. */
function anyCase(extension: string): string {
  if (hasWildcards(extension) || extension.includes(']')) return extension;
  return extension.replace(/[a-z]/gi, (letter) => `[${letter.toLowerCase()}${letter.toUpperCase()}]`);
}

const segmentAt = ({ glob, segment }: Position) => glob.segments[segment] ?? '';
const isLast = ({ glob, segment }: Position) => segment === glob.segments.length - 1;
const folded = (text: string) => text.normalize().toLowerCase();

/** Gives the positions that a name may match, by the rarest plain text of each, so that it is not tried on them all. */
function indexByText(positions: Position[]): (name: string) => Position[] {
  if (positions.length <= 8) return () => positions;
  const textsOf = (position: Position) => folded(segmentAt(position)).split(/[*?]|\[(?:.*\]|.*)/s);
  const uses = new Map<string, number>();
  for (const text of positions.flatMap(textsOf)) uses.set(text, (uses.get(text) ?? 0) + 1);
  const byText = new Map<string, Position[]>();
  for (const position of positions) {
    const [rarest = ''] = textsOf(position).sort((a, b) => (uses.get(a) ?? 0) - (uses.get(b) ?? 0));
    if (!byText.get(rarest)?.push(position)) byText.set(rarest, [position]);
  }
  const lengths = new Set([...byText.keys()].map(({ length }) => length));
  return (name) => {
    const [text, candidates] = [folded(name), new Set<Position>()];
    for (const length of lengths) {
      for (let at = 0; at + length <= text.length; at++) {
        for (const position of byText.get(text.slice(at, at + length)) ?? []) candidates.add(position);
      }
    }
    return [...candidates];
  };
}

function fewEnough(positions: Position[], name: string): Position[] {
  if (!areTooManyToTry(positions.map(segmentAt))) return positions;
  const what = `would be tried on ${TOO_MANY_TO_TRY}. Put a class such as [0-9] in the place of braces`;
  throw fileError('too_large', name, what);
}

/** The positions of all globs in one folder. */
class Positions {
  /** Whether a glob would enter any folder here that is not hidden. */
  readonly entersAny: boolean;
  private readonly recursive: Position[] = [];
  private readonly forFiles: ReturnType<typeof indexByText>;
  private readonly forFolders: ReturnType<typeof indexByText>;

  /** Of several ways to one position, the first in `reached` counts. */
  constructor(
    reached: Position[],
    private readonly matches: (segment: string, name: string, isFile: boolean) => boolean,
  ) {
    const distinct = new Map<string, Position>();
    for (let position of reached) {
      for (let id; !distinct.has((id = `${position.glob.rank} ${position.segment}`));) {
        distinct.set(id, position);
        if (segmentAt(position) !== '**') break;
        this.recursive.push(position);
        position = { ...position, segment: position.segment + 1, key: `${position.key}0` };
      }
    }
    const plain = [...distinct.values()].filter((position) => segmentAt(position) !== '**');
    const inner = plain.filter((position) => !isLast(position));
    this.forFiles = indexByText(plain.filter(isLast));
    this.forFolders = indexByText(inner);
    this.entersAny = this.recursive.length > 0 || inner.some((position) => segmentAt(position) === '*');
  }

  ofFile(name: string): Position[] {
    return fewEnough(this.forFiles(name), name).filter((position) => this.matches(segmentAt(position), name, true));
  }

  ofFolder(name: string): Position[] {
    const entered = fewEnough(this.forFolders(name), name)
      .filter((position) => this.matches(segmentAt(position), name, false))
      .map(({ glob, segment, key }) => ({ glob, segment: segment + 1, key: `${key}${name}\0` }));
    const deeper = this.matches('*', name, false) ? fewEnough(this.recursive, name) : [];
    return [...entered, ...deeper.map((position) => ({ ...position, key: `${position.key}1${name}\0` }))].sort(
      (a, b) => (a.key < b.key ? -1 : 1),
    );
  }
}

/** Adds to `found` a key for each match, which begins with the glob's rank and ends with a zero and the path. */
function treeOf(root: string, globs: Glob[], found: NameSpool, { report }: Lister): Tree {
  const matchers = new Map<string, (name: string) => boolean>();
  const matches = (segment: string, name: string, isFile: boolean) => {
    if (name === segment) return true;
    if (!isFile && isSystemFolder(name)) return false;
    const pattern = isFile ? segment.replace(/\.[^.]*$/, anyCase) : segment;
    if (!matchers.has(pattern)) matchers.set(pattern, matcherOf([pattern], true));
    return matchers.get(pattern)?.(name) ?? false;
  };
  const start = globs.map((glob) => ({ glob, segment: 0, key: glob.rank }));
  /** The folders on the way to the one that was visited last, since its neighbours come next. */
  const trail = [{ name: '', positions: new Positions(start, matches) }];
  const visitorOf = (folder: string): Visitor => {
    let positions = trail[0]?.positions as Positions;
    for (const [depth, name] of (folder === '' ? [] : folder.split('/')).entries()) {
      if (trail[depth + 1]?.name !== name) {
        trail.splice(depth + 1, Infinity, { name, positions: new Positions(positions.ofFolder(name), matches) });
      }
      positions = trail[depth + 1]?.positions as Positions;
    }
    const pathOf = (name: string) => within(root, within(folder, name));
    return {
      file(name) {
        const matched = positions.ofFile(name);
        for (const { glob, key } of matched) {
          glob.matches++;
          found.add(`${key}${name}\0${pathOf(name)}`);
        }
        return matched.length > 0;
      },
      folder(name) {
        const enters = positions.ofFolder(name).length > 0;
        if (!enters && positions.entersAny) passOver(report, HIDDEN_FOLDERS, pathOf(name));
        return enters;
      },
    };
  };
  return { root, visitorOf, mayBeMissing: true, isDeep: globs.some(({ segments }) => segments.length > 1) };
}

/** Judges by counts and lengths alone, before any name is made. */
async function checkSizes(patterns: string[], argument: string): Promise<void> {
  const refuse = (what: string) => argumentError(argument, `${what}. Use a glob, or fewer or shorter paths`);
  let [names, characters] = [0, 0];
  for (const pattern of patterns) {
    if (pattern.length > MAX_PATH_LENGTH) throw refuse(`has a path of over ${MAX_PATH_LENGTH} characters`);
    const { count, longest } = branchesOf(pattern);
    if (!(count <= MAX_BRANCHES.count))
      throw refuse(
        `has braces that stand for over ${MAX_BRANCHES.count} names, or hold over ${MAX_BRACE_LENGTH} characters`,
      );
    if (count > 1 && longest > MAX_BRANCHES.longest)
      throw refuse(`has braces that stand for names of over ${MAX_BRANCHES.longest} characters`);
    if ((names += count) > MAX_NAMES.count || (characters += count * longest) > MAX_NAMES.characters)
      throw refuse(`stands for over ${MAX_NAMES.count} names, or ${MAX_NAMES.characters} characters in all`);
    await yieldIfDue();
  }
}

/** The branches that have wildcards, for each pattern. */
async function globsOf(patterns: string[], argument: string): Promise<Glob[][]> {
  const globs = patterns.map((): Glob[] => []);
  let [rank, characters] = [0, 0];
  for (const [index, pattern] of patterns.entries()) {
    const branches = hasWildcards(pattern) ? branchesOf(pattern) : undefined;
    for (let place = 0; branches && place < branches.count; place++) {
      await yieldIfDue();
      const glob = globOf(branches.at(place), place, rank);
      if (!glob) continue;
      // Each "**" is one more way to match.
      rank += Math.max(1, glob.segments.filter((segment) => segment === '**').length);
      if (rank > MAX_GLOBS.count || (characters += glob.segments.join('/').length) > MAX_GLOBS.characters) {
        const limits = `${MAX_GLOBS.count} globs, or ${MAX_GLOBS.characters} characters from their first wildcards on`;
        throw argumentError(argument, `stands for over ${limits}. Put a class such as [0-9] in the place of braces`);
      }
      globs[index]?.push(glob);
    }
  }
  return globs;
}

function checkMatches(pattern: string, globs: Glob[], argument: string, { report }: Lister): void {
  const stemOf = ({ text }: Glob) => text.replace(ENDING, '');
  const matched = new Set(globs.filter(({ matches }) => matches > 0).map(stemOf));
  for (const glob of globs.filter(({ matches }) => matches === 0)) {
    if (matched.has(stemOf(glob))) passOver(report, 'branches of a brace match no file', glob.text);
    else if (glob.text === pattern) throw argumentError(argument, `has ${quoteName(pattern)}, which matches no file`);
    else {
      const branch = `whose branch ${quoteName(glob.text)} matches no file`;
      const remedy = 'Add its files, or take it out of the braces';
      throw argumentError(argument, `has ${quoteName(pattern)}, ${branch}. ${remedy}`);
    }
  }
}

/**
 * Adds to `lists` the files of each source, which is some patterns. A name without wildcards stands for itself, whether
 * or not it exists. The caller closes the lists, also after a failure.
 */
export function listPaths(sources: string[][], argument: string, lister: Lister, lists: FileList[]): Promise<void> {
  const { memory, roots } = lister.files;
  const list = async (found: NameSpool) => {
    await checkSizes(sources.flat(), argument);
    const globs = await globsOf(sources.flat(), argument);
    const byRoot = new Map<string, Glob[]>();
    for (const glob of globs.flat()) if (!byRoot.get(glob.root)?.push(glob)) byRoot.set(glob.root, [glob]);
    const trees = [...byRoot].map(([root, ofRoot]) => treeOf(root, ofRoot, found, lister));
    await walk(lister, trees, found);

    const [keys, globsByPattern] = [found[Symbol.iterator](), globs.values()];
    const addPattern = async (pattern: string, table: NameTable) => {
      const own = globsByPattern.next().value ?? [];
      checkMatches(pattern, own, argument, lister);
      const branches = branchesOf(pattern);
      for (let [place, next] = [0, 0]; place < branches.count; place++) {
        const branch = branches.at(place);
        const glob = place === own[next]?.place ? own[next++] : undefined;
        if (!glob) roots.resolve(branch);
        for (let left = glob?.matches ?? 1; left > 0; left--) {
          const key = glob ? (keys.next().value ?? '') : branch;
          table.add(key.slice(key.lastIndexOf('\0') + 1), 0);
          if (table.full) await table.seal();
          await yieldIfDue();
        }
      }
    };
    for (const patterns of sources) {
      const table = await buildTable(new NameTable(memory), async (table) => {
        for (const pattern of patterns) await addPattern(pattern, table);
        if (table.count === 0) throw argumentError(argument, 'names no file');
      });
      lists.push({ table, folder: '', argument, origin: patterns.join('\0') });
    }
  };
  return blaming(argument, withSorted(memory, list));
}
