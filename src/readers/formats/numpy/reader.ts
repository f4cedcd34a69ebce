import { parseNpyHeader } from '../../../frames/npy.js';
import { dtypes, FrameError, type Tensor } from '../../../frames/tensor.js';
import { argument, ignored, type ReaderArguments, word } from '../../arguments.js';
import { argumentError, fileError } from '../../errors.js';
import { checkNaming, namingArguments, pairingArgument } from '../../listing/file-list.js';
import { listFiles } from '../../listing/list-files.js';
import type { Block, ReaderMemory } from '../../memory.js';
import type { DataFile } from '../../storage/files.js';
import { permute } from '../columns/row-tensors.js';
import type { ExtraNode, FileReader, PartOfFile, PartReading } from '../format.js';
import { extentsOf, inside, type Range, REGION_ARGUMENTS, regionOf, stretchesOf } from './region.js';

/** One more read takes about as long as so many more bytes do. */
const WORTH_A_READ = { local: 128 * 1024, remote: 4 * 2 ** 20 };
const FOR_ENGINE = { purpose: 'prefetch', mayPin: true };
const REGION_NAMES = REGION_ARGUMENTS.map(({ name }) => name);

type Header = ReturnType<typeof parseNpyHeader>;

function headerOf(name: string, bytes: Uint8Array, size: number): Header {
  try {
    return parseNpyHeader(bytes, size);
  } catch (error) {
    if (!(error instanceof FrameError)) throw error;
    throw fileError('corrupt_file', name, `cannot be used. ${error.message.replace(/\.$/, '')}`);
  }
}

/** Makes `data` little-endian and row-major, in place. */
function arrayOf({ dtype, bigEndian, columnMajor }: Header, shape: number[], data: Uint8Array): Tensor {
  const { size } = dtypes[dtype];
  if (bigEndian) {
    const bytes = Buffer.from(data.buffer, data.byteOffset, data.length);
    if (size === 2) bytes.swap16();
    else if (size === 4) bytes.swap32();
    else bytes.swap64();
  }
  // Fortran's order is that of the transposed array.
  if (columnMajor)
    permute(new Uint8Array(data), data, { stored: shape.toReversed(), order: [...shape.keys()].reverse() }, size);
  return { dtype, shape, data };
}

async function readStretches(file: DataFile, offsets: number[], length: number, memory: ReaderMemory) {
  if (offsets.length === 1) return file.read(offsets[0] as number, length, FOR_ENGINE);
  const block = await memory.allocate(offsets.length * length, FOR_ENGINE.purpose, FOR_ENGINE.mayPin);
  try {
    for (const [at, offset] of offsets.entries()) {
      const piece = await file.read(offset, length, { purpose: FOR_ENGINE.purpose });
      block.bytes.set(piece.bytes, at * length);
      piece.block.release();
    }
    return { bytes: block.bytes, block };
  } catch (error) {
    block.release();
    throw error;
  }
}

/** Gives the bytes of a box that contains `box`. */
async function readBox(
  given: PartOfFile,
  header: Header,
  box: Range[],
  memory: ReaderMemory,
): Promise<{ held: Range[]; bytes: Uint8Array; block?: Block }> {
  const { name, head } = given;
  const { dtype, shape, start, columnMajor } = header;
  if (head.bytes.length === head.size)
    return { held: shape.map((extent) => [0, extent]), bytes: head.bytes.subarray(start) };
  const file = await given.open();
  if (file.version !== head.version) throw fileError('file_changed', name, 'changed while it was being read');
  const { size } = dtypes[dtype];
  const asStored = <T>(axes: T[]) => (columnMajor ? axes.toReversed() : axes);
  const leastGap = WORTH_A_READ[file.local ? 'local' : 'remote'] / size;
  const { held, offsets, length } = stretchesOf(asStored(shape), asStored(box), leastGap);
  const { bytes, block } = await readStretches(
    file,
    offsets.map((offset) => start + offset * size),
    length * size,
    memory,
  );
  return { held: asStored(held), bytes, block };
}

