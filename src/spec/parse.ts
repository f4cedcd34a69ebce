import { randomInt } from 'node:crypto';
import type { z } from 'zod';
import { isRecord } from '../base/records.js';
import { Place } from '../errors/place.js';
import type { Problem } from '../errors/problem.js';
import { quote } from '../errors/wording.js';
import { type GivenSpec, nodeSchema, outputSchema, parameterSchema, type Spec, specSchema } from './schema.js';

export interface SpecLimits {
  maxNodes: number;
  maxBatchSize: number;
}

const MAX_DEPTH = 24;
/** What GET adds to a spec. */
const VIEW_FIELDS = ['state', 'inputs', 'plan', 'dataset'];

/** `null` means "not given", as Python's `None` does in DALI. The bound on depth keeps later recursion safe. */
function withoutNulls(value: unknown, depth = 0): unknown {
  if (depth > MAX_DEPTH) throw new Place().fault(`The spec is nested more than ${MAX_DEPTH} deep.`);
  if (Array.isArray(value)) {
    // A constant may be 100,000 lists, so a list is copied only if it holds an object.
    let list: unknown[] = value;
    for (let at = 0; at < value.length; at++) {
      if (typeof value[at] !== 'object' && depth < MAX_DEPTH) continue;
      const item = withoutNulls(value[at], depth + 1);
      if (item !== value[at]) (list = list === value ? [...list] : list)[at] = item;
    }
    return list;
  }
  if (!isRecord(value)) return value;
  const given = Object.entries(value).filter(([, item]) => item !== null);
  return Object.fromEntries(given.map(([key, item]) => [key, withoutNulls(item, depth + 1)]));
}

function ownFields(document: Record<string, unknown>): Record<string, unknown> {
  // Programs that know nothing of revisions leave that field in when they take the others out.
  const foreign = ['$schema', 'revision', ...('state' in document ? VIEW_FIELDS : [])];
  return Object.fromEntries(Object.entries(document).filter(([key]) => !foreign.includes(key)));
}

function valueAt(document: unknown, path: readonly PropertyKey[]): unknown {
  return path.reduce((value, key) => (value as Record<PropertyKey, unknown> | undefined)?.[key], document);
}

function toFault(issues: z.core.$ZodIssue[], document: unknown): Problem {
  // A misspelt field also shows as a missing one, and the misspelling says more.
  const issue = issues.find(({ code }) => code === 'unrecognized_keys') ?? issues[0];
  const path = issue?.path ?? [];
  const id = path[0] === 'nodes' && path.length > 1 ? valueAt(document, [...path.slice(0, 2), 'id']) : undefined;
  const place = new Place(path, typeof id === 'string' ? id : undefined);

  if (issue?.code === 'unrecognized_keys') {
    const [key = ''] = issue.keys;
    const parts = { nodes: nodeSchema, outputs: outputSchema, parameters: parameterSchema };
    const schema = parts[path[0] as keyof typeof parts] ?? specSchema;
    return place.at(key).unknown(`There is no field ${quote(key)}.`, key, Object.keys(schema.shape));
  }
  const value = valueAt(document, path);
  const last = path.at(-1);
  const subject = typeof last === 'string' ? quote(last) : last === undefined ? 'The spec' : 'Each entry';
  const expected = issue?.message ?? 'valid';
  if (value === undefined) return place.fault(`${subject} is missing. It must be ${expected}.`);
  const detail = `${subject} must be ${expected}, not ${quote(value)}.`;
  return issue?.code === 'invalid_value' && typeof value === 'string'
    ? place.unknown(detail, value, issue.values.map(String))
    : place.fault(detail);
}

function checkLimits(spec: GivenSpec, { maxNodes, maxBatchSize }: SpecLimits): void {
  const counts = [
    ['nodes', spec.nodes.length, maxNodes, 'HEADRACE_MAX_NODES'],
    ['outputs', spec.outputs.length, maxNodes, 'HEADRACE_MAX_NODES'],
    ['parameters', Object.keys(spec.parameters ?? {}).length, maxNodes, 'HEADRACE_MAX_NODES'],
    ['batch_size', spec.batch_size, maxBatchSize, 'HEADRACE_MAX_BATCH_SIZE'],
  ] as const;
  for (const [field, count, limit, variable] of counts) {
    if (count > limit) {
      throw new Place([field]).fault(`${quote(field)} comes to ${count}, over the limit of ${limit} (${variable}).`);
    }
  }
}

/** Checks a spec's form. `name` is the one that it must have, and may leave out. */
export function checkSpec(json: unknown, limits: SpecLimits, name?: string): GivenSpec {
  const given = withoutNulls(json);
  // A seed that is filled in takes the place of one that was given, so that both make the same revision.
  const document = isRecord(given) ? { name, seed: -1, ...ownFields(given) } : given;
  const result = specSchema.safeParse(document);
  if (!result.success) throw toFault(result.error.issues, document);

  const spec = result.data;
  if (name !== undefined && spec.name !== name) {
    throw new Place(['name']).fault(
      `The spec is named ${quote(spec.name)}, not ${quote(name)}. Make the names agree, or leave "name" out.`,
    );
  }
  checkLimits(spec, limits);
  return spec;
}

/** `seed` stands in for a missing one, so that sending the same spec again changes nothing. */
export const withSeed = (spec: GivenSpec, seed = randomInt(2 ** 31)): Spec => ({
  ...spec,
  seed: spec.seed === undefined || spec.seed < 0 ? seed : spec.seed,
});

export const parseSpec = (json: unknown, limits: SpecLimits, known: { name?: string; seed?: number } = {}): Spec =>
  withSeed(checkSpec(json, limits, known.name), known.seed);
