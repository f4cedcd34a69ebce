import { platform } from '#platform';
import { errorOfResponse, HeadraceError, unreachable } from '../errors.js';
import type { Frame } from '../inputs.js';
import type { Socket } from '../platform/platform.js';
import type { CallOptions, Servers } from '../servers.js';

export interface ConnectionOptions extends CallOptions {
  /** Gets each failed batch in its turn, and the loop goes on. Without it, the loop throws. */
  on_failure?: (error: HeadraceError) => void | Promise<void>;
  /** After this much silence the server is probed, and it has as long again to answer. 10 by default. */
  probe_seconds?: number;
}

export type Message = Frame | HeadraceError | 'end';

/** The server would close again for the same reason. */
const FINAL_CLOSES: Partial<Record<number, HeadraceError['code']>> = { 1008: 'invalid_message', 1009: 'too_large' };
const UPGRADE_REQUIRED = 426;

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
  /** Without the server's words for it, the socket never opened. */
  #unexplained = false;

  constructor(
    private readonly servers: Servers,
    private readonly path: string,
    private readonly options: ConnectionOptions,
  ) {
    options.signal?.throwIfAborted();
    this.url = servers.url;
    this.#silenceMs = (options.probe_seconds ?? 10) * 1000;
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
        this.#unexplained = this.#state === 'opening';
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
        const refusal = this.#unexplained ? await this.#probe(this.path) : undefined;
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

  /** Resolves when something has happened, or after a silence, which starts a check. */
  async #news(): Promise<void> {
    let waiting = true;
    let timer: ReturnType<typeof setTimeout>;
    const check = async () => {
      const fault = this.#state === 'opening' ? unreachable(this.url, 'timed out') : await this.#probe('/healthz');
      if (!waiting) return;
      if (fault?.code === 'unreachable' || fault?.code === 'unhealthy') return this.#end(fault);
      // The server is there, but it may be a new one. The bytes of a dead connection draw a reset.
      this.#socket.ping();
      watch();
    };
    const watch = () => (timer = setTimeout(() => void check(), this.#silenceMs));
    await new Promise<void>((resolve) => {
      this.#wake = resolve;
      watch();
    });
    waiting = false;
    clearTimeout(timer!);
  }

  async #probe(path: string): Promise<HeadraceError | undefined> {
    const limit = new AbortController();
    const stop = () => limit.abort('timed out');
    const timer = setTimeout(stop, this.#silenceMs);
    this.#dropped.signal.addEventListener('abort', stop);
    try {
      const response = await this.servers.fetch(this.url, 'GET', path, { signal: limit.signal });
      return response.ok ? undefined : await errorOfResponse(response);
    } catch (error) {
      return error instanceof HeadraceError ? error : unreachable(this.url, error);
    } finally {
      clearTimeout(timer);
      this.#dropped.signal.removeEventListener('abort', stop);
      stop();
    }
  }
}
