import { allOrUndo } from '../../../base/promises.js';
import { quote } from '../../../errors/wording.js';
import { elementCount } from '../../../frames/tensor.js';
import type { DataFile } from '../../storage/files.js';
import { corruptAt } from '../columns/column.js';
import { Holdings, type SizeLimit } from '../columns/holdings.js';
import { type Cell, type ListRow, RowTensors, viewOf } from '../columns/row-tensors.js';
import { type Cursor, type CursorOptions, findRow, type ShardEntry, type ShardFormat } from '../format.js';
import { ChunkPages } from './chunk-pages.js';
import { readFooter, type RowGroup } from './footer.js';
import { countLevel, type Page, valueAt } from './page.js';
import type { Column } from './schema.js';

/** The entries of one page that belong to a row. */
interface RowPart {
  page: Page;
  start: number;
  end: number;
  /** The position of its first value among those of the page that are not null. */
  firstValue: number;
}

/** The position that follows the part's last value. */
function valuesEnd({ page, start, end, firstValue }: RowPart, { maxDefinition }: Column): number {
  return firstValue + (page.definition ? countLevel(page.definition, maxDefinition, start, end) : end - start);
}

/** Cuts a chunk's pages into rows. */
class ColumnRows {
  readonly column: Column;
  /** The current row, once `isReady` or `load` has said that it is whole. A list may span pages. */
  parts: RowPart[] = [];
  private atEnd = false;
  /** A page that was taken to see whether the row goes on, which it did not. */
  private following: Page | undefined;

  constructor(
    readonly pages: ChunkPages,
    private readonly holdings: Holdings,
  ) {
    this.column = pages.chunk.column;
  }

  get isReady(): boolean {
    const last = this.parts[this.parts.length - 1];
    if (!last) return false;
    return !last.page.repetition || last.end < last.page.count || this.atEnd || this.following !== undefined;
  }

  async load(): Promise<void> {
    for (;;) {
      while (!this.isReady) await this.takePage();
      if (this.pages.rowsToSkip === 0) return;
      this.pages.rowsToSkip--;
      this.advance();
    }
  }

  /** Leaves the current row, and frees the pages that end with it. */
  advance(): void {
    const { parts, following } = this;
    const only = parts[0];
    // Most rows are one value, and new objects for each would cost as much as reading it.
    if (only && !only.page.repetition && only.end < only.page.count) {
      if ((only.page.definition?.[only.start] ?? this.column.maxDefinition) === this.column.maxDefinition)
        only.firstValue++;
      only.start = only.end++;
      return;
    }
    this.parts = [];
    this.following = undefined;
    for (const part of parts) {
      if (part.end === part.page.count) this.holdings.release(part.page.blocks);
      else this.addPart(part.page, part.end, valuesEnd(part, this.column));
    }
    if (following) this.addPart(following, 0, 0);
  }

  /** For after the row group's last row. */
  ensureEnded(): void {
    if (this.parts[0]) throw this.damaged(this.parts[0].page.offset, 'has more rows than its row group');
  }

  private addPart(page: Page, start: number, firstValue: number): void {
    const nextRow = page.repetition ? page.repetition.indexOf(0, start + 1) : start + 1;
    this.parts.push({ page, start, end: nextRow < 0 ? page.count : nextRow, firstValue });
  }

  private async takePage(): Promise<void> {
    const page = await this.pages.take();
    const inRow = this.parts.length > 0;
    if (!page) {
      if (!inRow) throw this.damaged(this.pages.chunk.end, 'has fewer rows than its row group');
      this.atEnd = true;
      return;
    }
    const continues = Boolean(page.repetition?.[0]);
    if (continues && !inRow) throw this.damaged(page.offset, 'begins in the middle of a row');
    if (inRow && !continues) this.following = page;
    else this.addPart(page, 0, 0);
  }

  private damaged(offset: number, what: string) {
    return corruptAt(this.holdings.file.name, offset, `column ${quote(this.column.name)} ${what}`);
  }
}

/** Reads a row of lists from its levels. */
class ParquetListRow implements ListRow {
  extents: number[] | undefined;
  hasNull = false;

