import { readFile } from 'node:fs/promises';
import {
  Batch,
  type BatchOptions,
  type Client,
  HeadraceError,
  type Pipeline,
  type Sample as Input,
  type SampleError,
  type Tensor as ClientTensor,
} from '#client';
import { encodeFrame } from '../../frames/frame.js';
import { decodeNpy, looksLikeNpy } from '../../frames/npy.js';
import { FrameError, type Tensor } from '../../frames/tensor.js';
import { Failure, type Fault, faultOf, unreadable } from '../failure.js';
import type { File, Sample } from './samples.js';

/** One sample's outputs, by their names. */
export type Tensors = Map<string, Tensor>;

export interface Result {
  key: string;
  /** The result's files are named after this. */
  name: string;
  tensors: Tensors;
}

export interface Answer {
  results: Result[];
  faults: Fault[];
}

const asBytes = ({ data, ...form }: ClientTensor): Tensor => ({
  ...form,
  data: new Uint8Array(data.buffer, data.byteOffset, data.byteLength),
});

export function samplesOf(batch: Batch): Tensors[] {
  const outputs = Object.keys(batch.outputs).map((name) => [name, batch.samples(name).map(asBytes)] as const);
  return Array.from(
    { length: batch.size },
    (_, at) => new Map(outputs.map(([name, all]) => [name, all[at] as Tensor])),
  );
}

const CALLS_IN_FLIGHT = 4;
const SAMPLES_A_CALL = 32;
/** The most bytes in a call's request, and in its response. A larger sample goes alone. */
const BYTES_A_CALL = 16 * 2 ** 20;
/** Refusals of a call whose samples may pass one by one. */
const OF_THE_BATCH = ['ragged_output', 'too_large', 'invalid_input', 'deadline_exceeded'];

export interface Job {
  client: Client;
  pipeline: Pipeline;
  signal: AbortSignal;
  batchSize?: number;
  seed?: number;
  /** For every call. */
  each?: BatchOptions;
}

type Loaded = Sample & { inputs: Input[] };

async function inputOf({ path }: File): Promise<Input> {
  try {
    const data = await readFile(path);
    if (!looksLikeNpy(data)) return data;
    // A batch gives its bytes the array type that the client asks for.
    return new Batch(encodeFrame([['array/0', decodeNpy(data)]])).samples('array')[0] as Input;
  } catch (error) {
    throw error instanceof FrameError
      ? new Failure(error.code, error.message, { file: path })
      : unreadable(path, error);
  }
}

const merged = (...answers: Partial<Answer>[]): Answer => ({
  results: answers.flatMap(({ results = [] }) => results),
  faults: answers.flatMap(({ faults = [] }) => faults),
});

function split(samples: Loaded[], errors: SampleError[]): { good: Loaded[]; faults: Fault[] } {
  const bad = new Set(errors.map(({ index }) => index));
  const faults = errors.map(({ index, code, detail }) => ({ code, detail, file: samples[index]?.key }));
  return { good: samples.filter((_, index) => !bad.has(index)), faults };
}

function post({ client, pipeline, signal, seed, each }: Job, samples: Loaded[]): Promise<Batch> {
  const inputs = pipeline.inputs.map(
    ({ name }, at) => [name, samples.map(({ inputs }) => inputs[at] as Input)] as const,
  );
  return client.run(pipeline.name, Object.fromEntries(inputs), { ...each, seed, signal });
}

/** Whatever the pipeline's `on_error`, a bad sample fails alone. */
async function call(job: Job, samples: Loaded[]): Promise<Answer> {
  if (samples.length === 0) return merged();
  try {
    const batch = await post(job, samples);
    const [{ good, faults }, tensors] = [split(samples, batch.errors), samplesOf(batch)];
    return { results: good.map(({ key, name }, at) => ({ key, name, tensors: tensors[at] as Tensors })), faults };
  } catch (error) {
    if (!(error instanceof HeadraceError)) throw error;
    if (error.code === 'bad_samples' && error.errors?.length) {
      const { good, faults } = split(samples, error.errors);
      return merged({ faults }, await call(job, good));
    }
    if (!OF_THE_BATCH.includes(error.code)) throw error;
    if (samples.length === 1)
      return merged({ faults: [{ code: error.code, detail: error.detail, file: samples[0]?.key }] });
    const answers = [];
    for (const [at, sample] of samples.entries()) answers.push(await call(from(job, at), [sample]));
    return merged(...answers);
  }
}

