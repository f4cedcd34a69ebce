import type { FastifyContextConfig, FastifyInstance, FastifyReply } from 'fastify';
import type { Registry } from '../engine/registry.js';
import { CallRecord } from '../stats/call-record.js';
import type { Transport } from '../stats/calls.js';
import { problemOf } from './problems.js';

declare module 'fastify' {
  interface FastifyContextConfig {
    /** The route's requests count as calls of the pipeline that they name. */
    transport?: Transport;
  }
  interface FastifyReply {
    callRecord: CallRecord | undefined;
  }
}

/** A value for a route's `config`. */
export const CALL: FastifyContextConfig = { transport: 'http' };

/** Undefined on a route that does not count, such as a preview. */
export function recordOf(reply: FastifyReply): CallRecord | undefined {
  const { routeOptions, raw } = reply.request;
  const { transport } = routeOptions.config;
  if (!transport) return undefined;
  const startedAt = performance.now() - reply.elapsedTime;
  return (reply.callRecord ??= new CallRecord(transport, undefined, startedAt).continueTrace(raw.headers));
}

/** Counts the calls that fail, at whichever step from the check of the query to the rendering of the response. */
export function useCallRecords(app: FastifyInstance, registry: Registry): void {
  app.decorateReply('callRecord', undefined);
  app.addHook('onError', (request, reply, error, done) => {
    const problem = problemOf(error);
    // Whoever has no access must not be able to raise a pipeline's alerts.
    const isStranger = !reply.callRecord && (problem.code === 'unauthorized' || problem.code === 'forbidden');
    const record = isStranger ? undefined : recordOf(reply);
    if (record) {
      const [name = ''] = (request.params as { name: string }).name.split('@');
      if (registry.has(name)) record.version ??= registry.get(name).current.version;
      record.close(problem);
    }
    done();
  });
}
