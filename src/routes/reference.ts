import { z } from 'zod';
import { PUBLIC } from '../http/route-kinds.js';
import { docsPage } from '../reference/docs-page.js';
import type { OpenApiDocument } from '../reference/openapi.js';
import { specFileSchema } from '../reference/spec-schemas.js';
import { readBundled } from './console.js';
import type { Routes } from './services.js';
import { operatorView, operatorViewSchema } from './views/operator.js';

export const referenceRoutes: Routes = async (app, { registry: { operators } }) => {
  app.get('/v1/operators', {
    schema: {
      operationId: 'listOperators',
      summary: 'The operators and their arguments',
      response: { 200: z.object({ operators: z.array(operatorViewSchema) }) },
    },
    handler: () => ({ operators: operators.map(operatorView) }),
  });

  app.get('/openapi.json', {
    config: PUBLIC,
    schema: { operationId: 'getOpenApi', summary: 'This interface in OpenAPI 3.1' },
    handler: () => app.swagger(),
  });

  let fileSchema: string | undefined;
  app.get('/spec.schema.json', {
    config: PUBLIC,
    schema: { operationId: 'getSpecSchema', summary: 'The JSON Schema of a spec, for editors' },
    handler: (_request, reply) =>
      reply.type('application/json').send((fileSchema ??= JSON.stringify(specFileSchema(operators)))),
  });

  app.get('/docs', {
    config: PUBLIC,
    schema: { operationId: 'getDocs', summary: 'The reference as a web page' },
    handler: (_request, reply) =>
      reply
        .type('text/html; charset=utf-8')
        .header('content-security-policy', "default-src 'none'; style-src 'unsafe-inline'; img-src data:")
        .send(docsPage(app.swagger() as OpenApiDocument, operators, readBundled('docs.css'))),
  });
};
