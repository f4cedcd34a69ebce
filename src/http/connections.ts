import type { Socket } from 'node:net';
import type { FastifyInstance } from 'fastify';
import { Problem } from '../errors.js';
import type { Settings } from '../settings.js';
import { StreamUpgradesOnly } from './upgrades.js';

const REQUEST_TIMEOUT_MS = 300_000;

export const serverOptionsOf = ({ stallSeconds }: Settings) => ({
  IncomingMessage: StreamUpgradesOnly,
  // An idle stream whose peer has vanished would otherwise stay for good.
  keepAlive: true,
  keepAliveInitialDelay: 60_000,
  requestTimeout: REQUEST_TIMEOUT_MS,
  headersTimeout: stallSeconds * 1000,
  handshakeTimeout: stallSeconds * 1000,
  connectionsCheckingInterval: 1000,
});

/** A connection over the limit is told so and closed. At twice the limit, it is closed unread. */
export function limitConnections(app: FastifyInstance, { maxConnections, maxStreams, tlsCert }: Settings): void {
  const admitted = new Set<Socket>();
  // Under TLS, streams stay the server's connections.
  app.server.maxConnections = 2 * maxConnections + (tlsCert === undefined ? 0 : maxStreams);
  app.server.on('upgrade', (_request, socket: Socket) => setImmediate(() => admitted.delete(socket)));

  app.addHook('onRequest', ({ raw: { socket }, routeOptions }, reply, done) => {
    if (admitted.has(socket) || socket.destroyed) return done();
    if (admitted.size < maxConnections) {
      admitted.add(socket.once('close', () => admitted.delete(socket)));
      return done();
    }
    void reply.header('connection', 'close');
    if (routeOptions.config.isProbe) return done();
    const detail = `The server has ${maxConnections} connections. Reuse one, retry, or raise HEADRACE_MAX_CONNECTIONS.`;
    done(new Problem('too_many_connections', detail));
  });
}
