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
  /** The output's element type, by default the input's. Values are not scaled. */ dtype?: Dtype;
};
type WithDtype2 = {
  /** The output's element type. Default: `"float32"`. */ dtype?: Dtype;
};
type WithCrop = {
  /** The window's `[height, width]` or `[depth, height, width]`. Fractions are dropped, and a size under 1 keeps the whole axis. */ crop?: List<number> | DataNode;
  /** The window's depth in a volume, or its frames in a sequence of images. Default: `0`. */ crop_d?: number | DataNode;
  /** The window's height; give it with `crop_w`, in place of `crop`. Default: `0`. */ crop_h?: number | DataNode;
  /** Where the window lies, from 0 at the left edge to 1 at the right. Default: `0.5`. */ crop_pos_x?: number | DataNode;
  /** Where the window lies, from 0 at the top to 1 at the bottom. Default: `0.5`. */ crop_pos_y?: number | DataNode;
  /** Where the window lies, from 0 at the front to 1 at the back. Default: `0.5`. */ crop_pos_z?: number | DataNode;
  /** The window's width; give it with `crop_h`, in place of `crop`. Default: `0`. */ crop_w?: number | DataNode;
  /** How the window's start, `position * (extent - size)`, becomes whole: half away from zero, or toward zero. Unless it is given, `compat` decides. Default: `"round"`. */ rounding?: Rounding;
};
type WithCompat = {
  /** Whose pixels and rounding to follow; by default the spec's `compat`. Default: `"dali"`. */ compat?: Compat;
};
type WithInterpType = {
  /** The filter for both directions. Default: `"linear"`. */ interp_type?: InterpType | DataNode;
  /** The filter for an axis that does not shrink. Default: `"linear"`. */ mag_filter?: InterpType | DataNode;
  /** The filter for an axis that shrinks. Default: `"linear"`. */ min_filter?: InterpType | DataNode;
};
type WithAntialias = {
  /** Widens the filter on an axis that shrinks. With `compat` `opencv` it is off unless given, and with `torch` it must be on. Default: `true`. */ antialias?: boolean;
};
type WithDtype3 = {
  /** The output's element type; by default the input's. */ dtype?: Dtype;
};
type WithAcceptTruncated = {
  /** Takes what there is of a file that ends among its pixels. The rest is grey in a JPEG, and otherwise zeros. Default: `false`. */ accept_truncated?: boolean;
  /** Composites alpha over this grey or `[red, green, blue]`, in 8-bit levels whatever the `dtype`, rounding to nearest. The output then has no alpha. */ background?: List<number>;
  /** uint8, uint16 or float32, whose full ranges are 255, 65535 and 1. uint8 takes the high byte of a 16-bit sample. Signed, 32-bit and floating samples keep their values, which the type must hold; they and `index` may also be int16, int32 or uint32. Default: `"uint8"`. */ dtype?: Dtype;
  /** The colour space. `any_data` keeps the file's channels, alpha included; the others drop alpha. `index` is for masks: one channel of a palette's indexes or a grey image's levels, not scaled to `dtype`. Default: `"rgb"`. */ output_type?: OutputType;
};
type WithAdjustOrientation = {
  /** Turns the image upright as its EXIF or XMP data says. It is on by default, but under `compat` torchvision only for a TIFF, as in torchvision itself. */ adjust_orientation?: boolean;
};
type WithNumAttempts = {
  /** Draws to try before taking the largest window that the ranges allow. Default: `10`. */ num_attempts?: number;
  /** The least and the most of the image's area to keep. Default: `[0.08,1]`. */ random_area?: List<number>;
  /** The least and the most width over height, drawn evenly in its logarithm. Default: `[0.75,1.3333333333333333]`. */ random_aspect_ratio?: List<number>;
};
type WithAxes = {
  /** The axes to slice, with -1 as the last; empty means all. Without this or `axis_names`, W and H, or 1 and 0 where there is no layout. */ axes?: List<number> | DataNode;
  /** The axes to slice, by the layout's letters. */ axis_names?: string;
  /** The position after the last. */ end?: List<number> | DataNode;
  /** Whether a floating second input, the anchor, is a share of the extent. Default: `true`. */ normalized_anchor?: boolean;
  /** Whether a floating third input, the shape, is a share of the extent. Default: `true`. */ normalized_shape?: boolean;
  /** `end`, as a share of the extent. */ rel_end?: List<number> | DataNode;
  /** `shape`, as a share of the extent. */ rel_shape?: List<number> | DataNode;
  /** `start`, as a share of the extent. */ rel_start?: List<number> | DataNode;
  /** The slice's extent. */ shape?: List<number> | DataNode;
  /** The first position: one for all sliced axes, or one for each. */ start?: List<number> | DataNode;
};
type WithMaxPixels = {
  /** In place of a size: a larger image shrinks to at most this many pixels. */ max_pixels?: number | DataNode;
  /** The longest side; proportions are kept. */ resize_longer?: number | DataNode;
  /** The shortest side; proportions are kept. */ resize_shorter?: number | DataNode;
  /** The width, as in `size`. */ resize_x?: number | DataNode;
  /** The height, as in `size`. */ resize_y?: number | DataNode;
  /** A volume's depth, as in `size`. */ resize_z?: number | DataNode;
  /** An extent for each spatial axis, or one for all. 0 leaves it to `mode`; a negative one flips. */ size?: List<number> | DataNode;
};
type WithMaxSize = {
  /** A cap for each spatial axis, or one for all. 0 is no cap. */ max_size?: List<number>;
  /** `default` scales extents that are not given as it does the others, and `stretch` leaves them. `not_larger` fits inside the size and `not_smaller` covers it, both keeping proportions. Default: `"default"`. */ mode?: Mode2;
  /** The corners are fractions of the input, not pixels. Default: `false`. */ roi_relative?: boolean;
  /** Keeps a fractional size's exact scale, by adjusting the region. Default: `true`. */ subpixel_scale?: boolean;
};
type WithRoiEnd = {
  /** The opposite corner; an axis flips where this is the lesser. */ roi_end?: List<number> | DataNode;
  /** One corner of the input region, ordered as `size`. */ roi_start?: List<number> | DataNode;
};
type WithFrameMultiple = {
  /** With `size_rule` `qwen3_vl`: the frames in a patch. An image counts as that many. Default: `1`. */ frame_multiple?: number;
  /** In place of a size: a smaller image grows to at least this many pixels. */ min_pixels?: number;
  /** With a `size_rule` that takes a size: the least extent of a side. Default: `0`. */ min_size?: number;
  /** In place of a size, or with `size_rule`: each side becomes a multiple of this, as in Qwen2-VL. Default: `1`. */ size_multiple?: number;
  /** With a `size_rule` that takes a size: which multiple a side becomes. Default: `"nearest"`. */ size_rounding?: SizeRounding;
  /** Works the size out [as a model's own processor does](images.md#sizes-that-models-choose). */ size_rule?: SizeRule;
};
type WithDtype4 = {
  /** The output's element type, by default the input's. */ dtype?: Dtype;
};
type WithFps = {
  /** Keeps only the first frame in each of this many parts of a second. */ fps?: number;
  /** What becomes of a sequence that is left short. `pad` adds zeros. Default: `"partial"`. */ last_sequence_policy?: LastSequencePolicy;
  /** The frames in a sample. Default: `1`. */ sequence_length?: number;
  /** The frames from one sample to the next; `sequence_length` by default. */ step?: number;
};
type WithInterpType2 = {
  /** The filter for both directions. Default: `"linear"`. */ interp_type?: InterpType;
  /** The filter for an axis that does not shrink. Default: `"linear"`. */ mag_filter?: InterpType;
  /** In place of a size: a larger image shrinks to at most this many pixels. */ max_pixels?: number;
  /** The filter for an axis that shrinks. Default: `"linear"`. */ min_filter?: InterpType;
  /** The longest side; proportions are kept. */ resize_longer?: number;
  /** The shortest side; proportions are kept. */ resize_shorter?: number;
  /** The width, as in `size`. */ resize_x?: number;
  /** The height, as in `size`. */ resize_y?: number;
  /** A volume's depth, as in `size`. */ resize_z?: number;
  /** The opposite corner; an axis flips where this is the lesser. */ roi_end?: List<number>;
  /** One corner of the input region, ordered as `size`. */ roi_start?: List<number>;
  /** An extent for each spatial axis, or one for all. 0 leaves it to `mode`; a negative one flips. */ size?: List<number>;
};
type WithFileRoot = {
  /** The folder to list, or what other names are relative to. */ file_root?: string;
  /** The column of `file_list` that has the names: its header, or its number from 1. */ name_column?: string;
};
type WithChannels = {
  /** Only 3. Default: `3`. */ channels?: number;
  /** The frames' element type. Default: `"uint8"`. */ dtype?: Dtype2;
  /** Adds the output with the first frame's number. Default: `false`. */ enable_frame_num?: boolean;
  /** Adds the output with the seconds since the video's first frame. Default: `false`. */ enable_timestamps?: boolean;
  /** Globs for the files of a class; by default for mp4, m4v, mov, mkv, webm, avi, ts, mts, m2ts, mpg, mpeg, 3gp, 3g2, flv, wmv, ogv, mxf, asf, vob, m2v, dv, ivf, y4m, gif, h264, 264, h265, 265, hevc. */ file_filters?: List<string>;
  /** A text file with `name label [start [end]]` on each line, a CSV file or JSON Lines. Names are relative to it, or to `file_root`. */ file_list?: string;
  /** The names themselves, or `list:HASH` for an uploaded list. */ filenames?: List<string>;
  /** With `ycbcr` the planes are not converted. Default: `"rgb"`. */ image_type?: ImageType2;
  /** A `.npy` array. In place of a file's label comes the row with that number. */ label_matrix?: string;
  /** One for each of `filenames`; by default their indexes. */ labels?: List<number>;
  /** Divides by 255. It needs `dtype: float32`. Default: `false`. */ normalized?: boolean;
  /** From one sequence to the next; if negative, `sequence_length` times `stride`. Default: `-1`. */ step?: number;
  /** A window also ends once it has this many bytes, with 1,024 added for each sample. Default: `1073741824`. */ window_bytes?: number;
};
type WithClasses = {
  /** The class names in the order of their labels, for class folders and labels in words. */ classes?: List<string>;
  /** The training folder or list, whose classes then take the place of `classes`. */ classes_from?: string;
  /** Globs for the class folders. `.` stands for the files of `file_root` itself. */ dir_filters?: List<string>;
  /** The column that has the labels. With an empty string, a label is its row's number, from 0. */ label_column?: string;
};
type WithSequenceLength = {
  /** The frames in a sequence. */ sequence_length: number;
  /** From one frame of a sequence to the next. Default: `1`. */ stride?: number;
};
type WithNumShards = {
  /** The default of a stream's `num_shards`. Default: `1`. */ num_shards?: number;
  /** Makes `fill` the default of a stream's `last_batch`. Default: `false`. */ pad_last_batch?: boolean;
  /** The batches that it loads ahead, where that is more than the spec's field of this name. It counts up to 1,024. */ prefetch_queue_depth?: number;
  /** Gives each epoch a fresh order. Default: `false`. */ random_shuffle?: boolean;
  /** Takes the place of the pipeline's seed for the order, unless it is negative. */ seed?: number;
  /** The default of a stream's `shard_id`. Default: `0`. */ shard_id?: number;
  /** Shuffles as `random_shuffle` does, and deals new shards each epoch even with `stick_to_shard`. Default: `false`. */ shuffle_after_epoch?: boolean;
  /** Keeps a stream on its shard. Otherwise it moves on by one each epoch. Default: `false`. */ stick_to_shard?: boolean;
  /** Reads local files from storage each time, past the page cache. Default: `false`. */ use_o_direct?: boolean;
};
type WithInitialFill = {
  /** The most samples that are shuffled together. Default: `1024`. */ initial_fill?: number;
};
type WithFillValue = {
  /** What lies outside the input. Default: `0`. */ fill_value?: number;
  /** How to sample between pixels. Default: `"nearest"`. */ interp_type?: Interp;
  /** With 0, the sample stays as it is. Default: `1`. */ mask?: number | DataNode;
};
type WithShape = {
  /** The shape of each sample. Without it or an input, a sample is one number. */ shape?: List<number> | DataNode;
};
type WithEpochSize = {
  /** The samples in an epoch of a mix, whose sources then start over as they end. */ epoch_size?: number;
  /** One for each path, which then is a source of a shuffled mix. */ weights?: List<number>;
  /** A window also ends once it has this many bytes, with 1,024 added for each sample. Default: `268435456`. */ window_bytes?: number;
};
type WithAxes2 = {
  /** The axes to reduce, with -1 as the last. Without this or `axis_names`, all of them. */ axes?: List<number>;
  /** The axes to reduce, by the layout's letters, such as `HW`. */ axis_names?: string;
  /** Whether reduced axes stay, with an extent of 1. Default: `false`. */ keep_dims?: boolean;
};
type WithLayout = {
  /** The new layout, or empty for none. Unless given, the input's stays if the number of axes does. */ layout?: string;
  /** The new extents as multiples of the input's, rounded half up. One may be negative, and takes what is left. */ rel_shape?: List<number> | DataNode;
  /** The new extents. One may be negative, and takes what is left. A second input may give them instead. */ shape?: List<number> | DataNode;
  /** For each new axis, the input's axis whose extent it takes, or -1 for an extent of 1. `rel_shape` multiplies these. */ src_dims?: List<number> | DataNode;
};
type WithDtype5 = {
  /** The output's element type. Without it, the input's. */ dtype?: Dtype;
  /** What lies outside the input. Without it, the edge pixels repeat. */ fill_value?: number;
  /** How to sample between pixels. Default: `"linear"`. */ interp_type?: Interp;
  /** The output's (depth,) height and width. As in DALI, a fixed size is rounded, and one that varies drops its fraction. */ size?: List<number> | DataNode;
};
type WithReverseOrder = {
  /** Applies the transforms last to first, and so any input last. Default: `false`. */ reverse_order?: boolean;
};
type AudioResampleArgs = NodeOptions & {
    /** The input's sampling rate, in the unit of `out_rate`. */ in_rate?: number | DataNode;
    /** The output's sampling rate. */ out_rate?: number | DataNode;
    /** The output's rate over the input's. */ scale?: number | DataNode;
    /** The output's length. */ out_length?: number | DataNode;
    /** The resampling filter's length: 0 gives 3 lobes, 50 gives 16, and 100 gives 64. Default: `50`. */ quality?: number;
    /** Where the rate falls, widens the filter to remove what the new rate cannot hold. DALI does not, so there those frequencies come out as lower ones. Default: `true`. */ antialias?: boolean;
    /** The output's element type, by default the input's. Values are scaled to its range, which is -1 to 1 for a floating type. */ dtype?: Dtype;
  };
type BbFlipArgs = NodeOptions & {
    /** Mirrors left and right, unless 0. Default: `1`. */ horizontal?: number | DataNode;
    /** Mirrors top and bottom, unless 0. Default: `0`. */ vertical?: number | DataNode;
    /** A box is left, top, right and bottom, rather than x, y, width and height. Default: `false`. */ ltrb?: boolean;
  };
type BboxPasteArgs = NodeOptions & {
    /** The canvas's size as a multiple of the image's, as in `paste`. */ ratio: number | DataNode;
    /** Where the image goes, from 0 at the left to 1 at the right. Default: `0.5`. */ paste_x?: number | DataNode;
    /** Where the image goes, from 0 at the top to 1 at the bottom. Default: `0.5`. */ paste_y?: number | DataNode;
    /** A box is left, top, right and bottom, rather than x, y, width and height. Default: `false`. */ ltrb?: boolean;
  };
type BboxRotateArgs = NodeOptions & {
    /** In degrees, counter-clockwise. */ angle: number | DataNode;
    /** The image's shape before it is rotated. */ input_shape: List<number> | DataNode;
    /** The axes of `input_shape`; by default `HW`, which also fits `HWC`. */ shape_layout?: string;
    /** `xyXY` for corners, which is the default, or `xyWH`. */ bbox_layout?: string;
    /** Coordinates run from 0 to 1, and are not pixels. Default: `true`. */ bbox_normalized?: boolean;
    /** As in `rotate`. Default: `false`. */ keep_size?: boolean;
    /** The height and width that `rotate` was given. */ size?: List<number> | DataNode;
    /** A box grows to hold its turned corners, keeps its size, or does half of each. Default: `"expand"`. */ mode?: Mode;
    /** A box is dropped if less than this share of it is left on the canvas. Default: `0.1`. */ remove_threshold?: number;
  };
type BoxEncoderArgs = NodeOptions & {
    /** Left, top, right and bottom of each anchor, in one list. */ anchors: List<number>;
    /** The IoU above which an anchor matches a box. Default: `0.5`. */ criteria?: number;
    /** Gives each box as SSD's offsets from its anchor, and 0 where there is no match. Default: `false`. */ offset?: boolean;
    /** Multiplies boxes and anchors before the offsets are taken. Default: `1`. */ scale?: number;
    /** Are taken from the four offsets. Default: `[0,0,0,0]`. */ means?: List<number>;
    /** Then divide them. Default: `[1,1,1,1]`. */ stds?: List<number>;
  };
