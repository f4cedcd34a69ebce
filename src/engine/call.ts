import { tableOf } from '../addon/sample-table.js';
import type {
  Addon,
  EngineError,
  Lease,
  Plan,
  MappingSpan,
  RunOutputs,
  RunRequest,
  RunResult,
  Sample,
  Sampling,
  Share,
} from '../addon/types.js';
import { LONGEST_TIMEOUT_MS } from '../base/promises.js';
import { Problem } from '../errors/problem.js';
import { quote } from '../errors/wording.js';
import type { Admission } from '../limits/admission.js';
import { ifRoom, leaseWhenRoom } from '../limits/budget.js';
import type { CallRecord, RecordedVersion } from '../stats/call-record.js';
import type { CounterCells } from '../stats/counters.js';
import { countLatency, type LatencyCells } from '../stats/latency.js';
import { noteFailure, noteRecovery } from '../stats/outcomes.js';
import { type Trace, traceTime } from '../stats/tracing/contract.js';
import { checkParameter, constantOf, type ParameterRule, type ParameterValue } from './parameters.js';

/** One version of a pipeline, as the engine knows it. It is plain data, so it can be posted to a worker thread. */
export interface Runnable extends RecordedVersion {
  handle: number;
  plan: Plan;
  /** The inputs that have `repeat_last`. */
  repeated?: string[];
  batchSize: number;
  latency: LatencyCells;
  /** Those that a call may set. */
  parameters?: ParameterRule[];
  /** With a live input, which only a live stream can fill. */
  live?: { sampling: Sampling; counters: CounterCells };
}

/** Fills in the empty batches of the inputs that have `repeat_last`, and remembers the others. */
export interface Repeater {
  complete(call: Call, inputs: Batch['inputs']): Batch['inputs'];
}

/** A version stays open, however often its pipeline is replaced, until each `acquire` has had its `release`. */
export interface VersionSource<Version = Runnable> {
  acquire(): Version;
  release(version: Version): void;
  readonly lastBatches?: Repeater;
}

export interface CallOptions extends Pick<RunRequest, 'reader'> {
  /** Without one, the call is not counted. */
  record?: CallRecord;
  /** The queue that must have room for the call, and the size of its request. A stream holds its client back instead. */
  queue?: { admission: Admission; bytes: number };
  /** A stream's caller, which orders the stream's calls and cancels them all. Without it, the call has its own. */
  caller?: number;
  /** A stream's own, in place of the pipeline's. */
  lastBatches?: Repeater;
  /** How long it waits for memory, if not for the engine's 3 s. */
  patienceMs?: number;
  /** It runs the samples of a live stream. */
  isLive?: boolean;
}

export type Batch = Pick<RunRequest, 'seed' | 'source' | 'sampleIds' | 'failures'> & {
  inputs: Sample[][];
  id?: string;
};

/** What JavaScript and the engine keep about a waiting sample, outside the pools. */
const BYTES_ABOUT_A_SAMPLE = 512;
const NEGLIGIBLE_BYTES = 256 * 1024;
/** A reader's batch with odd samples may run many times. */
const MOST_TRACED_RUNS = 8;

/**
 * One piece of work for the engine, whichever protocol or reader asked for it. It is admitted, holds a version of its
 * pipeline and the memory lent to it, can be cancelled or run out of time, and is counted and traced.
 */
export class Call<Version extends Runnable = Runnable> {
  readonly version: Version;
  /** What its memory is lent to. */
  readonly caller: number;
  /** Those that have been set. */
  readonly parameters = new Map<string, ParameterValue>();
  /** The callers that this call has opened, and must close. */
  private readonly ownCallers: number[] = [];
  private leases: Lease[] = [];
  private leaveQueue: (() => void) | undefined;
  private deadline: { at: number; timer: NodeJS.Timeout; ms: number } | undefined;
  private reason: Problem | undefined;
  private controller: AbortController | undefined;
  private hasEnded = false;

