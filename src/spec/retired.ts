// The image decoders of release 0.1 took `gpu_decoder`. Stored specs may have it, and checkpoints may hash it.
import { isRecord } from '../base/records.js';
import type { Spec } from './schema.js';

const ARGUMENT = 'gpu_decoder';
const VALUES = ['exact', 'engines'];
/** Each decoder triples the wordings, so with more than this they are taken to have had one value. */
const MOST_MIXED_DECODERS = 4;

const isImageDecoder = (op: unknown) => typeof op === 'string' && op.startsWith('decoders.image');

/** The upgrade step for a spec that is sent with this argument, if it is a retired one. */
export const upgradeStepFor = (op: string, argument: string) =>
  isImageDecoder(op) && argument === ARGUMENT
    ? `"${ARGUMENT}" went with the nvJPEG back end. Remove it: the GPU now always gives the pixels of "exact".`
    : undefined;

/** A stored spec, as today's operators take it. */
export function withoutRetired(spec: Record<string, unknown>): Record<string, unknown> {
  if (!Array.isArray(spec.nodes)) return spec;
  const nodes = spec.nodes.map((node: unknown) => {
    if (!isRecord(node) || !isImageDecoder(node.op) || !isRecord(node.args)) return node;
    return { ...node, args: Object.fromEntries(Object.entries(node.args).filter(([name]) => name !== ARGUMENT)) };
  });
  return { ...spec, nodes };
}

/** The specs that become this one when the argument is taken out, whether by `withoutRetired` or by their owner. */
export function formerWordings(spec: Spec): Spec[] {
  const decoders = spec.nodes.filter(({ op }) => isImageDecoder(op));
  const groups = decoders.length > MOST_MIXED_DECODERS ? [decoders] : decoders.map((node) => [node]);
  const wordings = [spec];
  for (const group of groups) {
    const given = (wording: Spec, value: string): Spec => ({
      ...wording,
      nodes: wording.nodes.map((node) =>
        group.includes(node) ? { ...node, args: { ...node.args, [ARGUMENT]: value } } : node,
      ),
    });
    wordings.push(...wordings.flatMap((wording) => VALUES.map((value) => given(wording, value))));
  }
  return wordings.slice(1);
}
