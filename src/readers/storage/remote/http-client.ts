import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { fileError } from '../../errors.js';
import type { RemoteSettings } from '../remote-store.js';
import { redirectFault, urlOf } from './addresses.js';
import { discard } from './answer.js';
import { faultOf } from './faults.js';
import { isHubApiFor } from './hub.js';
import { agentOptions, type Limits } from './limits.js';
import { Tokens } from './tokens.js';

const MAX_REDIRECTS = 10;
const REDIRECTS = new Set([301, 302, 303, 307, 308]);

/** A point on the way from a file's URL to its bytes. */
export interface Hop {
  url: URL;
  /** A redirect has led to another origin, so no token goes along from here on. */
  leftOrigin: boolean;
  /** The Hub's name for the content, which is the same whichever CDN serves it. */
  linkedEtag?: string;
}

export interface Arrival {
  hop: Hop;
  response: IncomingMessage;
  status: number;
  sentToken: boolean;
}

/** GET with redirects and tokens. */
export class HttpClient {
  private readonly tokens: Tokens;
  private readonly plainAgent: http.Agent;
  private readonly tlsAgent: https.Agent;

  constructor(settings: RemoteSettings, limits: Limits) {
    this.tokens = new Tokens(settings);
    this.plainAgent = new http.Agent(agentOptions(limits));
    this.tlsAgent = new https.Agent(agentOptions(limits));
  }

  /** Goes from `start` to the first answer that is no redirect, on behalf of the file or folder at `path`. */
  async follow(path: string, start: Hop, signal: AbortSignal, rangeAt?: (hop: Hop) => string | undefined) {
    const first = urlOf(path);
    for (let hop = start, redirects = 0; ; redirects++) {
      const token = hop.leftOrigin ? undefined : this.tokens.for(isHubApiFor(first, hop.url) ? first : hop.url);
      const response = await this.send(hop.url, token, rangeAt?.(hop), signal);
      const { statusCode: status = 0, headers } = response;
      if (!REDIRECTS.has(status) || headers.location === undefined) {
        return { hop, response, status, sentToken: token !== undefined } satisfies Arrival;
      }
      await discard(response);
      const refuse = (how: string) => fileError('unreadable_file', path, `is redirected ${how}, which is not followed`);
      if (redirects === MAX_REDIRECTS) throw refuse(`more than ${MAX_REDIRECTS} times`);
      if (!URL.canParse(headers.location, hop.url.href)) throw refuse('to a malformed URL');
      const url = new URL(headers.location, hop.url);
      const fault = redirectFault(first, hop.url, url);
      if (fault !== undefined) throw refuse(fault);
      const linkedEtag = hop.linkedEtag ?? headers['x-linked-etag']?.toString();
      hop = { url, leftOrigin: hop.leftOrigin || url.origin !== first.origin, linkedEtag };
    }
  }

  private send(url: URL, token: string | undefined, range: string | undefined, signal: AbortSignal) {
    const headers = {
      'user-agent': 'headrace',
      'accept-encoding': 'identity',
      ...(token !== undefined && { authorization: `Bearer ${token}` }),
      ...(range !== undefined && { range }),
    };
    const [transport, agent] = url.protocol === 'https:' ? [https, this.tlsAgent] : [http, this.plainAgent];
    return new Promise<IncomingMessage>((resolve, reject) => {
      transport.get(url, { agent, headers, signal }, resolve).on('error', reject);
    });
  }
}

function remedyFor({ hop, sentToken }: Arrival): string {
  if (hop.leftOrigin) return `It is redirected to ${hop.url.host}, which is sent no token`;
  if (sentToken) return 'Check the name, and that the token in HEADRACE_HTTPS_TOKENS may read it';
  return 'No token was sent. Check the name, or set one in HEADRACE_HTTPS_TOKENS; it goes only over https or to loopback';
}

/** The error for an answer that is no success. It quotes nothing of the body, which may echo a token. */
export async function refusalOf(path: string, arrival: Arrival): Promise<Error> {
  const { response, status } = arrival;
  await discard(response);
  return faultOf(path, { status, headers: response.headers, remedy: remedyFor(arrival) });
}
