import { quote } from '../errors/wording.js';
import { byteLengthOf, type DType, dtypeNames, dtypes, FrameError, isShape, type Tensor } from './tensor.js';

export const NPY_TYPE = 'application/x-npy';

const MAGIC = [0x93, 0x4e, 0x55, 0x4d, 0x50, 0x59];
/** NumPy's own bound on a header that it will parse. */
const MAX_HEADER_BYTES = 10_000;

export const MAX_NPY_HEADER_BYTES = 12 + MAX_HEADER_BYTES;

/** NumPy has no bfloat16. */
export const npyDtypes = dtypeNames.filter((name) => dtypes[name].numpy);

const invalid = (message: string) => new FrameError('invalid_input', `The .npy file ${message}.`);

export function looksLikeNpy(bytes: Uint8Array): boolean {
  return MAGIC.every((byte, index) => bytes[index] === byte);
}

function parseFields(bytes: Uint8Array) {
  const header = new TextDecoder().decode(bytes);
  const [, order = '', code = ''] = /['"]descr['"]\s*:\s*['"]([<>|=]?)([^'"]*)['"]/.exec(header) ?? [];
  const dtype = npyDtypes.find((name) => dtypes[name].numpy === code);
  if (dtype === undefined) throw invalid(`has dtype ${quote(order + code)}. Use one of ${npyDtypes.join(', ')}`);

  const extents = /['"]shape['"]\s*:\s*\(([\d\s,L]*)\)/.exec(header)?.[1];
  const shape = extents === undefined ? undefined : (extents.match(/\d+/g) ?? []).map(Number);
  if (!isShape(shape)) throw invalid('has no valid shape');
  const bigEndian = order === '>' && dtypes[dtype].size > 1;
  const columnMajor = /['"]fortran_order['"]\s*:\s*True/.test(header) && shape.length > 1;
  return { bytes: Array.from(bytes), dtype, shape, bigEndian, columnMajor };
}

/** A dataset's files mostly have one header, and parsing it is a tenth of what a small sample costs its reader. */
let lastFields: ReturnType<typeof parseFields> | undefined;

/** From the beginning of a file of `size` bytes. Its data begins at `start`. Throws only `FrameError`. */
export function parseNpyHeader(bytes: Uint8Array, size: number) {
  if (!looksLikeNpy(bytes) || bytes.length < 12) throw invalid('does not begin as one. Write it with numpy.save');
  const first = bytes[6] === 1 ? 10 : 12;
  let length = 0;
  for (let at = first - 1; at >= 8; at--) length = length * 256 + (bytes[at] ?? 0);
  const start = first + length;
  if (length > MAX_HEADER_BYTES || start > bytes.length) throw invalid('has a damaged header');
  if (lastFields?.bytes.length !== length || lastFields.bytes.some((byte, at) => byte !== bytes[first + at]))
    lastFields = parseFields(bytes.subarray(first, start));

  const { dtype, shape, bigEndian, columnMajor } = lastFields;
  const [given, expected] = [size - start, byteLengthOf(dtype, shape)];
  if (given !== expected) throw invalid(`has ${given} bytes of data, but its shape takes ${expected}`);
  return { dtype, shape, start, bigEndian, columnMajor };
}

/** For a file whose data can be used where it lies. */
export function decodeNpy(bytes: Uint8Array): Tensor {
  const { dtype, shape, start, bigEndian, columnMajor } = parseNpyHeader(bytes, bytes.length);
  if (bigEndian) throw invalid(`is big-endian. Save array.astype("<${dtypes[dtype].numpy}")`);
  if (columnMajor) throw invalid('is in Fortran order. Save numpy.ascontiguousarray(array)');
  return { dtype, shape, data: bytes.subarray(start) };
}

/** The bytes that go before the data of a .npy file. */
export function encodeNpyHeader(dtype: DType, shape: readonly number[]): Uint8Array {
  const { size, numpy } = dtypes[dtype];
  if (!numpy) {
    throw new FrameError('invalid_input', `A .npy file cannot hold ${dtype}. Take safetensors, or cast to float32.`);
  }
  const extents = shape.length === 1 ? `${shape.join()},` : shape.join(', ');
  const fields = `{'descr': '${size === 1 ? '|' : '<'}${numpy}', 'fortran_order': False, 'shape': (${extents}), }`;
  const length = Math.ceil((fields.length + 11) / 64) * 64 - 10;
  const text = new TextEncoder().encode(`${fields.padEnd(length - 1)}\n`);
  return Uint8Array.of(...MAGIC, 1, 0, length & 0xff, length >> 8, ...text);
}
