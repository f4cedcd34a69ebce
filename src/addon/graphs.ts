import type { GraphNode, ValueRef } from './types.js';

export const isRef = (value: unknown): value is ValueRef =>
  typeof value === 'object' && value !== null && 'node' in value;

/** What a node reads, as inputs or as arguments. */
export const sourcesOf = ({ inputs, args }: GraphNode) => [...inputs, ...Object.values(args)].filter(isRef);

/** The node for another graph, with what `replace` gives for each of its `sourcesOf` in turn. */
export function rewired(node: GraphNode, replace: (source: ValueRef) => ValueRef): GraphNode {
  const rewire = <T>(value: T) => (isRef(value) ? replace(value) : value);
  const inputs = node.inputs.map(rewire);
  return {
    ...node,
    inputs,
    args: Object.fromEntries(Object.entries(node.args).map(([name, value]) => [name, rewire(value)])),
  };
}
