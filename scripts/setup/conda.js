import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { probe, run, say, withLock } from './commands.js';
import { cacheFolder } from './files.js';

/** A Python that has PyArrow but no NumPy. */
export const pyArrowFolder = () => condaFolder('pyarrow', ['python=3.12', 'pyarrow-core=*=*cpu', 'libparquet']);

/**
 * A cached folder with packages from conda-forge, or undefined if they cannot be had.
 * @param {string} name
 * @param {string[]} packages with any options of `micromamba create`
 */
export async function condaFolder(name, packages) {
  const folder = cacheFolder(name);
  const complete = join(folder, '.complete');
  if (!existsSync(complete) && probe(['micromamba', '--version']) !== undefined) {
    mkdirSync(dirname(folder), { recursive: true });
    await withLock(dirname(folder), async () => {
      if (existsSync(complete)) return;
      say(`fetching ${name} from conda-forge`);
      rmSync(folder, { recursive: true, force: true });
      await run(['micromamba', 'create', '--yes', '--quiet', '-p', folder, '-c', 'conda-forge', ...packages]);
      writeFileSync(complete, '');
    }).catch((/** @type {Error} */ error) => say(error.message));
  }
  return existsSync(complete) ? folder : undefined;
}
