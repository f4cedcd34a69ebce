import { z } from 'zod';
import type { OperatorSchema } from '../addon/types.js';
import { argumentSchema } from '../spec/arguments.js';
import { nodeSchema, specSchema } from '../spec/schema.js';

type Schema = z.core.JSONSchema.BaseSchema;

const IGNORED = 'Accepted, and has no effect';

/** Many validators lack Unicode's classes. */
function simplifyPattern({ jsonSchema }: { jsonSchema: Schema }): void {
  if (jsonSchema.pattern) jsonSchema.pattern = jsonSchema.pattern.replace('\\p{Cc}\\p{Cs}', '\\x00-\\x1f\\x7f-\\x9f');
}

function jsonSchemaOf(schema: z.ZodType, target?: 'draft-07'): Schema {
  const { $schema, ...rest } = z.toJSONSchema(schema, { io: 'input', target, override: simplifyPattern });
  return rest;
}

function nodeOf({ name, doc, args }: OperatorSchema) {
  const fields = args
    .filter(({ support }) => support !== 'refused')
    .map((argument): [string, z.ZodType] => {
      const description = argument.support === 'ignored' ? IGNORED : argument.doc;
      const schema = argumentSchema(argument).meta({ description });
      if (argument.required) return [argument.name, schema];
      return [argument.name, argument.default === undefined ? schema.optional() : schema.default(argument.default)];
    });
  const argsSchema = z.strictObject(Object.fromEntries(fields));
  const required = args.some((argument) => argument.required);
  return nodeSchema.extend({ op: z.literal(name), args: required ? argsSchema : argsSchema.optional() }).describe(doc);
}

const partsOf = ({ properties = {}, anyOf = [] }: Schema) => [...Object.values(properties), ...anyOf] as Schema[];

/**
 * Replaces each field that several operators have, and the form of a per-sample argument, with a `$ref` below `base`.
 * Gives the schemas that those refer to.
 */
function takeShared(schemas: Schema[], base: string): Record<string, Schema> {
  const uses = new Map<string, number>();
  const count = (schema: Schema) => {
    const text = JSON.stringify(schema);
    uses.set(text, (uses.get(text) ?? 0) + 1);
    partsOf(schema).forEach(count);
  };
  schemas.forEach(count);

  const [shared, names]: [Record<string, Schema>, Map<string, string>] = [{}, new Map<string, string>()];
  function visit(schema: Schema, field?: string): Schema {
    const text = JSON.stringify(schema);
    const { properties = {}, anyOf } = schema;
    for (const [key, part] of Object.entries(properties)) {
      if (key !== 'from' && key !== 'parameter') properties[key] = visit(part as Schema, key);
    }
    if (anyOf)
      schema.anyOf = anyOf.map((form) =>
        visit(form, form.properties?.from ? 'per_sample' : (form.properties?.parameter && 'parameter') || undefined),
      );
    if (field === undefined || uses.get(text) === 1) return schema;
    const stem = `Shared.${schema.description === IGNORED ? 'ignored' : field}`;
    let name = names.get(text) ?? stem;
    for (let number = 2; !names.has(text) && name in shared; number++) name = `${stem}.${number}`;
    names.set(text, name);
    shared[name] = schema;
    return { $ref: `${base}/${name}` };
  }
  for (const schema of schemas) visit(schema);
  return shared;
}

/** OpenAPI components: `Spec`, a `Node.<operator>` for each operator, and the `Shared.<field>` that those refer to. */
export function specSchemas(operators: readonly OperatorSchema[]): Record<string, Schema> {
  const base = '#/components/schemas';
  const nodes = Object.fromEntries(operators.map((each) => [`Node.${each.name}`, jsonSchemaOf(nodeOf(each))]));
  const spec = jsonSchemaOf(specSchema);
  const items = { oneOf: Object.keys(nodes).map((name) => ({ $ref: `${base}/${name}` })) };
  return {
    Spec: { ...spec, properties: { ...spec.properties, nodes: { type: 'array', minItems: 1, items } } },
    ...nodes,
    ...takeShared(Object.values(nodes), base),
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
    definitions: takeShared(
      allOf.map(({ then }) => then),
      '#/definitions',
    ),
  };
}
