import { createHash } from 'node:crypto';
import { listOf } from '../../wording.js';
import { argument, type ReaderArguments } from '../arguments.js';
import { argumentError, blaming, quoteName } from '../errors.js';
import type { Files } from '../storage/files.js';
import { within } from '../storage/roots.js';
import { type ListFields, readList } from './list-file.js';
import type { Lister } from './lister.js';
import { buildTable, type NameTable } from './name-table.js';
import { expandBraces, hasWildcards, matcherOf, MAX_EXPANSIONS } from './patterns.js';

/** The names of a dataset's files, in the order that stands before any shuffling. */
export interface FileList {
  table: NameTable;
  /** What the names are relative to. */
  folder: string;
  /** The argument that they came from. */
  argument: string;
  /** The same for the same dataset, even after files have come and gone. */
  origin: string;
}

/** Of all their names and labels. Checkpoints keep it. */
export const fingerprintOf = (lists: FileList[]) =>
  createHash('sha256')
    .update(lists.map(({ table }) => table.fingerprint).join())
    .digest('hex');

export const pathAt = ({ table, folder }: FileList, index: number) => within(folder, table.nameAt(index));

export async function openListed(list: FileList, index: number, files: Files) {
  return {
    ...(await files.open(pathAt(list, index))),
    label: list.table.labelAt(index),
    range: list.table.rangeAt(index),
  };
}

/** The three ways of naming files, as DALI's readers have them. */
export interface Naming extends ListFields {
  /** The argument that lists names in the spec. */
  names: string;
  filters: string[];
}

export const namingArguments = (names: string, line: string) => [
  argument('file_root', 'string', 'The folder to list, or what other names are relative to.'),
  argument(
    'file_list',
    'string',
    `A text file with ${line} on each line. Names are relative to it, or to \`file_root\`.`,
  ),
  argument(names, 'string', 'The names themselves.', { list: true }),
];

export function checkNaming(args: ReaderArguments, names: string): void {
  if (args.has(names) && args.has('file_list')) throw argumentError(names, 'cannot be given together with "file_list"');
  if (!['file_root', 'file_list', names].some((name) => args.has(name))) {
    throw argumentError('file_root', `is needed, or else "file_list" or "${names}"`);
  }
  const [labels, files] = [args.numbers('labels').length, args.texts(names).length];
  if (labels > 0 && labels !== files) throw argumentError('labels', `has ${labels} items, but "${names}" has ${files}`);
}

/** Each folder within `root` is a class. The files of `root` itself count where there are no labels or no classes. */
async function addFolders(table: NameTable, root: string, args: ReaderArguments, naming: Naming, lister: Lister) {
  const caseSensitive = args.flag('case_sensitive_filter');
  const isWanted = matcherOf(naming.filters, caseSensitive);
  const isClass = matcherOf(args.has('dir_filters') ? args.texts('dir_filters') : ['*'], caseSensitive);
  const top = await lister.list(root);
  const classes = top.filter(({ name, isFolder }) => isFolder && isClass(name)).map(({ name }) => name);
  const takesTop = !naming.labelled || (classes.length === 0 && !args.has('dir_filters'));
  for (const [label, folder] of [...(takesTop ? [''] : []), ...classes].entries()) {
    for (const { name, isFolder } of folder === '' ? top : await lister.list(within(root, folder))) {
      if (!isFolder && isWanted(name)) await table.addName(within(folder, name), label);
    }
  }
  if (table.count === 0) {
    throw argumentError(
      'file_root',
      `names ${quoteName(root)}, whose folders hold no file that matches ${listOf(naming.filters)}`,
    );
  }
}

export async function listFiles(args: ReaderArguments, naming: Naming, lister: Lister): Promise<FileList> {
  const [root, list] = [args.text('file_root'), args.text('file_list')];
  const folder = root ?? list?.slice(0, list.lastIndexOf('/') + 1) ?? '';
  const source = list !== undefined ? 'file_list' : args.has(naming.names) ? naming.names : 'file_root';
  const fill = async (table: NameTable) => {
    if (source === 'file_root') await addFolders(table, folder, args, naming, lister);
    else if (list !== undefined) await readList(await lister.openList(list), table, naming);
    const labels = args.numbers('labels');
    for (const [index, name] of args.texts(naming.names).entries()) {
      lister.files.roots.resolve(within(folder, name));
      await table.addName(name, labels[index] ?? index);
    }
    if (table.count === 0) throw argumentError(source, 'names no file');
  };
  return {
    table: await blaming(source, buildTable(lister.files.memory, fill)),
    folder,
    argument: source,
    origin: `${folder}\0${list ?? ''}`,
  };
}

/** The files that paths with braces and globs stand for. */
export async function listPaths(patterns: string[], source: string, lister: Lister): Promise<FileList> {
  const fill = async (table: NameTable) => {
    for (const pattern of patterns) {
      const expanded = expandBraces(pattern);
      if (!expanded) throw argumentError(source, `has braces that stand for over ${MAX_EXPANSIONS} names`);
      const before = table.count;
      for (const each of expanded) for (const name of await lister.glob(each)) await table.addName(name, 0);
      if (table.count === before && hasWildcards(pattern)) {
        throw argumentError(source, `has ${quoteName(pattern)}, which matches no file`);
      }
    }
    if (table.count === 0) throw argumentError(source, 'names no file');
  };
  return {
    table: await blaming(source, buildTable(lister.files.memory, fill)),
    folder: '',
    argument: source,
    origin: patterns.join('\0'),
  };
}
