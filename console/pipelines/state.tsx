import type { Pipeline } from '#client';
import { Badge } from '../kit/parts.js';
import { type History, verdictNow } from '../performance/history.js';

export function State({ pipeline, history }: { pipeline: Pipeline; history?: History }) {
  if (history && verdictNow(pipeline, history)?.side === 'failures') return <Badge tone="bad">failing</Badge>;
  if (history?.recent?.calls || history?.recent?.inEngine) return <Badge tone="good">running</Badge>;
  return <Badge tone={pipeline.state === 'ready' ? 'info' : 'plain'}>{pipeline.state}</Badge>;
}
