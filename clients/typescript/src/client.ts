import { platform } from '#platform';
import { Batch } from './batch.js';
import { type BatchOptions, metadataOf, withinTime } from './batch-options.js';
import { HeadraceError } from './errors.js';
import type * as api from './api.js';
import { type Frame, frameOf, type Input, type Inputs, isBare, renamed } from './inputs.js';
import { checkBounds, checkOptions } from './options.js';
import { type CallOptions, type RequestOptions, Servers, withQuery } from './servers.js';
import { Channels } from './streams/channels.js';
import type { ConnectionOptions } from './streams/connection.js';
import { live, type LiveOptions, type Media } from './streams/live.js';
import { map, type MapOptions, type StreamOptions } from './streams/map.js';
import { read, type ReadOptions } from './streams/read.js';

export interface ClientOptions extends Pick<CallOptions, 'retry_seconds'> {
  /** In Node, HEADRACE_TOKEN by default. */
  token?: string;
}

export interface RunOptions
  extends ConnectionOptions, BatchOptions, Omit<api.RunQuery, 'seed' | 'output' | 'sample' | 'revision'> {
  /** Makes random results repeatable. */
  seed?: number | bigint;
  /** A number for each sample of `inputs`, on which its random results depend in place of its position. */
  sample_ids?: readonly number[];
}

const FRAME = 'application/x-safetensors';

function pathOf(name: string, ...rest: string[]): string {
  // A URL would drop these, and name another route.
  if (/^\.{0,2}$/.test(name ?? ''))
    throw new TypeError(`A pipeline needs a name, and ${JSON.stringify(name)} is none.`);
  return `/v1/pipelines/${[name, ...rest].map(encodeURIComponent).join('/')}`;
}

/** For the other replicas. One with a store of its own would draw another seed, and so have another revision. */
const withSeed = (spec: api.Spec, { seed }: api.Pipeline) => JSON.stringify({ ...spec, seed });

/** A Headrace server. A method that does not give batches gives its route's JSON. */
export class Client {
  readonly #servers: Servers;
  readonly #channels: Channels;
  /** By pipeline, for inputs that are given without a name. */
  readonly #inputNames = new Map<string, string>();

  /**
   * @param url One server, or its replicas as a list or with commas. In Node it is HEADRACE_URL by default, or else http://127.0.0.1:8000;
   * in a browser, the page's origin.
   */
  constructor(url?: string | URL | readonly (string | URL)[], options: ClientOptions = {}) {
    checkOptions('Client', options);
    const { token, retry_seconds } = options;
    const defaults = platform.defaults();
    const given = url ?? defaults.url;
    const urls =
      typeof given === 'string' ? given.split(',').filter((each) => each.trim()) : [given].flat().map(String);
    this.#servers = new Servers(urls, token ?? defaults.token, retry_seconds);
    this.#channels = new Channels(this.#servers);
  }

  /** The server that the next call goes to, unless it is a batch of inputs. */
  get url(): string {
    return this.#servers.url;
  }

  /** Validates and stores a spec whose name is not taken. */
  async create(spec: api.Spec, options?: CallOptions): Promise<api.Pipeline> {
    const call = { ...options, body: JSON.stringify(spec) };
    const created = await this.#json<api.Pipeline>('POST', '/v1/pipelines', call, false);
    await this.#servers.inform('PUT', pathOf(created.name), { ...call, body: withSeed(spec, created) });
    return created;
  }

  /** Creates or replaces a pipeline, and builds it. With `promote: false`, the current revision stays. */
  async put(spec: api.Spec, options: CallOptions & { promote?: boolean } = {}): Promise<api.Pipeline> {
    checkOptions('put', options);
    this.#inputNames.delete(spec.name);
    const { promote, ...rest } = options;
    const call = { ...rest, query: { promote }, body: JSON.stringify(spec) };
    const stored = await this.#json<api.Pipeline>('PUT', pathOf(spec.name), call);
    await this.#servers.inform('PUT', pathOf(spec.name), { ...call, body: withSeed(spec, stored) });
    return stored;
  }

  async get(name: string, options?: CallOptions): Promise<api.Pipeline> {
    return this.#json('GET', pathOf(name), options);
  }

  /** A label is `key=value`, or `key` for any value. Several must all match. */
  async list(options: CallOptions & { label?: string | readonly string[] } = {}): Promise<api.PipelineList> {
    checkOptions('list', options);
    const { label, ...call } = options;
    const path = [label ?? []].flat().reduce((url, each) => withQuery(url, { label: each }), '/v1/pipelines');
    return this.#json('GET', path, call);
  }

  /** The newest first. To use one, give `NAME@REVISION` as a pipeline's name. */
  async revisions(name: string, options?: CallOptions): Promise<api.RevisionList> {
    return this.#json('GET', pathOf(name, 'revisions'), options);
  }

