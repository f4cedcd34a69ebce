import type { Pipeline } from '../engine/pipeline.js';
import { datatypeOf } from './messages.js';

// A pipeline, described as a model.

export const MODEL_VERSION = '1';
const PLATFORM = 'headrace';

/** Triton's names may have what a DNS label lacks. */
export const pipelineNameOf = (model: string) => model.toLowerCase().replace(/[_.]/g, '-');

/** `INVALID` is Triton's word for a datatype that is not known. A rank that is not known shows as 1. */
function tensorsOf({ current: { version } }: Pipeline) {
  const { inputs, outputs } = version.plan;
  return [
    inputs.map(({ name, dtype = 'uint8', ndim = 1 }) => ({
      name,
      datatype: datatypeOf(dtype),
      dims: Array<number>(ndim).fill(-1),
      ...(version.repeated?.includes(name) && { optional: true }),
    })),
    outputs.map(({ name, dtype }) => ({
      name,
      datatype: dtype ? datatypeOf(dtype) : 'INVALID',
      dims: version.outputShapes.get(name) ?? [-1],
    })),
  ];
}

export function modelMetadata(pipeline: Pipeline, revisions: string[]) {
  const [inputs, outputs] = tensorsOf(pipeline).map((tensors) =>
    tensors.map(({ dims, ...tensor }) => ({ ...tensor, shape: [-1, ...dims] })),
  );
  return {
    name: pipeline.current.spec.name,
    versions: [MODEL_VERSION, ...revisions],
    platform: PLATFORM,
    inputs,
    outputs,
  };
}

export function modelConfig(pipeline: Pipeline) {
  const { spec, version } = pipeline.current;
  const [input, output] = tensorsOf(pipeline).map((tensors) =>
    tensors.map(({ datatype, ...tensor }) => ({ ...tensor, data_type: `TYPE_${datatype}` })),
  );
  return {
    name: spec.name,
    platform: PLATFORM,
    backend: PLATFORM,
    version_policy: { latest: { num_versions: 1 } },
    max_batch_size: version.batchSize,
    input,
    output,
    instance_group: [{ name: spec.name, kind: version.plan.device === 'cpu' ? 'KIND_CPU' : 'KIND_GPU', count: 1 }],
  };
}

const STAGES = ['success', 'fail', 'compute_input', 'compute_infer', 'compute_output'] as const;
type Stage = (typeof STAGES)[number];
type Durations = Record<Stage, { count: number; ns: number }>;
const NEVER = { count: 0, ns: 0 };

/** Told when a call ends a stage, and once how many samples it gave. */
export type Lap = (stage: Stage, samples?: number) => void;

/** Triton's statistics of the calls that came by this protocol. They go when their pipeline does. */
export class Statistics {
  private readonly totals = new WeakMap<Pipeline, { samples: number; lastAt: number; durations: Durations }>();

  async count<T>(pipeline: Pipeline, call: (lap: Lap) => Promise<T>): Promise<T> {
    const totals = this.totalsOf(pipeline);
    const laps: { stage: Stage; samples: number; at: number }[] = [];
    const startedAt = performance.now();
    const lap: Lap = (stage, samples = 0) => void laps.push({ stage, samples, at: performance.now() });
    const add = (stage: Stage, from: number, to = performance.now()) => {
      totals.durations[stage].count++;
      totals.durations[stage].ns += Math.round((to - from) * 1e6);
    };
    totals.lastAt = Date.now();
    const result = await call(lap).catch((error: unknown) => {
      add('fail', startedAt);
      throw error;
    });
    add('success', startedAt);
    for (const [index, { stage, samples, at }] of laps.entries()) {
      add(stage, laps[index - 1]?.at ?? startedAt, at);
      totals.samples += samples;
    }
    return result;
  }

  view(pipeline: Pipeline) {
    const { samples, lastAt, durations } = this.totalsOf(pipeline);
    const { calls, waitSeconds } = pipeline.stats();
    const queue = { count: calls, ns: Math.round(waitSeconds * 1e9) };
    return {
      name: pipeline.current.spec.name,
      version: MODEL_VERSION,
      last_inference: lastAt,
      inference_count: samples,
      execution_count: durations.success.count,
      // perf_analyzer reads the cache's figures without checking that they exist.
      inference_stats: { ...durations, queue, cache_hit: NEVER, cache_miss: NEVER },
      batch_stats: [],
    };
  }

  private totalsOf(pipeline: Pipeline) {
    let totals = this.totals.get(pipeline);
    if (!totals) {
      const durations = Object.fromEntries(STAGES.map((stage) => [stage, { count: 0, ns: 0 }])) as Durations;
      this.totals.set(pipeline, (totals = { samples: 0, lastAt: 0, durations }));
    }
    return totals;
  }
}
