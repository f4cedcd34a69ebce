import { z } from 'zod';
import { isRecord } from '../base/records.js';
import { Problem } from '../errors/problem.js';
import { declaredLength, frameLimit, readBody } from '../http/body.js';
import { UploadedLists, uploadNamedBy } from '../store/lists.js';
import type { Routes } from './services.js';

const params = z.object({
  hash: z
    .string()
    .regex(/^[\da-f]{64}$/, '64 lower-case hexadecimal digits')
    .describe("The list's SHA-256"),
});
const response = { 200: z.object({ bytes: z.int() }) };

export const listRoutes: Routes = async (app, { registry, settings }) => {
  const named = async () => {
    const hashes = new Set<string | undefined>();
    const note = ({ nodes }: { nodes?: unknown }) => {
      for (const node of Array.isArray(nodes) ? (nodes as unknown[]) : []) {
        if (isRecord(node) && isRecord(node.args)) hashes.add(uploadNamedBy(node.args.files ?? node.args.filenames));
      }
    };
    for (const { current } of registry.list()) note(current.spec);
    for await (const spec of registry.pastSpecs()) note(spec);
    return hashes;
  };
  const lists = new UploadedLists(settings.stateDir, named);

  app.put('/v1/lists/:hash', {
    schema: {
      operationId: 'putList',
      summary: 'Upload a list of files that is too long for a spec',
      description: 'Each line is ["name"] or ["name", label]. A reader takes "list:HASH" as its only name.',
      params,
      response,
    },
    handler: async ({ params, raw }) => {
      const limit = frameLimit(settings);
      const mostBytes = declaredLength(raw, limit) || limit.bytes;
      return { bytes: await lists.add(params.hash, mostBytes, (write) => readBody(raw, limit, write)) };
    },
  });

  app.get('/v1/lists/:hash', {
    schema: { operationId: 'getList', summary: 'Whether this server has an uploaded list', params, response },
    handler: async ({ params }) => {
      const bytes = await lists.find(params.hash);
      if (bytes === undefined) throw new Problem('list_not_found', 'This server has no such list. Upload it with PUT.');
      return { bytes };
    },
  });
};
