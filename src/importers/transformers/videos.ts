// transformers' video processors. The frames that are sampled take the steps of an image.
import { z } from 'zod';
import { type Family, flag, roundHalfEven, settingFault, upTo } from './family.js';
import { budgetOf, PATCHES } from './images/patchers.js';
import {
  BATCH_SIZE,
  centred,
  compatOf,
  converted,
  extentsOf,
  heightAndWidth,
  normalized,
  type Output,
  patches,
  type Pixels,
  pixels,
  planes,
  resized,
  resizedBy,
  type Settings,
  shared,
  Step,
  transposed,
} from './steps.js';

const frameCount = upTo(2 ** 20);
const clipSchema = shared.extend({
  do_center_crop: flag,
  do_sample_frames: flag,
  num_frames: frameCount,
  fps: z.number().min(1e-6).max(1e4).describe('a positive number up to 10000'),
  return_metadata: flag,
});

type Own<Shape extends z.ZodRawShape> = Settings & Partial<z.infer<typeof clipSchema> & z.infer<z.ZodObject<Shape>>>;
type Sampled = Partial<Pick<z.infer<typeof clipSchema>, 'do_sample_frames' | 'num_frames'>>;
type Args = Record<string, unknown>;

interface Recipe<Shape extends z.ZodRawShape> {
  own?: Shape;
  /** As arguments of `decoders.video`. By default, the first frame of each of that many equal parts. */
  sampling?: (settings: Own<Shape>) => Args;
  outputs: (clip: Pixels, settings: Own<Shape>) => Output[];
}

/** Releases of transformers 4 saved these, some of them from the image processor. No video processor reads them. */
const LEFTOVERS = [
  ...['_valid_kwargs_names', 'model_valid_processing_keys', 'do_zero_centering', 'vision_token_id'],
  ...['do_pad', 'image_grid_pinpoints', 'aspect_ratio_setting'],
];

function countOf({ num_frames, fps }: { num_frames?: number; fps?: number }): Args {
  if (num_frames !== undefined) return { num_frames };
  if (fps !== undefined) return { fps };
  throw settingFault('do_sample_frames', 'is true, which needs "num_frames" or "fps".');
}

function family<Shape extends Record<string, z.ZodType>>(stems: string, recipe: Recipe<Shape>): Family {
  const { own, sampling = (settings) => ({ spacing: 'starts', ...countOf(settings) }), outputs } = recipe;
  return {
    classes: stems.split(' ').map((stem) => `${stem}VideoProcessor`),
    schema: clipSchema.extend(own ?? {}).partial(),
    tolerates: LEFTOVERS,
    build(all, given) {
      const settings = all as Own<Shape>;
      if (settings.do_sample_frames && given.fps !== undefined && given.num_frames !== undefined) {
        throw settingFault('fps', 'and "num_frames" both choose the frames. Take one out.');
      }
      const source = Step.source('videos', settings, 'FHWC');
      const takesFiles = settings.takes !== 'arrays';
      if (!takesFiles && (given.do_sample_frames || settings.return_metadata)) {
        const name = given.do_sample_frames ? 'do_sample_frames' : 'return_metadata';
        throw settingFault(name, 'needs a file. Arrays are the frames that have been sampled already.');
      }
      const args = takesFiles && settings.do_sample_frames ? sampling(settings) : undefined;
      const step = takesFiles ? source.add('decoded', 'decoders.video', args) : source;
      const results = outputs({ step, leading: 1, isFixed: false }, settings);
      if (settings.return_metadata) {
        const whole = source.add('whole_clip', 'peek_video_shape');
        const indices = step.output(2).as('frames_indices', { ragged: true });
        results.push(indices, whole.as('video_shape'), whole.output(1).as('fps'));
      }
      return { batch_size: BATCH_SIZE, compat: compatOf(settings), nodes: step.nodes, outputs: results };
    },
  };
}

/** Clips differ in length, unless the settings give the number of frames. */
function framesOf({ step, isFixed }: Pixels, settings: Settings & Sampled, name: string): Output {
  const hasCount = settings.do_sample_frames && settings.num_frames !== undefined;
  return step.as(name, isFixed && hasCount ? {} : { ragged: true });
}

const framed = (clip: Pixels, settings: Settings) => centred(resized(clip, settings), settings);
const plain = (name: string) => (clip: Pixels, settings: Settings) => [
  framesOf(planes(framed(clip, settings), settings), settings, name),
];

const QWEN = {
  ...PATCHES,
  min_frames: frameCount,
  max_frames: frameCount,
  cap_pixels_per_frame: flag,
  max_video_tokens: pixels,
};
const QWEN2 = { ...QWEN, min_pixels: pixels, max_pixels: pixels };

/** What `cap_pixels_per_frame` leaves a frame: its share of `total` pixels, within the bounds. */
function capped(clip: Pixels, total: number, most: number, least: number): { frames: Step; each: Step } {
  const frames = clip.step.add('clip_shape', 'shapes').part('frames', 0);
  const each = frames
    .constant('clip_pixels', total)
    .add('frame_share', 'math.floordiv', undefined, frames)
    .apply('within_most', 'math.min', most, 'int64')
    .apply('frame_pixels', 'math.max', Math.trunc(least * 1.05), 'int64');
  return { frames, each };
}

