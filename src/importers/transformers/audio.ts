// transformers' audio feature extractors. A config may also hold the arguments of a call that pad and truncate.
import { z } from 'zod';
import { type Choices, type Family, flag, settingFault, upTo } from './family.js';
import { BATCH_SIZE, type Output, Step } from './steps.js';

const samples = upTo(2 ** 31 - 1);
const soundSchema = z.object({
  sampling_rate: upTo(10_000_000),
  padding_value: z.number().describe('a number'),
  padding_side: z.literal('right').describe('"right"'),
  return_attention_mask: flag,
  do_normalize: flag,
  padding: z
    .literal([true, false, 'longest', 'max_length', 'do_not_pad'])
    .describe('true, false, "longest", "max_length" or "do_not_pad"'),
  truncation: flag,
  max_length: samples,
  pad_to_multiple_of: samples,
});

type Sound = Choices & Partial<z.infer<typeof soundSchema>>;

function family<Shape extends Record<string, z.ZodType>>(
  stem: string,
  own: Shape,
  outputs: (sound: Step, settings: Sound & z.infer<z.ZodObject<Shape>>) => Output[],
  tolerates: string[] = [],
): Family {
  return {
    classes: [`${stem}FeatureExtractor`],
    schema: soundSchema.extend(own).partial(),
    tolerates,
    build(all) {
      const settings = all as Parameters<typeof outputs>[1];
      if (settings.dtype === 'uint8') throw settingFault('dtype', 'is uint8, which is only for pixels.');
      const source = Step.source('audio', settings, 't');
      const args = { sample_rate: settings.sampling_rate, downmix: true };
      const sound = settings.takes === 'arrays' ? source : source.add('decoded', 'decoders.audio', args);
      return { batch_size: BATCH_SIZE, nodes: sound.nodes, outputs: outputs(sound, settings) };
    },
  };
}

function lengthOf({ max_length, pad_to_multiple_of: multiple = 1 }: Sound, by: string): number {
  if (max_length === undefined) throw settingFault('max_length', `is missing, and "${by}" needs it.`);
  return Math.ceil(max_length / multiple) * multiple;
}

const truncated = (sound: Step, settings: Sound) =>
  settings.truncation ? sound.part('truncated', 0, lengthOf(settings, 'truncation')) : sound;

const pads = ({ padding }: Sound) => Boolean(padding) && padding !== 'do_not_pad';

function padded(sound: Step, settings: Sound, fill_value = settings.padding_value): Step {
  if (!pads(settings)) return sound;
  const { padding, pad_to_multiple_of: align = 1 } = settings;
  const extent = padding === 'max_length' ? { shape: lengthOf(settings, 'padding') } : { align };
  return sound.add('padded', 'pad', { ...extent, fill_value });
}

const formOf = (settings: Sound) =>
  pads(settings) && (settings.padding !== 'max_length' || settings.truncation) ? {} : { ragged: true };

const standardized = (sound: Step) => sound.add('normalized', 'normalize', { epsilon: 1e-7 });

function valuesOf(step: Step, settings: Sound, name: string): Output {
  const { dtype = 'float32' } = settings;
  return (dtype === 'float32' ? step : step.add('converted', 'cast', { dtype })).as(name, formOf(settings));
}

/** 1 for each of the sound's own samples. */
function maskOf(sound: Step, settings: Sound): Output[] {
  if (!settings.return_attention_mask) return [];
  const ones = sound
    .add('bytes', 'cast', { dtype: 'uint8' })
    .add('ones', 'lookup_table', { default_value: 1, dtype: 'int32' });
  return [padded(ones, settings, 0).as('attention_mask', formOf(settings))];
}

const WHISPER = {
  feature_size: upTo(1024),
  hop_length: upTo(65536),
  chunk_length: upTo(86400),
  n_fft: z.int().min(2).max(8192).multipleOf(2).describe('an even number from 2 to 8192'),
  dither: z.number().min(0).describe('a number from 0'),
};

