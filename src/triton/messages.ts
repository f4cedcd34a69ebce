import { z } from 'zod';
import { parametersIn } from '../engine/frames.js';
import { Problem } from '../errors/problem.js';
import { isSlipFor } from '../errors/wording.js';
import { type DType, dtypeNames, isShape } from '../frames/tensor.js';
import { readerQuery } from '../http/reader-query.js';

/** The protocol's name, such as `FP16` or `UINT8`. */
export const datatypeOf = (dtype: DType) => dtype.replace('bfloat', 'bf').replace('float', 'fp').toUpperCase();

/** Every datatype but `BYTES`. */
export const dtypeByDatatype = new Map(dtypeNames.map((dtype) => [datatypeOf(dtype), dtype]));

// The JSON that clients of the Open Inference Protocol send. Unknown fields are ignored, as Triton ignores them.

export const MAX_TENSORS = 4096;
/** The most that one JavaScript view spans. */
export const MAX_REGION_BYTES = 2 ** 32 - 1;

const count = z.int().min(0);
const list = z.custom<unknown[]>(Array.isArray, 'expected a list');
/** The length comes first, so that a long list is refused unread. */
const tensors = <Item extends z.ZodType>(item: Item) =>
  list.refine(({ length }) => length <= MAX_TENSORS, `expected at most ${MAX_TENSORS}`).pipe(z.array(item));

const inRegion = z.object({
  shared_memory_region: z.string().optional(),
  shared_memory_byte_size: count.optional(),
  shared_memory_offset: count.default(0),
});

const input = z.object({
  name: z.string(),
  shape: z.custom<number[]>(isShape, 'expected a list of at most 32 whole numbers, none negative'),
  datatype: z.enum([...dtypeByDatatype.keys(), 'BYTES']),
  data: list.optional(),
  parameters: inRegion.extend({ binary_data_size: count.optional() }).prefault({}),
});

const output = z.object({
  name: z.string(),
  parameters: inRegion
    .extend({
      binary_data: z.boolean().optional(),
      classification: z.literal(0, 'the classification extension is not offered; ask for the tensor').optional(),
    })
    .prefault({}),
});

export const inferRequest = z.object({
  id: z.string().optional(),
  inputs: tensors(input).default([]),
  outputs: tensors(output).default([]),
  parameters: z
    .looseObject({
      binary_data_output: z.boolean().default(false),
      seed: z.union([z.string(), count.transform(String)], 'expected a whole number, or a string of one').optional(),
      shard_id: count.pipe(readerQuery.shape.shard_id.unwrap() as z.ZodNumber).optional(),
      num_shards: count.pipe(readerQuery.shape.num_shards.unwrap() as z.ZodNumber).optional(),
      last_batch: readerQuery.shape.last_batch,
      checkpoint: readerQuery.shape.checkpoint,
    })
    .prefault({}),
});

export const regionName = z.string().min(1).max(256);
/** Those that Triton and its clients give a meaning. */
const OWN_PARAMETERS = [
  ...Object.keys(inferRequest.shape.parameters.unwrap().shape),
  ...['priority', 'timeout', 'sequence_id', 'sequence_start', 'sequence_end'],
];

/**
 * The request's parameters that are meant for the pipeline: `p.NAME`, and a declared name or a slip of the pen for one,
 * which is then refused. Others pass, as they do in Triton.
 */
export function pipelineParameters({ parameters }: InferRequest, declared: string[]): [string, unknown][] {
  const isDeclared = (key: string) => declared.some((name) => name === key || isSlipFor(key, name));
  const plain = Object.entries(parameters).filter(
    ([key]) => !/^(p\.|triton_)/.test(key) && !OWN_PARAMETERS.includes(key) && isDeclared(key),
  );
  return [...parametersIn(parameters), ...plain];
}

const byteSize = z.int().min(1).max(MAX_REGION_BYTES);

export const systemRegistration = z.object({
  key: z.string().regex(/^\/?(?!\.\.?$)[^/\0]{1,255}$/, 'expected a name for shm_open, with no "/" but a leading one'),
  offset: count.default(0),
  byte_size: byteSize,
});

export const cudaRegistration = z.object({
  raw_handle: z.object({
    b64: z
      .string()
      .transform((text) => Buffer.from(text, 'base64'))
      .refine(({ length }) => length === 64, 'expected the 64 bytes of a cudaIpcMemHandle_t in base64'),
  }),
  device_id: count,
  byte_size: byteSize,
});

export const loadRequest = z.object({
  parameters: z
    .custom<object>(
      (given) => Object.keys(given ?? {}).length === 0,
      'a config or files are not taken; store the pipeline with PUT /v1/pipelines/{name}',
    )
    .optional(),
});

export type InferRequest = z.output<typeof inferRequest>;
export type RequestInput = z.output<typeof input>;
export type InRegion = z.output<typeof inRegion>;

export function parseMessage<Schema extends z.ZodType>(schema: Schema, json: unknown): z.output<Schema> {
  const { data, error } = schema.safeParse(json);
  if (!error) return data;
  const pointer = error.issues[0]?.path.map((step) => `/${String(step)}`).join('') ?? '';
  throw new Problem('invalid_input', `${pointer || 'The body'}: ${error.issues[0]?.message}.`, { pointer });
}
