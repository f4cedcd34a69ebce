import type { Client } from '#client';
import { quote } from '../../wording.js';
import { connect } from '../connect.js';
import type { Context } from '../context.js';
import { Failure, faultOf, usageError } from '../failure.js';
import { FaultList } from '../fault-list.js';
import { type ImportOptions, located, sendSpec } from '../specs/send.js';
import { isName, readSpecs, specFilesAt, type SpecSource } from '../specs/source.js';
import type { Outcome } from '../terminal.js';

interface Options extends ImportOptions {
  name?: string;
  dryRun?: boolean;
}

function renamed(source: SpecSource, name: string): SpecSource {
  const { body } = source;
  return { ...source, name, body: body instanceof Uint8Array ? body : { ...body, name: undefined } };
}

async function storedEtag(client: Client, name: string): Promise<string | null> {
  try {
    const response = await client.request('GET', `/v1/pipelines/${name}`);
    await response.arrayBuffer();
    return response.headers.get('etag');
  } catch (error) {
    // It is stored, but does not load.
    if (faultOf(error).code === 'pipeline_not_found') return null;
    throw error;
  }
}

/** A spec that is stored already is not put again, which would start its statistics and its default stream over. */
async function store(client: Client, source: SpecSource, options: Options): Promise<string> {
  const { pipeline, etag, isNew } = await sendSpec(client, source, { ...options, dryRun: true });
  const isSame = !isNew && etag !== null && etag === (await storedEtag(client, pipeline.name));
  if (!options.dryRun)
    await (isSame ? located(source, client.build(pipeline.name)) : sendSpec(client, source, options));
  return isSame ? 'unchanged' : isNew ? 'created' : 'replaced';
}

export async function apply(context: Context, paths: string[], options: Options): Promise<Outcome> {
  const { host, terminal } = context;
  if (options.name !== undefined && !isName(options.name)) {
    throw usageError(`--name takes up to 63 lower-case letters, digits and inner hyphens, not ${quote(options.name)}.`);
  }
  const faults = new FaultList(terminal);
  const sources: SpecSource[] = [];
  for (const path of paths) {
    for (const file of (await faults.attempt(() => specFilesAt(path))) ?? []) {
      sources.push(...((await faults.attempt(() => readSpecs(file, host))) ?? []));
    }
  }
  if (options.name !== undefined && sources.length > 1)
    throw usageError('--name is for one spec, and these are several.');

  let client: Client | undefined;
  const files = new Map<string, string>();
  return faults.each(sources, async (given) => {
    const source = options.name === undefined ? given : renamed(given, options.name);
    const { name, file } = source;
    const refuse = (detail: string) => new Failure('invalid_spec', detail, source.placeOf('/name'));
    if (name === undefined) throw refuse('It needs a name of lower-case letters, digits and hyphens. Give --name.');
    if (files.has(name)) throw refuse(`A spec in ${files.get(name)} is also named ${quote(name)}. Rename one.`);
    files.set(name, file);
    const result = await store((client ??= await connect(context)), source, options);
    terminal.print(`${name} ${result}${options.dryRun ? ' (dry run)' : ''}`);
    return { name, result, file };
  });
}
