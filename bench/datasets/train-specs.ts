import { inputName, type Spec } from '../support/spec.js';

/** The workload with a reader in place of its input, and the labels as a second output. */
export function withReader(workload: Spec, op: string, args: Record<string, unknown>): Spec {
  const id = inputName(workload);
  return {
    ...workload,
    nodes: workload.nodes.map((node) => (node.id === id ? { id, op, args } : node)),
    outputs: [workload.outputs, { name: 'label', from: `${id}:1` }].flat(),
  };
}

/** No random crop and no flip, since DALI draws other random numbers than we do. */
export function withoutAugmentation(spec: Spec): Spec {
  const nodes = spec.nodes
    .filter(({ op }) => !op.startsWith('random.'))
    .map(({ op, args: { mirror, ...args } = {}, ...node }) => ({ ...node, op: op.replace('_random_crop', ''), args }));
  return { ...spec, nodes };
}
