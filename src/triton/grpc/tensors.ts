// Inference requests and responses as protobuf. Tensors' bytes stay where they are, in the call's leases.
import { constants, unzipSync } from 'node:zlib';
import protobuf from 'protobufjs';
import { Problem } from '../../errors/problem.js';
import { formatBytes, quote } from '../../errors/wording.js';
import type { Encoding, InferResponse } from '../infer.js';
import { datatypeOf, inferRequest, parseMessage } from '../messages.js';
import { outputParameters, spanOf } from '../outputs.js';
import { type Contents, decode, encode, malformed, type Parameters, type WireTensor } from './schema.js';
import { lengthOf } from './wire.js';

/** Protobuf's own limit. */
const MAX_MESSAGE_BYTES = 2 ** 31 - 1;

/** The tag of a field that has its length before it. */
const tagOf = (field: number) => field * 8 + 2;
const RAW_OUTPUT = tagOf(6);
const STREAMED_RESPONSE = tagOf(2);

/** Where a request goes. That must be known before the rest can have memory, which is booked to the pipeline. */
export interface Address {
  model_name: string;
  model_version: string;
  id: string;
}

/** Every protobuf library writes fields in the order of their numbers, so these three begin a request. */
export const HEAD_BYTES = 4096;
const ADDRESS_FIELDS = new Map([tagOf(1), tagOf(2), tagOf(3)].map((tag, index) => [tag, index]));

export function addressIn(head: Buffer, isCompressed: boolean): Address {
  const fields = ['', '', ''];
  try {
    const bytes = isCompressed ? unzipSync(head, { finishFlush: constants.Z_SYNC_FLUSH }) : head;
    for (const reader = protobuf.Reader.create(bytes.subarray(0, HEAD_BYTES)); reader.pos < reader.len;) {
      const tag = reader.uint32();
      const index = ADDRESS_FIELDS.get(tag);
      if (index === undefined && fields[0] !== '') break;
      if (index === undefined) reader.skipType(tag & 7);
      else fields[index] = Buffer.from(reader.bytes()).toString();
    }
  } catch (error) {
    // The head may end within a field.
    if (!(error instanceof RangeError)) throw malformed(error);
  }
  const [model_name = '', model_version = '', id = ''] = fields;
  return { model_name, model_version, id };
}

/** The fields that decoding gives as views, which are `true`, and the messages that hold them. */
type Views = { [tag: number]: Views | true | undefined };
const VIEWS: Views = { [tagOf(7)]: true, [tagOf(5)]: { [tagOf(5)]: { [tagOf(8)]: true } } };

/** Whether more than `limit` bytes of a request would become objects on the heap. It reads no more than those. */
function decodesOver(bytes: Uint8Array, limit: number): boolean {
  const reader = protobuf.Reader.create(bytes);
  let viewed = 0;
  const walk = (end: number, views: Views) => {
    while (reader.pos < end && reader.pos - viewed <= limit) {
      const tag = reader.uint32();
      const inner = views[tag];
      if (inner === true) viewed += reader.bytes().length;
      else if (inner) walk(reader.uint32() + reader.pos, inner);
      else reader.skipType(tag & 7);
    }
  };
  try {
    walk(bytes.length, VIEWS);
  } catch (error) {
    throw malformed(error);
  }
  return reader.pos - viewed > limit;
}

/** A 64-bit number as JSON would carry it: as a string, if a number cannot hold it. */
const asJson = (value: unknown) =>
  typeof value !== 'bigint' ? value : Number.isSafeInteger(Number(value)) ? Number(value) : String(value);

const fromParameters = (parameters: Parameters) =>
  Object.fromEntries(Object.entries(parameters).map(([name, choice]) => [name, asJson(Object.values(choice)[0])]));

function toParameter(value: unknown): object {
  if (typeof value === 'boolean') return { flag: value };
  if (typeof value === 'number') return Number.isSafeInteger(value) ? { signed: value } : { real: value };
  return { text: typeof value === 'string' ? value : JSON.stringify(value) };
}

function toParameters(values: object = {}): object {
  const given = Object.entries(values).filter(([, value]) => value !== undefined);
  return Object.fromEntries(given.map(([name, value]) => [name, toParameter(value)]));
}

