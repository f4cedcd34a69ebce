import { crc32 } from 'node:zlib';
import { batchesOf, decodeFrame } from '../../src/frames/frame.js';
import type { Tensor } from '../../src/frames/tensor.js';
import { FRAMES } from '../support/clip-recipes.js';
import { clip, type ClipName } from '../support/clips.js';
import { valuesOf } from '../support/inputs.js';
import { range } from '../support/readers.js';
import type { Service } from '../support/service.js';
import { frameAt, videoClient } from '../video/rig.js';

const END = JSON.stringify({ type: 'end' });

export const SMALL = { resize_x: 40, resize_y: 30 };

export const liveSpec = (op: string, args: object = {}, fields: object = {}) => ({
  batch_size: 4,
  nodes: [{ id: 'x', op, args }],
  outputs: [
    { name: 'out', from: 'x' },
    { name: 'seconds', from: 'x:1' },
  ],
  ...fields,
});

/** A live stream, with all that it has answered so far. */
export async function openLive(service: Service, query: Record<string, string> = {}, name = 'live') {
  const stream = await service.stream(name, `?${new URLSearchParams(query).toString()}`);
  const heard = {
    samples: [] as Tensor[],
    times: [] as number[],
    errors: [] as { code: string; detail: string }[],
    dropped: 0,
    skipped: 0,
    reconnects: 0,
  };
  /** Takes one message. False if it was the end. */
  const hear = async () => {
    const message = await stream.next();
    if (message.subarray(0, 2).toString() === '{"') {
      const text = JSON.parse(message.toString()) as { type: string; code: string; detail: string };
      if (text.type === 'error') heard.errors.push(text);
      return text.type !== 'end';
    }
    const frame = decodeFrame(new Uint8Array(message));
    const outputs = batchesOf(frame);
    heard.samples.push(...(outputs.get('out') ?? []));
    heard.times.push(...(outputs.get('seconds') ?? []).flatMap(valuesOf));
    for (const name of ['dropped', 'skipped', 'reconnects'] as const) heard[name] += Number(frame.metadata[name]);
    return true;
  };
  /** In pieces of uneven length. */
  const send = (bytes: Uint8Array, largest = 3000) => {
    for (let at = 0; at < bytes.length;) stream.socket.send(bytes.subarray(at, (at += 1 + ((at * 7 + 5) % largest))));
  };
  const until = async (holds: () => boolean) => {
    while (!holds()) if (!(await hear())) throw new Error(`The media ended: ${JSON.stringify(heard.errors)}`);
  };
  const finish = async () => {
    stream.socket.send(END);
    while (await hear());
    return heard;
  };
  return { ...stream, heard, hear, send, until, finish };
}

/** All that a whole media gives. */
export async function play(service: Service, bytes: Uint8Array, largest?: number) {
  const live = await openLive(service);
  live.send(bytes, largest);
  return live.finish().finally(() => live.socket.close());
}

/** The error that ends a stream of that source. */
export async function refusalOf(service: Service, source: string) {
  const live = await openLive(service, { source });
  await live.until(() => live.heard.errors.length > 0);
  return { ...live.heard.errors[0], close: await live.closed };
}

/** Which frames of a clip the `SMALL` samples are, as the CPU decodes it from a file. */
export async function numbersOf(
  service: Service,
  samples: { data: ArrayBufferView }[],
  name: ClipName,
): Promise<number[]> {
  const { frames } = await videoClient(service).decode(clip(name), SMALL, { device: 'cpu' });
  const sums = range(FRAMES).map((index) => crc32(frameAt(frames, index)));
  return samples.map(({ data }) => sums.indexOf(crc32(data as Uint8Array)));
}

/** What the numbers would be if no frame were missing from a clip that plays in a loop. */
export const followOn = (numbers: number[]) => numbers.map((_, at) => ((numbers[0] ?? NaN) + at) % FRAMES);
export const joined = (samples: Tensor[]) => Buffer.concat(samples.map(({ data }) => data));
export const rises = (times: number[]) => times.every((time, at) => at === 0 || time > (times[at - 1] as number));
