import { z } from 'zod';
import { dtypeNames } from '../frames/tensor.js';

const tensorSchema = z.object({
  dtype: z.enum(dtypeNames),
  shape: z.array(z.int()),
  layout: z.string(),
  range: z
    .object({
      min: z.number(),
      max: z.number(),
      estimated: z.boolean().describe('From 2^26 evenly spaced values, where there are more'),
    })
    .optional()
    .describe('Of the finite values, if there are any'),
  non_finite: z.int().describe('NaNs and infinities among the values that were looked at'),
  values: z
    .array(z.union([z.number(), z.string()]))
    .describe('The first 64, flat. What a JSON number cannot hold comes as text'),
  pictures: z
    .array(
      z.object({
        frame: z.int().optional().describe("Its place along a sequence's or volume's first axis"),
        png: z.string().describe('Base64. Types other than uint8 are stretched over the range'),
      }),
    )
    .describe('One for an image, and up to 8 for a sequence'),
});

const nodeSchema = z.object({
  id: z.string(),
  outputs: z.array(tensorSchema).describe('Empty if the node did not run'),
  error: z.object({ code: z.string(), detail: z.string() }).optional(),
  blocked_by: z.string().optional().describe('The earlier node whose failure kept this one from running'),
});

export const previewSchema = z
  .object({
    key: z.string().optional().describe("Where a reader's sample came from"),
    nodes: z.array(nodeSchema).describe('Each comes after the nodes that it reads'),
  })
  .meta({ id: 'Preview' });

export type Preview = z.infer<typeof previewSchema>;
export type NodePreview = z.infer<typeof nodeSchema>;
export type TensorPreview = z.infer<typeof tensorSchema>;
