import type { EngineError, OutputBatch, RunOutputs, RunResult, SampleFailure } from '../../addon/types.js';
import { decodeText } from '../../base/text.js';
import type { Call } from '../../engine/call.js';
import { Problem } from '../../errors/problem.js';
import { quote } from '../../errors/wording.js';
import { tensorOfBytes } from '../../frames/tensor.js';
import { type GoodSample, type Reading, releaseSamples, type Sample } from '../datasets/dataset.js';
import { fileError, quoteName } from '../errors.js';
import type { Value } from '../formats/format.js';
import type { Pass } from '../order/sharding.js';
import type { ReaderOutput } from '../program.js';
import type { BatchInfo } from './messages.js';
import type { PlannedBatch } from './schedule.js';

/** One respect in which the samples of a batch must agree, such as `the shape of output "images"`. */
interface Trait {
  name: string;
  /** One for each sample. */
  values: string[];
  remedy: string;
}

const areEqual = (a: number[], b: number[] = []) =>
  a === b || (a.length === b.length && a.every((size, axis) => size === b[axis]));

/** Only the first `count` samples are distinct, and the rest are repeats. */
function shapeTrait({ name, concat }: ReaderOutput, output: OutputBatch, count: number): Trait {
  const shapes = concat ? output.shapes.map((shape) => shape.slice(1)) : output.shapes;
  const distinct = shapes.every((shape) => areEqual(shape, shapes[0])) ? shapes.slice(0, 1) : shapes.slice(0, count);
  return {
    name: `the shape of ${concat ? 'a row of ' : ''}output ${quote(name)}`,
    values: distinct.map((shape) => `[${shape.join(', ')}]`),
    remedy: 'Declare the output `ragged`, or make the shapes equal with `resize`, `crop` or `pad`',
  };
}

const typeTrait = (samples: GoodSample[]): Trait => ({
  name: 'the type of the data',
  values: samples.map(({ values }) => values.map(({ dtype }) => dtype).join(', ')),
  remedy: 'Give them one type with `cast`',
});

/** Finds the samples whose shape or type does not fit their batch. What the last batch was like settles a tie. */
export class OddSamples {
  private readonly usual = new Map<string, string>();

  constructor(private readonly skipsErrors: boolean) {}

  /**
   * The samples that differ from most, with what to say of each. Where no value has most of them, the spec is at fault
   * and no sample is, so the batch fails.
   */
  among(samples: GoodSample[], { name, values, remedy }: Trait): Map<GoodSample, string> {
    const votes = new Map<string, number>();
    for (const value of values) votes.set(value, (votes.get(value) ?? 0) + 1);
    const weightOf = (value: string) => (votes.get(value) ?? 0) + (value === this.usual.get(name) ? 0.5 : 0);
    const [usual = ''] = [...votes.keys()].sort((a, b) => weightOf(b) - weightOf(a));
    const odd = new Map<GoodSample, string>();
    const example = quoteName(samples[values.indexOf(usual)]?.key ?? '');
    for (const [index, value] of values.entries()) {
      const sample = samples[index] as GoodSample;
      if (value !== usual)
        odd.set(sample, `For ${quoteName(sample.key)} ${name} is ${value}, but for ${example} it is ${usual}.`);
    }
    const [first] = odd.values();
    if (first && (!this.skipsErrors || weightOf(usual) <= values.length / 2))
      throw new Problem('ragged_output', `${first} ${remedy}.`);
    this.usual.set(name, usual);
    return odd;
  }
}

/** A dataset may have no good sample at all. */
const MAX_SPARES = 1024;

interface BatchContext {
  /** It holds the batch's lease. */
  call: Call;
  reading: Reading;
  skipsErrors: boolean;
  outputs: ReaderOutput[];
  keyInputs: number;
  oddSamples: OddSamples;
  givesText: boolean;
}

interface RanBatch extends Pick<BatchInfo, 'keys' | 'padded' | 'values'> {
  /** It has a lease unless it went to a destination. `failures` have keys. */
  result: RunOutputs & Partial<RunResult>;
}

const isGood = (sample: Sample): sample is GoodSample => 'values' in sample;

const textOf = ({ data }: Value) => decodeText(data);

/** The outputs of a sample that are text, by their names. */
function textsOf({ values }: GoodSample, { outputs }: BatchContext): [string, Value][] {
  return outputs.flatMap(({ name, value = -1 }): [string, Value][] => {
    const text = values[value];
    return text?.content ? [[name, text]] : [];
  });
}

/** As a bad sample, if it has no number where one is to be given. */
function checkText(sample: Sample, context: BatchContext): Sample {
  if (!context.givesText) return sample;
  for (const [name, value] of isGood(sample) ? textsOf(sample, context) : []) {
    if (value.content !== 'integer' || /^\s*[+-]?\d{1,15}(\.0*)?\s*$/.test(textOf(value))) continue;
    const what = `has ${quote(textOf(value))} for output ${quote(name)}, which is no whole number. For its bytes, ask for no text`;
    return { key: sample.key, id: sample.id, error: fileError('invalid_sample', sample.key, what) };
  }
  return sample;
}

