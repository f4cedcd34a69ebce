import { type DType, elementCount, type Tensor } from '../../../frames/tensor.js';
import { formatBytes, quote } from '../../../wording.js';
import { DataError, type DataErrorCode } from '../../errors.js';
import type { Block, ReaderMemory } from '../../memory.js';
import { type RowPart, valuesEnd } from './column-rows.js';
import type { Column } from './columns.js';
import { listShape } from './list-shape.js';
import { type Page, valueAt } from './page.js';
import { MIN_POOLED_BYTES } from './values.js';

const NOT_A_NUMBER: Partial<Record<DType, number[]>> = {
  float16: [0, 0x7e],
  float32: [0, 0, 0xc0, 0x7f],
  float64: [0, 0, 0, 0, 0, 0, 0xf8, 0x7f],
};

const emptyValue = ({ binary, dtype, width }: Column) =>
  Uint8Array.from(binary ? [] : (NOT_A_NUMBER[dtype] ?? Array<number>(width).fill(0)));

const rowError = (code: DataErrorCode, column: Column, what: string) =>
  new DataError(code, `Column ${quote(column.name)} ${what}.`);

const nullError = (column: Column) =>
  rowError('invalid_sample', column, 'has a null in this row. Set on_null to "empty" to read such rows');

/** Visits the innermost items of a list. `position` is that among the page's values, and -1 for a null. */
function forEachItem(parts: readonly RowPart[], column: Column, visit: (page: Page, position: number) => void): void {
  const { maxDefinition } = column;
  const itemDefinition = column.lists.at(-1) ?? 0;
  for (const { page, start, end, firstValue } of parts) {
    for (let entry = start, position = firstValue; entry < end; entry++) {
      const definition = page.definition?.[entry] ?? maxDefinition;
      if (definition >= itemDefinition) visit(page, definition === maxDefinition ? position++ : -1);
    }
  }
}

/** Writes the items of a list `width` bytes apart. */
function copyItems(parts: readonly RowPart[], column: Column, width: number, output: Uint8Array): void {
  const empty = emptyValue(column);
  let to = 0;
  output.fill(0);
  forEachItem(parts, column, (page, position) => {
    output.set(position < 0 ? empty : valueAt(page, position, column), to);
    to += width;
  });
}

const viewOf = ({ buffer, byteOffset, length }: Uint8Array) => new DataView(buffer, byteOffset, length);

/** The same for numbers without nulls, such as tokens, where a view of each would cost more than its copy. */
function copyNumbers(parts: readonly RowPart[], column: Column, output: Uint8Array): void {
  const { stride, width } = column;
  const target = viewOf(output);
  let to = 0;
  for (const part of parts) {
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

function longestItem(parts: readonly RowPart[], column: Column): number {
  let longest = column.stride;
  forEachItem(parts, column, (page, position) => {
    if (position >= 0) longest = Math.max(longest, valueAt(page, position, column).length);
  });
  return longest;
}

/** Makes a column's part of a row a tensor, and adds the memory that it lies in to `blocks`, retained. */
export class RowTensors {
  constructor(
    private readonly memory: ReaderMemory,
    private readonly nullIsEmpty: boolean,
  ) {}

  single({ page, start, firstValue }: RowPart, column: Column, blocks: Block[]): Tensor | DataError {
    const isNull = page.definition !== undefined && page.definition[start] !== column.maxDefinition;
    if (isNull && !this.nullIsEmpty) return nullError(column);
    if (!isNull) blocks.push(page.values.block.retain());
    const data = isNull ? emptyValue(column) : valueAt(page, firstValue, column);
    return { dtype: column.dtype, shape: column.binary ? [data.length] : [], data };
  }

  async list(parts: readonly RowPart[], column: Column, blocks: Block[]): Promise<Tensor | DataError> {
    const { dtype, binary, stride } = column;
    const { shape: extents, hasNull } = listShape(parts, column);
    if (hasNull && !this.nullIsEmpty) return nullError(column);
    if (!extents) return rowError('invalid_sample', column, 'has nested lists of different lengths in this row');
    const width = binary ? longestItem(parts, column) : column.width;
    const shape = binary ? [...extents, width] : extents;
    const length = elementCount(extents) * width;

    const [{ page, firstValue }] = parts as [RowPart];
    if (parts.length === 1 && !hasNull && !page.indices && stride > 0 && width === stride) {
      blocks.push(page.values.block.retain());
      return { dtype, shape, data: page.values.bytes.subarray(firstValue * stride, firstValue * stride + length) };
    }
    if (length > this.memory.maxBlockBytes) {
      return rowError('too_large', column, `takes ${formatBytes(length)} in this row, ${this.memory.overLimit}`);
    }
    const block = length < MIN_POOLED_BYTES ? undefined : await this.memory.allocate(length, 'page');
    if (block) blocks.push(block);
    const data = block?.bytes ?? new Uint8Array(length);
    if (binary || hasNull) copyItems(parts, column, width, data);
    else copyNumbers(parts, column, data);
    return { dtype, shape, data };
  }
}
