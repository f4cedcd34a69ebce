import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { Worker } from 'node:worker_threads';
import { crc32 } from 'node:zlib';
import type { CameraJob, CameraReport } from './live/cameras.js';
import { CAMERA, cameraClip, CONTAINERS } from './live/clips.js';
import { decodeFrame, encodeFrame } from './support/frames.js';
import { count, deviceChoice, positiveNumber, runTool, selection } from './support/options.js';
import { Server } from './support/server.js';
import type { Spec } from './support/spec.js';

const USAGE = `Usage: npm run bench:live -- [options]

Cameras send 1080p H.264 at 30 frames a second, and get every frame back at 640×640.

  --device cpu|gpu   Default: cpu
  --streams A,B      Cameras join, eight a second, until there are so many, and then so many. Default: 4
  --seconds N        Timed for each number, from 2 s after its last camera has joined. Default: 10
  --containers A,B   Of flv, ts, h264. Default: flv
  --transports A,B   Of socket, shared. Default: socket
  --ffmpeg           Sends as fast as the server takes it, and runs FFmpeg's command line beside that`;

const SIDE = 640;
const [FRAME_BYTES, BATCH_SIZE] = [SIDE * SIDE * 3, 4];
const SIZE = { resize_x: SIDE, resize_y: SIDE };
const SETTLE_MS = 2000;
/** It spreads the cameras' frames, and their key frames, as evenly as chance would. */
const JOIN_MS = 123.4;
const rateOf = (frames: number) => `${frames.toFixed(0)} frames/s, or ${(frames / CAMERA.fps).toFixed(1)} streams`;
const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);

async function checksumsOf(server: Server): Promise<number[]> {
  const nodes = [
    { id: 'clip', op: 'external_source' },
    { id: 'frames', op: 'decoders.video', inputs: ['clip'], args: SIZE },
  ];
  const spec: Spec = { name: 'file', batch_size: 1, device: 'cpu', nodes, outputs: [{ name: 'out', from: 'frames' }] };
  await server.put(spec);
  const clip = readFileSync(cameraClip('flv'));
  const request = encodeFrame('clip', [{ dtype: 'uint8', shape: [clip.length], data: clip }]);
  const { data } = decodeFrame(await server.request('POST', '/v1/pipelines/file/run', request));
  await server.destroy(spec);
  return Array.from({ length: CAMERA.frames }, (_, at) =>
    crc32(data.subarray(at * FRAME_BYTES, (at + 1) * FRAME_BYTES)),
  );
}

function scheduleOf(counts: number[], seconds: number): Pick<CameraJob, 'joins' | 'stages'> {
  const [joins, stages] = [[] as number[], [] as CameraJob['stages']];
  for (const count of counts) {
    let at = stages.at(-1)?.to ?? 0;
    for (; joins.length < count; at += JOIN_MS) joins.push(at);
    stages.push({ from: at + SETTLE_MS, to: at + SETTLE_MS + 1000 * seconds });
  }
  return { joins, stages };
}

/** Also gives the server's CPU seconds in each stage. */
async function runCameras(server: Server, job: CameraJob): Promise<{ reports: CameraReport[]; cpuSeconds: number[] }> {
  const threads = Math.min(job.joins.length, Math.ceil(availableParallelism() / 3));
  const workers = Array.from({ length: threads }, (_, thread) => {
    const workerData: CameraJob = { ...job, joins: job.joins.filter((_at, index) => index % threads === thread) };
    return new Worker(new URL('live/cameras.js', import.meta.url), { workerData });
  });
  await Promise.all(workers.map((worker) => once(worker, 'message')));
  for (const worker of workers) worker.postMessage('go');
  const cpuAt = (ms: number) => sleep(ms).then(() => server.cpuSeconds());
  const [reports, cpuSeconds] = await Promise.all([
    Promise.all(workers.map(async (worker) => (await once(worker, 'message'))[0] as CameraReport[])),
    Promise.all(
      job.stages.map(({ from, to }) => Promise.all([cpuAt(from), cpuAt(to)]).then(([before, after]) => after - before)),
    ),
  ]);
  await Promise.all(workers.map((worker) => worker.terminate()));
  return { reports: reports.flat(), cpuSeconds };
}

function quantilesOf(milliseconds: number[]): string {
  const sorted = Float64Array.from(milliseconds).sort();
  const at = (share: number) => sorted[Math.ceil(share * sorted.length) - 1]?.toFixed(1);
  return `p50 ${at(0.5)} ms, p99 ${at(0.99)} ms, most ${at(1)} ms`;
}