/** Each datatype's list in an input's contents, and the protocol's name for that. 16-bit floats have none. */
const LISTS: [datatypes: RegExp, list: keyof Contents, name: string][] = [
  [/^BOOL$/, 'bools', 'bool'],
  [/^INT64$/, 'longs', 'int64'],
  [/^UINT64$/, 'ulongs', 'uint64'],
  [/^INT/, 'ints', 'int'],
  [/^UINT/, 'uints', 'uint'],
  [/^FP32$/, 'floats', 'fp32'],
  [/^FP64$/, 'doubles', 'fp64'],
  [/^BYTES$/, 'files', 'bytes'],
];

function valuesOf({ name, datatype, contents }: WireTensor): unknown[] | undefined {
  if (!contents || Object.values(contents).every(({ length }) => length === 0)) return undefined;
  const [, list, field] = LISTS.find(([datatypes]) => datatypes.test(datatype)) ?? [];
  if (list && contents[list].length > 0) return contents[list].map(asJson);
  const place = field ? `${field}_contents or raw_input_contents` : 'raw_input_contents';
  throw new Problem('invalid_input', `Input ${quote(name)} is ${quote(datatype)}, whose values go in ${place}.`);
}

export function decodeRequest(
  bytes: Uint8Array,
  address: Address,
  maxHeaderBytes: number,
): Awaited<ReturnType<Encoding<unknown>['read']>> {
  if (bytes.length > maxHeaderBytes && decodesOver(bytes, maxHeaderBytes)) {
    const cause = `The message has over ${formatBytes(maxHeaderBytes)} beside its raw tensors and files`;
    throw new Problem('too_large', `${cause}. Send numbers as raw_input_contents, or raise HEADRACE_MAX_HEADER_BYTES.`);
  }
  const { model_name, model_version, id, parameters, inputs, outputs, raw } = decode('InferRequest', bytes);
  if (model_name !== address.model_name || model_version !== address.model_version) throw unaddressed();
  const request = parseMessage(inferRequest, {
    id,
    parameters: fromParameters(parameters),
    inputs: inputs.map((input) => ({
      name: input.name,
      datatype: input.datatype,
      shape: input.shape.map(Number),
      data: valuesOf(input),
      parameters: fromParameters(input.parameters),
    })),
    outputs: outputs.map((output) => ({ name: output.name, parameters: fromParameters(output.parameters) })),
  });
  const isRaw = request.inputs.map(({ data, parameters }) => !data && parameters.shared_memory_region === undefined);
  const expected = isRaw.filter(Boolean).length;
  if (raw.length !== expected) {
    const cause = `raw_input_contents has ${raw.length} entries, but ${expected} inputs have no contents and no region`;
    throw new Problem('invalid_input', `${cause}. Give one for each of those, in their order.`);
  }
  return { request, attached: isRaw.map((takes) => (takes ? raw.shift() : undefined)) };
}

export const unaddressed = () =>
  new Problem('invalid_input', `A request needs model_name, and any model_version, in its first ${HEAD_BYTES} bytes.`);

const fieldHead = (tag: number, length: number) => protobuf.Writer.create().uint32(tag).uint32(length).finish();

/** Clients of a stream learn from this that a request has no further response. */
const FINAL = { triton_final_response: true };

/** The pieces of a response. An output in a region has an empty entry among the raw ones, since clients count them. */
export function encodeResponse({ head, outputs, lease }: InferResponse, isStreamed: boolean): Uint8Array[] {
  const described = encode('InferResponse', {
    ...head,
    parameters: toParameters(isStreamed ? { ...head.parameters, ...FINAL } : head.parameters),
    outputs: outputs.map((output) => ({
      name: output.name,
      datatype: datatypeOf(output.dtype),
      shape: output.shape,
      parameters: spanOf(output) && toParameters(outputParameters(output)),
    })),
  });
  const raw = outputs.flatMap((output) =>
    spanOf(output)
      ? [fieldHead(RAW_OUTPUT, 0)]
      : [
          fieldHead(RAW_OUTPUT, output.byteLength),
          new Uint8Array(lease as ArrayBuffer, output.offset, output.byteLength),
        ],
  );
  const chunks = [described, ...raw];
  if (isStreamed) chunks.unshift(fieldHead(STREAMED_RESPONSE, lengthOf(chunks)));
  if (lengthOf(chunks) <= MAX_MESSAGE_BYTES) return chunks;
  const cause = `The response is ${formatBytes(lengthOf(chunks))}, and a gRPC message holds under 2 GiB`;
  throw new Problem('too_large', `${cause}. Send fewer samples, or use shared memory.`);
}

export const encodeStreamError = ({ message }: Problem, address?: Address): Uint8Array[] => [
  encode('StreamResponse', { error: message, response: { ...address, parameters: toParameters(FINAL) } }),
];
