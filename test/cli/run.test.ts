import { spawnSync } from 'node:child_process';
import { appendFileSync, existsSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import t from 'tap';
import { temporaryName } from '../../src/cli/run/temporary.js';
import { decodeFrame } from '../../src/frames/frame.js';
import { decodeNpy, encodeNpyHeader } from '../../src/frames/npy.js';
import type { Tensor } from '../../src/frames/tensor.js';
import { chain, png, samplesIn, valuesOf } from '../support/inputs.js';
import { enter, filesIn, headrace, served, write } from './rig.js';

const DECODE = chain([['decoders.image']]);
const READER = {
  batch_size: 2,
  nodes: [
    { id: 'files', op: 'readers.file', args: { file_root: 'in' } },
    { id: 'pixels', op: 'decoders.image', inputs: ['files'] },
  ],
  outputs: [
    { name: 'out', from: 'pixels' },
    { name: 'label', from: 'files:1' },
  ],
};

const npy = (...values: number[]) =>
  Buffer.concat([encodeNpyHeader('float32', [values.length]), new Uint8Array(Float32Array.from(values).buffer)]);
const frameAt = (path: string) => decodeFrame(readFileSync(path));
const arrayAt = (path: string) => decodeNpy(readFileSync(path));
/** The shape, and the first value. */
const gist = (tensor?: Tensor) => tensor && [...tensor.shape, valuesOf(tensor)[0]];
const many = Object.fromEntries(Array.from({ length: 60 }, (_, at) => [`many/${100 + at}.png`, png(2, 2, at)]));

enter(t, {
  'decode.json': DECODE,
  'reader.json': READER,
  ...{ 'in/a/x.png': png(2, 2, 10), 'in/a/x.jpg': png(3, 2, 20), 'in/b/x.PNG': png(2, 4, 30), 'in/b/bad.png': 'text' },
  ...{ 'in/notes.txt': '', 'in/a/._x.png': '', 'in/.git/x.png': '' },
  ...many,
});
const { service, cli } = await served(t, { 'max-frame-bytes': '64Ki' });
await service.put('decode', DECODE);
const names = async () =>
  ((await service.get('/v1/pipelines')).json.pipelines as { name: string }[]).map(({ name }) => name);
t.afterEach(() => rmSync('out', { recursive: true, force: true }));

t.test('--parameter sets one for every call, and a concat output stays joined', async (t) => {
  const resize = chain([['decoders.image'], ['resize', { resize_x: 1, resize_y: { parameter: 'rows' } }]]);
  const outputs = [{ name: 'out', from: 'n2', concat: true }];
  await service.put('joined', { ...resize, outputs, parameters: { rows: { default: 1, maximum: 9 } } });
  const command = 'run joined in/a/x.png in/b/x.PNG -o out/all.safetensors --timeout 60';
  t.match(await cli(`${command} -p rows=10`), { stderr: /"rows" must be a number/ });
  await cli(`${command} -p rows=3`);
  const { tensors } = frameAt('out/all.safetensors');
  t.same(
    [gist(tensors.get('out')), gist(tensors.get('out.counts'))],
    [
      [6, 1, 3, 10],
      [2, 3],
    ],
  );
  await service.request('DELETE', 'joined');
});

for (const [how, command, run] of [
  ['a spec, embedded', 'decode.json', headrace],
  ['a stored pipeline, embedded', 'decode', headrace],
  ['a spec, on a server', 'decode.json', cli],
  ['a stored pipeline, on a server', 'decode', cli],
] as const) {
  t.test(`each file gets its own result: ${how}`, async (t) => {
    const before = [(await service.get('decode')).headers.get('etag'), await names(), filesIn('state')];
    const { code, json, stderr, builds } = await run(`run ${command} in -o out --batch-size 4 --json`);
    t.same([code, builds], [3, run === cli ? 0 : 1]);
    t.same(filesIn('out'), ['a/x.jpg.safetensors', 'a/x.png.safetensors', 'b/x.PNG.safetensors']);
    t.same(
      filesIn('out').map((file) => [
        frameAt(`out/${file}`).metadata.key,
        gist(frameAt(`out/${file}`).tensors.get('out')),
      ]),
      [
        ['in/a/x.jpg', [2, 3, 3, 20]],
        ['in/a/x.png', [2, 2, 3, 10]],
        ['in/b/x.PNG', [4, 2, 3, 30]],
      ],
    );
    t.match(json, { failed: [{ file: 'in/b/bad.png', code: 'unsupported_image' }] });
    t.same(json.ignored, ['in/notes.txt']);
    t.match(stderr, /^headrace: in\/b\/bad.png: [^\n\r]*\n$/, 'no progress where there is no terminal');
    t.same([(await service.get('decode')).headers.get('etag'), await names(), filesIn('state')], before);
  });
}

t.test('classify needs no server and no state', async (t) => {
  const { code } = await headrace('run classify in/a/x.png -o out/x.npy', { env: { HEADRACE_STATE_DIR: 'none' } });
  t.same([code, arrayAt('out/x.npy').shape, existsSync('none')], [0, [1, 3, 224, 224], false]);
});

t.test('an output that cannot be written as it is named makes no folder', async (t) => {
  for (const output of ['gs://bucket/out', 's3:/bucket/out', 's3://'])
    t.match(await cli(`run decode in/a -o ${output}`), { code: 2, stderr: /another kind of URL/ });
  t.match(await cli('run decode in/a -o x.tar.gz'), { code: 2, stderr: /end it in "\/"/ });
  t.match(await cli('run decode s3://bucket/in -o out'), { code: 2, stderr: /begin the pipeline with a reader/ });
  t.same(['gs:', 's3:', 'x.tar.gz', 'out'].filter(existsSync), []);
});

t.test('nothing is replaced unless asked', async (t) => {
  write({ 'out/x.png.npy': 'mine' });
  const command = 'run decode in/a -o out --format npy';
  t.match(await cli(command), { code: 1, stderr: /out\/x.png.npy: It exists. Give --overwrite/ });
  t.same(filesIn('out'), ['x.png.npy']);
  t.match(await cli(`${command} --skip-existing`), { code: 2, stderr: /x.png.npy: .* does not say what made it/ });
  t.equal(readFileSync('out/x.png.npy', 'utf8'), 'mine');
  await cli(`${command} --overwrite`);
  t.same(gist(arrayAt('out/x.png.npy')), [2, 2, 3, 10]);
  t.match(await cli('run decode in/a/x.png -o out/x.png.npy'), { code: 1, stderr: /It exists/ });
});

t.test('--skip-existing keeps only what this spec made of these inputs', async (t) => {
  write({ 'flip.json': chain([['decoders.image'], ['flip']]), 'own/a.png': png(2, 2, 1), 'own/b.png': png(2, 2, 2) });
  const run = (spec: string, flag = '--skip-existing') => cli(`run ${spec} own -o out --format npy ${flag}`);
  await run('decode.json');
  rmSync('out/b.png.npy');
  t.match(await run('flip.json'), { code: 2, stderr: /a.png.npy: Another spec/ });
  t.same(filesIn('out'), ['a.png.npy']);
  t.match(await run('decode'), { code: 0, stdout: /Wrote 1 result .* Kept 1/ }, 'a name is no difference');

  await cli('run flip.json own/a.png -o out --format npy --overwrite');
  t.match(await run('flip.json'), { code: 2, stderr: /b.png.npy: Another spec/ }, 'nor after half an --overwrite');
  await run('flip.json', '--overwrite');
  write({ 'own/a.png': png(30, 20, 9) });
  t.match(await run('flip.json'), { code: 2, stderr: /a.png.npy: Its input has changed/ });

  appendFileSync('out/.headrace-origins', '\n[1,"a.png.npy"]\n[1,"a.p');
  t.match(await run('flip.json'), { code: 0, stdout: /Wrote 1 result/ }, 'one that a kill left in doubt is made again');
  t.same(gist(arrayAt('out/a.png.npy')), [20, 30, 3, 9]);
});

t.test('NAME@REVISION runs that revision', async (t) => {
  const sized = (size: number) => chain([['decoders.image'], ['resize', { size: [size, size] }]]);
  await service.put('sized', sized(5));
  const revision = (await service.get('sized')).json.revision as string;
  await service.put('sized', sized(7));
  for (const run of [cli, headrace]) {
    await run(`run sized@${revision.slice(0, 8)} in/a/x.png -o out/x.npy --overwrite`);
    t.same(arrayAt('out/x.npy').shape, [1, 5, 5, 3]);
    rmSync('out/x.npy');
  }
  t.match(await cli('run sized@0000000000 in -o out'), { code: 1, stderr: /No revisions of "sized" begin/ });
  await service.request('DELETE', 'sized');
});

t.test('one file holds all samples, in order, with their keys', async (t) => {
  const [keys, levels] = [Object.keys(many), Object.keys(many).map((_, at) => at)];
  await cli('run decode many -o out/all.safetensors');
  const samples = samplesIn(readFileSync('out/all.safetensors'));
  t.same(
    [samples.map((sample) => sample.data[0]), frameAt('out/all.safetensors').metadata.keys],
    [levels, JSON.stringify(keys)],
  );
  await cli('run decode many -o out/all.npy');
  t.match(arrayAt('out/all.npy'), { shape: [60, 2, 2, 3], data: Buffer.concat(samples.map(({ data }) => data)) });
  t.same(JSON.parse(readFileSync('out/all.npy.keys.json', 'utf8')), keys);

  t.match(await cli('run decode in/a -o out/odd.safetensors'), {
    code: 1,
    stderr: /in\/a\/x.png: .*declare it ragged/,
  });
  write({ 'ragged.json': chain([['decoders.image']], {}, true) });
  await cli('run ragged.json in/a -o out/ragged.safetensors');
  t.same(samplesIn(readFileSync('out/ragged.safetensors')).map(gist), [
    [2, 3, 3, 20],
    [2, 2, 3, 10],
  ]);
  t.same(filesIn('out'), ['all.npy', 'all.npy.keys.json', 'all.safetensors', 'ragged.safetensors']);
});

t.test('a PNG keeps its size and pixels', async (t) => {
  write({ 'wide.png': png(1500, 5, 77) });
  await cli('run decode wide.png -o out/copy.png');
  await cli('run decode out/copy.png -o out/ --format npy');
  t.same(gist(arrayAt('out/copy.png.npy')), [5, 1500, 3, 77]);
  t.match(await cli('run reader.json -o out/all --format png'), { code: 1, stderr: /"label" .* no image/ });
});

t.test('an encoder gives the files', async (t) => {
  write({ 'jpeg.json': chain([['decoders.image'], ['encoders.jpeg']]) });
  await cli('run jpeg.json in/a -o out --format jpg');
  await cli('run decode out/x.jpg.jpg -o out/back.npy');
  t.same(
    [readFileSync('out/x.png.jpg').toString('latin1', 6, 10), gist(arrayAt('out/back.npy'))],
    ['JFIF', [1, 2, 3, 3, 20]],
  );
  t.match(await cli('run decode in/a -o out --format jpg'), { code: 2, stderr: /End it with encoders.jpeg/ });
});

t.test('several inputs pair by name', async (t) => {
  const inputs = ['a', 'b'].map((id) => ({ id, op: 'external_source' }));
  const nodes = [...inputs, { id: 'sum', op: 'math.add', inputs: ['a', 'b'] }];
  write({ 'add.json': { batch_size: 4, nodes, outputs: [{ name: 'sum', from: 'sum' }] } });
  write({
    'a/1.npy': npy(1),
    'a/2.npy': npy(2),
    'a/3.npy': npy(3),
    'b/0.npy': npy(5),
    'b/2.NPY': npy(20),
    'b/3.npy': npy(30),
  });
  const { code, json } = await cli('run add.json a --input b=b -o out/pairs.npy --json');
  t.same([code, valuesOf(arrayAt('out/pairs.npy'))], [3, [22, 33]]);
  t.match(json.failed, [
    { file: 'a/1.npy', code: 'unpaired' },
    { file: 'b/0.npy', code: 'unpaired' },
  ]);
  await cli('run add.json --input a=b/0.npy --input b=a -o out/one.npy');
  t.same(valuesOf(arrayAt('out/one.npy')), [6, 7, 8]);
  t.match(await cli('run add.json a -o out'), { code: 2, stderr: /--input b=PATH/ });
});

t.test('a reader runs for an epoch, and a bad sample costs no other', async (t) => {
  const { code, json } = await headrace('run reader.json -o out --format npy --json');
  t.equal(code, 3);
  t.match(json.failed, [{ file: 'b/bad.png' }]);
  t.same(
    filesIn('out'),
    ['a/x.jpg', 'a/x.png', 'b/x.PNG'].flatMap((key) => [`${key}.label.npy`, `${key}.out.npy`]),
  );
  t.same([gist(arrayAt('out/b/x.PNG.out.npy')), valuesOf(arrayAt('out/b/x.PNG.label.npy'))], [[4, 2, 3, 30], [1]]);

  const [, decoder] = READER.nodes;
  const files = { id: 'files', op: 'readers.file', args: { file_root: 'in/b', files: ['../a/x.png', '../a/x.png'] } };
  await service.put('twice', { ...READER, nodes: [files, decoder] });
  await cli('run twice -o out/twice');
  t.same(filesIn('out/twice'), ['__/a/x.png.safetensors', '__/a/x.png~2.safetensors'], 'keys stay inside, and apart');
  t.match(await cli('run twice in -o out'), { code: 2, stderr: /Name no files/ });
});

t.test('a seed repeats a run, and not a call', async (t) => {
  const outputs = [{ name: 'out', from: 'draw' }];
  const draw = { id: 'draw', op: 'random.uniform' };
  write({
    'draw.json': { ...DECODE, nodes: [...DECODE.nodes, draw], outputs },
    'alone.json': { batch_size: 3, nodes: [draw], outputs },
  });
  for (const name of ['a', 'b']) await cli(`run draw.json many -o out/${name}.npy --seed 5`);
  t.same(valuesOf(arrayAt('out/a.npy')), valuesOf(arrayAt('out/b.npy')));
  t.equal(new Set(valuesOf(arrayAt('out/a.npy'))).size, 60);
  await cli('run alone.json -o out/alone.npy');
  t.equal(valuesOf(arrayAt('out/alone.npy')).length, 3, 'without inputs or readers, one batch');
});

t.test('a seeded run that is taken up again gives what it would have given', async (t) => {
  for (const flags of ['', ' --batch-size 4']) {
    const command = `run draw.json many -o out --format npy --seed 5 --json${flags}`;
    const draws = () => filesIn('out').map((file) => valuesOf(arrayAt(`out/${file}`)));
    await cli(`${command} --overwrite`);
    const whole = draws();
    for (const at of [101, 130, 159]) rmSync(`out/${at}.png.npy`);
    t.match((await cli(`${command} --skip-existing`)).json, { written: { length: 3 }, skipped: 57 });
    t.same(draws(), whole);
  }
});

t.test('results beside their inputs are not taken as inputs', async (t) => {
  write({ 'out/x.png': png(2, 2, 1) });
  for (const flag of ['--json', '--skip-existing', '--overwrite']) {
    t.match(await cli(`run decode out -o out --format png ${flag}`), { code: 0 });
  }
  t.same(filesIn('out'), ['x.png', 'x.png.png']);
});

t.test('a pipeline that was left out or misnamed', async (t) => {
  write({ plain: DECODE });
  for (const path of ['in/a/x.png', 'in/a']) {
    t.match(await cli(`run ${path} -o out`), { code: 2, stderr: /is no spec\. The pipeline comes first/ });
  }
  t.match(await cli('run in -o out'), { code: 1, stderr: /no pipeline "in".* The pipeline comes first/ });
  t.match(await cli('explain plain'), { code: 1, stderr: /write \.\/plain/ });
  t.match(await cli('run decode in -o out --import batch_size=1'), { code: 2, stderr: /--import is for a file/ });
});

t.test("a killed run's pipeline goes with the next run, and no other does", async (t) => {
  const { pid } = spawnSync('true');
  const kept = [temporaryName(process.ppid), `run-${'0'.repeat(16)}-${pid}-000000`];
  for (const name of [temporaryName(pid), ...kept]) await service.put(name, DECODE);
  await cli('run decode.json in/a -o out');
  t.same((await names()).filter((name) => name.startsWith('run-')).sort(), kept.toSorted());
  await cli(['delete', ...kept]);
});

t.test('odd files fail alone', async (t) => {
  write({
    'odd/good.png': png(2, 2, 1),
    'odd/empty.png': '',
    'odd/huge.png': Buffer.alloc(2 ** 23),
    [`odd/${'n'.repeat(250)}.png`]: png(2, 2, 1),
  });
  symlinkSync('.', 'odd/loop');
  symlinkSync('nowhere', 'odd/link.png');
  const { code, json } = await cli('run decode odd odd/missing.png odd/good.png -o out --json');
  t.same([code, filesIn('out')], [3, ['good.png.safetensors']]);
  t.same(
    (json.failed as { code: string }[]).map(({ code }) => code),
    ['unreadable_file', 'unreadable_file', 'unsupported_image', 'too_large', 'unfit_result'],
  );
  t.match(await cli('run decode in/b/bad.png -o out'), { code: 1 });
  t.match(await cli('run decode state -o out'), { code: 1, stderr: /No file there ends in jpg/ });
  t.match(await cli('run decode.json many -o decode.json/out'), { code: 1, stderr: /on its path is a file/ });
  t.notMatch((await names()).join(), 'run-');
});

t.test('a terminal shows progress, and is left clean', async (t) => {
  const { stderr } = await cli('run decode many -o out', { isTTY: true });
  t.match(stderr, '░ 0/60 samples');
  t.ok(stderr.endsWith('\r\x1b[K'));
});
