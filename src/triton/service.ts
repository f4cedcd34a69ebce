import type { Addon, EngineInfo } from '../addon/types.js';
import { version } from '../base/files.js';
import type { Call } from '../engine/call.js';
import type { PipelineVersion } from '../engine/compile.js';
import type { Pipeline } from '../engine/pipeline.js';
import type { Registry } from '../engine/registry.js';
import { Problem } from '../errors/problem.js';
import { quote } from '../errors/wording.js';
import type { Settings } from '../settings.js';
import { isRevision } from '../store/revisions.js';
import { type Encoding, infer } from './infer.js';
import { cudaRegistration, parseMessage, systemRegistration } from './messages.js';
import { MODEL_VERSION, modelMetadata, pipelineNameOf, Statistics } from './model.js';
import { type RegionKind, Regions } from './regions.js';

const EXTENSIONS = ['binary_tensor_data', 'model_configuration', 'model_repository', 'parameters', 'statistics'];
const SHARED_MEMORY = ['system_shared_memory', 'cuda_shared_memory'];

/** What the Open Inference Protocol does, over HTTP and gRPC alike. The two share regions and statistics. */
export class TritonService {
  readonly regions: Regions;
  private readonly statistics = new Statistics();

  constructor(
    readonly addon: Addon,
    engine: EngineInfo,
    private readonly registry: Registry,
    private readonly settings: Settings,
  ) {
    this.regions = new Regions(addon, engine);
  }

  metadata() {
    const extensions = this.settings.registerSharedMemory ? [...EXTENSIONS, ...SHARED_MEMORY] : EXTENSIONS;
    return { name: 'headrace', version, extensions };
  }

  /** An empty version is the current one, and so is 1. Any other is a revision, which must have been looked up. */
  model(name: string, asked = ''): Pipeline {
    const pipeline = this.registry.get(pipelineNameOf(name), isRevision(asked) ? asked : undefined);
    if (isRevision(asked) || asked === '' || asked === MODEL_VERSION) return pipeline;
    throw new Problem(
      'pipeline_not_found',
      `There is no version ${quote(asked)}. Ask for ${MODEL_VERSION}, or for a revision.`,
    );
  }

  /** Clients ask for this before they infer, so it must not fail while the store is down. */
  async metadataOf(pipeline: Pipeline) {
    const { spec, version } = pipeline.current;
    const kept = await this.registry.revisionsOf(spec.name).catch(() => [version]);
    return modelMetadata(
      pipeline,
      kept.flatMap(({ revision }) => revision ?? []),
    );
  }

  index() {
    return this.registry
      .list()
      .map(({ current }) => ({ name: current.spec.name, version: MODEL_VERSION, state: 'READY' }));
  }

  statsOf(pipelines = this.registry.list()) {
    return { model_stats: pipelines.map((pipeline) => this.statistics.view(pipeline)) };
  }

  infer<Answer>(pipeline: Pipeline, call: Call<PipelineVersion>, encoding: Encoding<Answer>): Promise<Answer> {
    return this.statistics.count(pipeline, (lap) => infer(this, pipeline, call, encoding, lap));
  }

  /** Only registering needs the setting, since clients unregister as they start. */
  async register(kind: RegionKind, name: string, read: () => unknown): Promise<void> {
    if (!this.settings.registerSharedMemory) {
      throw new Problem('shared_memory_off', 'Send tensors in the body, or set HEADRACE_REGISTER_SHARED_MEMORY=on.');
    }
    const json = await read();
    if (kind === 'cuda') await this.regions.addCuda(name, parseMessage(cudaRegistration, json));
    else await this.regions.addSystem(name, parseMessage(systemRegistration, json));
  }
}
