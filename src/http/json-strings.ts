// Decodes the strings that hold a JSON call's samples.
import { yieldIfDue } from '../base/promises.js';
import { quote } from '../errors/wording.js';
import type { Fetched } from '../readers/storage/named-samples.js';
import { BACKSLASH, BYTES_A_TURN, LONG_STRING_BYTES } from './json-outline.js';

export const badSample = (detail: string): Fetched => ({ code: 'invalid_sample', detail });

/** Undefined for a bad escape. */
export function unescaped(text: string): string | undefined {
  try {
    return text.includes('\\') ? (JSON.parse(`"${text}"`) as string) : text;
  } catch {
    return undefined;
  }
}

/**
 * Decodes the inside of a JSON string over itself. It takes both alphabets, line breaks and missing padding, but unlike
 * Node passes over nothing else.
 */
export async function decodeBase64(text: Buffer): Promise<Fetched> {
  let [length, rest, isPadded] = [0, '', false];
  for (let at = 0; at < text.length;) {
    let end = Math.min(at + BYTES_A_TURN, text.length);
    // An escape must stay in one piece.
    const slash = end < text.length ? text.subarray(end - 6, end).indexOf(BACKSLASH) : -1;
    if (slash >= 0) end += slash - 6;
    let piece = unescaped(text.toString('latin1', at, end)) ?? '\\';
    if (isPadded || /[^\w+/-]/.test(piece)) {
      piece = piece.replace(/\s+/g, '');
      const padding: number = isPadded ? 0 : piece.indexOf('=');
      const [digits, after] = padding < 0 ? [piece, ''] : [piece.slice(0, padding), piece.slice(padding)];
      const [stray] = /[^\w+/-]/.exec(digits) ?? (/[^=]/.test(after) ? ['='] : []);
      if (stray !== undefined)
        return badSample(`The text is not base64: it has ${quote(stray)} where a digit must be.`);
      [piece, isPadded] = [digits, padding >= 0];
    }
    rest += piece;
    const whole = end < text.length ? rest.length - (rest.length % 4) : rest.length;
    if (whole % 4 === 1) return badSample('The base64 is cut short: its last group has one digit.');
    length += text.write(rest.slice(0, whole), length, 'base64');
    [rest, at] = [rest.slice(whole), end];
    await yieldIfDue();
  }
  return text.subarray(0, length);
}

export const isDataUrl = (text: Buffer) => /^data:/i.test(text.toString('latin1', 0, 5));

export function decodeDataUrl(text: Buffer): Promise<Fetched> | Fetched {
  const [head] = /^[^,]*;base64,/i.exec(text.toString('latin1', 0, LONG_STRING_BYTES)) ?? [];
  if (head === undefined) return badSample('A data: URL must be in base64, as in "data:image/jpeg;base64,…".');
  return decodeBase64(text.subarray(head.length));
}
