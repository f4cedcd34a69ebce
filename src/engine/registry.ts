import { setTimeout as sleep } from 'node:timers/promises';
import type { Addon, OperatorSchema } from '../addon/types.js';
import { endsWithin, thenRest, unlessAborted } from '../base/promises.js';
import { Problem } from '../errors/problem.js';
import { quote } from '../errors/wording.js';
import type { ReaderThreads } from '../readers/threads/reader-threads.js';
import type { Settings } from '../settings.js';
import { checkSpec, parseSpec, withSeed } from '../spec/parse.js';
import { type GivenSpec, type Spec, specSchema } from '../spec/schema.js';
import type { CallCells } from '../stats/calls.js';
import { isRevision, Revisions } from '../store/revisions.js';
import { decode, encode, etagOf, type Log, revisionOf, type SpecStore, type Stored } from '../store/spec-store.js';
import { allOperators, compile, type Compiled, locateInSpec } from './compile.js';
import { buildVersion, closeVersion, Pipeline } from './pipeline.js';
import { type Conditions, unmetCondition } from './registry/conditions.js';
import { Follower } from './registry/follower.js';
import { Lifetimes } from './registry/lifetimes.js';
import { Loaded, WAIT_FOR_READERS_MS } from './registry/loaded.js';
import { Pins } from './registry/pins.js';
import { Room } from './registry/room.js';
import { Turns } from './registry/turns.js';

/** The current revision of a name on each side of a change, or null where there is none. */
export interface Change {
  pipeline: string;
  before: string | null;
  after: string | null;
  /** A revision that was stored and not promoted. */
  stored?: string;
}

/** What a view shows of a pipeline, or of a revision that is not loaded. */
export type Described = Pick<Pipeline, 'current' | 'state' | 'dataset'>;

/** Told as soon as the store has the change, whatever then becomes of the request. */
type OnChange = (change: Change) => void;

const changeOf = (pipeline: string, before?: Stored, after?: Stored): Change => ({
  pipeline,
  before: before ? revisionOf(before) : null,
  after: after ? revisionOf(after) : null,
});

const MAX_ATTEMPTS = 10;
const RACE_PAUSE_MS = 20;
/** A DELETE lets earlier changes of its name finish for so long, and then gives the store so long. */
const DELETE_MS = { earlierChanges: 250, store: 5000 };

/** It gives undefined if another replica wrote first, and is then made again on what that one stored. */
type Attempt<T> = (over: Stored | undefined, interrupted: AbortSignal) => Promise<T | undefined>;

/** Only the listing of a reader's files can hang, so other versions are built to the end. */
async function unlessInterrupted({ version }: Compiled, signal: AbortSignal, build: () => Promise<void>) {
  if (!version.readers) return build();
  signal.throwIfAborted();
  return unlessAborted(signal, build());
}

const sortedJson = (spec: Spec) => JSON.stringify(Object.entries(spec).sort(([a], [b]) => (a < b ? -1 : 1)));

/** Anything else must not reach a store, where it would be part of a path. */
const isName = (name: string) => specSchema.shape.name.safeParse(name).success;

/**
 * The pipelines by name. A change is judged by what the store holds and is stored before it takes effect, and
 * changes to one name take turns.
 */
export class Registry {
  readonly operators: readonly OperatorSchema[];
  private readonly loaded: Loaded;
  private readonly follower: Follower;
  private readonly revisions: Revisions;
  private readonly lifetimes: Lifetimes;
  private readonly room: Room;
  private readonly pins: Pins;
  private readonly stopped = new AbortController();
  private readonly turns = new Turns();

  constructor(
    private readonly addon: Addon,
    private readonly readers: ReaderThreads,
    private readonly store: SpecStore,
    private readonly limits: Settings,
    log: Log,
    onExpiry?: OnChange,
  ) {
    this.operators = allOperators(addon);
    const fedRoom = { ...limits, totalBytes: () => this.loaded.all().reduce((sum, { fed }) => sum + fed.bytes, 0) };
    const pipeline = (compiled: Compiled, calls?: CallCells) => new Pipeline(addon, readers, compiled, fedRoom, calls);
    this.loaded = new Loaded((json, known) => this.compile(parseSpec(json, limits, known)), pipeline, log);
    this.room = new Room(this.loaded, limits);
    this.follower = new Follower(store, this.loaded, this.turns, log);
    this.revisions = new Revisions(store, log);
    this.pins = new Pins(store, this.revisions, this.loaded, this.room, (name) => this.lookUp(name));
    const expire = (name: string, over: Stored) => this.remove(name, over, onExpiry);
    this.lifetimes = new Lifetimes(store, this.loaded, this.turns, expire, log);
  }

