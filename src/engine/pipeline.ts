import type { MessagePort } from 'node:worker_threads';
import type { Addon, PipelineStats } from '../addon/types.js';
import { Holds } from '../base/holds.js';
import { withResolvers } from '../base/promises.js';
import { Problem } from '../errors/problem.js';
import { quote } from '../errors/wording.js';
import type { Page, Stamps } from '../readers/datasets/dataset.js';
import type { ReadRequest } from '../readers/program.js';
import type { DatasetReport, Readers, ReaderThreads } from '../readers/threads/reader-threads.js';
import { newCallCells } from '../stats/calls.js';
import type { VersionSource } from './call.js';
import type { Compiled, PipelineVersion } from './compile.js';
import { DefaultStream, type StreamSource } from './default-stream.js';
import { FedQueues, type FedRoom } from './fed-queues.js';
import { LastBatches } from './last-batches.js';

/** Readies its device, and lists the files of its readers. */
export async function buildVersion(addon: Addon, threads: ReaderThreads, compiled: Compiled): Promise<void> {
  const { handle, readers } = compiled.version;
  if (compiled.built) return;
  await addon.buildPipeline(handle);
  if (readers) await threads.check(handle, readers);
  compiled.built = true;
}

/** For a version that nothing uses. */
export async function closeVersion(addon: Addon, threads: ReaderThreads, { handle }: PipelineVersion): Promise<void> {
  addon.closePipeline(handle, false);
  await threads.drop(handle);
}

/** What a pipeline knows of a stream, which need not live on its thread. */
export interface StreamHandle {
  readonly closed: Promise<void>;
  readonly unsentAnswers: number;
  /** A stream on another thread resolves this once it has stopped answering. */
  close(reason: string): Promise<void> | void;
  /** Answers what it has received, and then closes. */
  drain(reason: string): void;
  /** For a stream on another thread: resolves once its next frame will run on the current version. */
  follow?(): Promise<void>;
}

/** A name's current version, the older ones that calls still use, and its streams and queues. */
export class Pipeline implements VersionSource<PipelineVersion> {
  readonly fed: FedQueues;
  readonly lastBatches: LastBatches;
  readonly loadedAt = Date.now();
  readonly streams = new Set<StreamHandle>();
  /** Told when the pipeline is destroyed, so that requests let go of it. */
  readonly onDestroy = new Set<() => void>();
  private readonly holds = new Holds<PipelineVersion>();
  /** The default stream's, kept across versions, since its answers may be on their way for long. */
  private readonly caller: number;
  private stream: DefaultStream | undefined;
  private producerClosed: Promise<unknown> | undefined;
  private destroyed = false;
  private lastUse = this.loadedAt;
  private countings = 0;
  private readonly unused = withResolvers();

  constructor(
    private readonly addon: Addon,
    private readonly readerThreads: ReaderThreads,
    private compiled: Compiled,
    private readonly settings: FedRoom,
    readonly calls = newCallCells(),
  ) {
    this.fed = new FedQueues(settings);
    this.lastBatches = new LastBatches(addon, this);
    this.caller = addon.openCaller();
    this.adopt();
    // Loading it is no use that other replicas need to hear of.
    this.lastUse = this.loadedAt;
  }

  /** Whether a request or a stream is using it. */
  get isBusy(): boolean {
    return this.streams.size + this.onDestroy.size + this.countings > 0;
  }

  get usedAt(): number {
    return this.isBusy ? Date.now() : this.lastUse;
  }

  /** Whether it holds batches or a reader's place that a later call will expect. */
  get hasState(): boolean {
    return (
      this.stream !== undefined ||
      this.fed.depths().some(({ batches }) => batches > 0) ||
      !!this.compiled.version.repeated
    );
  }

  markUsed(at = Date.now()): void {
    this.lastUse = Math.max(this.lastUse, at);
  }

  get current(): Readonly<Compiled> {
    return this.compiled;
  }

  acquire(): PipelineVersion {
    const { spec, version } = this.compiled;
    if (this.destroyed) throw new Problem('pipeline_closed', `Pipeline ${quote(spec.name)} was destroyed.`);
    this.lastUse = Date.now();
    return this.holds.add(version);
  }

  release(version: PipelineVersion): void {
    this.lastUse = Date.now();
    if (!this.holds.release(version)) return;
    if (!this.destroyed) void closeVersion(this.addon, this.readerThreads, version);
    else if (this.holds.size === 0) this.unused.resolve();
  }

  build(): Promise<void> {
    return buildVersion(this.addon, this.readerThreads, this.compiled);
  }

