import type { Stats } from '#client';
import { percent } from './layout.js';

type Stage = Stats['stages'][number];

function remedyFor({ op, device }: Stage, planDevice: string): string {
  if (op === 'upload') return 'Send encoded files or uint8 rather than floats, or pass inputs through shared memory.';
  if (op === 'download' || op === 'output') {
    return 'Make the output smaller, as float16 or uint8, or take it on the GPU through CUDA IPC.';
  }
  if (device === 'gpu') return 'Crop or shrink the samples before that step, or add a GPU or a replica.';
  const hardware =
    planDevice === 'cpu'
      ? 'use a GPU, more cores or more replicas'
      : 'give the server more cores, since that step runs on the CPU';
  if (op.startsWith('decoders.image')) return `Store smaller images, set "reduce_to" on the decoder, or ${hardware}.`;
  return `Crop or shrink the samples before that step, or ${hardware}.`;
}

function inEngine({ stages }: Stats, planDevice: string): string {
  const total = stages.reduce((sum, { seconds }) => sum + seconds, 0);
  const [slowest] = stages.toSorted((a, b) => b.seconds - a.seconds);
  if (!slowest || total === 0) return 'No step has finished yet.';
  const step = slowest.nodes.length > 0 ? `${slowest.op} (${slowest.nodes.join(', ')})` : slowest.op;
  return `${percent(slowest.seconds / total)} of its time goes to ${step}. ${remedyFor(slowest, planDevice)}`;
}

function ofProducer(stats: Stats, planDevice: string): string {
  const { reader, seconds } = stats;
  if (!reader) {
    return (
      `The clients are the bottleneck: the engine has had no call for ${percent(seconds.idle / (seconds.idle + seconds.busy))} ` +
      'of the time since the pipeline was stored. For more throughput, keep more calls in flight or send larger batches. ' +
      `For a quicker call: ${inEngine(stats, planDevice)}`
    );
  }
  const { cpu, gpu } = reader.decoded_frames;
  if (cpu + gpu === 0) {
    return 'Reading is the bottleneck: the engine waits for samples. Use faster storage, or raise prefetch_queue_depth.';
  }
  const remedy = cpu > gpu ? 'Use a GPU with NVDEC ("headrace doctor" tests it) or more cores' : 'Add a GPU';
  return (
    `Decoding video is the bottleneck, and the CPU decodes ${percent(cpu / (cpu + gpu))} of the frames. ` +
    `${remedy}, or encode the videos smaller and with more key frames.`
  );
}

/** What holds a pipeline back, and what to do about it. */
export function adviceFor(stats: Stats, planDevice: string): string {
  switch (stats.bottleneck) {
    case 'none':
      return 'It has not run since it was stored. Ask again while it is under load.';
    case 'consumer':
      return (
        'The consumer is the bottleneck: batches are ready before it takes them, so a faster pipeline would not help. ' +
        'Speed up the consumer, or have it receive in the background.'
      );
    case 'producer':
      return ofProducer(stats, planDevice);
    case 'engine':
      return `The engine is the bottleneck. ${inEngine(stats, planDevice)}`;
  }
}
