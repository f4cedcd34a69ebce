import type { Batch, Pipeline } from '#client';
import type { Job } from './from-files.js';
import { type Answer, samplesOf } from './results.js';

export const readersOf = ({ nodes }: Pipeline) => nodes.map(({ op }) => op).filter((op) => op.startsWith('readers.'));

/** Makes of each key a path that stays within a folder. One that comes again, as from a list file, gets a number. */
function namer(): (key: string) => string {
  const taken = new Set<string>();
  return (key) => {
    const steps = key.split('/').filter((step) => step !== '' && step !== '.');
    const path = steps.map((step) => (step === '..' ? '__' : step)).join('/') || '_';
    let name = path;
    for (let repeat = 2; taken.has(name); repeat++) name = `${path}~${repeat}`;
    taken.add(name);
    return name;
  };
}

/** For a pipeline without inputs: an epoch of its readers, or without any, one batch. */
export async function* runPipeline({ client, pipeline, signal, seed }: Job): AsyncGenerator<Answer> {
  const nameOf = namer();
  const batches: AsyncIterable<Batch> | Batch[] =
    readersOf(pipeline).length > 0
      ? client.read(pipeline.name, { epochs: 1, last_batch: 'partial', signal, retry_seconds: 10 })
      : [await client.run(pipeline.name, {}, { seed, signal })];
  for await (const batch of batches) {
    const results = samplesOf(batch).map((tensors, at) => {
      const key = batch.keys?.[at] ?? String(at);
      return { key, name: nameOf(key), tensors };
    });
    const faults = batch.errors.map(({ index, key = String(index), code, detail }) => ({ code, detail, file: key }));
    yield { results, faults };
  }
}
