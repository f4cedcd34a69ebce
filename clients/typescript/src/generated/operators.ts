// Written by "npm run generate". Do not edit.

import type { DataNode, InputsThen, List, ListsThen, NodeForEach, NodeOptions, Operand } from '../builder/nodes.js';

type Dtype = "bool" | "BOOL" | "uint8" | "UINT8" | "int8" | "INT8" | "uint16" | "UINT16" | "int16" | "INT16" | "uint32" | "UINT32" | "int32" | "INT32" | "uint64" | "UINT64" | "int64" | "INT64" | "float16" | "FLOAT16" | "bfloat16" | "BFLOAT16" | "float32" | "FLOAT" | "float" | "float64" | "FLOAT64";
type Mode = "expand" | "halfway" | "fixed";
type ImageType = "rgb" | "RGB" | "bgr" | "BGR" | "gray" | "GRAY" | "ycbcr" | "YCbCr";
type Rounding = "round" | "truncate";
type OutOfBoundsPolicy = "error" | "pad" | "trim_to_shape";
type Compat = "dali" | "torchvision" | "transformers" | "opencv" | "torch";
type InterpType = "nearest" | "INTERP_NN" | "nn" | "linear" | "INTERP_LINEAR" | "cubic" | "INTERP_CUBIC" | "lanczos3" | "INTERP_LANCZOS3" | "triangular" | "INTERP_TRIANGULAR" | "gaussian" | "INTERP_GAUSSIAN" | "area" | "INTERP_AREA" | "box" | "INTERP_BOX" | "hamming" | "INTERP_HAMMING";
type OutputType = "rgb" | "RGB" | "bgr" | "BGR" | "gray" | "GRAY" | "ycbcr" | "YCbCr" | "any_data" | "ANY_DATA" | "index";
type PadMode = "none" | "constant" | "edge" | "repeat" | "reflect_101" | "reflect" | "reflect_1001" | "symmetric";
type Spacing = "linspace" | "starts" | "middles";
type Mode2 = "default" | "stretch" | "not_larger" | "not_smaller";
type SizeRule = "transformers" | "sam" | "janus" | "idefics3" | "pixtral" | "dpt" | "vilt" | "yolos" | "qwen2_vl" | "qwen3_vl" | "siglip2" | "gemma4";
type SizeRounding = "nearest" | "up" | "down";
type Subsampling = "yuv420" | "yuv422" | "yuv444";
type Algorithm = "bilinear_ocv" | "edgeaware_ocv" | "gray_ocv" | "default_npp" | "bilinear_npp";
type Border = "reflect_101" | "reflect_1001" | "wrap" | "clamp" | "constant";
type Mode3 = "same" | "valid";
type Algorithm2 = "lz4" | "LZ4";
type LastSequencePolicy = "partial" | "pad" | "drop";
type ImageType2 = "rgb" | "ycbcr";
type Dtype2 = "uint8" | "float32" | "float";
type FileListFormat = "timestamps" | "frames";
type FileListRounding = "start_down_end_up" | "start_up_end_down" | "all_up" | "all_down";
type Interp = "nearest" | "INTERP_NN" | "nn" | "linear" | "INTERP_LINEAR";
type PixelOrigin = "corner" | "center";
type SizeRounding2 = "round" | "truncate" | "ceil";
type PcmDtype = "uint8" | "int16" | "int24" | "int32" | "float32" | "float" | "float64";
type MelFormula = "slaney" | "htk";
type PatchLayout = "cfhw" | "fchw" | "fhwc";
type Border2 = "zero" | "clamp" | "reflect";
type ThresholdType = "iou" | "overlap";
type OnNull = "fail" | "empty";
type PairBy = "name" | "position";
type Dtype3 = "int16" | "int32" | "float32" | "float";
type ImageType3 = "rgb" | "bgr" | "gray" | "ycbcr";
type MissingComponentBehavior = "empty" | "" | "skip" | "error";
type Rule = "internvl" | "cohere2" | "llava_next" | "llama4" | "idefics3";
type Format = "anchor_shape" | "start_end" | "box";
type Thumbnail = "none" | "first" | "last";
type WithSeed = {
  /** Takes the place of the pipeline's seed and the node's id, unless it is negative. */ seed?: number;
};
type WithDtype = {
  /** The output's element type, by default the input's. Values are not rescaled to its range. */ dtype?: Dtype;
};
type WithDtype2 = {
  /** The output's element type. Default: `"float32"`. */ dtype?: Dtype;
};
type WithCrop = {
  /** The window's `[height, width]` or `[depth, height, width]`. Sizes are truncated, and a size below 1 keeps the whole axis. */ crop?: List<number> | DataNode;
  /** The window's depth in a volume, or its frames in a sequence of images. Default: `0`. */ crop_d?: number | DataNode;
  /** The window's height; give it with `crop_w`, in place of `crop`. Default: `0`. */ crop_h?: number | DataNode;
  /** The window's position, from 0 at the left edge to 1 at the right. Default: `0.5`. */ crop_pos_x?: number | DataNode;
  /** The window's position, from 0 at the top to 1 at the bottom. Default: `0.5`. */ crop_pos_y?: number | DataNode;
  /** The window's position, from 0 at the front to 1 at the back. Default: `0.5`. */ crop_pos_z?: number | DataNode;
  /** The window's width; give it with `crop_h`, in place of `crop`. Default: `0`. */ crop_w?: number | DataNode;
  /** How the window's start, `position * (input size - window size)`, is rounded: half away from zero, or toward zero. If it is not set, `compat` decides. Default: `"round"`. */ rounding?: Rounding;
};
type WithDtype3 = {
  /** The output's element type, by default the input's. */ dtype?: Dtype;
};
type WithCompat = {
  /** The library whose pixels and rounding to match. The default is the spec's `compat`. Default: `"dali"`. */ compat?: Compat;
};
type WithInterpType = {
  /** The interpolation filter, for both downscaling and upscaling. Default: `"linear"`. */ interp_type?: InterpType | DataNode;
  /** The filter for upscaling, and for an axis that keeps its size. Default: `"linear"`. */ mag_filter?: InterpType | DataNode;
  /** The filter for downscaling. Default: `"linear"`. */ min_filter?: InterpType | DataNode;
};
type WithAntialias = {
  /** Antialiases when downscaling. With `compat: opencv` it is off by default, and with `compat: torch` it must be on. Default: `true`. */ antialias?: boolean;
};
type WithAcceptTruncated = {
  /** Decodes a truncated file as far as it goes. The missing pixels are grey in a JPEG, and zeros in other formats. Default: `false`. */ accept_truncated?: boolean;
  /** Composites a transparent image over this grey level or `[red, green, blue]`, given from 0 to 255 for any `dtype`. Results round to nearest, and the output has no alpha channel. */ background?: List<number>;
  /** The output type: uint8, uint16 or float32, with full ranges of 255, 65535 and 1. uint8 takes the high byte of 16-bit pixels. Signed, 32-bit and floating-point pixels are not rescaled, and must fit the type. For those and for `index`, the type may also be int16, int32 or uint32. Default: `"uint8"`. */ dtype?: Dtype;
  /** The output's colour space. `any_data` keeps the file's channels, including alpha, which the others drop. `index` is for masks: it returns one channel of palette indexes or grey levels, without rescaling them to `dtype`. Default: `"rgb"`. */ output_type?: OutputType;
};
type WithAdjustOrientation = {
  /** Rotates the image upright, following its EXIF or XMP orientation. It is on by default. With `compat: torchvision` it is on by default only for TIFF, as in torchvision. */ adjust_orientation?: boolean;
};
type WithNumAttempts = {
  /** The number of windows to try before taking the largest one that the ranges allow. Default: `10`. */ num_attempts?: number;
  /** The range of the window's area, as fractions of the image's. Default: `[0.08,1]`. */ random_area?: List<number>;
  /** The range of the window's width divided by its height, which is sampled log-uniformly. Default: `[0.75,1.3333333333333333]`. */ random_aspect_ratio?: List<number>;
};
type WithAxes = {
  /** The axes to slice, with -1 as the last. An empty list means all axes. The default is W and H, in that order, or axes 1 and 0 if there is no layout. */ axes?: List<number> | DataNode;
  /** The axes to slice, by the layout's letters. */ axis_names?: string;
  /** The end, exclusive. */ end?: List<number> | DataNode;
  /** Reads a floating-point anchor input as fractions of the input's size. Default: `true`. */ normalized_anchor?: boolean;
  /** Reads a floating-point shape input as fractions of the input's size. Default: `true`. */ normalized_shape?: boolean;
  /** `end` as a fraction of the input's size. */ rel_end?: List<number> | DataNode;
  /** `shape` as a fraction of the input's size. */ rel_shape?: List<number> | DataNode;
  /** `start` as a fraction of the input's size. */ rel_start?: List<number> | DataNode;
  /** The size of the slice. */ shape?: List<number> | DataNode;
  /** The start: one for all sliced axes, or one for each. */ start?: List<number> | DataNode;
};
type WithMaxPixels = {
  /** Downscales a larger image to at most this many pixels. Use it in place of a size. */ max_pixels?: number | DataNode;
  /** Resizes the longer side to this length, and keeps the aspect ratio. */ resize_longer?: number | DataNode;
  /** Resizes the shorter side to this length, and keeps the aspect ratio. */ resize_shorter?: number | DataNode;
  /** The width, as in `size`. */ resize_x?: number | DataNode;
  /** The height, as in `size`. */ resize_y?: number | DataNode;
  /** A volume's depth, as in `size`. */ resize_z?: number | DataNode;
  /** The output size: a number for each spatial axis, such as `[height, width]`, or one for all. With 0, `mode` chooses the size. A negative size flips the axis. */ size?: List<number> | DataNode;
};
type WithMaxSize = {
  /** The maximum size of each spatial axis, or one maximum for all. 0 means no limit. */ max_size?: List<number>;
  /** `default` scales an axis without a size in proportion to the others, and `stretch` leaves it unchanged. `not_larger` fits the image inside the size and `not_smaller` covers the size, and both keep the aspect ratio. Default: `"default"`. */ mode?: Mode2;
  /** `roi_start` and `roi_end` are fractions of the input instead of pixels. Default: `false`. */ roi_relative?: boolean;
  /** If the size is fractional, adjusts the region of interest so that the scale stays exact. Default: `true`. */ subpixel_scale?: boolean;
};
type WithRoiEnd = {
  /** The opposite corner of the region. An axis is flipped if its end is before its start. */ roi_end?: List<number> | DataNode;
  /** One corner of the region of interest, in the same axis order as `size`. */ roi_start?: List<number> | DataNode;
};
type WithFrameMultiple = {
  /** The number of frames in a patch, for the `qwen3_vl` rule. A single image counts as that many frames. Default: `1`. */ frame_multiple?: number;
  /** Upscales a smaller image to at least this many pixels. Use it in place of a size. */ min_pixels?: number;
  /** The minimum length of a side, for a `size_rule` that takes a size. Default: `0`. */ min_size?: number;
  /** Rounds each side to a multiple of this, as Qwen2-VL does. Use it in place of a size, or with `size_rule`. Default: `1`. */ size_multiple?: number;
  /** How a side is rounded to `size_multiple`, for a `size_rule` that takes a size. Default: `"nearest"`. */ size_rounding?: SizeRounding;
  /** Computes the size [as a model's own processor does](images.md#sizes-that-models-choose). */ size_rule?: SizeRule;
};
type WithFps = {
  /** Limits the frame rate, by keeping only the first frame of every `1 / fps` seconds. */ fps?: number;
  /** What happens to a sequence that is cut short, as at the end of the stream. `pad` adds zeros. Default: `"partial"`. */ last_sequence_policy?: LastSequencePolicy;
  /** The number of frames in a sample. Default: `1`. */ sequence_length?: number;
  /** The distance in frames between the starts of samples. The default is `sequence_length`. */ step?: number;
};
type WithInterpType2 = {
  /** The interpolation filter, for both downscaling and upscaling. Default: `"linear"`. */ interp_type?: InterpType;
  /** The filter for upscaling, and for an axis that keeps its size. Default: `"linear"`. */ mag_filter?: InterpType;
  /** Downscales a larger image to at most this many pixels. Use it in place of a size. */ max_pixels?: number;
  /** The filter for downscaling. Default: `"linear"`. */ min_filter?: InterpType;
  /** Resizes the longer side to this length, and keeps the aspect ratio. */ resize_longer?: number;
  /** Resizes the shorter side to this length, and keeps the aspect ratio. */ resize_shorter?: number;
  /** The width, as in `size`. */ resize_x?: number;
  /** The height, as in `size`. */ resize_y?: number;
  /** A volume's depth, as in `size`. */ resize_z?: number;
  /** The opposite corner of the region. An axis is flipped if its end is before its start. */ roi_end?: List<number>;
  /** One corner of the region of interest, in the same axis order as `size`. */ roi_start?: List<number>;
  /** The output size: a number for each spatial axis, such as `[height, width]`, or one for all. With 0, `mode` chooses the size. A negative size flips the axis. */ size?: List<number>;
};
type WithFileRoot = {
  /** The dataset's folder. With a list of files, it is the folder that their names are relative to. */ file_root?: string;
  /** The column of `file_list` that holds the file names, by header or by number from 1. */ name_column?: string;
};
type WithChannels = {
  /** The number of channels, which must be 3. Default: `3`. */ channels?: number;
  /** The frames' element type. Default: `"uint8"`. */ dtype?: Dtype2;
  /** Adds the output with the first frame's number. Default: `false`. */ enable_frame_num?: boolean;
  /** Adds the output with the seconds since the video's first frame. Default: `false`. */ enable_timestamps?: boolean;
  /** Globs for the files to read. The default matches these extensions: mp4, m4v, mov, mkv, webm, avi, ts, mts, m2ts, mpg, mpeg, 3gp, 3g2, flv, wmv, ogv, mxf, asf, vob, m2v, dv, ivf, y4m, gif, h264, 264, h265, 265, hevc. */ file_filters?: List<string>;
  /** A text file with `name label [start [end]]` on each line, a CSV file or JSON Lines. Names are relative to it, or to `file_root`. */ file_list?: string;
  /** The file names, or `list:HASH` for an uploaded list. */ filenames?: List<string>;
  /** The colour space. With `ycbcr`, the decoded values are not converted. Default: `"rgb"`. */ image_type?: ImageType2;
  /** A `.npy` array whose rows replace the labels: a file with label i gets row i. */ label_matrix?: string;
  /** One for each of `filenames`; by default their indexes. */ labels?: List<number>;
  /** Divides by 255. It needs `dtype: float32`. Default: `false`. */ normalized?: boolean;
  /** The distance in frames between the starts of sequences. If negative, it is `sequence_length` times `stride`. Default: `-1`. */ step?: number;
  /** Also ends the shuffle window once it holds this many bytes, counting 1,024 extra bytes for each sample. Default: `1073741824`. */ window_bytes?: number;
};
type WithClasses = {
  /** The class names in label order, for class folders and text labels. */ classes?: List<string>;
  /** Takes the classes from another folder or list, such as the training set, in place of `classes`. */ classes_from?: string;
  /** Globs for the class folders. `.` selects the files directly in `file_root`. */ dir_filters?: List<string>;
  /** The column that holds the labels. An empty string makes each label its row number, from 0. */ label_column?: string;
};
type WithSequenceLength = {
  /** The number of frames in a sequence. */ sequence_length: number;
  /** The distance between consecutive frames of a sequence. Default: `1`. */ stride?: number;
};
type WithNumShards = {
  /** The number of shards, unless the stream sets its own `num_shards`. Default: `1`. */ num_shards?: number;
  /** Fills the last batch, unless the stream sets its own `last_batch`. Default: `false`. */ pad_last_batch?: boolean;
  /** The number of batches to prefetch, up to 1,024. It applies only if it exceeds the spec's `prefetch_queue_depth`. */ prefetch_queue_depth?: number;
  /** Shuffles the samples anew in each epoch. Default: `false`. */ random_shuffle?: boolean;
  /** The seed for shuffling. If it is unset or negative, the pipeline's seed is used. */ seed?: number;
  /** The shard to read, unless the stream sets its own `shard_id`. Default: `0`. */ shard_id?: number;
  /** Shuffles as `random_shuffle` does, and redistributes samples among the shards in each epoch, even with `stick_to_shard`. Default: `false`. */ shuffle_after_epoch?: boolean;
  /** Keeps a stream on the same shard. By default it moves to the next shard in each epoch. Default: `false`. */ stick_to_shard?: boolean;
  /** Reads local files with `O_DIRECT`, bypassing the page cache. Default: `false`. */ use_o_direct?: boolean;
};
type WithInitialFill = {
  /** The size of the shuffle window, in samples. Default: `1024`. */ initial_fill?: number;
};
type WithFillValue = {
  /** The value of pixels outside the input. Default: `0`. */ fill_value?: number;
  /** The interpolation method. Default: `"nearest"`. */ interp_type?: Interp;
  /** If it is 0, the sample is left unchanged. Default: `1`. */ mask?: number | DataNode;
};
type WithShape = {
  /** The shape of each sample. Without it or an input, a sample is one number. */ shape?: List<number> | DataNode;
};
type WithEpochSize = {
  /** The number of samples in an epoch of a weighted mix. A source that runs out then starts again. */ epoch_size?: number;
  /** A weight for each path. The paths are then mixed at random in these proportions. */ weights?: List<number>;
  /** Also ends the shuffle window once it holds this many bytes, counting 1,024 extra bytes for each sample. Default: `268435456`. */ window_bytes?: number;
};
type WithAxes2 = {
  /** The axes to reduce, with -1 as the last. Without this or `axis_names`, all of them. */ axes?: List<number>;
  /** The axes to reduce, by the layout's letters, such as `HW`. */ axis_names?: string;
  /** Keeps the reduced axes, with size 1. Default: `false`. */ keep_dims?: boolean;
};
type WithLayout = {
  /** The new layout, or an empty string for none. By default, the layout is kept if the number of axes is unchanged. */ layout?: string;
  /** The new shape as multiples of the input's sizes, rounded half up. One can be negative, and is then inferred. */ rel_shape?: List<number> | DataNode;
  /** The new shape. One size can be negative, and is then inferred. The shape can also be the second input. */ shape?: List<number> | DataNode;
  /** For each output axis, the input axis whose size it takes, or -1 for size 1. `rel_shape` multiplies these sizes. */ src_dims?: List<number> | DataNode;
};
type WithReverseOrder = {
  /** Applies the transforms in reverse order, so that an input matrix is applied last. Default: `false`. */ reverse_order?: boolean;
};
type AudioResampleArgs = NodeOptions & {
    /** The input's sampling rate, in the unit of `out_rate`. */ in_rate?: number | DataNode;
    /** The output's sampling rate. */ out_rate?: number | DataNode;
    /** The output rate divided by the input rate. */ scale?: number | DataNode;
    /** The output's length. */ out_length?: number | DataNode;
    /** The resampling filter's length: 0 gives 3 lobes, 50 gives 16, and 100 gives 64. Default: `50`. */ quality?: number;
    /** Applies a low-pass filter before downsampling. DALI does not, so its high frequencies alias. Default: `true`. */ antialias?: boolean;
    /** The output's element type, by default the input's. Values are scaled to its range, which is -1 to 1 for a floating type. */ dtype?: Dtype;
  };
