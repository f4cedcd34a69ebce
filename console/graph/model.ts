import type { Pipeline } from '#client';
import { ownerOf, referenceIn, type SpecNode } from '../kit/spec.js';

type Step = Pipeline['plan']['steps'][number];

/** A node of the spec, or an output of the pipeline. */
export interface Box {
  /** An output's begins with a slash, which no node's id has. */
  key: string;
  name: string;
  node?: SpecNode;
  /** Undefined for an output, and for a node that nothing needs. */
  device?: Step['device'];
  /** Its positions in the plan, with its transfers. */
  steps: number[];
  /** The position of the step that it shares with other nodes. */
  fused?: number;
}

export interface Link {
  from: string;
  to: string;
  /** Which of the source's outputs. */
  output: number;
  /** Set where it feeds an argument rather than an input. */
  argument?: string;
  transfer?: 'upload' | 'download';
}

const outputOf = (reference: string) => Number(reference.split(':')[1] ?? 0);
const isTransfer = ({ op }: Step) => op === 'upload' || op === 'download';

/** Joins the spec, which says what reads what, with the plan, which says where and in which step. */
export function modelOf({ nodes, outputs, plan }: Pipeline): { boxes: Box[]; links: Link[] } {
  // A plan ends with a step for each of the spec's outputs, and then one for the counts of each that is concatenated.
  const work = plan.steps.slice(0, -plan.outputs.length);
  const ownersIn = (step: Step) => new Set(step.nodes.map(ownerOf));
  const boxes = nodes.map((node): Box => {
    const own = [...work.entries()].filter(([, step]) => ownersIn(step).has(node.id));
    const [position, last] = own.findLast(([, step]) => !isTransfer(step)) ?? [];
    const fused = last && ownersIn(last).size > 1 ? position : undefined;
    return { key: node.id, name: node.id, node, device: last?.device, steps: own.map(([index]) => index), fused };
  });
  const devices = new Map(boxes.map(({ key, device }) => [key, device]));

  const link = (reference: string, to: string, argument?: string): Link => {
    const from = ownerOf(reference);
    // Arguments are read on the host.
    const isReadOnGpu = argument === undefined && devices.get(to) === 'gpu';
    const isMadeOnGpu = devices.get(from) === 'gpu';
    const needed = isReadOnGpu === isMadeOnGpu ? undefined : isReadOnGpu ? 'upload' : 'download';
    // A GPU's decoder takes its file from the host by itself, so the devices alone do not tell.
    const crosses = work.some((step) => step.op === needed && ownersIn(step).has(to));
    return { from, to, output: outputOf(reference), argument, transfer: crosses ? needed : undefined };
  };
  const links = nodes.flatMap(({ id, inputs = [], args = {} }) => [
    ...inputs.flatMap((input) => (typeof input === 'string' ? link(input, id) : [])),
    ...Object.entries(args).flatMap(([name, value]) => {
      const reference = referenceIn(value);
      return reference === undefined ? [] : link(reference, id, name);
    }),
  ]);
  for (const [index, { name, from }] of outputs.entries()) {
    const [key, position] = [`/${name}`, work.length + index];
    const transfer = plan.steps[position]?.op === 'download' ? 'download' : undefined;
    boxes.push({ key, name, steps: [position] });
    links.push({ from: ownerOf(from), to: key, output: outputOf(from), transfer });
  }
  return { boxes, links };
}
