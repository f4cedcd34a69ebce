import { EventEmitter } from 'node:events';
import { join } from 'node:path';
import { parentPort, type TransferListItem, Worker } from 'node:worker_threads';
import { packageRoot } from './files.js';
import { type Cleaning, type HeapUsage, type JsHeap, ownHeap } from './js-heap.js';

type Order<Command> = { command: Command } | { heap: Cleaning | undefined };
type Report<Event> = { ticket: number; reply: unknown } | { event: Event } | { topic: string; note: unknown };

/** On the main thread, emits what any thread gives to `tellMainThread`. */
export const notes = new EventEmitter();

/** For news that is the same whichever thread it comes from. */
export function tellMainThread(topic: string, note: unknown): void {
  if (parentPort) parentPort.postMessage({ topic, note } satisfies Report<never>);
  else notes.emit(topic, note);
}

interface WorkerOptions<Event> {
  /** Within the compiled source, even where this module runs from TypeScript: a thread has no loader for that. */
  entry: string;
  data: unknown;
  youngGenerationMib: number;
  onEvent?(event: Event): void;
  onCrash(error: Error): void;
}

/** With a limit under 2 GiB, V8 collects when the heap has doubled rather than quadrupled. */
const OLD_GENERATION_MIB = 2000;
const NO_HEAP: HeapUsage = { usedBytes: 0, totalBytes: 0, limitBytes: 0 };

/** The main thread's side of a thread that calls `obeyMainThread`. */
export class WorkerThread<Command, Event = never> implements JsHeap {
  /** Resolves when the thread has ended, for whatever reason. */
  readonly ended: Promise<void>;
  private readonly worker: Worker;
  private readonly replies = new Map<number, (reply: unknown) => void>();
  private lastTicket = 0;
  private state: 'running' | 'stopping' | 'ended' = 'running';

  constructor(options: WorkerOptions<Event>) {
    const resourceLimits = {
      maxYoungGenerationSizeMb: options.youngGenerationMib,
      maxOldGenerationSizeMb: OLD_GENERATION_MIB,
    };
    this.worker = new Worker(join(packageRoot, 'dist', options.entry), {
      workerData: options.data,
      resourceLimits,
      execArgv: [],
    });
    this.worker.on('error', (error) => options.onCrash(error));
    this.worker.on('message', (report: Report<Event>) => {
      if ('topic' in report) return void notes.emit(report.topic, report.note);
      if ('event' in report) return options.onEvent?.(report.event);
      this.replies.get(report.ticket)?.(report.reply);
      this.replies.delete(report.ticket);
    });
    this.ended = new Promise((resolve) => {
      this.worker.once('exit', () => {
        this.state = 'ended';
        resolve();
        for (const reply of this.replies.values()) reply(undefined);
      });
    });
  }

  get running(): boolean {
    return this.state === 'running';
  }

  /** Resolves with the reply once the thread has obeyed, or with nothing once it has ended. */
  send(command: Command, transfer: TransferListItem[] = []): Promise<unknown> {
    return this.order({ command }, transfer);
  }

  async stop(): Promise<void> {
    if (this.running) this.state = 'stopping';
    await Promise.all([this.worker.terminate(), this.ended]);
  }

  async usage(after?: Cleaning): Promise<HeapUsage> {
    return ((await this.order({ heap: after })) as HeapUsage | undefined) ?? NO_HEAP;
  }

  private async order(order: Order<Command>, transfer: TransferListItem[] = []): Promise<unknown> {
    const ticket = ++this.lastTicket;
    this.worker.postMessage({ ...order, ticket }, transfer);
    return this.state === 'ended' ? undefined : new Promise((resolve) => this.replies.set(ticket, resolve));
  }
}

/** For a worker thread: replies to each command with what `obey` gives. Returns the function that reports events. */
export function obeyMainThread<Command, Event = never>(obey: (command: Command) => unknown): (event: Event) => void {
  const port = parentPort;
  if (!port) throw new Error('This module runs as a worker thread.');
  const post = (report: Report<Event>) => port.postMessage(report);
  port.on('message', (order: Order<Command> & { ticket: number }) => {
    const answer = 'heap' in order ? ownHeap.usage(order.heap) : obey(order.command);
    void Promise.resolve(answer).then((reply) => post({ ticket: order.ticket, reply }));
  });
  return (event) => post({ event });
}
