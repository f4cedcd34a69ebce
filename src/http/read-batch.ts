import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { Busboy } from '@fastify/busboy';
import type { Sample, Share } from '../addon/types.js';
import type { Batch, Call } from '../engine/call.js';
import { arrange, batchOfFrame, unknownInput } from '../engine/frames.js';
import { Problem } from '../errors/problem.js';
import { listOf } from '../errors/wording.js';
import { decodeFrame, FRAME_TYPE, looksLikeFrame, tooManySamples } from '../frames/frame.js';
import { decodeNpy, looksLikeNpy, NPY_TYPE } from '../frames/npy.js';
import { tensorOfBytes } from '../frames/tensor.js';
import type { Settings } from '../settings.js';
import { frameLimit, mediaTypeOf, readIntoLease } from './body.js';

export interface Part {
  name: string;
  data: Uint8Array;
}

const MAX_PART_HEADER_BYTES = 16 * 1024;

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

/** The fields of a multipart/form-data body. Given the body in one write, busboy hands out each as one view of it. */
export async function partsOf(contentType: string, bytes: Uint8Array, maxParts: number): Promise<Part[]> {
  const parts: { name?: string; data: Uint8Array }[] = [];
  const parser = openParser(contentType, maxParts);
  parser.on('file', (name, file) => {
    const part = { name, data: new Uint8Array() as Uint8Array };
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

  parser.end(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length));
  await once(parser, 'finish').catch(() => {
    throw malformed('ends before its closing boundary');
  });
  return parts.map(({ name, data }) => {
    if (name === undefined) throw malformed('has a part without a field name');
    return { name, data };
  });
}

function sampleOfFile(data: Uint8Array): Sample {
  return looksLikeNpy(data) ? decodeNpy(data) : tensorOfBytes(data);
}

function batchOfForm(parts: Part[], names: readonly string[], call: Call): Batch {
  const { batchSize } = call.version;
  const batches = new Map(names.map((name): [string, Sample[]] => [name, []]));
  for (const { name, data } of parts) {
    // Browsers and curl escape a quote in a field's name.
    const samples = batches.get(name) ?? batches.get(name.replaceAll('%22', '"'));
    if (samples === undefined) throw unknownInput(name, names);
    if (samples.push(sampleOfFile(data)) > batchSize) throw tooManySamples(name, batchSize);
  }
  return { inputs: arrange(batches, names, call) };
}

function batchOfFile(sample: Sample, names: readonly string[]): Batch {
  if (names.length === 1) return { inputs: [[sample]] };
  const remedy = names.length === 0 ? 'Send no body.' : 'Send a frame, or a form with a field for each.';
  throw new Problem('invalid_input', `A bare file needs exactly one input, but these are: ${listOf(names)}. ${remedy}`);
}

/**
 * Streams the body into a lease of `call`, and finds in it the samples of the inputs `names`.
 * There is no batch if the body is empty.
 */
export async function readBatch(
  request: IncomingMessage,
  call: Call,
  names: string[],
  settings: Settings,
  share?: Share,
): Promise<{ batch?: Batch; bytes: number }> {
  const { 'content-type': contentType = '', 'content-encoding': encoding = 'identity' } = request.headers;
  if (encoding !== 'identity') throw new Problem('bad_request', 'A body must come without a Content-Encoding.');
  const bytes = await readIntoLease(request, call, frameLimit(settings), share);
  const { batchSize } = call.version;
  const type = mediaTypeOf(contentType);
  let batch: Batch | undefined;
  if (bytes.length === 0) batch = undefined;
  else if (type === 'multipart/form-data') {
    batch = batchOfForm(await partsOf(contentType, bytes, Math.max(1, names.length) * batchSize), names, call);
  } else if (type === FRAME_TYPE || looksLikeFrame(bytes)) {
    batch = batchOfFrame(decodeFrame(bytes, settings.maxHeaderBytes), call, names);
  } else batch = batchOfFile(type === NPY_TYPE ? decodeNpy(bytes) : sampleOfFile(bytes), names);
  return { batch, bytes: bytes.buffer.byteLength };
}