/** Random numbers depend on the seed and the place in the call, so each call needs a seed of its own. */
const from = (job: Job, start: number): Job => ({
  ...job,
  seed: job.seed === undefined ? undefined : job.seed + start,
});

async function loadAndCall(job: Job, samples: Sample[]): Promise<Answer> {
  const [loaded, faults]: [Loaded[], Fault[]] = [[], []];
  for (const sample of samples) {
    job.signal.throwIfAborted();
    await Promise.all(sample.files.map(inputOf)).then(
      (inputs) => loaded.push({ ...sample, inputs }),
      (error: unknown) => faults.push(faultOf(error)),
    );
  }
  return merged({ faults }, await call(job, loaded));
}

/** The first samples that fit a call, judged by the largest result so far. Until there is a result, each goes alone. */
function fitting(samples: Sample[], largestResult: number | undefined): Sample[] {
  let bytes = 0;
  const over = samples.findIndex(({ files }) => {
    const input = files.reduce((sum, file) => sum + file.bytes, 0);
    return (bytes += Math.max(input, largestResult ?? BYTES_A_CALL)) > BYTES_A_CALL;
  });
  return over < 0 ? samples : samples.slice(0, Math.max(1, over));
}

/**
 * The answers for the samples whose names are `wanted`, in order. With a seed or a batch size, the calls are those of a
 * run that wants all, so that a result does not depend on which others exist.
 */
export async function* runFiles(given: Job, all: Sample[], wanted: Set<string>): AsyncGenerator<Answer> {
  const isWanted = ({ name }: Pick<Sample, 'name'>) => wanted.has(name);
  const fixedSize = given.batchSize ?? (given.seed === undefined ? undefined : 1);
  const samples = fixedSize ? all : all.filter(isWanted);
  const stop = new AbortController();
  const job = { ...given, signal: AbortSignal.any([given.signal, stop.signal]) };
  const most = fixedSize ?? Math.min(SAMPLES_A_CALL, job.pipeline.batch_size);
  const calls: Promise<Answer>[] = [];
  let largestResult: number | undefined;
  try {
    for (let start = 0; start < samples.length || calls.length > 0;) {
      while (start < samples.length && calls.length < CALLS_IN_FLIGHT) {
        const next = samples.slice(start, start + most);
        const batch = fixedSize ? next : fitting(next, largestResult);
        if (batch.some(isWanted)) {
          const answer = loadAndCall(from(job, start), batch);
          // The answer is awaited in its turn, so an early failure is not unhandled.
          answer.catch(() => undefined);
          calls.push(answer);
        }
        start += batch.length;
      }
      const answer = (await calls.shift()) ?? merged();
      for (const { tensors } of answer.results) {
        const bytes = [...tensors.values()].reduce((sum, { data }) => sum + data.length, 0);
        largestResult = Math.max(largestResult ?? 0, bytes);
      }
      yield { ...answer, results: answer.results.filter(isWanted) };
    }
  } finally {
    stop.abort();
    await Promise.allSettled(calls);
  }
}

export const readersOf = ({ nodes }: Pipeline) => nodes.map(({ op }) => op).filter((op) => op.includes('readers.'));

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
export async function* runPipeline({ client, pipeline, signal, seed, each }: Job): AsyncGenerator<Answer> {
  const nameOf = namer();
  const batches: AsyncIterable<Batch> | Batch[] =
    readersOf(pipeline).length > 0
      ? client.read(pipeline.name, { epochs: 1, last_batch: 'partial', signal, retry_seconds: 10 })
      : [await client.run(pipeline.name, {}, { ...each, seed, signal })];
  for await (const batch of batches) {
    const results = samplesOf(batch).map((tensors, at) => {
      const key = batch.keys?.[at] ?? String(at);
      return { key, name: nameOf(key), tensors };
    });
    const faults = batch.errors.map(({ index, key = String(index), code, detail }) => ({ code, detail, file: key }));
    yield { results, faults };
  }
}
