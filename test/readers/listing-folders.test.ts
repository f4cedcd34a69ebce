import fs from 'node:fs/promises';
import { createServer } from 'node:http';
import t from 'tap';
import { byCodePoint, withSorted } from '../../src/readers/listing/name-spool.js';
import { trainingPathsOf } from '../../src/readers/listing/splits.js';
import { DataServer, listenOnLoopback } from '../support/data-server.js';
import { range } from '../support/readers.js';
import { useAwsEnv } from '../support/s3-server.js';
import { ARRAYS, listingRig } from './listing-rig.js';

const { files, liveBytes, write, touch, link, list, glob } = listingRig(t);

/** Calls `before` at each opening of a folder. */
function watchFolders(t: { teardown(undo: () => void): unknown }, before: (path: string) => void): void {
  const { addon } = files.memory;
  const openFolder = addon.openFolder.bind(addon);
  addon.openFolder = async (pipeline, path) => (before(String(path)), openFolder(pipeline, path));
  t.teardown(() => (addon.openFolder = openFolder));
}

t.test('class folders come in the order of ImageFolder', async (t) => {
  // The sorted paths of os.walk put "a b" between "a" and "a/x". A byte that is not UTF-8 sorts as U+DC00 plus its value.
  const wanted = [
    'Z/1.jpg=0',
    'cat/b.jpg=1',
    'cat/z.HEIC=1',
    'cat/a/2.jfif=1',
    'cat/a b/1.mp3=1',
    'cat/a/x/0.avif=1',
    'cat-2/中.png=2',
    'cat-2/\udcc4.png=2',
    'cat-2/\uff21.png=2',
    'cat-2/😀.png=2',
    'd\udce9/\udce9t\udce9.jpg=3',
  ];
  touch(...wanted.map((entry) => `order/${entry.split('=')[0]}`));
  link('order/linked', 'cat/a');
  const { entries, classes, passed_over } = await list({ file_root: 'order' });
  t.same(entries, [...wanted, 'linked/2.jfif=4', 'linked/x/0.avif=4']);
  t.same([classes, passed_over], [['Z', 'cat', 'cat-2', 'd\udce9', 'linked'], []]);
});

t.test('what is left out is reported', async (t) => {
  touch('left/__MACOSX/cat/._a.jpg', 'left/cat/a.jpg', 'left/cat/._a.jpg', 'left/cat/@eaDir/a.jpg/thumb.jpg');
  touch('left/cow/a.psd', 'left/dog/b.jpg', ...range(30).map((index) => `left/dog/${index + 10}.txt`));
  link('left/dog/up', '..');
  link('left/dog/gone.jpg', 'nowhere');
  const { entries, classes, passed_over } = await list({ file_root: 'left' });
  t.same(entries, ['cat/a.jpg=0', 'dog/b.jpg=2', 'dog/gone.jpg=2'], 'a dead link to a file fails by its key, later');
  t.same(classes, ['cat', 'cow', 'dog']);
  t.same(
    passed_over.map(({ count, reason, examples }) => `${count} ${reason}: ${examples.join().replaceAll('left/', '')}`),
    [
      '1 files are hidden: cat/._a.jpg',
      '1 files ending in .psd match no filter: cow/a.psd',
      '30 files ending in .txt match no filter: dog/10.txt,dog/11.txt,dog/12.txt,dog/13.txt,dog/14.txt',
      '2 folders are hidden, or belong to the operating system: __MACOSX,cat/@eaDir',
      '1 folders hold no file that matches: cow',
      '1 links lead back to a folder above them: dog/up',
    ],
  );
  touch('many/a.jpg', ...range(60).map((index) => `many/a.x${index}`));
  const many = (await list({ file_root: 'many' })).passed_over;
  t.same([many.length, many.reduce((sum, { count }) => sum + count, 0)], [25, 60], 'the report is bounded');
});

