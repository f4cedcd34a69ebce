// The live inputs. In the graph each is two inputs, its samples and their times, which its stream fills for every run.
import type { GraphNode, OperatorSchema, Sampling } from '../addon/types.js';
import { Place } from '../errors/place.js';
import { quote } from '../errors/wording.js';
import { argument, flag, ignored, ReaderArguments, word } from '../readers/arguments.js';
import { findReader, resizeArguments } from '../readers/catalogue.js';
import type { ReaderNode } from '../readers/program.js';
import { withDefaults } from './arguments.js';
import type { Spec } from './schema.js';

const VIDEO_NAMES = ['inputs.video', 'experimental.inputs.video'];
const AUDIO_NAME = 'inputs.audio';
const COUNT = { minimum: 1, maximum: 1_000_000 };
const SECONDS = { minimum: 0.001, maximum: 3600 };
const RATE = { minimum: 1000, maximum: 768_000 };

export const isLiveInput = (op: string) => VIDEO_NAMES.includes(op) || op === AUDIO_NAME;

const lastPolicy = (what: string) =>
  argument(
    'last_sequence_policy',
    'enum',
    `What happens to ${what} that is cut short, as at the end of the stream. \`pad\` adds zeros.`,
    {
      default: 'partial',
      values: [word('partial'), word('pad'), word('drop')],
    },
  );

const VIDEO_ARGUMENTS = [
  argument('sequence_length', 'int', 'The number of frames in a sample.', { default: 1, ...COUNT }),
  argument(
    'step',
    'int',
    'The distance in frames between the starts of samples. The default is `sequence_length`.',
    COUNT,
  ),
  argument('fps', 'float', 'Limits the frame rate, by keeping only the first frame of every `1 / fps` seconds.', {
    minimum: 1e-6,
    maximum: 1e4,
  }),
  lastPolicy('a sequence'),
];

const AUDIO_ARGUMENTS = [
  argument('window_seconds', 'float', 'The length of a window in seconds.', { default: 1, ...SECONDS }),
  argument(
    'step_seconds',
    'float',
    'The time between the starts of windows. The default is `window_seconds`.',
    SECONDS,
  ),
  argument('sample_rate', 'int', 'Resamples to this rate in hertz, as `decoders.audio` does.', RATE),
  flag('downmix', 'Averages the channels, and drops their axis.'),
  lastPolicy('a window'),
  argument('pcm_dtype', 'enum', 'Reads the bytes as raw little-endian PCM of this type.', {
    values: [word('uint8'), word('int16'), word('int24'), word('int32'), word('float32', 'float'), word('float64')],
  }),
  argument('pcm_rate', 'int', 'The sampling rate of raw PCM, in hertz.', RATE),
  argument('pcm_channels', 'int', 'The number of interleaved channels in raw PCM, which is 1 by default.', {
    minimum: 1,
    maximum: 64,
  }),
];

export function liveSchemas(operators: readonly OperatorSchema[]): OperatorSchema[] {
  const common = { minInputs: 0, maxInputs: 0, outputs: 2 };
  const videos = VIDEO_NAMES.map((name, index): OperatorSchema => {
    const doc =
      index > 0
        ? "DALI's name for `inputs.video`."
        : 'Declares a live video input, whose bytes continue across the messages of a stream. It returns sequences of ' +
          "uint8 RGB frames in FHWC layout, and each frame's time in seconds, which is -1 for padding. With the " +
          'arguments of `resize`, frames are resized during colour conversion.';
    const tuning = ignored('affine', 'blocking', 'bytes_per_sample_hint', 'name', 'no_copy', 'preserve');
    const args = [...VIDEO_ARGUMENTS, ...resizeArguments(operators), ...tuning];
    return { ...common, name, doc, devices: ['cpu', 'gpu'], args };
  });
  const doc =
    'Declares a live audio input, whose bytes continue across the messages of a stream. It returns float32 ' +
    "windows of shape [time, channels] with values from -1 to 1, and each window's start time in seconds.";
  return [
    ...videos,
    { ...common, name: AUDIO_NAME, doc, devices: ['cpu'], args: [...AUDIO_ARGUMENTS, ...ignored('name')] },
  ];
}

function audioSampling(args: ReaderArguments, place: Place): Omit<Sampling & { kind: 'audio' }, 'last'> {
  const [dtype, rate] = [args.text('pcm_dtype'), args.number('pcm_rate')];
  const given = ['pcm_dtype', 'pcm_rate', 'pcm_channels'].find((name) => args.has(name));
  if (given && !(dtype && rate)) {
    throw place.at('args', given).fault('Samples with no header need both "pcm_dtype" and "pcm_rate".');
  }
  const windowSeconds = args.number('window_seconds') ?? 1;
  return {
    kind: 'audio',
    windowSeconds,
    stepSeconds: args.number('step_seconds') ?? windowSeconds,
    sampleRate: args.number('sample_rate') ?? 0,
    downmix: args.flag('downmix'),
    pcm: dtype && rate ? { dtype, rate, channels: args.number('pcm_channels') ?? 1 } : undefined,
  };
}

interface LiveEntry {
  /** Its arguments are checked against the schema, and have no defaults yet. */
  given: ReaderNode;
  operator: OperatorSchema;
  operators: readonly OperatorSchema[];
}

/** Adds the node's two inputs to `graph`, and gives their places there. */
export function expandLive(spec: Spec, { given, operator, operators }: LiveEntry, graph: GraphNode[]) {
  const { id, index, device } = given;
  const other = spec.nodes.findIndex(
    ({ op }, at) => at !== index && (op === 'external_source' || isLiveInput(op) || findReader(op)),
  );
  if (other >= 0) {
    throw Place.ofNode(other, spec.nodes[other]?.id).fault(
      `A pipeline with a live input has no other input or reader, and ${quote(id)} is one. Make two pipelines.`,
    );
  }
  const args = new ReaderArguments(withDefaults(operator, given.args));
  const last = args.text('last_sequence_policy') as Sampling['last'];
  const input = (node: Pick<GraphNode, 'id' | 'device' | 'args'>) =>
    graph.push({ ...node, op: 'external_source', inputs: [] }) - 1;
  const isAudio = given.op === AUDIO_NAME;
  const outputs = [
    input({ id, device, args: isAudio ? { dtype: 'float32' } : { dtype: 'uint8', layout: 'FHWC' } }),
    input({ id: `${id}:1`, device: 'auto', args: { dtype: 'float64', ...(!isAudio && { layout: 'F' }) } }),
  ];
  if (isAudio) return { outputs, sampling: { ...audioSampling(args, Place.ofNode(index, id)), last } };

  const sizing = new ReaderArguments(given.args).given(resizeArguments(operators).map(({ name }) => name));
  const resize = Object.keys(sizing).length > 0 ? (sizing as GraphNode['args']) : undefined;
  // Nothing reads this node, so the engine checks its arguments and never runs it.
  if (resize) graph.push({ id, op: 'resize', device, inputs: [{ node: outputs[0] ?? 0, output: 0 }], args: resize });
  const length = args.number('sequence_length') ?? 1;
  const [step, fps] = [args.number('step') ?? length, args.number('fps') ?? 0];
  const mayUseGpu = (device === 'auto' ? spec.device : device) !== 'cpu';
  return { outputs, sampling: { kind: 'video', length, step, fps, resize, mayUseGpu, last } satisfies Sampling };
}
