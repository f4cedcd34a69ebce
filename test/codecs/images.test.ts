import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { crc32, deflateSync } from 'node:zlib';
import t from 'tap';
import { withoutFfmpeg, withoutProgram } from '../support/clips.js';
import { chain, file, frameOf, png, samplesIn, type Step, valuesOf } from '../support/inputs.js';
import { survivesDamage } from '../support/mutants.js';
import { dataFolder, range } from '../support/readers.js';
import { Service } from '../support/service.js';

const skip = (await withoutFfmpeg()) || (await withoutProgram('libheif-examples', ['heif-enc', '--list-encoders']));
const service = await Service.start(t, { 'host-memory-limit': '256Mi' });
const { root, write } = dataFolder(t);

const [WIDTH, HEIGHT] = [96, 80];
const SOURCE = Buffer.from(
  range(HEIGHT).flatMap((y) => range(WIDTH).flatMap((x) => [30 + 2 * x, 40 + 2 * y, 220 - x - y, 255 - x])),
);
const OPENJPEG = '-c:v libopenjpeg';
const AV1 = '-c:v libaom-av1 -cpu-used 8 -crf 4';

/** FFmpeg's options, the channels that they keep, and how many levels they may lose. */
const FORMATS = {
  'rgb.png': ['-pix_fmt rgb24', 3, 0],
  'rgba.png': ['', 4, 0],
  'deep.png': ['-pix_fmt rgb48be', 3, 1],
  'a.ppm': ['', 3, 0],
  'deep.ppm': ['-pix_fmt rgb48be', 3, 1],
  'runs.tga': ['', 4, 0],
  'plain.tga': ['-pix_fmt bgr24 -rle 0', 3, 0],
  'a.jp2': [OPENJPEG, 4, 0],
  'bare.j2k': [`${OPENJPEG} -format j2k -pix_fmt rgb24`, 3, 0],
  'deep.jp2': [`${OPENJPEG} -pix_fmt rgb48`, 3, 1],
  'subsampled.jp2': [`${OPENJPEG} -vf scale=out_range=pc,format=yuv420p`, 3, 5],
  'tiles.jp2': ['-c:v jpeg2000 -pred dwt53 -tile_width 64 -tile_height 32 -pix_fmt rgb24', 3, 2],
  'a.avif': [`${AV1} -pix_fmt yuv420p`, 3, 6],
  'deep.avif': [`${AV1} -pix_fmt yuv444p10le`, 3, 4],
} as const;
const HEIFS = {
  'a.heic': ['rgb.png', 3, 6],
  'alpha.heic': ['rgba.png', 4, 6],
  'deep.heic': ['deep.png', 3, 6],
  'alpha.avif': ['rgba.png', 4, 6],
} as const;
const ALL = Object.entries({ ...FORMATS, ...HEIFS });

if (!skip) {
  const run = (line: string) => execFileSync('env', line.split(/ +/), { cwd: root });
  const outputs = Object.entries(FORMATS).map(([name, [options]]) => `${options} ${name}`);
  // These take several bands, and a thread of their own.
  const large = `-s 1200x1000 -pix_fmt gray large.png -s 1200x1000 -pix_fmt gray ${OPENJPEG} large.jp2 -s 1200x1000 ${AV1} -usage realtime large.avif`;
  const source = write('source', SOURCE);
  run(`ffmpeg -v error -f rawvideo -pix_fmt rgba -s ${WIDTH}x${HEIGHT} -i ${source} ${outputs.join(' ')} ${large}`);
  for (const [name, [from]] of Object.entries(HEIFS)) run(`heif-enc -q 90 ${from} -o ${name}`);
}
const bytesOf = (name: string) => readFileSync(join(root, name));

async function run(step: Step, bytes: Uint8Array, fields: object = {}) {
  await service.put('image', chain([step], fields));
  const answer = await service.post('image/run', frameOf([file(bytes)]));
  const [image] = answer.status === 200 ? samplesIn(answer.bytes) : [];
  return { shape: image?.shape, values: image ? valuesOf(image) : [], problem: answer.json };
}
const decode = (bytes: Uint8Array, args: object = {}, fields?: object) => run(['decoders.image', args], bytes, fields);
const latin1 = (text: string) => Buffer.from(text, 'latin1');
const largestGap = (one: number[], other: number[]) =>
  one.reduce((most, value, at) => Math.max(most, Math.abs(value - Number(other[at]))), 0);

