// Tells from the first lines of a list what kind it is, and where its entries begin.
import { isNumber, LineFault } from './labels.js';
import { parseNumbered, parseWorded } from './list-lines.js';
import { cellOf, type ColumnRules, Columns, isFileName, isHeader, recordOf, rowsOf } from './list-table.js';
import { hasExtension } from './patterns.js';

const MAX_TITLE_LINES = 32;
const SAMPLE_ROWS = 64;
/** So many names are looked for, to tell between two readings of a list. */
const NAMES_TO_TRY = 3;
const DELIMITERS = ['\t', ';', ',', '|'];
/** Excel's way of naming the delimiter. */
const SEP_LINE = /^"?sep=(.)"?[\s,;]*$/is;

const JSON_LINE = /^\s*(\{\s*("[^"]+"\s*:|$)|\[\s*(\{\s*"|"|$))/;

export type Layout = {
  /** How many lines come before the first entry. */
  skipped: number;
  /** Those of them that are neither blank nor the header. */
  titles: string[];
} & (
  | { kind: 'lines'; parse: typeof parseNumbered }
  | { kind: 'csv'; delimiter: string; columns: Columns }
  | { kind: 'json'; keys: string[]; columns: Columns }
);

const isBlank = (line: string) => /^[\s,;|"]*$/.test(line);
const isComment = (line: string) => line.startsWith('#');
const cellsOf = (line: string, delimiter: string) => (rowsOf([line], delimiter)[0] ?? []).map((cell) => cell.trim());
const namesFile = (line: string) => !isComment(line) && line.split(/[\s,;|"]+/).some(isFileName);

/** A fault of a line is left for the reading itself, which knows the line's number. */
function unlessFaulty<T>(parse: () => T): T | undefined {
  try {
    return parse();
  } catch (error) {
    if (error instanceof LineFault) return undefined;
    throw error;
  }
}

async function jsonLayout(lines: string[], rules: ColumnRules): Promise<Layout> {
  const records = lines.slice(0, SAMPLE_ROWS).flatMap((line) => unlessFaulty(() => [recordOf(line)]) ?? []);
  const keys = [...new Set(records.flatMap(Object.keys))];
  const rows = records.map((record) => keys.map((key) => cellOf(record[key])));
  return { kind: 'json', keys, columns: await Columns.of({ header: keys, rows }, rules), skipped: 0, titles: [] };
}

class Head {
  private readonly delimiters: string[];

  constructor(
    private readonly lines: string[],
    private readonly rules: ColumnRules,
  ) {
    const named = lines.slice(0, MAX_TITLE_LINES).map((line) => SEP_LINE.exec(line)?.[1]);
    const [delimiter] = named.filter((each) => each !== undefined);
    this.delimiters = delimiter === undefined ? DELIMITERS : [delimiter];
  }

  async layout(): Promise<Layout> {
    const skipped = await this.countPreamble();
    const preamble = this.lines.slice(0, skipped).filter((line) => !isBlank(line) && !SEP_LINE.test(line));
    const sample = this.lines.slice(skipped, skipped + SAMPLE_ROWS).filter((line) => !isBlank(line));
    const last = preamble.at(-1) ?? '';
    const headed = this.headerIn(last, sample);
    const titles = headed || this.isHeaderLine(last) ? preamble.slice(0, -1) : preamble;
    const delimiter = headed?.delimiter ?? (await this.delimiterWithoutHeader(sample));
    if (delimiter === undefined) {
      const hasWords = await this.hasWords(sample);
      if (hasWords && titles.length === preamble.length) this.checkWordsAreClasses(sample[0] ?? '');
      return { kind: 'lines', parse: hasWords ? parseWorded : parseNumbered, skipped, titles };
    }
    const columns = await Columns.of({ header: headed?.header, rows: rowsOf(sample, delimiter) }, this.rules);
    return { kind: 'csv', delimiter, columns, skipped, titles };
  }

  /** The entries begin after a header, or else with the first name that has an extension, or that exists. */
  private async countPreamble(): Promise<number> {
    const top = this.lines.slice(0, MAX_TITLE_LINES);
    // A sentence above a header may mention a file.
    const isTitle = (index: number) => top.slice(index + 1, index + 4).some((line) => this.isHeaderLine(line));
    const isEntry = (line: string, index: number) =>
      namesFile(line) && !(index < 3 && /\S \S+ \S/.test(line) && isTitle(index));
    const firstFile = top.findIndex(isEntry);
    const before = firstFile < 0 ? top : top.slice(0, firstFile);
    // Among names without extensions, a later line with a header's words is an entry.
    const first = firstFile < 0 ? top.findIndex((line) => this.isHeaderLine(line)) : -1;
    const header = first >= 0 ? first : before.findLastIndex((line) => this.isHeaderLine(line) || SEP_LINE.test(line));
    const isLastHeader = header >= 0 && (firstFile < 0 || !SEP_LINE.test(top[header] ?? ''));
    const count = isLastHeader ? header + 1 : Math.max(0, firstFile);
    for (const [index, line] of top.slice(0, count).entries()) if (await this.isPlainEntry(line)) return index;
    return count;
  }

  /** Whether it has a header's usual words. With spaces alone between them, more than half must be such. */
  private isHeaderLine(line: string): boolean {
    const words = line.trim().split(/\s+/);
    if (this.delimiters.some((delimiter) => isHeader(cellsOf(line, delimiter)))) return true;
    return isHeader(words) && words.filter((word) => isHeader([word])).length > words.length / 2;
  }

  /** The line as the header of the sample, if a delimiter parts both alike. */
  private headerIn(line: string, sample: string[]): { header: string[]; delimiter: string } | undefined {
    for (const delimiter of [...this.delimiters, ' ']) {
      const header = cellsOf(line.replace(/^#+ */, ''), delimiter);
      const [width, filled] = [this.widthOf(sample, delimiter), header.filter((cell) => cell !== '').length];
      const hasCells = width > 1 || this.plainNameOf(sample[0] ?? '') === cellsOf(sample[0] ?? '', delimiter)[0];
      const fits = isHeader(header) ? header.length > 1 && hasCells : filled > 1 && width === header.length;
      // Lines of a name and a label need no columns, and their names may hold spaces.
      const needsColumns = isHeader(header) && width === header.length && (width > 2 || this.endsWithName(sample));
      if (delimiter === ' ' ? needsColumns : fits) return { header, delimiter };
    }
    return undefined;
  }

  /** A list that reads as DALI's does is one. Otherwise it is a table if its lines have the same columns. */
  private async delimiterWithoutHeader(sample: string[]): Promise<string | undefined> {
    const { args } = this.rules;
    const namesColumns = args.has('name_column') || args.has('label_column');
    const plainName = this.plainNameOf(sample[0] ?? '');
    if (!namesColumns && (plainName === undefined || (await this.isPlainList(sample)))) return undefined;
    for (const delimiter of [...this.delimiters, ' ']) {
      if (this.widthOf(sample, delimiter) < 2) continue;
      if (namesColumns) return delimiter;
      const cells = cellsOf(sample[0] ?? '', delimiter);
      const files = cells.filter(hasExtension);
      if (cells[0] === plainName) return undefined;
      if (delimiter !== ' ' && files.length > 0) return delimiter;
      if (delimiter === ' ' && files.length === 1 && files[0] === cells[0]) return undefined;
      if (await this.rules.isFile(files[0] ?? cells[0] ?? '')) return delimiter;
    }
    return undefined;
  }

  private async hasWords(sample: string[]): Promise<boolean> {
    const { args, naming } = this.rules;
    if (args.has('classes') || args.has('classes_from')) return true;
    const name = unlessFaulty(() => parseWorded(sample[0] ?? '', naming))?.name;
    const plainName = this.plainNameOf(sample[0] ?? '');
    if (name === undefined || name === plainName || (await this.isPlainList(sample))) return false;
    return !hasExtension(plainName ?? '') || this.rules.isFile(name);
  }

  /** Without a header, a name and words after a space are also how captions and transcripts are listed. */
  private checkWordsAreClasses(line: string): void {
    const { args, naming } = this.rules;
    const isClear = /[\t,;]/.test(line) || isNumber(line.trim().split(' ').at(-1) ?? '');
    if (isClear || !naming.labelled || args.has('classes') || args.has('classes_from')) return;
    throw new LineFault(
      'or the first entry after it has words in place of a number, which may be a class or a caption. ' +
        'For classes, begin the list with the line "file label", or set "classes"',
    );
  }

  /** The number of cells that most rows have. */
  private widthOf(sample: string[], delimiter: string): number {
    const widths = rowsOf(sample, delimiter).map(({ length }) => length);
    return widths.sort((a, b) => a - b)[widths.length >> 1] ?? 0;
  }

  /** Whether all lines are two words, of which the second is a file's name. */
  private endsWithName(sample: string[]): boolean {
    return rowsOf(sample, ' ').every((cells) => cells.length === 2 && hasExtension(cells[1] ?? ''));
  }

  private plainNameOf(line: string): string | undefined {
    return unlessFaulty(() => parseNumbered(line, this.rules.naming))?.name;
  }

  private async isPlainEntry(line: string): Promise<boolean> {
    const name = this.plainNameOf(line);
    return name !== undefined && name !== '' && this.rules.isFile(name);
  }

  private async isPlainList(sample: string[]): Promise<boolean> {
    for (const line of sample.slice(0, NAMES_TO_TRY)) if (await this.isPlainEntry(line)) return true;
    return false;
  }
}

export function layoutOf(lines: string[], rules: ColumnRules): Promise<Layout> {
  const isJson = lines
    .filter((line) => !isBlank(line))
    .slice(0, 2)
    .some((line) => JSON_LINE.test(line));
  return isJson ? jsonLayout(lines, rules) : new Head(lines, rules).layout();
}
