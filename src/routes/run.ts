import { z } from 'zod';
import { parametersIn, parseSeed } from '../engine/frames.js';
import { Problem } from '../errors/problem.js';
import { chooseAnswer } from '../http/answers/index.js';
import { declaredLength, frameLimit, refuseBody } from '../http/body.js';
import { CALL } from '../http/call-records.js';
import { exchange } from '../http/exchange.js';
import { readBatch } from '../http/read-batch.js';
import { readRequestOf, readerQuery, refuseReaderQuery } from '../http/reader-query.js';
import { revisionQuery } from './revisions.js';
import { nameParams, type Routes } from './services.js';
import { depthSchema } from './stats-view.js';

const runSchema = {
  operationId: 'run',
  summary: 'One batch out',
  description:
    'With a body, runs on those inputs; without, on the oldest batch fed to each input, or on the next of the readers. `p.NAME` in the query sets a parameter.',
  params: nameParams,
  querystring: readerQuery
    .extend({
      ...revisionQuery.shape,
      id: z.string().optional().describe("Echoed in the answer, in place of the frame's"),
      seed: z.string().optional().describe("Makes random results repeatable, in place of the frame's"),
      output: z.string().optional().describe('For .npy and PNG: which output'),
      sample: z.coerce.number().int().min(0).default(0).describe('For PNG: which sample'),
    })
    .loose(),
};

const feedSchema = {
  operationId: 'feed',
  summary: "Add one batch to an input's bounded queue",
  params: nameParams.extend({ input: z.string().describe('The id of an external_source node') }),
  querystring: revisionQuery.loose(),
  response: { 202: depthSchema.describe('The depth of the queue') },
};

const readsItsOwn = () =>
  new Problem('invalid_input', 'This pipeline reads its own samples and has its own seed. Send no body and no seed.');

export const runRoutes: Routes = async (app, services) => {
  const { addon, registry, settings, shutdown } = services;

  app.post('/v1/pipelines/:name/run', { schema: runSchema, config: CALL }, async ({ params, query, raw }, reply) => {
    const pipeline = registry.get(params.name, query.revision);
    await exchange(services, pipeline, reply, async (call) => {
      const { plan } = call.version;
      const render = chooseAnswer(addon, call, reply.request, query);
      const seed = parseSeed(query.seed);
      call.setParameters(parametersIn(query));
      const { defaultStream } = pipeline;
      if (defaultStream) {
        if (seed !== undefined) throw readsItsOwn();
        await refuseBody(raw, settings, readsItsOwn);
        return defaultStream.next(call, readRequestOf(query), (result, info) =>
          render(result, { id: query.id, ...info }),
        );
      }
      refuseReaderQuery(query);
      const names = plan.inputs.map(({ name }) => name);
      const batch = await readBatch(raw, { addon, settings, call, names });
      const { result, id } = batch
        ? { result: await call.run({ ...batch, seed: seed ?? batch.seed }), id: batch.id }
        : await pipeline.fed.runNext(call, seed);
      return render(result, { id: query.id ?? id });
    });
  });

  const feedOptions = { schema: feedSchema, config: CALL };
  app.post('/v1/pipelines/:name/inputs/:input', feedOptions, async ({ params, query, raw }, reply) => {
    const { name, input } = params;
    const pipeline = registry.get(name, query.revision);
    shutdown.refuseIfBegun();
    pipeline.fed.checkRoom(input, declaredLength(raw, frameLimit(settings)));
    await exchange(services, pipeline, reply, async (call) => {
      call.setParameters(parametersIn(query));
      const batch = await readBatch(raw, { addon, settings, call, names: [input], share: 'ahead' });
      if (!batch) throw new Problem('invalid_input', 'The body is empty. Send a frame, a form or a file.');
      pipeline.fed.push(input, { call, batch, bytes: call.heldBytes });
      void reply.code(202).send({ input, ...pipeline.fed.depthOf(input) });
      return undefined;
    });
    return reply;
  });
};
