import { crc32 } from 'node:zlib';
import t from 'tap';
import { chain, file, frameOf, png, samplesIn } from '../support/inputs.js';
import { readAll, serveData } from '../support/readers.js';

const { service, write } = await serveData(t);

const hex = (text: string, orientation: number) =>
  Buffer.from(text.replace('N', `${orientation}`).replaceAll(' ', ''), 'hex');
const BIG_ENDIAN = '4d4d002a00000008 0001 0112 0003 00000001 000N0000';
const LITTLE_ENDIAN = '49492a0008000000 0100 1201 0300 01000000 0N000000';

await service.put('jpeg', chain([['decoders.image'], ['encoders.jpeg']], {}, true));

async function jpegOf(width: number, orientation: number, tiff = BIG_ENDIAN) {
  const [encoded] = samplesIn((await service.post('jpeg/run', frameOf([file(png(width, 2, 9))]))).bytes);
  return Buffer.concat([hex(`ffd8 ffe1 001e 457869660000 ${tiff}`, orientation), encoded!.data.subarray(2)]);
}

function pngOf(orientation: number) {
  const [plain, chunk] = [png(4, 2, 9), hex(`00000016 65584966 ${BIG_ENDIAN} 00000000`, orientation)];
  chunk.writeUInt32BE(crc32(chunk.subarray(4, -4)), chunk.length - 4);
  return Buffer.concat([plain.subarray(0, 33), chunk, plain.subarray(33)]);
}

/** The decoded width of an image that was labelled at that size, or why it is a bad sample. */
async function widthOf(bytes: Buffer, [width, height]: number[], args: object = {}, fields: object = {}) {
  const name = `${crc32(bytes)}-${width}-${height}`;
  write(name, bytes);
  const annotations = [{ image_id: 1, category_id: 1, bbox: [0, 0, 1, 1] }];
  const images = [{ id: 1, file_name: name, width, height }];
  write(`${name}.json`, JSON.stringify({ images, annotations, categories: [{ id: 1 }] }));
  const nodes = [
    { id: 'r', op: 'readers.coco', args: { annotations_file: `${name}.json` } },
    { id: 'image', op: 'decoders.image', inputs: ['r'], args },
  ];
  await service.put('data', { batch_size: 1, nodes, outputs: [{ name: 'out', from: 'image' }], ...fields });
  const [batch] = await readAll(service);
  return batch?.outputs.out?.[0]?.shape[1] ?? JSON.stringify(batch);
}

const [UPRIGHT, STORED] = [{ adjust_orientation: true }, { adjust_orientation: false }];

t.test('a quarter turn follows the size in the annotations', async (t) => {
  for (const tiff of [BIG_ENDIAN, LITTLE_ENDIAN]) {
    const photo = await jpegOf(4, 6, tiff);
    t.same([await widthOf(photo, [4, 2]), await widthOf(photo, [40, 20]), await widthOf(photo, [2, 4])], [4, 4, 2]);
  }
  t.same([await widthOf(pngOf(6), [2, 4]), await widthOf(pngOf(6), [4, 2], STORED)], [2, 4]);
});

t.test('an image that would not match its boxes is a bad sample', async (t) => {
  t.match(await widthOf(await jpegOf(4, 6), [2, 4], STORED), /was labelled upright/);
  t.match(await widthOf(await jpegOf(4, 6), [2, 4], {}, { compat: 'torchvision' }), /was labelled upright/);
  t.match(await widthOf(pngOf(6), [4, 2]), /was labelled as stored/);
  t.match(await widthOf(png(4, 2, 9), [2, 4]), /is 4×2, but was labelled as 2×4/);
});

t.test('where the size cannot tell, the decoder must say', async (t) => {
  for (const [photo, width] of [
    [await jpegOf(4, 3), 4],
    [pngOf(2), 4],
    [await jpegOf(2, 6), 2],
  ] as const) {
    t.match(await widthOf(photo, [width, 2]), /does not tell how it was labelled/);
    t.same([await widthOf(photo, [width, 2], UPRIGHT), await widthOf(photo, [width, 2], STORED)], [width, width]);
  }
});

t.test('a reader may not contradict its decoder', async (t) => {
  const nodes = [
    { id: 'r', op: 'readers.coco', args: { annotations_file: 'none.json', ...STORED } },
    { id: 'image', op: 'decoders.image', inputs: ['r'] },
  ];
  const { json } = await service.request('PUT', 'bad', {
    batch_size: 1,
    nodes,
    outputs: [{ name: 'out', from: 'image' }],
  });
  t.match(json.detail, /must be as on the decoder "image"/);
});
