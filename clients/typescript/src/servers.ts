import { errorOfResponse, HeadraceError, unreachable } from './errors.js';
import { Patience } from './patience.js';

export interface CallOptions {
  signal?: AbortSignal;
  /** How long to keep trying while the server is busy, or a stream's server is away. 60 by default; 0 for never. */
  retry_seconds?: number;
}

export interface RequestOptions extends CallOptions {
  query?: Record<string, string | number | bigint | boolean | undefined>;
  headers?: Record<string, string>;
  body?: string | Uint8Array | ArrayBuffer | Blob | FormData;
}

/** The first stays until someone deletes a pipeline, and after the second the change may have been made. */
const NOT_RETRIED = ['too_many_pipelines', 'store_unavailable'];

function baseOf(url: string): string {
  const whole = /^[a-z]+:\/\//i.test(url) ? url.replace(/^ws/i, 'http') : `http://${url}`;
  const parsed = URL.canParse(whole) ? new URL(whole) : undefined;
  if (parsed?.username || parsed?.password) throw new TypeError('The URL must not hold a password. Give a token.');
  if (!parsed || !/^https?:$/.test(parsed.protocol)) {
    throw new TypeError(`"${url}" is not a server's URL, such as http://127.0.0.1:8000.`);
  }
  return parsed.origin + parsed.pathname.replace(/\/+$/, '');
}

export function withQuery(path: string, query: RequestOptions['query'] = {}): string {
  const given = Object.entries(query).filter(([, value]) => value !== undefined);
  const text = new URLSearchParams(given.map(([name, value]): [string, string] => [name, String(value)])).toString();
  return text ? `${path}${path.includes('?') ? '&' : '?'}${text}` : path;
}

/** A server or its replicas, over HTTP. Calls keep to one of them until it fails. */
export class Servers {
  readonly #urls: string[];
  readonly #token: string | undefined;
  #current = 0;

  constructor(
    urls: readonly string[],
    token: string | undefined,
    private readonly retrySeconds = 60,
  ) {
    if (urls.length === 0) throw new TypeError('The list of URLs is empty.');
    this.#urls = urls.map((url) => baseOf(url.trim()));
    // A token that was read from a file ends in a line break.
    this.#token = token?.trim() || undefined;
    if (/[^!-~]/.test(this.#token ?? '')) throw new TypeError('A token is printable ASCII, without spaces.');
  }

  get url(): string {
    return this.#urls[this.#current] as string;
  }

  get token(): string | undefined {
    return this.#token;
  }

  /** Calls that fail on the same replica move on only once. */
  leave(url: string): void {
    if (url === this.url) this.#current = (this.#current + 1) % this.#urls.length;
  }

  patience({ retry_seconds = this.retrySeconds, signal }: CallOptions): Patience {
    return new Patience(retry_seconds, signal);
  }

  /** One try on one replica, whatever the status. */
  async fetch(url: string, method: string, path: string, options: RequestOptions): Promise<Response> {
    const { query, body, signal } = options;
    const headers = new Headers(options.headers);
    if (this.#token) headers.set('authorization', `Bearer ${this.#token}`);
    const target = url + withQuery(path.replace(/^\/?/, '/'), query);
    const init = { method, headers, body: body as RequestInit['body'] };
    return this.orUnreachable(fetch(new Request(target, init), { signal }), signal, url);
  }

  async orUnreachable<T>(transfer: Promise<T>, signal: AbortSignal | undefined, url = this.url): Promise<T> {
    try {
      return await transfer;
    } catch (error) {
      signal?.throwIfAborted();
      throw unreachable(url, error);
    }
  }

  /** @param repeatable Whether it does no harm if a replica that gave no answer has done the work. */
  async request(method: string, path: string, options: RequestOptions, repeatable: boolean): Promise<Response> {
    const patience = this.patience(options);
    for (let untried = this.#urls.length - 1; ;) {
      const { url } = this;
      const response = await this.fetch(url, method, path, options).catch((error: unknown) => {
        if (!(error instanceof HeadraceError)) throw error;
        this.leave(url);
        if (!repeatable || untried-- === 0) throw error;
      });
      if (!response) continue;
      if (response.ok) return response;
      const error = await errorOfResponse(response);
      if (![429, 503].includes(response.status) || NOT_RETRIED.includes(error.code)) throw error;
      if (response.status === 503) this.leave(url);
      await patience.after(error, Number(response.headers.get('retry-after')) || 0);
      untried = this.#urls.length - 1;
    }
  }
}
