import { mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { pathToFileURL } from 'node:url';
import { say, SetupError } from './commands.js';
import { listFiles } from './files.js';

/**
 * @typedef {object} Project
 * @property {string[]} paths the files and folders to compile
 * @property {string} [base] the folder that `output` stands for; by default the package's
 * @property {string} output
 * @property {boolean} [asSources] in stacks and in `import.meta.url`, each file seems to lie where its source does
 * @property {(root: string, folder: string) => Promise<void>} [complete] adds to the compiled folder
 */

/**
 * Only strips types, which `npm run lint` checks. It compiles beside `output` and then swaps, so that no file of a
 * deleted source stays behind.
 * @param {string} root
 * @param {Project} project
 */
export async function compileTypeScript(root, { paths, base = '.', output, asSources, complete }) {
  say(`compiling ${output}`);
  // Not at the top, since set-up may have only just installed it.
  const { transform } = await import('esbuild');
  const staging = join(root, 'build', `${output.replaceAll('/', '-')}.next`);
  rmSync(staging, { recursive: true, force: true });

  /** @param {string} file */
  const compile = async (file) => {
    const source = join(root, file);
    const { code } = await transform(readFileSync(source), {
      loader: 'ts',
      target: 'es2023',
      tsconfigRaw: { compilerOptions: { verbatimModuleSyntax: true } },
      sourcefile: source,
      ...(asSources && {
        sourcemap: 'inline',
        sourcesContent: false,
        define: { 'import.meta.url': JSON.stringify(pathToFileURL(source).href) },
      }),
    }).catch((/** @type {Error} */ error) => Promise.reject(new SetupError(error.message)));
    const target = join(staging, relative(base, file)).replace(/\.ts$/, '.js');
    mkdirSync(dirname(target), { recursive: true });
    writeFileSync(target, code);
  };
  await Promise.all(
    listFiles(root, paths)
      .filter((file) => /\.[jt]s$/.test(file))
      .map(compile),
  );

  await complete?.(root, staging);
  rmSync(join(root, output), { recursive: true, force: true });
  renameSync(staging, join(root, output));
}
