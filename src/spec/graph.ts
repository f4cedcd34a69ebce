import { createHash } from 'node:crypto';
import type { Graph, GraphNode, OperatorSchema, Sampling, ValueRef } from '../addon/types.js';
import type { ParameterRule } from '../engine/parameters.js';
import { Place } from '../errors/place.js';
import { quote } from '../errors/wording.js';
import { findReader } from '../readers/catalogue.js';
import type { Reader } from '../readers/formats/format.js';
import type { ReaderNode, ReaderProgram } from '../readers/program.js';
import { checkArguments, namesParameter, type Resolve } from './arguments.js';
import { parseConstant } from './constants.js';
import { expandLive, isLiveInput } from './live.js';
import { withOrientation } from './orientation.js';
import { outputCount } from './outputs.js';
import { Parameters } from './parameters.js';
import { expandReader, readerProgram } from './readers.js';
import { nodeDevice, type Spec, type SpecNode } from './schema.js';

interface Entry {
  node: SpecNode;
  index: number;
  place: Place;
  operator: OperatorSchema;
  /** In the graph, once the node and all that it reads are there. */
  position?: number;
  /** Where the node is several in the graph, as a reader is: what stands in the graph for each of its outputs. */
  standIns?: ValueRef[];
}

export const isRandom = ({ args }: OperatorSchema) =>
  args.some(({ name, support }) => name === 'seed' && support === 'supported');

function checkInputCount({ node, place, operator: { name, minInputs, maxInputs } }: Entry): void {
  const count = node.inputs?.length ?? 0;
  if (count >= minInputs && count <= maxInputs) return;
  const expected = minInputs === maxInputs ? `${minInputs}` : `${minInputs} to ${maxInputs}`;
  throw place.at('inputs').fault(`${name} takes ${expected} input${expected === '1' ? '' : 's'}, not ${count}.`);
}

/** In DALI the device is a keyword like any other, so it may also come among the arguments. */
function splitDevice({ node, place }: Entry): { device: string; args: Record<string, unknown> } {
  const { device: keyword, ...args } = node.args ?? {};
  const device = nodeDevice.safeParse(keyword ?? node.device ?? 'auto').data;
  if (device === undefined || device !== (node.device ?? device)) {
    throw place.at('args', 'device').fault('Give the device once, as auto, cpu, gpu, gpu:N or mixed.');
  }
  return { device: device === 'mixed' ? 'gpu' : device, args };
}

/**
 * Gives the random operators of each `draws` one seed: the one that any of them names, or else one that follows from the
 * pipeline's. Stored pipelines depend on how it does.
 */
function shareDraws(entries: Entry[], graph: GraphNode[], pipelineSeed: number): void {
  const seeds = new Map<string, number>();
  const members = entries.flatMap(({ node: { draws, op }, place, operator, position = 0 }) => {
    if (draws === undefined) return [];
    if (findReader(op)) throw place.at('draws').fault('A reader has no random draws to share. Leave this out.');
    const { args } = graph[position] as GraphNode;
    return isRandom(operator) ? [{ draws, place, args }] : [];
  });
  for (const { draws, place, args } of members) {
    const [own = -1] = Array.isArray(args.seed) ? args.seed : [];
    if (own < 0) continue;
    if (own !== (seeds.get(draws) ?? own)) {
      throw place.at('args', 'seed').fault(`Nodes that share the draws ${quote(draws)} need the same seed, or none.`);
    }
    seeds.set(draws, own);
  }
  for (const { draws, args } of members) {
    args.seed = [seeds.get(draws) ?? createHash('sha256').update(`${pipelineSeed}:${draws}`).digest().readUIntBE(0, 6)];
  }
}

/** Adds each node after the nodes that it reads, which keeps the order of a spec that is already sorted. */
class GraphBuilder {
  readonly nodes: GraphNode[] = [];
  readonly readers: ReaderNode[] = [];
  live: Sampling | undefined;
  keyInputs = 0;
  readonly entries = new Map<string, Entry>();
  private readonly trail: string[] = [];

  constructor(
    private readonly spec: Spec,
    private readonly operators: readonly OperatorSchema[],
    private readonly parameters: Parameters,
  ) {
    for (const [index, node] of spec.nodes.entries()) {
      const place = Place.ofNode(index, node.id);
      if (this.entries.has(node.id)) throw place.at('id').fault('An earlier node has the same id. Rename one.');
      const operator = operators.find(({ name }) => name === node.op);
      if (operator === undefined) {
        const names = operators.map(({ name }) => name);
        throw place.at('op').unknown(`There is no operator ${quote(node.op)}.`, node.op, names);
      }
      this.entries.set(node.id, { node, index, place, operator });
    }
    for (const entry of this.entries.values()) this.add(entry);
  }

  readonly resolve: Resolve = (reference, place): ValueRef => {
    const [, id = reference, suffix = '0'] = /^(.*):(\d+)$/.exec(reference) ?? [];
    const entry = this.entries.get(id);
    if (entry === undefined) throw place.unknown(`No node has the id ${quote(id)}.`, id, [...this.entries.keys()]);
    if (this.trail.includes(id)) {
      const cycle = [...this.trail.slice(this.trail.indexOf(id)), id].map(quote).join(' reads ');
      throw place.fault(`The nodes form a cycle: ${cycle}.`);
    }
    const [node, output] = [this.add(entry), Number(suffix)];
    const [{ name }, outputs] = [entry.operator, entry.standIns?.length ?? outputCount(entry.operator, entry.node)];
    if (output >= outputs) {
      throw place.fault(`There is no ${quote(reference)}: the outputs of ${name} are numbered 0 to ${outputs - 1}.`);
    }
    return entry.standIns?.[output] ?? { node, output };
  };

