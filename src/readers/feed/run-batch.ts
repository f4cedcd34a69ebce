import type { RunOutputs, RunResult, SampleFailure } from '../../addon/types.js';
import type { GoodSample, Reading, Sample } from '../datasets/dataset.js';
import { releaseSamples } from '../datasets/dataset.js';
import type { ReaderMemory } from '../memory.js';
import type { Pass } from '../order/sharding.js';
import type { PlannedBatch } from './schedule.js';

/** A dataset may have no good sample at all. */
const MAX_SPARES = 1024;

export interface BatchContext {
  memory: ReaderMemory;
  reading: Reading;
  /** The stream, as the engine knows it. */
  caller: number;
  skipsErrors: boolean;
}

export interface RanBatch {
  /** It has a lease unless it went to a destination. `failures` have keys. */
  result: RunOutputs & Partial<RunResult>;
  /** One for each sample of the outputs. */
  keys: string[];
  padded: number;
}

const isGood = (sample: Sample): sample is GoodSample => 'values' in sample;

/** For a batch with no good sample of its own to repeat: those of its shard from the start, and then any. */
async function* sparesFor(reading: Reading, pass: Pass): AsyncGenerator<GoodSample> {
  for (const each of [pass, { ...pass, shard: 0, shards: 1 }]) {
    const reader = await reading.openEpoch(each);
    try {
      for (let tries = 0; tries < MAX_SPARES; tries++) {
        const samples = await (await reader.take(1)).samples;
        if (samples.length === 0) break;
        try {
          yield* samples.filter(isGood);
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
  { memory, reading, caller, skipsErrors }: BatchContext,
  { pass, fillTo }: PlannedBatch,
  samples: Sample[],
  destination: number | undefined,
): Promise<RanBatch> {
  const { addon, pipeline } = memory;
  const failures: SampleFailure[] = samples.flatMap((sample, index) =>
    isGood(sample) ? [] : { index, key: sample.key, code: sample.error.code, detail: sample.error.message },
  );
  const isSettled = () => fillTo === 0 || (failures.length > 0 && !skipsErrors);

  /** Undefined if some of `members` failed, which it then leaves out for another try. */
  const attempt = async (members: GoodSample[], repeats: number): Promise<RanBatch | undefined> => {
    const last = members.at(-1) as GoodSample;
    const all = [...members, ...Array.from({ length: Math.max(0, fillTo - members.length) }, () => last)];
    const request = {
      caller,
      inputs: last.values.map((_, input) => all.flatMap(({ values }) => values[input] ?? [])),
      seed: BigInt(pass.epoch),
      sampleIds: all.map(({ id }) => id),
      skipBadSamples: true,
    };
    const result: RanBatch['result'] = await memory.whenRoom(() =>
      destination === undefined ? addon.run(pipeline, request) : addon.run(pipeline, request, destination),
    );
    const padded = all.length - members.length + repeats;
    const failed = new Set(result.failures.map(({ index }) => all[index]));
    for (const { index, code, detail } of result.failures) {
      const sample = members[index];
      if (sample && repeats === 0) failures.push({ index: samples.indexOf(sample), key: sample.key, code, detail });
    }
    if (failed.size === 0 || isSettled()) {
      return {
        result: { ...result, failures },
        keys: all.filter((each) => !failed.has(each)).map(({ key }) => key),
        padded,
      };
    }
    if (result.lease) addon.releaseLease(result.lease);
    members.splice(0, Infinity, ...members.filter((each) => !failed.has(each)));
    return undefined;
  };

  let ran: RanBatch | undefined;
  for (const members = samples.filter(isGood); !ran && members.length > 0;) ran = await attempt(members, 0);
  if (!ran && !isSettled()) {
    for await (const spare of sparesFor(reading, pass)) if ((ran = await attempt([spare], 1))) break;
  }
  failures.sort((a, b) => a.index - b.index);
  if (ran) return ran;
  const lease = destination === undefined ? addon.allocateLease(pipeline, caller, 0, 'answer') : undefined;
  return { result: { outputs: [], failures, lease }, keys: [], padded: 0 };
}
