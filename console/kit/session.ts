import { createContext } from 'preact';
import { useContext, useMemo, useState } from 'preact/hooks';
import { Client } from '#client';

/** Where the server is, with any prefix that a proxy has put before it. */
export const BASE = location.origin + location.pathname.replace(/\/+$/, '');
const KEY = `headrace token ${BASE}`;

export const clientWith = (token: string) => new Client(BASE, { token, retry_seconds: 0 });

export interface Session {
  client: Client;
  hasToken: boolean;
  /** The server has answered 401 to this token, or to none. */
  isRefused: boolean;
  refuse: () => void;
  /** An empty one forgets it. */
  setToken: (token: string) => void;
}

/** A browser may be set to refuse storage. The token then lasts until a reload. */
function withStorage<T>(use: (storage: Storage) => T): T | undefined {
  try {
    return use(sessionStorage);
  } catch {
    return undefined;
  }
}

export function useNewSession(): Session {
  const [state, setState] = useState({ token: withStorage((storage) => storage.getItem(KEY)) ?? '', isRefused: false });
  return useMemo(
    () => ({
      client: clientWith(state.token),
      hasToken: state.token !== '',
      isRefused: state.isRefused,
      refuse: () => setState((now) => (now === state && !now.isRefused ? { ...now, isRefused: true } : now)),
      setToken: (token) => {
        withStorage((storage) => (token ? storage.setItem(KEY, token) : storage.removeItem(KEY)));
        setState({ token, isRefused: false });
      },
    }),
    [state],
  );
}

export const SessionContext = createContext<Session | undefined>(undefined);
export const useSession = () => useContext(SessionContext) as Session;
