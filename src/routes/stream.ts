import { z } from 'zod';
import type { EngineInfo } from '../engine/addon-types.js';
import type { Pipeline } from '../engine/pipeline.js';
import { Stream } from '../engine/stream.js';
import { Problem } from '../errors.js';
import { listOf, quote } from '../wording.js';
import { nameParams, type Routes } from './services.js';

const schema = {
  operationId: 'stream',
  summary: 'A WebSocket: each frame sent gets one answer, in order',
  description: 'An answer is a frame, or a text message {"type": "error", id?, code, detail}.',
  params: nameParams,
  querystring: z.object({ device: z.string().optional().describe('The UUID of a GPU of the server') }),
  response: { 101: z.undefined().describe('The connection is now a stream') },
};

/** nvidia-smi writes a UUID with "GPU-" before it, and PyTorch without. */
const bareUuid = (uuid: string) => uuid.toLowerCase().replace(/^gpu-/, '');

function checkDevice(device: string | undefined, { gpus }: EngineInfo): void {
  const uuids = gpus.map(({ uuid }) => uuid);
  if (device === undefined || uuids.map(bareUuid).includes(bareUuid(device))) return;
  throw new Problem('no_gpu', `No GPU of this server has the UUID ${quote(device)}. Its GPUs: ${listOf(uuids)}.`);
}

export const streamRoutes: Routes = async (app, { addon, engine, registry, settings }) => {
  app.decorateRequest('pipeline', null);

  app.route({
    method: 'GET',
    url: '/v1/pipelines/:name/stream',
    schema,
    // Before the upgrade, so that a refusal is an ordinary HTTP answer.
    preHandler: async (request) => {
      request.setDecorator('pipeline', registry.get(request.params.name));
      checkDevice(request.query.device, engine);
    },
    handler: (_request, reply) => {
      void reply.header('upgrade', 'websocket');
      throw new Problem('upgrade_required', 'Open this URL as a WebSocket, or POST to /run instead.');
    },
    wsHandler: (socket, request) => {
      const pipeline = request.getDecorator<Pipeline>('pipeline');
      const onFault = (problem: Problem) => request.log.error({ err: problem.cause }, problem.message);
      pipeline.addStream(new Stream(socket, { addon, source: pipeline, limits: settings, onFault }));
    },
  });
};