for (const [name, [, channels, levels]] of ALL) {
  t.test(`${name} gives its source's pixels, whole or in part`, { skip }, async (t) => {
    const whole = await decode(bytesOf(name), { output_type: 'any_data' });
    t.same([whole.shape, whole.problem], [[HEIGHT, WIDTH, channels], {}]);
    const wanted = [...SOURCE].filter((_, at) => at % 4 < channels);
    const deep = await decode(bytesOf(name), { output_type: 'any_data', dtype: 'uint16' });
    const gaps = [whole.values, deep.values.map((value) => value >> 8)].map((got) => largestGap(got, wanted));
    t.ok(Math.max(...gaps) <= levels, `they differ by ${gaps.join(' and ')}`);
    const corner = { output_type: 'any_data', crop: [51, 45], crop_pos_x: 1, crop_pos_y: 1 };
    const rows = range(51).map((y) =>
      whole.values.slice(((29 + y) * WIDTH + 51) * channels, (30 + y) * WIDTH * channels),
    );
    t.equal(largestGap(rows.flat(), (await run(['decoders.image_crop', corner], bytesOf(name))).values), 0);
  });
}

t.test('large images are whole, and one that the budget cannot hold fails', { skip }, async (t) => {
  const grey = async (name: string) => (await decode(bytesOf(name), { output_type: 'gray' })).values;
  const wanted = await grey('large.png');
  t.equal(largestGap(wanted, await grey('large.jp2')), 0);
  t.ok(largestGap(wanted, await grey('large.avif')) <= 6);
  for (const name of ['a.avif', 'a.heic']) {
    const bytes = bytesOf(name);
    for (const at of [8, 12]) bytes.writeUInt32BE(8000, bytes.indexOf('ispe') + at);
    t.match((await run(['decoders.image_crop', { crop: [1, 1] }], bytes)).problem, { detail: /MEMORY_LIMIT/ }, name);
  }
  await service.drains(t);
});

const SMALL = {
  'a bitmap as text': [latin1('P1 # a comment\n3 1\n010'), [255, 0, 255]],
  'a bitmap': [latin1('P4\n3 2\n\x40\xa0'), [255, 0, 255, 0, 255, 0]],
  'grey as text': [latin1('P2\n3 1\n10\n0 5\n10\n'), [0, 128, 255]],
  'a TGA with a palette, from the bottom right': [
    Buffer.from('000101' + '0500020018' + '00000000' + '01000200' + '0810' + '070707090909' + '0506', 'hex'),
    [9, 7],
  ],
} as const;

t.test('the rarer layouts of PNM and TGA', async (t) => {
  for (const [name, [bytes, values]] of Object.entries(SMALL)) {
    t.same((await decode(bytes, { output_type: 'gray' })).values, values, name);
  }
});

function chunk(name: string, ...parts: Uint8Array[]): Buffer {
  const body = Buffer.concat([latin1(name), ...parts]);
  return Buffer.concat([
    Buffer.from(Uint32Array.of(body.length - 4).buffer).reverse(),
    body,
    Buffer.from(Uint32Array.of(crc32(body)).buffer).reverse(),
  ]);
}

/** One row of two pixels, each `bits` deep. */
function tiff(samples: ArrayBufferView, format: number, tags: Record<number, number> = {}): Buffer {
  const bits = 4 * samples.byteLength;
  const all = Object.entries({
    256: 2,
    257: 1,
    258: bits,
    262: 1,
    273: 8,
    279: samples.byteLength,
    339: format,
    ...tags,
  });
  const entries = all.flatMap(([tag, value]) => [Number(tag), 3, 1, 0, value, 0]);
  const parts = [
    Uint32Array.of(0x2a4949, 8 + samples.byteLength),
    samples,
    Uint16Array.of(all.length, ...entries, 0, 0),
  ];
  return Buffer.concat(parts.map(({ buffer }) => Buffer.from(buffer)));
}

