import { execFileSync } from 'node:child_process';
import { symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { encodeNpyHeader } from '../../src/frames/npy.js';
import { branchesOf, matcherOf } from '../../src/readers/listing/patterns.js';
import { Roots } from '../../src/readers/storage/roots.js';
import { valuesOf } from '../support/inputs.js';
import { dataFolder, keysOf, range, readAll, readerSpec, serveData, shardOf, textsOf } from '../support/readers.js';
import { Service } from '../support/service.js';

const { service, root, write, read, refusal } = await serveData(t);
const LABELLED = {
  outputs: [
    { name: 'out', from: 'read', ragged: true },
    { name: 'label', from: 'read:1' },
  ],
  on_error: 'skip',
  batch_size: 8192,
};

async function labelled(args: object): Promise<string[]> {
  const batches = await read('file', args, LABELLED);
  const labels = batches.flatMap(({ outputs }) => outputs.label ?? []).flatMap(valuesOf);
  return textsOf(batches).map((text, index) => `${text}=${labels[index]}`);
}

t.test('class folders are numbered by name, and filters take either case', async (t) => {
  for (const name of ['b/2.JPG', 'b/1.jpeg', 'b/._1.jpeg', 'b/notes.txt', 'a/é x.png', '.cache/3.jpg', 'aa/none.txt']) {
    write(`classes/${name}`, name);
  }
  t.same(await labelled({ file_root: 'classes' }), ['a/é x.png=0', 'b/1.jpeg=2', 'b/2.JPG=2']);
  t.same(await labelled({ file_root: 'classes/', file_filters: '*.jpg', dir_filters: 'b*' }), ['b/2.JPG=0']);
  t.same(await labelled({ file_root: 'classes/a' }), ['a/é x.png=0'], 'a flat folder is one class');
  write('classes/.top.jpg', 'top.jpg');
  t.same(await labelled({ file_root: 'classes', files: ['.top.jpg', 'b/2.JPG'], labels: [5, -6] }), [
    'top.jpg=5',
    'b/2.JPG=-6',
  ]);
  write('classes/b/3.jpg', 'new');
  await read('file', { file_root: 'classes' });
  write('classes/b/4.jpg', 'newer');
  t.equal(textsOf(await readAll(service)).at(-1), 'newer', 'a new stream sees new files');
});

t.test('a list reads the same however it was saved', async (t) => {
  write('listed/café 1.JPG', 'a');
  write('listed/sub/b 2', 'b');
  const plain = 'café 1.JPG 3\nsub/b 2 -14\n';
  const utf16 = Buffer.from(`\ufeff${plain}`, 'utf16le');
  const lists = {
    plain,
    'CRLF, a BOM and blank lines': '\ufeff\r\ncafé 1.JPG 3\r\n \r\n\r\nsub/b 2 -14',
    'CR alone': plain.replaceAll('\n', '\r'),
    'tabs and padding': '  café 1.JPG\t\t3 \t\n./sub/b 2   -14\t\n',
    'commas and quotes': '"café 1.JPG","3"\nsub/b 2, -14,\n',
    'labels as floats': 'café 1.JPG,3.0\nsub/b 2,-14.0',
    'UTF-16': utf16,
    'UTF-16, big-endian': Buffer.from(utf16).swap16(),
    'Windows-1252 and backslashes': Buffer.from(plain.replace('/', '\\'), 'latin1'),
    'decomposed accents': plain.normalize('NFD'),
    absolute: plain.replace(/^(?=.)/gm, `${root}/listed/`),
  };
  for (const [name, list] of Object.entries(lists)) {
    write('listed/list.txt', list);
    t.same(await labelled({ file_list: 'listed/list.txt' }), ['a=3', 'b=-14'], name);
  }
  write('bare.txt', 'café 1.JPG\ncafé 1.JPG\n');
  t.same(await labelled({ file_list: 'bare.txt', file_root: 'listed' }), ['a=0', 'a=1'], 'no labels');

  writeFileSync(Buffer.from(`${root}/listed/sub/été.jpg`, 'latin1'), 'c');
  write('listed/found.txt', Buffer.from('sub/été.jpg 5\n', 'latin1'));
  t.same(await labelled({ file_list: 'listed/found.txt' }), ['c=5'], 'a name that is not UTF-8 on disk either');
  t.same(await labelled({ file_root: 'listed/sub' }), ['c=0']);

  const long = range(40_000).map((index) => `${'./'.repeat(index % 30)}café 1.JPG ${index}\r\n`);
  write('listed/long.txt', long.join(''));
  t.same(
    (await labelled({ file_list: 'listed/long.txt' })).join(),
    long.map((_, index) => `a=${index}`).join(),
    'many chunks',
  );
});

t.test('what cannot work is refused with its place', async (t) => {
  const lists = {
    'a.jpg 1\r\n\r\nb.jpg cat\r\n': /line 3, "b.jpg cat", does not end in a whole number/,
    'a.jpg 4294967296': /line 1 has a label that does not fit int32/,
    '\xff\0': /not text/,
    ['x'.repeat(3e6)]: /line 1 is over 1 MiB long/,
    '\n': /names no file/,
    'gone.jpg 1': /"gone.jpg" does not exist/,
  };
  for (const [list, detail] of Object.entries(lists)) {
    write('list.txt', list);
    t.match(await refusal('file', { file_list: 'list.txt' }), {
      status: 422,
      pointer: '/nodes/0/args/file_list',
      detail,
    });
  }
  const cases: [string, object, RegExp][] = [
    ['file', {}, /"file_root" is needed/],
    ['file', { file_root: 'nowhere' }, /"nowhere" is not a folder/],
    ['file', { file_root: 'classes', file_filters: '*.gif' }, /no file that matches "\*.gif"/],
    ['file', { files: ['a'], labels: [1, 2] }, /has 2 items, but "files" has 1/],
    ['file', { files: ['a'], shard_id: 1 }, /must be below "num_shards"/],
    ['numpy', { files: ['a'], roi_start: [1], rel_roi_start: [0.5] }, /together with "roi_start"/],
    ['webdataset', { paths: '*.tar', ext: 'txt' }, /"\*.tar", which matches no file/],
    ['webdataset', { paths: 'classes', ext: 'txt' }, /is a folder/],
    ['file', { file_root: '.', file_filters: '*a'.repeat(5000) }, /over 8192 characters/],
    ['webdataset', { paths: '{0..9999999}.tar', ext: 'txt' }, /over 1000000 names/],
    ['webdataset', { paths: 'a.tar', ext: 'txt', weights: [1, 2] }, /has 2 items/],
  ];
  for (const [op, args, detail] of cases)
    t.match(await refusal(op, args), { status: 422, code: 'invalid_spec', detail });
  t.equal((await service.get('bad')).status, 404);
});

t.test('a dataset whose only file is gone is an outage, also where errors are skipped', async (t) => {
  await service.put('gone', readerSpec('arrow', { paths: ['gone', 'gone'], columns: ['a'] }, { on_error: 'skip' }));
  t.match((await service.post('gone/run')).json, { code: 'storage_failed' });
});

t.test('globs and braces', async (t) => {
  for (const [pattern, names] of Object.entries({
    's-{08..10}.{a,b}': 's-08.a s-08.b s-09.a s-09.b s-10.a s-10.b',
    '{x{9..10},,{c..a},{1..7..3}}.': 'x9. x10. . c. b. a. 1. 4. 7.',
    '{01..-01}{a}{}{1..b2}': '001{a}{}{1..b2} 000{a}{}{1..b2} -01{a}{}{1..b2}',
  })) {
    const branches = branchesOf(pattern);
    t.equal(Array.from({ length: branches.count }, (_, index) => branches.at(index)).join(' '), names);
  }
  t.ok(matcherOf(['x*', 'Cafe\u0301'], false)('CAFÉ') && !matcherOf(['Café'], true)('café'));
  const matches = (pattern: string, name: string) => matcherOf([pattern], true)(name);
  t.ok(matches('a*b*[0-9]?.[!x]', 'abb1é.y') && matches('(a)+[', '(a)+[') && matches('[]a]', ']'));
  t.notOk(matches('*a', '.a') || matches('[z-a]', 'b') || matches(`${'*a'.repeat(30)}b`, 'a'.repeat(250)));
  for (const name of ['g/1.tar', 'g/2.TAR', 'g/x/y/3.tar', 'g/x/[4].tar']) write(name, shardOf(['s']));
  const found = async (paths: string) =>
    keysOf(await read('webdataset', { paths, ext: 'txt' }))
      .join()
      .replaceAll('#s', '');
  t.equal(await found('g/*.tar'), 'g/1.tar,g/2.TAR');
  t.equal(await found('g/**/*.tar'), 'g/1.tar,g/2.TAR,g/x/[4].tar,g/x/y/3.tar');
  t.equal(await found('g/x/[4].tar'), 'g/x/[4].tar');
});

t.test('NumPy files in any layout, and readers side by side', async (t) => {
  const npy = (edit: (header: string) => string, data: number[]) =>
    Buffer.concat([
      Buffer.from(edit(Buffer.from(encodeNpyHeader('int16', [2, 3])).toString('latin1')), 'latin1'),
      new Uint8Array(Int16Array.from(data).buffer),
    ]);
  write(
    'x/0.npy',
    npy((header) => header, [1, 2, 3, 4, 5, 6]),
  );
  write(
    'x/1.NPY',
    npy((header) => header.replace('False', 'True '), [1, 4, 2, 5, 3, 6]),
  );
  write(
    'x/sub/2.npy',
    npy(
      (header) => header.replace('<', '>'),
      [1, 2, 3, 4, 5, 6].map((value) => value * 256),
    ),
  );
  write(
    'x/sub/3.npy',
    npy((header) => header, [1]),
  );
  const [batch] = await read('numpy', { file_root: 'x' }, { on_error: 'skip' });
  t.same(
    batch?.outputs.out?.map((tensor) => [tensor.shape, valuesOf(tensor)]),
    range(3).map(() => [
      [2, 3],
      [1, 2, 3, 4, 5, 6],
    ]),
  );
  t.match(batch?.errors, [{ key: 'sub/3.npy', code: 'corrupt_file', detail: /2 bytes of data/ }]);

  const pair = (second: object) => ({
    ...readerSpec('numpy', {}, { on_error: 'skip' }),
    nodes: [
      { id: 'read', op: 'readers.numpy', args: { file_root: 'x', random_shuffle: true } },
      { id: 'dice', op: 'readers.file', args: { random_shuffle: true, ...second } },
    ],
  });
  const files = range(4).map((index) => write(`y/${index}`, `${index}`));
  await service.put('data', pair({ files }));
  const paired = await readAll(service, { epochs: 3 });
  t.same(
    textsOf(paired, 'dice'),
    keysOf(paired).map((key) => /\d/.exec(key)?.[0]),
  );
  t.match(
    (await service.request('PUT', 'bad', pair({ files: files.slice(1) }))).json.detail,
    /3 files, but the first reader has 4/,
  );
  t.match((await service.request('PUT', 'bad', pair({ files, seed: 1 }))).json.detail, /"seed" must be as on "read"/);
});

t.test('nothing outside the data roots is read', async (t) => {
  const outside = dataFolder(t);
  const secret = outside.write('class/secret.jpg');
  write('fence/inside.jpg', 'inside');
  symlinkSync(secret, join(root, 'fence/link.jpg'));
  symlinkSync(outside.root, join(root, 'fence/folder'));
  symlinkSync('inside.jpg', join(root, 'fence/fine.jpg'));
  execFileSync('mkfifo', [join(root, 'fence/pipe')]);
  const escapes = [
    secret,
    `../..${secret.slice(secret.lastIndexOf('/headrace-data'))}`,
    'link.jpg',
    'folder/class/secret.jpg',
    `${root}-twin/a`,
    's3://bucket/a',
  ];
  write('fence/list.txt', ['fine.jpg', ...escapes, 'pipe'].join('\n'));
  const batches = await read('file', { file_list: 'fence/list.txt' }, LABELLED);
  t.same(textsOf(batches), ['inside']);
  t.same(
    batches[0]?.errors.map(({ code }) => code),
    [...escapes.map(() => 'outside_data_roots'), 'unreadable_file'],
  );

  for (const args of [
    { files: secret },
    { files: 'fence/link.jpg' },
    { file_root: '..' },
    { file_root: 'fence/folder' },
    { file_list: 'fence/link.jpg' },
  ]) {
    t.match(await refusal('file', args), { status: 422, detail: /outside HEADRACE_DATA_ROOTS/ });
  }
  t.match((await refusal('webdataset', { paths: 'fence/*/*/*.jpg', ext: 'a' })).detail, /outside HEADRACE_DATA_ROOTS/);

  const remote = new Roots(['https://hub.test/data/', 's3://bucket']);
  t.equal(remote.resolve('a/../b c'), 'https://hub.test/data/b c');
  for (const name of [
    '../x',
    '%2e%2E/x',
    'a%2f..%2f..',
    '..\\x',
    '/etc/hosts',
    'https://hub.test/database',
    'https://hub.test@other.test/data/',
    's3://bucket2/a',
  ]) {
    t.throws(() => remote.resolve(name), /outside/, name);
  }
  t.throws(() => new Roots([]).resolve('a'), /HEADRACE_DATA_ROOTS is not set/);
});

t.test('use_o_direct reads from storage, or says why it cannot', async (t) => {
  // The project's folder is on a disk, which the temporary one may not be.
  const [disk, memory] = [dataFolder(t, t.testdir()), dataFolder(t, '/dev/shm')];
  const own = await Service.start(t, {
    'data-roots': `${disk.root},${memory.root}`,
    'state-dir': join(disk.root, 'state'),
  });
  const texts = range(30).map((index) => `${index}`.padEnd(index * 301 + 1, '.'));
  const files = texts.map((text, index) => disk.write(`${index}`, text));
  const bytesRead = async (direct: boolean) => {
    await own.put('data', readerSpec('file', { files, use_o_direct: direct }));
    t.same(textsOf(await readAll(own)), texts);
    return ((await own.get('data/stats')).json.reader as { bytes: object }).bytes;
  };
  const total = texts.join('').length;
  t.same(await bytesRead(false), { storage: 0, page_cache: total, remote: 0 });
  t.same(await bytesRead(true), { storage: total, page_cache: 0, remote: 0 });

  const names = range(3000).map(String);
  await own.put(
    'data',
    readerSpec(
      'webdataset',
      { paths: disk.write('a.tar', shardOf(names)), ext: 'txt', use_o_direct: true },
      { batch_size: 500 },
    ),
  );
  t.same(textsOf(await readAll(own)), names);
  const { json } = await own.request(
    'PUT',
    'bad',
    readerSpec('file', { files: memory.write('a'), use_o_direct: true }),
  );
  t.match(json, { pointer: '/nodes/0/args/use_o_direct', detail: /file system without O_DIRECT/ });
});
