import { argument, flag, ignored, word } from '../../arguments.js';
import { argumentError, blaming } from '../../errors.js';
import { checkNaming, classArguments, namingArguments } from '../../listing/file-list.js';
import type { ExtraNode, ShardReader } from '../format.js';
import { labelsArgument } from '../sample-files.js';
import { extraOutputs, LabelMatrix, VideoFormat } from './format.js';

const EXTENSIONS =
  'mp4 m4v mov mkv webm avi ts mts m2ts mpg mpeg 3gp 3g2 flv wmv ogv mxf asf vob m2v dv ivf y4m gif h264 264 h265 265 hevc'.split(
    ' ',
  );
const COUNT = { minimum: 1, maximum: 1_000_000 };

export const videoReader: ShardReader = {
  kind: 'shards',
  name: 'readers.video',
  doc:
    'Gives sequences of frames as FHWC. Then come the label as int32 [1], unless `filenames` has no `labels`; and if they ' +
    "are enabled, the first frame's number as int32 [1] and each frame's time as float32. With `file_root` alone, each " +
    'folder in it is a class.',
  args: [
    ...namingArguments('filenames', '`name label [start [end]]`'),
    labelsArgument('filenames'),
    ...classArguments(EXTENSIONS),
    argument('label_matrix', 'string', "A `.npy` array. In place of a file's label comes the row with that number."),
    argument('sequence_length', 'int', 'The frames in a sequence.', { required: true, ...COUNT }),
    argument('stride', 'int', 'From one frame of a sequence to the next.', { default: 1, ...COUNT }),
    argument('step', 'int', 'From one sequence to the next; if negative, `sequence_length` times `stride`.', {
      default: -1,
    }),
    flag(
      'pad_sequences',
      "Also gives the sequences that run past a video's end, with frames of zeros whose time is -1.",
    ),
    flag('enable_frame_num', "Adds the output with the first frame's number."),
    flag('enable_timestamps', "Adds the output with the seconds since the video's first frame."),
    flag(
      'file_list_frame_num',
      'The ranges of `file_list` are frames, not seconds. In both, a negative number counts from the end.',
    ),
    flag('file_list_include_preceding_frame', 'Rounds a range in seconds outward to frames, not inward.'),
    argument('image_type', 'enum', 'With `ycbcr` the planes are not converted.', {
      default: 'rgb',
      values: [word('rgb'), word('ycbcr')],
    }),
    argument('dtype', 'enum', "The frames' element type.", {
      default: 'uint8',
      values: [word('uint8'), word('float32', 'float')],
    }),
    flag('normalized', 'Divides by 255. It needs `dtype: float32`.'),
    argument('channels', 'int', 'Only 3.', { default: 3, minimum: 3, maximum: 3 }),
    ...ignored('additional_decode_surfaces', 'skip_vfr_check', 'minibatch_size', 'temp_buffer_hint'),
  ],
  files: { names: 'filenames', labelled: true, ranged: true, filters: EXTENSIONS.map((ending) => `*.${ending}`) },
  decodes: {
    layout: 'FHWC',
    finish: (args): ExtraNode | undefined => {
      if (args.flag('normalized'))
        return { op: 'math.div', inputs: [{ dtype: 'float32', shape: [], values: [255] }], args: {} };
      return args.text('dtype') === 'float32' ? { op: 'cast', inputs: [], args: { dtype: 'float32' } } : undefined;
    },
  },
  countOutputs(args) {
    checkNaming(args, 'filenames');
    if (args.number('step') === 0) throw argumentError('step', 'cannot be 0');
    if (args.flag('normalized') && args.text('dtype') !== 'float32')
      throw argumentError('normalized', 'needs "dtype": "float32"');
    return 1 + Object.values(extraOutputs(args)).filter(Boolean).length;
  },
  async load(args, open) {
    const name = args.text('label_matrix');
    if (name === undefined || !open) return new VideoFormat(args, undefined);
    const matrix = open(name).then((file) => LabelMatrix.open(file));
    return new VideoFormat(args, await blaming('label_matrix', matrix));
  },
};

export const videoResizeReader: ShardReader = {
  ...videoReader,
  name: 'readers.video_resize',
  doc: '`readers.video` and `resize` in one pass, so that no frame exists in RGB at its full size.',
  resizes: true,
};

const OF_FIRST_READER_ONLY = ['pad_sequences', 'file_list_frame_num', 'file_list_include_preceding_frame'];

export const experimentalVideoReader: ShardReader = {
  ...videoReader,
  name: 'experimental.readers.video',
  doc: "`readers.video` with the arguments of DALI's newer reader for ranges and padding. Its times are float64.",
  args: [
    ...videoReader.args.filter(({ name }) => !OF_FIRST_READER_ONLY.includes(name)),
    argument('file_list_format', 'enum', 'What the ranges of `file_list` count.', {
      default: 'timestamps',
      values: [word('timestamps'), word('frames')],
    }),
    argument('file_list_rounding', 'enum', 'Which way the ends of a range in seconds move to a frame.', {
      default: 'start_down_end_up',
      values: ['start_down_end_up', 'start_up_end_down', 'all_up', 'all_down'].map((name) => word(name)),
    }),
    argument('pad_mode', 'enum', "Unless it is `none`, also gives the sequences that run past a video's end.", {
      default: 'none',
      values: [
        word('none'),
        word('constant'),
        word('edge', 'repeat'),
        word('reflect_101', 'reflect'),
        word('reflect_1001', 'symmetric'),
      ],
    }),
    argument('fill_value', 'int', 'For `pad_mode: constant`: one level, or one for each channel; 0 by default.', {
      list: true,
      minimum: 0,
      maximum: 255,
    }),
    // DALI 1.53 leaves out the end of a range, whatever this says.
    ...ignored('file_list_include_end'),
  ],
  countOutputs(args) {
    const levels = args.numbers('fill_value').length;
    if (args.has('fill_value') && levels !== 1 && levels !== 3)
      throw argumentError('fill_value', `takes 1 or 3 numbers, not ${levels}`);
    return videoReader.countOutputs(args);
  },
};
