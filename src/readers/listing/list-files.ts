// The files of a reader that takes a folder, a list file or names.
import { posix } from 'node:path';
import { uploadNamedBy } from '../../store/lists.js';
import type { ReaderArguments } from '../arguments.js';
import { ArgumentError, argumentError, asDataError, blaming, DataError, quoteName } from '../errors.js';
import { prepared } from '../memory.js';
import { within } from '../storage/roots.js';
import { ClassFolders, fileOfKey, keyOfFile, METADATA_FILES } from './class-folders.js';
import type { FileList, Naming } from './file-list.js';
import { Classes } from './labels.js';
import { type ListOptions, readList } from './list-file.js';
import type { Lister } from './lister.js';
import { byCodePoint, type NameSpool, withSorted } from './name-spool.js';
import { buildTable, NameTable } from './name-table.js';
import { addReport, type ListingReport, passOver } from './report.js';
import { LABELS_UNUSED, renumbering, trainingPathsOf } from './splits.js';
import { uploadedEntries } from './uploaded-list.js';

export const folderOf = (list: string) => list.slice(0, list.lastIndexOf('/') + 1);
const tidy = (name: string) => posix.normalize(name.replaceAll('\\', '/'));

/** Whether there are several labels, and each stands for the files of one class folder. */
function followsFolders(table: NameTable): boolean {
  const [labels, folders] = [new Map<string, number>(), new Map<number, string>()];
  for (let index = 0; index < table.count; index++) {
    const [[folder = '', inner], label] = [tidy(table.nameAt(index)).split('/'), table.labelAt(index)];
    if (inner === undefined || (labels.get(folder) ?? label) !== label) return false;
    if ((folders.get(label) ?? folder) !== folder) return false;
    labels.set(folder, label);
    folders.set(label, folder);
  }
  return labels.size > 1;
}

/** Reports the files of `found` that the metadata has no row for. */
function passOverUnnamed(table: NameTable, found: NameSpool, { folder, report }: ListOptions, lister: Lister) {
  return withSorted(lister.files.memory, async (named) => {
    for (let index = 0; index < table.count; index++) {
      named.add(keyOfFile(tidy(table.nameAt(index))));
      if (named.full) await named.spill();
    }
    const keys = named[Symbol.iterator]();
    let next = keys.next().value;
    for (const key of found) {
      while (next !== undefined && byCodePoint(next, key) < 0) next = keys.next().value;
      const file = next === key ? undefined : fileOfKey(key);
      if (file !== undefined) passOver(report, 'files have no row in the metadata file', within(folder, file));
    }
  });
}

/** The rows of the folder's metadata file, if that has labels which the folders do not give. Filters choose the folders. */
async function readMetadata(folders: ClassFolders, options: ListOptions, lister: Lister) {
  const { args, naming, folder } = options;
  const mayApply =
    naming.labelled && !args.has('file_filters') && !args.has('dir_filters') && args.text('label_column') !== '';
  for (const name of folders.metadata.sort().map((each) => within(folder, each))) {
    const own = { ...options, onlyIfLabelled: true, report: { passed_over: [] } };
    const table = mayApply ? await readList(name, own, lister) : undefined;
    const hasLabels = table !== undefined && table.count > 0;
    if (hasLabels && (args.has('label_column') || !followsFolders(table))) {
      addReport(options.report, own.report);
      return table;
    }
    table?.close();
    const unread = mayApply ? 'have no column of labels, or need "label_column"' : 'are not read with these arguments';
    passOver(folders.report, `metadata files ${hasLabels ? 'give the same classes as the folders' : unread}`, name);
  }
  return undefined;
}

function listFolder(options: ListOptions, lister: Lister): Promise<Pick<FileList, 'table' | 'isWalked'>> {
  const { args, naming, folder, report } = options;
  return withSorted(lister.files.memory, async (found) => {
    const folders = new ClassFolders(folder, args, naming, found);
    await folders.walk(lister, 'all');
    const named = await readMetadata(folders, options, lister);
    if (named) return { table: await prepared(named, () => passOverUnnamed(named, found, options, lister)) };
    const table = await buildTable(new NameTable(lister.files.memory), (empty) => folders.fill(empty, options.classes));
    addReport(report, folders.report);
    return { table, isWalked: true };
  });
}

