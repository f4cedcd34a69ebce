import type { ArgumentSchema, OperatorSchema } from '../addon/types.js';
import { argument, flag, ignored, type ReaderArguments } from './arguments.js';
import { argumentError } from './errors.js';
import { cocoReader } from './formats/coco/reader.js';
import { arrowReader, parquetReader } from './formats/columns/readers.js';
import { fileReader } from './formats/sample-files.js';
import type { Reader } from './formats/format.js';
import { sequenceReader } from './formats/image-sequences.js';
import { nemoReader } from './formats/nemo.js';
import { numpyReader } from './formats/numpy/reader.js';
import { tfrecordReader } from './formats/tfrecord/reader.js';
import { experimentalVideoReader, videoReader, videoResizeReader } from './formats/video/reader.js';
import { webdatasetReader } from './formats/webdataset/reader.js';
import { MAX_SHARDS } from './order/sharding.js';

const READERS: Reader[] = [
  arrowReader,
  cocoReader,
  experimentalVideoReader,
  fileReader,
  nemoReader,
  numpyReader,
  parquetReader,
  sequenceReader,
  tfrecordReader,
  videoReader,
  videoResizeReader,
  webdatasetReader,
];
export const MAX_SOURCES = 4096;
export const MAX_OUTPUTS = 256;

/** What decides which samples a stream gets. Readers that go side by side must agree on these. */
export const ORDER_ARGUMENTS: ArgumentSchema[] = [
  flag('random_shuffle', 'Gives each epoch a fresh order.'),
  flag(
    'shuffle_after_epoch',
    'Shuffles as `random_shuffle` does, and deals new shards each epoch even with `stick_to_shard`.',
  ),
  argument('seed', 'int', "Takes the place of the pipeline's seed for the order, unless it is negative."),
  argument('shard_id', 'int', "The default of a stream's `shard_id`.", { default: 0, minimum: 0 }),
  argument('num_shards', 'int', "The default of a stream's `num_shards`.", {
    default: 1,
    minimum: 1,
    maximum: MAX_SHARDS,
  }),
  flag('stick_to_shard', 'Keeps a stream on its shard. Otherwise it moves on by one each epoch.'),
  flag('pad_last_batch', "Makes `fill` the default of a stream's `last_batch`."),
];

const directArgument = flag('use_o_direct', 'Reads local files from storage each time, past the page cache.');

const depthArgument = argument(
  'prefetch_queue_depth',
  'int',
  "The batches that it loads ahead, where that is more than the spec's field of this name. It counts up to 1,024.",
  { minimum: 0 },
);

const windowArguments = (bytes: number) => [
  argument('initial_fill', 'int', 'The most samples that are shuffled together.', {
    default: 1024,
    minimum: 1,
    maximum: 1_000_000,
  }),
  argument('window_bytes', 'int', 'A window also ends once it has this many bytes, with 1,024 added for each sample.', {
    default: bytes,
    minimum: 1,
  }),
];

const MIX_ARGUMENTS = [
  argument('weights', 'float', 'One for each path, which then is a source of a shuffled mix.', {
    list: true,
    minimum: 0,
  }),
  argument('epoch_size', 'int', 'The samples in an epoch of a mix, whose sources then start over as they end.', {
    minimum: 1,
  }),
];

const TUNING_ARGUMENTS = ignored(
  ...'bytes_per_sample_hint dont_use_mmap lazy_init name preserve read_ahead'.split(' '),
  ...'skip_cached_images tensor_init_bytes'.split(' '),
);

function argumentsOfKind(reader: Reader, resize: ArgumentSchema[]): ArgumentSchema[] {
  if (reader.kind === 'files') return ignored('initial_fill');
  if (!reader.decodes) return [...windowArguments(256 * 2 ** 20), ...MIX_ARGUMENTS];
  return [...(reader.resizes ? resize : []), ...windowArguments(2 ** 30)];
}

/** Those of `resize` that a reader takes, among the engine's operators. */
export function resizeArguments(operators: readonly OperatorSchema[]): ArgumentSchema[] {
  const { args = [] } = operators.find(({ name }) => name === 'resize') ?? {};
  const wanted = args.filter(({ name, support }) => support === 'supported' && !['dtype', 'compat'].includes(name));
  return wanted.map((each) => ({ ...each, perSample: false }));
}

export function readerSchemas(operators: readonly OperatorSchema[]): OperatorSchema[] {
  return READERS.map((reader) => {
    const { name, doc, outputsFrom } = reader;
    const ofKind = argumentsOfKind(reader, resizeArguments(operators));
    const args = [...reader.args, ...ORDER_ARGUMENTS, ...ofKind, directArgument, depthArgument, ...TUNING_ARGUMENTS];
    const { outputs, optionalOutputs } = reader.kind === 'files' ? reader : { outputs: 1, optionalOutputs: undefined };
    const devices: OperatorSchema['devices'] = reader.kind === 'shards' && reader.decodes ? ['cpu', 'gpu'] : ['cpu'];
    return { name, doc, minInputs: 0, maxInputs: 0, outputs, outputsFrom, optionalOutputs, devices, args };
  });
}

export const findReader = (name: string) => READERS.find((reader) => reader.name === name);

function checkMix(args: ReaderArguments, pathsFrom: string): void {
  const [weights, paths] = [args.numbers('weights'), args.texts(pathsFrom).length];
  if (!args.has('weights')) {
    if (args.has('epoch_size')) throw argumentError('epoch_size', 'needs "weights"');
  } else if (weights.length !== paths) {
    throw argumentError('weights', `has ${weights.length} items, but "${pathsFrom}" has ${paths}`);
  } else if (paths > MAX_SOURCES) throw argumentError('weights', `may have at most ${MAX_SOURCES} items`);
  else if (!weights.some((weight) => weight > 0)) throw argumentError('weights', 'needs an item above 0');
}

/** Checks the arguments against each other, by throwing `ArgumentError`, and gives the number of outputs. */
export function checkReader(reader: Reader, args: ReaderArguments): number {
  const shards = args.number('num_shards') ?? 1;
  if ((args.number('shard_id') ?? 0) >= shards)
    throw argumentError('shard_id', `must be below "num_shards", which is ${shards}`);
  if (reader.kind === 'shards' && reader.pathsFrom) checkMix(args, reader.pathsFrom);
  const outputs = reader.countOutputs(args);
  if (outputs > MAX_OUTPUTS) throw argumentError(reader.outputsFrom ?? '', `may have at most ${MAX_OUTPUTS} items`);
  return outputs;
}
