import type { OutputBatch, Plan, RunOutputs } from '../addon/types.js';
import { batchShape } from '../engine/frames.js';
import { Problem, unknownName } from '../errors/problem.js';
import { quote } from '../errors/wording.js';
import type { InferRequest } from './messages.js';
import { overlap, type Span, type Spans } from './regions.js';

/** The widest element. The CPU's kernels need their results aligned to it. */
const ALIGNMENT = 8;

/** An output that the client asked for, and where it wants it. */
interface Wanted {
  name: string;
  /** Among the pipeline's. */
  index: number;
  place: 'json' | 'binary' | Span;
}

export type Stacked = Wanted & Pick<OutputBatch, 'dtype' | 'offset' | 'byteLength'> & { shape: number[] };

export const spanOf = ({ place }: Wanted) => (typeof place === 'string' ? undefined : place);

/** All of them, where the request names none. */
export function wantedOutputs(plan: Plan, request: InferRequest, spans: Spans): Wanted[] {
  const names = plan.outputs.map(({ name }) => name);
  const formOf = (binary = request.parameters.binary_data_output) => (binary ? 'binary' : 'json');
  if (request.outputs.length === 0) return names.map((name, index) => ({ name, index, place: formOf() }));
  const wanted: Wanted[] = [];
  for (const { name, parameters } of request.outputs) {
    const index = names.indexOf(name);
    if (index < 0) throw unknownName('invalid_input', `The pipeline has no output ${quote(name)}.`, name, names);
    const span = spans.open(name, parameters);
    for (const other of wanted) {
      if (other.name === name) throw new Problem('invalid_input', `Output ${quote(name)} is asked for twice.`);
      const taken = spanOf(other);
      if (!span || !taken || !overlap(span, taken)) continue;
      const both = `Outputs ${quote(other.name)} and ${quote(name)}`;
      throw new Problem('invalid_input', `${both} overlap in shared memory. Give each its own shared_memory_offset.`);
    }
    wanted.push({ name, index, place: span ?? formOf(parameters.binary_data) });
  }
  return wanted;
}

/** A span for each of the pipeline's outputs, if the engine can write to them all by itself. */
export function directSpans(plan: Plan, wanted: Wanted[], inputs: Span[]): Span[] | undefined {
  const spans = wanted.toSorted((a, b) => a.index - b.index).flatMap((output) => spanOf(output) ?? []);
  const gpu = spans[0]?.within.gpu;
  const onOtherCard = gpu !== undefined && plan.device.includes(':') && plan.device !== `gpu:${gpu}`;
  const suits = (span: Span) =>
    span.within.gpu === gpu && span.start % ALIGNMENT === 0 && !inputs.some((input) => overlap(input, span));
  return spans.length === plan.outputs.length && !onOtherCard && spans.every(suits) ? spans : undefined;
}

/** The protocol has no ragged tensors. Throws unless the samples agree in shape, and fit where they are to go. */
export function stack(plan: Plan, { outputs }: RunOutputs, wanted: Wanted): Stacked {
  const { name, index } = wanted;
  const { shapes, dtype, offset, byteLength } = outputs[index] as OutputBatch;
  const [first] = shapes;
  if (!first) return { ...wanted, dtype: plan.outputs[index]?.dtype ?? dtype, shape: [0], offset, byteLength };
  const concat = plan.outputs[index]?.concat;
  const other = !concat && shapes.find((shape) => shape !== first && shape.join() !== first.join());
  if (other) {
    const cause = `Output ${quote(name)} has samples of ${quote(first)} and ${quote(other)}, and a tensor has one shape`;
    throw new Problem('ragged_output', `${cause}. Send one sample a call, resize or pad them, or use /v1/pipelines.`);
  }
  const room = spanOf(wanted)?.byteLength ?? Infinity;
  if (byteLength > room) {
    const cause = `Output ${quote(name)} takes ${byteLength} bytes, but its shared_memory_byte_size is ${room}`;
    throw new Problem('too_large', `${cause}. Raise that, or send fewer samples.`);
  }
  return { ...wanted, dtype, shape: batchShape(shapes, concat), offset, byteLength };
}

export function outputParameters({ place, byteLength }: Stacked): object | undefined {
  if (place === 'json') return undefined;
  if (place === 'binary') return { binary_data_size: byteLength };
  const { within, offset } = place;
  return {
    shared_memory_region: within.status.name,
    shared_memory_byte_size: byteLength,
    shared_memory_offset: offset,
  };
}