t.test('files beside class folders are refused until a filter says what they are', async (t) => {
  touch('flat/a.jpg', 'flat/notes/a.txt');
  t.same((await list({ file_root: 'flat' })).entries, ['a.jpg=0']);
  touch('flat/rejects/c.jpg');
  await t.rejects(list({ file_root: 'flat' }), /1 of its files beside its class folders, such as "a.jpg".*dir_filters/);
  t.same((await list({ file_root: 'flat', dir_filters: ['.'] })).entries, ['a.jpg=0']);
  t.same((await list({ file_root: 'flat', dir_filters: ['.', 'r*'] })).entries, ['a.jpg=0', 'rejects/c.jpg=1']);
  t.match(await list({ file_root: 'flat', dir_filters: ['*'] }), {
    entries: ['rejects/c.jpg=1'],
    passed_over: [{}, { reason: 'files lie beside the class folders', examples: ['flat/a.jpg'] }],
  });
});

t.test('dead links and loops', async (t) => {
  touch('dead/001.cat/a.jpg', 'loop/a/a.jpg', 'mutual/a/1.jpg', 'mutual/b/2.jpg');
  link('dead/002.dog', 'not-mounted');
  await t.rejects(list({ file_root: 'dead' }), /"dead\/002.dog" is a link that leads nowhere/);
  await t.rejects(glob('dead/*/*.jpg'), /"dead\/002.dog" is a link that leads nowhere/);
  t.same((await list({ file_root: 'dead', dir_filters: '001*' })).entries, ['001.cat/a.jpg=0']);
  link('loop/loop', '.');
  await t.rejects(list({ file_root: 'loop' }), /"loop\/loop" is a link that forms a loop/);
  link('mutual/a/b', '../b');
  link('mutual/b/a', '../a');
  t.same((await list({ file_root: 'mutual' })).entries, ['a/1.jpg=0', 'a/b/2.jpg=0', 'b/2.jpg=1', 'b/a/1.jpg=1']);
});

t.test('a validation folder takes the classes of the training set', async (t) => {
  touch('train/ant/1.jpg', 'train/be\u0301e/1.jpg', 'train/cat/1.jpg', 'val/bée/1.jpg', 'val/cat/1.jpg');
  write('train.csv', 'file,label\n1.jpg,cat\n2.jpg,ant\n3.jpg,bée\n');
  for (const classes_from of ['train', 'train.csv']) {
    t.same((await list({ file_root: 'val', classes_from })).entries, ['bée/1.jpg=1', 'cat/1.jpg=2'], classes_from);
  }
  const { entries, classes } = await list({ file_root: 'val', classes: ['cat', 'x', 'bée'] });
  t.same(
    [entries, classes],
    [
      ['bée/1.jpg=2', 'cat/1.jpg=0'],
      ['cat', 'x', 'bée'],
    ],
  );
  await t.rejects(list({ file_root: 'val', classes: ['bée', 'cats'] }), /folder "cat" in "val". Did you mean "cats"/);
  await t.rejects(list({ file_root: 'val/cat', classes_from: 'train' }), /files outside any class folder/);
  await t.rejects(list({ file_root: 'val', classes_from: 'train/cat' }), /neither class folders nor labels/);
  await t.rejects(list({ file_root: 'val', classes_from: 'nowhere' }), /"nowhere" is not a folder/);
});

t.test('a split that would number a class otherwise than its training split is refused', async (t) => {
  const fill = (folder: string, classes: string) =>
    touch(...classes.split('').map((name) => `${folder}/${name}/1.jpg`));
  for (const [training, other] of [
    ['one/train', 'one/val'],
    ['two/Training', 'two/Test'],
    ['three/train2017/images', 'three/valid2017/images'],
  ] as const) {
    fill(training, 'abc');
    fill(other, 'ac');
    const message = `lacks the class "b", so "c" would get the label 1, but has 2 in "${training}". Set "classes_from"`;
    await t.rejects(list({ file_root: other }), { argument: 'file_root', message });
    t.same((await list({ file_root: other, classes_from: training })).entries, ['a/1.jpg=0', 'c/1.jpg=2']);
    t.same((await list({ file_root: other, classes_from: other })).entries, ['a/1.jpg=0', 'c/1.jpg=1']);
  }
  fill('one/test', 'Aabc');
  await t.rejects(list({ file_root: 'one/test' }), /has the extra class "A", so "a" would get the label 1/);
  write('one/train.csv', 'file,label\n1.jpg,a\n2.jpg,b\n');
  write('one/dev.csv', 'file,label\n2.jpg,b\n');
  await t.rejects(list({ file_list: 'one/dev.csv' }), { argument: 'file_list', message: /lacks the class "a"/ });

  const ordinary = { 'one/train': '', 'one/dev': 'ab', 'one/eval': 'abcz', 'one/testing': 'xy', 'one/latest': 'c' };
  for (const [file_root, classes] of Object.entries({ ...ordinary, 'alone/val': 'c' })) {
    fill(file_root, classes);
    await t.resolves(list({ file_root }), file_root);
  }
  t.same(['s3://test/photos', 'https://dev.example.com'].flatMap(trainingPathsOf), [], 'no other store is asked');
});

