import type { IncomingHttpHeaders } from 'node:http';
import type { Readable } from 'node:stream';
import { Agent, type Dispatcher, fetch as undiciFetch, ProxyAgent, type RequestInit } from 'undici';
import { inSubnets, isLoopback } from './addresses.js';
import { LastingFault } from './requests.js';

/** An idle socket holds no thread alive until then. */
const IDLE_MS = 15_000;

export interface Response {
  statusCode: number;
  headers: IncomingHttpHeaders;
  /** Whoever receives it reads it to its end or destroys it. */
  body: Readable;
}

type Env = Record<string, string | undefined>;

const variable = (env: Env, name: string) => (env[name.toLowerCase()] ?? env[name] ?? '').trim();

/** As in curl, an entry of NO_PROXY is "*", a subnet, or a domain with all below it. It may name a port. */
function exempts(entry: string, url: URL): boolean {
  const [, address, bits] = /^(.+)\/(\d+)$/.exec(entry) ?? [];
  if (address !== undefined) return inSubnets([address, Number(bits)])(url);
  const bare = url.hostname.replace(/^\[|\]$/g, '');
  const hosts = [bare, url.hostname, `${url.hostname}:${url.port || (url.protocol === 'https:' ? 443 : 80)}`];
  const domain = entry.toLowerCase().replace(/^\*?\./, '');
  return entry === '*' || hosts.some((host) => host === domain || host.endsWith(`.${domain}`));
}

/** undici's own reading of these variables knows no subnets, no domains and no proxy without a scheme. */
export function proxyFor(url: URL, env: Env): URL | undefined {
  const name = url.protocol === 'https:' ? 'HTTPS_PROXY' : 'HTTP_PROXY';
  const given = variable(env, name);
  const exempted = variable(env, 'NO_PROXY').match(/[^\s,]+/g) ?? [];
  if (given === '' || exempted.some((entry) => exempts(entry, url))) return undefined;
  const text = given.includes('://') ? given : `http://${given}`;
  const proxy = /^https?:/i.test(text) && URL.canParse(text) ? new URL(text) : undefined;
  // Another machine cannot reach this one's loopback, and must not see a token that is sent there in the clear.
  if (isLoopback(url) && !(proxy && isLoopback(proxy))) return undefined;
  // The value is not quoted, since it may hold a password.
  if (!proxy) throw new LastingFault(`${name} is not the URL of an http:// or https:// proxy`);
  return proxy;
}

/** Kept-alive connections, direct or through the proxy that the environment names. `Requests` bounds their number. */
export class Connections {
  private readonly byProxy = new Map<string | undefined, Dispatcher>();

  constructor(private readonly env: Env = { ...process.env }) {}

  /** For a library that takes a `fetch`. */
  fetchWithin(signal: AbortSignal): typeof fetch {
    const send = (url: string | URL, init?: RequestInit) =>
      undiciFetch(url, { ...init, signal, dispatcher: this.dispatcherFor(new URL(url)) });
    return send as unknown as typeof fetch;
  }

  /** The path goes out as it is, so that a key such as "a/./b" stays that key. */
  async request(origin: string, options: Omit<Dispatcher.RequestOptions, 'origin'>): Promise<Response> {
    const response = await this.dispatcherFor(new URL(origin)).request({ ...options, origin });
    // Destroying a body emits an error, for which nobody is left to listen.
    response.body.on('error', () => undefined);
    return response;
  }

  private dispatcherFor(url: URL): Dispatcher {
    const uri = proxyFor(url, this.env)?.href;
    let dispatcher = this.byProxy.get(uri);
    if (!dispatcher) {
      const options = { keepAliveTimeout: IDLE_MS, autoSelectFamily: true };
      // Most proxies open tunnels only for TLS.
      dispatcher = uri === undefined ? new Agent(options) : new ProxyAgent({ ...options, uri, proxyTunnel: false });
      this.byProxy.set(uri, dispatcher);
    }
    return dispatcher;
  }
}
