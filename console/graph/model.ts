import type { Pipeline } from '#client';

type Step = Pipeline['plan']['steps'][number];
export type SpecNode = Pipeline['nodes'][number];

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

/** "id:1" is an output of the node "id", and a reader's parts in the plan are named so too. */
export const ownerOf = (reference: string) => reference.split(':', 1)[0] ?? reference;

const outputOf = (reference: string) => Number(reference.split(':')[1] ?? 0);
const isTransfer = ({ op }: Step) => op === 'upload' || op === 'download';

export function referenceIn(value: unknown): string | undefined {
  const { from } = (value ?? {}) as { from?: unknown };
  return typeof from === 'string' ? from : undefined;
}

/** Joins the spec, which says what reads what, with the plan, which says where and in which step. */
export function modelOf({ nodes, outputs, plan }: Pipeline): { boxes: Box[]; links: Link[] } {
  // A plan ends with a step for each output.
  const work = plan.steps.slice(0, -outputs.length);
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
    const needed = devices.get(from) === 'gpu' ? 'download' : argument === undefined ? 'upload' : undefined;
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
