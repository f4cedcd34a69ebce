import assert from 'node:assert/strict';
import { byteLengthOf, isShape, type Tensor } from '#src/frames/tensor.js';

const MOST_CPU_SECONDS = 5;

/** Gives the parser's own error as a value. Any other is a finding. */
export function attempt<T, E extends Error>(own: new (...args: never[]) => E, work: () => T): T | E {
  try {
    return work();
  } catch (error) {
    if (error instanceof own) return error;
    throw error;
  }
}

export function checkTensor({ dtype, shape, data }: Tensor): void {
  assert(isShape(shape), 'a shape is invalid');
  assert.equal(data.length, byteLengthOf(dtype, shape));
}

/** Makes a slow input a finding. libFuzzer's own timeout goes by the clock, so a busy machine needs it lax. */
export function bounded<T extends Promise<void> | void>(target: (input: Buffer) => T) {
  return (input: Buffer) => {
    const before = process.cpuUsage();
    const check = () => assert(process.cpuUsage(before).user < MOST_CPU_SECONDS * 1e6, 'the input took too long');
    const result = target(input);
    return result instanceof Promise ? result.then(check) : check();
  };
}

/** An input's first byte holds choices, a bit each, and the rest is the file. */
export function split(input: Buffer): { choices: boolean[]; file: Buffer } {
  const [bits = 0] = input;
  return {
    choices: Array.from({ length: 8 }, (_, bit) => (bits >> bit) % 2 === 1),
    file: Buffer.from(input.subarray(1)),
  };
}

export const seedOf = (choices: number, ...parts: (Uint8Array | string)[]) =>
  Buffer.concat([Buffer.of(choices), ...parts.map((part) => Buffer.from(part))]);
