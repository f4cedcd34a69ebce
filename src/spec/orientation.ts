// A reader of annotations must know whether its images will be turned upright, to keep the two together.
import type { OperatorSchema } from '../addon/types.js';
import type { Place } from '../errors/place.js';
import { quote } from '../errors/wording.js';
import type { ReaderNode } from '../readers/program.js';
import type { Spec, SpecNode } from './schema.js';

const ARGUMENT = 'adjust_orientation';

const takesIt = (operator?: OperatorSchema) => operator?.args.some(({ name }) => name === ARGUMENT) ?? false;

/** Undefined where the node leaves it to the default, which turns. */
function choiceOf(args: SpecNode['args'], spec: Spec): boolean | undefined {
  const given: unknown = [args?.[ARGUMENT]].flat()[0] ?? undefined;
  if (given !== undefined) return Boolean(given);
  return (args?.compat ?? spec.compat) === 'torchvision' ? false : undefined;
}

/** Gives such a reader the `adjust_orientation` of the decoder that reads its files. */
export function withOrientation(
  reader: ReaderNode,
  { operator, place }: { operator: OperatorSchema; place: Place },
  spec: Spec,
  operators: readonly OperatorSchema[],
): ReaderNode {
  if (!takesIt(operator)) return reader;
  const decoder = spec.nodes.find(
    ({ op, inputs }) =>
      [reader.id, `${reader.id}:0`].includes(inputs?.[0] as string) &&
      op.startsWith('decoders.') &&
      takesIt(operators.find(({ name }) => name === op)),
  );
  const [own, decoders] = [choiceOf(reader.args, spec), choiceOf(decoder?.args, spec)];
  if (decoder && reader.args[ARGUMENT] !== undefined && own !== (decoders ?? true)) {
    throw place.at('args', ARGUMENT).fault(`Argument "${ARGUMENT}" must be as on the decoder ${quote(decoder.id)}.`);
  }
  const choice = decoder ? (decoders ?? (reader.args[ARGUMENT] === undefined ? undefined : own)) : own;
  return choice === undefined ? reader : { ...reader, args: { ...reader.args, [ARGUMENT]: [Number(choice)] } };
}
