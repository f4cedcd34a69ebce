import { messageOf, Problem } from '../errors/problem.js';
import { quote } from '../errors/wording.js';
import { decode, type Log, type Revision, revisionOf, type SpecStore, type Stored } from './spec-store.js';

const KEPT = 10;

/** Anything else must not reach a store, where it would be part of a path. */
export const isRevision = (text: string): boolean => /^[\da-f]{32}$/.test(text);

export function noRevision(name: string, revision: string): Problem {
  const remedy = `GET /v1/pipelines/${name}/revisions lists those that are kept.`;
  return new Problem('revision_not_found', `Pipeline ${quote(name)} has no revision ${quote(revision)}. ${remedy}`);
}

const newestFirst = (entries: Revision[]) =>
  entries.sort((a, b) => b.created - a.created || (a.revision < b.revision ? -1 : 1));

/**
 * The revisions of each name: its current spec, and those in the store's history. A current spec need not be in the
 * history, as when Helm or an earlier release stored it, but it is put there before another takes its place.
 */
export class Revisions {
  constructor(
    private readonly store: SpecStore,
    private readonly log: Log,
  ) {}

  /** The newest first. Undefined if nothing has this name. */
  async list(name: string): Promise<(Revision & { current: boolean })[] | undefined> {
    const stored = await this.store.read(name);
    if (!stored) return undefined;
    const [entries, current] = [await this.store.history.list(name), revisionOf(stored)];
    if (!entries.some(({ revision }) => revision === current))
      entries.push({ revision: current, created: createdAfter(entries, stored.writtenAt) });
    return newestFirst(entries).map((entry) => ({ ...entry, current: entry.revision === current }));
  }

  /** `current` must have been read first, so that a revision on its way into the history is not missed. */
  async read(name: string, revision: string, current: Stored | undefined): Promise<Stored> {
    if (current && revisionOf(current) === revision) return current;
    const stored = current && isRevision(revision) ? await this.store.history.read(name, revision) : undefined;
    if (!stored) throw noRevision(name, revision);
    if (revisionOf(stored) === revision) return stored;
    const detail = `Revision ${revision} of ${quote(name)} was damaged or edited in the store. Use another.`;
    throw new Problem('revision_not_found', detail);
  }

  /** Puts these in the history in this order, unless they are there already or are damaged. */
  async keep(name: string, ...specs: Stored[]): Promise<void> {
    const entries = await this.store.history.list(name);
    for (const stored of specs) {
      const revision = revisionOf(stored);
      if (entries.some((entry) => entry.revision === revision) || (stored.writtenAt !== undefined && isDamaged(stored)))
        continue;
      const entry = { revision, created: createdAfter(entries, stored.writtenAt) };
      await this.store.history.add(name, entry, stored.bytes);
      entries.push(entry);
    }
  }

  /** Removes all but the newest ten and `spared`. The change has been made, so a failure is only logged. */
  tidy(name: string, spared: Stored[]): Promise<void> {
    return this.orWarn(name, async () => {
      await this.keep(name, ...spared);
      const revisions = spared.map(revisionOf);
      for (const entry of newestFirst(await this.store.history.list(name)).slice(KEPT))
        if (!revisions.includes(entry.revision)) await this.store.history.remove(name, entry);
    });
  }

  /** After the name was deleted. */
  forget(name: string): Promise<void> {
    return this.orWarn(name, async () => {
      const entries = await this.store.history.list(name);
      // Another replica may have used the name again, and then some of these are its own.
      if (entries.length === 0 || (await this.store.read(name))) return;
      await Promise.all(entries.map((entry) => this.store.history.remove(name, entry)));
    });
  }

  private async orWarn(pipeline: string, work: () => Promise<void>): Promise<void> {
    await work().catch((error: unknown) =>
      this.log.warn({ pipeline, reason: messageOf(error) }, 'The history of a pipeline could not be tidied'),
    );
  }
}

function isDamaged(stored: Stored): boolean {
  const decoded = decode(stored);
  return !decoded.spec && decoded.isDamaged;
}

/** Later than all of `entries`, whatever the replicas' clocks say. */
const createdAfter = (entries: Revision[], time = Date.now()) =>
  Math.max(Math.floor(time), ...entries.map(({ created }) => created + 1));
