// Arguments that vary by sample, and that a reader needs before it reads the sample's file. The nodes behind them run
// as a graph of their own. Random numbers depend only on the seeds, the node's id, the epoch and the sample, so they
// are the same there as in the pipeline.
import { isRef, rewired, sourcesOf } from '../addon/graphs.js';
import { tableOf } from '../addon/sample-table.js';
import type { Graph, GraphNode, RunResult, ValueRef } from '../addon/types.js';
import { isRecord } from '../base/records.js';
import { byteLengthOf, elementCount, elementReader } from '../frames/tensor.js';
import type { ReaderArguments } from './arguments.js';
import { DataError } from './errors.js';
import type { ReaderMemory } from './memory.js';
import type { ReaderNode } from './program.js';

/** The argument that marks a reader's node as going by its `part`. */
export const READS_PART = '_reads_part';

/** These read no file, and no other sample of the batch. */
const EARLY_OPERATORS =
  /^((random|math|reductions)\.\w+|constant|cast|cat|stack|copy|select|slice|tensor_subscript|reshape|squeeze|expand_dims|zeros|ones|full)$/;

const nameOf = ({ node, output }: ValueRef) => `${node}:${output}`;

/** The positions of the nodes that `values` depend on, in order. */
function upstreamOf(values: unknown[], graph: GraphNode[]): number[] {
  const found = new Set(values.filter(isRef).map(({ node }) => node));
  for (const position of found) for (const { node } of sourcesOf(graph[position] as GraphNode)) found.add(node);
  return [...found].sort((a, b) => a - b);
}

export const canComeEarly = (values: unknown[], graph: GraphNode[]) =>
  upstreamOf(values, graph).every((position) => EARLY_OPERATORS.test(graph[position]?.op ?? ''));

/** Undefined if no reader needs one. */
export function earlyGraph(
  { name, seed }: { name: string; seed: number },
  readers: ReaderNode[],
  graph: GraphNode[],
): Graph | undefined {
  const wanted = readers.flatMap(({ args }) => (READS_PART in args ? Object.values(args).filter(isRef) : []));
  if (wanted.length === 0) return undefined;
  const positions = upstreamOf(wanted, graph);
  const moved = ({ node, output }: ValueRef) => ({ node: positions.indexOf(node), output });
  const nodes = positions.map((position) => ({ ...rewired(graph[position] as GraphNode, moved), device: 'auto' }));
  const named = new Map(wanted.map((value) => [nameOf(value), moved(value)]));
  const outputs = [...named].map(([name, from]) => ({ name, from, ragged: true }));
  return { name, batchSize: 1, device: 'cpu', seed: BigInt(seed), onError: 'skip', threads: 1, nodes, outputs };
}

/** For each sample, the numbers of each output by its name. */
function numbersOf(graph: Graph, { lease, outputs, failures }: RunResult, count: number) {
  const samples = Array.from({ length: count }, (): Map<string, number[]> | DataError => new Map());
  for (const { index, detail } of failures) samples[index] = new DataError('invalid_sample', detail);
  const good = samples.filter((sample) => sample instanceof Map);
  for (const [index, { dtype, shapes, offset }] of outputs.entries()) {
    let start = offset;
    for (const [at, shape] of shapes.entries()) {
      const data = new Uint8Array(lease.bytes, start, byteLengthOf(dtype, shape));
      const read = elementReader({ dtype, shape, data });
      const numbers = Array.from({ length: elementCount(shape) }, (_, element) => Number(read(element)));
      good[at]?.set(graph.outputs[index]?.name ?? '', numbers);
      start += data.length;
    }
  }
  return samples;
}

async function run({ addon, work, patienceMs }: ReaderMemory, graph: Graph, epoch: number, sampleIds: number[]) {
  const pipeline = addon.createPipeline({ ...graph, batchSize: sampleIds.length });
  try {
    const result = await addon.run(pipeline, {
      caller: work,
      inputs: tableOf([]),
      seed: BigInt(epoch),
      sampleIds,
      patienceMs,
    });
    try {
      return numbersOf(graph, result, sampleIds.length);
    } finally {
      addon.releaseLease(result.lease);
    }
  } finally {
    addon.closePipeline(pipeline, false);
  }
}

/** Gives a function that fills in a reader's arguments for the sample at a position in `ids`, or throws `DataError`. */
export async function computeEarly(memory: ReaderMemory, graph: Graph | undefined, epoch: number, ids: number[]) {
  const samples = graph && ids.length > 0 ? await run(memory, graph, epoch, ids) : [];
  return (args: ReaderArguments, at: number): ReaderArguments => {
    const sample = samples[at];
    if (sample instanceof DataError) throw sample;
    return args.map((value) => {
      if (isRef(value)) return sample?.get(nameOf(value));
      // With a reader, a parameter keeps its default.
      return isRecord(value) && 'parameter' in value ? Array.from(value.values as number[]) : value;
    });
  };
}
