import { toProblem } from '../addon/faults.js';
import { type CallCells, countCall, type Transport } from './calls.js';

/** What a record needs to know of a version of a pipeline. */
export interface RecordedVersion {
  /** Its pipeline's, once it has one. */
  calls?: CallCells;
}

/**
 * A call from its arrival until its outcome, which is counted once. A `Call` closes its record when it finishes. The
 * record is made first, so that a request which is refused before it becomes a `Call` counts too.
 */
export class CallRecord {
  private isClosed = false;

  /** `startedAt` is from `performance.now()`. */
  constructor(
    private readonly transport: Transport,
    /** A request that names no pipeline of this server has none, and is not counted. */
    public version?: RecordedVersion,
    readonly startedAt = performance.now(),
  ) {}

  /** With an error, the call has failed. Only the first outcome counts. */
  close(error?: unknown): void {
    if (this.isClosed) return;
    this.isClosed = true;
    const cause = error === undefined ? undefined : toProblem(error).code;
    if (this.version?.calls) countCall(this.version.calls, this.transport, performance.now() - this.startedAt, cause);
  }
}
