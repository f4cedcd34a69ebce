import { z } from 'zod';
import type { OperatorSchema } from '../../addon/types.js';

const argumentViewSchema = z.object({
  name: z.string(),
  doc: z.string(),
  type: z.enum(['bool', 'int', 'float', 'string', 'enum', 'object']),
  list: z.boolean().describe('Takes a list of its type; a lone value stands for a list of one'),
  required: z.boolean(),
  per_sample: z.boolean().describe('May be given as {"from": "id"}'),
  support: z.enum(['supported', 'ignored', 'refused']),
  values: z.array(z.object({ name: z.string(), aliases: z.array(z.string()) })).optional(),
  default: z.union([z.boolean(), z.number(), z.string(), z.array(z.number())]).optional(),
  minimum: z.number().optional(),
  maximum: z.number().optional(),
});

export const operatorViewSchema = z
  .object({
    name: z.string(),
    doc: z.string(),
    devices: z.array(z.enum(['cpu', 'gpu'])),
    min_inputs: z.int(),
    max_inputs: z.int(),
    outputs: z.int(),
    outputs_from: z.string().optional().describe('The argument that has an item for each output'),
    args: z.array(argumentViewSchema),
  })
  .meta({ id: 'Operator' });

export function operatorView({
  minInputs,
  maxInputs,
  outputsFrom,
  args,
  ...rest
}: OperatorSchema): z.infer<typeof operatorViewSchema> {
  return {
    ...rest,
    min_inputs: minInputs,
    max_inputs: maxInputs,
    outputs_from: outputsFrom,
    args: args.map(({ perSample, ...argument }) => ({ ...argument, per_sample: perSample })),
  };
}
