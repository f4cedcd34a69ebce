import { messageOf, Problem } from '../errors.js';
import type { ReaderThreads } from '../readers/threads/reader-threads.js';
import type { SpecStore } from '../store/spec-store.js';
import { nearest, quote } from '../wording.js';
import type { Addon, OperatorSchema } from './addon-types.js';
import { compile, type Compiled } from './compile.js';
import { locateInSpec } from './faults.js';
import type { FeedLimits, FeedRoom } from './fed-queues.js';
import { allOperators } from './operators.js';
import { buildVersion, closeVersion, Pipeline } from './pipeline.js';
import { parseSpec, type SpecLimits } from './spec/parse.js';
import type { Spec } from './spec/schema.js';

export interface Log {
  warn(fields: object, message: string): void;
}

function storeFailed(error: unknown): never {
  const detail = `The change could not be stored (${messageOf(error)}). Check the state folder's space and rights.`;
  throw new Problem('store_failed', detail, {}, { cause: error });
}

/** The pipelines by name. A change is stored before it takes effect, and changes to one name take turns. */
export class Registry {
  readonly operators: readonly OperatorSchema[];
  private readonly pipelines = new Map<string, Pipeline>();
  private readonly feedRoom: FeedRoom;
  private readonly turns = new Map<string, Promise<unknown>>();

  constructor(
    private readonly addon: Addon,
    private readonly readers: ReaderThreads,
    private readonly store: SpecStore,
    private readonly limits: SpecLimits & FeedLimits,
    private readonly log: Log,
  ) {
    this.operators = allOperators(addon);
    this.feedRoom = { ...limits, totalBytes: () => this.list().reduce((sum, { fed }) => sum + fed.bytes, 0) };
  }

  /** A spec that does not load stays in the store, since it may only lack a GPU or a newer version. */
  async load(): Promise<void> {
    for (const stored of await this.store.list()) {
      try {
        if ('error' in stored) throw stored.error;
        await this.install(this.compile(parseSpec(stored.spec, this.limits, { name: stored.name })));
      } catch (error) {
        this.log.warn({ pipeline: stored.name, reason: messageOf(error) }, 'A stored pipeline did not load');
      }
    }
  }

  list(): Pipeline[] {
    return [...this.pipelines].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, pipeline]) => pipeline);
  }

  get(name: string): Pipeline {
    const pipeline = this.pipelines.get(name);
    if (pipeline) return pipeline;
    const suggestion = nearest(name, [...this.pipelines.keys()]);
    const hint = suggestion === undefined ? 'GET /v1/pipelines lists them.' : `Did you mean ${quote(suggestion)}?`;
    throw new Problem('pipeline_not_found', `There is no pipeline ${quote(name)}. ${hint}`, { suggestion });
  }

  async create(json: unknown): Promise<Pipeline> {
    const spec = parseSpec(json, this.limits);
    return this.inTurn(spec.name, () =>
      this.commit(spec, () => {
        if (!this.pipelines.has(spec.name)) return;
        throw new Problem('pipeline_exists', `Pipeline ${quote(spec.name)} exists. Replace it with PUT, or rename.`);
      }),
    );
  }

  /** Creates or replaces, and builds. If any step fails, the old version stays. */
  put(name: string, json: unknown): Promise<{ pipeline: Pipeline; created: boolean }> {
    return this.inTurn(name, async () => {
      const old = this.pipelines.get(name)?.current.spec;
      const pipeline = await this.commit(parseSpec(json, this.limits, { name, seed: old?.seed }), (compiled) =>
        buildVersion(this.addon, this.readers, compiled),
      );
      return { pipeline, created: old === undefined };
    });
  }

  build(name: string): Promise<Pipeline> {
    return this.inTurn(name, async () => {
      const pipeline = this.get(name);
      await pipeline.build();
      return pipeline;
    });
  }

  destroy(name: string): Promise<void> {
    return this.inTurn(name, async () => {
      const pipeline = this.get(name);
      await this.store.remove(name).catch(storeFailed);
      this.pipelines.delete(name);
      await pipeline.destroy();
    });
  }

  /** Frees what the default streams have read ahead. */
  async suspendIdle(): Promise<void> {
    await Promise.all(this.list().map((pipeline) => pipeline.suspendIdle()));
  }

  /** Frees every pipeline, and leaves the store as it is. */
  async close(): Promise<void> {
    await Promise.all(this.turns.values());
    const pipelines = this.list();
    this.pipelines.clear();
    await Promise.all(pipelines.map((pipeline) => pipeline.destroy()));
  }

  private compile(spec: Spec): Compiled {
    return compile(this.addon, this.operators, spec);
  }

  private async commit(spec: Spec, beforeStoring: (compiled: Compiled) => Promise<void> | void): Promise<Pipeline> {
    const compiled = this.compile(spec);
    try {
      await beforeStoring(compiled);
      await this.store.save(spec.name, spec).catch(storeFailed);
    } catch (error) {
      await closeVersion(this.addon, this.readers, compiled.version);
      throw error instanceof Problem ? error : locateInSpec(error, spec);
    }
    return this.install(compiled);
  }

  private async install(compiled: Compiled): Promise<Pipeline> {
    let pipeline = this.pipelines.get(compiled.spec.name);
    if (pipeline) await pipeline.replace(compiled);
    else
      this.pipelines.set(
        compiled.spec.name,
        (pipeline = new Pipeline(this.addon, this.readers, compiled, this.feedRoom)),
      );
    return pipeline;
  }

  private inTurn<T>(name: string, change: () => Promise<T>): Promise<T> {
    const result = (this.turns.get(name) ?? Promise.resolve()).then(change);
    const forget = () => {
      if (this.turns.get(name) === turn) this.turns.delete(name);
    };
    const turn = result.then(forget, forget);
    this.turns.set(name, turn);
    return result;
  }
}
