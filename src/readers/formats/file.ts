import { type Tensor, tensorOfBytes } from '../../frames/tensor.js';
import { argument } from '../arguments.js';
import { checkNaming, namingArguments } from '../listing/file-list.js';
import type { FileReader } from './format.js';

const EXTENSIONS = 'jpg jpeg png bmp gif tif tiff pnm ppm pgm pbm jp2 webp flac ogg wav'.split(' ');
const INT32 = { minimum: -(2 ** 31), maximum: 2 ** 31 - 1 };

export const labelsArgument = (names: string) =>
  argument('labels', 'int', `One for each of \`${names}\`; by default their indexes.`, { list: true, ...INT32 });

export function labelTensor(label: number): Tensor {
  const data = Buffer.allocUnsafe(Int32Array.BYTES_PER_ELEMENT);
  data.writeInt32LE(label);
  return { dtype: 'int32', shape: [1], data };
}

export const fileReader: FileReader = {
  kind: 'files',
  name: 'readers.file',
  doc:
    "Gives each file's bytes, and its label as int32 [1]. With `file_root` alone, each folder in it is a class, " +
    'numbered in the order of their names; names that begin with a dot are left out.',
  args: [
    ...namingArguments('files', 'a name and a label'),
    labelsArgument('files'),
    argument('file_filters', 'string', `Globs for the files of a class; by default for ${EXTENSIONS.join(', ')}.`, {
      list: true,
    }),
    argument('dir_filters', 'string', 'Globs for the class folders.', { list: true }),
    argument('case_sensitive_filter', 'bool', 'Whether the filters tell upper case from lower.', { default: false }),
  ],
  labelled: true,
  countOutputs(args) {
    checkNaming(args, 'files');
    return 2;
  },
  filters: (args) =>
    args.has('file_filters') ? args.texts('file_filters') : EXTENSIONS.map((ending) => `*.${ending}`),
  decode: ({ bytes, label }) => [tensorOfBytes(bytes), labelTensor(label)],
};
