import { MessageChannel, type MessagePort } from 'node:worker_threads';
import type { Addon } from '../../addon/types.js';
import type { JsHeap, OtherThreads } from '../../base/js-heap.js';
import { WorkerThread } from '../../base/worker-thread.js';
import type { Runnable } from '../../engine/call.js';
import { type PlainProblem, Problem } from '../../errors/problem.js';
import type { Settings } from '../../settings.js';
import type { CounterCells } from '../../stats/counters.js';
import { threadEnded } from '../batches/consumer.js';
import type { Page, Stamps } from '../datasets/dataset.js';
import type { ListingReport } from '../listing/report.js';
import type { ReaderProgram, ReadRequest } from '../program.js';

/** The readers of one version of a pipeline. It is plain data, so it can be posted to a thread. */
export interface Readers {
  program: ReaderProgram;
  counters: CounterCells;
}

/** What a pipeline's readers have found, as the API shows it. */
export interface DatasetReport extends ListingReport {
  files: number;
  listing: string;
  /** Once they are counted. Files without a sample are among those passed over only from then on. */
  samples?: number;
  /** In the first epoch of the stream that was asked about. */
  batches?: number;
}

interface Target {
  /** It stays open until the reply. */
  pipeline: number;
  readers: Readers;
  /** The engine's pipeline that owns the memory of the dataset, which several pipelines may share. */
  owner: number;
}

type Use =
  /** Lists the files and tries a few. The reply is a `DatasetReport` or a `PlainProblem`. */
  | { type: 'check' }
  /** The reply is the same, once the samples are counted. Without a stream to ask about, nobody waits for it. */
  | { type: 'index'; stream?: ReadRequest }
  /** The reply is `Stamps` or a `PlainProblem`. */
  | { type: 'stamps'; stream: ReadRequest; page: Page }
  /** The reply comes when the port has closed, and the producer has freed all that it held. */
  | { type: 'producer'; port: MessagePort; version: Runnable };

/** A `drop` ends a pipeline's checks and counting. With the last pipeline the dataset goes, once no producer holds it. */
export type Command = (Target & Use) | { type: 'drop'; pipeline: number };

/** Samples wait in windows, so more of them outlive a collection than on a socket thread. */
const YOUNG_GENERATION_MIB = 12;

type Thread = WorkerThread<Command>;

/** Where a dataset lives. */
interface Home {
  key: string;
  thread: Thread;
  /** A pipeline of the engine that only owns the dataset's memory, so that any pipeline that uses it can go first. */
  owner: number;
  /** Those that use it, and those that are being dropped. */
  pipelines: number;
}

interface Member {
  home: Home;
  /** Its checks and producers that are under way. */
  uses: Set<Promise<unknown>>;
}

/** Runs readers off the main thread. Pipelines that read the same files share one thread, and so one dataset. */
export class ReaderThreads implements OtherThreads {
  private readonly threads = new Set<Thread>();
  private readonly indexed = new WeakSet<Readers>();
  private readonly reports = new WeakMap<Readers, DatasetReport>();
  private readonly members = new Map<number, Member>();

  constructor(
    private readonly addon: Addon,
    private readonly settings: Settings,
    private readonly onCrash: (error: Error) => void,
  ) {}

  /** Lists the files, and throws for what is wrong with them as a whole. */
  async check(pipeline: number, readers: Readers): Promise<void> {
    await this.ask(pipeline, readers, { type: 'check' });
    this.indexEarly(pipeline, readers);
  }

  /** Resolves when all the files have been counted. */
  index(pipeline: number, readers: Readers, stream: ReadRequest): Promise<DatasetReport> {
    return this.ask(pipeline, readers, { type: 'index', stream });
  }

  stamps(pipeline: number, readers: Readers, stream: ReadRequest, page: Page): Promise<Stamps> {
    return this.replyTo(pipeline, readers, { type: 'stamps', stream, page });
  }

  /** What the last check or index found. */
  reportOf(readers: Readers): DatasetReport | undefined {
    return this.reports.get(readers);
  }

