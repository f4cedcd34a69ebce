// Lists are parsed as bytes: a string and a match for each of a million lines would take seconds.
import { quote } from '../../wording.js';
import { fileError } from '../errors.js';
import type { DataFile } from '../storage/files.js';
import type { NameTable } from './name-table.js';

const CHUNK_BYTES = 2 ** 20;
const MAX_LINE_BYTES = 8192;
const [TAB, LF, CR, SPACE, QUOTE, PLUS, COMMA, MINUS, POINT, ZERO, COLON, SEMICOLON] = Buffer.from('\t\n\r "+,-.0:;');
const BOM = Buffer.from('\ufeff');

const isBlank = (byte?: number) => byte === SPACE || byte === TAB;
const isSeparator = (byte?: number) => isBlank(byte) || byte === COMMA || byte === SEMICOLON;
const digitOf = (byte = 0) => byte - (ZERO ?? 0);

/** The file's text as UTF-8. PowerShell and Excel write UTF-16. */
async function* chunksOf(file: DataFile): AsyncGenerator<Buffer> {
  let utf16: InstanceType<typeof TextDecoder> | undefined;
  for (let offset = 0; offset < file.size; offset += CHUNK_BYTES) {
    const { bytes, block } = await file.read(offset, Math.min(CHUNK_BYTES, file.size - offset), {
      purpose: 'list file',
    });
    try {
      const chunk = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
      const mark = offset === 0 ? chunk.toString('hex', 0, 2) : '';
      if (mark === 'fffe' || mark === 'feff') utf16 = new TextDecoder(mark === 'fffe' ? 'utf-16le' : 'utf-16be');
      yield utf16 ? Buffer.from(utf16.decode(chunk, { stream: true })) : chunk;
    } finally {
      block.release();
    }
  }
}

/** What may follow a name: a label, and after that a start and an end. */
export interface ListFields {
  labelled: boolean;
  ranged?: boolean;
}

const NUMERIC = new Set(Buffer.from('0123456789.+-eE'));

/** Where the label ends, if a start and perhaps an end follow it. */
function findRange(text: Buffer, start: number, end: number): { labelEnd: number; rangeStart: number } | undefined {
  let [found, later]: [ReturnType<typeof findRange>, number | undefined] = [undefined, undefined];
  for (let numbers = 0, at = end; numbers < 3; numbers++) {
    const numberEnd = at;
    while (at > start && NUMERIC.has(text[at - 1] ?? 0)) at--;
    if (at === start || at === numberEnd || !isSeparator(text[at - 1])) break;
    if (later !== undefined) {
      if (!Number.isFinite(Number(text.toString('latin1', at, numberEnd)))) break;
      found = { labelEnd: numberEnd, rangeStart: later };
    }
    for (later = at; at > start && isSeparator(text[at - 1]);) at--;
  }
  return found;
}

class ListParser {
  line = 1;
  /** The first line that has a label, and the first that has none. */
  private readonly firsts: { labelled?: number; bare?: string } = {};

  constructor(
    private readonly name: string,
    private readonly table: NameTable,
    private readonly fields: ListFields,
  ) {}

