import type { Plan, RunOutputs, RunResult, Sample } from '../addon/types.js';
import { isRecord } from '../base/records.js';
import { Problem, unknownName } from '../errors/problem.js';
import { listOf, quote } from '../errors/wording.js';
import { batchesOf, batchNameOf, encodeHeader, type Entry, type Frame } from '../frames/frame.js';
import { decodeNpy, looksLikeNpy } from '../frames/npy.js';
import { byteLengthOf, type DType, isCount, type Tensor, tensorOfBytes } from '../frames/tensor.js';
import type { BatchInfo } from '../readers/batches/messages.js';
import type { Batch, Call, Runnable } from './call.js';

export function parseSeed(text: string | undefined): bigint | undefined {
  if (text === undefined) return undefined;
  if (/^\d{1,20}$/.test(text) && BigInt(text) < 2n ** 64n) return BigInt(text);
  throw new Problem('invalid_input', `"seed" must be a whole number from 0 to 2^64 - 1, not ${quote(text)}.`);
}

export function unknownInput(name: string, names: readonly string[]): Problem {
  return unknownName('invalid_input', `No input named ${quote(name)} is expected here.`, name, names);
}

/** Puts named batches in the order of `names`, each of which must have samples unless it has `repeat_last`. */
export function arrange(batches: Map<string, Sample[]>, names: readonly string[], call: Call): Sample[][] {
  return names.map((name) => {
    const samples = batches.get(name);
    if (samples?.length) return samples;
    if (names.length > 1 && call.version.repeated?.includes(name)) return [];
    throw new Problem('invalid_input', `There is no sample for input ${quote(name)}. Send ${listOf(names)}.`);
  });
}

export const sampleOfFile = (data: Uint8Array): Sample => (looksLikeNpy(data) ? decodeNpy(data) : tensorOfBytes(data));

export function batchOfFile(sample: Sample, names: readonly string[]): Batch {
  if (names.length === 1) return { inputs: [[sample]] };
  const remedy = names.length === 0 ? 'Send no body.' : 'Send a frame, JSON, or a form with a field for each.';
  throw new Problem('invalid_input', `A bare file needs exactly one input, but these are: ${listOf(names)}. ${remedy}`);
}

/** Sets the call's parameters from `given`, which must be an object. */
export function setParametersFrom(call: Call, given: unknown): void {
  if (isRecord(given)) return call.setParameters(Object.entries(given));
  throw new Problem('invalid_input', `"parameters" must be a JSON object such as {"side": 96}, not ${quote(given)}.`);
}

/** The `p.NAME` among the keys of a query, as parameters. */
export const parametersIn = (query: object): [string, unknown][] =>
  Object.entries(query).flatMap(([key, value]): [string, unknown][] =>
    key.startsWith('p.') ? [[key.slice(2), value]] : [],
  );

