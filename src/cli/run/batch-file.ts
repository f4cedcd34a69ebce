import { type FileHandle, open, rm } from 'node:fs/promises';
import { draftFor } from '../../files.js';
import { encodeHeader, type Entry } from '../../frames/encode.js';
import { encodeNpyHeader } from '../../frames/npy.js';
import { byteLengthOf, dtypes, type Tensor } from '../../frames/tensor.js';
import { quote } from '../../wording.js';
import { Failure } from '../failure.js';
import type { Result } from './results.js';
import { type Sink, unwritable, writeWhole } from './sink.js';

interface Output {
  name: string;
  ragged: boolean;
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
      if (dtype !== spool.dtype || (isStacked && shape.join() !== first.join())) {
        const detail = `Output ${quote(output.name)} is ${dtype} ${quote(shape)}, but ${spool.dtype} ${quote(first)} for`;
        const remedy = 'Name a folder as the output, or declare it ragged and write safetensors.';
        throw new Failure('ragged_output', `${detail} ${this.keys[0]}. ${remedy}`, { file: key });
      }
      spool.shapes.push(isStacked ? first : shape);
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
      ? encodeNpyHeader(first.dtype, this.stackedShape(first))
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
      // Without a name, it goes with this process however that ends.
      await rm(path);
      return spool;
    } catch (error) {
      throw unwritable(this.path, error);
    }
  }

  private stackedShape({ shapes: [shape = []] }: Spool): number[] {
    return [this.keys.length, ...shape];
  }

  private entriesOf(spools: Spool[]): Entry[] {
    let end = 0;
    return spools.flatMap((spool) => {
      const { name, dtype, ragged } = spool;
      return (ragged ? spool.shapes : [this.stackedShape(spool)]).map((shape, at) => {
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
