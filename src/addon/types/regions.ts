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

/** Memory that a client has made, which is in no budget. `closeRegions` unmaps it, and leaves the client's memory as it is. */
export interface ClientRegion {
  id: number;
  byteLength: number;
  /** Not for CUDA memory. The client can change them at any time. */
  bytes?: ArrayBuffer;
}

export interface RegionWindow {
  region: number;
  offset: number;
  byteLength: number;
}

export interface RegionAddon {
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

  /** These two reject with `invalid_input` for the client's mistakes. */
  openSystemRegion(key: string, offset: number, byteLength: number): Promise<ClientRegion>;
  /** `handle` is a `cudaIpcMemHandle_t`. */
  openCudaRegion(gpu: number, handle: Uint8Array, byteLength: number): Promise<ClientRegion>;
  /** Copies all of `bytes` on one of the engine's storage threads. They must last until it settles. */
  copyRegion(job: { region: number; offset: number; bytes: Uint8Array; way: 'read' | 'write' }): Promise<void>;
}
