import { hash } from 'node:crypto';
import {
  Batch,
  type BatchOptions,
  type Client,
  HeadraceError,
  type Pipeline,
  type SampleError,
  type Tensor as Input,
} from '#client';
import { decodeFrame, encodeFrame, encodeHeader, type Entry } from '../../frames/frame.js';
import { bytesOfName } from '../../readers/storage/names.js';
import { type Fault, faultOf } from '../failure.js';
import { type InputFile, inspect, load, loadInto, stampOf } from './files.js';
import { type Answer, samplesOf, type Tensors } from './results.js';
import type { Sample } from './samples.js';
import { type Server, SlotStream } from './slot-stream.js';

export const SAMPLES_A_CALL = 32;
/** The most bytes in a call's request, and in its response. A larger sample goes alone. */
const BYTES_A_CALL = 12 * 2 ** 20;
/** Before the files in an input slot. */
const HEADER_BYTES = 2 ** 16;
/** Slots take longer to make than they save on fewer samples. */
const SAMPLES_WORTH_SLOTS = 100;
/** Refusals of a call whose samples may pass one by one. */
const OF_THE_BATCH = ['ragged_output', 'too_large', 'invalid_input', 'deadline_exceeded'];

/** What is to run. It is plain data, so it can be posted to a thread. */
export interface Work {
  server: Server;
  /** Its name is the one to call. */
  pipeline: Pipeline;
  /** Without it, calls are cut by their bytes too. */
  batchSize?: number;
  seed?: number;
  /** For every call. */
  each?: BatchOptions;
}

export interface Job extends Work {
  client: Client;
  signal: AbortSignal;
}

export const pinnedName = ({ name, revision }: Pipeline) => `${name}@${revision}`;

type Inspected = Sample & { files: InputFile[] };

type Loaded = Inspected & { inputs: Input[] };

/** `slot` holds the tensors. */
type Called = Answer & { slot?: number };

const merged = (...answers: Partial<Answer>[]): Answer => ({
  results: answers.flatMap(({ results = [] }) => results),
  faults: answers.flatMap(({ faults = [] }) => faults),
});

function split<T extends Sample>(samples: T[], errors: SampleError[]): { good: T[]; faults: Fault[] } {
  const bad = new Set(errors.map(({ index }) => index));
  const faults = errors.map(({ index, code, detail }) => ({ code, detail, file: samples[index]?.key }));
  return { good: samples.filter((_, index) => !bad.has(index)), faults };
}

/** So a sample's random results follow its name, whatever it is batched with and whichever worker has it. */
const idsOf = (samples: Sample[]) =>
  samples.map(({ name }) => hash('sha1', bytesOfName(name), 'buffer').readUIntBE(0, 6));

/** Runs files through a pipeline that has inputs. Whatever its `on_error`, a bad sample fails alone. */
export class FileCalls {
  private stream: SlotStream | undefined;
  private freeInputs: number[] = [];
  private hasAskedForSlots = false;
  private largestResult: number | undefined;
  /** Someone has replaced the pipeline, so calls must now name the revision that the run began with. */
  private isReplaced = false;

  constructor(
    private readonly job: Job,
    private readonly inFlight: number,
  ) {}

  /** The answers for the samples that are wanted, in order. Batches of a fixed size are those of a run that wants all. */
  async *run(all: Sample[], isWanted: (sample: Pick<Sample, 'name'>) => boolean = () => true): AsyncGenerator<Answer> {
    const samples = this.job.batchSize ? all : all.filter(isWanted);
    if (samples.length >= SAMPLES_WORTH_SLOTS) await this.askForSlots();
    const stop = new AbortController();
    const signal = AbortSignal.any([this.job.signal, stop.signal]);
    const calls: Promise<Called>[] = [];
    try {
      for (let start = 0; start < samples.length || calls.length > 0;) {
        while (start < samples.length && calls.length < this.inFlight) {
          const batch = this.batchAt(samples, start);
          start += batch.length;
          if (!batch.some(isWanted)) continue;
          const answer = this.throughSlots(batch).then((quick) => quick ?? this.throughClient(batch, signal));
          // The answer is awaited in its turn, so an early failure is not unhandled.
          answer.catch(() => undefined);
          calls.push(answer);
        }
        const { results, faults, slot }: Called = (await calls.shift()) ?? merged();
        for (const { tensors } of results)
          this.note([...tensors.values()].reduce((sum, { data }) => sum + data.length, 0));
        yield { faults, results: results.filter(isWanted) };
        if (slot !== undefined) this.stream?.release([slot]);
      }
    } finally {
      stop.abort();
      if (calls.length > 0) this.close();
      await Promise.allSettled(calls);
    }
  }

  close(): void {
    this.stream?.close();
    this.stream = undefined;
  }

  private async askForSlots(): Promise<void> {
    if (this.hasAskedForSlots) return;
    this.hasAskedForSlots = true;
    const { server, pipeline, signal } = this.job;
    const count = this.inFlight;
    const slots = {
      inputs: { count, bytes: HEADER_BYTES + BYTES_A_CALL + 1 },
      outputs: { count, bytes: BYTES_A_CALL },
    };
    this.stream = await SlotStream.open(server, `${pipeline.name}/stream`, slots, signal);
    this.freeInputs = [...(this.stream?.inputs.keys() ?? [])];
  }

  private note(resultBytes: number): void {
    this.largestResult = Math.max(this.largestResult ?? 0, resultBytes);
  }

