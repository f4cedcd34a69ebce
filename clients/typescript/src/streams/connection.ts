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

/** One WebSocket, whose messages wait until they are asked for. */
export class Connection {
  readonly url: string;
  readonly #socket: Socket;
  readonly #inbox: (ArrayBuffer | string)[] = [];
  readonly #outbox: (Frame | string)[] = [];
  readonly #dropped = new AbortController();
  readonly #silenceMs: number;
  #state: 'opening' | 'open' | 'closed' = 'opening';
  #ending: Error | undefined;
  #wake: (() => void) | undefined;
  #neverOpened = false;

  constructor(
    private readonly servers: Servers,
    private readonly path: string,
    private readonly options: ConnectionOptions,
    /** A stream with inputs is not read while it is full, and so may leave a ping unanswered. */
    private readonly pongIsOwed = false,
  ) {
    options.signal?.throwIfAborted();
    this.url = servers.url;
    this.#silenceMs = Math.min((options.probe_seconds ?? 10) * 1000, LONGEST_TIMER_MS);
    this.#socket = platform.openSocket(this.url.replace(/^http/, 'ws') + path, servers.token, {
      open: () => {
        this.#state = 'open';
        for (const message of this.#outbox.splice(0)) this.send(message);
      },
      message: (data) => {
        this.#inbox.push(data);
        this.#wake?.();
      },
      close: (code, reason) => {
        this.#neverOpened = this.#state === 'opening';
        this.#end(this.#errorOfClose(code, reason));
      },
    });
    options.signal?.addEventListener('abort', this.drop);
  }

  send(message: Frame | string): void {
    if (this.#state === 'opening') this.#outbox.push(message);
    else if (this.#state === 'open') this.#socket.send(message);
  }

  /** The next message. Once there will be none, it throws the reason. */
  async receive(): Promise<Message> {
    for (;;) {
      this.options.signal?.throwIfAborted();
      const data = this.#inbox.shift();
      if (data instanceof ArrayBuffer) return new Uint8Array(data);
      if (data !== undefined) {
        const { type, ...fields } = JSON.parse(data) as HeadraceError & { type: string };
        if (type === 'end') return type;
        if (type === 'error') return new HeadraceError(fields);
      } else if (this.#ending) {
        // A browser hides why an upgrade was refused, but the same URL says so over HTTP.
        const refusal = this.#neverOpened ? await this.#probe(this.path) : undefined;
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
    // Where a pong is not owed, a ping still draws a reset from a host that has restarted.
    if (this.#state !== 'open' || (!this.#socket.ping() && this.pongIsOwed)) return unreachable(this.url, 'timed out');
    const fault = await this.#probe('/healthz');
    return fault.code === 'unreachable' || fault.code === 'unhealthy' ? fault : undefined;
  }

  /** The answer to a GET, taken as an error. */
  async #probe(path: string): Promise<HeadraceError> {
    const limit = new AbortController();
    const stop = () => limit.abort('timed out');
    const timer = setTimeout(stop, this.#silenceMs);
    this.#dropped.signal.addEventListener('abort', stop);
    try {
      return await errorOfResponse(await this.servers.fetch(this.url, 'GET', path, { signal: limit.signal }));
    } catch (error) {
      return error instanceof HeadraceError ? error : unreachable(this.url, error);
    } finally {
      clearTimeout(timer);
      this.#dropped.signal.removeEventListener('abort', stop);
    }
  }
}
