import type { ComponentChildren } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { useSession } from './session.js';

export function TokenForm({ title, children }: { title: string; children: ComponentChildren }) {
  const { setToken } = useSession();
  const field = useRef<HTMLInputElement>(null);
  useEffect(() => field.current?.focus(), []);
  const submit = (event: Event) => {
    event.preventDefault();
    setToken(field.current?.value.trim() ?? '');
  };
  // The field has no name, so no form could put it in a URL.
  return (
    <form class="card gate" onSubmit={submit}>
      <h1>{title}</h1>
      {children}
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
        <button class="primary">Continue</button>
      </div>
      <small>It is kept for this tab only.</small>
    </form>
  );
}
