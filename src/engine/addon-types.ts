/**
 * What the native addon offers (native/binding). There is one engine a process, and its handles are
 * plain numbers, so any worker thread may use them.
 */

import type { ClientRegion, RegionAddon, RegionWindow } from './region-types.js';
import type { VideoAddon } from './video-types.js';

export type DType =
  | 'bool'
  | 'uint8'
  | 'int8'
  | 'uint16'
  | 'int16'
  | 'uint32'
  | 'int32'
  | 'uint64'
  | 'int64'
  | 'float16'
  | 'float32'
  | 'float64';

/** One word that an enum argument takes: the plain spelling, and DALI's. */
export interface EnumValue {
  name: string;
  aliases: string[];
}

export interface ArgumentSchema {
  name: string;
  doc: string;
  /** Only readers take an object, or a list of strings or enums. */
  type: 'bool' | 'int' | 'float' | 'string' | 'enum' | 'object';
  /** Takes a list of its type; a lone value stands for a list of one. */
  list: boolean;
  required: boolean;
  /** May be given as `{from: "id"}`. */
  perSample: boolean;
  /** `ignored` only tunes DALI's speed and takes any value; `refused` would change results and is not implemented. */
  support: 'supported' | 'ignored' | 'refused';
  values?: EnumValue[];
  default?: boolean | number | string | number[];
  minimum?: number;
  maximum?: number;
}

export interface OperatorSchema {
  name: string;
  doc: string;
  minInputs: number;
  maxInputs: number;
  /** The least, where `outputsFrom` names an argument that has an item for each. */
  outputs: number;
  outputsFrom?: string;
  devices: ('cpu' | 'gpu')[];
  args: ArgumentSchema[];
}

/** An output of an earlier node, by the node's position in `Graph.nodes`. */
export interface ValueRef {
  node: number;
  output: number;
}

export interface Constant {
  dtype: DType;
  shape: number[];
  values: number[];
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
   * and an enum is its plain name.
   */
  args: Record<string, number[] | string | ValueRef>;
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
  outputs: { name: string; from: ValueRef; ragged: boolean }[];
}

export interface Plan {
  /** `cpu`, `gpu` or `gpu:N`. */
  device: DeviceName;
  /**
   * In the order of execution. `op` is `upload`, `download`, `output` or an operator's name; a fused step has several
   * `nodes`, and their operators joined by `+`.
   */
  steps: { nodes: string[]; op: string; device: 'cpu' | 'gpu' }[];
  /** Every `external_source`, in the order that `RunRequest.inputs` takes. */
  inputs: { name: string; dtype?: DType; ndim?: number; layout?: string }[];
  /** `dtype` is there where it does not depend on the inputs. */
  outputs: { name: string; ragged: boolean; dtype?: DType }[];
}

/** Dense and row-major. `data` may have any alignment, and must stay untouched until the run settles. */
export interface Sample {
  dtype: DType;
  shape: number[];
  data: Uint8Array;
}

export interface RunRequest {
  /** From `openCaller`. */
  caller: number;
  /** A batch for each of `Plan.inputs`. With no inputs, the run gives `batchSize` samples. */
  inputs: Sample[][];
  /** Makes random results repeatable; without it the run draws afresh. */
  seed?: bigint;
  /** The region that the inputs lie in. If it is pinned, they go to the GPU with no copy on the host. */
  source?: number;
  /** What each sample's random numbers depend on, in place of its index. */
  sampleIds?: number[];
  /** Even under `onError: 'fail'`. */
  skipBadSamples?: boolean;
}

export interface RangeRequest {
  /** Each is cut short at the end of its file. All their files are open at once. */
  ranges: { path: string; offset: number; length: number }[];
  /** Real paths. A file that turns out to lie under none of them fails. */
  roots: string[];
  direct: boolean;
  /** A longer range fails. */
  maxLength: number;
  mayPin: boolean;
  purpose: string;
}

export interface RangesRead {
  lease: Lease;
  /** `start` is within the lease. `detail` completes a sentence that begins with the file's name. */
  ranges: ({ start: number; length: number; fileSize: number; version: string } | { code: string; detail: string })[];
  /** What the kernel fetched for this read rather than found in its page cache, read-ahead included. */
  storageBytes: number;
}

export interface RegionRequest {
  byteLength: number;
  onGpu: boolean;
  purpose: string;
}

/** POSIX shared memory. `bytes` is detached by `closeRegions`. */
export interface SharedRegion {
  id: number;
  byteLength: number;
  name: string;
  pinned: boolean;
  bytes: ArrayBuffer;
}

