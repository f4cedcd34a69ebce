// What a file format gives to the readers. Order, shards, windows and checkpoints are none of its business.
import type { ArgumentSchema } from '../../engine/addon-types.js';
import type { Tensor } from '../../frames/tensor.js';
import type { ReaderArguments } from '../arguments.js';
import type { DataError } from '../errors.js';
import type { Block, ReaderMemory } from '../memory.js';
import type { DataFile } from '../storage/files.js';

/** A sample of a shard. `name` follows the file's in its key: a row's number, or a member's base name. */
export type ShardEntry =
  | {
      name: string;
      /** One for each output. */
      values: Tensor[];
      /** All the pool memory that `values` lie in, each retained for the receiver. */
      blocks: Block[];
      /** The bytes of the file that it spans, where its blocks hold only it and its neighbours. Else it is copied. */
      span?: number;
    }
  | { name: string; error: DataError };

/** Reads one shard front to back, one call at a time. It throws a `DataError` where the rest of the file is lost. */
export interface Cursor {
  /** Undefined at the end. */
  next(): Promise<ShardEntry | undefined>;
  /** Passes over what `next` would give. False at the end. */
  skip(): Promise<boolean>;
  /** Where the next sample begins, for `CursorOptions.offset`; 0 if the format has no use for it. */
  readonly offset: number;
  /** The memory that closing it would free. */
  readonly heldBytes: number;
  /** Called once, with no call under way. Resolves when all that it held is back. */
  close(): Promise<void>;
}

export interface CursorOptions {
  memory: ReaderMemory;
  /** How many samples come before the first one wanted. */
  ordinal: number;
  /** The `offset` that a cursor had at `ordinal`, or 0 if that is not known. */
  offset: number;
  /** For a format whose files have parts to shuffle: the order to read `count` parts in. Ordinals follow it. */
  orderParts(count: number): number[];
  /** The most to read before it is needed. */
  readAheadBytes: number;
}

export interface ShardFormat {
  open(file: DataFile, options: CursorOptions): Promise<Cursor>;
  /** Only for a format that knows this without reading the samples. */
  count?(file: DataFile, memory: ReaderMemory): Promise<number>;
  /** Tries the arguments on a first file as the pipeline is built, and throws `ArgumentError` for what cannot work. */
  check?(file: DataFile, memory: ReaderMemory): Promise<void>;
}

interface Declaration {
  name: string;
  /** Says what each output is. */
  doc: string;
  /** Without those that all readers of its kind share. */
  args: ArgumentSchema[];
  /** The argument that has an item for each output, where their number is not fixed. */
  outputsFrom?: string;
  /** Checks what the schema cannot, by throwing `ArgumentError`, and gives the number of outputs. */
  countOutputs(args: ReaderArguments): number;
}

/** A reader of files that hold many samples. */
export interface ShardReader extends Declaration {
  kind: 'shards';
  /** The argument that names the files: a list of paths, with globs and braces. */
  pathsFrom: string;
  /** Runs on a reader thread, so it is the place to import a library. */
  load(args: ReaderArguments): Promise<ShardFormat>;
}

/** A reader of files that are one sample each. */
export interface FileReader extends Declaration {
  kind: 'files';
  /** Whether a list file's lines and class folders give labels. */
  labelled: boolean;
  /** Patterns for the names in a folder. */
  filters(args: ReaderArguments): string[];
  /** The values may be views of `file.bytes`. Throws `DataError`. */
  decode(file: { name: string; bytes: Uint8Array; label: number }, args: ReaderArguments): Tensor[];
}

export type Reader = ShardReader | FileReader;
