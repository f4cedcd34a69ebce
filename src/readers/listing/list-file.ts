// Reads a list a piece at a time. Its names keep their bytes, whatever the code page, until the table decodes them.
import { isUtf8 } from 'node:buffer';
import { decodeText, utf8Transcoder } from '../../base/text.js';
import { formatBytes, quote } from '../../errors/wording.js';
import type { ReaderArguments } from '../arguments.js';
import { fileError } from '../errors.js';
import type { DataFile } from '../storage/files.js';
import { nameOfBytes } from '../storage/names.js';
import { within } from '../storage/roots.js';
import type { Naming } from './file-list.js';
import { type Classes, Labels, LineFault, shown } from './labels.js';
import { type Layout, layoutOf } from './list-layout.js';
import type { ListEntry } from './list-lines.js';
import { cellOf, csvReader, recordOf } from './list-table.js';
import type { Lister } from './lister.js';
import { buildTable, NameTable } from './name-table.js';
import { type ListingReport, passOver } from './report.js';

const READ_BYTES = 2 ** 20;
/** Strings of this size die young. */
const PIECE_BYTES = 2 ** 16;
export const MAX_LINE_BYTES = 2 ** 20;
export const MAX_NAME_LENGTH = 8192;
const [LF, CR] = [0x0a, 0x0d];

/** Only what is not ASCII takes the slow way. */
const losslessText = (bytes: Buffer) =>
  isUtf8(bytes)
    ? bytes.toString()
    : bytes.toString('latin1').replace(/[\x80-\xff]+/g, (run) => nameOfBytes(Buffer.from(run, 'latin1')));

async function* piecesOf(file: DataFile): AsyncGenerator<Buffer> {
  let toUtf8: ReturnType<typeof utf8Transcoder> | undefined;
  for (let offset = 0; offset < file.size; offset += READ_BYTES) {
    const { bytes, block } = await file.read(offset, Math.min(READ_BYTES, file.size - offset), {
      purpose: 'list file',
    });
    try {
      toUtf8 ??= utf8Transcoder(bytes);
      for (let at = 0; at < bytes.length; at += PIECE_BYTES) {
        yield toUtf8(bytes.subarray(at, at + PIECE_BYTES), offset + at + PIECE_BYTES >= file.size);
      }
    } finally {
      block.release();
    }
  }
}

/** Some whole lines at a time, each ending in "\n". */
export async function* linesOf(file: DataFile): AsyncGenerator<string> {
  const textOf = (bytes: Buffer) => losslessText(bytes).replace(/\r\n?/g, '\n');
  let rest = Buffer.alloc(0);
  for await (const piece of piecesOf(file)) {
    if (piece.includes(0)) throw new LineFault('or one after it is not text. Save a spreadsheet as CSV');
    const bytes = Buffer.concat([rest, piece]);
    // A CR at the very end may be the first half of a CRLF. A short list comes whole, since its layout is told from the first lines.
    const end = bytes.length < PIECE_BYTES ? 0 : Math.max(bytes.lastIndexOf(LF), bytes.lastIndexOf(CR, -2)) + 1;
    if (end > 0) yield textOf(bytes.subarray(0, end));
    rest = bytes.subarray(end);
    if (rest.length > MAX_LINE_BYTES) throw new LineFault(`is over ${formatBytes(MAX_LINE_BYTES)} long`);
  }
  if (rest.length > 0) yield textOf(rest).replace(/\n?$/, '\n');
}

export interface ListOptions {
  args: ReaderArguments;
  naming: Naming;
  /** What the names are relative to. */
  folder: string;
  classes: Classes | undefined;
  report: ListingReport;
  /** For a metadata file that nobody named: it is read only if it has names and labels under their usual headers. */
  onlyIfLabelled?: boolean;
}

class ListReader {
  /** The number of the line that is being read. */
  line = 1;
  readonly labels: Labels;
  private linesGiven = 0;
  private charactersInRow = 0;
  /** Entries that wait for the table, which cannot be sealed from within a parser's callback. */
  private readonly waiting: { name: string; label: number; range: string | undefined }[] = [];
  private count = 0;
  /** The first line that has a label, and the first that has none. */
  private readonly firsts: { labelled?: number; bare?: string } = {};
  private readonly readLines: (lines: string) => void;

  constructor(
    private readonly layout: Layout,
    private readonly options: ListOptions,
  ) {
    this.labels = new Labels(options.classes);
    this.line += this.linesGiven = layout.skipped;
    this.readLines = this.readerOf(layout);
  }

