import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { withoutFfmpeg } from '../support/clips.js';
import { chain, file, frameOf, samplesIn, valuesOf } from '../support/inputs.js';
import { survivesDamage } from '../support/mutants.js';
import { dataFolder, range } from '../support/readers.js';
import { Service } from '../support/service.js';

const skip = await withoutFfmpeg();
// Planning keeps 4 MiB of samples.
const service = await Service.start(t, { 'host-memory-limit': '32Mi' });
const { root } = dataFolder(t);

const RATE = 48_000;
const LENGTH = 24_000;
/** Each channel has its own tone, which is low enough for the LFE. */
const tones = (channels: number) =>
  `aevalsrc=${range(channels)
    .map((channel) => `sin(${200 + 90 * channel}*t)/2`)
    .join('|')}:s=${RATE}:d=3`;

const FORMATS = {
  'u8.wav': '-c:a pcm_u8',
  's24.wav': '-c:a pcm_s24le',
  's32.wav': '-c:a pcm_s32le',
  'f32.wav': '-c:a pcm_f32le',
  'f64.wav': '-c:a pcm_f64le',
  'rf64.wav': '-rf64 always',
  'mulaw.wav': '-c:a pcm_mulaw',
  'adpcm.wav': '-c:a adpcm_ms',
  'a.w64': '',
  'a.aiff': '',
  'a.au': '',
  'a.caf': '',
  'a.flac': '',
  's24.flac': '-sample_fmt s32',
  'a.wv': '',
  'alac.m4a': '-c:a alac',
  'a.mp3': '',
  'a.mp2': '',
  'a.aac': '',
  'a.m4a': '-movflags faststart',
  'a.ac3': '',
  'a.eac3': '',
  'a.wma': '',
  'a.ogg': '-page_duration 50000',
  'flac.oga': '-c:a flac',
  'a.opus': '-page_duration 50000',
  'a.webm': '',
  'film.mp4': '-map 2',
  'film.ts': '-map 2',
  'film.mpg': '-map 2',
  'film.flv': '-map 2 -c:a aac',
};
const OTHERS = {
  'six.wav': '-map 1 -t 0.5',
  'six.ogg': '-map 1 -t 0.5',
  'six.opus': '-map 1 -t 0.5',
  'one-page.ogg': '-map 0 -t 0.5',
  'speech.opus': '-map 0 -t 0.5 -ar 16000',
  'long.wv': '-map 0',
  'late.flv': '-map 2 -map 0 -t 0.5 -c:a aac -af asetpts=PTS+0.2/TB',
};
type Name = keyof typeof FORMATS | keyof typeof OTHERS;
const names = Object.keys(FORMATS) as Name[];

/** One process does many files, since it is slow to start. */
const ffmpeg = (...words: string[]) =>
  execFileSync('ffmpeg', `-nostdin -v error ${words.join(' ')}`.split(/ +/), { cwd: root });
if (!skip) {
  ffmpeg(
    ...[tones(2), tones(6), 'color=s=32x32'].map((source) => `-f lavfi -i ${source}`),
    ...Object.entries(FORMATS).map(([name, options]) => `-map 0 -t 0.5 ${options} ${name}`),
    ...Object.entries(OTHERS).map(([name, options]) => `${options} ${name}`),
  );
  ffmpeg(
    ...names.map((name) => `${/opus|webm/.test(name) ? '-c:a libopus' : ''} -i ${name}`),
    ...names.map((name, index) => `-map ${index}:a -f f32le ${name}.raw`),
  );
}
const bytesOf = (name: Name | `${Name}.raw`) => readFileSync(join(root, name));

async function decode(files: Uint8Array[], args: object = {}) {
  await service.put('sound', chain([['decoders.audio', args]], { batch_size: 8 }, true));
  const { status, bytes, json } = await service.post('sound/run', frameOf(files.map(file)));
  const sounds = status === 200 ? samplesIn(bytes) : [];
  return { sounds, shape: sounds[0]?.shape, values: sounds[0] ? valuesOf(sounds[0]) : [], problem: json };
}

