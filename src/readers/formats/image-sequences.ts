// Videos that were extracted to folders of images.
import { tensorOfBytes } from '../../frames/tensor.js';
import { argument, type ReaderArguments, word } from '../arguments.js';
import { argumentError } from '../errors.js';
import { type FileList, pathAt } from '../listing/file-list.js';
import { folderOf, listFiles } from '../listing/list-files.js';
import type { Lister } from '../listing/lister.js';
import { buildTable, NameTable } from '../listing/name-table.js';
import { passOver } from '../listing/report.js';
import type { ReaderMemory } from '../memory.js';
import type { FileReader } from './format.js';
import { IMAGE_EXTENSIONS } from './sample-files.js';

const COUNT = { minimum: 1, maximum: 1_000_000 };
/** Each frame has an input and a decoder of its own. */
const MOST_FRAMES = 256;

/** Has each sequence's first frame, whose label is its position in `frames`. It owns those. */
class SequenceTable extends NameTable {
  constructor(
    memory: ReaderMemory,
    private readonly frames: NameTable,
  ) {
    super(memory);
  }

  override close(): void {
    super.close();
    this.frames.close();
  }
}

const countOf = (args: ReaderArguments, name: string) => args.number(name) ?? 1;

async function addSequences(table: NameTable, frames: NameTable, args: ReaderArguments, lister: Lister) {
  const reach = (countOf(args, 'sequence_length') - 1) * countOf(args, 'stride');
  for (let first = 0, end = 0; first < frames.count; first = end) {
    const folder = folderOf(frames.nameAt(first));
    while (end < frames.count && folderOf(frames.nameAt(end)) === folder) end++;
    if (first + reach >= end) passOver(lister.report, 'folders have too few frames for a sequence', folder);
    for (let start = first; start + reach < end; start += countOf(args, 'step')) {
      table.add(frames.nameAt(start), start);
      if (table.full) await table.seal();
    }
  }
  if (table.count === 0) throw argumentError('file_root', `has no folder with the ${reach + 1} frames of a sequence`);
}

export const sequenceReader: FileReader = {
  kind: 'files',
  name: 'readers.sequence',
  doc:
    'Reads sequences of images as uint8 FHWC, decoded as by `decoders.image`. Each folder under `file_root` is ' +
    'one video, and its files are the frames in name order. Sequences never span folders, and are not padded.',
  args: [
    argument('file_root', 'string', 'The folder that holds one subfolder for each video.', { required: true }),
    argument('sequence_length', 'int', 'The number of frames in a sequence.', {
      required: true,
      minimum: 1,
      maximum: MOST_FRAMES,
    }),
    argument('stride', 'int', 'The distance between consecutive frames of a sequence.', { default: 1, ...COUNT }),
    argument('step', 'int', 'The distance in frames between the starts of sequences.', { default: 1, ...COUNT }),
    argument('image_type', 'enum', 'The colour space.', {
      default: 'rgb',
      values: ['rgb', 'bgr', 'gray', 'ycbcr'].map((name) => word(name)),
    }),
  ],
  outputs: 1,
  countOutputs: () => 1,
  async list(args, lister): Promise<FileList> {
    const filters = IMAGE_EXTENSIONS.map((ending) => `*.${ending}`);
    const frames = await listFiles(args, { names: 'files', labelled: false, filters }, lister);
    const table = await buildTable(new SequenceTable(lister.files.memory, frames.table), (empty) =>
      addSequences(empty, frames.table, args, lister),
    );
    const parts = Array.from(
      { length: countOf(args, 'sequence_length') },
      (_, frame) => (index: number) => pathAt(frames, table.labelAt(index) + frame * countOf(args, 'stride')),
    );
    return { ...frames, table, parts };
  },
  decode: ({ bytes }) => [tensorOfBytes(bytes)],
  assemble(args, { source, add }) {
    const files = Array.from({ length: countOf(args, 'sequence_length') }, source);
    const decoding = { output_type: args.text('image_type') ?? 'rgb' };
    const frames = files.map((file) => add({ op: 'decoders.image', inputs: [file], args: decoding }));
    return [add({ op: 'stack', inputs: frames, args: { axis_name: 'F' } })];
  },
};
