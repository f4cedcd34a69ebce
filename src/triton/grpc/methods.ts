// The methods beside inference: each takes one small message, and gives one.
import type { Role } from '../../access/tokens.js';
import { Problem } from '../../errors/problem.js';
import { quote } from '../../errors/wording.js';
import { loadRequest, parseMessage, regionName } from '../messages.js';
import { modelConfig, pipelineNameOf } from '../model.js';
import type { RegionKind } from '../regions.js';
import type { InferenceServices } from './inference.js';
import { decode, encode, type Messages } from './schema.js';

export const SERVICE = 'inference.GRPCInferenceService';
const HEALTH = 'grpc.health.v1.Health/Check';

/** They need no token. */
export const PROBES = [HEALTH, `${SERVICE}/ServerLive`, `${SERVICE}/ServerReady`];

/** Unloading throws away what a pipeline has read ahead for others. */
export const roleFor = (path: string): Role => (path === `${SERVICE}/RepositoryModelUnload` ? 'api' : 'run');

export interface GrpcServices extends InferenceServices {
  /** Each throws unless the server is so. */
  checkLive: () => void;
  checkReady: () => void;
}

export type Method = (request: Uint8Array) => Promise<Uint8Array>;

const method =
  <Name extends keyof Messages>(
    takes: Name,
    gives: string,
    answer: (request: Messages[Name]) => Promise<object | void> | object,
  ): Method =>
  async (request) =>
    encode(gives, (await answer(decode(takes, request))) ?? {});

async function verdictOf(check: () => unknown): Promise<{ holds: boolean }> {
  try {
    await check();
    return { holds: true };
  } catch (error) {
    if (error instanceof Problem) return { holds: false };
    throw error;
  }
}

/** By `service/method`. */
export function methodsOf({ triton, registry, checkLive, checkReady }: GrpcServices): Map<string, Method> {
  const { regions } = triton;
  const model = async ({ name, version }: { name: string; version?: string }) => {
    await registry.lookUp(pipelineNameOf(name), version);
    return triton.model(name, version);
  };
  const register = (kind: RegionKind, name: string, registration: object) => {
    if (regionName.safeParse(name).success) return triton.register(kind, name, () => registration);
    throw new Problem('invalid_input', `A region's name must have 1 to 256 characters, unlike ${quote(name)}.`);
  };
  // An empty name stands for all.
  const statusOf = (kind: RegionKind, gives: string) =>
    method('Named', gives, ({ name }) => {
      const found = name === '' ? regions.list(kind) : [regions.get(name, kind)];
      return { regions: Object.fromEntries(found.map(({ status }) => [status.name, status])) };
    });
  const unregister = (kind: RegionKind) =>
    method('Named', 'Empty', ({ name }) => regions.remove(kind, name || undefined));

  const inference = {
    ServerLive: method('Empty', 'Verdict', () => verdictOf(checkLive)),
    ServerReady: method('Empty', 'Verdict', () => verdictOf(checkReady)),
    ServerMetadata: method('Empty', 'ServerMetadata', () => triton.metadata()),
    ModelReady: method('Named', 'Verdict', (named) => verdictOf(() => model(named).then(checkReady))),
    ModelMetadata: method('Named', 'ModelMetadata', async (named) => triton.metadataOf(await model(named))),
    ModelConfig: method('Named', 'ModelConfig', async (named) => ({ config: modelConfig(await model(named)) })),
    ModelStatistics: method('Named', 'Statistics', async (named) =>
      triton.statsOf(named.name === '' ? undefined : [await model(named)]),
    ),
    RepositoryIndex: method('Empty', 'Index', () => ({ models: triton.index() })),
    RepositoryModelLoad: method('Load', 'Empty', async ({ name, parameters }) => {
      parseMessage(loadRequest, { parameters });
      await registry.lookUp(pipelineNameOf(name));
      await registry.build(pipelineNameOf(name));
    }),
    RepositoryModelUnload: method('Load', 'Empty', async ({ name }) => (await model({ name })).suspendIdle()),
    SystemSharedMemoryRegister: method('SystemRegion', 'Empty', ({ name, key, offset, byte_size }) =>
      register('system', name, { key, offset: Number(offset), byte_size: Number(byte_size) }),
    ),
    CudaSharedMemoryRegister: method('CudaRegistration', 'Empty', ({ name, raw_handle, device_id, byte_size }) =>
      register('cuda', name, {
        raw_handle: { b64: raw_handle.toString('base64') },
        device_id: Number(device_id),
        byte_size: Number(byte_size),
      }),
    ),
    SystemSharedMemoryStatus: statusOf('system', 'SystemRegions'),
    CudaSharedMemoryStatus: statusOf('cuda', 'CudaRegions'),
    SystemSharedMemoryUnregister: unregister('system'),
    CudaSharedMemoryUnregister: unregister('cuda'),
  };
  const health = method('Named', 'Health', async ({ name }) => {
    if (name === '' || name === SERVICE)
      return { status: (await verdictOf(checkReady)).holds ? 'SERVING' : 'NOT_SERVING' };
    throw new Problem('pipeline_not_found', `There is no service ${quote(name)}. Ask for ${SERVICE}, or for none.`);
  });
  return new Map([
    ...Object.entries(inference).map(([name, answer]) => [`${SERVICE}/${name}`, answer] as const),
    [HEALTH, health],
  ]);
}
