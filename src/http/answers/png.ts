import { setImmediate } from 'node:timers/promises';
import { promisify } from 'node:util';
import { crc32, deflate } from 'node:zlib';
import { Problem } from '../../errors.js';
import { elementReader, type Tensor } from '../../frames/tensor.js';
import { quote } from '../../wording.js';
import type { Output } from './outputs.js';

/** A preview reads at most this many rows and columns, whatever the tensor's size. */
const MAX_SIDE = 1024;
const ROWS_A_TURN = 32;
const SIGNATURE = Uint8Array.of(0x89, 0x50, 0x4e, 0x47, 0x0d, 0x0a, 0x1a, 0x0a);
/** By the number of channels: grey, grey with alpha, RGB, RGBA. */
const COLOUR_TYPES = [0, 4, 2, 6];

interface Range {
  low: number;
  high: number;
}

interface Picture {
  width: number;
  height: number;
  channels: number;
  at(y: number, x: number, channel: number): number;
}

/** The last two or three axes as a picture; of a sequence or volume that is the first plane. */
function pictureOf(tensor: Tensor, layout: string, maxSide: number): Picture {
  const { shape } = tensor;
  const [a = 1, b = 0, c = 0] = [shape.at(-3), shape.at(-2), shape.at(-1)];
  const guess = shape.length >= 3 && c <= 4 ? 'HWC' : a <= 4 ? 'CHW' : 'HW';
  const order = /(HWC|CHW|HW)$/.exec(layout)?.[0] ?? guess;
  const [height, width, channels] = order === 'HWC' ? [a, b, c] : [b, c, order === 'CHW' ? a : 1];
  if (tensor.data.length === 0 || shape.length < 2) {
    throw new Problem('not_acceptable', `A sample of shape ${quote(shape)} is no image. Ask for another format.`);
  }
  const read = elementReader(tensor);
  const scale = Math.max(1, height / maxSide, width / maxSide);
  return {
    width: Math.max(1, Math.round(width / scale)),
    height: Math.max(1, Math.round(height / scale)),
    channels: channels > 4 ? 3 : channels,
    at(y, x, channel) {
      const pixel = Math.floor(y * scale) * width + Math.floor(x * scale);
      return Number(read(order === 'HWC' ? pixel * channels + channel : channel * height * width + pixel));
    },
  };
}

async function forEachValue(picture: Picture, visit: (value: number, row: number, index: number) => void) {
  for (let y = 0, index = 0; y < picture.height; y++) {
    for (let x = 0; x < picture.width; x++) {
      for (let channel = 0; channel < picture.channels; channel++) visit(picture.at(y, x, channel), y, index++);
    }
    if ((y + 1) % ROWS_A_TURN === 0) await setImmediate();
  }
}

async function rangeOf(picture: Picture): Promise<Range> {
  const range = { low: Infinity, high: -Infinity };
  await forEachValue(picture, (value) => {
    if (!Number.isFinite(value)) return;
    range.low = Math.min(range.low, value);
    range.high = Math.max(range.high, value);
  });
  return range;
}

function chunk(type: string, data: Uint8Array): Buffer {
  const bytes = Buffer.alloc(data.length + 12);
  bytes.writeUInt32BE(data.length);
  bytes.write(type, 4, 'latin1');
  bytes.set(data, 8);
  bytes.writeUInt32BE(crc32(bytes.subarray(4, -4)), bytes.length - 4);
  return bytes;
}

/** One sample to look at. uint8 is shown as it is; any other type is stretched from its least to its greatest. */
export async function toPng(
  { samples, layout }: Pick<Output, 'samples' | 'layout'>,
  index: number,
  { maxSide = MAX_SIDE, range }: { maxSide?: number; range?: Range } = {},
): Promise<Uint8Array[]> {
  const sample = samples[index];
  if (!sample) throw new Problem('invalid_parameter', `"sample" is ${index}, but the batch has ${samples.length}.`);
  const picture = pictureOf(sample, layout, maxSide);
  const { width, height, channels } = picture;
  const { low, high } = sample.dtype === 'uint8' ? { low: 0, high: 255 } : (range ?? (await rangeOf(picture)));

  // Each row begins with its filter type, which stays 0.
  const rows = new Uint8ClampedArray(height * (1 + width * channels));
  await forEachValue(picture, (value, row, at) => (rows[at + row + 1] = ((value - low) * 255) / (high - low)));

  const header = Buffer.from([0, 0, 0, 0, 0, 0, 0, 0, 8, COLOUR_TYPES[channels - 1] ?? 0, 0, 0, 0]);
  header.writeUInt32BE(width, 0);
  header.writeUInt32BE(height, 4);
  const compressed = await promisify(deflate)(new Uint8Array(rows.buffer), { level: 1 });
  return [SIGNATURE, chunk('IHDR', header), chunk('IDAT', compressed), chunk('IEND', new Uint8Array())];
}
