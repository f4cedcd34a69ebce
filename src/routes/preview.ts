import { randomInt } from 'node:crypto';
import { z } from 'zod';
import type { Sample } from '../addon/types.js';
import type { Batch, Call } from '../engine/call.js';
import { parametersIn, parseSeed } from '../engine/frames.js';
import { Problem } from '../errors/problem.js';
import { listOf } from '../errors/wording.js';
import { exchange } from '../http/exchange.js';
import { readBatch } from '../http/read-batch.js';
import { previewSchema } from '../preview/describe.js';
import { Walk } from '../preview/walk.js';
import { revisionQuery } from './revisions.js';
import { nameParams, type Routes } from './services.js';

/** Each preview may list a dataset, and scans its values on the main thread. */
const MAX_AT_ONCE = 4;
/** The samples before it are read too. */
const LAST_READER_SAMPLE = 255;

const schema = {
  operationId: 'previewPipeline',
  summary: "Every node's outputs for one sample",
  description: 'It takes a body as `run` does, or none with readers. Stats, fed batches and streams stay as they are.',
  params: nameParams,
  querystring: z
    .object({
      ...revisionQuery.shape,
      seed: z.string().optional().describe('Makes random results repeatable'),
      sample: z.coerce
        .number()
        .int()
        .min(0)
        .max(LAST_READER_SAMPLE)
        .default(0)
        .describe("Which sample of the body, or of the readers' first epoch"),
    })
    .loose(),
  response: { 200: previewSchema },
};

function pick(batch: Batch | undefined, names: string[], sample: number): Sample[] {
  if (!batch && names.length > 0) {
    throw new Problem('invalid_input', `The body is empty. Send a frame, a form or a file for ${listOf(names)}.`);
  }
  const failure = batch?.failures?.find(({ index }) => index === sample);
  if (failure) throw new Problem('bad_samples', `Sample ${sample}: ${failure.detail}.`, { errors: [failure] });
  return (batch?.inputs ?? []).map((samples) => {
    if (samples[sample]) return samples[sample];
    throw new Problem('invalid_parameter', `"sample" is ${sample}, but the batch has ${samples.length}.`);
  });
}

export const previewRoutes: Routes = async (app, services) => {
  const { addon, readers, registry, settings, shutdown } = services;
  const means = { addon, readers, settings, operators: registry.operators };
  let underWay = 0;

  app.post('/v1/pipelines/:name/preview', { schema }, async ({ params, query, raw }, reply) => {
    const pipeline = registry.get(params.name, query.revision);
    const { spec, version } = pipeline.current;
    const given = parseSeed(query.seed);
    shutdown.refuseIfBegun();
    if (underWay >= MAX_AT_ONCE) throw new Problem('overloaded', `${MAX_AT_ONCE} previews are under way. Retry.`);
    const preview = async (call: Call) => {
      underWay++;
      try {
        const names = version.plan.inputs.map(({ name }) => name);
        call.setParameters(parametersIn(query));
        const batch = await readBatch(raw, { addon, settings, call, names });
        const from = version.readers ? query.sample : pick(batch, names, query.sample);
        const seed = given ?? batch?.seed ?? BigInt(randomInt(2 ** 47));
        const answer = await new Walk(means, spec, { from, seed, call }).run();
        return { type: 'application/json', chunks: [Buffer.from(JSON.stringify(answer))] };
      } finally {
        underWay--;
      }
    };
    await exchange(services, pipeline, reply, preview);
  });
};
