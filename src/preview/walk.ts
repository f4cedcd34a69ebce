import { setMaxListeners } from 'node:events';
import { toProblem } from '../addon/faults.js';
import { isRef, rewired, sourcesOf } from '../addon/graphs.js';
import type { GraphNode, OperatorSchema, Sample, ValueRef } from '../addon/types.js';
import type { Call } from '../engine/call.js';
import { elementCount, elementReader } from '../frames/tensor.js';
import { ReaderArguments } from '../readers/arguments.js';
import { findReader } from '../readers/catalogue.js';
import { buildGraph } from '../spec/graph.js';
import { outputCount } from '../spec/outputs.js';
import type { Spec } from '../spec/schema.js';
import { describe, type NodePreview, type Preview, type Value } from './describe.js';
import { type Means, Trial } from './trial.js';

/** The spec's node that one of the engine's, or an output, belongs to. A reader stands for several, named `id:…`. */
const ownerOf = (name: string) => name.split(':', 1)[0] ?? name;

const isInput = ({ op }: GraphNode) => op === 'external_source';

/** The node in a graph of its own, after an input for each of its sources. */
function isolate(node: GraphNode, sources: Value[]): GraphNode[] {
  const inputs = sources.map(({ layout }, index): GraphNode => {
    const args: GraphNode['args'] = layout ? { layout } : {};
    return { id: `${node.id}:input${index}`, op: 'external_source', device: 'auto', inputs: [], args };
  });
  let next = 0;
  return [...inputs, rewired(node, () => ({ node: next++, output: 0 }))];
}

/** The spec's graph, with each output of each node as an output named `id:index`. */
export function outline(spec: Spec, operators: readonly OperatorSchema[]): ReturnType<typeof buildGraph> {
  const { program } = buildGraph(spec, operators);
  const outputs = spec.nodes.flatMap((node) => {
    const { id, op } = node;
    const args = new ReaderArguments(program?.nodes.find((each) => each.id === id)?.args ?? {});
    const length =
      findReader(op)?.countOutputs(args) ??
      outputCount(operators.find(({ name }) => name === op) as OperatorSchema, node);
    return Array.from({ length }, (_, index) => ({ name: `${id}:${index}`, from: `${id}:${index}` }));
  });
  return buildGraph({ ...spec, outputs }, operators);
}

const MAX_SIDE = 512;
/** Shared by all outputs. A sequence may take twice its share. */
const PIXELS = 2 ** 21;
/** These are about the node and its sample. Any other fault is the request's. */
const NODE_FAULTS = ['too_large', 'invalid_spec', 'invalid_input', 'bad_samples'];

interface PreviewRequest {
  /** A sample for each input, or with readers the position of theirs. */
  from: Sample[] | number;
  seed: bigint;
  /** The request's own call, which lends the memory for pictures and ends the walk. */
  call: Call;
}

/**
 * Takes one sample through a spec, each node as a pipeline of its own. So a failure is one node's, a result is freed
 * after its last reader, and the real pipeline notices nothing. Random numbers depend on the node's id and the seeds
 * alone, so they are those of a real call.
 */
export class Walk {
  private readonly graph: ReturnType<typeof outline>;
  private readonly views = new Map<string, NodePreview>();
  /** The outputs of the graph's nodes, by position. */
  private readonly values = new Map<number, Value[]>();
  /** Each with the position of the last node that needs it. */
  private readonly trials = new Map<Trial, number>();
  private place: Pick<Preview, 'key' | 'samples'> = {};

  constructor(
    private readonly means: Means,
    spec: Spec,
    private readonly request: PreviewRequest,
  ) {
    // Each trial that is open listens.
    setMaxListeners(0, request.call.signal);
    this.graph = outline(spec, means.operators);
    for (const id of this.graph.nodes.map(({ id }) => ownerOf(id))) this.views.set(id, { id, outputs: [] });
  }

  /** Every node's outputs for one sample. All that it took is back when it settles. */
  async run(): Promise<Preview> {
    try {
      await this.read();
      for (const [position, node] of this.graph.nodes.entries()) {
        if (!node.fromReader) await this.step(this.withChosenBranch(node), position);
        await this.show(position);
        this.freeUpTo(position);
      }
      return { ...this.place, nodes: [...this.views.values()] };
    } finally {
      this.freeUpTo(Infinity);
    }
  }

