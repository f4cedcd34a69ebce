// Imports and includes point down the table of folders in docs/architecture.md, and never form a circle.
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import t from 'tap';
import { listFiles } from '../scripts/setup/files.js';
import { packageRoot } from '../src/base/files.js';

const read = (path: string) => readFileSync(join(packageRoot, path), 'utf8');

const [table = ''] = /^\| Folder .*(\n\|.*)+/m.exec(read('docs/architecture.md')) ?? [];
const layers = table.split('\n').flatMap((row) => row.split('|')[1]?.match(/(?<=`)(src|native)\/[^`]*/g) ?? []);

/** The others use nothing of Node's, and are bundled into the client or the console. */
const SERVER_ONLY = /^src\/(?!frames\/|base\/records\.ts|stats\/(bottleneck|load)\.ts|spec\/differences\.ts)/;

/** A file's own entry, or else its folder's, or else that of the loose files beside it. */
function layerOf(file: string): number {
  const folders = file.split('/').map((_, depth, steps) => `${steps.slice(0, steps.length - depth).join('/')}/`);
  return layers.indexOf([file, ...folders, `${dirname(file)}/*.ts`].find((entry) => layers.includes(entry)) ?? '');
}

/** The files of this project that a source names. */
function importsOf(file: string, source: string): { target: string; isType: boolean }[] {
  const modules = /^\s*(?:import|export) (type )?(?:[^;']*? from )?'([.#][^']*)'|\bimport\('([.#][^']*)'\)/gm;
  return [
    ...[...source.matchAll(/^\s*#\s*include "(.+?)"/gm)].map(([, path = '']) => ({
      target: path.startsWith('.') || !path.includes('/') ? join(dirname(file), path) : `native/${path}`,
      isType: false,
    })),
    ...[...source.matchAll(modules)].map(([, type, named, dynamic]) => {
      const path = named ?? dynamic ?? '';
      const target = path.startsWith('#') ? path.slice(1) : join(dirname(file), path);
      return { target: target.replace(/\.js$/, '.ts'), isType: type !== undefined };
    }),
  ].filter(({ target }) => !['client', 'printable'].includes(target));
}

function faultsOf(file: string, source = read(file)): string[] {
  const isServer = /^(src|native)\//.test(file);
  if (isServer && layerOf(file) < 0) return [`${file} is in no layer`];
  return importsOf(file, source)
    .filter(({ target, isType }) => (isServer ? layerOf(target) < layerOf(file) : !isType && SERVER_ONLY.test(target)))
    .map(({ target }) => `${file} imports ${target}`);
}

/** For each import that closes a circle, the files around it. Imports of types, and lazy ones, count too. */
function circlesAmong(sources: Map<string, string>): string[] {
  const circles: string[] = [];
  const done = new Set<string>();
  function visit(file: string, path: string[]): void {
    if (path.includes(file)) return void circles.push([...path.slice(path.indexOf(file)), file].join(' → '));
    if (done.has(file)) return;
    const targets = new Set(importsOf(file, sources.get(file) ?? '').map(({ target }) => target));
    for (const target of targets) visit(target, [...path, file]);
    done.add(file);
  }
  for (const file of sources.keys()) visit(file, []);
  return circles;
}

t.test('no files of src import each other in a circle', async (t) => {
  const files = listFiles(packageRoot, ['src']).filter((file) => file.endsWith('.ts'));
  t.same(circlesAmong(new Map(files.map((file) => [file, read(file)]))), []);

  const sources = new Map([
    ['src/a.ts', "import { b } from './b.js';\nimport { c } from './c.js';"],
    ['src/b.ts', "import type { C } from './c.js';"],
  ]);
  t.same(circlesAmong(sources), [], 'two ways to one file are no circle');
  sources.set('src/c.ts', "await import('./a.js');");
  t.same(circlesAmong(sources), ['src/a.ts → src/b.ts → src/c.ts → src/a.ts']);
});

for (const folder of ['src', 'native', 'console', 'clients/typescript/src']) {
  t.test(`the imports of ${folder} point down`, async (t) => {
    const sources = listFiles(packageRoot, [folder]).filter((file) =>
      /^(?!native\/test\/).*\.(tsx?|h|cc|cuh?)$/.test(file),
    );
    t.ok(sources.length > 0, 'it has sources');
    t.same(
      sources.flatMap((file) => faultsOf(file)),
      [],
    );
  });
}

t.test('an import that points up is found, in any of its forms', async (t) => {
  const cases = [
    ['src/readers/a.ts', "import type {\n  A,\n  B,\n} from '../engine/b.js';", 'src/engine/b.ts'],
    ['src/readers/a.ts', "export * from '../engine/b.js';", 'src/engine/b.ts'],
    ['src/errors/wording.ts', "import '../app.js';", 'src/app.ts'],
    ['src/streams/a.ts', "await import('../routes/b.js');", 'src/routes/b.ts'],
    ['src/routes/a.ts', "import { a } from '../reference/generated.js';", 'src/reference/generated.ts'],
    ['src/cli.ts', "import { a } from '../test/b.js';", 'test/b.ts'],
    ['native/core/a.h', '#include "ops/b.h"', 'native/ops/b.h'],
    ['console/a.tsx', "import { type A } from '#src/errors/problem.js';", 'src/errors/problem.ts'],
    ['clients/typescript/src/a.ts', "import { a } from '../../../src/errors/problem.js';", 'src/errors/problem.ts'],
  ] as const;
  for (const [file, source, target] of cases) t.same(faultsOf(file, source), [`${file} imports ${target}`], source);
  t.same(faultsOf('src/new/a.ts', ''), ['src/new/a.ts is in no layer']);
  t.same(
    faultsOf('console/a.tsx', "import type { A } from '#src/errors/problem.js';"),
    [],
    'a type is not there at run time',
  );
});
