import { z } from 'zod';
import { version } from '../package.js';
import type { Routes } from './services.js';

const readySchema = z.object({
  status: z.literal('ready'),
  version: z.string(),
  simd: z.string().describe('The vector instructions of the CPU kernels'),
  gpus: z.array(z.object({ index: z.int(), name: z.string(), uuid: z.string() })),
  no_gpu_reason: z.string().optional(),
});

export const healthRoutes: Routes = async (app, { engine: { simd, gpus, noGpuReason } }) => {
  app.get('/healthz', {
    schema: { operationId: 'getHealth', summary: 'Liveness', response: { 200: z.object({ status: z.literal('ok') }) } },
    handler: () => ({ status: 'ok' as const }),
  });

  // The server listens only once the stored pipelines have loaded, and answers 503 everywhere while it stops.
  app.get('/readyz', {
    schema: { operationId: 'getReadiness', summary: 'Readiness, and the hardware', response: { 200: readySchema } },
    handler: () => ({ status: 'ready' as const, version, simd, gpus, no_gpu_reason: noGpuReason }),
  });
};
