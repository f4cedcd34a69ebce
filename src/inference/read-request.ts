import type { IncomingMessage } from 'node:http';
import { Problem } from '../errors.js';
import { checkLength, declaredLength, readBody } from '../http/body.js';
import type { HttpExchange } from '../http/exchange.js';
import { LeaseBuffer } from '../http/lease-buffer.js';
import { frameLimit } from '../http/read-batch.js';
import { parseJson } from '../json.js';
import type { Settings } from '../settings.js';
import { formatBytes, quote } from '../wording.js';
import { decompress, requestCoding } from './compression.js';
import { inferRequest, parseMessage, type InferRequest } from './messages.js';

export const JSON_LENGTH = 'Inference-Header-Content-Length';

function jsonLengthOf({ headers }: IncomingMessage): number | undefined {
  const text = headers[JSON_LENGTH.toLowerCase()]?.toString();
  if (text === undefined) return undefined;
  if (/^[1-9]\d*$/.test(text)) return Number(text);
  throw new Problem('bad_request', `${JSON_LENGTH} is ${quote(text)}. Give the bytes of JSON before the tensors.`);
}

/** The body's JSON, and what follows it as a view of one of the call's leases. */
export async function readRequest(
  raw: IncomingMessage,
  { call, signal }: HttpExchange,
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
  const declared = declaredLength(raw, limit);
  checkBody(declared);
  const buffer = new LeaseBuffer(call, declared, limit.bytes);
  const take = (chunk: Buffer) => {
    checkBody(buffer.length + chunk.length);
    buffer.append(chunk);
  };
  await readBody(raw, limit, take, signal);

  const body = coding ? await decompress(call, coding, buffer.bytes, checkBody) : buffer.bytes;
  const split = jsonLength ?? body.length;
  if (split > body.length) {
    throw new Problem('bad_request', `${JSON_LENGTH} is ${split}, but the whole body has ${body.length} bytes.`);
  }
  return { request: parseMessage(inferRequest, parseJson(body.subarray(0, split))), binary: body.subarray(split) };
}
