import { z } from 'zod';
import { parseJson } from '../base/text.js';
import { Problem, unknownName } from '../errors/problem.js';
import { listOf, quote } from '../errors/wording.js';
import { mediaTypeOf } from '../http/body.js';
import { refuseUnknown } from '../http/requests.js';
import { importDali, type ImportRules } from './dali/pipeline.js';
import { DALI_TYPE, type Draft, looksLikeDali } from './formats.js';
import { BACKENDS, INPUT_FORMS, OUTPUT_TYPES } from './transformers/family.js';
import { importProcessor } from './transformers/index.js';
import { isProcessorConfig, MODALITIES, processorIn } from './transformers/model.js';

const count = z.coerce.number().int().min(1).optional();

export const importQuery = z.looseObject({
  name: z.string().optional().describe("Of an imported pipeline: its name, where the URL's path has none"),
  batch_size: count.describe('Of an imported pipeline: the largest batch'),
  num_threads: count.describe('Of an imported pipeline: the most CPU threads that work on it at once'),
  processor: z.string().optional().describe('Of a Hugging Face config that names no class: the class, such as ViT'),
  modality: z.enum(MODALITIES).optional().describe("Of a Hugging Face config: which of the model's processors"),
  takes: z
    .enum(INPUT_FORMS)
    .optional()
    .describe('Of a Hugging Face config: encoded files, the default, or decoded arrays'),
  backend: z.enum(BACKENDS).optional().describe('Of a Hugging Face config: whose pixels; torchvision by default'),
  lanczos: z
    .enum(['true', 'false'])
    .optional()
    .describe('Of a Hugging Face config: whether the torchvision backend has Lanczos, as from torchvision 0.27 on'),
  dtype: z
    .enum(OUTPUT_TYPES)
    .optional()
    .describe('Of a Hugging Face config: the type of the pixels or features. uint8 is neither rescaled nor normalized'),
  device: z.string().optional().describe('Of an imported pipeline: auto, cpu, gpu or gpu:N'),
  inputs: z.string().optional().describe('Of an imported pipeline: NAME:DTYPE:NDIM for inputs, separated by commas'),
  outputs: z.string().optional().describe('Of an imported pipeline: a name for each output, separated by commas'),
  ragged: z.string().optional().describe('Of an imported pipeline: the outputs that are ragged, or * for all'),
  concat: z.string().optional().describe('Of an imported pipeline: the outputs whose samples are joined, or * for all'),
});

const PARAMETERS = Object.keys(importQuery.shape);

type ImportQuery = z.infer<typeof importQuery>;

function outputsOf({ outputs }: Draft, query: ImportQuery): Draft['outputs'] {
  const names = query.outputs?.split(',') ?? outputs.map(({ name }) => name);
  if (names.length !== outputs.length) {
    const detail = `"outputs" has ${names.length} names, but the pipeline has ${outputs.length} outputs.`;
    throw new Problem('invalid_parameter', `${detail} Name each.`);
  }
  const chosen = (form: 'ragged' | 'concat') => {
    const listed = query[form] === '*' ? names : (query[form]?.split(',') ?? []);
    const stray = listed.find((name) => !names.includes(name));
    if (stray === undefined) return listed;
    throw new Problem('invalid_parameter', `"${form}" names ${quote(stray)}, but the outputs are ${listOf(names)}.`);
  };
  const [ragged, concat] = [chosen('ragged'), chosen('concat')];
  return outputs.map((output, index) => {
    const name = names[index] ?? output.name;
    const form = { ...(ragged.includes(name) && { ragged: true }), ...(concat.includes(name) && { concat: true }) };
    return { ...(Object.keys(form).length > 0 ? { from: output.from, ...form } : output), name };
  });
}

/** Gives inputs the type and rank that `text` declares. Either may be empty, and neither may contradict the pipeline's. */
function withInputs(nodes: Draft['nodes'], text = ''): Draft['nodes'] {
  const names = nodes.filter(({ op }) => /^(external_source|inputs\.)/.test(op)).map(({ id }) => id);
  const declared = new Map<string, Record<string, string | number>>();
  for (const item of text.split(',').filter(Boolean)) {
    const [name = '', dtype, ndim] = item.split(':');
    if (!names.includes(name))
      throw unknownName('invalid_parameter', `The pipeline has no input ${quote(name)}.`, name, names);
    declared.set(name, { ...(dtype && { dtype }), ...(ndim && { ndim: Number(ndim) }) });
  }
  return nodes.map((node) => {
    const args = node.op === 'external_source' ? Object.entries(declared.get(node.id) ?? {}) : [];
    for (const [key, value] of args) {
      if ((node.args?.[key] ?? value) === value) continue;
      const both = `${quote(value)}, but the pipeline has ${quote(node.args?.[key])}`;
      throw new Problem('invalid_parameter', `The ${key} of input ${quote(node.id)} is declared as ${both}.`);
    }
    return args.length > 0 ? { ...node, args: { ...node.args, ...Object.fromEntries(args) } } : node;
  });
}

function completed(draft: Draft, query: ImportQuery): object {
  const { inputs, outputs, ragged, concat, processor, ...fields } = query;
  return {
    ...draft,
    ...fields,
    nodes: withInputs(draft.nodes, inputs),
    outputs: outputsOf(draft, { outputs, ragged, concat }),
  };
}

/** The spec that a request's body is or becomes, not yet checked. */
export function specIn(body: Buffer, contentType: string | undefined, query: ImportQuery, rules: ImportRules): unknown {
  refuseUnknown(query, PARAMETERS);
  if (mediaTypeOf(contentType) === DALI_TYPE) {
    const stray = ['modality', 'takes', 'backend', 'lanczos', 'dtype'].find((key) => key in query);
    if (stray) throw new Problem('invalid_parameter', `${quote(stray)} is only for a Hugging Face config.`);
    return completed(importDali(body, rules), query);
  }
  if (looksLikeDali(body)) {
    throw new Problem(
      'malformed_json',
      `This looks like a serialized DALI pipeline. Send it with Content-Type: ${DALI_TYPE}.`,
    );
  }
  const json = parseJson(body);
  if (isProcessorConfig(json)) {
    const { modality, takes, backend, lanczos, dtype, ...rest } = query;
    const config = processorIn(json, { modality, processor: query.processor });
    const choices = { takes, backend, dtype, lanczos: lanczos && lanczos === 'true' };
    return completed(importProcessor(config, choices, 'model_files' in json), rest);
  }
  const stray = PARAMETERS.find((key) => key in query);
  if (stray !== undefined) {
    throw new Problem('invalid_parameter', `${quote(stray)} is only for imported pipelines. Set it in the spec.`);
  }
  return json;
}
