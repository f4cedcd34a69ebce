import { z } from 'zod';

/** The parts of a pipeline spec that the tools read. The service checks the rest. */
export const specSchema = z.looseObject({
  name: z.string(),
  batch_size: z.number(),
  nodes: z.array(z.looseObject({ id: z.string(), op: z.string(), args: z.record(z.string(), z.unknown()).optional() })),
});

export type Spec = z.infer<typeof specSchema>;
export type Device = 'cpu' | 'gpu';

export function inputName(spec: Spec): string {
  const [input, ...others] = spec.nodes.filter((node) => node.op === 'external_source');
  if (!input || others.length > 0) throw new Error(`${spec.name} must have exactly one external_source`);
  return input.id;
}
