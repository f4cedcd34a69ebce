import type { SystemPath } from '../../addon/types.js';
import { allOrUndo } from '../../base/promises.js';
import { windowsBytesOf } from '../../base/text.js';
import type { Settings } from '../../settings.js';
import type { Counters } from '../../stats/counters.js';
import { asDataError, DataError, type DataErrorCode, fileError } from '../errors.js';
import { Block, type ReaderMemory } from '../memory.js';
import { nameOfBytes, systemPath } from './names.js';
import { backOff, defaultPatience, isLocalOutage, onRetry, type Patience, storageFailed } from './outages.js';
import type { FileInfo, RemoteSettings } from './remote-store.js';
import { remoteStoreFor } from './remote.js';
import { isUrl, type Roots, within } from './roots.js';
import { type Siblings, Witnesses } from './witnesses.js';

/** Bytes of a file. Whoever receives it releases `block`. */
export interface Piece extends FileInfo {
  bytes: Uint8Array;
  block: Block;
  /** Where a local file was found. */
  path?: string;
}

type Outcome = Piece | DataError;

interface ReadOptions {
  /** What the ledger calls the memory. */
  purpose: string;
  /** For bytes that go to the engine as they are. */
  mayPin?: boolean;
}

/** One version of a file, such as a shard. It holds no descriptor. */
export interface DataFile extends FileInfo {
  /** As the user wrote it. */
  name: string;
  /** For the engine to read it by itself, after which `countRead` keeps the stats. */
  local?: { path: SystemPath; roots: SystemPath[]; direct: boolean };
  countRead?(bytes: number, fromStorage: number): void;
  /** Runs such reading by the engine, and repeats it through an outage as `read` does. */
  persist?<T>(work: () => Promise<T>): Promise<T>;
  /** Exactly these bytes. Throws `corrupt_file` with the offset if they pass the end, and `file_changed`. */
  read(offset: number, length: number, options: ReadOptions): Promise<Piece>;
}

/**
 * Files that one storage thread has open at once, and reads into one block. Slow storage needs many tasks side by side.
 * But each costs this thread as much as ten samples do, so a task takes more files if they come within `seconds`.
 */
const FILES_A_TASK = { usual: 16, most: 64, seconds: 0.003 };
/** Large files get a thread each, since one thread copies only a few GB a second. */
const BYTES_A_TASK = 8 << 20;
const WHOLE = Number.MAX_SAFE_INTEGER;
const NO_BYTES: ReadOptions = { purpose: 'read-ahead' };

/** A list may have been written on another system than its files, or by `find` from names that are not UTF-8. */
function otherSpellings(name: string, isLocal: boolean): string[] {
  const slashed = name.replaceAll('\\', '/');
  const bytes = isLocal ? windowsBytesOf(name) : undefined;
  const unconverted = bytes ? nameOfBytes(bytes) : name;
  return [...new Set([slashed, slashed.normalize('NFC'), slashed.normalize('NFD'), unconverted])].filter(
    (other) => other !== name,
  );
}

function release(pieces: Outcome[]): void {
  for (const piece of pieces) if (!(piece instanceof DataError)) piece.block.release();
}

/** Waits for all, so that a failure leaves no block behind. */
async function allPieces(tasks: Promise<Outcome[]>[]): Promise<Outcome[]> {
  // `flat` takes twenty times as long.
  return ([] as Outcome[]).concat(...(await allOrUndo(tasks, (made) => release(made.flat()))));
}

/** Releases `pieces` if `work` on them fails. */
async function keptThrough(pieces: Outcome[], work: Promise<void>): Promise<Outcome[]> {
  try {
    await work;
    return pieces;
  } catch (error) {
    release(pieces);
    throw error;
  }
}

/** Reads what the data roots hold, local or remote, into pool memory. */
export class Files {
  private readonly patience: Patience;
  private readonly witnesses: Witnesses;
  /** Judged by the files that were read last, since a size is not known before. */
  private filesATask = FILES_A_TASK.usual;
  private secondsAFile = Infinity;