function patchRows(clip: Pixels, settings: Own<typeof QWEN>): Output[] {
  const { patch_size, temporal_patch_size, merge_size } = settings;
  if (settings.do_center_crop) throw settingFault('do_center_crop', 'is true, but this class never crops.');
  const rows = patches(clip, settings, { patch_size, temporal_patch_size, merge_size });
  return [rows.as('pixel_values_videos', { concat: true }), rows.output(1).as('video_grid_thw')];
}

export const VIDEO_FAMILIES: Family[] = [
  family('LlavaNextVideo LlavaOnevision PerceptionLM VideoLlava Videomt', { outputs: plain('pixel_values_videos') }),
  family('InstructBlipVideo Timesformer VideoMAE', { outputs: plain('pixel_values') }),
  family('InternVL', {
    own: { initial_shift: z.literal([true, false, 0]).describe('true, false or 0') },
    sampling: (settings) => ({ spacing: settings.initial_shift ? 'middles' : 'starts', ...countOf(settings) }),
    outputs: plain('pixel_values_videos'),
  }),
  family('VJEPA2', {
    // The class works its size out from the crop's, whatever the config says.
    outputs(clip, settings) {
      const [side] = extentsOf('crop_size', settings.crop_size);
      const size = { shortest_edge: Math.trunc((side * 256) / 224) };
      return plain('pixel_values_videos')(clip, { ...settings, size });
    },
  }),
  family('Vivit', {
    own: { offset: z.literal(true).describe('true') },
    outputs(clip, settings) {
      let values = transposed(framed(clip, settings));
      if (settings.do_rescale && settings.dtype !== 'uint8') {
        const { step } = normalized(values, { ...settings, do_normalize: false });
        values = { ...values, step: step.apply('offset', 'math.sub', 1, 'float32') };
      }
      values = converted(normalized(values, { ...settings, do_rescale: false }), settings);
      return [framesOf(values, settings, 'pixel_values')];
    },
  }),
  family('Sam2Video', {
    outputs(clip, settings) {
      const sizes = [heightAndWidth(clip).as('original_sizes')];
      const scaled = resized(clip, { ...settings, do_resize: true });
      const values = planes(centred(settings.do_resize ? scaled : clip, settings), settings);
      return [
        ...sizes,
        heightAndWidth(scaled).as('reshaped_input_sizes'),
        framesOf(values, settings, 'pixel_values_videos'),
      ];
    },
  }),
  family('Qwen2VL', {
    own: QWEN2,
    sampling({ num_frames, fps, min_frames, max_frames, temporal_patch_size: depth = 1 }) {
      if (num_frames === undefined) {
        return { spacing: 'starts', ...countOf({ fps }), min_frames, max_frames, count_multiple: depth };
      }
      const whole = roundHalfEven(num_frames / depth) * depth;
      if (whole === 0) throw settingFault('num_frames', `rounds to no patch of ${depth} frames.`);
      return { spacing: 'starts', num_frames: whole };
    },
    outputs(clip, settings) {
      const args = () => {
        const budget = { ...budgetOf(settings), size_rule: 'qwen2_vl' };
        if (!settings.cap_pixels_per_frame) return budget;
        const { max_video_tokens = 1, temporal_patch_size = 1 } = settings;
        const total = Math.trunc(max_video_tokens * budget.size_multiple ** 2 * 0.9) * temporal_patch_size;
        return { ...budget, max_pixels: { from: capped(clip, total, budget.max_pixels, budget.min_pixels).each.id } };
      };
      return patchRows(resizedBy(clip, settings, args), settings);
    },
  }),
  family('MiniMaxM3VL', {
    own: { ...PATCHES, min_pixels: pixels, max_pixels: pixels },
    outputs(clip, settings) {
      const args = () => ({ ...budgetOf({ ...settings, size: undefined }), size_rule: 'qwen2_vl' });
      return patchRows(resizedBy(clip, settings, args), settings);
    },
  }),
  family('Qwen3VL CohereCompass', {
    own: QWEN,
    sampling: ({ num_frames, fps, min_frames, max_frames }) => ({
      spacing: 'linspace',
      ...(num_frames === undefined ? { ...(fps && { fps }), min_frames, max_frames } : { num_frames }),
    }),
    outputs(clip, settings) {
      const args = () => {
        const budget = { ...budgetOf(settings), size_rule: 'qwen3_vl', frame_multiple: settings.temporal_patch_size };
        if (!settings.cap_pixels_per_frame) return budget;
        const most = (settings.max_video_tokens ?? 1) * budget.size_multiple ** 2;
        const { frames, each } = capped(clip, budget.max_pixels, most, budget.min_pixels);
        return { ...budget, max_pixels: { from: each.add('all_pixels', 'math.mul', undefined, frames).id } };
      };
      return patchRows(resizedBy(clip, settings, args), settings);
    },
  }),
];
