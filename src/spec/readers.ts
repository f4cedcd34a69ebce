import { hash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import type { GraphNode, OperatorSchema, ValueRef } from '../addon/types.js';
import { isRecord } from '../base/records.js';
import { Place } from '../errors/place.js';
import { quote } from '../errors/wording.js';
import { ReaderArguments } from '../readers/arguments.js';
import { checkReader, findReader, ORDER_ARGUMENTS, resizeArguments } from '../readers/catalogue.js';
import { shortHash } from '../readers/checkpoint.js';
import { canComeEarly, earlyGraph, READS_PART } from '../readers/early-arguments.js';
import { locateInNode } from '../readers/errors.js';
import type { Assembly, Reader } from '../readers/formats/format.js';
import { featuresAsObject } from '../readers/formats/tfrecord/features.js';
import { LABELS_UNUSED } from '../readers/listing/splits.js';
import type { ReaderNode, ReaderProgram } from '../readers/program.js';
import { withDefaults } from './arguments.js';
import { formerWordings } from './retired.js';
import type { Spec } from './schema.js';

interface ReaderEntry {
  /** Its arguments are checked against the schema, and have no defaults yet. */
  given: ReaderNode;
  operator: OperatorSchema;
  operators: readonly OperatorSchema[];
}

/** Adds a source to `graph` for each output of a reader, and gives what stands for each. */
export function expandReader(reader: Reader, { given, operator, operators }: ReaderEntry, graph: GraphNode[]) {
  const { id, op, device } = given;
  const node: ReaderNode = { ...given, args: withDefaults(operator, given.args) };
  const args = new ReaderArguments(node.args);
  let count: number;
  try {
    count = checkReader(reader, args);
  } catch (error) {
    throw locateInNode(error, node);
  }
  const { decodes, resizes } = reader.kind === 'shards' ? reader : { decodes: undefined, resizes: false };
  const push = (added: Omit<GraphNode, 'device'>): ValueRef => ({
    node: graph.push({ ...added, device: added.id === id ? device : 'auto' }) - 1,
    output: 0,
  });
  let sources = 0;
  const assembly: Assembly = {
    source() {
      const index = sources++;
      const layout: GraphNode['args'] = decodes && index === 0 ? { layout: decodes.layout } : {};
      return push({ id: index === 0 ? id : `${id}:${index}`, op, fromReader: true, inputs: [], args: layout });
    },
    add: (added) => push({ ...added, id: `${id}:${added.op}` }),
  };
  if (reader.kind === 'files' && reader.part) {
    const placing = Object.values(args.given(reader.part.args));
    if (placing.length > 0 && canComeEarly(placing, graph)) {
      node.args[READS_PART] = [1];
      return { node, outputs: reader.part.assemble(args, assembly) };
    }
  }
  if (reader.kind === 'files' && reader.assemble) return { node, outputs: reader.assemble(args, assembly) };
  const outputs = Array.from({ length: count }, assembly.source);
  if (resizes) {
    node.args.resize = new ReaderArguments(given.args).given(resizeArguments(operators).map(({ name }) => name));
    // Nothing reads this node, so the engine checks its arguments and never runs it.
    push({ id, op: 'resize', inputs: outputs.slice(0, 1), args: node.args.resize as GraphNode['args'] });
  }
  const finish = reader.kind === 'files' ? reader.finish?.(args) : decodes?.finish(args);
  if (finish) {
    const { output, inputs, ...rest } = { output: 0, ...finish };
    outputs[output] = assembly.add({ ...rest, inputs: [outputs[output] as ValueRef, ...inputs] });
  }
  return { node, outputs };
}

const DEFAULT_DEPTH = 2;
const MAX_DEPTH = 1024;

/** The order of keys counts only below an argument, where it is that of the outputs if `features` is an object. */
function canonical(value: unknown, depth = 0): unknown {
  const ARGUMENT_DEPTH = 4;
  if (Array.isArray(value) && depth < ARGUMENT_DEPTH) return value.map((item) => canonical(item, depth + 1));
  if (!isRecord(value) || depth >= ARGUMENT_DEPTH) return value;
  const kept = Object.keys(value).filter(
    (key) => key !== 'device' && key !== 'use_o_direct' && value[key] !== undefined,
  );
  return kept.sort().map((key) => [key, canonical(value[key], depth + 1)]);
}

/** Both forms of `features` have one hash. So has a constant or a listed feature whose fields a tool has sorted. */
function hashedForm(node: Spec['nodes'][number], ordersFields: boolean): object {
  const inputs = node.inputs?.map((input) =>
    ordersFields && isRecord(input) ? { value: input.value, dtype: input.dtype } : input,
  );
  const features = node.args?.features;
  if (node.op !== 'readers.tfrecord' || !Array.isArray(features)) return { ...node, inputs };
  const items = features as Record<string, unknown>[];
  return { ...node, inputs, args: { ...node.args, features: featuresAsObject(items, ordersFields) } };
}

/** Names the fields one by one, so that a field of a later release cannot change the hash of an older spec. */
export function resultsHashOf(spec: Spec, ordersFields = true): string {
  const { batch_size, seed, on_error, compat, nodes, outputs, parameters } = spec;
  const hashed = nodes.map((node) => hashedForm(node, ordersFields));
  const defaults =
    parameters &&
    Object.entries(parameters)
      .map(([name, each]) => [name, each.default])
      .sort();
  const text = JSON.stringify(canonical({ batch_size, seed, on_error, compat, nodes: hashed, outputs, defaults }));
  return hash('sha256', text);
}

const hashOf = (spec: Spec, ordersFields = true) => shortHash(resultsHashOf(spec, ordersFields));

/** Leaves out what only orders, divides or prefetches the samples, in which the pipelines of a job's ranks may differ. */
function datasetKeyOf(nodes: ReaderNode[]): string {
  const ordering = new Set([...ORDER_ARGUMENTS.map(({ name }) => name), 'prefetch_queue_depth']);
  const readers = nodes.map(({ op, args }) => [
    op,
    Object.fromEntries(Object.entries(args).filter(([name]) => !ordering.has(name))),
  ]);
  // At this depth, the arguments are sorted and their values are not.
  return hash('sha256', JSON.stringify(canonical(readers, 1)));
}

const PAIRED_READERS = ['readers.file', 'readers.numpy'];

function checkCompany(spec: Spec, [first, ...others]: ReaderProgram['nodes']): void {
  const input = spec.nodes.findIndex(({ op }) => op === 'external_source');
  if (input >= 0) {
    throw Place.ofNode(input, spec.nodes[input]?.id).fault(
      `A pipeline has readers or external inputs, and ${quote(first.id)} is a reader.`,
    );
  }
  const opener = spec.nodes.findIndex(({ op }) => op === 'io.file.read');
  if (opener >= 0 && spec.on_error === 'skip') {
    throw Place.ofNode(opener, spec.nodes[opener]?.id).fault(
      'Beside a reader, io.file.read needs "on_error": "fail", since an outage of its mount would skip good samples.',
    );
  }
  for (const { id, index, op, args } of others) {
    const place = Place.ofNode(index, id);
    if (![...PAIRED_READERS, 'readers.coco'].includes(first.op) || !PAIRED_READERS.includes(op)) {
      throw place.fault(
        'Only readers.file and readers.numpy can go side by side, or after readers.coco. To mix sources, give one reader several paths and "weights".',
      );
    }
    const name = ORDER_ARGUMENTS.find((each) => !isDeepStrictEqual(args[each.name], first.args[each.name]))?.name;
    if (!name) continue;
    const detail = `Argument ${quote(name)} must be as on ${quote(first.id)}, so that their samples stay paired.`;
    throw place.at('args', name).fault(detail);
  }
}

/** Class numbers that nothing uses cannot be wrong. Inputs, arguments and outputs all name a label as `ID:1`. */
function markUnusedLabels({ nodes, outputs }: Spec, readers: ReaderNode[]): void {
  const uses = JSON.stringify([nodes.filter(({ op }) => !findReader(op)), outputs]);
  for (const { id, op, args } of readers) {
    const hasClasses = findReader(op)?.args.some(({ name }) => name === 'classes');
    if (hasClasses && !uses.includes(JSON.stringify(`${id}:1`))) args[LABELS_UNUSED] = [1];
  }
}

export function readerProgram(
  spec: Spec,
  nodes: ReaderProgram['nodes'],
  keyInputs: number,
  graph: GraphNode[],
): ReaderProgram {
  checkCompany(spec, nodes);
  markUnusedLabels(spec, nodes);
  const args = new ReaderArguments(nodes[0].args);
  const reader = findReader(nodes[0].op);
  const ownSeed = args.number('seed') ?? -1;
  const depth = spec.prefetch_queue_depth ?? DEFAULT_DEPTH;
  const ownDepths = nodes.map((node) => new ReaderArguments(node.args).number('prefetch_queue_depth') ?? 0);
  return {
    nodes,
    keyInputs,
    outputs: [],
    early: earlyGraph(spec, nodes, graph),
    name: spec.name,
    datasetKey: datasetKeyOf(nodes),
    seed: ownSeed < 0 ? spec.seed : ownSeed,
    shuffles: args.flag('random_shuffle') || args.flag('shuffle_after_epoch') || args.has('weights'),
    keepsMembers: args.flag('stick_to_shard') && !args.flag('shuffle_after_epoch'),
    sticksToShard: args.flag('stick_to_shard'),
    direct: nodes.some((node: ReaderNode) => new ReaderArguments(node.args).flag('use_o_direct')),
    mayUseGpu: (nodes[0].device === 'auto' ? spec.device : nodes[0].device) !== 'cpu',
    indexesEarly: reader?.kind === 'shards' && reader.decodes !== undefined,
    sharding: {
      shardId: args.number('shard_id') ?? 0,
      numShards: args.number('num_shards') ?? 1,
      lastBatch: args.flag('pad_last_batch') ? 'fill' : 'partial',
    },
    batchSize: spec.batch_size,
    skipsErrors: spec.on_error === 'skip',
    depth,
    loadDepth: Math.min(MAX_DEPTH, Math.max(depth, ...ownDepths)),
    specHash: hashOf(spec),
    formerHashes: [hashOf(spec, false), ...formerWordings(spec).flatMap((each) => [hashOf(each), hashOf(each, false)])],
  };
}
