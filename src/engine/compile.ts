import { isEngineError, toProblem } from '../addon/faults.js';
import type { Addon, Graph, GraphNode, OperatorSchema } from '../addon/types.js';
import { Place } from '../errors/place.js';
import type { Problem } from '../errors/problem.js';
import { readerSchemas } from '../readers/catalogue.js';
import type { ReaderOutput } from '../readers/program.js';
import { isUrl, Roots } from '../readers/storage/roots.js';
import type { Readers } from '../readers/threads/reader-threads.js';
import type { Settings } from '../settings.js';
import { fixedShapes } from '../spec/fixed-shapes.js';
import { buildGraph } from '../spec/graph.js';
import { liveSchemas } from '../spec/live.js';
import { withOptionalOutputs } from '../spec/outputs.js';
import type { Spec } from '../spec/schema.js';
import { Counters } from '../stats/counters.js';
import { newLatencyCells } from '../stats/latency.js';
import { newOutcomeCells } from '../stats/outcomes.js';
import type { Runnable } from './call.js';

export interface PipelineVersion extends Runnable {
  readers?: Readers;
  /** As far as the spec fixes them. */
  outputShapes: Map<string, number[]>;
}

/** How long a client has to take what is being sent to it, once its pipeline or the server is going away. */
export const CLOSE_GRACE_MS = 500;

/** The arguments that begin with an underscore are the server's to give. */
const withoutServerArguments = (operator: OperatorSchema): OperatorSchema => ({
  ...operator,
  args: operator.args.filter(({ name }) => !name.startsWith('_')),
});

/** Tells a node that opens files where it may. */
function confined(node: GraphNode, { dataRoots }: Settings): GraphNode {
  if (node.op !== 'io.file.read') return node;
  const { first = '', local } = new Roots(dataRoots);
  const roots = { _roots: local.map((root) => `${root}\0`).join(''), _base: isUrl(first) ? '' : first };
  return { ...node, args: { ...node.args, ...roots } };
}

/** The engine's operators, the readers and the live inputs, by name. */
export const allOperators = (addon: Addon): OperatorSchema[] =>
  [
    ...addon.operators().map(withOptionalOutputs).map(withoutServerArguments),
    ...readerSchemas(addon.operators()),
    ...liveSchemas(addon.operators()),
  ].sort((a, b) => (a.name < b.name ? -1 : 1));

/** A spec and what the engine made of it. */
export interface Compiled {
  spec: Spec;
  version: PipelineVersion;
  built: boolean;
}

function readerOutputs({ nodes, outputs }: Graph): ReaderOutput[] {
  const sources = nodes.flatMap(({ fromReader }, index) => (fromReader ? [index] : []));
  return outputs.map(({ name, from, ragged, concat }) => {
    const value = sources.indexOf(from.node);
    return { name, stacked: !ragged, concat, value: value < 0 ? undefined : value };
  });
}

function repeatedInputs({ nodes }: Graph): string[] | undefined {
  const repeated = nodes.filter(({ args }) => Array.isArray(args.repeat_last) && args.repeat_last[0] === 1);
  return repeated.length > 0 ? repeated.map(({ id }) => id) : undefined;
}

/** The engine names a node and an argument; this finds them in the spec as the user ordered it. */
export function locateInSpec(error: unknown, spec: Spec): Problem {
  if (!isEngineError(error) || (error.code !== 'invalid_spec' && error.code !== 'no_gpu')) return toProblem(error);
  const { code, message, node, argument } = error;
  const index = spec.nodes.findIndex(({ id }) => id === node);
  let place = index < 0 ? new Place() : Place.ofNode(index, node);
  if (code === 'no_gpu') place = place.at('device');
  else if (argument && index >= 0) place = place.at('args', argument);
  return place.fault(message, undefined, code);
}

export function runnableOf(
  addon: Addon,
  settings: Settings,
  { parameters, ...graph }: Graph & Pick<Runnable, 'parameters'>,
): Runnable {
  const handle = addon.createPipeline({ ...graph, nodes: graph.nodes.map((node) => confined(node, settings)) });
  const counts = { latency: newLatencyCells(), outcomes: newOutcomeCells() };
  return { handle, batchSize: graph.batchSize, plan: addon.planOf(handle), ...counts, parameters };
}

export function compile(addon: Addon, settings: Settings, operators: readonly OperatorSchema[], spec: Spec): Compiled {
  const { program, live, ...graph } = buildGraph(spec, operators);
  const readers = program && { program: { ...program, outputs: readerOutputs(graph) }, counters: new Counters().cells };
  const fromGraph = { repeated: repeatedInputs(graph), outputShapes: fixedShapes(graph) };
  // A reader's batch is a function of its checkpoint alone.
  if (program) delete graph.parameters;
  try {
    const version: PipelineVersion = { ...runnableOf(addon, settings, graph), readers, ...fromGraph };
    if (live) [version.live, version.plan.inputs] = [{ sampling: live, counters: new Counters().cells }, []];
    return { spec, version, built: false };
  } catch (error) {
    throw locateInSpec(error, spec);
  }
}
