import type { Addon, Lease, RegionWindow, RunOutputs, RunResult } from '../addon/types.js';
import { countLatency } from '../latency.js';
import type { Batch } from './inputs.js';
import type { PipelineVersion, VersionSource } from './version.js';

/** One request's hold on the engine: a version of the pipeline, a caller, and the leases lent to it. */
export class Call {
  readonly version: PipelineVersion;
  private readonly caller: number;
  private readonly leases = new Set<Lease>();
  /** Of a run that is tied to a card. */
  private runCaller: number | undefined;
  private cancelled = false;
  private ended = false;

  constructor(
    private readonly addon: Addon,
    private readonly source: VersionSource,
  ) {
    this.version = source.acquire();
    this.caller = addon.openCaller();
  }

  allocate(byteLength: number, purpose: string): Lease {
    const lease = this.addon.allocateLease(this.version.handle, this.caller, byteLength, purpose);
    this.leases.add(lease);
    return lease;
  }

  free(lease: Lease): void {
    this.leases.delete(lease);
    this.addon.releaseLease(lease);
  }

  /** Frees the inputs as soon as the run settles, since the answer may take long to send. */
  async run({ inputs, seed }: Batch): Promise<RunResult> {
    try {
      const result = await this.timed(this.addon.run(this.version.handle, { caller: this.caller, inputs, seed }));
      this.freeAll();
      this.leases.add(result.lease);
      return result;
    } catch (error) {
      this.freeAll();
      throw error;
    }
  }

  /** Writes each output to its window. `gpu` is the card that they are on. */
  async runInto({ inputs, seed }: Batch, windows: RegionWindow[], gpu?: number): Promise<RunOutputs> {
    if (gpu !== undefined && !this.cancelled) this.runCaller = this.addon.openCaller(gpu);
    const caller = this.runCaller ?? this.caller;
    return this.timed(this.addon.run(this.version.handle, { caller, inputs, seed }, windows)).finally(() =>
      this.freeAll(),
    );
  }

  /** For an answer that was made without `run`. */
  adopt(lease: Lease): void {
    this.leases.add(lease);
  }

  /** Makes a run under way reject. The leases stay until `end`. */
  cancel(): void {
    if (this.cancelled) return;
    this.addon.closeCaller(this.caller);
    if (this.runCaller !== undefined) this.addon.closeCaller(this.runCaller);
    this.cancelled = true;
  }

  /** No run or socket write may still be using the leases. */
  end(): void {
    if (this.ended) return;
    this.ended = true;
    this.freeAll();
    this.cancel();
    this.source.release(this.version);
  }

  private timed<T>(run: Promise<T>): Promise<T> {
    const startedAt = performance.now();
    return run.finally(() => countLatency(this.version.latency, startedAt));
  }

  private freeAll(): void {
    for (const lease of this.leases) this.free(lease);
  }
}
