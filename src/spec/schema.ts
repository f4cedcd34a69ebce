import { z } from 'zod';
import { DNS_LABEL, oneOf, whole } from '../base/schema-parts.js';
import { MAX_PARAMETER_VALUES } from '../engine/parameters.js';

// Each message completes the sentence "<field> must be …".
const text = (expected: string, pattern: RegExp) => z.string(expected).regex(pattern, expected);

/** ":" picks a node's output and "/" a ragged tensor's sample, so neither can be part of a name. */
const identifier = text(
  'a name of 1 to 128 characters without ":" or "/", other than __metadata__',
  /^(?!__metadata__$)[^:/\p{Cc}\p{Cs}]{1,128}$/u,
);

const flag = z.union([z.boolean(), z.literal([0, 1])], 'true or false');

export const reference = z.string('a node\'s id, or "id:1" for its second output');

export const nodeDevice = text('auto, cpu, gpu, gpu:N or mixed', /^(auto|cpu|mixed|gpu(:\d{1,3})?)$/);

export const nodeSchema = z.strictObject(
  {
    id: identifier,
    op: z.string("an operator's name"),
    inputs: z
      .array(z.unknown(), 'a list of node ids and constants')
      .optional()
      .describe('Each is "id", "id:1", a bare number, {"value": …, "dtype": …} or {"parameter": "name"}'),
    args: z.record(z.string(), z.unknown(), 'an object').optional(),
    device: nodeDevice.optional().describe("Overrides the planner's choice; mixed means gpu"),
    draws: identifier.optional().describe('Nodes with the same name here draw the same random numbers for a sample'),
  },
  'an object with id and op',
);

export const outputSchema = z.strictObject(
  {
    name: identifier,
    from: reference,
    ragged: flag.optional(),
    concat: flag.optional().describe('Joins the samples along their first axis, and adds the output NAME.counts'),
  },
  'an object with name and from',
);

const PARAMETER_VALUE = `a number, true or false, or a list of 1 to ${MAX_PARAMETER_VALUES} numbers`;
const numbers = z.array(z.number(PARAMETER_VALUE)).min(1, PARAMETER_VALUE).max(MAX_PARAMETER_VALUES, PARAMETER_VALUE);

export const parameterSchema = z.strictObject(
  {
    default: z.union([z.number(), z.boolean(), numbers], PARAMETER_VALUE),
    minimum: z.number('a number').optional(),
    maximum: z.number('a number').optional(),
    description: z.string('a string').optional(),
  },
  'an object with a default, such as {"default": 224}',
);

export const MAX_DESCRIPTION = 4096;
export const MAX_LABELS = { count: 64, key: 128, value: 256 };

const stringUpTo = (length: number) => z.string('a string').max(length, `a string of at most ${length} characters`);
const isLabelKey = (key: string) => /^[\w./-]+$/.test(key) && key.length <= MAX_LABELS.key;

/** The form of a spec. What depends on the operators is checked as the graph is built. */
export const specSchema = z.strictObject(
  {
    name: text('a DNS label: up to 63 lower-case letters, digits and inner hyphens', DNS_LABEL),
    description: stringUpTo(MAX_DESCRIPTION).optional(),
    labels: z
      .record(z.string(), stringUpTo(MAX_LABELS.value), 'an object of strings')
      .refine(
        (labels) => Object.keys(labels).length <= MAX_LABELS.count,
        `an object of at most ${MAX_LABELS.count} labels`,
      )
      .refine(
        (labels) => Object.keys(labels).every(isLabelKey),
        `an object whose keys have 1 to ${MAX_LABELS.key} letters, digits and ._/-`,
      )
      .optional()
      .describe('To filter the list of pipelines by. They bear on no result'),
    ttl_seconds: whole(1).optional().describe('The pipeline is deleted once no replica has used it for so long'),
    batch_size: whole(1).describe('The largest batch'),
    device: text('auto, cpu, gpu or gpu:N', /^(auto|cpu|gpu(:\d{1,3})?)$/).default('auto'),
    seed: whole(-1).optional().describe('Without one, or with -1, a seed is fixed when the spec is stored'),
    num_threads: whole(1, 4096).optional().describe('The most CPU threads that work on this pipeline at once'),
    prefetch_queue_depth: whole(1, 1024)
      .optional()
      .describe('With readers, the batches that wait at each stage; 2 by default'),
    on_error: oneOf('fail', 'skip').default('fail'),
    compat: oneOf('dali', 'torchvision', 'transformers', 'torch', 'opencv')
      .default('dali')
      .describe('Whose pixels and rounding to follow, in each operator that has an argument of this name'),
    parameters: z
      .record(z.string(), parameterSchema, 'an object')
      .optional()
      .describe('Values that each call may set. An argument or an input takes one as {"parameter": "name"}'),
    nodes: z.array(nodeSchema, 'a list of nodes').min(1, 'a list of at least one node'),
    outputs: z.array(outputSchema, 'a list of outputs').min(1, 'a list of at least one output'),
  },
  'a JSON object',
);

export type SpecNode = z.infer<typeof nodeSchema>;
/** With its defaults filled in. */
export type GivenSpec = z.infer<typeof specSchema>;
/** A spec as it is stored, with the seed fixed. */
export type Spec = GivenSpec & { seed: number };
