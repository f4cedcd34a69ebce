import {
  cpSync,
  existsSync,
  mkdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { Client } from '#client';
import { packageRoot } from '../../src/base/files.js';
import { FileCalls, type Job } from '../../src/cli/run/calls.js';
import { readEpoch } from '../../src/cli/run/epoch.js';
import { inspect } from '../../src/cli/run/files.js';
import { encodeNpyHeader } from '../../src/frames/npy.js';
import { batchesOf, decodeFrame } from '../../src/frames/frame.js';
import { chain, png, valuesOf } from '../support/inputs.js';
import { runPyArrow, withoutPyArrow } from '../support/pyarrow.js';
import { range } from '../support/readers.js';
import { contentsOf, enter, filesIn, served, write } from './rig.js';

const nodes = [
  { id: 'pixels', op: 'decoders.image', inputs: ['x'] },
  { id: 'file', op: 'encoders.png', inputs: ['pixels'] },
  { id: 'draw', op: 'random.uniform', args: { shape: [3] } },
];
const outputs = [
  { name: 'png', from: 'file' },
  { name: 'pixels', from: 'pixels', ragged: true },
  { name: 'draw', from: 'draw' },
];
const SPEC = { batch_size: 64, nodes: [{ id: 'x', op: 'external_source' }, ...nodes], outputs };
const READER = {
  batch_size: 16,
  nodes: [{ id: 'x', op: 'readers.file', args: { file_root: 'many', random_shuffle: true } }, ...nodes],
  outputs: [...outputs, { name: 'label', from: 'x:1' }],
};
const nameOf = (at: number) => `${'ab'[at % 2]}/${1000 + at}.png`;
const ODD = ['a b/x.jpg', 'a b/x.png', 'c/caf\\xe9.png', 'c/v1.2 \\x5cx.png', 'top.png'];

enter(t, {
  'spec.json': SPEC,
  'reader.json': READER,
  ...Object.fromEntries(range(250).map((at) => [`many/${nameOf(at)}`, at === 7 ? 'bad' : png(1 + (at % 5), 2, at)])),
  ...{ 'odd/a b/x.jpg': png(1, 2, 0), 'odd/a b/x.png': png(2, 2, 1), 'odd/c/bad.png': '' },
  ...{ 'odd/c/v1.2 \\x.png': png(4, 2, 3), 'odd/top.png': png(5, 2, 4) },
});
writeFileSync(Buffer.from('odd/c/caf\xe9.png', 'latin1'), png(3, 2, 2));
const { service, cli, url } = await served(t);
t.afterEach(() => ['out', 'other'].forEach((folder) => rmSync(folder, { recursive: true, force: true })));

interface Manifest {
  shards: { file: string; samples: number; bytes: number }[];
}

const manifestOf = (folder: string) => JSON.parse(readFileSync(`${folder}/_manifest.json`, 'utf8')) as Manifest;

/** Of safetensors shards: each sample's key, first level, label and random numbers. */
const rowsOf = (folder: string) =>
  manifestOf(folder).shards.flatMap(({ file }) => {
    const frame = decodeFrame(readFileSync(`${folder}/${file}`));
    const [keys, batches] = [JSON.parse(frame.metadata.keys ?? '') as string[], batchesOf(frame)];
    const values = (name: string, at: number) => valuesOf(batches.get(name)![at]!);
    return keys.map((key, at) => [key, values('pixels', at)[0], ...values('label', at), ...values('draw', at)]);
  });

const EVERY_GOOD = range(250)
  .filter((at) => at !== 7)
  .map((at) => [nameOf(at), at, at % 2]);
const sorted = (rows: unknown[][]) => rows.toSorted((a, b) => Number(a[1]) - Number(b[1]));
const withoutDraws = (rows: unknown[][]) => sorted(rows).map((row) => row.slice(0, 3));

t.test('odd names keep their keys and labels, and the manifest lists the bad file', async (t) => {
  await service.put('stored', SPEC);
  t.match(await cli('run stored odd -o out --shard-size 2'), { code: 3, stdout: /5 samples in 3 shards .* 1 failed/ });
  t.same(
    withoutDraws(rowsOf('out')),
    ODD.map((key, at) => [key, at, [0, 0, 1, 1, -1][at]]),
  );
  t.match(manifestOf('out'), {
    ...{ format: 1, samples: 5, failed: 1, classes: ['a b', 'c'], pipeline: 'stored' },
    revision: (await service.get('stored')).json.revision,
    shards: [2, 1, 2].map((samples, at) => ({ samples, bytes: statSync(`out/shard-00000${at}.safetensors`).size })),
    failures: [{ key: 'c/bad.png', code: 'unsupported_image' }],
  });
  t.match(await cli('run stored odd -o out --shard-size 2 --allow-failures'), { code: 0, stdout: /Kept 5.* 1 failed/ });
});

t.test('classes are numbered as readers.file does it, and a link to a lost folder is a failure', async (t) => {
  write({ 'val/a/0.png': png(1, 1, 0), 'val/\uff41/1.png': png(1, 1, 1), 'val/\u{1f408}/2.png': png(1, 1, 2) });
  mkdirSync('val/b');
  const command = 'run spec.json val -o val/made/out --shard-size 9 --json';
  await cli(command);
  t.same(withoutDraws(rowsOf('val/made/out')), [
    ['a/0.png', 0, 0],
    ['\uff41/1.png', 1, 2],
    ['\u{1f408}/2.png', 2, 3],
  ]);
  for (const link of ['val/St.Kitts', 'val/a/more', 'val/a/notes.txt']) symlinkSync('nowhere', link);
  const again = await cli(command);
  t.match(again, { code: 3, json: { skipped: 3, ignored: ['val/a/notes.txt'] } });
  t.match(manifestOf('val/made/out'), { failed: 2, failures: [{ key: 'val/St.Kitts' }, { key: 'val/a/more' }] });
  rmSync('val/b', { recursive: true });
  t.match(await cli(command), { code: 2, json: { error: { detail: /another list of input files/ } } });
});

t.test('a job without a good sample fails, and a wrong path leaves the output alone', async (t) => {
  write({ 'bad/0.png': '', 'bad/1.png': '' });
  const run = (words: string) => cli(`run spec.json ${words} -o out --shard-size 1 --allow-failures`);
  t.match(await run('typo --shard 0/2'), { code: 1, stderr: /typo: It cannot be read/ });
  t.notOk(existsSync('out'));
  t.same([(await run('bad --shard 0/2')).code, (await run('bad --shard 1/2')).code], [0, 1]);
  const before = contentsOf('out');
  t.equal((await run('typo --overwrite')).code, 1);
  t.same(contentsOf('out'), before);

  mkdirSync('unmounted');
  t.throws(() => inspect('unmounted/0.png'), { code: 'storage_failed' });
  t.equal(inspect('bad/2.png').stamp, 'missing');
});

t.test('workers may have copies of the files, but not other files of the same names', async (t) => {
  for (const at of [0, 1]) write({ [`one/${at}.png`]: png(1, 1, at), [`two/${at}.png`]: png(1, 1, 9) });
  cpSync('one', 'copy', { recursive: true });
  utimesSync('copy/0.png', 1, 1);
  const run = (words: string) => cli(`run spec.json ${words} -o out --shard-size 1 --json`);
  await run('one --shard 0/2');
  t.match((await run('two --shard 1/2')).json, { samples: 0, error: { detail: /Another worker had other files/ } });
  t.match((await run('copy --shard 1/2')).json, { manifest: 'out/_manifest.json' });
});

t.test('a rerun tries again the files that the worker could not read', async (t) => {
  write({ 'locked/0.png': png(1, 1, 0), 'locked/1.png': png(1, 1, 1) });
  const command = 'run spec.json locked -o out --shard-size 1 --json';
  await cli(command);
  const whole = contentsOf('out');
  // The tests may run as root, whom no permission stops.
  const receipt = JSON.parse(readFileSync('out/_headrace/shard-000001.json', 'utf8')) as object;
  const failures = [{ key: '1.png', code: 'unreadable_file', detail: 'It cannot be read: permission denied.' }];
  write({ 'out/_headrace/shard-000001.json': { ...receipt, samples: 0, bytes: 0, failures } });
  rmSync('out/shard-000001.safetensors');
  t.match(await cli(command), { code: 0, json: { samples: 1, skipped: 1 } });
  t.same(contentsOf('out'), whole);
});

t.test('--overwrite spares the shards that the pipeline reads', async (t) => {
  write({ 'out/shard-000001.tar': Buffer.alloc(1024) });
  for (const paths of ['out/shard-{000001..000001}.tar', ['./o*/*.tar']]) {
    const reader = { id: 'x', op: 'readers.webdataset', args: { paths, ext: ['png'] } };
    write({ 'again.json': { batch_size: 1, nodes: [reader], outputs: [{ name: 'png', from: 'x', ragged: true }] } });
    t.match(await cli('run again.json -o out --format tar --overwrite'), {
      code: 2,
      stderr: /which this pipeline reads/,
    });
  }
  t.same(filesIn('out'), ['shard-000001.tar']);
});

t.test('--only keeps the counts of a joined output', async (t) => {
  for (const length of [1, 2])
    write({ [`rows/${length}.npy`]: Buffer.concat([encodeNpyHeader('uint8', [length]), Buffer.alloc(length)]) });
  write({ 'joined.json': { ...SPEC, nodes: [SPEC.nodes[0]], outputs: [{ name: 'all', from: 'x', concat: true }] } });
  await cli('run joined.json rows -o out --shard-size 9 --only all');
  const { tensors } = decodeFrame(readFileSync('out/shard-000000.safetensors'));
  t.same(valuesOf(tensors.get('all.counts')!), [1, 2]);
});

t.test('--skip-existing refuses a result whose label has changed in the list', async (t) => {
  const reader = { id: 'x', op: 'readers.file', args: { file_list: 'list.csv' } };
  write({ 'listed.json': { batch_size: 2, nodes: [reader], outputs: [{ name: 'label', from: 'x:1' }] } });
  const run = (list: string) => {
    write({ 'list.csv': list });
    return cli('run listed.json -o out --skip-existing --json');
  };
  await run('odd/top.png,3\n');
  t.match((await run('odd/top.png,3\nmany/a/1000.png,4\n')).json, { skipped: 1, written: { length: 1 } });
  t.match(await run('odd/top.png,5\n'), { code: 2, json: { error: { detail: /input has changed/ } } });
});

t.test('our readers read tar and Parquet back', async (t) => {
  const readers = {
    tar: { op: 'readers.webdataset', args: { paths: 'out/*.tar', ext: ['png', 'key.txt'] } },
    parquet: { op: 'readers.parquet', args: { paths: 'out/*.parquet', columns: ['png', 'key'] } },
  };
  for (const [format, reader] of Object.entries(readers)) {
    await cli(`run spec.json odd -o out --format ${format} --shard-size 4 --overwrite`);
    const back = [outputs[1], { name: 'name', from: 'x:1', ragged: true }];
    write({ 'back.json': { batch_size: 3, nodes: [{ id: 'x', ...reader }, nodes[0]], outputs: back } });
    t.equal((await cli('run back.json -o other/all.safetensors --overwrite')).code, 0);
    const batches = batchesOf(decodeFrame(readFileSync('other/all.safetensors')));
    t.same(
      batches.get('pixels')?.map(({ shape, data }, at) => [String(batches.get('name')?.[at]?.data), shape[1], data[0]]),
      ODD.map((key, at) => [key, at + 1, at]),
    );
  }
  t.notMatch(filesIn('out').join(), '.tar', '--overwrite leaves nothing of the job before');
});

t.test('PyArrow and tarfile read them too', { skip: withoutPyArrow }, async (t) => {
  await cli('run spec.json odd -o out --format parquet --shard-size 4');
  for (const format of ['parquet', 'tar']) await cli(`run spec.json odd -o other/one.${format}`);
  const script = `import glob, json, tarfile, pyarrow.parquet as pq
read = lambda file: pq.ParquetFile(file).read().to_pylist()
rows = [row for file in sorted(glob.glob("out/[!_]*")) for row in read(file)]
tar = tarfile.open("other/one.tar")
print(json.dumps([[[r["key"], r["label"], len(r["draw"]), r["png"][1:4].decode(), r["pixels"][-1]] for r in rows],
  [r["key"] for r in read("other/one.parquet")], tar.getnames()[:5], tar.extractfile("000000-000004.cls").read().decode()]))`;
  t.same(JSON.parse(await runPyArrow('-c', script)), [
    ODD.map((key, at) => [key, [0, 0, 1, 1, -1][at], 3, 'PNG', at]),
    ODD,
    ['png', 'pixels.npy', 'draw.npy', 'cls', 'key.txt'].map((ending) => `000000-000000.${ending}`),
    '-1',
  ]);
});

t.test('any workers, batches and transport give the same bytes, and the last worker writes the manifest', async (t) => {
  const command = 'run spec.json many --shard-size 110 --json -o';
  await cli(`${command} out`);
  t.same(withoutDraws(rowsOf('out')), EVERY_GOOD);
  t.equal(new Set(rowsOf('out').map((row) => row[3])).size, 249, 'each sample draws for itself');

  const env = { JOB_COMPLETION_INDEX: '1', JOB_COMPLETIONS: '2' };
  t.match((await cli(`${command} other`, { env })).json, { samples: 109, manifest: null });
  const twins = await Promise.all([5, 64].map((size) => cli(`${command} other --shard 0/2 --batch-size ${size}`)));
  t.match(twins, [{ code: 0 }, { code: 0 }]);
  t.same(contentsOf('other'), contentsOf('out'));

  const whole = rowsOf('out');
  await cli('run spec.json many --shard-size 90 -o other --overwrite');
  t.same(rowsOf('other'), whole, 'the draws follow the names, whatever the shards');
});

t.test('a run makes what is missing or cut, and sweeps up after a killed one', async (t) => {
  const command = 'run spec.json many -o out --format tar --shard-size 50 --json';
  await cli(command);
  const whole = contentsOf('out');
  rmSync('out/shard-000001.tar');
  rmSync('out/_headrace/shard-000002.json');
  truncateSync('out/shard-000004.tar', 512);
  write({ 'out/_headrace/drafts/shard-000001.tar.0123456789abcdef': 'half' });
  t.match((await cli(command)).json, { shards: { length: 3 }, skipped: 100, failed: [{ file: 'many/b/1007.png' }] });
  t.same(contentsOf('out'), whole);
});

t.test('the shards of another job are refused, and left as they are', async (t) => {
  cpSync('odd/a b', 'own', { recursive: true });
  write({ 'flip.json': chain([['decoders.image'], ['flip']], {}, true) });
  const run = (words: string) => cli(`run ${words} -o out --shard-size 1`);
  await run('spec.json own');
  const before = contentsOf('out');
  const causes = {
    'flip.json own': /another spec/,
    'spec.json own --seed 1': /another seed/,
    'spec.json own --format tar': /another --format/,
    'spec.json own/x.png': /another list of input files/,
  };
  for (const [words, stderr] of Object.entries(causes)) t.match(await run(words), { code: 2, stderr });
  utimesSync('own/x.png', 1, 1);
  t.match(await run('spec.json own'), { code: 2, stderr: /shard-000001.json: .* has changed since/ });
  t.same(contentsOf('out'), before);
  rmSync('out/_headrace/shard-000001.json');
  t.match(await run('spec.json own'), { code: 0, stdout: /Wrote 1 sample .* Kept 1/ });
  rmSync('out/_headrace', { recursive: true });
  t.match(await run('spec.json own'), { code: 2, stderr: /no record of what made that/ });
});

t.test('workers divide a reader, and go on in the middle of a batch', async (t) => {
  const run = (shard: string) => cli(`run reader.json -o out --shard-size 25 --json --shard ${shard}`);
  t.match((await run('1/2')).json, { manifest: null });
  t.match(await run('0/3'), { code: 2, stderr: /another number of workers/ });
  t.match(await run('0/2 --batch-size 4'), { code: 2, stderr: /another batch size/ });
  await run('0/2');
  t.same(withoutDraws(rowsOf('out')), EVERY_GOOD);
  t.match(manifestOf('out'), { failures: [{ key: 'b/1007.png' }], shards: { length: 10 }, classes: ['a', 'b'] });
  const whole = contentsOf('out');
  for (const number of [2, 6, 8]) rmSync(`out/shard-00000${number}.safetensors`);
  t.match((await run('0/2')).json, { shards: { length: 3 } });
  t.same(contentsOf('out'), whole);
  utimesSync(`many/${rowsOf('out')[0]?.[0] as string}`, 1, 1);
  t.match(await run('0/2'), { code: 2, stderr: /shard-000000.json: .* has changed since/ });
});

t.test('a validation folder that lacks a class gets no labels that differ from training', async (t) => {
  write(Object.fromEntries(['train/a', 'train/b', 'val/b'].map((folder) => [`set/${folder}/1.png`, png(1, 1, 0)])));
  const command = 'run spec.json set/val -o out --shard-size 9';
  t.match(await cli(command), { code: 2, stderr: /lacks the class "a", so "b" would get the label 0, but has 1/ });
  const labelsOf = (from: string) => ({
    batch_size: 1,
    nodes: [{ id: 'x', op: 'readers.file', args: { file_root: 'set/val' } }],
    outputs: [{ name: 'out', from }],
  });
  t.match(await service.request('PUT', 'labels', labelsOf('x:1')), { status: 422, json: { detail: /classes_from/ } });
  t.equal((await service.request('PUT', 'bytes', labelsOf('x'))).status, 201, 'labels that nothing uses do no harm');
  mkdirSync('set/val/a');
  await cli(command);
  t.equal(rowsOf('out')[0]?.[2], 1);
});

t.test('on this host, files and batches of any size go through shared memory alone', async (t) => {
  const large = { ...READER.nodes[1], id: 'large', op: 'resize', inputs: ['pixels'], args: { size: [400, 400] } };
  await service.put('large', { ...READER, nodes: [...READER.nodes, large], outputs: [{ name: 'out', from: 'large' }] });
  await service.put('skips', {
    ...SPEC,
    on_error: 'skip',
    outputs: outputs.map((each) => ({ ...each, ragged: true })),
  });
  // Without a client, no call can take the other way.
  const jobOf = async (name: string) =>
    ({
      server: { url },
      pipeline: (await service.get(name)).json,
      signal: new AbortController().signal,
    }) as unknown as Job;
  const samples = range(250).map((at) => ({ key: nameOf(at), name: nameOf(at), paths: [`many/${nameOf(at)}`] }));
  const [calls, levels] = [new FileCalls(await jobOf('skips'), 2), [] as unknown[]];
  for await (const { results } of calls.run(samples))
    levels.push(...results.map(({ tensors }) => tensors.get('pixels')?.data[0]));
  calls.close();
  t.same(
    levels,
    EVERY_GOOD.map(([, level]) => level),
  );
  let count = 0;
  for await (const batch of readEpoch(await jobOf('large'), { shard_id: 0, num_shards: 5 }))
    count += batch.samples.length;
  t.equal(count, 50);
});

t.test('a run keeps its revision when the pipeline is replaced', async (t) => {
  const sized = (size: number) => chain([['decoders.image'], ['resize', { size: [size, size] }]]);
  await service.put('moving', sized(2));
  const [pipeline, signal] = [(await service.get('moving')).json, new AbortController().signal];
  const calls = new FileCalls({ client: new Client(url), server: { url }, pipeline, signal } as unknown as Job, 2);
  const samples = range(120).map((at) => ({ key: `${at}`, name: `${at}`, paths: ['odd/top.png'] }));
  const sides: unknown[] = [];
  for await (const { results } of calls.run(samples)) {
    if (sides.length === 0) await service.put('moving', sized(3));
    sides.push(...results.map(({ tensors }) => tensors.get('out')?.shape[0]));
  }
  t.same(sides, Array(120).fill(2));
});

t.test('what cannot be sharded is refused', async (t) => {
  const causes = {
    '--shard 2/2': /K from 0 to N - 1/,
    '--shard 0/2 --overwrite': /one another's shards/,
    '--shard-size 9 --format png': /Shards are tar, parquet or safetensors/,
  };
  for (const [flags, stderr] of Object.entries(causes))
    t.match(await cli(`run spec.json odd -o out ${flags}`), { code: 2, stderr });
  t.match(await cli('run spec.json odd -o out', { env: { JOB_COMPLETIONS: '2' } }), { code: 2, stderr: /JOB_COMP/ });
  for (const output of ['az:/box/out', ' s3://bucket/out', 'simplecache::s3://bucket/out', 's3:\\\\bucket'])
    t.match(await cli(['run', 'spec.json', 'odd', '-o', output]), { code: 2, stderr: /another kind of URL/ });
  t.notOk(existsSync('out'));
  write({ 'stacked.json': chain([['decoders.image']]) });
  t.match(await cli('run stacked.json odd -o out --shard-size 9'), { code: 1, stderr: /declare it ragged/ });
  t.same(filesIn('out'), [], 'so the mended spec needs no --overwrite');
});

t.test('records of format 1 are still read', async (t) => {
  cpSync(join(packageRoot, 'test/fixtures/run-records-1'), 'other', { recursive: true });
  write({
    'other/in/a/x.png': png(1, 1, 1),
    'other/in/a/y.png': png(1, 1, 2),
    'plain.json': chain([['decoders.image']]),
  });
  for (const file of ['x', 'y']) {
    truncateSync(`other/in/a/${file}.png`, 100);
    utimesSync(`other/in/a/${file}.png`, 1, 1);
  }
  t.match((await cli('run plain.json other/in -o other/shards --shard-size 1 --json')).json, {
    skipped: 1,
    samples: 1,
  });
  t.match((await cli('run plain.json other/in -o other/files --skip-existing --json')).json, { skipped: 1 });
  t.same(manifestOf('other/shards'), JSON.parse(readFileSync('other/manifest-when-done.json', 'utf8')));

  const stderr = /has format 2, and this version reads format 1. Upgrade/;
  for (const file of ['shard-000000.json', 'job.json'].map((name) => `other/shards/_headrace/${name}`)) {
    writeFileSync(file, readFileSync(file, 'utf8').replace('"format": 1', '"format": 2'));
    t.match(await cli('run plain.json other/in -o other/shards --shard-size 1'), { code: 2, stderr }, file);
  }
  writeFileSync('other/files/.headrace-origins', '[2,"a/x.png.safetensors"]');
  t.match(await cli('run plain.json other/in -o other/files --skip-existing'), { code: 2, stderr });
});
