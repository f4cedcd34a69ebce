import { buildApp } from './app.js';
import { messageOf } from './errors.js';
import type { Settings } from './settings.js';

/** How long requests under way may take once a signal has come. */
const SHUTDOWN_GRACE_MS = 10_000;

/** Listens until SIGINT or SIGTERM. */
export async function serve(settings: Settings): Promise<void> {
  const { host, port } = settings;
  const app = await buildApp(settings);
  try {
    await app.listen({ host, port, listenTextResolver: (url) => `Headrace is serving ${url}; see ${url}/docs` });
  } catch (error) {
    await app.close();
    throw new Error(`Cannot listen on ${host}:${port} (${messageOf(error)}). Set HEADRACE_PORT or HEADRACE_HOST.`, {
      cause: error,
    });
  }

  // A signal may come twice, from the terminal and from npm, so a repeat does not cut the shutdown short.
  let stopping = false;
  const stop = (signal: NodeJS.Signals) => {
    if (stopping) return;
    stopping = true;
    app.log.info({ signal }, 'Stopping');
    const deadline = Date.now() + SHUTDOWN_GRACE_MS;
    // Node closes only the connections that are idle at the moment of close().
    setInterval(() => {
      if (Date.now() < deadline) app.server.closeIdleConnections();
      else app.server.closeAllConnections();
    }, 100).unref();
    app.close().catch((error: unknown) => {
      app.log.error({ err: error }, 'The shutdown failed');
      process.exit(1);
    });
  };
  process.on('SIGINT', stop).on('SIGTERM', stop);
}
