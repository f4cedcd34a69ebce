// Hard links to one clip. A link's number is its name and its label.
import { copyFileSync, existsSync, linkSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { benchFile } from '../support/python.js';
import { type Spec, specSchema } from '../support/spec.js';
import type { Batch } from '../transports/reader-stream.js';
import type { Settings } from './settings.js';
import { slotsFor } from './train-streams.js';

/** As in the workload. */
export const SEQUENCE_FRAMES = 17;
/** The padded frames, and room for a label and for alignment. */
const SEQUENCE_BYTES = SEQUENCE_FRAMES * 256 * 256 * 3 + 1024;
/** DALI's CPU reader holds several batches at full size in each pipeline, and 32 sequences of 720p take 1.5 GB. */
const CPU_BATCH_SIZE = 4;

export const videoSlots = (spec: Spec, settings: Settings) => slotsFor(spec, settings, SEQUENCE_BYTES);

export function withReaderArguments(spec: Spec, args: Record<string, unknown>): Spec {
  const nodes = spec.nodes.map((node) =>
    node.op.includes('readers.') ? { ...node, args: { ...node.args, ...args } } : node,
  );
  return { ...spec, nodes };
}

function writeList({ clip, clips }: Settings, root: string): string {
  const [original, list] = [join(root, 'clip'), join(root, 'clips.txt')];
  if (existsSync(list)) return list;
  mkdirSync(root, { recursive: true });
  copyFileSync(clip, original);
  const links = Array.from({ length: clips }, (_, label) => join(root, `${label}.mp4`));
  for (const link of links) linkSync(original, link);
  writeFileSync(list, links.map((link, label) => `${link} ${label}\n`).join(''));
  return list;
}

/** The workload, over links that it makes in `root`. */
export function videoWorkload(settings: Settings, folder: string): { spec: Spec; root: string } {
  const root = join(folder, 'clips');
  const workload = specSchema.parse(JSON.parse(readFileSync(benchFile('workloads/readers/video.json'), 'utf8')));
  const batch_size = settings.device === 'gpu' ? workload.batch_size : CPU_BATCH_SIZE;
  return { root, spec: withReaderArguments({ ...workload, batch_size }, { file_list: writeList(settings, root) }) };
}

export function parseKey(key: string): { clip: number; sequence: number } {
  const [, clip, firstFrame] = /(\d+)\.mp4#(\d+)$/.exec(key) ?? [];
  return { clip: Number(clip), sequence: Number(firstFrame) / SEQUENCE_FRAMES };
}

export function countWrongLabels(batch: Batch): number {
  const labels = new Int32Array(new Uint8Array(batch.tensor('labels').data).buffer);
  return batch.keys.filter((key, index) => labels[index] !== parseKey(key).clip).length;
}
