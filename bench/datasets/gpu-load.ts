import { setTimeout as sleep } from 'node:timers/promises';
import type { Finding } from '../support/findings.js';
import type { Server } from '../support/server.js';
import type { Spec } from '../support/spec.js';

const PERIOD_MS = 200;

/** The first GPU's utilization, from 0 to 1. */
export interface Load {
  seconds: number;
  decoders: number;
  compute: number;
}

/** Samples the stats until `work` ends. `loadsIn` gives a period's samples, timed from its start; none without a GPU. */
export async function watchLoad<T>(server: Server, spec: Spec, work: Promise<T>) {
  const samples: Load[] = [];
  const ended = Promise.allSettled([work]);
  while (!(await Promise.race([ended, sleep(PERIOD_MS)]))) {
    const [gpu] = (await server.stats(spec)).gpus;
    if (gpu) samples.push({ seconds: Date.now() / 1000, decoders: gpu.decoders, compute: gpu.compute });
  }
  const loadsIn = (beganUnixSeconds: number, length: number) =>
    samples
      .map((sample) => ({ ...sample, seconds: sample.seconds - beganUnixSeconds }))
      .filter(({ seconds }) => seconds >= 0 && seconds <= length);
  return { result: await work, loadsIn };
}

export function describeLoad(samples: Load[]): Finding {
  const what = '  per cent busy by NVML, mean (least to most)';
  if (samples.length === 0) return { what, value: 'no samples' };
  const parts = (['decoders', 'compute'] as const).map((part) => {
    const values = samples.map((sample) => Math.round(100 * sample[part]));
    const mean = values.reduce((sum, value) => sum + value) / values.length;
    return `${part} ${mean.toFixed(0)} (${Math.min(...values)} to ${Math.max(...values)})`;
  });
  return { what, value: parts.join(', '), samples };
}