  /** Makes a revision the current one, for a roll-out or a rollback. */
  async promote(name: string, revision: string, options?: CallOptions): Promise<api.Pipeline> {
    this.#inputNames.delete(name);
    const path = pathOf(name, 'revisions', revision, 'promote');
    const promoted = await this.#json<api.Pipeline>('POST', path, options);
    await this.#servers.inform('POST', path, { ...options });
    return promoted;
  }

  async delete(name: string, options?: CallOptions): Promise<void> {
    this.#inputNames.delete(name);
    await this.request('DELETE', pathOf(name), options);
    await this.#servers.inform('DELETE', pathOf(name), { ...options });
  }

  async build(name: string, options?: CallOptions): Promise<api.Pipeline> {
    return this.#json('POST', pathOf(name, 'build'), options);
  }

  /** Counts the readers' files and samples, however long that takes. */
  async index(name: string, options: api.IndexQuery & CallOptions = {}): Promise<api.IndexReport> {
    checkOptions('index', options);
    const { signal, retry_seconds, ...query } = options;
    for (;;) {
      try {
        return await this.#json('POST', pathOf(name, 'index'), { signal, retry_seconds, query });
      } catch (error) {
        // Node's fetch waits for five minutes, and the server counts on.
        const { cause } = error as { cause?: { cause?: { code?: string } } };
        if (cause?.cause?.code !== 'UND_ERR_HEADERS_TIMEOUT') throw error;
      }
    }
  }

  /** A page of the readers' files, each with a stamp that changes when the file is rewritten. */
  async stamps(name: string, options: api.StampsQuery & CallOptions = {}): Promise<api.Stamps> {
    checkOptions('stamps', options);
    const { signal, retry_seconds, ...query } = options;
    return this.#json('POST', pathOf(name, 'stamps'), { signal, retry_seconds, query });
  }

  async stats(name: string, options?: CallOptions): Promise<api.Stats> {
    return this.#json('GET', pathOf(name, 'stats'), options);
  }

  async operators(options?: CallOptions): Promise<{ operators: api.Operator[] }> {
    return this.#json('GET', '/v1/operators', options);
  }

  async memory(options?: CallOptions): Promise<api.MemoryReport> {
    return this.#json('GET', '/v1/admin/memory', options);
  }

  /** Closes this client's idle streams, and has the server return unused memory to the system. */
  async release(options?: CallOptions): Promise<api.ReleaseReport> {
    this.close();
    return this.#json('POST', '/v1/admin/memory/release', options);
  }

  async leaks(options?: CallOptions): Promise<api.LeakReport> {
    return this.#json('GET', '/v1/admin/leaks', options);
  }

  /** The server's version and hardware. It throws at once if the server is not ready. */
  async ready(options?: CallOptions): Promise<api.Readiness> {
    return this.#json('GET', '/readyz', { retry_seconds: 0, ...options });
  }

  /** Queues a batch at one input, for a later `run` without inputs. */
  async feed(name: string, input: string, samples: Input, options?: CallOptions): Promise<api.QueueDepth> {
    const body = await frameOf({ [input]: samples });
    const headers = { 'content-type': FRAME };
    return this.#json('POST', pathOf(name, 'inputs', input), { ...options, headers, body }, false);
  }

  /** One batch: from `inputs`, or without them from what was fed or from the readers. */
  async run(name: string, inputs?: Inputs, options: RunOptions = {}): Promise<Batch> {
    checkOptions('run', options);
    checkBounds(options);
    return withinTime(options, (signal) =>
      inputs === undefined ? this.#draw(name, { ...options, signal }) : this.#run(name, inputs, { ...options, signal }),
    );
  }

  /** A batch for each item of `source`, in order, with several in flight. */
  map(
    name: string,
    source: Iterable<Inputs> | AsyncIterable<Inputs>,
    options: MapOptions = {},
  ): AsyncGenerator<Batch, void, void> {
    checkOptions('map', options);
    const { signal, retry_seconds } = options;
    const reach = () => this.get(name, { signal, retry_seconds });
    const batches = this.#map(name, source, options);
    return (async function* () {
      await reach();
      yield* batches;
    })();
  }

  /** As `map`, but it also waits for a server that is not there yet. */
  stream(
    name: string,
    source: Iterable<Inputs> | AsyncIterable<Inputs>,
    options: StreamOptions = {},
  ): AsyncGenerator<Batch, void, void> {
    checkOptions('stream', options);
    return this.#map(name, source, { ...options, prefetch: options.prefetch ?? 4 });
  }

