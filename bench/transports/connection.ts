import type { Tensor } from '../support/tensors.js';

/** One call with its input made ready, to be repeated. The output is valid only while `inspect` runs. */
export type Call = (inspect?: (output: Tensor) => void) => Promise<void>;

/** A way to one pipeline, on which several calls may be in flight. */
export interface Connection {
  prepare(batch: Tensor[], seed?: number): Call;
  close(): void;
}

/** Makes the call once, and keeps a copy of its output. */
export async function outputOf(call: Call): Promise<Tensor> {
  let copy: Tensor | undefined;
  await call((output) => (copy = { ...output, data: new Uint8Array(output.data) }));
  if (!copy) throw new Error('the call gave no output');
  return copy;
}
