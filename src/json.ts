import { messageOf, Problem } from './errors.js';

/** JSON begins with an ASCII character, so UTF-16 shows in the first two bytes even without a BOM. */
function encodingOf([first, second]: Uint8Array): string {
  if ((first === 0xff && second === 0xfe) || (first !== 0 && second === 0)) return 'utf-16le';
  if ((first === 0xfe && second === 0xff) || (first === 0 && second !== 0)) return 'utf-16be';
  return 'utf-8';
}

/** Both count from 1. */
export function positionIn(text: string, offset: number): { line: number; column: number } {
  const lines = text.slice(0, offset).split(/\r\n?|\n/);
  return { line: lines.length, column: (lines.at(-1)?.length ?? 0) + 1 };
}

function withLine(message: string, text: string): string {
  return message.replace(/at position (\d+)(?: \(line.*\))?/, (_, position: string) => {
    const { line, column } = positionIn(text, Number(position));
    return `at line ${line}, column ${column}`;
  });
}

/** Text as editors save it: UTF-8 or UTF-16, with or without a BOM. */
export function decodeText(bytes: Uint8Array): string {
  try {
    return new TextDecoder(encodingOf(bytes), { fatal: true }).decode(bytes);
  } catch {
    throw new Problem('malformed_json', 'The text is neither UTF-8 nor UTF-16. Save it as UTF-8.');
  }
}

export function parseJson(bytes: Uint8Array): unknown {
  const text = decodeText(bytes);
  if (text.trim() === '') {
    throw new Problem('malformed_json', 'There is no JSON. With curl, send a file as --data-binary @spec.json.');
  }
  try {
    return JSON.parse(text);
  } catch (error) {
    const cause = withLine(messageOf(error), text);
    throw new Problem('malformed_json', `${cause}. JSON takes double quotes, and no comments or trailing commas.`);
  }
}
