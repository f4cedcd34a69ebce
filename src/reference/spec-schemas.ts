import { z } from 'zod';
import type { OperatorSchema } from '../addon/types.js';
import { argumentSchema } from '../engine/spec/arguments.js';
import { nodeSchema, specSchema } from '../engine/spec/schema.js';

/** Many validators lack Unicode's classes. */
function simplifyPattern({ jsonSchema }: { jsonSchema: z.core.JSONSchema.BaseSchema }): void {
  if (jsonSchema.pattern) jsonSchema.pattern = jsonSchema.pattern.replace('\\p{Cc}\\p{Cs}', '\\x00-\\x1f\\x7f-\\x9f');
}

function jsonSchemaOf(schema: z.ZodType, target?: 'draft-07'): z.core.JSONSchema.BaseSchema {
  const { $schema, ...rest } = z.toJSONSchema(schema, { io: 'input', target, override: simplifyPattern });
  return rest;
}

function nodeOf({ name, doc, args }: OperatorSchema) {
  const fields = args
    .filter(({ support }) => support !== 'refused')
    .map((argument): [string, z.ZodType] => {
      const description = argument.support === 'ignored' ? 'Accepted, and has no effect' : argument.doc;
      const schema = argumentSchema(argument).meta({ description });
      if (argument.required) return [argument.name, schema];
      return [argument.name, argument.default === undefined ? schema.optional() : schema.default(argument.default)];
    });
  const argsSchema = z.strictObject(Object.fromEntries(fields));
  const required = args.some((argument) => argument.required);
  return nodeSchema.extend({ op: z.literal(name), args: required ? argsSchema : argsSchema.optional() }).describe(doc);
}

/** OpenAPI components: `Spec`, and a `Node.<operator>` for each operator. */
export function specSchemas(operators: readonly OperatorSchema[]): Record<string, object> {
  const nodes = operators.map((operator) => [`Node.${operator.name}`, jsonSchemaOf(nodeOf(operator))] as const);
  const spec = jsonSchemaOf(specSchema);
  const items = { oneOf: nodes.map(([name]) => ({ $ref: `#/components/schemas/${name}` })) };
  return {
    Spec: { ...spec, properties: { ...spec.properties, nodes: { type: 'array', minItems: 1, items } } },
    ...Object.fromEntries(nodes),
  };
}

/**
 * For editors, in the draft that all of them know. A node's `op` picks its arguments by `if`, since under `oneOf` a
 * misspelt argument would be reported against every operator.
 */
export function specFileSchema(operators: readonly OperatorSchema[]): object {
  const fileSchema = specSchema.partial({ name: true }).extend({ $schema: z.string().optional() });
  const [spec, node] = [jsonSchemaOf(fileSchema, 'draft-07'), jsonSchemaOf(nodeSchema, 'draft-07')];
  const allOf = operators.map((operator) => ({
    if: { properties: { op: { const: operator.name } }, required: ['op'] },
    then: jsonSchemaOf(z.looseObject({ args: nodeOf(operator).shape.args }).describe(operator.doc), 'draft-07'),
  }));
  const op = { enum: operators.map(({ name }) => name) };
  const items = { ...node, properties: { ...node.properties, op }, allOf };
  return {
    $schema: 'http://json-schema.org/draft-07/schema#',
    title: 'Headrace pipeline',
    ...spec,
    properties: { ...spec.properties, nodes: { type: 'array', minItems: 1, items } },
  };
}
