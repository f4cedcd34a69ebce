import type { ErrorCode } from '../../errors/problem.js';
import type { DType, Tensor } from '../../frames/tensor.js';
import type { Lease, MappingSpan } from './memory.js';

/** What the addon throws and rejects with. `message` gives the cause and the remedy. */
export interface EngineError extends Error {
  code: ErrorCode;
  /** With `invalid_spec`, where they apply. */
  node?: string;
  argument?: string;
  /** With `bad_samples`. */
  failures?: SampleFailure[];
  /** The size that a destination fell short of, or that a read found no room for. */
  neededBytes?: number;
  /** Of a run that was traced, if it reached the engine. */
  timeline?: Timeline;
}

/** An output of an earlier node, by the node's position in `Graph.nodes`. */
export interface ValueRef {
  node: number;
  output: number;
}

export interface Constant {
  dtype: DType;
  shape: number[];
  values: Float64Array | number[];
  /** A run may give other values under this name. */
  parameter?: string;
}

/** `auto`, `cpu`, `gpu` or `gpu:N`. */
export type DeviceName = string;

export interface GraphNode {
  id: string;
  op: string;
  device: DeviceName;
  inputs: (ValueRef | Constant)[];
  /**
   * Only supported arguments that the user gave. Numbers and booleans (0 or 1) are always lists,
   * and an enum is its plain name. A constant is a parameter.
   */
  args: Record<string, number[] | string | ValueRef | Constant>;
  /** It is a source that gives one output of the reader `op`. Bad samples of such a pipeline never fail a run. */
  fromReader?: boolean;
}

/** A checked spec. A node comes after every node that it reads. */
export interface Graph {
  name: string;
  batchSize: number;
  device: DeviceName;
  seed: bigint;
  onError: 'fail' | 'skip';
  /** The most CPU threads that work on this pipeline's samples at once; 0 for all. */
  threads: number;
  nodes: GraphNode[];
  outputs: { name: string; from: ValueRef; ragged: boolean; concat?: boolean }[];
}

export interface Plan {
  /** `cpu`, `gpu` or `gpu:N`. */
  device: DeviceName;
  /**
   * In the order of execution. `op` is `upload`, `download`, `output` or an operator's name; a fused step has several
   * `nodes`, and their operators joined by `+`.
   */
  steps: { nodes: string[]; op: string; device: 'cpu' | 'gpu' }[];
  /** Every `external_source`, in the order that `RunRequest.inputs` takes. With readers, that takes their sources. */
  inputs: { name: string; dtype?: DType; ndim?: number; layout?: string }[];
  /** `dtype` is there where it does not depend on the inputs. After the graph's come the `.counts` of each `concat`. */
  outputs: { name: string; ragged: boolean; concat?: boolean; dtype?: DType }[];
}

export interface PipelineStats {
  calls: number;
  samples: number;
  failedSamples: number;
  launches: number;
  /** Calls submitted and not yet settled, and their input bytes. */
  queuedCalls: number;
  queuedBytes: number;
  /** Wall time since creation with at least one call under way, and with none. */
  busySeconds: number;
  idleSeconds: number;
  /** Summed over calls: waiting for a thread, and working out shapes. */
  waitSeconds: number;
  planSeconds: number;
  /** Summed over launches, for each of `Plan.steps`. */
  stepSeconds: number[];
}

export interface PipelineAddon {
  /** Checks and plans a graph. It is quick, and takes no pool memory. */
  createPipeline(graph: Graph): number;
  planOf(pipeline: number): Plan;
  statsOf(pipeline: number): PipelineStats;
  /** Readies the pipeline's device. A first run does so too. */
  buildPipeline(pipeline: number): Promise<void>;
  /** Refuses further runs. Runs under way finish, or with `cancel` reject with `pipeline_closed`. Its memory then goes back. */
  closePipeline(pipeline: number, cancel: boolean): void;
}

/** `data` must stay untouched until the run settles. */
export type Sample = Tensor;

/** What `tableOf` makes of a run's samples. */
export interface SampleTable {
  /** One for each stretch of samples that share a buffer and an element type. Offsets count from its start. */
  views: Uint8Array[];
  dtypes: Sample['dtype'][];
  /** The number of inputs; for each, that of its samples; and for each of those its view, offset, bytes, rank and extents. */
  numbers: Float64Array;
}

export interface RunRequest {
  /** From `openCaller`. */
  caller: number;
  /** A batch for each of `Plan.inputs`. With no inputs, the run gives `batchSize` samples. */
  inputs: SampleTable;
  /** Makes random results repeatable; without it the run draws afresh. */
  seed?: bigint;
  /** The mapping that the inputs lie in. If it is pinned, they go to the GPU with no copy on the host. */
  source?: number;
  /** What each sample's random numbers depend on, in place of its index. */
  sampleIds?: number[];
  /** How long it waits for memory; 3 s by default. */
  patienceMs?: number;
  /**
   * The caller that holds what a reader has loaded. A sample that cannot fit beside that fails at once with `too_large`
   * if the reader `isLean`, which is to have nothing loaded ahead. Otherwise the run rejects with `crowded`.
   */
  reader?: { caller: number; isLean: boolean };
  /** After this, it counts as cancelled. */
  timeoutMs?: number;
  /** Each replaces the graph's constants of its `parameter`, and takes their types. */
  parameters?: Constant[];
  /** Samples that could not be had. They fail as bad ones do, and their inputs are not read. */
  failures?: SampleFailure[];
}

export interface SampleFailure {
  index: number;
  /** From readers alone. */
  key?: string;
  /** Such as `corrupt_image`, `unsupported_image`, `too_many_pixels`, `invalid_sample`, `invalid_argument`. */
  code: string;
  detail: string;
}

export interface OutputBatch {
  dtype: DType;
  layout: string;
  /** One for each sample that was not skipped; all equal unless the output is ragged or `concat`. */
  shapes: number[][];
  /** Where the samples lie in the lease or the destination, back to back. */
  offset: number;
  byteLength: number;
}

/**
 * From the first sample's start to the last one's end in each stage that a run reached, in milliseconds on the clock of
 * `process.hrtime`. `busy` is the time of its steps, summed over threads.
 */
export type Timeline = Partial<
  Record<'plan' | 'decode' | 'compute' | 'deliver', { from: number; to: number; busy: number }>
>;

export interface RunOutputs {
  /** In the order of `Plan.outputs`. */
  outputs: OutputBatch[];
  /** The samples left out under `onError: 'skip'`. */
  failures: SampleFailure[];
  /** Of a run that was traced. */
  timeline?: Timeline;
}

export interface RunResult extends RunOutputs {
  /** The outputs with no gap between them, the widest dtype first: the data section of a frame. */
  lease: Lease;
}

export interface RunAddon {
  /** A request, a stream or a fed queue: what runs are made for and leases are lent to. `gpu` ties it to that card. */
  openCaller(gpu?: number, isStream?: boolean): number;
  /** Rejects its unfinished runs with `cancelled`. Leases that it does not release become orphans. */
  closeCaller(caller: number): void;

  /** Runs settle in any order. Never throws: every fault is a rejection. */
  run(pipeline: number, request: RunRequest): Promise<RunResult>;
  /**
   * Writes the outputs to a mapping of this caller's, and settles once the GPU has finished with it. Spans, one for
   * each output, must be aligned to 8, apart, and all on the host or all on the caller's card.
   */
  run(
    pipeline: number,
    request: RunRequest,
    destination?: number | MappingSpan[],
    isTraced?: boolean,
  ): Promise<RunOutputs & Partial<RunResult>>;
}
