export { Batch } from './batch.js';
export { fn, math } from './builder/fn.js';
export { type DataNode, parameter } from './builder/nodes.js';
export { defineSpec } from './builder/spec.js';
export type { BatchOptions } from './batch-options.js';
export { Client, type ClientOptions, type RunOptions } from './client.js';
export { HeadraceError, type SampleError } from './errors.js';
export type {
  IndexReport,
  LeakReport,
  MemoryReport,
  Operator,
  Pipeline,
  PipelineList,
  Preview,
  QueueDepth,
  Readiness,
  ReleaseReport,
  Spec,
  Stats,
} from './api.js';
export type { Input, Inputs, Sample } from './inputs.js';
export type { CallOptions, RequestOptions } from './servers.js';
export type { LiveOptions, Media } from './streams/live.js';
export type { MapOptions, StreamOptions } from './streams/map.js';
export type { ReadOptions } from './streams/read.js';
export { type DType, type Tensor, toFloat32 } from './tensors.js';
