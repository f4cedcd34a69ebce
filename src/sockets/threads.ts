import type { Addon } from '../engine/addon-types.js';
import type { StreamHandle } from '../engine/pipeline.js';
import type { JsHeap, OtherThreads } from '../memory/js-heap.js';
import type { Settings } from '../settings.js';
import { openStream } from './connection.js';
import type { Handover } from './handover.js';
import { Intake } from './intake.js';
import type { StreamOwner } from './remote-stream.js';
import { SocketThread } from './thread.js';

const MAIN_SLOT = 0;

/** Decides which thread runs each stream. Threads start as concurrent streams come. */
export class SocketThreads implements OtherThreads {
  private readonly threads = new Map<number, SocketThread>();
  private readonly intakeCounts: Float64Array;

  constructor(
    private readonly addon: Addon,
    private readonly settings: Settings,
    private readonly onCrash: (error: Error) => void,
  ) {
    this.intakeCounts = Intake.sharedCounts(settings.socketThreads + 1);
  }

  /** Undefined if the handshake has been refused already. */
  open(handover: Handover, owner: StreamOwner): StreamHandle | undefined {
    const { addon, settings } = this;
    const thread = this.choose();
    if (thread) return thread.open(handover, owner);
    const intake = new Intake(this.intakeCounts, MAIN_SLOT, settings.hostMemoryLimit);
    return openStream(handover, { ...owner, addon, limits: settings, intake });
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
    const thread = new SocketThread({ settings: this.settings, intakeCounts: this.intakeCounts, slot }, this.onCrash);
    this.threads.set(slot, thread);
    void thread.ended.then(() => this.threads.delete(slot));
    return thread;
  }
}
