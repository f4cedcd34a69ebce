/** What differs between Node and a browser. `#platform` is the one or the other. */
export interface Platform {
  /** What to check when a server does not answer. */
  unreachableHint: string;
  defaults(): { url: string; token?: string | undefined };
  /** A heavy one carries megabytes a call. */
  openSocket(url: string, token: string | undefined, events: SocketEvents, isHeavy: boolean): Socket;
  /** Memory that a heavy socket sends without a copy. */
  allocate(length: number): ArrayBufferLike;
  /** Into memory from `allocate`, or any other. */
  copy(from: Uint8Array, to: Uint8Array, offset: number): void;
  /** A timer that does not keep a program running. */
  setIdleTimer(work: () => void, milliseconds: number): ReturnType<typeof setTimeout>;
}

export interface SocketEvents {
  open(): void;
  message(data: ArrayBuffer | string): void;
  /** Comes once, also for a socket that never opened. */
  close(code: number, reason: string): void;
}

export interface Socket {
  send(data: Uint8Array | string): void;
  /** Pings, and tells whether any byte has come since the last ping. A browser can do neither, and says yes. */
  ping(): boolean;
  /** Whether it keeps the program running, as it does at first. */
  hold(isNeeded: boolean): void;
  /** Bytes that have been sent, and wait in this program. */
  unsentBytes?(): number;
  /** Stops reading, or goes on. A browser cannot. */
  pause?(isPaused: boolean): void;
  /** Does not wait for the other side. */
  drop(): void;
}

export const DEFAULT_URL = 'http://127.0.0.1:8000';
