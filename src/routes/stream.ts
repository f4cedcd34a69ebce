import type { IncomingMessage } from 'node:http';
import { MessageChannel, type MessagePort } from 'node:worker_threads';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { z } from 'zod';
import type { EngineInfo, Plan } from '../addon/types.js';
import { parametersIn } from '../engine/frames.js';
import { checkParameter } from '../engine/parameters.js';
import type { Pipeline } from '../engine/pipeline.js';
import { Problem } from '../errors/problem.js';
import { listOf, quote } from '../errors/wording.js';
import { STREAM_ROUTE, takeOver } from '../http/node-internals.js';
import { readRequestOf, refuseReaderQuery, streamQuery } from '../http/reader-query.js';
import { settleRequest } from '../readers/batches/schedule.js';
import type { ReadRequest } from '../readers/program.js';
import type { Settings } from '../settings.js';
import type { LiveRequest } from '../streams/live-stream.js';
import type { ProducerHandle } from '../streams/reader-stream.js';
import type { SideHandle } from '../streams/side-sockets.js';
import { Source } from '../streams/sources/source.js';
import { revisionQuery } from './revisions.js';
import { nameParams, type Routes } from './services.js';

/** nvidia-smi writes a UUID with "GPU-" before it, and PyTorch without. */
const bareUuid = (uuid: string) => uuid.toLowerCase().replace(/^gpu-/, '');

/** The index of the card that a stream asks for by its UUID. */
export function gpuNamed(
  uuid: string | undefined,
  gpus: EngineInfo['gpus'],
  { device }: Pick<Plan, 'device'>,
): number | undefined {
  if (uuid === undefined) return undefined;
  const gpu = gpus.find((each) => bareUuid(each.uuid) === bareUuid(uuid));
  if (!gpu) {
    const known = listOf(gpus.map((each) => each.uuid));
    throw new Problem('no_gpu', `No GPU of this server has the UUID ${quote(uuid)}. Its GPUs: ${known}.`);
  }
  if (device.startsWith('gpu:') && device !== `gpu:${gpu.index}`) {
    throw new Problem(
      'no_gpu',
      `The pipeline is on ${device}, but ${quote(uuid)} is gpu:${gpu.index}. Leave "device" out of the query, or set the pipeline's to "gpu".`,
    );
  }
  return gpu.index;
}

const schema = {
  operationId: 'stream',
  summary:
    "A WebSocket: each frame sent gets one answer, in order; or a reader's batches come as credit is given; or live media becomes batches",
  description: 'An answer is a frame, or a text message {"type": "error", id?, code, detail}.',
  params: nameParams,
  querystring: streamQuery
    .extend({
      ...revisionQuery.shape,
      device: z.string().optional().describe('The UUID of the GPU to run on'),
      source: z
        .string()
        .optional()
        .describe('With a live input: an RTSP or HTTP URL under a data root, to fetch it from'),
      late: z
        .enum(['wait', 'drop'])
        .optional()
        .describe(
          'With a live input: wait holds the sender back, and drop keeps the newest, as with a source by default',
        ),
      join_key: z
        .string()
        .min(16)
        .max(64)
        .optional()
        .describe('With readers: a random key for side sockets to join by'),
      side: z.coerce.number().int().min(0).optional().describe('Join the stream that has join_key, under this number'),
    })
    .loose(),
  response: { 101: z.undefined().describe('The connection is now a stream') },
};

/** The bytes that came with each upgrade request, which @fastify/websocket keeps to itself. */
function watchUpgrades(app: FastifyInstance): WeakMap<IncomingMessage, Buffer> {
  const heads = new WeakMap<IncomingMessage, Buffer>();
  const note = (request: IncomingMessage, _socket: unknown, head: Buffer) => heads.set(request, head);
  app.server.prependListener('upgrade', note);
  app.addHook('preClose', async () => void app.server.off('upgrade', note));
  return heads;
}

const faultLogger =
  ({ log }: FastifyRequest) =>
  (problem: Problem) =>
    log.error({ err: problem.cause }, problem.message);