const NUMBERS = {
  int16: tiff(Int16Array.of(-300, 7), 2),
  int32: tiff(Int32Array.of(-300, 7), 2),
  float32: tiff(Float32Array.of(-300, 7), 3),
  float64: tiff(Float64Array.of(-300, 7), 3),
  pfm: Buffer.concat([latin1('Pf\n2 1\n-1.0\n'), Buffer.from(Float32Array.of(-300, 7).buffer)]),
};

t.test('signed, 32-bit and floating samples keep their values', async (t) => {
  for (const [name, bytes] of Object.entries(NUMBERS)) {
    for (const dtype of ['int16', 'int32', 'float32']) {
      t.same((await decode(bytes, { output_type: 'any_data', dtype })).values, [-300, 7], `${name} as ${dtype}`);
    }
    t.match((await decode(bytes)).problem, { status: 422, detail: /-300, which uint8 cannot hold/ });
    t.same((await decode(bytes, {}, { compat: 'torchvision' })).values, [0, 0, 0, 7, 7, 7], 'Pillow clips');
  }
  const turned = tiff(Uint32Array.of(2 ** 32 - 1, 1), 1, { 274: 3 });
  t.same((await decode(turned, { output_type: 'gray', dtype: 'uint32' })).values, [1, 2 ** 32 - 1]);
  t.match((await decode(png(2, 1, 9), { dtype: 'int16' })).problem, { status: 422, detail: /an ordinary image/ });
});

t.test('index gives the classes of a mask', async (t) => {
  const mask = (bits: number, row: number[]) =>
    Buffer.concat([
      png(1, 1, 0).subarray(0, 8),
      chunk('IHDR', Uint8Array.of(0, 0, 0, 2, 0, 0, 0, 1, bits, 3, 0, 0, 0)),
      chunk('PLTE', Buffer.alloc(3 * 16, 200)),
      chunk('tRNS', Uint8Array.of(0)),
      chunk('IDAT', deflateSync(Uint8Array.of(0, ...row))),
      chunk('IEND'),
    ]);
  for (const dtype of ['uint8', 'int32', 'float32']) {
    for (const bytes of [mask(8, [3, 12]), mask(4, [0x3c]), tiff(Uint8Array.of(3, 12), 1)]) {
      t.match(await decode(bytes, { output_type: 'index', dtype }), { shape: [1, 2, 1], values: [3, 12] });
    }
  }
  t.same(
    (await decode(SMALL['a TGA with a palette, from the bottom right'][0], { output_type: 'index' })).values,
    [6, 5],
  );
  const deep = tiff(Uint16Array.of(3, 26_001), 1);
  t.same((await decode(deep, { output_type: 'index', dtype: 'int32' })).values, [3, 26_001]);
  t.match((await decode(deep, { output_type: 'index' })).problem, { detail: /16 bits, which uint8 cannot hold/ });
  t.match((await decode(latin1('P6 1 1 255 abc'), { output_type: 'index' })).problem, { detail: /in colour/ });
});

t.test('the orientation may be in XMP or in text, and torchvision heeds it only in TIFF', async (t) => {
  const plain = png(4, 2, 9);
  const tagged = (...chunks: Buffer[]) => Buffer.concat([plain.subarray(0, 33), ...chunks, plain.subarray(33)]);
  const exif = (value: number) => tiff(Uint8Array.of(0, 0), 1, { 274: value });
  const xmp = chunk('iTXt', latin1('XML:com.adobe.xmp\0\x01\0en\0\0'), deflateSync('<a tiff:Orientation="6"/>'));
  const inHex = chunk(
    'zTXt',
    latin1('Raw profile type exif\0\0'),
    deflateSync(`\nexif\n 1\n${exif(8).toString('hex')}`),
  );
  for (const bytes of [tagged(xmp), tagged(inHex)]) {
    assert.deepEqual((await decode(bytes)).shape, [4, 2, 3]);
    assert.deepEqual((await decode(bytes, {}, { compat: 'torchvision' })).shape, [2, 4, 3]);
    assert.deepEqual((await run(['peek_image_shape'], bytes, { compat: 'torchvision' })).values.slice(0, 2), [2, 4]);
    assert.deepEqual((await decode(bytes, { adjust_orientation: true }, { compat: 'torchvision' })).shape, [4, 2, 3]);
  }
  t.same((await decode(tagged(xmp, chunk('eXIf', exif(1))))).shape, [2, 4, 3], 'EXIF comes first');
  t.same((await decode(exif(6), {}, { compat: 'torchvision' })).shape, [2, 1, 3]);
});

