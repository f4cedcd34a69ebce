import type { GivenSpec } from './schema.js';

/** What a spec's parts take on both heaps once it is parsed, compiled, and copied to a reader's thread. */
const BYTES = { pipeline: 8192, node: 1024, container: 64, scalar: 24, character: 4 };

function bytesOfValue(value: unknown): number {
  if (typeof value === 'string') return BYTES.scalar + BYTES.character * value.length;
  if (typeof value !== 'object' || value === null) return BYTES.scalar;
  const parts: unknown[] = Array.isArray(value) ? value : Object.entries(value).flat();
  let bytes = BYTES.container;
  for (let at = 0; at < parts.length; at++)
    bytes += typeof parts[at] === 'number' ? BYTES.scalar : bytesOfValue(parts[at]);
  return bytes;
}

/** The nodes may hold 100,000 lists, so they are walked once. */
const bytesOfNodes = new WeakMap<object, number>();

export function bytesOfSpec({ nodes, ...rest }: GivenSpec): number {
  const bytes = bytesOfNodes.get(nodes) ?? BYTES.node * nodes.length + bytesOfValue(nodes);
  bytesOfNodes.set(nodes, bytes);
  return BYTES.pipeline + bytes + bytesOfValue(rest);
}
