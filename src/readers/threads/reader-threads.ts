import { MessageChannel, type MessagePort } from 'node:worker_threads';
import { type PlainProblem, Problem } from '../../errors.js';
import type { JsHeap, OtherThreads } from '../../memory/js-heap.js';
import type { Settings } from '../../settings.js';
import { WorkerThread } from '../../threads/worker-thread.js';
import type { Census } from '../datasets/dataset.js';
import { threadEnded } from '../feed/feed-client.js';
import type { FeedRequest } from '../program.js';
import type { Command, Readers } from './commands.js';

/** Samples wait in windows, so more of them outlive a collection than on a socket thread. */
const YOUNG_GENERATION_MIB = 12;

type Thread = WorkerThread<Command>;

/** Where a pipeline's dataset lives, and how many checks and feeds are using it. */
interface Home {
  thread: Thread;
  users: Set<Promise<unknown>>;
}

/** Runs readers off the main thread. All the streams of a pipeline share one thread, and so one dataset. */
export class ReaderThreads implements OtherThreads {
  private readonly threads = new Set<Thread>();
  private readonly indexed = new WeakSet<Readers>();
  private readonly homes = new Map<number, Home>();

  constructor(
    private readonly settings: Settings,
    private readonly onCrash: (error: Error) => void,
  ) {}

  /** Lists the files, and throws for what is wrong with them as a whole. */
  async check(pipeline: number, readers: Readers): Promise<void> {
    const reply = (await this.use({ type: 'check', pipeline, readers })) as PlainProblem | null | undefined;
    if (reply !== null) throw reply ? Problem.from(reply) : threadEnded();
    this.indexEarly(pipeline, readers);
  }

  /** Resolves when all the files have been counted. */
  async index(pipeline: number, readers: Readers, stream: FeedRequest): Promise<Census> {
    const reply = (await this.use({ type: 'index', pipeline, readers, stream })) as Census | PlainProblem | undefined;
    if (reply && 'samples' in reply) return reply;
    throw reply ? Problem.from(reply) : threadEnded();
  }

  /** The port for a `FeedClient`. The pipeline must stay open until `closed`. */
  openFeed(pipeline: number, readers: Readers): { port: MessagePort; closed: Promise<unknown> } {
    const { port1, port2 } = new MessageChannel();
    const closed = this.use({ type: 'feed', pipeline, readers, port: port2 });
    this.indexEarly(pipeline, readers);
    return { port: port1, closed };
  }

  /** Frees a pipeline's dataset, and cuts short a listing that is under way. */
  async drop(pipeline: number): Promise<void> {
    const home = this.homes.get(pipeline);
    this.homes.delete(pipeline);
    if (home) await Promise.all([home.thread.send({ type: 'drop', pipeline }), ...home.users]);
  }

  heaps(): JsHeap[] {
    return [...this.threads];
  }

  /** Also frees the datasets that no stream is reading. */
  async stopIdle(): Promise<void> {
    const idle = [...this.homes].filter(([, { users }]) => users.size === 0);
    await Promise.all(idle.map(([pipeline]) => this.drop(pipeline)));
    await Promise.all([...this.threads].filter((thread) => this.loadOf(thread) === 0).map((thread) => thread.stop()));
  }

  async stop(): Promise<void> {
    await Promise.all([...this.threads].map((thread) => thread.stop()));
  }

  private indexEarly(pipeline: number, readers: Readers): void {
    if (!readers.program.indexesEarly || this.indexed.has(readers) || !this.homes.has(pipeline)) return;
    this.indexed.add(readers);
    void this.use({ type: 'index', pipeline, readers });
  }

  private use(command: Command): Promise<unknown> {
    const home = this.homes.get(command.pipeline) ?? { thread: this.choose(), users: new Set() };
    this.homes.set(command.pipeline, home);
    const reply = home.thread.send(command, 'port' in command ? [command.port] : []);
    home.users.add(reply);
    return reply.finally(() => home.users.delete(reply));
  }

  private loadOf(thread: Thread): number {
    return [...this.homes.values()].filter((home) => home.thread === thread).length;
  }

  private choose(): Thread {
    const running = [...this.threads].filter((thread) => thread.running);
    const [least] = running.sort((a, b) => this.loadOf(a) - this.loadOf(b));
    if (least && (this.loadOf(least) === 0 || running.length >= this.settings.readerThreads)) return least;
    const thread: Thread = new WorkerThread({
      entry: 'readers/threads/worker.js',
      data: this.settings,
      youngGenerationMib: YOUNG_GENERATION_MIB,
      onCrash: this.onCrash,
    });
    this.threads.add(thread);
    void thread.ended.then(() => {
      this.threads.delete(thread);
      for (const [pipeline, home] of this.homes) if (home.thread === thread) this.homes.delete(pipeline);
    });
    return thread;
  }
}