  /** Resolves once the readers' files have all been counted. */
  index(stream: ReadRequest): Promise<DatasetReport> {
    return this.askReaders((handle, readers) => this.readerThreads.index(handle, readers, stream));
  }

  stamps(stream: ReadRequest, page: Page): Promise<Stamps> {
    return this.askReaders((handle, readers) => this.readerThreads.stamps(handle, readers, stream, page));
  }

  private async askReaders<T>(ask: (handle: number, readers: Readers) => Promise<T>): Promise<T> {
    const version = this.acquire();
    this.countings++;
    try {
      if (version.readers) return await ask(version.handle, version.readers);
      throw new Problem('invalid_parameter', 'Only a pipeline with readers has files to index.');
    } finally {
      this.countings--;
      this.release(version);
    }
  }

  /** The port for a new stream of the current version's readers, which it must have. */
  openProducer(): MessagePort {
    return this.producerOf(this.acquire()).port;
  }

  /** The stream that REST calls share, if the current version has readers. */
  get defaultStream(): DefaultStream | undefined {
    const source = this.streamSource();
    return source && (this.stream ??= new DefaultStream(this.addon, this.settings, this.caller, source));
  }

  /** What its readers found when it was last built or indexed. */
  get dataset(): DatasetReport | undefined {
    const { readers } = this.compiled.version;
    return readers && this.readerThreads.reportOf(readers);
  }

  async suspendIdle(): Promise<void> {
    if (this.stream?.suspendIfIdle()) await this.producerClosed;
  }

  /** A first run builds too. */
  get state(): 'created' | 'ready' {
    return this.compiled.built || this.stats().calls > 0 ? 'ready' : 'created';
  }

  stats(): PipelineStats {
    return this.addon.statsOf(this.compiled.version.handle);
  }

  addStream(stream: StreamHandle): void {
    this.streams.add(stream);
    void stream.closed.then(() => {
      this.streams.delete(stream);
      this.lastUse = Date.now();
    });
    if (this.destroyed) void stream.close('The pipeline was destroyed');
  }

  /** Takes effect at once on this thread, and resolves when it has on all. */
  async replace(compiled: Compiled): Promise<void> {
    const old = this.compiled.version;
    this.compiled = compiled;
    this.replaceDefaultStream(old);
    this.adopt();
    this.release(old);
    await Promise.all([...this.streams].map(async (stream) => stream.follow?.()));
  }

  /** Resolves once no call holds any of its memory. */
  async destroy(): Promise<void> {
    this.destroyed = true;
    const versions = this.holds.items();
    // Streams first, or those on other threads would answer their cancelled runs with errors.
    await Promise.all([...this.streams].map(async (stream) => stream.close('The pipeline was destroyed')));
    this.stream?.close(false);
    for (const { handle } of versions) this.addon.closePipeline(handle, true);
    const dropped = versions.map(({ handle }) => this.readerThreads.drop(handle));
    for (const listener of this.onDestroy) listener();
    this.fed.setInputs([]);
    this.lastBatches.clear();
    this.release(this.compiled.version);
    await Promise.all([this.unused.promise, ...dropped]);
    this.addon.closeCaller(this.caller);
  }

  private streamSource(): StreamSource | undefined {
    const { version } = this.compiled;
    const openProducer = () => {
      const { port, closed } = this.producerOf(this.holds.add(version));
      this.producerClosed = closed;
      return port;
    };
    return version.readers && { readers: version.readers, openProducer };
  }

  /** It keeps its place if the new version gives the same batches of the same files. */
  private replaceDefaultStream({ readers: old }: PipelineVersion): void {
    const { stream, dataset } = this;
    const source = this.streamSource();
    const hasOtherFiles = dataset && stream?.listing !== undefined && dataset.listing !== stream.listing;
    if (source && source.readers.program.specHash === old?.program.specHash && !hasOtherFiles) {
      return stream?.follow(source);
    }
    stream?.close(true);
    this.stream = undefined;
  }

  /** Takes over a hold on `version`. */
  private producerOf(version: PipelineVersion): { port: MessagePort; closed: Promise<void> } {
    const { port, closed } = this.readerThreads.openProducer(version, version.readers as Readers);
    return { port, closed: closed.then(() => this.release(version)) };
  }

  /** The pipeline itself holds its current version. */
  private adopt(): void {
    const { spec, version } = this.compiled;
    [version.pipeline, version.calls] = [spec.name, this.calls];
    this.lastBatches.clear();
    this.fed.setInputs(this.acquire().plan.inputs.map(({ name }) => name));
  }
}