function assertClose(got: number[], wanted: ArrayLike<number>, tolerance: number): void {
  assert.equal(got.length, wanted.length);
  const worst = got.reduce((most, value, at) => Math.max(most, Math.abs(value - Number(wanted[at]))), 0);
  assert.ok(worst <= tolerance, `they differ by ${worst}`);
}

for (const name of names) {
  t.test(`${name} gives FFmpeg's samples`, { skip }, async (t) => {
    const plain = [...new Float32Array(new Uint8Array(bytesOf(`${name}.raw`)).buffer)];
    const { shape, values, problem } = await decode([bytesOf(name)]);
    t.same([shape, problem], [[plain.length / 2, 2], {}]);
    assertClose(values, plain, 1e-4);
    const means = range(plain.length / 2).map((at) => 16384 * (Number(plain[2 * at]) + Number(plain[2 * at + 1])));
    assertClose((await decode([bytesOf(name)], { downmix: true, dtype: 'int16' })).values, means, 2);
  });
}

const sphereFields =
  'channel_count -i 1\nsample_rate -i 8000\nsample_n_bytes -i 2\nsample_byte_format -s2 10\nend_head\n';
const sphere = Buffer.from(`NIST_1A\n   1024\n${sphereFields}`.padEnd(1024) + '\0\x01\x01\0', 'latin1');

/** Five frames of 20 ms at 12.2 kbit/s. FFmpeg often has no encoder for it. */
const amr = Buffer.from(`#!AMR\n${'\x3c'.padEnd(32, 'U').repeat(5)}`);

t.test('SPHERE, AMR, and a tag before any format', { skip }, async (t) => {
  t.same((await decode([sphere], { dtype: 'int16' })).values, [1, 256]);
  t.same((await decode([amr])).shape, [800, 1]);
  const tag = Buffer.from('ID3\x03\0\0\0\0\x01\0'.padEnd(138, '\0'), 'latin1');
  for (const name of ['s24.wav', 'a.flac', 'a.mp3'] as const) {
    t.same((await decode([Buffer.concat([tag, bytesOf(name)])])).shape, [LENGTH, 2], name);
  }
});

t.test("surround channels come in WAV's order", { skip }, async () => {
  const { values } = await decode([bytesOf('six.wav')]);
  for (const name of ['six.ogg', 'six.opus'] as const) assertClose((await decode([bytesOf(name)])).values, values, 0.4);
});

t.test('Ogg has its exact length and its recorded rate, and its links are joined', { skip }, async (t) => {
  t.same((await decode([bytesOf('one-page.ogg')])).shape, [LENGTH, 2]);
  t.same((await decode([bytesOf('speech.opus')])).shape, [LENGTH / 3, 2]);
  const links = [bytesOf('a.ogg'), bytesOf('a.opus'), bytesOf('one-page.ogg')];
  assertClose((await decode([Buffer.concat(links)])).values, (await decode(links)).sounds.flatMap(valuesOf), 0);
  const mixed = Buffer.concat([bytesOf('a.ogg'), bytesOf('six.ogg')]);
  t.match((await decode([mixed])).problem, { status: 422, detail: /changes from 2 channels at 48000 Hz to 6/ });
});

t.test('joined MP3 files are whole', { skip }, async (t) => {
  const { shape = [] } = await decode([Buffer.concat([bytesOf('a.mp3'), bytesOf('a.mp3')])]);
  t.ok(Number(shape[0]) >= 2 * LENGTH);
});

const cut = (bytes: Buffer) => bytes.subarray(0, Math.floor(bytes.length * 0.9));

async function assertBeginning(part: Buffer, whole: Buffer, args: object = {}) {
  const [{ values, problem }, all] = [await decode([part], args), await decode([whole])];
  assert.ok(values.length > LENGTH / 2 && values.length < all.values.length, JSON.stringify(problem));
  assertClose(values, all.values.slice(0, values.length), 0);
}

