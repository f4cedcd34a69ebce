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
    'Reads sequences of video frames in FHWC layout. The second output is the int32 [1] label, unless ' +
    "`filenames` is given without `labels`. If enabled, the first frame's int32 [1] number and each frame's " +
    'float32 timestamp follow. With only `file_root`, each subfolder is a class.',
  args: [
    ...namingArguments('filenames', '`name label [start [end]]`'),
    labelsArgument('filenames'),
    ...classArguments(EXTENSIONS),
    argument('label_matrix', 'string', 'A `.npy` array whose rows replace the labels: a file with label i gets row i.'),
    argument('sequence_length', 'int', 'The number of frames in a sequence.', { required: true, ...COUNT }),
    argument('stride', 'int', 'The distance between consecutive frames of a sequence.', { default: 1, ...COUNT }),
    argument(
      'step',
      'int',
      'The distance in frames between the starts of sequences. If negative, it is `sequence_length` times ' +
        '`stride`.',
      {
        default: -1,
      },
    ),
    flag(
      'pad_sequences',
      'Keeps sequences that run past the end of a video, and pads them with black frames whose timestamp is -1.',
    ),
    flag('enable_frame_num', "Adds the output with the first frame's number."),
    flag('enable_timestamps', "Adds the output with the seconds since the video's first frame."),
    flag(
      'file_list_frame_num',
      'Reads the ranges in `file_list` as frame numbers instead of seconds. In either unit, a negative number ' +
        'counts from the end.',
    ),
    flag('file_list_include_preceding_frame', 'Rounds a range in seconds outward to frames, not inward.'),
    argument('image_type', 'enum', 'The colour space. With `ycbcr`, the decoded values are not converted.', {
      default: 'rgb',
      values: [word('rgb'), word('ycbcr')],
    }),
    argument('dtype', 'enum', "The frames' element type.", {
      default: 'uint8',
      values: [word('uint8'), word('float32', 'float')],
    }),
    flag('normalized', 'Divides by 255. It needs `dtype: float32`.'),
    argument('channels', 'int', 'The number of channels, which must be 3.', { default: 3, minimum: 3, maximum: 3 }),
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
  doc: 'Combines `readers.video` and `resize` in one pass, so that no full-size RGB frame is stored.',
  resizes: true,
};

const OF_FIRST_READER_ONLY = ['pad_sequences', 'file_list_frame_num', 'file_list_include_preceding_frame'];

export const experimentalVideoReader: ShardReader = {
  ...videoReader,
  name: 'experimental.readers.video',
  doc:
    "Reads video as `readers.video` does, but with the range and padding arguments of DALI's newer reader. Its " +
    'timestamps are float64.',
  args: [
    ...videoReader.args.filter(({ name }) => !OF_FIRST_READER_ONLY.includes(name)),
    argument('file_list_format', 'enum', 'The unit of the ranges in `file_list`.', {
      default: 'timestamps',
      values: [word('timestamps'), word('frames')],
    }),
    argument('file_list_rounding', 'enum', 'How the ends of a range in seconds are rounded to frames.', {
      default: 'start_down_end_up',
      values: ['start_down_end_up', 'start_up_end_down', 'all_up', 'all_down'].map((name) => word(name)),
    }),
    argument('pad_mode', 'enum', 'How to pad sequences that run past the end of a video. `none` drops them.', {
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
