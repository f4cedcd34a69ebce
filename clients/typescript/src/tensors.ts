import {
  type Tensor as Bytes,
  byteLengthOf,
  dtypes,
  fromHalf,
  isShape,
  typedArrays,
} from '../../../src/frames/tensor.js';

export type DType = keyof typeof typedArrays;

/** Dense and row-major. `bool` is bytes of 0 or 1, and the 16-bit floats are their bits, which `toFloat32` reads. */
export type Tensor<D extends DType = DType> = {
  [Each in D]: { dtype: Each; shape: number[]; data: (typeof typedArrays)[Each]['prototype'] };
}[D];

/** A view of the same memory, or a copy where that is not aligned. */
export function typed({ dtype, shape, data }: Bytes): Tensor {
  const { size } = dtypes[dtype];
  const { buffer, byteOffset, length } = data.byteOffset % size === 0 ? data : new Uint8Array(data);
  return { dtype, shape, data: new typedArrays[dtype](buffer as ArrayBuffer, byteOffset, length / size) } as Tensor;
}

/** Throws unless the tensor's parts agree, since bytes of the wrong type would pass for numbers. */
export function untyped({ dtype, shape, data }: Tensor): Bytes {
  if (!Object.hasOwn(typedArrays, dtype)) {
    throw new TypeError(`There is no dtype "${dtype}". Use one of ${Object.keys(typedArrays).join(', ')}.`);
  }
  const { name } = typedArrays[dtype];
  const given: string = data?.[Symbol.toStringTag];
  const alike = { uint8: 'Uint8ClampedArray', float16: 'Float16Array' }[dtype as string];
  if (![name, alike ?? name].includes(given)) throw new TypeError(`The dtype ${dtype} takes its data as ${name}.`);
  if (!isShape(shape) || byteLengthOf(dtype, shape) !== data.byteLength) {
    throw new TypeError(`The shape ${JSON.stringify(shape)} does not fit a tensor of ${data.length} values.`);
  }
  return { dtype, shape, data: new Uint8Array(data.buffer, data.byteOffset, data.byteLength) };
}

/** Every float16, by its bits. */
let halves: Float32Array | undefined;

/** A tensor's values, of whatever type, in a new array. */
export function toFloat32(tensor: Tensor): Float32Array<ArrayBuffer> {
  const { dtype, data } = typed(untyped(tensor));
  if (dtype === 'int64' || dtype === 'uint64') return Float32Array.from(data, Number);
  if (dtype === 'bfloat16') return new Float32Array(Uint32Array.from(data, (bits) => bits << 16).buffer);
  const values = new Float32Array(data);
  if (dtype === 'float16') {
    const table = (halves ??= Float32Array.from({ length: 2 ** 16 }, (_, bits) => fromHalf(bits)));
    for (let index = 0; index < data.length; index++) values[index] = table[data[index] as number] as number;
  }
  return values;
}