  /** The batches of a pipeline with readers. If the connection is lost, it goes on after the last one. */
  read(name: string, options: ReadOptions = {}): AsyncGenerator<Batch, void, void> {
    checkOptions('read', options);
    return read(this.#servers, pathOf(name, 'stream'), options);
  }

  /** The batches of a pipeline with a live input, as they come: from a camera's URL, or from bytes that it sends. */
  live(name: string, media: Media, options: LiveOptions = {}): AsyncGenerator<Batch, void, void> {
    checkOptions('live', options);
    return live(this.#servers, pathOf(name, 'stream'), media, options);
  }

  /** Closes the streams that it keeps open between calls. They never keep a program running. */
  close(): void {
    this.#channels.closeIdle();
  }

  /** Any route, with the token and retries. It throws unless the status is 2xx. */
  async request(method: string, path: string, options: RequestOptions = {}): Promise<Response> {
    return this.#servers.request(method, path, options, method.toUpperCase() === 'GET');
  }

  /** It makes the frame before it first waits, since the caller may then fill its arrays again. */
  async #run(name: string, inputs: Inputs, options: RunOptions): Promise<Batch> {
    const { signal, retry_seconds, probe_seconds, id, seed, sample_ids, ...rest } = options;
    const { parameters, timeout_seconds, traceparent, ...ofReaders } = rest;
    const own = {
      ...metadataOf({ parameters, timeout_seconds, traceparent }),
      ...(sample_ids && { sample_ids: JSON.stringify(sample_ids) }),
    };
    const metadata = { ...own, ...(id !== undefined && { id }), ...(seed !== undefined && { seed: `${seed}` }) };
    const query = Object.keys(ofReaders).length > 0 ? ofReaders : undefined;
    const send = (frame: Frame) =>
      this.#channels.run(pathOf(name), frame, { signal, retry_seconds, probe_seconds, query });
    if (!isBare(inputs)) return send(await this.#channels.frameOf(inputs, metadata));

    const known = this.#inputNames.get(name);
    const frame = await this.#channels.frameOf({ [known ?? 'input']: inputs }, metadata);
    if (known === undefined) return send(renamed(frame, await this.#onlyInput(name, options)));
    try {
      return await send(frame);
    } catch (error) {
      if ((error as HeadraceError).code !== 'invalid_input') throw error;
      // Someone may have replaced the pipeline.
      const current = await this.#onlyInput(name, options);
      if (current === known) throw error;
      return send(renamed(frame, current));
    }
  }

  /** From what was fed, or from the readers. */
  async #draw(name: string, options: RunOptions): Promise<Batch> {
    const { signal, retry_seconds, probe_seconds, id, seed, sample_ids, ...rest } = options;
    if (sample_ids) throw new TypeError('sample_ids go with inputs, and this call has none.');
    const { parameters, timeout_seconds, traceparent, ...ofReaders } = rest;
    const { timeout } = metadataOf({ timeout_seconds });
    // The server drops a fed batch that it has refused three times, and a retry would then give the next in its place.
    const set = Object.entries(parameters ?? {}).map(([key, value]) => [`p.${key}`, String(value)] as const);
    const call = {
      signal,
      retry_seconds: retry_seconds ?? 0,
      query: { ...ofReaders, ...Object.fromEntries(set), id, seed },
      headers: { accept: FRAME, ...(timeout && { 'headrace-timeout': timeout }), ...(traceparent && { traceparent }) },
    };
    const response = await this.#servers.request('POST', pathOf(name, 'run'), call, false);
    return new Batch(new Uint8Array(await this.#servers.bodyOf(response, FRAME, signal)));
  }

  #map(name: string, source: Iterable<Inputs> | AsyncIterable<Inputs>, options: MapOptions & StreamOptions) {
    return map(this.#channels, pathOf(name), source, options, (call) => this.#onlyInput(name, call, true));
  }

  async #onlyInput(name: string, { signal, retry_seconds }: CallOptions, outlastsOutage = false): Promise<string> {
    const get = (url: string) => this.#servers.send(url, 'GET', pathOf(name), { signal });
    const response = await this.#servers.persist(get, { signal, retry_seconds }, { outlastsOutage });
    const names = (await this.#parse<api.Pipeline>(response, signal)).inputs.map((input) => input.name);
    const [only] = names;
    if (only === undefined || names.length > 1) {
      const remedy = only ? `the inputs ${names.join(', ')}. Give each by its name` : 'no inputs. Give none';
      throw new HeadraceError({ code: 'invalid_input', detail: `Pipeline "${name}" has ${remedy}.` });
    }
    this.#inputNames.set(name, only);
    return only;
  }

  async #json<T>(method: string, path: string, options: RequestOptions = {}, repeatable = true): Promise<T> {
    return this.#parse(await this.#servers.request(method, path, options, repeatable), options.signal);
  }

  async #parse<T>(response: Response, signal: AbortSignal | undefined): Promise<T> {
    return JSON.parse(new TextDecoder().decode(await this.#servers.bodyOf(response, 'application/json', signal))) as T;
  }
}
