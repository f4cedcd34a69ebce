import swagger from '@fastify/swagger';
import type { FastifyInstance } from 'fastify';
import { jsonSchemaTransform, jsonSchemaTransformObject } from 'fastify-type-provider-zod';
import { z } from 'zod';
import type { Addon } from '../addon/types.js';
import { version } from '../base/files.js';
import { allOperators } from '../engine/compile.js';
import { catalogue, problemFieldsSchema } from '../errors/problem.js';
import { FRAME_TYPE } from '../frames/frame.js';
import { NPY_TYPE } from '../frames/npy.js';
import { ANSWER_TYPES } from '../http/answers/index.js';
import { PROBLEM_TYPE } from '../http/problems.js';
import { DALI_TYPE } from '../importers/formats.js';
import { CLASS_FIELDS } from '../importers/transformers/family.js';
import { specSchemas } from './spec-schemas.js';

interface Operation {
  operationId: string;
  summary?: string;
  requestBody?: { required: boolean; content: Record<string, object> };
  responses: Record<string, object>;
}

export interface OpenApiDocument {
  paths: Record<string, Record<string, Operation>>;
  components: { schemas: Record<string, { properties?: Record<string, object> }> };
}

z.object({
  title: z.string(),
  status: z.int(),
  code: z.enum(Object.keys(catalogue)),
  detail: z.string().describe('The cause and the remedy'),
  ...problemFieldsSchema.shape,
}).register(z.globalRegistry, { id: 'Problem' });

const schemaRef = (name: string) => ({ schema: { $ref: `#/components/schemas/${name}` } });
const contentOf = (types: readonly string[]) => Object.fromEntries(types.map((type) => [type, {}]));
const answers = (description: string, ...types: string[]) => ({ 200: { description, content: contentOf(types) } });

const processorConfig = {
  type: 'object',
  description: "A Hugging Face model's preprocessor_config.json",
  anyOf: CLASS_FIELDS.map((field) => ({ required: [field] })),
};
const specBody = {
  required: true,
  content: { 'application/json': { schema: { anyOf: [schemaRef('Spec').schema, processorConfig] } }, [DALI_TYPE]: {} },
};
const batchContent = contentOf([FRAME_TYPE, 'multipart/form-data', NPY_TYPE, 'application/octet-stream']);
const inferTypes = ['application/json', 'application/octet-stream'];
const jsonBody = { required: true, content: contentOf(['application/json']) };

/** What routes read and write by themselves, and so is not in their Fastify schemas. */
const streamed: Record<string, Partial<Operation>> = {
  createPipeline: { requestBody: specBody },
  putPipeline: { requestBody: specBody },
  putList: { requestBody: { required: true, content: contentOf(['application/jsonl']) } },
  feed: { requestBody: { required: true, content: batchContent } },
  run: { requestBody: { required: false, content: batchContent }, responses: answers('The batch', ...ANSWER_TYPES) },
  previewPipeline: { requestBody: { required: false, content: batchContent } },
  infer: {
    requestBody: { required: true, content: contentOf(inferTypes) },
    responses: answers('The batch', ...inferTypes),
  },
  registerSystemRegion: { requestBody: jsonBody },
  registerCudaRegion: { requestBody: jsonBody },
  getMetrics: { responses: answers('The metrics', 'text/plain') },
  getConsole: { responses: answers('The page', 'text/html') },
};

/** zod gives every whole number the bounds of a safe integer, which say nothing. */
const withoutIdleBounds = (_key: string, value: unknown) =>
  typeof value === 'number' && Math.abs(value) === Number.MAX_SAFE_INTEGER ? undefined : value;

function complete(routes: object, addon: Addon): object {
  const document = JSON.parse(JSON.stringify(routes, withoutIdleBounds)) as OpenApiDocument;
  // Swagger UI hides its own routes.
  const page = { operationId: 'getDocs', summary: 'These routes as a web page' };
  document.paths['/docs'] = { get: { ...page, responses: answers('The page', 'text/html') } };
  for (const operation of Object.values(document.paths).flatMap((methods) => Object.values(methods))) {
    Object.assign(operation, streamed[operation.operationId]);
    operation.responses = { ...operation.responses, default: { $ref: '#/components/responses/Problem' } };
  }
  // The provider adds an input twin of every named schema, and these are all answers.
  const named = Object.entries(document.components.schemas).filter(([name]) => !name.endsWith('Input'));
  const components = {
    schemas: { ...Object.fromEntries(named), ...specSchemas(allOperators(addon)) },
    responses: { Problem: { description: 'An error', content: { [PROBLEM_TYPE]: schemaRef('Problem') } } },
    securitySchemes: { token: { type: 'http', scheme: 'bearer' } },
  };
  return { ...document, components, security: [{}, { token: [] }] };
}

/** Notes the routes as they are added. The document is made on the first call of `app.swagger()`. */
export async function useOpenApi(app: FastifyInstance, addon: Addon): Promise<void> {
  const description = 'Preprocessing pipelines as a service, on CUDA and CPU.';
  await app.register(swagger, {
    openapi: { openapi: '3.1.0', info: { title: 'Headrace', version, description } },
    transform: jsonSchemaTransform,
    transformObject: (input) => complete(jsonSchemaTransformObject(input), addon),
  });
}
