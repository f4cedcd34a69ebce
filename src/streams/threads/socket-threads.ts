import { MessagePort } from 'node:worker_threads';
import type { Addon } from '../../addon/types.js';
import type { JsHeap, OtherThreads } from '../../base/js-heap.js';
import { WorkerThread } from '../../base/worker-thread.js';
import type { StreamHandle } from '../../engine/pipeline.js';
import { LooseBytes } from '../../limits/budget.js';
import type { Settings } from '../../settings.js';
import { type Handover, openStream, type Upgrade } from '../connection.js';
import { type Command, RemoteStream, type StreamEvent, type StreamOwner, type ThreadData } from './remote-stream.js';

/** A stream's objects die young. Left alone, V8 grows this to 48 MiB in every thread. */
const YOUNG_GENERATION_MIB = 6;

/** The main thread's side of one socket thread. It stops by itself once it has had no stream for the idle time. */
class SocketThread extends WorkerThread<Command, StreamEvent> {
  private readonly streams = new Map<number, RemoteStream>();
  private readonly idleTimer: NodeJS.Timeout;
  private lastId = 0;

  constructor(data: ThreadData, onCrash: (error: Error) => void) {
    const onEvent = (event: StreamEvent) => this.hear(event);
    super({ entry: 'streams/threads/worker.js', data, youngGenerationMib: YOUNG_GENERATION_MIB, onEvent, onCrash });
    this.idleTimer = setTimeout(() => void this.stopIfIdle(), data.settings.idleReleaseSeconds * 1000).unref();
    void this.ended.then(() => {
      clearTimeout(this.idleTimer);
      data.cells[data.ownCell] = 0;
      for (const stream of this.streams.values()) stream.abandon();
    });
  }

  get load(): number {
    return this.streams.size;
  }

  open(handover: Handover, owner: StreamOwner): RemoteStream {
    const id = ++this.lastId;
    const ports = Object.values(handover.producer ?? {}).filter((value) => value instanceof MessagePort);
    const transferOf = (command: Command) => (command.type === 'open' ? ports : []);
    const stream = new RemoteStream(id, handover, owner, (command) => this.send(command, transferOf(command)));
    this.streams.set(id, stream);
    return stream;
  }

  async stopIfIdle(): Promise<void> {
    if (this.load === 0) await this.stop();
  }

  private hear(event: StreamEvent): void {
    const stream = this.streams.get(event.stream);
    stream?.hear(event);
    if (!stream?.finished) return;
    this.streams.delete(event.stream);
    this.idleTimer.refresh();
  }
}

const MAIN_SLOT = 0;

/** Decides which thread runs each stream. Threads start as concurrent streams come. */
export class SocketThreads implements OtherThreads {
  readonly streams = new Set<StreamHandle>();
  private readonly threads = new Map<number, SocketThread>();
  private readonly cells: Float64Array<SharedArrayBuffer>;

  constructor(
    private readonly addon: Addon,
    private readonly settings: Settings,
    private readonly onCrash: (error: Error) => void,
  ) {
    this.cells = new Float64Array(new SharedArrayBuffer((settings.socketThreads + 1) * Float64Array.BYTES_PER_ELEMENT));
  }

  /** Undefined if the handshake has been refused already. */
  open(upgrade: Upgrade, owner: StreamOwner): StreamHandle | undefined {
    const { addon, settings, cells } = this;
    const stream =
      ('descriptor' in upgrade ? this.choose()?.open(upgrade, owner) : undefined) ??
      openStream(upgrade, { ...owner, addon, limits: settings, loose: new LooseBytes(cells, MAIN_SLOT) });
    if (stream) this.streams.add(stream);
    void stream?.closed.then(() => this.streams.delete(stream));
    return stream;
  }

  heaps(): JsHeap[] {
    return [...this.threads.values()];
  }

  async stopIdle(): Promise<void> {
    await Promise.all([...this.threads.values()].map((thread) => thread.stopIfIdle()));
  }

  async stop(): Promise<void> {
    await Promise.all([...this.threads.values()].map((thread) => thread.stop()));
  }

  /** Undefined for the main thread: there are to be no others, or all of them are stopping just now. */
  private choose(): SocketThread | undefined {
    const [least] = [...this.threads.values()].filter(({ running }) => running).sort((a, b) => a.load - b.load);
    return least?.load === 0 || this.threads.size >= this.settings.socketThreads ? least : this.start();
  }

  private start(): SocketThread {
    let slot = MAIN_SLOT + 1;
    while (this.threads.has(slot)) slot++;
    const thread = new SocketThread({ settings: this.settings, cells: this.cells, ownCell: slot }, this.onCrash);
    this.threads.set(slot, thread);
    void thread.ended.then(() => this.threads.delete(slot));
    return thread;
  }
}
