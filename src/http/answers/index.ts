import type { FastifyRequest } from 'fastify';
import type { Addon, Plan, RunResult } from '../../addon/types.js';
import type { Call } from '../../engine/call.js';
import { answerFrame, batchShape, type Metadata, type Output, outputsOf } from '../../engine/frames.js';
import { Problem, unknownName } from '../../errors/problem.js';
import { listOf, quote } from '../../errors/wording.js';
import { FRAME_TYPE } from '../../frames/frame.js';
import { encodeNpyHeader, NPY_TYPE } from '../../frames/npy.js';
import type { Representation } from '../exchange.js';
import { toJson } from './json.js';
import { pictureOf, toPng } from './png.js';

/** In the order of preference. */
export const ANSWER_TYPES = [FRAME_TYPE, 'application/json', NPY_TYPE, 'image/png'] as const;

export const MAX_PNG_SIDE = 1024;

export type Render = (result: RunResult, about: Metadata) => Promise<Representation> | Representation;

/** A range with a parameter matches only an offer that has it, and many clients ask for JSON with its charset. */
const OFFERS = [FRAME_TYPE, 'application/json; charset=utf-8', NPY_TYPE, 'image/png', 'application/octet-stream'];

function negotiate(request: FastifyRequest): string {
  const offer = request.accepts().types(OFFERS);
  if (typeof offer === 'string') return ANSWER_TYPES[OFFERS.indexOf(offer)] ?? FRAME_TYPE;
  throw new Problem('not_acceptable', `Accept must allow one of ${ANSWER_TYPES.join(', ')}.`);
}

function chooseOutput(plan: Plan, type: string, wanted: string | undefined): string {
  const names = plan.outputs.map(({ name }) => name);
  const name = wanted ?? (names.length === 1 || type === 'image/png' ? names[0] : undefined);
  if (name === undefined) {
    throw new Problem('not_acceptable', `${type} holds one output. Choose among ${listOf(names)} with ?output=.`);
  }
  if (names.includes(name)) return name;
  throw unknownName('invalid_parameter', `The pipeline has no output ${quote(name)}.`, name, names);
}

/** The batch as one array, its first axis the samples. */
function toNpy({ name, concat, dtype, samples, data }: Output): Uint8Array[] {
  const shapes = samples.map(({ shape }) => shape);
  if (!concat && shapes.some((shape) => shape.join() !== shapes[0]?.join())) {
    const remedy = 'Ask for a frame, or resize, crop or pad them to one shape.';
    throw new Problem('ragged_output', `The samples of ${quote(name)} differ in shape, unlike a .npy array. ${remedy}`);
  }
  return [encodeNpyHeader(dtype, batchShape(shapes, concat)), data];
}

function pictureAt({ samples, layout }: Output, index: number) {
  if (samples[index]) return pictureOf(samples[index], layout, MAX_PNG_SIDE);
  throw new Problem('invalid_parameter', `"sample" is ${index}, but the batch has ${samples.length}.`);
}

/** Settles the answer's form before the run, so that a refusal costs no work and no fed batch. */
export function chooseAnswer(
  addon: Addon,
  call: Call,
  request: FastifyRequest,
  query: { output?: string; sample: number },
): Render {
  const { plan, revision } = call.version;
  const type = negotiate(request);
  if (type === FRAME_TYPE) {
    return (result, about) => {
      const { header, data } = answerFrame(call.version, result, about);
      return { type, chunks: [header, data] };
    };
  }
  if (type === 'application/json') {
    return (result, about) => ({
      type,
      chunks: toJson(addon, outputsOf(plan, result), result.failures, { ...about, revision }),
    });
  }
  const name = chooseOutput(plan, type, query.output);
  return async (result, about) => {
    const { failures } = result;
    const output = outputsOf(plan, result).find((candidate) => candidate.name === name);
    if (!output?.samples.length) {
      throw new Problem('bad_samples', `Every sample was skipped, so there is no ${type}.`, { errors: failures });
    }
    const chunks =
      type === NPY_TYPE ? toNpy(output) : [(await toPng(addon, call, pictureAt(output, query.sample))).file];
    // These formats have no metadata, and a short batch must not pass unnoticed.
    const headers: Record<string, string> = failures.length > 0 ? { 'headrace-skipped': String(failures.length) } : {};
    if ('epoch' in about)
      Object.assign(headers, { 'headrace-epoch': String(about.epoch), 'headrace-padded': String(about.padded) });
    return { type, chunks, headers };
  };
}
