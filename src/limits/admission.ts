import { Problem } from '../errors/problem.js';
import { formatBytes } from '../errors/wording.js';
import type { Settings } from '../settings.js';
import { budgetOf } from './budget.js';

const OVERLOAD_LASTS_MS = 10_000;

interface Load {
  calls: number;
  bytes: number;
}

/** Bounds the calls between their arrival and their response, so that overload is refused before a body is read. */
export class Admission {
  readonly load: Load = { calls: 0, bytes: 0 };
  private readonly byPipeline = new WeakMap<object, Load>();
  private readonly bound: Load;
  /** A pipeline with less than this part of the queue gets in beyond its bound, up to twice that. */
  private readonly modestPart: number;
  private refusedAt = -Infinity;

  constructor(settings: Settings) {
    const { shares, modestPart } = budgetOf(settings);
    this.bound = { calls: settings.maxQueuedCalls, bytes: shares.requests };
    this.modestPart = modestPart;
  }

  get isOverloaded(): boolean {
    return performance.now() - this.refusedAt < OVERLOAD_LASTS_MS;
  }

  /** Gives the function by which the call leaves the queue. */
  admit(pipeline: object, bytes: number): () => void {
    const { load, bound, modestPart } = this;
    const own = this.byPipeline.get(pipeline) ?? { calls: 0, bytes: 0 };
    const fits = (times: number) =>
      load.calls < bound.calls * times && (bytes === 0 || load.bytes + bytes <= bound.bytes * times);
    const isOnlyBody = load.bytes === 0 && load.calls < bound.calls;
    const isModest = own.calls + 1 <= bound.calls * modestPart && own.bytes < bound.bytes * modestPart;
    if (!fits(isModest ? 2 : 1) && !isOnlyBody) {
      this.refusedAt = performance.now();
      const waiting = `${load.calls} calls (${formatBytes(load.bytes)}) are waiting`;
      throw new Problem('overloaded', `${waiting}. Retry, send fewer at once, or add a replica.`);
    }
    const count = (sign: number) => {
      for (const each of [load, own]) {
        each.calls += sign;
        each.bytes += sign * bytes;
      }
    };
    this.byPipeline.set(pipeline, own);
    count(1);
    return () => count(-1);
  }
}
