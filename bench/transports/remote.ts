import type { Spec } from '../support/spec.js';
import type { Connection } from './connection.js';
import { connectWebSocket } from './websocket.js';

/** The ways to a server, by the names that the benchmark prints. */
export const REMOTE_TRANSPORTS = {
  websocket: connectWebSocket,
} satisfies Record<string, (origin: string, spec: Spec) => Promise<Connection>>;

export type RemoteTransport = keyof typeof REMOTE_TRANSPORTS;
