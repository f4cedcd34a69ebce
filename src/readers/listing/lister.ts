import { allOrUndo, yieldIfDue } from '../../base/promises.js';
import { asDataError, DataError, fileError } from '../errors.js';
import { prepared, type ReaderMemory } from '../memory.js';
import type { DataFile, Files } from '../storage/files.js';
import { nameOfBytes, systemPath } from '../storage/names.js';
import { isLocalOutage } from '../storage/outages.js';
import { remoteStoreFor } from '../storage/remote.js';
import { isUrl, within } from '../storage/roots.js';
import { NameSpool, withSorted } from './name-spool.js';
import { hasExtension } from './patterns.js';
import { type ListingReport, passOver } from './report.js';

const STAMPS_AT_ONCE = 64;

/** The first character of an entry, which its name follows. A link to a file counts as a file. */
const KIND = { file: 'f', folder: 'd', linkedFolder: 'l', deadLink: 'x' } as const;

/** Undefined where the name is at fault. An outage is passed on. */
const statusOf = ({ addon, pipeline }: ReaderMemory, path: string) =>
  addon.statusOf(pipeline, systemPath(path)).catch((error: unknown) => {
    if (isLocalOutage(error)) throw error;
  });

const realPathOf = async ({ addon, pipeline }: ReaderMemory, path: string) =>
  nameOfBytes(await addon.realPathOf(pipeline, systemPath(path)));

async function linkEntry(memory: ReaderMemory, folder: string, name: string): Promise<string> {
  const target = await statusOf(memory, `${folder}/${name}`);
  return (!target ? KIND.deadLink : target.isFolder ? KIND.linkedFolder : KIND.file) + name;
}

async function readFolder(memory: ReaderMemory, path: string, entries: NameSpool): Promise<void> {
  const { addon, pipeline } = memory;
  const folder = await addon.openFolder(pipeline, systemPath(path));
  try {
    for (let page; (page = await addon.readFolder(pipeline, folder)).length > 0;) {
      const links: Promise<string>[] = [];
      for (const entry of nameOfBytes(page.subarray(0, -1)).split('\0')) {
        if (entry.startsWith(KIND.linkedFolder)) links.push(linkEntry(memory, path, entry.slice(1)));
        else entries.add(entry);
      }
      for (const link of await allOrUndo(links)) entries.add(link);
      if (entries.full) await entries.spill();
    }
  } finally {
    await addon.closeFolder(pipeline, folder);
  }
}

/** Looks at the folders and lists of a dataset, and remembers which, so as to tell when they have changed. */
export class Lister {
  /** Whether it looked at something remote, whose changes it cannot see. */
  sawRemote = false;
  readonly report: ListingReport = { passed_over: [] };
  /** Each is a path, a zero, and what `stampOf` gave for it. */
  private readonly stamps: NameSpool;
  private readonly dropStamps = () => this.stamps.close();

  constructor(readonly files: Files) {
    this.stamps = new NameSpool(files.memory, 'as added');
  }

  async isStale(): Promise<boolean> {
    const stamps = this.stamps[Symbol.iterator]();
    let isStale = false;
    const compare = async () => {
      for (let next; !isStale && !(next = stamps.next()).done;) {
        const [path = '', stamp] = next.value.split('\0');
        if (stamp !== (await this.stampOf(path))) isStale = true;
      }
    };
    await allOrUndo(Array.from({ length: STAMPS_AT_ONCE }, compare));
    return isStale;
  }

  async openList(name: string): Promise<DataFile> {
    await this.watch(this.files.roots.resolve(name));
    return this.files.open(name);
  }

  async isFile(name: string): Promise<boolean> {
    return !((await this.files.open(name).catch(asDataError)) instanceof DataError);
  }

  /** One level, in any order, each name after its `KIND`. The caller closes the spool. */
  async list(folder: string): Promise<NameSpool> {
    const { roots, settings, memory } = this.files;
    memory.signal.throwIfAborted();
    const path = roots.resolve(folder);
    await this.watch(path);
    return prepared(new NameSpool(memory, 'as added'), async (entries) => {
      if (!isUrl(path)) return this.listLocal(folder || '.', path, entries);
      for await (const page of (await remoteStoreFor(path, settings)).list(path, memory)) {
        for (const { name, isFolder } of page) entries.add((isFolder ? KIND.folder : KIND.file) + name);
        if (entries.full) await entries.spill();
      }
    });
  }