type BrightnessArgs = NodeOptions & WithDtype & {
    /** Multiplies every channel. Default: `1`. */ brightness?: number | DataNode;
    /** Is added last. 1 is the output type's full intensity. Default: `0`. */ brightness_shift?: number | DataNode;
  };
type BrightnessContrastArgs = NodeOptions & WithDtype & {
    /** Multiplies every channel. Default: `1`. */ brightness?: number | DataNode;
    /** Is added last. 1 is the output type's full intensity. Default: `0`. */ brightness_shift?: number | DataNode;
    /** Multiplies the distance from mid-grey. Default: `1`. */ contrast?: number | DataNode;
    /** Mid-grey. By default, half the input type's positive range, or 0.5 for floats. */ contrast_center?: number | DataNode;
  };
type CastArgs = NodeOptions & {
    /** The output's element type. */ dtype: Dtype;
  };
type CatArgs = NodeOptions & {
    /** The axis to join along, with -1 as the last. Default: `0`. */ axis?: number;
    /** The axis to join along, by the layout's letter. */ axis_name?: string;
  };
type ColorSpaceConversionArgs = NodeOptions & {
    /** The input's colour space. */ image_type: ImageType;
    /** The output's colour space. */ output_type: ImageType;
  };
type ColorTwistArgs = NodeOptions & WithDtype & {
    /** The turn of the hue, in degrees. Default: `0`. */ hue?: number | DataNode;
    /** Multiplies the saturation: 0 gives grey. Default: `1`. */ saturation?: number | DataNode;
    /** Multiplies the distance from mid-grey. Default: `1`. */ contrast?: number | DataNode;
    /** Multiplies every channel. Default: `1`. */ brightness?: number | DataNode;
  };
type ContrastArgs = NodeOptions & WithDtype & {
    /** Multiplies the distance from mid-grey. Default: `1`. */ contrast?: number | DataNode;
    /** Mid-grey. By default, half the input type's positive range, or 0.5 for floats. */ contrast_center?: number | DataNode;
  };
type CoordFlipArgs = NodeOptions & {
    /** Mirrors x, unless 0. Default: `1`. */ flip_x?: number | DataNode;
    /** Mirrors y, unless 0. Default: `0`. */ flip_y?: number | DataNode;
    /** Mirrors z, unless 0. Default: `0`. */ flip_z?: number | DataNode;
    /** The x that stays in place. Default: `0.5`. */ center_x?: number | DataNode;
    /** The y that stays in place. Default: `0.5`. */ center_y?: number | DataNode;
    /** The z that stays in place. Default: `0.5`. */ center_z?: number | DataNode;
    /** The order of a point's coordinates, such as `yx`; by default x, y and z. */ layout?: string;
  };
type CoordTransformArgs = NodeOptions & WithDtype2 & {
    /** A row for each coordinate of the output, or one factor for all coordinates. Default: `[1]`. */ M?: List<number> | DataNode;
    /** What is then added: one number, or one for each row. Default: `[0]`. */ T?: List<number> | DataNode;
    /** `M` with `T` as its last column, as `transforms.*` give it. */ MT?: List<number> | DataNode;
  };
type CropArgs = NodeOptions & WithCrop & WithCompat & {
    /** The output's element type; the input's unless given. */ dtype?: Dtype;
    /** Where the window is larger than the sample: fail it, pad it, or shrink the window. With `compat` `torchvision`, `transformers` or `torch` it is `pad` unless given. Default: `"error"`. */ out_of_bounds_policy?: OutOfBoundsPolicy;
    /** What the `pad` policy writes: one value, or one for each channel of the output. An integer type drops the fraction and saturates. Default: `[0]`. */ fill_values?: List<number>;
  };
type CropBoxesArgs = NodeOptions & WithInterpType & WithAntialias & WithDtype3 & WithCompat & {
    /** The output's `[height, width]`, or one number for both. */ size: List<number> | DataNode;
    /** The boxes are in fractions of the image, not pixels. Default: `false`. */ relative?: boolean;
  };
type CropMirrorNormalizeArgs = NodeOptions & WithCrop & WithDtype2 & WithCompat & {
    /** Unless 0, swaps left and right after cropping. Default: `0`. */ mirror?: number | DataNode;
    /** What to subtract: one value, or one for each channel. Default: `[0]`. */ mean?: List<number> | DataNode;
    /** What to divide by: one value, or one for each channel. Default: `[1]`. */ std?: List<number> | DataNode;
    /** Multiplies the normalized value. Default: `1`. */ scale?: number;
    /** Is added last. Default: `0`. */ shift?: number;
    /** The input's axes in the order wanted, or empty to keep the order. Unless given it is `CHW`, and likewise `FCHW`, `CDHW` or `FCDHW`. */ output_layout?: string;
    /** Adds channels up to a power of two. They hold `fill_values` under the `pad` policy, else 0. Default: `false`. */ pad_output?: boolean;
    /** Where the window is larger than the sample: fail it, pad it, or shrink the window. With `compat` `torchvision`, `transformers` or `torch` it is `pad` unless given. Default: `"error"`. */ out_of_bounds_policy?: OutOfBoundsPolicy;
    /** What the `pad` policy writes: one value, or one for each channel of the output. An integer type drops the fraction and saturates. Default: `[0]`. */ fill_values?: List<number>;
  };
type DecodersAudioArgs = NodeOptions & {
    /** Resamples to this rate in hertz, as `audio_resample` does, unless 0. Default: `0`. */ sample_rate?: number | DataNode;
    /** The resampling filter's length: 0 gives 3 lobes, 50 gives 16, and 100 gives 64. Default: `50`. */ quality?: number;
    /** Where the rate falls, widens the filter to remove what the new rate cannot hold. DALI does not, so there those frequencies come out as lower ones. Default: `true`. */ antialias?: boolean;
    /** Averages the channels, and drops their axis. Default: `false`. */ downmix?: boolean;
    /** `int16` or `int32` at full range, or `float32` from -1 to 1. Default: `"float32"`. */ dtype?: Dtype;
    /** Leaves out this many seconds at the start. All of a compressed file is still decoded. Default: `0`. */ offset?: number | DataNode;
    /** Keeps at most this many seconds from there, unless it is negative. Default: `-1`. */ duration?: number | DataNode;
  };
type DecodersImageArgs = NodeOptions & WithAcceptTruncated & WithAdjustOrientation & WithCompat & {
    /** Decodes a JPEG at 1/2, 1/4 or 1/8 scale where that leaves its shorter side at least this long. It changes the size and the pixels, and runs on the CPU whatever the device. */ reduce_to?: number;
  };
type DecodersNumpyArgs = NodeOptions & {
    /** The output's element type, converted to as by `cast`; by default the file's. */ dtype?: Dtype;
  };
type DecodersVideoArgs = NodeOptions & WithMaxPixels & WithMaxSize & WithRoiEnd & WithFrameMultiple & WithInterpType & WithAntialias & {
    /** This many frames, evenly spaced by index from the first to the last. */ num_frames?: number | DataNode;
    /** The frame on show at each of this many moments a second. */ fps?: number | DataNode;
    /** Where more would be chosen, this many of them, evenly spaced. */ max_frames?: number | DataNode;
    /** Frames by index, in any order and with repeats. */ frames?: List<number> | DataNode;
    /** The first frame to choose from; 0 by default. */ start_frame?: number | DataNode;
    /** The frame to stop before; by default the clip's end. */ end_frame?: number | DataNode;
    /** This many frames from `start_frame` on. */ sequence_length?: number | DataNode;
    /** From one frame to the next; 1 by default. */ stride?: number | DataNode;
    /** What stands for frames beyond the end. `none` leaves them out, and refuses such `frames`. Default: `"constant"`. */ pad_mode?: PadMode;
    /** Samples the whole clip as transformers does. The count is `num_frames`, or the duration times `fps` rounded down, or all. `linspace` goes from the first frame to the last. `starts` and `middles` take a frame from each of that many equal parts, and refuse a clip with fewer frames. */ spacing?: Spacing;
    /** With `spacing`: the least count. One from `fps` then stops at the clip's length. */ min_frames?: number | DataNode;
    /** With `spacing`: rounds the count down to a multiple of this. Default: `1`. */ count_multiple?: number;
    /** For `pad_mode: constant`: one level, or one for each channel; 0 by default. */ fill_value?: List<number>;
  };
type EncodersJpegArgs = NodeOptions & {
    /** From 1 to 100, on libjpeg's scale. Default: `95`. */ quality?: number | DataNode;
    /** Keeps colour for every 2 × 2 pixels, for every two in a row, or for each. Default: `"yuv420"`. */ subsampling?: Subsampling;
  };
type EncodersPngArgs = NodeOptions & {
    /** zlib's level. A higher one is slower, and gives a smaller file. Default: `6`. */ compression?: number;
  };
type EraseArgs = NodeOptions & {
    /** Each region's start along each chosen axis, a region after another. By default 0. */ anchor?: List<number> | DataNode;
    /** Each region's extents, in the same order. */ shape?: List<number> | DataNode;
    /** The chosen axes, by default all but `C`. A region spans the others whole. */ axes?: List<number>;
    /** The chosen axes, as letters of the layout. It overrides `axes`. */ axis_names?: string;
    /** One value, or one for each channel. Default: `[0]`. */ fill_value?: List<number> | DataNode;
    /** Takes `anchor` as a region's centre. Default: `false`. */ centered_anchor?: boolean;
    /** Takes `anchor` and `shape` as shares of the input's extents. Default: `false`. */ normalized?: boolean;
    /** As `normalized`, for `anchor` alone. Default: `false`. */ normalized_anchor?: boolean;
    /** As `normalized`, for `shape` alone. Default: `false`. */ normalized_shape?: boolean;
  };
type ExpandDimsArgs = NodeOptions & {
    /** Where the new axes are in the output. */ axes: List<number> | DataNode;
    /** A letter for each of `axes`. Without them the layout is lost. */ new_axis_names?: string;
  };
type ExperimentalDebayerArgs = NodeOptions & {
    /** The row and column of blue in the 2×2 tile that starts at the second row and column, as OpenCV names patterns. A sequence may have one for each frame. */ blue_position: List<number> | DataNode;
    /** OpenCV's bilinear, edge-aware or grey interpolation, or NPP's, which takes green from where a pixel's own colour changes least. Each runs on both devices. Default: `"bilinear_ocv"`. */ algorithm?: Algorithm;
  };
type ExperimentalFilterArgs = NodeOptions & WithDtype4 & {
    /** The filter's element that lies over the output's, on each axis. -1 is the middle. A sequence may have one for each frame. Default: `[-1]`. */ anchor?: List<number> | DataNode;
    /** What lies outside: a mirror image without or with the edge repeated, the other side, the edge, or the third input, which is 0 unless given. Default: `"reflect_101"`. */ border?: Border;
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
    /** How to sample between pixels. Default: `"linear"`. */ interp?: Interp;
    /** Which point of the first pixel the maps count from. OpenCV's count from `center`. Default: `"corner"`. */ pixel_origin?: PixelOrigin;
  };
type ExperimentalTensorResizeArgs = NodeOptions & WithMaxSize & WithRoiEnd & WithInterpType & WithAntialias & WithDtype3 & {
    /** An extent for each of `axes`, or one for all, as `size` is in `resize`. */ sizes?: List<number> | DataNode;
    /** In place of `sizes`: what to multiply each extent by. */ scales?: List<number> | DataNode;
    /** The axes that the other arguments are given for; by default all. */ axes?: List<number>;
    /** The same, by the layout's letters. */ axis_names?: string;
    /** How a fractional extent becomes a whole one. Default: `"round"`. */ size_rounding?: SizeRounding2;
    /** The point of each axis that stays in place when `subpixel_scale` adjusts the region: 0 is its start, and 1 its end. Default: `[0.5]`. */ alignment?: List<number> | DataNode;
  };
type FlipArgs = NodeOptions & {
    /** Unless 0, swaps left and right. Default: `1`. */ horizontal?: number | DataNode;
    /** Unless 0, swaps top and bottom. Default: `0`. */ vertical?: number | DataNode;
    /** Unless 0, swaps a volume's front and back. Default: `0`. */ depthwise?: number | DataNode;
  };
type FullArgs = NodeOptions & {
    /** The output's shape. Without it, the output is a scalar. */ shape?: List<number> | DataNode;
  };
type GaussianBlurArgs = NodeOptions & WithDtype4 & {
    /** The standard deviation: one number, or one for each axis, outermost first. 0 means `0.3 * (radius - 1) + 0.8`. Default: `[0]`. */ sigma?: List<number> | DataNode;
    /** The filter's odd length, given in the same way. 0 means `2 * ceil(3 * sigma) + 1`. Default: `[0]`. */ window_size?: List<number> | DataNode;
  };
type GetPropertyArgs = NodeOptions & {
    /** `layout`, or `source_info` for the [key](datasets.md#streams) that the first reader gives the sample. That is empty for a sample that a call sends. */ key: string;
  };
type GridMaskArgs = NodeOptions & {
    /** The pixels from one square to the next. Default: `100`. */ tile?: number | DataNode;
    /** A square's side, as a share of `tile`. Default: `0.5`. */ ratio?: number | DataNode;
    /** Turns the grid about the top left corner, in radians. Default: `0`. */ angle?: number | DataNode;
    /** Moves the turned grid along its rows, in pixels. Default: `0`. */ shift_x?: number | DataNode;
    /** Moves it along its columns. Default: `0`. */ shift_y?: number | DataNode;
  };
type HsvArgs = NodeOptions & {
    /** The turn of the hue, in degrees. Default: `0`. */ hue?: number | DataNode;
    /** Multiplies the saturation: 0 gives grey. Default: `1`. */ saturation?: number | DataNode;
    /** Multiplies every channel. Default: `1`. */ value?: number | DataNode;
    /** The output's element type. Values are not scaled. Default: `"uint8"`. */ dtype?: Dtype;
  };
type HueArgs = NodeOptions & WithDtype & {
    /** The turn of the hue, in degrees. Default: `0`. */ hue?: number | DataNode;
  };
type JitterArgs = NodeOptions & WithFillValue & WithSeed & {
    /** How many steps there are to draw from along each axis, from `-(nDegree // 2)` up. Default: `2`. */ nDegree?: number;
  };
type JpegCompressionDistortionArgs = NodeOptions & {
    /** From 1, the worst, to 100. A number outside counts as the nearer end. Default: `50`. */ quality?: number | DataNode;
  };
type LaplacianArgs = NodeOptions & WithDtype4 & {
    /** The odd length of the derivative: one number, or one for each axis, outermost first. Default: `[3]`. */ window_size?: List<number> | DataNode;
    /** The odd length with which each axis is smoothed for the derivatives along the others; by default those derivatives' own. 1 is no smoothing. */ smoothing_size?: List<number> | DataNode;
    /** A factor for the derivative along each axis, or one for all. Default: `[1]`. */ scale?: List<number> | DataNode;
    /** In place of `scale`: divides each derivative by its windows' gain. Default: `false`. */ normalized_kernel?: boolean;
  };
type LetterboxArgs = NodeOptions & WithInterpType & WithAntialias & WithDtype3 & WithCompat & {
    /** The output's `[height, width]`, or one number for both. */ size: List<number> | DataNode;
    /** What surrounds the image: one value, or one for each channel. Default: `[114]`. */ fill_values?: List<number>;
    /** Where the image lies, from 0 at the left edge to 1 at the right. Default: `0.5`. */ align_x?: number | DataNode;
    /** Where the image lies, from 0 at the top to 1 at the bottom. Default: `0.5`. */ align_y?: number | DataNode;
    /** Enlarges an image that is smaller than `size`. Default: `true`. */ upscale?: boolean;
  };
type LookupTableArgs = NodeOptions & WithDtype2 & {
    /** The inputs that have a value of their own. Of equal keys, the last counts. */ keys?: List<number>;
    /** The output for each of `keys`. */ values?: List<number>;
    /** The output for any other input. Default: `0`. */ default_value?: number;
  };
type MelFilterBankArgs = NodeOptions & {
    /** The number of filters. Default: `128`. */ nfilter?: number;
    /** The signal's sampling rate, in hertz. Default: `44100`. */ sample_rate?: number;
    /** Where the first filter starts. Default: `0`. */ freq_low?: number;
    /** Where the last filter ends. 0 means half of `sample_rate`. Default: `0`. */ freq_high?: number;
    /** Gives each filter an area of 1, not a peak of 1. Default: `true`. */ normalize?: boolean;
    /** `slaney` is linear up to 1 kHz, as in librosa. `htk` is never linear. Default: `"slaney"`. */ mel_formula?: MelFormula;
  };
type MfccArgs = NodeOptions & {
    /** How many coefficients to keep. There are no more than the axis has bands. Default: `20`. */ n_mfcc?: number;
    /** The type of the cosine transform. Default: `2`. */ dct_type?: number;
    /** Makes the transform orthonormal, for the types from 2 on. Default: `false`. */ normalize?: boolean;
    /** The axis of the bands, with -1 as the last. Default: `0`. */ axis?: number;
    /** Unless it is 0, coefficient i is multiplied by `1 + lifter / 2 * sin(pi * (i + 1) / lifter)`. Default: `0`. */ lifter?: number;
  };
