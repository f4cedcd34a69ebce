/**
 * The native addon's contract, which native/binding implements. There is one engine a process, and
 * its handles are plain numbers, so any worker thread may use them.
 */
import type { LiveAddon } from './types/live.js';
import type { MemoryAddon, MappingAddon, Share } from './types/memory.js';
import type { PipelineAddon, RunAddon } from './types/runs.js';
import type { StorageAddon, VideoAddon } from './types/storage.js';

export type { DType } from '../frames/tensor.js';
export type * from './types/live.js';
export type * from './types/memory.js';
export type * from './types/runs.js';
export type * from './types/storage.js';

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
  /** The words that an enum takes: the plain spelling, and DALI's. */
  values?: { name: string; aliases: string[] }[];
  default?: boolean | number | string | number[];
  minimum?: number;
  maximum?: number;
}

export interface OperatorSchema {
  name: string;
  doc: string;
  minInputs: number;
  maxInputs: number;
  /** The least, where `outputsFrom` names an argument that has an item for each, or there are optional ones. */
  outputs: number;
  outputsFrom?: string;
  /** Each is there if the node has that input, if that argument is true, or unless it has that value. */
  optionalOutputs?: ({ input: number } | { arg: string; unless?: string })[];
  devices: ('cpu' | 'gpu')[];
  args: ArgumentSchema[];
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

export interface Addon extends PipelineAddon, RunAddon, MemoryAddon, MappingAddon, StorageAddon, VideoAddon, LiveAddon {
  operators(): OperatorSchema[];
  /** Starts the process's engine. A later call keeps its threads and GPUs, and takes the new device choice and limits. */
  start(options: EngineOptions & { shares: Record<Share, number>; modestPart: number }): EngineInfo;
  /** Takes no lock that the engine's work can hold. */
  health(): EngineHealth;

  /** `dup`, closed on exec. Node has no other way to move a socket to a worker thread. */
  duplicateDescriptor(descriptor: number): number;
  /** However this thread ends, its callers are closed and its leases released. Call it before the thread's first run. */
  reclaimOnExit(): void;
}
