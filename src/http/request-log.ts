import { randomUUID } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import type { FastifyInstance } from 'fastify';

const HEADER = 'x-request-id';

/** A query may hold a checkpoint, or a token that was put there by mistake. */
export const pathToLog = (url: string) => url.split('?', 1)[0];

/** The caller's own id, where it is plain enough for a header and a log. */
export function requestIdOf({ headers }: IncomingMessage): string {
  const given = headers[HEADER];
  return typeof given === 'string' && /^[\w.:=@+/-]{1,128}$/.test(given) ? given : randomUUID();
}

/** Gives each answer its request's id. Changes to pipelines are logged, and other requests at the debug level. */
export function useRequestLog(app: FastifyInstance): void {
  app.addHook('onRequest', ({ id }, reply, done) => {
    void reply.header(HEADER, id);
    done();
  });
  app.addHook('onResponse', ({ method, url, routeOptions, ip, log }, { statusCode: status, elapsedTime }, done) => {
    const isChange = method !== 'GET' && status < 300 && /^\/v1\/pipelines(\/:name)?$/.test(routeOptions.url ?? '');
    const fields = { method, path: pathToLog(url), status, ms: Math.round(elapsedTime), client: ip };
    if (isChange) log.info(fields, 'A pipeline changed');
    else log.debug(fields, 'A request was answered');
    done();
  });
}
