import { type DType, elementCount, type Tensor } from '../../../frames/tensor.js';
import { formatBytes, quote } from '../../../wording.js';
import { DataError, type DataErrorCode } from '../../errors.js';
import type { Block, ReaderMemory } from '../../memory.js';
import type { RowPart } from './column-rows.js';
import type { Column } from './columns.js';
import { listShape } from './list-shape.js';
import { type Page, valueAt } from './page.js';

/** A list that has to be put together takes pool memory from this size. */
const MIN_POOLED_BYTES = 1024;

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
  const { binary, stride } = column;
  const empty = emptyValue(column);
  let to = 0;
  output.fill(0);
  forEachItem(parts, column, (page, position) => {
    if (position < 0) output.set(empty, to);
    else if (binary) output.set(valueAt(page, position, column), to);
    else {
      // A view for each number would cost more than the copy.
      const { bytes } = page.values;
      const from = (page.indices ? page.indices[position]! : position) * stride;
      for (let byte = 0; byte < width; byte++) output[to + byte] = bytes[from + byte]!;
    }
    to += width;
  });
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
      const limit = `${formatBytes(this.memory.maxBlockBytes)}, half of HEADRACE_HOST_MEMORY_LIMIT`;
      return rowError('too_large', column, `takes ${formatBytes(length)} in this row, over the limit of ${limit}`);
    }
    const block = length < MIN_POOLED_BYTES ? undefined : await this.memory.allocate(length, 'page');
    if (block) blocks.push(block);
    const data = block?.bytes ?? new Uint8Array(length);
    copyItems(parts, column, width, data);
    return { dtype, shape, data };
  }
}