type BbFlipArgs = NodeOptions & {
    /** Flips horizontally if it is not 0. Default: `1`. */ horizontal?: number | DataNode;
    /** Flips vertically if it is not 0. Default: `0`. */ vertical?: number | DataNode;
    /** Boxes are `[left, top, right, bottom]` instead of `[x, y, width, height]`. Default: `false`. */ ltrb?: boolean;
  };
type BboxPasteArgs = NodeOptions & {
    /** The canvas's size as a multiple of the image's, as in `paste`. */ ratio: number | DataNode;
    /** The image's position, from 0 at the left edge to 1 at the right. Default: `0.5`. */ paste_x?: number | DataNode;
    /** The image's position, from 0 at the top to 1 at the bottom. Default: `0.5`. */ paste_y?: number | DataNode;
    /** Boxes are `[left, top, right, bottom]` instead of `[x, y, width, height]`. Default: `false`. */ ltrb?: boolean;
  };
type BboxRotateArgs = NodeOptions & {
    /** The counter-clockwise angle in degrees. */ angle: number | DataNode;
    /** The image's shape before it is rotated. */ input_shape: List<number> | DataNode;
    /** The axes of `input_shape`; by default `HW`, which also fits `HWC`. */ shape_layout?: string;
    /** `xyXY` for corners, which is the default, or `xyWH`. */ bbox_layout?: string;
    /** Coordinates run from 0 to 1. If false, they are pixels. Default: `true`. */ bbox_normalized?: boolean;
    /** The `keep_size` that `rotate` was given. Default: `false`. */ keep_size?: boolean;
    /** The height and width that `rotate` was given. */ size?: List<number> | DataNode;
    /** `expand` grows a box to enclose its rotated corners, `fixed` keeps its size, and `halfway` is between the two. Default: `"expand"`. */ mode?: Mode;
    /** A box is dropped if less than this fraction of it remains on the canvas. Default: `0.1`. */ remove_threshold?: number;
  };
type BoxEncoderArgs = NodeOptions & {
    /** Left, top, right and bottom of each anchor, in one list. */ anchors: List<number>;
    /** The IoU above which an anchor matches a box. Default: `0.5`. */ criteria?: number;
    /** Returns each box as SSD offsets from its anchor, with zeros for an unmatched anchor. Default: `false`. */ offset?: boolean;
    /** Multiplies boxes and anchors before the offsets are taken. Default: `1`. */ scale?: number;
    /** The values to subtract from the four offsets. Default: `[0,0,0,0]`. */ means?: List<number>;
    /** The values to divide the four offsets by, after `means` is subtracted. Default: `[1,1,1,1]`. */ stds?: List<number>;
  };
type BrightnessArgs = NodeOptions & WithDtype & {
    /** Multiplies every channel. Default: `1`. */ brightness?: number | DataNode;
    /** An offset that is added last, where 1 is the full intensity of the output type. Default: `0`. */ brightness_shift?: number | DataNode;
  };
type BrightnessContrastArgs = NodeOptions & WithDtype & {
    /** Multiplies every channel. Default: `1`. */ brightness?: number | DataNode;
    /** An offset that is added last, where 1 is the full intensity of the output type. Default: `0`. */ brightness_shift?: number | DataNode;
    /** Multiplies the distance from mid-grey. Default: `1`. */ contrast?: number | DataNode;
    /** The mid-grey level. The default is half the input type's positive range, or 0.5 for floats. */ contrast_center?: number | DataNode;
  };
type CastArgs = NodeOptions & {
    /** The output's element type. */ dtype: Dtype;
  };
type CatArgs = NodeOptions & {
    /** The axis to join along, with -1 as the last. Default: `0`. */ axis?: number;
    /** The axis to join along, as a letter of the layout. */ axis_name?: string;
  };
type ColorSpaceConversionArgs = NodeOptions & {
    /** The input's colour space. */ image_type: ImageType;
    /** The output's colour space. */ output_type: ImageType;
  };
type ColorTwistArgs = NodeOptions & WithDtype & {
    /** The hue rotation in degrees. Default: `0`. */ hue?: number | DataNode;
    /** Multiplies the saturation: 0 gives grey. Default: `1`. */ saturation?: number | DataNode;
    /** Multiplies the distance from mid-grey. Default: `1`. */ contrast?: number | DataNode;
    /** Multiplies every channel. Default: `1`. */ brightness?: number | DataNode;
  };
type ContrastArgs = NodeOptions & WithDtype & {
    /** Multiplies the distance from mid-grey. Default: `1`. */ contrast?: number | DataNode;
    /** The mid-grey level. The default is half the input type's positive range, or 0.5 for floats. */ contrast_center?: number | DataNode;
  };
type CoordFlipArgs = NodeOptions & {
    /** Flips x if it is not 0. Default: `1`. */ flip_x?: number | DataNode;
    /** Flips y if it is not 0. Default: `0`. */ flip_y?: number | DataNode;
    /** Flips z if it is not 0. Default: `0`. */ flip_z?: number | DataNode;
    /** The x that stays in place. Default: `0.5`. */ center_x?: number | DataNode;
    /** The y that stays in place. Default: `0.5`. */ center_y?: number | DataNode;
    /** The z that stays in place. Default: `0.5`. */ center_z?: number | DataNode;
    /** The order of a point's coordinates, such as `yx`; by default x, y and z. */ layout?: string;
  };
type CoordTransformArgs = NodeOptions & WithDtype2 & {
    /** The matrix, with a row for each output coordinate, or one factor for all coordinates. Default: `[1]`. */ M?: List<number> | DataNode;
    /** The translation: one number, or one for each row of `M`. Default: `[0]`. */ T?: List<number> | DataNode;
    /** `M` with `T` as its last column, which is what `transforms.*` return. */ MT?: List<number> | DataNode;
  };
type CropArgs = NodeOptions & WithCrop & WithDtype3 & WithCompat & {
    /** What happens if the window is larger than the input: the sample fails, the input is padded, or the window shrinks. With `compat` set to `torchvision`, `transformers` or `torch`, the default is `pad`. Default: `"error"`. */ out_of_bounds_policy?: OutOfBoundsPolicy;
    /** The padding: one value, or one for each output channel. For an integer type, it is truncated and clamped. Default: `[0]`. */ fill_values?: List<number>;
  };
type CropBoxesArgs = NodeOptions & WithInterpType & WithAntialias & WithDtype3 & WithCompat & {
    /** The output's `[height, width]`, or one number for both. */ size: List<number> | DataNode;
    /** The boxes are in fractions of the image, not pixels. Default: `false`. */ relative?: boolean;
  };
type CropMirrorNormalizeArgs = NodeOptions & WithCrop & WithDtype2 & WithCompat & {
    /** Flips horizontally after cropping, if it is not 0. Default: `0`. */ mirror?: number | DataNode;
    /** What to subtract: one value, or one for each channel. Default: `[0]`. */ mean?: List<number> | DataNode;
    /** What to divide by: one value, or one for each channel. Default: `[1]`. */ std?: List<number> | DataNode;
    /** Multiplies the normalized value. Default: `1`. */ scale?: number;
    /** An offset that is added last. Default: `0`. */ shift?: number;
    /** The order of the output's axes, or an empty string to keep the input's. The default is channels first: `CHW`, `FCHW`, `CDHW` or `FCDHW`. */ output_layout?: string;
    /** Pads the number of channels to a power of two. The new channels hold `fill_values` under the `pad` policy, and otherwise 0. Default: `false`. */ pad_output?: boolean;
    /** What happens if the window is larger than the input: the sample fails, the input is padded, or the window shrinks. With `compat` set to `torchvision`, `transformers` or `torch`, the default is `pad`. Default: `"error"`. */ out_of_bounds_policy?: OutOfBoundsPolicy;
    /** The padding: one value, or one for each output channel. For an integer type, it is truncated and clamped. Default: `[0]`. */ fill_values?: List<number>;
  };
type DecodersAudioArgs = NodeOptions & {
    /** Resamples to this rate in hertz, as `audio_resample` does. 0 keeps the file's rate. Default: `0`. */ sample_rate?: number | DataNode;
    /** The resampling filter's length: 0 gives 3 lobes, 50 gives 16, and 100 gives 64. Default: `50`. */ quality?: number;
    /** Applies a low-pass filter before downsampling. DALI does not, so its high frequencies alias. Default: `true`. */ antialias?: boolean;
    /** Averages the channels, and drops their axis. Default: `false`. */ downmix?: boolean;
    /** `int16` or `int32` at full range, or `float32` from -1 to 1. Default: `"float32"`. */ dtype?: Dtype;
    /** Skips this many seconds at the start. A compressed file is still decoded in full. Default: `0`. */ offset?: number | DataNode;
    /** Keeps at most this many seconds after `offset`. A negative value keeps the rest. Default: `-1`. */ duration?: number | DataNode;
    /** Gives the samples of a file that ends before its declared length, which otherwise fails. Default: `false`. */ accept_truncated?: boolean;
  };
type DecodersImageArgs = NodeOptions & WithAcceptTruncated & WithAdjustOrientation & WithCompat & {
    /** Decodes a JPEG at 1/2, 1/4 or 1/8 scale, as long as its shorter side keeps at least this many pixels. This changes the size and the pixels, and always runs on the CPU. */ reduce_to?: number;
  };
type DecodersNumpyArgs = NodeOptions & {
    /** The output's element type, by default the file's. Values are converted as in `cast`. */ dtype?: Dtype;
  };
type DecodersVideoArgs = NodeOptions & WithMaxPixels & WithMaxSize & WithRoiEnd & WithFrameMultiple & WithInterpType & WithAntialias & {
    /** Selects this many frames, evenly spaced by index from the first to the last. */ num_frames?: number | DataNode;
    /** Samples at this frame rate, taking the frame that is displayed at each moment. */ fps?: number | DataNode;
    /** If more frames would be selected, keeps this many of them, evenly spaced. */ max_frames?: number | DataNode;
    /** Selects frames by index, in any order. Indexes may repeat. */ frames?: List<number> | DataNode;
    /** The first frame to choose from; 0 by default. */ start_frame?: number | DataNode;
    /** The frame to stop before; by default the clip's end. */ end_frame?: number | DataNode;
    /** Selects this many frames, starting at `start_frame`. */ sequence_length?: number | DataNode;
    /** The distance between selected frames, which is 1 by default. */ stride?: number | DataNode;
    /** How frames past the end of the video are padded. `none` omits them, and fails the sample if `frames` lists one. Default: `"constant"`. */ pad_mode?: PadMode;
    /** Samples the whole video as `transformers` does. The number of frames is `num_frames`, or the duration times `fps` rounded down, or else all of them. `linspace` runs from the first frame to the last. `starts` and `middles` take one frame from each of that many equal segments, and fail a video with too few frames. */ spacing?: Spacing;
    /** With `spacing`, the minimum number of frames. Setting it also caps a number derived from `fps` at the video's length. */ min_frames?: number | DataNode;
    /** With `spacing`, rounds the number of frames down to a multiple of this. Default: `1`. */ count_multiple?: number;
    /** For `pad_mode: constant`: one level, or one for each channel; 0 by default. */ fill_value?: List<number>;
  };
type EncodersJpegArgs = NodeOptions & {
    /** The quality, on libjpeg's scale. Default: `95`. */ quality?: number | DataNode;
    /** The chroma subsampling: 4:2:0, 4:2:2 or none. Default: `"yuv420"`. */ subsampling?: Subsampling;
  };
type EncodersPngArgs = NodeOptions & {
    /** zlib's level. A higher one is slower, and gives a smaller file. Default: `6`. */ compression?: number;
  };
type EraseArgs = NodeOptions & {
    /** The start of each region along each of `axes`, listed one region after another. The default is 0. */ anchor?: List<number> | DataNode;
    /** The size of each region, in the same order as `anchor`. */ shape?: List<number> | DataNode;
    /** The axes that regions are given for, by default all except `C`. A region covers the other axes in full. */ axes?: List<number>;
    /** The same axes as letters of the layout. It overrides `axes`. */ axis_names?: string;
    /** One value, or one for each channel. Default: `[0]`. */ fill_value?: List<number> | DataNode;
    /** Takes `anchor` as a region's centre. Default: `false`. */ centered_anchor?: boolean;
    /** Reads `anchor` and `shape` as fractions of the input's size. Default: `false`. */ normalized?: boolean;
    /** Reads only `anchor` as fractions. Default: `false`. */ normalized_anchor?: boolean;
    /** Reads only `shape` as fractions. Default: `false`. */ normalized_shape?: boolean;
  };
type ExpandDimsArgs = NodeOptions & {
    /** Where the new axes are in the output. */ axes: List<number> | DataNode;
    /** A letter for each of `axes`. Without them the layout is lost. */ new_axis_names?: string;
  };
type ExperimentalDebayerArgs = NodeOptions & {
    /** The row and column of blue in the 2×2 tile that starts at the second row and column, as OpenCV names patterns. A sequence may have one for each frame. */ blue_position: List<number> | DataNode;
    /** The interpolation: OpenCV's bilinear, edge-aware or grey, or NPP's, which interpolates green in the direction where the pixel's own colour changes least. Default: `"bilinear_ocv"`. */ algorithm?: Algorithm;
  };
type ExperimentalFilterArgs = NodeOptions & WithDtype3 & {
    /** The position in the filter that lies over the output pixel, on each axis. -1 is the centre. A sequence can have one for each frame. Default: `[-1]`. */ anchor?: List<number> | DataNode;
    /** How the input is padded. `reflect_101` mirrors it, `reflect_1001` also repeats the edge pixel, `wrap` tiles it, `clamp` extends the edge, and `constant` uses the third input or 0. Default: `"reflect_101"`. */ border?: Border;
    /** With `valid`, the output has only the places where the whole filter fits. Default: `"same"`. */ mode?: Mode3;
  };
type ExperimentalInflateArgs = NodeOptions & {
    /** The shape of one chunk's result. */ shape: List<number> | DataNode;
    /** The output's element type. Default: `"uint8"`. */ dtype?: Dtype;
    /** Where each chunk begins. By default, where the one before it ends. */ chunk_offsets?: List<number> | DataNode;
    /** The bytes of each chunk. By default, up to the next one or to the input's end. */ chunk_sizes?: List<number> | DataNode;
    /** A letter for each axis of `shape`. */ layout?: string;
    /** The letter for the axis of the chunks; `F` by default. */ sequence_axis_name?: string;
    /** LZ4's block format, with no frame and no stored size. Default: `"lz4"`. */ algorithm?: Algorithm2;
  };
type ExperimentalRemapArgs = NodeOptions & {
    /** The interpolation method. Default: `"linear"`. */ interp?: Interp;
    /** The point of the first pixel that has coordinates (0, 0). OpenCV uses `center`. Default: `"corner"`. */ pixel_origin?: PixelOrigin;
  };
type ExperimentalTensorResizeArgs = NodeOptions & WithMaxSize & WithRoiEnd & WithInterpType & WithAntialias & WithDtype3 & {
    /** The output size for each of `axes`, or one for all, like `size` in `resize`. */ sizes?: List<number> | DataNode;
    /** The scale factor for each of `axes`, in place of `sizes`. */ scales?: List<number> | DataNode;
    /** The axes that the other arguments are given for; by default all. */ axes?: List<number>;
    /** The same axes as letters of the layout. */ axis_names?: string;
    /** How a fractional size is rounded. Default: `"round"`. */ size_rounding?: SizeRounding2;
    /** The point of each axis that stays in place when `subpixel_scale` adjusts the region: 0 is its start, and 1 its end. Default: `[0.5]`. */ alignment?: List<number> | DataNode;
  };
type FlipArgs = NodeOptions & {
    /** Flips horizontally if it is not 0. Default: `1`. */ horizontal?: number | DataNode;
    /** Flips vertically if it is not 0. Default: `0`. */ vertical?: number | DataNode;
    /** Flips a volume front to back if it is not 0. Default: `0`. */ depthwise?: number | DataNode;
  };
type FullArgs = NodeOptions & {
    /** The output's shape. Without it, the output is a scalar. */ shape?: List<number> | DataNode;
  };
type GaussianBlurArgs = NodeOptions & WithDtype3 & {
    /** The standard deviation: one number, or one for each axis, outermost first. 0 means `0.3 * (radius - 1) + 0.8`. Default: `[0]`. */ sigma?: List<number> | DataNode;
    /** The kernel size, which must be odd: one number, or one for each axis. 0 means `2 * ceil(3 * sigma) + 1`. Default: `[0]`. */ window_size?: List<number> | DataNode;
  };
type GetPropertyArgs = NodeOptions & {
    /** The property: `layout`, or `source_info` for the sample's [key](datasets.md#streams) from the first reader. A sample that is sent in a request has an empty key. */ key: string;
  };
type GridMaskArgs = NodeOptions & {
    /** The distance between the starts of squares, in pixels. Default: `100`. */ tile?: number | DataNode;
    /** The side of a square, as a fraction of `tile`. Default: `0.5`. */ ratio?: number | DataNode;
    /** Rotates the grid about the top left corner, in radians. Default: `0`. */ angle?: number | DataNode;
    /** Shifts the rotated grid along its rows, in pixels. Default: `0`. */ shift_x?: number | DataNode;
    /** Shifts the rotated grid along its columns, in pixels. Default: `0`. */ shift_y?: number | DataNode;
  };
type HsvArgs = NodeOptions & {
    /** The hue rotation in degrees. Default: `0`. */ hue?: number | DataNode;
    /** Multiplies the saturation: 0 gives grey. Default: `1`. */ saturation?: number | DataNode;
    /** Multiplies every channel. Default: `1`. */ value?: number | DataNode;
    /** The output's element type. Values are not rescaled to its range. Default: `"uint8"`. */ dtype?: Dtype;
  };