/** Refuses a shard that cannot be. A checkpoint is judged on the stream, where a browser too can learn why it failed. */
function requestOf({ current }: Pipeline, query: z.infer<typeof schema.querystring>): ReadRequest {
  const request = readRequestOf(query);
  const { readers } = current.version;
  if (!readers) refuseReaderQuery(query);
  else if (request.checkpoint === undefined) settleRequest(readers.program, request);
  return request;
}

/** Refuses a source that is not allowed. */
function liveRequestOf(
  { current }: Pipeline,
  { source, late }: LiveRequest,
  settings: Settings,
): LiveRequest | undefined {
  if (!current.version.live) {
    if ((source ?? late) === undefined) return undefined;
    const name = source === undefined ? 'late' : 'source';
    throw new Problem(
      'invalid_parameter',
      `This pipeline has no live input, such as inputs.video, so it takes no live media and no "${name}".`,
    );
  }
  if (source !== undefined) new Source(source, settings);
  return { source, late };
}

const producerOf = (pipeline: Pipeline, request: ReadRequest, joins?: MessagePort): ProducerHandle | undefined =>
  pipeline.current.version.readers && { port: pipeline.openProducer(), request, joins };

function join(joins: MessagePort | undefined, side: number): SideHandle {
  if (!joins) throw new Problem('not_found', 'No stream here has this join_key. It may be on another replica.');
  const { port1, port2 } = new MessageChannel();
  joins.postMessage({ port: port1, side }, [port1]);
  return { port: port2, side };
}

export const streamRoutes: Routes = async (app, { addon, engine, registry, sockets, settings, shutdown }) => {
  const heads = watchUpgrades(app);
  const joinable = new Map<string, MessagePort>();

  app.route({
    method: 'GET',
    url: STREAM_ROUTE,
    schema,
    // A stream that is refused counts as one failed call.
    config: { transport: 'websocket' },
    // Before the upgrade, so that a refusal is an ordinary HTTP answer.
    preHandler: async (request, reply) => {
      const pipeline = registry.get(request.params.name, request.query.revision);
      const gpu = gpuNamed(request.query.device, engine.gpus, pipeline.current.version.plan);
      const readRequest = requestOf(pipeline, request.query);
      const parameters = parametersIn(request.query);
      for (const [name, value] of parameters) checkParameter(pipeline.current.version.parameters ?? [], name, value);
      const live = liveRequestOf(pipeline, request.query, settings);
      const head = heads.get(request.raw);
      if (!head || request.method !== 'GET') return;
      shutdown.refuseIfBegun();
      if (sockets.streams.size >= settings.maxStreams) {
        const detail = `The server has ${settings.maxStreams} streams open. Retry, or raise HEADRACE_MAX_STREAMS.`;
        throw new Problem('too_many_connections', detail);
      }

      const { join_key: joinKey, side } = request.query;
      const key = `${request.params.name}/${joinKey}`;
      const joined = side === undefined ? undefined : join(joinable.get(key), side);
      const taken = takeOver(addon, request.raw, head);
      const joins =
        joinKey && pipeline.current.version.readers && !joinable.has(key) ? new MessageChannel() : undefined;
      const upgrade = {
        ...taken,
        gpu,
        live,
        parameters,
        producer: joined ?? producerOf(pipeline, readRequest, joins?.port2),
      };
      reply.hijack();
      const owner = { source: pipeline, recorded: pipeline.current.version, onFault: faultLogger(request) };
      const stream = sockets.open(upgrade, owner);
      if (!stream) return;
      pipeline.addStream(stream);
      if (joins) {
        joinable.set(key, joins.port1);
        void stream.closed.then(() => joinable.delete(key) && joins.port1.close());
      }
      request.log.debug({ pipeline: request.params.name }, 'A stream opened');
    },
    handler: (_request, reply) => {
      void reply.header('upgrade', 'websocket');
      throw new Problem('upgrade_required', 'Open this URL as a WebSocket, or POST to /run instead.');
    },
  });
};