const positionsTensor = (numbers: number[]): Tensor => ({
  dtype: 'int64',
  shape: [numbers.length],
  data: new Uint8Array(BigInt64Array.from(numbers, BigInt).buffer),
});

const fillOf = (args: ReaderArguments) => ({ fill_values: [args.number('fill_value') ?? 0] });

/** Its values are a box of the array, and the region's place and shape within that. The engine cuts and pads. */
const part: PartReading = {
  args: REGION_NAMES,
  headBytes: WORTH_A_READ.local,
  async read(file, args, memory) {
    const header = headerOf(file.name, file.head.bytes, file.head.size);
    const region = regionOf(file.name, header.shape, args);
    const { held, bytes, block } = await readBox(file, header, inside(region, header.shape), memory);
    const anchor = region.map(([first], axis) => first - (held[axis] as Range)[0]);
    return {
      values: [arrayOf(header, extentsOf(held), bytes), ...[anchor, extentsOf(region)].map(positionsTensor)],
      block,
    };
  },
  assemble: (args, { source, add }) => [
    add({
      op: 'slice',
      inputs: [source(), source(), source()],
      args: { axes: [], out_of_bounds_policy: 'pad', ...fillOf(args) },
    }),
  ],
};

/** For a region that is not known until the files have been read. */
function sliceFor(args: ReaderArguments): (ExtraNode & { output: number }) | undefined {
  const region = Object.entries(args.given(REGION_NAMES));
  if (region.length === 0) return undefined;
  const own = {
    ...(Object.fromEntries(region.map(([name, value]) => [name.replace('roi_', ''), value])) as ExtraNode['args']),
    axes: args.numbers('roi_axes'),
    out_of_bounds_policy: args.text('out_of_bounds_policy') ?? 'error',
    ...fillOf(args),
  };
  return { output: 0, op: 'slice', inputs: [], args: own };
}

export const numpyReader = {
  kind: 'files',
  name: 'readers.numpy',
  doc:
    'Reads arrays from `.npy` files, including Fortran-order and big-endian ones. With only `file_root`, it ' +
    'searches that folder recursively. The `roi_*` arguments select a region as in `slice`. Only that region is ' +
    'read from storage, along with gaps of under 128 KiB (4 MiB in a remote file). If the region depends on ' +
    "another reader's data, the whole file is read.",
  args: [
    ...namingArguments('files', 'a name'),
    argument('file_filter', 'string', 'A case-insensitive glob for the file names.', { default: '*.npy' }),
    pairingArgument,
    ...REGION_ARGUMENTS,
    argument('roi_axes', 'int', 'The axes that the region is given for; by default all.', {
      list: true,
      minimum: -8,
      maximum: 7,
    }),
    argument('out_of_bounds_policy', 'enum', 'What happens if the region reaches outside the array, as in `slice`.', {
      values: [word('error'), word('pad'), word('trim_to_shape')],
    }),
    argument('fill_value', 'float', 'The padding value, which is 0 by default.'),
    ...ignored('cache_header_information', 'register_buffers'),
  ],
  outputs: 1,
  countOutputs(args) {
    checkNaming(args, 'files');
    const given = REGION_NAMES.filter((name) => args.has(name));
    for (const isStart of [true, false]) {
      const [first, second] = given.filter((name) => name.endsWith('start') === isStart);
      if (second) throw argumentError(second, `cannot be given together with "${first}"`);
    }
    return 1;
  },
  list: (args, lister) =>
    listFiles(args, { names: 'files', labelled: false, filters: args.texts('file_filter') }, lister),
  part,
  finish: sliceFor,
  decode({ name, bytes }) {
    const header = headerOf(name, bytes, bytes.length);
    return [arrayOf(header, header.shape, bytes.subarray(header.start))];
  },
} satisfies FileReader;
