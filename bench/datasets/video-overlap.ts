import { writeFileSync } from 'node:fs';
import { z } from 'zod';
import { atLeast, type Finding, orFailure, under } from '../support/findings.js';
import { benchFile, runPythonAside, withClient } from '../support/python.js';
import { Server } from '../support/server.js';
import type { Spec } from '../support/spec.js';
import type { Case } from './case.js';
import { describeLoad, watchLoad } from './gpu-load.js';
import { plotLoad } from './load-plot.js';
import { warmPageCache } from './page-cache.js';
import type { Settings } from './settings.js';
import { SEQUENCE_FRAMES, videoWorkload } from './video-data.js';
import { timeVideoStream } from './video-stream.js';

const PER_CENT_OF_PEAK = 70;
/** A little faster, so that neither the calibration's error nor the waits allowed leave it short. */
const AIMED_PER_CENT = 72;
const TRAINING_SECONDS = 12;

const runSchema = z.object({
  began_unix_seconds: z.number(),
  batches: z.int(),
  steps: z.int(),
  clips_a_step: z.int(),
  waiting_seconds: z.number(),
  training_seconds: z.number(),
  longest_wait_seconds: z.number(),
  torch: z.string(),
});

async function runTrainer(server: Server, spec: Spec, count: number, secondsABatch: number, settings: Settings) {
  const args = [
    benchFile('datasets/train_on_video.py'),
    server.origin,
    spec.name,
    settings.device === 'gpu' ? 'cuda' : 'cpu',
    `${count}`,
    `${secondsABatch}`,
    `${Math.max(TRAINING_SECONDS, settings.seconds)}`,
  ];
  return runSchema.parse(await runPythonAside(settings.torchPython, args, withClient));
}

async function trainBeside(server: Server, spec: Spec, slots: number, peak: number, settings: Settings) {
  const batchFrames = spec.batch_size * SEQUENCE_FRAMES;
  const training = runTrainer(server, spec, slots, batchFrames / ((peak * AIMED_PER_CENT) / 100), settings);
  const { result: run, loadsIn } = await watchLoad(server, spec, training);
  const seconds = run.waiting_seconds + run.training_seconds;
  const [rate, loads] = [(run.batches * batchFrames) / seconds, loadsIn(run.began_unix_seconds, seconds)];
  const plot = async (file: string): Promise<Finding[]> => {
    const title = `${await server.gpuName()}: utilization while PyTorch trains at ${rate.toFixed(0)} frames/s`;
    writeFileSync(file, plotLoad(title, loads));
    return [{ what: 'plot', value: file }];
  };
  const file = settings.plot;
  return [
    { what: `PyTorch ${run.torch}, over ${run.batches} batches, frames/s`, value: rate },
    { what: `  training steps on each batch, of ${run.clips_a_step} sequences each`, value: run.steps / run.batches },
    describeLoad(loads),
    atLeast('per cent of our peak rate', (100 * rate) / peak, PER_CENT_OF_PEAK),
    under('per cent of its time that it waited for data', (100 * run.waiting_seconds) / seconds, 2),
    { what: '  the longest wait, ms', value: 1000 * run.longest_wait_seconds },
    ...(file ? await orFailure('the plot', () => plot(file)) : []),
  ];
}

/** Uses the first of the depths. */
export const videoOverlap: Case = (settings, folder) => {
  const { spec, root } = videoWorkload(settings, folder);
  const [depth] = settings.depths;
  if (!depth) throw new Error('there is no depth');
  warmPageCache(root);
  const measure = async (server: Server) => {
    const peak = await timeVideoStream(server, spec, depth, settings);
    const training = await orFailure('training', () => trainBeside(server, spec, depth.slots, peak.rate, settings));
    return [...peak.findings, ...training];
  };
  return Server.with(settings.device, measure, folder);
};