type MultiPasteArgs = NodeOptions & {
    /** The canvas's height and width; by default those that all its sources have. */ output_size?: List<number> | DataNode;
    /** The row and column at which each region begins in its source; by default 0. */ in_anchors?: List<number> | DataNode;
    /** The same, as shares of the source. */ in_anchors_rel?: List<number> | DataNode;
    /** The row and column at which each begins on the canvas; by default 0. */ out_anchors?: List<number> | DataNode;
    /** The same, as shares of the canvas. */ out_anchors_rel?: List<number> | DataNode;
    /** The height and width of each; by default as much as fits. */ shapes?: List<number> | DataNode;
    /** The same, as shares of the source, rounded up. */ shapes_rel?: List<number> | DataNode;
    /** The samples of the batch to paste from. There is then one input. */ in_ids?: List<number> | DataNode;
    /** The output's element type, converted to as by `cast`. */ dtype?: Dtype;
  };
type NoiseGaussianArgs = NodeOptions & WithSeed & {
    /** The noise's mean. Default: `0`. */ mean?: number | DataNode;
    /** The noise's standard deviation. Default: `1`. */ stddev?: number | DataNode;
  };
type NoiseSaltAndPepperArgs = NodeOptions & WithSeed & {
    /** The chance that a pixel is replaced. Default: `0.05`. */ prob?: number | DataNode;
    /** The chance that a pixel which is replaced becomes salt. Default: `0.5`. */ salt_vs_pepper?: number | DataNode;
    /** By default the type's largest value, or 1 for a floating type. */ salt_val?: number | DataNode;
    /** By default the type's least value, or -1 for a floating type. */ pepper_val?: number | DataNode;
    /** Draws for each element. Otherwise a draw holds along the axis `C`, which without a layout is the last. Default: `false`. */ per_channel?: boolean;
  };
type NoiseShotArgs = NodeOptions & WithSeed & {
    /** What one event adds to a value. More gives more noise, and 0 none. Default: `20`. */ factor?: number | DataNode;
  };
type NonsilentRegionArgs = NodeOptions & {
    /** A window is silent if its power is below the reference by more than this. Default: `-60`. */ cutoff_db?: number | DataNode;
    /** The power of 0 dB. With 0, it is that of the loudest window. Default: `0`. */ reference_power?: number | DataNode;
    /** The samples in the sliding window. Default: `2048`. */ window_length?: number;
    /** From `window_length` to 65,536, it sums a float32 signal as DALI's CPU does: in float32, and afresh after so many samples. Rounding then leaves power behind a loud stretch, so up to that much silence may stay. Imported pipelines get 8,192. Default: `-1`. */ reset_interval?: number;
  };
type NormalizeArgs = NodeOptions & {
    /** The axes that share a mean and a deviation, with -1 as the last. Without this or `axis_names`, those where a `mean` or `stddev` tensor has an extent of 1, or else all. */ axes?: List<number>;
    /** The same, by the layout's letters, such as `HW`. */ axis_names?: string;
    /** One number, or from another node a tensor of the input's shape with an extent of 1 along `axes`. Unless given, it is the sample's own. */ mean?: number | DataNode;
    /** The standard deviation, given as `mean` is. */ stddev?: number | DataNode;
    /** What one deviation becomes. Default: `1`. */ scale?: number;
    /** What the mean becomes. Default: `0`. */ shift?: number;
    /** Added to the variance. Default: `0`. */ epsilon?: number;
    /** What to take from the count in working out a variance. Default: `0`. */ ddof?: number;
    /** The output's element type, converted to as by `cast`. Default: `"float32"`. */ dtype?: Dtype;
    /** Takes the statistics over all samples of the batch, whose other axes must then agree. `mean` and `stddev` must then be fixed numbers, if they are given. Default: `false`. */ batch?: boolean;
  };
type OneHotArgs = NodeOptions & WithDtype2 & {
    /** The new axis's extent. Default: `0`. */ num_classes?: number;
    /** Where the new axis is in the output, with -1 as the last. Unless it is given, a batch whose samples each have one element counts as scalars. Default: `-1`. */ axis?: number;
    /** The new axis's letter. Without one the layout is lost. */ axis_name?: string;
    /** The value at a label's class. Default: `1`. */ on_value?: number;
    /** The value at every other class. Default: `0`. */ off_value?: number;
  };
type PadArgs = NodeOptions & {
    /** The axes to pad, with -1 as the last. Without this or `axis_names`, all of them. */ axes?: List<number> | DataNode;
    /** The axes to pad, by the layout's letters, such as `HW`. */ axis_names?: string;
    /** The least extent: one for all padded axes, or one for each. Under 1, or unless given, it is the batch's largest. */ shape?: List<number> | DataNode;
    /** Rounds extents up to a multiple: one for all padded axes, or one for each. */ align?: List<number> | DataNode;
    /** What to pad with. An integer type drops the fraction and saturates. Default: `0`. */ fill_value?: number | DataNode;
  };
type PasteArgs = NodeOptions & {
    /** The canvas's height and width, as multiples of the image's. */ ratio: number | DataNode;
    /** The canvas's least height and width. Default: `0`. */ min_canvas_size?: number | DataNode;
    /** Where the image goes, from 0 at the left to 1 at the right. Default: `0.5`. */ paste_x?: number | DataNode;
    /** Where the image goes, from 0 at the top to 1 at the bottom. Default: `0.5`. */ paste_y?: number | DataNode;
    /** The canvas's colour: one value, or one for each channel. It saturates. */ fill_value: List<number>;
    /** If given, the count of a `fill_value` that has several values. */ n_channels?: number;
  };
type PatchifyArgs = NodeOptions & {
    /** A patch's height and width. */ patch_size: number;
    /** The frames in a patch. An image, or a clip's last frame, is repeated to fill them. Default: `1`. */ temporal_patch_size?: number;
    /** The patches of a block of this many rows and columns come together. Default: `1`. */ merge_size?: number;
    /** The order of a patch's channels, frames, rows and columns. Default: `"cfhw"`. */ patch_layout?: PatchLayout;
    /** Pads with zeros to this many patches. A sample with more fails. */ max_patches?: number;
    /** What each value is multiplied by. Default: `1`. */ scale?: number;
    /** Subtracted after that: one value, or one for each channel. Default: `[0]`. */ mean?: List<number>;
    /** What it is then divided by: one value, or one for each channel. Default: `[1]`. */ std?: List<number>;
    /** The patches' element type. Default: `"float32"`. */ dtype?: Dtype;
  };
type PeekImageShapeArgs = NodeOptions & WithAdjustOrientation & WithCompat & {
    /** The output's element type. Sizes beyond its range saturate. Default: `"int64"`. */ dtype?: Dtype;
  };
type PerFrameArgs = NodeOptions & {
    /** Replaces the first letter of a layout that does not start with F. Default: `false`. */ replace?: boolean;
  };
type PermuteBatchArgs = NodeOptions & {
    /** The position of the sample to take: a list for the batch, or one for each sample. */ indices: List<number> | DataNode;
  };
type PowerSpectrumArgs = NodeOptions & {
    /** The transform's size, by default the axis's extent. It gives `nfft / 2 + 1` bins. */ nfft?: number;
    /** The axis to transform, with -1 as the last. Default: `-1`. */ axis?: number;
    /** 1 for amplitude, 2 for power. Default: `2`. */ power?: number;
  };
type PreemphasisFilterArgs = NodeOptions & {
    /** The share of the previous sample to subtract. Default: `0.97`. */ preemph_coeff?: number | DataNode;
    /** What stands before the first sample: 0, itself, or the second. Default: `"clamp"`. */ border?: Border2;
    /** The output's element type. Values are not scaled. Default: `"float32"`. */ dtype?: Dtype;
  };
type RandomBetaArgs = NodeOptions & WithShape & WithSeed & {
    /** The first parameter. The mean is `alpha / (alpha + beta)`. Default: `1`. */ alpha?: number | DataNode;
    /** The second parameter. Default: `1`. */ beta?: number | DataNode;
    /** The output's element type, converted to as by `cast`. Default: `"float32"`. */ dtype?: Dtype;
  };
type RandomChoiceArgs = NodeOptions & WithShape & WithSeed & {
    /** The probability of each; by default the same. They must add up to 1. */ p?: List<number> | DataNode;
  };
type RandomCoinFlipArgs = NodeOptions & WithShape & WithSeed & {
    /** The chance of a 1: never at 0 or less, always at 1 or more. Default: `0.5`. */ probability?: number | DataNode;
    /** The output's element type. Default: `"int32"`. */ dtype?: Dtype;
  };
type RandomNormalArgs = NodeOptions & WithShape & WithSeed & {
    /** The distribution's centre. Default: `0`. */ mean?: number | DataNode;
    /** Its standard deviation. Default: `1`. */ stddev?: number | DataNode;
    /** The output's element type, converted to as by `cast`. Default: `"float32"`. */ dtype?: Dtype;
  };
type RandomUniformArgs = NodeOptions & WithShape & WithDtype2 & WithSeed & {
    /** Draws from `[low, high)`. For an integer `dtype` the ends lose their fractions, and rounding makes each of them half as likely as a number between. Default: `[-1,1]`. */ range?: List<number> | DataNode;
    /** Picks among these, each as likely, in place of `range`. */ values?: List<number> | DataNode;
  };
type RandomBboxCropArgs = NodeOptions & WithSeed & {
    /** The least overlaps of the window with the boxes. Each round draws one. Default: `[0]`. */ thresholds?: List<number>;
    /** `overlap` is the share of a box that lies in the window. Default: `"iou"`. */ threshold_type?: ThresholdType;
    /** Every box must reach the threshold, and not just one. Default: `true`. */ all_boxes_above_threshold?: boolean;
    /** Keeping the whole image is as likely as each threshold. Not with `crop_shape`. Default: `true`. */ allow_no_crop?: boolean;
    /** The range of each side of the window, as a share of the image's. Default: `[1,1]`. */ scaling?: List<number>;
    /** The range of width over height, in shares of the image unless `input_shape` is given. A volume may have three ranges, for x/y, x/z and y/z. Default: `[1,1]`. */ aspect_ratio?: List<number>;
    /** The windows tried in a round. Default: `1`. */ num_attempts?: number;
    /** After so many windows, the best is taken. -1 stands for 10,000, where DALI has no end. Default: `-1`. */ total_num_attempts?: number;
    /** The window's size in pixels, in place of `scaling` and `aspect_ratio`. */ crop_shape?: List<number> | DataNode;
    /** The image's size in pixels, which `crop_shape` needs. */ input_shape?: List<number> | DataNode;
    /** The axes of both shapes, such as `HW`; by default `WH` or `WHD`. */ shape_layout?: string;
    /** A box's numbers: `xyXY` for corners, which is the default, or `xyWH`. They may be in any order, and have z, Z or D too. */ bbox_layout?: string;
    /** False is an older way to write `bbox_layout: xyWH`. Default: `true`. */ ltrb?: boolean;
    /** Keeps the boxes that have this share in the window, and not those whose centre is in it. */ bbox_prune_threshold?: number;
    /** Adds a last output: the positions of the boxes that are kept. Default: `false`. */ output_bbox_indices?: boolean;
  };
type RandomResizedCropArgs = NodeOptions & WithNumAttempts & WithSeed & WithInterpType & WithAntialias & WithDtype3 & WithCompat & {
    /** The output's `[height, width]`, or one number for both. */ size: List<number>;
  };
type ReductionsMeanArgs = NodeOptions & WithAxes2 & {
    /** The output's element type. The result is converted as by `cast`, so it saturates where DALI's would overflow on the way. */ dtype?: Dtype;
  };
type ReductionsStdDevArgs = NodeOptions & WithAxes2 & {
    /** What to take from the count before dividing by it. Default: `0`. */ ddof?: number;
  };
type ReinterpretArgs = NodeOptions & WithLayout & {
    /** The type to read the bytes as. With no new shape, the last axis grows or shrinks to suit. */ dtype?: Dtype;
  };
type ResizeCropMirrorArgs = NodeOptions & WithCrop & WithMaxPixels & WithMaxSize & WithRoiEnd & WithFrameMultiple & WithInterpType & WithAntialias & WithDtype3 & WithCompat & {
    /** The sum of 1 to flip left and right, 2 for top and bottom, and 4 for depth. Default: `0`. */ mirror?: number | DataNode;
  };
type ResizeToGridArgs = NodeOptions & WithInterpType & WithAntialias & WithDtype3 & WithCompat & {
    /** [Whose way](images.md#tiles) of choosing the grid, and of filling it. */ rule: Rule;
    /** A tile's `[height, width]`, or one number for both. Not for `llava_next`. */ tile_size?: List<number>;
    /** For `internvl`: the fewest tiles. Default: `1`. */ min_tiles?: number;
    /** For `internvl`, `cohere2` and `llama4`: the most tiles. Default: `12`. */ max_tiles?: number;
    /** For `llava_next`: the sizes to choose from, as height, width, height, width, …. */ canvases?: List<number>;
    /** For `llama4`: enlarges the image as far as any grid allows. Default: `false`. */ largest_canvas?: boolean;
  };
type RoiRandomCropArgs = NodeOptions & WithSeed & {
    /** The window's extent on each axis. */ crop_shape: List<number> | DataNode;
    /** The region's first position. */ roi_start: List<number> | DataNode;
    /** The position after its last. */ roi_end?: List<number> | DataNode;
    /** Its extents, in place of `roi_end`. */ roi_shape?: List<number> | DataNode;
    /** The shape that the window stays within, in place of an input. */ in_shape?: List<number> | DataNode;
  };
type RotateArgs = NodeOptions & WithDtype5 & {
    /** In degrees: counter-clockwise for an image, right-handed about `axis` for a volume. A sequence may have one for each frame. */ angle: number | DataNode;
    /** The x, y and z of a volume's axis of rotation, of any length but 0. A sequence may have one for each frame. */ axis?: List<number> | DataNode;
    /** Keeps the input's size, where otherwise the output grows to hold all of it. `size` overrides it. Default: `false`. */ keep_size?: boolean;
  };
type SaturationArgs = NodeOptions & WithDtype & {
    /** Multiplies the saturation: 0 gives grey. Default: `1`. */ saturation?: number | DataNode;
  };
type SegmentationRandomMaskPixelArgs = NodeOptions & WithSeed & {
    /** Unless 0, only the foreground counts, if the mask has any. Default: `0`. */ foreground?: number | DataNode;
    /** The foreground is what lies above this. Default: `0`. */ threshold?: number | DataNode;
    /** The foreground is what equals this, in place of `threshold`. */ value?: number | DataNode;
  };
type SegmentationRandomObjectBboxArgs = NodeOptions & WithSeed & {
    /** The chance of an object's box, and not that of the whole mask. Default: `1`. */ foreground_prob?: number | DataNode;
    /** The label that is no object's. Default: `0`. */ background?: number | DataNode;
    /** The labels that count; by default all but the background. */ classes?: List<number> | DataNode;
    /** How likely each of `classes` is, which by default count from 1. */ class_weights?: List<number> | DataNode;
    /** Makes every object as likely, where otherwise a class is drawn first. Default: `false`. */ ignore_class?: boolean;
    /** The least extent of a box, on each axis. */ threshold?: List<number> | DataNode;
    /** Only so many of the largest boxes count. */ k_largest?: number;
    /** Two outputs, or with `box` one, which has the start and then the end. Default: `"anchor_shape"`. */ format?: Format;
    /** Adds a last output: the object's label, or the background's. Default: `false`. */ output_class?: boolean;
  };
type SegmentationSelectMasksArgs = NodeOptions & {
    /** Numbers the masks by their places in the first input. Default: `false`. */ reindex_masks?: boolean;
  };
type SequenceRearrangeArgs = NodeOptions & {
    /** The input's frame for each of the output's. Frames may repeat or be left out. */ new_order: List<number> | DataNode;
  };
type ShapesArgs = NodeOptions & {
    /** The output's element type. Default: `"int64"`. */ dtype?: Dtype;
    /** An older name for `dtype`. */ type?: Dtype;
  };
type SliceArgs = NodeOptions & WithAxes & {
    /** Where the slice reaches outside the sample: fail it, pad it, or shrink the slice. Default: `"error"`. */ out_of_bounds_policy?: OutOfBoundsPolicy;
    /** What the `pad` policy writes: one value, or one for each output channel. Default: `[0]`. */ fill_values?: List<number>;
    /** The output's element type; the input's unless given. */ dtype?: Dtype;
  };
