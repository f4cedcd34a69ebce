import type { Client, Pipeline } from '#client';
import { quote } from '../../errors/wording.js';
import { differencesBetween } from '../../spec/differences.js';
import { connect, type Context } from '../context.js';
import { Failure } from '../failure.js';
import { table } from '../layout.js';
import type { Outcome } from '../terminal.js';

export async function revisions(context: Context, name: string): Promise<Outcome> {
  const document = await (await connect(context)).revisions(name);
  const rows = document.revisions.map(({ revision, created, current }) => [revision, created, current ? 'yes' : '-']);
  return { document, lines: table(['REVISION', 'CREATED', 'CURRENT'], rows) };
}

/** As in git, the start of a hash will do. */
export async function revisionLike(client: Client, name: string, start: string): Promise<string> {
  const { revisions } = await client.revisions(name);
  const [first, ...others] = revisions.filter(({ revision }) => start !== '' && revision.startsWith(start));
  if (first && others.length === 0) return first.revision;
  const cause = `${first ? 'Several revisions' : 'No revisions'} of ${quote(name)} begin with ${quote(start)}`;
  throw new Failure('revision_not_found', `${cause}. "headrace revisions ${name}" lists them.`);
}

export async function promote(context: Context, name: string, start: string): Promise<Outcome> {
  const client = await connect(context);
  const { revision } = await client.promote(name, await revisionLike(client, name, start));
  return { document: { name, revision }, lines: [`${name} is now at ${revision}`] };
}

async function pipelineAt(client: Client, name: string, start: string | undefined): Promise<Pipeline> {
  return client.get(start === undefined ? name : `${name}@${await revisionLike(client, name, start)}`);
}

/** With one revision, what promoting it would change. */
export async function diff(
  context: Context,
  name: string,
  first: string,
  second: string | undefined,
): Promise<Outcome> {
  const client = await connect(context);
  const [from, to] = second === undefined ? [undefined, first] : [first, second];
  const found = differencesBetween(await pipelineAt(client, name, from), await pipelineAt(client, name, to));
  const lines = found.flatMap(({ path, from, to }) => [
    ...(from === undefined ? [] : [`- ${path}: ${JSON.stringify(from)}`]),
    ...(to === undefined ? [] : [`+ ${path}: ${JSON.stringify(to)}`]),
  ]);
  return { document: { differences: found }, lines: lines.length > 0 ? lines : ['The specs are the same.'] };
}
