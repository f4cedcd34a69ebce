import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Test } from 'tap';
import { type CheckedArguments, ReaderArguments } from '../../src/readers/arguments.js';
import { FILE_NAMING } from '../../src/readers/formats/sample-files.js';
import type { FileList, Naming } from '../../src/readers/listing/file-list.js';
import { listPaths } from '../../src/readers/listing/globs.js';
import { listFiles } from '../../src/readers/listing/list-files.js';
import { Lister } from '../../src/readers/listing/lister.js';
import { systemPath } from '../../src/readers/storage/names.js';
import { dataFolder, range } from '../support/readers.js';
import { rig } from './rig.js';

export const FILES = FILE_NAMING;
export const VIDEOS: Naming = { names: 'filenames', labelled: true, ranged: true, filters: ['*.mp4'] };
export const ARRAYS: Naming = { names: 'files', labelled: false, filters: ['*.npy'] };

export const namesOf = ({ table }: FileList) => range(table.count).map((index) => table.nameAt(index));

/** Listings on this thread, of a new folder or of the remote roots. */
export function listingRig(t: Test, remoteRoots?: string[]) {
  const { root } = dataFolder(t);
  const { files, liveBytes } = rig(t, remoteRoots ?? [root]);
  const pathFor = (name: string) => {
    mkdirSync(systemPath(dirname(join(root, name))), { recursive: true });
    return systemPath(join(root, name));
  };
  const write = (name: string, content: string | Uint8Array = '') => writeFileSync(pathFor(name), content);
  return {
    root,
    files,
    liveBytes,
    write,
    touch: (...names: string[]) => names.forEach((name) => write(name)),
    link: (name: string, target: string) => symlinkSync(target, pathFor(name)),
    /** Each entry is `name=label`, and then `@range` if it has one. */
    list: async (args: CheckedArguments, naming = FILES) => {
      const lister = new Lister(files);
      const list = await listFiles(new ReaderArguments(args), naming, lister);
      const { table } = list;
      const entries = namesOf(list).map((name, index) =>
        `${name}=${table.labelAt(index)}@${table.rangeAt(index)}`.replace(/@$/, ''),
      );
      table.close();
      return { entries, lister, fingerprint: table.fingerprint, origin: list.origin, ...lister.report };
    },
    glob: async (...patterns: string[]) => {
      const [lister, lists]: [Lister, FileList[]] = [new Lister(files), []];
      await listPaths([patterns], 'paths', lister, lists);
      const names = lists.flatMap(namesOf);
      for (const { table } of lists) table.close();
      return { names, fingerprint: lists[0]?.table.fingerprint, ...lister.report };
    },
  };
}
