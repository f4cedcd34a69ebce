// What a file format gives to the readers. Order, shards, windows and checkpoints are none of its business.
import type { ArgumentSchema, GraphNode, OperatorSchema, ValueRef } from '../../addon/types.js';
import type { Tensor } from '../../frames/tensor.js';
import type { Counters } from '../../stats/counters.js';
import type { ReaderArguments } from '../arguments.js';
import type { DataError } from '../errors.js';
import type { FileList, Naming } from '../listing/file-list.js';
import type { Lister } from '../listing/lister.js';
import type { Block, ReaderMemory } from '../memory.js';
import type { DataFile, Piece } from '../storage/files.js';

/** With what its line in a list says of it. */
export type ListedFile = DataFile & { label?: number; range?: string };

/** A reader's output for one sample. `content` says that its bytes are UTF-8 text, or a whole number written as text. */
export type Value = Tensor & { content?: 'text' | 'integer' };

/** Values that take work. Neighbours in a file share that work until one of them is sealed, started, taken or dropped. */
export interface Deferred {
  bytes: number;
  seal(): void;
  start(): void;
  /** Either this or `drop`, once. */
  take(): Promise<{ values: Tensor[]; blocks: Block[] } | DataError>;
  drop(): Promise<void>;
}

/** A sample of a shard. `name` follows the file's in its key: a row's number, or a member's base name. */
export type ShardEntry =
  | {
      name: string;
      /** One for each output. */
      values: Value[];
      /** All the pool memory that `values` lie in, each retained for the receiver. */
      blocks: Block[];
      /** The bytes of the file that it spans, where its blocks hold only it and its neighbours. Else it is copied. */
      span?: number;
    }
  | { name: string; deferred: Deferred }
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

export interface StreamContext {
  counters: Counters;
  /** The stream as the engine knows it, if its GPU is to decode. */
  gpuOf: number | undefined;
}

export interface CursorOptions {
  memory: ReaderMemory;
  stream?: StreamContext;
  /** How many samples come before the first one wanted. */
  ordinal: number;
  /** The `offset` that a cursor had at `ordinal`, or 0 if that is not known. */
  offset: number;
  /** For a format whose files have parts to shuffle: the order to read `count` parts in. Ordinals follow it. */
  orderParts(count: number): number[];
  /** The most to read before it is needed. */
  readAheadBytes: number;
}

/** What the index keeps of a file in place of its number of samples, so that it serves other arguments too. */
export interface Measure {
  /** What it depends on beside the file. */
  keyOf(range: string): string;
  /** One that reads through the file may tell of each sample as it passes. */
  take(file: ListedFile, memory: ReaderMemory, onSample?: () => void): Promise<number>;
  samplesIn(measure: number): number;
}

export interface ShardFormat {
  /** Its entries are `Deferred`, and a file is slow to open and to count. */
  readonly defers?: boolean;
  readonly measure?: Measure;
  open(file: ListedFile, options: CursorOptions): Promise<Cursor>;
  /** Only for a format that knows this without reading the samples. */
  count?(file: ListedFile, memory: ReaderMemory): Promise<number>;
  /** Tries the arguments on a first file as the pipeline is built, and throws `ArgumentError` for what cannot work. */
  check?(file: DataFile, memory: ReaderMemory): Promise<void>;
}

export type ExtraNode = Pick<GraphNode, 'op' | 'inputs' | 'args'>;

/** Adds to the graph for a reader. */
export interface Assembly {
  /** Stands for the next of a sample's values. */
  source: () => ValueRef;
  /** Gives the node's first output. */
  add: (node: ExtraNode) => ValueRef;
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
  pathsFrom?: string;
  /** Or else they are named as sample files are. */
  files?: Naming;
  /** For a reader whose first output is decoded: its layout, and a node that the engine puts it through. */
  decodes?: { layout: string; finish(args: ReaderArguments): ExtraNode | undefined };
  /** It takes the arguments of `resize`, and gets them together as the object `resize`. */
  resizes?: boolean;
  /** Runs on a reader thread, so it is the place to import a library. `open` is for a file that an argument names. */
  load(args: ReaderArguments, open?: (name: string) => Promise<DataFile>): Promise<ShardFormat>;
}

/** How a reader takes a part of each file, where the arguments that place it are known before the file is read. */
export interface PartReading {
  /** Those arguments. With none of them, the file is read whole. */
  args: string[];
  /** So much of each file's beginning is read for it. */
  headBytes: number;
  /** `args` has this sample's values. The caller releases the block. Throws `DataError`. */
  read(file: PartOfFile, args: ReaderArguments, memory: ReaderMemory): Promise<{ values: Tensor[]; block?: Block }>;
  /** Builds the reader's outputs from those values. */
  assemble(args: ReaderArguments, assembly: Assembly): ValueRef[];
}

export interface PartOfFile {
  name: string;
  head: Piece;
  open(): Promise<DataFile>;
}

/** A reader of files that are one sample each. */
export interface FileReader extends Declaration, Pick<OperatorSchema, 'outputs' | 'optionalOutputs'> {
  kind: 'files';
  list(args: ReaderArguments, lister: Lister): Promise<FileList>;
  /** The values may be views of `file.bytes`. Throws `DataError`. */
  decode(file: { name: string; bytes: Uint8Array; label: number }, args: ReaderArguments, list: FileList): Tensor[];
  /** A node that the engine puts one of the outputs through. */
  finish?(args: ReaderArguments): (ExtraNode & { output: number }) | undefined;
  /** For a reader whose outputs are not its values one for one: builds them. */
  assemble?(args: ReaderArguments, assembly: Assembly): ValueRef[];
  /** Where it applies, it takes the place of `decode` and `finish`. */
  part?: PartReading;
}

export type Reader = ShardReader | FileReader;

/** The part that holds row `ordinal`, and the row's number in it. Beyond the last part, the rows that are left over. */
export function findRow(parts: { rows: number }[], ordinal: number): [part: number, row: number] {
  let [part, row] = [0, ordinal];
  for (let rows; (rows = parts[part]?.rows) !== undefined && row >= rows; part++) row -= rows;
  return [part, row];
}

/** A few bytes of a file, copied to the heap so that there is no block to release. */
export async function readCopy(file: DataFile, offset: number, length: number, purpose = 'read-ahead') {
  const { bytes, block } = await file.read(offset, length, { purpose });
  const copy = Buffer.from(bytes);
  block.release();
  return copy;
}

/** Keeps what a pass over a file has found, for the files that were passed over last and while they stay unchanged. */
export class RecentFiles<T> {
  private readonly found = new Map<string, { version: string; value: T }>();

  constructor(private readonly mostFiles: number) {}

  get({ name, version }: DataFile): T | undefined {
    const entry = this.found.get(name);
    return entry?.version === version ? entry.value : undefined;
  }

  set({ name, version }: DataFile, value: T): T {
    const { found } = this;
    found.delete(name);
    found.set(name, { version, value });
    if (found.size > this.mostFiles) found.delete(found.keys().next().value as string);
    return value;
  }
}