t.test('a change at any depth makes a listing stale', async (t) => {
  touch('grows/a/deep/1.jpg');
  const { lister } = await list({ file_root: 'grows' });
  t.notOk(await lister.isStale());
  touch('grows/a/deep/2.jpg');
  await fs.utimes(files.roots.resolve('grows/a/deep'), 1, 1);
  t.ok(await lister.isStale());
});

t.test('a mount that fails is tried again, and no folder is lost', async (t) => {
  touch('mount/a/1.jpg', 'mount/b/2.jpg');
  const codes = ['EIO', 'ESTALE', 'ENOTCONN', 'EMFILE', 'EACCES'];
  let [opened, most] = [0, 4];
  watchFolders(t, () => {
    if (opened++ % 3 < 2 && most-- > 0)
      throw Object.assign(new Error('down'), { code: codes.shift(), syscall: 'opendir' });
  });
  t.same((await list({ file_root: 'mount' })).entries, ['a/1.jpg=0', 'b/2.jpg=1']);
  [opened, most] = [0, 1];
  await t.rejects(glob('mount/*/*.jpg'), /"mount" cannot be listed \(EACCES\)/);
});

t.test('every branch of a brace must match, and a folder is listed once', async (t) => {
  const shards = range(40).map((index) => `shards/en/s-${String(index).padStart(2, '0')}-of-40.tar`);
  touch(...shards, 'shards/de/a.tar', "shards/it's (1)/a.tar", 'shards/__MACOSX/a.tar');
  const opened: string[] = [];
  watchFolders(t, (path) => opened.push(path));
  t.same((await glob('shards/en/*-{39..00}-*.tar', 'shards/en/s-00*')).names, [...shards.toReversed(), shards[0]]);
  t.equal(opened.length, 1);
  await t.rejects(glob('shards/{en,de,es}/*.tar'), /branch "shards\/es\/\*.tar" matches no file/);
  await t.rejects(glob('shards/en/s-{38..40}-*'), /branch "shards\/en\/s-40-\*" matches no file/);
  t.match(await glob("shards/{de,{it's (1),de}}/*.{tar,tar.gz}"), {
    names: ['shards/de/a.tar', "shards/it's (1)/a.tar", 'shards/de/a.tar'],
    passed_over: [{ reason: 'branches of a brace match no file', count: 3 }],
  });
  t.same((await glob('shards/**/**/a.tar')).names, ['shards/de/a.tar', "shards/it's (1)/a.tar"]);
});

t.test('paths that stand for too much are refused, and many names let others run', async (t) => {
  touch('crowd/a/1.tar');
  const long = 'x'.repeat(2000);
  for (const [patterns, refusal] of [
    [[`{${long},b}{1..9999}`], /names of over 1024 characters/],
    [[`{${'0'.repeat(2000)}..9999}`], /names of over 1024 characters/],
    [range(5).map(() => '{1..999999}'), /over 4000000 names/],
    [[long.repeat(9)], /path of over 16384 characters/],
    [['crowd/{0..10000}*'], /over 10000 globs/],
    [[`crowd/{0..99}${'/**'.repeat(101)}`], /over 10000 globs/],
    [[`crowd/*{0..999}${'?'.repeat(600)}`], /524288 characters/],
    [['crowd/*/{0..1000}*'], /"a" would be tried on over 1000 globs/],
    [[`crowd/a/${'*a'.repeat(5000)}`], /"1.tar" would be tried on .* 8192 characters/],
  ] as const) {
    await t.rejects(glob(...patterns), refusal);
  }
  let turns = 0;
  const counting = setInterval(() => turns++, 1);
  const { names } = await glob(`${'x/'.repeat(400)}{1..16000}`).finally(() => clearInterval(counting));
  t.ok(names.length === 16_000 && turns > 3, `${turns} turns`);
  await t.rejects(glob('{x,{1..999}{1..999}{1..999}}'), /over 1000000 names/);
  await t.rejects(glob(`${'x'.repeat(300)}{1..999999}`), /characters in all/);
});

