// On a GPU the live streams go to NVDEC, and the files that they are compared with stay on the CPU.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import t from 'tap';
import type { Stats } from '#client';
import { decodeFrame } from '../../src/frames/frame.js';
import { box, FRAMES, GOP, SOUNDS } from '../support/clip-recipes.js';
import { clip, type ClipName, withoutFfmpeg } from '../support/clips.js';
import { chain, file, frameOf, samplesIn, valuesOf } from '../support/inputs.js';
import { assertFlatHeap, mutantsOf } from '../support/mutants.js';
import { range } from '../support/readers.js';
import { Service, until } from '../support/service.js';
import { frameAt, serveVideo } from '../video/rig.js';
import { joined, liveSpec, numbersOf, openLive, play, rises, SMALL } from './rig.js';

const skip = await withoutFfmpeg();
const { service, decode } = await serveVideo(t, { device: 'auto', 'host-memory-limit': '256Mi' });
const hasGpu = ((await service.get('/readyz')).json.gpus as unknown[]).length > 0;

const putVideo = (args: object = {}, fields?: object) => service.put('live', liveSpec('inputs.video', args, fields));
const putAudio = (args: object) => service.put('live', liveSpec('inputs.audio', args));
const stats = async () => (await service.get('live/stats')).json as Required<Stats>;
const fromFile = (bytes: Uint8Array, args: object = SMALL) => decode(bytes, args, { device: 'cpu' });

const CLIPS = [
  ...['bare.h264', 'bare.hevc', 'h264.ts', 'hevc-open-gop.ts', 'h264-open-gop.ts', 'audio-first.ts', 'joined.ts'],
  ...['h264-fragments.mp4', 'no-b-fragments.mp4', 'first-fragment-in-header.mp4', 'turned-fragments.mp4'],
  ...['sound-fragments.mp4', 'h264-index-first.mp4', 'vp8-live.webm', 'vp9-hidden-frames.webm'],
  ...['bt709-full.webm', 'bt709-full-10bit.mkv', 'variable-rate.mkv', 'late-start.mkv', 'pixel-crop.mkv'],
  ...['h264.flv', 'vp9.ivf', 'mpeg2.vob', 'theora.ogv', 'parameters-only-at-start.ts'],
] as ClipName[];
/** A browser's own bytes. test/deep/live-browser.test.ts records them afresh. */
const recorded = (name: string) => readFileSync(`test/fixtures/media-recorder/${name}`);
const RECORDED = ['vp8.webm', 'vp9.webm', 'av1.webm', 'h264.mkv', 'h264.mp4', 'vp9.mp4'];

t.test('a clip that is cut anywhere gives the frames and times of its file', { skip }, async (t) => {
  await putVideo({ sequence_length: 5, ...SMALL });
  for (const name of [...CLIPS, ...RECORDED]) {
    const bytes = RECORDED.includes(name) ? recorded(name) : clip(name as ClipName);
    const [{ samples, times, errors, skipped }, wanted] = [await play(service, bytes), await fromFile(bytes)];
    assert.deepEqual([errors, skipped, times.length], [[], 0, wanted.times.length], name);
    assert.ok(joined(samples).equals(wanted.frames.data), `${name}: the pixels differ`);
    assert.ok(
      Math.max(...times.map((time, at) => Math.abs(time - (wanted.times[at] ?? NaN)))) < 1e-4,
      `${name}: times`,
    );
  }
  const { decoded_frames: decoded } = (await stats()).live;
  t.ok(decoded.cpu > 0);
  t.test('NVDEC decodes what it takes', { skip: !hasGpu && 'needs a GPU' }, async (t) =>
    t.ok(decoded.gpu > decoded.cpu),
  );
});

t.test('single bytes and Motion JPEG will do', { skip }, async (t) => {
  await putVideo(SMALL);
  t.same(await numbersOf(service, (await play(service, clip('no-b.flv'), 3)).samples, 'no-b.flv'), range(FRAMES));
  const [bare, parts] = [await play(service, clip('camera.mjpeg')), await play(service, clip('camera.mjpg'))];
  t.same([bare.times.length, bare.times.at(-1)?.toFixed(2)], [FRAMES, '1.88']);
  t.ok(joined(bare.samples).equals(joined(parts.samples)));
});

