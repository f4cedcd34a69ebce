import type { Client, Pipeline } from '#client';
import { isRecord } from '../../base/records.js';
import { DALI_TYPE } from '../../importers/formats.js';
import { endsCommand, Failure, faultOf } from '../failure.js';
import type { ImportOptions, SpecSource } from './source.js';

const SWITCH_WORD = /^(yes|on|no|off)$/i;
const asSwitch = (value: unknown) =>
  typeof value === 'string' && SWITCH_WORD.test(value) ? /^(yes|on)$/i.test(value) : value;
const recordsIn = (list: unknown) => (Array.isArray(list) ? list.filter(isRecord) : []);

/** Older YAML takes yes, no, on and off as booleans. Here they are so where one is expected, and text elsewhere. */
async function withSwitches(client: Client, given: Record<string, unknown>): Promise<object> {
  const text = JSON.stringify(given);
  if (!/"(yes|on|no|off)"/i.test(text)) return given;
  // A copy in which anchors share nothing.
  const spec = JSON.parse(text) as typeof given;
  const { operators } = await client.operators();
  for (const output of recordsIn(spec.outputs)) output.ragged = asSwitch(output.ragged);
  for (const { op, args } of recordsIn(spec.nodes)) {
    for (const { name, type } of operators.find((operator) => operator.name === op)?.args ?? []) {
      if (type === 'bool' && isRecord(args) && name in args) args[name] = asSwitch(args[name]);
    }
  }
  return spec;
}

/** Adds the file, line and column to the server's refusal of a spec. */
export async function located<T>(source: SpecSource | undefined, sending: Promise<T>): Promise<T> {
  try {
    return await sending;
  } catch (error) {
    const fault = faultOf(error);
    if (!source || endsCommand(fault)) throw error;
    const place = fault.pointer === undefined ? { file: source.file } : source.placeOf(fault.pointer);
    throw new Failure(fault.code, fault.detail, { ...fault, ...place });
  }
}

/** Puts a spec, or with `dryRun` only has it checked and planned. */
export async function sendSpec(
  client: Client,
  source: SpecSource,
  options: ImportOptions & { dryRun?: boolean; promote?: boolean; listsFiles?: boolean; signal?: AbortSignal },
): Promise<{ pipeline: Pipeline; etag: string | null; isNew: boolean }> {
  const { name = 'unnamed', body, isYaml } = source;
  const content =
    body instanceof Uint8Array
      ? { body, headers: { 'content-type': DALI_TYPE } }
      : { body: JSON.stringify(isYaml ? await withSwitches(client, body) : body) };
  const query = {
    ...source.query,
    ...Object.fromEntries(options.import ?? []),
    promote: options.promote === false ? false : undefined,
    dry_run: options.dryRun,
    list_files: options.listsFiles,
  };
  const request = { ...content, query, signal: options.signal };
  const response = await located(source, client.request('PUT', `/v1/pipelines/${name}`, request));
  const pipeline = (await response.json()) as Pipeline;
  return { pipeline, etag: response.headers.get('etag'), isNew: response.status === 201 };
}