  /** Loads what is stored, and follows it from then on. */
  async load(): Promise<void> {
    for (const [name, entry] of await this.store.list()) {
      await (entry instanceof Error ? this.loaded.report(name, entry) : this.loaded.reflect(name, entry));
    }
    this.follower.start();
    void this.lifetimes.run(this.stopped.signal);
    void this.pins.keepUnpinning(this.stopped.signal);
  }

  list = () => this.loaded.list();
  /** The revisions that calls have asked for, each of which is a pipeline of its own. */
  listPinned = () => this.loaded.listPinned();
  unloaded = () => this.loaded.unloaded();
  /** A revision must have been looked up. */
  get = (name: string, revision?: string) => this.loaded.get(name, revision);
  has = (name: string) => this.loaded.has(name);
  etagOf = (name: string) => this.loaded.etagOf(name);

  /** Asks the store for a name or a revision that is not here. Undefined if there is nothing to wait for. */
  lookUp(name: string, revision = ''): Promise<void> | undefined {
    if (isRevision(revision)) return this.loaded.hasPinned(name, revision) ? undefined : this.pins.pin(name, revision);
    const isKnown = this.store.watch === undefined || this.loaded.has(name) || !isName(name);
    return isKnown ? undefined : this.follower.lookUp(name);
  }

  async create(json: unknown, onChange?: OnChange): Promise<Pipeline> {
    const spec = parseSpec(json, this.limits);
    const { name } = spec;
    return this.changeTo(spec, (over) =>
      this.commit(this.compile(spec), over, onChange, async () => {
        if (!over) return;
        await this.loaded.reflect(name, over);
        throw new Problem('pipeline_exists', `Pipeline ${quote(name)} exists. Replace it with PUT, or rename.`);
      }),
    );
  }

  /** Creates or replaces, and builds. If any step fails, the old version stays. */
  async put(
    name: string,
    json: unknown,
    conditions: Conditions = {},
    onChange?: OnChange,
    { promotes = true } = {},
  ): Promise<{ pipeline: Described; created: boolean }> {
    const given = await thenRest(() => checkSpec(json, this.limits, name));
    return this.changeTo(given, async (over, interrupted) => {
      await this.require(name, conditions, over);
      const compiled = await this.compileOver(given, over);
      const build = () => buildVersion(this.addon, this.readers, compiled);
      if (over && !promotes) {
        const pipeline = await this.shelve(compiled, over, onChange, () =>
          unlessInterrupted(compiled, interrupted, build),
        );
        return { pipeline, created: false };
      }
      const pipeline = await this.commit(compiled, over, onChange, () =>
        unlessInterrupted(compiled, interrupted, build),
      );
      return pipeline && { pipeline, created: !over };
    });
  }

  /** What `put` would store. Nothing is changed. */
  async rehearse(name: string, json: unknown, conditions: Conditions, listsFiles: boolean) {
    const given = await thenRest(() => checkSpec(json, this.limits, name));
    return this.changeTo(given, async (over, interrupted) => {
      await this.require(name, conditions, over);
      const compiled = await this.compileOver(given, over);
      const { handle, readers } = compiled.version;
      try {
        if (!over) this.room.admit(name);
        if (readers && listsFiles)
          await unlessInterrupted(compiled, interrupted, () => this.readers.check(handle, readers));
      } catch (error) {
        throw error instanceof Problem ? error : locateInSpec(error, compiled.spec);
      } finally {
        this.room.arrived(name);
        await this.discard(compiled);
      }
      const dataset = readers && this.readers.reportOf(readers);
      compiled.version.revision = revisionOf({ bytes: await this.bytesOf(compiled.spec, over) });
      return { current: compiled, dataset, created: !over };
    });
  }

