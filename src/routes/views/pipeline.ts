import { z } from 'zod';
import type { Pipeline } from '../../engine/pipeline.js';
import { specSchema } from '../../engine/spec/schema.js';
import { dtypeNames } from '../../frames/tensor.js';

const dtype = z.enum(dtypeNames);

export const stepSchema = z.object({
  nodes: z.array(z.string()),
  op: z.string().describe("An operator's name, upload or download"),
  device: z.enum(['cpu', 'gpu']),
});

export const pipelineViewSchema = specSchema
  .extend({
    state: z.enum(['created', 'ready']),
    inputs: z.array(
      z.object({ name: z.string(), dtype: dtype.optional(), ndim: z.int().optional(), layout: z.string().optional() }),
    ),
    plan: z.object({
      device: z.string(),
      steps: z.array(stepSchema).describe('In the order of execution'),
      outputs: z.array(z.object({ name: z.string(), ragged: z.boolean(), dtype: dtype.optional() })),
    }),
  })
  .meta({ id: 'Pipeline', description: 'The spec, with state, inputs and plan added. PUT takes it back as it is.' });

export const pipelineListSchema = z.object({
  pipelines: z.array(pipelineViewSchema),
  unloaded: z
    .array(z.object({ name: z.string(), reason: z.string() }))
    .optional()
    .describe('Stored specs that this server cannot load, if there are any'),
});

export function pipelineView({
  current,
  state,
}: Pick<Pipeline, 'current' | 'state'>): z.infer<typeof pipelineViewSchema> {
  const { inputs, ...plan } = current.version.plan;
  return { ...current.spec, state, inputs, plan };
}