type SpectrogramArgs = NodeOptions & {
    /** The transform's size, by default `window_length`. It gives `nfft / 2 + 1` bins. */ nfft?: number;
    /** The samples in a window. Default: `512`. */ window_length?: number;
    /** The samples from one window to the next. Default: `256`. */ window_step?: number;
    /** A weight for each sample in a window. By default, DALI's Hann window. */ window_fn?: List<number>;
    /** 1 for amplitude, 2 for power. Default: `2`. */ power?: number;
    /** Pads the signal, to centre windows on multiples of `window_step`. Default: `true`. */ center_windows?: boolean;
    /** Pads with the mirrored signal, not with zeros. Default: `true`. */ reflect_padding?: boolean;
    /** `ft` (the default) puts frequency first, and `tf` time. */ layout?: string;
  };
type SqueezeArgs = NodeOptions & {
    /** The axes to remove, with -1 as the last. */ axes?: List<number> | DataNode;
    /** The axes to remove, by the layout's letters. */ axis_names?: string;
  };
type SsdRandomCropArgs = NodeOptions & WithSeed & {
    /** The windows tried in a round. Default: `1`. */ num_attempts?: number;
  };
type StackArgs = NodeOptions & {
    /** Where the new axis is in the output, with -1 as the last. Default: `0`. */ axis?: number;
    /** The new axis's letter. Without one the layout is lost. */ axis_name?: string;
  };
type SubscriptDimCheckArgs = NodeOptions & {
    /** How many axes the sample must have at least. Default: `0`. */ num_subscripts?: number;
  };
type TensorSubscriptArgs = NodeOptions & {
    /** How many axes the sample must have at least. Default: `0`. */ num_subscripts?: number;
    /** One position on that axis, which the output then lacks. */ at_0?: number | DataNode;
    /** Where a range on that axis starts. */ lo_0?: number | DataNode;
    /** Where it stops, exclusively. */ hi_0?: number | DataNode;
    /** Its stride, which may be negative. Default: `1`. */ step_0?: number | DataNode;
    /** One position on that axis, which the output then lacks. */ at_1?: number | DataNode;
    /** Where a range on that axis starts. */ lo_1?: number | DataNode;
    /** Where it stops, exclusively. */ hi_1?: number | DataNode;
    /** Its stride, which may be negative. Default: `1`. */ step_1?: number | DataNode;
    /** One position on that axis, which the output then lacks. */ at_2?: number | DataNode;
    /** Where a range on that axis starts. */ lo_2?: number | DataNode;
    /** Where it stops, exclusively. */ hi_2?: number | DataNode;
    /** Its stride, which may be negative. Default: `1`. */ step_2?: number | DataNode;
    /** One position on that axis, which the output then lacks. */ at_3?: number | DataNode;
    /** Where a range on that axis starts. */ lo_3?: number | DataNode;
    /** Where it stops, exclusively. */ hi_3?: number | DataNode;
    /** Its stride, which may be negative. Default: `1`. */ step_3?: number | DataNode;
    /** One position on that axis, which the output then lacks. */ at_4?: number | DataNode;
    /** Where a range on that axis starts. */ lo_4?: number | DataNode;
    /** Where it stops, exclusively. */ hi_4?: number | DataNode;
    /** Its stride, which may be negative. Default: `1`. */ step_4?: number | DataNode;
    /** One position on that axis, which the output then lacks. */ at_5?: number | DataNode;
    /** Where a range on that axis starts. */ lo_5?: number | DataNode;
    /** Where it stops, exclusively. */ hi_5?: number | DataNode;
    /** Its stride, which may be negative. Default: `1`. */ step_5?: number | DataNode;
    /** One position on that axis, which the output then lacks. */ at_6?: number | DataNode;
    /** Where a range on that axis starts. */ lo_6?: number | DataNode;
    /** Where it stops, exclusively. */ hi_6?: number | DataNode;
    /** Its stride, which may be negative. Default: `1`. */ step_6?: number | DataNode;
    /** One position on that axis, which the output then lacks. */ at_7?: number | DataNode;
    /** Where a range on that axis starts. */ lo_7?: number | DataNode;
    /** Where it stops, exclusively. */ hi_7?: number | DataNode;
    /** Its stride, which may be negative. Default: `1`. */ step_7?: number | DataNode;
  };
type TilesArgs = NodeOptions & WithInterpType & WithAntialias & WithDtype3 & WithCompat & {
    /** A tile's `[height, width]`, or one number for both. */ size: List<number>;
    /** Where to add the whole image, resized to `size`. `last` adds none to a single tile. It is made from the second input, if there is one. Default: `"none"`. */ thumbnail?: Thumbnail;
    /** A piece of another shape than `size` is resized to cover it and cropped, not stretched. Default: `false`. */ keep_aspect_ratio?: boolean;
    /** Pans and scans as Gemma 3 does, in place of a grid: the longer side is cut into up to this many pieces, each about square. */ max_crops?: number;
    /** With `max_crops`: there are no pieces if a side would be shorter. Default: `1`. */ min_crop_size?: number;
    /** With `max_crops`: a squarer image gives no pieces. Default: `1`. */ min_aspect_ratio?: number;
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
    /** Swaps a start that lies past its end, so that nothing is mirrored. Default: `false`. */ absolute?: boolean;
  };
type TransformsRotationArgs = NodeOptions & WithReverseOrder & {
    /** In degrees, from x toward y, or right-handed about `axis`. */ angle: number | DataNode;
    /** The x, y and z of the axis, of any length but 0. It makes the transform 3D. */ axis?: List<number> | DataNode;
    /** The point that stays in place; the origin unless given. Default: `[0]`. */ center?: List<number> | DataNode;
  };
type TransformsScaleArgs = NodeOptions & WithReverseOrder & {
    /** One factor, or one for each coordinate. */ scale: List<number> | DataNode;
    /** The point that stays in place; the origin unless given. Default: `[0]`. */ center?: List<number> | DataNode;
    /** How many coordinates there are, where nothing else tells. */ ndim?: number;
  };
type TransformsShearArgs = NodeOptions & WithReverseOrder & {
    /** The factors off the diagonal, row by row: two for 2D, six for 3D. */ shear?: List<number> | DataNode;
    /** In place of `shear`, the angles in degrees whose tangents it is. */ angles?: List<number> | DataNode;
    /** The point that stays in place; the origin unless given. Default: `[0]`. */ center?: List<number> | DataNode;
  };
type TransformsTranslationArgs = NodeOptions & WithReverseOrder & {
    /** The shift of each coordinate. */ offset: List<number> | DataNode;
  };
type TransposeArgs = NodeOptions & {
    /** For each axis of the output, the input's axis that it is. Unless given, the axes are reversed. */ perm?: List<number>;
    /** Whether the layout's letters move with their axes. Default: `true`. */ transpose_layout?: boolean;
    /** The output's layout, whatever `transpose_layout` says. */ output_layout?: string;
  };
type WarpAffineArgs = NodeOptions & WithDtype5 & {
    /** Two rows of three numbers, or three of four for a volume, with x first and the first pixel's corner at 0. Under a layout that starts with F, there is one for each frame. */ matrix?: List<number> | DataNode;
    /** The matrix leads from the output to the input. If not, it is inverted first. Default: `true`. */ inverse_map?: boolean;
  };
type WaterArgs = NodeOptions & WithFillValue & {
    /** The most pixels that a row moves by. Default: `10`. */ ampl_x?: number;
    /** The most pixels that a column moves by. Default: `10`. */ ampl_y?: number;
    /** The radians of the rows' sine from one row to the next. Default: `0.04908738521234052`. */ freq_x?: number;
    /** The radians of the columns' cosine from one column to the next. Default: `0.04908738521234052`. */ freq_y?: number;
    /** The radians at the first row. Default: `0`. */ phase_x?: number;
    /** The radians at the first column. Default: `0`. */ phase_y?: number;
  };

