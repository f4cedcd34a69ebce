// A call as JSON. Its samples stay in the body's lease: only the small frame around them becomes JavaScript values.
import type { Addon, Sample, SampleFailure, Share } from '../addon/types.js';
import { yieldIfDue } from '../base/promises.js';
import { isRecord } from '../base/records.js';
import { parseJson, utf8Transcoder } from '../base/text.js';
import type { Batch, Call } from '../engine/call.js';
import { arrange, parseSeed, sampleOfFile, setParametersFrom, unknownInput } from '../engine/frames.js';
import { Problem, unknownName } from '../errors/problem.js';
import { formatBytes, quote } from '../errors/wording.js';
import { tooManySamples } from '../frames/frame.js';
import { FrameError, tensorOfBytes } from '../frames/tensor.js';
import { type Fetched, NamedSamples } from '../readers/storage/named-samples.js';
import type { Settings } from '../settings.js';
import { samplesOfNumbers } from './numbers.js';

export interface Reading {
  addon: Addon;
  settings: Settings;
  call: Call;
  /** The inputs that the body is for. */
  names: readonly string[];
  share?: Share;
}

const FIELDS = ['inputs', 'parameters', 'id', 'seed'];
const [QUOTE, BACKSLASH, OPEN_LIST, CLOSE_LIST, OPEN, CLOSE] = [0x22, 0x5c, 0x5b, 0x5d, 0x7b, 0x7d];
const INPUTS_KEY = Buffer.from('"inputs"');
/** Longer than any name. */
const LONG_STRING_BYTES = 1024;
const LONGEST_URL_BYTES = 16 * 1024;
const BYTES_A_TURN = 256 * 1024;
/** How deep the samples lie: within the body, `inputs`, and an input's list. */
const SAMPLE_DEPTH = 3;
const FORMS = 'A sample is {"b64": "…"}, a data: URL, {"url": "…"}, a number or a nested array of numbers.';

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
async function outline(body: Buffer, { settings, call, names }: Reading) {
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
      if (cuts.length > 4 * Math.max(1, names.length) * call.version.batchSize) {
        throw tooManySamples(names.join(', '), call.version.batchSize);
      }
      kept.push(body.subarray(keptFrom, start), Buffer.from(` ${cuts.push(body.subarray(start, at)) - 1}`));
      [keptBytes, keptFrom] = [keptBytes + start - keptFrom, at];
    }
    if (isCall && keptBytes + at - keptFrom > settings.maxHeaderBytes) {
      const limit = `${formatBytes(settings.maxHeaderBytes)} (HEADRACE_MAX_HEADER_BYTES)`;
      throw new Problem('too_large', `Without its samples, the JSON is over the limit of ${limit}. Send less.`);
    }
    if (at < turnEnd) continue;
    turnEnd = at + BYTES_A_TURN;
    await yieldIfDue();
  }
  return isCall ? { json: Buffer.concat([...kept, body.subarray(keptFrom)]), cuts } : undefined;
}

const badSample = (detail: string): Fetched => ({ code: 'invalid_sample', detail });

