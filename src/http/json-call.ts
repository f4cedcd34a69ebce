// A call as JSON. Its samples stay in the body's lease: only the small frame around them becomes JavaScript values.
import type { Addon, Sample, SampleFailure, Share } from '../addon/types.js';
import { yieldIfDue } from '../base/promises.js';
import { isRecord } from '../base/records.js';
import { parseJson, utf8Transcoder } from '../base/text.js';
import type { Batch, Call } from '../engine/call.js';
import { arrange, parseSeed, sampleOfFile, setParametersFrom, unknownInput } from '../engine/frames.js';
import { Problem, unknownName } from '../errors/problem.js';
import { quote } from '../errors/wording.js';
import { tooManySamples } from '../frames/frame.js';
import { FrameError, tensorOfBytes } from '../frames/tensor.js';
import { type Fetched, NamedSamples } from '../readers/storage/named-samples.js';
import type { Settings } from '../settings.js';
import { samplesOfNumbers } from './numbers.js';
import { BYTES_A_TURN, outline, QUOTE } from './json-outline.js';
import { badSample, decodeBase64, decodeDataUrl, isDataUrl, unescaped } from './json-strings.js';

export interface Reading {
  addon: Addon;
  settings: Settings;
  call: Call;
  /** The inputs that the body is for. */
  names: readonly string[];
  share?: Share;
}

const FIELDS = ['inputs', 'parameters', 'id', 'seed'];
const LONGEST_URL_BYTES = 16 * 1024;
const FORMS = 'A sample is {"b64": "…"}, a data: URL, {"url": "…"}, a number or a nested array of numbers.';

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
  const found = await outline(body, reading.names, reading.call.version.batchSize, reading.settings.maxHeaderBytes);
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
