import { execFileSync } from 'node:child_process';
import { linkSync, mkdirSync, readdirSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { atMost, type Finding, orFailure } from '../support/findings.js';
import { Server } from '../support/server.js';
import type { Spec } from '../support/spec.js';
import { readBatches } from '../transports/reader-stream.js';
import { type Case, MIB, secondsSince, withIdleServer } from './case.js';
import type { Settings } from './settings.js';

const [CLIP_FRAMES, SEQUENCE_FRAMES, FOLDER_CLIPS] = [60, 17, 800];
const STREAMS = 8;
const ENCODING = `-v error -f lavfi -i testsrc=s=128x96:r=30 -frames:v ${CLIP_FRAMES} -c:v libx264 -g 12 -bf 2 -qp 4 -pix_fmt yuv420p`;

/** Every folder is a link to one folder of links to one small clip, so each name can be read. */
function writeClips(root: string, clips: number): void {
  const [clip, shared] = [join(root, 'clip.mp4'), join(root, 'shared')];
  mkdirSync(shared, { recursive: true });
  execFileSync('ffmpeg', [...ENCODING.split(' '), clip]);
  for (let index = 0; index < FOLDER_CLIPS; index++) linkSync(clip, join(shared, `${index}.mp4`));
  for (let index = 0; index < clips / FOLDER_CLIPS; index++) symlinkSync('shared', join(root, `d${index}`));
}

function specOver(root: string, clips: number): Spec {
  const file_list = join(root, `list-${clips}.txt`);
  const line = (id: number) => `d${Math.floor(id / FOLDER_CLIPS)}/${id % FOLDER_CLIPS}.mp4 ${id}\n`;
  writeFileSync(file_list, Array.from({ length: clips }, (_, id) => line(id)).join(''));
  const args = {
    file_list,
    sequence_length: SEQUENCE_FRAMES,
    resize_longer: 64,
    random_shuffle: true,
    initial_fill: 64,
  };
  return {
    name: 'small-clips',
    batch_size: 4,
    seed: 1,
    nodes: [{ id: 'clips', op: 'readers.video_resize', args }],
    outputs: [{ name: 'out', from: 'clips' }],
  };
}

async function poolBytes(server: Server, clips: number): Promise<Finding[]> {
  const byPurpose = new Map<string, number>();
  for (const { purpose, bytes } of (await server.memory()).owners) {
    byPurpose.set(purpose, (byPurpose.get(purpose) ?? 0) + bytes);
  }
  return [...byPurpose].map(([purpose, bytes]) => ({
    what: `  pool bytes for each file, "${purpose}"`,
    value: bytes / clips,
  }));
}

function startStreams(root: string, { smallClips, device }: Settings): Promise<Finding[]> {
  const spec = specOver(root, smallClips);
  const measure = async (server: Server, aboveIdle: (rssBytes: number) => number) => {
    const streams = Array.from({ length: STREAMS }, (_, shard_id) =>
      readBatches(server.origin, spec, { query: { shard_id, num_shards: STREAMS }, credit: 1 }),
    );
    try {
      const began = performance.now();
      await server.put(spec);
      const opened = [];
      for (const stream of streams) {
        if ((await stream.next()).done) throw new Error('a stream gave no batch');
        opened.push({ seconds: secondsSince(began), mib: aboveIdle(server.rssBytes()) });
      }
      return [
        atMost(`seconds from PUT to the first batch, ${smallClips} files`, opened[0]?.seconds ?? NaN, 5),
        { what: 'MiB above idle, one stream', value: opened[0]?.mib ?? NaN },
        atMost(`MiB above idle, ${STREAMS} streams`, opened.at(-1)?.mib ?? NaN, 256),
        { what: '  at the peak', value: aboveIdle(server.peakRssBytes()) },
      ];
    } finally {
      for (const stream of streams) await stream.return(undefined);
    }
  };
  return withIdleServer(root, measure, device);
}

/** The second server finds the pipeline and the index that the first one stored, and only checks each file. */
async function indexTwice(root: string, { indexedClips, device }: Settings): Promise<Finding[]> {
  const [spec, state] = [specOver(root, indexedClips), join(root, 'state')];
  const sequences = indexedClips * Math.floor(CLIP_FRAMES / SEQUENCE_FRAMES);
  const timeIndex = async (server: Server, what: string, began: number) => {
    const { samples } = await server.index(spec);
    return [{ what, value: secondsSince(began) }, atMost('  sequences miscounted', Math.abs(samples - sequences), 0)];
  };
  const fresh = async (server: Server) => {
    const began = performance.now();
    await server.put(spec);
    const timing = await timeIndex(server, `seconds to PUT and index ${indexedClips} files, all cached`, began);
    return [...timing, ...(await poolBytes(server, indexedClips))];
  };
  const findings = await Server.with(device, fresh, root, state);

  const indexes = join(state, 'indexes');
  const bytes = readdirSync(indexes).reduce((sum, name) => sum + statSync(join(indexes, name)).size, 0);
  findings.push({ what: `  MiB of index file (${bytes / indexedClips} bytes for each file)`, value: bytes / MIB });

  // A server may begin to check before it is ready, so its start is counted.
  const began = performance.now();
  const again = (server: Server) => timeIndex(server, 'seconds to restart the server and index them again', began);
  return [...findings, ...(await Server.with(device, again, root, state))];
}

export const videoStartup: Case = async (settings, folder) => {
  const root = join(folder, 'small-clips');
  writeClips(root, Math.max(settings.smallClips, settings.indexedClips));
  return [
    ...(await orFailure('starting', () => startStreams(root, settings))),
    ...(await orFailure('indexing', () => indexTwice(root, settings))),
  ];
};
