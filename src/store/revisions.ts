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

type Times = (entries: Revision[]) => Partial<Revision>;

/** A spec that is stored again must last as long as a new one. */
const asNewest: Times = (entries) => ({ created: createdAfter(entries) });

/**
 * The revisions of each name: its current spec, and those in the store's history. A current spec need not be in the
 * history, as when Helm or an earlier release stored it, but it is put there before another takes its place.
 */
export class Revisions {
  constructor(
    private readonly store: SpecStore,
    private readonly log: Log,
  ) {}

  /** The newest first. `stored` is the current spec, which must have been read first. */
  async list(name: string, stored: Stored | undefined): Promise<(Revision & { current: boolean })[]> {
    const [entries, current] = [await this.store.history.list(name), stored && revisionOf(stored)];
    if (current && !entries.some(({ revision }) => revision === current))
      entries.push({ revision: current, created: createdAfter(entries, stored?.writtenAt) });
    return newestFirst(entries).map((entry) => ({ ...entry, current: entry.revision === current }));
  }

  /** `current` must have been read first, so that a revision on its way into the history is not missed. */
  async read(name: string, revision: string, current: Stored | undefined): Promise<Stored> {
    if (current && revisionOf(current) === revision) return current;
    const stored = isRevision(revision) ? await this.store.history.read(name, revision) : undefined;
    if (!stored) throw noRevision(name, revision);
    if (revisionOf(stored) === revision) return stored;
    const detail = `Revision ${revision} of ${quote(name)} was damaged or edited in the store. Use another.`;
    throw new Problem('revision_not_found', detail);
  }

  /** Before another takes the place of `current`, which a rollback will then need. */
  retire(name: string, current: Stored): Promise<void> {
    return this.keep(name, current, (entries) => ({
      replaced: Math.max(Date.now(), ...entries.map(({ replaced = 0 }) => replaced + 1)),
    }));
  }

  /** Stores a revision beside the current one. */
  async shelve(name: string, current: Stored, stored: Stored): Promise<void> {
    await this.keep(name, current);
    if (revisionOf(stored) !== revisionOf(current)) await this.keep(name, stored, asNewest);
  }

  /**
   * Removes all but the newest ten, the current one, and the one that was current before it. The change has been made,
   * so a failure is only logged. `isNew` says that `current` was just stored, where a promoted one keeps its age.
   */
  tidy(name: string, current: Stored, isNew = false): Promise<void> {
    return this.orWarn(name, async () => {
      await this.keep(name, current, isNew ? asNewest : undefined);
      const entries = newestFirst(await this.store.history.list(name));
      if (entries.length <= KEPT) return;
      // Another replica may have promoted an old one meanwhile.
      const spared = [current, (await this.store.read(name)) ?? current].map(revisionOf);
      const [previous] = entries
        .filter(({ revision, replaced }) => replaced !== undefined && !spared.includes(revision))
        .sort((a, b) => (b.replaced ?? 0) - (a.replaced ?? 0));
      for (const entry of entries.slice(KEPT))
        if (entry !== previous && !spared.includes(entry.revision)) await this.store.history.remove(name, entry);
    });
  }

  /** After the name was deleted. */
  forget(name: string): Promise<void> {
    return this.orWarn(name, () => this.clear(name));
  }

  /** Also before a name is used again, since a crash or an outage may have kept `forget` from finishing. */
  async clear(name: string): Promise<void> {
    const entries = await this.store.history.list(name);
    // Another replica may have used the name again, and then some of these are its own.
    if (entries.length === 0 || (await this.store.read(name))) return;
    await Promise.all(entries.map((entry) => this.store.history.remove(name, entry)));
  }

  /** Puts a spec in the history, unless it is damaged, and gives its entry those times. */
  private async keep(name: string, stored: Stored, timesAmong?: Times): Promise<void> {
    const [entries, revision] = [await this.store.history.list(name), revisionOf(stored)];
    const [entry, times] = [entries.find((each) => each.revision === revision), timesAmong?.(entries)];
    if (entry) return times && this.store.history.redate(name, entry, { ...entry, ...times });
    if (stored.writtenAt !== undefined && isDamaged(stored)) return;
    const created = createdAfter(entries, stored.writtenAt);
    await this.store.history.add(name, { revision, created, ...times }, stored.bytes);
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
