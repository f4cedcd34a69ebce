import { createServer, type Server } from 'node:net';
import type { FastifyInstance } from 'fastify';
import type { Addon } from '../addon/types.js';

const FURTHER_ACCEPTORS = 15;
/** Beyond it the kernel drops connections, and their clients try again only after a second. */
const BACKLOG = 4096;

/**
 * libuv accepts one connection a turn of the event loop from each listening handle. Under load turns are long, and
 * a health check would wait for seconds behind a burst of clients; so further handles listen on the same socket.
 */
export function acceptInBursts(app: FastifyInstance, addon: Addon): void {
  const acceptors: Server[] = [];
  app.server.once('listening', () => {
    // Node has no public way to a server's descriptor, or to hand it a connection that it then counts as its own.
    const { _handle: main } = app.server as unknown as { _handle: Handle };
    for (let count = 0; count < FURTHER_ACCEPTORS; count++) {
      const acceptor = createServer().listen({ fd: addon.duplicateDescriptor(main.fd), backlog: BACKLOG });
      (acceptor as unknown as { _handle: Handle })._handle.onconnection = main.onconnection.bind(main);
      acceptors.push(acceptor);
    }
  });
  app.addHook('preClose', async () => acceptors.forEach((acceptor) => acceptor.close()));
}

interface Handle {
  fd: number;
  onconnection: (...args: unknown[]) => void;
}
