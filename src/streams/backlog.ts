import type { RunMessage, SlotsMessage } from './messages.js';
import type { MessageStore } from './stream.js';

const MAX_MESSAGES = 4096;

/** A message that is owed an answer. */
export type Incoming =
  { type: 'frame'; message: Buffer; copied?: true } | RunMessage | SlotsMessage | { type: 'refused'; error: unknown };

export const lengthOf = (incoming?: Incoming) => (incoming?.type === 'frame' ? incoming.message.length : 0);

/** What came beyond a stream's bounds, or waits for an output slot. */
export class Backlog {
  private readonly messages: Incoming[] = [];
  private bytes = 0;

  constructor(private readonly store: MessageStore) {}

  get first(): Incoming | undefined {
    return this.messages[0];
  }

  push(incoming: Incoming): void {
    this.messages.push(incoming);
    this.bytes += lengthOf(incoming);
  }

  shift(): void {
    this.bytes -= lengthOf(this.messages.shift());
  }

  /** The first message does not count, so that one of any size may wait. */
  exceeds(maxBytes: number): boolean {
    return this.messages.length > MAX_MESSAGES || this.bytes - lengthOf(this.first) > maxBytes;
  }

  /** For frames that wait while reading goes on, which a full pool would stop. */
  moveOutOfPool(): void {
    for (const incoming of this.messages) {
      if (incoming.type !== 'frame' || incoming.copied) continue;
      const stored = incoming.message;
      incoming.message = this.store.claim(Buffer.from(stored));
      incoming.copied = true;
      this.store.free(stored);
    }
  }

  clear(): void {
    for (const incoming of this.messages.splice(0)) if (incoming.type === 'frame') this.store.free(incoming.message);
    this.bytes = 0;
  }
}
