// The messages of DALI's dali.proto, as far as they bear on results.
import { Problem } from '../../errors.js';
import { DELIMITED, Fields, FIXED32, MalformedMessage, VARINT, writeVarint } from '../../protobuf.js';

export type Scalar = boolean | number | string;
/** An object is a TFRecord feature. */
export type Value = Scalar | Value[] | { [name: string]: Value | undefined };

export interface Op {
  /** Of its schema, such as `decoders__Image`. */
  schema: string;
  instance: string;
  /** Tensors, by name. */
  inputs: string[];
  outputs: string[];
  args: Map<string, Value>;
  /** For each argument that varies by sample, its tensor. */
  argumentInputs: Map<string, string>;
}

export interface SerializedPipeline {
  batchSize: number;
  numThreads?: number;
  seed?: number;
  prefetchDepth?: number;
  ops: Op[];
  outputs: string[];
}

/** A list holds features, which hold values. */
const MAX_DEPTH = 2;
const FLOAT32_DIGITS = 9;

export function damaged(fault: string): Problem {
  const remedy = 'Send the bytes of pipe.serialize() unchanged; with curl, use --data-binary.';
  return new Problem('invalid_spec', `The body is no serialized DALI pipeline: ${fault}. ${remedy}`);
}

/** The shortest decimal that is the same float32, as its author most likely wrote it. */
function shortest(float: number): number {
  for (let digits = 1; digits <= FLOAT32_DIGITS && !Number.isInteger(float); digits++) {
    const rounded = Number(float.toPrecision(digits));
    if (Math.fround(rounded) === float) return rounded;
  }
  return float;
}

/** A message, whose fields are read by number. DALI packs no repeated field. */
class Message {
  constructor(private readonly bytes: Buffer) {}

  messages = (number: number) => this.values(number, DELIMITED).map((bytes) => new Message(bytes));
  strings = (number: number) => this.values(number, DELIMITED).map((bytes) => bytes.toString());
  floats = (number: number) => this.values(number, FIXED32).map((bytes) => shortest(bytes.readFloatLE()));
  string = (number: number) => this.strings(number).at(-1) ?? '';
  int = (number: number) => this.ints(number).map(Number).at(-1);

  ints(number: number): bigint[] {
    const word = Buffer.alloc(8);
    return this.values(number, VARINT).map((bytes) => {
      writeVarint(bytes, 0, bytes.length, word, 0);
      return word.readBigInt64LE();
    });
  }

  private values(number: number, type: number): Buffer[] {
    const found: Buffer[] = [];
    for (const fields = new Fields(this.bytes); fields.next();) {
      if (fields.number !== number) continue;
      if (fields.type !== type) throw new MalformedMessage();
      found.push(this.bytes.subarray(fields.start, fields.end));
    }
    return found;
  }
}

/** A spec's numbers have 53 bits. */
const seedOf = (seed: bigint) => (seed < 0n ? -1 : Number(BigInt.asUintN(53, seed)));

function valueOf(argument: Message, depth = 0): Value {
  if (depth > MAX_DEPTH) throw damaged('an argument is nested too deeply');
  const parts = argument.messages(7);
  if (argument.int(8)) return parts.map((part) => valueOf(part, depth + 1));
  if (parts.length > 0) return Object.fromEntries(parts.map((part) => [part.string(1), valueOf(part, depth + 1)]));
  const values = [
    ...argument.floats(3),
    ...argument.ints(4).map(argument.string(1) === 'seed' ? seedOf : Number),
    ...argument.strings(5),
    ...argument.ints(6).map(Boolean),
  ];
  return values.length === 1 ? (values[0] as Scalar) : values;
}

function opOf(op: Message): Op {
  const inputs = op.messages(2);
  return {
    schema: op.string(1),
    instance: op.string(5),
    inputs: inputs.filter((input) => !input.int(3)).map((input) => input.string(1)),
    outputs: op.messages(3).map((output) => output.string(1)),
    args: new Map(op.messages(4).map((argument) => [argument.string(1), valueOf(argument)])),
    argumentInputs: new Map(inputs.filter((input) => input.int(3)).map((input) => [input.string(4), input.string(1)])),
  };
}

export function decodePipeline(bytes: Buffer): SerializedPipeline {
  const pipeline = new Message(bytes);
  try {
    const batchSize = pipeline.int(2);
    // The device follows the outputs, so without it some of them may be lost.
    if (batchSize === undefined || pipeline.int(8) === undefined) throw new MalformedMessage();
    return {
      batchSize,
      numThreads: pipeline.int(1),
      seed: pipeline.ints(9).map(seedOf).at(-1),
      prefetchDepth: pipeline.int(13),
      ops: pipeline.messages(5).map(opOf),
      outputs: pipeline.messages(7).map((output) => output.string(1)),
    };
  } catch (error) {
    throw error instanceof MalformedMessage ? damaged('it is cut short, damaged or of another format') : error;
  }
}
