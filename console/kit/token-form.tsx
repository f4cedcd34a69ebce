import type { ComponentChildren } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import type { Client } from '#client';
import { useAction } from './load.js';
import { Failure, Notice } from './parts.js';
import { clientWith, useSession } from './session.js';

const REFUSALS = new Map([
  ['unauthorized', 'The server does not know that token.'],
  ['forbidden', 'That token does not open this view.'],
]);

interface Props {
  title: string;
  /** A request that the token must be good for. Until it is, the tab keeps the token that it has. */
  check: (client: Client) => Promise<unknown>;
  children: ComponentChildren;
}

export function TokenForm({ title, check, children }: Props) {
  const { setToken } = useSession();
  const field = useRef<HTMLInputElement>(null);
  const { run, error, isLoading } = useAction();
  useEffect(() => {
    field.current?.focus();
    field.current?.select();
  }, [error]);
  const submit = (event: Event) => {
    event.preventDefault();
    const token = field.current?.value.trim() ?? '';
    run(() => check(clientWith(token)).then(() => setToken(token)));
  };
  const refusal = REFUSALS.get(error?.code ?? '');
  // The field has no name, so no form could put it in a URL.
  return (
    <form class="card gate" onSubmit={submit}>
      <h1>{title}</h1>
      {children}
      {refusal ? <Notice tone="bad" title={refusal} /> : error && <Failure error={error} />}
      <div class="row">
        <input
          ref={field}
          type="password"
          aria-label="Token"
          placeholder="Token"
          autocomplete="off"
          required
          pattern=" *[!-~]+ *"
          title="Printable ASCII, without spaces"
        />
        <button class="primary" aria-busy={isLoading}>
          Continue
        </button>
      </div>
      <small>It is kept for this tab only.</small>
    </form>
  );
}
