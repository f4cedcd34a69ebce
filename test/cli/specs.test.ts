import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv } from 'ajv';
import t from 'tap';
import { parse } from 'yaml';
import { listFiles } from '../../scripts/setup/files.js';
import { packageRoot } from '../../src/base/files.js';
import { encodeNpyHeader } from '../../src/frames/npy.js';
import { chain, filled, frameOf } from '../support/inputs.js';
import { enter, headrace, served, write } from './rig.js';

const YAML = `batch_size: 4
nodes:
  - {id: x, op: external_source}
  - id: n1
    op: resize
    inputs: [x]
    args:
      size: [8, 8]
outputs:
  - {name: out, from: n1}
`;
const JSON_TEXT = JSON.stringify(parse(YAML), null, 2);
const packaged = (path: string) => readFileSync(join(packageRoot, path));

enter(t);
const { service, cli } = await served(t);
const stored = async (name: string) => (await service.get(name)).json;

t.test('apply says what changed, and leaves alone what did not', async (t) => {
  write({ 'My Pipé.yaml': YAML });
  const apply = async (...flags: string[]) => (await cli(['apply', 'My Pipé.yaml', ...flags])).stdout;
  t.equal(await apply('--dry-run'), 'my-pipe created (dry run)\n');
  t.equal((await service.get('my-pipe')).status, 404);
  t.equal(await apply(), 'my-pipe created\n');

  await service.post('my-pipe/run', frameOf([filled([4, 4, 3])]));
  t.equal(await apply(), 'my-pipe unchanged\n');
  t.match((await service.get('my-pipe/stats')).json, { calls: 1 });

  write({ 'My Pipé.yaml': YAML.replace('4', '5') });
  t.equal(await apply('--dry-run'), 'my-pipe replaced (dry run)\n');
  t.match(await stored('my-pipe'), { batch_size: 4 });
  t.equal(await apply(), 'my-pipe replaced\n');
  t.match(await stored('my-pipe'), { batch_size: 5 });
  t.equal(await apply('--name', 'other'), 'other created\n');
});

t.test('folders, documents, stdin and imports; a bad spec stops no other', async (t) => {
  write({
    'all/a.yml': `name: one\n${YAML}---\nname: two\n${YAML}---\n# nothing\n`,
    'all/b.json': '{',
    'all/c.json': chain([], { name: 'one' }),
    'all/clip.json': { image_processor_type: 'CLIPImageProcessor' },
    'all/resnet.dali': packaged('test/fixtures/imports/resnet50.body'),
    ...{ 'all/._a.yml': '\0', 'all/spec.schema.json': '{}', 'all/README.md': '' },
  });
  const { code, json } = await cli('apply all - missing.json --json', { stdin: `name: piped\n${YAML}` });
  t.equal(code, 3);
  t.same(
    (json.pipelines as { name: string }[]).map(({ name }) => name),
    ['one', 'two', 'clip', 'resnet', 'piped'],
  );
  t.match(json.failed, [
    { file: 'all/b.json' },
    { file: 'missing.json' },
    { file: 'all/c.json', detail: /also named/ },
  ]);
  t.match(await cli('apply all/resnet.dali --import outputs=pixels'), { stdout: 'resnet replaced\n' });
  t.match(await stored('resnet'), { outputs: [{ name: 'pixels' }] });
  t.match(await cli('apply -', { stdin: YAML }), { code: 1, stderr: /<stdin>:1:1: It needs a name/ });
});