  /** Builds a revision and makes it the current one. If any step fails, the old version stays. */
  async promote(name: string, revision: string, conditions: Conditions = {}, onChange?: OnChange): Promise<Pipeline> {
    if (!isName(name)) throw this.loaded.notFound(name);
    return this.change(name, async (over, interrupted) => {
      this.requireKnown(name, over);
      await this.require(name, conditions, over);
      const { bytes } = await this.revisions.read(name, revision, over);
      if (over && revision === revisionOf(over)) {
        await this.loaded.reflect(name, over);
        return this.get(name);
      }
      const compiled = await thenRest(() => this.loaded.compileStored(name, { bytes }));
      const build = () => buildVersion(this.addon, this.readers, compiled);
      return this.commit(compiled, over, onChange, () => unlessInterrupted(compiled, interrupted, build), bytes);
    });
  }

  /** The newest first. */
  async revisionsOf(name: string) {
    if (!isName(name)) throw this.loaded.notFound(name);
    const stored = await this.store.read(name);
    this.requireKnown(name, stored);
    return this.revisions.list(name, stored);
  }

  /** The specs in the history of every name, unchecked. */
  async *pastSpecs(): AsyncGenerator<Record<string, unknown>> {
    const { history } = this.store;
    for (const name of this.loaded.names()) {
      for (const { revision } of await history.list(name)) {
        const stored = await history.read(name, revision);
        const spec = stored && decode(stored).spec;
        if (spec) yield spec;
      }
    }
  }

  build(name: string, revision?: string): Promise<Pipeline> {
    return this.turns.take(name, async (interrupted) => {
      const pipeline = this.get(name, revision);
      pipeline.markUsed();
      await unlessInterrupted(pipeline.current, interrupted, () => pipeline.build());
      return pipeline;
    });
  }

  async destroy(name: string, conditions: Conditions = {}, onChange?: OnChange): Promise<void> {
    if (!isName(name)) throw this.loaded.notFound(name);
    let [isLate, isRemoved] = [false, false];
    const removing = this.makeWay(name, conditions).then(() =>
      this.change(name, async (over) => {
        if (isLate) return true;
        if (!over && this.loaded.reflects(name, over)) throw this.loaded.notFound(name);
        await this.require(name, conditions, over);
        return this.remove(name, over, (change) => {
          isRemoved = true;
          onChange?.(change);
        });
      }),
    );
    if ((await endsWithin(DELETE_MS.store, removing)) || isRemoved) return void (await removing);
    isLate = true;
    const detail = `The store of specs has not answered for ${DELETE_MS.store / 1000} s. Check it, and retry`;
    throw new Problem('store_unavailable', `${detail}; the pipeline may or may not be deleted.`);
  }

  /** Frees what the default streams have read ahead. */
  async suspendIdle(): Promise<void> {
    await Promise.all(this.loaded.all().map((pipeline) => pipeline.suspendIdle()));
  }

  /** Frees every pipeline, and leaves the store as it is. */
  async close(): Promise<void> {
    this.follower.stop();
    this.stopped.abort();
    this.turns.interrupt(new Problem('shutting_down', 'The server is stopping. Retry, or use another replica.'));
    await this.turns.finished();
    await Promise.all(this.loaded.names().map((name) => this.loaded.drop(name)));
    this.store.close?.();
  }

  /** The current spec stays the same revision when it comes back with its fields in another order, as from GET. */
  private async bytesOf(spec: Spec, over: Stored | undefined): Promise<Uint8Array> {
    const bytes = await thenRest(() => encode(spec));
    if (!over || Buffer.compare(bytes, over.bytes) === 0) return bytes;
    if (!this.has(spec.name) || !this.loaded.reflects(spec.name, over)) return bytes;
    const current = this.get(spec.name).current.spec;
    return (await thenRest(() => sortedJson(spec))) === (await thenRest(() => sortedJson(current)))
      ? over.bytes
      : bytes;
  }

  /** In the name's turn. Undefined if another replica wrote first. */
  private async remove(name: string, over: Stored | undefined, onChange?: OnChange): Promise<true | undefined> {
    if (over && !(await this.store.remove(name, over))) return undefined;
    onChange?.(changeOf(name, over));
    await Promise.all([this.loaded.drop(name), this.revisions.forget(name)]);
    return true;
  }

  /** Ends the changes that keep a DELETE waiting, unless its conditions fail. */
  private async makeWay(name: string, conditions: Conditions): Promise<void> {
    if (await endsWithin(DELETE_MS.earlierChanges, this.turns.finished(name))) return;
    const stored = await this.store.read(name);
    const refusal = unmetCondition(name, conditions, stored && etagOf(stored));
    if (refusal) throw refusal;
    const detail = `Pipeline ${quote(name)} was deleted while its files were being listed.`;
    this.turns.interrupt(new Problem('pipeline_closed', detail), name);
  }