t.test('names are sorted in the pool', async (t) => {
  const names = range(30_000).map((index) => `${(index * 7919) % 30_011}\0"\n${['😀', '\uff21', '\udce9'][index % 3]}`);
  await withSorted(files.memory, async (spool) => {
    for (const name of names) {
      spool.add(name);
      if (spool.full) await spool.spill();
    }
    t.ok((await liveBytes()) > 0);
    t.ok([...spool].join() === names.sort(byCodePoint).join());
  });
});

t.test('S3 folders are listed side by side, and keys with odd segments are refused', async (t) => {
  const keys = [...range(40).map((index) => `set/c${index + 10}/a.jpg`), 'set/c10', 'set/c11/', 'set/c10/a.jpg/b.jpg'];
  keys.push('empty/a//b.jpg', 'dot/./b.jpg', 'dots/a/../b.jpg');
  const calls = { now: 0, most: 0 };
  const store = createServer((request, response) => {
    const prefix = new URL(request.url ?? '', 'http://store').searchParams.get('prefix') ?? '';
    const rests = keys.filter((key) => key.startsWith(prefix)).map((key) => key.slice(prefix.length));
    const items = [...new Set(rests.map((rest) => rest.replace(/\/.*/, '/')))].map((name) =>
      name.endsWith('/')
        ? `<CommonPrefixes><Prefix>${prefix}${name}</Prefix></CommonPrefixes>`
        : `<Contents><Key>${prefix}${name}</Key></Contents>`,
    );
    calls.most = Math.max(calls.most, ++calls.now);
    setTimeout(() => (calls.now--, response.end(`<ListBucketResult>${items.join('')}</ListBucketResult>`)), 50);
  });
  useAwsEnv({
    AWS_ENDPOINT_URL: await listenOnLoopback(t, store),
    AWS_ACCESS_KEY_ID: 'a',
    AWS_SECRET_ACCESS_KEY: 'b',
    AWS_EC2_METADATA_DISABLED: 'true',
    AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: 'true',
  });
  const s3 = listingRig(t, ['s3://bucket']);
  const { entries } = await s3.list({ file_root: 'set' });
  t.same([entries.length, ...entries.slice(0, 3)], [41, 'c10/a.jpg=0', 'c10/a.jpg/b.jpg=0', 'c11/a.jpg=1']);
  t.ok(calls.most > 1);
  await t.rejects(s3.list({ file_root: 'empty' }), /"empty\/a\/\/" begins keys with an empty segment/);
  await t.rejects(s3.list({ file_root: 'dot' }), /the segment "\."/);
  await t.rejects(s3.glob('dots/**/*.jpg'), /the segment "\.\."/);
});

t.test('a tree on the Hub takes one call, and gives what a local one does', async (t) => {
  const hub = await DataServer.start(t);
  const names = ['a/1.npy', 'a/x y/2.npy', 'a/x/z/3.npy', 'a/x/4.npy', 'a-b/5.npy', '.git/6.npy', '7.npy'];
  touch(...names.map((name) => `tree/${name}`));
  for (const name of names) hub.put(`tree/${name}`, Buffer.of(1));
  const remote = listingRig(t, [hub.root]);
  t.same(
    (await remote.list({ file_root: 'tree' }, ARRAYS)).entries,
    (await list({ file_root: 'tree' }, ARRAYS)).entries,
  );
  t.same(await remote.glob('tree/**/*.npy'), await glob('tree/**/*.npy'));
  t.equal(hub.requests.length, 2);
});

t.test('no memory is left behind', async (t) => t.equal(await liveBytes(), 0));
