// V8 collects a program's whole heap whenever its buffers have grown by about 24 MB, which is every third batch of
// photos, and that takes longer than all else that the client does. So the growth is declared in advance, in one step.
import { MessageChannel, receiveMessageOnPort } from 'node:worker_threads';

/** Also the most that results which nobody holds wait for a collection, beyond what V8 allows by itself. */
const ADVANCE_BYTES = 128 * 2 ** 20;
const PIECE_BYTES = 8 * 2 ** 20;

/** Buffers that V8 counts, but that take no memory, since nothing writes to them. They are freed as results arrive. */
export class Prepaid {
  readonly #pieces: ArrayBuffer[] = [];
  readonly #nowhere = new MessageChannel().port1;
  #owed = 0;

  constructor() {
    this.#nowhere.close();
  }

  /** For a result that has just come into this thread's heap. */
  spend(bytes: number): void {
    this.#owed += bytes;
    const due = Math.floor(this.#owed / PIECE_BYTES);
    this.#owed %= PIECE_BYTES;
    if (due > this.#pieces.length) this.#renew();
    // A buffer that is transferred to a closed port is freed at once.
    else if (due > 0) this.#nowhere.postMessage(null, this.#pieces.splice(0, due));
  }

  /** The pieces wait in a port until all are made, or making each would start a minor collection. */
  #renew(): void {
    const { port1, port2 } = new MessageChannel();
    for (let count = this.#pieces.length; count < ADVANCE_BYTES / PIECE_BYTES; count++) {
      const { buffer } = Buffer.allocUnsafeSlow(PIECE_BYTES);
      port1.postMessage(buffer, [buffer]);
    }
    for (let next; (next = receiveMessageOnPort(port2));) this.#pieces.push(next.message as ArrayBuffer);
    port1.close();
  }
}
