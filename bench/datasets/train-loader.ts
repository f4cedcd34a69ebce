// The Python client's loader for PyTorch, against DALIGenericIterator.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { atLeast, atMost, type Finding } from '../support/findings.js';
import { benchFile, runPythonAside, withClient } from '../support/python.js';
import type { Server } from '../support/server.js';
import type { Spec } from '../support/spec.js';
import type { Settings } from './settings.js';
import { Tally } from './tally.js';
import type { Consumer } from './train.js';
import { idOf, labelOf } from './train-data.js';
import { checkPixels } from './train-pixels.js';

const TIMES_DALI = 2.5;

const keys = z.array(z.string());
const batchSchema = z.object({ keys, dtype: z.enum(['float16', 'float32']), shape: z.array(z.int()) });
const runSchema = z.object({
  seconds: z.number(),
  cores: z.number(),
  transport: z.string(),
  torch: z.string(),
  epochs: z.array(z.object({ keys, labels: z.array(z.int()) })),
});

async function runLoader(server: Server, spec: Spec, settings: Settings, mode: string, ...args: (string | number)[]) {
  await server.put(spec);
  const words = [mode, server.origin, spec.name, settings.device === 'gpu' ? 'cuda' : 'cpu', ...args.map(String)];
  const result = await runPythonAside(
    settings.torchPython,
    [benchFile('datasets/measure_loader.py'), ...words],
    withClient,
  );
  await server.destroy(spec);
  return result;
}

async function timeLoader(server: Server, spec: Spec, settings: Settings, prefetch: number, transport: string) {
  const run = runSchema.parse(await runLoader(server, spec, settings, 'rate', prefetch, transport, settings.seconds));
  const tally = new Tally(settings.files);
  let [samples, faults] = [0, 0];
  for (const [epoch, { keys, labels }] of run.epochs.entries()) {
    tally.add(epoch, keys.map(idOf));
    samples += keys.length;
    faults += keys.filter((key, index) => labels[index] !== labelOf(idOf(key))).length;
  }
  return { ...run, rate: samples / run.seconds, faults: faults + tally.faults(run.epochs.length) };
}

export const pythonLoader: Consumer = {
  daliScript: 'measure_iterator.py',

  async compareRates(server, spec, settings, daliRate) {
    const tunings = [
      ...settings.depths.map((each) => ({ ...each, transport: 'auto' })),
      ...['shared', 'socket'].map((transport) => ({ depth: 2, slots: 4, transport })),
    ];
    const findings: Finding[] = [];
    let [best, faults] = [0, 0];
    for (const { depth, slots, transport } of tunings) {
      const run = await timeLoader(server, { ...spec, prefetch_queue_depth: depth }, settings, slots, transport);
      const notes = `PyTorch ${run.torch}; ${run.cores.toFixed(1)} cores in Python; ${(run.rate / daliRate).toFixed(2)}× DALI`;
      findings.push({
        what: `${run.transport} depth=${depth} prefetch=${slots} (${notes}), images/s`,
        value: run.rate,
      });
      best = Math.max(best, run.rate);
      faults += run.faults;
    }
    const [what, value] = ['one loader at its best, times DALIGenericIterator at its best', best / daliRate];
    return [
      ...findings,
      settings.device === 'gpu' ? atLeast(what, value, TIMES_DALI) : { what, value },
      atMost('keys missed or repeated in an epoch, and wrong labels', faults, 0),
    ];
  },

  async checkBatch(server, spec, settings, daliSample, folder) {
    const file = join(folder, 'loader-output');
    const { keys, ...form } = batchSchema.parse(await runLoader(server, spec, settings, 'batch', file));
    return checkPixels(spec, { ...form, data: readFileSync(file) }, keys, daliSample);
  },
};
