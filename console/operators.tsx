import type { Operator } from '#client';
import { inlineJson, rangeOf } from './kit/format.js';
import { useLoad } from './kit/load.js';
import { Card, type Column, Pending, Table, withCode } from './kit/parts.js';
import { useTitle } from './kit/route.js';

type Argument = Operator['args'][number];

function formOf({ type, values, list, per_sample, ...limits }: Argument): string {
  const form = values?.length ? values.map(({ name }) => name).join(', ') : `${type} ${rangeOf(limits)}`.trim();
  return `${form}${list ? ', or a list' : ''}${per_sample ? '; per sample' : ''}`;
}

const OPERATOR_COLUMNS: Column<Operator>[] = [
  { name: 'Operator', cell: ({ name }) => <a href={`#/operators/${name}`}>{name}</a> },
  { name: 'Does', kind: 'grow', cell: ({ doc }) => withCode(doc.replace(/\. .*/s, '.')) },
];

const ARGUMENT_COLUMNS: Column<Argument>[] = [
  { name: 'Argument', cell: ({ name }) => <code>{name}</code> },
  { name: 'Takes', cell: formOf },
  {
    name: 'Default',
    cell: (argument) => (argument.required ? 'required' : 'default' in argument ? inlineJson(argument.default) : ''),
  },
  { name: 'Meaning', kind: 'grow', cell: ({ doc }) => withCode(doc) },
];

/** The operator of this name with its arguments, or else the list of all. */
export function OperatorsPage({ name }: { name?: string }) {
  const loaded = useLoad((client, call) => client.operators(call), []);
  const operator = loaded.data?.operators.find((each) => each.name === name);
  useTitle(operator?.name ?? 'Operators');
  if (!loaded.data) return <Pending {...loaded} />;
  if (!operator) {
    return (
      <Card title="Operators">
        <Table columns={OPERATOR_COLUMNS} rows={loaded.data.operators} />
      </Card>
    );
  }
  return (
    <Card title={operator.name} aside={<small>{operator.devices.join(', ')}</small>}>
      <p class="about">{withCode(operator.doc)}</p>
      <Table columns={ARGUMENT_COLUMNS} rows={operator.args.filter(({ support }) => support === 'supported')} />
    </Card>
  );
}