/** Undefined for a bad escape. */
function unescaped(text: string): string | undefined {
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
async function decodeBase64(text: Buffer): Promise<Fetched> {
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

const isDataUrl = (text: Buffer) => /^data:/i.test(text.toString('latin1', 0, 5));

function decodeDataUrl(text: Buffer): Promise<Fetched> | Fetched {
  const [head] = /^[^,]*;base64,/i.exec(text.toString('latin1', 0, LONG_STRING_BYTES)) ?? [];
  if (head === undefined) return badSample('A data: URL must be in base64, as in "data:image/jpeg;base64,…".');
  return decodeBase64(text.subarray(head.length));
}

/** The samples of a call, as they are read. */
class Samples {
  readonly batches = new Map<string, Sample[]>();
  /** The first of each sample. */
  readonly failures = new Map<number, SampleFailure>();
  private readonly named: { input: string; index: number; url: string }[] = [];

  constructor(
    private readonly reading: Reading,
    private readonly cuts: Buffer[],
  ) {}

  async add(input: string, given: unknown[]): Promise<void> {
    const { call, names, share } = this.reading;
    if (!names.includes(input)) throw unknownInput(input, names);
    if (given.length > call.version.batchSize) throw tooManySamples(input, call.version.batchSize);
    const samples = given.map(() => tensorOfBytes(new Uint8Array()));
    this.batches.set(input, samples);
    const numbers = new Map<number, Buffer>();
    for (const [index, sample] of given.entries()) {
      const [key, ...others] = isRecord(sample)
        ? Object.keys(sample).filter((each) => each === 'b64' || each === 'url')
        : [];
      const text = this.textOf(key === undefined ? sample : (sample as Record<string, unknown>)[key]);
      const cut = typeof sample === 'number' ? this.cuts[sample] : undefined;
      if (!text && cut) numbers.set(index, cut);
      else if (!text || others.length > 0 || (key === undefined && !isDataUrl(text))) {
        throw new Problem('invalid_input', `Sample ${index} of input ${quote(input)} has no known form. ${FORMS}`);
      } else if (isDataUrl(text)) this.put(input, index, await decodeDataUrl(text));
      else if (key === 'b64') this.put(input, index, await decodeBase64(text));
      else this.name(input, index, text);
      call.signal.throwIfAborted();
    }
    if (numbers.size === 0) return;
    for (const [index, sample] of await samplesOfNumbers(call, input, numbers, { share })) samples[index] = sample;
  }

  async fetchNamed(): Promise<void> {
    if (this.named.length === 0) return;
    const { addon, settings, call, share } = this.reading;
    const files = await new NamedSamples(addon, settings, call, share).fetch(this.named.map(({ url }) => url));
    for (const [at, { input, index }] of this.named.entries()) this.put(input, index, files[at] as Fetched);
  }

  /** The inside of a string as JSON writes it, or undefined for any other value. */
  private textOf(value: unknown): Buffer | undefined {
    const literal = typeof value === 'string' ? Buffer.from(JSON.stringify(value)) : this.cuts[value as number];
    return typeof value !== 'object' && literal?.[0] === QUOTE ? literal.subarray(1, -1) : undefined;
  }

  private name(input: string, index: number, text: Buffer): void {
    const url = text.length <= LONGEST_URL_BYTES ? unescaped(text.toString()) : undefined;
    if (url) this.named.push({ input, index, url });
    else this.put(input, index, badSample(`A URL must be a string of 1 to ${LONGEST_URL_BYTES} bytes.`));
  }

  private put(input: string, index: number, file: Fetched): void {
    if (!(file instanceof Uint8Array)) {
      const detail = `input \`${input}\`: ${file.detail.replace(/\.$/, '')}`;
      if (!this.failures.has(index)) this.failures.set(index, { index, code: file.code, detail });
      return;
    }
    try {
      (this.batches.get(input) as Sample[])[index] = sampleOfFile(file);
    } catch (error) {
      if (!(error instanceof FrameError)) throw error;
      this.put(input, index, badSample(error.message));
    }
  }
}

/** PowerShell and Notepad may save UTF-16. */
async function asUtf8(body: Buffer, { call, share }: Reading): Promise<Buffer> {
  if (!['fffe', 'feff'].includes(body.toString('hex', 0, 2))) return body;
  const text = Buffer.from((await call.allocate(Math.ceil(body.length * 1.5), 'request', share)).bytes);
  const transcode = utf8Transcoder(body);
  let length = 0;
  for (let at = 0; at < body.length; at += BYTES_A_TURN) {
    length += transcode(body.subarray(at, at + BYTES_A_TURN), at + BYTES_A_TURN >= body.length).copy(text, length);
    await yieldIfDue();
  }
  return text.subarray(0, length);
}

function textOfField(name: string, value: unknown): string | undefined {
  if (value === undefined || value === null || typeof value === 'string') return value ?? undefined;
  if (typeof value === 'number' && Number.isSafeInteger(value)) return String(value);
  throw new Problem('invalid_input', `${quote(name)} must be a string, or a whole number under 2^53.`);
}

/** Undefined for JSON that is not a call, which it leaves as it was. */
export async function batchOfJson(bytes: Uint8Array, reading: Reading): Promise<Batch | undefined> {
  const body = await asUtf8(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length), reading);
  const found = await outline(body, reading);
  if (!found) return undefined;
  const given = parseJson(found.json) as Record<string, unknown>;
  const stray = Object.keys(given).find((key) => !FIELDS.includes(key));
  if (stray !== undefined) throw unknownName('invalid_input', `A call has no field ${quote(stray)}.`, stray, FIELDS);
  const [id, seed] = [textOfField('id', given.id), parseSeed(textOfField('seed', given.seed))];
  setParametersFrom(reading.call, given.parameters ?? {});

  const samples = new Samples(reading, found.cuts);
  for (const [input, list] of Object.entries(given.inputs ?? {})) await samples.add(input, [list].flat());
  const inputs = arrange(samples.batches, reading.names, reading.call);
  await samples.fetchNamed();
  return { inputs, id, seed, failures: [...samples.failures.values()] };
}
