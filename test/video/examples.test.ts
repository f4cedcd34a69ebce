import { readFileSync } from 'node:fs';
import t from 'tap';
import { encodeNpyHeader } from '../../src/frames/npy.js';
import type { Tensor } from '../../src/frames/tensor.js';
import { withoutClips as skip } from '../support/clips.js';
import { valuesOf } from '../support/inputs.js';
import { parseBatch, readAll } from '../support/readers.js';
import { difference, frameAt, serveVideo } from './rig.js';

interface Spec {
  nodes: { args?: object }[];
}

const FROM_DALI = {
  stick_to_shard: true,
  pad_last_batch: true,
  skip_vfr_check: true,
  image_type: 'RGB',
  additional_decode_surfaces: 8,
  max_size: 512,
  minibatch_size: 32,
  prefetch_queue_depth: 2,
};
const AUGMENT = 'examples/video-augment.json';
const MATRIX = [
  [1, 0, 1],
  [0, 0, 1],
  [1, 1, 0],
];

const { service, write, place } = await serveVideo(t);

write('labels.npy', Buffer.concat([encodeNpyHeader('uint8', [3, 3]), Buffer.from(MATRIX.flat())]));

/** With more arguments for its reader. */
function example(path: string, args: object = {}): Spec {
  write('clips.txt', `${place('h264.mp4')} 2\n${place('turned-90.mp4')} 0\n`);
  const spec = JSON.parse(readFileSync(path, 'utf8')) as Spec;
  Object.assign(spec.nodes[0]?.args ?? {}, args);
  return spec;
}

for (const [title, args, pads] of [
  ['as it is', {}, false],
  ["with DALI's arguments", FROM_DALI, true],
] as const) {
  t.test(`the video example runs ${title}`, { skip }, async (t) => {
    await service.put('video', example('examples/video.json', args));
    const batch = parseBatch((await service.post('video/run')).bytes);
    t.same([batch.keys.length, batch.padded], pads ? [32, 28] : [4, 0]);
    t.same(batch.outputs.out?.[0]?.shape, [17, 256, 256, 3]);
    t.same(
      batch.outputs.labels?.flatMap(valuesOf),
      batch.keys.map((key) => (key.startsWith('h264') ? 2 : 0)),
    );
  });

  t.test(`the augmenting example runs ${title}`, { skip }, async (t) => {
    await service.put('video-augment', example(AUGMENT, args));
    const { keys, outputs } = parseBatch((await service.post('video-augment/run')).bytes);
    t.same([keys.length, outputs.videos?.[0]?.shape], [pads ? 8 : 6, [16, 3, 224, 224]]);
    t.same(
      outputs.labels?.map(valuesOf),
      keys.map((key) => MATRIX[key.startsWith('h264') ? 2 : 0]),
    );
  });
}

t.test('the augmenting example turns each frame in its own plane', { skip }, async (t) => {
  const spec = example(AUGMENT, { sequence_length: 3, step: 100 });
  // Seen from the front, a turn about the depth axis runs against a turn of an image.
  const flat = [
    { id: 'against', op: 'math.neg', inputs: ['angle'] },
    {
      id: 'flat',
      op: 'rotate',
      inputs: ['clips'],
      args: { angle: { from: 'against' }, keep_size: true, fill_value: 0 },
    },
  ];
  const outputs = ['clips', 'frames', 'flat'].map((name) => ({ name, from: name, ragged: true }));
  await service.put('video-augment', { ...spec, nodes: [...spec.nodes, ...flat], outputs });
  const [batch] = await readAll(service, {}, 'video-augment');
  const [read, turned, wanted] = outputs.map(({ name }) => batch?.outputs[name]?.[0]) as [Tensor, Tensor, Tensor];
  t.same(turned.shape, read.shape);
  t.ok(difference(frameAt(turned, 1), frameAt(read, 1)).mean > 5, 'it is turned');
  t.ok(difference(turned.data, wanted.data).largest <= 1, 'as each frame would be by itself');
});

t.test('a label matrix must be an array, with a row for each label', { skip }, async (t) => {
  const refused = await service.request('PUT', 'video-augment', example(AUGMENT, { label_matrix: 'clips.txt' }));
  t.match(refused.json, { pointer: '/nodes/0/args/label_matrix', detail: /numpy.save/ });
  write('short.npy', Buffer.concat([encodeNpyHeader('uint8', [2]), Buffer.of(7, 8)]));
  await service.put('video-augment', example(AUGMENT, { label_matrix: 'short.npy' }));
  const [batch] = await readAll(service, {}, 'video-augment');
  t.same(batch?.outputs.labels?.flatMap(valuesOf), [7, 7, 7]);
  t.match(batch?.errors, [{ code: 'invalid_sample', detail: /label 2, but "short.npy" has 2 rows/ }]);
});
