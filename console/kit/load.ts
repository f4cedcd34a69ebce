import { useEffect, useState } from 'preact/hooks';
import { type Client, HeadraceError } from '#client';
import { useSession } from './session.js';

/** A poll that takes longer counts as unanswered. */
const POLL_TIMEOUT_MS = 10_000;
const TIMED_OUT = new HeadraceError({ code: 'unreachable', detail: 'No answer came in time.' });

export interface Loaded<T> {
  /** The latest that came. It stays through an error, and while the next is on its way. */
  data?: T;
  error?: HeadraceError;
  isLoading: boolean;
}

export function toError(error: unknown): HeadraceError {
  if (error instanceof HeadraceError) return error;
  return new HeadraceError({ code: 'bad_request', detail: error instanceof Error ? error.message : String(error) });
}

/** Whether the server, rather than the thing asked for, is what is missing. The page's banner covers these. */
export const isAway = ({ code, status = 0 }: HeadraceError) =>
  code === 'unreachable' || code === 'shutting_down' || (code === 'bad_response' && status >= 502);

/**
 * Loads whenever `inputs` change, and with `everyMs` again after each answer. A hidden tab asks for nothing, and
 * catches up when it is shown.
 */
export function useLoad<T>(
  load: (client: Client, call: { signal: AbortSignal }) => Promise<T>,
  inputs: unknown[],
  everyMs?: number,
): Loaded<T> {
  const session = useSession();
  const [state, setState] = useState<Loaded<T>>({ isLoading: true });
  useEffect(() => {
    let timer: number | undefined;
    let underWay: AbortController | undefined;
    let isOver = false;

    const ask = async () => {
      if (underWay || (everyMs && document.hidden)) return;
      clearTimeout(timer);
      const call = (underWay = new AbortController());
      if (everyMs) timer = setTimeout(() => call.abort(TIMED_OUT), POLL_TIMEOUT_MS);
      const outcome = await load(session.client, { signal: call.signal }).then(
        (data) => ({ data, error: undefined }),
        (error: unknown) => ({ error: toError(error) }),
      );
      if (isOver) return;
      underWay = undefined;
      clearTimeout(timer);
      if (outcome.error?.code === 'unauthorized') session.refuse();
      else setState((before) => ({ ...before, ...outcome, isLoading: false }));
      if (everyMs) timer = setTimeout(askAgain, everyMs);
    };
    const askAgain = () => void ask();

    setState((before) => ({ ...before, isLoading: true }));
    askAgain();
    if (everyMs) document.addEventListener('visibilitychange', askAgain);
    return () => {
      isOver = true;
      underWay?.abort();
      clearTimeout(timer);
      document.removeEventListener('visibilitychange', askAgain);
    };
  }, [session, everyMs, ...inputs]);
  return state;
}
