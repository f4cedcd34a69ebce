// Finds the samples in the bytes of a JSON call, without parsing them.
import { yieldIfDue } from '../base/promises.js';
import { Problem } from '../errors/problem.js';
import { formatBytes } from '../errors/wording.js';
import { tooManySamples } from '../frames/frame.js';

export const [QUOTE, BACKSLASH, OPEN_LIST, CLOSE_LIST, OPEN, CLOSE] = [0x22, 0x5c, 0x5b, 0x5d, 0x7b, 0x7d];
const INPUTS_KEY = Buffer.from('"inputs"');
/** Longer than any name. */
export const LONG_STRING_BYTES = 1024;
export const BYTES_A_TURN = 256 * 1024;
/** How deep the samples lie: within the body, `inputs`, and an input's list. */
const SAMPLE_DEPTH = 3;

const isSeparator = (byte: number) => byte <= 0x20 || byte === 0x2c || byte === 0x3a;
const isBracket = (byte: number) => (byte | 0x20) === OPEN || (byte | 0x20) === CLOSE;

async function endOfString(body: Buffer, start: number): Promise<number> {
  for (let at = start, quotes = 1; (at = body.indexOf(QUOTE, at + 1)) >= 0; quotes++) {
    let slashes = 0;
    while (body[at - 1 - slashes] === BACKSLASH) slashes++;
    if (slashes % 2 === 0) return at + 1;
    if (quotes % 1024 === 0) await yieldIfDue();
  }
  return body.length;
}

async function endOfList(body: Buffer, start: number): Promise<number> {
  for (let at = start, depth = 0; at < body.length; at++) {
    if (body[at] === OPEN_LIST) depth++;
    else if (body[at] === CLOSE_LIST && --depth === 0) return at + 1;
    if (at % BYTES_A_TURN === 0) await yieldIfDue();
  }
  return body.length;
}

function endOfWord(body: Buffer, start: number): number {
  let at = start + 1;
  while (
    at < Math.min(body.length, start + LONG_STRING_BYTES) &&
    !isSeparator(body[at] as number) &&
    !isBracket(body[at] as number)
  )
    at++;
  return at;
}

/**
 * Cuts the numbers, arrays and long strings out of `inputs`, and leaves in the place of each its index among `cuts`.
 * Undefined unless the body is an object whose `inputs` is an object.
 */
export async function outline(body: Buffer, names: readonly string[], batchSize: number, maxHeaderBytes: number) {
  const [kept, cuts]: [Buffer[], Buffer[]] = [[], []];
  let [depth, keptFrom, keptBytes, turnEnd] = [0, 0, 0, BYTES_A_TURN];
  let [followsKey, isInInputs, isCall] = [false, false, false];
  for (let at = body[0] === 0xef ? 3 : 0; at < body.length;) {
    const [start, byte] = [at, body[at] as number];
    if (depth === 0 && byte > 0x20 && byte !== OPEN && !isCall) return undefined;
    let isCut = false;
    if (isSeparator(byte)) at++;
    else if (byte === QUOTE) {
      at = await endOfString(body, at);
      followsKey = depth === 1 && INPUTS_KEY.compare(body, start, at) === 0;
      isCut = at - start > LONG_STRING_BYTES;
    } else if (byte === OPEN_LIST && isInInputs && depth >= SAMPLE_DEPTH)
      [at, isCut] = [await endOfList(body, at), true];
    else if (isBracket(byte)) {
      if (depth === 1) isInInputs = followsKey && byte === OPEN;
      depth += byte === OPEN || byte === OPEN_LIST ? 1 : -1;
      [at, isInInputs, isCall] = [at + 1, isInInputs && depth > 1, isCall || isInInputs];
    } else [at, isCut] = [endOfWord(body, at), true];

    if (isCut && isInInputs) {
      // An object has one value beside those that other tools add.
      if (cuts.length > 4 * Math.max(1, names.length) * batchSize) {
        throw tooManySamples(names.join(', '), batchSize);
      }
      kept.push(body.subarray(keptFrom, start), Buffer.from(` ${cuts.push(body.subarray(start, at)) - 1}`));
      [keptBytes, keptFrom] = [keptBytes + start - keptFrom, at];
    }
    if (isCall && keptBytes + at - keptFrom > maxHeaderBytes) {
      const limit = `${formatBytes(maxHeaderBytes)} (HEADRACE_MAX_HEADER_BYTES)`;
      throw new Problem('too_large', `Without its samples, the JSON is over the limit of ${limit}. Send less.`);
    }
    if (at < turnEnd) continue;
    turnEnd = at + BYTES_A_TURN;
    await yieldIfDue();
  }
  return isCall ? { json: Buffer.concat([...kept, body.subarray(keptFrom)]), cuts } : undefined;
}
