import type { IncomingMessage } from 'node:http';
import type { Socket } from 'node:net';
import { Problem } from '../errors.js';
import { Outbox } from '../memory/outbox.js';
import type { Tally } from '../memory/tallies.js';
import type { Settings } from '../settings.js';
import { formatBytes } from '../wording.js';

/** The rest is for answering them. */
const SHARE_OF_BUDGET = 1 / 4;
/** What a body of unknown length counts as. The pools bound the rest of it. */
const CHUNKED_BYTES = 2 ** 20;
/** An answer that is not read in this time is dropped, even with memory to spare. */
const ANSWER_TIMEOUT_MS = 300_000;
const OVERLOAD_LASTS_MS = 10_000;

/** Bounds the HTTP calls between their headers and their answers, so that overload is refused before a body is read. */
export class Admission {
  calls = 0;
  private bytes = 0;
  private refusedAt = -Infinity;

  constructor(
    private readonly settings: Settings,
    private readonly unsent: Tally,
  ) {}

  get isOverloaded(): boolean {
    return performance.now() - this.refusedAt < OVERLOAD_LASTS_MS;
  }

  /** Gives the function by which the call leaves the queue, which is safe to repeat. */
  admit({ headers }: IncomingMessage): () => void {
    const { maxQueuedCalls, maxQueuedBytes, maxFrameBytes, hostMemoryLimit } = this.settings;
    const declared = headers['transfer-encoding'] ? CHUNKED_BYTES : Number(headers['content-length'] ?? 0);
    // Retrying would not help such a body, and its route says so.
    const bytes = declared > maxFrameBytes ? 0 : declared;
    const room = Math.min(maxQueuedBytes, hostMemoryLimit * SHARE_OF_BUDGET);
    if (this.calls >= maxQueuedCalls || (bytes > 0 && this.bytes > 0 && this.bytes + bytes > room)) {
      this.refusedAt = performance.now();
      const waiting = `${this.calls} calls (${formatBytes(this.bytes)}) are waiting`;
      throw new Problem('overloaded', `${waiting}. Retry, send fewer at once, or add a replica.`);
    }
    this.calls++;
    this.bytes += bytes;
    let queued = true;
    return () => {
      if (!queued) return;
      queued = false;
      this.calls--;
      this.bytes -= bytes;
    };
  }

  /** Drops the connection if the answer lies unread. Gives the function to call once it has gone. */
  watchAnswer(bytes: number, socket: Socket): () => void {
    const outbox = new Outbox(this.unsent, this.settings, () => socket.destroy());
    const timeout = setTimeout(() => socket.destroy(), ANSWER_TIMEOUT_MS);
    outbox.add(bytes);
    return () => {
      clearTimeout(timeout);
      outbox.sent(bytes);
    };
  }
}
