// The TypeScript client's generated files.
import openapiTS, { astToString, type OpenAPI3 } from 'openapi-typescript';
import type { ArgumentSchema, OperatorSchema } from '../addon/types.js';
import { catalogue } from '../errors/problem.js';
import { spellings } from '../spec/arguments.js';
import type { OpenApiDocument } from './openapi.js';

const GENERATED = '// Written by "npm run generate". Do not edit.';

export interface Member {
  name: string;
  type: string;
  required: boolean;
  doc?: string | undefined;
}

const literalUnion = (values: readonly unknown[]) => values.map((value) => JSON.stringify(value)).join(' | ');

/** The comment takes the line of what it describes. The compiler attaches it all the same. */
const docComment = (doc: string | undefined) => (doc ? `/** ${doc.replaceAll('*/', '*\\/')} */ ` : '');

/** An object type, with a line for each member. */
function members(list: readonly Member[], indent = ''): string {
  const lines = list.map(
    ({ name, type, required, doc }) => `${indent}  ${docComment(doc)}${name}${required ? '' : '?'}: ${type};\n`,
  );
  return `{\n${lines.join('')}${indent}}`;
}

/** A group of arguments gets an interface if that saves this many lines. */
const LINES_WORTH_SHARING = 4;
/** Frames, label, frame number and times. The schema counts only the first, which is always there. */
const VIDEO_READER_OUTPUTS = 4;
/** Beyond this, any number of inputs is taken for allowed, and the server checks the most. */
const MAX_LISTED_INPUTS = 8;

const supported = ({ args }: OperatorSchema) =>
  args.filter(({ name, support }) => support === 'supported' && name !== 'save_attrs');
/** `resize` gives one node here, so it has no `save_attrs`, and `shapes` serves in its place. */
const outputsOf = ({ name, outputs, optionalOutputs = [] }: OperatorSchema) =>
  name.includes('readers.video') ? VIDEO_READER_OUTPUTS : outputs + (name === 'resize' ? 0 : optionalOutputs.length);
const repeated = (count: number, text: string) => Array<string>(count).fill(text);

/** Types that several operators use, each declared once. */
class Declarations {
  private readonly names = new Map<string, string>();

  nameOf(type: string, hint: string): string {
    const base = hint.replace(/(?:^|_)(.)/g, (_, letter: string) => letter.toUpperCase());
    const taken = [...this.names.values()];
    let name = base;
    for (let number = 2; taken.includes(name); number++) name = `${base}${number}`;
    if (!this.names.has(type)) this.names.set(type, name);
    return this.names.get(type) as string;
  }

  toString(): string {
    return [...this.names].map(([type, name]) => `type ${name} = ${type};`).join('\n');
  }
}

function memberOf(argument: ArgumentSchema, { outputsFrom }: OperatorSchema, declarations: Declarations): Member {
  const { name, type, list, perSample, required, maximum } = argument;
  const scalar =
    type === 'enum'
      ? declarations.nameOf(literalUnion(spellings(argument)), name)
      : {
          bool: maximum === 0 ? 'false' : 'boolean',
          int: 'number',
          float: 'number',
          string: 'string',
          object: 'object',
        }[type];
  const forms = `${list ? `List<${scalar}>` : scalar}${perSample ? ' | DataNode' : ''}`;
  const fallback = argument.default === undefined ? '' : ` Default: \`${JSON.stringify(argument.default)}\`.`;
  return { name, required, doc: argument.doc + fallback, type: name === outputsFrom ? 'Items' : forms };
}

/** The type of each operator's arguments. Those that the same operators have in common are written once. */
function argumentTypes(operators: readonly OperatorSchema[], declarations: Declarations): string[] {
  const lists = operators.map((operator) =>
    supported(operator).map((argument) => memberOf(argument, operator, declarations)),
  );
  const keys = lists.map((list) => new Set(list.map((member) => JSON.stringify(member))));
  return lists.map((list) => {
    const groups = new Map<string, Member[]>();
    for (const member of list) {
      const users = keys.flatMap((each, index) => (each.has(JSON.stringify(member)) ? [index] : [])).join();
      groups.set(users, [...(groups.get(users) ?? []), member]);
    }
    const shared = [...groups]
      .filter(([users, group]) => (users.split(',').length - 1) * group.length >= LINES_WORTH_SHARING)
      .map(([, group]) => group.toSorted((a, b) => (a.name < b.name ? -1 : 1)));
    const own = list.filter((member) => !shared.flat().includes(member));
    const names = shared.map((group) => declarations.nameOf(members(group), `with_${group[0]?.name}`));
    return ['NodeOptions', ...names, ...(own.length > 0 ? [members(own, '  ')] : [])].join(' & ');
  });
}

function parametersOf(operator: OperatorSchema, args: string): string {
  const { minInputs, maxInputs } = operator;
  if (minInputs === maxInputs) {
    const inputs = repeated(minInputs, 'Operand').map(
      (type, at) => `${minInputs > 1 ? 'abcdefgh'[at] : 'input'}: ${type}`,
    );
    const required = supported(operator).some((argument) => argument.required);
    return [...inputs, `args${required ? '' : '?'}: ${args}`].join(', ');
  }
  const tuples =
    maxInputs > MAX_LISTED_INPUTS
      ? [[...repeated(minInputs, 'Operand'), '...Operand[]']]
      : Array.from({ length: maxInputs - minInputs + 1 }, (_, more) => repeated(minInputs + more, 'Operand'));
  return `...params: InputsThen<${tuples.map((tuple) => `[${tuple.join(', ')}]`).join(' | ')}, ${args}>`;
}