t.test('a frame comes as soon as its container shows that it is whole', { skip }, async (t) => {
  await putVideo(SMALL);
  const heldBack = { 'no-b.flv': 0, 'no-b-fragments.mp4': 0, 'vp8-live.webm': 0, 'no-b.h264': 1, 'no-b.ts': 1 };
  for (const [name, held] of Object.entries(heldBack)) {
    const live = await openLive(service);
    live.send(clip(name as ClipName));
    await live.until(() => live.heard.samples.length === FRAMES - held);
    t.equal((await live.finish()).samples.length, FRAMES, name);
    live.socket.close();
  }
});

t.test('sequences follow their length, step, rate and last policy', { skip }, async (t) => {
  const { frames } = await fromFile(clip('h264.ts'));
  const every = (first: number, count: number, stride = 1) => range(count).map((at) => first + at * stride);
  const cases: [object, number[][]][] = [
    [{ sequence_length: 20 }, [every(0, 20), every(20, 20), every(40, 8)]],
    [{ sequence_length: 20, last_sequence_policy: 'drop' }, [every(0, 20), every(20, 20)]],
    [{ sequence_length: 45, last_sequence_policy: 'pad' }, [every(0, 45), [45, 46, 47, ...every(-1, 42, 0)]]],
    [{ sequence_length: 40, step: 4 }, [every(0, 40), every(4, 40), every(8, 40)]],
    [{ sequence_length: 2, step: 23 }, [every(0, 2), every(23, 2), every(46, 2)]],
    [{ sequence_length: 5, fps: 5 }, [every(0, 5, 5), every(25, 5, 5)]],
    [{ sequence_length: 48, fps: 100 }, [every(0, 48)]],
  ];
  for (const [args, wanted] of cases) {
    await service.put('live', liveSpec('experimental.inputs.video', { ...args, ...SMALL }));
    const { samples, times } = await play(service, clip('h264.ts'));
    const pixels = wanted.flat().map((frame) => (frame < 0 ? new Uint8Array(3600) : frameAt(frames, frame)));
    t.same(
      [samples.map(({ shape }) => shape[0]), times.map((time) => (time < 0 ? time : Math.round(time * 25)))],
      [wanted.map(({ length }) => length), wanted.flat()],
    );
    t.ok(joined(samples).equals(Buffer.concat(pixels)), JSON.stringify(args));
  }
});

t.test('a stream that is joined at any byte begins at its next key frame', { skip }, async (t) => {
  await putVideo(SMALL);
  for (const name of ['h264.ts', 'bare.h264', 'bare.hevc', 'hevc-open-gop.ts', 'h264-open-gop.ts'] as const) {
    const { samples, times, errors } = await play(service, clip(name).subarray(Math.floor(clip(name).length * 0.35)));
    t.same([await numbersOf(service, samples, name), times[0], errors], [range(FRAMES).slice(2 * GOP), 0, []], name);
  }
});

t.test('frames follow a change of size, and no sequence spans one', { skip }, async (t) => {
  await putVideo({ sequence_length: 20 });
  for (const names of [
    ['h264.ts', 'size-224x176.ts', 'h264.ts'],
    ['h264-fragments.mp4', 'larger-fragments.mp4', 'no-b-fragments.mp4'],
  ] as const) {
    const { samples, times, skipped } = await play(service, Buffer.concat(names.map(clip)));
    const shapes = [160, 176, 160].flatMap((height) => [20, 20, 8].map((length) => [length, height]));
    t.same([samples.map(({ shape }) => shape.slice(0, 2)), rises(times), skipped], [shapes, true, 0]);
    t.ok(joined(samples.slice(3, 6)).equals((await fromFile(clip(names[1]), {})).frames.data));
  }
});

