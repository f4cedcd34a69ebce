import { buildApp } from './app.js';
import { tuneCollector } from './base/js-heap.js';
import { messageOf } from './errors/problem.js';
import type { Settings } from './settings.js';
import type { Shutdown } from './shutdown.js';
import type { GrpcServer } from './triton/grpc/server.js';

/** Listens until SIGINT or SIGTERM. */
export async function serve(settings: Settings): Promise<void> {
  const { host, port } = settings;
  tuneCollector();
  const app = await buildApp(settings);
  try {
    // First, so that a server whose probe passes has both ports.
    await app.ready();
    await app.getDecorator<GrpcServer>('grpc').listen();
  } catch (error) {
    await app.close();
    throw error;
  }
  try {
    await app.listen({ host, port, listenTextResolver: (url) => `Headrace is serving ${url}; see ${url}/docs` });
  } catch (error) {
    await app.close();
    throw new Error(`Cannot listen on ${host}:${port} (${messageOf(error)}). Set HEADRACE_PORT or HEADRACE_HOST.`, {
      cause: error,
    });
  }

  const stop = (signal: NodeJS.Signals) => void app.getDecorator<Shutdown>('shutdown').exit(signal);
  process.on('SIGINT', stop).on('SIGTERM', stop);
}
