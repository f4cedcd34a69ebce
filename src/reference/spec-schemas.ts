import { z } from 'zod';
import type { OperatorSchema } from '../addon/types.js';
import { argumentSchema } from '../engine/spec/arguments.js';
import { nodeSchema, specSchema } from '../engine/spec/schema.js';

function jsonSchemaOf(schema: z.ZodType): z.core.JSONSchema.BaseSchema {
  const { $schema, ...rest } = z.toJSONSchema(schema, { io: 'input' });
  return rest;
}

function nodeOf({ name, doc, args }: OperatorSchema): z.ZodType {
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