/** Frames a second, with a process for each core, which is FFmpeg's best. Its start is left out, and its output dropped. */
async function ffmpegRate(filter: string, loops: number): Promise<number> {
  const timed = async (times: number) => {
    const input = ['-nostdin', '-v', 'error', '-threads', '1', '-stream_loop', `${times}`, '-i', cameraClip('flv')];
    const output = `-filter_threads 1 -vf scale=${SIDE}:${SIDE}:flags=${filter} -pix_fmt rgb24 -vsync passthrough -f null -`;
    const began = performance.now();
    const processes = Array.from({ length: availableParallelism() }, () =>
      spawn('ffmpeg', [...input, ...output.split(' ')]),
    );
    for (const [status] of await Promise.all(processes.map((child) => once(child, 'exit'))))
      if (status !== 0) throw new Error('ffmpeg failed');
    return (performance.now() - began) / 1000;
  };
  return (availableParallelism() * loops * CAMERA.frames) / ((await timed(loops)) - (await timed(0)));
}

await runTool(async (args) => {
  const { values } = parseArgs({
    args,
    options: {
      device: { type: 'string' },
      streams: { type: 'string', default: '4' },
      seconds: { type: 'string', default: '10' },
      containers: { type: 'string', default: 'flv' },
      transports: { type: 'string', default: 'socket' },
      ffmpeg: { type: 'boolean', default: false },
      help: { type: 'boolean' },
    },
  });
  if (values.help) throw new Error(USAGE);
  const device = deviceChoice(values.device) ?? 'cpu';
  const seconds = positiveNumber('seconds', values.seconds);
  const counts = values.streams
    .split(',')
    .map((text) => count('streams', text))
    .sort((a, b) => a - b);
  const runs = selection('containers', values.containers, CONTAINERS).flatMap((container) =>
    selection('transports', values.transports, ['socket', 'shared'] as const).map((transport) => ({
      container,
      transport,
    })),
  );
  const nodes = [{ id: 'camera', op: 'inputs.video', args: SIZE }];
  const spec: Spec = {
    name: 'live',
    batch_size: BATCH_SIZE,
    device,
    nodes,
    outputs: [{ name: 'out', from: 'camera' }],
  };

  const isRight = await Server.with(device, async (server) => {
    console.log(`On ${(await server.gpuName()) ?? `${availableParallelism()} cores`}`);
    const url = `${server.origin}/v1/pipelines/live/stream`;
    const common = {
      url,
      ...scheduleOf(counts, seconds),
      isPaced: !values.ffmpeg,
      frameBytes: FRAME_BYTES,
      batchSize: BATCH_SIZE,
    };
    const checksums = await checksumsOf(server);
    await server.put(spec);
    let wrongInAll = 0;
    for (const { container, transport } of runs) {
      const job = { ...common, checksums, container, transport, clip: cameraClip(container) };
      const { reports, cpuSeconds } = await runCameras(server, job);
      const [checked, wrong] = [sum(reports.map((each) => each.checked)), sum(reports.map((each) => each.wrong))];
      console.log(`${container} by ${transport}: ${wrong} frames wrong of ${checked} checked`);
      console.log(`  first frames: ${quantilesOf(reports.map((each) => each.firstMilliseconds))}`);
      for (const [stage, streams] of counts.entries()) {
        const times = reports.flatMap(({ milliseconds }) => milliseconds[stage] ?? []);
        const answered = times.filter(Number.isFinite).length;
        const figures = [
          values.ffmpeg ? rateOf(answered / seconds) : quantilesOf(times),
          `${times.length - answered} of ${times.length} frames not answered`,
          `${((cpuSeconds[stage] ?? NaN) / seconds).toFixed(1)} cores for the server`,
        ];
        console.log(`  ${streams} streams: ${figures.join('; ')}`);
      }
      wrongInAll += wrong;
    }
    console.log(`Frames decoded: ${JSON.stringify((await server.stats(spec)).live?.decoded_frames)}`);
    return wrongInAll === 0;
  });
  for (const filter of values.ffmpeg ? ['bicubic', 'bilinear', 'fast_bilinear'] : []) {
    console.log(`FFmpeg, ${filter}: ${rateOf(await ffmpegRate(filter, Math.ceil(seconds)))}`);
  }
  return isRight;
});