t.test('a file that ends before its declared length fails, unless that is accepted', { skip }, async (t) => {
  const declaring = names.filter((name) => !/\.(mp2|aac|ac3|eac3|ts|mpg|mp4)$/.test(name));
  for (const name of declaring) {
    t.match((await decode([cut(bytesOf(name))])).problem, { status: 422, detail: /truncated/ }, name);
  }
  const counted = Buffer.from(
    sphere.toString('latin1').replace('end_head\n'.padEnd(27), 'sample_count -i 9\nend_head\n'),
    'latin1',
  );
  t.match((await decode([counted])).problem, { detail: /is truncated/ });
  for (const name of ['s24.wav', 'mulaw.wav', 'a.flac', 'a.ogg', 'a.mp3', 'a.webm'] as const)
    await assertBeginning(cut(bytesOf(name)), bytesOf(name), { accept_truncated: true });
});

t.test('a capture that ends anywhere gives its whole frames', { skip }, async () => {
  for (const name of ['a.mp2', 'a.aac', 'a.ac3', 'a.eac3', 'film.ts'] as const)
    await assertBeginning(cut(bytesOf(name)), bytesOf(name));
});

t.test('a placeholder or a stale length is no sign of truncation', { skip }, async (t) => {
  for (const name of ['s24.wav', 'mulaw.wav'] as const) {
    for (const size of [0x7f_ff_f0_00, 0x80_00_00_00, 0xff_ff_ff_ff, bytesOf(name).length]) {
      const bytes = bytesOf(name).fill(0, 4, 8);
      bytes.writeUInt32LE(size, bytes.indexOf('data') + 4);
      t.same((await decode([bytes])).shape, [LENGTH, 2], `${name} of ${size}`);
    }
  }
  // An editor cuts between frames, which take 384 bytes at 128 kbit/s, and a stopped recorder between pages.
  await assertBeginning(bytesOf('a.mp3').subarray(0, -5 * 384), bytesOf('a.mp3'));
  await assertBeginning(bytesOf('a.opus').subarray(0, bytesOf('a.opus').lastIndexOf('OggS')), bytesOf('a.opus'));
});

t.test('sound is found in an FLV that begins with pictures', { skip }, async (t) => {
  t.match((await decode([bytesOf('late.flv')])).shape, [Number, 2]);
});

t.test('damage among the samples is an error', { skip }, async (t) => {
  for (const name of ['a.flac', 'a.ogg', 'a.opus', 'a.mp3', 'a.aac'] as const) {
    const bytes = bytesOf(name);
    const at = Math.floor(bytes.length * 0.7);
    t.match((await decode([bytes.fill(0x55, at, at + 500)])).problem, { status: 422, detail: /damaged/ }, name);
  }
});

t.test('playlists and references are refused', { skip }, async (t) => {
  const part = join(root, 'a.mp3');
  for (const list of [
    `#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n${part}\n`,
    `ffconcat version 1.0\nfile ${part}`,
  ]) {
    t.match((await decode([Buffer.from(list)])).problem, { status: 422, detail: /is not WAV/ });
  }
});

t.test('sounds that planning has no room to keep come out the same', { skip }, async (t) => {
  for (const args of [{}, { sample_rate: 16_000 }]) {
    const { sounds } = await decode(Array<Buffer>(8).fill(bytesOf('long.wv')), args);
    t.equal(sounds.filter(({ data }) => Buffer.compare(data, sounds[0]?.data as Uint8Array) === 0).length, 8);
  }
  await service.drains(t);
});

t.test('truncated and mutated files fail alone, and leak nothing', { skip }, (t) =>
  survivesDamage(t, service, ['decoders.audio', { downmix: true }], [...names.map(bytesOf), sphere, amr]),
);
