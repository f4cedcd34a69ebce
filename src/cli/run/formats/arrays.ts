import { batchShape } from '../../../engine/frames.js';
import { encodeHeader, type Entry } from '../../../frames/frame.js';
import { encodeNpyHeader } from '../../../frames/npy.js';
import { byteLengthOf, type DType, dtypes, type Tensor } from '../../../frames/tensor.js';
import type { Output } from '../results.js';
import { OpenFile, type Packer, type Packing, type Row, textOfKey, unlikeFirst } from './packer.js';

/** An output's samples so far, whose bytes lie in `file` from `start`. */
interface Column extends Output {
  dtype: DType;
  shapes: number[][];
  file: OpenFile;
  start: number;
  bytes: number;
}

/** A guess that is far off only costs a move. */
const MOST_EXPECTED = 100_000;
const MOST_PADDING = 2 ** 20;

const aligned = (bytes: number) => Math.ceil(bytes / 8) * 8;

/**
 * A header, and then each output's samples back to back. The header is known only at the end, so the largest output is
 * written where it will probably belong, and the others wait in temporary files.
 */
abstract class Arrays implements Packer {
  readonly keys: string[] = [];
  /** The widest type first, so that every tensor is aligned. */
  protected columns: Column[] = [];

  constructor(protected readonly packing: Packing) {}

  add(rows: Row[]): void {
    if (rows[0] && this.keys.length === 0) this.begin(rows[0]);
    for (const row of rows) {
      this.keys.push(textOfKey(row.key));
      for (const column of this.columns) this.addShape(column, row);
    }
    for (const column of this.columns) {
      const parts = rows.map(({ tensors }) => (tensors.get(column.name) as Tensor).data);
      column.file.write(parts, column.start + column.bytes);
      column.bytes += parts.reduce((sum, { length }) => sum + length, 0);
    }
  }

  finish(): void {
    const { file } = this.packing;
    const main = this.columns.find((column) => column.file === file) as Column;
    const before = this.columns.slice(0, this.columns.indexOf(main)).reduce((sum, { bytes }) => sum + bytes, 0);
    const header = this.header(main.start - before);
    file.copyFrom(file, main.start, header.length + before, main.bytes);
    file.write([header], 0);
    let end = header.length;
    for (const column of this.columns) {
      if (column !== main) file.copyFrom(column.file, 0, end, column.bytes);
      end += column.bytes;
    }
    file.truncate(end);
  }

  close(): void {
    for (const { file } of this.columns.splice(0)) if (file !== this.packing.file) file.close();
  }

  /** It is `room` bytes long if it can be. */
  protected abstract header(room: number): Uint8Array;

  protected abstract roomForHeader(first: Row, count: number): number;

  private begin(first: Row): void {
    const { file, outputs, scratch, expected } = this.packing;
    const count = Math.min(expected, MOST_EXPECTED);
    const tensorOf = ({ name }: Output) => first.tensors.get(name) as Tensor;
    const bySize = outputs.toSorted((a, b) => tensorOf(b).data.length - tensorOf(a).data.length);
    let start = this.roomForHeader(first, count);
    for (const output of bySize.toSorted((a, b) => dtypes[tensorOf(b).dtype].size - dtypes[tensorOf(a).dtype].size)) {
      const place = output === bySize[0] ? { file, start } : { file: OpenFile.temporary(scratch), start: 0 };
      this.columns.push({ ...output, ...place, dtype: tensorOf(output).dtype, shapes: [], bytes: 0 });
      start += count * tensorOf(output).data.length;
    }
  }

  private addShape({ name, dtype, shapes, ragged, concat }: Column, row: Row): void {
    const tensor = row.tensors.get(name) as Tensor;
    const [first = tensor.shape] = shapes;
    const from = concat ? 1 : 0;
    if (tensor.dtype !== dtype || (!ragged && tensor.shape.slice(from).join() !== first.slice(from).join())) {
      const remedy = 'Make them alike, or declare it ragged and write safetensors, or write a file for each sample.';
      throw unlikeFirst(name, row, { dtype, shape: first, key: this.keys[0] ?? '' }, remedy);
    }
    shapes.push(ragged || concat ? tensor.shape : first);
  }
}

/** A frame, with the samples' `keys`. */
export class Safetensors extends Arrays {
  protected header(room: number): Uint8Array {
    let end = 0;
    const entries = this.columns.flatMap(({ name, dtype, ragged, concat, shapes }) =>
      (ragged ? shapes : [batchShape(shapes, concat)]).map((shape, at): Entry => {
        const offset = end;
        end += byteLengthOf(dtype, shape);
        return { name: ragged ? `${name}/${at}` : name, dtype, shape, offset };
      }),
    );
    const header = encodeHeader(entries, { keys: JSON.stringify(this.keys) });
    if (room < header.length || room > header.length + MOST_PADDING || room % 8 > 0) return header;
    const padded = Buffer.alloc(room, ' ');
    padded.set(header);
    padded.writeUInt32LE(room - 8);
    return padded;
  }

  protected roomForHeader({ key }: Row, count: number): number {
    const [ENTRY_BYTES, KEY_SPARE_BYTES] = [96, 24];
    const entries = this.packing.outputs.map(({ name, ragged }) => (ragged ? count : 1) * (name.length + ENTRY_BYTES));
    return aligned(
      entries.reduce((sum, bytes) => sum + bytes, 64 + count * (Buffer.byteLength(key) + KEY_SPARE_BYTES)),
    );
  }
}

/** One output, stacked or joined. */
export class Npy extends Arrays {
  constructor(packing: Packing) {
    super({ ...packing, outputs: packing.outputs.map((output) => ({ ...output, ragged: false })) });
  }

  protected header(): Uint8Array {
    const [{ dtype, shapes, concat }] = this.columns as [Column];
    return encodeNpyHeader(dtype, batchShape(shapes, concat));
  }

  protected roomForHeader({ tensors }: Row, count: number): number {
    const { dtype, shape } = tensors.get(this.packing.outputs[0]?.name ?? '') as Tensor;
    return encodeNpyHeader(dtype, [count, ...shape]).length;
  }
}