  /** The files at any depth, in pages, if the folder's store lists them for less than each folder would cost. */
  async listDeep(folder: string): Promise<AsyncIterable<string[]> | undefined> {
    const { roots, settings, memory } = this.files;
    const path = roots.resolve(folder);
    if (!isUrl(path)) return undefined;
    this.sawRemote = true;
    return (await remoteStoreFor(path, settings)).walk?.(path, memory);
  }

  /** Of a local folder, with links followed. */
  realPathOf(folder: string): Promise<string> {
    const path = this.files.roots.resolve(folder);
    return this.onMount(folder, () => realPathOf(this.files.memory, path));
  }

  private listLocal(name: string, path: string, entries: NameSpool): Promise<void> {
    return this.onMount(name, async () => {
      const real = await realPathOf(this.files.memory, path);
      if (!this.files.roots.holdsReal(real)) {
        const what = 'leads outside HEADRACE_DATA_ROOTS through a link; add its target to that setting';
        throw fileError('outside_data_roots', name, what);
      }
      entries.close();
      await readFolder(this.files.memory, real, entries);
    });
  }

  private onMount<T>(folder: string, work: () => Promise<T>): Promise<T> {
    return this.files.retryLocal(folder, work).catch((error: unknown) => {
      const { code, syscall } = error as NodeJS.ErrnoException;
      if (syscall === undefined) throw error;
      if (code === 'ENOENT' || code === 'ENOTDIR')
        throw fileError('file_not_found', folder, 'is not a folder that exists');
      throw fileError('unreadable_file', folder, `cannot be listed (${code ?? 'unknown error'})`);
    });
  }

  private async stampOf(path: string): Promise<string> {
    const status = await this.files.retryLocal(path, () => statusOf(this.files.memory, path));
    return status?.stamp ?? 'missing';
  }

  private async watch(path: string): Promise<void> {
    if (isUrl(path)) this.sawRemote = true;
    else this.stamps.add(`${path}\0${await this.stampOf(path)}`);
    if (!this.stamps.full) return;
    this.files.memory.signal.addEventListener('abort', this.dropStamps);
    await this.stamps.spill();
  }
}

// Walks folder trees a level at a time, many folders at once. They answer in any order, so visitors sort what they find.

/** 1,000 folders at 50 ms a call then take under two seconds. */
const FOLDERS_AT_ONCE = 64;

/** What operating systems, archivers and NAS boxes leave among data, beside names that begin with a dot. */
const SYSTEM_FOLDERS = new Set([
  '__MACOSX',
  '__pycache__',
  'lost+found',
  '@eaDir',
  '#recycle',
  '#snapshot',
  '$RECYCLE.BIN',
  'System Volume Information',
]);

export const isSystemFolder = (name: string) => SYSTEM_FOLDERS.has(name);
export const HIDDEN_FOLDERS = 'folders are hidden, or belong to the operating system';

/** Is told once of each entry of a folder. */
export interface Visitor {
  /** Whether it takes the file. */
  file(name: string): boolean;
  /** Whether to walk the folder too. */
  folder(name: string): boolean;
}

export interface Tree {
  root: string;
  /** Whether the folders within the root are likely to be walked. */
  isDeep: boolean;
  /** Whether a root that does not exist counts as empty. */
  mayBeMissing?: boolean;
  /** `folder` is relative to the root, which itself is "". */
  visitorOf(folder: string): Visitor;
}

/** A tree's index, a folder of it, and the real paths of the folders from which links were followed to get there. */
type Step = [tree: number, folder: string, ...linkedFrom: string[]];

/** Object stores allow such keys, but nothing says which folder, and so which class, they belong to. */
function checkSegment(folder: string, name: string): void {
  if (name !== '' && name !== '.' && name !== '..') return;
  const segment = name === '' ? 'an empty segment' : `the segment "${name}"`;
  const remedy = 'Copy those objects to plain keys, or name the files in a list';
  const what = `begins keys with ${segment}, which is no folder's name. ${remedy}`;
  throw fileError('unreadable_file', `${folder}/${name}/`, what);
}

class Walk {
  private next: NameSpool;

  constructor(
    private readonly lister: Lister,
    private readonly trees: Tree[],
    private readonly found: NameSpool,
  ) {
    this.next = new NameSpool(lister.files.memory, 'as added');
  }

