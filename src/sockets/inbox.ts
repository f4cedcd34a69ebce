import { randomBytes } from 'node:crypto';
import { isMainThread } from 'node:worker_threads';
import { toProblem } from '../addon/faults.js';
import type { Addon, Lease } from '../addon/types.js';
import type { PipelineVersion, VersionSource } from '../engine/version.js';
import type { Tallies } from '../memory/tallies.js';
import type { MessageStore } from '../streams/stream.js';
import type { Destination } from './splitter.js';
import { READ_BYTES } from './wire.js';

interface InboxOptions {
  addon: Addon;
  source: VersionSource;
  tallies: Tallies;
  /** Whether a message of this length would be delivered. */
  accepts(length: number): boolean;
}

/** Never sent anywhere, so no client's message equals it. */
const STAND_IN = randomBytes(16);

/** One connection's large messages, in pool leases from their first byte until their runs settle. */
export class Inbox implements Destination, MessageStore {
  private readonly held = new Map<Buffer, { lease: Lease; version: PipelineVersion }>();
  private readonly unclaimed: Buffer[] = [];
  private arriving: Buffer | undefined;
  /** Not the stream's, which ends while leases are still being read. */
  private caller: number | undefined;

  constructor(private readonly options: InboxOptions) {}

  reserve(length: number): Buffer | 'wait' | 'decline' {
    const { addon, source } = this.options;
    const { intake } = this.options.tallies;
    if (length === 0 || length > intake.limit || !this.options.accepts(length)) return 'decline';
    if (intake.full) return 'wait';
    let version: PipelineVersion | undefined;
    try {
      version = source.acquire();
      this.caller ??= addon.openCaller();
      // The main thread answers health checks, and must not wait for pages to be pinned.
      const lease = addon.allocateLease(version.handle, this.caller, length, 'request', !isMainThread);
      this.arriving = Buffer.from(lease.bytes);
      this.held.set(this.arriving, { lease, version });
      intake.add(length);
      return this.arriving;
    } catch (error) {
      if (version) source.release(version);
      this.closeIdleCaller();
      return toProblem(error).code === 'out_of_memory' ? 'wait' : 'decline';
    }
  }

  complete(): Buffer {
    if (this.arriving) this.unclaimed.push(this.arriving);
    this.arriving = undefined;
    return STAND_IN;
  }

  abandon(): void {
    if (this.arriving) this.free(this.arriving);
    this.arriving = undefined;
  }

  claim(received: Buffer): Buffer {
    const pooled = received.equals(STAND_IN) && this.unclaimed.shift();
    if (!pooled) this.options.tallies.loose.add(received.length);
    return pooled || received;
  }

  free(message: Buffer): void {
    const hold = this.held.get(message);
    if (!hold) return this.freeLoose(message);
    const { addon, source, tallies } = this.options;
    this.held.delete(message);
    tallies.intake.add(-message.length);
    addon.releaseLease(hold.lease);
    source.release(hold.version);
    this.closeIdleCaller();
  }

  /** For when the stream has ended. It still frees the messages that it claimed. */
  dropUnclaimed(): void {
    for (const message of this.unclaimed.splice(0)) this.free(message);
  }

  private freeLoose(message: Buffer): void {
    this.options.tallies.loose.add(-message.length);
    // A message above the size of one socket read was assembled in a buffer of its own.
    const hasOwnBuffer = message.length > READ_BYTES && message.length === message.buffer.byteLength;
    if (hasOwnBuffer) this.options.addon.discard(message.buffer as ArrayBuffer);
  }

  private closeIdleCaller(): void {
    if (this.caller === undefined || this.held.size > 0) return;
    this.options.addon.closeCaller(this.caller);
    this.caller = undefined;
  }
}