/** `list` itself, or the metadata file of the folder that it names. */
async function listAt(list: string, lister: Lister): Promise<string> {
  if (await lister.isFile(list)) return list;
  for (const name of METADATA_FILES) if (await lister.isFile(within(list, name))) return within(list, name);
  return list;
}

/** The classes that a reader with the same arguments would find in the training set at `path`. */
async function classesOf(path: string, args: ReaderArguments, naming: Naming, lister: Lister): Promise<string[]> {
  const report: ListingReport = { passed_over: [] };
  const options = { args, naming, report, classes: undefined };
  if (await lister.isFile(path)) {
    (await readList(path, { ...options, folder: args.text('file_root') ?? folderOf(path) }, lister)).close();
    return report.classes ?? [];
  }
  return withSorted(lister.files.memory, async (found) => {
    const folders = new ClassFolders(path, args, naming, found);
    await folders.walk(lister, 'top');
    const table = await readMetadata(folders, { ...options, folder: path }, lister);
    table?.close();
    return table ? (report.classes ?? []) : folders.classNames();
  });
}

async function givenClasses(args: ReaderArguments, naming: Naming, lister: Lister): Promise<Classes | undefined> {
  const path = args.text('classes_from');
  if (path === undefined) return args.has('classes') ? new Classes(args.texts('classes'), 'classes') : undefined;
  const names = await blaming('classes_from', classesOf(path, args, naming, lister));
  if (names.length > 0) return new Classes(names, 'classes_from');
  throw argumentError('classes_from', `names ${quoteName(path)}, which has neither class folders nor labels in words`);
}

/** Refuses classes that the training split beside `path` numbers otherwise. One that cannot be read says nothing. */
async function checkAgainstTraining(path: string, argument: string, options: ListOptions, lister: Lister) {
  const { args, naming, classes: given, report } = options;
  if (given || !report.classes || report.classes.includes('.') || args.has(LABELS_UNUSED)) return;
  const { roots } = lister.files;
  // A relative name is tried first, since an error then shows the user's own spelling.
  const named = trainingPathsOf(path);
  for (const training of named.length > 0 ? named : trainingPathsOf(roots.resolve(path))) {
    const classes = await classesOf(training, args, naming, lister).catch((error: unknown) =>
      error instanceof ArgumentError ? [] : asDataError(error),
    );
    const fault = classes instanceof DataError ? undefined : renumbering(report.classes, classes, quoteName(training));
    if (fault === undefined) continue;
    const remedy = `Set "classes_from" to ${quoteName(training)} for those labels, or to ${quoteName(path)} for its own`;
    throw argumentError(argument, `names ${quoteName(path)}, which ${fault}. ${remedy}`);
  }
}

function listNames({ args, naming, folder }: ListOptions, { files }: Lister): Promise<NameTable> {
  const [names, labels] = [args.texts(naming.names), args.numbers('labels')];
  const hash = uploadNamedBy(names);
  const parts = hash ? uploadedEntries(hash, files) : [names.map((name, index) => [name, labels[index]] as const)];
  return buildTable(new NameTable(files.memory), async (table) => {
    let index = 0;
    for await (const entries of parts) {
      for (const [name, label = index] of entries) {
        files.roots.resolve(within(folder, name));
        table.add(name, label);
        index++;
        if (table.full) await table.seal();
      }
    }
  });
}

export async function listFiles(args: ReaderArguments, naming: Naming, lister: Lister): Promise<FileList> {
  const given = args.text('file_list');
  const argument = given !== undefined ? 'file_list' : args.has(naming.names) ? naming.names : 'file_root';
  const classes = await givenClasses(args, naming, lister);
  const list = given === undefined ? undefined : await listAt(given, lister);
  const folder = args.text('file_root') ?? folderOf(list ?? '');
  const report: ListingReport = { passed_over: [], ...(classes && { classes: classes.names }) };
  const options = { args, naming, folder, classes, report };
  const find = async (): ReturnType<typeof listFolder> => {
    if (argument === 'file_root') return listFolder(options, lister);
    return { table: await (list === undefined ? listNames(options, lister) : readList(list, options, lister)) };
  };
  const { table, isWalked = false } = await blaming(argument, find());
  await prepared(table, async () => {
    if (table.count === 0) throw argumentError(argument, 'names no file');
    await checkAgainstTraining(list ?? folder, argument, options, lister);
  });
  addReport(lister.report, report);
  return { table, folder, argument, origin: `${folder}\0${given ?? ''}`, isWalked };
}
