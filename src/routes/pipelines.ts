import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { z } from 'zod';
import { thenRest } from '../base/promises.js';
import type { Pipeline } from '../engine/pipeline.js';
import type { Change, Registry } from '../engine/registry.js';
import { Problem } from '../errors/problem.js';
import { readSpecBytes } from '../http/body.js';
import { epochQuery, readRequestOf } from '../http/reader-query.js';
import { pathToLog, refuseUnknown } from '../http/requests.js';
import { DALI_BULK, DALI_TYPE } from '../importers/formats.js';
import { importQuery as querystring, specIn } from '../importers/index.js';
import type { DatasetReport } from '../readers/threads/reader-threads.js';
import { nameParams as params, type Routes } from './services.js';
import {
  datasetSchema,
  pipelineListSchema,
  pipelineView,
  pipelineViewSchema as view,
  statsView,
  statsViewSchema,
} from './views.js';

const headers = z.looseObject({
  'if-match': z.string().optional().describe('Only if the stored spec has one of these ETags, or with * if it exists'),
  'if-none-match': z.string().optional().describe('With *, only if there is no such pipeline'),
});

/** A pipeline that another replica has just stored is found by every route that has a `:name`. */
export function useLookUps(app: FastifyInstance, registry: Registry): void {
  if (!registry.isShared) return;
  app.addHook('preHandler', ({ method, params, socket }, _reply, done) => {
    const { name } = params as { name?: string };
    // Changes read the store themselves.
    const lookUp = name === undefined || method === 'PUT' || method === 'DELETE' ? undefined : registry.lookUp(name);
    if (!lookUp) return done();
    void lookUp.then(() => done(socket.destroyed ? new Problem('cancelled', 'The connection closed.') : undefined));
  });
}

const changeLogger =
  ({ log, method, url, ip }: Pick<FastifyRequest, 'log' | 'method' | 'url' | 'ip'>) =>
  (change: Change) =>
    log.info({ method, path: pathToLog(url), client: ip, ...change }, 'A pipeline changed');

export const pipelineRoutes: Routes = async (app, { addon, registry, settings }) => {
  const tagged = (reply: Pick<FastifyReply, 'header'>, pipeline: Pipeline) => {
    void reply.header('etag', registry.etagOf(pipeline.current.spec.name));
    return pipelineView(pipeline);
  };

  const rules = { operators: registry.operators, maxNodes: settings.maxNodes };
  const specOf = async ({ raw, query }: Pick<FastifyRequest, 'raw'> & { query: z.infer<typeof querystring> }) => {
    const body = await readSpecBytes(raw, settings, raw.headers['content-type'] === DALI_TYPE ? DALI_BULK : 1);
    return thenRest(() => specIn(body, raw.headers['content-type'], query, rules));
  };

  app.post('/v1/pipelines', {
    schema: {
      operationId: 'createPipeline',
      summary: 'Validate and store a spec',
      querystring,
      response: { 201: view },
    },
    handler: async (request, reply) => {
      const created = tagged(reply, await registry.create(await specOf(request), changeLogger(request)));
      return reply.code(201).header('location', `/v1/pipelines/${created.name}`).send(created);
    },
  });

  app.get('/v1/pipelines', {
    schema: {
      operationId: 'listPipelines',
      summary: 'List the pipelines',
      response: { 200: pipelineListSchema },
    },
    handler: () => {
      const unloaded = registry.unloaded();
      return {
        pipelines: registry.list().map(({ current, state }) => pipelineView({ current, state, dataset: undefined })),
        ...(unloaded.length > 0 && { unloaded }),
      };
    },
  });

  app.put('/v1/pipelines/:name', {
    schema: {
      operationId: 'putPipeline',
      summary: 'Create or replace a pipeline, and build it',
      description: 'Calls under way finish on the old version; streams go on with the new one.',
      params,
      headers,
      querystring: querystring.extend({
        dry_run: z.stringbool().optional().describe('The same answer, with nothing stored'),
        list_files: z.stringbool().optional().describe("With false, a dry run does not look at the readers' files"),
      }),
      response: { 200: view, 201: view },
    },
    handler: async (request, reply) => {
      const { dry_run: isDryRun, list_files: listsFiles = true, ...query } = request.query;
      const { name } = request.params;
      const spec = await specOf({ raw: request.raw, query });
      if (isDryRun) {
        const { etag, created, ...found } = await registry.rehearse(name, spec, request.headers, listsFiles);
        void reply.code(created ? 201 : 200).header('etag', etag);
        return pipelineView({ ...found, state: 'created' });
      }
      const { pipeline, created } = await registry.put(name, spec, request.headers, changeLogger(request));
      return reply.code(created ? 201 : 200).send(tagged(reply, pipeline));
    },
  });

  app.get('/v1/pipelines/:name', {
    schema: {
      operationId: 'getPipeline',
      summary: 'The spec, state, inputs and plan',
      params,
      response: { 200: view },
    },
    handler: (request, reply) => tagged(reply, registry.get(request.params.name)),
  });

  app.delete('/v1/pipelines/:name', {
    schema: {
      operationId: 'destroyPipeline',
      summary: 'Close its streams and free all that it held',
      params,
      headers,
      response: { 204: z.undefined().describe('Destroyed') },
    },
    handler: async (request, reply) => {
      refuseUnknown(request.query as object, []);
      await registry.destroy(request.params.name, request.headers, changeLogger(request));
      return reply.code(204).send();
    },
  });

  app.post('/v1/pipelines/:name/build', {
    schema: { operationId: 'buildPipeline', summary: 'Ready its device; idempotent', params, response: { 200: view } },
    handler: async (request, reply) => tagged(reply, await registry.build(request.params.name)),
  });

  app.post('/v1/pipelines/:name/index', {
    schema: {
      operationId: 'indexPipeline',
      summary: "Count the readers' files and the samples of an epoch",
      description: 'It answers when all are counted. The stats show the progress.',
      params,
      querystring: epochQuery,
      response: {
        200: datasetSchema
          .required({ samples: true })
          .extend({ batches: z.int().describe('In the first epoch of a stream with this query') }),
      },
    },
    handler: async ({ params, query }) =>
      (await registry.get(params.name).index(readRequestOf(query))) as Required<DatasetReport>,
  });

  app.get('/v1/pipelines/:name/stats', {
    schema: {
      operationId: 'getStats',
      summary: 'Time and queue depth by stage, and the bottleneck',
      params,
      response: { 200: statsViewSchema },
    },
    handler: async (request) => ({ ...statsView(registry.get(request.params.name)), gpus: await addon.gpuLoad() }),
  });
};
