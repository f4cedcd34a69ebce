import { z } from 'zod';
import { readSpec } from '../http/body.js';
import { nameParams as params, type Routes } from './services.js';
import { pipelineView, pipelineViewSchema as view } from './views/pipeline.js';
import { statsView, statsViewSchema } from './views/stats.js';

export const pipelineRoutes: Routes = async (app, { addon, registry, settings }) => {
  app.post('/v1/pipelines', {
    schema: { operationId: 'createPipeline', summary: 'Validate and store a spec', response: { 201: view } },
    handler: async (request, reply) => {
      const created = pipelineView(await registry.create(await readSpec(request.raw, settings)));
      return reply.code(201).header('location', `/v1/pipelines/${created.name}`).send(created);
    },
  });

  app.get('/v1/pipelines', {
    schema: {
      operationId: 'listPipelines',
      summary: 'List the pipelines',
      response: { 200: z.object({ pipelines: z.array(view) }) },
    },
    handler: () => ({ pipelines: registry.list().map(pipelineView) }),
  });

  app.put('/v1/pipelines/:name', {
    schema: {
      operationId: 'putPipeline',
      summary: 'Create or replace a pipeline, and build it',
      description: 'Calls under way finish on the old version; streams go on with the new one.',
      params,
      response: { 200: view, 201: view },
    },
    handler: async (request, reply) => {
      const spec = await readSpec(request.raw, settings);
      const { pipeline, created } = await registry.put(request.params.name, spec);
      return reply.code(created ? 201 : 200).send(pipelineView(pipeline));
    },
  });

  app.get('/v1/pipelines/:name', {
    schema: {
      operationId: 'getPipeline',
      summary: 'The spec, state, inputs and plan',
      params,
      response: { 200: view },
    },
    handler: (request) => pipelineView(registry.get(request.params.name)),
  });

  app.delete('/v1/pipelines/:name', {
    schema: {
      operationId: 'destroyPipeline',
      summary: 'Close its streams and free all that it held',
      params,
      response: { 204: z.undefined().describe('Destroyed') },
    },
    handler: async (request, reply) => {
      await registry.destroy(request.params.name);
      return reply.code(204).send();
    },
  });

  app.post('/v1/pipelines/:name/build', {
    schema: { operationId: 'buildPipeline', summary: 'Ready its device; idempotent', params, response: { 200: view } },
    handler: async (request) => pipelineView(await registry.build(request.params.name)),
  });

  app.post('/v1/pipelines/:name/index', {
    schema: {
      operationId: 'indexPipeline',
      summary: "Count the readers' files and the samples of an epoch",
      description: 'It answers when all are counted. The stats show the progress.',
      params,
      response: {
        200: z.object({ files: z.int(), samples: z.int().describe('A file that cannot be read counts as one') }),
      },
    },
    handler: (request) => registry.get(request.params.name).index(),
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