function signatureOf(operator: OperatorSchema, args: string): string {
  const { name, doc, outputsFrom } = operator;
  const items = operator.args.find((argument) => argument.name === outputsFrom);
  const count = outputsOf(operator);
  const named = 'Record<string, object> | readonly { name: string; [field: string]: unknown }[]';
  const generic = items
    ? `<const Items extends ${items.type === 'object' ? named : `List<${items.type === 'int' ? 'number' : 'string'}>`}>`
    : '';
  const fixed = count === 1 ? 'DataNode' : `[${repeated(count, 'DataNode').join(', ')}]`;
  const key = name.split('.').at(-1);
  const call = `${key}${generic}(${parametersOf(operator, args)})`;
  const forLists = operator.maxInputs > 0 && !items ? `\n  ${key}(...params: ListsThen<${args}>): ${fixed}[];` : '';
  return `  ${docComment(doc).trimEnd()}\n  ${call}: ${items ? 'NodeForEach<Items>' : fixed};${forLists}`;
}

/** The signatures whose names begin with `prefix`, and then the modules within it. */
function moduleBody(signatures: ReadonlyMap<string, string>, prefix: string): string {
  const paths = [...signatures.keys()].flatMap((name) => (name.startsWith(prefix) ? name.slice(prefix.length) : []));
  const own = paths.filter((path) => !path.includes('.')).map((path) => signatures.get(prefix + path));
  const modules = [...new Set(paths.flatMap((path) => /^\w+(?=\.)/.exec(path) ?? []))].map(
    (module) => `  ${module}: {\n${moduleBody(signatures, `${prefix}${module}.`).replace(/^/gm, '  ')}\n  };`,
  );
  return [...own, ...modules].join('\n');
}

/** `fn` and `math`: a signature for each operator, and what the builder must know at run time. */
export function typescriptOperators(operators: readonly OperatorSchema[]): string {
  const declarations = new Declarations();
  const args = argumentTypes(operators, declarations);
  const signatures = new Map<string, string>();
  for (const [index, operator] of operators.entries()) {
    if (operator.minInputs < operator.maxInputs && operator.args.some(({ name }) => name === 'value')) {
      throw new Error(`The builder would take the argument "value" of ${operator.name} for a constant. Rename it.`);
    }
    const written = args[index] as string;
    // An operator with inputs has a second signature, for lists of them.
    const isShort = operator.maxInputs === 0 || operator.outputsFrom !== undefined || !written.includes('{');
    const type = isShort ? written : declarations.nameOf(written, `${operator.name.replaceAll('.', '_')}_args`);
    signatures.set(operator.name, signatureOf(operator, type));
  }
  const inputs = operators.map(({ name, maxInputs }) => [name, maxInputs] as const);
  const several = operators.filter((operator) => operator.outputsFrom ?? outputsOf(operator) > 1);
  const outputs = several.map((operator) => [operator.name, operator.outputsFrom ?? outputsOf(operator)] as const);
  return [
    GENERATED,
    "import type { DataNode, InputsThen, List, ListsThen, NodeForEach, NodeOptions, Operand } from '../builder/nodes.js';",
    String(declarations),
    `export interface Operators {\n${moduleBody(signatures, '')}\n}`,
    `export const MAX_INPUTS: Record<string, number> = ${JSON.stringify(Object.fromEntries(inputs))};`,
    '/** Where there are several: their number, or the argument that has an item for each. */\n' +
      `export const OUTPUTS: Partial<Record<string, number | string>> = ${JSON.stringify(Object.fromEntries(outputs))};\n`,
  ].join('\n\n');
}

/** The types of what the routes take and give, and each error's status. */
export async function typescriptApi(document: OpenApiDocument): Promise<string> {
  const { Spec, Pipeline, ...others } = document.components.schemas;
  // A spec takes any operator's node, so that it may use one that is newer than the client.
  const schemas = {
    ...Object.fromEntries(Object.entries(others).filter(([name]) => !/^(Node|Shared)\./.test(name))),
    Spec: { ...Spec, properties: { ...Spec?.properties, nodes: Pipeline?.properties?.nodes } },
    Pipeline,
  };
  const paths = Object.fromEntries(Object.entries(document.paths).filter(([path]) => /^\/(v1|readyz)/.test(path)));
  const wanted = { ...document, paths, components: { ...document.components, schemas } } as unknown as OpenAPI3;
  const types = astToString(await openapiTS(wanted, { defaultNonNullable: false }));
  const statuses = Object.entries(catalogue).map(([code, { status }]) => `  ${code}: ${status},\n`);
  return `${GENERATED}\n\n${types}\nexport const STATUSES: Partial<Record<string, number>> = {\n${statuses.join('')}};\n`;
}
