import type { Spec } from '../support/spec.js';
import type { Connection } from './connection.js';
import { connectSlots } from './slots.js';
import { connectWebSocket } from './websocket.js';

export type RemoteTransport = 'websocket' | `shm${'' | '-ipc'}${'' | '-copy'}`;

/** `inFlight` is the most calls that will be under way at once. */
type Connect = (origin: string, spec: Spec, inFlight: number) => Promise<Connection>;

/** The ways to a server, by the names that the benchmark prints. */
export const REMOTE_TRANSPORTS: Record<RemoteTransport, Connect> = {
  websocket: connectWebSocket,
  shm: connectSlots({ outputs: 'shared', copies: false }),
  'shm-copy': connectSlots({ outputs: 'shared', copies: true }),
  'shm-ipc': connectSlots({ outputs: 'cuda', copies: false }),
  'shm-ipc-copy': connectSlots({ outputs: 'cuda', copies: true }),
};
