// Copies of the photos, numbered in reading order. A copy's number tells its class and which photo it is.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { benchFile, runPython } from '../support/python.js';
import type { Batch } from '../transports/reader-stream.js';
import type { Settings } from './settings.js';

export interface Dataset {
  root: string;
  op: string;
  args: Record<string, unknown>;
  /** What only DALI's reader needs. */
  daliArgs: Record<string, unknown>;
}

export type DatasetMaker = (settings: Settings, folder: string, photos: string[]) => Dataset;

const [CLASS_FILES, SHARD_FILES] = [64, 512];
/** Names sort as their numbers do, and labels as text stack into one tensor. */
const DIGITS = 8;

const padded = (number: number) => `${number}`.padStart(DIGITS, '0');
export const labelOf = (id: number) => Math.floor(id / CLASS_FILES);

export const idOf = (key: string) => Number(/(\d+)(\.jpg)?$/.exec(key)?.[1]);

export function countWrongLabels(batch: Batch): number {
  const { dtype, data } = batch.tensor('label');
  const bytes = Buffer.from(data);
  const labelAt = (index: number) =>
    dtype === 'int32'
      ? bytes.readInt32LE(index * Int32Array.BYTES_PER_ELEMENT)
      : parseInt(bytes.toString('latin1', index * DIGITS, (index + 1) * DIGITS), 10);
  return batch.keys.filter((key, index) => labelAt(index) !== labelOf(idOf(key))).length;
}

function writeCopies(files: number, folder: string, photos: string[]): string {
  const root = join(folder, 'classes');
  if (existsSync(root)) return root;
  // Written out, since a file system may let a copied file share its blocks.
  const contents = photos.map((photo) => readFileSync(photo));
  for (let id = 0; id < files; id++) {
    const classFolder = join(root, padded(labelOf(id)));
    mkdirSync(classFolder, { recursive: true });
    writeFileSync(join(classFolder, `${padded(id)}.jpg`), contents[id % contents.length] ?? '');
  }
  return root;
}

export const classFolders: DatasetMaker = ({ files }, folder, photos) => {
  const root = writeCopies(files, folder, photos);
  return { root, op: 'readers.file', args: { file_root: root }, daliArgs: {} };
};

export const tarShards: DatasetMaker = ({ files, daliPython }, folder, photos) => {
  const root = join(folder, 'tars');
  const args = [benchFile('datasets/write_tars.py'), writeCopies(files, folder, photos), root, `${SHARD_FILES}`];
  const names = z.array(z.string());
  const { paths, index_paths } = z.object({ paths: names, index_paths: names }).parse(runPython(daliPython, args));
  return { root, op: 'readers.webdataset', args: { paths, ext: ['jpg', 'cls'] }, daliArgs: { index_paths } };
};
