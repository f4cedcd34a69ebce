// What the views read from a pipeline's spec.
import type { Pipeline } from '#client';
import { isReader } from '../../src/stats/bottleneck.js';

export type SpecNode = Pipeline['nodes'][number];

/** "id:1" is an output of the node "id", and a reader's parts in the plan are named so too. */
export const ownerOf = (reference: string) => reference.split(':', 1)[0] ?? reference;

export function referenceIn(value: unknown): string | undefined {
  const { from } = (value ?? {}) as { from?: unknown };
  return typeof from === 'string' ? from : undefined;
}

export const readerOf = ({ nodes }: Pipeline) => nodes.find(isReader);

export const isLiveInput = ({ op }: { op: string }) => op.includes('inputs.');

export const liveInputOf = ({ nodes }: Pipeline) => nodes.find(isLiveInput);

/** Where its samples come from, in a few words. */
export function sourceOf(pipeline: Pipeline): string {
  const inputs = pipeline.inputs.map(({ name }) => name).join(', ');
  return (readerOf(pipeline) ?? liveInputOf(pipeline))?.op ?? (inputs ? `takes ${inputs}` : 'no inputs');
}
