import { once } from 'node:events';
import { Busboy } from '@fastify/busboy';
import { Problem } from '../errors.js';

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