  private async discard({ version }: Compiled): Promise<void> {
    await endsWithin(WAIT_FOR_READERS_MS, closeVersion(this.addon, this.readers, version));
  }

  private async changeTo<T>(spec: GivenSpec, attempt: Attempt<T>): Promise<T> {
    const giveBack = await thenRest(() => this.room.take(spec));
    return this.change(spec.name, attempt).finally(giveBack);
  }

  private compile(spec: Spec): Compiled {
    return compile(this.addon, this.limits, this.operators, spec);
  }

  /** A spec without a seed keeps that of the one that it replaces. */
  private async compileOver(given: GivenSpec, over: Stored | undefined): Promise<Compiled> {
    const seed = await thenRest(() => over && this.loaded.seedOf(given.name, over));
    return thenRest(() => this.compile(withSeed(given, seed)));
  }

  private change<T>(name: string, attempt: Attempt<T>): Promise<T> {
    return this.turns.take(name, async (interrupted) => {
      for (let count = 1; count <= MAX_ATTEMPTS; count++) {
        const result = await attempt(await this.store.read(name), interrupted);
        if (result !== undefined) return result;
        await sleep(Math.random() * RACE_PAUSE_MS * count);
      }
      throw new Problem('overloaded', `Other replicas keep changing pipeline ${quote(name)}. Retry.`);
    });
  }

  /** A name whose damaged spec was set aside has no current one, and most needs its history. */
  private requireKnown(name: string, stored: Stored | undefined): void {
    if (!stored && !this.loaded.hasFailed(name)) throw this.loaded.notFound(name);
  }

  /** It catches up before it refuses, so that the client's next GET shows why. */
  private async require(name: string, conditions: Conditions, stored: Stored | undefined): Promise<void> {
    const refusal = unmetCondition(name, conditions, stored && etagOf(stored));
    if (!refusal) return;
    await this.loaded.reflect(name, stored);
    throw refusal;
  }

  /** Checks a spec as `commit` does, and stores it as a revision alone. */
  private async shelve(
    compiled: Compiled,
    over: Stored,
    onChange: OnChange | undefined,
    build: () => Promise<void>,
  ): Promise<Described> {
    const { spec, version } = compiled;
    try {
      const stored = { bytes: await this.bytesOf(spec, over) };
      version.revision = revisionOf(stored);
      await build();
      await this.revisions.shelve(spec.name, over, stored);
      if (this.has(spec.name)) this.get(spec.name).markUsed();
      onChange?.({ ...changeOf(spec.name, over, over), stored: version.revision });
      await this.revisions.tidy(spec.name, over);
      return {
        current: compiled,
        state: 'created',
        dataset: version.readers && this.readers.reportOf(version.readers),
      };
    } catch (error) {
      throw error instanceof Problem ? error : locateInSpec(error, spec);
    } finally {
      await this.discard(compiled);
    }
  }

  /** A revision that is promoted keeps its `bytes`, and so its hash. */
  private async commit(
    compiled: Compiled,
    over: Stored | undefined,
    onChange: OnChange | undefined,
    beforeStoring: () => Promise<void>,
    bytes?: Uint8Array,
  ) {
    const { spec } = compiled;
    const stored = { bytes: bytes ?? (await this.bytesOf(spec, over)) };
    compiled.version.revision = revisionOf(stored);
    const isOther = !over || revisionOf(over) !== revisionOf(stored);
    let isSaved = false;
    try {
      if (!over) this.room.admit(spec.name);
      await beforeStoring();
      if (over && isOther) await this.revisions.retire(spec.name, over);
      if (!over && !this.loaded.hasFailed(spec.name)) await this.revisions.clear(spec.name);
      isSaved = await this.store.save(spec.name, stored.bytes, over);
      if (!isSaved) return undefined;
      onChange?.(changeOf(spec.name, over, stored));
      // First, since a spec that is installed while it still counts as arriving takes its room twice.
      await this.revisions.tidy(spec.name, stored, isOther && !bytes);
      return await this.loaded.install(compiled, stored);
    } catch (error) {
      throw error instanceof Problem ? error : locateInSpec(error, spec);
    } finally {
      this.room.arrived(spec.name);
      if (!isSaved) await this.discard(compiled);
    }
  }
}
