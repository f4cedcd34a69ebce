import { Problem } from '../../errors/problem.js';
import { formatBytes } from '../../errors/wording.js';
import type { Settings } from '../../settings.js';
import type { GivenSpec } from '../../spec/schema.js';
import { bytesOfSpec } from '../../spec/size.js';
import type { Loaded } from './loaded.js';

/** A revision that was only just loaded has a request on its way to it. */
const SPARE_MS = 1000;

/** Bounds the pipelines by their number and by the memory of their specs, which lies outside the pools. */
export class Room {
  /** New names on their way to the store, which count toward the limit. */
  private readonly arriving = new Set<string>();
  private arrivingBytes = 0;

  constructor(
    private readonly loaded: Loaded,
    private readonly limits: Settings,
  ) {}

  /** The largest spec always fits, however it is nested. */
  private get bytes(): number {
    return Math.max(64 * 2 ** 20, 64 * this.limits.maxSpecBytes, this.limits.hostMemoryLimit / 16);
  }

  /** For a spec that has just arrived. One that is no larger than the spec that it replaces needs no room. */
  take(spec: GivenSpec): () => void {
    const [bytes, room] = [bytesOfSpec(spec), this.bytes];
    const growth = bytes - this.loaded.bytes(spec.name);
    if (growth > 0 && this.loaded.bytes() + growth > room) {
      const sizes = `The specs would take over ${formatBytes(room)} of memory, and this one takes ${formatBytes(bytes)}`;
      const remedy =
        'Delete one, put names in a file_list, feed constants as inputs, or raise HEADRACE_HOST_MEMORY_LIMIT.';
      throw new Problem('too_many_pipelines', `${sizes}. ${remedy}`);
    }
    if (this.arrivingBytes > 0 && this.loaded.bytes() + this.arrivingBytes + growth > room)
      throw new Problem('overloaded', 'Other specs that are being stored take the room for this one. Retry.');
    this.arrivingBytes += bytes;
    return () => void (this.arrivingBytes -= bytes);
  }

  /** Counts a new name until it has `arrived`, or failed to. */
  admit(name: string): void {
    const { maxPipelines } = this.limits;
    if (new Set([...this.loaded.names(), ...this.arriving, name]).size > maxPipelines) {
      const remedy = 'Delete one, or raise HEADRACE_MAX_PIPELINES.';
      throw new Problem('too_many_pipelines', `The limit of ${maxPipelines} pipelines is reached. ${remedy}`);
    }
    this.arriving.add(name);
  }

  arrived(name: string): void {
    this.arriving.delete(name);
  }

  /** Revisions have a count of their own, so that a server which is full of names can still run a canary. */
  admitRevision(): void {
    const pinned = this.loaded.listPinned();
    const { maxPipelines } = this.limits;
    let count = pinned.length;
    const hasRoom = () => count < maxPipelines && this.loaded.bytes() < this.bytes;
    if (hasRoom()) return;
    const spare = pinned.filter(({ usedAt, hasState }) => !hasState && Date.now() - usedAt > SPARE_MS);
    for (const pipeline of spare.sort((a, b) => a.usedAt - b.usedAt)) {
      // It leaves the count at once, and a call should not wait for its memory.
      void this.loaded.unpin(pipeline);
      count--;
      if (hasRoom()) return;
    }
    const remedy = 'Retry, or raise HEADRACE_MAX_PIPELINES or HEADRACE_HOST_MEMORY_LIMIT.';
    throw new Problem('too_many_pipelines', `The revisions in use leave no room to load another. ${remedy}`);
  }
}
