import { join } from 'node:path';
import t from 'tap';
import { FRAMES, GOP } from '../support/clip-recipes.js';
import { clip, withoutClips as skip } from '../support/clips.js';
import { DataServer } from '../support/data-server.js';
import { valuesOf } from '../support/inputs.js';
import { dataFolder, range, readAll, readerSpec } from '../support/readers.js';
import { Service } from '../support/service.js';
import { frameAt, pixelsOf, type Sequence, sequencesOf, serveVideo, TINY, videoClient, videoSpec } from './rig.js';

const { service, write, place, sequences, stats } = await serveVideo(t);
const firstsOf = (all: Sequence[]) => all.map(({ first }) => first);

t.test('step, stride and pad_sequences choose sequences as in DALI', { skip }, async (t) => {
  const filenames = [place('h264.mp4')];
  for (const [args, firsts] of [
    [{ sequence_length: 10 }, [0, 10, 20, 30]],
    [{ sequence_length: 48 }, [0]],
    [{ sequence_length: 5, stride: 3 }, [0, 15, 30]],
    [{ sequence_length: 45, step: 1 }, [0, 1, 2, 3]],
    [{ sequence_length: 4, stride: 2, step: 20 }, [0, 20, 40]],
    [{ sequence_length: 20, pad_sequences: true }, [0, 20, 40]],
    [{ sequence_length: 60, pad_sequences: true }, [0]],
  ] as const) {
    t.same(firstsOf(await sequences({ filenames, ...args, ...TINY })), firsts, JSON.stringify(args));
  }
  const [, last] = (await sequences({ filenames, sequence_length: 4, stride: 2, step: 44, pad_sequences: true })) as [
    Sequence,
    Sequence,
  ];
  t.same([last.key, last.times], ['h264.mp4#44', [1.76, 1.84, -1, -1].map(Math.fround)]);
  t.same(
    range(4).map((at) => frameAt(last.frames, at).some(Boolean)),
    [true, true, false, false],
    'padding is zeros',
  );
  const mixed = await sequences({ filenames: [...filenames, place('joined.ts')], sequence_length: 60, ...TINY });
  t.same(
    mixed.map(({ key }) => key),
    ['joined.ts#0'],
    'a video that is too short gives nothing',
  );
});

t.test('labels come from folders or from the arguments', { skip }, async (t) => {
  const whole = { sequence_length: FRAMES, ...TINY };
  const labelled = async (args: object) =>
    (await sequences({ ...whole, ...args })).map(({ key, label }) => `${key} ${label}`);
  const filenames = [place('h264.mp4', 'classes/dog/a.MP4'), place('vp9.webm', 'classes/cat/b.webm')];
  write('classes/cat/notes.txt');
  t.same(await labelled({ file_root: 'classes' }), ['cat/b.webm#0 0', 'dog/a.MP4#0 1']);
  t.same(await labelled({ filenames, labels: [7, -2] }), ['classes/dog/a.MP4#0 7', 'classes/cat/b.webm#0 -2']);

  const outputs = [{ name: 'out', from: 'read:1' }];
  await service.put(
    'data',
    readerSpec('video', { filenames, sequence_length: 1, step: 40, enable_frame_num: true }, { outputs }),
  );
  const numbers = (await readAll(service)).flatMap(({ outputs }) => outputs.out?.flatMap(valuesOf));
  t.same(numbers, [0, 40, 0, 40], 'without labels, the frame number comes second');
});

t.test('a list may give ranges', { skip }, async (t) => {
  place('h264.mp4', 'listed/my clip 2.mp4');
  const file_list = 'listed/list.txt';
  const [inFrames, outward] = [{ file_list_frame_num: true }, { file_list_include_preceding_frame: true }];
  for (const [fields, args, first, end] of [
    ['', {}, 0, 48],
    ['0 0', {}, 0, 48],
    ['0.4 0.8', {}, 10, 20],
    ['0.4 0.8', outward, 10, 20],
    ['0.41 0.79', {}, 11, 19],
    ['0.41 0.79', outward, 10, 20],
    ['1.6', {}, 40, 48],
    ['-0.4 -0.2', {}, 38, 43],
    ['1.8 99', {}, 45, 48],
    ['5 9', inFrames, 5, 9],
    ['-6 -2', inFrames, 42, 46],
    ['44', inFrames, 44, 48],
  ] as const) {
    write(file_list, `\r\nmy clip 2.mp4 3 ${fields}\r\n`);
    const read = await sequences({ file_list, sequence_length: 1, ...TINY, ...args }, { batch_size: 64 });
    const wanted = range(end - first).map((at) => `my clip 2.mp4#${first + at} 3`);
    t.same(
      read.map(({ key, label }) => `${key} ${label}`),
      wanted,
      `${fields} ${JSON.stringify(args)}`,
    );
  }
  write(file_list, 'my clip 2.mp4 1 0 8\nmy clip 2.mp4 2 300 400\n"my clip 2.mp4","3","13","18"');
  const parts = await sequences({ file_list, sequence_length: 4, ...inFrames, ...TINY });
  t.same(
    parts.map(({ first, label }) => [first, label]),
    [
      [0, 1],
      [4, 1],
      [13, 3],
    ],
    'a file may be listed many times',
  );
  for (const [line, why] of [
    ['a.mp4,1,,2', /line 1.*empty field/],
    ['a.mp4;1;1,5', /decimal comma/],
    ['a.mp4;1;0,5;2,5', /decimal comma/],
    ['a.mp4 1 3 1', /ends before it starts/],
    ['a.mp4 1 00:01 00:03', /no colon/],
    [',1', /has no name/],
  ] as const) {
    write(file_list, line);
    await t.rejects(service.put('data', videoSpec({ file_list, sequence_length: 1 })), why, line);
  }
});

