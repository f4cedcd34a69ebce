import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { z } from 'zod';
import { cpuCount } from '#src/settings/system-limits.js';
import { benchFile, runPython } from '../support/python.js';
import type { Device } from '../support/spec.js';
import type { Tensor } from '../support/tensors.js';
import { samplesOf, type Workload } from './workloads.js';

const SCRIPT = benchFile('dali/measure.py');

const lineSchema = z.object({
  workload: z.string(),
  best: z.number(),
  tried: z.record(z.string(), z.number()),
  output: z
    .object({ file: z.string(), dtype: z.enum(['uint8', 'float16', 'float32']), shape: z.array(z.number()) })
    .optional(),
});

export interface DaliResult {
  best: number;
  tried: Record<string, number>;
  output?: Tensor;
}

export interface Dali {
  python: string;
  version: string;
  /** Another script, called as `SCRIPT cpu|gpu WORKLOAD`, that prints a line with `workload`, `best` and `tried`. */
  script?: string;
}

/** Undefined if no Python was named and `python3` lacks DALI. */
export function findDali(named: string | undefined, script: string | undefined): Dali | undefined {
  const python = named ?? 'python3';
  const found = spawnSync(python, ['-c', 'from nvidia import dali; print(dali.__version__)'], { encoding: 'utf8' });
  if (found.status === 0) return { python, version: found.stdout.trim(), script };
  if (named ?? script) throw new Error(`${python} cannot import DALI: ${found.error?.message ?? found.stderr}`);
  return undefined;
}

/** Writes our very inputs to `folder`, so that the outputs can be compared. */
function writeJob(folder: string, workload: Workload, device: Device, seconds: number): string {
  const samples = samplesOf(workload).map(({ data, shape }, index) => {
    const file = join(folder, `sample-${index}`);
    writeFileSync(file, data);
    return { file, shape };
  });
  const { name, spec, measure } = workload;
  const job = {
    workload: name,
    spec,
    measure,
    gpu: device === 'gpu',
    cores: cpuCount(),
    seconds,
    samples,
    output_file: join(folder, 'output'),
  };
  const file = join(folder, 'job.json');
  writeFileSync(file, JSON.stringify(job));
  return file;
}

/** Runs a script that prints its tunings and the best of them. */
export function runDali(python: string, args: string[]): DaliResult {
  const { best, tried, output } = lineSchema.parse(runPython(python, args));
  return {
    best,
    tried,
    output: output && { dtype: output.dtype, shape: output.shape, data: readFileSync(output.file) },
  };
}

export function measureDali(dali: Dali, workload: Workload, device: Device, seconds: number): DaliResult {
  const folder = mkdtempSync(join(tmpdir(), 'headrace-dali-'));
  try {
    const args = dali.script
      ? [dali.script, device, workload.name]
      : [SCRIPT, writeJob(folder, workload, device, seconds)];
    return runDali(dali.python, args);
  } finally {
    rmSync(folder, { recursive: true });
  }
}
