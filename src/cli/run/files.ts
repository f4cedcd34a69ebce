import { hash } from 'node:crypto';
import { closeSync, opendirSync, openSync, readSync, statSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { decodeNpy, looksLikeNpy } from '../../frames/npy.js';
import { FrameError, type Tensor, tensorOfBytes } from '../../frames/tensor.js';
import { systemPath } from '../../readers/storage/names.js';
import { isLocalOutage } from '../../readers/storage/outages.js';
import { Failure, reasonOf, unreadable } from '../failure.js';

export interface InputFile {
  path: string;
  /** Undefined if it is no plain file, or cannot be found. */
  bytes?: number;
  /** It changes when the file does. */
  stamp: string;
}

export const outageAt = (file: string, error: unknown) =>
  new Failure('storage_failed', `Its storage has failed: ${reasonOf(error)}. Run again once that is back.`, { file });

/** A volume that has gone leaves no folder, or an empty one where it was mounted. */
function isVoid(folder: string): boolean {
  try {
    const open = opendirSync(systemPath(folder));
    try {
      return open.readSync() === null;
    } finally {
      open.closeSync();
    }
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== 'EACCES';
  }
}

export function inspect(path: string): InputFile {
  try {
    const status = statSync(systemPath(path));
    if (!status.isFile()) return { path, stamp: 'special' };
    return { path, bytes: status.size, stamp: `${status.size}@${Math.floor(status.mtimeMs)}` };
  } catch (error) {
    if (isLocalOutage(error) || isVoid(dirname(path))) throw outageAt(path, error);
    return { path, stamp: 'missing' };
  }
}

export const digestOf = (value: unknown) => hash('sha256', JSON.stringify(value)).slice(0, 16);

export const stampOf = (files: InputFile[]) => files.map(({ stamp }) => stamp).join();

const GLIMPSE_BYTES = 4096;

/** A hash of a file's size and of some bytes from its middle. Unlike a stamp, it is the same for a copy. */
export function glimpseOf({ path, bytes }: InputFile): string {
  if (bytes === undefined) return '';
  const middle = Buffer.alloc(GLIMPSE_BYTES);
  try {
    const descriptor = openSync(systemPath(path), 'r');
    try {
      readSync(descriptor, middle, 0, GLIMPSE_BYTES, Math.floor(Math.max(0, bytes - GLIMPSE_BYTES) / 2));
    } finally {
      closeSync(descriptor);
    }
  } catch (error) {
    if (isLocalOutage(error)) throw outageAt(path, error);
  }
  return `${bytes}:${hash('sha1', middle)}`;
}

const sampleOf = (data: Uint8Array): Tensor => (looksLikeNpy(data) ? decodeNpy(data) : tensorOfBytes(data));

/** A .npy file gives its array, and any other its bytes. */
export async function load({ path }: InputFile): Promise<Tensor> {
  try {
    return sampleOf(await readFile(systemPath(path)));
  } catch (error) {
    if (error instanceof FrameError) throw new Failure(error.code, error.message, { file: path });
    throw isLocalOutage(error) ? outageAt(path, error) : unreadable(path, error);
  }
}

/** As `load`, to the start of `room`. Undefined if anything is amiss, which `load` will then name. */
export function loadInto({ path, bytes }: InputFile, room: Uint8Array): Tensor | undefined {
  if (bytes === undefined || bytes >= room.length) return undefined;
  let descriptor: number | undefined;
  try {
    descriptor = openSync(systemPath(path), 'r');
    // One more byte shows a file that has grown.
    if (readSync(descriptor, room, 0, bytes + 1, 0) !== bytes) return undefined;
    const sample = sampleOf(room.subarray(0, bytes));
    if (sample.data.length < bytes) room.copyWithin(0, bytes - sample.data.length, bytes);
    return { ...sample, data: room.subarray(0, sample.data.length) };
  } catch {
    return undefined;
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}
