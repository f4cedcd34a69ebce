// Formats, recipes and single operators, each as a pipeline that reads a folder which make_inputs.py fills.
import { join } from 'node:path';
import { z } from 'zod';
import { benchFile, runPython, withClient } from '../support/python.js';
import { type Spec, specSchema } from '../support/spec.js';

type Arguments = Record<string, unknown>;

/** Its input is the step before it, unless it names others. */
interface Step {
  op: string;
  args?: Arguments;
  id?: string;
  inputs?: string[];
}

export interface Case {
  name: string;
  /** The set of inputs that it reads. */
  inputs: string;
  batch: number;
  steps: Step[];
  /** In place of steps: a pipeline of training.py. */
  script?: string;
}

/** An argument that is drawn for each sample. */
class Between {
  readonly range: [number, number];

  constructor(low: number, high: number) {
    this.range = [low, high];
  }
}

const NORMALIZE = {
  op: 'crop_mirror_normalize',
  args: { mean: [123.675, 116.28, 103.53], std: [58.395, 57.12, 57.375], dtype: 'FLOAT16' },
};
const DECODE = { op: 'decoders.image', id: 'image' };
const SHARPENING = [-0.1, -0.1, -0.1, -0.1, 1.8, -0.1, -0.1, -0.1, -0.1];
const JITTER = new Between(0.6, 1.4);

/** Operators are timed on square RGB images of this side. */
const SIDE = 1024;
export const OPERAND = { id: 'operand', bytes: SIDE * SIDE * 3 };

const resize = (side: number, args?: Arguments) => ({ op: 'resize', args: { size: [side, side], ...args } });

function format(inputs: string): Case {
  const crop = { op: 'resize_crop_mirror', args: { resize_shorter: 256, crop: [224, 224] } };
  return { name: `format-${inputs}`, inputs, batch: 256, steps: [DECODE, crop, NORMALIZE] };
}

/** The operand is a thumbnail, enlarged on the device, so that neither reading nor uploading hides the operator. */
function operator(name: string, ...steps: Step[]): Case {
  const enlarge = [
    { op: 'reshape', args: { layout: 'HWC' } },
    { ...resize(SIDE), id: OPERAND.id },
  ];
  return { name: `op-${name}`, inputs: 'thumbnails', batch: 32, steps: [...enlarge, ...steps] };
}

function speech(name: string, last: Step): Case {
  const steps = [
    { op: 'decoders.audio', args: { downmix: true } },
    { op: 'preemphasis_filter' },
    { op: 'spectrogram', args: { nfft: 512, window_length: 400, window_step: 160 } },
    { op: 'mel_filter_bank', args: { sample_rate: 16000, nfilter: 80 } },
    { op: 'to_decibels' },
    last,
    { op: 'pad', args: { axes: [1], shape: [1504] } },
  ];
  return { name: `recipe-${name}`, inputs: 'sounds', batch: 64, steps };
}

function training(script: string, inputs: string, batch: number): Case {
  return { name: `recipe-${script}`, inputs, batch, steps: [], script };
}

/** With no region to fill, `erase` is the device's own copy. */
export const PLAIN_COPY = operator('copy', { op: 'erase' });