t.test('an AVIF is turned and then mirrored as its properties say', { skip }, async (t) => {
  const plain = await decode(bytesOf('a.avif'));
  type Rows = number[][][];
  const rows: Rows = range(HEIGHT).map((y) =>
    range(WIDTH).map((x) => plain.values.slice(3 * (y * WIDTH + x), 3 * (y * WIDTH + x + 1))),
  );
  const turnedLeft = (image: Rows): Rows => (image[0] ?? []).map((_, x) => image.map((row) => row.at(-1 - x) ?? []));
  const tagged = (turns: number, mirror: number | undefined) => {
    const bytes = bytesOf('a.avif');
    const [list, links] = [bytes.indexOf('ipco'), bytes.indexOf('ipma')];
    const added = [['irot', turns] as const, ...(mirror === undefined ? [] : [['imir', mirror] as const])];
    const boxes = Buffer.concat(added.map(([name, value]) => latin1(`\0\0\0\t${name}${String.fromCharCode(value)}`)));
    // The one item has every property, so the new ones take the next numbers. The top bit marks them essential.
    const count = bytes.readUInt8(links + 14);
    const numbers = Uint8Array.from(added, (_, at) => 0x80 | (count + 1 + at));
    const growth = boxes.length + numbers.length;
    const grow = (at: number, by: number) => bytes.writeUInt32BE(bytes.readUInt32BE(at) + by, at);
    const end = links + 15 + count;
    bytes.writeUInt8(count + added.length, links + 14);
    for (const name of ['meta', 'iprp']) grow(bytes.indexOf(name) - 4, growth);
    grow(list - 4, boxes.length);
    grow(links - 4, numbers.length);
    grow(bytes.indexOf('iloc') + 18, growth);
    return Buffer.concat([
      bytes.subarray(0, links - 4),
      boxes,
      bytes.subarray(links - 4, end),
      numbers,
      bytes.subarray(end),
    ]);
  };
  for (let [turns, turned] = [0, rows]; turns < 4; [turns, turned] = [turns + 1, turnedLeft(turned)]) {
    const mirrored = [turned.toReversed(), turned.map((row) => row.toReversed()), turned];
    for (const [index, wanted] of mirrored.entries()) {
      const { shape, values } = await decode(tagged(turns, index < 2 ? index : undefined));
      t.same(
        [shape, largestGap(wanted.flat(2), values)],
        [[wanted.length, wanted[0]?.length, 3], 0],
        `${turns}, ${index}`,
      );
    }
  }
  t.equal(largestGap(plain.values, (await decode(tagged(1, 1), { adjust_orientation: false })).values), 0);
});

t.test('a JPEG that is cut short or damaged fails, with any version of libjpeg', { skip }, async (t) => {
  const whole = execFileSync('ffmpeg', '-v error -i rgb.png -q:v 1 -f mjpeg -'.split(' '), { cwd: root });
  const cut = whole.subarray(0, -200);
  const interrupted = Buffer.concat([cut, latin1('\xff\xd0'), whole.subarray(-200)]);
  for (const bytes of [cut, interrupted]) t.match((await decode(bytes)).problem, { detail: /JPEG is .*truncated/ });
  t.same((await decode(cut, { accept_truncated: true })).shape, [HEIGHT, WIDTH, 3]);
});

t.test('truncated and mutated files fail alone, and leak nothing', { skip }, (t) => {
  const made = ALL.filter(([name]) => !name.endsWith('.png')).map(([name]) => bytesOf(name));
  const files = [...made, ...Object.values(NUMBERS), ...Object.values(SMALL).map(([bytes]) => bytes)];
  return survivesDamage(t, service, ['decoders.image', { dtype: 'float32' }], files);
});
