import { createHash, timingSafeEqual } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';

export type Role = 'none' | 'api' | 'admin';

const ENCODED_PREFIX = 'bearer.base64url.';
const MAX_PROTOCOLS = 8;

const digestOf = (token: string) => createHash('sha256').update(token).digest();

/** What a request offers as its token: in `Authorization`, or from a browser among the WebSocket's protocols. */
export function offeredTokens(headers: IncomingHttpHeaders): string[] {
  const bearer = /^bearer +(\S+)$/i.exec(headers.authorization ?? '')?.[1];
  const protocols = (headers['sec-websocket-protocol']?.split(',', MAX_PROTOCOLS) ?? []).map((each) => each.trim());
  // A protocol cannot hold every character that a token can.
  const decoded = protocols
    .filter((protocol) => protocol.startsWith(ENCODED_PREFIX))
    .map((protocol) => Buffer.from(protocol.slice(ENCODED_PREFIX.length), 'base64url').toString());
  return [...(bearer === undefined ? [] : [bearer]), ...protocols, ...decoded];
}

/** Compares digests, and every one of them, so that the time tells neither a token's length nor its bytes. */
export class Tokens {
  private readonly known: { digest: Buffer; role: Role }[];

  constructor({ apiTokens, adminTokens }: { apiTokens: string[]; adminTokens: string[] }) {
    const entries = (tokens: string[], role: Role) => tokens.map((token) => ({ digest: digestOf(token), role }));
    this.known = [...entries(apiTokens, 'api'), ...entries(adminTokens, 'admin')];
  }

  get any(): boolean {
    return this.known.length > 0;
  }

  roleOf(offered: string[]): Role {
    const digests = offered.map(digestOf);
    let best: Role = 'none';
    for (const { digest, role } of this.known) {
      for (const given of digests) if (timingSafeEqual(digest, given)) best = role;
    }
    return best;
  }
}
