import { encodeFrame } from '../../frames/encode.js';
import { encodeNpyHeader } from '../../frames/npy.js';
import type { Tensor } from '../../frames/tensor.js';
import { toPng } from '../../http/answers/png.js';
import { quote } from '../../wording.js';
import { Failure } from '../failure.js';
import type { Result } from './results.js';
import { type Format, type Sink, writeWhole } from './sink.js';

function pngOf(key: string, name: string, tensor: Tensor): Promise<Uint8Array[]> {
  const { shape, data } = tensor;
  const isImage = shape.length === 2 || (shape.length === 3 && Math.min(shape[0] ?? 0, shape[2] ?? 0) <= 4);
  if (isImage && data.length > 0) return toPng({ samples: [tensor], layout: '' }, 0, { maxSide: Infinity });
  const detail = `Output ${quote(name)} has the shape ${quote(shape)}, which is no image.`;
  throw new Failure('unfit_result', `${detail} Choose another with --only, or another format.`, { file: key });
}

/** Files for each sample, whose tensors have no batch axis. */
export class SampleFiles implements Sink {
  /** @param pathOf That of a sample's file. Several outputs in npy or PNG add their names to it. */
  constructor(
    private readonly pathOf: (name: string) => string,
    private readonly format: Format,
    private readonly outputs: string[],
  ) {}

  filesOf(name: string): string[] {
    const { format, outputs } = this;
    const path = this.pathOf(name);
    if (format === 'safetensors' || outputs.length === 1) return [path];
    return outputs.map((output) => `${path.slice(0, -format.length)}${output}.${format}`);
  }

  async add(result: Result): Promise<void> {
    const contents = await this.encode(result);
    for (const [at, file] of this.filesOf(result.name).entries()) await writeWhole(file, contents[at] ?? []);
  }

  async finish(): Promise<void> {}

  async close(): Promise<void> {}

  private async encode({ key, tensors }: Result): Promise<Uint8Array[][]> {
    const chosen = this.outputs.map((name): [string, Tensor] => [name, tensors.get(name) as Tensor]);
    if (this.format === 'safetensors') return [[encodeFrame(chosen, { key })]];
    if (this.format === 'npy') return chosen.map(([, { dtype, shape, data }]) => [encodeNpyHeader(dtype, shape), data]);
    return Promise.all(chosen.map(async ([name, tensor]) => pngOf(key, name, tensor)));
  }
}