  constructor(
    readonly memory: ReaderMemory,
    readonly roots: Roots,
    readonly settings: RemoteSettings & Pick<Settings, 'stateDir' | 'threads' | 'storageTries'>,
    readonly counters: Counters,
    private readonly direct: boolean,
  ) {
    this.patience = { ...defaultPatience, tries: settings.storageTries };
    onRetry(memory.signal, () => counters.add('retriedReads', 1));
    this.witnesses = new Witnesses(roots, this.patience, memory.signal, (names) => this.opensAny(names));
  }

  /**
   * Whoever may skip the file, or its samples, gives the `list` that it is from. A `DataError` is then a fault of that
   * file alone, and never of its store.
   */
  async open(name: string, list?: Siblings): Promise<DataFile> {
    const readOne = (offset: number, length: number, options: ReadOptions) =>
      this.confirmed(name, list, async () => (await this.read([name], offset, length, options))[0] as Outcome);
    const { size, version, block, path } = await readOne(0, 0, NO_BYTES);
    block.release();
    const read = async (offset: number, length: number, options: ReadOptions) => {
      if (!(offset >= 0 && length >= 0 && offset + length <= size)) {
        const need = `${length} bytes are needed from offset ${offset}`;
        throw fileError('corrupt_file', name, `is truncated or damaged: it ends at offset ${size}, but ${need}`);
      }
      const piece = await readOne(offset, length, options);
      if (piece.version === version) return piece;
      piece.block.release();
      throw fileError('file_changed', name, 'changed while it was being read');
    };
    const local =
      path === undefined ? undefined : { path: systemPath(path), roots: this.roots.system, direct: this.direct };
    const persist = <T>(work: () => Promise<T>) =>
      this.confirmed(name, list, () => this.retryLocal(name, work).catch(asDataError));
    return { name, size, version, read, local, persist, countRead: this.countRead.bind(this) };
  }

  /**
   * Repeats `work`, which calls `node:fs` about `name`, while it throws EIO, ESTALE, EMFILE or their like, and then throws
   * `storage_failed`. An error about the name itself, such as ENOENT or EACCES, is passed on as it is.
   */
  async retryLocal<T>(name: string, work: () => Promise<T>): Promise<T> {
    for (let failures = 1; ; failures++) {
      try {
        return await work();
      } catch (error) {
        if (!isLocalOutage(error)) throw error;
        // Work on several files says which one failed. Node ends its message with the call and the path.
        const { file = name, message } = error as Error & { file?: string };
        if (failures >= this.patience.tries) throw storageFailed(file, failures, message.replace(/,.*/s, ''));
      }
      await backOff(failures, this.patience, this.memory.signal);
    }
  }

  /** In the order of `names`, and at most `most` bytes of each. `list` is as for `open`. */
  async readWhole(names: readonly string[], options: ReadOptions, list?: Siblings, most = WHOLE): Promise<Outcome[]> {
    const readEach = (some: readonly string[]) => {
      const tasks: Promise<Outcome[]>[] = [];
      for (let first = 0; first < some.length; first += this.filesATask) {
        tasks.push(this.read(some.slice(first, first + this.filesATask), 0, most, options));
      }
      return allPieces(tasks);
    };
    const pieces = await readEach(names);
    const bytes = pieces.reduce((sum, piece) => sum + (piece instanceof DataError ? 0 : piece.bytes.length), 0);
    const inTime = Math.max(FILES_A_TASK.usual, Math.floor(FILES_A_TASK.seconds / this.secondsAFile));
    if (bytes > 0)
      this.filesATask = Math.min(FILES_A_TASK.most, inTime, Math.ceil((BYTES_A_TASK * pieces.length) / bytes));
    return list ? keptThrough(pieces, this.witnesses.confirm(list, names, pieces, readEach)) : pieces;
  }

  /** For each file, text that differs once its size, time or ETag does. It reads none of their bytes. */
  async stampsOf(names: readonly string[], list: Siblings): Promise<string[]> {
    const pieces = await this.readWhole(names, NO_BYTES, list, 0);
    release(pieces);
    return pieces.map((piece) => (piece instanceof DataError ? piece.code : `${piece.size}@${piece.version}`));
  }

  private async confirmed<T>(name: string, list: Siblings | undefined, attempt: () => Promise<T | DataError>) {
    const results: [T | DataError] = [await attempt()];
    if (list) await this.witnesses.confirm(list, [name], results, async () => [await attempt()]);
    const [result] = results;
    if (result instanceof DataError) throw result;
    return result;
  }

