import assert from 'node:assert/strict';
import { crc32 } from 'node:zlib';
import fc from 'fast-check';
import t from 'tap';
import { clip, damaged, truncated, videoNames, withoutClips as skip } from '../support/clips.js';
import { png } from '../support/inputs.js';
import { survivesDamage } from '../support/mutants.js';
import { keysOf, range } from '../support/readers.js';
import { errorsOf, frameAt, pixelsOf, sequencesOf, serveVideo, TINY } from './rig.js';

const { service, write, place, read, sequences, decode } = await serveVideo(t);
const SKIP = { on_error: 'skip' };
const QUARTERS = { sequence_length: 12, ...TINY };

t.test('a file that gives nothing is reported by key, and the epoch goes on', { skip }, async (t) => {
  const good = place('h264.ts');
  const playlist = `#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n${write('part.ts', clip('h264.ts'))}\n#EXT-X-ENDLIST\n`;
  for (const [name, bytes, code, detail] of [
    ['missing.mp4', undefined, 'file_not_found', /missing.mp4/],
    ['empty.mp4', Buffer.alloc(0), 'corrupt_file', /is empty/],
    ['no-index.mp4', truncated('h264.mp4', 0.5), 'corrupt_file', /truncated/],
    ['audio.mp4', clip('audio-only.mp4'), 'unsupported_file', /no video stream/],
    ['image.mp4', png(8, 8, 1), 'unsupported_file', /is not MP4/],
    ['list.m3u8', Buffer.from(playlist), 'unsupported_file', /is not MP4/],
    ['concat.mp4', Buffer.from('ffconcat version 1.0\nfile part.ts\n'), 'unsupported_file', /is not MP4/],
  ] as const) {
    if (bytes) write(name, bytes);
    for (const on_error of ['skip', 'fail']) {
      const batches = await read({ filenames: [good, name, good], ...QUARTERS }, { on_error, batch_size: 1 });
      t.match(errorsOf(batches), { length: 1, 0: { key: name, code, detail } }, `${name} under ${on_error}`);
      t.equal(sequencesOf(batches).length, 8);
    }
    if (bytes) t.match((await decode(bytes)).problem, { status: 422, detail }, `${name} as bytes`);
  }
});

for (const name of ['h264-index-first.mp4', 'h264-fragments.mp4', 'h264.mkv', 'vp9.webm', 'mpeg4.avi'] as const) {
  t.test(`a truncated ${name} gives its good sequences and an error`, { skip }, async (t) => {
    const whole = await sequences({ filenames: [place(name)], ...QUARTERS });
    const cut = write(`cut-${name}`, truncated(name, 0.65));
    const batches = await read({ filenames: [cut], ...QUARTERS }, SKIP);
    t.same(pixelsOf(sequencesOf(batches)), pixelsOf(whole.slice(0, 2)));
    t.match(errorsOf(batches), { length: 1, 0: { key: cut, code: 'corrupt_file', detail: /truncated/ } });
    t.match((await decode(truncated(name, 0.65))).problem, { status: 422, detail: /truncated/ });
  });
}

t.test('the rarer containers that declare a length are truncated too', { skip }, async (t) => {
  for (const name of ['h264.flv', 'wmv2.wmv', 'mpeg2.mxf', 'theora.ogv', 'planes.y4m', 'animation.gif'] as const)
    t.match((await decode(truncated(name, 0.85), TINY.resize)).problem, { status: 422, detail: /truncated/ }, name);
  // Every frame that is left is whole.
  const fragments = clip('sound-fragments.mp4');
  const cut = fragments.subarray(0, fragments.lastIndexOf('moof') + 12);
  t.match((await decode(cut, TINY.resize)).problem, { detail: /truncated/ });
});

