import { endsWithin } from '../../base/promises.js';
import { messageOf, Problem } from '../../errors/problem.js';
import { nearest, quote } from '../../errors/wording.js';
import { withoutRetired } from '../../spec/retired.js';
import { bytesOfSpec } from '../../spec/size.js';
import type { CallCells } from '../../stats/calls.js';
import { noRevision } from '../../store/revisions.js';
import { decode, etagOf, type Log, revisionOf, seedOf, type Stored } from '../../store/spec-store.js';
import type { Compiled } from '../compile.js';
import type { Pipeline } from '../pipeline.js';

/** A read of a hung mount cannot be cancelled. After this wait, a reader's memory comes back whenever the read ends. */
export const WAIT_FOR_READERS_MS = 2000;

async function destroy(pipeline: Pipeline): Promise<void> {
  await (pipeline.current.version.readers ? endsWithin(WAIT_FOR_READERS_MS, pipeline.destroy()) : pipeline.destroy());
}

const byName = <T>(map: Map<string, T>) => [...map].sort(([a], [b]) => (a < b ? -1 : 1));

/** What this server has made of the store: for each name a pipeline, or why there is none. Callers take turns. */
export class Loaded {
  private readonly pipelines = new Map<string, Pipeline>();
  private readonly reasons = new Map<string, string>();
  private readonly etags = new Map<string, string>();
  private readonly sizes = new Map<string, number>();
  /** By name and revision. They are never replaced, so what has asked for a revision stays on it. */
  private readonly pinned = new Map<string, Map<string, Pipeline>>();

  constructor(
    private readonly compile: (json: unknown, known: { name: string; seed: number }) => Compiled,
    private readonly newPipeline: (compiled: Compiled, calls?: CallCells) => Pipeline,
    private readonly log: Log,
  ) {}

  has(name: string): boolean {
    return this.pipelines.has(name);
  }

  hasFailed(name: string): boolean {
    return this.reasons.has(name);
  }

  /** Loaded or not. */
  names(): string[] {
    return [...this.pipelines.keys(), ...this.reasons.keys()];
  }

  list(): Pipeline[] {
    return byName(this.pipelines).map(([, pipeline]) => pipeline);
  }

  all(): Pipeline[] {
    return [...this.list(), ...this.listPinned()];
  }

  /** The revisions that calls have asked for, of one name or of all. */
  listPinned(name?: string): Pipeline[] {
    const groups = name === undefined ? [...this.pinned.values()] : [this.pinned.get(name) ?? []].flat();
    return groups.flatMap((group) => [...group.values()]);
  }

  hasPinned(name: string, revision: string): boolean {
    return this.pinned.get(name)?.has(revision) ?? false;
  }

  pin(name: string, stored: Stored): void {
    const [{ calls }, compiled, revision] = [this.get(name), this.compileStored(name, stored), revisionOf(stored)];
    const group = this.pinned.get(name) ?? new Map<string, Pipeline>();
    this.pinned.set(name, group.set(revision, this.newPipeline(compiled, calls)));
    this.sizes.set(`${name}@${revision}`, bytesOfSpec(compiled.spec));
  }

  async unpin(pipeline: Pipeline): Promise<void> {
    const { spec, version } = pipeline.current;
    const revision = version.revision ?? '';
    if (this.pinned.get(spec.name)?.get(revision) !== pipeline) return;
    this.pinned.get(spec.name)?.delete(revision);
    this.sizes.delete(`${spec.name}@${revision}`);
    this.pipelines.get(spec.name)?.markUsed(pipeline.usedAt);
    await destroy(pipeline);
  }

  /** When this server last used any revision of the name. */
  usedAt(name: string): number {
    return Math.max(this.pipelines.get(name)?.usedAt ?? 0, ...this.listPinned(name).map(({ usedAt }) => usedAt));
  }

