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

/** How a call is tried again. */
interface Rules {
  /** Whether it does no harm if a replica that gave no answer has done the work. */
  repeatable?: boolean;
  /** Whether it goes to the least busy replica. Other calls keep to one until it fails, since fed batches do. */
  spreads?: boolean;
  outlastsOutage?: boolean;
}

/** How long a replica that has failed gets no calls, unless all have failed. */
const REST_MS = 30_000;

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

/** A server or its replicas, over HTTP. */
export class Servers {
  readonly #urls: string[];
  readonly #token: string | undefined;
  readonly #calls = new Map<string, number>();
  readonly #restsUntil = new Map<string, number>();
  #current = 0;
  #turn = 0;

  constructor(
    urls: readonly string[],
    token: string | undefined,
    private readonly retrySeconds = 60,
  ) {
    if (urls.length === 0) throw new TypeError('The list of URLs is empty.');
    this.#urls = [...new Set(urls.map((url) => baseOf(url.trim())))];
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
    this.#restsUntil.set(url, performance.now() + REST_MS);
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

  /** One try on one replica. It throws unless the status is 2xx. */
  async send(url: string, method: string, path: string, options: RequestOptions): Promise<Response> {
    const response = await this.fetch(url, method, path, options);
    if (!response.ok) throw await errorOfResponse(response);
    return response;
  }

  async bodyOf(
    response: Response,
    type: string,
    signal: AbortSignal | undefined,
    url = this.url,
  ): Promise<ArrayBuffer> {
    if (!response.headers.get('content-type')?.startsWith(type)) throw await errorOfResponse(response);
    return this.orUnreachable(response.arrayBuffer(), signal, url);
  }

  request(method: string, path: string, options: RequestOptions, repeatable: boolean): Promise<Response> {
    return this.persist((url) => this.send(url, method, path, options), options, { repeatable });
  }

  /** Repeats a change on the other replicas, since the next call may go to any. One that misses it is left for a while. */
  async inform(method: string, path: string, { body, query, signal }: RequestOptions): Promise<void> {
    const others = this.#urls.filter((url) => url !== this.url && this.#isAwake(url));
    const informOne = async (url: string) => {
      const limit = AbortSignal.timeout(REST_MS);
      const response = await this.fetch(url, method, path, {
        body,
        query,
        signal: signal ? AbortSignal.any([signal, limit]) : limit,
      }).catch(() => signal?.throwIfAborted());
      await response?.body?.cancel();
      if (!response?.ok && response?.status !== 404) this.leave(url);
    };
    await Promise.all(others.map(informOne));
  }

  /** The tries of one call. The Python client's `Tries` has the same rules. */
  async persist<T>(attempt: (url: string) => Promise<T>, options: CallOptions, rules: Rules): Promise<T> {
    const { repeatable = true, spreads, outlastsOutage } = rules;
    const patience = this.patience(options);
    for (let tried: string[] = []; ;) {
      const url = spreads ? this.#leastBusy(tried) : this.url;
      tried.push(url);
      try {
        return await this.#counted(url, attempt);
      } catch (error) {
        if (!(error instanceof HeadraceError)) throw error;
        const { code, status } = error;
        const isAway = code === 'unreachable' || (code === 'bad_response' && (status === 502 || status === 504));
        // The first stays until someone deletes a pipeline, and after the second the change may have been made.
        const isFinal = code === 'too_many_pipelines' || (code === 'store_unavailable' && !repeatable);
        const isBusy = (status === 429 || status === 503) && !isFinal;
        if (isAway || status === 503) this.leave(url);
        const goesElsewhere = spreads
          ? isAway || isBusy || code === 'pipeline_not_found' || code === 'revision_not_found'
          : (isAway || status === 503) && repeatable;
        if (goesElsewhere && tried.length < this.#urls.length) continue;
        if (!isBusy && !(isAway && outlastsOutage)) throw error;
        await patience.after(error, error.retry_after);
        tried = [];
      }
    }
  }

  async #counted<T>(url: string, attempt: (url: string) => Promise<T>): Promise<T> {
    this.#calls.set(url, this.#callsOn(url) + 1);
    try {
      return await attempt(url);
    } finally {
      this.#calls.set(url, this.#callsOn(url) - 1);
    }
  }

  #callsOn(url: string): number {
    return this.#calls.get(url) ?? 0;
  }

  #isAwake(url: string): boolean {
    return (this.#restsUntil.get(url) ?? 0) <= performance.now();
  }

  #leastBusy(tried: string[]): string {
    const untried = this.#urls.filter((url) => !tried.includes(url));
    const awake = untried.filter((url) => this.#isAwake(url));
    const urls = awake.length > 0 ? awake : untried;
    const start = this.#turn++ % urls.length;
    return [...urls.slice(start), ...urls.slice(0, start)].reduce((a, b) =>
      this.#callsOn(b) < this.#callsOn(a) ? b : a,
    );
  }
}
