import { type Tensor, tensorOfBytes } from '../../frames/tensor.js';
import { argument } from '../arguments.js';
import { checkNaming, classArguments, type Naming, namingArguments, pairingArgument } from '../listing/file-list.js';
import { listFiles } from '../listing/list-files.js';
import type { FileReader } from './format.js';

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

/** Samples share the tensors of the usual labels, which lie in one buffer. */
const SHARED_LABELS = new Int32Array(4096);
const sharedTensors = new Map<number, Tensor>();

export function labelTensor(label: number): Tensor {
  const { BYTES_PER_ELEMENT: size } = Int32Array;
  const known = sharedTensors.get(label);
  if (known) return known;
  const isShared = label in SHARED_LABELS;
  const data = isShared ? Buffer.from(SHARED_LABELS.buffer, size * label, size) : Buffer.allocUnsafe(size);
  data.writeInt32LE(label);
  const tensor: Tensor = { dtype: 'int32', shape: LABEL_SHAPE, data };
  if (isShared) sharedTensors.set(label, tensor);
  return tensor;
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
    "Returns each file's bytes and its int32 [1] label. With only `file_root`, each subfolder is a class, as in " +
    "torchvision's `ImageFolder`.",
  args: [
    ...namingArguments('files', 'a name and a label'),
    labelsArgument('files'),
    ...classArguments(EXTENSIONS),
    argument('case_sensitive_filter', 'bool', 'Makes the filters case-sensitive.', { default: false }),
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
