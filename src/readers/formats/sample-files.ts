import { parseNpy } from '../../frames/npy.js';
import { dtypes, FrameError, type Tensor, tensorOfBytes } from '../../frames/tensor.js';
import { argument, ignored, type ReaderArguments, word } from '../arguments.js';
import { argumentError, fileError } from '../errors.js';
import { checkNaming, classArguments, type Naming, namingArguments, pairingArgument } from '../listing/file-list.js';
import { listFiles } from '../listing/list-files.js';
import { permute } from './columns/row-tensors.js';
import type { ExtraNode, FileReader } from './format.js';

/** Also those of formats that a server may be unable to decode, since such a file must be reported, not overlooked. */
export const IMAGE_EXTENSIONS =
  'jpg jpeg jpe jfif png apng bmp gif tif tiff pnm ppm pgm pbm jp2 j2k webp avif heic heif jxl hif pfm tga'.split(' ');
const EXTENSIONS = [
  ...IMAGE_EXTENSIONS,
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

export const FILE_NAMING: Naming = {
  names: 'files',
  labelled: true,
  filters: EXTENSIONS.map((ending) => `*.${ending}`),
};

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
  outputs: 2,
  countOutputs(args) {
    checkNaming(args, 'files');
    return 2;
  },
  list: (args, lister) => listFiles(args, FILE_NAMING, lister),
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

const REGION_ARGUMENTS = Object.entries({
  start: 'The first position of a region to cut out',
  end: 'The position after its last',
  shape: 'Its extent',
}).flatMap(([part, doc]) => [
  argument(`roi_${part}`, 'int', `${doc}, on each axis.`, { list: true, perSample: true }),
  argument(`rel_roi_${part}`, 'float', "The same, as a share of the array's extent.", { list: true, perSample: true }),
]);

function sliceFor(args: ReaderArguments): (ExtraNode & { output: number }) | undefined {
  const region = Object.entries(args.given(REGION_ARGUMENTS.map(({ name }) => name)));
  if (region.length === 0) return undefined;
  const own = {
    ...(Object.fromEntries(region.map(([name, value]) => [name.replace('roi_', ''), value])) as ExtraNode['args']),
    axes: args.numbers('roi_axes'),
    out_of_bounds_policy: args.text('out_of_bounds_policy') ?? 'error',
    fill_values: [args.number('fill_value') ?? 0],
  };
  return { output: 0, op: 'slice', inputs: [], args: own };
}

export const numpyReader = {
  kind: 'files',
  name: 'readers.numpy',
  doc:
    'Gives the array of each `.npy` file, which may be in Fortran order or big-endian. With `file_root` alone, it ' +
    'takes the files of that folder and of all folders below it. A region is cut out as by `slice`, once the whole file is read.',
  args: [
    ...namingArguments('files', 'a name'),
    argument('file_filter', 'string', 'A glob for the files of a folder, in either case.', { default: '*.npy' }),
    pairingArgument,
    ...REGION_ARGUMENTS,
    argument('roi_axes', 'int', 'The axes that the region is given for; by default all.', {
      list: true,
      minimum: -8,
      maximum: 7,
    }),
    argument('out_of_bounds_policy', 'enum', 'Where the region reaches outside the array, as in `slice`.', {
      values: [word('error'), word('pad'), word('trim_to_shape')],
    }),
    argument('fill_value', 'float', 'What the `pad` policy writes; by default 0.'),
    ...ignored('cache_header_information', 'register_buffers'),
  ],
  outputs: 1,
  countOutputs(args) {
    checkNaming(args, 'files');
    const given = REGION_ARGUMENTS.map(({ name }) => name).filter((name) => args.has(name));
    for (const isStart of [true, false]) {
      const [first, second] = given.filter((name) => name.endsWith('start') === isStart);
      if (second) throw argumentError(second, `cannot be given together with "${first}"`);
    }
    return 1;
  },
  list: (args, lister) =>
    listFiles(args, { names: 'files', labelled: false, filters: args.texts('file_filter') }, lister),
  finish: sliceFor,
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
} satisfies FileReader;
