import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cpuCount } from '#src/settings/system-limits.js';
import { runDali } from '../benchmark/dali.js';
import { benchFile } from '../support/python.js';
import type { Spec } from '../support/spec.js';
import type { Settings } from './settings.js';

interface Job {
  spec: Spec;
  /** Its first batch is the output. */
  reference_spec: Spec;
  seconds: number;
}

export function runDaliReader(script: string, job: Job, { device, daliPython }: Settings, folder: string) {
  const file = join(folder, 'dali-job.json');
  const host = { gpu: device === 'gpu', cores: cpuCount(), output_file: join(folder, 'dali-output') };
  writeFileSync(file, JSON.stringify({ ...job, ...host }));
  const { output, ...rates } = runDali(daliPython, [benchFile(`dali/${script}`), file]);
  if (!output) throw new Error('DALI gave no output');
  return { ...rates, output };
}
