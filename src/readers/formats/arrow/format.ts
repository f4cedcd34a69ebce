import { DataError } from '../../errors.js';
import type { ReaderMemory } from '../../memory.js';
import type { DataFile } from '../../storage/files.js';
import { ColumnRefusal } from '../columns/column.js';
import { RowTensors } from '../columns/row-tensors.js';
import { type Cursor, type CursorOptions, findRow, RecentFiles, type ShardEntry, type ShardFormat } from '../format.js';
import { type Column, findColumn } from './arrays.js';
import { type Layout, type Part, readLayout } from './layout.js';
import { Dictionaries, PartRows, type Table } from './part-rows.js';

/** Enough to hide a remote store's latency. */
const MAX_OPEN_PARTS = 8;
/** One slice is in use and one is on its way, and each may be twice its share. */
const SLICES_IN_READ_AHEAD = 4;
const MOST_SLICE_BYTES = 8 * 2 ** 20;

class ArrowCursor implements Cursor {
  readonly offset = 0;
  private readonly table: Table;
  private readonly tensors: RowTensors;
  private readonly readAheadBytes: number;
  /** In the order to read them. */
  private readonly parts: Part[];
  private readonly damage: DataError | undefined;
  private partIndex: number;
  /** Within the current part, or past the last one. */
  private row: number;
  /** The current part and those being read ahead. Nothing is read before a row is wanted. */
  private readonly open: PartRows[] = [];

  constructor(file: DataFile, layout: Layout, columns: Column[], options: CursorOptions, nullIsEmpty: boolean) {
    const { memory, readAheadBytes } = options;
    const dictionaries = new Dictionaries(file, memory, layout.dictionaries);
    const sliceBytes = Math.min(readAheadBytes / SLICES_IN_READ_AHEAD, MOST_SLICE_BYTES);
    this.table = { file, memory, columns, nodes: layout.schema.nodes, dictionaries, sliceBytes };
    this.tensors = new RowTensors(memory, nullIsEmpty);
    this.readAheadBytes = readAheadBytes;
    this.damage = layout.damage;
    this.parts = options.orderParts(layout.parts.length).map((index) => layout.parts[index]!);
    [this.partIndex, this.row] = findRow(this.parts, options.ordinal);
  }

  get heldBytes(): number {
    return this.open.reduce((sum, { holdings }) => sum + holdings.bytes, this.table.dictionaries.heldBytes);
  }

  async next(): Promise<ShardEntry | undefined> {
    const part = this.currentPart();
    if (!part) return undefined;
    const { row } = this;
    const rows = this.open[0] ?? this.openPart(part, row);
    if (!rows.has(row)) {
      await this.table.dictionaries.keepOnly(this.open.flatMap(({ dictionarySpans }) => dictionarySpans.flat()));
      await rows.load(row);
      this.openPartsAhead(rows.holdings.bytes);
    }
    let entry: ShardEntry;
    try {
      const cells = rows.cellsOf(row);
      entry =
        cells instanceof DataError
          ? { name: String(part.firstRow + row), error: cells }
          : await this.tensors.entry(part.firstRow + row, this.table.columns, cells);
    } catch (error) {
      throw rows.blame(error);
    }
    if (++this.row === part.rows) await this.leavePart();
    return entry;
  }

  async skip(): Promise<boolean> {
    const part = this.currentPart();
    if (part && ++this.row === part.rows) await this.leavePart();
    return part !== undefined;
  }

  async close(): Promise<void> {
    await Promise.all(this.open.splice(0).map((rows) => rows.close()));
    await this.table.dictionaries.keepOnly([]);
  }

  /** Damage counts as one sample, after all the rows. */
  private currentPart(): Part | undefined {
    const part = this.parts[this.partIndex];
    if (!part && this.damage && this.row === 0) throw this.damage;
    return part;
  }

  private openPart(part: Part, firstWanted: number): PartRows {
    const rows = new PartRows(this.table, part, firstWanted);
    this.open.push(rows);
    return rows;
  }

  private async leavePart(): Promise<void> {
    await this.open.shift()?.close();
    this.partIndex++;
    this.row = 0;
  }

  /** A part begins early only if it fits whole. What the current one holds shows how far compressed ones unpack. */
  private openPartsAhead(currentBytes: number): void {
    let room = this.readAheadBytes;
    for (const [index, part] of this.parts.slice(this.partIndex, this.partIndex + MAX_OPEN_PARTS).entries()) {
      room -= Math.max(part.end - part.offset, currentBytes);
      if (room < 0) return;
      if (index >= this.open.length) this.openPart(part, 0);
    }
  }
}

/** A file is often counted just before it is opened, and a mix opens each of its files many times. */
const LAYOUTS_TO_REMEMBER = 16;

/** A file without rows has no columns to object to: writers give it whatever schema they can guess. */
export function arrowFormat(names: readonly string[], nullIsEmpty: boolean): ShardFormat {
  const recent = new RecentFiles<Layout>(LAYOUTS_TO_REMEMBER);
  const layoutOf = async (file: DataFile, memory: ReaderMemory) =>
    recent.get(file) ?? recent.set(file, await readLayout(file, memory));

  function columnsOf({ schema, rows }: Layout): Column[] | ColumnRefusal {
    const found = rows === 0 ? [] : names.map((name) => findColumn(name, schema.leaves));
    return found.find((column) => column instanceof ColumnRefusal) ?? (found as Column[]);
  }

  return {
    async open(file, options) {
      const layout = await layoutOf(file, options.memory);
      const columns = columnsOf(layout);
      if (columns instanceof ColumnRefusal) throw columns.ofFile(file.name);
      return new ArrowCursor(file, layout, columns, options, nullIsEmpty);
    },

    async count(file, memory) {
      const { rows, damage } = await layoutOf(file, memory);
      return rows + Number(damage !== undefined);
    },

    async check(file, memory) {
      const columns = columnsOf(await layoutOf(file, memory));
      if (columns instanceof ColumnRefusal) throw columns.ofArgument(file.name);
    },
  };
}