  compileStored(name: string, stored: Stored): Compiled {
    const decoded = decode(stored);
    if (!decoded.spec) throw new Problem('invalid_spec', decoded.fault);
    const compiled = this.compile(withoutRetired(decoded.spec), { name, seed: seedOf(name, stored) });
    compiled.version.revision = revisionOf(stored);
    return compiled;
  }

  unloaded(): { name: string; reason: string }[] {
    return byName(this.reasons).map(([name, reason]) => ({ name, reason }));
  }

  /** Of one name's spec, or of all. */
  bytes(name?: string): number {
    if (name !== undefined) return this.sizes.get(name) ?? 0;
    return [...this.sizes.values()].reduce((sum, bytes) => sum + bytes, 0);
  }

  etagOf(name: string): string | undefined {
    return this.etags.get(name);
  }

  /** A revision must have been pinned. */
  get(name: string, revision?: string): Pipeline {
    const pipeline = revision === undefined ? this.pipelines.get(name) : this.pinned.get(name)?.get(revision);
    if (pipeline) return pipeline;
    throw revision !== undefined && this.has(name) ? noRevision(name, revision) : this.notFound(name);
  }

  notFound(name: string): Problem {
    const reason = this.reasons.get(name);
    if (reason !== undefined) {
      return new Problem('pipeline_not_found', `This server could not load pipeline ${quote(name)}. ${reason}`);
    }
    const suggestion = nearest(name, [...this.pipelines.keys()]);
    const hint = suggestion === undefined ? 'GET /v1/pipelines lists them.' : `Did you mean ${quote(suggestion)}?`;
    return new Problem('pipeline_not_found', `There is no pipeline ${quote(name)}. ${hint}`, { suggestion });
  }

  reflects(name: string, stored: Stored | undefined): boolean {
    return stored ? this.etags.get(name) === etagOf(stored) : !this.pipelines.has(name) && !this.reasons.has(name);
  }

  /** Spares parsing a stored spec that is loaded. */
  seedOf(name: string, stored: Stored): number {
    const loaded = this.reflects(name, stored) ? this.pipelines.get(name) : undefined;
    return loaded?.current.spec.seed ?? seedOf(name, stored);
  }

  /** A spec that does not load takes the old version away too, or replicas would answer differently for one name. */
  async reflect(name: string, stored: Stored | undefined): Promise<void> {
    if (this.reflects(name, stored)) return;
    if (!stored) return this.drop(name);
    let compiled: Compiled;
    try {
      compiled = this.compileStored(name, stored);
    } catch (error) {
      // Without its ETag, a spec that only lacked memory is tried again.
      return this.report(name, error, error instanceof Problem && error.isPassing ? undefined : stored);
    }
    await this.install(compiled, stored);
  }

  async report(name: string, error: unknown, stored?: Stored): Promise<void> {
    const dropped = this.drop(name);
    this.reasons.set(name, messageOf(error));
    if (stored) this.etags.set(name, etagOf(stored));
    this.log.warn({ pipeline: name, reason: messageOf(error) }, 'A stored pipeline did not load');
    await dropped;
  }

  async install(compiled: Compiled, stored: Stored): Promise<Pipeline> {
    const { name } = compiled.spec;
    this.reasons.delete(name);
    this.etags.set(name, etagOf(stored));
    this.sizes.set(name, bytesOfSpec(compiled.spec));
    let pipeline = this.pipelines.get(name);
    if (pipeline) await pipeline.replace(compiled);
    else this.pipelines.set(name, (pipeline = this.newPipeline(compiled)));
    return pipeline;
  }

  async drop(name: string): Promise<void> {
    const pipeline = this.pipelines.get(name);
    const unpinned = this.listPinned(name).map((each) => this.unpin(each));
    for (const map of [this.pipelines, this.reasons, this.etags, this.sizes, this.pinned]) map.delete(name);
    await Promise.all([pipeline && destroy(pipeline), ...unpinned]);
  }
}
