/** What differs between Node and a browser. `#platform` is the one or the other. */
export interface Platform {
  /** What to check when a server does not answer. */
  unreachableHint: string;
  defaults(): { url: string; token?: string | undefined };
  openSocket(url: string, token: string | undefined, events: SocketEvents): Socket;
}

export interface SocketEvents {
  open(): void;
  message(data: ArrayBuffer | string): void;
  /** Comes once, also for a socket that never opened. */
  close(code: number, reason: string): void;
}

export interface Socket {
  send(data: Uint8Array<ArrayBuffer> | string): void;
  /** Pings, and tells whether any byte has come since the last ping. A browser can do neither, and says yes. */
  ping(): boolean;
  /** Does not wait for the other side. */
  drop(): void;
}

export const DEFAULT_URL = 'http://127.0.0.1:8000';