  parse(text: Buffer, start: number, end: number): void {
    if (end - start > MAX_LINE_BYTES) this.fail(`line ${this.line} is over ${MAX_LINE_BYTES} bytes long`);
    // Lists that were joined with `cat` have a mark at each seam.
    if (text[start] === BOM[0] && text.subarray(start, start + BOM.length).equals(BOM)) start += BOM.length;
    while (start < end && isBlank(text[start])) start++;
    while (end > start && isSeparator(text[end - 1])) end--;
    if (start >= end) return;

    if (this.fields.ranged && text[end - 1] === QUOTE) {
      const line = text.toString('latin1', start, end).replace(/(?<=[\s,;])"([\d.eE+-]+)"/g, '$1');
      [text, start, end] = [Buffer.from(line, 'latin1'), 0, line.length];
    }
    const found = this.fields.ranged ? findRange(text, start, end) : undefined;
    const range = found && text.toString('latin1', found.rangeStart, end);
    if (this.fields.ranged && (found ?? text[end - 3] === COLON))
      this.checkRange(text.toString('latin1', start, end), range);
    end = found?.labelEnd ?? end;
    let [nameEnd, label] = [end, 0];
    if (this.fields.labelled) {
      const quoted = text[end - 1] === QUOTE ? 1 : 0;
      let at = end - quoted;
      // pandas writes whole numbers so in a column of floats.
      if (text[at - 1] === ZERO && text[at - 2] === POINT) at -= 2;
      const labelEnd = at;
      for (let scale = 1, digit; at > start && (digit = digitOf(text[at - 1])) >= 0 && digit <= 9; at--, scale *= 10) {
        label += digit * scale;
      }
      const hasDigits = at < labelEnd;
      if (text[at - 1] === MINUS) label = -label;
      if (text[at - 1] === MINUS || text[at - 1] === PLUS) at--;
      if (quoted && text[at - 1] === QUOTE) at--;
      if (hasDigits && at > start && isSeparator(text[at - 1])) {
        for (nameEnd = at; nameEnd > start && isSeparator(text[nameEnd - 1]);) nameEnd--;
        if ((label | 0) !== label) this.fail(`the label on line ${this.line} does not fit int32`);
        this.firsts.labelled ??= this.line;
      } else {
        label = this.table.count;
        this.firsts.bare ??= `line ${this.line}, ${quote(text.toString('utf8', start, end))},`;
      }
      const { labelled, bare } = this.firsts;
      if (labelled && bare) this.fail(`${bare} does not end in a whole number as its label, as line ${labelled} does`);
    }
    const quoted = nameEnd - start > 1 && text[start] === QUOTE && text[nameEnd - 1] === QUOTE ? 1 : 0;
    if (nameEnd - start === 2 * quoted) this.fail(`line ${this.line} does not begin with a name`);
    if (range === undefined) return this.table.add(text, start + quoted, nameEnd - quoted, label);
    const joined = Buffer.concat([text.subarray(start + quoted, nameEnd - quoted), Buffer.from(`\0${range}`)]);
    this.table.add(joined, 0, joined.length, label);
  }

  /** Refuses what could be read in two ways. */
  private checkRange(line: string, range: string | undefined): void {
    const refuse = (why: string) => this.fail(`the range on line ${this.line}, ${quote(line)}, ${why}`);
    if (range === undefined)
      return /\d:\d\d$/.test(line) ? refuse('must be in seconds or frames, with no colon') : undefined;
    const [from = 0, to = 0] = range.split(/[\s,;]+/).map(Number);
    if (!Number.isFinite(from + to)) refuse('is not one or two numbers');
    const numbers = /([\s,;]+[\d.eE+-]+){2,3}$/.exec(line)?.[0] ?? '';
    const separators = new Set(numbers.match(/[\s,;]+/g)?.map((separator) => separator.trim()));
    if (separators.size > 1 || [...separators].some(({ length }) => length > 1)) {
      refuse('has an empty field or a decimal comma. Write 0 for a start that is left out, and 1.5 for 1,5');
    }
    if (to !== 0 && Math.sign(from) === Math.sign(to) && to < from) refuse('ends before it starts');
  }

  fail(why: string): never {
    throw fileError('corrupt_file', this.name, `is not a list of files: ${why}`);
  }
}

/** Adds a name from each line. If no line ends in a label, the labels count up from 0. */
export async function readList(file: DataFile, table: NameTable, fields: ListFields): Promise<void> {
  const parser = new ListParser(file.name, table, fields);
  let rest = Buffer.alloc(0);
  let previous = 0;
  for await (const chunk of chunksOf(file)) {
    let start = 0;
    for (let at = 0; at < chunk.length; previous = chunk[at++] ?? 0) {
      const byte = chunk[at];
      if (byte === 0) parser.fail(`line ${parser.line} is not text`);
      if (byte !== LF && byte !== CR) continue;
      if (rest.length === 0) parser.parse(chunk, start, at);
      else parser.parse(Buffer.concat([rest, chunk.subarray(0, at)]), 0, rest.length + at);
      if (rest.length > 0) rest = Buffer.alloc(0);
      if (byte === CR || previous !== CR) parser.line++;
      start = at + 1;
      if (table.full) await table.seal();
    }
    rest = Buffer.concat([rest, chunk.subarray(start)]);
    if (rest.length > MAX_LINE_BYTES) break;
  }
  parser.parse(rest, 0, rest.length);
}