export interface Operators {
  /** Resamples [time] or [time, channels] with a sinc filter under a Hann window, in float32. Without `antialias`, it is within 1 level or 1e-4 of full scale of DALI, whichever is more. */
  audio_resample(input: Operand, args?: AudioResampleArgs): DataNode;
  audio_resample(...params: ListsThen<AudioResampleArgs>): DataNode[];
  /** Draws an order of the batch, and gives each sample a position in it as an int32, for `permute_batch`. Samples that fail take no part. */
  batch_permutation(args?: NodeOptions & WithSeed & {
    /** Draws each position by itself, so that some repeat and others are left out. Default: `false`. */ allow_repetitions?: boolean;
    /** No sample gets its own position, unless it is the only one. Default: `false`. */ no_fixed_points?: boolean;
  }): DataNode;
  /** Mirrors boxes whose coordinates run from 0 to 1, as `flip` mirrors their image. Within 1e-6 of DALI. */
  bb_flip(input: Operand, args?: BbFlipArgs): DataNode;
  bb_flip(...params: ListsThen<BbFlipArgs>): DataNode[];
  /** Moves boxes whose coordinates run from 0 to 1, as `paste` moves their image. Within 1e-6 of DALI. */
  bbox_paste(input: Operand, args: BboxPasteArgs): DataNode;
  bbox_paste(...params: ListsThen<BboxPasteArgs>): DataNode[];
  /** Moves boxes as `rotate` moves their image, and cuts them to its canvas. With labels as a second input, it also gives those of the boxes that are kept. Within 1e-5 of the canvas's size of DALI. */
  bbox_rotate(...params: InputsThen<[Operand] | [Operand, Operand], BboxRotateArgs>): [DataNode, DataNode];
  bbox_rotate(...params: ListsThen<BboxRotateArgs>): [DataNode, DataNode][];
  /** Matches boxes, as left, top, right and bottom, and their labels to SSD's anchors. For each anchor it gives the centre and size of its box, and that box's label as int32; or else its own, and 0. Matches equal DALI's, and the numbers are within 1e-5. */
  box_encoder(a: Operand, b: Operand, args: BoxEncoderArgs): [DataNode, DataNode];
  box_encoder(...params: ListsThen<BoxEncoderArgs>): [DataNode, DataNode][];
  /** Multiplies and shifts every channel. Its numbers may differ by frame. It computes in float32, then rounds and saturates. Within 1 level or 1e-5 of the largest value of DALI, whichever is more. */
  brightness(input: Operand, args?: BrightnessArgs): DataNode;
  brightness(...params: ListsThen<BrightnessArgs>): DataNode[];
  /** Changes the contrast of every channel, and then its brightness. Its numbers may differ by frame. It computes in float32, then rounds and saturates. Within 1 level or 1e-5 of the largest value of DALI, whichever is more. */
  brightness_contrast(input: Operand, args?: BrightnessContrastArgs): DataNode;
  brightness_contrast(...params: ListsThen<BrightnessContrastArgs>): DataNode[];
  /** Converts each element. To an integer it rounds half away from zero and saturates, with NaN as 0; to a floating type it rounds to nearest, ties to even; to bool, all but 0 is true. */
  cast(input: Operand, args: CastArgs): DataNode;
  cast(...params: ListsThen<CastArgs>): DataNode[];
  /** Converts the first input to the element type of the second, as `cast` does. */
  cast_like(a: Operand, b: Operand, args?: NodeOptions): DataNode;
  cast_like(...params: ListsThen<NodeOptions>): DataNode[];
  /** Joins inputs of one type along an axis that they have. Their other extents must be equal. */
  cat(...params: InputsThen<[Operand, ...Operand[]], CatArgs>): DataNode;
  cat(...params: ListsThen<CatArgs>): DataNode[];
  /** Converts uint8 images among RGB, BGR, grey and YCbCr (BT.601, studio range). */
  color_space_conversion(input: Operand, args: ColorSpaceConversionArgs): DataNode;
  color_space_conversion(...params: ListsThen<ColorSpaceConversionArgs>): DataNode[];
  /** Changes the hue and saturation of RGB as `hsv` does, and then contrast and brightness. Mid-grey is 128 for integers and 0.5 for floats. Its numbers may differ by frame. It computes in float32, then rounds and saturates. Within 1 level or 1e-5 of the largest value of DALI, whichever is more. */
  color_twist(input: Operand, args?: ColorTwistArgs): DataNode;
  color_twist(...params: ListsThen<ColorTwistArgs>): DataNode[];
  /** Gives every sample the same tensor. Values are converted as by `cast`; DALI may round a float16 tie the other way. */
  constant(args?: NodeOptions & {
    /** The elements in row-major order, or one for all. */ fdata?: List<number>;
    /** Whole numbers, in place of `fdata`. */ idata?: List<number>;
    /** The shape, or `[]` for a scalar. Unless given, there is one axis. */ shape?: List<number>;
    /** Unless given, float32 for `fdata` and int32 for `idata`. */ dtype?: Dtype;
    /** A letter for each axis. */ layout?: string;
  }): DataNode;
  /** Changes the contrast of every channel. Its numbers may differ by frame. It computes in float32, then rounds and saturates. Within 1 level or 1e-5 of the largest value of DALI, whichever is more. */
  contrast(input: Operand, args?: ContrastArgs): DataNode;
  contrast(...params: ListsThen<ContrastArgs>): DataNode[];
  /** Mirrors points, such as the vertices of polygons, about a centre. Within 1e-6 of DALI, and that share of the result. */
  coord_flip(input: Operand, args?: CoordFlipArgs): DataNode;
  coord_flip(...params: ListsThen<CoordFlipArgs>): DataNode[];
  /** Gives `M * point + T` for each point or colour along the last axis, with up to 6 coordinates on either side. Under a layout that starts with F, an argument has a value for each frame. Integers are rounded once, half away from zero, and saturate. Floats are within 1e-3 of DALI for terms up to 1,000. */
  coord_transform(input: Operand, args?: CoordTransformArgs): DataNode;
  coord_transform(...params: ListsThen<CoordTransformArgs>): DataNode[];
  /** Gives its input. No operator changes a tensor, so bytes move only if the node names another `device`. */
  copy(input: Operand, args?: NodeOptions): DataNode;
  copy(...params: ListsThen<NodeOptions>): DataNode[];
  /** Cuts a window out of an image, a sequence or a volume. With `dtype` it rounds as `cast` does, except that a floating value becomes uint8 by dropping its fraction. */
  crop(input: Operand, args?: CropArgs): DataNode;
  crop(...params: ListsThen<CropArgs>): DataNode[];
  /** Resizes N boxes of one image to `size`, and stacks them along a new first axis, `F`. The second input is `[N, 4]`: left, top, right, bottom, for up to 4096 boxes, each clipped to the image. A decoder before it decodes only the rectangle around them. With another `compat` than `dali`, corners round half to even and each box is cut out before it is resized. */
  crop_boxes(a: Operand, b: Operand, args: CropBoxesArgs): DataNode;
  crop_boxes(...params: ListsThen<CropBoxesArgs>): DataNode[];
  /** Crops, mirrors, computes `scale * (x - mean) / std + shift` and reorders the axes, in one pass. The arithmetic is one subtraction and one multiplication in float32; the result is rounded as `cast` does. */
  crop_mirror_normalize(input: Operand, args?: CropMirrorNormalizeArgs): DataNode;
  crop_mirror_normalize(...params: ListsThen<CropMirrorNormalizeArgs>): DataNode[];
  /** Gives frames of a sequence as outputs of their own, without the first axis. The result equals DALI's. */
  element_extract<const Items extends List<number>>(input: Operand, args: NodeOptions & {
    /** The frame for each output, of which there are at most 64. */ element_map: Items;
  }): NodeForEach<Items>;
  /** Fills up to 1,024 boxes, as far as they lie inside the input. For integers, `fill_value` loses its fraction, and saturates where DALI wraps around. */
  erase(input: Operand, args?: EraseArgs): DataNode;
  erase(...params: ListsThen<EraseArgs>): DataNode[];
  /** Inserts axes of extent 1. Nothing is copied. */
  expand_dims(input: Operand, args: ExpandDimsArgs): DataNode;
  expand_dims(...params: ListsThen<ExpandDimsArgs>): DataNode[];
  /** An input of the pipeline, named by the node's id. */
  external_source(args?: NodeOptions & {
    /** The element type that every sample must have. */ dtype?: Dtype;
    /** A letter for each axis of a sample, such as `HWC`. */ layout?: string;
    /** The number of axes that every sample must have. */ ndim?: number;
    /** A call may leave this input out, and then gets the batch that was last given for it. Default: `false`. */ repeat_last?: boolean;
  }): DataNode;
  /** Mirrors an image, each frame of a sequence, or a volume. It flips horizontally unless told not to. */
  flip(input: Operand, args?: FlipArgs): DataNode;
  flip(...params: ListsThen<FlipArgs>): DataNode[];
  /** Broadcasts the input to `shape`, as NumPy does. The result equals DALI's. */
  full(input: Operand, args?: FullArgs): DataNode;
  full(...params: ListsThen<FullArgs>): DataNode[];
  /** Broadcasts the second input to the shape of the first, and converts it to that type as `cast` does. */
  full_like(a: Operand, b: Operand, args?: NodeOptions): DataNode;
  full_like(...params: ListsThen<NodeOptions>): DataNode[];
  /** Blurs along each axis but `F` and `C`, mirroring at the edges. `sigma` and `window_size` may differ by frame. It computes in float32 and rounds once. Within 1 level or 1e-5 of the largest value of DALI, whichever is more. */
  gaussian_blur(input: Operand, args?: GaussianBlurArgs): DataNode;
  gaussian_blur(...params: ListsThen<GaussianBlurArgs>): DataNode[];
  /** Gives a property of the input as text, in uint8. It reads no elements. */
  get_property(input: Operand, args: GetPropertyArgs): DataNode;
  get_property(...params: ListsThen<GetPropertyArgs>): DataNode[];
  /** Sets a grid of squares to 0 in an image or a sequence. The result equals DALI's, but for pixels that lie on a square's edge, since DALI's positions drift. */
  grid_mask(input: Operand, args?: GridMaskArgs): DataNode;
  grid_mask(...params: ListsThen<GridMaskArgs>): DataNode[];
  /** Changes the hue, saturation and value of RGB, as a linear map through YIQ. Its numbers may differ by frame. It computes in float32, then rounds and saturates. Within 1 level or 1e-5 of the largest value of DALI, whichever is more. */
  hsv(input: Operand, args?: HsvArgs): DataNode;
  hsv(...params: ListsThen<HsvArgs>): DataNode[];
  /** Turns the hue of RGB, as `hsv` does. Its numbers may differ by frame. It computes in float32, then rounds and saturates. Within 1 level or 1e-5 of the largest value of DALI, whichever is more. */
  hue(input: Operand, args?: HueArgs): DataNode;
  hue(...params: ListsThen<HueArgs>): DataNode[];
  /** Replaces each pixel of an image or a sequence with a random neighbour, and stops at the edges. It moves by whole pixels, so `interp_type` and `fill_value` change nothing. DALI has it only on a GPU, so its distribution is compared with NumPy's. */
  jitter(input: Operand, args?: JitterArgs): DataNode;
  jitter(...params: ListsThen<JitterArgs>): DataNode[];
  /** Gives uint8 RGB images or sequences as they would be after saving as JPEG at 4:2:0. On both devices the result equals libjpeg-turbo's, and so DALI's on the CPU. */
  jpeg_compression_distortion(input: Operand, args?: JpegCompressionDistortionArgs): DataNode;
  jpeg_compression_distortion(...params: ListsThen<JpegCompressionDistortionArgs>): DataNode[];
  /** Adds up the second derivatives along each axis but `F` and `C`, with Sobel's windows, mirroring at the edges. The sizes and `scale` may differ by frame. It computes in float32, then rounds and saturates. Within 1 level or 1e-4 of the largest value of DALI, whichever is more. */
  laplacian(input: Operand, args?: LaplacianArgs): DataNode;
  laplacian(...params: ListsThen<LaplacianArgs>): DataNode[];
  /** Resizes an image to fit inside `size`, keeping its proportions, and fills the rest. Extents round half to even, and the left and top margins round down. The second output is the scale and the third the offset, each float32 `[x, y]`: a point `p` of the result lies at `(p - offset) / scale` in the input. */
  letterbox(input: Operand, args: LetterboxArgs): [DataNode, DataNode, DataNode];
  letterbox(...params: ListsThen<LetterboxArgs>): [DataNode, DataNode, DataNode][];
  /** Replaces each integer by its value in a table. Values are rounded to float32 and then to `dtype`, half away from zero and saturating. */
  lookup_table(input: Operand, args?: LookupTableArgs): DataNode;
  lookup_table(...params: ListsThen<LookupTableArgs>): DataNode[];
  /** Sums a float32 spectrogram's bins under triangular filters, evenly spaced on the mel scale. Frequency is the axis `f`, or without a layout the last but one. Within 1e-4 of the largest value of DALI. */
  mel_filter_bank(input: Operand, args?: MelFilterBankArgs): DataNode;
  mel_filter_bank(...params: ListsThen<MelFilterBankArgs>): DataNode[];
  /** Gives the cepstral coefficients of a float32 mel spectrogram, by a discrete cosine transform along one axis. Within 1e-5 of the largest value of DALI. */
  mfcc(input: Operand, args?: MfccArgs): DataNode;
  mfcc(...params: ListsThen<MfccArgs>): DataNode[];
  /** Pastes a region of each input onto a canvas of zeros, in their order; or, with `in_ids`, regions of other samples of the batch, which it reads as `permute_batch` does. For sequences, the anchors and shapes may differ by frame. Only what is pasted is computed. The result equals DALI's. */
  multi_paste(...params: InputsThen<[Operand, ...Operand[]], MultiPasteArgs>): DataNode;
  multi_paste(...params: ListsThen<MultiPasteArgs>): DataNode[];
  /** Finds the part of a signal between its leading and trailing silence, and gives its start and its length as int32, for `slice`. Both are 0 if all is silent. Power is summed in float64, so where it crosses the cutoff slowly, an end may lie 2 samples from DALI's. */
  nonsilent_region(input: Operand, args?: NonsilentRegionArgs): [DataNode, DataNode];
  nonsilent_region(...params: ListsThen<NonsilentRegionArgs>): [DataNode, DataNode][];
  /** Gives `scale * (input - mean) / stddev + shift`, in float32. A deviation of 0 gives `shift`. Statistics are summed in float64, in the same order on both devices. Within 1e-4 of DALI, in units of `scale`, and within 1 level for integers. */
  normalize(input: Operand, args?: NormalizeArgs): DataNode;
  normalize(...params: ListsThen<NormalizeArgs>): DataNode[];
  /** Turns each label into an axis of classes. A label outside them gets only `off_value`. Labels lose their fractions, and so do both values for an integer `dtype`. */
  one_hot(input: Operand, args?: OneHotArgs): DataNode;
  one_hot(...params: ListsThen<OneHotArgs>): DataNode[];
  /** Gives a tensor of ones. */
  ones(args?: NodeOptions & {
    /** The output's shape. Without it, the output is a scalar. */ shape?: List<number> | DataNode;
    /** The output's element type. Default: `"int32"`. */ dtype?: Dtype;
  }): DataNode;
  /** Gives ones in the input's shape, with no layout. It reads no elements. */
  ones_like(input: Operand, args?: NodeOptions & WithDtype4): DataNode;
  ones_like(...params: ListsThen<NodeOptions & WithDtype4>): DataNode[];
  /** Extends axes at their end, to the largest extent in the caller's batch or to `shape`, and then up to a multiple of `align`. It never crops. */
  pad(input: Operand, args?: PadArgs): DataNode;
  pad(...params: ListsThen<PadArgs>): DataNode[];
  /** Puts an image on a larger canvas. The canvas's size and the image's place are rounded down. Unlike DALI's, it takes any element type, and also runs on the CPU. */
  paste(input: Operand, args: PasteArgs): DataNode;
  paste(...params: ListsThen<PasteArgs>): DataNode[];
  /** Cuts a uint8 image or clip, HWC or FHWC, into a row for each patch, and normalizes it in the same pass. A value is multiplied by `scale` in float64, and the rest is float32. The other outputs are the grid's int64 `[frames, rows, columns]`; an int32 mask, which is 0 for padding; and each patch's int64 `[column, row]`, which is -1 for padding. */
  patchify(input: Operand, args: PatchifyArgs): [DataNode, DataNode, DataNode, DataNode];
  patchify(...params: ListsThen<PatchifyArgs>): [DataNode, DataNode, DataNode, DataNode][];
  /** Reads from a file's header the `[height, width, channels]` that `decoders.image` gives with `any_data`. Unlike DALI's, it is the upright image's, transparency counts as a channel, and CMYK as three. */
  peek_image_shape(input: Operand, args?: PeekImageShapeArgs): DataNode;
  peek_image_shape(...params: ListsThen<PeekImageShapeArgs>): DataNode[];
  /** Gives the `[frames, height, width, 3]` of a whole clip, as `decoders.video` would, from its packets. The second output is its mean number of frames a second. */
  peek_video_shape(input: Operand, args?: NodeOptions): [DataNode, DataNode];
  peek_video_shape(...params: ListsThen<NodeOptions>): [DataNode, DataNode][];
  /** Marks the input's first axis as frames, so that an argument which takes it has [a value for each frame](video.md#arguments-for-each-frame). Nothing is copied. */
  per_frame(input: Operand, args?: PerFrameArgs): DataNode;
  per_frame(...params: ListsThen<PerFrameArgs>): DataNode[];
  /** Gives each sample the input of another sample of its batch. The input is computed once for the whole batch, even inside a branch, and is not copied. A sample whose partner has failed keeps its own. The result equals DALI's. */
  permute_batch(input: Operand, args: PermuteBatchArgs): DataNode;
  permute_batch(...params: ListsThen<PermuteBatchArgs>): DataNode[];
  /** The Fourier transform of float32 along one axis, as power or amplitude. Zeros pad the axis to `nfft`. Within 1e-5 of the largest value of DALI. */
  power_spectrum(input: Operand, args?: PowerSpectrumArgs): DataNode;
  power_spectrum(...params: ListsThen<PowerSpectrumArgs>): DataNode[];
  /** Subtracts a share of each sample from the next, in float32. As in DALI, all axes count as one, so give it one channel. Within 1 level or 1e-6 of the largest value of DALI, whichever is more. */
  preemphasis_filter(input: Operand, args?: PreemphasisFilterArgs): DataNode;
  preemphasis_filter(...params: ListsThen<PreemphasisFilterArgs>): DataNode[];
  /** Draws a window that overlaps an image's boxes and keeps at least one. It takes boxes with coordinates from 0 to 1, and optionally their labels. It gives the window's anchor and shape for `slice`, x first, as shares of the image or, with `crop_shape`, in pixels; then the boxes that are kept, cut to the window and relative to it; then their labels. Windows have DALI's distribution. */
  random_bbox_crop(...params: InputsThen<[Operand] | [Operand, Operand], RandomBboxCropArgs>): [DataNode, DataNode, DataNode, DataNode, DataNode];
  random_bbox_crop(...params: ListsThen<RandomBboxCropArgs>): [DataNode, DataNode, DataNode, DataNode, DataNode][];
  /** Takes an image's shape, and draws the window of `random_resized_crop`: its start and its shape as int32, rows first. So one window can serve an image and its mask. */
  random_crop_generator(input: Operand, args?: NodeOptions & WithNumAttempts & WithSeed): [DataNode, DataNode];
  random_crop_generator(...params: ListsThen<NodeOptions & WithNumAttempts & WithSeed>): [DataNode, DataNode][];
  /** Resizes a window of random area, proportions and position, as `resize` does a region. The draws have DALI's distribution, not its numbers. With another `compat` than `dali`, the window is cut out first, so the filter reads nothing around it. */
  random_resized_crop(input: Operand, args: RandomResizedCropArgs): DataNode;
  random_resized_crop(...params: ListsThen<RandomResizedCropArgs>): DataNode[];
  /** Reads the same bytes as another type, shape or layout. Nothing is converted. */
  reinterpret(...params: InputsThen<[Operand] | [Operand, Operand], ReinterpretArgs>): DataNode;
  reinterpret(...params: ListsThen<ReinterpretArgs>): DataNode[];
  /** Gives the same elements, in the same order, another shape or layout. Nothing is copied. */
  reshape(...params: InputsThen<[Operand] | [Operand, Operand], NodeOptions & WithLayout>): DataNode;
  reshape(...params: ListsThen<NodeOptions & WithLayout>): DataNode[];
  /** Resizes images, sequences and volumes, repeating the border outward. Extents round to nearest. uint8 images are filtered in fixed point, within 1 level of exact; all else in float32, rounded once at the end. `nearest` copies values exactly, in any type. With `compat`, sizes and pixels are [that library's](images.md#matching-another-librarys-pixels). */
  resize(input: Operand, args?: NodeOptions & WithMaxPixels & WithMaxSize & WithRoiEnd & WithFrameMultiple & WithInterpType & WithAntialias & WithDtype3 & WithCompat): DataNode;
  resize(...params: ListsThen<NodeOptions & WithMaxPixels & WithMaxSize & WithRoiEnd & WithFrameMultiple & WithInterpType & WithAntialias & WithDtype3 & WithCompat>): DataNode[];
  /** Gives what `resize`, `crop` and `flip` give in turn. A window larger than the resized image reaches into the repeated border; with another `compat` than `dali`, it is padded with 0. Unlike DALI's, `mirror` means the same axes in every layout. */
  resize_crop_mirror(input: Operand, args?: ResizeCropMirrorArgs): DataNode;
  resize_crop_mirror(...params: ListsThen<ResizeCropMirrorArgs>): DataNode[];
  /** Chooses a grid of tiles that suits an image or a clip, and resizes it to that grid, as a vision-language model's processor does. What the image leaves free is black. `tiles` then cuts it up. */
  resize_to_grid(input: Operand, args: ResizeToGridArgs): DataNode;
  resize_to_grid(...params: ListsThen<ResizeToGridArgs>): DataNode[];
  /** Draws the start of a window, as int64, that holds as much of a region as it can. It stays within the shape of the input, if there is one. Each such start is as likely, as in DALI. */
  roi_random_crop(...params: InputsThen<[] | [Operand], RoiRandomCropArgs>): DataNode;
  roi_random_crop(...params: ListsThen<RoiRandomCropArgs>): DataNode[];
  /** Rotates an image, a volume or a sequence of them about its centre. Quarter turns that put pixels on pixels are exact. Otherwise integers are rounded once, half away from zero; uint8 is blended with 12-bit weights. */
  rotate(input: Operand, args: RotateArgs): DataNode;
  rotate(...params: ListsThen<RotateArgs>): DataNode[];
  /** Changes the saturation of RGB, as `hsv` does. Its numbers may differ by frame. It computes in float32, then rounds and saturates. Within 1 level or 1e-5 of the largest value of DALI, whichever is more. */
  saturation(input: Operand, args?: SaturationArgs): DataNode;
  saturation(...params: ListsThen<SaturationArgs>): DataNode[];
  /** The first input is a number for each sample, from 0 or false, which says which of the other inputs is the result. The others are not computed for that sample, and cannot fail it. Nothing is copied. */
  select(...params: InputsThen<[Operand, Operand, ...Operand[]], NodeOptions>): DataNode;
  select(...params: ListsThen<NodeOptions>): DataNode[];
  /** Puts the frames of a sequence in another order. The result equals DALI's. */
  sequence_rearrange(input: Operand, args: SequenceRearrangeArgs): DataNode;
  sequence_rearrange(...params: ListsThen<SequenceRearrangeArgs>): DataNode[];
  /** The input's extents, as a list. It reads no elements, so it costs nothing to compute an argument from it. */
  shapes(input: Operand, args?: ShapesArgs): DataNode;
  shapes(...params: ListsThen<ShapesArgs>): DataNode[];
  /** Cuts a box out of any tensor. Arguments place it, or else an anchor and a shape as the second and third inputs. Its start and end are each rounded, half away from zero. `dtype` converts as in `crop`. */
  slice(...params: InputsThen<[Operand] | [Operand, Operand] | [Operand, Operand, Operand], SliceArgs>): DataNode;
  slice(...params: ListsThen<SliceArgs>): DataNode[];
  /** The short-time Fourier transform of one channel of float32, as power or amplitude. An even `nfft` with no prime factor above 5 is the fastest. Within 1e-5 of the largest value of DALI. */
  spectrogram(input: Operand, args?: SpectrogramArgs): DataNode;
  spectrogram(...params: ListsThen<SpectrogramArgs>): DataNode[];
  /** Magnifies the middle of an image or a sequence, as a ball of glass does. Within 1 level or 1e-5 of the largest value of DALI, whichever is more. */
  sphere(input: Operand, args?: NodeOptions & WithFillValue): DataNode;
  sphere(...params: ListsThen<NodeOptions & WithFillValue>): DataNode[];
  /** Removes axes of extent 1. Nothing is copied. */
  squeeze(input: Operand, args?: SqueezeArgs): DataNode;
  squeeze(...params: ListsThen<SqueezeArgs>): DataNode[];
  /** SSD's crop of an image, its boxes and their labels: `random_bbox_crop` and `slice`, with thresholds from 0 to 0.9, sides from 0.3 to 1 and proportions from 0.5 to 2. Windows have DALI's distribution. */
  ssd_random_crop(a: Operand, b: Operand, c: Operand, args?: SsdRandomCropArgs): [DataNode, DataNode, DataNode];
  ssd_random_crop(...params: ListsThen<SsdRandomCropArgs>): [DataNode, DataNode, DataNode][];
  /** Joins inputs of one type and shape along a new axis. */
  stack(...params: InputsThen<[Operand, ...Operand[]], StackArgs>): DataNode;
  stack(...params: ListsThen<StackArgs>): DataNode[];
  /** Passes on a sample that has enough axes, as `x[:, :]` does. Nothing is copied. */
  subscript_dim_check(input: Operand, args?: SubscriptDimCheckArgs): DataNode;
  subscript_dim_check(...params: ListsThen<SubscriptDimCheckArgs>): DataNode[];
  /** Indexes as NumPy does: `x[2:9:3, -1]` is `lo_0: 2, hi_0: 9, step_0: 3, at_1: -1`. Negative positions count from the end, and a range stops at the edge. Where DALI departs from NumPy, as for a start past the end, it follows NumPy. */
  tensor_subscript(input: Operand, args?: TensorSubscriptArgs): DataNode;
  tensor_subscript(...params: ListsThen<TensorSubscriptArgs>): DataNode[];
  /** Cuts an image into tiles of `size`, row by row, and stacks them along a new first axis: `F`, or `N` for a clip. A piece of another size, as at the end of a row, is resized. The second output is the grid's int64 `[rows, columns]`. */
  tiles(...params: InputsThen<[Operand] | [Operand, Operand], TilesArgs>): [DataNode, DataNode];
  tiles(...params: ListsThen<TilesArgs>): [DataNode, DataNode][];
  /** Gives `multiplier * log10(input / reference)` for float32, and at least `cutoff_db`. Within 1e-4 of DALI. */
  to_decibels(input: Operand, args?: ToDecibelsArgs): DataNode;
  to_decibels(...params: ListsThen<ToDecibelsArgs>): DataNode[];
  /** Reorders the axes: `perm: [2, 0, 1]` turns HWC into CHW. */
  transpose(input: Operand, args?: TransposeArgs): DataNode;
  transpose(...params: ListsThen<TransposeArgs>): DataNode[];
  /** Resamples an image, a volume or a sequence of them through a matrix, which is `matrix` or the second input. The output has the input's size unless `size` is given. It rounds as `rotate` does. Positions are exact, where DALI's are float32, so `nearest` may take the other pixel at an edge between two. */
  warp_affine(...params: InputsThen<[Operand] | [Operand, Operand], WarpAffineArgs>): DataNode;
  warp_affine(...params: ListsThen<WarpAffineArgs>): DataNode[];
  /** Moves the rows and columns of an image or a sequence along waves. Within 1 level or 1e-5 of the largest value of DALI, whichever is more. */
  water(input: Operand, args?: WaterArgs): DataNode;
  water(...params: ListsThen<WaterArgs>): DataNode[];
  /** Gives a tensor of zeros. */
  zeros(args?: NodeOptions & {
    /** The output's shape. Without it, the output is a scalar. */ shape?: List<number> | DataNode;
    /** The output's element type. Default: `"int32"`. */ dtype?: Dtype;
  }): DataNode;
  /** Gives zeros in the input's shape, with no layout. It reads no elements. */
  zeros_like(input: Operand, args?: NodeOptions & WithDtype4): DataNode;
  zeros_like(...params: ListsThen<NodeOptions & WithDtype4>): DataNode[];
  decoders: {
    /** Decodes WAV, FLAC, MP3, AAC, Vorbis, Opus and other sound files, or a video's sound, to [time, channels]. The second output is the sampling rate. A GPU converts and resamples 16-bit WAV itself, and the CPU decodes the rest. Unlike DALI, it scales a floating-point WAV to an integer `dtype`, and clips what is too loud. Without `antialias`, WAV, FLAC and Vorbis are within 1 level or 1e-4 of full scale of DALI, whichever is more. */
    audio(input: Operand, args?: DecodersAudioArgs): [DataNode, DataNode];
    audio(...params: ListsThen<DecodersAudioArgs>): [DataNode, DataNode][];
    /** Decodes JPEG, PNG, WebP, TIFF, BMP, GIF, AVIF, HEIC, JPEG 2000, PNM and TGA files to upright HWC images; of several frames or pages, the first. A colour JPEG's grey is the luma that it stores, unless `compat` asks for Pillow's. */
    image(input: Operand, args?: DecodersImageArgs): DataNode;
    image(...params: ListsThen<DecodersImageArgs>): DataNode[];
    /** As `decoders.image`, but only the window of the upright image that `crop` would cut. */
    image_crop(input: Operand, args?: NodeOptions & WithAcceptTruncated & WithAdjustOrientation & WithCompat & WithCrop): DataNode;
    image_crop(...params: ListsThen<NodeOptions & WithAcceptTruncated & WithAdjustOrientation & WithCompat & WithCrop>): DataNode[];
    /** As `decoders.image`, but only a window of random area, proportions and position. Its sides round to nearest. */
    image_random_crop(input: Operand, args?: NodeOptions & WithAcceptTruncated & WithAdjustOrientation & WithCompat & WithNumAttempts & WithSeed): DataNode;
    image_random_crop(...params: ListsThen<NodeOptions & WithAcceptTruncated & WithAdjustOrientation & WithCompat & WithNumAttempts & WithSeed>): DataNode[];
    /** As `decoders.image`, but only the rows and columns of the upright image that `slice` would cut. */
    image_slice(...params: InputsThen<[Operand] | [Operand, Operand] | [Operand, Operand, Operand], NodeOptions & WithAcceptTruncated & WithAdjustOrientation & WithCompat & WithAxes>): DataNode;
    image_slice(...params: ListsThen<NodeOptions & WithAcceptTruncated & WithAdjustOrientation & WithCompat & WithAxes>): DataNode[];
    /** Gives the array in the bytes of a `.npy` file, which may be in Fortran order or big-endian. It is for files that a reader gives, since one that a call posts is an array already. The CPU does the work on either device. The result equals DALI's. */
    numpy(input: Operand, args?: DecodersNumpyArgs): DataNode;
    numpy(...params: ListsThen<DecodersNumpyArgs>): DataNode[];
    /** Decodes frames of a clip, by default all, as uint8 FHWC in RGB. The second output is each frame's time in seconds since the first, and the third its index; both are -1 for a filled frame. With the arguments of `resize`, frames are resized as they are converted. */
    video(input: Operand, args?: DecodersVideoArgs): [DataNode, DataNode, DataNode];
    video(...params: ListsThen<DecodersVideoArgs>): [DataNode, DataNode, DataNode][];
  };
  encoders: {
    /** Encodes a uint8 image, grey or RGB with the channels last, as a baseline JPEG file. The bytes are libjpeg-turbo's, as are Pillow's. It runs on the CPU, also in a GPU pipeline. The result is one-dimensional uint8, and can only be an output, which should be `ragged`. */
    jpeg(input: Operand, args?: EncodersJpegArgs): DataNode;
    jpeg(...params: ListsThen<EncodersJpegArgs>): DataNode[];
    /** Encodes a uint8 or uint16 image without loss, as a PNG file. Its channels come last, and are grey, grey with alpha, RGB or RGBA. It runs on the CPU, also in a GPU pipeline. The result is one-dimensional uint8, and can only be an output, which should be `ragged`. */
    png(input: Operand, args?: EncodersPngArgs): DataNode;
    png(...params: ListsThen<EncodersPngArgs>): DataNode[];
  };
  experimental: {
    /** Turns a uint8 or uint16 Bayer mosaic, or a sequence of them, into RGB. OpenCV's algorithms equal DALI's, and grey is within 1 level. DALI has `default_npp` only on a GPU, so that is compared with NumPy, and equals it. `vng_ocv` is not implemented. */
    debayer(input: Operand, args: ExperimentalDebayerArgs): DataNode;
    debayer(...params: ListsThen<ExperimentalDebayerArgs>): DataNode[];
    /** Equalizes the histogram of each channel of a uint8 image, or of each frame. A channel of one level stays as it is. The result equals DALI's and OpenCV's. */
    equalize(input: Operand, args?: NodeOptions): DataNode;
    equalize(...params: ListsThen<NodeOptions>): DataNode[];
    /** Correlates each channel of an image or a volume with the second input, which has 2 or 3 axes. Under a layout that starts with F, there is a filter for each frame. It sums in float32, then rounds and saturates. Within 1 level or 1e-5 of the largest value of DALI, whichever is more. */
    filter(...params: InputsThen<[Operand, Operand] | [Operand, Operand, Operand], ExperimentalFilterArgs>): DataNode;
    filter(...params: ListsThen<ExperimentalFilterArgs>): DataNode[];
    /** Decompresses bytes to a tensor. With `chunk_offsets` or `chunk_sizes`, the chunks' results are stacked along a new first axis. The CPU does the work on either device. DALI has it only on a GPU, so it is compared with the arrays that PyArrow compressed, and equals them. */
    inflate(input: Operand, args: ExperimentalInflateArgs): DataNode;
    inflate(...params: ListsThen<ExperimentalInflateArgs>): DataNode[];
    /** Samples an image or a sequence at the x and y that the second and third inputs give for each output pixel, as float32 [height, width]. Zeros lie outside. DALI has it only on a GPU, so it is compared with NumPy: within 1 level or 1e-5 of the largest value, whichever is more. */
    remap(a: Operand, b: Operand, c: Operand, args?: ExperimentalRemapArgs): DataNode;
    remap(...params: ListsThen<ExperimentalRemapArgs>): DataNode[];
    /** Resizes up to 3 neighbouring axes of any tensor, with the filters and rounding of `resize`. As in DALI, `mode` counts the axes outside `axes` as asking for their own extents. Within 1 level or 1e-5 of the largest value of DALI, whichever is more. The exception is `cubic`, whose weights are exact here. DALI interpolates them from a table, which moves its results by about 3e-4 of the largest value an axis. */
    tensor_resize(input: Operand, args?: ExperimentalTensorResizeArgs): DataNode;
    tensor_resize(...params: ListsThen<ExperimentalTensorResizeArgs>): DataNode[];
    inputs: {
      /** DALI's name for `inputs.video`. */
      video(args?: NodeOptions & WithFps & WithInterpType2 & WithMaxSize & WithFrameMultiple & WithAntialias): [DataNode, DataNode];
    };
    readers: {
      /** `readers.video` with the arguments of DALI's newer reader for ranges and padding. Its times are float64. */
      video(args: NodeOptions & WithFileRoot & WithChannels & WithClasses & WithSequenceLength & WithNumShards & WithInitialFill & {
        /** What the ranges of `file_list` count. Default: `"timestamps"`. */ file_list_format?: FileListFormat;
        /** Which way the ends of a range in seconds move to a frame. Default: `"start_down_end_up"`. */ file_list_rounding?: FileListRounding;
        /** Unless it is `none`, also gives the sequences that run past a video's end. Default: `"none"`. */ pad_mode?: PadMode;
        /** For `pad_mode: constant`: one level, or one for each channel; 0 by default. */ fill_value?: List<number>;
      }): [DataNode, DataNode, DataNode, DataNode];
    };
  };
  inputs: {
    /** Live sound, whose bytes go on from message to message of a stream. It gives windows of float32 from -1 to 1 as [time, channels], and each window's start in seconds. */
    audio(args?: NodeOptions & {
      /** The length of a sample. Default: `1`. */ window_seconds?: number;
      /** From one window to the next; `window_seconds` by default. */ step_seconds?: number;
      /** Resamples to this rate in hertz, as `decoders.audio` does. */ sample_rate?: number;
      /** Averages the channels, and drops their axis. Default: `false`. */ downmix?: boolean;
      /** What becomes of a window that is left short. `pad` adds zeros. Default: `"partial"`. */ last_sequence_policy?: LastSequencePolicy;
      /** The bytes are little-endian samples of this type, with no header. */ pcm_dtype?: PcmDtype;
      /** The rate of such samples, in hertz. */ pcm_rate?: number;
      /** Their interleaved channels; 1 by default. */ pcm_channels?: number;
    }): [DataNode, DataNode];
    /** A live video, whose bytes go on from message to message of a stream. It gives sequences of frames as uint8 FHWC in RGB, and each frame's time in seconds, which is -1 for padding. With the arguments of `resize`, frames are resized as they are converted. */
    video(args?: NodeOptions & WithFps & WithInterpType2 & WithMaxSize & WithFrameMultiple & WithAntialias): [DataNode, DataNode];
  };
  io: {
    file: {
      /** Gives the bytes of the local file whose name is the input, as UTF-8 in uint8. The file must lie under `HEADRACE_DATA_ROOTS`, and a relative name starts at the first of them. The result equals DALI's. */
      read(input: Operand, args?: NodeOptions): DataNode;
      read(...params: ListsThen<NodeOptions>): DataNode[];
    };
  };
  math: {
    /** The absolute value. Integers wrap on overflow. */
    abs(input: Operand, args?: NodeOptions): DataNode;
    abs(...params: ListsThen<NodeOptions>): DataNode[];
    /** The inverse cosine, in radians. Integers are first rounded to float32. Within 1e-6 of DALI, and that share of the result. */
    acos(input: Operand, args?: NodeOptions): DataNode;
    acos(...params: ListsThen<NodeOptions>): DataNode[];
    /** The inverse hyperbolic cosine. Integers are first rounded to float32. Within 1e-6 of DALI, and that share of the result. */
    acosh(input: Operand, args?: NodeOptions): DataNode;
    acosh(...params: ListsThen<NodeOptions>): DataNode[];
    /** The sum of two inputs. Shapes broadcast as in NumPy, and types are promoted as in DALI. Integers wrap on overflow. */
    add(a: Operand, b: Operand, args?: NodeOptions): DataNode;
    add(...params: ListsThen<NodeOptions>): DataNode[];
    /** The inverse sine, in radians. Integers are first rounded to float32. Within 1e-6 of DALI, and that share of the result. */
    asin(input: Operand, args?: NodeOptions): DataNode;
    asin(...params: ListsThen<NodeOptions>): DataNode[];
    /** The inverse hyperbolic sine. Integers are first rounded to float32. Within 1e-6 of DALI, and that share of the result. */
    asinh(input: Operand, args?: NodeOptions): DataNode;
    asinh(...params: ListsThen<NodeOptions>): DataNode[];
    /** The inverse tangent, in radians. Integers are first rounded to float32. Within 1e-6 of DALI, and that share of the result. */
    atan(input: Operand, args?: NodeOptions): DataNode;
    atan(...params: ListsThen<NodeOptions>): DataNode[];
    /** The angle in radians of a point, from its y and then its x. Shapes broadcast as in NumPy, and types are promoted as in DALI. Integers are first rounded to float32. Within 1e-6 of DALI, and that share of the result. */
    atan2(a: Operand, b: Operand, args?: NodeOptions): DataNode;
    atan2(...params: ListsThen<NodeOptions>): DataNode[];
    /** The inverse hyperbolic tangent. Integers are first rounded to float32. Within 1e-6 of DALI, and that share of the result. */
    atanh(input: Operand, args?: NodeOptions): DataNode;
    atanh(...params: ListsThen<NodeOptions>): DataNode[];
    /** The bits that both inputs have: DALI's `&`. Shapes broadcast as in NumPy, and types are promoted as in DALI. It takes integers and bool. */
    bitand(a: Operand, b: Operand, args?: NodeOptions): DataNode;
    bitand(...params: ListsThen<NodeOptions>): DataNode[];
    /** The bits that either input has: DALI's `|`. Shapes broadcast as in NumPy, and types are promoted as in DALI. It takes integers and bool. */
    bitor(a: Operand, b: Operand, args?: NodeOptions): DataNode;
    bitor(...params: ListsThen<NodeOptions>): DataNode[];
    /** The bits that just one input has: DALI's `^`. Shapes broadcast as in NumPy, and types are promoted as in DALI. It takes integers and bool. */
    bitxor(a: Operand, b: Operand, args?: NodeOptions): DataNode;
    bitxor(...params: ListsThen<NodeOptions>): DataNode[];
    /** The cube root. Integers are first rounded to float32. Within 1e-6 of DALI, and that share of the result. */
    cbrt(input: Operand, args?: NodeOptions): DataNode;
    cbrt(...params: ListsThen<NodeOptions>): DataNode[];
    /** Rounds up to a whole number. Integers are first rounded to float32. Within 1e-6 of DALI, and that share of the result. */
    ceil(input: Operand, args?: NodeOptions): DataNode;
    ceil(...params: ListsThen<NodeOptions>): DataNode[];
    /** The first input, raised to the second and then lowered to the third. Shapes broadcast as in NumPy, and types are promoted as in DALI. Integers wrap on overflow. */
    clamp(a: Operand, b: Operand, c: Operand, args?: NodeOptions): DataNode;
    clamp(...params: ListsThen<NodeOptions>): DataNode[];
    /** The cosine of an angle in radians. Integers are first rounded to float32. Within 1e-6 of DALI, and that share of the result. */
    cos(input: Operand, args?: NodeOptions): DataNode;
    cos(...params: ListsThen<NodeOptions>): DataNode[];
    /** The hyperbolic cosine. Integers are first rounded to float32. Within 1e-6 of DALI, and that share of the result. */
    cosh(input: Operand, args?: NodeOptions): DataNode;
    cosh(...params: ListsThen<NodeOptions>): DataNode[];
    /** The first input over the second: DALI's `/`. Shapes broadcast as in NumPy, and types are promoted as in DALI. Integers are first rounded to float32. Within 1e-6 of DALI, and that share of the result. */
    div(a: Operand, b: Operand, args?: NodeOptions): DataNode;
    div(...params: ListsThen<NodeOptions>): DataNode[];
    /** Whether the first input is equal to the second. Shapes broadcast as in NumPy, and types are promoted as in DALI. The result is bool. Integers compare exactly, whatever their signs. NaN is in no order, though DALI puts it above negative integers. */
    eq(a: Operand, b: Operand, args?: NodeOptions): DataNode;
    eq(...params: ListsThen<NodeOptions>): DataNode[];
    /** e to the power of the input. Integers are first rounded to float32. Within 1e-6 of DALI, and that share of the result. */
    exp(input: Operand, args?: NodeOptions): DataNode;
    exp(...params: ListsThen<NodeOptions>): DataNode[];
    /** The absolute value. Integers are first rounded to float32. Within 1e-6 of DALI, and that share of the result. */
    fabs(input: Operand, args?: NodeOptions): DataNode;
    fabs(...params: ListsThen<NodeOptions>): DataNode[];
    /** Another name for `math.div`. Shapes broadcast as in NumPy, and types are promoted as in DALI. Integers are first rounded to float32. Within 1e-6 of DALI, and that share of the result. */
    fdiv(a: Operand, b: Operand, args?: NodeOptions): DataNode;
    fdiv(...params: ListsThen<NodeOptions>): DataNode[];
    /** Rounds down to a whole number. Integers are first rounded to float32. Within 1e-6 of DALI, and that share of the result. */
    floor(input: Operand, args?: NodeOptions): DataNode;
    floor(...params: ListsThen<NodeOptions>): DataNode[];
    /** DALI's `//`: integers divide toward zero, giving 0 for a zero divisor, and floats divide without rounding down. Shapes broadcast as in NumPy, and types are promoted as in DALI. Integers wrap on overflow. */
    floordiv(a: Operand, b: Operand, args?: NodeOptions): DataNode;
    floordiv(...params: ListsThen<NodeOptions>): DataNode[];
    /** The first input to the power of the second. Shapes broadcast as in NumPy, and types are promoted as in DALI. Integers are first rounded to float32. Within 1e-6 of DALI, and that share of the result. */
    fpow(a: Operand, b: Operand, args?: NodeOptions): DataNode;
    fpow(...params: ListsThen<NodeOptions>): DataNode[];
    /** Whether the first input is at least the second. Shapes broadcast as in NumPy, and types are promoted as in DALI. The result is bool. Integers compare exactly, whatever their signs. NaN is in no order, though DALI puts it above negative integers. */
    geq(a: Operand, b: Operand, args?: NodeOptions): DataNode;
    geq(...params: ListsThen<NodeOptions>): DataNode[];
    /** Whether the first input is greater than the second. Shapes broadcast as in NumPy, and types are promoted as in DALI. The result is bool. Integers compare exactly, whatever their signs. NaN is in no order, though DALI puts it above negative integers. */
    gt(a: Operand, b: Operand, args?: NodeOptions): DataNode;
    gt(...params: ListsThen<NodeOptions>): DataNode[];
    /** Whether the first input is at most the second. Shapes broadcast as in NumPy, and types are promoted as in DALI. The result is bool. Integers compare exactly, whatever their signs. NaN is in no order, though DALI puts it above negative integers. */
    leq(a: Operand, b: Operand, args?: NodeOptions): DataNode;
    leq(...params: ListsThen<NodeOptions>): DataNode[];
    /** The natural logarithm. Integers are first rounded to float32. Within 1e-6 of DALI, and that share of the result. */
    log(input: Operand, args?: NodeOptions): DataNode;
    log(...params: ListsThen<NodeOptions>): DataNode[];
    /** The logarithm to base 10. Integers are first rounded to float32. Within 1e-6 of DALI, and that share of the result. */
    log10(input: Operand, args?: NodeOptions): DataNode;
    log10(...params: ListsThen<NodeOptions>): DataNode[];
    /** The logarithm to base 2. Integers are first rounded to float32. Within 1e-6 of DALI, and that share of the result. */
    log2(input: Operand, args?: NodeOptions): DataNode;
    log2(...params: ListsThen<NodeOptions>): DataNode[];
    /** Whether the first input is less than the second. Shapes broadcast as in NumPy, and types are promoted as in DALI. The result is bool. Integers compare exactly, whatever their signs. NaN is in no order, though DALI puts it above negative integers. */
    lt(a: Operand, b: Operand, args?: NodeOptions): DataNode;
    lt(...params: ListsThen<NodeOptions>): DataNode[];
    /** The greater of two inputs. Shapes broadcast as in NumPy, and types are promoted as in DALI. Integers wrap on overflow. */
    max(a: Operand, b: Operand, args?: NodeOptions): DataNode;
    max(...params: ListsThen<NodeOptions>): DataNode[];
    /** The lesser of two inputs. Shapes broadcast as in NumPy, and types are promoted as in DALI. Integers wrap on overflow. */
    min(a: Operand, b: Operand, args?: NodeOptions): DataNode;
    min(...params: ListsThen<NodeOptions>): DataNode[];
    /** What is left by division toward zero, with the first input's sign. Integers give 0 for a zero divisor. Shapes broadcast as in NumPy, and types are promoted as in DALI. Integers wrap on overflow. */
    mod(a: Operand, b: Operand, args?: NodeOptions): DataNode;
    mod(...params: ListsThen<NodeOptions>): DataNode[];
    /** The product of two inputs. Shapes broadcast as in NumPy, and types are promoted as in DALI. Integers wrap on overflow. */
    mul(a: Operand, b: Operand, args?: NodeOptions): DataNode;
    mul(...params: ListsThen<NodeOptions>): DataNode[];
    /** The input with its sign changed. Integers wrap on overflow. */
    neg(input: Operand, args?: NodeOptions): DataNode;
    neg(...params: ListsThen<NodeOptions>): DataNode[];
    /** Whether the first input is not equal to the second. Shapes broadcast as in NumPy, and types are promoted as in DALI. The result is bool. Integers compare exactly, whatever their signs. NaN is in no order, though DALI puts it above negative integers. */
    neq(a: Operand, b: Operand, args?: NodeOptions): DataNode;
    neq(...params: ListsThen<NodeOptions>): DataNode[];
    /** The input as it is: DALI's unary `+`. */
    plus(input: Operand, args?: NodeOptions): DataNode;
    plus(...params: ListsThen<NodeOptions>): DataNode[];
    /** The first input to the power of the second. Integers give 0 for a negative exponent. Shapes broadcast as in NumPy, and types are promoted as in DALI. Integers wrap on overflow. */
    pow(a: Operand, b: Operand, args?: NodeOptions): DataNode;
    pow(...params: ListsThen<NodeOptions>): DataNode[];
    /** One over the square root. Integers are first rounded to float32. Within 1e-6 of DALI, and that share of the result. */
    rsqrt(input: Operand, args?: NodeOptions): DataNode;
    rsqrt(...params: ListsThen<NodeOptions>): DataNode[];
    /** The sine of an angle in radians. Integers are first rounded to float32. Within 1e-6 of DALI, and that share of the result. */
    sin(input: Operand, args?: NodeOptions): DataNode;
    sin(...params: ListsThen<NodeOptions>): DataNode[];
    /** The hyperbolic sine. Integers are first rounded to float32. Within 1e-6 of DALI, and that share of the result. */
    sinh(input: Operand, args?: NodeOptions): DataNode;
    sinh(...params: ListsThen<NodeOptions>): DataNode[];
    /** The square root. Integers are first rounded to float32. Within 1e-6 of DALI, and that share of the result. */
    sqrt(input: Operand, args?: NodeOptions): DataNode;
    sqrt(...params: ListsThen<NodeOptions>): DataNode[];
    /** The first input minus the second. Shapes broadcast as in NumPy, and types are promoted as in DALI. Integers wrap on overflow. */
    sub(a: Operand, b: Operand, args?: NodeOptions): DataNode;
    sub(...params: ListsThen<NodeOptions>): DataNode[];
    /** The tangent of an angle in radians. Integers are first rounded to float32. Within 1e-6 of DALI, and that share of the result. */
    tan(input: Operand, args?: NodeOptions): DataNode;
    tan(...params: ListsThen<NodeOptions>): DataNode[];
    /** The hyperbolic tangent. Integers are first rounded to float32. Within 1e-6 of DALI, and that share of the result. */
    tanh(input: Operand, args?: NodeOptions): DataNode;
    tanh(...params: ListsThen<NodeOptions>): DataNode[];
  };
  noise: {
    /** Adds a normally distributed number to each element, then rounds and saturates. The numbers are the same on both devices, and are not DALI's. */
    gaussian(input: Operand, args?: NoiseGaussianArgs): DataNode;
    gaussian(...params: ListsThen<NoiseGaussianArgs>): DataNode[];
    /** Replaces random pixels with one of two values. The draws have DALI's distribution, and are the same on both devices. */
    salt_and_pepper(input: Operand, args?: NoiseSaltAndPepperArgs): DataNode;
    salt_and_pepper(...params: ListsThen<NoiseSaltAndPepperArgs>): DataNode[];
    /** Gives `factor * poisson(max(0, input / factor))` in float32, then rounds and saturates. The numbers have DALI's distribution, and are the same on both devices. */
    shot(input: Operand, args?: NoiseShotArgs): DataNode;
    shot(...params: ListsThen<NoiseShotArgs>): DataNode[];
  };
  random: {
    /** Draws from a beta distribution, as Mixup does, in the shape of the input if there is one. Both devices draw the same. */
    beta(...params: InputsThen<[] | [Operand], RandomBetaArgs>): DataNode;
    beta(...params: ListsThen<RandomBetaArgs>): DataNode[];
    /** Draws items along the first axis of the input, or, if that is one whole number, numbers below it. The draws have the shape of the second input if there is one. Both devices draw the same. */
    choice(...params: InputsThen<[Operand] | [Operand, Operand], RandomChoiceArgs>): DataNode;
    choice(...params: ListsThen<RandomChoiceArgs>): DataNode[];
    /** Draws ones and zeros, in the shape of the input if there is one. Both devices draw the same. */
    coin_flip(...params: InputsThen<[] | [Operand], RandomCoinFlipArgs>): DataNode;
    coin_flip(...params: ListsThen<RandomCoinFlipArgs>): DataNode[];
    /** Draws from a normal distribution, in the shape of the input if there is one. The draws have the precision of float32, whatever the `dtype`. Both devices draw the same. */
    normal(...params: InputsThen<[] | [Operand], RandomNormalArgs>): DataNode;
    normal(...params: ListsThen<RandomNormalArgs>): DataNode[];
    /** Draws evenly from a range or a list, in the shape of the input if there is one. Integers are rounded half away from zero and saturate. Both devices draw the same. */
    uniform(...params: InputsThen<[] | [Operand], RandomUniformArgs>): DataNode;
    uniform(...params: ListsThen<RandomUniformArgs>): DataNode[];
  };
  readers: {
    /** Reads the rows of Arrow IPC files and streams, as Feather and Hugging Face's `save_to_disk` write them, and gives one output for each of `columns`. Buffers may be uncompressed or use LZ4 or Zstandard. */
    arrow<const Items extends List<string>>(args: NodeOptions & WithNumShards & WithInitialFill & WithEpochSize & {
      /** The Arrow files. Globs and braces are expanded. */ paths: List<string>;
      /** The columns to read. Dots reach into structs, also through lists: `image.bytes`, `objects.bbox`. A binary or string is uint8 [length]. A number or bool keeps its type and has shape []; a date, time or timestamp is its integer; a decimal is float64, or int64 if it has no decimal places. A tensor keeps its shape. Each level of list adds an axis, and a row whose nested lists differ in length fails. A list of binaries or strings is uint8 [n, longest], padded with zeros. */ columns: Items;
      /** With `fail`, a null fails its row. With `empty`, a null binary, string or list is empty, a null float is NaN, and any other null is 0. Default: `"fail"`. */ on_null?: OnNull;
    }): NodeForEach<Items>;
    /** Gives each image's bytes, its boxes as float32 [objects, 4] and their labels as int32 [objects]; then what `polygon_masks`, `pixelwise_masks` and `image_ids` add. Images come in the order of their ids, and labels count the "categories" from 1. The numbers equal DALI's. If EXIF turns a JPEG by a quarter, but the JSON has its size as stored, its bytes come with that turn cleared, so that the decoded image matches its boxes. */
    coco(args: NodeOptions & WithNumShards & {
      /** The JSON file, in COCO's format. */ annotations_file: string;
      /** What the images' names are relative to; by default that file's folder. */ file_root?: string;
      /** The names of the images to read, in this order; by default all. */ images?: List<string>;
      /** A box is left, top, right and bottom, rather than x, y, width and height. Default: `false`. */ ltrb?: boolean;
      /** Boxes and vertices are shares of the image's width and height, and not pixels. Default: `false`. */ ratio?: boolean;
      /** Leaves out objects with a side of fewer pixels. Default: `0.1`. */ size_threshold?: number;
      /** Keeps the objects that are marked as crowds. Default: `true`. */ include_iscrowd?: boolean;
      /** Leaves out images that have no object left. Default: `false`. */ skip_empty?: boolean;
      /** Labels are the categories' own ids. Default: `false`. */ avoid_class_remapping?: boolean;
      /** Adds the polygons, as int32 [polygons, 3] of an object's position, a first vertex and an end, and their vertices as float32 [vertices, 2]. A mask of run lengths has no polygons. Default: `false`. */ polygon_masks?: boolean;
      /** Adds a mask of labels, as `segmentation.draw_coco_mask` draws it. Default: `false`. */ pixelwise_masks?: boolean;
      /** Adds the image's id, as int32 [1]. Default: `false`. */ image_ids?: boolean;
    }): [DataNode, DataNode, DataNode, DataNode, DataNode, DataNode, DataNode];
    /** Gives each file's bytes, and its label as int32 [1]. With `file_root` alone, each folder in it is a class, numbered and walked as by torchvision's `ImageFolder`. */
    file(args?: NodeOptions & WithFileRoot & WithClasses & WithNumShards & {
      /** A text file with a name and a label on each line, a CSV file or JSON Lines. Names are relative to it, or to `file_root`. */ file_list?: string;
      /** The names themselves, or `list:HASH` for an uploaded list. */ files?: List<string>;
      /** One for each of `files`; by default their indexes. */ labels?: List<number>;
      /** Globs for the files of a class; by default for jpg, jpeg, jpe, jfif, png, apng, bmp, gif, tif, tiff, pnm, ppm, pgm, pbm, jp2, j2k, webp, avif, heic, heif, jxl, hif, pfm, tga, wav, flac, ogg, oga, opus, mp3, m4a, aac, aif, aiff, au, caf, wma, m4b, mp2, ac3, amr, sph, w64, wv, weba, mka. */ file_filters?: List<string>;
      /** Whether the filters tell upper case from lower. Default: `false`. */ case_sensitive_filter?: boolean;
      /** How its files meet the first reader's. By default folders pair by name, and lists in an order of your own by position. */ pair_by?: PairBy;
    }): [DataNode, DataNode];
    /** Gives the sound of each line of NeMo's manifests, from its `offset` and for its `duration`, as `decoders.audio` decodes it. Then come the sampling rate, the `text` as UTF-8 in uint8, and the position among the lines that are kept as int64 [1], each if it is asked for. A relative `audio_filepath` starts at the manifest's folder, or else at the first data root. */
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
    /** Gives the array of each `.npy` file, which may be in Fortran order or big-endian. With `file_root` alone, it takes the files of that folder and of all folders below it. A region is placed as by `slice`. If it is fixed, or comes from random numbers and arithmetic, only its part of the file is read, with gaps of under 128 KiB, or 4 MiB in a remote file. If it depends on another reader's data, the whole file is read. */
    numpy(args?: NodeOptions & WithFileRoot & WithNumShards & {
      /** A text file with a name on each line, a CSV file or JSON Lines. Names are relative to it, or to `file_root`. */ file_list?: string;
      /** The names themselves, or `list:HASH` for an uploaded list. */ files?: List<string>;
      /** A glob for the files of a folder, in either case. Default: `"*.npy"`. */ file_filter?: string;
      /** How its files meet the first reader's. By default folders pair by name, and lists in an order of your own by position. */ pair_by?: PairBy;
      /** The first position of a region to cut out, on each axis. */ roi_start?: List<number> | DataNode;
      /** The same, as a share of the array's extent. */ rel_roi_start?: List<number> | DataNode;
      /** The position after its last, on each axis. */ roi_end?: List<number> | DataNode;
      /** The same, as a share of the array's extent. */ rel_roi_end?: List<number> | DataNode;
      /** Its extent, on each axis. */ roi_shape?: List<number> | DataNode;
      /** The same, as a share of the array's extent. */ rel_roi_shape?: List<number> | DataNode;
      /** The axes that the region is given for; by default all. */ roi_axes?: List<number>;
      /** Where the region reaches outside the array, as in `slice`. */ out_of_bounds_policy?: OutOfBoundsPolicy;
      /** What the `pad` policy writes; by default 0. */ fill_value?: number;
    }): DataNode;
    /** Reads the rows of Parquet files page by page, and gives one output for each of `columns`. Pages may be uncompressed or use Snappy, Zstandard, gzip, Brotli or LZ4. Encrypted files are refused. */
    parquet<const Items extends List<string>>(args: NodeOptions & WithNumShards & WithInitialFill & WithEpochSize & {
      /** The Parquet files. Globs and braces are expanded. */ paths: List<string>;
      /** The columns to read. Dots reach into structs, also through lists: `image.bytes`, `objects.bbox`. A binary or string is uint8 [length]. A number or bool keeps its type and has shape []; a date, time or timestamp is its integer; a decimal is float64, or int64 if it has no decimal places. A tensor keeps its shape. Each level of list adds an axis, and a row whose nested lists differ in length fails. A list of binaries or strings is uint8 [n, longest], padded with zeros. */ columns: Items;
      /** With `fail`, a null fails its row. With `empty`, a null binary, string or list is empty, a null float is NaN, and any other null is 0. Default: `"fail"`. */ on_null?: OnNull;
    }): NodeForEach<Items>;
    /** Gives sequences of images as uint8 FHWC. Each folder under `file_root` is a video, whose frames are its files in the order of their names. No sequence leaves its folder, and none is padded. The pixels are `decoders.image`'s. */
    sequence(args: NodeOptions & WithSequenceLength & WithNumShards & {
      /** The folder of folders. */ file_root: string;
      /** From one sequence to the next. Default: `1`. */ step?: number;
      /** The colour space. Default: `"rgb"`. */ image_type?: ImageType3;
    }): DataNode;
    /** Reads TFRecord files of `tf.train.Example`, plain or compressed with GZIP or ZLIB, with no index file. Each of `features` gives one output, in their order. Both checksums of a record are checked: bad data fails that sample, and a bad length ends the file. */
    tfrecord<const Items extends Record<string, object> | readonly { name: string; [field: string]: unknown }[]>(args: NodeOptions & WithNumShards & WithInitialFill & WithEpochSize & {
      /** The files. Globs and braces are expanded. */ path: List<string>;
      /** A list of `{"name", "dtype", "shape", "default"}`. `dtype` is "string", "int64" or "float32". One extent of `shape` may be -1, and no shape means as many values as there are. A string gives its bytes as uint8 [length]; of several strings, the first is given. `default` stands in for a missing feature: a list, or one value that fills the shape. Without it, the sample fails. As in DALI, an object may map the names to the other fields instead; a tool that sorts keys then changes the order of the outputs. */ features: Items;
    }): NodeForEach<Items>;
    /** Gives sequences of frames as FHWC. Then come the label as int32 [1], unless `filenames` has no `labels`; and if they are enabled, the first frame's number as int32 [1] and each frame's time as float32. With `file_root` alone, each folder in it is a class. */
    video(args: NodeOptions & WithFileRoot & WithChannels & WithClasses & WithSequenceLength & WithNumShards & WithInitialFill & {
      /** Also gives the sequences that run past a video's end, with frames of zeros whose time is -1. Default: `false`. */ pad_sequences?: boolean;
      /** The ranges of `file_list` are frames, not seconds. In both, a negative number counts from the end. Default: `false`. */ file_list_frame_num?: boolean;
      /** Rounds a range in seconds outward to frames, not inward. Default: `false`. */ file_list_include_preceding_frame?: boolean;
    }): [DataNode, DataNode, DataNode, DataNode];
    /** `readers.video` and `resize` in one pass, so that no frame exists in RGB at its full size. */
    video_resize(args: NodeOptions & WithFileRoot & WithChannels & WithClasses & WithSequenceLength & WithNumShards & WithInterpType2 & WithMaxSize & WithFrameMultiple & WithAntialias & WithInitialFill & {
      /** Also gives the sequences that run past a video's end, with frames of zeros whose time is -1. Default: `false`. */ pad_sequences?: boolean;
      /** The ranges of `file_list` are frames, not seconds. In both, a negative number counts from the end. Default: `false`. */ file_list_frame_num?: boolean;
      /** Rounds a range in seconds outward to frames, not inward. Default: `false`. */ file_list_include_preceding_frame?: boolean;
    }): [DataNode, DataNode, DataNode, DataNode];
    /** Reads WebDataset shards: ustar, GNU or PAX tar archives, plain or gzipped, with no index file. The members whose names agree up to the first dot of the last component are a sample. Each item of `ext` gives one output, the member's bytes in one dimension. Directories, and names that begin with a dot or have none, are passed over. A plain archive may be unsorted and hold links. Sparse members are not supported. */
    webdataset<const Items extends List<string>>(args: NodeOptions & WithNumShards & WithInitialFill & WithEpochSize & {
      /** The archives. Globs and braces are expanded. */ paths: List<string>;
      /** For each output, the extensions that fill it, separated by ";", such as "jpg;png". An extension is all that follows the first dot. Where several members of a sample match, the first in the archive is taken. */ ext: Items;
      /** If false, "jpg" also matches "JPG". Default: `true`. */ case_sensitive_extensions?: boolean;
      /** Where a sample has no member for an output: give an empty tensor, leave the sample out, or fail it. Default: `"error"`. */ missing_component_behavior?: MissingComponentBehavior;
      /** Each output's element type; uint8 if left out. A member that is no whole number of elements fails its sample. */ dtypes?: List<Dtype>;
    }): NodeForEach<Items>;
  };
  reductions: {
    /** The greatest element along some axes. NaN is passed over. Where no number is left, floating types give an infinity. */
    max(input: Operand, args?: NodeOptions & WithAxes2): DataNode;
    max(...params: ListsThen<NodeOptions & WithAxes2>): DataNode[];
    /** The mean along some axes. The result is float32, unless the input is float64. Floating sums are taken in float64, in the same order on both devices. Within 1e-5 of DALI, as a share of the terms' size. */
    mean(input: Operand, args?: ReductionsMeanArgs): DataNode;
    mean(...params: ListsThen<ReductionsMeanArgs>): DataNode[];
    /** The mean of the squares along some axes. The result is float32, unless the input is float64. Floating sums are taken in float64, in the same order on both devices. Within 1e-5 of DALI, as a share of the terms' size. */
    mean_square(input: Operand, args?: ReductionsMeanArgs): DataNode;
    mean_square(...params: ListsThen<ReductionsMeanArgs>): DataNode[];
    /** The least element along some axes. NaN is passed over. Where no number is left, floating types give an infinity. */
    min(input: Operand, args?: NodeOptions & WithAxes2): DataNode;
    min(...params: ListsThen<NodeOptions & WithAxes2>): DataNode[];
    /** The root mean square along some axes. The result is float32, unless the input is float64. Floating sums are taken in float64, in the same order on both devices. Within 1e-5 of DALI, as a share of the terms' size. */
    rms(input: Operand, args?: ReductionsMeanArgs): DataNode;
    rms(...params: ListsThen<ReductionsMeanArgs>): DataNode[];
    /** The standard deviation along some axes, around the mean that the second input gives. The result is float32, unless the input is float64. Floating sums are taken in float64, in the same order on both devices. Within 1e-5 of DALI, as a share of the terms' size. */
    std_dev(a: Operand, b: Operand, args?: ReductionsStdDevArgs): DataNode;
    std_dev(...params: ListsThen<ReductionsStdDevArgs>): DataNode[];
    /** The sum along some axes. Integers give int64 or uint64, and wrap there. Floating sums are taken in float64, in the same order on both devices. Within 1e-5 of DALI, as a share of the terms' size. */
    sum(input: Operand, args?: ReductionsMeanArgs): DataNode;
    sum(...params: ListsThen<ReductionsMeanArgs>): DataNode[];
    /** The variance along some axes, around the mean that the second input gives. The result is float32, unless the input is float64. Floating sums are taken in float64, in the same order on both devices. Within 1e-5 of DALI, as a share of the terms' size. */
    variance(a: Operand, b: Operand, args?: ReductionsStdDevArgs): DataNode;
    variance(...params: ListsThen<ReductionsStdDevArgs>): DataNode[];
  };
  segmentation: {
    /** Draws COCO's segmentations as an int32 mask of shape [height, width, 1], as `readers.coco` does for `pixelwise_masks`. It takes a list of float64: the height, the width, and then pieces. A piece is a label, 0 for a polygon or 1 for run lengths, the count of its numbers, and those numbers. A piece's pixels equal DALI's. Where pieces overlap the highest label wins; in DALI either may. */
    draw_coco_mask(input: Operand, args?: NodeOptions): DataNode;
    draw_coco_mask(...params: ListsThen<NodeOptions>): DataNode[];
    /** Draws the position of one element of a mask, as int64. Each is as likely, as in DALI. */
    random_mask_pixel(input: Operand, args?: SegmentationRandomMaskPixelArgs): DataNode;
    random_mask_pixel(...params: ListsThen<SegmentationRandomMaskPixelArgs>): DataNode[];
    /** Draws an object of a mask of labels, and gives its box as int32. An object is a group of equal labels that touch along the axes. Without one, the box is the whole mask. Boxes have DALI's distribution. */
    random_object_bbox(input: Operand, args?: SegmentationRandomObjectBboxArgs): [DataNode, DataNode, DataNode];
    random_object_bbox(...params: ListsThen<SegmentationRandomObjectBboxArgs>): [DataNode, DataNode, DataNode][];
    /** Takes mask ids, and polygons and vertices as `readers.coco` gives them, and keeps the polygons and vertices of those masks, in that order. For masks of one polygon the result equals DALI's, which drops all but the last of several. An id without polygons, as a crowd's is, adds nothing and is no error. */
    select_masks(a: Operand, b: Operand, c: Operand, args?: SegmentationSelectMasksArgs): [DataNode, DataNode];
    select_masks(...params: ListsThen<SegmentationSelectMasksArgs>): [DataNode, DataNode][];
  };
  transforms: {
    /** The matrix that applies its inputs in turn. The result is float32, of shape [n, n + 1] for n coordinates, x first. Under a layout that starts with F, an input or argument has a value for each frame. It is worked out in float64: within 1e-4 of DALI, plus as much of each number. */
    combine(...params: InputsThen<[Operand, Operand, ...Operand[]], NodeOptions & WithReverseOrder>): DataNode;
    combine(...params: ListsThen<NodeOptions & WithReverseOrder>): DataNode[];
    /** The matrix that takes one box onto another. With a matrix as input, it is applied after that one. The result is float32, of shape [n, n + 1] for n coordinates, x first. Under a layout that starts with F, an input or argument has a value for each frame. It is worked out in float64: within 1e-4 of DALI, plus as much of each number. */
    crop(...params: InputsThen<[] | [Operand], TransformsCropArgs>): DataNode;
    crop(...params: ListsThen<TransformsCropArgs>): DataNode[];
    /** The matrix of a rotation. With a matrix as input, it is applied after that one. The result is float32, of shape [n, n + 1] for n coordinates, x first. Under a layout that starts with F, an input or argument has a value for each frame. It is worked out in float64: within 1e-4 of DALI, plus as much of each number. */
    rotation(...params: InputsThen<[] | [Operand], TransformsRotationArgs>): DataNode;
    rotation(...params: ListsThen<TransformsRotationArgs>): DataNode[];
    /** The matrix of a scaling. With a matrix as input, it is applied after that one. The result is float32, of shape [n, n + 1] for n coordinates, x first. Under a layout that starts with F, an input or argument has a value for each frame. It is worked out in float64: within 1e-4 of DALI, plus as much of each number. */
    scale(...params: InputsThen<[] | [Operand], TransformsScaleArgs>): DataNode;
    scale(...params: ListsThen<TransformsScaleArgs>): DataNode[];
    /** The matrix of a shear. With a matrix as input, it is applied after that one. The result is float32, of shape [n, n + 1] for n coordinates, x first. Under a layout that starts with F, an input or argument has a value for each frame. It is worked out in float64: within 1e-4 of DALI, plus as much of each number. */
    shear(...params: InputsThen<[] | [Operand], TransformsShearArgs>): DataNode;
    shear(...params: ListsThen<TransformsShearArgs>): DataNode[];
    /** The matrix of a shift. With a matrix as input, it is applied after that one. The result is float32, of shape [n, n + 1] for n coordinates, x first. Under a layout that starts with F, an input or argument has a value for each frame. It is worked out in float64: within 1e-4 of DALI, plus as much of each number. */
    translation(...params: InputsThen<[] | [Operand], TransformsTranslationArgs>): DataNode;
    translation(...params: ListsThen<TransformsTranslationArgs>): DataNode[];
  };
}

