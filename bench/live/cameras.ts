// Cameras on a thread of their own. Each sends a frame whenever one is due, whatever has come back.
import { once } from 'node:events';
import { closeSync, openSync, readFileSync, readSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { parentPort, workerData } from 'node:worker_threads';
import { crc32 } from 'node:zlib';
import { parseFrame } from '../support/frames.js';
import { openLeanSocket } from '../transports/lean-socket.js';
import { maskedMessage, OPCODE } from '../transports/websocket-framing.js';
import { CAMERA, type Container, framesOf } from './clips.js';

export interface CameraJob {
  url: string;
  clip: string;
  container: Container;
  transport: 'socket' | 'shared';
  /** When each camera joins, in milliseconds from the start. */
  joins: number[];
  /** The times that are measured. All cameras leave after the last. */
  stages: { from: number; to: number }[];
  /** Without it, each camera keeps a few frames in flight. */
  isPaced: boolean;
  frameBytes: number;
  batchSize: number;
  /** Of each frame of the clip, as the CPU decodes it from a file. */
  checksums: number[];
}

export interface CameraReport {
  /** For each stage: from a frame's last byte to its tensor, which is infinite if that never came. */
  milliseconds: number[][];
  /** The same for the first frame, which waits for a decoder. */
  firstMilliseconds: number;
  checked: number;
  wrong: number;
}

/** It shares no factor with the clip's length, so every frame of that has its turn. */
const CHECK_EVERY = 49;
const [SLOTS, IN_FLIGHT] = [3, 8];
const PATIENCE_MS = 2000;

if (!parentPort) throw new Error('this module runs as a worker thread');
const job = workerData as CameraJob;
const { header, frames } = framesOf(readFileSync(job.clip), job.container);
const messages = frames.map((frame) => maskedMessage(OPCODE.binary, frame));
const text = (message: object) => maskedMessage(OPCODE.text, Buffer.from(JSON.stringify(message)));
const copy = Buffer.alloc(job.frameBytes);

async function openCamera(joinsAt: number): Promise<(start: number) => Promise<CameraReport>> {
  const report = { checked: 0, wrong: 0 };
  const [sentAt, answeredAt] = [[] as number[], [] as number[]];
  let [slots, wake] = [[] as number[], (): void => undefined];

  const take = (count: number, pixelsOf: (index: number) => Uint8Array) => {
    const now = performance.now();
    for (let index = 0; index < count; index++) {
      const received = answeredAt.push(now) - 1;
      if (received % CHECK_EVERY !== 0) continue;
      report.checked++;
      report.wrong += Number(crc32(pixelsOf(index)) !== job.checksums[received % CAMERA.frames]);
    }
  };
  const hear = (message: Buffer, isBinary: boolean) => {
    if (isBinary) {
      const { shape = [], data = copy } = parseFrame(message).tensors.get('out') ?? {};
      take(shape[0] ?? 0, (index) => data.subarray(index * job.frameBytes, (index + 1) * job.frameBytes));
      return wake();
    }
    const answer = JSON.parse(message.toString()) as
      | { type: 'slots'; outputs: { name: string }[] }
      | { type: 'result'; output: number; tensors: { out: { shape: number[]; offset: number } } }
      | { type: 'error'; detail: string };
    if (answer.type === 'error') throw new Error(answer.detail);
    if (answer.type === 'slots') slots = answer.outputs.map(({ name }) => openSync(`/dev/shm/${name}`, 'r'));
    else {
      const { shape, offset } = answer.tensors.out;
      take(shape[0] ?? 0, (index) => {
        readSync(slots[answer.output] ?? -1, copy, 0, copy.length, offset + index * copy.length);
        return copy;
      });
    }
    socket.write(text({ type: 'release', outputs: answer.type === 'slots' ? [...slots.keys()] : [answer.output] }));
    wake();
  };
  const socket = await openLeanSocket(new URL(job.url), hear, () => undefined);
  const heard = () =>
    new Promise<boolean>((resolve) => {
      const timer = setTimeout(resolve, PATIENCE_MS, false);
      wake = () => {
        clearTimeout(timer);
        resolve(true);
      };
    });
  if (job.transport === 'shared') {
    socket.write(text({ type: 'slots', outputs: { count: SLOTS, bytes: job.batchSize * job.frameBytes } }));
    while (slots.length === 0) await heard();
  }

  return async (start) => {
    const end = start + (job.stages.at(-1)?.to ?? 0);
    socket.write(maskedMessage(OPCODE.binary, header));
    // Some containers show that a frame is whole only with the next, so two more follow the last that counts.
    for (let frame = 0; (sentAt.at(-2) ?? 0) < end; frame++) {
      const due = start + joinsAt + (frame * 1000) / CAMERA.fps;
      if (job.isPaced && due > performance.now()) await sleep(due - performance.now());
      while (!job.isPaced && frame - answeredAt.length >= IN_FLIGHT && (await heard()));
      // A late sender must not hide a queue, and timers are up to a millisecond early.
      sentAt.push(job.isPaced ? Math.min(due, performance.now()) : performance.now());
      socket.write(messages[frame % CAMERA.frames] as Buffer);
    }
    const giveUpAt = performance.now() + PATIENCE_MS;
    while (answeredAt.length < sentAt.length - 2 && performance.now() < giveUpAt) await heard();
    socket.destroy();
    for (const slot of slots) closeSync(slot);
    const delays = sentAt.map((sent, frame) => ({ at: sent - start, ms: (answeredAt[frame] ?? Infinity) - sent }));
    const milliseconds = job.stages.map(({ from, to }) =>
      delays.filter(({ at }) => at >= from && at < to).map(({ ms }) => ms),
    );
    return { ...report, milliseconds, firstMilliseconds: delays[0]?.ms ?? NaN };
  };
}

const cameras = await Promise.all(job.joins.map(openCamera));
parentPort.postMessage('ready');
await once(parentPort, 'message');
const start = performance.now();
parentPort.postMessage(await Promise.all(cameras.map((run) => run(start))));
