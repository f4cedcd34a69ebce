import { setTimeout } from 'node:timers/promises';
import type { Addon, SampleFailure } from '../../addon/types.js';
import { oneAtATime } from '../../base/promises.js';
import { batchShape, type Metadata, type Output } from '../../engine/frames.js';
import { Problem } from '../../errors/problem.js';
import { dtypes, elementCount, type Tensor } from '../../frames/tensor.js';
import type { Representation } from '../exchange.js';

/** They take about half a second to write. */
const MAX_VALUES = 2 ** 21;
/** Under a millisecond of the event loop. */
const VALUES_A_PIECE = 8192;
const PIECE_BYTES = 64 * 1024;

/** JSON text, in which a tensor stands for its values with commas between them. */
export type JsonParts = (string | Tensor)[];

/** An object of `fields`, and the tensor's values as its `data`. */
export const withData = (fields: object, tensor: Tensor): JsonParts => [
  `${JSON.stringify(fields).slice(0, -1)},"data":[`,
  tensor,
  ']}',
];

export const withCommas = (items: JsonParts[]) => items.flatMap((item, index) => (index > 0 ? [',', ...item] : item));

function* piecesOf(addon: Addon, parts: JsonParts): Generator<Buffer, void> {
  let text = '';
  for (const part of parts) {
    if (typeof part === 'string') {
      text += part;
      continue;
    }
    const step = VALUES_A_PIECE * dtypes[part.dtype].size;
    for (let at = 0; at < part.data.length; at += step) {
      text += (at > 0 ? ',' : '') + addon.formatValues(part.dtype, part.data.subarray(at, at + step));
      if (text.length < PIECE_BYTES) continue;
      yield Buffer.from(text);
      text = '';
    }
  }
  yield Buffer.from(text);
}

/** All responses together get one piece in a millisecond, which leaves most of the event loop to other calls. */
const inTurn = oneAtATime();

async function* takingTurns(pieces: Iterable<Buffer>): AsyncGenerator<Buffer> {
  for (const piece of pieces) {
    yield piece;
    await inTurn(() => setTimeout(1));
  }
}

/** Long text is several times the size of its tensors, so it is made only as fast as the client reads it. */
export function jsonChunks(addon: Addon, parts: JsonParts, remedy: string): Representation['chunks'] {
  const values = parts.reduce((sum, part) => sum + (typeof part === 'string' ? 0 : elementCount(part.shape)), 0);
  if (values <= MAX_VALUES)
    return values < VALUES_A_PIECE ? [...piecesOf(addon, parts)] : takingTurns(piecesOf(addon, parts));
  throw new Problem('too_large', `The answer has ${values} values, and JSON takes ${MAX_VALUES}. ${remedy}`);
}

/** `{…metadata, errors, outputs: {name: tensor}}`, where a ragged output is a list of tensors and `data` is flat. */
export function toJson(
  addon: Addon,
  outputs: Output[],
  errors: SampleFailure[],
  about: Metadata,
): Representation['chunks'] {
  const partsOf = (tensor: Tensor, layout: string) =>
    withData({ dtype: tensor.dtype, shape: tensor.shape, layout }, tensor);
  const members = outputs.flatMap(({ name, ragged, concat, dtype, layout, samples, data }) => {
    if (!samples[0]) return [];
    const shape = batchShape(
      samples.map((sample) => sample.shape),
      concat,
    );
    const value = ragged
      ? ['[', ...withCommas(samples.map((sample) => partsOf(sample, layout))), ']']
      : partsOf({ dtype, shape, data }, concat ? layout : layout && `N${layout}`);
    return [[`${JSON.stringify(name)}:`, ...value]];
  });
  const parts = [`${JSON.stringify({ ...about, errors }).slice(0, -1)},"outputs":{`, ...withCommas(members), '}}'];
  return jsonChunks(addon, parts, 'Ask for application/x-safetensors or application/x-npy.');
}
