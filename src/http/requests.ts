import { randomUUID } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import type { FastifyInstance } from 'fastify';
import { z } from 'zod';
import { Problem } from '../errors/problem.js';
import { nearest, quote, suggest } from '../errors/wording.js';

declare module 'fastify' {
  interface FastifyContextConfig {
    /** Needs no token. */
    isPublic?: boolean;
    /** Answered at the limit of connections and during a shutdown too, or a busy server would be killed. */
    isProbe?: boolean;
  }
}

export const METHODS = ['GET', 'POST', 'PUT', 'DELETE'];

/** Values for a route's `config`. */
export const PUBLIC = { isPublic: true };
export const PROBE = { isPublic: true, isProbe: true };

const HEADER = 'x-request-id';

/** A query may hold a checkpoint, a camera's password, or a token that was put there by mistake. */
export const pathToLog = (url: string) => url.split('?', 1)[0];

/** The caller's own id, where it is plain enough for a header and a log. */
export function requestIdOf({ headers }: Pick<IncomingMessage, 'headers'>): string {
  const given = headers[HEADER];
  return typeof given === 'string' && /^[\w.:=@+/-]{1,128}$/.test(given) ? given : randomUUID();
}

/** Gives each answer its request's id. Requests are logged at the debug level. */
export function useRequestLog(app: FastifyInstance): void {
  app.addHook('onRequest', ({ id }, reply, done) => {
    void reply.header(HEADER, id);
    done();
  });
  app.addHook('onResponse', ({ method, url, ip, log }, { statusCode: status, elapsedTime }, done) => {
    log.debug(
      { method, path: pathToLog(url), status, ms: Math.round(elapsedTime), client: ip },
      'A request was answered',
    );
    done();
  });
}

/** Shorter names are near to anything. */
const SHORTEST_MISSPELLING = 4;
/** The routes whose query sets a pipeline's parameters. */
const CALL_ROUTE = /^\/v1\/pipelines\/:name\/(run|inputs|preview|stream)/;

const noParameter = (name: string, hint: string) =>
  new Problem('invalid_parameter', `There is no parameter ${quote(name)}. ${hint}`);

/** For routes that change the store, where a misspelt or misplaced `dry_run` must not pass for a real change. */
export function refuseUnknown(query: object, known: string[]): void {
  const unknown = Object.keys(query).find((key) => !known.includes(key));
  if (unknown === undefined) return;
  const isDryRun = /^dry.?run$/i.test(unknown);
  throw noParameter(unknown, isDryRun ? 'Only PUT has a dry run, as dry_run=true.' : suggest(unknown, known).hint);
}

/**
 * With `shardId` for `shard_id`, a stream would silently read every shard, and with `size` for `p.size` a call would run
 * with the default. Other names pass, since proxies add some.
 */
export function refuseMisspeltQueries(
  app: FastifyInstance,
  parametersOf: (pipeline: string) => readonly { name: string }[],
): void {
  app.addHook('preValidation', (request, _reply, done) => {
    if (!request.url.includes('?')) return done();
    const { schema, url = '' } = request.routeOptions;
    const known = schema?.querystring instanceof z.ZodObject ? Object.keys(schema.querystring.shape) : [];
    const keys = Object.keys(request.query as object);
    const declared = CALL_ROUTE.test(url) ? parametersOf((request.params as { name: string }).name) : [];
    const plain = declared.find(({ name }) => keys.includes(name) && !known.includes(name))?.name;
    if (plain !== undefined)
      return done(new Problem('invalid_parameter', `In a query, set the parameter ${quote(plain)} as p.${plain}.`));
    const isMisspelt = (key: string) =>
      key.length >= SHORTEST_MISSPELLING &&
      !key.startsWith('p.') &&
      !known.includes(key) &&
      nearest(key, known) !== undefined;
    const key = keys.find(isMisspelt);
    done(key === undefined ? undefined : noParameter(key, suggest(key, known).hint));
  });
}
