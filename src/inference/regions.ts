import type { z } from 'zod';
import type { Addon, ClientRegion, EngineInfo } from '../addon/types.js';
import { Problem } from '../errors.js';
import { quote } from '../wording.js';
import type { cudaRegistration, systemRegistration } from './messages.js';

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

export interface Registered extends Description {
  memory: ClientRegion;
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
      this.addon.openSystemRegion(object, offset, byte_size),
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
      this.addon.openCudaRegion(gpu, handle.b64, byte_size),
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
        .then(() => this.addon.closeRegions([memory]))
        .finally(() => this.closing.delete(closed));
      this.closing.add(closed);
    }
    await Promise.all(this.closing);
  }

  private async add(description: Description, open: () => Promise<ClientRegion>): Promise<void> {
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
