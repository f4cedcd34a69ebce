import type { Plan } from '../addon/types.js';
import type { LatencyCells } from '../latency.js';
import type { Readers } from '../readers/threads/commands.js';

/** All that a call needs of a pipeline. It is plain data, so it can be posted to a worker thread. */
export interface PipelineVersion {
  handle: number;
  batchSize: number;
  plan: Plan;
  latency: LatencyCells;
  readers?: Readers;
}

/** A version stays open, however often its pipeline is replaced, until each `acquire` has had its `release`. */
export interface VersionSource {
  acquire(): PipelineVersion;
  release(version: PipelineVersion): void;
}

/** How long a client has to take what is being sent to it, once its pipeline or the server is going away. */
export const CLOSE_GRACE_MS = 500;