type HueArgs = NodeOptions & WithDtype & {
    /** The hue rotation in degrees. Default: `0`. */ hue?: number | DataNode;
  };
type JitterArgs = NodeOptions & WithFillValue & WithSeed & {
    /** The number of possible offsets along each axis, starting at `-(nDegree // 2)`. Default: `2`. */ nDegree?: number;
  };
type JpegCompressionDistortionArgs = NodeOptions & {
    /** The JPEG quality, from 1 (worst) to 100. Other values are clamped. Default: `50`. */ quality?: number | DataNode;
  };
type LaplacianArgs = NodeOptions & WithDtype3 & {
    /** The size of the derivative kernel, which must be odd: one number, or one for each axis, outermost first. Default: `[3]`. */ window_size?: List<number> | DataNode;
    /** The odd size of the kernel that smooths each axis for the derivatives along the other axes. The default is the derivative's `window_size`, and 1 turns smoothing off. */ smoothing_size?: List<number> | DataNode;
    /** A factor for the derivative along each axis, or one for all. Default: `[1]`. */ scale?: List<number> | DataNode;
    /** Divides each derivative by the gain of its kernels, in place of `scale`. Default: `false`. */ normalized_kernel?: boolean;
  };
type LetterboxArgs = NodeOptions & WithInterpType & WithAntialias & WithDtype3 & WithCompat & {
    /** The output's `[height, width]`, or one number for both. */ size: List<number> | DataNode;
    /** The padding: one value, or one for each channel. Default: `[114]`. */ fill_values?: List<number>;
    /** The image's position, from 0 at the left edge to 1 at the right. Default: `0.5`. */ align_x?: number | DataNode;
    /** The image's position, from 0 at the top to 1 at the bottom. Default: `0.5`. */ align_y?: number | DataNode;
    /** Enlarges an image that is smaller than `size`. Default: `true`. */ upscale?: boolean;
  };
type LookupTableArgs = NodeOptions & WithDtype2 & {
    /** The input values to map. If a key repeats, its last value is used. */ keys?: List<number>;
    /** The output for each of `keys`. */ values?: List<number>;
    /** The output for any other input. Default: `0`. */ default_value?: number;
  };
type MelFilterBankArgs = NodeOptions & {
    /** The number of filters. Default: `128`. */ nfilter?: number;
    /** The signal's sampling rate, in hertz. Default: `44100`. */ sample_rate?: number;
    /** The lowest frequency, in hertz. Default: `0`. */ freq_low?: number;
    /** The highest frequency, in hertz. 0 means half of `sample_rate`. Default: `0`. */ freq_high?: number;
    /** Gives each filter an area of 1, not a peak of 1. Default: `true`. */ normalize?: boolean;
    /** The mel scale. `slaney` is linear below 1 kHz, as in librosa, and `htk` is logarithmic throughout. Default: `"slaney"`. */ mel_formula?: MelFormula;
  };
type MfccArgs = NodeOptions & {
    /** The number of coefficients to keep, up to the number of mel bands. Default: `20`. */ n_mfcc?: number;
    /** The type of the cosine transform. Default: `2`. */ dct_type?: number;
    /** Makes the DCT orthonormal. It applies to types 2 to 4. Default: `false`. */ normalize?: boolean;
    /** The axis of the bands, with -1 as the last. Default: `0`. */ axis?: number;
    /** Unless it is 0, coefficient i is multiplied by `1 + lifter / 2 * sin(pi * (i + 1) / lifter)`. Default: `0`. */ lifter?: number;
  };
type MultiPasteArgs = NodeOptions & {
    /** The canvas's height and width. The default is the size of the sources, which must then be equal. */ output_size?: List<number> | DataNode;
    /** The row and column at which each region begins in its source; by default 0. */ in_anchors?: List<number> | DataNode;
    /** `in_anchors` as fractions of the source. */ in_anchors_rel?: List<number> | DataNode;
    /** The row and column at which each region begins on the canvas; by default 0. */ out_anchors?: List<number> | DataNode;
    /** `out_anchors` as fractions of the canvas. */ out_anchors_rel?: List<number> | DataNode;
    /** The height and width of each region; by default as much as fits. */ shapes?: List<number> | DataNode;
    /** `shapes` as fractions of the source, rounded up. */ shapes_rel?: List<number> | DataNode;
    /** The indexes in the batch of the samples to paste from. The operator must then have one input. */ in_ids?: List<number> | DataNode;
    /** The output's element type. Values are converted as in `cast`. */ dtype?: Dtype;
  };
type NoiseGaussianArgs = NodeOptions & WithSeed & {
    /** The noise's mean. Default: `0`. */ mean?: number | DataNode;
    /** The noise's standard deviation. Default: `1`. */ stddev?: number | DataNode;
  };
type NoiseSaltAndPepperArgs = NodeOptions & WithSeed & {
    /** The chance that a pixel is replaced. Default: `0.05`. */ prob?: number | DataNode;
    /** The chance that a pixel which is replaced becomes salt. Default: `0.5`. */ salt_vs_pepper?: number | DataNode;
    /** The value of salt. The default is the type's maximum, or 1 for floats. */ salt_val?: number | DataNode;
    /** The value of pepper. The default is the type's minimum, or -1 for floats. */ pepper_val?: number | DataNode;
    /** Draws separately for each channel. The channel axis is `C`, or the last axis if there is no layout. Default: `false`. */ per_channel?: boolean;
  };
type NoiseShotArgs = NodeOptions & WithSeed & {
    /** The strength of the noise. 0 adds none. Default: `20`. */ factor?: number | DataNode;
  };
type NonsilentRegionArgs = NodeOptions & {
    /** A window is silent if its power, in decibels relative to `reference_power`, is below this. Default: `-60`. */ cutoff_db?: number | DataNode;
    /** The power that counts as 0 dB. 0 means the power of the loudest window. Default: `0`. */ reference_power?: number | DataNode;
    /** The length of the sliding window, in samples. Default: `2048`. */ window_length?: number;
    /** A value from `window_length` to 65,536 reproduces DALI's CPU operator, which keeps a running float32 sum and resets it after this many samples. Rounding errors can then keep up to that much silence after a loud passage. Imported DALI pipelines use 8,192. Default: `-1`. */ reset_interval?: number;
  };
type NormalizeArgs = NodeOptions & {
    /** The axes to compute statistics over, with -1 as the last. The default is the axes where a `mean` or `stddev` tensor has size 1, or else all axes. */ axes?: List<number>;
    /** The same axes as letters of the layout, such as `HW`. */ axis_names?: string;
    /** The mean to subtract: a number, or a node whose shape is the input's with size 1 along `axes`. By default it is computed from the sample. */ mean?: number | DataNode;
    /** The standard deviation, in the same forms as `mean`. */ stddev?: number | DataNode;
    /** The output's standard deviation. Default: `1`. */ scale?: number;
    /** The output's mean. Default: `0`. */ shift?: number;
    /** A constant that is added to the variance. Default: `0`. */ epsilon?: number;
    /** The delta degrees of freedom: the variance is divided by `N - ddof`. Default: `0`. */ ddof?: number;
    /** The output's element type. Values are converted as in `cast`. Default: `"float32"`. */ dtype?: Dtype;
    /** Computes statistics over the whole batch. The samples must have equal sizes outside `axes`, and `mean` and `stddev`, if given, must be constants. Default: `false`. */ batch?: boolean;
  };
type OneHotArgs = NodeOptions & WithDtype2 & {
    /** The number of classes, which is the size of the new axis. Default: `0`. */ num_classes?: number;
    /** The position of the new axis, with -1 as the last. If it is not set and every sample has one element, the samples are treated as scalars. Default: `-1`. */ axis?: number;
    /** The new axis's letter. Without one the layout is lost. */ axis_name?: string;
    /** The value at a label's class. Default: `1`. */ on_value?: number;
    /** The value at every other class. Default: `0`. */ off_value?: number;
  };
type PadArgs = NodeOptions & {
    /** The axes to pad, with -1 as the last. Without this or `axis_names`, all of them. */ axes?: List<number> | DataNode;
    /** The axes to pad, by the layout's letters, such as `HW`. */ axis_names?: string;
    /** The minimum size: one for all padded axes, or one for each. If it is unset or below 1, the largest size in the batch is used. */ shape?: List<number> | DataNode;
    /** Rounds sizes up to a multiple of this: one number for all padded axes, or one for each. */ align?: List<number> | DataNode;
    /** The padding value. For an integer type, it is truncated and clamped. Default: `0`. */ fill_value?: number | DataNode;
  };
type PasteArgs = NodeOptions & {
    /** The canvas's height and width, as multiples of the image's. */ ratio: number | DataNode;
    /** The canvas's minimum height and width. Default: `0`. */ min_canvas_size?: number | DataNode;
    /** The image's position, from 0 at the left edge to 1 at the right. Default: `0.5`. */ paste_x?: number | DataNode;
    /** The image's position, from 0 at the top to 1 at the bottom. Default: `0.5`. */ paste_y?: number | DataNode;
    /** The canvas's colour: one value, or one for each channel. It is clamped to the type's range. */ fill_value: List<number>;
    /** If it is set, a `fill_value` with several values must have this many. */ n_channels?: number;
  };
type PatchifyArgs = NodeOptions & {
    /** A patch's height and width. */ patch_size: number;
    /** The number of frames in a patch. An image, or a video's last frame, is repeated to fill the patch. Default: `1`. */ temporal_patch_size?: number;
    /** Orders the patches so that each block of `merge_size` × `merge_size` is contiguous. Default: `1`. */ merge_size?: number;
    /** The order of a patch's channels, frames, rows and columns. Default: `"cfhw"`. */ patch_layout?: PatchLayout;
    /** Pads with zeros to this many patches. A sample with more fails. */ max_patches?: number;
    /** What each value is multiplied by. Default: `1`. */ scale?: number;
    /** What to subtract after `scale`: one value, or one for each channel. Default: `[0]`. */ mean?: List<number>;
    /** What to divide by after `mean`: one value, or one for each channel. Default: `[1]`. */ std?: List<number>;
    /** The patches' element type. Default: `"float32"`. */ dtype?: Dtype;
  };
type PeekImageShapeArgs = NodeOptions & WithAdjustOrientation & WithCompat & {
    /** The output's element type. Sizes beyond its range saturate. Default: `"int64"`. */ dtype?: Dtype;
  };
type PerFrameArgs = NodeOptions & {
    /** Replaces the first letter of a layout that does not start with F. Default: `false`. */ replace?: boolean;
  };
type PermuteBatchArgs = NodeOptions & {
    /** The index of the sample to take: one list for the whole batch, or one number for each sample. */ indices: List<number> | DataNode;
  };
type PowerSpectrumArgs = NodeOptions & {
    /** The FFT size, by default the length of the axis. The output has `nfft / 2 + 1` bins. */ nfft?: number;
    /** The axis to transform, with -1 as the last. Default: `-1`. */ axis?: number;
    /** The exponent: 1 for magnitude, and 2 for power. Default: `2`. */ power?: number;
  };
type PreemphasisFilterArgs = NodeOptions & {
    /** The fraction of the previous sample to subtract. Default: `0.97`. */ preemph_coeff?: number | DataNode;
    /** The value of `x[-1]`: 0 for `zero`, `x[0]` for `clamp`, and `x[1]` for `reflect`. Default: `"clamp"`. */ border?: Border2;
    /** The output's element type. Values are not rescaled to its range. Default: `"float32"`. */ dtype?: Dtype;
  };
type RandomBetaArgs = NodeOptions & WithShape & WithSeed & {
    /** The first parameter. The mean is `alpha / (alpha + beta)`. Default: `1`. */ alpha?: number | DataNode;
    /** The second parameter. Default: `1`. */ beta?: number | DataNode;
    /** The output's element type. Values are converted as in `cast`. Default: `"float32"`. */ dtype?: Dtype;
  };
type RandomChoiceArgs = NodeOptions & WithShape & WithSeed & {
    /** The probability of each item. They must sum to 1, and are equal by default. */ p?: List<number> | DataNode;
  };
type RandomCoinFlipArgs = NodeOptions & WithShape & WithSeed & {
    /** The probability of a 1. Values outside 0 to 1 are clamped. Default: `0.5`. */ probability?: number | DataNode;
    /** The output's element type. Default: `"int32"`. */ dtype?: Dtype;
  };
type RandomNormalArgs = NodeOptions & WithShape & WithSeed & {
    /** The distribution's mean. Default: `0`. */ mean?: number | DataNode;
    /** The distribution's standard deviation. Default: `1`. */ stddev?: number | DataNode;
    /** The output's element type. Values are converted as in `cast`. Default: `"float32"`. */ dtype?: Dtype;
  };
type RandomUniformArgs = NodeOptions & WithShape & WithDtype2 & WithSeed & {
    /** The range `[low, high)`. For an integer `dtype`, both ends are truncated, and each is drawn half as often as a number between them, as in DALI. For equally likely integers, use `values`. Default: `[-1,1]`. */ range?: List<number> | DataNode;
    /** Values to pick from with equal probability, in place of `range`. */ values?: List<number> | DataNode;
  };
type RandomBboxCropArgs = NodeOptions & WithSeed & {
    /** Minimum overlaps between the window and the boxes. Each round of attempts picks one at random. Default: `[0]`. */ thresholds?: List<number>;
    /** How overlap is measured. `overlap` is the fraction of a box that is inside the window. Default: `"iou"`. */ threshold_type?: ThresholdType;
    /** Every box must reach the threshold. If false, one box is enough. Default: `true`. */ all_boxes_above_threshold?: boolean;
    /** Makes keeping the whole image as likely as each threshold. It is off with `crop_shape`, and cannot be turned on. Default: `true`. */ allow_no_crop?: boolean;
    /** The range of each side of the window, as a fraction of the image's. Default: `[1,1]`. */ scaling?: List<number>;
    /** The range of the window's width divided by its height. Both are fractions of the image, or pixels if `input_shape` is set. A volume can have three ranges, for x/y, x/z and y/z. Default: `[1,1]`. */ aspect_ratio?: List<number>;
    /** The number of windows to try before another threshold is picked. Default: `1`. */ num_attempts?: number;
    /** The number of windows to try in all, after which the best one is used. -1 means 10,000, whereas DALI keeps trying. Default: `-1`. */ total_num_attempts?: number;
    /** The window's size in pixels, in place of `scaling` and `aspect_ratio`. */ crop_shape?: List<number> | DataNode;
    /** The image's size in pixels, which `crop_shape` needs. */ input_shape?: List<number> | DataNode;
    /** The axes of both shapes, such as `HW`; by default `WH` or `WHD`. */ shape_layout?: string;
    /** The box format: `xyXY` for corners, which is the default, or `xyWH`. The letters can be in any order, and include z, Z or D for volumes. */ bbox_layout?: string;
    /** False is an older way to write `bbox_layout: xyWH`. Default: `true`. */ ltrb?: boolean;
    /** Keeps a box if at least this fraction of it is in the window. By default, a box is kept if its centre is in the window. */ bbox_prune_threshold?: number;
    /** Adds a last output with the indexes of the remaining boxes. Default: `false`. */ output_bbox_indices?: boolean;
  };
type RandomResizedCropArgs = NodeOptions & WithNumAttempts & WithSeed & WithInterpType & WithAntialias & WithDtype3 & WithCompat & {
    /** The output's `[height, width]`, or one number for both. */ size: List<number>;
  };
type ReductionsMeanArgs = NodeOptions & WithAxes2 & {
    /** The output's element type. The result is converted as in `cast`, so it is clamped where DALI's sum would overflow. */ dtype?: Dtype;
  };
type ReductionsStdDevArgs = NodeOptions & WithAxes2 & {
    /** The delta degrees of freedom: the variance is divided by `N - ddof`. Default: `0`. */ ddof?: number;
  };
type ReinterpretArgs = NodeOptions & WithLayout & {
    /** The type to read the bytes as. With no new shape, the last axis grows or shrinks to suit. */ dtype?: Dtype;
  };
type ResizeCropMirrorArgs = NodeOptions & WithCrop & WithMaxPixels & WithMaxSize & WithRoiEnd & WithFrameMultiple & WithInterpType & WithAntialias & WithDtype3 & WithCompat & {
    /** A bit mask of flips: 1 for horizontal, 2 for vertical, and 4 for depth. Default: `0`. */ mirror?: number | DataNode;
  };
type ResizeToGridArgs = NodeOptions & WithInterpType & WithAntialias & WithDtype3 & WithCompat & {
    /** [The model family](images.md#tiles) whose rule picks and fills the grid. */ rule: Rule;
    /** A tile's `[height, width]`, or one number for both. Not for `llava_next`. */ tile_size?: List<number>;
    /** For `internvl`: the fewest tiles. Default: `1`. */ min_tiles?: number;
    /** For `internvl`, `cohere2` and `llama4`: the most tiles. Default: `12`. */ max_tiles?: number;
    /** For `llava_next`: the sizes to choose from, as height, width, height, width, …. */ canvases?: List<number>;
    /** For `llama4`: enlarges the image as far as any grid allows. Default: `false`. */ largest_canvas?: boolean;
  };
type RoiRandomCropArgs = NodeOptions & WithSeed & {
    /** The window's size on each axis. */ crop_shape: List<number> | DataNode;
    /** The start of the region. */ roi_start: List<number> | DataNode;
    /** The end of the region, exclusive. */ roi_end?: List<number> | DataNode;
    /** The size of the region, in place of `roi_end`. */ roi_shape?: List<number> | DataNode;
    /** The shape that the window stays within, in place of an input. */ in_shape?: List<number> | DataNode;
  };
type RotateArgs = NodeOptions & WithDtype3 & {
    /** The angle in degrees: counter-clockwise for an image, and right-handed about `axis` for a volume. A sequence can have one for each frame. */ angle: number | DataNode;
    /** A volume's axis of rotation, as a non-zero `[x, y, z]`. A sequence can have one for each frame. */ axis?: List<number> | DataNode;
    /** Keeps the input's size. By default the output grows to fit the rotated image. `size` overrides both. Default: `false`. */ keep_size?: boolean;
    /** The output's `[height, width]` or `[depth, height, width]`. As in DALI, a constant size is rounded, and a per-sample size is truncated. */ size?: List<number> | DataNode;
    /** The value of pixels outside the input. By default, the edge pixels are repeated. */ fill_value?: number;
    /** The interpolation method. Default: `"linear"`. */ interp_type?: Interp;
  };
