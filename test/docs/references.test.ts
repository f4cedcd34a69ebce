import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import t from 'tap';
import { listFiles } from '../../scripts/setup/files.js';
import { packageRoot } from '../../src/base/files.js';
import { pages } from './pages.js';

const SOURCES = ['bench', 'clients', 'console', 'examples', 'fuzz', 'helm', 'native', 'scripts', 'src', 'test'];
const read = (path: string) => readFileSync(join(packageRoot, path), 'utf8');

function resolves(from: string, link: string): boolean {
  const [file, anchor] = link.split('#');
  const path = file ? join(dirname(from), decodeURI(file)) : from;
  if (anchor === undefined) return existsSync(join(packageRoot, path));
  return pages.some((page) => page.path === path && page.anchors.has(anchor));
}

t.test('every relative link and anchor leads somewhere', async (t) => {
  for (const { path, links } of pages) {
    const broken = links.filter((link) => !/^https?:/.test(link) && !resolves(path, link));
    t.same(broken, [], path);
  }
  t.notOk(resolves('README.md', 'docs/api.md#no-such-heading'));
});

t.test('the pages that the code refers to exist', async (t) => {
  const files = listFiles(packageRoot, SOURCES).filter((file) => !/^test\/docs\/|\/(dist|__pycache__)\//.test(file));
  const broken = files.flatMap((file) => {
    const named = read(file).match(/(?<![\w/])docs\/[\w/-]+\.md(#[\w-]+)?/g) ?? [];
    return named.filter((link) => !resolves('README.md', link)).map((link) => `${file}: ${link}`);
  });
  t.same(broken, []);
});

t.test('the scripts and source paths that the pages name exist', async (t) => {
  const { scripts } = JSON.parse(read('package.json')) as { scripts: object };
  const sourcePath = new RegExp(`(?<=\`)(${SOURCES.join('|')})/[a-z\\d_./-]*(?=\`)`, 'g');
  for (const { path, text, blocks } of pages) {
    const exists = (named: string) =>
      existsSync(join(packageRoot, named)) || blocks.some(({ markers }) => markers.file === named);
    const unknownScripts = text.match(/(?<=npm run )[\w:-]+/g)?.filter((name) => !(name in scripts));
    const unknownPaths = text.match(sourcePath)?.filter((named) => !exists(named));
    t.same([...(unknownScripts ?? []), ...(unknownPaths ?? [])], [], path);
  }
});
