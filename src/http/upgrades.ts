import { IncomingMessage } from 'node:http';

const STREAM_PATH = /^\/v1\/pipelines\/[^/?]+\/stream\/?(\?|$)/;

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
