// A timm model's `pretrained_cfg` becomes its transform for evaluation, which runs on Pillow images.
import { z } from 'zod';
import { type Choices, type Family, roundHalfEven } from './family.js';
import {
  BATCH_SIZE,
  converted,
  decodedImages,
  type Extents,
  forPlanes,
  heightAndWidth,
  pixels,
  type Step,
  transposed,
  valuesOf,
} from './steps.js';

const FILTERS = {
  nearest: 'nearest',
  bilinear: 'linear',
  bicubic: 'cubic',
  box: 'box',
  hamming: 'hamming',
  lanczos: 'lanczos3',
};
const channels = (number: z.ZodNumber) => z.union([z.tuple([number]), z.tuple([number, number, number])]);

const schema = z.object({
  input_size: z.tuple([z.literal(3), pixels, pixels]).describe('[3, height, width]'),
  interpolation: z
    .enum(Object.keys(FILTERS) as (keyof typeof FILTERS)[])
    .describe(`one of ${Object.keys(FILTERS).join(', ')}`),
  crop_pct: z.number().min(0.01).describe('a number from 0.01'),
  crop_mode: z.enum(['center', 'squash', 'border']).describe('center, squash or border'),
  mean: channels(z.number()).describe('a list of one number, or one each for red, green and blue'),
  std: channels(z.number().positive()).describe('a list of one positive number, or one each for red, green and blue'),
});

type Settings = z.infer<typeof schema> & Choices;

const DEFAULTS: z.infer<typeof schema> = {
  input_size: [3, 224, 224],
  interpolation: 'bicubic',
  crop_pct: 0.875,
  crop_mode: 'center',
  mean: [0.485, 0.456, 0.406],
  std: [0.229, 0.224, 0.225],
};

/** The rest of a `pretrained_cfg` describes the weights, and the size for a test that `create_transform` leaves aside. */
export function timmSettings(config: Record<string, unknown>): Record<string, unknown> {
  return Object.fromEntries(Object.entries(config).filter(([key, value]) => key in DEFAULTS && value !== null));
}

/** timm's `ResizeKeepRatio`, which fits inside `size` or covers it. */
function keepingRatio(step: Step, size: Extents, fits: boolean): object {
  const sides = heightAndWidth({ step, leading: 0, isFixed: false });
  const ratio = sides.apply('ratios', 'math.div', size, 'float64').add('ratio', `reductions.${fits ? 'max' : 'min'}`);
  // Beyond 2^52 a float64 has no fraction, so the sum rounds a tie to even, as Python does.
  const rounded = sides
    .add('exact_size', 'math.div', undefined, ratio)
    .apply('without_fraction', 'math.add', 2 ** 52, 'float64')
    .apply('whole_size', 'math.sub', 2 ** 52, 'float64')
    .apply('new_size', 'math.max', 1, 'float64');
  return { size: { from: rounded.id } };
}

function framed(step: Step, { input_size: [, ...crop], interpolation, crop_pct, crop_mode, mean }: Settings): Step {
  const size = crop.map((side) => Math.floor(side / crop_pct)) as Extents;
  const interp_type = FILTERS[interpolation];
  let args: object = { resize_shorter: size[0], interp_type };
  if (crop_mode === 'squash') args = { size, interp_type };
  else if (crop_mode === 'border') args = { ...keepingRatio(step, size, true), interp_type };
  // timm does not pass its filter on here.
  else if (size[0] !== size[1]) args = { ...keepingRatio(step, size, false), interp_type: 'linear' };
  const fill = crop_mode === 'border' && { fill_values: mean.map((value) => roundHalfEven(255 * value)) };
  return step.add('resized', 'resize', { ...args }).add('cropped', 'crop', { crop, ...fill });
}

export const TIMM_FAMILY: Family = {
  classes: ['TimmWrapperImageProcessor'],
  schema: schema.partial(),
  build(given) {
    const settings = { ...DEFAULTS, ...given } as Settings;
    let values = transposed({ step: framed(decodedImages(settings), settings), leading: 0, isFixed: true });
    if (settings.dtype !== 'uint8') {
      const step = values.step
        .apply('rescaled', 'math.div', 255, 'float32')
        .apply('centred', 'math.sub', forPlanes(settings.mean), 'float32')
        .apply('normalized', 'math.div', forPlanes(settings.std), 'float32');
      values = converted({ ...values, step }, settings);
    }
    return { batch_size: BATCH_SIZE, compat: 'torchvision', nodes: values.step.nodes, outputs: [valuesOf(values)] };
  },
};
