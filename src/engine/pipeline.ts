import { Problem } from '../errors.js';
import { quote } from '../wording.js';
import type { Addon, PipelineStats } from './addon-types.js';
import { FedQueues, type FeedLimits } from './fed-queues.js';
import type { Spec } from './spec/schema.js';
import type { PipelineVersion, VersionSource } from './version.js';

/** A spec and what the engine made of it. */
export interface Compiled {
  spec: Spec;
  version: PipelineVersion;
  built: boolean;
}

/** What a pipeline knows of a stream, which need not live on its thread. */
export interface StreamHandle {
  readonly closed: Promise<void>;
  readonly unsentAnswers: number;
  /** A stream on another thread resolves this once it has stopped answering. */
  close(reason: string): Promise<void> | void;
  /** For a stream on another thread: resolves once its next frame will run on the current version. */
  follow?(): Promise<void>;
}

/** A name's current version, the older ones that calls still use, and its streams and queues. */
export class Pipeline implements VersionSource {
  readonly fed: FedQueues;
  readonly streams = new Set<StreamHandle>();
  /** Told when the pipeline is destroyed, so that requests let go of it. */
  readonly onDestroy = new Set<() => void>();
  private readonly holds = new Map<PipelineVersion, { count: number }>();
  private destroyed = false;
  private onUnused?: () => void;

  constructor(
    private readonly addon: Addon,
    private compiled: Compiled,
    limits: FeedLimits,
  ) {
    this.fed = new FedQueues(limits);
    this.adopt();
  }

  get current(): Readonly<Compiled> {
    return this.compiled;
  }

  acquire(): PipelineVersion {
    const { spec, version } = this.compiled;
    if (this.destroyed) throw new Problem('pipeline_closed', `Pipeline ${quote(spec.name)} was destroyed.`);
    const hold = this.holds.get(version);
    if (hold) hold.count++;
    else this.holds.set(version, { count: 1 });
    return version;
  }

  release(version: PipelineVersion): void {
    const hold = this.holds.get(version);
    if (hold === undefined || --hold.count > 0) return;
    this.holds.delete(version);
    if (!this.destroyed) this.addon.closePipeline(version.handle, false);
    else if (this.holds.size === 0) this.onUnused?.();
  }

  async build(): Promise<void> {
    const { compiled } = this;
    if (!compiled.built) await this.addon.buildPipeline(compiled.version.handle);
    compiled.built = true;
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
    void stream.closed.then(() => this.streams.delete(stream));
    if (this.destroyed) void stream.close('The pipeline was destroyed');
  }

  async closeStreams(reason: string): Promise<void> {
    for (const stream of this.streams) void stream.close(reason);
    await Promise.all([...this.streams].map(({ closed }) => closed));
  }

  /** Takes effect at once on this thread, and resolves when it has on all. */
  async replace(compiled: Compiled): Promise<void> {
    const old = this.compiled.version;
    this.compiled = compiled;
    this.adopt();
    this.release(old);
    await Promise.all([...this.streams].map(async (stream) => stream.follow?.()));
  }

  /** Resolves once no call holds any of its memory. */
  async destroy(): Promise<void> {
    const unused = new Promise<void>((resolve) => (this.onUnused = resolve));
    this.destroyed = true;
    const versions = [...this.holds.keys()];
    // Streams first, or those on other threads would answer their cancelled runs with errors.
    await Promise.all([...this.streams].map(async (stream) => stream.close('The pipeline was destroyed')));
    for (const { handle } of versions) this.addon.closePipeline(handle, true);
    for (const listener of this.onDestroy) listener();
    this.fed.setInputs([]);
    this.release(this.compiled.version);
    await unused;
  }

  /** The pipeline itself holds its current version. */
  private adopt(): void {
    this.fed.setInputs(this.acquire().plan.inputs.map(({ name }) => name));
  }
}
