import { useState } from 'preact/hooks';
import type { Pipeline } from '#client';
import { Code, CopyButton } from '../kit/code.js';
import { inlineJson, rangeOf } from '../kit/format.js';
import { Card, type Column, Table } from '../kit/parts.js';
import { BASE, useSession } from '../kit/session.js';
import { liveInputOf, readerOf } from '../kit/spec.js';
import { SNIPPETS } from './snippets.js';

type Language = keyof typeof SNIPPETS;
type Parameter = [name: string, rule: NonNullable<Pipeline['parameters']>[string]];

const PARAMETER_COLUMNS: Column<Parameter>[] = [
  { name: 'Parameter', cell: ([name]) => <code>{name}</code> },
  { name: 'Default', cell: ([, rule]) => inlineJson(rule.default) },
  { name: 'Range', cell: ([, rule]) => rangeOf(rule) },
  { name: 'Meaning', kind: 'grow', cell: ([, { description }]) => description },
];

export function Usage({ pipeline }: { pipeline: Pipeline }) {
  const streams = readerOf(pipeline) ?? liveInputOf(pipeline);
  const [language, setLanguage] = useState<Language>(streams ? 'Python' : 'curl');
  const text = SNIPPETS[language](pipeline, { url: BASE, needsToken: useSession().hasToken });
  const parameters = Object.entries(pipeline.parameters ?? {});
  const controls = (
    <div class="row">
      <div class="segments" role="group" aria-label="Language">
        {(Object.keys(SNIPPETS) as Language[]).map((each) => (
          <button aria-pressed={each === language} onClick={() => setLanguage(each)}>
            {each}
          </button>
        ))}
      </div>
      <CopyButton text={text} />
    </div>
  );
  return (
    <Card title="How to call it" aside={controls}>
      <Code text={text} />
      {parameters.length > 0 && <Table columns={PARAMETER_COLUMNS} rows={parameters} />}
    </Card>
  );
}
