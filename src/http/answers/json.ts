import { setImmediate } from 'node:timers/promises';
import type { SampleFailure } from '../../addon/types.js';
import type { Metadata } from '../../engine/answer.js';
import { Problem } from '../../errors.js';
import { dtypes, elementCount, elementReader, type Tensor } from '../../frames/tensor.js';
import type { Output } from './outputs.js';

/** The text lives outside the pools, at about 20 bytes a value. */
const MAX_VALUES = 2 ** 21;
/** A few milliseconds of the event loop. */
const VALUES_A_TURN = 16_384;

export function checkValueCount(values: number, remedy: string): void {
  if (values <= MAX_VALUES) return;
  throw new Problem('too_large', `The answer has ${values} values, and JSON takes ${MAX_VALUES}. ${remedy}`);
}

export class JsonWriter {
  private readonly chunks: Uint8Array[] = [];
  private pending = '';
  private values = 0;

  text(text: string): void {
    this.pending += text;
  }

  tensor(tensor: Tensor, layout: string): Promise<void> {
    return this.withData({ dtype: tensor.dtype, shape: tensor.shape, layout }, tensor);
  }

  /** An object of `fields`, and the tensor's values as its `data`. */
  async withData(fields: object, tensor: Tensor): Promise<void> {
    const { dtype, shape } = tensor;
    const read = elementReader(tensor);
    this.text(`${JSON.stringify(fields).slice(0, -1)},"data":[`);
    for (let index = 0, count = elementCount(shape); index < count; index++) {
      const value = read(index);
      const isNull = typeof value === 'number' && !Number.isFinite(value);
      this.text(`${index > 0 ? ',' : ''}${dtype === 'bool' ? value === 1 : isNull ? null : value}`);
      if (++this.values % VALUES_A_TURN === 0) await setImmediate(this.flush());
    }
    this.text(']}');
  }

  flush(): Uint8Array[] {
    this.chunks.push(Buffer.from(this.pending));
    this.pending = '';
    return this.chunks;
  }
}

/** `{…metadata, errors, outputs: {name: tensor}}`, where a ragged output is a list of tensors and `data` is flat. */
export async function toJson(outputs: Output[], errors: SampleFailure[], about: Metadata): Promise<Uint8Array[]> {
  const values = outputs.reduce((sum, { dtype, data }) => sum + data.length / dtypes[dtype].size, 0);
  checkValueCount(values, 'Ask for application/x-safetensors or application/x-npy.');
  const writer = new JsonWriter();
  writer.text(`${JSON.stringify({ ...about, errors }).slice(0, -1)},"outputs":{`);
  const present = outputs.filter(({ samples }) => samples.length > 0);
  for (const [index, { name, ragged, dtype, layout, samples, data }] of present.entries()) {
    writer.text(`${index > 0 ? ',' : ''}${JSON.stringify(name)}:`);
    if (!ragged) {
      const shape = [samples.length, ...(samples[0]?.shape ?? [])];
      await writer.tensor({ dtype, shape, data }, layout && `N${layout}`);
      continue;
    }
    for (const [position, sample] of samples.entries()) {
      writer.text(position > 0 ? ',' : '[');
      await writer.tensor(sample, layout);
    }
    writer.text(']');
  }
  writer.text('}}');
  return writer.flush();
}
