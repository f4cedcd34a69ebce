import type { FastifyPluginAsyncZod } from 'fastify-type-provider-zod';
import { z } from 'zod';
import { Problem } from '../errors.js';
import { readSpec } from '../http/body.js';
import { cudaRegistration, parseMessage, systemRegistration } from '../inference/messages.js';
import { REGION_KINDS, type Regions } from '../inference/regions.js';
import type { Settings } from '../settings.js';

const params = z.object({ region: z.string().min(1).max(256).describe("The region's name") });

/** Triton's shared-memory extension. Only registering needs the setting, since clients unregister as they start. */
export const regionRoutes: FastifyPluginAsyncZod<{ regions: Regions; settings: Settings }> = async (app, options) => {
  const { regions, settings } = options;
  app.addHook('onClose', () => regions.remove());

  for (const kind of REGION_KINDS) {
    const base = `/v2/${kind}sharedmemory`;
    const [word, id] = kind === 'cuda' ? ['CUDA', 'CudaRegion'] : ['system', 'SystemRegion'];

    app.post(`${base}/region/:region/register`, {
      schema: { operationId: `register${id}`, summary: `Map a client's ${word} memory`, params },
      handler: async ({ params: { region }, raw }) => {
        if (!settings.registerSharedMemory) {
          throw new Problem(
            'shared_memory_off',
            'Send tensors in the body, or set HEADRACE_REGISTER_SHARED_MEMORY=on.',
          );
        }
        const json = await readSpec(raw, settings);
        if (kind === 'cuda') await regions.addCuda(region, parseMessage(cudaRegistration, json));
        else await regions.addSystem(region, parseMessage(systemRegistration, json));
        return {};
      },
    });

    app.post(`${base}/region/:region/unregister`, {
      schema: { operationId: `unregister${id}`, summary: 'Unmap it, once its calls have ended', params },
      handler: ({ params: { region } }) => regions.remove(kind, region).then(() => ({})),
    });

    app.post(`${base}/unregister`, {
      schema: { operationId: `unregister${id}s`, summary: `Unmap every ${word} region` },
      handler: () => regions.remove(kind).then(() => ({})),
    });

    app.get(`${base}/region/:region/status`, {
      schema: { operationId: `get${id}`, summary: `Describe a ${word} region`, params },
      handler: ({ params: { region } }) => [regions.get(region, kind).status],
    });

    app.get(`${base}/status`, {
      schema: { operationId: `list${id}s`, summary: `List the ${word} regions` },
      handler: () => regions.list(kind).map(({ status }) => status),
    });
  }
};