t.test('a sender may begin anew, with another header, codec, track or clock', { skip }, async (t) => {
  await putVideo(SMALL);
  for (const names of [
    ['vp8-live.webm', 'vp9.webm', 'h264.mkv', 'hevc-open-gop.mkv'],
    ['no-b.flv', 'sorenson.flv'],
    ['theora.ogv', 'theora.ogv'],
    ['h264.ts', 'hevc.ts', 'other-track.ts'],
    ['late-clock.ts', 'h264.ts'],
  ] as ClipName[][]) {
    const wanted = [];
    for (const name of names) wanted.push((await fromFile(clip(name))).frames);
    // Headers are whole in a message, and cut in many places.
    for (const cuts of [[], [2, 9, 200, 400, 480]]) {
      const live = await openLive(service);
      const firsts = names.map((_, index) => Buffer.concat(names.slice(0, index).map(clip)).length);
      const ends = firsts.flatMap((first) => cuts.map((cut) => first + cut));
      const bytes = Buffer.concat(names.map(clip));
      for (const [index, first] of [0, ...ends].entries()) {
        live.socket.send(bytes.subarray(first, ends[index]));
        await sleep(2);
      }
      const { samples, times, errors } = await live.finish();
      live.socket.close();
      const last = (names.length * FRAMES - 1) / 25;
      t.same(
        [errors, joined(samples).equals(joined(wanted)), times.at(-1)?.toFixed(2)],
        [[], true, last.toFixed(2)],
        names.join(),
      );
    }
  }
  const { times } = await fromFile(Buffer.concat([clip('late-clock.ts'), clip('h264.ts')]));
  t.equal(times.at(-1)?.toFixed(2), '3.80', 'a file whose clock restarts does not leap either');
});

t.test('a gradual refresh gives no frame until the picture is whole', { skip }, async (t) => {
  await putVideo(SMALL);
  const bytes = clip('intra-refresh.ts');
  const lost = Buffer.concat([bytes.subarray(0, 40 * 188), bytes.subarray(43 * 188)]);
  for (const [media, mayBeWrong] of [
    [bytes.subarray(40 * 188), 0],
    [lost, 1],
  ] as const) {
    const numbers = await numbersOf(service, (await play(service, media)).samples, 'intra-refresh.ts');
    t.ok(numbers.at(-1) === FRAMES - 1 && numbers.filter((number) => number < 0).length <= mayBeWrong, numbers.join());
  }
});

t.test("a fragment's index is charged as it is built", { skip }, async (t) => {
  const own = await Service.start(t, { 'host-memory-limit': '128Mi' });
  await own.put('live', liveSpec('inputs.video', SMALL));
  const bytes = clip('h264-fragments.mp4');
  const header = bytes.subarray(0, bytes.indexOf('moof') - 4);
  // Its samples have the default size, so a few bytes list any number of them.
  const fragment = (runs: number) => {
    const tables = [box('tfhd', [0x20018, 1, 512, 100]), ...range(runs).map(() => box('trun', [0, 100_000]))];
    return box('moof', [], [box('mfhd', [0, 1]), box('traf', [], tables)]);
  };
  const live = await openLive(own);
  live.socket.send(Buffer.concat([header, fragment(4)]));
  await until('it is charged', async () => (await own.liveBytes('live decoder')) > 400_000 * 48);
  await live.finish();
  live.socket.send(Buffer.concat([header, fragment(40)]));
  t.match((await live.finish()).errors.at(-1), { code: /^(out_of_memory|too_large)$/ });
  live.socket.close();
  await own.drains(t);
});

t.test('after damage it goes on at the next key frame, and at the right time', { skip }, async (t) => {
  await putVideo(SMALL);
  const lose = (name: ClipName, length: number) => {
    const at = Math.floor(clip(name).length * 0.4);
    return Buffer.concat([clip(name).subarray(0, at), clip(name).subarray(at + length)]);
  };
  const fragments = clip('h264-fragments.mp4');
  const second = fragments.indexOf('moof', fragments.indexOf('moof') + 4);
  // The length of the first unit in a frame of the second group.
  const tags = clip('no-b.flv');
  const unit = tags.indexOf('2701000000', Math.floor(tags.length * 0.4), 'hex') + 5;
  const cases: [ClipName, Buffer][] = [
    ['no-b.ts', lose('no-b.ts', 3 * 188)],
    ['no-b.ts', lose('no-b.ts', 500)],
    ['h264-fragments.mp4', fragments.fill(0, second - 4, second + 40)],
    ['no-b.flv', tags.fill(0x7f, unit, unit + 4)],
  ];
  for (const [name, bytes] of cases) {
    const { samples, times, errors } = await play(service, bytes);
    const numbers = await numbersOf(service, samples, name);
    const kept = numbers.filter((number) => number >= 0);
    t.same([errors, numbers.slice(0, GOP), numbers.slice(-2 * GOP)], [[], range(GOP), range(FRAMES).slice(2 * GOP)]);
    t.ok(numbers.length < FRAMES && kept.length >= numbers.length - 1, `${name}: ${numbers.join()}`);
    t.equal(times.at(-1)?.toFixed(2), '1.88');
  }
});

