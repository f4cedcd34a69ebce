import { platform } from '#platform';
import { errorOfResponse, HeadraceError, unreachable } from '../errors.js';
import type { Frame } from '../inputs.js';
import type { Socket } from '../platform/platform.js';
import type { CallOptions, Servers } from '../servers.js';

export interface ConnectionOptions extends CallOptions {
  /** After this much silence the server is probed, and it has as long again to answer. 10 by default. */
  probe_seconds?: number;
}

export type Message = Frame | HeadraceError | 'end';

/** The server would close again for the same reason. */
const FINAL_CLOSES: Partial<Record<number, HeadraceError['code']>> = { 1008: 'invalid_message', 1009: 'too_large' };
const UPGRADE_REQUIRED = 426;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export const silenceOf = (probeSeconds = 10) => Math.min(probeSeconds * 1000, LONGEST_TIMER_MS);

/** The answer to a GET, taken as an error. */
export async function probe(servers: Servers, url: string, path: string, milliseconds: number, signal: AbortSignal) {
  const limit = new AbortController();
  const stop = () => limit.abort('timed out');
  const timer = setTimeout(stop, milliseconds);
  signal.addEventListener('abort', stop);
  try {
    return await errorOfResponse(await servers.fetch(url, 'GET', path, { signal: limit.signal }));
  } catch (error) {
    return error instanceof HeadraceError ? error : unreachable(url, error);
  } finally {
    clearTimeout(timer);
    signal.removeEventListener('abort', stop);
  }
}

/** One WebSocket, whose messages wait until they are asked for. */
export class Connection {
  hasOpened = false;
  /** Whether a probe over HTTP has failed too, so that more than this connection is lost. */
  foundServerAway = false;
  readonly #socket: Socket;
  readonly #inbox: (ArrayBuffer | string)[] = [];
  readonly #outbox: (Frame | string)[] = [];
  readonly #dropped = new AbortController();
  #silenceMs: number;
  #state: 'opening' | 'open' | 'closed' = 'opening';
  #mostInInbox = Infinity;
  #wasRefused = false;
  #ending: Error | undefined;
  #wake: (() => void) | undefined;

  constructor(
    private readonly servers: Servers,
    readonly url: string,
    private readonly path: string,
    private readonly options: ConnectionOptions,
    readonly isHeavy = false,
  ) {
    options.signal?.throwIfAborted();
    this.#silenceMs = silenceOf(options.probe_seconds);
    this.#socket = platform.openSocket(
      this.url.replace(/^http/, 'ws') + path,
      servers.token,
      {
        open: () => {
          this.#state = 'open';
          this.hasOpened = true;
          for (const message of this.#outbox.splice(0)) this.send(message);
        },
        message: (data) => {
          if (this.#inbox.push(data) >= this.#mostInInbox) this.#socket.pause?.(true);
          this.#wake?.();
        },
        close: (code, reason) => {
          this.#wasRefused = this.#state === 'opening';
          this.#end(this.#errorOfClose(code, reason));
        },
      },
      isHeavy,
    );
    options.signal?.addEventListener('abort', this.drop);
  }

  get isOpen(): boolean {
    return this.#state === 'open';
  }

  /** For a stream without credit: the server is held back while this many messages wait. */
  readAtMost(messages: number): void {
    this.#mostInInbox = messages;
  }

  /** Whether a sender should wait. */
  isBackedUp(mostUnsentBytes: number): boolean {
    if (this.#state !== 'open') return this.#state === 'opening';
    return this.#inbox.length >= this.#mostInInbox || (this.#socket.unsentBytes?.() ?? 0) > mostUnsentBytes;
  }

  /** Until `wake`, it does not keep the program running. */
  rest(): void {
    this.#socket.hold(false);
  }

  wake(probeSeconds: number | undefined): void {
    this.#silenceMs = silenceOf(probeSeconds);
    this.foundServerAway = false;
    this.#socket.hold(true);
  }

  send(message: Frame | string): void {
    if (this.#state === 'opening') this.#outbox.push(message);
    else if (this.#state === 'open') this.#socket.send(message);
  }

  /** The next message. Once there will be none, it throws the reason. */
  async receive(): Promise<Message> {
    for (;;) {
      this.options.signal?.throwIfAborted();
      if (this.#inbox.length === this.#mostInInbox) this.#socket.pause?.(false);
      const data = this.#inbox.shift();
      if (data instanceof ArrayBuffer) return new Uint8Array(data);
      if (data !== undefined) {
        const { type, ...fields } = JSON.parse(data) as HeadraceError & { type: string };
        if (type === 'end') return type;
        if (type === 'error') return new HeadraceError(fields);
      } else if (this.#ending) {
        // A browser hides why an upgrade was refused, but the same URL says so over HTTP.
        const refusal = this.#wasRefused ? await this.#probe(this.path) : undefined;
        this.options.signal?.throwIfAborted();
        throw refusal && refusal.status !== UPGRADE_REQUIRED ? refusal : this.#ending;
      } else await this.#news();
    }
  }

  readonly drop = (): void => {
    this.options.signal?.removeEventListener('abort', this.drop);
    this.#dropped.abort();
    this.#end(unreachable(this.url, 'the stream was closed'));
    this.#socket.drop();
  };

  #end(reason: Error): void {
    this.#state = 'closed';
    this.#ending ??= reason;
    this.#wake?.();
  }

  #errorOfClose(code: number, reason: string): HeadraceError {
    const final = FINAL_CLOSES[code];
    if (!final) return unreachable(this.url, reason || `the stream closed with ${code}`);
    const cause = final === 'too_large' ? 'A batch is over HEADRACE_MAX_FRAME_BYTES. Send fewer samples' : reason;
    return new HeadraceError({ code: final, detail: `The server closed the stream. ${cause}.` });
  }

  /** Resolves when something has happened. Meanwhile it checks on the server after each silence. */
  async #news(): Promise<void> {
    let waiting = true;
    const check = async () => {
      const fault = await this.#faultInSilence();
      if (!waiting) return;
      if (fault) this.#end(fault);
      else timer = setTimeout(() => void check(), this.#silenceMs);
    };
    let timer = setTimeout(() => void check(), this.#silenceMs);
    await new Promise<void>((resolve) => (this.#wake = resolve));
    waiting = false;
    clearTimeout(timer);
  }

  /** A batch may take any time, so silence alone is no fault. */
  async #faultInSilence(): Promise<HeadraceError | undefined> {
    const answersPings = this.isOpen && this.#socket.ping();
    const fault = await this.#probe('/healthz');
    this.foundServerAway = fault.code === 'unreachable' || fault.code === 'unhealthy';
    if (this.foundServerAway) return fault;
    // A load balancer may answer the probe for a replica that has gone.
    return answersPings ? undefined : unreachable(this.url, 'timed out');
  }

  #probe(path: string): Promise<HeadraceError> {
    return probe(this.servers, this.url, path, this.#silenceMs, this.#dropped.signal);
  }
}