  constructor(
    private readonly addon: Addon,
    private readonly source: VersionSource<Version>,
    private readonly options: CallOptions = {},
  ) {
    this.leaveQueue = options.queue?.admission.admit(source, options.queue.bytes);
    try {
      this.version = source.acquire();
      if (options.record) options.record.version = this.version;
      if (this.version.live && !options.isLive) {
        source.release(this.version);
        const remedy = 'Send its media over a WebSocket to /stream, or use decoders.video or decoders.audio for a file';
        throw new Problem('invalid_input', `This pipeline has a live input. ${remedy}.`);
      }
    } catch (error) {
      this.leaveQueue?.();
      throw error;
    }
    this.caller = options.caller ?? this.openCaller();
  }

  /** Aborts when the call is cancelled, with the cause. */
  get signal(): AbortSignal {
    this.controller ??= new AbortController();
    if (this.reason) this.controller.abort(this.reason);
    return this.controller.signal;
  }

  /** The pool memory that it holds. */
  get heldBytes(): number {
    return this.leases.reduce((sum, { bytes }) => sum + bytes.byteLength, 0);
  }

  /** Cancels the call after that many milliseconds, as a client wrote them. The earliest deadline holds. */
  limitTime(milliseconds: string | undefined): void {
    if (milliseconds === undefined) return;
    const ms = /^\d+(\.\d+)?$/.test(milliseconds) ? Math.min(Number(milliseconds), LONGEST_TIMEOUT_MS) : 0;
    if (ms === 0) {
      throw new Problem('invalid_input', `A timeout must be milliseconds above 0, not ${quote(milliseconds)}.`);
    }
    const at = performance.now() + ms;
    if (this.deadline && this.deadline.at <= at) return;
    clearTimeout(this.deadline?.timer);
    this.deadline = { at, ms, timer: setTimeout(() => this.expire(), ms) };
  }

  /** Continues the trace that a frame's metadata or a request's parameters name, if they do. */
  continueTrace(fields: object): void {
    this.options.record?.continueTrace(fields);
  }

  /** Whether any request has been refused, or has had to wait for memory, in about that time. */
  othersLackedRoom(withinMs: number): boolean {
    return Boolean(this.options.queue?.admission.isOverloaded) || this.addon.wasRefused('requests', withinMs);
  }

  /** Sets declared parameters, from values or from text such as "96". Of two values for one name, the first holds. */
  setParameters(given: Iterable<readonly [name: string, value: unknown]>): void {
    for (const [name, value] of given) {
      const checked = checkParameter(this.version.parameters ?? [], name, value);
      if (!this.parameters.has(name)) this.parameters.set(name, checked);
    }
  }

  /** Pool memory, which waits its turn if there is no room. The call holds it until its run settles, or it ends. */
  async allocate(bytes: number, purpose: string, share: Share = 'requests', { standsIn = false } = {}): Promise<Lease> {
    const { addon, caller, version, options } = this;
    const { patienceMs } = options;
    const request = { bytes, purpose, share, standsIn, completes: true, cancelWith: caller, patienceMs };
    const lease = await this.explained(() => leaseWhenRoom(addon, version.handle, caller, request));
    if (!this.hasEnded) return this.adopt(lease);
    addon.releaseLease(lease);
    throw this.reason as Problem;
  }

  /** For bytes that exist already in another form, so that waiting would save nothing. */
  allocateNow(bytes: number, purpose: string, share: Share = 'requests', { standsIn = false } = {}): Lease {
    const request = { bytes, purpose, share, standsIn, overShare: true };
    return this.adopt(this.addon.allocateLease(this.version.handle, this.caller, request));
  }

  adopt(lease: Lease): Lease {
    this.leases.push(lease);
    return lease;
  }

  free(lease: Lease): void {
    this.leases = this.leases.filter((held) => held !== lease);
    this.addon.releaseLease(lease);
  }

