import t from 'tap';
import { range } from '../support/readers.js';
import { ARRAYS, FILES, listingRig, VIDEOS } from './listing-rig.js';

const { liveBytes, write, touch, list } = listingRig(t);

touch('a b.jpg', 'c.jpg', 'm.png', 'README', '1,d.jpg', 'a.mp4', 'a.npy');

function listed(text: string | Uint8Array, args: object = {}, naming = FILES) {
  write('list.csv', text);
  return list({ file_list: 'list.csv', ...args }, naming);
}

t.test('headers, titles, delimiters and index columns', async (t) => {
  for (const text of [
    'filename,label\na b.jpg,3\nc.jpg,1',
    'filename label\na b.jpg 3\nc.jpg 1\n',
    'label\tpath\r\n3\ta b.jpg\r\n\r\n1\tc.jpg\r\n',
    'Bild;Klasse\ra b.jpg;3\rc.jpg;1\r',
    'image | class\na b.jpg | 3\nc.jpg | 1\n',
    '\ufeffsep=:\nfile:label\na b.jpg:3\nc.jpg:1\n',
    'sep=;\na b.jpg;3\nc.jpg;1\n',
    'Training images,\nExported from labels.xlsx on Monday,\n,\nfilename,label\na b.jpg,3\n,\nc.jpg,1\n',
    '# made by split.py\n2\na b.jpg 3\nc.jpg 1\n',
    ',filename,label\n0,a b.jpg,3\n1,c.jpg,1\n',
    ',0,1\n0,a b.jpg,3\n1,c.jpg,1\n',
    '0,1\na b.jpg,3\nc.jpg,1\n',
    '17,a b.jpg,3\n4,c.jpg,1\n',
    '3,a b.jpg\n1,c.jpg\n',
    '"","file.name","y"\n"1","a b.jpg",3.0\n"2", "c.jpg",1e0\n',
    'file_name,text,label\na b.jpg,"two\nlines, ""quoted""",3\nfile_name,text,label\nc.jpg,,1,,\n',
    'filename,path,label,label_name\nb.jpg,a b.jpg,3,cat\nc.jpg,c.jpg,1\n',
    '{"file_name": "a b.jpg", "label": 3, "objects": {"a": [1]}}\n\n{"label": "1", "file_name": "c.jpg"}',
  ]) {
    const utf16 = Buffer.from(`\ufeff${text.replace('\ufeff', '')}`, 'utf16le');
    for (const form of [text, utf16])
      t.same((await listed(form)).entries, ['a b.jpg=3', 'c.jpg=1'], JSON.stringify(text));
  }
  t.match(await listed('Cats\nfile,width,label\nc.jpg,640,1\n'), {
    passed_over: [
      { reason: /columns/, examples: ['width'] },
      { reason: /titles/, examples: ['Cats'] },
    ],
  });
  t.same(
    (await listed('README 1\n1,d.jpg,2\n')).entries,
    ['README=1', '1,d.jpg=2'],
    'what exists is no title or index',
  );
  t.same((await listed('filename\na b.jpg\nc.jpg\nm.png\n')).entries, ['a b.jpg=0', 'c.jpg=1', 'm.png=2']);
  t.same((await listed('filename label\na b.jpg 3\nc.jpg 1\nm.png 2\n')).entries, ['a b.jpg=3', 'c.jpg=1', 'm.png=2']);
  t.same((await listed('label path\n3 c.jpg\n')).entries, ['c.jpg=3']);
  t.same((await listed('1,d.jpg,2\n')).entries, ['1,d.jpg=2']);
  t.same((await listed('file_name,text\nc.jpg,A cat\nm.png,A dog\n')).entries, ['c.jpg=0', 'm.png=1'], 'captions');
  t.same((await listed('path,split\na.npy,train\n', {}, ARRAYS)).entries, ['a.npy=0']);
});