type SaturationArgs = NodeOptions & WithDtype & {
    /** Multiplies the saturation: 0 gives grey. Default: `1`. */ saturation?: number | DataNode;
  };
type SegmentationRandomMaskPixelArgs = NodeOptions & WithSeed & {
    /** If it is not 0, picks only among foreground pixels, provided that the mask has any. Default: `0`. */ foreground?: number | DataNode;
    /** Pixels above this value are foreground. Default: `0`. */ threshold?: number | DataNode;
    /** Pixels equal to this value are foreground. Use it in place of `threshold`. */ value?: number | DataNode;
  };
type SegmentationRandomObjectBboxArgs = NodeOptions & WithSeed & {
    /** The probability of returning an object's box instead of the whole mask. Default: `1`. */ foreground_prob?: number | DataNode;
    /** The background's label. Default: `0`. */ background?: number | DataNode;
    /** The labels to pick from, by default all except the background. */ classes?: List<number> | DataNode;
    /** The relative probability of each of `classes`. Without `classes`, the weights are for labels 1, 2 and so on. */ class_weights?: List<number> | DataNode;
    /** Makes all objects equally likely. By default a class is picked first, and then one of its objects. Default: `false`. */ ignore_class?: boolean;
    /** The minimum size of a box on each axis. */ threshold?: List<number> | DataNode;
    /** Picks only among this many of the largest boxes. */ k_largest?: number;
    /** `anchor_shape` and `start_end` give two outputs. `box` gives one, with the start followed by the end. Default: `"anchor_shape"`. */ format?: Format;
    /** Adds a last output: the object's label, or the background's. Default: `false`. */ output_class?: boolean;
  };
type SegmentationSelectMasksArgs = NodeOptions & {
    /** Renumbers the masks by their positions in the first input. Default: `false`. */ reindex_masks?: boolean;
  };
type SequenceRearrangeArgs = NodeOptions & {
    /** The index of the input frame for each output frame. Frames can repeat or be left out. */ new_order: List<number> | DataNode;
  };
type ShapesArgs = NodeOptions & {
    /** The output's element type. Default: `"int64"`. */ dtype?: Dtype;
    /** An older name for `dtype`. */ type?: Dtype;
  };
type SliceArgs = NodeOptions & WithAxes & WithDtype3 & {
    /** What happens if the slice reaches outside the input: the sample fails, the input is padded, or the slice shrinks. Default: `"error"`. */ out_of_bounds_policy?: OutOfBoundsPolicy;
    /** The padding: one value, or one for each output channel. Default: `[0]`. */ fill_values?: List<number>;
  };
type SpectrogramArgs = NodeOptions & {
    /** The FFT size, by default `window_length`. The output has `nfft / 2 + 1` bins. */ nfft?: number;
    /** The window length, in samples. Default: `512`. */ window_length?: number;
    /** The hop length, in samples. Default: `256`. */ window_step?: number;
    /** The window function, as `window_length` weights. The default is DALI's Hann window. */ window_fn?: List<number>;
    /** The exponent: 1 for magnitude, and 2 for power. Default: `2`. */ power?: number;
    /** Pads the signal, to centre windows on multiples of `window_step`. Default: `true`. */ center_windows?: boolean;
    /** Pads with the mirrored signal, not with zeros. Default: `true`. */ reflect_padding?: boolean;
    /** `ft` (the default) puts frequency first, and `tf` time. */ layout?: string;
  };
type SqueezeArgs = NodeOptions & {
    /** The axes to remove, with -1 as the last. */ axes?: List<number> | DataNode;
    /** The axes to remove, by the layout's letters. */ axis_names?: string;
  };
type SsdRandomCropArgs = NodeOptions & WithSeed & {
    /** The number of windows to try before another threshold is picked. Default: `1`. */ num_attempts?: number;
  };
type StackArgs = NodeOptions & {
    /** Where the new axis is in the output, with -1 as the last. Default: `0`. */ axis?: number;
    /** The new axis's letter. Without one the layout is lost. */ axis_name?: string;
  };
type SubscriptDimCheckArgs = NodeOptions & {
    /** The minimum number of axes. Default: `0`. */ num_subscripts?: number;
  };
type TensorSubscriptArgs = NodeOptions & {
    /** The minimum number of axes. Default: `0`. */ num_subscripts?: number;
    /** A single index on this axis, which removes the axis. */ at_0?: number | DataNode;
    /** The start of a range on this axis. */ lo_0?: number | DataNode;
    /** The end of the range, exclusive. */ hi_0?: number | DataNode;
    /** The step of the range, which can be negative. Default: `1`. */ step_0?: number | DataNode;
    /** A single index on this axis, which removes the axis. */ at_1?: number | DataNode;
    /** The start of a range on this axis. */ lo_1?: number | DataNode;
    /** The end of the range, exclusive. */ hi_1?: number | DataNode;
    /** The step of the range, which can be negative. Default: `1`. */ step_1?: number | DataNode;
    /** A single index on this axis, which removes the axis. */ at_2?: number | DataNode;
    /** The start of a range on this axis. */ lo_2?: number | DataNode;
    /** The end of the range, exclusive. */ hi_2?: number | DataNode;
    /** The step of the range, which can be negative. Default: `1`. */ step_2?: number | DataNode;
    /** A single index on this axis, which removes the axis. */ at_3?: number | DataNode;
    /** The start of a range on this axis. */ lo_3?: number | DataNode;
    /** The end of the range, exclusive. */ hi_3?: number | DataNode;
    /** The step of the range, which can be negative. Default: `1`. */ step_3?: number | DataNode;
    /** A single index on this axis, which removes the axis. */ at_4?: number | DataNode;
    /** The start of a range on this axis. */ lo_4?: number | DataNode;
    /** The end of the range, exclusive. */ hi_4?: number | DataNode;
    /** The step of the range, which can be negative. Default: `1`. */ step_4?: number | DataNode;
    /** A single index on this axis, which removes the axis. */ at_5?: number | DataNode;
    /** The start of a range on this axis. */ lo_5?: number | DataNode;
    /** The end of the range, exclusive. */ hi_5?: number | DataNode;
    /** The step of the range, which can be negative. Default: `1`. */ step_5?: number | DataNode;
    /** A single index on this axis, which removes the axis. */ at_6?: number | DataNode;
    /** The start of a range on this axis. */ lo_6?: number | DataNode;
    /** The end of the range, exclusive. */ hi_6?: number | DataNode;
    /** The step of the range, which can be negative. Default: `1`. */ step_6?: number | DataNode;
    /** A single index on this axis, which removes the axis. */ at_7?: number | DataNode;
    /** The start of a range on this axis. */ lo_7?: number | DataNode;
    /** The end of the range, exclusive. */ hi_7?: number | DataNode;
    /** The step of the range, which can be negative. Default: `1`. */ step_7?: number | DataNode;
  };
type TilesArgs = NodeOptions & WithInterpType & WithAntialias & WithDtype3 & WithCompat & {
    /** A tile's `[height, width]`, or one number for both. */ size: List<number>;
    /** Where to add a thumbnail, which is the whole image resized to `size`. `last` adds none if there is only one tile. If there is a second input, the thumbnail is made from it. Default: `"none"`. */ thumbnail?: Thumbnail;
    /** Resizes a piece to cover `size` and crops it, instead of stretching it. Default: `false`. */ keep_aspect_ratio?: boolean;
    /** Uses Gemma 3's pan and scan instead of a grid. The longer side is split into at most this many roughly square crops. */ max_crops?: number;
    /** With `max_crops`, makes no crops if one of their sides would be shorter than this. Default: `1`. */ min_crop_size?: number;
    /** With `max_crops`, makes no crops if the image's aspect ratio is below this. Default: `1`. */ min_aspect_ratio?: number;
  };
type ToDecibelsArgs = NodeOptions & {
    /** 10 for power, 20 for amplitude. Default: `10`. */ multiplier?: number;
    /** The value that is 0 dB. 0 means each sample's largest. Default: `0`. */ reference?: number;
    /** The lowest result. Default: `-200`. */ cutoff_db?: number;
  };
type TransformsCropArgs = NodeOptions & WithReverseOrder & {
    /** The corner that goes to `to_start`. Default: `[0]`. */ from_start?: List<number> | DataNode;
    /** The corner that goes to `to_end`. Default: `[1]`. */ from_end?: List<number> | DataNode;
    /** Where `from_start` goes. Default: `[0]`. */ to_start?: List<number> | DataNode;
    /** Where `from_end` goes. Default: `[1]`. */ to_end?: List<number> | DataNode;
    /** Swaps a start and an end that are in reverse order, so that nothing is flipped. Default: `false`. */ absolute?: boolean;
  };
type TransformsRotationArgs = NodeOptions & WithReverseOrder & {
    /** The angle in degrees, from the x axis toward the y axis, or right-handed about `axis`. */ angle: number | DataNode;
    /** The axis of a 3D rotation, as a non-zero `[x, y, z]`. */ axis?: List<number> | DataNode;
    /** The point that stays in place; the origin unless given. Default: `[0]`. */ center?: List<number> | DataNode;
  };
type TransformsScaleArgs = NodeOptions & WithReverseOrder & {
    /** One factor, or one for each coordinate. */ scale: List<number> | DataNode;
    /** The point that stays in place; the origin unless given. Default: `[0]`. */ center?: List<number> | DataNode;
    /** The number of coordinates, if the other arguments do not imply it. */ ndim?: number;
  };
type TransformsShearArgs = NodeOptions & WithReverseOrder & {
    /** The factors off the diagonal, row by row: two for 2D, six for 3D. */ shear?: List<number> | DataNode;
    /** The shear as angles in degrees, in place of `shear`, which holds their tangents. */ angles?: List<number> | DataNode;
    /** The point that stays in place; the origin unless given. Default: `[0]`. */ center?: List<number> | DataNode;
  };
type TransformsTranslationArgs = NodeOptions & WithReverseOrder & {
    /** The shift of each coordinate. */ offset: List<number> | DataNode;
  };
type TransposeArgs = NodeOptions & {
    /** The input axis for each output axis. By default the axes are reversed. */ perm?: List<number>;
    /** Whether the layout's letters move with their axes. Default: `true`. */ transpose_layout?: boolean;
    /** The output's layout. It overrides `transpose_layout`. */ output_layout?: string;
  };
type WarpAffineArgs = NodeOptions & WithDtype3 & {
    /** The 2×3 matrix, or 3×4 for a volume, with x first and the origin at the corner of the first pixel. If its layout starts with F, there is a matrix for each frame. */ matrix?: List<number> | DataNode;
    /** The matrix maps output coordinates to input coordinates. If false, it maps the input to the output. Default: `true`. */ inverse_map?: boolean;
    /** The output's `[height, width]` or `[depth, height, width]`. As in DALI, a constant size is rounded, and a per-sample size is truncated. */ size?: List<number> | DataNode;
    /** The value of pixels outside the input. By default, the edge pixels are repeated. */ fill_value?: number;
    /** The interpolation method. Default: `"linear"`. */ interp_type?: Interp;
  };
type WaterArgs = NodeOptions & WithFillValue & {
    /** The amplitude of the horizontal displacement, in pixels. Default: `10`. */ ampl_x?: number;
    /** The amplitude of the vertical displacement, in pixels. Default: `10`. */ ampl_y?: number;
    /** The frequency of the horizontal displacement's sine, in radians per row. Default: `0.04908738521234052`. */ freq_x?: number;
    /** The frequency of the vertical displacement's cosine, in radians per column. Default: `0.04908738521234052`. */ freq_y?: number;
    /** The phase at the first row, in radians. Default: `0`. */ phase_x?: number;
    /** The phase at the first column, in radians. Default: `0`. */ phase_y?: number;
  };

