// With HEADRACE_TEST_DEVICE=cpu both sides run on the CPU, which tests this file itself.
import assert from 'node:assert/strict';
import t from 'tap';
import type { MemoryView } from '../../src/memory/schemas.js';
import { ODDITIES } from '../support/clip-recipes.js';
import { clip, type ClipName, damaged, recipeOf, truncated, videoNames, withoutClips } from '../support/clips.js';
import { keysOf, readAll } from '../support/readers.js';
import { difference, errorsOf, openDescriptors, type Sequence, sequencesOf, serveVideo, videoSpec } from './rig.js';

const MID_GOP = { sequence_length: 3, stride: 2, step: 7, random_shuffle: true, initial_fill: 4 };
const RESIZE = { resize_x: 100, resize_y: 74 };

const device = process.env.HEADRACE_TEST_DEVICE ?? 'gpu';
const { service, place, write, read, sequences, decode, stats } = await serveVideo(t, { device: 'auto' });
const { gpus } = (await service.get('/readyz')).json as { gpus: unknown[] };
const skip = (device === 'gpu' && gpus.length === 0 && 'needs a GPU') || withoutClips;
const [TESTED, CPU] = [{ device }, { device: 'cpu' }];

function largestDifference(got: Sequence[], wanted: Sequence[]): number {
  const outline = ({ frames, ...rest }: Sequence) => ({ ...rest, shape: frames.shape });
  assert.deepEqual(got.map(outline), wanted.map(outline));
  const gaps = got.map(({ frames }, at) => difference(frames.data, (wanted[at] as Sequence).frames.data).largest);
  return Math.max(0, ...gaps);
}

for (const name of [...videoNames, ...(Object.keys(ODDITIES) as ClipName[])]) {
  t.test(`${name} is the same on both devices`, { skip }, async (t) => {
    const filenames = [place(name)];
    const gaps: number[] = [];
    const decoded = { gpu: 0, cpu: 0 };
    for (const args of [{ sequence_length: 8 }, MID_GOP, { ...MID_GOP, resize: RESIZE }]) {
      const wanted = await sequences({ filenames, ...args }, CPU);
      assert.ok(wanted.length > 0 || name === 'one-frame.mp4');
      gaps.push(largestDifference(await sequences({ filenames, ...args }, TESTED), wanted));
      const { gpu, cpu } = (await stats()).decoded_frames;
      [decoded.gpu, decoded.cpu] = [decoded.gpu + gpu, decoded.cpu + cpu];
    }
    for (const args of [{}, { num_frames: 5, ...RESIZE }]) {
      const [wanted, got] = [await decode(clip(name), args, CPU), await decode(clip(name), args, TESTED)];
      assert.deepEqual([got.status, got.problem, got.indices, got.times], [200, {}, wanted.indices, wanted.times]);
      gaps.push(difference(got.frames.data, wanted.frames.data).largest);
    }
    t.comment(`${name}: differences ${gaps.join(' ')}, decoded on the GPU ${decoded.gpu}, on the CPU ${decoded.cpu}`);
    assert.equal(Math.max(...gaps), 0, `pixels differ by ${gaps.join(', ')}`);
    if (device === 'gpu' && !recipeOf(name).unusual) assert.equal(decoded.cpu, 0, 'the CPU decoded some of it');
    t.pass('frames, numbers and times agree');
  });
}

for (const name of ['h264-index-first.mp4', 'h264.ts', 'hevc.mp4', 'vp9.webm', 'av1.mp4', 'mpeg4.avi'] as const) {
  t.test(`damage to ${name} is reported alike on both devices`, { skip }, async (t) => {
    const broken = [damaged(name, 0.4), damaged(name, 0.7), truncated(name, 0.6)];
    const filenames = [...broken.map((bytes, index) => write(`${index}-${name}`, bytes)), place(name)];
    const outcome = async (fields: object) => {
      const batches = await read({ filenames, sequence_length: 4 }, { ...fields, on_error: 'skip' });
      return { keys: keysOf(batches), errors: errorsOf(batches) };
    };
    assert.deepEqual(await outcome(TESTED), await outcome(CPU));
    for (const bytes of broken) {
      const [wanted, got] = [await decode(bytes, {}, CPU), await decode(bytes, {}, TESTED)];
      assert.deepEqual([got.status, got.problem.detail], [wanted.status, wanted.problem.detail]);
    }
    t.pass('keys and errors agree');
  });
}

t.test('epochs over mixed sizes leave GPU memory and descriptors flat', { skip }, async (t) => {
  const filenames = videoNames.filter((name) => /^(size-|turned|hevc\.|av1\.)/.test(name)).map((name) => place(name));
  await service.put('data', videoSpec({ filenames, ...MID_GOP, initial_fill: 16, resize: RESIZE }, TESTED));
  const afterEpoch = async () => {
    assert.ok(sequencesOf(await readAll(service)).length > filenames.length);
    const { gpus } = (await service.get('/v1/admin/memory')).json as MemoryView;
    return { gpuMiB: (gpus[0]?.used_bytes ?? 0) / 2 ** 20, descriptors: openDescriptors() };
  };
  // The pool of decoders grows until it has met its busiest moment.
  await afterEpoch();
  const [first, second, third] = [await afterEpoch(), await afterEpoch(), await afterEpoch()];
  t.comment(JSON.stringify([first, second, third]));
  assert.ok(third.gpuMiB <= first.gpuMiB + 64, 'GPU memory grew');
  assert.ok(third.descriptors <= first.descriptors + 2, 'descriptors grew');
  t.pass('both are flat');
});
