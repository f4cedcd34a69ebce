import { z } from 'zod';
import { historyViewSchema, leakViewSchema, memoryViewSchema, releaseViewSchema } from '../memory/schemas.js';
import type { Routes } from './services.js';

export const adminRoutes: Routes = async (app, { monitor }) => {
  app.get('/v1/admin/memory', {
    schema: { operationId: 'getMemory', summary: 'Memory by pool and owner', response: { 200: memoryViewSchema } },
    handler: () => monitor.report(),
  });

  app.get('/v1/admin/memory/history', {
    schema: {
      operationId: 'getMemoryHistory',
      summary: 'Memory by pool and pipeline over time',
      querystring: z.object({
        seconds: z.coerce.number().int().min(1).max(86_400).default(600).describe('How far back, up to a day'),
      }),
      response: { 200: historyViewSchema },
    },
    handler: ({ query }) => monitor.history(query.seconds),
  });

  app.post('/v1/admin/memory/release', {
    schema: {
      operationId: 'releaseMemory',
      summary: 'Return unused pool memory, JavaScript garbage and free heap to the system',
      response: { 200: releaseViewSchema },
    },
    handler: () => monitor.release(),
  });

  app.get('/v1/admin/leaks', {
    schema: {
      operationId: 'getLeaks',
      summary: 'Blocks that outlived their owner, and trends in memory',
      response: { 200: leakViewSchema },
    },
    handler: () => monitor.leaks(),
  });
};
