import { lstatSync } from 'node:fs';
import { replaceFile } from '../../files.js';
import { Failure, reasonOf } from '../failure.js';
import type { Result } from './results.js';

export type Format = 'safetensors' | 'npy' | 'png';

/** Where results go. */
export interface Sink {
  /** The files that a sample of this name goes to. */
  filesOf(name: string): string[];
  /** It throws `unfit_result` for one that it cannot hold, and then takes the next. */
  add(result: Result): Promise<void>;
  /** After the last result. */
  finish(): Promise<void>;
  close(): Promise<void>;
}

export function exists(path: string): boolean {
  try {
    return lstatSync(path, { throwIfNoEntry: false }) !== undefined;
  } catch {
    // Writing it will tell why.
    return false;
  }
}

export const alreadyThere = (file: string, remedy: string) =>
  new Failure('output_exists', `It exists. ${remedy}, or name another output.`, { file });

export function unwritable(file: string, error: unknown): Failure {
  const { code } = error as NodeJS.ErrnoException;
  const reason = code === 'EEXIST' || code === 'ENOTDIR' ? 'a folder on its path is a file' : reasonOf(error);
  const detail = `It cannot be written: ${reason}.`;
  return new Failure(code === 'ENAMETOOLONG' ? 'unfit_result' : 'unwritable_file', detail, { file });
}

export function writeWhole(file: string, parts: Iterable<Uint8Array> | AsyncIterable<Uint8Array>): Promise<void> {
  return replaceFile(file, parts).catch((error: unknown) => Promise.reject(unwritable(file, error)));
}
