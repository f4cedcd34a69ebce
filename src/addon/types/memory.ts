/** Pool memory lent to JavaScript. It stays in the ledger until `releaseLease`, which also detaches `bytes`. */
export interface Lease {
  id: number;
  bytes: ArrayBuffer;
}

/** The parts of the host budget, which src/limits/budget.ts describes. */
export type Share = 'requests' | 'ahead' | 'answers';

export interface LeaseRequest {
  bytes: number;
  purpose: string;
  share: Share;
  /** A GPU pipeline then gets pinned memory, which saves a copy but can take milliseconds while the pool grows. */
  mayPin?: boolean;
  /** The caller needs it to finish with what it holds, so that does not count against it. */
  completes?: boolean;
  /** It is never touched, and stands in the budget for memory outside the pools. */
  standsIn?: boolean;
  /** Takes it even if the share is full. */
  overShare?: boolean;
}

export interface Waiting {
  cancelWith: number;
  /** 3 s by default. */
  patienceMs?: number;
}

export type PoolKind = 'host' | 'pinned' | 'device';

export interface PoolStats {
  kind: PoolKind;
  /** The GPU's index, for a device pool. */
  gpu?: number;
  liveBytes: number;
  /** The most that was live at once since the last report. */
  mostLiveBytes: number;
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
  /** The most that each pipeline held at once since the last report, if it held any. */
  highWater: { pipeline: string; bytes: number }[];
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

export interface MemoryAddon {
  /** Host pool memory. Throws `out_of_memory` or `too_large` at once. */
  allocateLease(pipeline: number, caller: number, request: LeaseRequest): Lease;
  /** The same at its pipeline's turn, once there is room. Closing the caller `cancelWith` ends the wait. */
  waitForLease(pipeline: number, caller: number, request: LeaseRequest & Waiting): Promise<Lease>;
  /** Over all threads. */
  bytesInShare(share: Share): number;
  /** Whether anyone has found no room in the share within that time. */
  wasRefused(share: Share, withinMs: number): boolean;
  /** Whether any work has waited for memory in the last second. */
  isShortOfMemory(): boolean;
  /** Safe to repeat, and does nothing once another thread has claimed it. Nothing may still be using the bytes. */
  releaseLease(lease: Lease): void;
  /** Detaches `bytes`, so that another thread may claim the lease. Until then it is still this one's to release. */
  offerLease(lease: Lease): void;
  claimLease(id: number, byteLength: number): Lease;
  /** Frees an ordinary ArrayBuffer now rather than at the next collection, by detaching it. */
  discard(bytes: ArrayBuffer): void;

  memory(): Promise<MemoryReport>;
  /** Returns pool memory unused for `idleMs` to the system, and gives the bytes. With 0, or with much free there, it also trims malloc's heap. */
  trim(idleMs: number): Promise<number>;
}

export interface MappingRequest {
  byteLength: number;
  onGpu: boolean;
  purpose: string;
}

/** POSIX shared memory. `bytes` is detached by `closeMappings`. */
export interface SharedMapping {
  id: number;
  byteLength: number;
  name: string;
  pinned: boolean;
  bytes: ArrayBuffer;
}

export interface CudaMapping {
  id: number;
  byteLength: number;
  /** A `cudaIpcMemHandle_t`. */
  handle: Buffer;
  gpuUuid: string;
}

/** Zeroed memory that another process can map. It stays in the ledger until `closeMappings`. */
export type Mapping = SharedMapping | CudaMapping;

/** Memory that a client has made, which is in no budget. `closeMappings` unmaps it, and leaves the client's memory as it is. */
export interface ClientMapping {
  id: number;
  byteLength: number;
  /** Not for CUDA memory. The client can change them at any time. */
  bytes?: ArrayBuffer;
}

export interface MappingSpan {
  mapping: number;
  offset: number;
  byteLength: number;
}

export interface MappingAddon {
  /** All or none. A mapping on a GPU ties the caller to that card. They serve later versions of the pipeline too. */
  openMappings(pipeline: number, caller: number, requests: MappingRequest[]): Promise<Mapping[]>;
  /** Removes its name, and leaves mappings as they are. Safe to repeat. */
  unlinkMapping(mapping: number): void;
  /** Whether another process cut it short. From the first touch after that, it is private zeros. */
  isTruncated(mapping: number): boolean;
  /** No run of this thread may still be using them. */
  closeMappings(mappings: (Mapping | ClientMapping)[]): Promise<void>;
  /** For a client in Node, which has no `mmap`. It is unmapped when collected, and needs no `start`. */
  mapSharedMemory(name: string, byteLength: number): ArrayBuffer;

  /** These two reject with `invalid_input` for the client's mistakes. */
  openSystemMapping(key: string, offset: number, byteLength: number): Promise<ClientMapping>;
  /** `handle` is a `cudaIpcMemHandle_t`. */
  openCudaMapping(gpu: number, handle: Uint8Array, byteLength: number): Promise<ClientMapping>;
  /** Copies all of `bytes` on one of the engine's storage threads. They must last until it settles. */
  copyMapping(job: { mapping: number; offset: number; bytes: Uint8Array; way: 'read' | 'write' }): Promise<void>;
}
