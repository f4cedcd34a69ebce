import { toProblem } from '../addon/faults.js';
import { type CallCells, countCall, type Transport } from './calls.js';
import { countOutcome, type OutcomeCells } from './outcomes.js';
import { type Trace, type TraceParent, traceParentIn, traceTime, traceTimeOf } from './tracing/contract.js';
import { tracer } from './tracing/index.js';

/** What a record needs to know of a version of a pipeline. */
export interface RecordedVersion {
  /** Its pipeline's name and counts, once it has one. */
  pipeline?: string;
  calls?: CallCells;
  /** That of its spec, unless it is only a part of a preview. */
  revision?: string;
  outcomes: OutcomeCells;
}

/**
 * A call from its arrival until its outcome, which is counted once and may be traced. A `Call` closes its record when
 * it finishes. The record is made first, so that a request which is refused before it becomes a `Call` counts too.
 */
export class CallRecord {
  private isClosed = false;
  private parent: TraceParent | undefined;
  /** Null once the sampler has passed the call over. */
  private sampled: Trace | null | undefined;

  /** `startedAt` is from `performance.now()`. */
  constructor(
    private readonly transport: Transport,
    /** A request that names no pipeline of this server has none, and is not counted. */
    public version?: RecordedVersion,
    readonly startedAt = performance.now(),
  ) {}

  /** Undefined unless the call is traced. The first use settles that, so the caller's context must be known by then. */
  get trace(): Trace | undefined {
    if (tracer && this.sampled === undefined) this.sampled = tracer.sample(this.parent) ?? null;
    return this.sampled ?? undefined;
  }

  /** Takes the caller's `traceparent` and `tracestate` from `fields`, if it is there, in place of an earlier one. */
  continueTrace(fields: object | undefined): this {
    if (tracer && fields) this.parent = traceParentIn(fields) ?? this.parent;
    return this;
  }

  /** With an error, the call has failed. Only the first outcome counts. */
  close(error?: unknown): void {
    if (this.isClosed) return;
    this.isClosed = true;
    const problem = error === undefined ? undefined : toProblem(error);
    const cause = problem?.code;
    if (!this.version?.calls) return;
    const { pipeline, revision, calls, outcomes } = this.version;
    const { transport, trace } = this;
    // This is how a stream's client learns the size of slot that it needs. It then asks for the same batch again.
    if (problem?.neededBytes !== undefined && (transport === 'reader' || transport === 'websocket')) return;
    countCall(calls, transport, performance.now() - this.startedAt, cause);
    countOutcome(outcomes, transport, problem && { code: problem.code, detail: problem.message });
    if (trace)
      tracer?.send({
        ...trace,
        transport,
        pipeline,
        revision,
        cause,
        from: traceTimeOf(this.startedAt),
        to: traceTime(),
      });
  }
}
