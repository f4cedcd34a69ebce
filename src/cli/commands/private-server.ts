// The server that the Python client starts where there is none. See docs/architecture.md.
import { createServer } from 'node:net';
import { tuneCollector } from '../../base/js-heap.js';
import type { Context } from '../context.js';
import type { Outcome } from '../terminal.js';

/** Connections that wait in the socket's backlog are accepted well within this. */
const LINGER_MS = 200;
const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Greets each process that connects to the listening socket `fd`, and resolves when the last of them has left. */
function whileHeld(fd: number, greeting: string): Promise<void> {
  return new Promise((resolve, reject) => {
    let holders = 0;
    let linger: NodeJS.Timeout | undefined;
    const end = () => {
      // A later client is refused, and starts another server.
      if (listener.listening) listener.close();
      resolve();
    };
    const listener = createServer((socket) => {
      holders++;
      clearTimeout(linger);
      socket.on('error', () => undefined);
      socket.on('close', () => (linger = --holders === 0 ? setTimeout(end, LINGER_MS) : undefined));
      socket.unref().resume().write(greeting);
    });
    listener.on('error', reject).listen({ fd });
    for (const signal of SIGNALS) process.once(signal, end);
  });
}

export async function privateServer(context: Context, fd: string): Promise<Outcome> {
  await context.buildEngine();
  tuneCollector();
  const { withEmbedded } = await import('../embedded.js');
  const log = (line: string) => context.terminal.warn(line);
  await withEmbedded({ env: context.host.env, servesScripts: true, log }, ({ url }, token) =>
    whileHeld(Number(fd), `${JSON.stringify({ url, token })}\n`),
  );
  return { document: {}, lines: [] };
}