export interface Operators {
  /** Resamples audio of shape [time] or [time, channels], with a Hann-windowed sinc filter in float32. Without `antialias`, it matches DALI to within 1e-4 of full scale, or 1 level if that is more. */
  audio_resample(input: Operand, args?: AudioResampleArgs): DataNode;
  audio_resample(...params: ListsThen<AudioResampleArgs>): DataNode[];
  /** Draws a random permutation of the batch for `permute_batch`, and returns one int32 index for each sample. Failed samples are left out. */
  batch_permutation(args?: NodeOptions & WithSeed & {
    /** Draws with replacement, so that some indexes repeat and others are left out. Default: `false`. */ allow_repetitions?: boolean;
    /** No sample gets its own position, unless it is the only one. Default: `false`. */ no_fixed_points?: boolean;
  }): DataNode;
  /** Flips bounding boxes as `flip` flips their image. Coordinates run from 0 to 1. It matches DALI to within 1e-6. */
  bb_flip(input: Operand, args?: BbFlipArgs): DataNode;
  bb_flip(...params: ListsThen<BbFlipArgs>): DataNode[];
  /** Moves bounding boxes as `paste` moves their image. Coordinates run from 0 to 1. It matches DALI to within 1e-6. */
  bbox_paste(input: Operand, args: BboxPasteArgs): DataNode;
  bbox_paste(...params: ListsThen<BboxPasteArgs>): DataNode[];
  /** Moves bounding boxes as `rotate` moves their image, and clips them to the canvas. If the second input holds labels, the second output holds the labels of the remaining boxes. It matches DALI to within 1e-5 of the canvas size. */
  bbox_rotate(...params: InputsThen<[Operand] | [Operand, Operand], BboxRotateArgs>): [DataNode, DataNode];
  bbox_rotate(...params: ListsThen<BboxRotateArgs>): [DataNode, DataNode][];
  /** Matches `[left, top, right, bottom]` boxes and their labels to SSD anchors. For each anchor, it returns the centre and size of the matched box, and that box's int32 label. An unmatched anchor gets its own centre and size, and label 0. The matches equal DALI's, and the coordinates are within 1e-5. */
  box_encoder(a: Operand, b: Operand, args: BoxEncoderArgs): [DataNode, DataNode];
  box_encoder(...params: ListsThen<BoxEncoderArgs>): [DataNode, DataNode][];
  /** Scales every channel and adds an offset. Arguments can have a value for each frame. Results are computed in float32, then rounded and clamped. They match DALI to within 1e-5 of the largest value, or 1 level if that is more. */
  brightness(input: Operand, args?: BrightnessArgs): DataNode;
  brightness(...params: ListsThen<BrightnessArgs>): DataNode[];
  /** Changes the contrast of every channel, and then its brightness. Arguments can have a value for each frame. Results are computed in float32, then rounded and clamped. They match DALI to within 1e-5 of the largest value, or 1 level if that is more. */
  brightness_contrast(input: Operand, args?: BrightnessContrastArgs): DataNode;
  brightness_contrast(...params: ListsThen<BrightnessContrastArgs>): DataNode[];
  /** Converts to another element type. Integers round half away from zero and are clamped, with NaN as 0. Floats round to nearest, ties to even. For bool, every value except 0 is true. */
  cast(input: Operand, args: CastArgs): DataNode;
  cast(...params: ListsThen<CastArgs>): DataNode[];
  /** Converts the first input to the element type of the second, as `cast` does. */
  cast_like(a: Operand, b: Operand, args?: NodeOptions): DataNode;
  cast_like(...params: ListsThen<NodeOptions>): DataNode[];
  /** Concatenates inputs of the same type along an existing axis. Their other axes must have equal sizes. */
  cat(...params: InputsThen<[Operand, ...Operand[]], CatArgs>): DataNode;
  cat(...params: ListsThen<CatArgs>): DataNode[];
  /** Converts uint8 images among RGB, BGR, grey and YCbCr (BT.601, studio range). */
  color_space_conversion(input: Operand, args: ColorSpaceConversionArgs): DataNode;
  color_space_conversion(...params: ListsThen<ColorSpaceConversionArgs>): DataNode[];
  /** Changes the hue and saturation of RGB as `hsv` does, and then contrast and brightness. Mid-grey is 128 for integers and 0.5 for floats. Arguments can have a value for each frame. Results are computed in float32, then rounded and clamped. They match DALI to within 1e-5 of the largest value, or 1 level if that is more. */
  color_twist(input: Operand, args?: ColorTwistArgs): DataNode;
  color_twist(...params: ListsThen<ColorTwistArgs>): DataNode[];
  /** Returns the same tensor for every sample. Values are converted as in `cast`, and DALI may round a float16 tie the other way. */
  constant(args?: NodeOptions & {
    /** The elements in row-major order, or one value that fills the tensor. */ fdata?: List<number>;
    /** Integer elements, in place of `fdata`. */ idata?: List<number>;
    /** The shape, or `[]` for a scalar. The default is one axis. */ shape?: List<number>;
    /** The element type. The default is float32 for `fdata` and int32 for `idata`. */ dtype?: Dtype;
    /** The layout, with one letter for each axis. */ layout?: string;
  }): DataNode;
  /** Changes the contrast of every channel. Arguments can have a value for each frame. Results are computed in float32, then rounded and clamped. They match DALI to within 1e-5 of the largest value, or 1 level if that is more. */
  contrast(input: Operand, args?: ContrastArgs): DataNode;
  contrast(...params: ListsThen<ContrastArgs>): DataNode[];
  /** Reflects points, such as polygon vertices, about a centre. It matches DALI to within 1e-6, absolute plus relative. */
  coord_flip(input: Operand, args?: CoordFlipArgs): DataNode;
  coord_flip(...params: ListsThen<CoordFlipArgs>): DataNode[];
  /** Computes `M * point + T` for each point or colour along the last axis. Points have up to 6 coordinates before and after. An argument whose layout starts with F has a value for each frame. Integers round half away from zero and are clamped. Floats match DALI to within 1e-3 for terms up to 1,000. */
  coord_transform(input: Operand, args?: CoordTransformArgs): DataNode;
  coord_transform(...params: ListsThen<CoordTransformArgs>): DataNode[];
  /** Returns its input. Tensors are immutable, so bytes are copied only if the node names another `device`. */
  copy(input: Operand, args?: NodeOptions): DataNode;
  copy(...params: ListsThen<NodeOptions>): DataNode[];
  /** Crops a window from an image, a sequence or a volume. `dtype` converts as in `cast`, except that floats are truncated when they become uint8. */
  crop(input: Operand, args?: CropArgs): DataNode;
  crop(...params: ListsThen<CropArgs>): DataNode[];
  /** Crops N boxes from one image, resizes each to `size`, and stacks them along a new first axis, `F`. The second input holds up to 4096 boxes as `[N, 4]` (left, top, right, bottom), which are clipped to the image. A preceding decoder decodes only the rectangle around the boxes. If `compat` is not `dali`, corners round half to even, and each box is cropped before it is resized. */
  crop_boxes(a: Operand, b: Operand, args: CropBoxesArgs): DataNode;
  crop_boxes(...params: ListsThen<CropBoxesArgs>): DataNode[];
  /** Crops, flips, computes `scale * (x - mean) / std + shift` and transposes, all in one pass. It uses one float32 subtraction and one multiplication, and rounds the result as `cast` does. */
  crop_mirror_normalize(input: Operand, args?: CropMirrorNormalizeArgs): DataNode;
  crop_mirror_normalize(...params: ListsThen<CropMirrorNormalizeArgs>): DataNode[];
  /** Returns selected frames of a sequence as separate outputs, without the frame axis. The result equals DALI's. */
  element_extract<const Items extends List<number>>(input: Operand, args: NodeOptions & {
    /** The index of the frame for each output, for up to 64 outputs. */ element_map: Items;
  }): NodeForEach<Items>;
  /** Fills up to 1,024 rectangular regions, which are clipped to the input. For integer types, `fill_value` is truncated and clamped, whereas DALI wraps around. */
  erase(input: Operand, args?: EraseArgs): DataNode;
  erase(...params: ListsThen<EraseArgs>): DataNode[];
  /** Inserts axes of size 1, without copying. */
  expand_dims(input: Operand, args: ExpandDimsArgs): DataNode;
  expand_dims(...params: ListsThen<ExpandDimsArgs>): DataNode[];
  /** Declares an input of the pipeline. The node's id is the input's name. */
  external_source(args?: NodeOptions & {
    /** The element type that every sample must have. */ dtype?: Dtype;
    /** A letter for each axis of a sample, such as `HWC`. */ layout?: string;
    /** The number of axes that every sample must have. */ ndim?: number;
    /** Lets a request omit this input, and then reuses the last batch that was sent for it. Default: `false`. */ repeat_last?: boolean;
  }): DataNode;
  /** Flips an image, each frame of a sequence, or a volume. By default it flips horizontally. */
  flip(input: Operand, args?: FlipArgs): DataNode;
  flip(...params: ListsThen<FlipArgs>): DataNode[];
  /** Broadcasts the input to `shape`, as NumPy does. The result equals DALI's. */
  full(input: Operand, args?: FullArgs): DataNode;
  full(...params: ListsThen<FullArgs>): DataNode[];
  /** Broadcasts the second input to the shape of the first, and converts it to that type as `cast` does. */
  full_like(a: Operand, b: Operand, args?: NodeOptions): DataNode;
  full_like(...params: ListsThen<NodeOptions>): DataNode[];
  /** Applies a Gaussian blur along every axis except `F` and `C`, and reflects the input at its edges. `sigma` and `window_size` can have a value for each frame. It computes in float32 and rounds once, and matches DALI to within 1e-5 of the largest value, or 1 level if that is more. */
  gaussian_blur(input: Operand, args?: GaussianBlurArgs): DataNode;
  gaussian_blur(...params: ListsThen<GaussianBlurArgs>): DataNode[];
  /** Returns a property of the input as text in a uint8 tensor, without reading the input's data. */
  get_property(input: Operand, args: GetPropertyArgs): DataNode;
  get_property(...params: ListsThen<GetPropertyArgs>): DataNode[];
  /** Sets a grid of squares in an image or sequence to 0, as in GridMask. The result equals DALI's, except on the edges of squares, where DALI's positions accumulate rounding errors. */
  grid_mask(input: Operand, args?: GridMaskArgs): DataNode;
  grid_mask(...params: ListsThen<GridMaskArgs>): DataNode[];
  /** Changes the hue, saturation and value of RGB, as a linear map through YIQ. Arguments can have a value for each frame. Results are computed in float32, then rounded and clamped. They match DALI to within 1e-5 of the largest value, or 1 level if that is more. */
  hsv(input: Operand, args?: HsvArgs): DataNode;
  hsv(...params: ListsThen<HsvArgs>): DataNode[];
  /** Rotates the hue of an RGB image, as `hsv` does. Arguments can have a value for each frame. Results are computed in float32, then rounded and clamped. They match DALI to within 1e-5 of the largest value, or 1 level if that is more. */
  hue(input: Operand, args?: HueArgs): DataNode;
  hue(...params: ListsThen<HueArgs>): DataNode[];
  /** Replaces each pixel of an image or sequence with a random neighbour inside the image. Offsets are whole pixels, so `interp_type` and `fill_value` have no effect. DALI has it only on the GPU, so its distribution is tested against NumPy. */
  jitter(input: Operand, args?: JitterArgs): DataNode;
  jitter(...params: ListsThen<JitterArgs>): DataNode[];
  /** Adds JPEG artifacts to uint8 RGB images or sequences, as if they were saved with 4:2:0 subsampling and decoded again. The result equals libjpeg-turbo's, and therefore that of DALI's CPU operator. */
  jpeg_compression_distortion(input: Operand, args?: JpegCompressionDistortionArgs): DataNode;
  jpeg_compression_distortion(...params: ListsThen<JpegCompressionDistortionArgs>): DataNode[];
  /** Sums the second derivatives along every axis except `F` and `C`, using Sobel kernels and reflecting the input at its edges. The sizes and `scale` can have a value for each frame. Results are computed in float32, then rounded and clamped. It matches DALI to within 1e-4 of the largest value, or 1 level if that is more. */
  laplacian(input: Operand, args?: LaplacianArgs): DataNode;
  laplacian(...params: ListsThen<LaplacianArgs>): DataNode[];
  /** Resizes an image to fit inside `size` at its own aspect ratio, and pads the rest. Sizes round half to even, and the left and top margins round down. The second output is the scale and the third is the offset, each as float32 `[x, y]`. A point `p` in the result maps back to `(p - offset) / scale` in the input. */
  letterbox(input: Operand, args: LetterboxArgs): [DataNode, DataNode, DataNode];
  letterbox(...params: ListsThen<LetterboxArgs>): [DataNode, DataNode, DataNode][];
  /** Maps each integer through a lookup table. Table values are rounded to float32, and then converted to `dtype` as in `cast`. */
  lookup_table(input: Operand, args?: LookupTableArgs): DataNode;
  lookup_table(...params: ListsThen<LookupTableArgs>): DataNode[];
  /** Converts a float32 spectrogram to a mel spectrogram, with triangular filters. The frequency axis is `f`, or the second to last if there is no layout. It matches DALI to within 1e-4 of the largest value. */
  mel_filter_bank(input: Operand, args?: MelFilterBankArgs): DataNode;
  mel_filter_bank(...params: ListsThen<MelFilterBankArgs>): DataNode[];
  /** Computes MFCCs from a float32 mel spectrogram, with a discrete cosine transform (DCT) along one axis. It matches DALI to within 1e-5 of the largest value. */
  mfcc(input: Operand, args?: MfccArgs): DataNode;
  mfcc(...params: ListsThen<MfccArgs>): DataNode[];
  /** Pastes a region of each input, in order, onto a canvas of zeros. With `in_ids`, the regions come from other samples of the batch, as in `permute_batch`. For sequences, anchors and shapes can have a value for each frame. Only the pasted regions are computed. The result equals DALI's. */
  multi_paste(...params: InputsThen<[Operand, ...Operand[]], MultiPasteArgs>): DataNode;
  multi_paste(...params: ListsThen<MultiPasteArgs>): DataNode[];
  /** Finds the region between a signal's leading and trailing silence, and returns its int32 start and length for `slice`. Both are 0 for a silent signal. Power is summed in float64, so the ends can differ from DALI's by 2 samples if the power crosses the cutoff slowly. */
  nonsilent_region(input: Operand, args?: NonsilentRegionArgs): [DataNode, DataNode];
  nonsilent_region(...params: ListsThen<NonsilentRegionArgs>): [DataNode, DataNode][];
  /** Computes `scale * (input - mean) / stddev + shift` in float32. If the standard deviation is 0, the result is `shift`. Statistics are summed in float64, in the same order on the CPU and the GPU. It matches DALI to within `1e-4 * scale`, or 1 level for integers. */
  normalize(input: Operand, args?: NormalizeArgs): DataNode;
  normalize(...params: ListsThen<NormalizeArgs>): DataNode[];
  /** One-hot encodes labels along a new axis. A label that is out of range gives only `off_value`. Fractional labels are truncated, and so are `on_value` and `off_value` for an integer `dtype`. */
  one_hot(input: Operand, args?: OneHotArgs): DataNode;
  one_hot(...params: ListsThen<OneHotArgs>): DataNode[];
  /** Returns a tensor of ones. */
  ones(args?: NodeOptions & {
    /** The output's shape. Without it, the output is a scalar. */ shape?: List<number> | DataNode;
    /** The output's element type. Default: `"int32"`. */ dtype?: Dtype;
  }): DataNode;
  /** Returns ones in the input's shape, with no layout. It does not read the input's data. */
  ones_like(input: Operand, args?: NodeOptions & WithDtype3): DataNode;
  ones_like(...params: ListsThen<NodeOptions & WithDtype3>): DataNode[];
  /** Pads the end of each axis to `shape`, or to the largest size in the request's batch, and then to a multiple of `align`. It never crops. */
  pad(input: Operand, args?: PadArgs): DataNode;
  pad(...params: ListsThen<PadArgs>): DataNode[];
  /** Pastes an image onto a larger canvas. The canvas size and the image's position are rounded down. Unlike DALI's operator, it takes any element type and also runs on the CPU. */
  paste(input: Operand, args: PasteArgs): DataNode;
  paste(...params: ListsThen<PasteArgs>): DataNode[];
  /** Splits a uint8 image (HWC) or video (FHWC) into patches, one in each row, and normalizes them in the same pass. `scale` is applied in float64, and `mean` and `std` in float32. The other outputs are the grid's size as int64 `[frames, rows, columns]`, an int32 mask that is 0 for padding, and each patch's position as int64 `[column, row]`, which is -1 for padding. */
  patchify(input: Operand, args: PatchifyArgs): [DataNode, DataNode, DataNode, DataNode];
  patchify(...params: ListsThen<PatchifyArgs>): [DataNode, DataNode, DataNode, DataNode][];
  /** Reads an image's `[height, width, channels]` from its header. This is the shape that `decoders.image` returns with `any_data`. Unlike in DALI, it is the shape of the upright image, transparency counts as a channel, and CMYK counts as three. */
  peek_image_shape(input: Operand, args?: PeekImageShapeArgs): DataNode;
  peek_image_shape(...params: ListsThen<PeekImageShapeArgs>): DataNode[];
  /** Returns the `[frames, height, width, 3]` that `decoders.video` would give for the whole video, by reading its packets. The second output is the average frame rate. */
  peek_video_shape(input: Operand, args?: NodeOptions): [DataNode, DataNode];
  peek_video_shape(...params: ListsThen<NodeOptions>): [DataNode, DataNode][];
  /** Marks the input's first axis as frames, without copying. An argument that takes the result has [a value for each frame](video.md#arguments-for-each-frame). */
  per_frame(input: Operand, args?: PerFrameArgs): DataNode;
  per_frame(...params: ListsThen<PerFrameArgs>): DataNode[];
  /** Reorders the samples of a batch, without copying them. The input is computed once for the whole batch, even inside a conditional. If the requested sample has failed, a sample keeps its own input. */
  permute_batch(input: Operand, args: PermuteBatchArgs): DataNode;
  permute_batch(...params: ListsThen<PermuteBatchArgs>): DataNode[];
  /** Computes the power or magnitude spectrum of a float32 signal along one axis, which is zero-padded to `nfft`. It matches DALI to within 1e-5 of the largest value. */
  power_spectrum(input: Operand, args?: PowerSpectrumArgs): DataNode;
  power_spectrum(...params: ListsThen<PowerSpectrumArgs>): DataNode[];
  /** Applies pre-emphasis to mono audio: `y[t] = x[t] - preemph_coeff * x[t - 1]`, in float32. It rejects several channels, which DALI would mix into each other. It matches DALI to within 1e-6 of the largest value, or 1 level if that is more. */
  preemphasis_filter(input: Operand, args?: PreemphasisFilterArgs): DataNode;
  preemphasis_filter(...params: ListsThen<PreemphasisFilterArgs>): DataNode[];
  /** Draws a random crop window that keeps at least one bounding box, with DALI's distribution. The inputs are boxes with coordinates from 0 to 1 and, optionally, their labels. The first two outputs are the window's anchor and shape for `slice`, with x first. They are fractions of the image, or pixels if `crop_shape` is set. The next outputs are the remaining boxes, clipped and relative to the window, and their labels. */
  random_bbox_crop(...params: InputsThen<[Operand] | [Operand, Operand], RandomBboxCropArgs>): [DataNode, DataNode, DataNode, DataNode, DataNode];
  random_bbox_crop(...params: ListsThen<RandomBboxCropArgs>): [DataNode, DataNode, DataNode, DataNode, DataNode][];
  /** Draws a window as `random_resized_crop` does, from an image's shape, so that an image and its mask can share one crop. The outputs are the window's int32 start and shape, with rows first. */
  random_crop_generator(input: Operand, args?: NodeOptions & WithNumAttempts & WithSeed): [DataNode, DataNode];
  random_crop_generator(...params: ListsThen<NodeOptions & WithNumAttempts & WithSeed>): [DataNode, DataNode][];
  /** Crops a window of random area, aspect ratio and position, and resizes it to `size`. Windows have DALI's distribution. If `compat` is not `dali`, the window is cropped before it is resized, so the filter reads no pixels outside it. */
  random_resized_crop(input: Operand, args: RandomResizedCropArgs): DataNode;
  random_resized_crop(...params: ListsThen<RandomResizedCropArgs>): DataNode[];
  /** Reinterprets the input's bytes as another type, shape or layout, without converting them. */
  reinterpret(...params: InputsThen<[Operand] | [Operand, Operand], ReinterpretArgs>): DataNode;
  reinterpret(...params: ListsThen<ReinterpretArgs>): DataNode[];
  /** Changes the input's shape or layout, without copying or reordering its elements. */
  reshape(...params: InputsThen<[Operand] | [Operand, Operand], NodeOptions & WithLayout>): DataNode;
  reshape(...params: ListsThen<NodeOptions & WithLayout>): DataNode[];
  /** Resizes images, sequences and volumes. Sizes round to nearest, and edge pixels are repeated at the border. uint8 images are filtered in fixed point, within 1 level of the exact result. Other inputs are filtered in float32 and rounded once. `nearest` copies values of any type exactly. With `compat`, sizes and pixels [match that library's](images.md#matching-another-librarys-pixels). */
  resize(input: Operand, args?: NodeOptions & WithMaxPixels & WithMaxSize & WithRoiEnd & WithFrameMultiple & WithInterpType & WithAntialias & WithDtype3 & WithCompat): DataNode;
  resize(...params: ListsThen<NodeOptions & WithMaxPixels & WithMaxSize & WithRoiEnd & WithFrameMultiple & WithInterpType & WithAntialias & WithDtype3 & WithCompat>): DataNode[];
  /** Applies `resize`, `crop` and `flip` in one pass. If the window is larger than the resized image, edge pixels are repeated, or zeros are used if `compat` is not `dali`. Unlike in DALI, `mirror` refers to the same axes in every layout. */
  resize_crop_mirror(input: Operand, args?: ResizeCropMirrorArgs): DataNode;
  resize_crop_mirror(...params: ListsThen<ResizeCropMirrorArgs>): DataNode[];
  /** Picks the grid of tiles that best fits an image or video, and resizes the input to that grid, as a vision-language model's processor does. Any padding is black. Follow it with `tiles` to split the result. */
  resize_to_grid(input: Operand, args: ResizeToGridArgs): DataNode;
  resize_to_grid(...params: ListsThen<ResizeToGridArgs>): DataNode[];
  /** Draws the int64 start of a crop window that covers as much of a region of interest as possible. All such starts are equally likely, as in DALI. If there is an input, the window stays within its shape. */
  roi_random_crop(...params: InputsThen<[] | [Operand], RoiRandomCropArgs>): DataNode;
  roi_random_crop(...params: ListsThen<RoiRandomCropArgs>): DataNode[];
  /** Rotates an image, a volume or a sequence of them about its centre. A multiple of 90 degrees is exact if it maps pixels onto pixels. Otherwise uint8 is interpolated with 12-bit weights, and integers round half away from zero. */
  rotate(input: Operand, args: RotateArgs): DataNode;
  rotate(...params: ListsThen<RotateArgs>): DataNode[];
  /** Changes the saturation of RGB, as `hsv` does. Arguments can have a value for each frame. Results are computed in float32, then rounded and clamped. They match DALI to within 1e-5 of the largest value, or 1 level if that is more. */
  saturation(input: Operand, args?: SaturationArgs): DataNode;
  saturation(...params: ListsThen<SaturationArgs>): DataNode[];
  /** Picks one of several inputs for each sample, without copying. The first input is the index, where 0 or false picks the second input. Inputs that are not picked are not computed for that sample, and cannot fail it. */
  select(...params: InputsThen<[Operand, Operand, ...Operand[]], NodeOptions>): DataNode;
  select(...params: ListsThen<NodeOptions>): DataNode[];
  /** Puts the frames of a sequence in another order. The result equals DALI's. */
  sequence_rearrange(input: Operand, args: SequenceRearrangeArgs): DataNode;
  sequence_rearrange(...params: ListsThen<SequenceRearrangeArgs>): DataNode[];
  /** Returns the input's shape. It does not read the data, so it is free to compute an argument from it. */
  shapes(input: Operand, args?: ShapesArgs): DataNode;
  shapes(...params: ListsThen<ShapesArgs>): DataNode[];
  /** Slices a region out of any tensor. Give the region in the arguments, or as an anchor and a shape in the second and third inputs. The start and end each round half away from zero. `dtype` converts as in `crop`. */
  slice(...params: InputsThen<[Operand] | [Operand, Operand] | [Operand, Operand, Operand], SliceArgs>): DataNode;
  slice(...params: ListsThen<SliceArgs>): DataNode[];
  /** Computes the power or magnitude spectrogram of a mono float32 signal. It is fastest if `nfft` is even and has no prime factor above 5. It matches DALI to within 1e-5 of the largest value. */
  spectrogram(input: Operand, args?: SpectrogramArgs): DataNode;
  spectrogram(...params: ListsThen<SpectrogramArgs>): DataNode[];
  /** Applies a fisheye distortion that magnifies the middle of an image or sequence. It matches DALI to within 1e-5 of the largest value, or 1 level if that is more. */
  sphere(input: Operand, args?: NodeOptions & WithFillValue): DataNode;
  sphere(...params: ListsThen<NodeOptions & WithFillValue>): DataNode[];
  /** Removes axes of size 1, without copying. */
  squeeze(input: Operand, args?: SqueezeArgs): DataNode;
  squeeze(...params: ListsThen<SqueezeArgs>): DataNode[];
  /** Applies SSD's random crop to an image, its boxes and their labels, with DALI's distribution. It is `random_bbox_crop` followed by `slice`, with thresholds from 0 to 0.9, sides from 0.3 to 1, and aspect ratios from 0.5 to 2. */
  ssd_random_crop(a: Operand, b: Operand, c: Operand, args?: SsdRandomCropArgs): [DataNode, DataNode, DataNode];
  ssd_random_crop(...params: ListsThen<SsdRandomCropArgs>): [DataNode, DataNode, DataNode][];
  /** Stacks inputs of the same type and shape along a new axis. */
  stack(...params: InputsThen<[Operand, ...Operand[]], StackArgs>): DataNode;
  stack(...params: ListsThen<StackArgs>): DataNode[];
  /** Checks that the input has enough axes, as `x[:, :]` does, and returns it without copying. */
  subscript_dim_check(input: Operand, args?: SubscriptDimCheckArgs): DataNode;
  subscript_dim_check(...params: ListsThen<SubscriptDimCheckArgs>): DataNode[];
  /** Indexes a tensor as NumPy does, even where DALI differs, such as for a start past the end. In Python, write `x[2:9:3, -1]`. In a spec, that is `lo_0: 2, hi_0: 9, step_0: 3, at_1: -1`. The number in an argument's name is its axis, from 0 to 7. */
  tensor_subscript(input: Operand, args?: TensorSubscriptArgs): DataNode;
  tensor_subscript(...params: ListsThen<TensorSubscriptArgs>): DataNode[];
  /** Splits an image into tiles of `size`, row by row, and stacks them along a new first axis, which is `F` for an image and `N` for a video. A piece of another size, such as the last in a row, is resized. The second output is the grid's size as int64 `[rows, columns]`. */
  tiles(...params: InputsThen<[Operand] | [Operand, Operand], TilesArgs>): [DataNode, DataNode];
  tiles(...params: ListsThen<TilesArgs>): [DataNode, DataNode][];
  /** Converts float32 values to decibels, as `multiplier * log10(input / reference)` with a floor of `cutoff_db`. It matches DALI to within 1e-4. */
  to_decibels(input: Operand, args?: ToDecibelsArgs): DataNode;
  to_decibels(...params: ListsThen<ToDecibelsArgs>): DataNode[];
  /** Reorders the axes: `perm: [2, 0, 1]` turns HWC into CHW. */
  transpose(input: Operand, args?: TransposeArgs): DataNode;
  transpose(...params: ListsThen<TransposeArgs>): DataNode[];
  /** Applies an affine transform to an image, a volume or a sequence of them. The matrix is `matrix` or the second input. The output has the input's size unless `size` is set, and is rounded as in `rotate`. Coordinates are exact, whereas DALI's are float32, so `nearest` can pick the other pixel on a boundary. */
  warp_affine(...params: InputsThen<[Operand] | [Operand, Operand], WarpAffineArgs>): DataNode;
  warp_affine(...params: ListsThen<WarpAffineArgs>): DataNode[];
  /** Applies a wave distortion to an image or sequence. It matches DALI to within 1e-5 of the largest value, or 1 level if that is more. */
  water(input: Operand, args?: WaterArgs): DataNode;
  water(...params: ListsThen<WaterArgs>): DataNode[];
  /** Returns a tensor of zeros. */
  zeros(args?: NodeOptions & {
    /** The output's shape. Without it, the output is a scalar. */ shape?: List<number> | DataNode;
    /** The output's element type. Default: `"int32"`. */ dtype?: Dtype;
  }): DataNode;
  /** Returns zeros in the input's shape, with no layout. It does not read the input's data. */
  zeros_like(input: Operand, args?: NodeOptions & WithDtype3): DataNode;
  zeros_like(...params: ListsThen<NodeOptions & WithDtype3>): DataNode[];
  decoders: {
    /** Decodes WAV, FLAC, MP3, AAC, Vorbis, Opus and other audio files, or a video's audio track, to [time, channels]. The second output is the sampling rate. The GPU converts and resamples 16-bit WAV, and the CPU decodes other formats. Unlike DALI, it rescales and clips a floating-point WAV for an integer `dtype`. Without `antialias`, WAV, FLAC and Vorbis match DALI to within 1e-4 of full scale, or 1 level if that is more. */
    audio(input: Operand, args?: DecodersAudioArgs): [DataNode, DataNode];
    audio(...params: ListsThen<DecodersAudioArgs>): [DataNode, DataNode][];
    /** Decodes JPEG, PNG, WebP, TIFF, BMP, GIF, AVIF, HEIC, JPEG 2000, PNM and TGA files to upright HWC images. If a file has several frames or pages, it decodes the first. Grey output from a colour JPEG is the stored luma, unless `compat` selects Pillow's conversion. */
    image(input: Operand, args?: DecodersImageArgs): DataNode;
    image(...params: ListsThen<DecodersImageArgs>): DataNode[];
    /** Decodes only the window that `crop` would take from the result of `decoders.image`. */
    image_crop(input: Operand, args?: NodeOptions & WithAcceptTruncated & WithAdjustOrientation & WithCompat & WithCrop): DataNode;
    image_crop(...params: ListsThen<NodeOptions & WithAcceptTruncated & WithAdjustOrientation & WithCompat & WithCrop>): DataNode[];
    /** Decodes only a window of random area, aspect ratio and position from the result of `decoders.image`. The window's sides round to nearest. */
    image_random_crop(input: Operand, args?: NodeOptions & WithAcceptTruncated & WithAdjustOrientation & WithCompat & WithNumAttempts & WithSeed): DataNode;
    image_random_crop(...params: ListsThen<NodeOptions & WithAcceptTruncated & WithAdjustOrientation & WithCompat & WithNumAttempts & WithSeed>): DataNode[];
    /** Decodes only the rows and columns that `slice` would take from the result of `decoders.image`. */
    image_slice(...params: InputsThen<[Operand] | [Operand, Operand] | [Operand, Operand, Operand], NodeOptions & WithAcceptTruncated & WithAdjustOrientation & WithCompat & WithAxes>): DataNode;
    image_slice(...params: ListsThen<NodeOptions & WithAcceptTruncated & WithAdjustOrientation & WithCompat & WithAxes>): DataNode[];
    /** Decodes the bytes of a `.npy` file to an array. Fortran order and big-endian files are supported. Use it after a reader, since a `.npy` file in a request already arrives as an array. The work always runs on the CPU. The result equals DALI's. */
    numpy(input: Operand, args?: DecodersNumpyArgs): DataNode;
    numpy(...params: ListsThen<DecodersNumpyArgs>): DataNode[];
    /** Decodes a video to uint8 RGB frames in FHWC layout. By default it decodes every frame. The second output is each frame's time in seconds since the first frame, and the third is its index. Both are -1 for padding. With the arguments of `resize`, frames are resized during colour conversion. */
    video(input: Operand, args?: DecodersVideoArgs): [DataNode, DataNode, DataNode];
    video(...params: ListsThen<DecodersVideoArgs>): [DataNode, DataNode, DataNode][];
  };
  encoders: {
    /** Encodes a grey or RGB uint8 image, with channels last, as a baseline JPEG file. It uses libjpeg-turbo, as Pillow does, and always runs on the CPU. The result is the file's bytes. It can only be a pipeline output, which should be `ragged`. */
    jpeg(input: Operand, args?: EncodersJpegArgs): DataNode;
    jpeg(...params: ListsThen<EncodersJpegArgs>): DataNode[];
    /** Encodes a uint8 or uint16 image, with channels last, as a lossless PNG file. The image can be grey or RGB, with or without alpha. It always runs on the CPU. The result is the file's bytes. It can only be a pipeline output, which should be `ragged`. */
    png(input: Operand, args?: EncodersPngArgs): DataNode;
    png(...params: ListsThen<EncodersPngArgs>): DataNode[];
  };
  experimental: {
    /** Demosaics a uint8 or uint16 Bayer image or sequence to RGB. The OpenCV algorithms equal DALI's, except that grey is within 1 level. `default_npp`, which DALI has only on the GPU, is tested against NumPy instead. `vng_ocv` is not implemented. */
    debayer(input: Operand, args: ExperimentalDebayerArgs): DataNode;
    debayer(...params: ListsThen<ExperimentalDebayerArgs>): DataNode[];
    /** Equalizes the histogram of each channel of a uint8 image or frame. A constant channel is unchanged. The result equals DALI's and OpenCV's. */
    equalize(input: Operand, args?: NodeOptions): DataNode;
    equalize(...params: ListsThen<NodeOptions>): DataNode[];
    /** Correlates each channel of an image or volume with the 2D or 3D filter in the second input. A filter whose layout starts with F has a value for each frame. Sums are computed in float32, then rounded and clamped. It matches DALI to within 1e-5 of the largest value, or 1 level if that is more. */
    filter(...params: InputsThen<[Operand, Operand] | [Operand, Operand, Operand], ExperimentalFilterArgs>): DataNode;
    filter(...params: ListsThen<ExperimentalFilterArgs>): DataNode[];
    /** Decompresses LZ4 bytes to a tensor. With `chunk_offsets` or `chunk_sizes`, the decompressed chunks are stacked along a new first axis. The work always runs on the CPU. */
    inflate(input: Operand, args: ExperimentalInflateArgs): DataNode;
    inflate(...params: ListsThen<ExperimentalInflateArgs>): DataNode[];
    /** Samples an image or sequence at given coordinates, like OpenCV's `remap`. The second and third inputs hold the x and y of each output pixel, as float32 [height, width]. Pixels outside the input are 0. DALI has it only on the GPU, so it is tested against NumPy, which it matches to within 1e-5 of the largest value, or 1 level if that is more. */
    remap(a: Operand, b: Operand, c: Operand, args?: ExperimentalRemapArgs): DataNode;
    remap(...params: ListsThen<ExperimentalRemapArgs>): DataNode[];
    /** Resizes up to 3 adjacent axes of any tensor, with the filters and rounding of `resize`. As in DALI, `mode` treats an axis outside `axes` as if its current size had been requested. It matches DALI to within 1e-5 of the largest value, or 1 level if that is more. `cubic` differs by about 3e-4 of the largest value for each axis, because DALI approximates its weights. */
    tensor_resize(input: Operand, args?: ExperimentalTensorResizeArgs): DataNode;
    tensor_resize(...params: ListsThen<ExperimentalTensorResizeArgs>): DataNode[];
    inputs: {
      /** DALI's name for `inputs.video`. */
      video(args?: NodeOptions & WithFps & WithInterpType2 & WithMaxSize & WithFrameMultiple & WithAntialias): [DataNode, DataNode];
    };
    readers: {
      /** Reads video as `readers.video` does, but with the range and padding arguments of DALI's newer reader. Its timestamps are float64. */
      video(args: NodeOptions & WithFileRoot & WithChannels & WithClasses & WithSequenceLength & WithNumShards & WithInitialFill & {
        /** The unit of the ranges in `file_list`. Default: `"timestamps"`. */ file_list_format?: FileListFormat;
        /** How the ends of a range in seconds are rounded to frames. Default: `"start_down_end_up"`. */ file_list_rounding?: FileListRounding;
        /** How to pad sequences that run past the end of a video. `none` drops them. Default: `"none"`. */ pad_mode?: PadMode;
        /** For `pad_mode: constant`: one level, or one for each channel; 0 by default. */ fill_value?: List<number>;
      }): [DataNode, DataNode, DataNode, DataNode];
    };
  };
  inputs: {
    /** Declares a live audio input, whose bytes continue across the messages of a stream. It returns float32 windows of shape [time, channels] with values from -1 to 1, and each window's start time in seconds. */
    audio(args?: NodeOptions & {
      /** The length of a window in seconds. Default: `1`. */ window_seconds?: number;
      /** The time between the starts of windows. The default is `window_seconds`. */ step_seconds?: number;
      /** Resamples to this rate in hertz, as `decoders.audio` does. */ sample_rate?: number;
      /** Averages the channels, and drops their axis. Default: `false`. */ downmix?: boolean;
      /** What happens to a window that is cut short, as at the end of the stream. `pad` adds zeros. Default: `"partial"`. */ last_sequence_policy?: LastSequencePolicy;
      /** Reads the bytes as raw little-endian PCM of this type. */ pcm_dtype?: PcmDtype;
      /** The sampling rate of raw PCM, in hertz. */ pcm_rate?: number;
      /** The number of interleaved channels in raw PCM, which is 1 by default. */ pcm_channels?: number;
    }): [DataNode, DataNode];
    /** Declares a live video input, whose bytes continue across the messages of a stream. It returns sequences of uint8 RGB frames in FHWC layout, and each frame's time in seconds, which is -1 for padding. With the arguments of `resize`, frames are resized during colour conversion. */
    video(args?: NodeOptions & WithFps & WithInterpType2 & WithMaxSize & WithFrameMultiple & WithAntialias): [DataNode, DataNode];
  };
  io: {
    file: {
      /** Reads a local file and returns its bytes. The input is the file's name, as UTF-8 in uint8. The file must be under `HEADRACE_DATA_ROOTS`, and a relative name starts at the first root. */
      read(input: Operand, args?: NodeOptions): DataNode;
      read(...params: ListsThen<NodeOptions>): DataNode[];
    };
  };
  math: {
    /** The absolute value. Integers wrap on overflow. */
    abs(input: Operand, args?: NodeOptions): DataNode;
    abs(...params: ListsThen<NodeOptions>): DataNode[];
    /** The inverse cosine, in radians. Integers are converted to float32 first. Results match DALI to within 1e-6, absolute plus relative. */
    acos(input: Operand, args?: NodeOptions): DataNode;
    acos(...params: ListsThen<NodeOptions>): DataNode[];
    /** The inverse hyperbolic cosine. Integers are converted to float32 first. Results match DALI to within 1e-6, absolute plus relative. */
    acosh(input: Operand, args?: NodeOptions): DataNode;
    acosh(...params: ListsThen<NodeOptions>): DataNode[];
    /** The sum of two inputs. Shapes broadcast as in NumPy, and types are promoted as in DALI. Integers wrap on overflow. */
    add(a: Operand, b: Operand, args?: NodeOptions): DataNode;
    add(...params: ListsThen<NodeOptions>): DataNode[];
    /** The inverse sine, in radians. Integers are converted to float32 first. Results match DALI to within 1e-6, absolute plus relative. */
    asin(input: Operand, args?: NodeOptions): DataNode;
    asin(...params: ListsThen<NodeOptions>): DataNode[];
    /** The inverse hyperbolic sine. Integers are converted to float32 first. Results match DALI to within 1e-6, absolute plus relative. */
    asinh(input: Operand, args?: NodeOptions): DataNode;
    asinh(...params: ListsThen<NodeOptions>): DataNode[];
    /** The inverse tangent, in radians. Integers are converted to float32 first. Results match DALI to within 1e-6, absolute plus relative. */
    atan(input: Operand, args?: NodeOptions): DataNode;
    atan(...params: ListsThen<NodeOptions>): DataNode[];
    /** The angle in radians of a point, whose inputs are y and x. Shapes broadcast as in NumPy, and types are promoted as in DALI. Integers are converted to float32 first. Results match DALI to within 1e-6, absolute plus relative. */
    atan2(a: Operand, b: Operand, args?: NodeOptions): DataNode;
    atan2(...params: ListsThen<NodeOptions>): DataNode[];
    /** The inverse hyperbolic tangent. Integers are converted to float32 first. Results match DALI to within 1e-6, absolute plus relative. */
    atanh(input: Operand, args?: NodeOptions): DataNode;
    atanh(...params: ListsThen<NodeOptions>): DataNode[];
    /** Bitwise AND, written `&`. Shapes broadcast as in NumPy, and types are promoted as in DALI. Inputs must be integers or bool. */
    bitand(a: Operand, b: Operand, args?: NodeOptions): DataNode;
    bitand(...params: ListsThen<NodeOptions>): DataNode[];
    /** Bitwise OR, written `|`. Shapes broadcast as in NumPy, and types are promoted as in DALI. Inputs must be integers or bool. */
    bitor(a: Operand, b: Operand, args?: NodeOptions): DataNode;
    bitor(...params: ListsThen<NodeOptions>): DataNode[];
    /** Bitwise XOR, written `^`. Shapes broadcast as in NumPy, and types are promoted as in DALI. Inputs must be integers or bool. */
    bitxor(a: Operand, b: Operand, args?: NodeOptions): DataNode;
    bitxor(...params: ListsThen<NodeOptions>): DataNode[];
    /** The cube root. Integers are converted to float32 first. Results match DALI to within 1e-6, absolute plus relative. */
    cbrt(input: Operand, args?: NodeOptions): DataNode;
    cbrt(...params: ListsThen<NodeOptions>): DataNode[];
    /** Rounds up to a whole number. Integers are converted to float32 first. Results match DALI to within 1e-6, absolute plus relative. */
    ceil(input: Operand, args?: NodeOptions): DataNode;
    ceil(...params: ListsThen<NodeOptions>): DataNode[];
    /** Clamps the first input: `min(max(first, second), third)`. Shapes broadcast as in NumPy, and types are promoted as in DALI. Integers wrap on overflow. */
    clamp(a: Operand, b: Operand, c: Operand, args?: NodeOptions): DataNode;
    clamp(...params: ListsThen<NodeOptions>): DataNode[];
    /** The cosine of an angle in radians. Integers are converted to float32 first. Results match DALI to within 1e-6, absolute plus relative. */
    cos(input: Operand, args?: NodeOptions): DataNode;
    cos(...params: ListsThen<NodeOptions>): DataNode[];
    /** The hyperbolic cosine. Integers are converted to float32 first. Results match DALI to within 1e-6, absolute plus relative. */
    cosh(input: Operand, args?: NodeOptions): DataNode;
    cosh(...params: ListsThen<NodeOptions>): DataNode[];
    /** True division, written `/`. Shapes broadcast as in NumPy, and types are promoted as in DALI. Integers are converted to float32 first. Results match DALI to within 1e-6, absolute plus relative. */
    div(a: Operand, b: Operand, args?: NodeOptions): DataNode;
    div(...params: ListsThen<NodeOptions>): DataNode[];
    /** Whether the first input is equal to the second. Shapes broadcast as in NumPy, and types are promoted as in DALI. The result is bool. Signed and unsigned integers compare exactly. NaN is unordered, whereas DALI ranks it above negative integers. */
    eq(a: Operand, b: Operand, args?: NodeOptions): DataNode;
    eq(...params: ListsThen<NodeOptions>): DataNode[];
    /** e to the power of the input. Integers are converted to float32 first. Results match DALI to within 1e-6, absolute plus relative. */
    exp(input: Operand, args?: NodeOptions): DataNode;
    exp(...params: ListsThen<NodeOptions>): DataNode[];
    /** The absolute value. Integers are converted to float32 first. Results match DALI to within 1e-6, absolute plus relative. */
    fabs(input: Operand, args?: NodeOptions): DataNode;
    fabs(...params: ListsThen<NodeOptions>): DataNode[];
    /** Another name for `math.div`. Shapes broadcast as in NumPy, and types are promoted as in DALI. Integers are converted to float32 first. Results match DALI to within 1e-6, absolute plus relative. */
    fdiv(a: Operand, b: Operand, args?: NodeOptions): DataNode;
    fdiv(...params: ListsThen<NodeOptions>): DataNode[];
    /** Rounds down to a whole number. Integers are converted to float32 first. Results match DALI to within 1e-6, absolute plus relative. */
    floor(input: Operand, args?: NodeOptions): DataNode;
    floor(...params: ListsThen<NodeOptions>): DataNode[];
    /** Written `//`. As in DALI, integers truncate (a zero divisor gives 0), and floats are not rounded at all. Shapes broadcast as in NumPy, and types are promoted as in DALI. Integers wrap on overflow. */
    floordiv(a: Operand, b: Operand, args?: NodeOptions): DataNode;
    floordiv(...params: ListsThen<NodeOptions>): DataNode[];
    /** The first input to the power of the second. Shapes broadcast as in NumPy, and types are promoted as in DALI. Integers are converted to float32 first. Results match DALI to within 1e-6, absolute plus relative. */
    fpow(a: Operand, b: Operand, args?: NodeOptions): DataNode;
    fpow(...params: ListsThen<NodeOptions>): DataNode[];
    /** Whether the first input is at least the second. Shapes broadcast as in NumPy, and types are promoted as in DALI. The result is bool. Signed and unsigned integers compare exactly. NaN is unordered, whereas DALI ranks it above negative integers. */
    geq(a: Operand, b: Operand, args?: NodeOptions): DataNode;
    geq(...params: ListsThen<NodeOptions>): DataNode[];
    /** Whether the first input is greater than the second. Shapes broadcast as in NumPy, and types are promoted as in DALI. The result is bool. Signed and unsigned integers compare exactly. NaN is unordered, whereas DALI ranks it above negative integers. */
    gt(a: Operand, b: Operand, args?: NodeOptions): DataNode;
    gt(...params: ListsThen<NodeOptions>): DataNode[];
    /** Whether the first input is at most the second. Shapes broadcast as in NumPy, and types are promoted as in DALI. The result is bool. Signed and unsigned integers compare exactly. NaN is unordered, whereas DALI ranks it above negative integers. */
    leq(a: Operand, b: Operand, args?: NodeOptions): DataNode;
    leq(...params: ListsThen<NodeOptions>): DataNode[];
    /** The natural logarithm. Integers are converted to float32 first. Results match DALI to within 1e-6, absolute plus relative. */
    log(input: Operand, args?: NodeOptions): DataNode;
    log(...params: ListsThen<NodeOptions>): DataNode[];
    /** The logarithm to base 10. Integers are converted to float32 first. Results match DALI to within 1e-6, absolute plus relative. */
    log10(input: Operand, args?: NodeOptions): DataNode;
    log10(...params: ListsThen<NodeOptions>): DataNode[];
    /** The logarithm to base 2. Integers are converted to float32 first. Results match DALI to within 1e-6, absolute plus relative. */
    log2(input: Operand, args?: NodeOptions): DataNode;
    log2(...params: ListsThen<NodeOptions>): DataNode[];
    /** Whether the first input is less than the second. Shapes broadcast as in NumPy, and types are promoted as in DALI. The result is bool. Signed and unsigned integers compare exactly. NaN is unordered, whereas DALI ranks it above negative integers. */
    lt(a: Operand, b: Operand, args?: NodeOptions): DataNode;
    lt(...params: ListsThen<NodeOptions>): DataNode[];
    /** The greater of two inputs. Shapes broadcast as in NumPy, and types are promoted as in DALI. Integers wrap on overflow. */
    max(a: Operand, b: Operand, args?: NodeOptions): DataNode;
    max(...params: ListsThen<NodeOptions>): DataNode[];
    /** The lesser of two inputs. Shapes broadcast as in NumPy, and types are promoted as in DALI. Integers wrap on overflow. */
    min(a: Operand, b: Operand, args?: NodeOptions): DataNode;
    min(...params: ListsThen<NodeOptions>): DataNode[];
    /** The remainder, with the sign of the first input, like C's `fmod`. Integers give 0 for a zero divisor. Shapes broadcast as in NumPy, and types are promoted as in DALI. Integers wrap on overflow. */
    mod(a: Operand, b: Operand, args?: NodeOptions): DataNode;
    mod(...params: ListsThen<NodeOptions>): DataNode[];
    /** The product of two inputs. Shapes broadcast as in NumPy, and types are promoted as in DALI. Integers wrap on overflow. */
    mul(a: Operand, b: Operand, args?: NodeOptions): DataNode;
    mul(...params: ListsThen<NodeOptions>): DataNode[];
    /** The input with its sign changed. Integers wrap on overflow. */
    neg(input: Operand, args?: NodeOptions): DataNode;
    neg(...params: ListsThen<NodeOptions>): DataNode[];
    /** Whether the first input is not equal to the second. Shapes broadcast as in NumPy, and types are promoted as in DALI. The result is bool. Signed and unsigned integers compare exactly. NaN is unordered, whereas DALI ranks it above negative integers. */
    neq(a: Operand, b: Operand, args?: NodeOptions): DataNode;
    neq(...params: ListsThen<NodeOptions>): DataNode[];
    /** The input unchanged, written as a unary `+`. */
    plus(input: Operand, args?: NodeOptions): DataNode;
    plus(...params: ListsThen<NodeOptions>): DataNode[];
    /** The first input to the power of the second. Integers give 0 for a negative exponent. Shapes broadcast as in NumPy, and types are promoted as in DALI. Integers wrap on overflow. */
    pow(a: Operand, b: Operand, args?: NodeOptions): DataNode;
    pow(...params: ListsThen<NodeOptions>): DataNode[];
    /** One over the square root. Integers are converted to float32 first. Results match DALI to within 1e-6, absolute plus relative. */
    rsqrt(input: Operand, args?: NodeOptions): DataNode;
    rsqrt(...params: ListsThen<NodeOptions>): DataNode[];
    /** The sine of an angle in radians. Integers are converted to float32 first. Results match DALI to within 1e-6, absolute plus relative. */
    sin(input: Operand, args?: NodeOptions): DataNode;
    sin(...params: ListsThen<NodeOptions>): DataNode[];
    /** The hyperbolic sine. Integers are converted to float32 first. Results match DALI to within 1e-6, absolute plus relative. */
    sinh(input: Operand, args?: NodeOptions): DataNode;
    sinh(...params: ListsThen<NodeOptions>): DataNode[];
    /** The square root. Integers are converted to float32 first. Results match DALI to within 1e-6, absolute plus relative. */
    sqrt(input: Operand, args?: NodeOptions): DataNode;
    sqrt(...params: ListsThen<NodeOptions>): DataNode[];
    /** The first input minus the second. Shapes broadcast as in NumPy, and types are promoted as in DALI. Integers wrap on overflow. */
    sub(a: Operand, b: Operand, args?: NodeOptions): DataNode;
    sub(...params: ListsThen<NodeOptions>): DataNode[];
    /** The tangent of an angle in radians. Integers are converted to float32 first. Results match DALI to within 1e-6, absolute plus relative. */
    tan(input: Operand, args?: NodeOptions): DataNode;
    tan(...params: ListsThen<NodeOptions>): DataNode[];
    /** The hyperbolic tangent. Integers are converted to float32 first. Results match DALI to within 1e-6, absolute plus relative. */
    tanh(input: Operand, args?: NodeOptions): DataNode;
    tanh(...params: ListsThen<NodeOptions>): DataNode[];
  };
  noise: {
    /** Adds Gaussian noise to each element, then rounds and clamps. The CPU and the GPU draw the same numbers, which differ from DALI's. */
    gaussian(input: Operand, args?: NoiseGaussianArgs): DataNode;
    gaussian(...params: ListsThen<NoiseGaussianArgs>): DataNode[];
    /** Sets random pixels to `salt_val` or `pepper_val`. The noise has DALI's distribution, and is the same on the CPU and the GPU. */
    salt_and_pepper(input: Operand, args?: NoiseSaltAndPepperArgs): DataNode;
    salt_and_pepper(...params: ListsThen<NoiseSaltAndPepperArgs>): DataNode[];
    /** Adds shot noise: it computes `factor * poisson(max(0, input / factor))` in float32, then rounds and clamps. The noise has DALI's distribution, and is the same on the CPU and the GPU. */
    shot(input: Operand, args?: NoiseShotArgs): DataNode;
    shot(...params: ListsThen<NoiseShotArgs>): DataNode[];
  };
  random: {
    /** Draws from a beta distribution, as Mixup does. With an input, the output has that input's shape. */
    beta(...params: InputsThen<[] | [Operand], RandomBetaArgs>): DataNode;
    beta(...params: ListsThen<RandomBetaArgs>): DataNode[];
    /** Draws random items along the input's first axis, like NumPy's `choice`. If the input is a single integer n, it draws from 0 to n - 1. A second input sets the shape of the draws. */
    choice(...params: InputsThen<[Operand] | [Operand, Operand], RandomChoiceArgs>): DataNode;
    choice(...params: ListsThen<RandomChoiceArgs>): DataNode[];
    /** Draws ones and zeros from a Bernoulli distribution. With an input, the output has that input's shape. */
    coin_flip(...params: InputsThen<[] | [Operand], RandomCoinFlipArgs>): DataNode;
    coin_flip(...params: ListsThen<RandomCoinFlipArgs>): DataNode[];
    /** Draws from a normal distribution, with float32 precision for any `dtype`. With an input, the output has that input's shape. */
    normal(...params: InputsThen<[] | [Operand], RandomNormalArgs>): DataNode;
    normal(...params: ListsThen<RandomNormalArgs>): DataNode[];
    /** Draws uniformly from a range or a list of values. With an input, the output has that input's shape. For integer types, results round half away from zero and are clamped. */
    uniform(...params: InputsThen<[] | [Operand], RandomUniformArgs>): DataNode;
    uniform(...params: ListsThen<RandomUniformArgs>): DataNode[];
  };
  readers: {
    /** Reads rows from Arrow IPC files and streams, such as Feather files and those of Hugging Face's `save_to_disk`. Buffers can be uncompressed, LZ4 or Zstandard. */
    arrow<const Items extends List<string>>(args: NodeOptions & WithNumShards & WithInitialFill & WithEpochSize & {
      /** The Arrow files. Globs and braces are expanded. */ paths: List<string>;
      /** The columns to read. Use dots for fields of structs, also inside lists, as in `image.bytes` or `objects.bbox`. A binary or string column becomes uint8 [length]. Numbers and bools keep their type, as scalars. Dates, times and timestamps become their integer values. A decimal becomes float64, or int64 if it has no decimal places. A tensor keeps its shape. Each level of list adds an axis, and a row fails if its nested lists differ in length. A list of binaries or strings becomes uint8 [n, longest], padded with zeros. */ columns: Items;
      /** With `fail`, a null fails its row. With `empty`, a null binary, string or list is empty, a null float is NaN, and any other null is 0. Default: `"fail"`. */ on_null?: OnNull;
    }): NodeForEach<Items>;
    /** Reads a COCO dataset, with the same results as DALI. It returns each image's encoded bytes, its float32 boxes [objects, 4] and its int32 labels [objects], followed by any outputs of `polygon_masks`, `pixelwise_masks` and `image_ids`. Images are ordered by id, and labels number the "categories" from 1. If a JPEG has a 90-degree EXIF rotation but the annotations give its unrotated size, the rotation is removed, so that the decoded image matches its boxes. */
    coco(args: NodeOptions & WithNumShards & {
      /** The JSON file, in COCO's format. */ annotations_file: string;
      /** The folder that image names are relative to. The default is the folder of `annotations_file`. */ file_root?: string;
      /** The names of the images to read, in this order; by default all. */ images?: List<string>;
      /** Boxes are `[left, top, right, bottom]` instead of `[x, y, width, height]`. Default: `false`. */ ltrb?: boolean;
      /** Returns boxes and vertices as fractions of the image's size instead of pixels. Default: `false`. */ ratio?: boolean;
      /** Skips objects with a side shorter than this many pixels. Default: `0.1`. */ size_threshold?: number;
      /** Keeps the objects that are marked as crowds. Default: `true`. */ include_iscrowd?: boolean;
      /** Leaves out images that have no object left. Default: `false`. */ skip_empty?: boolean;
      /** Uses the category ids as labels. Default: `false`. */ avoid_class_remapping?: boolean;
      /** Adds two outputs: the polygons as int32 [polygons, 3] (object index, first vertex, end vertex), and the vertices as float32 [vertices, 2]. RLE masks have no polygons. Default: `false`. */ polygon_masks?: boolean;
      /** Adds a mask of labels, as `segmentation.draw_coco_mask` draws it. Default: `false`. */ pixelwise_masks?: boolean;
      /** Adds the image's id, as int32 [1]. Default: `false`. */ image_ids?: boolean;
      /** Whether the images' decoder turns them upright. It is taken from a decoder that reads this node. Where neither has it, a photo whose size does not tell whether it was labelled upright or as stored is a bad sample. */ adjust_orientation?: boolean;
    }): [DataNode, DataNode, DataNode, DataNode, DataNode, DataNode, DataNode];
    /** Returns each file's bytes and its int32 [1] label. With only `file_root`, each subfolder is a class, as in torchvision's `ImageFolder`. */
    file(args?: NodeOptions & WithFileRoot & WithClasses & WithNumShards & {
      /** A text file with a name and a label on each line, a CSV file or JSON Lines. Names are relative to it, or to `file_root`. */ file_list?: string;
      /** The file names, or `list:HASH` for an uploaded list. */ files?: List<string>;
      /** One for each of `files`; by default their indexes. */ labels?: List<number>;
      /** Globs for the files to read. The default matches these extensions: jpg, jpeg, jpe, jfif, png, apng, bmp, gif, tif, tiff, pnm, ppm, pgm, pbm, jp2, j2k, webp, avif, heic, heif, jxl, hif, pfm, tga, wav, flac, ogg, oga, opus, mp3, m4a, aac, aif, aiff, au, caf, wma, m4b, mp2, ac3, amr, sph, w64, wv, weba, mka. */ file_filters?: List<string>;
      /** Makes the filters case-sensitive. Default: `false`. */ case_sensitive_filter?: boolean;
      /** How this reader's files are paired with the first reader's. By default, folders pair by name, and lists in your own order pair by position. */ pair_by?: PairBy;
    }): [DataNode, DataNode];
    /** Reads NeMo ASR manifests, and decodes each entry's audio from its `offset` for its `duration`, as `decoders.audio` does. The optional outputs follow in this order: the sampling rate, the `text` as UTF-8 bytes, and the entry's int64 [1] index after filtering. A relative `audio_filepath` is looked up in the manifest's folder, and then in the first data root. */
    nemo_asr(args: NodeOptions & WithNumShards & {
      /** The manifests, as JSON Lines. */ manifest_filepaths: List<string>;
      /** Resamples to this rate in hertz, if it is above 0. Default: `-1`. */ sample_rate?: number;
      /** As in `decoders.audio`. Default: `50`. */ quality?: number;
      /** As in `decoders.audio`. Default: `true`. */ antialias?: boolean;
      /** Averages the channels, and drops their axis. Default: `true`. */ downmix?: boolean;
      /** The sound's element type. Default: `"float32"`. */ dtype?: Dtype3;
      /** If it is above 0, leaves out lines with a shorter `duration`, or with none. Default: `0`. */ min_duration?: number;
      /** If it is above 0, leaves out lines with a longer `duration`. Default: `0`. */ max_duration?: number;
      /** Adds the output with the sampling rate. Default: `true`. */ read_sample_rate?: boolean;
      /** Adds the output with the transcript. Default: `true`. */ read_text?: boolean;
      /** Adds the output with the line's position. Default: `false`. */ read_idxs?: boolean;
    }): [DataNode, DataNode, DataNode, DataNode];
    /** Reads arrays from `.npy` files, including Fortran-order and big-endian ones. With only `file_root`, it searches that folder recursively. The `roi_*` arguments select a region as in `slice`. Only that region is read from storage, along with gaps of under 128 KiB (4 MiB in a remote file). If the region depends on another reader's data, the whole file is read. */
    numpy(args?: NodeOptions & WithFileRoot & WithNumShards & {
      /** A text file with a name on each line, a CSV file or JSON Lines. Names are relative to it, or to `file_root`. */ file_list?: string;
      /** The file names, or `list:HASH` for an uploaded list. */ files?: List<string>;
      /** A case-insensitive glob for the file names. Default: `"*.npy"`. */ file_filter?: string;
      /** How this reader's files are paired with the first reader's. By default, folders pair by name, and lists in your own order pair by position. */ pair_by?: PairBy;
      /** The start of the region to read, on each axis. */ roi_start?: List<number> | DataNode;
      /** `roi_start` as a fraction of the array's size. */ rel_roi_start?: List<number> | DataNode;
      /** The exclusive end of the region, on each axis. */ roi_end?: List<number> | DataNode;
      /** `roi_end` as a fraction of the array's size. */ rel_roi_end?: List<number> | DataNode;
      /** The size of the region, on each axis. */ roi_shape?: List<number> | DataNode;
      /** `roi_shape` as a fraction of the array's size. */ rel_roi_shape?: List<number> | DataNode;
      /** The axes that the region is given for; by default all. */ roi_axes?: List<number>;
      /** What happens if the region reaches outside the array, as in `slice`. */ out_of_bounds_policy?: OutOfBoundsPolicy;
      /** The padding value, which is 0 by default. */ fill_value?: number;
    }): DataNode;
    /** Reads rows from Parquet files, one page at a time. Pages can be uncompressed, Snappy, Zstandard, gzip, Brotli or LZ4. Encrypted files are rejected. */
    parquet<const Items extends List<string>>(args: NodeOptions & WithNumShards & WithInitialFill & WithEpochSize & {
      /** The Parquet files. Globs and braces are expanded. */ paths: List<string>;
      /** The columns to read. Use dots for fields of structs, also inside lists, as in `image.bytes` or `objects.bbox`. A binary or string column becomes uint8 [length]. Numbers and bools keep their type, as scalars. Dates, times and timestamps become their integer values. A decimal becomes float64, or int64 if it has no decimal places. A tensor keeps its shape. Each level of list adds an axis, and a row fails if its nested lists differ in length. A list of binaries or strings becomes uint8 [n, longest], padded with zeros. */ columns: Items;
      /** With `fail`, a null fails its row. With `empty`, a null binary, string or list is empty, a null float is NaN, and any other null is 0. Default: `"fail"`. */ on_null?: OnNull;
    }): NodeForEach<Items>;
    /** Reads sequences of images as uint8 FHWC, decoded as by `decoders.image`. Each folder under `file_root` is one video, and its files are the frames in name order. Sequences never span folders, and are not padded. */
    sequence(args: NodeOptions & WithSequenceLength & WithNumShards & {
      /** The folder that holds one subfolder for each video. */ file_root: string;
      /** The distance in frames between the starts of sequences. Default: `1`. */ step?: number;
      /** The colour space. Default: `"rgb"`. */ image_type?: ImageType3;
    }): DataNode;
    /** Reads TFRecord files of `tf.train.Example`, plain or compressed with GZIP or ZLIB, with no index file. Each of `features` gives one output, in their order. Both checksums of a record are checked: bad data fails that sample, and a bad length ends the file. */
    tfrecord<const Items extends Record<string, object> | readonly { name: string; [field: string]: unknown }[]>(args: NodeOptions & WithNumShards & WithInitialFill & WithEpochSize & {
      /** The files. Globs and braces are expanded. */ path: List<string>;
      /** A list of `{"name", "dtype", "shape", "default"}`. `dtype` is "string", "int64" or "float32". One extent of `shape` may be -1, and no shape means as many values as there are. A string gives its bytes as uint8 [length]; a record with several strings there is a bad sample. `default` stands in for a missing feature: a list, or one value that fills the shape. Without it, the sample fails. As in DALI, an object may map the names to the other fields instead; a tool that sorts keys then changes the order of the outputs. */ features: Items;
    }): NodeForEach<Items>;
    /** Reads sequences of video frames in FHWC layout. The second output is the int32 [1] label, unless `filenames` is given without `labels`. If enabled, the first frame's int32 [1] number and each frame's float32 timestamp follow. With only `file_root`, each subfolder is a class. */
    video(args: NodeOptions & WithFileRoot & WithChannels & WithClasses & WithSequenceLength & WithNumShards & WithInitialFill & {
      /** Keeps sequences that run past the end of a video, and pads them with black frames whose timestamp is -1. Default: `false`. */ pad_sequences?: boolean;
      /** Reads the ranges in `file_list` as frame numbers instead of seconds. In either unit, a negative number counts from the end. Default: `false`. */ file_list_frame_num?: boolean;
      /** Rounds a range in seconds outward to frames, not inward. Default: `false`. */ file_list_include_preceding_frame?: boolean;
    }): [DataNode, DataNode, DataNode, DataNode];
    /** Combines `readers.video` and `resize` in one pass, so that no full-size RGB frame is stored. */
    video_resize(args: NodeOptions & WithFileRoot & WithChannels & WithClasses & WithSequenceLength & WithNumShards & WithInterpType2 & WithMaxSize & WithFrameMultiple & WithAntialias & WithInitialFill & {
      /** Keeps sequences that run past the end of a video, and pads them with black frames whose timestamp is -1. Default: `false`. */ pad_sequences?: boolean;
      /** Reads the ranges in `file_list` as frame numbers instead of seconds. In either unit, a negative number counts from the end. Default: `false`. */ file_list_frame_num?: boolean;
      /** Rounds a range in seconds outward to frames, not inward. Default: `false`. */ file_list_include_preceding_frame?: boolean;
    }): [DataNode, DataNode, DataNode, DataNode];
    /** Reads WebDataset shards, which are ustar, GNU or PAX tar archives, plain or gzipped. It needs no index file. A sample is the members whose paths are equal up to the first dot of the file name. Each entry of `ext` is one output, which holds a member's bytes. Directories, hidden files and files without an extension are skipped. A plain archive can be unsorted and contain links. Sparse members are not supported. */
    webdataset<const Items extends List<string>>(args: NodeOptions & WithNumShards & WithInitialFill & WithEpochSize & {
      /** The archives. Globs and braces are expanded. */ paths: List<string>;
      /** For each output, the extensions that fill it, separated by ";", such as "jpg;png". An extension is all that follows the first dot. Where several members of a sample match, the first in the archive is taken. */ ext: Items;
      /** If false, "jpg" also matches "JPG". Default: `true`. */ case_sensitive_extensions?: boolean;
      /** What happens if a sample lacks a member: it gets an empty tensor, is skipped, or fails. Default: `"error"`. */ missing_component_behavior?: MissingComponentBehavior;
      /** The element type of each output, by default uint8. A sample fails if a member's size is not a multiple of the element size. */ dtypes?: List<Dtype>;
    }): NodeForEach<Items>;
  };
  reductions: {
    /** The maximum along the given axes. NaN is ignored, and a float result is infinite if there are no other values. */
    max(input: Operand, args?: NodeOptions & WithAxes2): DataNode;
    max(...params: ListsThen<NodeOptions & WithAxes2>): DataNode[];
    /** The mean along the given axes. The result is float32, unless the input is float64. Floats are summed in float64, in the same order on the CPU and the GPU. Results match DALI to within 1e-5 of the size of the terms. */
    mean(input: Operand, args?: ReductionsMeanArgs): DataNode;
    mean(...params: ListsThen<ReductionsMeanArgs>): DataNode[];
    /** The mean of the squares along the given axes. The result is float32, unless the input is float64. Floats are summed in float64, in the same order on the CPU and the GPU. Results match DALI to within 1e-5 of the size of the terms. */
    mean_square(input: Operand, args?: ReductionsMeanArgs): DataNode;
    mean_square(...params: ListsThen<ReductionsMeanArgs>): DataNode[];
    /** The minimum along the given axes. NaN is ignored, and a float result is infinite if there are no other values. */
    min(input: Operand, args?: NodeOptions & WithAxes2): DataNode;
    min(...params: ListsThen<NodeOptions & WithAxes2>): DataNode[];
    /** The root mean square along the given axes. The result is float32, unless the input is float64. Floats are summed in float64, in the same order on the CPU and the GPU. Results match DALI to within 1e-5 of the size of the terms. */
    rms(input: Operand, args?: ReductionsMeanArgs): DataNode;
    rms(...params: ListsThen<ReductionsMeanArgs>): DataNode[];
    /** The standard deviation along the given axes. The second input is the mean. The result is float32, unless the input is float64. Floats are summed in float64, in the same order on the CPU and the GPU. Results match DALI to within 1e-5 of the size of the terms. */
    std_dev(a: Operand, b: Operand, args?: ReductionsStdDevArgs): DataNode;
    std_dev(...params: ListsThen<ReductionsStdDevArgs>): DataNode[];
    /** The sum along the given axes. Integers are summed as int64 or uint64, which wrap on overflow. Floats are summed in float64, in the same order on the CPU and the GPU. Results match DALI to within 1e-5 of the size of the terms. */
    sum(input: Operand, args?: ReductionsMeanArgs): DataNode;
    sum(...params: ListsThen<ReductionsMeanArgs>): DataNode[];
    /** The variance along the given axes. The second input is the mean. The result is float32, unless the input is float64. Floats are summed in float64, in the same order on the CPU and the GPU. Results match DALI to within 1e-5 of the size of the terms. */
    variance(a: Operand, b: Operand, args?: ReductionsStdDevArgs): DataNode;
    variance(...params: ListsThen<ReductionsStdDevArgs>): DataNode[];
  };
  segmentation: {
    /** Rasterizes COCO segmentations to an int32 mask of shape [height, width, 1], as `readers.coco` does for `pixelwise_masks`. The input is a float64 list of the height, the width, and then the segments. Each segment is its label, 0 for a polygon or 1 for RLE, the number of its values, and those values. Each segment covers the same pixels as in DALI. Where segments overlap, the highest label wins, whereas in DALI either can. */
    draw_coco_mask(input: Operand, args?: NodeOptions): DataNode;
    draw_coco_mask(...params: ListsThen<NodeOptions>): DataNode[];
    /** Returns the int64 coordinates of a random pixel of a mask. All pixels are equally likely, as in DALI. */
    random_mask_pixel(input: Operand, args?: SegmentationRandomMaskPixelArgs): DataNode;
    random_mask_pixel(...params: ListsThen<SegmentationRandomMaskPixelArgs>): DataNode[];
    /** Picks a random object in a label mask and returns its int32 bounding box, with DALI's distribution. An object is a connected component of one label, and diagonal neighbours are not connected. If there is no object, the box covers the whole mask. */
    random_object_bbox(input: Operand, args?: SegmentationRandomObjectBboxArgs): [DataNode, DataNode, DataNode];
    random_object_bbox(...params: ListsThen<SegmentationRandomObjectBboxArgs>): [DataNode, DataNode, DataNode][];
    /** Selects the polygons and vertices of the given masks, in the given order. The inputs are the mask ids, and the polygons and vertices from `readers.coco`. It keeps every polygon of a mask, whereas DALI keeps only the last. An id without polygons, such as a crowd's, is not an error. */
    select_masks(a: Operand, b: Operand, c: Operand, args?: SegmentationSelectMasksArgs): [DataNode, DataNode];
    select_masks(...params: ListsThen<SegmentationSelectMasksArgs>): [DataNode, DataNode][];
  };
  transforms: {
    /** Composes its input matrices, applying them in order. The result is a float32 matrix of shape [n, n + 1] for n coordinates, with x first. An input or argument whose layout starts with F has a value for each frame. Matrices are computed in float64, and match DALI to within 1e-4, absolute plus relative. */
    combine(...params: InputsThen<[Operand, Operand, ...Operand[]], NodeOptions & WithReverseOrder>): DataNode;
    combine(...params: ListsThen<NodeOptions & WithReverseOrder>): DataNode[];
    /** Builds the matrix that maps one box onto another. If a matrix is given as input, the new transform is applied after it. The result is a float32 matrix of shape [n, n + 1] for n coordinates, with x first. An input or argument whose layout starts with F has a value for each frame. Matrices are computed in float64, and match DALI to within 1e-4, absolute plus relative. */
    crop(...params: InputsThen<[] | [Operand], TransformsCropArgs>): DataNode;
    crop(...params: ListsThen<TransformsCropArgs>): DataNode[];
    /** Builds a rotation matrix. If a matrix is given as input, the new transform is applied after it. The result is a float32 matrix of shape [n, n + 1] for n coordinates, with x first. An input or argument whose layout starts with F has a value for each frame. Matrices are computed in float64, and match DALI to within 1e-4, absolute plus relative. */
    rotation(...params: InputsThen<[] | [Operand], TransformsRotationArgs>): DataNode;
    rotation(...params: ListsThen<TransformsRotationArgs>): DataNode[];
    /** Builds a scaling matrix. If a matrix is given as input, the new transform is applied after it. The result is a float32 matrix of shape [n, n + 1] for n coordinates, with x first. An input or argument whose layout starts with F has a value for each frame. Matrices are computed in float64, and match DALI to within 1e-4, absolute plus relative. */
    scale(...params: InputsThen<[] | [Operand], TransformsScaleArgs>): DataNode;
    scale(...params: ListsThen<TransformsScaleArgs>): DataNode[];
    /** Builds a shear matrix. If a matrix is given as input, the new transform is applied after it. The result is a float32 matrix of shape [n, n + 1] for n coordinates, with x first. An input or argument whose layout starts with F has a value for each frame. Matrices are computed in float64, and match DALI to within 1e-4, absolute plus relative. */
    shear(...params: InputsThen<[] | [Operand], TransformsShearArgs>): DataNode;
    shear(...params: ListsThen<TransformsShearArgs>): DataNode[];
    /** Builds a translation matrix. If a matrix is given as input, the new transform is applied after it. The result is a float32 matrix of shape [n, n + 1] for n coordinates, with x first. An input or argument whose layout starts with F has a value for each frame. Matrices are computed in float64, and match DALI to within 1e-4, absolute plus relative. */
    translation(...params: InputsThen<[] | [Operand], TransformsTranslationArgs>): DataNode;
    translation(...params: ListsThen<TransformsTranslationArgs>): DataNode[];
  };
}