t.test('arguments choose columns', async (t) => {
  const text = 'image,mask,breed,age\nc.jpg,m.png,pug,7\n';
  await t.rejects(listed(text), { argument: 'label_column', message: /"breed", "age" may be the label/ });
  t.same((await listed(text, { label_column: 'age', name_column: 'Mask' })).entries, ['m.png=7']);
  t.same((await listed(text, { label_column: '' })).entries, ['c.jpg=0']);
  t.same((await listed('c.jpg m.png\n', { name_column: '2' })).entries, ['m.png=0']);
  await t.rejects(listed(text, { label_column: 'kind' }), /columns are "image", "mask", "breed", "age"/);
});

t.test('labels in words are numbered as class folders are', async (t) => {
  for (const text of [
    'file label\na b.jpg sea lion\nc.jpg café’s\n',
    'a b.jpg\tsea lion\nc.jpg\tcafé’s\n',
    'a b.jpg,sea lion\n"c.jpg","café’s"\n',
    'id,breed\na b.jpg,sea lion\nc.jpg,café’s\n',
    '{"file_name":"a b.jpg","label":"sea lion"}\n{"file_name":"c.jpg","label":"café’s"}\n',
  ]) {
    for (const form of [text, Buffer.from(text.replace('’', '\x92'), 'latin1')]) {
      const { entries, classes } = await listed(form);
      t.same([...entries, classes], ['a b.jpg=1', 'c.jpg=0', ['café’s', 'sea lion']], text);
    }
  }
  t.same((await listed('c.jpg 747\nm.png NA\n', { classes: ['NA', 'A320', '747'] })).entries, ['c.jpg=2', 'm.png=0']);
  t.same((await listed('Image,Id\nc.jpg,056.dog\nm.png,001.ak47\n')).classes, ['001.ak47', '056.dog']);
  t.same((await listed('id,label\nab,photo\ncd,clip\n')).entries, ['ab=1', 'cd=0']);
  t.same((await listed('c.jpg 1\n', { classes: ['cat', 'dog'] })).entries, ['c.jpg=1']);
  await t.rejects(listed('c.jpg dgo\n', { classes: ['cat', 'dog'] }), /line 1 .*"dgo".*Did you mean "dog"/);
  t.not((await listed('c.jpg,a\nm.png,b\n')).fingerprint, (await listed('c.jpg,b\nm.png,a\n')).fingerprint);
});

t.test('what could be misread is refused with its line', async (t) => {
  for (const [text, why] of [
    ['a b.jpg a cat asleep\nc.jpg dog\n', /may be a class or a caption.*"file label"/],
    ['a b.jpg,\nc.jpg,\n', /line 1 has an empty label/],
    ['"c.jpg",""\n', /line 1 has an empty label/],
    ['gone.jpg\t\n', /line 1 has an empty label/],
    ['c.jpg,3\nm.png,\n', /line 2 has an empty label/],
    ['file,label\nc.jpg,\nm.png,\n', /line 2 has an empty label/],
    ['file,label\nc.jpg\nm.png\n', /line 2 has an empty label/],
    ['file,label\nc.jpg,1\nm.png\nc.jpg,2\n', /line 3 has an empty label/],
    ['{"file_name":"c.jpg","label":null}', /line 1 has an empty label/],
    ['file,label\nc.jpg,1\n,2\n', /line 3 has no name/],
    ['file,label\nc.jpg,1\nm.png,1\n1,d.jpg,2\n', /line 4 has 3 cells, not 2/],
    ['file,label\nc.jpg,1\nm.png,l\n', /line 3 has the label "l", but an earlier line has "1"/],
    ['c.jpg,cat\nm.png,NA\n', /line 2 .* marks a missing value/],
    ['c.jpg,cat\nm.png,Cat.\n', /line 2 has the label "Cat.", but an earlier line has "cat"/],
    ['# Cats\n{"file_name":"c.jpg"}', /line 1 is not one JSON object/],
    ['c.jpg 0.5\n', /0.5, which is not a whole number/],
    ['c.jpg 1 5\n', /one whole number or one word/],
    ['{"file_name":"c.jpg","label":[1,2]}', /one whole number or one word/],
    ['file,label\nc.jpg,1\n"m.png,2\nc.jpg,3\n', /line 3 .* quote that is not closed/],
    ['file,label\n"m.png,2\n"c.jpg,3\n', /quote that is not closed/],
    ['[{"file_name":"c.jpg"}]', /line 1 is not one JSON object/],
    ['file,label\n', /names no file/],
  ] as const) {
    await t.rejects(listed(text), why, JSON.stringify(text));
  }
});

