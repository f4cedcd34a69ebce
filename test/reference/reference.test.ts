import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { slug } from 'github-slugger';
import t from 'tap';
import { loadAddon } from '../../src/addon/load.js';
import type { ArgumentSchema } from '../../src/addon/types.js';
import { packageRoot } from '../../src/base/files.js';
import { allOperators } from '../../src/engine/compile.js';
import { generatedFiles } from '../../src/reference/generated.js';
import { anchorOf } from '../../src/reference/pages/operators.js';
import { Service } from '../support/service.js';

const read = (path: string) => readFileSync(join(packageRoot, path), 'utf8');

t.test('generated files are up to date', async (t) => {
  for (const [path, text] of Object.entries(await generatedFiles())) {
    t.ok(read(path) === text, `${path} is what "npm run generate" writes`);
  }
});

t.test(
  "the operators' page has each sentence and argument of each operator, in its section or by a link",
  async (t) => {
    const sections = new Map(
      read('docs/operators.md')
        .replaceAll('\\|', '|')
        .split('\n## ')
        .map((text) => [`#${slug(text.split('\n')[0] ?? '')}`, text]),
    );
    const missing = allOperators(loadAddon()).flatMap(({ name, doc, args }) => {
      const section = sections.get(anchorOf(name)) ?? '';
      const isShown = ({ name: argument, doc: meaning }: ArgumentSchema) => {
        const lender = new RegExp(`^It takes these arguments of .*?\\((#.+?)\\).*\`${argument}\``, 'm').exec(section);
        const common = /#arguments-of-every-reader/.exec(section);
        const lines = [section, sections.get(lender?.[1] ?? ''), sections.get(common?.[0] ?? '')]
          .join('\n')
          .split('\n');
        const start = `| \`${argument.replace(/_\d$/, '_0')}\` |`;
        if (argument === 'seed' && section.includes('It takes a `seed`.')) return true;
        return lines.some((line) => line.startsWith(start) && line.includes(meaning));
      };
      return [
        ...doc.split(/(?<=\.) /).filter((sentence) => !section.includes(sentence)),
        ...args.filter((argument) => argument.support === 'supported' && !isShown(argument)).map((each) => each.name),
      ].map((what) => `${name}: ${what}`);
    });
    t.same(missing, []);
  },
);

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