  /**
   * Frees what the call holds as soon as the run settles, since the response may take long to send, and holds the
   * result instead. A `destination` is a slot, or a span for each output on the card `gpu`; it takes the outputs.
   */
  run(batch: Batch): Promise<RunResult>;
  run(batch: Batch, destination?: number | MappingSpan[], gpu?: number): Promise<RunOutputs & Partial<RunResult>>;
  async run({ inputs, seed, source, sampleIds, failures }: Batch, destination?: number | MappingSpan[], gpu?: number) {
    const startedAt = performance.now();
    const { handle, latency } = this.version;
    const lastBatches = this.version.repeated && (this.options.lastBatches ?? this.source.lastBatches);
    // What is repeated lies in no mapping.
    if (lastBatches && !this.reason) [inputs, source] = [lastBatches.complete(this, inputs), undefined];
    this.reserveFor(inputs);
    const result = await this.explained(() => {
      const caller = gpu === undefined ? this.caller : this.openCaller(gpu);
      const timeoutMs = this.deadline && this.deadline.at - startedAt;
      const { patienceMs, reader } = this.options;
      const parameters = [...this.parameters].map(([name, value]) => constantOf(name, value));
      const request = {
        caller,
        inputs: tableOf(inputs),
        seed,
        source,
        sampleIds,
        failures,
        parameters,
        timeoutMs,
        patienceMs,
        reader,
      };
      const trace = this.options.record?.trace;
      if (!trace) return this.addon.run(handle, request, destination);
      return this.runTraced(trace, request, inputs[0]?.length ?? this.version.batchSize, destination);
    }).finally(() => {
      // A reader's batch has first waited for its samples.
      countLatency(latency, (this.options.reader && this.options.record?.startedAt) ?? startedAt);
      this.freeAll();
    });
    if (result.lease) this.adopt(result.lease);
    if (result.failures[0]) noteFailure(this.version.outcomes, result.failures[0]);
    else noteRecovery(this.version.outcomes);
    return result;
  }

  /** Makes whatever the call waits for reject with `reason`. Its memory stays until `end`. */
  cancel(reason: Problem): void {
    this.reason ??= reason;
    for (const caller of this.ownCallers.splice(0)) this.addon.closeCaller(caller);
    this.controller?.abort(this.reason);
  }

  /** The call has its response or its error, so it is counted, it leaves the queue, and its deadline is met. */
  finish(error?: unknown): void {
    this.options.record?.close(error);
    this.stopWaiting();
  }

  /** No run or socket write may still be using its memory. A call that has not finished is not counted. */
  end(): void {
    if (this.hasEnded) return;
    this.hasEnded = true;
    this.stopWaiting();
    this.freeAll();
    this.cancel(ENDED);
    this.source.release(this.version);
  }

  private async runTraced(trace: Trace, request: RunRequest, samples: number, destination?: number | MappingSpan[]) {
    const from = traceTime();
    const running = this.addon.run(this.version.handle, request, destination, true);
    const { timeline } = await running.catch((error: unknown) => error as EngineError);
    if (trace.runs.length < MOST_TRACED_RUNS) trace.runs.push({ from, to: traceTime(), samples, timeline });
    return running;
  }

  private stopWaiting(): void {
    clearTimeout(this.deadline?.timer);
    this.leaveQueue?.();
    this.leaveQueue = this.deadline = undefined;
  }

  private openCaller(gpu?: number): number {
    const caller = this.addon.openCaller(gpu);
    this.ownCallers.push(caller);
    return caller;
  }

  /** The engine says only that the work was cancelled, and the call knows why. */
  private async explained<T>(work: () => Promise<T> | T): Promise<T> {
    if (this.reason) throw this.reason;
    try {
      return await work();
    } catch (error) {
      if ((error as Problem).code !== 'cancelled') throw error;
      if (this.deadline && performance.now() >= this.deadline.at) this.expire();
      throw this.reason ?? error;
    }
  }

  private expire(): void {
    const detail = `The call did not finish within its timeout of ${this.deadline?.ms} ms. Allow more, or send less.`;
    this.cancel(new Problem('deadline_exceeded', detail));
  }

  /** Many tiny samples cost far more than their bytes. A block that is never touched stands in the budget for that. */
  private reserveFor(inputs: Batch['inputs']): void {
    const bytes = inputs.reduce((sum, { length }) => sum + length * BYTES_ABOUT_A_SAMPLE, 0);
    if (bytes <= NEGLIGIBLE_BYTES || this.reason) return;
    // With the pool full, the run waits for memory anyway.
    ifRoom(() => this.allocateNow(bytes, 'request', 'requests', { standsIn: true }));
  }

  private freeAll(): void {
    for (const lease of this.leases.splice(0)) this.addon.releaseLease(lease);
  }
}

const ENDED = new Problem('cancelled', 'The call has ended.');