export const MAX_INPUTS: Record<string, number> = {"audio_resample":1,"batch_permutation":0,"bb_flip":1,"bbox_paste":1,"bbox_rotate":2,"box_encoder":2,"brightness":1,"brightness_contrast":1,"cast":1,"cast_like":2,"cat":999,"color_space_conversion":1,"color_twist":1,"constant":0,"contrast":1,"coord_flip":1,"coord_transform":1,"copy":1,"crop":1,"crop_boxes":2,"crop_mirror_normalize":1,"decoders.audio":1,"decoders.image":1,"decoders.image_crop":1,"decoders.image_random_crop":1,"decoders.image_slice":3,"decoders.numpy":1,"decoders.video":1,"element_extract":1,"encoders.jpeg":1,"encoders.png":1,"erase":1,"expand_dims":1,"experimental.debayer":1,"experimental.equalize":1,"experimental.filter":3,"experimental.inflate":1,"experimental.inputs.video":0,"experimental.readers.video":0,"experimental.remap":3,"experimental.tensor_resize":1,"external_source":0,"flip":1,"full":1,"full_like":2,"gaussian_blur":1,"get_property":1,"grid_mask":1,"hsv":1,"hue":1,"inputs.audio":0,"inputs.video":0,"io.file.read":1,"jitter":1,"jpeg_compression_distortion":1,"laplacian":1,"letterbox":1,"lookup_table":1,"math.abs":1,"math.acos":1,"math.acosh":1,"math.add":2,"math.asin":1,"math.asinh":1,"math.atan":1,"math.atan2":2,"math.atanh":1,"math.bitand":2,"math.bitor":2,"math.bitxor":2,"math.cbrt":1,"math.ceil":1,"math.clamp":3,"math.cos":1,"math.cosh":1,"math.div":2,"math.eq":2,"math.exp":1,"math.fabs":1,"math.fdiv":2,"math.floor":1,"math.floordiv":2,"math.fpow":2,"math.geq":2,"math.gt":2,"math.leq":2,"math.log":1,"math.log10":1,"math.log2":1,"math.lt":2,"math.max":2,"math.min":2,"math.mod":2,"math.mul":2,"math.neg":1,"math.neq":2,"math.plus":1,"math.pow":2,"math.rsqrt":1,"math.sin":1,"math.sinh":1,"math.sqrt":1,"math.sub":2,"math.tan":1,"math.tanh":1,"mel_filter_bank":1,"mfcc":1,"multi_paste":64,"noise.gaussian":1,"noise.salt_and_pepper":1,"noise.shot":1,"nonsilent_region":1,"normalize":1,"one_hot":1,"ones":0,"ones_like":1,"pad":1,"paste":1,"patchify":1,"peek_image_shape":1,"peek_video_shape":1,"per_frame":1,"permute_batch":1,"power_spectrum":1,"preemphasis_filter":1,"random.beta":1,"random.choice":2,"random.coin_flip":1,"random.normal":1,"random.uniform":1,"random_bbox_crop":2,"random_crop_generator":1,"random_resized_crop":1,"readers.arrow":0,"readers.coco":0,"readers.file":0,"readers.nemo_asr":0,"readers.numpy":0,"readers.parquet":0,"readers.sequence":0,"readers.tfrecord":0,"readers.video":0,"readers.video_resize":0,"readers.webdataset":0,"reductions.max":1,"reductions.mean":1,"reductions.mean_square":1,"reductions.min":1,"reductions.rms":1,"reductions.std_dev":2,"reductions.sum":1,"reductions.variance":2,"reinterpret":2,"reshape":2,"resize":1,"resize_crop_mirror":1,"resize_to_grid":1,"roi_random_crop":1,"rotate":1,"saturation":1,"segmentation.draw_coco_mask":1,"segmentation.random_mask_pixel":1,"segmentation.random_object_bbox":1,"segmentation.select_masks":3,"select":256,"sequence_rearrange":1,"shapes":1,"slice":3,"spectrogram":1,"sphere":1,"squeeze":1,"ssd_random_crop":3,"stack":999,"subscript_dim_check":1,"tensor_subscript":1,"tiles":2,"to_decibels":1,"transforms.combine":99,"transforms.crop":1,"transforms.rotation":1,"transforms.scale":1,"transforms.shear":1,"transforms.translation":1,"transpose":1,"warp_affine":2,"water":1,"zeros":0,"zeros_like":1};

/** Where there are several: their number, or the argument that has an item for each. */
export const OUTPUTS: Partial<Record<string, number | string>> = {"bbox_rotate":2,"box_encoder":2,"decoders.audio":2,"decoders.video":3,"element_extract":"element_map","experimental.inputs.video":2,"experimental.readers.video":4,"inputs.audio":2,"inputs.video":2,"letterbox":3,"nonsilent_region":2,"patchify":4,"peek_video_shape":2,"random_bbox_crop":5,"random_crop_generator":2,"readers.arrow":"columns","readers.coco":7,"readers.file":2,"readers.nemo_asr":4,"readers.parquet":"columns","readers.tfrecord":"features","readers.video":4,"readers.video_resize":4,"readers.webdataset":"ext","segmentation.random_object_bbox":3,"segmentation.select_masks":2,"ssd_random_crop":3,"tiles":2};