  async read(lines: string, table: NameTable): Promise<void> {
    this.readLines(lines);
    for (const { name, label, range } of this.waiting.splice(0)) {
      table.add(name, label, range);
      if (table.full) await table.seal();
    }
  }

  end(): void {
    if (this.layout.kind === 'csv' && this.line <= this.linesGiven) throw this.openQuote();
  }

  private readerOf(layout: Layout): (lines: string) => void {
    if (layout.kind === 'csv') return this.csvReaderOf(layout);
    const entryOf = (line: string) => {
      if (layout.kind === 'lines') return layout.parse(line, this.options.naming);
      const record = line.trim() === '' ? {} : recordOf(line);
      const entry = layout.columns.entryOf(layout.keys.map((key) => cellOf(record[key])));
      return entry ?? (Object.keys(record).length > 0 ? { name: '' } : undefined);
    };
    return (lines) => {
      for (let start = 0, end; (end = lines.indexOf('\n', start)) >= 0; start = end + 1, this.line++) {
        this.add(entryOf(lines.slice(start, end)));
      }
    };
  }

  private csvReaderOf({ delimiter, columns }: Layout & { kind: 'csv' }): (lines: string) => void {
    const countLines = (text: string) => {
      let count = 0;
      for (let at = -1; (at = text.indexOf('\n', at + 1)) >= 0;) count++;
      return count;
    };
    const read = csvReader(delimiter, (cells) => {
      const entry = columns.entryOf(cells);
      if (entry?.name.includes('\n') || entry?.label?.includes('\n')) throw this.openQuote();
      this.add(entry);
      this.line += cells.reduce((lines, cell) => lines + countLines(cell), 1);
      this.charactersInRow = 0;
    });
    return (lines) => {
      this.linesGiven += countLines(lines);
      this.charactersInRow += lines.length;
      read(lines);
      if (this.charactersInRow > MAX_LINE_BYTES) throw this.openQuote();
    };
  }

  private openQuote(): LineFault {
    return new LineFault('or one before it opens a quote that is not closed at the end of its cell');
  }

  private add(entry: ListEntry | undefined): void {
    if (!entry) return;
    const { name, range } = entry;
    const { firsts } = this;
    if (name === '') throw new LineFault('has no name');
    if (name.length > MAX_NAME_LENGTH) throw new LineFault(`has a name of over ${MAX_NAME_LENGTH} characters`);
    let label = 0;
    if (this.options.naming.labelled) {
      label = entry.label === undefined ? this.count : this.labels.numberOf(entry.label);
      if (entry.label === undefined) firsts.bare ??= `line ${this.line}, ${quote(shown(name))},`;
      else firsts.labelled ??= this.line;
      if (firsts.labelled && firsts.bare) {
        throw new LineFault(
          `shows that only some lines have labels: ${firsts.bare} does not end in a whole number or a label like that of line ${firsts.labelled}`,
        );
      }
    }
    this.waiting.push({ name, label, range });
    this.count++;
  }
}

/** The names of a list, or none for one that `onlyIfLabelled` rules out. If no line has a label, they count from 0. */
export async function readList(name: string, options: ListOptions, lister: Lister): Promise<NameTable> {
  const { args, naming, folder, report, onlyIfLabelled = false } = options;
  const file = await lister.openList(name);
  const isFile = (listed: string) => lister.isFile(within(folder, shown(listed)));
  let reader: ListReader | undefined;
  const fill = async (table: NameTable) => {
    for await (let lines of linesOf(file)) {
      if (!reader) {
        const head = lines.replace(/^\ufeff/, '').split('\n');
        const layout = await layoutOf(head, { args, naming, isFile, guessesLabel: !onlyIfLabelled });
        const columns = layout.kind === 'lines' ? undefined : layout.columns;
        if (onlyIfLabelled && !columns?.isMetadata) return;
        for (const title of layout.titles)
          passOver(report, 'lines above the first entry of a list are titles', shown(title));
        for (const column of columns?.unused ?? []) passOver(report, 'columns of a list are not read', column);
        reader = new ListReader(layout, options);
        lines = head.slice(layout.skipped).join('\n');
      }
      await reader.read(lines, table);
    }
    reader?.end();
  };
  const table = await buildTable(new NameTable(lister.files.memory, decodeText), fill).catch((error: unknown) => {
    if (!(error instanceof LineFault)) throw error;
    const remedy = onlyIfLabelled ? '. To list the folder without its metadata, set "label_column" to ""' : '';
    const what = `is not a list of files: line ${reader?.line ?? 1} ${error.message}${remedy}`;
    throw fileError('corrupt_file', name, what);
  });
  const classes = reader?.labels.finish(table);
  if (classes) report.classes = classes;
  return table;
}
