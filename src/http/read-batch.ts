import { isUtf8 } from 'node:buffer';
import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { MIMEType } from 'node:util';
import { Busboy } from '@fastify/busboy';
import type { Sample } from '../addon/types.js';
import { decodeText } from '../base/text.js';
import type { Batch } from '../engine/call.js';
import { arrange, batchOfFile, batchOfFrame, sampleOfFile, unknownInput } from '../engine/frames.js';
import { Problem } from '../errors/problem.js';
import { formatBytes } from '../errors/wording.js';
import { decodeFrame, FRAME_TYPE, looksLikeFrame, tooManySamples } from '../frames/frame.js';
import { decodeNpy, NPY_TYPE } from '../frames/npy.js';
import { frameLimit, mediaTypeOf, readIntoLease } from './body.js';
import { batchOfJson, type Reading } from './json-call.js';
import { samplesOfNumbers } from './numbers.js';

export interface Part {
  name: string;
  hasFileName: boolean;
  data: Uint8Array;
}

const MAX_PART_HEADER_BYTES = 16 * 1024;
const LONGEST_PARAMETER_BYTES = 16 * 1024;
const SNIFFED_BYTES = 4096;

const malformed = (cause: string) =>
  new Problem('bad_request', `The multipart body ${cause}. With curl, use -F input=@file and set no Content-Type.`);

function openParser(contentType: string, maxParts: number) {
  const limits = { parts: maxParts, headerSize: MAX_PART_HEADER_BYTES };
  try {
    // A part that is not a file would be gathered in a string.
    return new Busboy({ headers: { 'content-type': contentType }, isPartAFile: () => true, limits });
  } catch {
    throw malformed('has no valid boundary in its Content-Type');
  }
}

/** How many parts a form has, which is one for each delimiter before the closing one. */
function countParts(contentType: string, body: Buffer): number {
  const delimiter = `--${new MIMEType(contentType).params.get('boundary')}`;
  let count = 0;
  for (let at = body.indexOf(delimiter); at >= 0; at = body.indexOf(`\r\n${delimiter}`, at)) {
    at = body.indexOf(delimiter, at) + delimiter.length;
    if (body.toString('latin1', at, at + 2) === '--') break;
    count++;
  }
  return count;
}

/** The fields of a multipart/form-data body. Given the body in one write, busboy hands out each as one view of it. */
export async function partsOf(contentType: string, bytes: Uint8Array, maxParts: number): Promise<Part[]> {
  const parts: (Omit<Part, 'name'> & { name?: string })[] = [];
  const parser = openParser(contentType, maxParts);
  parser.on('file', (name, file, fileName?: string) => {
    const part = { name, hasFileName: fileName !== undefined, data: new Uint8Array() as Uint8Array };
    parts.push(part);
    file.on('data', (data: Buffer) => (part.data = data)).on('error', (error) => parser.emit('error', error));
  });
  // Throwing ends the write. Left to itself, busboy would make a stream for each of millions of further parts.
  parser.on('partsLimit', () => {
    const remedy = 'Send fewer, or raise batch_size.';
    throw new Problem('invalid_input', `The form has more than the ${maxParts} parts of a full batch. ${remedy}`);
  });
  // One fault may raise several errors, and `once` hears only the first.
  parser.on('error', () => undefined);

  const body = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  parser.end(body);
  await once(parser, 'finish').catch(() => {
    throw malformed('ends before its closing boundary');
  });
  // busboy drops such a part without an event, and the batch would come back a sample short.
  if (parts.length < countParts(contentType, body))
    throw malformed('has a part without "Content-Disposition: form-data"');
  return parts.map(({ name, ...part }) => {
    if (name === undefined) throw malformed('has a part without a field name');
    return { name, ...part };
  });
}

/** A field without a file name is text, unless it holds bytes that no one types, as from `curl -F 'x=<photo.jpg'`. */
const isText = ({ hasFileName, data }: Part) =>
  !hasFileName && !data.subarray(0, SNIFFED_BYTES).some((byte) => byte < 9) && isUtf8(data);

const AS_FILE = " A form's text must be numbers. Send anything else as a file, with a file name.";

/** Text such as `96,128` is a list. */
function numbersIn({ data }: Part): Buffer {
  const text = Buffer.from(data.buffer, data.byteOffset, data.length);
  const list = text.length <= SNIFFED_BYTES && !text.includes('[') && text.includes(',');
  return list ? Buffer.from(`[${text.toString()}]`) : text;
}

async function batchOfForm(contentType: string, bytes: Uint8Array, { call, names, share }: Reading): Promise<Batch> {
  const { batchSize, parameters = [] } = call.version;
  const fields = new Map(names.map((name): [string, Part[]] => [name, []]));
  for (const part of await partsOf(contentType, bytes, Math.max(1, names.length) * batchSize + parameters.length)) {
    const { name, data } = part;
    // Browsers and curl escape a quote in a field's name.
    const parts = fields.get(name) ?? fields.get(name.replaceAll('%22', '"'));
    if (parts) {
      if (parts.push(part) > batchSize) throw tooManySamples(name, batchSize);
    } else if (name.startsWith('p.') || parameters.some((each) => each.name === name)) {
      const text = data.length <= LONGEST_PARAMETER_BYTES ? decodeText(data) : `${formatBytes(data.length)} of text`;
      call.setParameters([[name.replace(/^p\./, ''), text]]);
    } else throw unknownInput(name, [...names, ...parameters.map((each) => each.name)]);
  }
  const batches = new Map<string, Sample[]>();
  for (const [name, parts] of fields) {
    const texts = new Map(parts.flatMap((part, index) => (isText(part) ? [[index, numbersIn(part)] as const] : [])));
    const numbers = texts.size > 0 ? await samplesOfNumbers(call, name, texts, { share, remedy: AS_FILE }) : undefined;
    batches.set(
      name,
      parts.map(({ data }, index) => numbers?.get(index) ?? sampleOfFile(data)),
    );
  }
  return { inputs: arrange(batches, names, call) };
}

/** Streams the body into a lease of the call, and finds in it the samples. There is no batch if the body is empty. */
export async function readBatch(request: IncomingMessage, reading: Reading): Promise<Batch | undefined> {
  const { settings, call, names, share } = reading;
  const { 'content-type': contentType = '', 'content-encoding': encoding = 'identity' } = request.headers;
  if (encoding !== 'identity') throw new Problem('bad_request', 'A body must come without a Content-Encoding.');
  const bytes = await readIntoLease(reading.addon, request, call, frameLimit(settings), share);
  const type = mediaTypeOf(contentType);
  if (bytes.length === 0) return undefined;
  if (type === 'multipart/form-data') return batchOfForm(contentType, bytes, reading);
  if (type === FRAME_TYPE || looksLikeFrame(bytes)) {
    return batchOfFrame(decodeFrame(bytes, settings.maxHeaderBytes), call, names);
  }
  const batch = type === 'application/json' ? await batchOfJson(bytes, reading) : undefined;
  return batch ?? batchOfFile(type === NPY_TYPE ? decodeNpy(bytes) : sampleOfFile(bytes), names);
}
