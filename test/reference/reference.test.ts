import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { loadAddon } from '../../src/addon/load.js';
import { packageRoot } from '../../src/base/files.js';
import { allOperators } from '../../src/engine/compile.js';
import { generatedFiles } from '../../src/reference/generated.js';
import { Service } from '../support/service.js';

const read = (path: string) => readFileSync(join(packageRoot, path), 'utf8');

t.test('generated files are up to date', async (t) => {
  for (const [path, text] of Object.entries(await generatedFiles())) {
    t.ok(read(path) === text, `${path} is what "npm run generate" writes`);
  }
});

t.test("the operators' page shows each argument of each operator, or names the operator that shows it", async (t) => {
  const sections = new Map(
    read('docs/operators.md')
      .split('\n## ')
      .map((text) => [text.split('\n')[0], text]),
  );
  const rowOf = (operator = '', argument: string) =>
    sections
      .get(operator)
      ?.split('\n')
      .find((line) => line.startsWith(`| \`${argument}\` |`));
  const missing = allOperators(loadAddon()).flatMap(({ name, args }) =>
    args.flatMap(({ name: argument, support, doc }) => {
      const lender = new RegExp(`^It takes these arguments of \\[\`(.+?)\`.*\`${argument}\``, 'm');
      const row = rowOf(name, argument) ?? rowOf(lender.exec(sections.get(name) ?? '')?.[1], argument);
      return support !== 'supported' || row?.replaceAll('\\|', '|').includes(doc) ? [] : `${name} ${argument}`;
    }),
  );
  t.same(missing, []);
});

t.test('the server describes itself', async (t) => {
  const service = await Service.start(t);
  t.match((await service.get('/healthz')).json, { status: 'ok' });
  t.match((await service.get('/readyz')).json, { status: 'ready' });

  const { operators } = (await service.get('/v1/operators')).json as { operators: { name: string }[] };
  t.match(
    operators.find(({ name }) => name === 'resize'),
    { devices: Array, args: [{ per_sample: Boolean }] },
  );

  const { json, bytes } = await service.get('/openapi.json');
  const { schemas } = json.components as { schemas: Record<string, unknown> };
  t.match(schemas['Node.resize'], { properties: { args: { properties: { resize_shorter: Object } } } });
  const references = [...bytes.toString().matchAll(/"#\/components\/(\w+)\/([^"]+)"/g)];
  const components = json.components as Record<string, object>;
  t.same(
    references.filter(([, kind = '', name = '']) => !(name in (components[kind] ?? {}))),
    [],
    'every reference resolves',
  );

  const page = (await service.get('/docs')).bytes.toString();
  const files = [...page.matchAll(/(?:src|href)="(.*?)"/g)].map(([, url = '']) => url);
  t.ok(files.length > 0 && files.every((url) => url.startsWith('./docs/')), 'nothing comes from another host');
  for (const url of files) t.equal((await service.get(url.slice(1))).status, 200, url);
  t.equal((await service.get('/docs/yaml')).status, 404);
});