t.test('a capture that ends in a picture gives only its whole pictures', { skip }, async (t) => {
  for (const name of ['h264.ts', 'hevc.ts', 'bare.h264', 'bare.hevc', 'mpeg2.vob'] as const) {
    const sumsOf = async (bytes: Buffer) => {
      const { frames, problem } = await decode(bytes, {}, { device: 'cpu' });
      assert.ok(frames.data.length > 0, `${name}: ${JSON.stringify(problem)}`);
      return range(Number(frames.shape[0])).map((index) => crc32(frameAt(frames, index)));
    };
    const whole = await sumsOf(clip(name));
    for (const fraction of [0.55, 0.7]) {
      const sums = await sumsOf(truncated(name, fraction));
      t.ok(sums.length >= 12 && sums.every((sum) => whole.includes(sum)), `${name} at ${fraction}`);
    }
  }
});

t.test('damage fails the sequences that need it, and no others', { skip }, async (t) => {
  const whole = await sequences({ filenames: [place('h264.mp4')], ...QUARTERS });
  write('damaged.mp4', damaged('h264.mp4', 0.4, 1500));
  const batches = await read({ filenames: ['damaged.mp4'], ...QUARTERS }, SKIP);
  t.match(errorsOf(batches), { length: 1, 0: { key: 'damaged.mp4#12', code: 'corrupt_file', detail: /offset \d+/ } });
  t.same(pixelsOf(sequencesOf(batches)), pixelsOf(whole.toSpliced(1, 1)));
});

t.test('mutated clips give frames or errors of their own', { skip }, async (t) => {
  // Negative places count from the end, since the headers are at one end or the other.
  const places = fc.oneof(fc.integer({ min: -1500, max: 800 }), fc.nat(60_000));
  const edits = fc.array(fc.tuple(places, fc.nat(255)), { minLength: 1, maxLength: 20, size: 'max' });
  const property = fc.asyncProperty(fc.constantFrom(...videoNames), edits, async (name, edits) => {
    const bytes = clip(name);
    for (const [at, value] of edits) bytes[(bytes.length + at) % bytes.length] = value;
    const { status, problem } = await decode(bytes, { num_frames: 4, ...TINY.resize });
    assert.ok(status < 500, JSON.stringify(problem));
    write('mutant', bytes);
    const filenames = ['mutant', place('mpeg4.avi')];
    const batches = await read({ filenames, sequence_length: 2, step: 41, ...TINY }, SKIP);
    assert.equal(keysOf(batches).at(-1), 'mpeg4.avi#41');
    for (const { key, code } of errorsOf(batches)) {
      assert.match(`${key} ${code}`, /^mutant(#\d+)? (corrupt_file|unsupported_file|too_large)$/);
    }
  });
  await t.resolves(fc.assert(property, { seed: 1, numRuns: 40, endOnFailure: true }));
  await service.request('DELETE', 'data');
  await service.drains(t);
});

t.test('truncated and mutated clips in the rarer containers leak nothing', { skip }, (t) => {
  const names = videoNames.slice(videoNames.indexOf('h264.flv'));
  const codecs = [
    'bare.dv',
    'dnxhr.mov',
    'huffyuv.avi',
    'utvideo.avi',
    'qtrle.mov',
    'h263.3gp',
    'cinepak.avi',
  ] as const;
  const clips = [...names, ...codecs, ...(['clean-aperture.mov', 'pixel-crop.mkv'] as const)].map(clip);
  return survivesDamage(t, service, ['decoders.video', { frames: [1], ...TINY.resize }], clips);
});

t.test('frames over the pixel limit are refused by key', { skip }, async (t) => {
  const own = await serveVideo(t, { 'max-pixels': '30000' });
  const filenames = [own.place('h264.mp4'), own.place('h264.ts')];
  const batches = await own.read({ filenames, sequence_length: 4 }, { on_error: 'skip' });
  t.match(
    batches[0]?.errors,
    filenames.map((key) => ({ key, code: 'too_large', detail: /HEADRACE_MAX_PIXELS/ })),
  );
});