t.test('a media that cannot be decoded says why, and the next one plays', { skip }, async (t) => {
  await putVideo(SMALL);
  const live = await openLive(service);
  const cases: [Buffer, RegExp][] = [
    [Buffer.alloc(3000, 'text '), /is not H.264/],
    [Buffer.from('#EXTM3U\n#EXT-X-VERSION:3\n'), /playlist/],
    [clip('h264.mp4'), /index at the end/],
    [clip('vp8-live.webm').subarray(1000), /lacks its header/],
    [clip('h264-fragments.mp4').subarray(1000), /lacks its header/],
    [recorded('opus.webm'), /has no video stream/],
    [clip('h264.ts').subarray(-8 * 188), /key frame|no video/],
  ];
  for (const [bytes, detail] of cases) {
    live.send(bytes);
    t.match((await live.finish()).errors.splice(0), [{ code: 'invalid_media', detail }]);
  }
  live.socket.send('{"type":"run"}');
  live.socket.send(new Uint8Array());
  t.match(await live.finish(), { errors: [{ code: 'invalid_message' }], samples: { length: 0 } });
  live.send(clip('h264.ts'));
  t.match(await live.finish(), { times: { 0: 0, length: FRAMES } });
  live.socket.close();

  await putVideo({ sequence_length: 100_000 });
  t.match((await play(service, clip('h264.ts'))).errors, [{ code: 'too_large', detail: /HOST_MEMORY_LIMIT/ }]);
});

t.test('a stream without key frames is refused after a minute of video, before it ends', { skip }, async (t) => {
  await putVideo(SMALL);
  // After the header, each tag of this FLV has its time at 4 and its frame's type at 11.
  const flv = clip('no-b.flv');
  const start = flv.indexOf('2701000000', 0, 'hex') - 11;
  const tag = flv.subarray(start, start + flv.readUIntBE(start + 1, 3) + 15);
  const header = flv.subarray(0, flv.indexOf('1701000000', 0, 'hex') - 11);
  const without = (seconds: number) =>
    range(2 * seconds).map((index) => {
      const copy = Buffer.from(tag);
      copy.writeUIntBE(500 * index, 4, 3);
      return copy;
    });
  const patient = await play(service, Buffer.concat([header, ...without(55), flv.subarray(header.length)]));
  t.same([patient.errors, patient.samples.length], [[], FRAMES]);
  const live = await openLive(service);
  live.send(Buffer.concat([header, ...without(65)]));
  await live.until(() => live.heard.errors.length > 0);
  t.match(live.heard.errors, [{ code: 'invalid_media', detail: /no key frame .* in 60 seconds/ }]);
  live.socket.close();
});

t.test('specs, queries and calls that do not fit a live input are refused', async (t) => {
  const detail = async (spec: object) => (await service.request('PUT', 'bad', spec)).json.detail;
  const { nodes, ...spec } = liveSpec('inputs.video');
  t.match(await detail({ ...spec, nodes: [...nodes, { id: 'y', op: 'external_source' }] }), /no other input/);
  t.match(await detail(liveSpec('inputs.video', { size: 4, resize_x: 3 })), /resize_x|size/);
  t.match(await detail(liveSpec('inputs.audio', { pcm_rate: 8000 })), /pcm_dtype/);
  await putVideo();
  t.match((await service.post('live/run', Buffer.from('clip'))).json, { status: 422, detail: /WebSocket/ });
  t.match((await service.get('classify/stream?late=drop')).json, { status: 422, detail: /live input/ });
});

