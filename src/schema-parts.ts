// For specs and settings. Each message completes the sentence "<name> must be …".
import { z } from 'zod';

export function whole(min: number, max = Number.MAX_SAFE_INTEGER) {
  const expected = `a whole number from ${min} to ${max}`;
  return z.int(expected).min(min, expected).max(max, expected);
}

export const oneOf = <const T extends string[]>(...words: T) => z.enum(words, `one of ${words.join(', ')}`);