/** Whisper's features are `(log10(power) + 4) / 4`, and reach down to a power of 1e-10, or 1e-8 of their largest. */
const LOG = { multiplier: 0.25, reference: 1e-4, cutoff_db: -1.5 };
const RANGE = 2;
const HIGHEST_HERTZ = 8000;

function logMel(sound: Step, settings: Sound & z.infer<z.ZodObject<typeof WHISPER>>): Step {
  const { n_fft, hop_length, feature_size, sampling_rate = 0 } = settings;
  if (sampling_rate < 2 * HIGHEST_HERTZ) throw settingFault('sampling_rate', 'must be at least 16000 for this class.');
  // PyTorch's periodic Hann window.
  const window_fn = Array.from({ length: n_fft }, (_, at) => +(Math.sin((Math.PI * at) / n_fft) ** 2).toPrecision(9));
  return sound
    .add('power', 'spectrogram', { window_length: n_fft, window_step: hop_length, window_fn })
    .add('mel', 'mel_filter_bank', { nfilter: feature_size, sample_rate: sampling_rate, freq_high: HIGHEST_HERTZ })
    .add('log_mel', 'to_decibels', LOG);
}

const whisper = family(
  'Whisper',
  WHISPER,
  (decoded, given) => {
    const max_length = given.chunk_length * (given.sampling_rate ?? 1);
    const settings = { padding: 'max_length' as const, truncation: true, max_length, ...given };
    const isChunk =
      settings.padding === 'max_length' && settings.truncation && !settings.padding_value && !settings.dither;
    // The step that pads a chunk also cuts it.
    const isCutLater = isChunk && !settings.do_normalize && !settings.return_attention_mask;
    const kept = isCutLater ? decoded : truncated(decoded, settings);
    const sound = settings.do_normalize ? standardized(kept) : kept;
    let logs: Step;
    if (isChunk) {
      // Windows that hold only padding give the lowest value, so the sound gets just one window of it.
      const length = lengthOf(settings, 'padding');
      const needed = sound
        .add('length', 'shapes')
        .apply('with_a_window', 'math.add', settings.n_fft, 'int64')
        .apply('needed', 'math.min', length, 'int64');
      const frames = { axes: [1], end: Math.floor(length / settings.hop_length) };
      const chunk = sound.add('chunk', 'slice', { axes: [0], end: { from: needed.id }, out_of_bounds_policy: 'pad' });
      logs = logMel(chunk, settings).add('frames', 'slice', {
        ...frames,
        out_of_bounds_policy: 'pad',
        fill_values: LOG.cutoff_db,
      });
    } else {
      const whole = padded(sound, settings);
      const dithered = settings.dither ? whole.add('dithered', 'noise.gaussian', { stddev: settings.dither }) : whole;
      logs = logMel(dithered, settings).add('frames', 'tensor_subscript', { hi_1: -1, num_subscripts: 2 });
    }
    const floor = logs.add('largest', 'reductions.max').apply('floor', 'math.sub', RANGE, 'float32');
    const features = logs.add('features', 'math.max', undefined, floor);
    return [valuesOf(features, settings, 'input_features'), ...maskOf(kept, settings)];
  },
  // The class works these out from the others.
  ['n_samples', 'nb_max_frames', 'mel_filters'],
);

const wav2vec2 = family('Wav2Vec2', {}, (decoded, settings) => {
  const sound = truncated(decoded, settings);
  const normalized = (step: Step) => (settings.do_normalize ? standardized(step) : step);
  // Without a mask, transformers counts the padding in the mean and the deviation.
  const values = settings.return_attention_mask
    ? padded(normalized(sound), settings)
    : normalized(padded(sound, settings));
  return [valuesOf(values, settings, 'input_values'), ...maskOf(sound, settings)];
});

export const AUDIO_FAMILIES: Family[] = [whisper, wav2vec2];
