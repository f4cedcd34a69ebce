import type { Pipeline } from '#client';
import { resultsHashOf } from '../../spec/readers.js';
import type { Work } from './calls.js';
import type { Output } from './results.js';

/** All that decides a result, beside its input. Results of two recipes are never mixed. */
export interface Recipe {
  /** A hash, without the spec's name, seed and devices. */
  spec: string;
  /** The spec's and the calls'. Null where results do not follow them. */
  seed: (number | null)[] | null;
  parameters: Record<string, unknown>;
  outputs: string[];
  /** Null unless it bears on results. */
  batch_size: number | null;
}

/** Whether a sample's result may depend on the others of its batch. */
export const looksAcrossBatch = ({ nodes }: Pipeline) =>
  nodes.some(
    ({ op, args }) =>
      /^(pad|one_hot|permute_batch|batch_permutation|multi_paste)$/.test(op) ||
      (op === 'normalize' && Boolean(args?.batch)),
  );

/** `-p side=96` and `-p side=96.0` are one value. */
const valueOf = (text: unknown) => (Number.isFinite(Number(text)) ? Number(text) : text);

export function recipeOf({ pipeline, batchSize, seed, each }: Work, outputs: Output[], followsSeed: boolean): Recipe {
  const forms = pipeline.outputs.map(({ name, from, concat }) => ({ name, from, concat: Boolean(concat) }));
  const parameters = Object.entries(each?.parameters ?? {}).map(([name, text]) => [name, valueOf(text)] as const);
  const callsSize = pipeline.inputs.length > 0 ? batchSize : pipeline.batch_size;
  return {
    spec: resultsHashOf({ ...pipeline, outputs: forms, batch_size: 1, seed: 0, on_error: 'skip' }).slice(0, 32),
    seed: followsSeed ? [pipeline.seed ?? null, seed ?? null] : null,
    parameters: Object.fromEntries(parameters.sort(([a], [b]) => (a < b ? -1 : 1))),
    outputs: outputs.map(({ name, ragged }) => (ragged ? `${name}/` : name)),
    batch_size: (looksAcrossBatch(pipeline) && callsSize) || null,
  };
}