t.test('tables of videos give ranges', async (t) => {
  const ranges = async (text: string, args = {}) => (await listed(text, args, VIDEOS)).entries;
  t.same(await ranges('video,end,label,start\na.mp4,2.5,7,1\na.mp4,,8,\n'), ['a.mp4=7@1 2.5', 'a.mp4=8@0 0']);
  t.same(await ranges('video label start end\na.mp4 7 1 2.5\n'), ['a.mp4=7@1 2.5']);
  t.same(await ranges('video,label,duration\na.mp4,7,10\n'), ['a.mp4=7']);
  t.same(await ranges('a.mp4 long jump 1 2.5\na.mp4 dive\n'), ['a.mp4=1@1 2.5', 'a.mp4=0']);
  t.same(await ranges('a.mp4,long jump,1,2.5\na.mp4,dive,3,4\n'), ['a.mp4=1@1 2.5', 'a.mp4=0@3 4']);
  await t.rejects(ranges('video,label,start_frame\na.mp4,7,10\n'), /"file_list_frame_num" must be true/);
  await t.rejects(ranges('video;label;start\na.mp4;7;1,5\n'), /line 2 has "1,5" in its range/);
  await t.rejects(ranges('video,label,start,end\na.mp4,7,3,1\n'), /ends before it starts/);
});

t.test('rows that cross pieces of a long table are whole', async (t) => {
  const rows = range(20_000).map((index) => `"é${index}.jpg","a\r\nb ${'""'.repeat(index % 7)}",w${index % 3}\r\n`);
  const text = `file_name,text,label\r\n${rows.join('')}`;
  const wanted = range(20_000).map((index) => `é${index}.jpg=${index % 3}`);
  for (const form of [text, Buffer.from(text, 'latin1'), Buffer.from(`\ufeff${text}`, 'utf16le').swap16()]) {
    t.ok((await listed(form)).entries.join() === wanted.join());
  }
  await t.rejects(listed(`${text}x.jpg,,\r\n`), /line 40002 has an empty label/);
});

t.test("a folder's metadata file gives its labels", async (t) => {
  touch('hub/images/a.jpg', 'hub/images/b.jpg', 'hub/images/extra.jpg');
  write('hub/metadata.csv', 'file_name,label\nimages/b.jpg,dog\nimages/a.jpg,cat\n');
  const wanted = { entries: ['images/b.jpg=1', 'images/a.jpg=0'], classes: ['cat', 'dog'] };
  t.match(await list({ file_root: 'hub' }), {
    ...wanted,
    passed_over: [{ reason: /no row/, count: 1, examples: ['hub/images/extra.jpg'] }],
  });
  t.match(await list({ file_list: 'hub' }), wanted);
  t.same((await listed('c.jpg dog\n', { classes_from: 'hub' })).entries, ['c.jpg=1']);

  touch('pets/cat/a.jpg', 'pets/dog/b.jpg');
  for (const [rows, reason] of [
    ['{"file_name":"dog/b.jpg","label":0}\n{"file_name":"cat/a.jpg","label":1}', /same classes as the folders/],
    ['{"file_name":"dog/b.jpg","text":"A dog"}', /no column of labels/],
    ['{"camera":', /no column of labels/],
  ] as const) {
    write('pets/metadata.jsonl', rows);
    t.match(await list({ file_root: 'pets' }), { entries: ['cat/a.jpg=0', 'dog/b.jpg=1'], passed_over: [{ reason }] });
  }
});

t.test('no memory is left behind', async (t) => t.equal(await liveBytes(), 0));
