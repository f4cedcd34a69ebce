import { ArgumentError, DataError } from '../errors.js';
import { type FileList, pathAt } from '../listing/file-list.js';
import type { DataFile, Files } from '../storage/files.js';

const FILES_TO_TRY = 8;

/** Tries files from all over the list until one opens and passes `check`. Damage is left for the streams to report. */
export async function probeFiles(
  list: FileList,
  files: Files,
  skipsErrors: boolean,
  /** False for a file that is too empty to tell. */
  check: (file: DataFile) => Promise<boolean> | boolean = () => true,
): Promise<void> {
  const { count } = list.table;
  const tries = Math.min(count, FILES_TO_TRY);
  let fault: ArgumentError | undefined;
  for (let index = 0; index < tries; index++) {
    try {
      const file = await files.open(pathAt(list, Math.floor((index * (count - 1)) / Math.max(1, tries - 1))));
      if (await check(file)) return;
    } catch (error) {
      if (error instanceof ArgumentError) fault ??= error;
      else if (!(error instanceof DataError)) throw error;
      else if (error.code === 'corrupt_file' || (skipsErrors && error.code === 'file_not_found')) return;
      else fault ??= new ArgumentError(error.code === 'no_direct_io' ? 'use_o_direct' : list.argument, error.message);
    }
  }
  if (fault) throw fault;
}
