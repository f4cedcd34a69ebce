import { lstatSync } from 'node:fs';
import { type FileHandle, open, rm } from 'node:fs/promises';
import { loadAddon } from '../../addon/load.js';
import { draftFor, replaceFile } from '../../base/files.js';
import { quote } from '../../errors/wording.js';
import { encodeFrame, encodeHeader, type Entry } from '../../frames/frame.js';
import { batchShape } from '../../engine/frames.js';
import { encodeNpyHeader } from '../../frames/npy.js';
import { byteLengthOf, dtypes, type Tensor } from '../../frames/tensor.js';
import { mostPngBytes, pictureOf } from '../../http/answers/png.js';
import { Failure, reasonOf } from '../failure.js';
import type { Result } from './calls.js';

export type Format = 'safetensors' | 'npy' | 'png';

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
    return lstatSync(path, { throwIfNoEntry: false }) !== undefined;
  } catch {
    // Writing it will tell why.
    return false;
  }
}

function unwritable(file: string, error: unknown): Failure {
  const { code } = error as NodeJS.ErrnoException;
  const reason = code === 'EEXIST' || code === 'ENOTDIR' ? 'a folder on its path is a file' : reasonOf(error);
  const detail = `It cannot be written: ${reason}.`;
  return new Failure(code === 'ENAMETOOLONG' ? 'unfit_result' : 'unwritable_file', detail, { file });
}

function writeWhole(file: string, parts: Iterable<Uint8Array> | AsyncIterable<Uint8Array>): Promise<void> {
  return replaceFile(file, parts).catch((error: unknown) => Promise.reject(unwritable(file, error)));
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
  /** @param pathOf Gives the path of a sample's file. Several outputs in npy or PNG add their names to it. */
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

  private async encode({ key, tensors }: Result): Promise<Uint8Array[][]> {
    const chosen = this.outputs.map((name): [string, Tensor] => [name, tensors.get(name) as Tensor]);
    if (this.format === 'safetensors') return [[encodeFrame(chosen, { key })]];
    if (this.format === 'npy') return chosen.map(([, { dtype, shape, data }]) => [encodeNpyHeader(dtype, shape), data]);
    return Promise.all(chosen.map(([name, tensor]) => pngOf(key, name, tensor)));
  }
}

interface Output {
  name: string;
  ragged: boolean;
  concat?: boolean;
}

/** An output's samples so far, whose bytes wait on disk until the header is known. */
interface Spool extends Output, Pick<Tensor, 'dtype'> {
  shapes: number[][];
  file: FileHandle;
}

/** All samples in one file: a frame with their `keys`, or an array with those beside it. */
export class BatchFile implements Sink {
  private readonly keys: string[] = [];
  private readonly spools = new Map<string, Spool>();

  constructor(
    private readonly path: string,
    private readonly isNpy: boolean,
    private readonly outputs: Output[],
    private readonly signal: AbortSignal,
  ) {}

  filesOf(): string[] {
    return this.isNpy ? [this.path, `${this.path}.keys.json`] : [this.path];
  }

  async add({ key, tensors }: Result): Promise<void> {
    for (const output of this.outputs) {
      const { dtype, shape, data } = tensors.get(output.name) as Tensor;
      const spool = this.spools.get(output.name) ?? (await this.open(output, dtype));
      const [first = shape] = spool.shapes;
      const isStacked = this.isNpy || !output.ragged;
      const from = output.concat ? 1 : 0;
      if (dtype !== spool.dtype || (isStacked && shape.slice(from).join() !== first.slice(from).join())) {
        const detail = `Output ${quote(output.name)} is ${dtype} ${quote(shape)}, but ${spool.dtype} ${quote(first)} for`;
        const remedy = 'Name a folder as the output, or declare it ragged and write safetensors.';
        throw new Failure('ragged_output', `${detail} ${this.keys[0]}. ${remedy}`, { file: key });
      }
      spool.shapes.push(isStacked && !output.concat ? first : shape);
      await spool.file.appendFile(data).catch((error: unknown) => Promise.reject(unwritable(this.path, error)));
    }
    this.keys.push(key);
  }

  async finish(): Promise<void> {
    // The widest type first, so that every tensor is aligned.
    const spools = [...this.spools.values()].sort((a, b) => dtypes[b.dtype].size - dtypes[a.dtype].size);
    const [first] = spools;
    if (!first) return;
    const [keys, [, keyFile]] = [JSON.stringify(this.keys), this.filesOf()];
    const header = this.isNpy
      ? encodeNpyHeader(first.dtype, batchShape(first.shapes, first.concat))
      : encodeHeader(this.entriesOf(spools), { keys });
    await writeWhole(this.path, this.contents(header, spools));
    if (keyFile !== undefined) await writeWhole(keyFile, [Buffer.from(`${keys}\n`)]);
  }

  async close(): Promise<void> {
    for (const { file } of this.spools.values()) await file.close();
  }

  private async open(output: Output, dtype: Spool['dtype']): Promise<Spool> {
    try {
      const path = await draftFor(this.path);
      const spool = { ...output, dtype, shapes: [], file: await open(path, 'ax+') };
      this.spools.set(output.name, spool);
      // A file without a name goes with this process, however that ends.
      await rm(path);
      return spool;
    } catch (error) {
      throw unwritable(this.path, error);
    }
  }

  private entriesOf(spools: Spool[]): Entry[] {
    let end = 0;
    return spools.flatMap((spool) => {
      const { name, dtype, ragged } = spool;
      return (ragged ? spool.shapes : [batchShape(spool.shapes, spool.concat)]).map((shape, at) => {
        const offset = end;
        end += byteLengthOf(dtype, shape);
        return { name: ragged ? `${name}/${at}` : name, dtype, shape, offset };
      });
    });
  }

  private async *contents(header: Uint8Array, spools: Spool[]): AsyncGenerator<Uint8Array> {
    yield header;
    for (const { file } of spools) {
      for await (const chunk of file.createReadStream({ start: 0, highWaterMark: 2 ** 20 })) {
        this.signal.throwIfAborted();
        yield chunk as Buffer;
      }
    }
  }
}