  private async opensAny(names: string[]): Promise<boolean> {
    const pieces = await this.read(names, 0, 0, NO_BYTES);
    release(pieces);
    return pieces.some((piece) => !(piece instanceof DataError));
  }

  private async read(names: string[], offset: number, length: number, options: ReadOptions) {
    const pieces = await this.readAsSpelt(names, offset, length, options);
    const isMissing = (piece?: Outcome) => piece instanceof DataError && piece.code === 'file_not_found';
    const respell = async () => {
      for (const [index, name] of names.entries()) {
        if (!isMissing(pieces[index])) continue;
        for (const spelling of otherSpellings(name, !isUrl(within(this.roots.first ?? '', name)))) {
          const [found] = await this.readAsSpelt([spelling], offset, length, options);
          if (found === undefined || isMissing(found)) continue;
          pieces[index] = found;
          break;
        }
      }
    };
    return pieces.some(isMissing) ? keptThrough(pieces, respell()) : pieces;
  }

  private async readAsSpelt(names: string[], offset: number, length: number, options: ReadOptions) {
    const paths = names.map((name) => {
      try {
        return this.roots.resolveFile(name);
      } catch (error) {
        return asDataError(error);
      }
    });
    if (paths.every((path): path is string => typeof path === 'string' && !isUrl(path))) {
      return this.readLocal(names, paths, offset, length, options);
    }
    return allPieces(
      paths.map(async (path, index) => {
        if (path instanceof DataError) return [path];
        if (isUrl(path)) return [await this.readRemote(path, offset, length, options).catch(asDataError)];
        return this.readLocal(names.slice(index, index + 1), [path], offset, length, options);
      }),
    );
  }

  private async readLocal(names: string[], paths: string[], offset: number, length: number, options: ReadOptions) {
    const { memory, direct } = this;
    const request = {
      paths: systemPath(paths.join('\0')),
      offset,
      length,
      roots: this.roots.system,
      direct,
      maxLength: memory.maxBlockBytes,
      mayPin: options.mayPin ?? false,
      purpose: options.purpose,
    };
    const { addon, pipeline, caller } = memory;
    const attempt = async () => {
      const read = await memory.whenRoom(() => addon.readRanges(pipeline, caller, request));
      const at = read.ranges.findIndex((range) => 'code' in range && range.code === 'storage_failed');
      const failed = read.ranges[at];
      if (!failed || !('code' in failed)) return read;
      addon.releaseLease(read.lease);
      throw Object.assign(new Error(failed.detail), { code: failed.code, file: names[at] });
    };
    const { lease, ranges, storageBytes, seconds } = await this.retryLocal(names[0] ?? '', attempt);
    this.secondsAFile = seconds / names.length;
    const block = new Block(lease, addon);
    let bytesRead = 0;
    const pieces = ranges.map((range, index): Outcome => {
      if ('code' in range) return fileError(range.code as DataErrorCode, names[index] ?? '', range.detail);
      bytesRead += range.length;
      const bytes = block.bytes.subarray(range.start, range.start + range.length);
      return { bytes, block: block.retain(), size: range.fileSize, version: range.version, path: paths[index] };
    });
    block.release();
    this.countRead(bytesRead, storageBytes);
    return pieces;
  }

  private countRead(bytes: number, fromStorage: number): void {
    this.counters.add('storageBytes', fromStorage);
    // Below 0 where the kernel read ahead, which evens out as those bytes are read.
    this.counters.add('pageCacheBytes', bytes - fromStorage);
  }

  private async readRemote(path: string, offset: number, length: number, options: ReadOptions): Promise<Piece> {
    const store = await remoteStoreFor(path, this.settings);
    let block: Block | undefined;
    const allocate = (bytes: number) => this.memory.allocate(bytes, options.purpose, options.mayPin);
    const room = async (bytes: number) => (block = await allocate(bytes)).bytes;
    try {
      const info = await store.read({ path, offset, length }, room, this.memory);
      block ??= await allocate(0);
      this.counters.add('remoteBytes', block.bytes.length);
      return { ...info, bytes: block.bytes, block };
    } catch (error) {
      block?.release();
      throw error;
    }
  }
}
