// Where a region of an array lies, and the stretches of its file that hold it.
import { elementCount } from '../../../frames/tensor.js';
import { argument, type ReaderArguments } from '../../arguments.js';
import { fileError } from '../../errors.js';

export const REGION_ARGUMENTS = Object.entries({
  start: 'The start of the region to read',
  end: 'The exclusive end of the region',
  shape: 'The size of the region',
}).flatMap(([part, doc]) => {
  const options = { list: true, perSample: true, ...(part === 'shape' && { minimum: 0 }) };
  return [
    argument(`roi_${part}`, 'int', `${doc}, on each axis.`, options),
    argument(`rel_roi_${part}`, 'float', `\`roi_${part}\` as a fraction of the array's size.`, options),
  ];
});

/** The first position on an axis, and the one after the last. */
export type Range = [first: number, end: number];

const FURTHEST = 2 ** 40;

export const extentsOf = (box: Range[]) => box.map(([first, end]) => end - first);

export const inside = (box: Range[], shape: number[]) =>
  box.map((range, axis) => range.map((position) => Math.min(Math.max(position, 0), shape[axis] ?? 0)) as Range);

/** With the roundings of `slice`. Only under the policy `pad` does it reach outside the array. */
export function regionOf(name: string, shape: number[], args: ReaderArguments): Range[] {
  const fault = (what: string) => fileError('invalid_sample', name, `has the shape [${shape.join(', ')}], ${what}`);
  const given = args.numbers('roi_axes');
  const axes = given.length > 0 ? given.map((axis) => (axis < 0 ? axis + shape.length : axis)) : [...shape.keys()];
  if (new Set(axes).size < axes.length || axes.some((axis) => !(axis in shape)))
    throw fault('so "roi_axes" names an axis that it lacks, or one twice');
  const valueOf = (argument: string, at: number) => {
    if (!args.has(argument)) return undefined;
    const values = args.numbers(argument);
    if (values.length !== 1 && values.length !== axes.length)
      throw fault(
        `so "${argument}" takes 1 number or ${axes.length}, not ${values.length}; name the axes in "roi_axes"`,
      );
    const value = values[at % values.length] as number;
    if (argument.startsWith('rel')) return Math.fround(value);
    if (!Number.isInteger(value)) throw fault(`and "${argument}" must be whole numbers, not ${value}`);
    return value;
  };

  const region = shape.map((extent): Range => [0, extent]);
  for (const [at, axis] of axes.entries()) {
    const extent = shape[axis] as number;
    const [start, end, length] = ['start', 'end', 'shape'].map((part) => {
      const share = valueOf(`rel_roi_${part}`, at);
      return { share, value: share === undefined ? valueOf(`roi_${part}`, at) : Math.fround(share * extent) };
    });
    const first = start?.value ?? 0;
    let last = end?.value ?? (length?.value === undefined ? extent : first + length.value);
    if (start?.share !== undefined && length?.share !== undefined && length.share >= 0)
      last = Math.max(first, (start.share + length.share) * extent);
    if (!(-FURTHEST <= first && first <= last && last <= FURTHEST))
      throw fault(
        `and its region runs from ${first} to ${last} on axis ${axis}, but must not end before it starts, nor reach past 2^40`,
      );
    region[axis] = [first, last].map((position) => Math.sign(position) * Math.round(Math.abs(position))) as Range;
  }

  const [policy = 'error', trimmed] = [args.text('out_of_bounds_policy'), inside(region, shape)];
  if (policy === 'error' && trimmed.join() !== region.join()) {
    const place = `[${extentsOf(region).join(', ')}] at [${region.map(([first]) => first).join(', ')}]`;
    throw fault(`and its region of ${place} reaches outside; set "out_of_bounds_policy" to "pad" or "trim_to_shape"`);
  }
  return policy === 'pad' ? region : trimmed;
}

/**
 * How to read a box of a row-major array: stretches of `length` elements at `offsets`, which together are the box
 * `held`. That is whole on the inner axes, wherever a cut would save fewer than `leastGap` elements a stretch.
 */
export function stretchesOf(shape: number[], box: Range[], leastGap: number) {
  const [extents, strides] = [extentsOf(box), shape.map((_, axis) => elementCount(shape.slice(axis + 1)))];
  if (extents.includes(0)) return { held: box, offsets: [], length: 0 };
  const gaps = shape.map((extent, axis) => (extent - (extents[axis] as number)) * (strides[axis] as number));
  const lastCut = Math.max(
    0,
    gaps.findLastIndex((gap) => gap >= leastGap),
  );
  let offsets = [0];
  for (const [axis, [first, end]] of box.slice(0, lastCut + 1).entries()) {
    const steps = Array.from(
      { length: axis < lastCut ? end - first : 1 },
      (_, at) => (first + at) * (strides[axis] as number),
    );
    offsets = offsets.flatMap((offset) => steps.map((step) => offset + step));
  }
  const held = box.map((range, axis): Range => (axis <= lastCut ? range : [0, shape[axis] as number]));
  return { held, offsets, length: elementCount(extentsOf(held).slice(lastCut)) };
}
