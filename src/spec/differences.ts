// How two revisions differ, for `headrace diff` and the console. A browser runs it too.
import type { Pipeline, Spec } from '#client';
import { isRecord } from '../base/records.js';

export interface Difference {
  path: string;
  from?: unknown;
  to?: unknown;
}

/** Without what the server adds to it. */
export function specOf({ revision, state, inputs, plan, dataset, ...spec }: Pipeline): Spec {
  return spec;
}

function differences(from: unknown, to: unknown, path: string): Difference[] {
  if (!isRecord(from) || !isRecord(to)) return JSON.stringify(from) === JSON.stringify(to) ? [] : [{ path, from, to }];
  const [before, after] = [new Map(Object.entries(from)), new Map(Object.entries(to))];
  // The order of a reader's features is that of its outputs.
  if (path.endsWith('.args.features') && [...before.keys()].join() !== [...after.keys()].join())
    return [{ path, from, to }];
  const keys = new Set([...before.keys(), ...after.keys()]);
  return [...keys].flatMap((key) => differences(before.get(key), after.get(key), path ? `${path}.${key}` : key));
}

/** Nodes go by their ids, so that adding one does not show as a change of all that follow. */
function comparable(pipeline: Pipeline): object {
  const { nodes, ...fields } = specOf(pipeline);
  return { ...fields, nodes: Object.fromEntries(nodes.map(({ id, ...node }) => [id, node])) };
}

export const differencesBetween = (from: Pipeline, to: Pipeline) => differences(comparable(from), comparable(to), '');
