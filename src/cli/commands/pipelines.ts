import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Client, Pipeline } from '#client';
import { packageRoot } from '../../base/files.js';
import { quote } from '../../errors/wording.js';
import { connect, type Context } from '../context.js';
import { Failure, faultOf, usageError } from '../failure.js';
import { located, sendSpec } from '../specs/send.js';
import { type ImportOptions, isName, modelAt, readSpecs, specFilesAt, type SpecSource } from '../specs/source.js';
import { FaultList, Progress } from '../progress.js';
import { count, table } from '../layout.js';
import type { Outcome } from '../terminal.js';

interface Options extends ImportOptions {
  name?: string;
  dryRun?: boolean;
  promote?: boolean;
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
    // The pipeline is stored, but does not load.
    if (faultOf(error).code === 'pipeline_not_found') return null;
    throw error;
  }
}

/** A spec that is stored already is not put again, which would start its statistics and its default stream over. */
async function store(
  client: Client,
  source: SpecSource,
  options: Options,
  warn: (text: string) => void,
): Promise<string> {
  const { pipeline, etag, isNew } = await sendSpec(client, source, {
    ...options,
    dryRun: true,
    listsFiles: options.dryRun === true,
  });
  // A description that the file lacks is the importer's.
  const { description } = pipeline;
  if (description && !('description' in source.body)) warn(`${source.file}: ${description}`);
  const isSame = !isNew && etag !== null && etag === (await storedEtag(client, pipeline.name));
  if (!options.dryRun)
    await (isSame ? located(source, client.build(pipeline.name)) : sendSpec(client, source, options));
  return isSame
    ? 'unchanged'
    : isNew
      ? 'created'
      : options.promote === false
        ? `stored as ${pipeline.revision}`
        : 'replaced';
}

export async function apply(context: Context, paths: string[], options: Options): Promise<Outcome> {
  const { host, terminal } = context;
  if (options.name !== undefined && !isName(options.name)) {
    throw usageError(`--name takes up to 63 lower-case letters, digits and inner hyphens, not ${quote(options.name)}.`);
  }
  const faults = new FaultList(terminal);
  const warn = (text: string) => terminal.warn(text);
  const sources: SpecSource[] = [];
  for (const path of paths) {
    await faults.attempt(async () => {
      const model = await modelAt(path, host);
      if (model) return sources.push(model);
      for (const file of await specFilesAt(path)) {
        sources.push(
          ...((await faults.attempt(() => readSpecs(file, host, { warn, isOneOfMany: file !== path }))) ?? []),
        );
      }
    });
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
    const result = await store((client ??= await connect(context)), source, options, warn);
    terminal.print(`${name} ${result}${options.dryRun ? ' (dry run)' : ''}`);
    return { name, result, file };
  });
}

export async function destroy(context: Context, names: string[]): Promise<Outcome> {
  const client = await connect(context);
  return new FaultList(context.terminal).each([...new Set(names)], async (name) => {
    await client.delete(name);
    context.terminal.print(`${name} deleted`);
    return { name, result: 'deleted' };
  });
}

const namesOf = (items: { name: string }[]) => items.map(({ name }) => name).join(', ') || '-';

export async function list(context: Context, { label }: { label?: string[] }): Promise<Outcome> {
  const document = await (await connect(context)).list({ label });
  for (const { name, reason } of document.unloaded ?? []) context.terminal.warn(`${name} did not load: ${reason}`);
  const rows = document.pipelines.map(({ name, state, plan, batch_size, inputs, outputs }) => [
    ...[name, state, plan.device, batch_size],
    ...[inputs, outputs].map(namesOf),
  ]);
  if (rows.length === 0 && label !== undefined)
    return { document, lines: [`No pipeline has the label ${label.map((each) => quote(each)).join(' and ')}.`] };
  if (rows.length === 0) return { document, lines: ['There are no pipelines. "headrace apply FILE" stores one.'] };
  return { document, lines: table(['NAME', 'STATE', 'DEVICE', 'BATCH', 'INPUTS', 'OUTPUTS'], rows) };
}

const CLASSES_TO_NAME = 10;

const someOf = (names: string[], all: number) =>
  names.map((name) => JSON.stringify(name)).join(', ') + (all > names.length ? ', …' : '');

/** A dataset's classes, and what its listing left out. */
export function listingLines({ classes, passed_over }: NonNullable<Pipeline['dataset']>): string[] {
  const named = classes && someOf(classes.slice(0, CLASSES_TO_NAME), classes.length);
  return [
    ...(classes ? [`${count(classes.length, 'class', 'classes')}, from label 0 on: ${named}`] : []),
    ...passed_over.map((each) => `Passed over: ${each.count} ${each.reason} (${someOf(each.examples, each.count)})`),
  ];
}

const POLL_MS = 250;

/** The server tells only what is left, so the most that it has told stands for the total. */
async function follow(client: Client, name: string, progress: Progress, signal: AbortSignal): Promise<void> {
  for (;;) {
    const left = (await client.stats(name, { signal })).reader?.files_to_index ?? 0;
    progress.total = Math.max(progress.total ?? 0, left);
    progress.done = progress.total - left;
    await sleep(POLL_MS, undefined, { signal });
  }
}

export async function index(context: Context, name: string): Promise<Outcome> {
  const client = await connect(context);
  const progress = new Progress(context.terminal, 'files');
  const polling = new AbortController();
  // Whatever ends the polling early ends the counting too, and is reported from there.
  if (context.terminal.showsStatus) follow(client, name, progress, polling.signal).catch(() => undefined);
  try {
    const document = await client.index(name);
    const totals = `${name}: ${count(document.samples, 'sample')} in ${count(document.files, 'file')}`;
    return { document, lines: [totals, ...listingLines(document)] };
  } finally {
    polling.abort();
    progress.stop();
  }
}

/** Prints the named server's schema, which may be of another version, or else this package's. */
export async function schema(context: Context): Promise<Outcome> {
  const text =
    context.url === undefined
      ? await readFile(join(packageRoot, 'openapi', 'spec.schema.json'), 'utf8')
      : await (await (await connect(context)).request('GET', '/spec.schema.json')).text();
  const document = JSON.parse(text) as object;
  return { document, lines: JSON.stringify(document, null, 2).split('\n') };
}
