import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { catalogue } from '../../src/errors.js';
import { packageRoot } from '../../src/package.js';
import { generatedFiles } from '../../src/reference/generated.js';
import { settingList } from '../../src/settings.js';
import { Service } from '../support/service.js';

const read = (path: string) => readFileSync(join(packageRoot, path), 'utf8');

t.test('generated files are up to date', async (t) => {
  for (const [path, text] of Object.entries(await generatedFiles())) {
    t.ok(read(path) === text, `${path} is what "npm run generate" writes`);
  }
});

t.test('docs/api.md agrees with the code', async (t) => {
  const rows = (pattern: RegExp) => [...read('docs/api.md').matchAll(pattern)].map((match) => match.slice(1));
  t.same(
    rows(/^\| `(\w+)` \| (\d{3}) \|/gm),
    Object.entries(catalogue).map(([code, { status }]) => [code, String(status)]),
  );
  t.same(
    rows(/^\| `(HEADRACE_\w+)` \| `?(.*?)`? \|/gm),
    settingList.map(({ variable, fallback }) => [variable, fallback]),
  );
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
  const references = [...bytes.toString().matchAll(/"#\/components\/schemas\/([^"]+)"/g)].map(([, name = '']) => name);
  t.same(
    references.filter((name) => !(name in schemas)),
    [],
    'every reference resolves',
  );

  const page = (await service.get('/docs')).bytes.toString();
  t.match(page, /POST \/v1\/pipelines\/\{name\}\/run.*resize_shorter/s);
  t.notMatch(page, /(src|href)="(https?:)?\/\//, 'nothing comes from another host');
});
