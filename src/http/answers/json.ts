import type { Addon, SampleFailure } from '../../addon/types.js';
import { batchShape, type Metadata, type Output } from '../../engine/frames.js';
import { Problem } from '../../errors/problem.js';
import { dtypes, elementCount, type Tensor } from '../../frames/tensor.js';
import type { Piece, Representation } from '../exchange.js';

/** They take about half a second to write. */
export const MAX_VALUES = 2 ** 21;
/** Under a millisecond's work, and some 100 KiB of text. */
const VALUES_A_PIECE = 8192;
const CHARACTERS_A_VALUE = 8;

/** JSON text, in which a tensor stands for its values with commas between them. */
export type JsonParts = (string | Tensor)[];

/** An object of `fields`, and the tensor's values as its `data`. */
export const withData = (fields: object, tensor: Tensor): JsonParts => [
  `${JSON.stringify(fields).slice(0, -1)},"data":[`,
  tensor,
  ']}',
];

export const withCommas = (items: JsonParts[]) => items.flatMap((item, index) => (index > 0 ? [',', ...item] : item));

async function* piecesOf(addon: Addon, parts: JsonParts): AsyncGenerator<Piece> {
  let [piece, values]: [JsonParts, number] = [[], 0];
  for (const part of parts) {
    if (typeof part === 'string') {
      piece.push(part);
      values += part.length / CHARACTERS_A_VALUE;
      continue;
    }
    const { size } = dtypes[part.dtype];
    for (let at = 0; at < part.data.length; at += VALUES_A_PIECE * size) {
      const data = part.data.subarray(at, at + VALUES_A_PIECE * size);
      piece.push(at > 0 ? ',' : '', { ...part, data });
      if ((values += data.length / size) < VALUES_A_PIECE) continue;
      const text = await addon.formatJsonAside(piece);
      yield Object.assign(text, { free: () => addon.discard(text.buffer as ArrayBuffer) });
      [piece, values] = [[], 0];
    }
  }
  yield addon.formatJson(piece);
}

/** Long text is several times the size of its tensors, so it is made only as fast as the client reads it. */
export function jsonChunks(addon: Addon, parts: JsonParts, remedy: string): Representation['chunks'] {
  const values = parts.reduce((sum, part) => sum + (typeof part === 'string' ? 0 : elementCount(part.shape)), 0);
  if (values <= MAX_VALUES) return values < VALUES_A_PIECE ? [addon.formatJson(parts)] : piecesOf(addon, parts);
  throw new Problem('too_large', `The answer has ${values} values, and JSON takes ${MAX_VALUES}. ${remedy}`);
}

/** `{…metadata, errors, outputs: {name: tensor}}`, where a ragged output is a list of tensors and `data` is flat. */
export function toJson(
  addon: Addon,
  outputs: Output[],
  errors: SampleFailure[],
  about: Metadata & { revision?: string },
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
