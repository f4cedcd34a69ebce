import t from 'tap';
import { clip, truncated, withoutClips as skip } from '../support/clips.js';
import { file, frameOf, samplesIn, valuesOf } from '../support/inputs.js';
import { range } from '../support/readers.js';
import { decoderSpec, frameAt, serveVideo } from './rig.js';

const { service, decode } = await serveVideo(t);
const SMALL = { size: [16, 20] };

t.test('the arguments choose frames, which come with their times and indices', { skip }, async (t) => {
  const bytes = clip('h264-open-gop.mp4');
  const all = await decode(bytes, SMALL);
  t.same(all.indices, range(48));
  const pastTheEnd = { start_frame: 46, sequence_length: 5 };
  for (const [args, indices] of [
    [{ num_frames: 4 }, [0, 16, 31, 47]],
    [{ num_frames: 1 }, [23]],
    [{ num_frames: 3, start_frame: 10, end_frame: 21 }, [10, 15, 20]],
    [{ num_frames: 4, start_frame: 46 }, [46, 46, 47, 47]],
    [{ fps: 2 }, [0, 12, 25, 37]],
    [{ fps: 50, start_frame: 46 }, [46, 46, 47, 47]],
    [{ fps: 0.01 }, [0]],
    [{ fps: 5, max_frames: 2 }, [0, 45]],
    [{ max_frames: 3 }, [0, 24, 47]],
    [{ spacing: 'starts', num_frames: 5 }, [0, 9, 19, 28, 38]],
    [{ spacing: 'middles', num_frames: 5 }, [4, 14, 24, 33, 43]],
    [{ spacing: 'linspace', num_frames: 3 }, [0, 24, 47]],
    [{ spacing: 'linspace', num_frames: 1 }, [0]],
    [{ spacing: 'starts', fps: 2 }, [0, 16, 32]],
    [{ spacing: 'starts', fps: 2, count_multiple: 2 }, [0, 24]],
    [{ spacing: 'linspace', fps: 0.1, min_frames: 4 }, [0, 16, 31, 47]],
    [{ spacing: 'starts', fps: 99, min_frames: 1 }, range(48)],
    [{ spacing: 'starts', fps: 99, max_frames: 2 }, [0, 24]],
    [{ frames: [40, 3, 3, 11] }, [40, 3, 3, 11]],
    [{ start_frame: 5, end_frame: 14, stride: 4 }, [5, 9, 13]],
    [{ start_frame: 22, sequence_length: 3, stride: 2 }, [22, 24, 26]],
    [{ ...pastTheEnd, pad_mode: 'none' }, [46, 47]],
    [{ ...pastTheEnd, pad_mode: 'edge' }, [46, 47, 47, 47, 47]],
    [{ ...pastTheEnd, pad_mode: 'reflect_101' }, [46, 47, 46, 45, 44]],
    [{ ...pastTheEnd, pad_mode: 'reflect_1001' }, [46, 47, 47, 46, 45]],
  ] as const) {
    const got = await decode(bytes, { ...args, ...SMALL });
    const isSame = indices.every(
      (index, at) => Buffer.compare(frameAt(got.frames, at), frameAt(all.frames, index)) === 0,
    );
    t.same(
      [got.indices, got.times, isSame],
      [indices, indices.map((index) => all.times[index]), true],
      JSON.stringify(args),
    );
  }
});

t.test('frames beyond the end are filled by default', { skip }, async (t) => {
  const beyond = async (args: object) => {
    const { frames, times, indices } = await decode(clip('h264.mp4'), { frames: [48], size: [1, 2], ...args });
    return [[...frames.data], times, indices];
  };
  t.same(await beyond({}), [[0, 0, 0, 0, 0, 0], [-1], [-1]]);
  t.same(await beyond({ pad_mode: 'constant', fill_value: [1, 2, 3] }), [[1, 2, 3, 1, 2, 3], [-1], [-1]]);
});

t.test('fps follows the times of a clip with a variable rate', { skip }, async (t) => {
  const { times } = await decode(clip('variable-rate.mkv'), SMALL);
  const { indices } = await decode(clip('variable-rate.mkv'), { fps: 1, ...SMALL });
  t.same(
    indices,
    range(7).map((second) => times.findLastIndex((time) => time <= second)),
  );
});

t.test("a clip's shape and rate come without its frames", { skip }, async (t) => {
  await service.put('peek', {
    ...decoderSpec({}),
    nodes: [
      { id: 'x', op: 'external_source' },
      { id: 'peek', op: 'peek_video_shape', inputs: ['x'] },
    ],
    outputs: ['shape', 'rate'].map((name, at) => ({ name, from: `peek:${at}` })),
  });
  const { bytes } = await service.post('peek/run', frameOf([clip('turned-90.mp4'), clip('vp9.webm')].map(file)));
  t.same(samplesIn(bytes, 'shape').map(valuesOf), [
    [48, 192, 160, 3],
    [48, 160, 192, 3],
  ]);
  t.same(samplesIn(bytes, 'rate').flatMap(valuesOf), [25, 25]);
});

t.test('choices that cannot be met are refused', { skip }, async (t) => {
  for (const args of [
    { frames: [1], fps: 1 },
    { num_frames: 2, stride: 2 },
    { fill_value: [1, 2] },
    { num_frames: 0 },
    { min_frames: 4 },
    { spacing: 'starts', stride: 2 },
  ]) {
    t.equal((await service.request('PUT', 'bad', decoderSpec(args))).status, 422, JSON.stringify(args));
  }
  for (const [args, detail] of [
    [{ start_frame: 48 }, /48 frames/],
    [{ start_frame: 9, end_frame: 9 }, /below `end_frame`/],
    [{ frames: [48], pad_mode: 'none' }, /has 48, but the clip has 48 frames/],
    [{ spacing: 'starts', num_frames: 49 }, /has 48 frames in 1.92 s, which is too short to sample 49/],
    [{ spacing: 'linspace', fps: 0.1 }, /too short to sample 1/],
    [{ end_frame: 2 ** 31 - 1 }, /set `max_frames`/],
  ] as const) {
    t.match((await decode(clip('h264.mp4'), args)).problem, { detail }, JSON.stringify(args));
  }
});

t.test('a batch may mix codecs and sizes, and a bad clip fails alone', { skip }, async (t) => {
  await service.put('mixed', decoderSpec({ num_frames: 2, resize_longer: 48 }, { on_error: 'skip' }));
  const clips = [clip('av1.mp4'), truncated('h264.mp4', 0.5), clip('turned-90.mp4')];
  const { bytes } = await service.post('mixed/run', frameOf(clips.map(file)));
  t.same(
    samplesIn(bytes, 'frames').map(({ shape }) => shape),
    [
      [2, 40, 48, 3],
      [2, 48, 40, 3],
    ],
  );
  await service.drains(t);
});
