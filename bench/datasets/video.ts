import { atLeast, atMost, type Finding, orFailure } from '../support/findings.js';
import { Server } from '../support/server.js';
import type { Device, Spec } from '../support/spec.js';
import { difference, type Tensor } from '../support/tensors.js';
import { readBatches } from '../transports/reader-stream.js';
import type { Case } from './case.js';
import { runDaliReader } from './dali-reader.js';
import { warmPageCache } from './page-cache.js';
import type { Settings } from './settings.js';
import { SEQUENCE_FRAMES, videoSlots, videoWorkload, withReaderArguments } from './video-data.js';
import { timeVideoStream, videoSeconds } from './video-stream.js';

/** DALI may choose another colour matrix, so this only catches a wrong picture. */
const MEAN_LEVELS_OFF_DALI = 8;
const LEVELS_OFF_OUR_CPU = 2;

const unshuffled = (spec: Spec) => withReaderArguments(spec, { random_shuffle: false });

/** DALI has no `readers.video_resize` on the CPU. */
function forDaliOnCpu(spec: Spec): Spec {
  const nodes = spec.nodes.flatMap((node) => {
    if (node.op !== 'readers.video_resize') return [node];
    const { resize_longer, file_list_include_preceding_frame, ...args } = node.args ?? {};
    return [
      { id: 'full', op: 'experimental.readers.video', args },
      { id: node.id, op: 'resize', inputs: ['full'], args: { resize_longer } },
    ];
  });
  const outputs = [
    { name: 'out', from: 'padded' },
    { name: 'labels', from: 'full:1' },
  ];
  return { ...spec, nodes, outputs };
}

function firstUnshuffledBatch(spec: Spec, device: Device, settings: Settings, folder: string): Promise<Tensor> {
  const read = async (server: Server) => {
    await server.put(unshuffled(spec));
    // The CPU's reference comes as frames, since shared memory may be too small for the GPU's batch.
    const slots = device === 'gpu' ? videoSlots(spec, settings) : undefined;
    for await (const batch of readBatches(server.origin, spec, { credit: 1, slots })) return batch.tensor('out');
    throw new Error('the stream gave no batch');
  };
  return Server.with(device, read, folder);
}

function againstDaliRates(rate: number, tried: Record<string, number>, { device }: Settings): Finding[] {
  const theirs = Object.entries(tried).map(([tuning, sequences]) => ({
    what: `DALI ${tuning}, frames/s`,
    value: sequences * SEQUENCE_FRAMES,
  }));
  const rates = theirs.map(({ value }) => value);
  if (device === 'cpu') return [...theirs, atLeast('ours, times DALI at its best', rate / Math.max(...rates), 1.5)];
  const [one = NaN, seven = NaN] = rates;
  return [
    ...theirs,
    atLeast('ours, times one DALI pipeline', rate / one, 8),
    atLeast('ours, times seven at once', rate / seven, 1.5),
  ];
}

function againstDaliPixels(ours: Tensor, theirs: Tensor): Finding[] {
  const { mean, max } = difference(ours, theirs);
  return [
    atMost('unshuffled first batch with its padding, mean levels off DALI', mean, MEAN_LEVELS_OFF_DALI),
    { what: '  and the most', value: max },
  ];
}

function againstCpuPixels(ours: Tensor, onCpu: Tensor): Finding[] {
  const { mean, max } = difference(ours, onCpu);
  return [
    { what: 'unshuffled first batch with its padding, mean levels off our CPU', value: mean },
    atMost('  and the most', max, LEVELS_OFF_OUR_CPU),
  ];
}

export const video: Case = async (settings, folder) => {
  const { spec, root } = videoWorkload(settings, folder);
  const setUp = `${settings.clips} links, batches of ${spec.batch_size}, on the ${settings.device}`;
  const findings: Finding[] = [{ what: 'set-up', value: setUp }];
  let best = 0;
  for (const depth of settings.depths) {
    warmPageCache(root);
    const time = async (server: Server) => {
      const run = await timeVideoStream(server, spec, depth, settings);
      best = Math.max(best, run.rate);
      return run.findings;
    };
    findings.push(...(await orFailure('our stream', () => Server.with(settings.device, time, folder))));
  }

  let pixels: Promise<Tensor> | undefined;
  const ours = () => (pixels ??= firstUnshuffledBatch(spec, settings.device, settings, folder));
  const againstDali = async () => {
    const theirs = settings.device === 'gpu' ? spec : forDaliOnCpu(spec);
    const job = { spec: theirs, reference_spec: unshuffled(theirs), seconds: videoSeconds(settings) };
    warmPageCache(root);
    const { tried, output } = runDaliReader('measure_video.py', job, settings, folder);
    const pixelFindings = await orFailure("DALI's pixels", async () => againstDaliPixels(await ours(), output));
    return [...againstDaliRates(best, tried, settings), ...pixelFindings];
  };
  const againstCpu = async () =>
    againstCpuPixels(await ours(), await firstUnshuffledBatch(spec, 'cpu', settings, folder));
  findings.push(...(await orFailure('DALI', againstDali)));
  if (settings.device === 'gpu') findings.push(...(await orFailure("our CPU's pixels", againstCpu)));
  return findings;
};
