import type { FastifyInstance } from 'fastify';
import { z } from 'zod';
import { Problem } from '../errors.js';
import { quote, suggest } from '../wording.js';

/** Shorter names are near to anything. */
const SHORTEST_MISSPELLING = 4;

function misspelling(query: object, known: string[]): Problem | undefined {
  for (const key of Object.keys(query)) {
    if (key.length < SHORTEST_MISSPELLING || known.includes(key)) continue;
    const { hint, suggestion } = suggest(key, known);
    if (suggestion !== undefined)
      return new Problem('invalid_parameter', `There is no parameter ${quote(key)}. ${hint}`);
  }
  return undefined;
}

/** With `shardId` for `shard_id`, a stream would silently read every shard. Other names pass, since proxies add some. */
export function refuseMisspeltQueries(app: FastifyInstance): void {
  app.addHook('preValidation', (request, _reply, done) => {
    const schema = request.url.includes('?') && request.routeOptions.schema?.querystring;
    done(schema instanceof z.ZodObject ? misspelling(request.query as object, Object.keys(schema.shape)) : undefined);
  });
}