export const MAX_INPUTS: Record<string, number> = {"audio_resample":1,"batch_permutation":0,"bb_flip":1,"bbox_paste":1,"bbox_rotate":2,"box_encoder":2,"brightness":1,"brightness_contrast":1,"cast":1,"cast_like":2,"cat":999,"color_space_conversion":1,"color_twist":1,"constant":0,"contrast":1,"coord_flip":1,"coord_transform":1,"copy":1,"crop":1,"crop_boxes":2,"crop_mirror_normalize":1,"decoders.audio":1,"decoders.image":1,"decoders.image_crop":1,"decoders.image_random_crop":1,"decoders.image_slice":3,"decoders.numpy":1,"decoders.video":1,"element_extract":1,"encoders.jpeg":1,"encoders.png":1,"erase":1,"expand_dims":1,"experimental.debayer":1,"experimental.equalize":1,"experimental.filter":3,"experimental.inflate":1,"experimental.inputs.video":0,"experimental.readers.video":0,"experimental.remap":3,"experimental.tensor_resize":1,"external_source":0,"flip":1,"full":1,"full_like":2,"gaussian_blur":1,"get_property":1,"grid_mask":1,"hsv":1,"hue":1,"inputs.audio":0,"inputs.video":0,"io.file.read":1,"jitter":1,"jpeg_compression_distortion":1,"laplacian":1,"letterbox":1,"lookup_table":1,"math.abs":1,"math.acos":1,"math.acosh":1,"math.add":2,"math.asin":1,"math.asinh":1,"math.atan":1,"math.atan2":2,"math.atanh":1,"math.bitand":2,"math.bitor":2,"math.bitxor":2,"math.cbrt":1,"math.ceil":1,"math.clamp":3,"math.cos":1,"math.cosh":1,"math.div":2,"math.eq":2,"math.exp":1,"math.fabs":1,"math.fdiv":2,"math.floor":1,"math.floordiv":2,"math.fpow":2,"math.geq":2,"math.gt":2,"math.leq":2,"math.log":1,"math.log10":1,"math.log2":1,"math.lt":2,"math.max":2,"math.min":2,"math.mod":2,"math.mul":2,"math.neg":1,"math.neq":2,"math.plus":1,"math.pow":2,"math.rsqrt":1,"math.sin":1,"math.sinh":1,"math.sqrt":1,"math.sub":2,"math.tan":1,"math.tanh":1,"mel_filter_bank":1,"mfcc":1,"multi_paste":64,"noise.gaussian":1,"noise.salt_and_pepper":1,"noise.shot":1,"nonsilent_region":1,"normalize":1,"one_hot":1,"ones":0,"ones_like":1,"pad":1,"paste":1,"patchify":1,"peek_image_shape":1,"peek_video_shape":1,"per_frame":1,"permute_batch":1,"power_spectrum":1,"preemphasis_filter":1,"random.beta":1,"random.choice":2,"random.coin_flip":1,"random.normal":1,"random.uniform":1,"random_bbox_crop":2,"random_crop_generator":1,"random_resized_crop":1,"readers.arrow":0,"readers.coco":0,"readers.file":0,"readers.nemo_asr":0,"readers.numpy":0,"readers.parquet":0,"readers.sequence":0,"readers.tfrecord":0,"readers.video":0,"readers.video_resize":0,"readers.webdataset":0,"reductions.max":1,"reductions.mean":1,"reductions.mean_square":1,"reductions.min":1,"reductions.rms":1,"reductions.std_dev":2,"reductions.sum":1,"reductions.variance":2,"reinterpret":2,"reshape":2,"resize":1,"resize_crop_mirror":1,"resize_to_grid":1,"roi_random_crop":1,"rotate":1,"saturation":1,"segmentation.draw_coco_mask":1,"segmentation.random_mask_pixel":1,"segmentation.random_object_bbox":1,"segmentation.select_masks":3,"select":256,"sequence_rearrange":1,"shapes":1,"slice":3,"spectrogram":1,"sphere":1,"squeeze":1,"ssd_random_crop":3,"stack":999,"subscript_dim_check":1,"tensor_subscript":1,"tiles":2,"to_decibels":1,"transforms.combine":99,"transforms.crop":1,"transforms.rotation":1,"transforms.scale":1,"transforms.shear":1,"transforms.translation":1,"transpose":1,"warp_affine":2,"water":1,"zeros":0,"zeros_like":1};

/** Where there are several: their number, or the argument that has an item for each. */
export const OUTPUTS: Partial<Record<string, number | string>> = {"bbox_rotate":2,"box_encoder":2,"decoders.audio":2,"decoders.video":3,"element_extract":"element_map","experimental.inputs.video":2,"experimental.readers.video":4,"inputs.audio":2,"inputs.video":2,"letterbox":3,"nonsilent_region":2,"patchify":4,"peek_video_shape":2,"random_bbox_crop":5,"random_crop_generator":2,"readers.arrow":"columns","readers.coco":7,"readers.file":2,"readers.nemo_asr":4,"readers.parquet":"columns","readers.tfrecord":"features","readers.video":4,"readers.video_resize":4,"readers.webdataset":"ext","segmentation.random_object_bbox":3,"segmentation.select_masks":2,"ssd_random_crop":3,"tiles":2};
