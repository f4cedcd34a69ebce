import { createHash, timingSafeEqual } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import type { IncomingHttpHeaders } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import type { FastifyBaseLogger } from 'fastify';
import { decodeText } from '../base/text.js';
import { messageOf, Problem } from '../errors/problem.js';
import { hasTokens, type Settings, SettingsError } from '../settings.js';
import { token, tokensByLine } from '../settings/values.js';

/** Each role may do all that the ones before it may. */
const ROLES = ['metrics', 'run', 'api', 'admin'] as const;
export type Role = (typeof ROLES)[number];

/** What a log may say of a token. `id` is the start of its SHA-256. */
export interface Bearer {
  role: Role;
  id: string;
}

/** Files are polled, since a mounted Secret changes by a swap of links, which a watch on the file would miss. */
const POLL_MS = 1000;
/**
 * New tokens count once the file has stood still for so long. Half a token must never be one, and `command > file`
 * leaves the file empty for as long as the command runs.
 */
const SETTLE_MS = { tokens: 100, empty: 3000 };
const ENCODED_PREFIX = 'bearer.base64url.';
const MAX_PROTOCOLS = 8;

const variableOf = (role: Role) => `HEADRACE_${role.toUpperCase()}_TOKENS`;
const digestOf = (text: string) => createHash('sha256').update(text).digest();
const idOf = (digest: Buffer) => digest.toString('hex', 0, 4);

/** What a request offers as its token: in `Authorization`, or from a browser among the WebSocket's protocols. */
function offeredTokens(headers: IncomingHttpHeaders): string[] {
  const bearer = /^bearer +(\S+)$/i.exec(headers.authorization ?? '')?.[1];
  const protocols = (headers['sec-websocket-protocol']?.split(',', MAX_PROTOCOLS) ?? []).map((each) => each.trim());
  // A protocol cannot hold every character that a token can.
  const decoded = protocols
    .filter((protocol) => protocol.startsWith(ENCODED_PREFIX))
    .map((protocol) => Buffer.from(protocol.slice(ENCODED_PREFIX.length), 'base64url').toString());
  return [...(bearer === undefined ? [] : [bearer]), ...protocols, ...decoded];
}

function tokensIn(file: Uint8Array): string[] {
  return tokensByLine(decodeText(file)).flatMap((tokens, index) => {
    if (tokens.every((each) => token.safeParse(each).success)) return tokens;
    throw new Error(`line ${index + 1} has a token with a space, or with a character that is not visible ASCII`);
  });
}

/** One role's tokens, from its variable and its file. */
class RoleTokens {
  readonly file: string | undefined;
  digests: Buffer[];
  private readonly fixed: string[];
  private lastFault: string | undefined;
  private emptySince: number | undefined;

  constructor(
    readonly role: Role,
    settings: Settings,
  ) {
    this.fixed = settings[`${role}Tokens`];
    this.file = settings[`${role}TokensFile`];
    try {
      this.digests = this.digestsWith(this.file === undefined ? [] : tokensIn(readFileSync(this.file)));
    } catch (error) {
      const wanted = `${variableOf(role)}_FILE must name a file of tokens`;
      throw new SettingsError(`${wanted} (${messageOf(error)}).`, { cause: error });
    }
  }

  /** Never rejects. A file that cannot be read leaves the tokens as they were, and is logged once. */
  async reload(log: FastifyBaseLogger): Promise<void> {
    const { file, role } = this;
    if (file === undefined) return;
    try {
      const bytes = await readFile(file);
      const tokens = tokensIn(bytes);
      const digests = this.digestsWith(tokens);
      this.lastFault = undefined;
      this.emptySince = tokens.length === 0 ? (this.emptySince ?? performance.now()) : undefined;
      if (Buffer.concat(digests).equals(Buffer.concat(this.digests))) return;
      if (this.emptySince !== undefined && performance.now() - this.emptySince < SETTLE_MS.empty) return;
      await sleep(SETTLE_MS.tokens, undefined, { ref: false });
      if (!bytes.equals(await readFile(file))) return;
      this.digests = digests;
      log.info({ role, file, ids: digests.map(idOf) }, 'The tokens changed');
    } catch (error) {
      const reason = messageOf(error);
      if (reason !== this.lastFault) log.warn({ role, file, reason }, 'The old tokens stay');
      this.lastFault = reason;
    }
  }

  private digestsWith(fromFile: string[]): Buffer[] {
    return [...this.fixed, ...fromFile].map(digestOf);
  }
}

/** The tokens that the server knows, for both ports. */
export class Tokens {
  private constructor(private readonly roles: RoleTokens[]) {}

  /** Undefined for a server without tokens. One whose files are all empty refuses everybody. */
  static load(settings: Settings): Tokens | undefined {
    return hasTokens(settings) ? new Tokens(ROLES.map((role) => new RoleTokens(role, settings))) : undefined;
  }

  /** Reads the files again and again, until `signal` aborts. */
  async follow(log: FastifyBaseLogger, signal: AbortSignal): Promise<void> {
    if (this.roles.every(({ file }) => file === undefined)) return;
    while (await sleep(POLL_MS, true, { ref: false, signal }).catch(() => false)) {
      for (const tokens of this.roles) await tokens.reload(log);
    }
  }

  /** Who sent these headers, or why they may not do what needs the role `needed`. */
  check(headers: IncomingHttpHeaders, needed: Role): Bearer | Problem {
    const offered = offeredTokens(headers).map(digestOf);
    let bearer: Bearer | undefined;
    // It compares digests, and every one of them, so that the time tells neither a token's length nor its bytes.
    for (const { role, digests } of this.roles) {
      for (const known of digests) {
        for (const given of offered) if (timingSafeEqual(known, given)) bearer = { role, id: idOf(known) };
      }
    }
    if (!bearer) {
      const cause = offered.length === 0 ? 'This server needs a token.' : 'The token is not known.';
      return new Problem('unauthorized', `${cause} Send one as "Authorization: Bearer TOKEN".`);
    }
    if (ROLES.indexOf(bearer.role) >= ROLES.indexOf(needed)) return bearer;
    const held = `The token is one of ${variableOf(bearer.role)}`;
    return new Problem('forbidden', `This route needs one of ${variableOf(needed)}. ${held}.`);
  }
}
