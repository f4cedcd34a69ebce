import type { Spec } from '../api.js';
import { DataNode, type Operation, PARAMETER } from './nodes.js';

interface Definition extends Omit<Spec, 'nodes' | 'outputs' | 'parameters'> {
  /** By name. An output whose samples differ in shape must be `ragged` or `concat`. */
  outputs: Record<string, DataNode | { from: DataNode; ragged?: boolean; concat?: boolean }>;
}

/** The operations that these values depend on, each after those that it reads. */
function operationsBehind(values: unknown[], found = new Set<Operation>()): Set<Operation> {
  for (const node of values.filter((value) => value instanceof DataNode)) {
    const [operation] = DataNode.sourceOf(node);
    if (found.has(operation)) continue;
    operationsBehind([...operation.inputs, ...Object.values(operation.args)], found).add(operation);
  }
  return found;
}

/** `decoders.image` becomes `image`, and the next one `image_2`. */
function idsOf(operations: Operation[]): Map<Operation, string> {
  const given = operations.flatMap(({ name }) => name ?? []);
  const twice = given.find((name, index) => given.indexOf(name) < index);
  if (twice !== undefined) throw new TypeError(`Two nodes are named "${twice}". Rename one, or use one node twice.`);
  const taken = new Set(given);
  const freeId = (base: string) => {
    let id = base;
    for (let number = 2; taken.has(id); number++) id = `${base}_${number}`;
    taken.add(id);
    return id;
  };
  return new Map(operations.map((each) => [each, each.name ?? freeId(each.op.replace(/.*\./, ''))]));
}

const isParameter = (value: unknown) => value instanceof DataNode && DataNode.sourceOf(value)[0].op === PARAMETER;

const useOf = (parameter: unknown) => ({ parameter: DataNode.sourceOf(parameter as DataNode)[0].name });

function declared(parameters: Operation[]): NonNullable<Spec['parameters']> {
  const all: Record<string, object> = Object.fromEntries(parameters.map(({ name = '', args }) => [name, args]));
  const odd = parameters.find(({ name = '', args }) => JSON.stringify(args) !== JSON.stringify(all[name]));
  if (odd) throw new TypeError(`Two parameters named "${odd.name}" differ. Rename one, or use one node twice.`);
  return all as NonNullable<Spec['parameters']>;
}

/** The spec of the pipeline that computes `outputs`, as plain JSON. Nodes that they do not need are left out. */
export function defineSpec({ outputs, ...fields }: Definition): Spec {
  const wanted = Object.entries(outputs).map(([name, output]) => {
    const { from, ...form } = output instanceof DataNode ? { from: output } : { ...output };
    // An output must be a node.
    if (isParameter(from)) return { name, from: new DataNode({ op: 'copy', inputs: [from], args: {} }, 0), ...form };
    if (from instanceof DataNode) return { name, from, ...form };
    throw new TypeError(`Output "${name}" must be one node, or {from: node, ragged: true}.`);
  });
  const operations = [...operationsBehind(wanted.map(({ from }) => from))];
  const parameters = declared(operations.filter(({ op }) => op === PARAMETER));
  const ids = idsOf(operations.filter(({ op }) => op !== PARAMETER));
  const reference = (node: DataNode) => {
    const [operation, output] = DataNode.sourceOf(node);
    return `${ids.get(operation)}${output > 0 ? `:${output}` : ''}`;
  };

  // Shared draws are named after the first node that has them.
  const drawNames = new Map([...ids].reverse().map(([{ draws }, id]) => [draws, id]));

  const nodes = [...ids].map(([{ op, device, draws, ...operation }, id]) => {
    const inputs = operation.inputs.map((input) =>
      isParameter(input) ? useOf(input) : input instanceof DataNode ? reference(input) : input,
    );
    const args = Object.entries(operation.args).map(
      ([name, value]) =>
        [
          name,
          isParameter(value) ? useOf(value) : value instanceof DataNode ? { from: reference(value) } : value,
        ] as const,
    );
    return {
      id,
      op,
      ...(inputs.length > 0 && { inputs }),
      ...(args.length > 0 && { args: Object.fromEntries(args) }),
      ...(device && { device }),
      ...(draws && { draws: drawNames.get(draws) }),
    };
  });
  // A copy, so that editing the spec changes no node.
  return structuredClone({
    ...fields,
    ...(Object.keys(parameters).length > 0 && { parameters }),
    nodes,
    outputs: wanted.map((each) => ({ ...each, from: reference(each.from) })),
  });
}
