import { lstatSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { basename, dirname } from 'node:path';
import { loadAddon } from '../../addon/load.js';
import { replaceFile } from '../../base/files.js';
import { quote } from '../../errors/wording.js';
import { encodeFrame } from '../../frames/frame.js';
import { encodeNpyHeader } from '../../frames/npy.js';
import type { Tensor } from '../../frames/tensor.js';
import { mostPngBytes, pictureOf } from '../../http/answers/png.js';
import { systemPath } from '../../readers/storage/names.js';
import { Failure, unwritable } from '../failure.js';
import type { SampleFormat } from './destination.js';
import type { Npy } from './formats/arrays.js';
import { packerFor, type ShardFormat } from './formats/index.js';
import { OpenFile, type Packer, type Packing, type Row, textOfKey, writingTo } from './formats/packer.js';
import type { Output, Result } from './results.js';
import type { Draft, Store } from './stores/store.js';

/** Where results go. */
export interface Sink {
  /** The files that a sample of this name goes to. */
  filesOf(name: string): string[];
  /** Throws `unfit_result` for a result that the sink cannot hold. The sink still takes the next one. */
  add(result: Result): Promise<void>;
  /** Called after the last result. */
  finish?(): Promise<void>;
  close?(): Promise<void>;
}

export function exists(path: string): boolean {
  try {
    return lstatSync(systemPath(path), { throwIfNoEntry: false }) !== undefined;
  } catch {
    // Writing it will tell why.
    return false;
  }
}

function writeWhole(file: string, parts: Iterable<Uint8Array>): Promise<void> {
  return replaceFile(file, parts, systemPath).catch((error: unknown) => Promise.reject(unwritable(file, error)));
}

async function pngOf(key: string, name: string, tensor: Tensor): Promise<Uint8Array[]> {
  const { shape, data } = tensor;
  const isImage = shape.length === 2 || (shape.length === 3 && Math.min(shape[0] ?? 0, shape[2] ?? 0) <= 4);
  if (isImage && data.length > 0) {
    const picture = pictureOf(tensor, '', Infinity);
    const room = new Uint8Array(mostPngBytes(picture));
    return [room.subarray(0, await loadAddon().encodePng(picture, room))];
  }
  const detail = `Output ${quote(name)} has the shape ${quote(shape)}, which is no image.`;
  throw new Failure('unfit_result', `${detail} Choose another with --only, or another format.`, { file: key });
}

/** Files for each sample, whose tensors have no batch axis. */
export class SampleFiles implements Sink {
  /** @param pathOf Gives the path of a sample's file. Several outputs in npy, PNG or JPEG add their names to it. */
  constructor(
    private readonly pathOf: (name: string) => string,
    private readonly format: SampleFormat,
    private readonly outputs: Output[],
  ) {}

  filesOf(name: string): string[] {
    const { format, outputs } = this;
    const path = this.pathOf(name);
    if (format === 'safetensors' || outputs.length === 1) return [path];
    return outputs.map((output) => `${path.slice(0, -format.length)}${output.name}.${format}`);
  }

  async add(result: Result): Promise<void> {
    const contents = await this.encode(result);
    for (const [at, file] of this.filesOf(result.name).entries()) await writeWhole(file, contents[at] ?? []);
  }

  private async encode({ key, tensors }: Result): Promise<Uint8Array[][]> {
    const chosen = this.outputs.map(({ name }): [string, Tensor] => [name, tensors.get(name) as Tensor]);
    if (this.format === 'safetensors') return [[encodeFrame(chosen, { key: textOfKey(key) })]];
    if (this.format === 'npy') return chosen.map(([, { dtype, shape, data }]) => [encodeNpyHeader(dtype, shape), data]);
    const isEncoded = (at: number) => this.outputs[at]?.extensions?.includes(this.format);
    return Promise.all(
      chosen.map(async ([name, tensor], at) => (isEncoded(at) ? [tensor.data] : pngOf(key, name, tensor))),
    );
  }
}

/** All samples in one file. An array has their keys in a second file. */
export class OneFile implements Sink {
  private open?: { draft: Draft; packer: Packer };

  /** @param remote The store that holds the file, unless that is local. */
  constructor(
    private readonly path: string,
    private readonly format: ShardFormat | 'npy',
    private readonly packing: Pick<Packing, 'outputs' | 'expected'> & { rowOf: (result: Result) => Row },
    private readonly remote: Store | undefined,
    private readonly signal: AbortSignal,
  ) {}

  filesOf(): string[] {
    return this.format === 'npy' ? [this.path, `${this.path}.keys.json`] : [this.path];
  }

  async add(result: Result): Promise<void> {
    const { draft, packer } = (this.open ??= await this.begin());
    await writingTo(draft.place, () => packer.add([this.packing.rowOf(result)]));
  }

  async finish(): Promise<void> {
    if (!this.open) return;
    const [{ draft, packer }, [, keyFile]] = [this.open, this.filesOf()];
    await writingTo(draft.place, () => packer.finish());
    await draft.publish();
    if (keyFile === undefined) return;
    const keys = `${JSON.stringify((packer as Npy).keys)}\n`;
    await (this.remote?.write(basename(keyFile), keys) ?? writeWhole(keyFile, [Buffer.from(keys)]));
  }

  async close(): Promise<void> {
    this.open?.packer.close?.();
    await this.open?.draft.discard();
  }

  private async begin(): Promise<{ draft: Draft; packer: Packer }> {
    const { path, remote } = this;
    const draft = await (remote?.draft(basename(path)) ?? writingTo(path, () => this.localDraft()));
    const scratch = remote?.scratch ?? dirname(path);
    return { draft, packer: await packerFor(this.format, { ...this.packing, file: draft.file, number: 0, scratch }) };
  }

  /** It has no name until it is whole, since no later run would remove what a killed one left. */
  private async localDraft(): Promise<Draft> {
    const { path, signal } = this;
    await mkdir(dirname(path), { recursive: true });
    const file = OpenFile.temporary(dirname(path));
    return {
      file,
      place: path,
      publish: () => writeWhole(path, file.contents(signal)),
      discard: async () => file.close(),
    };
  }
}