  private async read(): Promise<void> {
    const { program, nodes } = this.graph;
    const { from } = this.request;
    if (!program || typeof from !== 'number') return;
    const inputs = nodes.filter(({ fromReader }) => fromReader);
    const positions = inputs.map((node) => nodes.indexOf(node));
    const wanted = inputs.map((_, node) => ({ node, output: 0 }));
    const trial = this.open(inputs, wanted, positions);
    this.place = await trial.read(program, from);
    if (trial.error) for (const { id } of program.nodes) this.viewOf(id).error = trial.error;
    for (const [index, value] of trial.values.entries()) this.values.set(positions[index] ?? 0, [value]);
  }

  /** A `select` reads its selector in place of the branches that it does not take, which may have failed. */
  private withChosenBranch(node: GraphNode): GraphNode {
    const [selector] = node.inputs;
    const value = node.op === 'select' && isRef(selector) ? this.valueAt(selector) : undefined;
    if (!selector || !value || elementCount(value.shape) !== 1) return node;
    const chosen = 1 + Number(elementReader(value)(0));
    return { ...node, inputs: node.inputs.map((input, index) => (index === chosen ? input : selector)) };
  }

  private async step(node: GraphNode, position: number): Promise<void> {
    const { from, seed } = this.request;
    const view = this.viewOf(node.id);
    const { nodes, outputs: shown } = this.graph;
    const used = [...shown.map((output) => output.from), ...nodes.flatMap(sourcesOf)];
    const wanted = [...new Set(used.filter((value) => value.node === position).map(({ output }) => output))];
    // A reader may add a node only to have its arguments checked.
    if (wanted.length === 0 || view.error) return;
    const missing = sourcesOf(node).find((source) => !this.valueAt(source));
    if (missing) {
      const source = this.viewOf(this.graph.nodes[missing.node]?.id ?? '');
      view.blocked_by = source.blocked_by ?? source.id;
      return;
    }
    const sources = sourcesOf(node).flatMap((source) => this.valueAt(source) ?? []);
    const place = this.graph.nodes.filter(isInput).indexOf(node);
    const inputs = place >= 0 && typeof from !== 'number' ? from.slice(place, place + 1) : sources;
    try {
      const outputs = wanted.map((output) => ({ node: sources.length, output }));
      const trial = this.open(isolate(node, sources), outputs, [position]);
      await trial.run(inputs, seed, this.request.call.parameters);
      this.values.set(position, trial.values);
      view.error = trial.error;
    } catch (error) {
      const { code, message } = toProblem(error);
      if (!NODE_FAULTS.includes(code)) throw error;
      view.error = { code, detail: message };
    }
  }

  private async show(position: number): Promise<void> {
    const { outputs } = this.graph;
    const side = Math.min(MAX_SIDE, Math.sqrt(PIXELS / outputs.length));
    for (const { name, from } of outputs.filter((output) => output.from.node === position)) {
      const value = this.valueAt(from);
      if (!value) continue;
      const index = Number(name.split(':')[1]);
      const view = this.viewOf(name);
      view.outputs[index] = await describe(this.means.addon, this.request.call, value, side);
    }
    // A reader's outputs come at several positions, and its last step may fail.
    for (const view of this.views.values()) if (view.error) view.outputs = [];
  }

  /** A trial that gives the values at `positions`. */
  private open(nodes: GraphNode[], wanted: ValueRef[], positions: number[]): Trial {
    const trial = new Trial(this.means, this.request.call.signal, this.graph, nodes, wanted);
    const reads = (reader: GraphNode) => sourcesOf(reader).some(({ node }) => positions.includes(node));
    this.trials.set(trial, Math.max(...positions, this.graph.nodes.findLastIndex(reads)));
    return trial;
  }

  private freeUpTo(position: number): void {
    for (const [trial, lastUse] of this.trials) {
      if (lastUse > position) continue;
      this.trials.delete(trial);
      trial.close();
    }
  }

  private valueAt({ node, output }: ValueRef): Value | undefined {
    return this.values.get(node)?.[output];
  }

  private viewOf(name: string): NodePreview {
    return this.views.get(ownerOf(name)) as NodePreview;
  }
}
