import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import type { Tensor } from '../../src/frames/tensor.js';
import { range } from '../support/readers.js';

export interface PlainDecode {
  shape: number[];
  /** Without a last odd row or column, for which FFmpeg would stretch the chroma out of place. */
  pixels: Uint8Array;
  /** Since the first frame. */
  times: number[];
}

/** Repeats chroma as we do, and avoids the default's coarse arithmetic. */
const EXACT_SCALING = 'neighbor+accurate_rnd+full_chroma_int';
/** Straight to 8 bits, the brightest blues overflow and come out black. */
const TO_RGB = 'format=gbrp16le,scale=sws_dither=none,format=gbrp,scale,format=rgb24';

/** What the `ffmpeg` program gives from front to back. One process does all the files, since it is slow to start. */
export async function plainDecodes(folder: string, names: string[], conversion = TO_RGB) {
  const inputs = names.map((name) => `-threads 1 -i ${name}`);
  const outputs = names.map((name, index) => {
    const filters = `showinfo@${index}=checksum=0,crop=iw:ih,scale=flags=${EXACT_SCALING},${conversion}`;
    return `-map ${index}:v -vf ${filters} -sws_flags ${EXACT_SCALING} -threads 1 -f rawvideo ${name}.raw`;
  });
  const args = ['-nostdin -nostats -y -filter_threads 1 -vsync passthrough', ...inputs, ...outputs]
    .join(' ')
    .split(' ');
  const { stderr } = await promisify(execFile)('ffmpeg', args, { cwd: folder, maxBuffer: 2 ** 28 });
  return (name: string): PlainDecode => {
    const line = new RegExp(`\\[showinfo@${names.indexOf(name)} .*pts_time:\\s*(\\S+).* s:(\\d+)x(\\d+)`, 'g');
    const frames = [...stderr.matchAll(line)].map((match) => match.slice(1).map(Number));
    const [start = 0, width = 0, height = 0] = frames[0] ?? [];
    return {
      shape: [frames.length, height, width, 3],
      pixels: readFileSync(join(folder, `${name}.raw`)),
      times: frames.map(([time = NaN]) => time - start),
    };
  };
}

/** The pixels that a plain decode has. */
export function evenPart({ shape: [count = 0, height = 0, width = 0], data }: Tensor): Uint8Array {
  if (height % 2 === 0 && width % 2 === 0) return data;
  const rows = range(count * height).filter((row) => row % height < (height & ~1));
  return Buffer.concat(rows.map((row) => data.subarray(3 * width * row).subarray(0, 3 * (width & ~1))));
}
