import { renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { run, say } from './commands.js';
import { packageFolder } from './node-modules.js';

/**
 * Compiles beside `output` and then swaps, so that no file of a deleted source stays behind.
 * @param {string} root
 * @param {string} project
 * @param {string} output
 * @param {(root: string, folder: string) => Promise<void>} [complete] adds to the compiled folder
 */
export async function compileTypeScript(root, project, output, complete) {
  say(`compiling ${output}`);
  const staging = join(root, 'build', `${output}.next`);
  rmSync(staging, { recursive: true, force: true });
  const tsc = join(packageFolder(root, 'typescript'), 'bin/tsc');
  await run([process.execPath, tsc, '--project', project, '--outDir', staging], { cwd: root });
  await complete?.(root, staging);
  rmSync(join(root, output), { recursive: true, force: true });
  renameSync(staging, join(root, output));
}
