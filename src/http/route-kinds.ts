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
