// A file's name is bytes, which need not be UTF-8. As in Python's "surrogateescape", each byte that is no part of a
// character stands in a string as the lone surrogate U+DC00 plus its value, so a name loses nothing on its way.
import { isUtf8 } from 'node:buffer';

const ESCAPE_BASE = 0xdc00;
/** With the `u` flag, half of a pair does not match. */
export const ESCAPED_BYTE = /([\udc80-\udcff])/u;
const UTF8_LENGTHS = [1, 2, 3, 4];

export function nameOfBytes(bytes: Uint8Array): string {
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  if (isUtf8(buffer)) return buffer.toString();
  let name = '';
  for (let at = 0; at < buffer.length;) {
    const length = UTF8_LENGTHS.find((each) => isUtf8(buffer.subarray(at, at + each)));
    name += length ? buffer.toString('utf8', at, at + length) : String.fromCharCode(ESCAPE_BASE + buffer.readUint8(at));
    at += length ?? 1;
  }
  return name;
}

export const hasEscapedBytes = (name: string) => ESCAPED_BYTE.test(name);

export function bytesOfName(name: string): Buffer {
  if (!hasEscapedBytes(name)) return Buffer.from(name);
  // Splitting at a captured pattern leaves the matches at the odd places.
  const parts = name.split(ESCAPED_BYTE);
  return Buffer.concat(
    parts.map((part, at) => (at % 2 ? Buffer.of(part.charCodeAt(0) - ESCAPE_BASE) : Buffer.from(part))),
  );
}

/** A path as `node:fs` and the addon must be given it. */
export const systemPath = (path: string): string | Buffer => (hasEscapedBytes(path) ? bytesOfName(path) : path);
