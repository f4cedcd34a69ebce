import type { Lease } from '../addon/types.js';
import type { Call } from '../engine/call.js';

/** Collects a body in pool memory. With a Content-Length it allocates once; without, it doubles. */
export class LeaseBuffer {
  length = 0;
  private lease?: Lease;
  private view = new Uint8Array();

  constructor(
    private readonly call: Call,
    private readonly expected: number,
    private readonly limit: number,
  ) {}

  /** Valid until the next `append`. */
  get bytes(): Uint8Array {
    return this.view.subarray(0, this.length);
  }

  append(chunk: Uint8Array): void {
    const needed = this.length + chunk.length;
    if (needed > this.view.length) this.grow(needed);
    this.view.set(chunk, this.length);
    this.length = needed;
  }

  private grow(needed: number): void {
    const size = Math.max(needed, this.expected, Math.min(this.limit, this.view.length * 2));
    const lease = this.call.allocate(size, 'request');
    const view = new Uint8Array(lease.bytes);
    view.set(this.bytes);
    if (this.lease) this.call.free(this.lease);
    [this.lease, this.view] = [lease, view];
  }
}