t.test('a consumer that falls behind loses nothing, or gets the newest', { skip }, async (t) => {
  await putVideo(SMALL);
  const credit = (batches: number) => JSON.stringify({ type: 'credit', batches });
  const [waits, drops] = [await openLive(service), await openLive(service, { late: 'drop' })];
  for (const live of [waits, drops]) {
    live.socket.send(credit(0));
    live.send(clip('no-b.flv'));
  }
  while (drops.heard.dropped === 0 && drops.heard.samples.length < FRAMES) {
    await sleep(400);
    drops.socket.send(credit(1));
    await drops.hear();
  }
  for (const live of [waits, drops]) live.socket.send(credit(100));
  const [all, newest] = [await waits.finish(), await drops.finish()];
  t.same([all.samples.length, all.dropped], [FRAMES, 0]);
  t.same([newest.dropped + newest.skipped + newest.samples.length, newest.dropped > 0], [FRAMES, true]);
  t.equal(newest.times.at(-1), 1.88);
  t.equal((await stats()).live.dropped, newest.dropped);
  for (const live of [waits, drops]) live.socket.close();
});

t.test('later nodes run on the samples, and write to slots', { skip }, async (t) => {
  await service.put(
    'live',
    JSON.parse(readFileSync('examples/camera.json', 'utf8').replace('"camera"', '"live"')) as object,
  );
  const live = await service.stream('live');
  live.socket.send(clip('no-b.flv').subarray(0, 5000));
  const { tensors } = decodeFrame(await live.next());
  t.same([tensors.get('images')?.shape.slice(1), tensors.get('seconds')?.shape.slice(1)], [[3, 640, 640], []]);
  live.socket.close();

  await putVideo(SMALL, { batch_size: 1 });
  const { socket, nextJson } = await service.stream('live');
  socket.send(JSON.stringify({ type: 'slots', outputs: { count: 1, bytes: 4096 } }));
  const { outputs } = (await nextJson()) as { outputs: [{ name: string }] };
  const slot = await open(join('/dev/shm', outputs[0].name));
  socket.send(clip('no-b.flv'));
  const samples = [];
  while (samples.length < 3) {
    socket.send(JSON.stringify({ type: 'release', outputs: [0] }));
    const { tensors } = (await nextJson()) as { tensors: { out: { offset: number } } };
    samples.push({ data: (await slot.read(Buffer.alloc(3600), 0, 3600, tensors.out.offset)).buffer });
  }
  t.same(await numbersOf(service, samples, 'no-b.flv'), range(3));
  await slot.close();
  socket.close();
});

const sound = (name: string) => (name.startsWith('opus.') ? recorded(name) : clip(name as ClipName));
const floatsOf = (bytes: Uint8Array) => new Float32Array(new Uint8Array(bytes).buffer);
async function soundOfFile(bytes: Uint8Array, args: object): Promise<Float32Array> {
  await service.put('file', chain([['decoders.audio', args]], { device: 'cpu' }));
  return floatsOf(samplesIn((await service.post('file/run', frameOf([file(bytes)]))).bytes)[0]?.data as Uint8Array);
}
const largestGap = (one: Float32Array, other: Float32Array) =>
  one.length === other.length
    ? one.reduce((most, value, at) => Math.max(most, Math.abs(value - (other[at] ?? NaN))), 0)
    : NaN;

t.test(
  'sound that is cut anywhere gives the samples of its file, with no seam between windows',
  { skip },
  async (t) => {
    for (const args of [{}, { sample_rate: 16_000, downmix: true }]) {
      await putAudio({ window_seconds: 0.25, ...args });
      for (const name of [...Object.keys(SOUNDS), 'opus.webm', 'opus.mp4']) {
        const { samples, times, errors } = await play(service, sound(name));
        const gap = largestGap(floatsOf(joined(samples)), await soundOfFile(sound(name), args));
        assert.deepEqual([errors, times], [[], range(times.length).map((index) => index / 4)], name);
        assert.ok(gap < 1e-4, `${name} with ${JSON.stringify(args)} is off by ${gap}`);
      }
    }
    t.pass('they agree');
  },
);

