import { IncomingMessage } from 'node:http';

export const STREAM_ROUTE = '/v1/pipelines/:name/stream';
/** Node asks before Fastify's router has seen the request. */
const STREAM_PATH = new RegExp(`^${STREAM_ROUTE.replace(':name', '[^/?]+')}/?(\\?|$)`);

/**
 * A request that counts as an upgrade only where it opens a stream. Node would take any other one off the HTTP
 * parser too, though `Upgrade: h2c` from curl or Java is an offer that a server may pass over.
 */
export class StreamUpgradesOnly extends IncomingMessage {
  declare private asksToUpgrade: boolean | null;

  get upgrade(): boolean {
    if (!this.asksToUpgrade) return false;
    return (
      this.headers.upgrade?.toLowerCase() === 'websocket' && this.method === 'GET' && STREAM_PATH.test(this.url ?? '')
    );
  }

  set upgrade(asks: boolean | null) {
    this.asksToUpgrade = asks;
  }
}
