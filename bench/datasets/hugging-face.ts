import { join } from 'node:path';
import { z } from 'zod';
import { benchFile, runPython } from '../support/python.js';
import { warmPageCache } from './page-cache.js';

const OFFLINE = {
  HF_HUB_OFFLINE: '1',
  HF_DATASETS_OFFLINE: '1',
  HF_HUB_DISABLE_TELEMETRY: '1',
  HF_DATASETS_DISABLE_PROGRESS_BARS: '1',
  AWS_EC2_METADATA_DISABLED: 'true',
};

/** How it is iterated, and how many shards feed its buffer at once. The first is what a user gets by default. */
const TUNINGS = [
  ['rows', 10],
  ['rows', 1],
  ['batches', 1],
  ['arrow', 10],
  ['arrow', 1],
] as const;

const resultSchema = z.object({
  version: z.string(),
  rate: z.number(),
  peak_mib: z.number(),
  exactly_once: z.boolean(),
});

interface Job {
  shardFolder: string;
  rows: number;
  batchSize: number;
  shuffleBuffer: number;
}

/** An epoch in a fresh process for each tuning. Its clock starts after the imports and `load_dataset`. */
export function measureHuggingFace(python: string, scratch: string, job: Job) {
  const script = benchFile('datasets/stream_hugging_face.py');
  const env = { ...OFFLINE, HF_HOME: join(scratch, 'hugging-face') };
  return TUNINGS.map(([style, shards]) => {
    warmPageCache(job.shardFolder);
    const args = [script, job.shardFolder, job.rows, job.batchSize, job.shuffleBuffer, style, shards].map(String);
    return {
      tuning: `${style}, max_buffer_input_shards=${shards}`,
      ...resultSchema.parse(runPython(python, args, env)),
    };
  });
}
