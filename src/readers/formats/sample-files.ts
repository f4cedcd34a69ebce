import { parseNpy } from '../../frames/npy.js';
import { dtypes, FrameError, type Tensor, tensorOfBytes } from '../../frames/tensor.js';
import { argument, ignored, refused } from '../arguments.js';
import { fileError } from '../errors.js';
import { checkNaming, classArguments, namingArguments, pairingArgument } from '../listing/file-list.js';
import { permute } from './columns/row-tensors.js';
import type { FileReader } from './format.js';

/** Also those of formats that a server may be unable to decode, since such a file must be reported, not overlooked. */
const EXTENSIONS = [
  ...'jpg jpeg jpe jfif png apng bmp gif tif tiff pnm ppm pgm pbm jp2 j2k webp avif heic heif jxl hif pfm tga'.split(
    ' ',
  ),
  ...'wav flac ogg oga opus mp3 m4a aac aif aiff au caf wma m4b mp2 ac3 amr sph w64 wv weba mka'.split(' '),
];
const INT32 = { minimum: -(2 ** 31), maximum: 2 ** 31 - 1 };
const LABEL_SHAPE = [1];

export const labelsArgument = (names: string) =>
  argument('labels', 'int', `One for each of \`${names}\`; by default their indexes.`, { list: true, ...INT32 });

export function labelTensor(label: number): Tensor {
  const data = Buffer.allocUnsafe(Int32Array.BYTES_PER_ELEMENT);
  data.writeInt32LE(label);
  return { dtype: 'int32', shape: LABEL_SHAPE, data };
}

export const fileReader: FileReader = {
  kind: 'files',
  name: 'readers.file',
  doc:
    "Gives each file's bytes, and its label as int32 [1]. With `file_root` alone, each folder in it is a class, " +
    "numbered and walked as by torchvision's `ImageFolder`.",
  args: [
    ...namingArguments('files', 'a name and a label'),
    labelsArgument('files'),
    ...classArguments(EXTENSIONS),
    argument('case_sensitive_filter', 'bool', 'Whether the filters tell upper case from lower.', { default: false }),
    pairingArgument,
  ],
  labelled: true,
  countOutputs(args) {
    checkNaming(args, 'files');
    return 2;
  },
  filters: () => EXTENSIONS.map((ending) => `*.${ending}`),
  decode: ({ bytes, label }) => [tensorOfBytes(bytes), labelTensor(label)],
};

function swapBytes({ dtype, data }: Tensor): void {
  const bytes = Buffer.from(data.buffer, data.byteOffset, data.length);
  const { size } = dtypes[dtype];
  if (size === 2) bytes.swap16();
  else if (size === 4) bytes.swap32();
  else bytes.swap64();
}

/** Fortran's order is that of the transposed array. */
function toRowMajor({ dtype, shape, data }: Tensor): void {
  const transposed = { stored: shape.toReversed(), order: [...shape.keys()].reverse() };
  permute(new Uint8Array(data), data, transposed, dtypes[dtype].size);
}

export const numpyReader: FileReader = {
  kind: 'files',
  name: 'readers.numpy',
  doc:
    'Gives the array of each `.npy` file, which may be in Fortran order or big-endian. With `file_root` alone, it ' +
    'takes the files of that folder and of all folders below it.',
  args: [
    ...namingArguments('files', 'a name'),
    argument('file_filter', 'string', 'A glob for the files of a folder, in either case.', { default: '*.npy' }),
    pairingArgument,
    ...ignored('cache_header_information', 'register_buffers', 'fill_value', 'out_of_bounds_policy'),
    ...refused('roi_start', 'roi_end', 'roi_shape', 'roi_axes', 'rel_roi_start', 'rel_roi_end', 'rel_roi_shape'),
  ],
  labelled: false,
  countOutputs(args) {
    checkNaming(args, 'files');
    return 1;
  },
  filters: (args) => args.texts('file_filter'),
  decode({ name, bytes }) {
    try {
      const { tensor, bigEndian, columnMajor } = parseNpy(bytes);
      if (bigEndian) swapBytes(tensor);
      if (columnMajor) toRowMajor(tensor);
      return [tensor];
    } catch (error) {
      if (!(error instanceof FrameError)) throw error;
      throw fileError('corrupt_file', name, `cannot be used. ${error.message.replace(/\.$/, '')}`);
    }
  },
};