  /** The port for a `BatchConsumer`. The pipeline must stay open until `closed`. */
  openProducer(version: Runnable, readers: Readers): { port: MessagePort; closed: Promise<unknown> } {
    const { port1, port2 } = new MessageChannel();
    const closed = this.use(version.handle, readers, { type: 'producer', port: port2, version });
    this.indexEarly(version.handle, readers);
    return { port: port1, closed };
  }

  /** Frees a pipeline's dataset unless others use it, and cuts short a listing that is under way. */
  async drop(pipeline: number): Promise<void> {
    const member = this.members.get(pipeline);
    if (!member) return;
    this.members.delete(pipeline);
    const { home, uses } = member;
    await Promise.all([home.thread.send({ type: 'drop', pipeline }), ...uses]);
    if (--home.pipelines === 0) this.addon.closePipeline(home.owner, false);
  }

  heaps(): JsHeap[] {
    return [...this.threads];
  }

  /** Also frees the datasets that no stream is reading. */
  async stopIdle(): Promise<void> {
    const idle = [...this.members].filter(([, { uses }]) => uses.size === 0);
    await Promise.all(idle.map(([pipeline]) => this.drop(pipeline)));
    await Promise.all([...this.threads].filter((thread) => this.loadOf(thread) === 0).map((thread) => thread.stop()));
  }

  async stop(): Promise<void> {
    await Promise.all([...this.threads].map((thread) => thread.stop()));
  }

  private indexEarly(pipeline: number, readers: Readers): void {
    if (!readers.program.indexesEarly || this.indexed.has(readers) || !this.members.has(pipeline)) return;
    this.indexed.add(readers);
    // A stream that needs the counts meets the same fault, and reports it.
    this.ask(pipeline, readers, { type: 'index' }).catch(() => undefined);
  }

  private async ask(pipeline: number, readers: Readers, use: Use): Promise<DatasetReport> {
    const report = await this.replyTo<DatasetReport>(pipeline, readers, use);
    this.reports.set(readers, report);
    return report;
  }

  private async replyTo<T>(pipeline: number, readers: Readers, use: Use): Promise<T> {
    const reply = (await this.use(pipeline, readers, use)) as object | undefined;
    if (!reply || 'code' in reply) throw reply ? Problem.from(reply as PlainProblem) : threadEnded();
    return reply as T;
  }

  private use(pipeline: number, readers: Readers, use: Use): Promise<unknown> {
    const { home, uses } = this.members.get(pipeline) ?? this.join(pipeline, readers);
    const reply = home.thread.send({ ...use, pipeline, readers, owner: home.owner }, 'port' in use ? [use.port] : []);
    uses.add(reply);
    return reply.finally(() => uses.delete(reply));
  }

  private join(pipeline: number, { program: { datasetKey: key, name } }: Readers): Member {
    const found = this.homes().find((home) => home.key === key);
    const home = found ?? { key, thread: this.choose(), owner: this.createOwner(name), pipelines: 0 };
    const member = { home, uses: new Set<Promise<unknown>>() };
    home.pipelines++;
    this.members.set(pipeline, member);
    return member;
  }

  private createOwner(name: string): number {
    const nodes = [{ id: 'dataset', op: 'external_source', device: 'cpu', inputs: [], args: {} }];
    const outputs = [{ name: 'dataset', from: { node: 0, output: 0 }, ragged: true }];
    const defaults = { batchSize: 1, device: 'cpu', seed: 0n, onError: 'fail', threads: 0 } as const;
    return this.addon.createPipeline({ name, nodes, outputs, ...defaults });
  }

  private homes(): Home[] {
    return [...new Set([...this.members.values()].map(({ home }) => home))];
  }

  private loadOf(thread: Thread): number {
    return this.homes().filter((home) => home.thread === thread).length;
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
      for (const [pipeline, { home }] of this.members) if (home.thread === thread) void this.drop(pipeline);
    });
    return thread;
  }
}
