import type { Pipeline } from '#client';
import { Badge } from '../kit/parts.js';
import { type History, verdictNow } from '../performance/history.js';

export const readerOf = ({ nodes }: Pipeline) => nodes.find(({ op }) => op.includes('readers.'));

export const liveInputOf = ({ nodes }: Pipeline) => nodes.find(({ op }) => op.includes('inputs.'));

/** Where its samples come from, in a few words. */
export function sourceOf(pipeline: Pipeline): string {
  const inputs = pipeline.inputs.map(({ name }) => name).join(', ');
  return (readerOf(pipeline) ?? liveInputOf(pipeline))?.op ?? (inputs ? `takes ${inputs}` : 'no inputs');
}

export function State({ pipeline, history }: { pipeline: Pipeline; history?: History }) {
  if (history && verdictNow(pipeline, history)?.side === 'failures') return <Badge tone="bad">failing</Badge>;
  if (history?.recent?.calls) return <Badge tone="good">running</Badge>;
  return <Badge tone={pipeline.state === 'ready' ? 'info' : 'plain'}>{pipeline.state}</Badge>;
}