  /** As many samples as fit a call, judged by the largest result so far. Until there is a result, each goes alone. */
  private batchAt(samples: Sample[], start: number): Inspected[] {
    const { batchSize, pipeline } = this.job;
    const batch: Inspected[] = [];
    let bytes = 0;
    for (const sample of samples.slice(start, start + (batchSize ?? Math.min(SAMPLES_A_CALL, pipeline.batch_size)))) {
      const files = sample.paths.map(inspect);
      bytes += Math.max(
        files.reduce((sum, file) => sum + (file.bytes ?? 0), 0),
        this.largestResult ?? BYTES_A_CALL,
      );
      if (bytes > BYTES_A_CALL && !batchSize && batch.length > 0) break;
      batch.push({ ...sample, files });
    }
    return batch;
  }

  private answerOf(samples: Inspected[], tensors: Tensors, errors: SampleError[] = []): Answer {
    const { good, faults } = split(samples, errors);
    const outputs = samplesOf(this.job.pipeline.plan.outputs, tensors, good.length);
    const results = good.map(({ key, name, files }, at) => ({
      key,
      name,
      stamp: stampOf(files),
      tensors: outputs[at] as Tensors,
    }));
    return { results, faults };
  }

  /** Reads the files straight into a frame in the slot, and gives its place there. Undefined if that cannot be done. */
  private frameIn(slot: Uint8Array, samples: Inspected[]): { offset: number; bytes: number } | undefined {
    const { pipeline, seed, each: { parameters, timeout_seconds: seconds } = {} } = this.job;
    const entries: Entry[] = [];
    let offset = 0;
    for (const [input, { name }] of pipeline.inputs.entries()) {
      for (const [at, { files }] of samples.entries()) {
        const sample = loadInto(files[input] as InputFile, slot.subarray(HEADER_BYTES + offset));
        if (!sample) return undefined;
        entries.push({ name: `${name}/${at}`, dtype: sample.dtype, shape: sample.shape, offset });
        offset += sample.data.length;
      }
    }
    const header = encodeHeader(entries, {
      ...(seed !== undefined && { seed: `${seed}`, sample_ids: JSON.stringify(idsOf(samples)) }),
      ...(parameters && { parameters: JSON.stringify(parameters) }),
      ...(seconds !== undefined && { timeout: `${Math.ceil(seconds * 1000)}` }),
    });
    if (header.length > HEADER_BYTES) return undefined;
    slot.set(header, HEADER_BYTES - header.length);
    return { offset: HEADER_BYTES - header.length, bytes: header.length + offset };
  }

  private async throughSlots(samples: Inspected[]): Promise<Called | undefined> {
    const { stream } = this;
    const input = this.freeInputs.pop();
    if (!stream || input === undefined) return undefined;
    try {
      const fits = (this.largestResult ?? 0) * samples.length <= BYTES_A_CALL;
      const frame = fits && this.frameIn(stream.inputs[input] as Uint8Array, samples);
      if (!frame) return undefined;
      stream.send({ type: 'run', input, ...frame });
      const message = await stream.receive();
      const isStale = message?.type === 'result' && message.revision !== this.job.pipeline.revision;
      if (!message || isStale) return void this.close();
      // An encoder needs more room than its results show.
      if (message.needed_bytes) this.note(message.needed_bytes / samples.length);
      if (message.type !== 'result') return undefined;
      return { ...this.answerOf(samples, stream.tensorsOf(message), message.errors), slot: message.output };
    } finally {
      this.freeInputs.push(input);
    }
  }

  private async throughClient(samples: Inspected[], signal: AbortSignal): Promise<Answer> {
    const [loaded, faults]: [Loaded[], Fault[]] = [[], []];
    for (const sample of samples) {
      signal.throwIfAborted();
      try {
        const arrays = await Promise.all(sample.files.map(load));
        // A batch gives bytes the array type that the client asks for.
        const inputs = arrays.flatMap((array) =>
          array.dtype === 'uint8' ? (array as Input) : new Batch(encodeFrame([['array/0', array]])).samples('array'),
        );
        loaded.push({ ...sample, inputs });
      } catch (error) {
        if (faultOf(error).code === 'storage_failed') throw error;
        faults.push(faultOf(error));
      }
    }
    return merged({ faults }, await this.post(loaded, signal));
  }

  private async post(samples: Loaded[], signal: AbortSignal): Promise<Answer> {
    if (samples.length === 0) return merged();
    const { client, pipeline, seed, each } = this.job;
    try {
      const inputs = pipeline.inputs.map(
        ({ name }, at) => [name, samples.map(({ inputs }) => inputs[at] as Input)] as const,
      );
      const draws = seed === undefined ? {} : { seed, sample_ids: idsOf(samples) };
      const name = this.isReplaced ? pinnedName(pipeline) : pipeline.name;
      const batch = await client.run(name, Object.fromEntries(inputs), { ...each, ...draws, signal });
      if (batch.revision === pipeline.revision || name !== pipeline.name)
        return this.answerOf(samples, decodeFrame(batch.bytes).tensors, batch.errors);
      this.isReplaced = true;
      return await this.post(samples, signal);
    } catch (error) {
      if (!(error instanceof HeadraceError)) throw error;
      if (error.code === 'bad_samples' && error.errors?.length) {
        const { good, faults } = split(samples, error.errors);
        return merged({ faults }, await this.post(good, signal));
      }
      if (!OF_THE_BATCH.includes(error.code)) throw error;
      if (samples.length === 1)
        return merged({ faults: [{ code: error.code, detail: error.detail, file: samples[0]?.key }] });
      const answers = [];
      for (const sample of samples) answers.push(await this.post([sample], signal));
      return merged(...answers);
    }
  }
}
