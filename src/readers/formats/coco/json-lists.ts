// Reads the lists of a JSON object that is too large to parse at once. This file only finds where their items end, and
// JSON.parse does the rest. Most of an annotation file is coordinates, which are parsed only if they are asked for.
import { yieldIfDue } from '../../../base/promises.js';
import { isRecord } from '../../../base/records.js';
import { decodeText, utf8Transcoder } from '../../../base/text.js';
import { messageOf } from '../../../errors/problem.js';
import { formatBytes } from '../../../errors/wording.js';
import { fileError } from '../../errors.js';
import type { ReaderMemory } from '../../memory.js';
import type { DataFile } from '../../storage/files.js';

const CHUNK_BYTES = 2 ** 20;
/** Items that are parsed together. With more, they outlive the young generation, and the heap grows by 40 MiB. */
const PARSED_BYTES = 2 ** 15;
export const LARGEST_ITEM = 32 * 2 ** 20;
const [QUOTE, BACKSLASH, COMMA, COLON, SPACE, MINUS, DOT, ZERO] = [0x22, 0x5c, 0x2c, 0x3a, 0x20, 0x2d, 0x2e, 0x30];
const [OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = [0x5b, 0x5d, 0x7b, 0x7d];
const BOM = Buffer.from('\ufeff');
/** A list of numbers that lies so deep within an item is replaced by `{"@": its offset}`, where that is shorter. */
const DEFERRED = { depth: 2, leastBytes: 16 };
const IN_NUMBERS = new Uint8Array(256);
for (const byte of Buffer.from('0123456789+-.eE, \t\r\n')) IN_NUMBERS[byte] = 1;
const POWERS_OF_TEN = Array.from({ length: 23 }, (_, power) => 10 ** power);

/** Passes over four bytes at a time while none is a quote or from `@` up, so that nothing opens or closes in them. */
function afterPlainWords(words: DataView, at: number, end: number): number {
  for (; at + 4 <= end; at += 4) {
    const word = words.getInt32(at, true);
    const quotes = word ^ 0x22222222;
    if ((word & 0xc0c0c0c0) !== 0 || ((quotes - 0x01010101) & ~quotes & 0x80808080) !== 0) break;
  }
  return at;
}

export class JsonLists {
  private bytes = Buffer.alloc(0);
  private words = new DataView(this.bytes.buffer);
  private end = 0;
  private at = 0;
  /** What is about to be parsed. */
  private text = Buffer.alloc(0);
  private used = 0;
  private offset = 0;
  /** Where a list is parsed, since growing an array for each takes as long as reading its digits. */
  private readonly numbers: number[] = [];
  private transcode: ReturnType<typeof utf8Transcoder> | undefined;

  constructor(
    private readonly file: DataFile,
    private readonly memory: ReaderMemory,
  ) {}

  /** The items of the lists that the file's object has under these keys, some at a time. */
  async *itemsOf(keys: string[]): AsyncGenerator<[key: string, items: unknown[]]> {
    await this.readOn();
    if (this.bytes.subarray(0, BOM.length).equals(BOM)) this.at = BOM.length;
    await this.take(OPEN_OBJECT);
    if ((await this.peek()) === CLOSE_OBJECT) return;
    do {
      const key = String(await this.value());
      await this.take(COLON);
      if ((await this.peek()) === OPEN_LIST) {
        for await (const items of this.items()) if (keys.includes(key)) yield [key, items];
      } else if ((await this.value()) !== null && keys.includes(key)) throw this.fault(`has "${key}" that is no list`);
    } while ((await this.take(COMMA, CLOSE_OBJECT)) === COMMA);
    await this.requireEnd();
  }

  /** The numbers of a list within the items that were given last, also in quotes, or undefined for anything else. */
  numbersIn(value: unknown): number[] | undefined {
    if (Array.isArray(value)) {
      if (value.every((item) => typeof item === 'number')) return value;
      const numbers = value.map((item: unknown) => (typeof item === 'string' && item.trim() ? Number(item) : item));
      return numbers.every((item): item is number => Number.isFinite(item)) ? numbers : undefined;
    }
    const start = isRecord(value) ? value['@'] : undefined;
    if (typeof start !== 'number' || this.bytes[start] !== OPEN_LIST) return undefined;
    const { bytes, numbers } = this;
    let length = 0;
    for (let at = start; bytes[at] !== CLOSE_LIST;) {
      while ((bytes[++at] as number) <= SPACE);
      const sign = bytes[at] === MINUS ? (at++, -1) : 1;
      let digits = 0;
      let count = 0;
      let point = -1;
      for (let byte = bytes[at] as number; ; byte = bytes[++at] as number) {
        if (byte >= ZERO && byte < ZERO + 10) {
          digits = digits * 10 + (byte - ZERO);
          count++;
        } else if (byte === DOT && point < 0) point = count;
        else break;
      }
      while ((bytes[at] as number) <= SPACE) at++;
      const divisor = POWERS_OF_TEN[point < 0 ? 0 : count - point];
      if (count === 0 || divisor === undefined || (bytes[at] !== COMMA && bytes[at] !== CLOSE_LIST))
        return this.numbersIn(this.parse(bytes.subarray(start, bytes.indexOf(CLOSE_LIST, start) + 1)));
      numbers[length++] = (sign * digits) / divisor;
    }
    return numbers.slice(0, length);
  }

  private async *items(): AsyncGenerator<unknown[]> {
    await this.take(OPEN_LIST);
    for (let after = COMMA; after === COMMA;) {
      this.text[0] = OPEN_LIST;
      this.used = 1;
      while (after === COMMA && this.used < PARSED_BYTES && this.copyValue()) {
        after = this.expect(this.bytes[this.at++] as number, [COMMA, CLOSE_LIST]);
        this.text[this.used++] = COMMA;
      }
      const isCut = after === COMMA && this.used < PARSED_BYTES;
      if (this.used > 1) {
        this.text[this.used - 1] = CLOSE_LIST;
        yield this.parse(this.text.subarray(0, this.used)) as unknown[];
      }
      if (isCut) await this.readOn();
    }
  }

  private async value(): Promise<unknown> {
    this.used = 0;
    while (!this.copyValue()) await this.readOn();
    return this.parse(this.text.subarray(0, this.used));
  }

  /** Appends the next value to `text`, and stops at the byte that follows it. False if the bytes end before that. */
  private copyValue(): boolean {
    const { bytes, text, end } = this;
    for (let at = this.at, used = this.used, depth = 0; at < end; at++) {
      let byte = bytes[at] as number;
      if (byte === QUOTE) {
        do {
          text[used++] = byte;
          if (byte === BACKSLASH) text[used++] = bytes[++at] as number;
        } while (++at < end && (byte = bytes[at] as number) !== QUOTE);
      } else if (byte === OPEN_LIST || byte === OPEN_OBJECT) {
        let close = at + 1;
        if (byte === OPEN_LIST && depth === DEFERRED.depth) {
          close = afterPlainWords(this.words, close, end);
          while (close < end && IN_NUMBERS[bytes[close] as number] === 1) close++;
        }
        if (close - at >= DEFERRED.leastBytes && close < end && bytes[close] === CLOSE_LIST) {
          used += text.write(`{"@":${at}}`, used, 'latin1');
          at = close;
          continue;
        }
        depth++;
      } else if (byte === CLOSE_LIST || byte === CLOSE_OBJECT || byte === COMMA || byte === COLON) {
        if (depth === 0) {
          [this.at, this.used] = [at, used];
          return true;
        }
        if (byte === CLOSE_LIST || byte === CLOSE_OBJECT) depth--;
      }
      text[used++] = byte;
    }
    return false;
  }

  private parse(text: Buffer): unknown {
    try {
      return JSON.parse(decodeText(text));
    } catch (error) {
      throw this.fault(
        `is no valid JSON before offset ${this.offset}: ${messageOf(error).replace(/ (in JSON )?at position.*/s, '')}`,
      );
    }
  }

  private async peek(): Promise<number> {
    for (; ; this.at++) {
      while (this.at === this.end) await this.readOn();
      if ((this.bytes[this.at] as number) > SPACE) return this.bytes[this.at] as number;
    }
  }

  private async requireEnd(): Promise<void> {
    for (; ; await this.readOn()) {
      // Some editors end a file with Ctrl-Z, which is among these.
      while (this.at < this.end && (this.bytes[this.at] as number) <= SPACE) this.at++;
      if (this.at < this.end)
        throw this.fault('goes on after its JSON object. Merge the lists of several files into one object');
      if (this.offset === this.file.size) return;
    }
  }

  private async take(...wanted: number[]): Promise<number> {
    const byte = this.expect(await this.peek(), wanted);
    this.at++;
    return byte;
  }

  private expect(byte: number, wanted: number[]): number {
    if (wanted.includes(byte)) return byte;
    const [got, right] = [[byte], wanted].map((list) =>
      list.map((each) => JSON.stringify(String.fromCharCode(each))).join(' or '),
    );
    throw this.fault(`is no JSON object: it has ${got} in place of ${right}, before offset ${this.offset}`);
  }

  /** Drops the bytes before `at`, and adds a chunk that is at least as long as the rest. */
  private async readOn(): Promise<void> {
    const { file, memory } = this;
    const left = this.end - this.at;
    if (this.offset === file.size) throw this.fault('ends before its JSON does; it may be cut short');
    if (left > LARGEST_ITEM) throw this.fault(`has an item of over ${formatBytes(LARGEST_ITEM)}`);
    await yieldIfDue();
    const length = Math.min(Math.max(CHUNK_BYTES, left), file.size - this.offset);
    const { bytes, block } = await file.read(this.offset, length, { purpose: 'annotations' });
    this.offset += length;
    const chunk = (this.transcode ??= utf8Transcoder(bytes))(bytes, this.offset === file.size);
    block.release();
    const room =
      left + chunk.length > this.bytes.length ? Buffer.allocUnsafeSlow(2 * (left + chunk.length)) : this.bytes;
    this.bytes.copy(room, 0, this.at, this.end);
    [this.bytes, this.at, this.end] = [room, 0, left + chunk.copy(room, left)];
    this.words = new DataView(room.buffer);
    if (this.text.length < room.length) this.text = Buffer.allocUnsafeSlow(room.length + DEFERRED.leastBytes);
    if (chunk.length >= CHUNK_BYTES) memory.addon.discard(chunk.buffer as ArrayBuffer);
  }

  private fault(what: string) {
    return fileError('corrupt_file', this.file.name, what);
  }
}
