import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import type { HeapUsage, JsHeap } from '../memory/js-heap.js';
import { packageRoot } from '../package.js';
import type { Handover } from './handover.js';
import type { Command, Report, ThreadData } from './messages.js';
import { RemoteStream, type StreamOwner } from './remote-stream.js';

/** Compiled, even where this module runs from its source: a thread has no TypeScript loader. */
const ENTRY = join(packageRoot, 'dist', 'sockets', 'worker.js');
/** A stream's objects die young. Left alone, V8 grows this to 48 MiB in every thread. */
const YOUNG_GENERATION_MIB = 6;
const NO_HEAP: HeapUsage = { usedBytes: 0, totalBytes: 0, limitBytes: 0 };

/** The main thread's side of one socket thread. It stops by itself once it has had no stream for the idle time. */
export class SocketThread implements JsHeap {
  /** Resolves when the thread has ended, for whatever reason, and all that it held is back. */
  readonly ended: Promise<void>;
  private readonly worker: Worker;
  private readonly streams = new Map<number, RemoteStream>();
  private readonly replies = new Map<number, (usage: HeapUsage | void) => void>();
  private readonly idleTimer: NodeJS.Timeout;
  private lastId = 0;
  private state: 'running' | 'stopping' | 'ended' = 'running';

  constructor(data: ThreadData, onCrash: (error: Error) => void) {
    const resourceLimits = { maxYoungGenerationSizeMb: YOUNG_GENERATION_MIB };
    this.worker = new Worker(ENTRY, { workerData: data, resourceLimits, execArgv: [] });
    this.worker.on('message', (report: Report) => this.hear(report)).on('error', onCrash);
    this.idleTimer = setTimeout(() => void this.stopIfIdle(), data.settings.idleReleaseSeconds * 1000).unref();
    this.ended = new Promise((resolve) => {
      this.worker.once('exit', () => {
        this.state = 'ended';
        clearTimeout(this.idleTimer);
        data.intakeCounts[data.slot] = 0;
        for (const stream of this.streams.values()) stream.abandon();
        for (const reply of this.replies.values()) reply();
        resolve();
      });
    });
  }

  get running(): boolean {
    return this.state === 'running';
  }

  get load(): number {
    return this.streams.size;
  }

  open(handover: Handover, owner: StreamOwner): RemoteStream {
    const id = ++this.lastId;
    const stream = new RemoteStream(id, handover, owner, (command) => this.send(command));
    this.streams.set(id, stream);
    return stream;
  }

  async stopIfIdle(): Promise<void> {
    if (this.load === 0) await this.stop();
  }

  async stop(): Promise<void> {
    if (this.running) this.state = 'stopping';
    await Promise.all([this.worker.terminate(), this.ended]);
  }

  async usage(): Promise<HeapUsage> {
    return (await this.send({ type: 'heap', method: 'usage' })) ?? NO_HEAP;
  }

  async collect(): Promise<void> {
    await this.send({ type: 'heap', method: 'collect' });
  }

  async shrink(): Promise<void> {
    await this.send({ type: 'heap', method: 'shrink' });
  }

  /** Resolves once the thread has obeyed, or has ended. */
  private async send(command: Command): Promise<HeapUsage | void> {
    if (this.state === 'ended') return;
    const ticket = ++this.lastId;
    this.worker.postMessage({ ticket, command });
    return new Promise((resolve) => this.replies.set(ticket, resolve));
  }

  private hear(report: Report): void {
    if (report.type === 'reply') {
      this.replies.get(report.ticket)?.(report.usage);
      this.replies.delete(report.ticket);
      return;
    }
    const stream = this.streams.get(report.stream);
    stream?.hear(report);
    if (!stream?.finished) return;
    this.streams.delete(report.stream);
    this.idleTimer.refresh();
  }
}
