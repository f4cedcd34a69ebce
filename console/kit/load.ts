import { useEffect, useState } from 'preact/hooks';
import { type Client, HeadraceError } from '#client';
import { useSession } from './session.js';

/** A poll that takes longer counts as unanswered. */
const POLL_TIMEOUT_MS = 10_000;
const TIMED_OUT = new HeadraceError({ code: 'unreachable', detail: 'No response came in time.' });
const PROBE_MS = 1000;

export interface Loaded<T> {
  /** The latest that came. It stays through an error, and while the next is on its way. */
  data?: T;
  error?: HeadraceError;
  isLoading: boolean;
}

function toError(error: unknown): HeadraceError {
  if (error instanceof HeadraceError) return error;
  const detail = error instanceof Error ? error.message : String(error);
  return new HeadraceError({ code: 'bad_request', title: 'The request could not be made', detail });
}

/** Whether the server, rather than the thing asked for, is what is missing. The page's banner covers these. */
export const isAway = ({ code, status = 0 }: HeadraceError) =>
  code === 'unreachable' || code === 'shutting_down' || (code === 'bad_response' && status >= 502);

/** If the error is that the server was away, this calls `onBack` once it is ready again. */
function useComeback(error: HeadraceError | undefined, onBack: () => void): void {
  const { client } = useSession();
  useEffect(() => {
    if (!error || !isAway(error)) return;
    const ended = new AbortController();
    const probe = async () => {
      const isBack = !document.hidden && (await client.ready({ signal: ended.signal }).catch(() => false));
      if (ended.signal.aborted) return;
      if (isBack) onBack();
      else timer = setTimeout(() => void probe(), PROBE_MS);
    };
    let timer = setTimeout(() => void probe(), PROBE_MS);
    return () => {
      ended.abort();
      clearTimeout(timer);
    };
  }, [error]);
}

/**
 * Loads whenever `inputs` change, and with `everyMs` again after each response. A hidden tab asks for nothing, and
 * catches up when it is shown. What failed while the server was away is loaded again when it is back.
 */
export function useLoad<T>(
  load: (client: Client, call: { signal: AbortSignal }) => Promise<T>,
  inputs: unknown[],
  everyMs?: number,
): Loaded<T> {
  const session = useSession();
  const [state, setState] = useState<Loaded<T> & { failuresInARow: number }>({ isLoading: true, failuresInARow: 0 });
  const [comebacks, setComebacks] = useState(0);
  // An upload that a proxy always cuts off looks like an outage too, and must not be sent for ever.
  useComeback(everyMs || state.failuresInARow > 2 ? undefined : state.error, () => setComebacks(comebacks + 1));
  useEffect(() => setState((before) => ({ ...before, failuresInARow: 0 })), inputs);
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
      else {
        setState((before) => {
          const failuresInARow = outcome.error ? before.failuresInARow + 1 : 0;
          return { ...before, ...outcome, isLoading: false, failuresInARow };
        });
      }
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
  }, [session, everyMs, comebacks, ...inputs]);
  return state;
}

/** For what a button does. It is never repeated unasked, but an error about an outage goes when the outage does. */
export function useAction<T>(): Loaded<T> & { run: (act: (client: Client) => Promise<T>) => void } {
  const { client } = useSession();
  const [state, setState] = useState<Loaded<T>>({ isLoading: false });
  useComeback(state.error, () => setState({ isLoading: false }));
  const run = (act: (client: Client) => Promise<T>) => {
    if (state.isLoading) return;
    setState({ isLoading: true });
    act(client).then(
      (data) => setState({ data, isLoading: false }),
      (error: unknown) => setState({ error: toError(error), isLoading: false }),
    );
  };
  return { ...state, run };
}