  private add(entry: Entry): number {
    if (entry.position !== undefined) return entry.position;
    const { node, place, operator } = entry;
    this.trail.push(node.id);
    checkInputCount(entry);
    const inputs = (node.inputs ?? []).map((input, index) => {
      const at = place.at('inputs', index);
      if (namesParameter(input)) return this.parameters.asInput(input, at);
      return typeof input === 'string' ? this.resolve(input, at) : parseConstant(input, at);
    });
    const { device, args: given } = splitDevice(entry);
    const args = checkArguments(operator, given, place.at('args'), this.resolve, this.parameters.asArgument);
    const { compat } = this.spec;
    if (compat !== 'dali' && operator.args.some(({ name }) => name === 'compat')) args.compat ??= compat;
    const asksForKey =
      node.op === 'get_property' && args.key === 'source_info' && this.comesFromReader(inputs[0], place);
    this.trail.pop();
    entry.position = this.nodes.length;
    const reader = findReader(node.op);
    const source = { id: node.id, op: node.op, index: entry.index, device, args };
    if (reader) this.addReader(entry, reader, source);
    else if (isLiveInput(node.op)) this.addLive(entry, source);
    else if (asksForKey) this.addKeyInput(node.id);
    else this.addOperator(entry, { id: node.id, op: node.op, device, inputs, args: args as GraphNode['args'] });
    return entry.position;
  }

  /** The second output of `resize` is a node of its own, so that an argument can read it before any pixel is computed. */
  private addOperator(entry: Entry, { args: { save_attrs: savesSize, ...args }, ...node }: GraphNode): void {
    this.nodes.push({ ...node, args });
    if (!Array.isArray(savesSize) || !savesSize[0]) return;
    this.nodes.push({ ...node, id: `${node.id}:shapes`, op: 'shapes', args: { dtype: 'int32', _spatial: [1] } });
    entry.standIns = [2, 1].map((back) => ({ node: this.nodes.length - back, output: 0 }));
  }

  /** Follows first inputs, as DALI's `source_info` does. It also adds all readers, whose sources go before any key's. */
  private comesFromReader(input: GraphNode['inputs'][number] | undefined, place: Place): boolean {
    for (const { id, op } of this.spec.nodes) if (findReader(op)) this.resolve(id, place);
    let origin: GraphNode | undefined;
    for (let next = input; next && 'node' in next; next = origin?.inputs[0]) origin = this.nodes[next.node];
    const [reader] = origin?.fromReader ? origin.id.split(':') : [];
    if (!this.readers.slice(1).some(({ id }) => id === reader)) return reader !== undefined;
    throw place
      .at('inputs')
      .fault(`Samples have the keys of the first reader, so give an output of ${quote(this.readers[0]?.id)}.`);
  }

  private addKeyInput(id: string): void {
    this.nodes.push({ id, op: 'get_property', device: 'auto', fromReader: true, inputs: [], args: {} });
    this.keyInputs++;
  }

  private addLive(entry: Entry, given: ReaderNode): void {
    const { sampling, outputs } = expandLive(this.spec, { ...entry, given, operators: this.operators }, this.nodes);
    [this.live, entry.standIns] = [sampling, outputs.map((node) => ({ node, output: 0 }))];
  }

  private addReader(entry: Entry, reader: Reader, given: ReaderNode): void {
    given = withOrientation(given, entry, this.spec, this.operators);
    const { node, outputs } = expandReader(reader, { ...entry, given, operators: this.operators }, this.nodes);
    this.readers.push(node);
    entry.standIns = outputs;
  }
}

export type CheckedGraph = Graph & { program?: ReaderProgram; live?: Sampling; parameters?: ParameterRule[] };

/** Checks a spec against the operators, and gives the graph that the engine plans. */
export function buildGraph(spec: Spec, operators: readonly OperatorSchema[]): CheckedGraph {
  const parameters = new Parameters(spec.parameters);
  const { nodes, readers, live, keyInputs, resolve, entries } = new GraphBuilder(spec, operators, parameters);
  shareDraws([...entries.values()], nodes, spec.seed);
  const outputs = spec.outputs.map(({ name, from, ragged, concat }, index) => {
    const place = new Place(['outputs', index]);
    if (spec.outputs.findIndex((output) => output.name === name) < index) {
      throw place.at('name').fault(`Two outputs are named ${quote(name)}. Rename one.`);
    }
    if (concat && ragged) throw place.at('concat').fault('An output is "ragged" or "concat". Leave one out.');
    if (concat && spec.outputs.some((output) => output.name === `${name}.counts`)) {
      throw place
        .at('concat')
        .fault(`This adds the output ${quote(`${name}.counts`)}, so rename the one of that name.`);
    }
    return { name, from: resolve(from, place.at('from')), ragged: Boolean(ragged), ...(concat && { concat: true }) };
  });
  return {
    name: spec.name,
    batchSize: spec.batch_size,
    device: spec.device,
    seed: BigInt(spec.seed),
    onError: spec.on_error,
    threads: spec.num_threads ?? 0,
    nodes,
    outputs,
    ...(spec.parameters && { parameters: parameters.rules }),
    ...(live && { live }),
    ...(readers[0] && { program: readerProgram(spec, [readers[0], ...readers.slice(1)], keyInputs, nodes) }),
  };
}
