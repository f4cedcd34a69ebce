import { z } from 'zod';
import type { Pipeline } from '../engine/pipeline.js';
import { dtypeNames } from '../frames/tensor.js';
import { specSchema } from '../spec/schema.js';

const dtype = z.enum(dtypeNames);

export const stepSchema = z.object({
  nodes: z.array(z.string()),
  op: z.string().describe("An operator's name, upload or download"),
  device: z.enum(['cpu', 'gpu']),
});

export const datasetSchema = z.object({
  files: z.int(),
  samples: z
    .int()
    .optional()
    .describe('Over all shards, once they are counted. A file that cannot be read counts as one'),
  listing: z.string().describe("A hash of the files' names and labels"),
  classes: z.array(z.string()).optional().describe('The name of each label'),
  passed_over: z
    .array(z.object({ reason: z.string(), count: z.int(), examples: z.array(z.string()) }))
    .describe('What the readers left out. Files without a sample are known once the samples are counted'),
});

export const pipelineViewSchema = specSchema
  .extend({
    revision: z.string().describe('A hash of the stored spec'),
    state: z.enum(['created', 'ready']),
    inputs: z.array(
      z.object({ name: z.string(), dtype: dtype.optional(), ndim: z.int().optional(), layout: z.string().optional() }),
    ),
    plan: z.object({
      device: z.string(),
      steps: z.array(stepSchema).describe('In the order of execution'),
      outputs: z.array(
        z.object({ name: z.string(), ragged: z.boolean(), concat: z.boolean().optional(), dtype: dtype.optional() }),
      ),
    }),
    dataset: datasetSchema.optional().describe('What the readers found, once it is built. The list leaves it out'),
  })
  .meta({
    id: 'Pipeline',
    description: 'The spec, with revision, state, inputs and plan added. PUT takes it back as it is.',
  });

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
  dataset,
}: Pick<Pipeline, 'current' | 'state' | 'dataset'>): z.infer<typeof pipelineViewSchema> {
  const { inputs, ...plan } = current.version.plan;
  return { ...current.spec, revision: current.version.revision ?? '', state, inputs, plan, dataset };
}
