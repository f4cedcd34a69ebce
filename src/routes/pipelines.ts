import type { FastifyReply, FastifyRequest } from 'fastify';
import { z } from 'zod';
import { thenRest } from '../base/promises.js';
import type { Change, Described } from '../engine/registry.js';
import { readSpecBytes } from '../http/body.js';
import { epochQuery, readRequestOf, restQuery } from '../http/reader-query.js';
import { pathToLog, refuseUnknown } from '../http/requests.js';
import { DALI_BULK, DALI_TYPE } from '../importers/formats.js';
import { importQuery as querystring, specIn } from '../importers/index.js';
import type { DatasetReport } from '../readers/threads/reader-threads.js';
import { revisionQuery } from './revisions.js';
import { nameParams as params, type Routes } from './services.js';
import { statsView, statsViewSchema } from './stats-view.js';
import { datasetSchema, pipelineListSchema, pipelineView, pipelineViewSchema as view } from './views.js';

const MAX_STAMPS = 1000;

const headers = z.looseObject({
  'if-match': z.string().optional().describe('Only if the stored spec has one of these ETags, or with * if it exists'),
  'if-none-match': z.string().optional().describe('With *, only if there is no such pipeline'),
});

const revisionListSchema = z.object({
  revisions: z.array(z.object({ revision: z.string(), created: z.iso.datetime(), current: z.boolean() })),
});

/** A filter is `key=value`, or `key` for any value. */
function hasLabel(labels: Record<string, string> | undefined, filter: string): boolean {
  return Object.entries(labels ?? {}).some(([key, value]) => filter === key || filter === `${key}=${value}`);
}

const changeLogger =
  ({ log, method, url, ip }: Pick<FastifyRequest, 'log' | 'method' | 'url' | 'ip'>) =>
  (change: Change) =>
    log.info({ method, path: pathToLog(url), client: ip, ...change }, 'A pipeline changed');

export const pipelineRoutes: Routes = async (app, { addon, registry, settings }) => {
  const tagged = (reply: Pick<FastifyReply, 'header'>, pipeline: Described) => {
    void reply.header('etag', `"${pipeline.current.version.revision}"`);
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
      querystring: z.object({
        label: z
          .union([z.string(), z.array(z.string())])
          .optional()
          .describe('Only those with KEY=VALUE, or with KEY. It may be repeated'),
      }),
      response: { 200: pipelineListSchema },
    },
    handler: ({ query }) => {
      const filters = [query.label ?? []].flat();
      const found = registry
        .list()
        .filter(({ current }) => filters.every((each) => hasLabel(current.spec.labels, each)));
      const unloaded = registry.unloaded();
      return {
        pipelines: found.map(({ current, state }) => pipelineView({ current, state, dataset: undefined })),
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
        promote: z.stringbool().optional().describe('With false, it stores a revision and leaves the current one'),
        list_files: z.stringbool().optional().describe("With false, a dry run does not look at the readers' files"),
      }),
      response: { 200: view, 201: view },
    },
    handler: async (request, reply) => {
      const { dry_run: isDryRun, list_files: listsFiles = true, promote: promotes, ...query } = request.query;
      const { name } = request.params;
      const spec = await specOf({ raw: request.raw, query });
      if (isDryRun) {
        const { created, ...found } = await registry.rehearse(name, spec, request.headers, listsFiles);
        return tagged(reply.code(created ? 201 : 200), { ...found, state: 'created' });
      }
      const { pipeline, created } = await registry.put(name, spec, request.headers, changeLogger(request), {
        promotes,
      });
      return reply.code(created ? 201 : 200).send(tagged(reply, pipeline));
    },
  });

  app.get('/v1/pipelines/:name', {
    schema: {
      operationId: 'getPipeline',
      summary: 'The spec, state, inputs and plan',
      params,
      querystring: revisionQuery,
      response: { 200: view },
    },
    handler: ({ params, query }, reply) => tagged(reply, registry.get(params.name, query.revision)),
  });

  app.get('/v1/pipelines/:name/revisions', {
    schema: {
      operationId: 'listRevisions',
      summary: 'The revisions that are kept, the newest first',
      params,
      response: { 200: revisionListSchema },
    },
    handler: async ({ params }) => {
      const revisions = await registry.revisionsOf(params.name);
      return {
        revisions: revisions.map(({ revision, created, current }) => ({
          revision,
          created: new Date(created).toISOString(),
          current,
        })),
      };
    },
  });

  app.post('/v1/pipelines/:name/revisions/:revision/promote', {
    schema: {
      operationId: 'promoteRevision',
      summary: 'Build a revision and make it the current one, for a roll-out or a rollback',
      params: params.extend({ revision: z.string() }),
      headers,
      response: { 200: view },
    },
    handler: async (request, reply) => {
      refuseUnknown(request.query as object, []);
      const { name, revision } = request.params;
      return tagged(reply, await registry.promote(name, revision, request.headers, changeLogger(request)));
    },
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
    schema: {
      operationId: 'buildPipeline',
      summary: 'Ready its device; idempotent',
      params,
      querystring: revisionQuery,
      response: { 200: view },
    },
    handler: async (request, reply) => tagged(reply, await registry.build(request.params.name, request.query.revision)),
  });

  app.post('/v1/pipelines/:name/index', {
    schema: {
      operationId: 'indexPipeline',
      summary: "Count the readers' files and the samples of an epoch",
      description: 'It answers when all are counted. The stats show the progress.',
      params,
      querystring: restQuery.extend(revisionQuery.shape),
      response: {
        200: datasetSchema
          .required({ samples: true })
          .extend({ batches: z.int().describe('In the first epoch of a stream with this query') }),
      },
    },
    handler: async ({ params, query }) =>
      (await registry.get(params.name, query.revision).index(readRequestOf(query))) as Required<DatasetReport>,
  });

  app.post('/v1/pipelines/:name/stamps', {
    schema: {
      operationId: 'stampFiles',
      summary: "Tell whether the readers' files have been rewritten",
      description: "A stamp changes with a file's size, modification time or ETag. A short page is the last.",
      params,
      querystring: epochQuery.extend({
        ...revisionQuery.shape,
        first: z.coerce.number().int().min(0).default(0).describe('The position at which the page starts'),
        count: z.coerce.number().int().min(1).max(MAX_STAMPS).default(MAX_STAMPS).describe('The size of the page'),
      }),
      response: {
        200: z.object({
          by_sample: z
            .boolean()
            .describe('True for the samples of a stream with this query, in its order; false for all shard files'),
          stamps: z.array(z.object({ name: z.string(), stamp: z.string() })),
        }),
      },
    },
    handler: ({ params, query: { first, count, ...query } }) =>
      registry.get(params.name, query.revision).stamps(readRequestOf(query), { first, count }),
  });

  app.get('/v1/pipelines/:name/stats', {
    schema: {
      operationId: 'getStats',
      summary: 'Time and queue depth by stage, and the bottleneck',
      params,
      querystring: revisionQuery,
      response: { 200: statsViewSchema },
    },
    handler: async (request) => ({
      ...statsView(registry.get(request.params.name, request.query.revision)),
      gpus: await addon.gpuLoad(),
    }),
  });
};