export interface CudaRegion {
  id: number;
  byteLength: number;
  /** A `cudaIpcMemHandle_t`. */
  handle: Buffer;
  gpuUuid: string;
}

/** Zeroed memory that another process can map. It stays in the ledger until `closeRegions`. */
export type Region = SharedRegion | CudaRegion;

export interface SampleFailure {
  index: number;
  /** From readers alone. */
  key?: string;
  /** Such as `corrupt_image`, `unsupported_image`, `too_many_pixels`, `invalid_sample`, `invalid_argument`. */
  code: string;
  detail: string;
}

/** Pool memory lent to JavaScript. It stays in the ledger until `releaseLease`, which also detaches `bytes`. */
export interface Lease {
  id: number;
  bytes: ArrayBuffer;
}

export interface OutputBatch {
  dtype: DType;
  layout: string;
  /** One for each sample that was not skipped; all equal unless the output is ragged. */
  shapes: number[][];
  /** Where the samples lie in the lease or the destination, back to back. */
  offset: number;
  byteLength: number;
}

export interface RunOutputs {
  /** In the order of `Graph.outputs`. */
  outputs: OutputBatch[];
  /** The samples left out under `onError: 'skip'`. */
  failures: SampleFailure[];
}

export interface RunResult extends RunOutputs {
  /** The outputs with no gap between them, the widest dtype first: the data section of a frame. */
  lease: Lease;
}

export type EngineErrorCode =
  /** From `createPipeline`; has `node` (an id) and `argument` where they apply. */
  | 'invalid_spec'
  /** The spec or the settings ask for a GPU that is not there. */
  | 'no_gpu'
  /** The batch as a whole: too many samples, none, or inputs of unequal length. */
  | 'invalid_input'
  /** Under `onError: 'fail'`; has `failures`. */
  | 'bad_samples'
  /** A stacked output has differing shapes, or any output differing dtypes. */
  | 'ragged_output'
  /** Over the output limit, or more than a pool's whole budget. */
  | 'too_large'
  /** The budget stayed full for as long as a call may wait. */
  | 'out_of_memory'
  | 'cancelled'
  /** After a fatal error on a GPU. */
  | 'unhealthy'
  /** No such pipeline, or it was closed. */
  | 'pipeline_closed'
  | 'internal';

/** What the addon throws and rejects with. `message` gives the cause and the remedy. */
export interface EngineError extends Error {
  code: EngineErrorCode;
  node?: string;
  argument?: string;
  failures?: SampleFailure[];
  /** The size that a destination fell short of. */
  neededBytes?: number;
}

export interface EngineOptions {
  device: 'auto' | 'cpu' | 'gpu';
  /** Host and pinned pools share this budget. */
  hostMemoryLimit: number;
  /** For each GPU; 0 for nine tenths of the card. */
  gpuMemoryLimit: number;
  /** CPU threads. */
  threads: number;
  /** The most pixels in one decoded image. */
  maxPixels: number;
  /** The most bytes in one call's outputs, and in any one tensor on the way. */
  maxOutputBytes: number;
  /** For one scan of a video, or one run of its frames. */
  videoDeadlineSeconds: number;
}

export interface EngineInfo {
  /** Whether this build has the CUDA kernels. */
  cuda: boolean;
  /** The vector instructions that the CPU kernels chose, such as `AVX2`. */
  simd: string;
  gpus: { index: number; name: string; uuid: string; totalBytes: number }[];
  /** Why `gpus` is empty. */
  noGpuReason?: string;
}

export interface EngineHealth {
  /** A fault after which a GPU is of no use to this process. */
  fatalError?: string;
  /** How long the longest step under way has taken so far. */
  longestStepSeconds: number;
}

export interface PipelineStats {
  calls: number;
  failedCalls: number;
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

export type PoolKind = 'host' | 'pinned' | 'device';

export interface PoolStats {
  kind: PoolKind;
  /** The GPU's index, for a device pool. */
  gpu?: number;
  liveBytes: number;
  cachedBytes: number;
  peakBytes: number;
  limitBytes: number;
}

/** Live blocks that share a pipeline, a purpose and a pool. */
export interface BlockGroup {
  pipeline: string;
  /** The node and its operator, or '' for memory that no operator asked for. */
  node: string;
  operator: string;
  /** Such as `output`, `scratch`, `staging`, `answer`, or what `allocateLease` was told. */
  purpose: string;
  kind: PoolKind;
  blocks: number;
  bytes: number;
}

export interface MemoryReport {
  pools: PoolStats[];
  owners: BlockGroup[];
  /** Blocks whose pipeline or caller ended over a second ago. */
  orphans: (BlockGroup & { ageSeconds: number })[];
  /** malloc's bytes in use and bytes kept free. Pools are no part of either; ArrayBuffers are. */
  heap: { usedBytes: number; freeBytes: number };
  /** As the driver reports it, for each GPU that the engine has started on. */
  gpus: { index: number; usedBytes: number; totalBytes: number }[];
  /** Runs settled since the process began, and runs under way. */
  iterations: number;
  activeCalls: number;
}

export interface Addon extends RegionAddon, VideoAddon {
  operators(): OperatorSchema[];
  /** Starts the process's engine. A later call keeps its threads and GPUs, and takes the new device choice and limits. */
  start(options: EngineOptions): EngineInfo;

