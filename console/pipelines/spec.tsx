import { useState } from 'preact/hooks';
import type { Pipeline } from '#client';
import { inlineJson } from '../kit/format.js';
import { Card } from '../kit/parts.js';

const LINE = 100;
const TOKENS = /("(?:[^"\\]|\\.)*":?|-?\d[\d.e+-]*|true|false)/;

export function specOf({ revision, state, inputs, plan, ...spec }: Pipeline) {
  return spec;
}

/** JSON, with whatever fits on a line kept to one. */
function laidOut(value: unknown, indent = ''): string {
  const inline = inlineJson(value);
  if (typeof value !== 'object' || value === null || indent.length + inline.length <= LINE) return inline;
  const isList = Array.isArray(value);
  if (isList && value.every((item) => typeof item === 'number')) return inline;
  const inner = `${indent}  `;
  const lines = Object.entries(value).map(
    ([key, item]) => inner + (isList ? '' : `${JSON.stringify(key)}: `) + laidOut(item, inner),
  );
  return `${isList ? '[' : '{'}\n${lines.join(',\n')}\n${indent}${isList ? ']' : '}'}`;
}

const kindOf = (token: string) => (token.endsWith(':') ? 'key' : token.startsWith('"') ? 'text' : 'literal');

export function SpecTab({ pipeline }: { pipeline: Pipeline }) {
  const text = laidOut(specOf(pipeline));
  const [copied, setCopied] = useState<string>();
  const copy = () =>
    navigator.clipboard.writeText(`${text}\n`).then(
      () => setCopied(text),
      () => setCopied(undefined),
    );
  const button = <button onClick={() => void copy()}>{copied === text ? 'Copied' : 'Copy'}</button>;
  return (
    // Only a secure page has a clipboard.
    <Card title="The spec as stored" aside={isSecureContext && button}>
      <pre class="spec" tabIndex={0}>
        {text.split('\n').map((line) => (
          <div>
            {line.split(TOKENS).map((part, index) => (index % 2 ? <span class={kindOf(part)}>{part}</span> : part))}
          </div>
        ))}
      </pre>
    </Card>
  );
}
