import { setTimeout as sleep } from 'node:timers/promises';
import { noRevision, type Revisions } from '../../store/revisions.js';
import type { SpecStore } from '../../store/spec-store.js';
import type { Loaded } from './loaded.js';
import type { Room } from './room.js';

const UNPIN_MS = 60_000;

/** Loads the revisions that calls ask for, and frees them again. */
export class Pins {
  constructor(
    private readonly store: SpecStore,
    private readonly revisions: Revisions,
    private readonly loaded: Loaded,
    private readonly room: Room,
    private readonly lookUp: (name: string) => Promise<void> | undefined,
  ) {}

  /** It takes no turn, since a call should not wait for a change that is listing files. */
  async pin(name: string, revision: string): Promise<void> {
    await this.lookUp(name);
    const owner = this.loaded.get(name);
    const current = await this.store.read(name);
    if (!current) throw noRevision(name, revision);
    const stored = await this.revisions.read(name, revision, current);
    if (this.loaded.get(name) !== owner) return this.pin(name, revision);
    if (this.loaded.hasPinned(name, revision)) return;
    this.room.admitRevision();
    this.loaded.pin(name, stored);
  }

  /** Frees the idle revisions that any replica has removed from their history. */
  async keepUnpinning(signal: AbortSignal): Promise<void> {
    const list = async (name: string) => this.revisions.list(name, await this.store.read(name));
    while (await sleep(UNPIN_MS, true, { ref: false, signal }).catch(() => false)) {
      for (const pipeline of this.loaded.listPinned()) {
        const { spec, version } = pipeline.current;
        const isIdle = () => Date.now() - pipeline.usedAt > UNPIN_MS;
        const kept = isIdle() ? await list(spec.name).catch(() => undefined) : undefined;
        if (kept?.every(({ revision }) => revision !== version.revision) && isIdle()) await this.loaded.unpin(pipeline);
      }
    }
  }
}
