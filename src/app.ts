import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import accepts from '@fastify/accepts';
import websocket from '@fastify/websocket';
import Fastify, { type FastifyInstance, LogController } from 'fastify';
import { serializerCompiler, validatorCompiler } from 'fastify-type-provider-zod';
import { printable } from '#printable';
import { useAccess } from './access/guard.js';
import { followCertificate, readCertificate } from './access/tls.js';
import { Tokens } from './access/tokens.js';
import { loadAddon, startEngine } from './addon/load.js';
import { packageRoot } from './base/files.js';
import { parseJson } from './base/text.js';
import { Registry } from './engine/registry.js';
import { messageOf } from './errors/problem.js';
import { useRawBodies } from './http/body.js';
import { useCallRecords } from './http/call-records.js';
import { limitConnections, putProbesFirst, serverOptionsOf } from './http/connections.js';
import { problemOptions, useProblems } from './http/problems.js';
import { refuseMisspeltQueries, requestIdOf, useRequestLog } from './http/requests.js';
import { Admission } from './limits/admission.js';
import { MemoryMonitor } from './memory/monitor.js';
import { ReaderThreads } from './readers/threads/reader-threads.js';
import { useOpenApi } from './reference/openapi.js';
import { adminRoutes } from './routes/admin.js';
import { consoleRoutes } from './routes/console.js';
import { checkLive, checkReady, healthRoutes } from './routes/health.js';
import { listRoutes } from './routes/lists.js';
import { useMetrics } from './routes/metrics.js';
import { pipelineRoutes } from './routes/pipelines.js';
import { previewRoutes } from './routes/preview.js';
import { referenceRoutes } from './routes/reference.js';
import { useLookUps } from './routes/revisions.js';
import { runRoutes } from './routes/run.js';
import type { Services } from './routes/services.js';
import { streamRoutes } from './routes/stream.js';
import { tritonRoutes } from './routes/triton.js';
import type { Settings } from './settings.js';
import { type Drainable, Shutdown } from './shutdown.js';
import { startTracing } from './stats/tracing/index.js';
import { openStore } from './store/open.js';
import { SocketThreads } from './streams/threads/socket-threads.js';
import { GrpcServer } from './triton/grpc/server.js';
import { TritonService } from './triton/service.js';

const printableLine = (line: string) => `${printable(line.trimEnd())}\n`;

/** The whole service, with its stored pipelines loaded, not yet listening. */
export async function buildApp(
  settings: Settings,
  logStream?: { write(line: string): void },
): Promise<FastifyInstance> {
  const addon = loadAddon();
  const engine = startEngine(addon, settings);
  const certificate = readCertificate(settings);
  const tokens = Tokens.load(settings);
  const server = serverOptionsOf(settings);
  const app = Fastify({
    // Fastify's types tell the two servers apart, though routes see no difference.
    ...((certificate ? { https: { ...server, ...certificate } } : { http: server }) as object),
    logger: { level: settings.logLevel, stream: logStream, hooks: { streamWrite: printableLine } },
    genReqId: requestIdOf,
    // It would also cut short the draining of streams, which has a limit of its own.
    pluginTimeout: 0,
    logController: new LogController({ disableRequestLogging: true }),
    requestTimeout: server.requestTimeout,
    routerOptions: { ignoreTrailingSlash: true, maxParamLength: 2048 },
    ...problemOptions,
  });
  app.setValidatorCompiler(validatorCompiler);
  app.setSerializerCompiler(serializerCompiler);

  const { store, isNew } = await openStore(settings, app.log);
  const tracing = await startTracing(app.log);
  const readers = new ReaderThreads(addon, settings, (err) => app.log.error({ err }, 'A reader thread died'));
  const registry = new Registry(addon, readers, store, settings, app.log, (change) =>
    app.log.info(change, 'A pipeline expired'),
  );
  await registry.load();
  if (isNew) {
    // A newcomer gets something to post a photo to. It is an ordinary pipeline, so once deleted it stays so.
    await readFile(join(packageRoot, 'examples', 'classify.json'))
      .then((spec) => registry.put('classify', parseJson(spec)))
      .catch((error: unknown) => app.log.warn({ reason: messageOf(error) }, 'The classify example could not be added'));
  }

  const sockets = new SocketThreads(addon, settings, (err) => app.log.error({ err }, 'A socket thread died'));
  const admission = new Admission(settings);
  const { hostMemoryLimit, idleReleaseSeconds } = settings;
  const monitor = new MemoryMonitor(addon, {
    hostMemoryLimit,
    idleReleaseMs: idleReleaseSeconds * 1000,
    isOverloaded: () => admission.isOverloaded,
    threads: {
      heaps: () => [...sockets.heaps(), ...readers.heaps(), ...(tracing ? [tracing.heap] : [])],
      stopIdle: async () =>
        void (await Promise.all([sockets.stopIdle(), registry.suspendIdle().then(() => readers.stopIdle())])),
    },
  });
  monitor.start();
  app.addHook('onClose', async () => {
    monitor.stop();
    await registry.close();
    await Promise.all([sockets.stop(), readers.stop()]);
    await tracing?.stop();
  });

  useProblems(app);
  await app.register(accepts);
  await useOpenApi(app, addon);
  // It brings upgrade requests to the router; src/streams/ takes them from there.
  await app.register(websocket);
  useRequestLog(app);
  limitConnections(app, settings);
  putProbesFirst(app, addon, settings);
  const shutdown = new Shutdown(app, (): Drainable[] => [...sockets.streams, grpc], settings);
  app.decorate('shutdown', shutdown);
  await useAccess(app, settings, tokens);
  useRawBodies(app);
  refuseMisspeltQueries(app, (name) => (registry.has(name) && registry.get(name).current.version.parameters) || []);
  useLookUps(app, registry);
  useCallRecords(app, registry);

  const triton = new TritonService(addon, engine, registry, settings);
  const services: Services = {
    addon,
    engine,
    registry,
    readers,
    monitor,
    sockets,
    admission,
    shutdown,
    settings,
    triton,
  };
  const probes = { checkLive: () => checkLive(services), checkReady: () => checkReady(services) };
  const grpc = new GrpcServer({ ...services, ...probes }, tokens, app.log);
  app.decorate('grpc', grpc);
  followCertificate(app, settings, [app.server, grpc.server]);
  useMetrics(app, services, grpc.durations);
  for (const routes of [
    pipelineRoutes,
    listRoutes,
    runRoutes,
    previewRoutes,
    streamRoutes,
    tritonRoutes,
    adminRoutes,
    healthRoutes,
    referenceRoutes,
    consoleRoutes,
  ]) {
    await app.register(routes, services);
  }
  app.log.info({ ...engine, stateDir: settings.stateDir }, `Computing on the ${engine.gpus.length ? 'GPU' : 'CPU'}`);
  return app;
}
