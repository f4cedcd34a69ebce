import type { Host, Terminal } from './terminal.js';

export interface Context {
  host: Host;
  terminal: Terminal;
  /** The server, if the user has named one. */
  url?: string;
  token?: string;
  buildEngine(): Promise<void>;
}
