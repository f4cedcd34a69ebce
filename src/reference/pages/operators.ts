import type { ArgumentSchema, OperatorSchema } from '../../addon/types.js';
import { code, codeList, page, table } from './markdown.js';
import { argumentTable, arrangeArguments, type Arrangement, DATA_TYPE, rowOf } from './operator-arguments.js';

/** DALI gives these to every operator, so the introduction names them once. */
const IGNORED_EVERYWHERE = ['seed', 'bytes_per_sample_hint', 'preserve'];

/** Operators that differ so little that they share one section, by its heading. */
const FAMILIES: Record<string, RegExp> = {
  'Colour adjustments': /^(brightness|brightness_contrast|color_twist|contrast|hsv|hue|saturation)$/,
  math: /^math\./,
  reductions: /^reductions\./,
  transforms: /^transforms\./,
};

const headingOf = (operator: string) => Object.keys(FAMILIES).find((key) => FAMILIES[key]?.test(operator)) ?? operator;

/** The section of docs/operators.md that describes an operator. */
export const anchorOf = (operator: string) =>
  `#${headingOf(operator).toLowerCase().replaceAll('.', '').replaceAll(' ', '-')}`;

const introduction = (
  types: string[],
) => `Operators have the names, arguments and defaults of DALI 1.53's \`fn.*\`. The same node looks like this in Python and in a [spec](api.md#specs):

\`\`\`text
small = fn.resize(images, size=[224, 224], interp_type="cubic")
{ "id": "small", "op": "resize", "inputs": ["images"], "args": { "size": [224, 224], "interp_type": "cubic" } }
\`\`\`

These rules hold unless an operator's section says otherwise:

- An operator has one input and one output, and runs on both the CPU and the GPU. Shapes and axes are those of one sample, without the batch axis.
- Its results are within 1 level of DALI's CPU operator. A *level* is one step of an integer type, such as 1 in 255 for uint8.
- A *layout* names each axis with a letter: \`H\`, \`W\` and \`D\` for height, width and depth, \`C\` for channels, and \`F\` for frames.
- An argument marked "per sample" can take its value from another node, as \`{"from": "id"}\`. Unless it is an enum, it can also take a [request's parameter](calls.md#parameters), as \`{"parameter": "name"}\`.
- A *${DATA_TYPE}* is one of ${types.join(', ')}. Enums also accept DALI's spelling, such as \`FLOAT16\` or \`INTERP_LINEAR\`.
- A random operator draws the same numbers on the CPU and the GPU. They depend on the pipeline's seed and the node's id, unless you give the node a non-negative \`seed\` of its own.
- A *rejected* DALI argument would change the result but is not implemented, so using it is an error. Those that only tune DALI are [ignored](#ignored-arguments).`;

const having = ({ args }: OperatorSchema, support: ArgumentSchema['support']) =>
  args.filter((argument) => argument.support === support);

const namesOf = (items: readonly { name: string }[]) => items.map(({ name }) => name);
const range = (least: number, most: number) => (least === most ? String(least) : `${least} to ${most}`);

/** Pairs each item with the operators that have it, in the order of first appearance. */
function ownersOf(operators: readonly OperatorSchema[], itemsOf: (operator: OperatorSchema) => string[]) {
  const items = new Set(operators.flatMap(itemsOf));
  return new Map([...items].map((item) => [item, operators.filter((operator) => itemsOf(operator).includes(item))]));
}

/** Collects the items that belong to the same operators, under the words for those operators. */
function byOwners(owners: Map<string, OperatorSchema[]>, describe: (operators: OperatorSchema[]) => string) {
  const groups = new Map<string, string[]>();
  for (const [item, operators] of owners) {
    const words = describe(operators);
    groups.set(words, [...(groups.get(words) ?? []), item]);
  }
  return [...groups];
}

/** How the operator departs from the introduction's one input, one output and both devices. */
function signatureOf(operator: OperatorSchema, { isRandom }: Arrangement): string {
  const { minInputs, maxInputs, outputs, outputsFrom, optionalOutputs = [], devices } = operator;
  const inputs = range(minInputs, maxInputs);
  const results = range(outputs, outputs + optionalOutputs.length);
  const counts = [
    inputs !== '1' && `${inputs === '0' ? 'no' : inputs} inputs`,
    outputsFrom ? `one output for each of ${code(outputsFrom)}` : results !== '1' && `${results} outputs`,
  ].filter(Boolean);
  return [
    counts.length > 0 && `It has ${counts.join(' and ')}.`,
    !devices.includes('gpu') && 'It runs on the CPU.',
    isRandom && 'It takes a `seed`.',
  ]
    .filter(Boolean)
    .join(' ');
}