  constructor(
    private readonly parts: readonly RowPart[],
    private readonly column: Column,
  ) {
    const isPlain = column.lists.length === 1 && parts.every(({ page }) => !page.definition);
    this.extents = isPlain ? [parts.reduce((sum, { start, end }) => sum + end - start, 0)] : this.measure();
  }

  get packed() {
    const { stride, width } = this.column;
    const [{ page, firstValue }] = this.parts as [RowPart];
    if (this.parts.length > 1 || page.indices || stride === 0 || width !== stride) return undefined;
    return { bytes: page.values.bytes.subarray(firstValue * stride), block: page.values.block };
  }

  forEachItem(visit: (item: Uint8Array | undefined) => void): void {
    const { column } = this;
    const { maxDefinition } = column;
    const itemDefinition = column.lists.at(-1) ?? 0;
    for (const { page, start, end, firstValue } of this.parts) {
      for (let entry = start, position = firstValue; entry < end; entry++) {
        const definition = page.definition?.[entry] ?? maxDefinition;
        if (definition === maxDefinition) visit(valueAt(page, position++, column));
        else if (definition >= itemDefinition) visit(undefined);
      }
    }
  }

  /** For tokens and the like, where a view of each would cost more than its copy. */
  copyNumbers(output: Uint8Array): void {
    const { column } = this;
    const { stride, width } = column;
    const target = viewOf(output);
    let to = 0;
    for (const part of this.parts) {
      const { indices, values } = part.page;
      const source = viewOf(values.bytes);
      for (let position = part.firstValue, end = valuesEnd(part, column); position < end; position++, to += width) {
        const from = (indices ? indices[position]! : position) * stride;
        if (width === 1) target.setUint8(to, source.getUint8(from));
        else if (width === 2) target.setUint16(to, source.getUint16(from, true), true);
        else target.setInt32(to, source.getInt32(from, true), true);
        if (width === 8) target.setInt32(to + 4, source.getInt32(from + 4, true), true);
      }
    }
  }

  private measure(): number[] | undefined {
    const { lists, maxDefinition } = this.column;
    const extents = lists.map(() => -1);
    const lengths = lists.map(() => 0);
    let [open, items, ragged] = [0, 0, false];

    function closeDownTo(depth: number): void {
      for (; open > depth; open--) {
        if (extents[open - 1] === -1) extents[open - 1] = lengths[open - 1]!;
        else if (extents[open - 1] !== lengths[open - 1]) ragged = true;
        lengths[open - 1] = 0;
      }
    }

    for (const { page, start, end } of this.parts) {
      for (let entry = start; entry < end; entry++) {
        const repetition = page.repetition?.[entry] ?? 0;
        const definition = page.definition?.[entry] ?? maxDefinition;
        closeDownTo(repetition);
        // The entry adds an item to the list that it repeats, and begins each list inside that item.
        let depth = Math.max(repetition - 1, 0);
        for (; depth < lists.length && definition >= lists[depth]!; depth++) lengths[depth]!++;
        open = Math.min(depth + 1, lists.length);
        if (depth === lists.length) items++;
        // One level short of having an item is an empty list.
        if (definition < (depth === lists.length ? maxDefinition : lists[depth]! - 1)) this.hasNull = true;
      }
    }
    closeDownTo(0);
    return ragged || elementCount(extents.map((extent) => Math.max(extent, 0))) !== items ? undefined : extents;
  }
}

function cellOf(parts: readonly RowPart[], column: Column): Cell {
  if (column.lists.length > 0) return new ParquetListRow(parts, column);
  const { page, start, firstValue } = parts[0]!;
  if (page.definition && page.definition[start] !== column.maxDefinition) return undefined;
  return { bytes: valueAt(page, firstValue, column), block: page.values.block };
}

/** Reading this many groups at once is enough to hide a remote store's latency. */
const MAX_OPEN_GROUPS = 8;
const PAGE_LIMIT: SizeLimit = {
  subject: 'page',
  remedy: 'with smaller pages (in PyArrow, a smaller write_batch_size or row_group_size)',
};

const sizeOf = ({ chunks }: RowGroup) => chunks.reduce((sum, chunk) => sum + chunk.uncompressedBytes, 0);

