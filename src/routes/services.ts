import type { FastifyPluginAsyncZod } from 'fastify-type-provider-zod';
import { z } from 'zod';
import type { Addon, EngineInfo } from '../addon/types.js';
import type { Registry } from '../engine/registry.js';
import type { Admission } from '../limits/admission.js';
import type { MemoryMonitor } from '../memory/monitor.js';
import type { ReaderThreads } from '../readers/threads/reader-threads.js';
import type { Settings } from '../settings.js';
import type { Shutdown } from '../shutdown.js';
import type { SocketThreads } from '../streams/threads/socket-threads.js';
import type { TritonService } from '../triton/service.js';

export interface Services {
  addon: Addon;
  engine: EngineInfo;
  registry: Registry;
  readers: ReaderThreads;
  monitor: MemoryMonitor;
  sockets: SocketThreads;
  admission: Admission;
  shutdown: Shutdown;
  settings: Settings;
  triton: TritonService;
}

export type Routes = FastifyPluginAsyncZod<Services>;

export const nameParams = z.object({ name: z.string().describe("The pipeline's name") });