function valuesOf(samples: GoodSample[], context: BatchContext): BatchInfo['values'] {
  if (!context.givesText) return undefined;
  const columns = new Map<string, (string | number)[]>();
  for (const [name, value] of samples.flatMap((sample) => textsOf(sample, context))) {
    if (!columns.has(name)) columns.set(name, []);
    columns.get(name)?.push(value.content === 'integer' ? Number(textOf(value)) : textOf(value));
  }
  // Shards may differ in a column's type, and then it stays a tensor.
  const whole = [...columns].filter(([, values]) => values.length === samples.length);
  return whole.length > 0 ? Object.fromEntries(whole) : undefined;
}

/** For a batch with no good sample of its own to repeat: those of its shard from the start, and then any. */
async function* sparesFor(context: BatchContext, pass: Pass): AsyncGenerator<GoodSample> {
  for (const each of [pass, { ...pass, shard: 0, shards: 1 }]) {
    const reader = await context.reading.openEpoch(each);
    try {
      for (let tries = 0; tries < MAX_SPARES; tries++) {
        const samples = await (await reader.take(1)).samples;
        if (samples.length === 0) break;
        try {
          yield* samples.map((sample) => checkText(sample, context)).filter(isGood);
        } finally {
          releaseSamples(samples);
        }
      }
    } finally {
      await reader.close();
    }
  }
}

/** Runs loaded samples through the engine, and puts repeats in the place of bad ones where the batch must be full. */
export async function runBatch(
  context: BatchContext,
  { pass, fillTo }: PlannedBatch,
  loaded: Sample[],
  destination: number | undefined,
): Promise<RanBatch> {
  const { call, skipsErrors, outputs, oddSamples } = context;
  const samples = loaded.map((sample) => checkText(sample, context));
  const failures: SampleFailure[] = [];
  samples.forEach((sample, index) => {
    if (!isGood(sample))
      failures.push({ index, key: sample.key, code: sample.error.code, detail: sample.error.message });
  });
  const hasFailed = () => failures.length > 0 && !skipsErrors;

  /** Undefined if some of `members` failed, which it then leaves out for another try. */
  const attempt = async (members: Set<GoodSample>, repeats: number): Promise<RanBatch | undefined> => {
    const leaveOut = (sample: GoodSample | undefined, code: string, detail: string) => {
      if (sample && members.delete(sample) && repeats === 0)
        failures.push({ index: samples.indexOf(sample), key: sample.key, code, detail });
    };
    const own = [...members];
    const last = own.at(-1) as GoodSample;
    const all = [...own, ...Array.from({ length: Math.max(0, fillTo - own.length) }, () => last)];
    const request = {
      inputs: [
        ...last.values.map((_, input) => all.map(({ values }) => values[input]).filter((value) => value !== undefined)),
        ...Array.from({ length: context.keyInputs }, () => all.map(({ key }) => tensorOfBytes(Buffer.from(key)))),
      ],
      seed: BigInt(pass.epoch),
      sampleIds: all.map(({ id }) => id),
    };
    let result: RanBatch['result'];
    try {
      result = await call.run(request, destination);
    } catch (error) {
      const odd = (error as EngineError).code === 'ragged_output' ? oddSamples.among(own, typeTrait(own)) : undefined;
      if (!odd?.size) throw error;
      for (const [sample, detail] of odd) leaveOut(sample, 'invalid_sample', detail);
      return undefined;
    }
    let ran: RanBatch | undefined;
    try {
      for (const { index, code, detail } of result.failures) leaveOut(all[index], code, detail);
      const isWhole = members.size === own.length;
      const [good, given] = isWhole ? [own, all] : [[...members], all.filter((sample) => members.has(sample))];
      const values = valuesOf(given, context);
      for (const [index, { name, stacked, concat }] of hasFailed() ? [] : outputs.entries()) {
        const output = result.outputs[index];
        if (!stacked || !output || (values && Object.hasOwn(values, name))) continue;
        for (const [sample, detail] of oddSamples.among(
          good,
          shapeTrait({ name, stacked, concat }, output, good.length),
        ))
          leaveOut(sample, 'invalid_sample', detail);
      }
      if (!hasFailed() && (members.size < good.length || given.length < fillTo)) return undefined;
      const [keys, padded] = [given.map(({ key }) => key), given.length - good.length + repeats];
      return (ran = { result: { ...result, failures }, keys, padded, values });
    } finally {
      if (!ran && result.lease) call.free(result.lease);
    }
  };

  let ran: RanBatch | undefined;
  for (const members = new Set(samples.filter(isGood)); !ran && members.size > 0;) ran = await attempt(members, 0);
  if (!ran && fillTo > 0 && !hasFailed()) {
    for await (const spare of sparesFor(context, pass)) if ((ran = await attempt(new Set([spare]), 1))) break;
  }
  failures.sort((a, b) => a.index - b.index);
  if (ran) return ran;
  const lease = destination === undefined ? call.allocateNow(0, 'answer', 'answers') : undefined;
  return { result: { outputs: [], failures, lease }, keys: [], padded: 0 };
}
