import { closeSync } from 'node:fs';
import type { PipelineVersion } from '../../engine/compile.js';
import type { StreamHandle } from '../../engine/pipeline.js';
import { Problem } from '../../errors/problem.js';
import type { Settings } from '../../settings.js';
import type { Handover } from '../connection.js';
import type { StreamOptions } from '../stream.js';

export interface ThreadData {
  settings: Settings;
  /** For `LooseBytes`. */
  cells: Float64Array<SharedArrayBuffer>;
  ownCell: number;
}

/** The cells of a stream's shared `status`, which its thread writes. */
export const STATUS = { ownsDescriptor: 0, unsentAnswers: 1, cells: 2 };

/** What the main thread tells a socket thread, which is never a frame. A version that is sent stays open until it comes back as `released`. */
export type Command =
  | { type: 'open'; stream: number; handover: Handover; version: PipelineVersion; status: Int32Array }
  | { type: 'follow'; stream: number; version: PipelineVersion }
  | { type: 'close' | 'drain'; stream: number; reason: string };

export type StreamEvent =
  | { type: 'released'; stream: number; handle: number }
  | { type: 'fault'; stream: number; message: string; cause: unknown }
  | { type: 'closed'; stream: number };

export type StreamOwner = Pick<StreamOptions, 'source' | 'recorded' | 'onFault'>;

/** The main thread's side of a stream that runs on a socket thread. */
export class RemoteStream implements StreamHandle {
  readonly closed: Promise<void>;
  private readonly status = new Int32Array(new SharedArrayBuffer(STATUS.cells * Int32Array.BYTES_PER_ELEMENT));
  private readonly lent = new Map<number, PipelineVersion>();
  private readonly descriptor: number;
  private markClosed: (() => void) | undefined;

  constructor(
    private readonly id: number,
    handover: Handover,
    private readonly owner: StreamOwner,
    private readonly send: (command: Command) => Promise<unknown>,
  ) {
    this.descriptor = handover.descriptor;
    this.closed = new Promise((resolve) => (this.markClosed = resolve));
    void send({ type: 'open', stream: id, handover, version: this.lend(), status: this.status });
  }

  get unsentAnswers(): number {
    return Atomics.load(this.status, STATUS.unsentAnswers);
  }

  /** Closed, with nothing left running. */
  get finished(): boolean {
    return !this.markClosed && this.lent.size === 0;
  }

  async close(reason: string): Promise<void> {
    await this.send({ type: 'close', stream: this.id, reason });
  }

  drain(reason: string): void {
    void this.send({ type: 'drain', stream: this.id, reason });
  }

  async follow(): Promise<void> {
    if (this.markClosed) await this.send({ type: 'follow', stream: this.id, version: this.lend() });
  }

  hear(event: StreamEvent): void {
    if (event.type === 'released') this.takeBack(event.handle);
    else if (event.type === 'closed') this.end();
    else this.owner.onFault(new Problem('internal', event.message, {}, { cause: event.cause }));
  }

  /** For when its thread has ended, which closed the sockets and released the leases that it had. */
  abandon(): void {
    if (!Atomics.load(this.status, STATUS.ownsDescriptor)) closeSync(this.descriptor);
    for (const handle of this.lent.keys()) this.takeBack(handle);
    this.end();
  }

  private lend(): PipelineVersion {
    const version = this.owner.source.acquire();
    this.lent.set(version.handle, version);
    return version;
  }

  private takeBack(handle: number): void {
    const version = this.lent.get(handle);
    this.lent.delete(handle);
    if (version) this.owner.source.release(version);
  }

  private end(): void {
    this.markClosed?.();
    this.markClosed = undefined;
  }
}