t.test('a spec is the same however an editor saved it', async (t) => {
  const commented = JSON_TEXT.replace('{', '// a\n{ /* b */ "$schema": "x.json",').replace(/]\n}$/, ',],\n}');
  const forms = {
    'same.json': [JSON_TEXT, commented],
    'same.yaml': [YAML, JSON_TEXT, `%YAML 1.1\n---\n${YAML.replace('[8, 8]', '[&side 8e0, *side]')}...\n`],
    'same.txt': [YAML.replace('size: [8, 8]', '<<: {size: [800e-2, 8]}'), commented],
  };
  await service.put('same', parse(YAML) as object);
  for (const [file, texts] of Object.entries(forms)) {
    for (const text of texts) {
      const wide = Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`, 'utf16le');
      for (const bytes of [`\ufeff${text}`, text.replaceAll('\n', '\r'), wide, Buffer.from(wide).swap16()]) {
        write({ [file]: bytes });
        t.match(await cli(`apply ${file}`), { stdout: 'same unchanged\n', stderr: /^$/ });
      }
    }
  }
  t.equal((await service.request('PUT', 'same', chain([], { $schema: 'x.json' }))).status, 200, 'also with curl');
  t.notOk('$schema' in (await stored('same')));
});

t.test('no and on are booleans only where one is expected', async (t) => {
  const text = YAML.replaceAll('n1', 'no').replace('[8, 8]', '8\n      antialias: Off');
  write({ 'on.yaml': text.replace('out,', 'on, ragged: on,') });
  await cli('apply on.yaml');
  const { nodes, outputs } = (await stored('on')) as { nodes: object[]; outputs: object[] };
  t.strictSame(nodes[1], { id: 'no', op: 'resize', inputs: ['x'], args: { size: 8, antialias: false } });
  t.strictSame(outputs, [{ name: 'on', from: 'no', ragged: true }]);
});

t.test('errors give the line and column', async (t) => {
  const cases: [string, string | Buffer, RegExp][] = [
    ['a.yaml', YAML.replace('size: [', 'sise: ['), /a.yaml:8:7: Node "n1": .*Did you mean "size"/],
    ['a.yaml', `name: b\n${YAML}---\n${YAML.replace('[x]', '[x2]')}`, /a.yaml:18:14: /],
    ['a.yaml', YAML.replace('    op', '\top'), /a.yaml:5:1: .*Indent with spaces/],
    ['a.yaml', `${YAML}batch_size: 8`, /a.yaml:11:1: "batch_size" is given twice/],
    ['a.yaml', YAML.replace('[8, 8]', '.inf'), /a.yaml:8:13: A number must be finite/],
    ['a.yaml', YAML.replace('[8, 8]', '*size'), /a.yaml:8:13: \*size needs an anchor/],
    ['a.yaml', YAML.replace('[8, 8]', '&loop [*loop]'), /a.yaml:8:20: \*loop needs an anchor/],
    ['a.yaml', YAML.replace('[8, 8]', '!env SIZE'), /a.yaml:8:13: Unresolved tag/],
    ['a.yaml', `name: Not a label\n${YAML}`, /a.yaml:1:1: "name" must be a DNS label/],
    ['a.yaml', YAML.replace(': 4', ':\u00a04'), /a.yaml:1:1: .*invisible U\+00A0/],
    ['a.yaml', '# empty', /a.yaml: It holds no spec/],
    ['a.yaml', Buffer.from('# é\n', 'latin1'), /a.yaml: .*Save it as UTF-8/],
    ['a.json', JSON_TEXT.replace('"resize"', '"resise"'), /a.json:10:7: .*Did you mean "resize"/],
    ['a.json', JSON_TEXT.replace('4,', '4'), /a.json:3:3: Comma expected/],
    ['a.json', JSON_TEXT.replace('4,', '4, "batch_size": 8,'), /a.json:2:20: "batch_size" is given twice/],
    ['a.json', JSON_TEXT.replace('4', '1e999'), /a.json:2:17: A number must be finite/],
    ['a.json', '\n[1]', /a.json:2:1: A spec is an object/],
    ['a.json', '['.repeat(100_000), /a.json: It is nested too deep/],
  ];
  for (const [file, text, stderr] of cases) {
    write({ [file]: text });
    t.match(await cli(`apply ${file} --dry-run`), { code: /^[13]$/, stderr });
  }
  write({ 'a.yaml': YAML.replace('size: [', 'sise: [') });
  t.match((await cli('explain a.yaml --json')).json, {
    error: { code: 'invalid_spec', file: 'a.yaml', line: 8, column: 7, pointer: '/nodes/1/args/sise' },
  });
});

t.test('the JSON Schema takes every example and workload, and refuses what is misspelt', async (t) => {
  const { json: schema } = await headrace('schema --json');
  t.same((await cli('schema --json')).json, schema, "the server's is the package's");
  const validate = new Ajv({ strictTypes: false, allErrors: true }).compile(schema);
  const files = listFiles(packageRoot, ['examples', 'bench/workloads']).filter((file) => /\.(json|yaml)$/.test(file));
  t.ok(files.includes('examples/augment.yaml'));
  for (const file of files) t.ok(validate(parse(packaged(file).toString())), file, { errors: validate.errors });
  const dryRun = () => cli(['apply', '--dry-run', join(packageRoot, 'examples')]);
  t.match(await dryRun(), { code: 3, stderr: /"train" is not a folder/ }, "a dry run looks for the readers' files");
  const labels = Buffer.concat([encodeNpyHeader('float32', [1, 2]), Buffer.alloc(8)]);
  write({ 'train/cats/1.jpg': 'a photo', 'clips.txt': 'a.mp4 0\n', 'a.mp4': 'a clip', 'labels.npy': labels });
  t.match(await dryRun(), { code: 0 }, 'and with those the server takes them too');

  t.ok(validate(chain([['cast', { dtype: 'FLOAT16' }]], { $schema: 'x.json' })));
  const faults = [
    ['resize', { sise: 8 }, { instancePath: '/nodes/1/args', params: { additionalProperty: 'sise' } }],
    ['cast', { dtype: 'float15' }, { instancePath: '/nodes/1/args/dtype', keyword: 'enum' }],
    ['resise', {}, { instancePath: '/nodes/1/op', keyword: 'enum' }],
  ] as const;
  for (const [op, args, error] of faults) {
    t.notOk(validate(chain([[op, args]])));
    t.match(validate.errors?.[0], error);
  }
});
