import { Problem } from '../errors.js';

/** Beyond this, what follows a boundary is not a part's headers. */
const MAX_PART_HEADER_BYTES = 16 * 1024;

const malformed = (cause: string) =>
  new Problem('bad_request', `The multipart body ${cause}. With curl, use -F input=@file and set no Content-Type.`);

function parameter(header: string, name: string): string | undefined {
  for (const [, key = '', quoted, bare] of header.matchAll(/;\s*([\w*-]+)=(?:"((?:[^"\\]|\\.)*)"|([^;\s]*))/g)) {
    if (key.toLowerCase() === name) return quoted?.replace(/\\(.)/g, '$1') ?? bare;
  }
  return undefined;
}

/**
 * The parts of a multipart/form-data body (RFC 7578), as views of it. Streaming parsers hand out heap chunks,
 * which would mean a second copy of every file, outside the memory budget.
 */
export function* partsOf(contentType: string, bytes: Uint8Array): Generator<{ name: string; data: Uint8Array }> {
  const boundary = parameter(contentType, 'boundary');
  if (!boundary || boundary.length > 200) throw malformed('has no valid boundary in its Content-Type');
  const body = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  const delimiter = Buffer.from(`\r\n--${boundary}`, 'latin1');

  // The first delimiter needs no line break before it.
  let position = body.indexOf(delimiter.subarray(2));
  if (position < 0) throw malformed('does not contain its boundary');
  position += delimiter.length - 2;

  while (body.toString('latin1', position, position + 2) !== '--') {
    const end = body.indexOf(delimiter, position);
    if (end < 0) throw malformed('ends before its closing boundary');
    // An empty part may share the line break that ends its headers with the next delimiter.
    const head = body.subarray(position, Math.min(end + 2, position + MAX_PART_HEADER_BYTES));
    const headLength = head.indexOf('\r\n\r\n');
    const disposition = /^content-disposition:.*$/im.exec(head.toString('utf8', 0, Math.max(0, headLength)));
    const name = parameter(disposition?.[0] ?? '', 'name');
    if (name === undefined) throw malformed('has a part without a field name');
    yield { name, data: bytes.subarray(Math.min(end, position + headLength + 4), end) };
    position = end + delimiter.length;
  }
}
