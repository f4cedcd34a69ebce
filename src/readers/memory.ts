import { setTimeout } from 'node:timers/promises';
import type { Addon, EngineError, Lease } from '../addon/types.js';
import { Problem } from '../errors.js';
import { formatBytes } from '../wording.js';
import { DataError } from './errors.js';

const RETRY_PAUSE_MS = 10;
const LONGEST_WAIT_MS = 10_000;
/** One block must leave room for the windows and batches around it. */
const SHARE_OF_BUDGET = 1 / 2;

/** Pool memory that goes back when its last holder releases it. Whoever receives a block holds it once. */
export class Block {
  readonly bytes: Uint8Array;
  private holders = 1;

  constructor(
    private readonly lease: Lease,
    private readonly addon: Addon,
  ) {
    this.bytes = new Uint8Array(lease.bytes);
  }

  retain(): this {
    this.holders++;
    return this;
  }

  release(): void {
    if (--this.holders === 0) this.addon.releaseLease(this.lease);
  }
}

/** A reader's hold on the host budget. All of it shows in the ledger under the pipeline. */
export class ReaderMemory {
  readonly caller: number;
  /** A caller that holds nothing, and is closed as soon as the reader is aborted, which cancels the engine's work. */
  readonly work: number;
  readonly maxBlockBytes: number;
  /** For what is held compressed and plain at once. */
  readonly maxPageBytes: number;
  private readonly closing = new AbortController();

  constructor(
    readonly addon: Addon,
    readonly pipeline: number,
    hostMemoryLimit: number,
  ) {
    this.caller = addon.openCaller();
    this.work = addon.openCaller();
    this.maxBlockBytes = Math.min(Math.floor(hostMemoryLimit * SHARE_OF_BUDGET), 2 ** 31 - 1);
    this.maxPageBytes = Math.min(Math.floor(hostMemoryLimit / 3), this.maxBlockBytes);
  }

  /** Aborts when the reader closes, so that waits and transfers end early. */
  get signal(): AbortSignal {
    return this.closing.signal;
  }

  /** What to say of more than `maxBlockBytes`. */
  get overLimit(): string {
    return `over the limit of ${formatBytes(this.maxBlockBytes)}, half of HEADRACE_HOST_MEMORY_LIMIT`;
  }

  /** The bytes are not cleared. `mayPin` is for bytes that go to the engine as they are. */
  async allocate(bytes: number, purpose: string, mayPin = false): Promise<Block> {
    if (bytes > this.maxBlockBytes) {
      throw new DataError('too_large', `A ${purpose} of ${formatBytes(bytes)} is ${this.overLimit}.`);
    }
    const { addon, pipeline, caller } = this;
    return new Block(await this.whenRoom(() => addon.allocateLease(pipeline, caller, bytes, purpose, mayPin)), addon);
  }

  /** Tries again for a while when the budget is full, since batches that are on their way out will make room. */
  async whenRoom<T>(attempt: () => Promise<T> | T): Promise<T> {
    for (const deadline = performance.now() + LONGEST_WAIT_MS; ; await setTimeout(RETRY_PAUSE_MS)) {
      this.signal.throwIfAborted();
      try {
        return await attempt();
      } catch (error) {
        if ((error as EngineError).code !== 'out_of_memory' || performance.now() > deadline) throw error;
      }
    }
  }

  /** Stops waiting, when the reader closes, for work that is not its own to stop. */
  unlessClosed<T>(work: Promise<T> | T): Promise<T> {
    const { signal } = this;
    return new Promise((resolve, reject) => {
      const stop = () => reject(signal.reason as Error);
      void Promise.resolve(work)
        .then(resolve, reject)
        .finally(() => signal.removeEventListener('abort', stop));
      if (signal.aborted) stop();
      else signal.addEventListener('abort', stop);
    });
  }

  abort(): void {
    this.closing.abort(new Problem('cancelled', 'The reader was closed.'));
    this.addon.closeCaller(this.work);
  }

  /** Blocks that are still held a second later show as orphans. */
  close(): void {
    this.abort();
    this.addon.closeCaller(this.caller);
  }
}
