import type { Graph } from '../addon/types.js';
import type { TraceParent } from '../stats/tracing/contract.js';
import type { CheckedArguments } from './arguments.js';
import type { Batching, OrderVersion, Sharding } from './order/sharding.js';

export interface ReaderNode {
  id: string;
  op: string;
  /** Among the nodes of the spec. */
  index: number;
  device: string;
  args: CheckedArguments;
}

export interface ReaderOutput {
  name: string;
  /** Its samples must have one shape. The readers see to that, since only they can name the sample that differs. */
  stacked: boolean;
  /** All but their first extent, that is. */
  concat?: boolean;
  /** Which of a sample's values it is, if it comes straight from a reader. */
  value?: number;
}

/** What a pipeline's readers are to do. It is plain data, so it can be posted to a thread. */
export interface ReaderProgram {
  /** Their outputs, in this order, are the engine's inputs. */
  nodes: [ReaderNode, ...ReaderNode[]];
  /** How many more inputs follow those, each of which gets the sample's key. */
  keyInputs: number;
  outputs: ReaderOutput[];
  /** Computes the readers' arguments that vary by sample and are needed before a file is read. */
  early?: Graph;
  /** The pipeline's name. */
  name: string;
  /** The same for pipelines that read the same files in the same way, whatever their seeds and shards. */
  datasetKey: string;
  seed: number;
  shuffles: boolean;
  keepsMembers: boolean;
  sticksToShard: boolean;
  direct: boolean;
  mayUseGpu: boolean;
  /** Its files are counted in the background, before any stream needs that. */
  indexesEarly: boolean;
  /** What a stream gets unless it asks for something else. */
  sharding: Sharding;
  batchSize: number;
  skipsErrors: boolean;
  /** Batches that wait at each stage. */
  depth: number;
  /** Batches that are loaded and wait for the engine. */
  loadDepth: number;
  /** Of all in the spec that decides results. */
  specHash: number;
  /** What `specHash` may have been while the spec had arguments that are now retired, or `features` as an object. */
  formerHashes: number[];
}

export const MAX_STAGES = 32;

/** Ranks that took the first `batches` batches of their shards, and then left the epoch to others. */
export interface Stage extends Batching {
  batches: number;
  /** One for all of them, or one for each `shardId`. */
  seeds: number[];
}

/** What a client asks of a reader stream. */
export interface ReadRequest extends Partial<Sharding> {
  /** Where it begins, unless a checkpoint says; 0 by default. */
  firstEpoch?: number;
  /** Counted from `firstEpoch`, even after a checkpoint; 0 for no end. */
  epochs: number;
  checkpoint?: string;
  /** Batches of the first epoch to pass over. */
  firstBatch?: number;
  /** The shards divide what these left of the first epoch. */
  earlier?: Stage[];
  order?: OrderVersion;
  /** The listing to read if the server still has it. Within an epoch no other will do. */
  listing?: string;
  /** The `counts` of a frame of the first epoch, which the files must still have. */
  counts?: number;
  /** Whether outputs of text also come as strings and numbers. */
  text?: boolean;
  /** The trace that its batches continue. */
  traceParent?: TraceParent | undefined;
}
