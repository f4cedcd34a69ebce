/** Nothing in this folder imports Node or the addon, so that it also runs in a browser. */

export const dtypes = {
  bool: { size: 1, safetensors: 'BOOL', numpy: 'b1' },
  uint8: { size: 1, safetensors: 'U8', numpy: 'u1' },
  int8: { size: 1, safetensors: 'I8', numpy: 'i1' },
  uint16: { size: 2, safetensors: 'U16', numpy: 'u2' },
  int16: { size: 2, safetensors: 'I16', numpy: 'i2' },
  uint32: { size: 4, safetensors: 'U32', numpy: 'u4' },
  int32: { size: 4, safetensors: 'I32', numpy: 'i4' },
  uint64: { size: 8, safetensors: 'U64', numpy: 'u8' },
  int64: { size: 8, safetensors: 'I64', numpy: 'i8' },
  float16: { size: 2, safetensors: 'F16', numpy: 'f2' },
  bfloat16: { size: 2, safetensors: 'BF16', numpy: undefined },
  float32: { size: 4, safetensors: 'F32', numpy: 'f4' },
  float64: { size: 8, safetensors: 'F64', numpy: 'f8' },
} as const;

export type DType = keyof typeof dtypes;
export const dtypeNames = Object.keys(dtypes) as DType[];

/** `bool` is bytes of 0 or 1, and `float16` and `bfloat16` are their bits. */
export const typedArrays = {
  bool: Uint8Array,
  uint8: Uint8Array,
  int8: Int8Array,
  uint16: Uint16Array,
  int16: Int16Array,
  uint32: Uint32Array,
  int32: Int32Array,
  uint64: BigUint64Array,
  int64: BigInt64Array,
  float16: Uint16Array,
  bfloat16: Uint16Array,
  float32: Float32Array,
  float64: Float64Array,
} satisfies Record<DType, unknown>;

/** Dense, row-major and little-endian. `data` is a view of the bytes that it came in, at any alignment. */
export interface Tensor {
  dtype: DType;
  shape: number[];
  data: Uint8Array;
}

/** An encoded file, or a string. */
export const tensorOfBytes = (data: Uint8Array): Tensor => ({ dtype: 'uint8', shape: [data.length], data });

export class FrameError extends Error {
  /** The frame's `id`, where the header could be read that far. */
  id?: string;

  constructor(
    readonly code: 'malformed_frame' | 'invalid_input' | 'too_large',
    message: string,
  ) {
    super(message);
  }
}

export const MAX_RANK = 32;

export function isCount(value: unknown): value is number {
  return Number.isSafeInteger(value) && (value as number) >= 0 && !Object.is(value, -0);
}

/** Also refuses an empty shape whose other extents would overflow a stride. */
export function isShape(value: unknown): value is number[] {
  return (
    Array.isArray(value) &&
    value.length <= MAX_RANK &&
    value.every(isCount) &&
    Number.isSafeInteger(value.reduce((product, extent) => product * (extent || 1), 1))
  );
}

export function elementCount(shape: readonly number[]): number {
  return shape.reduce((product, extent) => product * extent, 1);
}

export function byteLengthOf(dtype: DType, shape: readonly number[]): number {
  return elementCount(shape) * dtypes[dtype].size;
}

export function fromHalf(bits: number): number {
  const sign = bits & 0x8000 ? -1 : 1;
  const exponent = (bits >> 10) & 0x1f;
  const fraction = bits & 0x3ff;
  if (exponent === 0x1f) return fraction === 0 ? sign * Infinity : NaN;
  return (sign * (exponent === 0 ? fraction : (fraction + 1024) * (1 << (exponent - 1)))) / 2 ** 24;
}

const scratch = new DataView(new ArrayBuffer(4));

function fromBfloat16(bits: number): number {
  scratch.setUint32(0, bits << 16);
  return scratch.getFloat32(0);
}

/** The bits of the nearest bfloat16, by way of float32 and ties to even, as the engine casts. */
export function toBfloat16(value: number): number {
  if (Number.isNaN(value)) return 0x7fc0;
  scratch.setFloat32(0, value);
  const bits = scratch.getUint32(0);
  return (bits + 0x7fff + ((bits >>> 16) & 1)) >>> 16;
}

/** Reads the element at a flat index. 64-bit integers come as bigint, and booleans as 0 or 1. */
export function elementReader({ dtype, data }: Tensor): (index: number) => number | bigint {
  const view = new DataView(data.buffer, data.byteOffset, data.byteLength);
  const readers: Record<DType, (index: number) => number | bigint> = {
    bool: (i) => Number(view.getUint8(i) !== 0),
    uint8: (i) => view.getUint8(i),
    int8: (i) => view.getInt8(i),
    uint16: (i) => view.getUint16(i * 2, true),
    int16: (i) => view.getInt16(i * 2, true),
    uint32: (i) => view.getUint32(i * 4, true),
    int32: (i) => view.getInt32(i * 4, true),
    uint64: (i) => view.getBigUint64(i * 8, true),
    int64: (i) => view.getBigInt64(i * 8, true),
    float16: (i) => fromHalf(view.getUint16(i * 2, true)),
    bfloat16: (i) => fromBfloat16(view.getUint16(i * 2, true)),
    float32: (i) => view.getFloat32(i * 4, true),
    float64: (i) => view.getFloat64(i * 8, true),
  };
  return readers[dtype];
}
