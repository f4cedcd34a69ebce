/** The addon's functions for memory that a client has made (native/binding/regions.cc). */

/** It is in no budget. `closeRegions` unmaps it, and leaves the client's memory as it is. */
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
  /** These two reject with `invalid_input` for the client's mistakes. */
  openSystemRegion(key: string, offset: number, byteLength: number): Promise<ClientRegion>;
  /** `handle` is a `cudaIpcMemHandle_t`. */
  openCudaRegion(gpu: number, handle: Uint8Array, byteLength: number): Promise<ClientRegion>;
  /** Copies all of `bytes` on one of the engine's storage threads. They must last until it settles. */
  copyRegion(job: { region: number; offset: number; bytes: Uint8Array; way: 'read' | 'write' }): Promise<void>;
}
