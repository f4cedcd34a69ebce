import type { FastifyInstance, FastifyRequest } from 'fastify';
import { z } from 'zod';
import type { Registry } from '../engine/registry.js';
import { Problem } from '../errors/problem.js';

export const revisionQuery = z.object({
  revision: z.string().optional().describe('Takes this revision in place of the current one, as NAME@REVISION does'),
});

interface Address {
  name?: string;
  /** Triton's word for a revision. */
  version?: string;
}

function takesRevision({ routeOptions: { schema } }: FastifyRequest): boolean {
  return schema?.querystring instanceof z.ZodObject && 'revision' in schema.querystring.shape;
}

/** Every route with a `:name` finds a pipeline that another replica has just stored, and the revision that it asks for. */
export function useLookUps(app: FastifyInstance, registry: Registry): void {
  app.addHook('preHandler', (request, _reply, done) => {
    const { method, socket } = request;
    const [params, query] = [request.params as Address, request.query as z.infer<typeof revisionQuery>];
    // Changes read the store themselves.
    if (params.name === undefined || method === 'PUT' || method === 'DELETE') return done();
    if (params.name.includes('@') && takesRevision(request)) {
      const at = params.name.indexOf('@');
      const revision = params.name.slice(at + 1);
      if ((query.revision ?? revision) !== revision)
        return done(new Problem('invalid_parameter', 'The name and the query ask for different revisions. Give one.'));
      [params.name, query.revision] = [params.name.slice(0, at), revision];
    }
    const lookUp = registry.lookUp(params.name, params.version ?? query.revision);
    if (!lookUp) return done();
    lookUp.then(() => done(socket.destroyed ? new Problem('cancelled', 'The connection closed.') : undefined), done);
  });
}
