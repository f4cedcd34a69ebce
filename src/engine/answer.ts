import { encodeHeader, type Entry } from '../frames/encode.js';
import { byteLengthOf } from '../frames/tensor.js';
import type { Plan, RunResult } from './addon-types.js';

/** A frame in two pieces. `data` is a view of the run's lease, so it is gone once that is released. */
export interface AnswerFrame {
  header: Uint8Array;
  data: Uint8Array;
}

export function answerFrame(plan: Plan, { lease, outputs, failures }: RunResult, id?: string): AnswerFrame {
  const entries: Entry[] = [];
  let length = 0;
  plan.outputs.forEach(({ name, ragged }, index) => {
    const output = outputs[index];
    if (!output?.shapes[0]) return;
    const { dtype, shapes } = output;
    let { offset } = output;
    length += output.byteLength;
    if (!ragged) entries.push({ name, dtype, shape: [shapes.length, ...output.shapes[0]], offset });
    else {
      shapes.forEach((shape, sample) => {
        entries.push({ name: `${name}/${sample}`, dtype, shape, offset });
        offset += byteLengthOf(dtype, shape);
      });
    }
  });
  const metadata: Record<string, string> = {};
  if (id !== undefined) metadata.id = id;
  if (failures.length > 0) metadata.errors = JSON.stringify(failures);
  return { header: encodeHeader(entries, metadata), data: new Uint8Array(lease.bytes, 0, length) };
}
