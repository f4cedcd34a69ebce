import cors from '@fastify/cors';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { Problem } from '../errors.js';
import { METHODS } from '../http/route-kinds.js';
import type { Settings } from '../settings.js';
import { quote } from '../wording.js';
import { hostChecker, isSameOrigin } from './addresses.js';
import { offeredTokens, Tokens } from './tokens.js';

type Check = (request: FastifyRequest) => Problem | undefined;

function byToken(tokens: Tokens): Check {
  return ({ headers, routeOptions }) => {
    const offered = offeredTokens(headers);
    const role = tokens.roleOf(offered);
    if (role === 'none') {
      const cause = offered.length === 0 ? 'This server needs a token.' : 'The token is not known.';
      return new Problem('unauthorized', `${cause} Send one as "Authorization: Bearer TOKEN".`);
    }
    // The route's pattern, which no spelling of the URL changes.
    if (role === 'admin' || !routeOptions.url?.startsWith('/v1/admin/')) return undefined;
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
  const tokens = new Tokens(settings);
  const check = tokens.any ? byToken(tokens) : byHostAndOrigin(settings);
  app.addHook('onRequest', (request, _reply, done) => {
    done(request.routeOptions.config.isPublic ? undefined : check(request));
  });
}
