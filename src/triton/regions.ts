import type { z } from 'zod';
import type { Addon, ClientMapping, EngineInfo, MappingSpan } from '../addon/types.js';
import { withResolvers } from '../base/promises.js';
import type { Call } from '../engine/call.js';
import { Problem } from '../errors/problem.js';
import { quote } from '../errors/wording.js';
import type { cudaRegistration, InRegion, systemRegistration } from './messages.js';

export const MAX_REGIONS = 1024;
export const REGION_KINDS = ['system', 'cuda'] as const;
export type RegionKind = (typeof REGION_KINDS)[number];

interface Description {
  kind: RegionKind;
  /** What the status routes show. */
  status: { name: string; byte_size: number } & Record<string, string | number>;
  /** The client's object or allocation, which several regions may share, and where in it this one begins. */
  object: string;
  start: number;
  gpu?: number;
}

interface Registered extends Description {
  memory: ClientMapping;
  /** Settle as the calls that use it let go. */
  holds: Set<Promise<void>>;
}

/** The regions that clients have registered. Both kinds share one set of names. */
export class Regions {
  private readonly byName = new Map<string, Registered>();
  private readonly opening = new Set<string>();
  private readonly closing = new Set<Promise<void>>();

  constructor(
    private readonly addon: Addon,
    private readonly engine: EngineInfo,
  ) {}

  addSystem(name: string, { key, offset, byte_size }: z.output<typeof systemRegistration>): Promise<void> {
    const object = key.replace(/^\/?/, '/');
    return this.add({ kind: 'system', status: { name, key, offset, byte_size }, object, start: offset }, () =>
      this.addon.openSystemMapping(object, offset, byte_size),
    );
  }

  addCuda(name: string, registration: z.output<typeof cudaRegistration>): Promise<void> {
    const { raw_handle: handle, device_id: gpu, byte_size } = registration;
    const { gpus, noGpuReason } = this.engine;
    if (gpu >= gpus.length) {
      const cause = noGpuReason ?? `the server numbers its cards from 0 to ${gpus.length - 1}`;
      throw new Problem('no_gpu', `There is no GPU ${gpu}: ${cause}. Use another, or system shared memory.`);
    }
    const status = { name, device_id: gpu, byte_size };
    return this.add({ kind: 'cuda', status, object: handle.b64.toString('hex'), start: 0, gpu }, () =>
      this.addon.openCudaMapping(gpu, handle.b64, byte_size),
    );
  }

  list(kind?: RegionKind): Registered[] {
    return [...this.byName.values()].filter((region) => region.kind === (kind ?? region.kind));
  }

  get(name: string, kind?: RegionKind): Registered {
    const region = this.byName.get(name);
    if (region && region.kind === (kind ?? region.kind)) return region;
    throw new Problem('region_not_found', `No region ${quote(name)} is registered on this replica. Register it first.`);
  }

  /** The names are free at once. It resolves when no call uses them and they are unmapped, so the client may free them. */
  async remove(kind?: RegionKind, name?: string): Promise<void> {
    for (const { status, holds, memory } of this.list(kind)) {
      if (status.name !== (name ?? status.name)) continue;
      this.byName.delete(status.name);
      const closed = Promise.all(holds)
        .then(() => this.addon.closeMappings([memory]))
        .finally(() => this.closing.delete(closed));
      this.closing.add(closed);
    }
    await Promise.all(this.closing);
  }

  private async add(description: Description, open: () => Promise<ClientMapping>): Promise<void> {
    const { name } = description.status;
    if (this.byName.has(name) || this.opening.has(name)) {
      throw new Problem('region_exists', `Region ${quote(name)} is registered. Unregister it first, or rename.`);
    }
    if (this.byName.size + this.opening.size + this.closing.size >= MAX_REGIONS) {
      throw new Problem('too_large', `The server holds its most regions, ${MAX_REGIONS}. Unregister some.`);
    }
    this.opening.add(name);
    try {
      this.byName.set(name, { ...description, memory: await open(), holds: new Set() });
    } finally {
      this.opening.delete(name);
    }
  }
}

/** The bytes of a region that one tensor names. */
export interface Span extends MappingSpan {
  within: Registered;
  /** In the client's object. */
  start: number;
}

export function overlap(a: Span, b: Span): boolean {
  const end = Math.min(a.start + a.byteLength, b.start + b.byteLength);
  return a.within.object === b.within.object && Math.max(a.start, b.start) < end;
}

/** One call's spans. Their regions stay mapped until `close`, even if they are unregistered. */
export class Spans {
  private readonly held = new Set<Registered>();
  private readonly hold = withResolvers();
  /** Those that the engine reads in place. */
  readonly viewed: Span[] = [];

  constructor(
    private readonly addon: Addon,
    private readonly regions: Regions,
  ) {}

  /** Undefined if the tensor names no region. */
  open(tensor: string, parameters: InRegion): Span | undefined {
    const { shared_memory_region: name, shared_memory_byte_size: byteLength } = parameters;
    const { shared_memory_offset: offset } = parameters;
    if (name === undefined && byteLength === undefined) return undefined;
    if (name === undefined || byteLength === undefined) {
      throw new Problem('invalid_input', `${quote(tensor)} needs shared_memory_region and shared_memory_byte_size.`);
    }
    const within = this.regions.get(name);
    const { memory } = within;
    if (offset + byteLength > memory.byteLength) {
      const end = `${quote(tensor)} ends at byte ${offset + byteLength}`;
      throw new Problem('invalid_input', `${end}, but region ${quote(name)} has ${memory.byteLength}.`);
    }
    this.held.add(within);
    within.holds.add(this.hold.promise);
    return { mapping: memory.id, offset, byteLength, within, start: within.start + offset };
  }

  /** System memory in place; CUDA memory as a copy in one of the call's leases. */
  async read(span: Span, call: Call): Promise<Uint8Array> {
    const { mapping, offset, byteLength, within } = span;
    if (within.memory.bytes) {
      this.viewed.push(span);
      return new Uint8Array(within.memory.bytes, offset, byteLength);
    }
    const bytes = new Uint8Array((await call.allocate(byteLength, 'request')).bytes);
    await this.addon.copyMapping({ mapping, offset, bytes, way: 'read' });
    return bytes;
  }

  write({ mapping, offset }: Span, bytes: Uint8Array): Promise<void> {
    return this.addon.copyMapping({ mapping, offset, bytes, way: 'write' });
  }

  /** Nothing may still be using them. Throws if one was cut short, since the call then met zeros of the server's own. */
  close(): void {
    const cut = [...this.held].find(({ memory }) => this.addon.isTruncated(memory.id));
    for (const { holds } of this.held) holds.delete(this.hold.promise);
    this.hold.resolve();
    if (!cut) return;
    const cause = `Region ${quote(cut.status.name)} was truncated, or /dev/shm is full`;
    throw new Problem('invalid_input', `${cause}. Unregister it, and register it again.`);
  }
}