t.test('dtype and normalized convert the frames', { skip }, async (t) => {
  const args = { filenames: [place('h264.mp4')], sequence_length: 2, step: 100, ...TINY };
  const valuesWith = async (more: object) =>
    (await sequences({ ...args, ...more })).flatMap(({ frames }) => valuesOf(frames));
  const levels = await valuesWith({});
  t.same(await valuesWith({ dtype: 'float' }), levels);
  t.same(
    await valuesWith({ dtype: 'float32', normalized: true }),
    levels.map((level) => Math.fround(level / 255)),
  );
  for (const [name, value] of Object.entries({
    normalized: true,
    step: 0,
    channels: 1,
    sequence_length: 0,
    labels: [1, 2],
  })) {
    const { json } = await service.request('PUT', 'bad', videoSpec({ ...args, [name]: value }));
    t.match(json, { status: 422, pointer: `/nodes/0/args/${name}` });
  }
});

t.test('a window decodes each group of pictures once, and only those that it needs', { skip }, async (t) => {
  const decodedBy = async (args: object) => {
    await sequences({ filenames: [place('h264-no-b.mp4')], ...TINY, ...args });
    return (await stats()).decoded_frames;
  };
  const overlapping = { sequence_length: 8, step: 1, random_shuffle: true, initial_fill: 64 };
  t.same(await decodedBy(overlapping), { gpu: 0, cpu: FRAMES });
  t.same(await decodedBy({ sequence_length: 2, step: 3 * GOP + 1 }), { gpu: 0, cpu: 2 + 3 });
});

t.test('direct reads and remote files give the same frames', { skip }, async (t) => {
  // The project's folder is on a disk, which the temporary one may not be.
  const disk = dataFolder(t, t.testdir());
  const remote = await DataServer.start(t);
  const flags = { 'data-roots': `${disk.root},${remote.root}`, 'state-dir': join(disk.root, 'state') };
  const client = videoClient(await Service.start(t, flags));
  const names = ['h264.mp4', 'hevc-open-gop.ts', 'vp9.webm'] as const;
  const pixels = async (args: object) => pixelsOf(await client.sequences({ sequence_length: 3, step: 17, ...args }));
  const filenames = names.map((name) => disk.write(name, clip(name)));
  const wanted = await pixels({ filenames });
  t.equal(wanted.length, 9);
  t.same(await pixels({ filenames, use_o_direct: true }), wanted);
  const { bytes } = await client.stats();
  t.ok(bytes.storage > 0 && bytes.page_cache === 0, 'direct reads go to storage');
  t.same(await pixels({ filenames: names.map((name) => remote.put(name, clip(name))) }), wanted);
  t.ok((await client.stats()).bytes.remote > 0);
  // Both servers draw on this process's pools.
  for (const each of [service, client.service]) await each.request('DELETE', 'data');
  await client.service.drains(t);
});

t.test("DALI's newer reader pads and rounds in its own ways", { skip }, async (t) => {
  const lastOf = async (args: object) => {
    const spec = videoSpec({ file_list: 'newer.txt', sequence_length: 4, ...args });
    await service.put('data', {
      ...spec,
      nodes: spec.nodes.map((node) => ({ ...node, op: 'experimental.readers.video' })),
    });
    return sequencesOf(await readAll(service)).at(-1) as Sequence;
  };
  // At 25 frames a second, both ends lie between frames.
  write('newer.txt', `${place('h264.mp4')} 0 0.1 0.3`);
  const framesOf = async (args: object) => (await lastOf(args)).times.map((time) => Math.round(time * 25));
  t.same(await framesOf({}), [2, 3, 4, 5]);
  t.same(await framesOf({ pad_mode: 'edge' }), [6, 7, 7, 7]);
  t.same(await framesOf({ pad_mode: 'reflect' }), [6, 7, 6, 5]);
  t.same(await framesOf({ pad_mode: 'symmetric', file_list_rounding: 'all_up' }), [7, 7, 6, 5]);
  const { frames } = await lastOf({ pad_mode: 'constant', fill_value: [1, 2, 3], file_list_rounding: 'all_down' });
  t.same([...frameAt(frames, 1).subarray(0, 6)], [1, 2, 3, 1, 2, 3]);
  const mirrored = (await lastOf({ pad_mode: 'reflect' })).frames;
  t.same(frameAt(mirrored, 2), frameAt(mirrored, 0));
});