class ParquetCursor implements Cursor {
  readonly offset = 0;
  private readonly holdings: Holdings;
  private readonly tensors: RowTensors;
  private readonly readAheadBytes: number;
  /** The groups that have rows, in the order to read them. */
  private readonly groups: RowGroup[];
  private groupIndex: number;
  /** The next row's number within the current group. */
  private row: number;
  /** The columns of the current group and of those being read ahead. Nothing is read before a row is wanted. */
  private readonly open: ColumnRows[][] = [];

  constructor(file: DataFile, groups: RowGroup[], options: CursorOptions, nullIsEmpty: boolean) {
    this.holdings = new Holdings(file, options.memory, PAGE_LIMIT);
    this.tensors = new RowTensors(options.memory, nullIsEmpty);
    this.readAheadBytes = options.readAheadBytes;
    this.groups = options
      .orderParts(groups.length)
      .flatMap((index) => groups[index] ?? [])
      .filter(({ rows }) => rows > 0);
    [this.groupIndex, this.row] = findRow(this.groups, options.ordinal);
  }

  get heldBytes(): number {
    return this.holdings.bytes;
  }

  async next(): Promise<ShardEntry | undefined> {
    const group = this.groups[this.groupIndex];
    if (!group) return undefined;
    const columns = this.open[0] ?? this.openGroup(group, this.row);
    if (!columns.every(({ isReady }) => isReady)) await this.load(columns);

    const entry = await this.tensors.entry(
      group.firstRow + this.row,
      columns.map(({ column }) => column),
      columns.map(({ parts, column }) => cellOf(parts, column)),
    );
    try {
      this.advance(group, columns);
    } catch (failure) {
      if ('blocks' in entry) for (const block of entry.blocks) block.release();
      throw failure;
    }
    return entry;
  }

  async skip(): Promise<boolean> {
    const group = this.groups[this.groupIndex];
    if (!group) return false;
    const columns = this.open[0] ?? [];
    if (!columns.every(({ isReady }) => isReady)) await this.load(columns);
    this.advance(group, columns);
    return true;
  }

  async close(): Promise<void> {
    await Promise.all(this.open.flat().map(({ pages }) => pages.stop()));
    this.holdings.releaseAll();
  }

  private async load(columns: ColumnRows[]): Promise<void> {
    // All at once, since a page that is too large to read ahead is read only when it is asked for.
    await allOrUndo(columns.map((column) => column.load()));
    this.openGroupsAhead();
  }

  private advance(group: RowGroup, columns: ColumnRows[]): void {
    for (const column of columns) column.advance();
    if (++this.row < group.rows) return;
    for (const column of columns) column.ensureEnded();
    this.open.shift();
    this.groupIndex++;
    this.row = 0;
  }

  /** Each column reads ahead in proportion to its size, so that they all get about as many rows ahead. */
  private openGroup(group: RowGroup, rowsToSkip: number): ColumnRows[] {
    const share = this.readAheadBytes / Math.max(1, sizeOf(group));
    const columns = group.chunks.map((chunk) => {
      const pages = new ChunkPages(chunk, this.holdings, chunk.uncompressedBytes * share, rowsToSkip);
      return new ColumnRows(pages, this.holdings);
    });
    this.open.push(columns);
    return columns;
  }

  /** A group begins early only if it fits whole, beside all that comes before it. */
  private openGroupsAhead(): void {
    let room = this.open.flat().reduce((rest, { pages }) => rest - pages.untakenBytes, this.readAheadBytes);
    for (const group of this.groups.slice(this.groupIndex + this.open.length, this.groupIndex + MAX_OPEN_GROUPS)) {
      room -= sizeOf(group);
      if (room < 0) return;
      this.openGroup(group, 0);
    }
  }
}

/** A file without rows has no columns to object to: writers give it whatever schema they can guess. */
export function parquetFormat(columns: readonly string[], nullIsEmpty: boolean): ShardFormat {
  return {
    async open(file, options) {
      const { rows, groups, refusal } = await readFooter(file, options.memory, columns);
      if (refusal && rows > 0) throw refusal.ofFile(file.name);
      return new ParquetCursor(file, groups, options, nullIsEmpty);
    },

    async count(file, memory) {
      return (await readFooter(file, memory, [])).rows;
    },

    async check(file, memory) {
      const { rows, refusal } = await readFooter(file, memory, columns);
      if (refusal && rows > 0) throw refusal.ofArgument(file.name);
    },
  };
}
