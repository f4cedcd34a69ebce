// Names for what the routes take and give.
import type { components, operations } from './generated/api.js';

type Schemas = components['schemas'];
type Success<Id extends keyof operations> = operations[Id]['responses'][Extract<
  keyof operations[Id]['responses'],
  number
>];
type Answer<Id extends keyof operations> =
  Success<Id> extends { content: { 'application/json': infer Body } } ? Body : never;
type Query<Id extends keyof operations> = NonNullable<operations[Id]['parameters']['query']>;

export type Problem = Schemas['Problem'];
export type Spec = Schemas['Spec'];
export type Pipeline = Schemas['Pipeline'];
export type Stats = Schemas['Stats'];
export type Preview = Schemas['Preview'];
export type Operator = Schemas['Operator'];

export type PipelineList = Answer<'listPipelines'>;
export type RevisionList = Answer<'listRevisions'>;
export type IndexReport = Answer<'indexPipeline'>;
export type QueueDepth = Answer<'feed'>;
export type MemoryReport = Answer<'getMemory'>;
export type ReleaseReport = Answer<'releaseMemory'>;
export type LeakReport = Answer<'getLeaks'>;
export type Readiness = Answer<'getReadiness'>;

export type Stamps = Answer<'stampFiles'>;
export type StampsQuery = Omit<Query<'stampFiles'>, 'revision'>;
export type IndexQuery = Omit<Query<'indexPipeline'>, 'revision'>;
export type RunQuery = Query<'run'>;
export type StreamQuery = Omit<Query<'stream'>, 'revision'>;
