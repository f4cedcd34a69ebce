import { setMaxListeners } from 'node:events';
import type { Addon, EngineError, Lease } from '../addon/types.js';
import { unlessAborted } from '../base/promises.js';
import { Problem } from '../errors/problem.js';
import { formatBytes } from '../errors/wording.js';
import { budgetOf, ifRoom, isOutOfMemory, leaseWhenRoom } from '../limits/budget.js';
import type { Settings } from '../settings.js';
import { DataError } from './errors.js';

/** Beyond the stall time, after which paused clients give up what is held for them. */
const FURTHER_PATIENCE_SECONDS = 5;
/** What work waits for if it could not tell how much it lacked. */
const SOME_BYTES = 2 ** 20;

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
  /** How long its work waits for memory. */
  readonly patienceMs: number;
  private readonly closing = new AbortController();

  constructor(
    readonly addon: Addon,
    readonly pipeline: number,
    settings: Pick<Settings, 'hostMemoryLimit' | 'stallSeconds'>,
  ) {
    // Each read that pauses before another try listens to it.
    setMaxListeners(0, this.signal);
    this.caller = addon.openCaller();
    this.work = addon.openCaller();
    ({ largestBlock: this.maxBlockBytes, largestPage: this.maxPageBytes } = budgetOf(settings));
    this.patienceMs = (settings.stallSeconds + FURTHER_PATIENCE_SECONDS) * 1000;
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
    this.signal.throwIfAborted();
    const { addon, pipeline, caller, work: cancelWith, patienceMs } = this;
    const request = { bytes, purpose, mayPin, share: 'ahead', cancelWith, patienceMs } as const;
    return new Block(await leaseWhenRoom(addon, pipeline, caller, request), addon);
  }

  /** An untouched block that stands in the budget for objects which exist already. Undefined if there is no room. */
  standIn(bytes: number, purpose: string): Block | undefined {
    if (this.signal.aborted || bytes > this.maxBlockBytes) return undefined;
    const request = { bytes, purpose, share: 'ahead', standsIn: true, overShare: true } as const;
    return ifRoom(() => new Block(this.addon.allocateLease(this.pipeline, this.caller, request), this.addon));
  }

  /** For the engine's work outside a run, which takes its own memory. If it finds none, it waits its turn for as much. */
  async whenRoom<T>(attempt: () => Promise<T>): Promise<T> {
    const { addon, pipeline, caller, work: cancelWith } = this;
    for (const deadline = performance.now() + this.patienceMs; ;) {
      this.signal.throwIfAborted();
      try {
        return await attempt();
      } catch (error) {
        const [patienceMs, bytes = SOME_BYTES] = [deadline - performance.now(), (error as EngineError).neededBytes];
        if (!isOutOfMemory(error) || patienceMs < 0) throw error;
        const request = { bytes, purpose: 'read-ahead', share: 'ahead', cancelWith, patienceMs } as const;
        addon.releaseLease(await addon.waitForLease(pipeline, caller, request));
      }
    }
  }

  /** Stops waiting, when the reader closes, for work that is not its own to stop. */
  unlessClosed<T>(work: Promise<T> | T): Promise<T> {
    return unlessAborted(this.signal, work);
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

/** Gives `resource` once `prepare` has worked on it. If that fails, it is closed, so that nothing stays held. */
export async function prepared<T extends { close(): unknown }>(resource: T, prepare: (resource: T) => Promise<void>) {
  try {
    await prepare(resource);
    return resource;
  } catch (error) {
    await resource.close();
    throw error;
  }
}