t.test('chained Ogg, as a radio station sends it, gives the samples of its links', { skip }, async (t) => {
  await putAudio({});
  for (const name of ['sound.ogg', 'sound.opus']) {
    const chained = Buffer.concat([sound(name), sound(name)]);
    t.equal(
      largestGap(floatsOf(joined((await play(service, chained)).samples)), await soundOfFile(chained, {})),
      0,
      name,
    );
  }
});

t.test('windows overlap, come at once, and take bare samples and joined files', { skip }, async (t) => {
  await putAudio({
    window_seconds: 0.004,
    step_seconds: 0.003,
    pcm_dtype: 'int16',
    pcm_rate: 1000,
    downmix: true,
    pcm_channels: 2,
  });
  const live = await openLive(service);
  live.send(new Uint8Array(Int16Array.from(range(18), (at) => (at >> 1) * 1024).buffer), 3);
  await live.until(() => live.heard.samples.length === 2);
  const { samples, times } = await live.finish();
  t.same(
    samples.map((sample) => valuesOf(sample).map((value) => value * 32)),
    [
      [0, 1, 2, 3],
      [3, 4, 5, 6],
      [6, 7, 8],
    ],
  );
  t.same(times, [0, 0.003, 0.006]);
  live.socket.close();

  await putAudio({ window_seconds: 0.1, last_sequence_policy: 'drop' });
  const wav = await openLive(service);
  wav.send(sound('sound.wav').subarray(0, 18_000));
  await wav.until(() => wav.heard.samples.length === 1);
  wav.send(Buffer.concat([sound('sound.wav').subarray(18_000), sound('sound.wav')]));
  t.equal((await wav.finish()).samples.length, 26);
  wav.socket.close();
});

t.test('truncated and mutated media is never the fault of the server, and leaks nothing', { skip }, async (t) => {
  const videos = [
    'bare.h264',
    'bare.hevc',
    'h264.ts',
    'sound-fragments.mp4',
    'h264.flv',
    'vp9.ivf',
    'camera.mjpg',
    'theora.ogv',
  ];
  const kinds = [
    {
      op: 'inputs.video',
      args: { fps: 1, ...SMALL },
      files: [...(videos as ClipName[]).map(clip), recorded('vp8.webm')],
    },
    { op: 'inputs.audio', args: { sample_rate: 8000 }, files: Object.keys(SOUNDS).map(sound) },
  ];
  for (const { op, args, files } of kinds) {
    await service.put('live', liveSpec(op, args));
    const mutants = files.map((bytes) => bytes.subarray(0, 12_000)).flatMap(mutantsOf);
    await assertFlatHeap(t, service, mutants.length, async () => {
      const live = await openLive(service);
      for (const bytes of mutants) {
        live.socket.send(bytes);
        for (const { code, detail } of (await live.finish()).errors.splice(0))
          assert.match(code, /^(invalid_media|too_large)$/, detail);
      }
      live.socket.close();
      await live.closed;
    });
  }
});

t.test('a client that leaves, and a pipeline that is deleted, give back all memory', { skip }, async (t) => {
  await putVideo();
  const [leaves, stays] = [await openLive(service), await openLive(service)];
  for (const live of [leaves, stays]) {
    live.socket.send(JSON.stringify({ type: 'credit', batches: 1 }));
    live.send(clip('h264.ts'));
    await live.hear();
  }
  t.ok((await service.liveBytes('live decoder')) > 0);
  leaves.socket.terminate();
  await until('one has left', async () => (await stats()).streams === 1);
  await service.request('DELETE', 'live');
  t.equal(await stays.closed, 1001);
  await service.drains(t);
});

t.test('a server that stops answers what it has received, also on a socket thread', { skip }, async (t) => {
  const own = await Service.start(t, { 'socket-threads': '1', 'shutdown-grace-seconds': '20' });
  await own.put('live', liveSpec('inputs.video', { sequence_length: 40, ...SMALL }));
  const live = await openLive(own);
  live.socket.send(clip('h264.ts'));
  await live.hear();
  const stopped = own.app.close();
  await live.hear();
  t.same([live.heard.times.length, await live.closed], [FRAMES, 1001]);
  await stopped;
});
