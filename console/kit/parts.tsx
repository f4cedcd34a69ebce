import type { ComponentChildren as Children } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { HeadraceError } from '#client';
import { inWords } from './format.js';
import { isAway, type Loaded } from './load.js';

export type Tone = 'plain' | 'good' | 'warn' | 'bad' | 'info';

export const Badge = ({ tone = 'plain', children }: { tone?: Tone; children: Children }) => (
  <span class={`badge ${tone}`}>{children}</span>
);

export const Device = ({ name }: { name: string }) => (
  <span class={`badge device ${name.slice(0, 3)}`}>{name.toUpperCase()}</span>
);

export const Card = (props: { title: string; aside?: Children; children: Children }) => (
  <section class="card" aria-label={props.title}>
    <header>
      <h2>{props.title}</h2>
      {props.aside}
    </header>
    {props.children}
  </section>
);

export const Notice = ({ tone, title, children }: { tone: Tone; title: string; children?: Children }) => (
  <div class={`notice ${tone}`} role={tone === 'bad' ? 'alert' : undefined}>
    <strong>{title}</strong>
    {children && <div>{children}</div>}
  </div>
);

export const Tile = ({ label, value, note }: { label: string; value: string; note: string }) => (
  <div class="tile" role="group" aria-label={label}>
    <span>{label}</span>
    <b>{value}</b>
    <small>{note}</small>
  </div>
);

/** Shares of a whole, end to end. The second is paler. */
export const Meter = ({ shares }: { shares: number[] }) => (
  <span class="meter" aria-hidden="true">
    {shares.map((share) => (
      <i style={{ width: `${share * 100}%` }} />
    ))}
  </span>
);

export const Failure = ({ error }: { error: HeadraceError }) =>
  isAway(error) ? (
    <Notice tone="bad" title="No response came">
      The server is away, or the connection to it broke.
    </Notice>
  ) : (
    <Notice tone="bad" title={error.title ?? inWords(error.code)}>
      {error.detail}
    </Notice>
  );

/** Why a view is missing or behind, if it is. */
export function Pending({ data, error }: Loaded<unknown>) {
  if (error && !isAway(error)) return <Failure error={error} />;
  return data ? null : <p class="empty">Waiting for the server…</p>;
}

/** Operators' docs mark code with backticks. */
export const withCode = (text: string) =>
  text.split('`').map((part, index) => (index % 2 ? <code>{part}</code> : part));

export interface Column<Row> {
  name: string;
  cell: (row: Row) => Children;
  /** Among `number`, `grow`, and `optional` for one that a narrow screen leaves out. */
  kind?: string;
}

export function Table<Row>({
  columns,
  rows,
  keyOf,
}: {
  columns: Column<Row>[];
  rows: Row[];
  keyOf?: (row: Row) => string;
}) {
  return (
    <div class="scrolls">
      <table>
        <thead>
          <tr>
            {columns.map(({ name, kind }) => (
              <th class={kind}>{name}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={keyOf?.(row)}>
              {columns.map(({ cell, kind }) => (
                <td class={kind}>{cell(row)}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

export function useWidth() {
  const ref = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(0);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => setWidth(Math.floor(entry?.contentRect.width ?? 0)));
    if (ref.current) observer.observe(ref.current);
    return () => observer.disconnect();
  }, []);
  return [ref, width] as const;
}
