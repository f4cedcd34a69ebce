import { connect } from '../connect.js';
import type { Context } from '../context.js';
import { table } from '../layout.js';
import type { Outcome } from '../terminal.js';

const namesOf = (items: { name: string }[]) => items.map(({ name }) => name).join(', ') || '-';

export async function list(context: Context): Promise<Outcome> {
  const document = await (await connect(context)).list();
  for (const { name, reason } of document.unloaded ?? []) context.terminal.warn(`${name} did not load: ${reason}`);
  const rows = document.pipelines.map(({ name, state, plan, batch_size, inputs, outputs }) => [
    ...[name, state, plan.device, batch_size],
    ...[inputs, outputs].map(namesOf),
  ]);
  if (rows.length === 0) return { document, lines: ['There are no pipelines. "headrace apply FILE" stores one.'] };
  return { document, lines: table(['NAME', 'STATE', 'DEVICE', 'BATCH', 'INPUTS', 'OUTPUTS'], rows) };
}
