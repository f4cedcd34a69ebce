import { closeSync, ftruncateSync, mkdtempSync, openSync, readSync, rmSync, writevSync } from 'node:fs';
import { join } from 'node:path';
import { quote } from '../../../errors/wording.js';
import type { Tensor } from '../../../frames/tensor.js';
import { ESCAPED_BYTE } from '../../../readers/storage/names.js';
import { Failure, unwritable } from '../../failure.js';
import type { Output, Tensors } from '../results.js';

export interface Row {
  key: string;
  tensors: Tensors;
}

/** Writes many samples into one file. The bytes follow from the samples alone, however they are batched. */
export interface Packer {
  /** It keeps no view of the tensors. */
  add(rows: Row[]): void;
  finish(): void;
  /** Gives back what it holds beside the file, whether or not it has finished. */
  close?(): void;
}

export interface Packing {
  file: OpenFile;
  outputs: Output[];
  /** About how many samples will come. */
  expected: number;
  /** Sets the file's samples apart from those of the job's other files. */
  number: number;
  /** For temporary files. */
  scratch: string;
}

const COPY_BYTES = 2 ** 20;

/** A file that is written by position, on the calling thread. */
export class OpenFile {
  length = 0;

  constructor(readonly descriptor: number) {}

  /** A file without a name goes with this process, however that ends. */
  static temporary(folder: string): OpenFile {
    const own = mkdtempSync(join(folder, '.headrace-'));
    try {
      return new OpenFile(openSync(join(own, 'spool'), 'wx+'));
    } finally {
      rmSync(own, { recursive: true });
    }
  }

  write(parts: Uint8Array[], position = this.length): void {
    for (let left = parts.filter(({ length }) => length > 0); left.length > 0;) {
      let written = writevSync(this.descriptor, left, position);
      position += written;
      // A disk that fills up takes some of the bytes, and refuses only the next write.
      left = left.flatMap((part) => {
        const taken = Math.min(written, part.length);
        written -= taken;
        return taken < part.length ? part.subarray(taken) : [];
      });
    }
    this.length = Math.max(this.length, position);
  }

  /** The ranges may overlap. */
  copyFrom(source: OpenFile, from: number, to: number, bytes: number): void {
    if (source === this && from === to) return;
    const buffer = Buffer.allocUnsafe(Math.min(bytes, COPY_BYTES));
    for (let done = 0; done < bytes; done += COPY_BYTES) {
      const length = Math.min(COPY_BYTES, bytes - done);
      const at = to > from ? bytes - done - length : done;
      this.write([source.read(buffer.subarray(0, length), from + at)], to + at);
    }
  }

  read(into: Uint8Array, position: number): Uint8Array {
    for (let done = 0, got; done < into.length; done += got) {
      got = readSync(this.descriptor, into, done, into.length - done, position + done);
      if (got === 0) throw new Error('The file was cut short while it was being written.');
    }
    return into;
  }

  /** In pieces that are the caller's to keep. */
  *contents(signal: AbortSignal): Generator<Uint8Array> {
    for (let at = 0; at < this.length; at += COPY_BYTES) {
      signal.throwIfAborted();
      yield this.read(Buffer.allocUnsafe(Math.min(COPY_BYTES, this.length - at)), at);
    }
  }

  truncate(length: number): void {
    ftruncateSync(this.descriptor, (this.length = length));
  }

  close(): void {
    closeSync(this.descriptor);
  }
}

/** Words a fault of the disk, such as that it is full. */
export async function writingTo<T>(place: string, work: () => T | Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    throw (error as NodeJS.ErrnoException).syscall === undefined ? error : unwritable(place, error);
  }
}

const TO_ESCAPE = new RegExp(`${ESCAPED_BYTE.source}|\\\\(?=x)`, 'gu');

/** A key as valid UTF-8. A byte of a name that is none, and a backslash before an "x", are written like `\xe9`. */
export const textOfKey = (key: string) =>
  key.replace(TO_ESCAPE, (unit) => `\\x${(unit.charCodeAt(0) & 0xff).toString(16)}`);

/** For a sample that cannot lie in one array or column with the file's first. */
export function unlikeFirst(
  name: string,
  row: Row,
  first: Pick<Tensor, 'dtype' | 'shape'> & { key: string },
  remedy: string,
): Failure {
  const { dtype, shape } = row.tensors.get(name) as Tensor;
  const detail = `Output ${quote(name)} is ${dtype} ${quote(shape)}, but ${first.dtype} ${quote(first.shape)} for`;
  return new Failure('ragged_output', `${detail} ${first.key}. ${remedy}`, { file: row.key });
}
