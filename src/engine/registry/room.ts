import { Problem } from '../../errors/problem.js';
import { formatBytes } from '../../errors/wording.js';
import type { Settings } from '../../settings.js';
import type { GivenSpec } from '../../spec/schema.js';
import { bytesOfSpec } from '../../spec/size.js';
import type { Loaded } from './loaded.js';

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

  admitRevision(): void {
    if (this.loaded.all().length < this.limits.maxPipelines && this.loaded.bytes() < this.bytes) return;
    const remedy = 'Delete a pipeline, or raise HEADRACE_MAX_PIPELINES or HEADRACE_HOST_MEMORY_LIMIT.';
    throw new Problem('too_many_pipelines', `There is no room to load another revision. ${remedy}`);
  }
}