function operatorSection(operator: OperatorSchema, arrangement: Arrangement): string[] {
  const rejected = having(operator, 'refused');
  return [
    `## ${operator.name}`,
    `${operator.doc} ${signatureOf(operator, arrangement)}`.trim(),
    argumentTable(arrangement.own.map(rowOf)),
    ...arrangement.borrowed.map(({ from, names, asConstants }) => {
      const lender = `[${code(from)}](${anchorOf(from)})`;
      return `It takes these arguments of ${lender}${asConstants ? ', but not per sample' : ''}: ${codeList(names)}.`;
    }),
    operator.name.includes('readers.')
      ? 'It also takes [the arguments of every reader](#arguments-of-every-reader).'
      : '',
    rejected.length > 0 ? `It rejects ${codeList(namesOf(rejected))}.` : '',
  ];
}

/** A row for each member. A note or an argument that several members have stands once. */
function familySection(heading: string, members: OperatorSchema[]): string[] {
  const short = ({ name }: OperatorSchema) => name.replace(`${heading}.`, '');
  const describe = (some: OperatorSchema[]) => (some.length === members.length ? 'All' : codeList(some.map(short)));
  const sentencesOf = ({ doc }: OperatorSchema) => doc.split(/(?<=\.) (?=[A-Z])/);
  const notes = ownersOf(members, (member) => sentencesOf(member).slice(1));
  for (const [sentence, owners] of notes) if (owners.length === 1) notes.delete(sentence);
  const rowsOf = (member: OperatorSchema) => having(member, 'supported').map((each) => JSON.stringify(rowOf(each)));
  return [
    `## ${heading}`,
    table(
      ['Operator', 'Inputs', 'Result'],
      members.map((member) => [
        code(member.name),
        range(member.minInputs, member.maxInputs),
        sentencesOf(member)
          .filter((sentence) => !notes.has(sentence))
          .join(' '),
      ]),
    ),
    table(
      ['Operators', 'Notes'],
      byOwners(notes, describe).map(([operators, sentences]) => [operators, sentences.join(' ')]),
    ),
    argumentTable(
      [...ownersOf(members, rowsOf)].map(([row, owners]) => [...(JSON.parse(row) as string[]), describe(owners)]),
      'Operators',
    ),
  ];
}

function ignoredSection(operators: readonly OperatorSchema[]): string[] {
  const readers = operators.filter(({ name }) => name.includes('readers.'));
  const ignoredBy = (operator: OperatorSchema) =>
    namesOf(having(operator, 'ignored')).filter((name) => !IGNORED_EVERYWHERE.includes(name));
  const describe = (some: OperatorSchema[]) =>
    readers.every((reader) => some.includes(reader))
      ? ['Every reader', ...namesOf(some.filter((each) => !readers.includes(each))).map(code)].join(', ')
      : codeList(namesOf(some));
  return [
    '## Ignored arguments',
    `These arguments are accepted so that DALI pipelines run unchanged, and have no effect. ${codeList(IGNORED_EVERYWHERE)} are ignored wherever they are not listed above.`,
    table(
      ['Operators', 'Arguments'],
      byOwners(ownersOf(operators, ignoredBy), describe).map(([owners, names]) => [owners, codeList(names)]),
    ),
  ];
}

/** A line of links for each module of `fn`. */
function index(operators: readonly OperatorSchema[]): string {
  const moduleOf = (name: string) => /^\w+(?=\.)/.exec(name)?.[0] ?? 'fn';
  const rowFor = (module: string) => {
    const names = namesOf(operators).filter((name) => moduleOf(name) === module);
    const short = (name: string) => name.replace(`${module}.`, '');
    return module in FAMILIES
      ? [`[${code(module)}](#${module})`, names.map(short).join(', ')]
      : [code(module), names.map((name) => `[${short(name)}](${anchorOf(name)})`).join(', ')];
  };
  return table(['Module', 'Operators'], [...new Set(namesOf(operators).map(moduleOf))].map(rowFor));
}

export function operatorsPage(operators: readonly OperatorSchema[]): string {
  const single = operators.filter(({ name }) => headingOf(name) === name);
  const { arrangements, ofEveryReader, dataTypes } = arrangeArguments(single);
  const sections = [...ownersOf(operators, ({ name }) => [headingOf(name)])].flatMap(([heading, members]) =>
    heading in FAMILIES
      ? familySection(heading, members)
      : members.flatMap((operator) => operatorSection(operator, arrangements.get(operator) as Arrangement)),
  );
  const blocks = [
    introduction(dataTypes),
    index(operators),
    ...sections,
    '## Arguments of every reader',
    '[Datasets](datasets.md) explains epochs, shards and shuffling.',
    argumentTable(ofEveryReader.map(rowOf)),
    ...ignoredSection(operators),
  ];
  return page('Operators', "the operators' schemas in native/ops and src/readers", blocks.filter(Boolean));
}