function parsedOrText(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

function parseSampleIds(text: string | undefined, inputs: Sample[][]): number[] | undefined {
  if (text === undefined) return undefined;
  const [ids, count] = [parsedOrText(text), Math.max(0, ...inputs.map(({ length }) => length))];
  if (Array.isArray(ids) && ids.length === count && ids.every(isCount)) return ids;
  const expected = `a JSON list of ${count} whole numbers from 0 to 2^53 - 1, one for each sample`;
  throw new Problem('invalid_input', `"sample_ids" must be ${expected}, not ${quote(text)}.`);
}

/** The frame's `timeout` and `parameters` become the call's. */
export function batchOfFrame(
  frame: Frame,
  call: Call,
  names: readonly string[] = call.version.plan.inputs.map(({ name }) => name),
): Batch {
  call.continueTrace(frame.metadata);
  // Names come first, so that a frame of many stray tensors is refused before any is split into samples.
  for (const key of frame.tensors.keys()) {
    const name = batchNameOf(key);
    if (!names.includes(name)) throw unknownInput(name, names);
  }
  const { id, seed, sample_ids: sampleIds, timeout, parameters } = frame.metadata;
  call.limitTime(timeout);
  if (parameters !== undefined) setParametersFrom(call, parsedOrText(parameters));
  const inputs = arrange(batchesOf(frame, call.version.batchSize), names, call);
  return { inputs, id, seed: parseSeed(seed), sampleIds: parseSampleIds(sampleIds, inputs) };
}

/** Of samples that are stacked, or with `concat` joined along their first axis. */
export function batchShape(shapes: number[][], concat = false): number[] {
  const [first = []] = shapes;
  if (!concat) return [shapes.length, ...first];
  return [shapes.reduce((rows, [extent = 0]) => rows + extent, 0), ...first.slice(1)];
}

/** One output of a run, as views of its lease. */
export interface Output {
  name: string;
  ragged: boolean;
  concat?: boolean;
  dtype: DType;
  layout: string;
  samples: Tensor[];
  /** All the samples, back to back. */
  data: Uint8Array;
}

export function outputsOf(plan: Plan, { lease, outputs }: RunResult): Output[] {
  return plan.outputs.flatMap(({ name, ragged, concat }, index) => {
    const output = outputs[index];
    if (output === undefined) return [];
    const { dtype, layout, shapes, offset, byteLength } = output;
    const data = new Uint8Array(lease.bytes, offset, byteLength);
    let end = 0;
    const samples = shapes.map((shape) => ({
      dtype,
      shape,
      data: data.subarray(end, (end += byteLengthOf(dtype, shape))),
    }));
    return [{ name, ragged, concat, dtype, layout, samples, data }];
  });
}

/** A frame in two pieces. `data` is a view of the run's lease, so it is gone once that is released. */
export interface AnswerFrame {
  header: Uint8Array;
  data: Uint8Array;
}

/** What has happened on a live stream since its last answer. */
export interface LiveInfo {
  dropped: number;
  skipped: number;
  reconnects: number;
}

/** What goes with an answer: the request's `id`, or what a reader or a live stream says of its batch. */
export type Metadata = { id?: string } | BatchInfo | LiveInfo;

function entriesOf(plan: Plan, { outputs }: RunOutputs, about: Metadata): Entry[] {
  const entries: Entry[] = [];
  plan.outputs.forEach(({ name, ragged, concat }, index) => {
    const output = outputs[index];
    if (!output?.shapes[0]) return;
    const { dtype, shapes } = output;
    let { offset } = output;
    // Texts differ in length, whatever the spec says.
    const isText = 'values' in about && about.values && Object.hasOwn(about.values, name);
    if (!ragged && !isText) entries.push({ name, dtype, shape: batchShape(shapes, concat), offset });
    else {
      shapes.forEach((shape, sample) => {
        entries.push({ name: `${name}/${sample}`, dtype, shape, offset });
        offset += byteLengthOf(dtype, shape);
      });
    }
  });
  return entries;
}

/** Of the outputs that have one, by name. */
function layoutsOf(plan: Plan, { outputs }: RunOutputs): Record<string, string> | undefined {
  const named = plan.outputs.flatMap(({ name }, at) =>
    outputs[at]?.layout ? [[name, outputs[at].layout] as const] : [],
  );
  return named.length > 0 ? Object.fromEntries(named) : undefined;
}

export function answerFrame({ plan, revision }: Runnable, result: RunResult, about: Metadata): AnswerFrame {
  const { lease, outputs, failures } = result;
  const length = outputs.reduce((sum, { byteLength }) => sum + byteLength, 0);
  const metadata: Record<string, string> = {};
  const errors = failures.length > 0 ? failures : undefined;
  for (const [name, value] of Object.entries({ ...about, revision, layouts: layoutsOf(plan, result), errors })) {
    if (value !== undefined) metadata[name] = typeof value === 'string' ? value : JSON.stringify(value);
  }
  return {
    header: encodeHeader(entriesOf(plan, result, about), metadata),
    data: new Uint8Array(lease.bytes, 0, length),
  };
}

/** The text message that tells a client what a run left in an output slot. */
export function answerInSlot(
  { plan, revision }: Runnable,
  result: RunOutputs,
  output: number,
  about: Metadata,
): string {
  const tensors = Object.fromEntries(entriesOf(plan, result, about).map(({ name, ...tensor }) => [name, tensor]));
  const errors = result.failures.length > 0 ? result.failures : undefined;
  return JSON.stringify({
    type: 'result',
    ...about,
    revision,
    output,
    tensors,
    layouts: layoutsOf(plan, result),
    errors,
  });
}
