// Streams that stay open throughout, so that what one of them gathers shows. Half are fetched from a source that keeps
// hanging up, and half are one endless MP4 that the client sends. All change size again and again.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { WebSocket } from 'ws';
import { madeClip } from '../live/clips.js';
import { atLeast, atMost, type Finding, under } from '../support/findings.js';
import { parseFrame } from '../support/frames.js';
import { Server } from '../support/server.js';
import type { Spec } from '../support/spec.js';
import type { LocalEngine } from '../transports/engine.js';
import { gpuBytesOf, type Outcome, poolBytesOf } from './parts.js';
import { growthOf } from './rounds.js';

const MIB = 2 ** 20;
const STREAMS = 16;
const SIZES = ['64x48', '96x64'];
const CLIP_FRAMES = 500;
const [READINGS, WARM_UP_READINGS] = [50, 10];

function clipsIn(extension: string, options: string): Buffer {
  const clips = SIZES.map((size) => {
    const args = `-f lavfi -i testsrc2=s=${size}:r=30 -frames:v ${CLIP_FRAMES} -c:v libx264 -crf 40 -g 25 ${options}`;
    return readFileSync(madeClip(`soak-${size}.${extension}`, args));
  });
  return Buffer.concat(clips);
}

export async function soakLive({ device }: Pick<LocalEngine, 'device'>, frames: number): Promise<Outcome> {
  const transport = clipsIn('ts', '-f mpegts');
  const fragments = clipsIn('mp4', '-movflags frag_keyframe+empty_moov');
  const camera = createServer((_request, response) =>
    response.write(Buffer.concat([transport, transport, transport]), () => response.end(transport)),
  );
  await once(camera.listen(0, '127.0.0.1'), 'listening');
  const source = `http://127.0.0.1:${(camera.address() as AddressInfo).port}`;
  const nodes = [
    { id: 'camera', op: 'inputs.video' },
    { id: 'small', op: 'resize', inputs: ['camera'], args: { resize_x: 8 } },
  ];
  const spec: Spec = { name: 'live', batch_size: 32, device, nodes, outputs: [{ name: 'out', from: 'small' }] };

  async function soak(server: Server): Promise<Outcome> {
    await server.put(spec);
    const seen = { frames: 0, changes: 0, faults: [] as string[] };
    // A pool's size follows the most samples that ever waited, which is chance. Twice the streams in the warm-up settle it.
    const sockets = Array.from({ length: 2 * STREAMS }, (_, index) => {
      const query = index % 2 ? `?late=wait&source=${source}` : '';
      const socket = new WebSocket(`${server.origin.replace('http', 'ws')}/v1/pipelines/live/stream${query}`);
      const stream = { owed: 0, height: 0 };
      const send = () => {
        for (; !query && stream.owed <= CLIP_FRAMES; stream.owed += SIZES.length * CLIP_FRAMES) socket.send(fragments);
      };
      socket.on('open', send).on('message', (message: Buffer, isBinary) => {
        if (!isBinary) return void seen.faults.push(message.toString());
        const { tensors, metadata } = parseFrame(message);
        const [count = 0, , height = 0] = tensors.get('out')?.shape ?? [];
        if (metadata.skipped !== '0' || metadata.dropped !== '0') seen.faults.push(JSON.stringify(metadata));
        seen.frames += count;
        seen.changes += Number(height !== stream.height);
        [stream.owed, stream.height] = [stream.owed - count, height];
        send();
      });
      return socket.on('close', (code) => seen.faults.push(`a stream closed with ${code}`));
    });
    const keepOnly = (count: number) => {
      for (const socket of sockets.splice(count)) socket.removeAllListeners('close').terminate();
    };

    const began = performance.now();
    const readings = [];
    for (let reading = 1; reading <= READINGS && seen.faults.length === 0; reading++) {
      while (seen.frames < (frames * reading) / READINGS && seen.faults.length < 1) await sleep(20);
      const memory = await server.memory();
      const now = { rssBytes: server.rssBytes(), poolBytes: poolBytesOf(memory), gpuBytes: gpuBytesOf(memory) };
      readings.push({ iterations: seen.frames, ...now, descriptors: server.descriptors() });
      console.error(`  ${JSON.stringify(readings.at(-1))}`);
      if (reading === WARM_UP_READINGS) keepOnly(STREAMS);
    }
    const seconds = (performance.now() - began) / 1000;
    const { live } = await server.stats(spec);
    keepOnly(0);
    await server.destroy(spec);
    await server.release();

    // A source that is between connections has no socket and no decoder, so each half's peak counts.
    const warm = readings.slice(WARM_UP_READINGS);
    const peakGrowth = (name: 'gpuBytes' | 'descriptors') => {
      const [early, late] = [warm.slice(0, warm.length / 2), warm.slice(warm.length / 2)];
      return Math.max(...late.map((each) => each[name])) - Math.max(...early.map((each) => each[name]));
    };
    const { poolGrowth } = growthOf(readings.slice(WARM_UP_READINGS - 1));
    const { rssGrowth, rssSlope } = growthOf(warm);
    const findings: Finding[] = [
      atLeast('frames', seen.frames, frames),
      { what: 'seconds', value: seconds },
      atLeast('reconnects', live?.reconnects ?? 0, 1),
      atLeast('changes of size', seen.changes, 2 * STREAMS + 1),
      {
        ...atMost('errors and frames left out', seen.faults.length, 0),
        samples: seen.faults.map((fault) => ({ fault })),
      },
      atMost('pool growth after warm-up, bytes', poolGrowth, 0),
      { what: 'RSS growth after warm-up, MiB', value: rssGrowth / MIB },
      under('RSS slope after warm-up, bytes a frame', rssSlope, 4),
      atMost("growth of the descriptors' peak", peakGrowth('descriptors'), STREAMS / 2),
      ...(device === 'gpu'
        ? [
            atMost('frames decoded on the CPU', live?.decoded_frames.cpu ?? NaN, 0),
            atMost("growth of the peak of the driver's GPU memory, MiB", peakGrowth('gpuBytes') / MIB, 0),
          ]
        : []),
      atMost('pools after release, bytes', poolBytesOf(await server.memory()), 0),
    ];
    return { findings, readings };
  }
  return Server.with(device, soak, source).finally(() => camera.close().closeAllConnections());
}
