import { createHash, timingSafeEqual } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { isIP } from 'node:net';
import { hostname } from 'node:os';
import cors from '@fastify/cors';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { Problem } from '../errors/problem.js';
import { quote } from '../errors/wording.js';
import { METHODS } from '../http/requests.js';
import type { Settings } from '../settings.js';
import { isLoopback } from '../settings/values.js';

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

const ENCODED_PREFIX = 'bearer.base64url.';
const MAX_PROTOCOLS = 8;

const digestOf = (token: string) => createHash('sha256').update(token).digest();

/** What a request offers as its token: in `Authorization`, or from a browser among the WebSocket's protocols. */
function offeredTokens(headers: IncomingHttpHeaders): string[] {
  const bearer = /^bearer +(\S+)$/i.exec(headers.authorization ?? '')?.[1];
  const protocols = (headers['sec-websocket-protocol']?.split(',', MAX_PROTOCOLS) ?? []).map((each) => each.trim());
  // A protocol cannot hold every character that a token can.
  const decoded = protocols
    .filter((protocol) => protocol.startsWith(ENCODED_PREFIX))
    .map((protocol) => Buffer.from(protocol.slice(ENCODED_PREFIX.length), 'base64url').toString());
  return [...(bearer === undefined ? [] : [bearer]), ...protocols, ...decoded];
}

/** Compares digests, and every one of them, so that the time tells neither a token's length nor its bytes. */
const anyMatch = (known: Buffer[], given: Buffer[]) =>
  known.flatMap((digest) => given.map((each) => timingSafeEqual(digest, each))).includes(true);

type Check = (request: FastifyRequest) => Problem | undefined;

/** Undefined for a server without tokens. A gRPC call has no route. */
export function tokenCheck({ apiTokens, adminTokens }: Settings) {
  if (apiTokens.length + adminTokens.length === 0) return undefined;
  const [api, admin] = [apiTokens.map(digestOf), adminTokens.map(digestOf)];
  return ({ headers, routeOptions }: { headers: IncomingHttpHeaders; routeOptions?: { url?: string } }) => {
    const offered = offeredTokens(headers).map(digestOf);
    const [isApi, isAdmin] = [anyMatch(api, offered), anyMatch(admin, offered)];
    if (!isApi && !isAdmin) {
      const cause = offered.length === 0 ? 'This server needs a token.' : 'The token is not known.';
      return new Problem('unauthorized', `${cause} Send one as "Authorization: Bearer TOKEN".`);
    }
    // The route's pattern, which no spelling of the URL changes.
    if (isAdmin || !routeOptions?.url?.startsWith('/v1/admin/')) return undefined;
    return new Problem('forbidden', 'This route needs one of HEADRACE_ADMIN_TOKENS.');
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
export async function useAccess(app: FastifyInstance, settings: Settings): Promise<void> {
  if (settings.allowedOrigins.length > 0) {
    await app.register(cors, { origin: settings.allowedOrigins, methods: METHODS, exposedHeaders: '*', maxAge: 600 });
  }
  const check: Check = tokenCheck(settings) ?? byHostAndOrigin(settings);
  app.addHook('onRequest', (request, _reply, done) => {
    done(request.routeOptions.config.isPublic ? undefined : check(request));
  });
}
