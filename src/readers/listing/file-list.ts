import { hash } from 'node:crypto';
import { quote } from '../../errors/wording.js';
import { uploadNamedBy } from '../../store/lists.js';
import { argument, type ReaderArguments, word } from '../arguments.js';
import { argumentError } from '../errors.js';
import type { Files } from '../storage/files.js';
import { within } from '../storage/roots.js';
import type { NameTable } from './name-table.js';
import { areTooManyToTry, hasWildcards, TOO_MANY_TO_TRY } from './patterns.js';

/** The names of a dataset's files, in the order that stands before any shuffling. */
export interface FileList {
  table: NameTable;
  /** What the names are relative to. */
  folder: string;
  /** The argument that they came from. */
  argument: string;
  /** The same for the same dataset, even after files have come and gone. */
  origin: string;
  /** Whether a walk of folders gave the order, so that nobody chose it. */
  isWalked?: boolean;
  /** Of a file that says more about the samples than the table's fingerprint holds. */
  stamp?: string;
  /** Where a sample is several files: for each of them, its path by the sample's index. */
  parts?: ((index: number) => string)[];
}

/** Of all their names and labels. Checkpoints keep it. */
export const fingerprintOf = (lists: FileList[]) => hash('sha256', lists.map(({ table }) => table.fingerprint).join());

export const pathAt = ({ table, folder }: FileList, index: number) => within(folder, table.nameAt(index));

export async function openListed(list: FileList, index: number, files: Files) {
  const file = await files.open(pathAt(list, index), list);
  return { ...file, label: list.table.labelAt(index), range: list.table.rangeAt(index) };
}

/** The three ways of naming files, as DALI's readers have them. */
export interface Naming {
  /** The argument that lists names in the spec. */
  names: string;
  /** Whether class folders and a list's lines give labels. */
  labelled: boolean;
  /** Whether a start and an end may follow a label. */
  ranged?: boolean;
  /** Globs for the names in a folder, unless `file_filters` gives others. */
  filters: string[];
}

export const namingArguments = (names: string, line: string) => [
  argument(
    'file_root',
    'string',
    "The dataset's folder. With a list of files, it is the folder that their names are relative to.",
  ),
  argument(
    'file_list',
    'string',
    `A text file with ${line} on each line, a CSV file or JSON Lines. Names are relative to it, or to \`file_root\`.`,
  ),
  argument(names, 'string', 'The file names, or `list:HASH` for an uploaded list.', { list: true }),
  argument(
    'name_column',
    'string',
    'The column of `file_list` that holds the file names, by header or by number from 1.',
  ),
];

/** For readers that give labels. */
export const classArguments = (extensions: string[]) => [
  argument(
    'label_column',
    'string',
    'The column that holds the labels. An empty string makes each label its row number, from 0.',
  ),
  argument('classes', 'string', 'The class names in label order, for class folders and text labels.', { list: true }),
  argument(
    'classes_from',
    'string',
    'Takes the classes from another folder or list, such as the training set, in place of `classes`.',
  ),
  argument(
    'file_filters',
    'string',
    `Globs for the files to read. The default matches these extensions: ${extensions.join(', ')}.`,
    {
      list: true,
    },
  ),
  argument('dir_filters', 'string', 'Globs for the class folders. `.` selects the files directly in `file_root`.', {
    list: true,
  }),
];

export const pairingArgument = argument(
  'pair_by',
  'enum',
  "How this reader's files are paired with the first reader's. By default, folders pair by name, and lists in " +
    'your own order pair by position.',
  { values: [word('name'), word('position')] },
);

export function checkNaming(args: ReaderArguments, names: string): void {
  if (args.has(names) && args.has('file_list')) throw argumentError(names, 'cannot be given together with "file_list"');
  if (!['file_root', 'file_list', names].some((name) => args.has(name))) {
    throw argumentError('file_root', `is needed, or else "file_list" or "${names}"`);
  }
  const [labels, files] = [args.numbers('labels').length, args.texts(names).length];
  if (labels > 0 && uploadNamedBy(args.texts(names)))
    throw argumentError('labels', 'must be empty, since an uploaded list has its own');
  if (labels > 0 && labels !== files) throw argumentError('labels', `has ${labels} items, but "${names}" has ${files}`);
  if (args.has('classes') && args.has('classes_from'))
    throw argumentError('classes', 'cannot be given together with "classes_from"');
  const crowded = ['file_filters', 'dir_filters'].find((name) =>
    areTooManyToTry(args.texts(name).filter(hasWildcards)),
  );
  if (crowded) throw argumentError(crowded, `has ${TOO_MANY_TO_TRY}. Give plain names, or use "file_list"`);
  const classes = new Set<string>();
  const repeated = args.texts('classes').find((name) => classes.size === classes.add(name.normalize()).size);
  if (repeated !== undefined) throw argumentError('classes', `has ${quote(repeated)} twice`);
}
