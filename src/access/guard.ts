import { isIP } from 'node:net';
import { hostname } from 'node:os';
import cors from '@fastify/cors';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { Problem } from '../errors/problem.js';
import { quote } from '../errors/wording.js';
import { METHODS } from '../http/requests.js';
import type { Settings } from '../settings.js';
import { isLoopback } from '../settings/values.js';
import type { Role, Tokens } from './tokens.js';

/**
 * Judges `Host` headers. A page can reach a private server by pointing a name of its own site there, so only
 * names that no site can own pass: addresses, localhost, and on a network the names without a dot.
 */
export function hostChecker(listensOn: string, allowed: readonly string[]): (header: string) => boolean {
  const patterns = ['localhost', '*.localhost', listensOn, hostname(), ...allowed].map((name) => name.toLowerCase());
  const onNetwork = !isLoopback(listensOn);
  return (header) => {
    const [, bracketed, plain] = /^(?:\[(.+)\]|([^:]*?)\.?)(?::\d*)?$/.exec(header.toLowerCase()) ?? [];
    const name = bracketed ?? plain;
    if (name === undefined) return false;
    if (isIP(name) !== 0 || (onNetwork && !name.includes('.'))) return true;
    return patterns.some((pattern) => (pattern.startsWith('*') ? name.endsWith(pattern.slice(1)) : name === pattern));
  };
}

/** Whether the page came from the server that it is calling. */
function isSameOrigin(origin: string, hostHeader: string): boolean {
  return origin.toLowerCase().replace(/^https?:\/\//, '') === hostHeader.toLowerCase();
}

/** The routes that take a POST, and yet change nothing that is stored. */
const RUNNING = [
  /^\/v1\/pipelines\/:name\/(run|inputs\/:input|preview|build|index|stamps)$/,
  /^\/v2\/models\/.*\/infer$/,
  /^\/v2\/repository\/(index|models\/:name\/load)$/,
  /^\/v2\/(system|cuda)sharedmemory\//,
];

/** It goes by the route's pattern, which no spelling of the URL changes. A new route that writes needs an API token. */
function roleFor({ method, routeOptions: { url } }: FastifyRequest): Role {
  if (url === '/metrics') return 'metrics';
  if (url?.startsWith('/v1/admin/')) return 'admin';
  if (url === undefined || method === 'GET' || method === 'HEAD') return 'run';
  return method === 'POST' && RUNNING.some((pattern) => pattern.test(url)) ? 'run' : 'api';
}

type Check = (request: FastifyRequest) => Problem | undefined;

/** The lines that a change logs name its token. Other requests are spared the cost of a second logger. */
function byToken(tokens: Tokens): Check {
  return (request) => {
    const needed = roleFor(request);
    const bearer = tokens.check(request.headers, needed);
    if (bearer instanceof Problem) return bearer;
    if (needed === 'api') request.log = request.log.child({ token: bearer });
    return undefined;
  };
}

/** Without tokens, any web page that the user opens could otherwise drive the server. */
function byHostAndOrigin({ host: listensOn, allowedHosts, allowedOrigins }: Settings): Check {
  const isOurs = hostChecker(listensOn, allowedHosts);
  return ({ headers: { host = 'localhost', origin } }) => {
    if (!isOurs(host)) {
      const remedy = 'Add it to HEADRACE_ALLOWED_HOSTS, or set HEADRACE_API_TOKENS.';
      return new Problem('forbidden', `A server without tokens does not answer to the name ${quote(host)}. ${remedy}`);
    }
    if (origin === undefined || isSameOrigin(origin, host) || allowedOrigins.includes(origin)) return undefined;
    return new Problem(
      'forbidden',
      `Pages of ${quote(origin)} may not call this server. See HEADRACE_ALLOWED_ORIGINS.`,
    );
  };
}

/** Guards every route that is not marked as public, unknown ones and WebSockets included. */
export async function useAccess(app: FastifyInstance, settings: Settings, tokens: Tokens | undefined): Promise<void> {
  if (settings.allowedOrigins.length > 0) {
    await app.register(cors, { origin: settings.allowedOrigins, methods: METHODS, exposedHeaders: '*', maxAge: 600 });
  }
  const closed = new AbortController();
  app.addHook('onClose', async () => closed.abort());
  void tokens?.follow(app.log, closed.signal);
  const check = tokens ? byToken(tokens) : byHostAndOrigin(settings);
  app.addHook('onRequest', (request, _reply, done) => {
    done(request.routeOptions.config.isPublic ? undefined : check(request));
  });
}
