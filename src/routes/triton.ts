// The Open Inference Protocol, with Triton's extensions: see docs/triton.md.
import type { FastifyReply } from 'fastify';
import { z } from 'zod';
import type { Pipeline } from '../engine/pipeline.js';
import { readSpec } from '../http/body.js';
import { CALL } from '../http/call-records.js';
import { exchange } from '../http/exchange.js';
import { PROBE } from '../http/requests.js';
import { inferOverHttp } from '../triton/http.js';
import { loadRequest, parseMessage, regionName } from '../triton/messages.js';
import { modelConfig, pipelineNameOf } from '../triton/model.js';
import { REGION_KINDS } from '../triton/regions.js';
import { checkLive, checkReady } from './health.js';
import { nameParams, type Routes } from './services.js';

const regionParams = z.object({ region: regionName.describe("The region's name") });

/** Triton's shared-memory extension. */
const regionRoutes: Routes = async (app, { triton, settings }) => {
  const { regions } = triton;
  app.addHook('onClose', () => regions.remove());

  for (const kind of REGION_KINDS) {
    const base = `/v2/${kind}sharedmemory`;
    const [word, id] = kind === 'cuda' ? ['CUDA', 'CudaRegion'] : ['system', 'SystemRegion'];

    app.post(`${base}/region/:region/register`, {
      schema: { operationId: `register${id}`, summary: `Map a client's ${word} memory`, params: regionParams },
      handler: async ({ params: { region }, raw }) => {
        await triton.register(kind, region, () => readSpec(raw, settings));
        return {};
      },
    });

    app.post(`${base}/region/:region/unregister`, {
      schema: { operationId: `unregister${id}`, summary: 'Unmap it, once its calls have ended', params: regionParams },
      handler: ({ params: { region } }) => regions.remove(kind, region).then(() => ({})),
    });

    app.post(`${base}/unregister`, {
      schema: { operationId: `unregister${id}s`, summary: `Unmap every ${word} region` },
      handler: () => regions.remove(kind).then(() => ({})),
    });

    app.get(`${base}/region/:region/status`, {
      schema: { operationId: `get${id}`, summary: `Describe a ${word} region`, params: regionParams },
      handler: ({ params: { region } }) => [regions.get(region, kind).status],
    });

    app.get(`${base}/status`, {
      schema: { operationId: `list${id}s`, summary: `List the ${word} regions` },
      handler: () => regions.list(kind).map(({ status }) => status),
    });
  }
};

const modelParams = nameParams.extend({ version: z.string().optional() });

export const tritonRoutes: Routes = async (app, services) => {
  app.addHook('onRequest', (request, _reply, done) => {
    const params = request.params as { name?: string };
    params.name &&= pipelineNameOf(params.name);
    done();
  });

  const { registry, settings, triton } = services;
  await app.register(regionRoutes, services);

  /** Adds a route under a model, and its twin under the model's version. */
  function modelRoute(
    [method, path]: [method: 'GET' | 'POST', path: string],
    about: { operationId: string; summary: string },
    answer: (pipeline: Pipeline, reply: FastifyReply) => unknown,
  ): void {
    for (const infix of ['', '/versions/:version']) {
      app.route({
        method,
        url: `/v2/models/:name${infix}${path}`,
        config: path === '/infer' ? CALL : {},
        schema: infix ? { hide: true, params: modelParams } : { ...about, params: nameParams },
        handler: ({ params }, reply) => {
          const { name, version } = params as z.output<typeof modelParams>;
          return answer(triton.model(name, version), reply);
        },
      });
    }
  }

  app.get('/v2', { schema: { operationId: 'getServerMetadata', summary: 'The server and its extensions' } }, () =>
    triton.metadata(),
  );

  app.get('/v2/health/live', { config: PROBE, schema: { operationId: 'isServerLive', summary: 'Liveness' } }, () => {
    checkLive(services);
    return { live: true };
  });

  app.get('/v2/health/ready', { config: PROBE, schema: { operationId: 'isServerReady', summary: 'Readiness' } }, () => {
    checkReady(services);
    return { ready: true };
  });

  modelRoute(['GET', ''], { operationId: 'getModelMetadata', summary: 'A pipeline as a model' }, (one) =>
    triton.metadataOf(one),
  );
  modelRoute(['GET', '/config'], { operationId: 'getModelConfig', summary: "In Triton's terms" }, modelConfig);

  modelRoute(['GET', '/ready'], { operationId: 'isModelReady', summary: 'Whether it takes calls' }, ({ current }) => {
    checkReady(services);
    return { name: current.spec.name, ready: true };
  });

  modelRoute(['POST', '/infer'], { operationId: 'infer', summary: 'One batch out' }, (pipeline, reply) =>
    exchange(services, pipeline, reply, (call) => inferOverHttp(services, pipeline, reply.request, call)),
  );

  modelRoute(['GET', '/stats'], { operationId: 'getModelStats', summary: 'Counts and times' }, (one) =>
    triton.statsOf([one]),
  );
  app.get('/v2/models/stats', {
    schema: { operationId: 'getAllModelStats', summary: 'Counts and times of every model' },
    handler: () => triton.statsOf(),
  });

  app.post('/v2/repository/index', {
    schema: { operationId: 'listModels', summary: 'List the pipelines as models' },
    handler: () => triton.index(),
  });

  app.post('/v2/repository/models/:name/load', {
    schema: { operationId: 'loadModel', summary: 'Build a stored pipeline', params: nameParams },
    handler: async ({ params, raw }) => {
      const hasBody = Number(raw.headers['content-length']) > 0 || 'transfer-encoding' in raw.headers;
      if (hasBody) parseMessage(loadRequest, await readSpec(raw, settings));
      await registry.build(params.name);
      return {};
    },
  });

  app.post('/v2/repository/models/:name/unload', {
    schema: { operationId: 'unloadModel', summary: 'Free what it has read ahead; it stays ready', params: nameParams },
    handler: async ({ params }) => {
      await registry.get(params.name).suspendIdle();
      return {};
    },
  });
};
