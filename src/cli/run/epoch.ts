import { hash } from 'node:crypto';
import { relative, resolve } from 'node:path';
import picomatch from 'picomatch';
import type { Batch, Pipeline, ReadOptions, SampleError } from '#client';
import { decodeFrame } from '../../frames/frame.js';
import type { Fault } from '../failure.js';
import type { Job } from './calls.js';
import { type Answer, type Result, samplesOf, type Tensors } from './results.js';
import { SlotStream } from './slot-stream.js';
import { ReaderStamps } from './stamps.js';

const SLOTS = 3;
const FIRST_SLOT_BYTES = 2 ** 22;

export const readersOf = ({ nodes }: Pipeline) => nodes.map(({ op }) => op).filter((op) => op.includes('readers.'));

/** Tells whether the pipeline's readers of shard files may name a file, if their paths start at `root`. */
export function shardsReadBy({ nodes }: Pipeline, root: string): (file: string) => boolean {
  const paths = nodes.flatMap(({ op, args }) => (op.includes('readers.') ? [args?.paths, args?.path].flat() : []));
  // Picomatch does not know ranges of numbers.
  const globs = paths.flatMap((path) => (typeof path === 'string' ? path.replace(/\{\d+\.\.\d+\}/g, '*') : []));
  const matches = picomatch(globs.map((glob) => relative(root, resolve(root, glob)) || '*'));
  return (file) => matches(relative(root, file));
}

/** Which part of the epoch to read, and from where. */
export type Part = Pick<ReadOptions, 'shard_id' | 'num_shards' | 'listing' | 'checkpoint'>;

export interface ReadBatch {
  /** Good and bad ones, as they were read. The tensors last until the next batch is asked for. */
  samples: (Result | Fault)[];
  checkpoint: string | undefined;
}

export function answerOf(samples: ReadBatch['samples']): Answer {
  return { results: samples.filter((each) => 'tensors' in each), faults: samples.filter((each) => 'code' in each) };
}

function batchOf(
  { plan }: Pipeline,
  all: Tensors,
  keys: string[],
  errors: SampleError[] = [],
  checkpoint?: string,
): ReadBatch {
  const samples: ReadBatch['samples'] = samplesOf(plan.outputs, all, keys.length).map((tensors, at) => {
    const key = keys[at] as string;
    return { key, name: key, tensors };
  });
  for (const { index, key = String(index), code, detail } of errors)
    samples.splice(index, 0, { code, detail, file: key });
  return { samples, checkpoint };
}

function batchOfFrame(pipeline: Pipeline, { bytes, size, keys, errors, checkpoint }: Batch): ReadBatch {
  const numbers = Array.from({ length: size }, (_, at) => String(at));
  return batchOf(pipeline, decodeFrame(bytes).tensors, keys ?? numbers, errors, checkpoint);
}

/** Reads through shared memory for as long as that works, and otherwise goes on from there with the client. */
export async function* readEpoch({ client, server, pipeline, signal }: Job, part: Part): AsyncGenerator<ReadBatch> {
  const { checkpoint: first, ...query }: ReadOptions = { ...part, epochs: 1, last_batch: 'partial' };
  let checkpoint = first;
  const given = Object.entries(query).filter(([, value]) => value !== undefined);
  const target = `${pipeline.name}/stream?${new URLSearchParams(given as [string, string][]).toString()}`;
  for (let bytes = FIRST_SLOT_BYTES; bytes > 0;) {
    const stream = await SlotStream.open(server, target, { outputs: { count: SLOTS, bytes } }, signal);
    if (!stream) break;
    try {
      if (checkpoint !== undefined) stream.send({ type: 'resume', checkpoint });
      stream.send({ type: 'credit', batches: Number.MAX_SAFE_INTEGER });
      let message = await stream.receive();
      for (; message?.type === 'result'; message = await stream.receive()) {
        ({ checkpoint } = message);
        yield batchOf(pipeline, stream.tensorsOf(message), message.keys ?? [], message.errors, checkpoint);
        stream.release([message.output ?? 0]);
      }
      if (message?.type === 'end') return;
      bytes = Math.ceil(1.25 * (message?.needed_bytes ?? 0));
    } finally {
      stream.close();
    }
  }
  for await (const batch of client.read(pipeline.name, { ...query, checkpoint, signal, retry_seconds: 10 }))
    yield batchOfFrame(pipeline, batch);
}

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

/** Of a result's files, and of the readers' later outputs, such as labels, which show a list that has been edited. */
async function stamper(job: Job, part: Part): Promise<(result: Result) => string> {
  const { nodes, outputs } = job.pipeline;
  const readers = nodes.filter(({ op }) => op.includes('readers.'));
  const stampOfFile = readers.length > 0 ? await new ReaderStamps(job, part).byKey() : undefined;
  const labels = outputs.filter(({ from }) =>
    readers.some(({ id }) => from.startsWith(`${id}:`) && from !== `${id}:0`),
  );
  return ({ key, tensors }) =>
    [stampOfFile?.(key), ...labels.map(({ name }) => hash('sha1', tensors.get(name)?.data ?? ''))].join();
}

/** For a pipeline without inputs: an epoch of its readers, or without any, one batch. */
export async function* runPipeline(job: Job, isStamped: boolean): AsyncGenerator<Answer> {
  const { client, pipeline, signal, seed, each } = job;
  const part = { listing: pipeline.dataset?.listing };
  // Before the files are read, so that a change meanwhile shows at the next run.
  const [nameOf, stampOf] = [namer(), isStamped ? await stamper(job, part) : undefined];
  const batches: AsyncIterable<ReadBatch> | ReadBatch[] =
    readersOf(pipeline).length > 0
      ? readEpoch(job, part)
      : [batchOfFrame(pipeline, await client.run(pipeline.name, {}, { ...each, seed, signal }))];
  for await (const { samples } of batches) {
    const { results, faults } = answerOf(samples);
    const named = results.map((result) => ({ ...result, name: nameOf(result.key), stamp: stampOf?.(result) }));
    yield { results: named, faults };
  }
}
