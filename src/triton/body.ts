import type { IncomingMessage } from 'node:http';
import { pipeline, type Transform } from 'node:stream';
import { constants, createDeflate, createGunzip, createGzip, createInflate } from 'node:zlib';
import type { FastifyRequest } from 'fastify';
import type { Addon } from '../addon/types.js';
import { parseJson } from '../base/text.js';
import type { Call } from '../engine/call.js';
import { messageOf, Problem } from '../errors/problem.js';
import { formatBytes, quote } from '../errors/wording.js';
import { dtypes } from '../frames/tensor.js';
import { checkLength, declaredLength, frameLimit, readIntoLease } from '../http/body.js';
import type { Representation } from '../http/exchange.js';
import type { Settings } from '../settings.js';
import { datatypeOf, inferRequest, type InferRequest, parseMessage } from './messages.js';

const PIECE_BYTES = 128 * 1024;
/** zlib's state and its pieces are outside the pools, so a block that is never touched stands in for them. */
const ZLIB_BYTES = 2 ** 19;
const codings = {
  gzip: { pack: createGzip, unpack: createGunzip },
  deflate: { pack: createDeflate, unpack: createInflate },
};
type Coding = keyof typeof codings;

const isCoding = (name: string): name is Coding => Object.hasOwn(codings, name);

function requestCoding(contentEncoding = 'identity'): Coding | undefined {
  const name = contentEncoding.toLowerCase();
  if (isCoding(name)) return name;
  if (name === 'identity') return undefined;
  throw new Problem('bad_request', `The Content-Encoding ${quote(name)} is not known. Use gzip, deflate or none.`);
}

/**
 * Compressing tensors more than doubles a call's time, and HTTP libraries accept it unasked: Go's and OkHttp name gzip
 * alone. So a client must refuse `identity`, name deflate alone, or name gzip alone and compress its own request.
 */
export function answerCoding(request: FastifyRequest): Coding | undefined {
  const { 'accept-encoding': accepted, 'content-encoding': sent } = request.headers;
  const name = accepted?.toString().toLowerCase() ?? '';
  if (name === 'deflate' || (name === 'gzip' && requestCoding(sent))) return name;
  if (!name.includes(';') || request.accepts().encodings(['identity'])) return undefined;
  return (request.accepts().encodings(Object.keys(codings)) || undefined) as Coding | undefined;
}

/** zlib gets copies, since after a fault its thread may still be reading when the leases go back. */
async function* piecesOf(chunks: Representation['chunks']): AsyncGenerator<Buffer> {
  for await (const chunk of chunks) {
    for (let at = 0; at < chunk.length; at += PIECE_BYTES) yield Buffer.from(chunk.subarray(at, at + PIECE_BYTES));
  }
}

/** Whoever reads the result meets any fault. */
const through = (zlib: Transform, chunks: Representation['chunks']): AsyncIterable<Buffer> =>
  pipeline(piecesOf(chunks), zlib, () => undefined);

/** Compresses as fast as the client reads. */
export function compress(call: Call, coding: Coding, { type, chunks, headers }: Representation): Representation {
  call.allocateNow(ZLIB_BYTES, 'answer', 'answers', { standsIn: true });
  async function* packed() {
    yield* through(codings[coding].pack({ level: constants.Z_BEST_SPEED, chunkSize: PIECE_BYTES }), chunks);
  }
  return { type, chunks: packed(), headers: { ...headers, 'content-encoding': coding } };
}

/** A first pass only counts, so a body that `checkLength` refuses takes no memory, and no lease has to grow. */
export async function decompress(
  call: Call,
  coding: Coding,
  packed: Uint8Array,
  checkLength: (length: number) => void,
): Promise<Uint8Array> {
  const unpack = async (take: (piece: Buffer) => void) => {
    try {
      for await (const piece of through(codings[coding].unpack({ chunkSize: PIECE_BYTES }), [packed])) {
        call.signal.throwIfAborted();
        take(piece);
      }
    } catch (error) {
      if (error instanceof Problem) throw error;
      const cause = `The body is not valid ${coding} (${messageOf(error)})`;
      throw new Problem('bad_request', `${cause}. Compress all of it, or send no Content-Encoding.`);
    }
  };
  await call.allocate(ZLIB_BYTES, 'request', 'requests', { standsIn: true });
  let length = 0;
  await unpack((piece) => checkLength((length += piece.length)));
  const bytes = new Uint8Array((await call.allocate(length, 'request')).bytes);
  let end = 0;
  await unpack((piece) => bytes.set(piece, (end += piece.length) - piece.length));
  return bytes;
}

export const JSON_LENGTH = 'Inference-Header-Content-Length';

function jsonLengthOf({ headers }: IncomingMessage): number | undefined {
  const text = headers[JSON_LENGTH.toLowerCase()]?.toString();
  if (text === undefined) return undefined;
  if (/^(0|[1-9]\d*)$/.test(text)) return Number(text);
  throw new Problem('bad_request', `${JSON_LENGTH} is ${quote(text)}. Give the bytes of JSON before the tensors.`);
}

/** What Triton's raw request, which has no JSON, stands for: its body is one sample of the one input. */
function rawRequest(call: Call, length: number): object {
  const [input, ...others] = call.version.plan.inputs;
  if (!input || others.length > 0) {
    const cause = `With ${JSON_LENGTH}: 0 the body is one input, but the model has ${call.version.plan.inputs.length}`;
    throw new Problem('invalid_input', `${cause}. Put JSON before the tensors.`);
  }
  const dtype = input.dtype ?? 'uint8';
  const shape = [1, Math.ceil(length / dtypes[dtype].size)];
  return {
    inputs: [{ name: input.name, datatype: datatypeOf(dtype), shape, parameters: { binary_data_size: length } }],
    parameters: { binary_data_output: true },
  };
}

/** The body's JSON, and what follows it as a view of one of the call's leases. */
export async function readRequest(
  addon: Addon,
  raw: IncomingMessage,
  call: Call,
  settings: Settings,
): Promise<{ request: InferRequest; binary: Uint8Array }> {
  const limit = frameLimit(settings);
  const coding = requestCoding(raw.headers['content-encoding']);
  const jsonLength = jsonLengthOf(raw);
  const checkBody = (length: number) => {
    checkLength(length, limit);
    if ((jsonLength ?? length) <= settings.maxHeaderBytes) return;
    const cause = `The JSON is over the limit of ${formatBytes(settings.maxHeaderBytes)}`;
    throw new Problem('too_large', `${cause}. Send the tensors as binary data, or raise HEADRACE_MAX_HEADER_BYTES.`);
  };
  checkBody(declaredLength(raw, limit));
  const sent = await readIntoLease(addon, raw, call, limit);
  checkBody(sent.length);

  const body = coding ? await decompress(call, coding, sent, checkBody) : sent;
  const split = jsonLength ?? body.length;
  if (split > body.length) {
    throw new Problem('bad_request', `${JSON_LENGTH} is ${split}, but the whole body has ${body.length} bytes.`);
  }
  const described = jsonLength === 0 ? rawRequest(call, body.length) : parseJson(body.subarray(0, split));
  return { request: parseMessage(inferRequest, described), binary: body.subarray(split) };
}
