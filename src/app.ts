import websocket from '@fastify/websocket';
import Fastify, { LogController, type FastifyInstance } from 'fastify';
import { serializerCompiler, validatorCompiler } from 'fastify-type-provider-zod';
import { loadAddon, startEngine } from './engine/addon.js';
import { addExample } from './engine/example.js';
import { Registry } from './engine/registry.js';
import { useRawBodies } from './http/body.js';
import { problemOptions, useProblems } from './http/problems.js';
import { MemoryMonitor } from './memory/monitor.js';
import { ReaderThreads } from './readers/threads/reader-threads.js';
import { useOpenApi } from './reference/openapi.js';
import { adminRoutes } from './routes/admin.js';
import { healthRoutes } from './routes/health.js';
import { useMetrics } from './routes/metrics.js';
import { pipelineRoutes } from './routes/pipelines.js';
import { referenceRoutes } from './routes/reference.js';
import { runRoutes } from './routes/run.js';
import type { Services } from './routes/services.js';
import { streamRoutes } from './routes/stream.js';
import type { Settings } from './settings.js';
import { CLOSE_TIMEOUT } from './sockets/connection.js';
import { SocketThreads } from './sockets/threads.js';
import { FolderStore } from './store/folder-store.js';

const REQUEST_TIMEOUT_MS = 300_000;

/** The whole service, with its stored pipelines loaded, not yet listening. */
export async function buildApp(settings: Settings): Promise<FastifyInstance> {
  const addon = loadAddon();
  const engine = startEngine(addon, settings);
  const app = Fastify({
    logger: { level: settings.logLevel },
    logController: new LogController({ disableRequestLogging: true }),
    requestTimeout: REQUEST_TIMEOUT_MS,
    routerOptions: { ignoreTrailingSlash: true, maxParamLength: 2048 },
    ...problemOptions,
  });
  app.setValidatorCompiler(validatorCompiler);
  app.setSerializerCompiler(serializerCompiler);

  const { store, isNew } = await FolderStore.open(settings.stateDir);
  const readers = new ReaderThreads(settings, (err) => app.log.error({ err }, 'A reader thread died'));
  const registry = new Registry(addon, readers, store, settings, app.log);
  await registry.load();
  if (isNew) await addExample(registry, app.log);

  const sockets = new SocketThreads(addon, settings, (err) => app.log.error({ err }, 'A socket thread died'));
  const { hostMemoryLimit, idleReleaseSeconds } = settings;
  const monitor = new MemoryMonitor(addon, {
    hostMemoryLimit,
    idleReleaseMs: idleReleaseSeconds * 1000,
    threads: {
      heaps: () => [...sockets.heaps(), ...readers.heaps()],
      stopIdle: async () =>
        void (await Promise.all([sockets.stopIdle(), registry.suspendIdle().then(() => readers.stopIdle())])),
    },
  });
  monitor.start();
  app.addHook('onClose', async () => {
    monitor.stop();
    await registry.close();
    await Promise.all([sockets.stop(), readers.stop()]);
  });

  useRawBodies(app);
  useProblems(app);
  await useOpenApi(app, addon);
  await app.register(websocket, {
    options: { maxPayload: settings.maxFrameBytes, ...CLOSE_TIMEOUT },
    // ws answers a protocol error with the fitting close code, which the default handler would cut off.
    errorHandler: (error, _socket, request) => {
      request.log.debug({ err: error }, 'WebSocket error');
    },
    preClose: () => registry.closeStreams(),
  });

  const services: Services = { addon, engine, registry, monitor, sockets, settings };
  useMetrics(app, services);
  for (const routes of [pipelineRoutes, runRoutes, streamRoutes, adminRoutes, healthRoutes, referenceRoutes]) {
    await app.register(routes, services);
  }
  app.log.info({ ...engine, stateDir: settings.stateDir }, `Computing on the ${engine.gpus.length ? 'GPU' : 'CPU'}`);
  return app;
}
