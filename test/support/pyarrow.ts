import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { pyArrowFolder } from '../../scripts/setup/conda.js';

const folder = await pyArrowFolder();
if (folder === undefined && process.env.CI) throw new Error('PyArrow could not be fetched from conda-forge.');

/** For tap's `skip` option: the reason, where PyArrow cannot be had. */
export const withoutPyArrow = folder === undefined && 'needs PyArrow, which micromamba fetches from conda-forge';

/** Runs a Python that has PyArrow but no NumPy, and gives what it printed. */
export async function runPyArrow(...args: string[]): Promise<string> {
  if (folder === undefined) throw new Error(`This test ${withoutPyArrow}.`);
  const { stdout } = await promisify(execFile)(join(folder, 'bin/python'), ['-I', ...args], { maxBuffer: 2 ** 28 });
  return stdout;
}
