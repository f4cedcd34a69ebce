import type { Device, Spec } from '../support/spec.js';
import { difference, noise, type Tensor } from '../support/tensors.js';

/** An operator, and a plain version of it that says what its output must be. */
interface Step {
  node?: { op: string; args?: Record<string, unknown>; operand?: number };
  reference(image: Tensor): Tensor;
  tolerance: number;
}

export interface Case {
  spec: Spec;
  frame: Tensor;
  /** Throws if the output of a batch of that one frame is wrong. */
  verify: (output: Tensor) => void;
}

export interface FrameSize {
  height: number;
  width: number;
  /** The side of the resized frame. */
  resized: number;
}

const CHANNELS = 3;

function pixelAt({ shape: [height = 0, width = 0], data }: Tensor, y: number, x: number, channel: number): number {
  return data[(Math.min(y, height - 1) * width + Math.min(x, width - 1)) * CHANNELS + channel] ?? NaN;
}

function paint(height: number, width: number, value: (y: number, x: number, channel: number) => number): Tensor {
  const data = new Uint8Array(height * width * CHANNELS).map((_, index) => {
    const pixel = Math.floor(index / CHANNELS);
    return Math.round(value(Math.floor(pixel / width), pixel % width, index % CHANNELS));
  });
  return { dtype: 'uint8', shape: [height, width, CHANNELS], data };
}

function bilinear(image: Tensor, side: number): Tensor {
  const blend = (index: number, extent = 0, at: (position: number) => number) => {
    const position = ((index + 0.5) * extent) / side - 0.5;
    const before = Math.floor(position);
    return at(before) + (at(before + 1) - at(before)) * (position - before);
  };
  const [height, width] = image.shape;
  return paint(side, side, (y, x, channel) =>
    blend(y, height, (row) => blend(x, width, (column) => pixelAt(image, row, column, channel))),
  );
}

function quarterTurn(image: Tensor): Tensor {
  const [height = 0, width = 0] = image.shape;
  return paint(width, height, (y, x, channel) => pixelAt(image, x, width - 1 - y, channel));
}

function divided({ shape, data }: Tensor): Tensor {
  return { dtype: 'float32', shape, data: new Uint8Array(new Float32Array(data).map((value) => value / 128).buffer) };
}

function stepsFor(side: number) {
  const resize = { resize_x: side, resize_y: side, interp_type: 'linear', antialias: false };
  return {
    'pass-through': { reference: (image) => image, tolerance: 0 },
    resize: { node: { op: 'resize', args: resize }, reference: (image) => bilinear(image, side), tolerance: 1 },
    rotate: { node: { op: 'rotate', args: { angle: 90 } }, reference: quarterTurn, tolerance: 0 },
    divide: { node: { op: 'math.div', operand: 128 }, reference: divided, tolerance: 0 },
    reshape: {
      node: { op: 'reshape', args: { shape: [-1, CHANNELS] } },
      reference: (image) => ({ ...image, shape: [(image.shape[0] ?? 0) * (image.shape[1] ?? 0), CHANNELS] }),
      tolerance: 0,
    },
  } satisfies Record<string, Step>;
}

function makeCase(name: string, steps: Step[], size: FrameSize, device: Device, tolerance: number): Case {
  const nodes: Spec['nodes'] = [{ id: 'frame', op: 'external_source', args: { layout: 'HWC' } }];
  for (const { op, args, operand } of steps.flatMap((step) => step.node ?? [])) {
    nodes.push({ id: `step${nodes.length}`, op, args, inputs: [nodes.at(-1)?.id, ...(operand ? [operand] : [])] });
  }
  const frame = noise([size.height, size.width, CHANNELS]);
  const expected = steps.reduce((image, step) => step.reference(image), frame);
  const batch = { ...expected, shape: [1, ...expected.shape] };
  let accepted: Buffer | undefined;
  return {
    spec: { name, batch_size: 1, device, nodes, outputs: [{ name: 'out', from: nodes.at(-1)?.id }] },
    frame,
    verify(output) {
      // Comparing bytes with an output that passed is far quicker than comparing values.
      if (accepted?.equals(output.data)) return;
      const { max } = difference(output, batch);
      if (!(max <= tolerance)) throw new Error(`an output of ${name} is wrong by ${max}`);
      accepted ??= Buffer.from(output.data);
    },
  };
}

/** A pipeline for each operator. */
export function separateCases(size: FrameSize, device: Device): Case[] {
  return Object.entries(stepsFor(size.resized)).map(([name, step]) =>
    makeCase(name, [step], size, device, step.tolerance),
  );
}

/** One pipeline with all the operators. */
export function chainedCase(size: FrameSize, device: Device): Case {
  const steps = stepsFor(size.resized);
  return makeCase('chain', Object.values(steps), size, device, steps.resize.tolerance / 128);
}