  /** `dup`, closed on exec. Node has no other way to move a socket to a worker thread. */
  duplicateDescriptor(descriptor: number): number;
  /** However this thread ends, its callers are closed and its leases released. Call it before the thread's first run. */
  reclaimOnExit(): void;

  /** Checks and plans a graph. It is quick, and takes no pool memory. */
  createPipeline(graph: Graph): number;
  planOf(pipeline: number): Plan;
  statsOf(pipeline: number): PipelineStats;
  /** Readies the pipeline's device. A first run does so too. */
  buildPipeline(pipeline: number): Promise<void>;
  /** Refuses further runs. Runs under way finish, or with `cancel` reject with `pipeline_closed`. Its memory then goes back. */
  closePipeline(pipeline: number, cancel: boolean): void;

  /** A request, a stream or a fed queue: what runs are made for and leases are lent to. `gpu` ties it to that card. */
  openCaller(gpu?: number): number;
  /** Rejects its unfinished runs with `cancelled`. Leases that it does not release become orphans. */
  closeCaller(caller: number): void;

  /** Runs settle in any order. Never throws: every fault is a rejection. */
  run(pipeline: number, request: RunRequest): Promise<RunResult>;
  /**
   * Writes the outputs to a region of this caller's, and settles once the GPU has finished with it. Windows, one for
   * each output, must be aligned to 8, apart, and all on the host or all on the caller's card.
   */
  run(pipeline: number, request: RunRequest, destination: number | RegionWindow[]): Promise<RunOutputs>;

  /** All or none. A region on a GPU ties the caller to that card. They serve later versions of the pipeline too. */
  openRegions(pipeline: number, caller: number, requests: RegionRequest[]): Promise<Region[]>;
  /** Removes its name, and leaves mappings as they are. Safe to repeat. */
  unlinkRegion(region: number): void;
  /** Whether another process cut it short. From the first touch after that, it is private zeros. */
  isTruncated(region: number): boolean;
  /** No run of this thread may still be using them. */
  closeRegions(regions: (Region | ClientRegion)[]): Promise<void>;
  /** For a client in Node, which has no `mmap`. It is unmapped when collected, and needs no `start`. */
  mapSharedMemory(name: string, byteLength: number): ArrayBuffer;

  /**
   * Host pool memory, for a request body. Throws `out_of_memory` or `too_large` at once.
   * With `mayPin` a GPU pipeline gets pinned memory, which saves a copy but can take milliseconds while the pool grows.
   */
  allocateLease(pipeline: number, caller: number, byteLength: number, purpose: string, mayPin?: boolean): Lease;
  /** Safe to repeat, and does nothing once another thread has claimed it. Nothing may still be using the bytes. */
  releaseLease(lease: Lease): void;
  /** Detaches `bytes`, so that another thread may claim the lease. Until then it is still this one's to release. */
  offerLease(lease: Lease): void;
  claimLease(id: number, byteLength: number): Lease;
  /** Frees an ordinary ArrayBuffer now rather than at the next collection, by detaching it. */
  discard(bytes: ArrayBuffer): void;

  /** Reads local files into one lease, on one of the engine's storage threads. Rejects only for want of memory. */
  readRanges(pipeline: number, caller: number, request: RangeRequest): Promise<RangesRead>;
  /** Fills `to` exactly on one of those threads, or rejects with `corrupt_file`. Both must last until then. */
  decompress(job: { codec: 'snappy' | 'zstd' | 'gzip'; from: Uint8Array; to: Uint8Array }): Promise<void>;
  crc32c(bytes: Uint8Array): number;

  /** Takes no lock that the engine's work can hold. */
  health(): EngineHealth;
  memory(): Promise<MemoryReport>;
  /** Returns pool memory unused for `idleMs` to the system, and gives the bytes. With 0 it also trims malloc's heap. */
  trim(idleMs: number): Promise<number>;
}
