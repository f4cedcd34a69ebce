// Makes dist/: a bundle for Node, one for browsers, and the declarations. It uses the checkout's node_modules.
import { execFileSync } from 'node:child_process';
import { copyFileSync, rmSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

process.chdir(fileURLToPath(new URL('.', import.meta.url)));
rmSync('dist', { recursive: true, force: true });
for (const platform of /** @type {const} */ (['node', 'browser'])) {
  await build({
    absWorkingDir: process.cwd(),
    entryPoints: ['src/index.ts'],
    bundle: true,
    format: 'esm',
    target: 'es2022',
    platform,
    external: ['ws'],
    outfile: `dist/${platform}.js`,
  });
}
const tsc = fileURLToPath(import.meta.resolve('typescript/bin/tsc'));
execFileSync(process.execPath, [tsc, '--project', 'tsconfig.build.json'], { stdio: 'inherit' });
copyFileSync('../../LICENSE', 'dist/LICENSE');
