import type { Sample } from '../addon/types.js';
import type { Call } from '../engine/call.js';
import { arrange, unknownInput } from '../engine/frames.js';
import { Problem } from '../errors/problem.js';
import { quote } from '../errors/wording.js';
import { tooManySamples, unstack } from '../frames/frame.js';
import { byteLengthOf, type DType, dtypes, elementCount, tensorOfBytes, typedArrays } from '../frames/tensor.js';
import { conversionTo } from '../http/numbers.js';
import { dtypeByDatatype, type RequestInput } from './messages.js';
import type { Spans } from './regions.js';

/** Flat, or nested no deeper than the shape. */
function valuesOf({ name, shape }: RequestInput, data: unknown[]): unknown[] {
  const values: unknown[] = [];
  const walk = (items: unknown[], depth: number) => {
    for (const item of items) {
      if (depth > 1 && Array.isArray(item)) walk(item, depth - 1);
      else values.push(item);
    }
  };
  walk(data, shape.length);
  if (values.length === elementCount(shape)) return values;
  const needed = `its shape ${quote(shape)} takes ${elementCount(shape)}`;
  throw new Problem('invalid_input', `Input ${quote(name)} has ${values.length} values, but ${needed}.`);
}

function wrongValue({ name }: RequestInput, index: number, expected: string): Problem {
  return new Problem('invalid_input', `Value ${index} of input ${quote(name)} must be ${expected}.`);
}

/** As a view of one of the call's leases. */
function packNumbers(call: Call, input: RequestInput, data: unknown[], dtype: DType): Uint8Array {
  const values = valuesOf(input, data);
  const { bytes } = call.allocateNow(values.length * dtypes[dtype].size, 'request');
  const elements: Record<number, number | bigint> = new typedArrays[dtype](bytes);
  const [expected, convert] = conversionTo(dtype);
  values.forEach((value, index) => {
    const element = convert(value);
    if (element === undefined) throw wrongValue(input, index, expected);
    elements[index] = element;
  });
  return new Uint8Array(bytes);
}

function packStrings(input: RequestInput, data: unknown[]): Uint8Array[] {
  return valuesOf(input, data).map((value, index) => {
    if (value instanceof Uint8Array) return value;
    if (typeof value !== 'string') throw wrongValue(input, index, 'a string');
    return Buffer.from(value);
  });
}

const invalid = ({ name }: RequestInput, fault: string) =>
  new Problem('invalid_input', `Input ${quote(name)} ${fault}.`);

/** Each has its length before it. A region may have room to spare after them. */
function splitElements(input: RequestInput, bytes: Uint8Array, count: number): Uint8Array[] {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  let end = 0;
  const elements = Array.from({ length: count }, (_, index) => {
    const start = end + 4;
    end = start > bytes.length ? start : start + view.getUint32(end, true);
    if (end <= bytes.length) return bytes.subarray(start, end);
    throw invalid(input, `ends within element ${index}. Put a 4-byte little-endian length before each`);
  });
  if (end === bytes.length || input.parameters.shared_memory_region !== undefined) return elements;
  throw invalid(input, `has ${bytes.length - end} bytes after the ${count} elements of its shape`);
}

function samplesOf(call: Call, input: RequestInput, given: Uint8Array | unknown[]): Sample[] {
  const { name, shape, datatype } = input;
  const [count = 0, ...rest] = shape;
  const dtype = dtypeByDatatype.get(datatype);
  if (dtype === undefined) {
    if (rest.some((extent) => extent !== 1))
      throw invalid(input, 'is BYTES, so its shape must be [batch] or [batch, 1]');
    const files = Array.isArray(given) ? packStrings(input, given) : splitElements(input, given, count);
    return files.map(tensorOfBytes);
  }
  const data = Array.isArray(given) ? packNumbers(call, input, given, dtype) : given;
  const needed = byteLengthOf(dtype, shape);
  if (data.length === needed) return unstack(name, { dtype, shape, data }, count);
  throw invalid(input, `has ${data.length} bytes, but ${datatype} ${quote(shape)} takes ${needed}`);
}

/** The samples of each of the pipeline's inputs, wherever they came: as values, as attached bytes, or in a region. */
export async function gatherInputs(
  call: Call,
  inputs: RequestInput[],
  attached: (Uint8Array | undefined)[],
  spans: Spans,
): Promise<Sample[][]> {
  const { plan, batchSize } = call.version;
  const names = plan.inputs.map(({ name }) => name);
  const batches = new Map<string, Sample[]>();
  for (const [index, input] of inputs.entries()) {
    const { name, shape, data, parameters } = input;
    if (!names.includes(name)) throw unknownInput(name, names);
    if (batches.has(name)) throw invalid(input, 'is given twice');
    if (!shape[0]) throw invalid(input, 'has no samples. Its first axis is the batch');
    if (shape[0] > batchSize) throw tooManySamples(name, batchSize);
    const sources = [data, attached[index], spans.open(name, parameters)];
    const [source, ...others] = sources.filter((one) => one !== undefined);
    if (!source || others.length > 0) {
      throw invalid(input, 'needs exactly one of data, binary_data_size and shared_memory_region');
    }
    // Parsed values take many times the room of packed ones, so they do not wait with the call.
    input.data = undefined;
    batches.set(name, samplesOf(call, input, 'within' in source ? await spans.read(source, call) : source));
  }
  return arrange(batches, names, call);
}
