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
  flag('random_shuffle', 'Shuffles the samples anew in each epoch.'),
  flag(
    'shuffle_after_epoch',
    'Shuffles as `random_shuffle` does, and redistributes samples among the shards in each epoch, even with ' +
      '`stick_to_shard`.',
  ),
  argument('seed', 'int', "The seed for shuffling. If it is unset or negative, the pipeline's seed is used."),
  argument('shard_id', 'int', 'The shard to read, unless the stream sets its own `shard_id`.', {
    default: 0,
    minimum: 0,
  }),
  argument('num_shards', 'int', 'The number of shards, unless the stream sets its own `num_shards`.', {
    default: 1,
    minimum: 1,
    maximum: MAX_SHARDS,
  }),
  flag('stick_to_shard', 'Keeps a stream on the same shard. By default it moves to the next shard in each epoch.'),
  flag('pad_last_batch', 'Fills the last batch, unless the stream sets its own `last_batch`.'),
];

const directArgument = flag('use_o_direct', 'Reads local files with `O_DIRECT`, bypassing the page cache.');

const depthArgument = argument(
  'prefetch_queue_depth',
  'int',
  "The number of batches to prefetch, up to 1,024. It applies only if it exceeds the spec's " +
    '`prefetch_queue_depth`.',
  { minimum: 0 },
);

const windowArguments = (bytes: number) => [
  argument('initial_fill', 'int', 'The size of the shuffle window, in samples.', {
    default: 1024,
    minimum: 1,
    maximum: 1_000_000,
  }),
  argument(
    'window_bytes',
    'int',
    'Also ends the shuffle window once it holds this many bytes, counting 1,024 extra bytes for each sample.',
    {
      default: bytes,
      minimum: 1,
    },
  ),
];

const MIX_ARGUMENTS = [
  argument('weights', 'float', 'A weight for each path. The paths are then mixed at random in these proportions.', {
    list: true,
    minimum: 0,
  }),
  argument(
    'epoch_size',
    'int',
    'The number of samples in an epoch of a weighted mix. A source that runs out then starts again.',
    {
      minimum: 1,
    },
  ),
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
