import { connect } from '../connect.js';
import type { Context } from '../context.js';
import { FaultList } from '../fault-list.js';
import type { Outcome } from '../terminal.js';

export async function destroy(context: Context, names: string[]): Promise<Outcome> {
  const client = await connect(context);
  return new FaultList(context.terminal).each([...new Set(names)], async (name) => {
    await client.delete(name);
    context.terminal.print(`${name} deleted`);
    return { name, result: 'deleted' };
  });
}
