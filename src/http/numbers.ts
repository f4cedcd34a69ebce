// Numbers that a request brings as text, which go to pool memory without becoming JavaScript arrays.
import type { Sample, Share } from '../addon/types.js';
import { yieldIfDue } from '../base/promises.js';
import type { Call } from '../engine/call.js';
import { Problem } from '../errors/problem.js';
import { quote } from '../errors/wording.js';
import { byteLengthOf, type DType, dtypes, elementCount, toBfloat16, typedArrays } from '../frames/tensor.js';

/** The bits of the nearest float16, ties to even. */
function toHalf(value: number): number {
  const sign = value < 0 || Object.is(value, -0) ? 0x8000 : 0;
  const size = Math.abs(value);
  if (Number.isNaN(value)) return 0x7e00;
  if (size >= 65520) return sign | 0x7c00;
  const exponent = Math.max(-14, Math.floor(Math.log2(size)));
  // Adding 2^52 leaves no bits for a fraction, so it rounds as the hardware does.
  const steps = size * 2 ** (10 - exponent) + 2 ** 52 - 2 ** 52;
  return sign | ((exponent + 14) * 1024 + steps);
}

/** What a value must be, and the element for it, or undefined if it is something else. */
export function conversionTo(
  dtype: DType,
): [expected: string, convert: (value: unknown) => number | bigint | undefined] {
  if (dtype === 'bool') return ['true or false', (value) => (typeof value === 'boolean' ? Number(value) : undefined)];
  if (dtype.includes('float')) {
    const round = dtype === 'float16' ? toHalf : dtype === 'bfloat16' ? toBfloat16 : Number;
    return ['a number', (value) => (typeof value === 'number' ? round(value) : undefined)];
  }
  const bits = dtypes[dtype].size * 8;
  const signed = dtype.startsWith('int');
  const max = Math.min(2 ** (bits - Number(signed)) - 1, Number.MAX_SAFE_INTEGER);
  const min = signed ? Math.max(-max - 1, Number.MIN_SAFE_INTEGER) : 0;
  const widen = bits === 64 ? BigInt : Number;
  const fits = (value: number) => Number.isInteger(value) && value >= min && value <= max;
  const beyond = bits === 64 ? ' (send others as binary data)' : '';
  return [
    `a whole number from ${min} to ${max}${beyond}`,
    (value) => (typeof value === 'number' && fits(value) ? widen(value) : undefined),
  ];
}

const [OPEN, CLOSE, COMMA, SPACE] = [0x5b, 0x5d, 0x2c, 0x20];
/** The engine's. */
const MAX_RANK = 8;
const LONGEST_WORD = 400;
const BYTES_A_TURN = 64 * 1024;
const NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;
/** Python writes the last three into JSON. */
const WORDS = new Map(
  Object.entries({ true: true, false: false, nan: NaN, infinity: Infinity, '-infinity': -Infinity }),
);

const endsWord = (byte = SPACE) => byte <= SPACE || byte === COMMA || byte === CLOSE || byte === OPEN;

type Fault = (what: string) => Problem;

/** Gives the shape of a number or a nested array, and `visit` each value, with whether it was written as a whole number. */
async function scan(text: Buffer, fault: Fault, visit: (value: number | boolean, isWhole: boolean) => void) {
  const shape: number[] = [];
  /** The items so far in each open array, after those at the top. */
  const counts = [0];
  let [wantsItem, rank, values, turnEnd] = [true, -1, 0, BYTES_A_TURN];
  const uneven = () => fault('has rows of different lengths');
  for (let at = 0; at < text.length;) {
    if (at > turnEnd) {
      turnEnd = at + BYTES_A_TURN;
      await yieldIfDue();
    }
    const [start, byte, depth] = [at, text[at++] as number, counts.length - 1];
    if (byte <= SPACE) continue;
    if (byte === COMMA || byte === CLOSE) {
      if (depth === 0 || (wantsItem && (byte === COMMA || counts[depth] !== 0)))
        throw fault('has a stray comma or "]"');
      wantsItem = byte === COMMA;
      if (byte === CLOSE && (shape[depth - 1] ??= counts[depth] as number) !== counts.pop()) throw uneven();
      continue;
    }
    let value: number | boolean | undefined;
    if (byte !== OPEN) {
      while (!endsWord(text[at]) && at - start < LONGEST_WORD) at++;
      const word = text.toString('latin1', start, at);
      value = NUMBER.test(word) ? Number(word) : WORDS.get(word.toLowerCase());
      if (value === undefined) throw fault(`has ${quote(text.toString('utf8', start, at))} where a number must be`);
      if (rank !== depth && values > 0) throw uneven();
      [rank, values] = [depth, values + 1];
      visit(value, Number.isInteger(value) && !/[.e]/i.test(word));
    }
    if (!wantsItem) throw fault('lacks a comma');
    (counts[depth] as number)++;
    wantsItem = byte === OPEN;
    if (wantsItem && counts.push(0) > MAX_RANK + 1) throw fault(`has more than ${MAX_RANK} dimensions`);
  }
  if (counts.length > 1 || counts[0] === 0) throw fault('ends too soon');
  if (values !== elementCount(shape) || (values > 0 && rank !== shape.length)) throw uneven();
  return shape;
}

/** Each holds the values of those before it. */
const INFERRED: DType[] = ['bool', 'int32', 'int64', 'float32'];

/**
 * The samples of one input, each a number or a nested array. They take the input's declared type. Without one, all are
 * float32 if any is written with a point or an exponent, and else int32, int64 or bool.
 */
export async function samplesOfNumbers(
  call: Call,
  input: string,
  texts: ReadonlyMap<number, Buffer>,
  { share, remedy = '' }: { share?: Share; remedy?: string } = {},
): Promise<Map<number, Sample>> {
  const faultOf = (index: number) => (what: string) =>
    new Problem('invalid_input', `Sample ${index} of input ${quote(input)} ${what}.${remedy}`);
  const shapes = new Map<number, number[]>();
  let widest = -1;
  for (const [index, text] of texts) {
    const shape = await scan(text, faultOf(index), (value, isWhole) => {
      const needed = typeof value === 'boolean' ? 0 : !isWhole ? 3 : value === (value | 0) ? 1 : 2;
      widest = Math.max(widest, needed);
    });
    shapes.set(index, shape);
    call.signal.throwIfAborted();
  }
  const declared = call.version.plan.inputs.find(({ name }) => name === input)?.dtype;
  const dtype = declared ?? INFERRED[widest] ?? 'float32';
  const total = [...shapes.values()].reduce((sum, shape) => sum + byteLengthOf(dtype, shape), 0);
  const { bytes } = await call.allocate(total, 'request', share);
  const elements: Record<number, number | bigint> = new typedArrays[dtype](bytes);
  const [expected, convert] = conversionTo(dtype);
  const samples = new Map<number, Sample>();
  let end = 0;
  for (const [index, text] of texts) {
    const [offset, fault] = [end * dtypes[dtype].size, faultOf(index)];
    const shape = await scan(text, fault, (value) => {
      const element = convert(dtype !== 'bool' ? Number(value) : value === 0 || value === 1 ? value === 1 : value);
      if (element === undefined) throw fault(`has ${quote(value)}, but ${dtype} takes ${expected}`);
      elements[end++] = element;
    });
    samples.set(index, { dtype, shape, data: new Uint8Array(bytes, offset, byteLengthOf(dtype, shape)) });
    call.signal.throwIfAborted();
  }
  return samples;
}