const CASES: Case[] = [
  ...['baseline', 'small', 'progressive', 'png', 'webp', 'web'].map(format),
  {
    name: 'recipe-simclr',
    inputs: 'small',
    batch: 256,
    steps: [
      { op: 'decoders.image_random_crop' },
      resize(224),
      {
        op: 'color_twist',
        args: { brightness: JITTER, contrast: JITTER, saturation: JITTER, hue: new Between(-30, 30) },
      },
      { op: 'gaussian_blur', args: { window_size: 23, sigma: new Between(0.1, 2) } },
      NORMALIZE,
    ],
  },
  {
    name: 'recipe-detect',
    inputs: 'baseline',
    batch: 64,
    steps: [
      DECODE,
      resize(640),
      { op: 'rotate', args: { angle: new Between(-10, 10), keep_size: true, fill_value: 114 } },
      { op: 'hsv', args: { hue: new Between(-5, 5), saturation: new Between(0.5, 1.5) } },
      NORMALIZE,
    ],
  },
  {
    name: 'recipe-shapes',
    inputs: 'baseline',
    batch: 256,
    steps: [
      DECODE,
      { op: 'shapes', args: { dtype: 'FLOAT' } },
      { op: 'slice', args: { start: [0], shape: [2], axes: [0] } },
      { op: 'reductions.min', id: 'side' },
      { op: 'crop', inputs: [DECODE.id], args: { crop_h: { from: 'side' }, crop_w: { from: 'side' } } },
      resize(224),
      NORMALIZE,
    ],
  },
  speech('logmel', { op: 'normalize', args: { axes: [1] } }),
  speech('mfcc', { op: 'mfcc', args: { n_mfcc: 13, lifter: 22 } }),
  {
    name: 'recipe-volume',
    inputs: 'volumes',
    batch: 8,
    steps: [
      { op: 'reshape', args: { layout: 'DHWC' } },
      { op: 'crop', args: { crop: [128, 128, 128], crop_pos_x: new Between(0, 1) } },
      { op: 'gaussian_blur', args: { sigma: new Between(0.5, 1.5) } },
      { op: 'normalize' },
    ],
  },
  training('ssd', 'objects', 128),
  training('rnnt', 'speech', 128),
  training('efficientnet', 'small', 256),
  operator('none'),
  operator('resize-cubic', resize(700, { interp_type: 'INTERP_CUBIC' })),
  operator('resize-lanczos', resize(336, { interp_type: 'INTERP_LANCZOS3' })),
  operator('rotate', { op: 'rotate', args: { angle: 17, keep_size: true } }),
  operator('warp', { op: 'warp_affine', args: { matrix: [0.9, 0.1, 3, -0.1, 1.1, 2] } }),
  operator('blur-5', { op: 'gaussian_blur', args: { window_size: 5 } }),
  operator('blur-23', { op: 'gaussian_blur', args: { window_size: 23 } }),
  operator('color-twist', { op: 'color_twist', args: { hue: 20, saturation: 0.8, contrast: 1.1 } }),
  operator('to-grey', { op: 'color_space_conversion', args: { image_type: 'RGB', output_type: 'GRAY' } }),
  operator('erase', { op: 'erase', args: { anchor: [100, 100], shape: [300, 300], axis_names: 'HW' } }),
  operator('noise', { op: 'noise.gaussian', args: { stddev: 10 } }),
  operator('cmn', NORMALIZE),
  operator('transpose', { op: 'transpose', args: { perm: [2, 0, 1] } }),
  operator('normalize', { op: 'normalize', args: { axes: [0, 1] } }),
  operator('mean', { op: 'reductions.mean', args: { axes: [0, 1] } }),
  operator('multiply', { op: 'cast', args: { dtype: 'FLOAT' }, id: 'x' }, { op: 'math.mul', inputs: ['x', 'x'] }),
  operator('cat', { op: 'cat', args: { axis: 1 }, inputs: [OPERAND.id, OPERAND.id] }),
  operator('water', { op: 'water', args: { interp_type: 'INTERP_LINEAR' } }),
  operator('sphere', { op: 'sphere' }),
  operator('grid-mask', { op: 'grid_mask', args: { tile: 80, ratio: 0.4, angle: 0.3 } }),
  operator('jpeg-distortion', { op: 'jpeg_compression_distortion', args: { quality: 40 } }),
  operator('equalize', { op: 'experimental.equalize' }),
  operator(
    'sharpen',
    { op: 'constant', id: 'kernel', inputs: [], args: { fdata: SHARPENING, shape: [3, 3] } },
    { op: 'experimental.filter', inputs: [OPERAND.id, 'kernel'] },
  ),
  operator('laplacian', { op: 'laplacian', args: { window_size: 5, dtype: 'FLOAT' } }),
  operator('shot', { op: 'noise.shot' }),
  operator('salt', { op: 'noise.salt_and_pepper' }),
  operator('paste', { op: 'multi_paste', args: { output_size: [SIDE + 100, SIDE + 101] } }),
];

/** Arguments under which an operator's random numbers do not show. */
const WITHOUT_NOISE: Record<string, Arguments> = {
  'noise.gaussian': { mean: 10, stddev: 0.001 },
  'noise.shot': { factor: 0.001 },
  'noise.salt_and_pepper': { prob: 1, salt_vs_pepper: 1 },
};

/** DALI draws other random numbers than we do. This is the same case with none, for comparing the outputs. */
function withoutDraws({ steps, ...rest }: Case): Case {
  const fixed = (value: unknown) => (value instanceof Between ? (value.range[0] + 3 * value.range[1]) / 4 : value);
  const steady = ({ op, args = {}, ...step }: Step): Step => ({
    ...step,
    op: op === 'decoders.image_random_crop' ? DECODE.op : op,
    args: WITHOUT_NOISE[op] ?? Object.fromEntries(Object.entries(args).map(([name, value]) => [name, fixed(value)])),
  });
  return { ...rest, steps: steps.map(steady) };
}

export function specOf({ name, inputs, steps }: Case, folder: string, batchSize: number): Spec {
  const reader = ['thumbnails', 'volumes'].includes(inputs) ? 'readers.numpy' : 'readers.file';
  let last = 'reader';
  const nodes: Spec['nodes'] = [{ id: last, op: reader, args: { file_root: join(folder, inputs) } }];
  for (const [index, { op, id = `step${index}`, ...step }] of steps.entries()) {
    const args = { ...step.args };
    for (const [argument, value] of Object.entries(args)) {
      if (!(value instanceof Between)) continue;
      nodes.push({ id: `${id}_${argument}`, op: 'random.uniform', args: { range: value.range } });
      args[argument] = { from: `${id}_${argument}` };
    }
    nodes.push({ id, op, inputs: step.inputs ?? [last], args });
    last = id;
  }
  return { name, batch_size: batchSize, seed: 1, nodes, outputs: [{ name: 'out', from: last }] };
}

const specsSchema = z.object({ drawn: specSchema, steady: specSchema });

/** The case's spec, and the same without draws. Their batch sizes are yet to be set. */
export function specsOf(chosen: Case, folder: string, python: string): z.infer<typeof specsSchema> {
  if (!chosen.script) return { drawn: specOf(chosen, folder, 1), steady: specOf(withoutDraws(chosen), folder, 1) };
  return specsSchema.parse(runPython(python, [benchFile('cases/training.py'), chosen.script, folder], withClient));
}

/** From a list of cases, groups such as `op`, or `all`. */
export function chooseCases(list: string): Case[] {
  const matches = (word: string, { name }: Case) => [name, name.split('-')[0], 'all'].includes(word);
  const words = list.split(',');
  const unknown = words.find((word) => !CASES.some((each) => matches(word, each)));
  if (unknown !== undefined) {
    const names = CASES.map(({ name }) => name).join(', ');
    throw new Error(`--cases takes all, format, recipe, op, ${names}, not ${unknown}`);
  }
  return CASES.filter((each) => words.some((word) => matches(word, each)));
}
