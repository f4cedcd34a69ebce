import type { FastifyInstance } from 'fastify';
import { z } from 'zod';
import { Problem } from '../errors.js';
import { quote, suggest } from '../wording.js';

/** Shorter names are near to anything. */
const SHORTEST_MISSPELLING = 4;

const noParameter = (name: string, hint: string) =>
  new Problem('invalid_parameter', `There is no parameter ${quote(name)}. ${hint}`);

/** For routes that change the store, where a misspelt or misplaced `dry_run` must not pass for a real change. */
export function refuseUnknown(query: object, known: string[]): void {
  const unknown = Object.keys(query).find((key) => !known.includes(key));
  if (unknown === undefined) return;
  const isDryRun = /^dry.?run$/i.test(unknown);
  throw noParameter(unknown, isDryRun ? 'Only PUT has a dry run, as dry_run=true.' : suggest(unknown, known).hint);
}

function misspelling(query: object, known: string[]): Problem | undefined {
  for (const key of Object.keys(query)) {
    if (key.length < SHORTEST_MISSPELLING || known.includes(key)) continue;
    const { hint, suggestion } = suggest(key, known);
    if (suggestion !== undefined) return noParameter(key, hint);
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
