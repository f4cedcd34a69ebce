import { setImmediate } from 'node:timers/promises';
import { z } from 'zod';
import type { Addon } from '../addon/types.js';
import type { Call } from '../engine/call.js';
import { dtypeNames, elementCount, elementReader, type Tensor } from '../frames/tensor.js';
import { pictureOf, toPng } from '../http/answers/png.js';

const tensorSchema = z.object({
  dtype: z.enum(dtypeNames),
  shape: z.array(z.int()),
  layout: z.string(),
  range: z
    .object({
      min: z.number(),
      max: z.number(),
      estimated: z.boolean().describe('From 2^26 evenly spaced values, where there are more'),
    })
    .optional()
    .describe('Of the finite values, if there are any'),
  non_finite: z.int().describe('NaNs and infinities among the values that were looked at'),
  values: z
    .array(z.union([z.number(), z.string()]))
    .describe('The first 64, flat. What a JSON number cannot hold comes as text'),
  rows: z
    .array(z.array(z.number()))
    .optional()
    .describe(
      'Every finite row of a table that may be boxes or points: floats in 4 or 2 columns, and up to 4,096 rows',
    ),
  pictures: z
    .array(
      z.object({
        frame: z.int().optional().describe("Its place along a sequence's or volume's first axis"),
        png: z.string().describe('Base64. Types other than uint8 are stretched over the range'),
      }),
    )
    .describe('One for an image, and up to 8 for a sequence'),
});

const nodeSchema = z.object({
  id: z.string(),
  outputs: z.array(tensorSchema).describe('Empty if the node did not run'),
  error: z.object({ code: z.string(), detail: z.string() }).optional(),
  blocked_by: z.string().optional().describe('The earlier node whose failure kept this one from running'),
});

export const previewSchema = z
  .object({
    key: z.string().optional().describe("Where a reader's sample came from"),
    samples: z.int().optional().describe("The samples in the readers' epoch, if this one is the last"),
    nodes: z.array(nodeSchema).describe('Each comes after the nodes that it reads'),
  })
  .meta({ id: 'Preview' });

export type Preview = z.infer<typeof previewSchema>;
export type NodePreview = z.infer<typeof nodeSchema>;
type TensorPreview = z.infer<typeof tensorSchema>;

const FIRST_VALUES = 64;
const MAX_SCANNED = 2 ** 26;
/** A few milliseconds of the event loop. */
const VALUES_A_TURN = 2 ** 18;
const MAX_FRAMES = 8;
const MAX_ROWS = 4096;
/** Without a layout, anything thinner is a table, such as boxes or a matrix. */
const LEAST_PICTURE_SIDE = 9;

export type Value = Tensor & { layout: string };

async function scan(value: Value, signal: AbortSignal): Promise<Pick<TensorPreview, 'range' | 'non_finite'>> {
  const { dtype, shape, data } = value;
  const read = elementReader(value);
  const count = Math.min(elementCount(shape), MAX_SCANNED);
  const stride = elementCount(shape) / count;
  let [min, max, nonFinite] = [Infinity, -Infinity, 0];
  for (let start = 0; start < count; start += VALUES_A_TURN) {
    for (let index = start, end = Math.min(count, start + VALUES_A_TURN); index < end; index++) {
      const at = Math.floor(index * stride);
      const number = dtype === 'uint8' ? (data[at] ?? 0) : Number(read(at));
      if (!Number.isFinite(number)) nonFinite++;
      else {
        if (number < min) min = number;
        if (number > max) max = number;
      }
    }
    await setImmediate();
    signal.throwIfAborted();
  }
  return { range: min <= max ? { min, max, estimated: stride > 1 } : undefined, non_finite: nonFinite };
}

function firstValues(value: Value): TensorPreview['values'] {
  const read = elementReader(value);
  return Array.from({ length: Math.min(FIRST_VALUES, elementCount(value.shape)) }, (_, index) => {
    const element = read(index);
    const fits = typeof element === 'bigint' ? Number.isSafeInteger(Number(element)) : Number.isFinite(element);
    return fits ? Number(element) : String(element);
  });
}

function coordinatesIn(value: Value): TensorPreview['rows'] {
  const [rows = 0, columns = 0, ...more] = value.shape;
  if (!value.dtype.includes('float') || more.length > 0 || ![2, 4].includes(columns) || rows > MAX_ROWS)
    return undefined;
  const read = elementReader(value);
  const rowAt = (row: number) => Array.from({ length: columns }, (_, column) => Number(read(row * columns + column)));
  return Array.from({ length: rows }, (_, row) => rowAt(row)).filter((row) => row.every(Number.isFinite));
}

/** The value itself if it is an image, some frames if it is a sequence, and otherwise nothing. */
function imagesIn(value: Value): { frame?: number; image: Value }[] {
  const { shape, layout, data } = value;
  const hasSides = layout.includes('HW') || shape.filter((extent) => extent >= LEAST_PICTURE_SIDE).length >= 2;
  if (!hasSides || data.length === 0) return [];
  if (shape.length < 4 && !/^[FD]HW$/.test(layout)) return [{ image: value }];
  const [frames = 1, ...rest] = shape;
  const [count, bytes] = [Math.min(frames, MAX_FRAMES), data.length / frames];
  return Array.from({ length: count }, (_, index) => {
    const frame = Math.round((index * (frames - 1)) / Math.max(1, count - 1));
    const part = data.subarray(frame * bytes, (frame + 1) * bytes);
    return { frame, image: { ...value, shape: rest, layout: layout.slice(1), data: part } };
  });
}

/** What there is to see of a tensor. An image is at most `side` pixels a side, and a sequence's frames half of that. */
export async function describe(addon: Addon, call: Call, value: Value, side: number): Promise<TensorPreview> {
  const { dtype, shape, layout } = value;
  const found = await scan(value, call.signal);
  const range = { low: found.range?.min ?? 0, high: found.range?.max ?? 0 };
  const pictures: TensorPreview['pictures'] = [];
  for (const { frame, image } of imagesIn(value)) {
    const maxSide = frame === undefined ? side : side / 2;
    const { lease, file } = await toPng(addon, call, pictureOf(image, image.layout, maxSide, range));
    pictures.push({ frame, png: Buffer.from(lease.bytes, 0, file.length).toString('base64') });
    call.free(lease);
  }
  return { dtype, shape, layout, ...found, values: firstValues(value), rows: coordinatesIn(value), pictures };
}