  async run(): Promise<void> {
    try {
      for (const index of this.trees.keys()) this.next.add(JSON.stringify([index, '']));
      while (this.next.count > 0) {
        const level = this.next;
        this.next = new NameSpool(this.lister.files.memory, 'as added');
        // The workers share one iterator, and a worker that fails ends it for all.
        const steps = level[Symbol.iterator]();
        const work = async () => {
          for (const step of steps) await this.visit(JSON.parse(step) as Step);
        };
        await allOrUndo(Array.from({ length: FOLDERS_AT_ONCE }, work)).finally(() => level.close());
      }
    } finally {
      this.next.close();
    }
  }

  private async visit(step: Step): Promise<void> {
    const [tree, isRoot] = [this.trees[step[0]] as Tree, step[1] === ''];
    try {
      const pages = isRoot && tree.isDeep ? await this.lister.listDeep(tree.root) : undefined;
      await (pages ? this.visitPaths(tree, pages) : this.visitFolder(tree, step));
    } catch (error) {
      if (!(isRoot && tree.mayBeMissing && error instanceof DataError && error.code === 'file_not_found')) throw error;
    }
  }

  private async visitFolder(tree: Tree, step: Step): Promise<void> {
    const [index, folder, ...linkedFrom] = step;
    const path = folder === '' ? tree.root : within(tree.root, folder);
    const entries = await this.lister.list(path);
    try {
      await yieldIfDue();
      const visitor = tree.visitorOf(folder);
      for (const entry of entries) {
        const [kind, name] = [entry[0], entry.slice(1)];
        if (kind === KIND.file) visitor.file(name);
        else if (kind === KIND.deadLink) {
          const mayBeFolder = !visitor.file(name) && (folder === '' || !hasExtension(name));
          const what = 'is a link that leads nowhere, and may stand for a folder. Mount its target, or remove the link';
          if (mayBeFolder && visitor.folder(name)) throw fileError('unreadable_file', within(path, name), what);
        } else {
          checkSegment(path, name);
          if (!visitor.folder(name)) continue;
          const links = kind === KIND.folder ? linkedFrom : await this.follow(path, name, step);
          if (links) this.next.add(JSON.stringify([index, within(folder, name), ...links]));
          if (this.next.full) await this.next.spill();
        }
        const pause = this.found.full ? this.found.spill() : yieldIfDue();
        if (pause) await pause;
      }
    } finally {
      entries.close();
    }
  }

  /** The `linkedFrom` of a link's target, or undefined if the walk has come through that folder. */
  private async follow(path: string, name: string, [, folder, ...before]: Step): Promise<string[] | undefined> {
    const link = within(path, name);
    const [here, target] = await Promise.all([this.lister.realPathOf(path), this.lister.realPathOf(link)]);
    const linkedFrom = [...before, here];
    if (!linkedFrom.some((real) => `${real}/`.startsWith(within(target, '')))) return linkedFrom;
    // At the top it would count as a class, and shift the labels after it.
    if (folder === '') throw fileError('unreadable_file', link, 'is a link that forms a loop. Remove it');
    passOver(this.lister.report, 'links lead back to a folder above them', link);
    return undefined;
  }

  /** Sorted, the paths of each folder are neighbours, so only the visitors along one path are needed at a time. */
  private visitPaths(tree: Tree, pages: AsyncIterable<string[]>): Promise<void> {
    return withSorted(this.lister.files.memory, async (paths) => {
      for await (const page of pages) {
        for (const path of page) paths.add(path);
        if (paths.full) await paths.spill();
      }
      const open: { name: string; visitor: Visitor | undefined }[] = [];
      const top = tree.visitorOf('');
      for (const path of paths) {
        const names = path.split('/');
        const file = names.pop() ?? '';
        let visitor: Visitor | undefined = top;
        for (const [depth, name] of names.entries()) {
          if (open[depth]?.name !== name) {
            checkSegment([tree.root, ...names.slice(0, depth)].join('/'), name);
            const inner = visitor?.folder(name) ? tree.visitorOf(names.slice(0, depth + 1).join('/')) : undefined;
            open.splice(depth, Infinity, { name, visitor: inner });
          }
          visitor = open[depth]?.visitor;
        }
        visitor?.file(file);
        const pause = this.found.full ? this.found.spill() : yieldIfDue();
        if (pause) await pause;
      }
    });
  }
}

/** Follows links. `found` is where the visitors add names, and is spilled as it fills. */
export const walk = (lister: Lister, trees: Tree[], found: NameSpool) => new Walk(lister, trees, found).run();
