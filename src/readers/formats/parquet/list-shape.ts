import { elementCount } from '../../../frames/tensor.js';
import type { RowPart } from './column-rows.js';
import type { Column } from './columns.js';

export interface ListShape {
  /** Undefined where lists of one depth differ in length. A null list counts as an empty one. */
  shape: number[] | undefined;
  hasNull: boolean;
}

/** Works out the extents of a row's nested lists from its levels. */
export function listShape(parts: readonly RowPart[], { lists, maxDefinition }: Column): ListShape {
  if (lists.length === 1 && parts.every(({ page }) => !page.definition)) {
    return { shape: [parts.reduce((sum, { start, end }) => sum + end - start, 0)], hasNull: false };
  }
  const extents = lists.map(() => -1);
  const lengths = lists.map(() => 0);
  let [open, items, hasNull, ragged] = [0, 0, false, false];

  function closeDownTo(depth: number): void {
    for (; open > depth; open--) {
      if (extents[open - 1] === -1) extents[open - 1] = lengths[open - 1]!;
      else if (extents[open - 1] !== lengths[open - 1]) ragged = true;
      lengths[open - 1] = 0;
    }
  }

  for (const { page, start, end } of parts) {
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
      if (definition < (depth === lists.length ? maxDefinition : lists[depth]! - 1)) hasNull = true;
    }
  }
  closeDownTo(0);
  const shape = extents.map((extent) => Math.max(extent, 0));
  return { shape: ragged || elementCount(shape) !== items ? undefined : shape, hasNull };
}
