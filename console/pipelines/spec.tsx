import type { Pipeline } from '#client';
import { specOf } from '../../src/spec/differences.js';
import { Code, CopyButton } from '../kit/code.js';
import { inlineJson } from '../kit/format.js';
import { Card } from '../kit/parts.js';

const LINE = 100;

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

export function SpecTab({ pipeline }: { pipeline: Pipeline }) {
  const text = laidOut(specOf(pipeline));
  return (
    <Card title="The spec as stored" aside={<CopyButton text={text} />}>
      <Code text={text} isJson />
    </Card>
  );
}
