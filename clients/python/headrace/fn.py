"""The operators, under the names of DALI's `fn`."""
# Written by "npm run generate". Do not edit.
# ruff: noqa
# fmt: off

from __future__ import annotations

from collections.abc import Mapping as _Mapping, Sequence as _Sequence
from os import PathLike as _PathLike
from typing import Any as _Any, Literal as _Literal, TypeAlias as _TypeAlias, cast as _cast

from numpy.typing import ArrayLike as _ArrayLike

from ._graph import Input as _Input, Node as _Node, call as _call, formerly as _formerly, takes_lists as _takes_lists
from ._python import dl_tensor_python_function as dl_tensor_python_function, external_source as external_source, python_function as python_function

_Text: _TypeAlias = "str | _PathLike[str]"

@_takes_lists
def audio_resample(_input0: _Input, /, *, in_rate: float | _Node | None = None, out_rate: float | _Node | None = None, scale: float | _Node | None = None, out_length: int | _Node | None = None, quality: float | None = None, antialias: bool | int | None = None, dtype: object | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Resamples audio of shape [time] or [time, channels], with a Hann-windowed sinc filter in float32. Without `antialias`, it matches DALI to within 1e-4 of full scale, or 1 level if that is more.

    in_rate: The input's sampling rate, in the unit of `out_rate`.
    out_rate: The output's sampling rate.
    scale: The output rate divided by the input rate.
    out_length: The output's length.
    quality: The resampling filter's length: 0 gives 3 lobes, 50 gives 16, and 100 gives 64. Default: 50.
    antialias: Applies a low-pass filter before downsampling. DALI does not, so its high frequencies alias. Default: true.
    dtype: The output's element type, by default the input's. Values are scaled to its range, which is -1 to 1 for a floating type.
    """
    return _cast("_Node", _call("audio_resample", locals(), 1))

def batch_permutation(*, allow_repetitions: bool | int | None = None, no_fixed_points: bool | int | None = None, seed: int | None = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Draws a random permutation of the batch for `permute_batch`, and returns one int32 index for each sample. Failed samples are left out.

    allow_repetitions: Draws with replacement, so that some indexes repeat and others are left out. Default: false.
    no_fixed_points: No sample gets its own position, unless it is the only one. Default: false.
    seed: Takes the place of the pipeline's seed and the node's id, unless it is negative.
    """
    return _cast("_Node", _call("batch_permutation", locals(), 1))

@_takes_lists
def bb_flip(_input0: _Input, /, *, horizontal: int | _Node | None = None, vertical: int | _Node | None = None, ltrb: bool | int | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Flips bounding boxes as `flip` flips their image. Coordinates run from 0 to 1. It matches DALI to within 1e-6.

    horizontal: Flips horizontally if it is not 0. Default: 1.
    vertical: Flips vertically if it is not 0. Default: 0.
    ltrb: Boxes are `[left, top, right, bottom]` instead of `[x, y, width, height]`. Default: false.
    """
    return _cast("_Node", _call("bb_flip", locals(), 1))

@_takes_lists
def bbox_paste(_input0: _Input, /, *, ratio: float | _Node, paste_x: float | _Node | None = None, paste_y: float | _Node | None = None, ltrb: bool | int | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Moves bounding boxes as `paste` moves their image. Coordinates run from 0 to 1. It matches DALI to within 1e-6.

    ratio: The canvas's size as a multiple of the image's, as in `paste`.
    paste_x: The image's position, from 0 at the left edge to 1 at the right. Default: 0.5.
    paste_y: The image's position, from 0 at the top to 1 at the bottom. Default: 0.5.
    ltrb: Boxes are `[left, top, right, bottom]` instead of `[x, y, width, height]`. Default: false.
    """
    return _cast("_Node", _call("bbox_paste", locals(), 1))

@_takes_lists
def bbox_rotate(_input0: _Input, _input1: _Input | None = None, /, *, angle: float | _Node, input_shape: int | _ArrayLike | _Node, shape_layout: _Text | None = None, bbox_layout: _Text | None = None, bbox_normalized: bool | int | None = None, keep_size: bool | int | None = None, size: float | _ArrayLike | _Node | None = None, mode: _Literal["expand", "halfway", "fixed"] | None = None, remove_threshold: float | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Any:
    """Moves bounding boxes as `rotate` moves their image, and clips them to the canvas. If the second input holds labels, the second output holds the labels of the remaining boxes. It matches DALI to within 1e-5 of the canvas size.

    angle: The counter-clockwise angle in degrees.
    input_shape: The image's shape before it is rotated.
    shape_layout: The axes of `input_shape`; by default `HW`, which also fits `HWC`.
    bbox_layout: `xyXY` for corners, which is the default, or `xyWH`.
    bbox_normalized: Coordinates run from 0 to 1. If false, they are pixels. Default: true.
    keep_size: The `keep_size` that `rotate` was given. Default: false.
    size: The height and width that `rotate` was given.
    mode: `expand` grows a box to enclose its rotated corners, `fixed` keeps its size, and `halfway` is between the two. Default: "expand".
    remove_threshold: A box is dropped if less than this fraction of it remains on the canvas. Default: 0.1.
    """
    return _call("bbox_rotate", locals(), 1 + (_input1 is not None))

@_takes_lists
def box_encoder(_input0: _Input, _input1: _Input, /, *, anchors: float | _ArrayLike, criteria: float | None = None, offset: bool | int | None = None, scale: float | None = None, means: float | _ArrayLike | None = None, stds: float | _ArrayLike | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> tuple[_Node, _Node]:
    """Matches `[left, top, right, bottom]` boxes and their labels to SSD anchors. For each anchor, it returns the centre and size of the matched box, and that box's int32 label. An unmatched anchor gets its own centre and size, and label 0. The matches equal DALI's, and the coordinates are within 1e-5.

    anchors: Left, top, right and bottom of each anchor, in one list.
    criteria: The IoU above which an anchor matches a box. Default: 0.5.
    offset: Returns each box as SSD offsets from its anchor, with zeros for an unmatched anchor. Default: false.
    scale: Multiplies boxes and anchors before the offsets are taken. Default: 1.
    means: The values to subtract from the four offsets. Default: [0,0,0,0].
    stds: The values to divide the four offsets by, after `means` is subtracted. Default: [1,1,1,1].
    """
    return _cast("tuple[_Node, _Node]", _call("box_encoder", locals(), 2))

@_takes_lists
def brightness(_input0: _Input, /, *, brightness: float | _Node | None = None, brightness_shift: float | _Node | None = None, dtype: object | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Scales every channel and adds an offset. Arguments can have a value for each frame. Results are computed in float32, then rounded and clamped. They match DALI to within 1e-5 of the largest value, or 1 level if that is more.

    brightness: Multiplies every channel. Default: 1.
    brightness_shift: An offset that is added last, where 1 is the full intensity of the output type. Default: 0.
    dtype: The output's element type, by default the input's. Values are not rescaled to its range.
    """
    return _cast("_Node", _call("brightness", locals(), 1))

@_takes_lists
def brightness_contrast(_input0: _Input, /, *, brightness: float | _Node | None = None, brightness_shift: float | _Node | None = None, contrast: float | _Node | None = None, contrast_center: float | _Node | None = None, dtype: object | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Changes the contrast of every channel, and then its brightness. Arguments can have a value for each frame. Results are computed in float32, then rounded and clamped. They match DALI to within 1e-5 of the largest value, or 1 level if that is more.

    brightness: Multiplies every channel. Default: 1.
    brightness_shift: An offset that is added last, where 1 is the full intensity of the output type. Default: 0.
    contrast: Multiplies the distance from mid-grey. Default: 1.
    contrast_center: The mid-grey level. The default is half the input type's positive range, or 0.5 for floats.
    dtype: The output's element type, by default the input's. Values are not rescaled to its range.
    """
    return _cast("_Node", _call("brightness_contrast", locals(), 1))

@_takes_lists
def cast(_input0: _Input, /, *, dtype: object, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Converts to another element type. Integers round half away from zero and are clamped, with NaN as 0. Floats round to nearest, ties to even. For bool, every value except 0 is true.

    dtype: The output's element type.
    """
    return _cast("_Node", _call("cast", locals(), 1))

@_takes_lists
def cast_like(_input0: _Input, _input1: _Input, /, *, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Converts the first input to the element type of the second, as `cast` does.
    """
    return _cast("_Node", _call("cast_like", locals(), 1))

@_takes_lists
def cat(_input0: _Input, /, *_more: _Input, axis: int | None = None, axis_name: _Text | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Concatenates inputs of the same type along an existing axis. Their other axes must have equal sizes.

    axis: The axis to join along, with -1 as the last. Default: 0.
    axis_name: The axis to join along, as a letter of the layout.
    """
    return _cast("_Node", _call("cat", locals(), 1))

@_takes_lists
def color_space_conversion(_input0: _Input, /, *, image_type: _Literal["rgb", "RGB", "bgr", "BGR", "gray", "GRAY", "ycbcr", "YCbCr"], output_type: _Literal["rgb", "RGB", "bgr", "BGR", "gray", "GRAY", "ycbcr", "YCbCr"], seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Converts uint8 images among RGB, BGR, grey and YCbCr (BT.601, studio range).

    image_type: The input's colour space.
    output_type: The output's colour space.
    """
    return _cast("_Node", _call("color_space_conversion", locals(), 1))

@_takes_lists
def color_twist(_input0: _Input, /, *, hue: float | _Node | None = None, saturation: float | _Node | None = None, contrast: float | _Node | None = None, brightness: float | _Node | None = None, dtype: object | None = None, image_type: object = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Changes the hue and saturation of RGB as `hsv` does, and then contrast and brightness. Mid-grey is 128 for integers and 0.5 for floats. Arguments can have a value for each frame. Results are computed in float32, then rounded and clamped. They match DALI to within 1e-5 of the largest value, or 1 level if that is more.

    hue: The hue rotation in degrees. Default: 0.
    saturation: Multiplies the saturation: 0 gives grey. Default: 1.
    contrast: Multiplies the distance from mid-grey. Default: 1.
    brightness: Multiplies every channel. Default: 1.
    dtype: The output's element type, by default the input's. Values are not rescaled to its range.
    """
    return _cast("_Node", _call("color_twist", locals(), 1))

def constant(*, fdata: float | _ArrayLike | None = None, idata: int | _ArrayLike | None = None, shape: int | _ArrayLike | None = None, dtype: object | None = None, layout: _Text | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Returns the same tensor for every sample. Values are converted as in `cast`, and DALI may round a float16 tie the other way.

    fdata: The elements in row-major order, or one value that fills the tensor.
    idata: Integer elements, in place of `fdata`.
    shape: The shape, or `[]` for a scalar. The default is one axis.
    dtype: The element type. The default is float32 for `fdata` and int32 for `idata`.
    layout: The layout, with one letter for each axis.
    """
    return _cast("_Node", _call("constant", locals(), 1))

@_takes_lists
def contrast(_input0: _Input, /, *, contrast: float | _Node | None = None, contrast_center: float | _Node | None = None, dtype: object | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Changes the contrast of every channel. Arguments can have a value for each frame. Results are computed in float32, then rounded and clamped. They match DALI to within 1e-5 of the largest value, or 1 level if that is more.

    contrast: Multiplies the distance from mid-grey. Default: 1.
    contrast_center: The mid-grey level. The default is half the input type's positive range, or 0.5 for floats.
    dtype: The output's element type, by default the input's. Values are not rescaled to its range.
    """
    return _cast("_Node", _call("contrast", locals(), 1))

@_takes_lists
def coord_flip(_input0: _Input, /, *, flip_x: int | _Node | None = None, flip_y: int | _Node | None = None, flip_z: int | _Node | None = None, center_x: float | _Node | None = None, center_y: float | _Node | None = None, center_z: float | _Node | None = None, layout: _Text | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Reflects points, such as polygon vertices, about a centre. It matches DALI to within 1e-6, absolute plus relative.

    flip_x: Flips x if it is not 0. Default: 1.
    flip_y: Flips y if it is not 0. Default: 0.
    flip_z: Flips z if it is not 0. Default: 0.
    center_x: The x that stays in place. Default: 0.5.
    center_y: The y that stays in place. Default: 0.5.
    center_z: The z that stays in place. Default: 0.5.
    layout: The order of a point's coordinates, such as `yx`; by default x, y and z.
    """
    return _cast("_Node", _call("coord_flip", locals(), 1))

@_takes_lists
def coord_transform(_input0: _Input, /, *, M: float | _ArrayLike | _Node | None = None, T: float | _ArrayLike | _Node | None = None, MT: float | _ArrayLike | _Node | None = None, dtype: object | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Computes `M * point + T` for each point or colour along the last axis. Points have up to 6 coordinates before and after. An argument whose layout starts with F has a value for each frame. Integers round half away from zero and are clamped. Floats match DALI to within 1e-3 for terms up to 1,000.

    M: The matrix, with a row for each output coordinate, or one factor for all coordinates. Default: [1].
    T: The translation: one number, or one for each row of `M`. Default: [0].
    MT: `M` with `T` as its last column, which is what `transforms.*` return.
    dtype: The output's element type. Default: "float32".
    """
    return _cast("_Node", _call("coord_transform", locals(), 1))

@_takes_lists
def copy(_input0: _Input, /, *, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Returns its input. Tensors are immutable, so bytes are copied only if the node names another `device`.
    """
    return _cast("_Node", _call("copy", locals(), 1))

@_takes_lists
@_formerly(output_dtype="dtype", image_type=None)
def crop(_input0: _Input, /, *, crop: float | _ArrayLike | _Node | None = None, crop_w: float | _Node | None = None, crop_h: float | _Node | None = None, crop_d: float | _Node | None = None, crop_pos_x: float | _Node | None = None, crop_pos_y: float | _Node | None = None, crop_pos_z: float | _Node | None = None, rounding: _Literal["round", "truncate"] | None = None, dtype: object | None = None, out_of_bounds_policy: _Literal["error", "pad", "trim_to_shape"] | None = None, fill_values: float | _ArrayLike | None = None, compat: _Literal["dali", "torchvision", "transformers", "opencv", "torch"] | None = None, image_type: object = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, output_dtype: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Crops a window from an image, a sequence or a volume. `dtype` converts as in `cast`, except that floats are truncated when they become uint8.

    crop: The window's `[height, width]` or `[depth, height, width]`. Sizes are truncated, and a size below 1 keeps the whole axis.
    crop_w: The window's width; give it with `crop_h`, in place of `crop`. Default: 0.
    crop_h: The window's height; give it with `crop_w`, in place of `crop`. Default: 0.
    crop_d: The window's depth in a volume, or its frames in a sequence of images. Default: 0.
    crop_pos_x: The window's position, from 0 at the left edge to 1 at the right. Default: 0.5.
    crop_pos_y: The window's position, from 0 at the top to 1 at the bottom. Default: 0.5.
    crop_pos_z: The window's position, from 0 at the front to 1 at the back. Default: 0.5.
    rounding: How the window's start, `position * (input size - window size)`, is rounded: half away from zero, or toward zero. If it is not set, `compat` decides. Default: "round".
    dtype: The output's element type, by default the input's.
    out_of_bounds_policy: What happens if the window is larger than the input: the sample fails, the input is padded, or the window shrinks. With `compat` set to `torchvision`, `transformers` or `torch`, the default is `pad`. Default: "error".
    fill_values: The padding: one value, or one for each output channel. For an integer type, it is truncated and clamped. Default: [0].
    compat: The library whose pixels and rounding to match. The default is the spec's `compat`. Default: "dali".
    """
    return _cast("_Node", _call("crop", locals(), 1))

@_takes_lists
def crop_boxes(_input0: _Input, _input1: _Input, /, *, size: int | _ArrayLike | _Node, relative: bool | int | None = None, interp_type: _Literal["nearest", "INTERP_NN", "nn", "linear", "INTERP_LINEAR", "cubic", "INTERP_CUBIC", "lanczos3", "INTERP_LANCZOS3", "triangular", "INTERP_TRIANGULAR", "gaussian", "INTERP_GAUSSIAN", "area", "INTERP_AREA", "box", "INTERP_BOX", "hamming", "INTERP_HAMMING"] | _Node | None = None, min_filter: _Literal["nearest", "INTERP_NN", "nn", "linear", "INTERP_LINEAR", "cubic", "INTERP_CUBIC", "lanczos3", "INTERP_LANCZOS3", "triangular", "INTERP_TRIANGULAR", "gaussian", "INTERP_GAUSSIAN", "area", "INTERP_AREA", "box", "INTERP_BOX", "hamming", "INTERP_HAMMING"] | _Node | None = None, mag_filter: _Literal["nearest", "INTERP_NN", "nn", "linear", "INTERP_LINEAR", "cubic", "INTERP_CUBIC", "lanczos3", "INTERP_LANCZOS3", "triangular", "INTERP_TRIANGULAR", "gaussian", "INTERP_GAUSSIAN", "area", "INTERP_AREA", "box", "INTERP_BOX", "hamming", "INTERP_HAMMING"] | _Node | None = None, antialias: bool | int | None = None, dtype: object | None = None, compat: _Literal["dali", "torchvision", "transformers", "opencv", "torch"] | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Crops N boxes from one image, resizes each to `size`, and stacks them along a new first axis, `F`. The second input holds up to 4096 boxes as `[N, 4]` (left, top, right, bottom), which are clipped to the image. A preceding decoder decodes only the rectangle around the boxes. If `compat` is not `dali`, corners round half to even, and each box is cropped before it is resized.

    size: The output's `[height, width]`, or one number for both.
    relative: The boxes are in fractions of the image, not pixels. Default: false.
    interp_type: The interpolation filter, for both downscaling and upscaling. Default: "linear".
    min_filter: The filter for downscaling. Default: "linear".
    mag_filter: The filter for upscaling, and for an axis that keeps its size. Default: "linear".
    antialias: Antialiases when downscaling. With `compat: opencv` it is off by default, and with `compat: torch` it must be on. Default: true.
    dtype: The output's element type, by default the input's.
    compat: The library whose pixels and rounding to match. The default is the spec's `compat`. Default: "dali".
    """
    return _cast("_Node", _call("crop_boxes", locals(), 1))

@_takes_lists
@_formerly(output_dtype="dtype", image_type=None)
def crop_mirror_normalize(_input0: _Input, /, *, crop: float | _ArrayLike | _Node | None = None, crop_w: float | _Node | None = None, crop_h: float | _Node | None = None, crop_d: float | _Node | None = None, crop_pos_x: float | _Node | None = None, crop_pos_y: float | _Node | None = None, crop_pos_z: float | _Node | None = None, rounding: _Literal["round", "truncate"] | None = None, mirror: int | _Node | None = None, mean: float | _ArrayLike | _Node | None = None, std: float | _ArrayLike | _Node | None = None, scale: float | None = None, shift: float | None = None, dtype: object | None = None, output_layout: _Text | None = None, pad_output: bool | int | None = None, out_of_bounds_policy: _Literal["error", "pad", "trim_to_shape"] | None = None, fill_values: float | _ArrayLike | None = None, compat: _Literal["dali", "torchvision", "transformers", "opencv", "torch"] | None = None, image_type: object = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, output_dtype: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Crops, flips, computes `scale * (x - mean) / std + shift` and transposes, all in one pass. It uses one float32 subtraction and one multiplication, and rounds the result as `cast` does.

    crop: The window's `[height, width]` or `[depth, height, width]`. Sizes are truncated, and a size below 1 keeps the whole axis.
    crop_w: The window's width; give it with `crop_h`, in place of `crop`. Default: 0.
    crop_h: The window's height; give it with `crop_w`, in place of `crop`. Default: 0.
    crop_d: The window's depth in a volume, or its frames in a sequence of images. Default: 0.
    crop_pos_x: The window's position, from 0 at the left edge to 1 at the right. Default: 0.5.
    crop_pos_y: The window's position, from 0 at the top to 1 at the bottom. Default: 0.5.
    crop_pos_z: The window's position, from 0 at the front to 1 at the back. Default: 0.5.
    rounding: How the window's start, `position * (input size - window size)`, is rounded: half away from zero, or toward zero. If it is not set, `compat` decides. Default: "round".
    mirror: Flips horizontally after cropping, if it is not 0. Default: 0.
    mean: What to subtract: one value, or one for each channel. Default: [0].
    std: What to divide by: one value, or one for each channel. Default: [1].
    scale: Multiplies the normalized value. Default: 1.
    shift: An offset that is added last. Default: 0.
    dtype: The output's element type. Default: "float32".
    output_layout: The order of the output's axes, or an empty string to keep the input's. The default is channels first: `CHW`, `FCHW`, `CDHW` or `FCDHW`.
    pad_output: Pads the number of channels to a power of two. The new channels hold `fill_values` under the `pad` policy, and otherwise 0. Default: false.
    out_of_bounds_policy: What happens if the window is larger than the input: the sample fails, the input is padded, or the window shrinks. With `compat` set to `torchvision`, `transformers` or `torch`, the default is `pad`. Default: "error".
    fill_values: The padding: one value, or one for each output channel. For an integer type, it is truncated and clamped. Default: [0].
    compat: The library whose pixels and rounding to match. The default is the spec's `compat`. Default: "dali".
    """
    return _cast("_Node", _call("crop_mirror_normalize", locals(), 1))

@_takes_lists
def element_extract(_input0: _Input, /, *, element_map: int | _ArrayLike, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Any:
    """Returns selected frames of a sequence as separate outputs, without the frame axis. The result equals DALI's.

    element_map: The index of the frame for each output, for up to 64 outputs.
    """
    return _call("element_extract", locals(), None)

@_takes_lists
def erase(_input0: _Input, /, *, anchor: float | _ArrayLike | _Node | None = None, shape: float | _ArrayLike | _Node | None = None, axes: int | _ArrayLike | None = None, axis_names: _Text | None = None, fill_value: float | _ArrayLike | _Node | None = None, centered_anchor: bool | int | None = None, normalized: bool | int | None = None, normalized_anchor: bool | int | None = None, normalized_shape: bool | int | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Fills up to 1,024 rectangular regions, which are clipped to the input. For integer types, `fill_value` is truncated and clamped, whereas DALI wraps around.

    anchor: The start of each region along each of `axes`, listed one region after another. The default is 0.
    shape: The size of each region, in the same order as `anchor`.
    axes: The axes that regions are given for, by default all except `C`. A region covers the other axes in full.
    axis_names: The same axes as letters of the layout. It overrides `axes`.
    fill_value: One value, or one for each channel. Default: [0].
    centered_anchor: Takes `anchor` as a region's centre. Default: false.
    normalized: Reads `anchor` and `shape` as fractions of the input's size. Default: false.
    normalized_anchor: Reads only `anchor` as fractions. Default: false.
    normalized_shape: Reads only `shape` as fractions. Default: false.
    """
    return _cast("_Node", _call("erase", locals(), 1))

@_takes_lists
def expand_dims(_input0: _Input, /, *, axes: int | _ArrayLike | _Node, new_axis_names: _Text | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Inserts axes of size 1, without copying.

    axes: Where the new axes are in the output.
    new_axis_names: A letter for each of `axes`. Without them the layout is lost.
    """
    return _cast("_Node", _call("expand_dims", locals(), 1))

@_takes_lists
def flip(_input0: _Input, /, *, horizontal: int | _Node | None = None, vertical: int | _Node | None = None, depthwise: int | _Node | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Flips an image, each frame of a sequence, or a volume. By default it flips horizontally.

    horizontal: Flips horizontally if it is not 0. Default: 1.
    vertical: Flips vertically if it is not 0. Default: 0.
    depthwise: Flips a volume front to back if it is not 0. Default: 0.
    """
    return _cast("_Node", _call("flip", locals(), 1))

@_takes_lists
def full(_input0: _Input, /, *, shape: int | _ArrayLike | _Node | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Broadcasts the input to `shape`, as NumPy does. The result equals DALI's.

    shape: The output's shape. Without it, the output is a scalar.
    """
    return _cast("_Node", _call("full", locals(), 1))

@_takes_lists
def full_like(_input0: _Input, _input1: _Input, /, *, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Broadcasts the second input to the shape of the first, and converts it to that type as `cast` does.
    """
    return _cast("_Node", _call("full_like", locals(), 1))

@_takes_lists
def gaussian_blur(_input0: _Input, /, *, sigma: float | _ArrayLike | _Node | None = None, window_size: int | _ArrayLike | _Node | None = None, dtype: object | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Applies a Gaussian blur along every axis except `F` and `C`, and reflects the input at its edges. `sigma` and `window_size` can have a value for each frame. It computes in float32 and rounds once, and matches DALI to within 1e-5 of the largest value, or 1 level if that is more.

    sigma: The standard deviation: one number, or one for each axis, outermost first. 0 means `0.3 * (radius - 1) + 0.8`. Default: [0].
    window_size: The kernel size, which must be odd: one number, or one for each axis. 0 means `2 * ceil(3 * sigma) + 1`. Default: [0].
    dtype: The output's element type, by default the input's.
    """
    return _cast("_Node", _call("gaussian_blur", locals(), 1))

@_takes_lists
def get_property(_input0: _Input, /, *, key: _Text, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Returns a property of the input as text in a uint8 tensor, without reading the input's data.

    key: The property: `layout`, or `source_info` for the sample's [key](datasets.md#streams) from the first reader. A sample that is sent in a request has an empty key.
    """
    return _cast("_Node", _call("get_property", locals(), 1))

@_takes_lists
def grid_mask(_input0: _Input, /, *, tile: int | _Node | None = None, ratio: float | _Node | None = None, angle: float | _Node | None = None, shift_x: float | _Node | None = None, shift_y: float | _Node | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Sets a grid of squares in an image or sequence to 0, as in GridMask. The result equals DALI's, except on the edges of squares, where DALI's positions accumulate rounding errors.

    tile: The distance between the starts of squares, in pixels. Default: 100.
    ratio: The side of a square, as a fraction of `tile`. Default: 0.5.
    angle: Rotates the grid about the top left corner, in radians. Default: 0.
    shift_x: Shifts the rotated grid along its rows, in pixels. Default: 0.
    shift_y: Shifts the rotated grid along its columns, in pixels. Default: 0.
    """
    return _cast("_Node", _call("grid_mask", locals(), 1))

@_takes_lists
def hsv(_input0: _Input, /, *, hue: float | _Node | None = None, saturation: float | _Node | None = None, value: float | _Node | None = None, dtype: object | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Changes the hue, saturation and value of RGB, as a linear map through YIQ. Arguments can have a value for each frame. Results are computed in float32, then rounded and clamped. They match DALI to within 1e-5 of the largest value, or 1 level if that is more.

    hue: The hue rotation in degrees. Default: 0.
    saturation: Multiplies the saturation: 0 gives grey. Default: 1.
    value: Multiplies every channel. Default: 1.
    dtype: The output's element type. Values are not rescaled to its range. Default: "uint8".
    """
    return _cast("_Node", _call("hsv", locals(), 1))

@_takes_lists
def hue(_input0: _Input, /, *, hue: float | _Node | None = None, dtype: object | None = None, image_type: object = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Rotates the hue of an RGB image, as `hsv` does. Arguments can have a value for each frame. Results are computed in float32, then rounded and clamped. They match DALI to within 1e-5 of the largest value, or 1 level if that is more.

    hue: The hue rotation in degrees. Default: 0.
    dtype: The output's element type, by default the input's. Values are not rescaled to its range.
    """
    return _cast("_Node", _call("hue", locals(), 1))

@_takes_lists
def jitter(_input0: _Input, /, *, nDegree: int | None = None, interp_type: _Literal["nearest", "INTERP_NN", "nn", "linear", "INTERP_LINEAR"] | None = None, fill_value: float | None = None, mask: int | _Node | None = None, seed: int | None = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Replaces each pixel of an image or sequence with a random neighbour inside the image. Offsets are whole pixels, so `interp_type` and `fill_value` have no effect. DALI has it only on the GPU, so its distribution is tested against NumPy.

    nDegree: The number of possible offsets along each axis, starting at `-(nDegree // 2)`. Default: 2.
    interp_type: The interpolation method. Default: "nearest".
    fill_value: The value of pixels outside the input. Default: 0.
    mask: If it is 0, the sample is left unchanged. Default: 1.
    seed: Takes the place of the pipeline's seed and the node's id, unless it is negative.
    """
    return _cast("_Node", _call("jitter", locals(), 1))

@_takes_lists
def jpeg_compression_distortion(_input0: _Input, /, *, quality: int | _Node | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Adds JPEG artifacts to uint8 RGB images or sequences, as if they were saved with 4:2:0 subsampling and decoded again. The result equals libjpeg-turbo's, and therefore that of DALI's CPU operator.

    quality: The JPEG quality, from 1 (worst) to 100. Other values are clamped. Default: 50.
    """
    return _cast("_Node", _call("jpeg_compression_distortion", locals(), 1))

@_takes_lists
def laplacian(_input0: _Input, /, *, window_size: int | _ArrayLike | _Node | None = None, smoothing_size: int | _ArrayLike | _Node | None = None, scale: float | _ArrayLike | _Node | None = None, normalized_kernel: bool | int | None = None, dtype: object | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Sums the second derivatives along every axis except `F` and `C`, using Sobel kernels and reflecting the input at its edges. The sizes and `scale` can have a value for each frame. Results are computed in float32, then rounded and clamped. It matches DALI to within 1e-4 of the largest value, or 1 level if that is more.

    window_size: The size of the derivative kernel, which must be odd: one number, or one for each axis, outermost first. Default: [3].
    smoothing_size: The odd size of the kernel that smooths each axis for the derivatives along the other axes. The default is the derivative's `window_size`, and 1 turns smoothing off.
    scale: A factor for the derivative along each axis, or one for all. Default: [1].
    normalized_kernel: Divides each derivative by the gain of its kernels, in place of `scale`. Default: false.
    dtype: The output's element type, by default the input's.
    """
    return _cast("_Node", _call("laplacian", locals(), 1))

@_takes_lists
def letterbox(_input0: _Input, /, *, size: int | _ArrayLike | _Node, fill_values: float | _ArrayLike | None = None, align_x: float | _Node | None = None, align_y: float | _Node | None = None, upscale: bool | int | None = None, interp_type: _Literal["nearest", "INTERP_NN", "nn", "linear", "INTERP_LINEAR", "cubic", "INTERP_CUBIC", "lanczos3", "INTERP_LANCZOS3", "triangular", "INTERP_TRIANGULAR", "gaussian", "INTERP_GAUSSIAN", "area", "INTERP_AREA", "box", "INTERP_BOX", "hamming", "INTERP_HAMMING"] | _Node | None = None, min_filter: _Literal["nearest", "INTERP_NN", "nn", "linear", "INTERP_LINEAR", "cubic", "INTERP_CUBIC", "lanczos3", "INTERP_LANCZOS3", "triangular", "INTERP_TRIANGULAR", "gaussian", "INTERP_GAUSSIAN", "area", "INTERP_AREA", "box", "INTERP_BOX", "hamming", "INTERP_HAMMING"] | _Node | None = None, mag_filter: _Literal["nearest", "INTERP_NN", "nn", "linear", "INTERP_LINEAR", "cubic", "INTERP_CUBIC", "lanczos3", "INTERP_LANCZOS3", "triangular", "INTERP_TRIANGULAR", "gaussian", "INTERP_GAUSSIAN", "area", "INTERP_AREA", "box", "INTERP_BOX", "hamming", "INTERP_HAMMING"] | _Node | None = None, antialias: bool | int | None = None, dtype: object | None = None, compat: _Literal["dali", "torchvision", "transformers", "opencv", "torch"] | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> tuple[_Node, _Node, _Node]:
    """Resizes an image to fit inside `size` at its own aspect ratio, and pads the rest. Sizes round half to even, and the left and top margins round down. The second output is the scale and the third is the offset, each as float32 `[x, y]`. A point `p` in the result maps back to `(p - offset) / scale` in the input.

    size: The output's `[height, width]`, or one number for both.
    fill_values: The padding: one value, or one for each channel. Default: [114].
    align_x: The image's position, from 0 at the left edge to 1 at the right. Default: 0.5.
    align_y: The image's position, from 0 at the top to 1 at the bottom. Default: 0.5.
    upscale: Enlarges an image that is smaller than `size`. Default: true.
    interp_type: The interpolation filter, for both downscaling and upscaling. Default: "linear".
    min_filter: The filter for downscaling. Default: "linear".
    mag_filter: The filter for upscaling, and for an axis that keeps its size. Default: "linear".
    antialias: Antialiases when downscaling. With `compat: opencv` it is off by default, and with `compat: torch` it must be on. Default: true.
    dtype: The output's element type, by default the input's.
    compat: The library whose pixels and rounding to match. The default is the spec's `compat`. Default: "dali".
    """
    return _cast("tuple[_Node, _Node, _Node]", _call("letterbox", locals(), 3))

@_takes_lists
@_formerly(output_dtype="dtype")
def lookup_table(_input0: _Input, /, *, keys: int | _ArrayLike | None = None, values: float | _ArrayLike | None = None, default_value: float | None = None, dtype: object | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Maps each integer through a lookup table. Table values are rounded to float32, and then converted to `dtype` as in `cast`.

    keys: The input values to map. If a key repeats, its last value is used.
    values: The output for each of `keys`.
    default_value: The output for any other input. Default: 0.
    dtype: The output's element type. Default: "float32".
    """
    return _cast("_Node", _call("lookup_table", locals(), 1))

@_takes_lists
def mel_filter_bank(_input0: _Input, /, *, nfilter: int | None = None, sample_rate: float | None = None, freq_low: float | None = None, freq_high: float | None = None, normalize: bool | int | None = None, mel_formula: _Literal["slaney", "htk"] | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Converts a float32 spectrogram to a mel spectrogram, with triangular filters. The frequency axis is `f`, or the second to last if there is no layout. It matches DALI to within 1e-4 of the largest value.

    nfilter: The number of filters. Default: 128.
    sample_rate: The signal's sampling rate, in hertz. Default: 44100.
    freq_low: The lowest frequency, in hertz. Default: 0.
    freq_high: The highest frequency, in hertz. 0 means half of `sample_rate`. Default: 0.
    normalize: Gives each filter an area of 1, not a peak of 1. Default: true.
    mel_formula: The mel scale. `slaney` is linear below 1 kHz, as in librosa, and `htk` is logarithmic throughout. Default: "slaney".
    """
    return _cast("_Node", _call("mel_filter_bank", locals(), 1))

@_takes_lists
def mfcc(_input0: _Input, /, *, n_mfcc: int | None = None, dct_type: int | None = None, normalize: bool | int | None = None, axis: int | None = None, lifter: float | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Computes MFCCs from a float32 mel spectrogram, with a discrete cosine transform (DCT) along one axis. It matches DALI to within 1e-5 of the largest value.

    n_mfcc: The number of coefficients to keep, up to the number of mel bands. Default: 20.
    dct_type: The type of the cosine transform. Default: 2.
    normalize: Makes the DCT orthonormal. It applies to types 2 to 4. Default: false.
    axis: The axis of the bands, with -1 as the last. Default: 0.
    lifter: Unless it is 0, coefficient i is multiplied by `1 + lifter / 2 * sin(pi * (i + 1) / lifter)`. Default: 0.
    """
    return _cast("_Node", _call("mfcc", locals(), 1))

@_takes_lists
def multi_paste(_input0: _Input, /, *_more: _Input, output_size: int | _ArrayLike | _Node | None = None, in_anchors: int | _ArrayLike | _Node | None = None, in_anchors_rel: float | _ArrayLike | _Node | None = None, out_anchors: int | _ArrayLike | _Node | None = None, out_anchors_rel: float | _ArrayLike | _Node | None = None, shapes: int | _ArrayLike | _Node | None = None, shapes_rel: float | _ArrayLike | _Node | None = None, in_ids: int | _ArrayLike | _Node | None = None, dtype: object | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Pastes a region of each input, in order, onto a canvas of zeros. With `in_ids`, the regions come from other samples of the batch, as in `permute_batch`. For sequences, anchors and shapes can have a value for each frame. Only the pasted regions are computed. The result equals DALI's.

    output_size: The canvas's height and width. The default is the size of the sources, which must then be equal.
    in_anchors: The row and column at which each region begins in its source; by default 0.
    in_anchors_rel: `in_anchors` as fractions of the source.
    out_anchors: The row and column at which each region begins on the canvas; by default 0.
    out_anchors_rel: `out_anchors` as fractions of the canvas.
    shapes: The height and width of each region; by default as much as fits.
    shapes_rel: `shapes` as fractions of the source, rounded up.
    in_ids: The indexes in the batch of the samples to paste from. The operator must then have one input.
    dtype: The output's element type. Values are converted as in `cast`.
    """
    return _cast("_Node", _call("multi_paste", locals(), 1))

@_takes_lists
def nonsilent_region(_input0: _Input, /, *, cutoff_db: float | _Node | None = None, reference_power: float | _Node | None = None, window_length: int | None = None, reset_interval: int | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> tuple[_Node, _Node]:
    """Finds the region between a signal's leading and trailing silence, and returns its int32 start and length for `slice`. Both are 0 for a silent signal. Power is summed in float64, so the ends can differ from DALI's by 2 samples if the power crosses the cutoff slowly.

    cutoff_db: A window is silent if its power, in decibels relative to `reference_power`, is below this. Default: -60.
    reference_power: The power that counts as 0 dB. 0 means the power of the loudest window. Default: 0.
    window_length: The length of the sliding window, in samples. Default: 2048.
    reset_interval: A value from `window_length` to 65,536 reproduces DALI's CPU operator, which keeps a running float32 sum and resets it after this many samples. Rounding errors can then keep up to that much silence after a loud passage. Imported DALI pipelines use 8,192. Default: -1.
    """
    return _cast("tuple[_Node, _Node]", _call("nonsilent_region", locals(), 2))

@_takes_lists
def normalize(_input0: _Input, /, *, axes: int | _ArrayLike | None = None, axis_names: _Text | None = None, mean: float | _Node | None = None, stddev: float | _Node | None = None, scale: float | None = None, shift: float | None = None, epsilon: float | None = None, ddof: int | None = None, dtype: object | None = None, batch: bool | int | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Computes `scale * (input - mean) / stddev + shift` in float32. If the standard deviation is 0, the result is `shift`. Statistics are summed in float64, in the same order on the CPU and the GPU. It matches DALI to within `1e-4 * scale`, or 1 level for integers.

    axes: The axes to compute statistics over, with -1 as the last. The default is the axes where a `mean` or `stddev` tensor has size 1, or else all axes.
    axis_names: The same axes as letters of the layout, such as `HW`.
    mean: The mean to subtract: a number, or a node whose shape is the input's with size 1 along `axes`. By default it is computed from the sample.
    stddev: The standard deviation, in the same forms as `mean`.
    scale: The output's standard deviation. Default: 1.
    shift: The output's mean. Default: 0.
    epsilon: A constant that is added to the variance. Default: 0.
    ddof: The delta degrees of freedom: the variance is divided by `N - ddof`. Default: 0.
    dtype: The output's element type. Values are converted as in `cast`. Default: "float32".
    batch: Computes statistics over the whole batch. The samples must have equal sizes outside `axes`, and `mean` and `stddev`, if given, must be constants. Default: false.
    """
    return _cast("_Node", _call("normalize", locals(), 1))

@_takes_lists
def one_hot(_input0: _Input, /, *, num_classes: int | None = None, axis: int | None = None, axis_name: _Text | None = None, dtype: object | None = None, on_value: float | None = None, off_value: float | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """One-hot encodes labels along a new axis. A label that is out of range gives only `off_value`. Fractional labels are truncated, and so are `on_value` and `off_value` for an integer `dtype`.

    num_classes: The number of classes, which is the size of the new axis. Default: 0.
    axis: The position of the new axis, with -1 as the last. If it is not set and every sample has one element, the samples are treated as scalars. Default: -1.
    axis_name: The new axis's letter. Without one the layout is lost.
    dtype: The output's element type. Default: "float32".
    on_value: The value at a label's class. Default: 1.
    off_value: The value at every other class. Default: 0.
    """
    return _cast("_Node", _call("one_hot", locals(), 1))

def ones(*, shape: int | _ArrayLike | _Node | None = None, dtype: object | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Returns a tensor of ones.

    shape: The output's shape. Without it, the output is a scalar.
    dtype: The output's element type. Default: "int32".
    """
    return _cast("_Node", _call("ones", locals(), 1))

@_takes_lists
def ones_like(_input0: _Input, /, *, dtype: object | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Returns ones in the input's shape, with no layout. It does not read the input's data.

    dtype: The output's element type, by default the input's.
    """
    return _cast("_Node", _call("ones_like", locals(), 1))

@_takes_lists
def pad(_input0: _Input, /, *, axes: int | _ArrayLike | _Node | None = None, axis_names: _Text | None = None, shape: int | _ArrayLike | _Node | None = None, align: int | _ArrayLike | _Node | None = None, fill_value: float | _Node | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Pads the end of each axis to `shape`, or to the largest size in the request's batch, and then to a multiple of `align`. It never crops.

    axes: The axes to pad, with -1 as the last. Without this or `axis_names`, all of them.
    axis_names: The axes to pad, by the layout's letters, such as `HW`.
    shape: The minimum size: one for all padded axes, or one for each. If it is unset or below 1, the largest size in the batch is used.
    align: Rounds sizes up to a multiple of this: one number for all padded axes, or one for each.
    fill_value: The padding value. For an integer type, it is truncated and clamped. Default: 0.
    """
    return _cast("_Node", _call("pad", locals(), 1))

@_takes_lists
def paste(_input0: _Input, /, *, ratio: float | _Node, min_canvas_size: float | _Node | None = None, paste_x: float | _Node | None = None, paste_y: float | _Node | None = None, fill_value: int | _ArrayLike, n_channels: int | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Pastes an image onto a larger canvas. The canvas size and the image's position are rounded down. Unlike DALI's operator, it takes any element type and also runs on the CPU.

    ratio: The canvas's height and width, as multiples of the image's.
    min_canvas_size: The canvas's minimum height and width. Default: 0.
    paste_x: The image's position, from 0 at the left edge to 1 at the right. Default: 0.5.
    paste_y: The image's position, from 0 at the top to 1 at the bottom. Default: 0.5.
    fill_value: The canvas's colour: one value, or one for each channel. It is clamped to the type's range.
    n_channels: If it is set, a `fill_value` with several values must have this many.
    """
    return _cast("_Node", _call("paste", locals(), 1))

@_takes_lists
def patchify(_input0: _Input, /, *, patch_size: int, temporal_patch_size: int | None = None, merge_size: int | None = None, patch_layout: _Literal["cfhw", "fchw", "fhwc"] | None = None, max_patches: int | None = None, scale: float | None = None, mean: float | _ArrayLike | None = None, std: float | _ArrayLike | None = None, dtype: object | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> tuple[_Node, _Node, _Node, _Node]:
    """Splits a uint8 image (HWC) or video (FHWC) into patches, one in each row, and normalizes them in the same pass. `scale` is applied in float64, and `mean` and `std` in float32. The other outputs are the grid's size as int64 `[frames, rows, columns]`, an int32 mask that is 0 for padding, and each patch's position as int64 `[column, row]`, which is -1 for padding.

    patch_size: A patch's height and width.
    temporal_patch_size: The number of frames in a patch. An image, or a video's last frame, is repeated to fill the patch. Default: 1.
    merge_size: Orders the patches so that each block of `merge_size` × `merge_size` is contiguous. Default: 1.
    patch_layout: The order of a patch's channels, frames, rows and columns. Default: "cfhw".
    max_patches: Pads with zeros to this many patches. A sample with more fails.
    scale: What each value is multiplied by. Default: 1.
    mean: What to subtract after `scale`: one value, or one for each channel. Default: [0].
    std: What to divide by after `mean`: one value, or one for each channel. Default: [1].
    dtype: The patches' element type. Default: "float32".
    """
    return _cast("tuple[_Node, _Node, _Node, _Node]", _call("patchify", locals(), 4))

@_takes_lists
@_formerly(type="dtype")
def peek_image_shape(_input0: _Input, /, *, dtype: object | None = None, adjust_orientation: bool | int | None = None, compat: _Literal["dali", "torchvision", "transformers", "opencv", "torch"] | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, image_type: object = None, type: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Reads an image's `[height, width, channels]` from its header. This is the shape that `decoders.image` returns with `any_data`. Unlike in DALI, it is the shape of the upright image, transparency counts as a channel, and CMYK counts as three.

    dtype: The output's element type. Sizes beyond its range saturate. Default: "int64".
    adjust_orientation: Rotates the image upright, following its EXIF or XMP orientation. It is on by default. With `compat: torchvision` it is on by default only for TIFF, as in torchvision.
    compat: The library whose pixels and rounding to match. The default is the spec's `compat`. Default: "dali".
    """
    return _cast("_Node", _call("peek_image_shape", locals(), 1))

@_takes_lists
def peek_video_shape(_input0: _Input, /, *, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> tuple[_Node, _Node]:
    """Returns the `[frames, height, width, 3]` that `decoders.video` would give for the whole video, by reading its packets. The second output is the average frame rate.
    """
    return _cast("tuple[_Node, _Node]", _call("peek_video_shape", locals(), 2))

@_takes_lists
def per_frame(_input0: _Input, /, *, replace: bool | int | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Marks the input's first axis as frames, without copying. An argument that takes the result has [a value for each frame](video.md#arguments-for-each-frame).

    replace: Replaces the first letter of a layout that does not start with F. Default: false.
    """
    return _cast("_Node", _call("per_frame", locals(), 1))

@_takes_lists
def permute_batch(_input0: _Input, /, *, indices: int | _ArrayLike | _Node, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Reorders the samples of a batch, without copying them. The input is computed once for the whole batch, even inside a conditional. If the requested sample has failed, a sample keeps its own input.

    indices: The index of the sample to take: one list for the whole batch, or one number for each sample.
    """
    return _cast("_Node", _call("permute_batch", locals(), 1))

@_takes_lists
def power_spectrum(_input0: _Input, /, *, nfft: int | None = None, axis: int | None = None, power: int | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Computes the power or magnitude spectrum of a float32 signal along one axis, which is zero-padded to `nfft`. It matches DALI to within 1e-5 of the largest value.

    nfft: The FFT size, by default the length of the axis. The output has `nfft / 2 + 1` bins.
    axis: The axis to transform, with -1 as the last. Default: -1.
    power: The exponent: 1 for magnitude, and 2 for power. Default: 2.
    """
    return _cast("_Node", _call("power_spectrum", locals(), 1))

@_takes_lists
def preemphasis_filter(_input0: _Input, /, *, preemph_coeff: float | _Node | None = None, border: _Literal["zero", "clamp", "reflect"] | None = None, dtype: object | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Applies pre-emphasis to mono audio: `y[t] = x[t] - preemph_coeff * x[t - 1]`, in float32. It rejects several channels, which DALI would mix into each other. It matches DALI to within 1e-6 of the largest value, or 1 level if that is more.

    preemph_coeff: The fraction of the previous sample to subtract. Default: 0.97.
    border: The value of `x[-1]`: 0 for `zero`, `x[0]` for `clamp`, and `x[1]` for `reflect`. Default: "clamp".
    dtype: The output's element type. Values are not rescaled to its range. Default: "float32".
    """
    return _cast("_Node", _call("preemphasis_filter", locals(), 1))

@_takes_lists
def random_bbox_crop(_input0: _Input, _input1: _Input | None = None, /, *, thresholds: float | _ArrayLike | None = None, threshold_type: _Literal["iou", "overlap"] | None = None, all_boxes_above_threshold: bool | int | None = None, allow_no_crop: bool | int | None = None, scaling: float | _ArrayLike | None = None, aspect_ratio: float | _ArrayLike | None = None, num_attempts: int | None = None, total_num_attempts: int | None = None, crop_shape: int | _ArrayLike | _Node | None = None, input_shape: int | _ArrayLike | _Node | None = None, shape_layout: _Text | None = None, bbox_layout: _Text | None = None, ltrb: bool | int | None = None, bbox_prune_threshold: float | None = None, output_bbox_indices: bool | int | None = None, seed: int | None = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Any:
    """Draws a random crop window that keeps at least one bounding box, with DALI's distribution. The inputs are boxes with coordinates from 0 to 1 and, optionally, their labels. The first two outputs are the window's anchor and shape for `slice`, with x first. They are fractions of the image, or pixels if `crop_shape` is set. The next outputs are the remaining boxes, clipped and relative to the window, and their labels.

    thresholds: Minimum overlaps between the window and the boxes. Each round of attempts picks one at random. Default: [0].
    threshold_type: How overlap is measured. `overlap` is the fraction of a box that is inside the window. Default: "iou".
    all_boxes_above_threshold: Every box must reach the threshold. If false, one box is enough. Default: true.
    allow_no_crop: Makes keeping the whole image as likely as each threshold. It is off with `crop_shape`, and cannot be turned on. Default: true.
    scaling: The range of each side of the window, as a fraction of the image's. Default: [1,1].
    aspect_ratio: The range of the window's width divided by its height. Both are fractions of the image, or pixels if `input_shape` is set. A volume can have three ranges, for x/y, x/z and y/z. Default: [1,1].
    num_attempts: The number of windows to try before another threshold is picked. Default: 1.
    total_num_attempts: The number of windows to try in all, after which the best one is used. -1 means 10,000, whereas DALI keeps trying. Default: -1.
    crop_shape: The window's size in pixels, in place of `scaling` and `aspect_ratio`.
    input_shape: The image's size in pixels, which `crop_shape` needs.
    shape_layout: The axes of both shapes, such as `HW`; by default `WH` or `WHD`.
    bbox_layout: The box format: `xyXY` for corners, which is the default, or `xyWH`. The letters can be in any order, and include z, Z or D for volumes.
    ltrb: False is an older way to write `bbox_layout: xyWH`. Default: true.
    bbox_prune_threshold: Keeps a box if at least this fraction of it is in the window. By default, a box is kept if its centre is in the window.
    output_bbox_indices: Adds a last output with the indexes of the remaining boxes. Default: false.
    seed: Takes the place of the pipeline's seed and the node's id, unless it is negative.
    """
    return _call("random_bbox_crop", locals(), 3 + (_input1 is not None) + bool(output_bbox_indices))

@_takes_lists
def random_crop_generator(_input0: _Input, /, *, random_area: float | _ArrayLike | None = None, random_aspect_ratio: float | _ArrayLike | None = None, num_attempts: int | None = None, seed: int | None = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> tuple[_Node, _Node]:
    """Draws a window as `random_resized_crop` does, from an image's shape, so that an image and its mask can share one crop. The outputs are the window's int32 start and shape, with rows first.

    random_area: The range of the window's area, as fractions of the image's. Default: [0.08,1].
    random_aspect_ratio: The range of the window's width divided by its height, which is sampled log-uniformly. Default: [0.75,1.3333333333333333].
    num_attempts: The number of windows to try before taking the largest one that the ranges allow. Default: 10.
    seed: Takes the place of the pipeline's seed and the node's id, unless it is negative.
    """
    return _cast("tuple[_Node, _Node]", _call("random_crop_generator", locals(), 2))

@_takes_lists
def random_resized_crop(_input0: _Input, /, *, size: int | _ArrayLike, random_area: float | _ArrayLike | None = None, random_aspect_ratio: float | _ArrayLike | None = None, num_attempts: int | None = None, seed: int | None = None, interp_type: _Literal["nearest", "INTERP_NN", "nn", "linear", "INTERP_LINEAR", "cubic", "INTERP_CUBIC", "lanczos3", "INTERP_LANCZOS3", "triangular", "INTERP_TRIANGULAR", "gaussian", "INTERP_GAUSSIAN", "area", "INTERP_AREA", "box", "INTERP_BOX", "hamming", "INTERP_HAMMING"] | _Node | None = None, min_filter: _Literal["nearest", "INTERP_NN", "nn", "linear", "INTERP_LINEAR", "cubic", "INTERP_CUBIC", "lanczos3", "INTERP_LANCZOS3", "triangular", "INTERP_TRIANGULAR", "gaussian", "INTERP_GAUSSIAN", "area", "INTERP_AREA", "box", "INTERP_BOX", "hamming", "INTERP_HAMMING"] | _Node | None = None, mag_filter: _Literal["nearest", "INTERP_NN", "nn", "linear", "INTERP_LINEAR", "cubic", "INTERP_CUBIC", "lanczos3", "INTERP_LANCZOS3", "triangular", "INTERP_TRIANGULAR", "gaussian", "INTERP_GAUSSIAN", "area", "INTERP_AREA", "box", "INTERP_BOX", "hamming", "INTERP_HAMMING"] | _Node | None = None, antialias: bool | int | None = None, dtype: object | None = None, compat: _Literal["dali", "torchvision", "transformers", "opencv", "torch"] | None = None, minibatch_size: object = None, temp_buffer_hint: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Crops a window of random area, aspect ratio and position, and resizes it to `size`. Windows have DALI's distribution. If `compat` is not `dali`, the window is cropped before it is resized, so the filter reads no pixels outside it.

    size: The output's `[height, width]`, or one number for both.
    random_area: The range of the window's area, as fractions of the image's. Default: [0.08,1].
    random_aspect_ratio: The range of the window's width divided by its height, which is sampled log-uniformly. Default: [0.75,1.3333333333333333].
    num_attempts: The number of windows to try before taking the largest one that the ranges allow. Default: 10.
    seed: Takes the place of the pipeline's seed and the node's id, unless it is negative.
    interp_type: The interpolation filter, for both downscaling and upscaling. Default: "linear".
    min_filter: The filter for downscaling. Default: "linear".
    mag_filter: The filter for upscaling, and for an axis that keeps its size. Default: "linear".
    antialias: Antialiases when downscaling. With `compat: opencv` it is off by default, and with `compat: torch` it must be on. Default: true.
    dtype: The output's element type, by default the input's.
    compat: The library whose pixels and rounding to match. The default is the spec's `compat`. Default: "dali".
    """
    return _cast("_Node", _call("random_resized_crop", locals(), 1))

@_takes_lists
def reinterpret(_input0: _Input, _input1: _Input | None = None, /, *, shape: int | _ArrayLike | _Node | None = None, rel_shape: float | _ArrayLike | _Node | None = None, src_dims: int | _ArrayLike | _Node | None = None, layout: _Text | None = None, dtype: object | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Reinterprets the input's bytes as another type, shape or layout, without converting them.

    shape: The new shape. One size can be negative, and is then inferred. The shape can also be the second input.
    rel_shape: The new shape as multiples of the input's sizes, rounded half up. One can be negative, and is then inferred.
    src_dims: For each output axis, the input axis whose size it takes, or -1 for size 1. `rel_shape` multiplies these sizes.
    layout: The new layout, or an empty string for none. By default, the layout is kept if the number of axes is unchanged.
    dtype: The type to read the bytes as. With no new shape, the last axis grows or shrinks to suit.
    """
    return _cast("_Node", _call("reinterpret", locals(), 1))

@_takes_lists
def reshape(_input0: _Input, _input1: _Input | None = None, /, *, shape: int | _ArrayLike | _Node | None = None, rel_shape: float | _ArrayLike | _Node | None = None, src_dims: int | _ArrayLike | _Node | None = None, layout: _Text | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Changes the input's shape or layout, without copying or reordering its elements.

    shape: The new shape. One size can be negative, and is then inferred. The shape can also be the second input.
    rel_shape: The new shape as multiples of the input's sizes, rounded half up. One can be negative, and is then inferred.
    src_dims: For each output axis, the input axis whose size it takes, or -1 for size 1. `rel_shape` multiplies these sizes.
    layout: The new layout, or an empty string for none. By default, the layout is kept if the number of axes is unchanged.
    """
    return _cast("_Node", _call("reshape", locals(), 1))

@_takes_lists
@_formerly(image_type=None)
def resize(_input0: _Input, /, *, size: float | _ArrayLike | _Node | None = None, resize_x: float | _Node | None = None, resize_y: float | _Node | None = None, resize_z: float | _Node | None = None, resize_shorter: float | _Node | None = None, resize_longer: float | _Node | None = None, mode: _Literal["default", "stretch", "not_larger", "not_smaller"] | None = None, max_size: float | _ArrayLike | None = None, roi_start: float | _ArrayLike | _Node | None = None, roi_end: float | _ArrayLike | _Node | None = None, roi_relative: bool | int | None = None, subpixel_scale: bool | int | None = None, min_pixels: int | None = None, max_pixels: int | _Node | None = None, size_multiple: int | None = None, size_rule: _Literal["transformers", "sam", "janus", "idefics3", "pixtral", "dpt", "vilt", "yolos", "qwen2_vl", "qwen3_vl", "siglip2", "gemma4"] | None = None, size_rounding: _Literal["nearest", "up", "down"] | None = None, min_size: int | None = None, frame_multiple: int | None = None, interp_type: _Literal["nearest", "INTERP_NN", "nn", "linear", "INTERP_LINEAR", "cubic", "INTERP_CUBIC", "lanczos3", "INTERP_LANCZOS3", "triangular", "INTERP_TRIANGULAR", "gaussian", "INTERP_GAUSSIAN", "area", "INTERP_AREA", "box", "INTERP_BOX", "hamming", "INTERP_HAMMING"] | _Node | None = None, min_filter: _Literal["nearest", "INTERP_NN", "nn", "linear", "INTERP_LINEAR", "cubic", "INTERP_CUBIC", "lanczos3", "INTERP_LANCZOS3", "triangular", "INTERP_TRIANGULAR", "gaussian", "INTERP_GAUSSIAN", "area", "INTERP_AREA", "box", "INTERP_BOX", "hamming", "INTERP_HAMMING"] | _Node | None = None, mag_filter: _Literal["nearest", "INTERP_NN", "nn", "linear", "INTERP_LINEAR", "cubic", "INTERP_CUBIC", "lanczos3", "INTERP_LANCZOS3", "triangular", "INTERP_TRIANGULAR", "gaussian", "INTERP_GAUSSIAN", "area", "INTERP_AREA", "box", "INTERP_BOX", "hamming", "INTERP_HAMMING"] | _Node | None = None, antialias: bool | int | None = None, dtype: object | None = None, compat: _Literal["dali", "torchvision", "transformers", "opencv", "torch"] | None = None, image_type: object = None, minibatch_size: object = None, temp_buffer_hint: object = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, save_attrs: bool | int | None = None, name: str | None = None, device: str | None = None) -> _Node:
    """Resizes images, sequences and volumes. Sizes round to nearest, and edge pixels are repeated at the border. uint8 images are filtered in fixed point, within 1 level of the exact result. Other inputs are filtered in float32 and rounded once. `nearest` copies values of any type exactly. With `compat`, sizes and pixels [match that library's](images.md#matching-another-librarys-pixels).

    size: The output size: a number for each spatial axis, such as `[height, width]`, or one for all. With 0, `mode` chooses the size. A negative size flips the axis.
    resize_x: The width, as in `size`.
    resize_y: The height, as in `size`.
    resize_z: A volume's depth, as in `size`.
    resize_shorter: Resizes the shorter side to this length, and keeps the aspect ratio.
    resize_longer: Resizes the longer side to this length, and keeps the aspect ratio.
    mode: `default` scales an axis without a size in proportion to the others, and `stretch` leaves it unchanged. `not_larger` fits the image inside the size and `not_smaller` covers the size, and both keep the aspect ratio. Default: "default".
    max_size: The maximum size of each spatial axis, or one maximum for all. 0 means no limit.
    roi_start: One corner of the region of interest, in the same axis order as `size`.
    roi_end: The opposite corner of the region. An axis is flipped if its end is before its start.
    roi_relative: `roi_start` and `roi_end` are fractions of the input instead of pixels. Default: false.
    subpixel_scale: If the size is fractional, adjusts the region of interest so that the scale stays exact. Default: true.
    min_pixels: Upscales a smaller image to at least this many pixels. Use it in place of a size.
    max_pixels: Downscales a larger image to at most this many pixels. Use it in place of a size.
    size_multiple: Rounds each side to a multiple of this, as Qwen2-VL does. Use it in place of a size, or with `size_rule`. Default: 1.
    size_rule: Computes the size [as a model's own processor does](images.md#sizes-that-models-choose).
    size_rounding: How a side is rounded to `size_multiple`, for a `size_rule` that takes a size. Default: "nearest".
    min_size: The minimum length of a side, for a `size_rule` that takes a size. Default: 0.
    frame_multiple: The number of frames in a patch, for the `qwen3_vl` rule. A single image counts as that many frames. Default: 1.
    interp_type: The interpolation filter, for both downscaling and upscaling. Default: "linear".
    min_filter: The filter for downscaling. Default: "linear".
    mag_filter: The filter for upscaling, and for an axis that keeps its size. Default: "linear".
    antialias: Antialiases when downscaling. With `compat: opencv` it is off by default, and with `compat: torch` it must be on. Default: true.
    dtype: The output's element type, by default the input's.
    compat: The library whose pixels and rounding to match. The default is the spec's `compat`. Default: "dali".
    save_attrs: Adds a second output with the input's height and width, after its depth if it has one, as int32. Default: false.
    """
    return _cast("_Node", _call("resize", locals(), 1 + bool(save_attrs)))

@_takes_lists
def resize_crop_mirror(_input0: _Input, /, *, crop: float | _ArrayLike | _Node | None = None, crop_w: float | _Node | None = None, crop_h: float | _Node | None = None, crop_d: float | _Node | None = None, crop_pos_x: float | _Node | None = None, crop_pos_y: float | _Node | None = None, crop_pos_z: float | _Node | None = None, rounding: _Literal["round", "truncate"] | None = None, size: float | _ArrayLike | _Node | None = None, resize_x: float | _Node | None = None, resize_y: float | _Node | None = None, resize_z: float | _Node | None = None, resize_shorter: float | _Node | None = None, resize_longer: float | _Node | None = None, mode: _Literal["default", "stretch", "not_larger", "not_smaller"] | None = None, max_size: float | _ArrayLike | None = None, roi_start: float | _ArrayLike | _Node | None = None, roi_end: float | _ArrayLike | _Node | None = None, roi_relative: bool | int | None = None, subpixel_scale: bool | int | None = None, min_pixels: int | None = None, max_pixels: int | _Node | None = None, size_multiple: int | None = None, size_rule: _Literal["transformers", "sam", "janus", "idefics3", "pixtral", "dpt", "vilt", "yolos", "qwen2_vl", "qwen3_vl", "siglip2", "gemma4"] | None = None, size_rounding: _Literal["nearest", "up", "down"] | None = None, min_size: int | None = None, frame_multiple: int | None = None, interp_type: _Literal["nearest", "INTERP_NN", "nn", "linear", "INTERP_LINEAR", "cubic", "INTERP_CUBIC", "lanczos3", "INTERP_LANCZOS3", "triangular", "INTERP_TRIANGULAR", "gaussian", "INTERP_GAUSSIAN", "area", "INTERP_AREA", "box", "INTERP_BOX", "hamming", "INTERP_HAMMING"] | _Node | None = None, min_filter: _Literal["nearest", "INTERP_NN", "nn", "linear", "INTERP_LINEAR", "cubic", "INTERP_CUBIC", "lanczos3", "INTERP_LANCZOS3", "triangular", "INTERP_TRIANGULAR", "gaussian", "INTERP_GAUSSIAN", "area", "INTERP_AREA", "box", "INTERP_BOX", "hamming", "INTERP_HAMMING"] | _Node | None = None, mag_filter: _Literal["nearest", "INTERP_NN", "nn", "linear", "INTERP_LINEAR", "cubic", "INTERP_CUBIC", "lanczos3", "INTERP_LANCZOS3", "triangular", "INTERP_TRIANGULAR", "gaussian", "INTERP_GAUSSIAN", "area", "INTERP_AREA", "box", "INTERP_BOX", "hamming", "INTERP_HAMMING"] | _Node | None = None, antialias: bool | int | None = None, mirror: int | _Node | None = None, dtype: object | None = None, compat: _Literal["dali", "torchvision", "transformers", "opencv", "torch"] | None = None, minibatch_size: object = None, temp_buffer_hint: object = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Applies `resize`, `crop` and `flip` in one pass. If the window is larger than the resized image, edge pixels are repeated, or zeros are used if `compat` is not `dali`. Unlike in DALI, `mirror` refers to the same axes in every layout.

    crop: The window's `[height, width]` or `[depth, height, width]`. Sizes are truncated, and a size below 1 keeps the whole axis.
    crop_w: The window's width; give it with `crop_h`, in place of `crop`. Default: 0.
    crop_h: The window's height; give it with `crop_w`, in place of `crop`. Default: 0.
    crop_d: The window's depth in a volume, or its frames in a sequence of images. Default: 0.
    crop_pos_x: The window's position, from 0 at the left edge to 1 at the right. Default: 0.5.
    crop_pos_y: The window's position, from 0 at the top to 1 at the bottom. Default: 0.5.
    crop_pos_z: The window's position, from 0 at the front to 1 at the back. Default: 0.5.
    rounding: How the window's start, `position * (input size - window size)`, is rounded: half away from zero, or toward zero. If it is not set, `compat` decides. Default: "round".
    size: The output size: a number for each spatial axis, such as `[height, width]`, or one for all. With 0, `mode` chooses the size. A negative size flips the axis.
    resize_x: The width, as in `size`.
    resize_y: The height, as in `size`.
    resize_z: A volume's depth, as in `size`.
    resize_shorter: Resizes the shorter side to this length, and keeps the aspect ratio.
    resize_longer: Resizes the longer side to this length, and keeps the aspect ratio.
    mode: `default` scales an axis without a size in proportion to the others, and `stretch` leaves it unchanged. `not_larger` fits the image inside the size and `not_smaller` covers the size, and both keep the aspect ratio. Default: "default".
    max_size: The maximum size of each spatial axis, or one maximum for all. 0 means no limit.
    roi_start: One corner of the region of interest, in the same axis order as `size`.
    roi_end: The opposite corner of the region. An axis is flipped if its end is before its start.
    roi_relative: `roi_start` and `roi_end` are fractions of the input instead of pixels. Default: false.
    subpixel_scale: If the size is fractional, adjusts the region of interest so that the scale stays exact. Default: true.
    min_pixels: Upscales a smaller image to at least this many pixels. Use it in place of a size.
    max_pixels: Downscales a larger image to at most this many pixels. Use it in place of a size.
    size_multiple: Rounds each side to a multiple of this, as Qwen2-VL does. Use it in place of a size, or with `size_rule`. Default: 1.
    size_rule: Computes the size [as a model's own processor does](images.md#sizes-that-models-choose).
    size_rounding: How a side is rounded to `size_multiple`, for a `size_rule` that takes a size. Default: "nearest".
    min_size: The minimum length of a side, for a `size_rule` that takes a size. Default: 0.
    frame_multiple: The number of frames in a patch, for the `qwen3_vl` rule. A single image counts as that many frames. Default: 1.
    interp_type: The interpolation filter, for both downscaling and upscaling. Default: "linear".
    min_filter: The filter for downscaling. Default: "linear".
    mag_filter: The filter for upscaling, and for an axis that keeps its size. Default: "linear".
    antialias: Antialiases when downscaling. With `compat: opencv` it is off by default, and with `compat: torch` it must be on. Default: true.
    mirror: A bit mask of flips: 1 for horizontal, 2 for vertical, and 4 for depth. Default: 0.
    dtype: The output's element type, by default the input's.
    compat: The library whose pixels and rounding to match. The default is the spec's `compat`. Default: "dali".
    """
    return _cast("_Node", _call("resize_crop_mirror", locals(), 1))

@_takes_lists
def resize_to_grid(_input0: _Input, /, *, rule: _Literal["internvl", "cohere2", "llava_next", "llama4", "idefics3"], tile_size: int | _ArrayLike | None = None, min_tiles: int | None = None, max_tiles: int | None = None, canvases: int | _ArrayLike | None = None, largest_canvas: bool | int | None = None, interp_type: _Literal["nearest", "INTERP_NN", "nn", "linear", "INTERP_LINEAR", "cubic", "INTERP_CUBIC", "lanczos3", "INTERP_LANCZOS3", "triangular", "INTERP_TRIANGULAR", "gaussian", "INTERP_GAUSSIAN", "area", "INTERP_AREA", "box", "INTERP_BOX", "hamming", "INTERP_HAMMING"] | _Node | None = None, min_filter: _Literal["nearest", "INTERP_NN", "nn", "linear", "INTERP_LINEAR", "cubic", "INTERP_CUBIC", "lanczos3", "INTERP_LANCZOS3", "triangular", "INTERP_TRIANGULAR", "gaussian", "INTERP_GAUSSIAN", "area", "INTERP_AREA", "box", "INTERP_BOX", "hamming", "INTERP_HAMMING"] | _Node | None = None, mag_filter: _Literal["nearest", "INTERP_NN", "nn", "linear", "INTERP_LINEAR", "cubic", "INTERP_CUBIC", "lanczos3", "INTERP_LANCZOS3", "triangular", "INTERP_TRIANGULAR", "gaussian", "INTERP_GAUSSIAN", "area", "INTERP_AREA", "box", "INTERP_BOX", "hamming", "INTERP_HAMMING"] | _Node | None = None, antialias: bool | int | None = None, dtype: object | None = None, compat: _Literal["dali", "torchvision", "transformers", "opencv", "torch"] | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Picks the grid of tiles that best fits an image or video, and resizes the input to that grid, as a vision-language model's processor does. Any padding is black. Follow it with `tiles` to split the result.

    rule: [The model family](images.md#tiles) whose rule picks and fills the grid.
    tile_size: A tile's `[height, width]`, or one number for both. Not for `llava_next`.
    min_tiles: For `internvl`: the fewest tiles. Default: 1.
    max_tiles: For `internvl`, `cohere2` and `llama4`: the most tiles. Default: 12.
    canvases: For `llava_next`: the sizes to choose from, as height, width, height, width, ….
    largest_canvas: For `llama4`: enlarges the image as far as any grid allows. Default: false.
    interp_type: The interpolation filter, for both downscaling and upscaling. Default: "linear".
    min_filter: The filter for downscaling. Default: "linear".
    mag_filter: The filter for upscaling, and for an axis that keeps its size. Default: "linear".
    antialias: Antialiases when downscaling. With `compat: opencv` it is off by default, and with `compat: torch` it must be on. Default: true.
    dtype: The output's element type, by default the input's.
    compat: The library whose pixels and rounding to match. The default is the spec's `compat`. Default: "dali".
    """
    return _cast("_Node", _call("resize_to_grid", locals(), 1))

@_takes_lists
def roi_random_crop(_input0: _Input | None = None, /, *, crop_shape: int | _ArrayLike | _Node, roi_start: int | _ArrayLike | _Node, roi_end: int | _ArrayLike | _Node | None = None, roi_shape: int | _ArrayLike | _Node | None = None, in_shape: int | _ArrayLike | _Node | None = None, seed: int | None = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Draws the int64 start of a crop window that covers as much of a region of interest as possible. All such starts are equally likely, as in DALI. If there is an input, the window stays within its shape.

    crop_shape: The window's size on each axis.
    roi_start: The start of the region.
    roi_end: The end of the region, exclusive.
    roi_shape: The size of the region, in place of `roi_end`.
    in_shape: The shape that the window stays within, in place of an input.
    seed: Takes the place of the pipeline's seed and the node's id, unless it is negative.
    """
    return _cast("_Node", _call("roi_random_crop", locals(), 1))

@_takes_lists
@_formerly(output_dtype="dtype")
def rotate(_input0: _Input, /, *, angle: float | _Node, axis: float | _ArrayLike | _Node | None = None, keep_size: bool | int | None = None, size: float | _ArrayLike | _Node | None = None, fill_value: float | None = None, interp_type: _Literal["nearest", "INTERP_NN", "nn", "linear", "INTERP_LINEAR"] | None = None, dtype: object | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Rotates an image, a volume or a sequence of them about its centre. A multiple of 90 degrees is exact if it maps pixels onto pixels. Otherwise uint8 is interpolated with 12-bit weights, and integers round half away from zero.

    angle: The angle in degrees: counter-clockwise for an image, and right-handed about `axis` for a volume. A sequence can have one for each frame.
    axis: A volume's axis of rotation, as a non-zero `[x, y, z]`. A sequence can have one for each frame.
    keep_size: Keeps the input's size. By default the output grows to fit the rotated image. `size` overrides both. Default: false.
    size: The output's `[height, width]` or `[depth, height, width]`. As in DALI, a constant size is rounded, and a per-sample size is truncated.
    fill_value: The value of pixels outside the input. By default, the edge pixels are repeated.
    interp_type: The interpolation method. Default: "linear".
    dtype: The output's element type, by default the input's.
    """
    return _cast("_Node", _call("rotate", locals(), 1))

@_takes_lists
def saturation(_input0: _Input, /, *, saturation: float | _Node | None = None, dtype: object | None = None, image_type: object = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Changes the saturation of RGB, as `hsv` does. Arguments can have a value for each frame. Results are computed in float32, then rounded and clamped. They match DALI to within 1e-5 of the largest value, or 1 level if that is more.

    saturation: Multiplies the saturation: 0 gives grey. Default: 1.
    dtype: The output's element type, by default the input's. Values are not rescaled to its range.
    """
    return _cast("_Node", _call("saturation", locals(), 1))

@_takes_lists
def select(_input0: _Input, _input1: _Input, /, *_more: _Input, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Picks one of several inputs for each sample, without copying. The first input is the index, where 0 or false picks the second input. Inputs that are not picked are not computed for that sample, and cannot fail it.
    """
    return _cast("_Node", _call("select", locals(), 1))

@_takes_lists
def sequence_rearrange(_input0: _Input, /, *, new_order: int | _ArrayLike | _Node, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Puts the frames of a sequence in another order. The result equals DALI's.

    new_order: The index of the input frame for each output frame. Frames can repeat or be left out.
    """
    return _cast("_Node", _call("sequence_rearrange", locals(), 1))

@_takes_lists
@_formerly(type="dtype")
def shapes(_input0: _Input, /, *, dtype: object | None = None, type: object | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Returns the input's shape. It does not read the data, so it is free to compute an argument from it.

    dtype: The output's element type. Default: "int64".
    type: An older name for `dtype`.
    """
    return _cast("_Node", _call("shapes", locals(), 1))

@_takes_lists
@_formerly(output_dtype="dtype", image_type=None)
def slice(_input0: _Input, _input1: _Input | None = None, _input2: _Input | None = None, /, *, axes: int | _ArrayLike | _Node | None = None, axis_names: _Text | None = None, start: int | _ArrayLike | _Node | None = None, rel_start: float | _ArrayLike | _Node | None = None, end: int | _ArrayLike | _Node | None = None, rel_end: float | _ArrayLike | _Node | None = None, shape: int | _ArrayLike | _Node | None = None, rel_shape: float | _ArrayLike | _Node | None = None, normalized_anchor: bool | int | None = None, normalized_shape: bool | int | None = None, out_of_bounds_policy: _Literal["error", "pad", "trim_to_shape"] | None = None, fill_values: float | _ArrayLike | None = None, dtype: object | None = None, image_type: object = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, output_dtype: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Slices a region out of any tensor. Give the region in the arguments, or as an anchor and a shape in the second and third inputs. The start and end each round half away from zero. `dtype` converts as in `crop`.

    axes: The axes to slice, with -1 as the last. An empty list means all axes. The default is W and H, in that order, or axes 1 and 0 if there is no layout.
    axis_names: The axes to slice, by the layout's letters.
    start: The start: one for all sliced axes, or one for each.
    rel_start: `start` as a fraction of the input's size.
    end: The end, exclusive.
    rel_end: `end` as a fraction of the input's size.
    shape: The size of the slice.
    rel_shape: `shape` as a fraction of the input's size.
    normalized_anchor: Reads a floating-point anchor input as fractions of the input's size. Default: true.
    normalized_shape: Reads a floating-point shape input as fractions of the input's size. Default: true.
    out_of_bounds_policy: What happens if the slice reaches outside the input: the sample fails, the input is padded, or the slice shrinks. Default: "error".
    fill_values: The padding: one value, or one for each output channel. Default: [0].
    dtype: The output's element type, by default the input's.
    """
    return _cast("_Node", _call("slice", locals(), 1))

@_takes_lists
def spectrogram(_input0: _Input, /, *, nfft: int | None = None, window_length: int | None = None, window_step: int | None = None, window_fn: float | _ArrayLike | None = None, power: int | None = None, center_windows: bool | int | None = None, reflect_padding: bool | int | None = None, layout: _Text | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Computes the power or magnitude spectrogram of a mono float32 signal. It is fastest if `nfft` is even and has no prime factor above 5. It matches DALI to within 1e-5 of the largest value.

    nfft: The FFT size, by default `window_length`. The output has `nfft / 2 + 1` bins.
    window_length: The window length, in samples. Default: 512.
    window_step: The hop length, in samples. Default: 256.
    window_fn: The window function, as `window_length` weights. The default is DALI's Hann window.
    power: The exponent: 1 for magnitude, and 2 for power. Default: 2.
    center_windows: Pads the signal, to centre windows on multiples of `window_step`. Default: true.
    reflect_padding: Pads with the mirrored signal, not with zeros. Default: true.
    layout: `ft` (the default) puts frequency first, and `tf` time.
    """
    return _cast("_Node", _call("spectrogram", locals(), 1))

@_takes_lists
def sphere(_input0: _Input, /, *, interp_type: _Literal["nearest", "INTERP_NN", "nn", "linear", "INTERP_LINEAR"] | None = None, fill_value: float | None = None, mask: int | _Node | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Applies a fisheye distortion that magnifies the middle of an image or sequence. It matches DALI to within 1e-5 of the largest value, or 1 level if that is more.

    interp_type: The interpolation method. Default: "nearest".
    fill_value: The value of pixels outside the input. Default: 0.
    mask: If it is 0, the sample is left unchanged. Default: 1.
    """
    return _cast("_Node", _call("sphere", locals(), 1))

@_takes_lists
def squeeze(_input0: _Input, /, *, axes: int | _ArrayLike | _Node | None = None, axis_names: _Text | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Removes axes of size 1, without copying.

    axes: The axes to remove, with -1 as the last.
    axis_names: The axes to remove, by the layout's letters.
    """
    return _cast("_Node", _call("squeeze", locals(), 1))

@_takes_lists
def ssd_random_crop(_input0: _Input, _input1: _Input, _input2: _Input, /, *, num_attempts: int | None = None, seed: int | None = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> tuple[_Node, _Node, _Node]:
    """Applies SSD's random crop to an image, its boxes and their labels, with DALI's distribution. It is `random_bbox_crop` followed by `slice`, with thresholds from 0 to 0.9, sides from 0.3 to 1, and aspect ratios from 0.5 to 2.

    num_attempts: The number of windows to try before another threshold is picked. Default: 1.
    seed: Takes the place of the pipeline's seed and the node's id, unless it is negative.
    """
    return _cast("tuple[_Node, _Node, _Node]", _call("ssd_random_crop", locals(), 3))

@_takes_lists
def stack(_input0: _Input, /, *_more: _Input, axis: int | None = None, axis_name: _Text | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Stacks inputs of the same type and shape along a new axis.

    axis: Where the new axis is in the output, with -1 as the last. Default: 0.
    axis_name: The new axis's letter. Without one the layout is lost.
    """
    return _cast("_Node", _call("stack", locals(), 1))

@_takes_lists
def subscript_dim_check(_input0: _Input, /, *, num_subscripts: int | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Checks that the input has enough axes, as `x[:, :]` does, and returns it without copying.

    num_subscripts: The minimum number of axes. Default: 0.
    """
    return _cast("_Node", _call("subscript_dim_check", locals(), 1))

@_takes_lists
def tensor_subscript(_input0: _Input, /, *, num_subscripts: int | None = None, at_0: int | _Node | None = None, lo_0: int | _Node | None = None, hi_0: int | _Node | None = None, step_0: int | _Node | None = None, at_1: int | _Node | None = None, lo_1: int | _Node | None = None, hi_1: int | _Node | None = None, step_1: int | _Node | None = None, at_2: int | _Node | None = None, lo_2: int | _Node | None = None, hi_2: int | _Node | None = None, step_2: int | _Node | None = None, at_3: int | _Node | None = None, lo_3: int | _Node | None = None, hi_3: int | _Node | None = None, step_3: int | _Node | None = None, at_4: int | _Node | None = None, lo_4: int | _Node | None = None, hi_4: int | _Node | None = None, step_4: int | _Node | None = None, at_5: int | _Node | None = None, lo_5: int | _Node | None = None, hi_5: int | _Node | None = None, step_5: int | _Node | None = None, at_6: int | _Node | None = None, lo_6: int | _Node | None = None, hi_6: int | _Node | None = None, step_6: int | _Node | None = None, at_7: int | _Node | None = None, lo_7: int | _Node | None = None, hi_7: int | _Node | None = None, step_7: int | _Node | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Indexes a tensor as NumPy does, even where DALI differs, such as for a start past the end. In Python, write `x[2:9:3, -1]`. In a spec, that is `lo_0: 2, hi_0: 9, step_0: 3, at_1: -1`. The number in an argument's name is its axis, from 0 to 7.

    num_subscripts: The minimum number of axes. Default: 0.
    at_0: A single index on this axis, which removes the axis.
    lo_0: The start of a range on this axis.
    hi_0: The end of the range, exclusive.
    step_0: The step of the range, which can be negative. Default: 1.
    at_1: A single index on this axis, which removes the axis.
    lo_1: The start of a range on this axis.
    hi_1: The end of the range, exclusive.
    step_1: The step of the range, which can be negative. Default: 1.
    at_2: A single index on this axis, which removes the axis.
    lo_2: The start of a range on this axis.
    hi_2: The end of the range, exclusive.
    step_2: The step of the range, which can be negative. Default: 1.
    at_3: A single index on this axis, which removes the axis.
    lo_3: The start of a range on this axis.
    hi_3: The end of the range, exclusive.
    step_3: The step of the range, which can be negative. Default: 1.
    at_4: A single index on this axis, which removes the axis.
    lo_4: The start of a range on this axis.
    hi_4: The end of the range, exclusive.
    step_4: The step of the range, which can be negative. Default: 1.
    at_5: A single index on this axis, which removes the axis.
    lo_5: The start of a range on this axis.
    hi_5: The end of the range, exclusive.
    step_5: The step of the range, which can be negative. Default: 1.
    at_6: A single index on this axis, which removes the axis.
    lo_6: The start of a range on this axis.
    hi_6: The end of the range, exclusive.
    step_6: The step of the range, which can be negative. Default: 1.
    at_7: A single index on this axis, which removes the axis.
    lo_7: The start of a range on this axis.
    hi_7: The end of the range, exclusive.
    step_7: The step of the range, which can be negative. Default: 1.
    """
    return _cast("_Node", _call("tensor_subscript", locals(), 1))

@_takes_lists
def tiles(_input0: _Input, _input1: _Input | None = None, /, *, size: int | _ArrayLike, thumbnail: _Literal["none", "first", "last"] | None = None, keep_aspect_ratio: bool | int | None = None, max_crops: int | None = None, min_crop_size: int | None = None, min_aspect_ratio: float | None = None, interp_type: _Literal["nearest", "INTERP_NN", "nn", "linear", "INTERP_LINEAR", "cubic", "INTERP_CUBIC", "lanczos3", "INTERP_LANCZOS3", "triangular", "INTERP_TRIANGULAR", "gaussian", "INTERP_GAUSSIAN", "area", "INTERP_AREA", "box", "INTERP_BOX", "hamming", "INTERP_HAMMING"] | _Node | None = None, min_filter: _Literal["nearest", "INTERP_NN", "nn", "linear", "INTERP_LINEAR", "cubic", "INTERP_CUBIC", "lanczos3", "INTERP_LANCZOS3", "triangular", "INTERP_TRIANGULAR", "gaussian", "INTERP_GAUSSIAN", "area", "INTERP_AREA", "box", "INTERP_BOX", "hamming", "INTERP_HAMMING"] | _Node | None = None, mag_filter: _Literal["nearest", "INTERP_NN", "nn", "linear", "INTERP_LINEAR", "cubic", "INTERP_CUBIC", "lanczos3", "INTERP_LANCZOS3", "triangular", "INTERP_TRIANGULAR", "gaussian", "INTERP_GAUSSIAN", "area", "INTERP_AREA", "box", "INTERP_BOX", "hamming", "INTERP_HAMMING"] | _Node | None = None, antialias: bool | int | None = None, dtype: object | None = None, compat: _Literal["dali", "torchvision", "transformers", "opencv", "torch"] | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> tuple[_Node, _Node]:
    """Splits an image into tiles of `size`, row by row, and stacks them along a new first axis, which is `F` for an image and `N` for a video. A piece of another size, such as the last in a row, is resized. The second output is the grid's size as int64 `[rows, columns]`.

    size: A tile's `[height, width]`, or one number for both.
    thumbnail: Where to add a thumbnail, which is the whole image resized to `size`. `last` adds none if there is only one tile. If there is a second input, the thumbnail is made from it. Default: "none".
    keep_aspect_ratio: Resizes a piece to cover `size` and crops it, instead of stretching it. Default: false.
    max_crops: Uses Gemma 3's pan and scan instead of a grid. The longer side is split into at most this many roughly square crops.
    min_crop_size: With `max_crops`, makes no crops if one of their sides would be shorter than this. Default: 1.
    min_aspect_ratio: With `max_crops`, makes no crops if the image's aspect ratio is below this. Default: 1.
    interp_type: The interpolation filter, for both downscaling and upscaling. Default: "linear".
    min_filter: The filter for downscaling. Default: "linear".
    mag_filter: The filter for upscaling, and for an axis that keeps its size. Default: "linear".
    antialias: Antialiases when downscaling. With `compat: opencv` it is off by default, and with `compat: torch` it must be on. Default: true.
    dtype: The output's element type, by default the input's.
    compat: The library whose pixels and rounding to match. The default is the spec's `compat`. Default: "dali".
    """
    return _cast("tuple[_Node, _Node]", _call("tiles", locals(), 2))

@_takes_lists
def to_decibels(_input0: _Input, /, *, multiplier: float | None = None, reference: float | None = None, cutoff_db: float | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Converts float32 values to decibels, as `multiplier * log10(input / reference)` with a floor of `cutoff_db`. It matches DALI to within 1e-4.

    multiplier: 10 for power, 20 for amplitude. Default: 10.
    reference: The value that is 0 dB. 0 means each sample's largest. Default: 0.
    cutoff_db: The lowest result. Default: -200.
    """
    return _cast("_Node", _call("to_decibels", locals(), 1))

@_takes_lists
def transpose(_input0: _Input, /, *, perm: int | _ArrayLike | None = None, transpose_layout: bool | int | None = None, output_layout: _Text | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Reorders the axes: `perm: [2, 0, 1]` turns HWC into CHW.

    perm: The input axis for each output axis. By default the axes are reversed.
    transpose_layout: Whether the layout's letters move with their axes. Default: true.
    output_layout: The output's layout. It overrides `transpose_layout`.
    """
    return _cast("_Node", _call("transpose", locals(), 1))

@_takes_lists
@_formerly(output_dtype="dtype")
def warp_affine(_input0: _Input, _input1: _Input | None = None, /, *, matrix: float | _ArrayLike | _Node | None = None, inverse_map: bool | int | None = None, size: float | _ArrayLike | _Node | None = None, fill_value: float | None = None, interp_type: _Literal["nearest", "INTERP_NN", "nn", "linear", "INTERP_LINEAR"] | None = None, dtype: object | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, output_dtype: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Applies an affine transform to an image, a volume or a sequence of them. The matrix is `matrix` or the second input. The output has the input's size unless `size` is set, and is rounded as in `rotate`. Coordinates are exact, whereas DALI's are float32, so `nearest` can pick the other pixel on a boundary.

    matrix: The 2×3 matrix, or 3×4 for a volume, with x first and the origin at the corner of the first pixel. If its layout starts with F, there is a matrix for each frame.
    inverse_map: The matrix maps output coordinates to input coordinates. If false, it maps the input to the output. Default: true.
    size: The output's `[height, width]` or `[depth, height, width]`. As in DALI, a constant size is rounded, and a per-sample size is truncated.
    fill_value: The value of pixels outside the input. By default, the edge pixels are repeated.
    interp_type: The interpolation method. Default: "linear".
    dtype: The output's element type, by default the input's.
    """
    return _cast("_Node", _call("warp_affine", locals(), 1))

@_takes_lists
def water(_input0: _Input, /, *, ampl_x: float | None = None, ampl_y: float | None = None, freq_x: float | None = None, freq_y: float | None = None, phase_x: float | None = None, phase_y: float | None = None, interp_type: _Literal["nearest", "INTERP_NN", "nn", "linear", "INTERP_LINEAR"] | None = None, fill_value: float | None = None, mask: int | _Node | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Applies a wave distortion to an image or sequence. It matches DALI to within 1e-5 of the largest value, or 1 level if that is more.

    ampl_x: The amplitude of the horizontal displacement, in pixels. Default: 10.
    ampl_y: The amplitude of the vertical displacement, in pixels. Default: 10.
    freq_x: The frequency of the horizontal displacement's sine, in radians per row. Default: 0.04908738521234052.
    freq_y: The frequency of the vertical displacement's cosine, in radians per column. Default: 0.04908738521234052.
    phase_x: The phase at the first row, in radians. Default: 0.
    phase_y: The phase at the first column, in radians. Default: 0.
    interp_type: The interpolation method. Default: "nearest".
    fill_value: The value of pixels outside the input. Default: 0.
    mask: If it is 0, the sample is left unchanged. Default: 1.
    """
    return _cast("_Node", _call("water", locals(), 1))

def zeros(*, shape: int | _ArrayLike | _Node | None = None, dtype: object | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Returns a tensor of zeros.

    shape: The output's shape. Without it, the output is a scalar.
    dtype: The output's element type. Default: "int32".
    """
    return _cast("_Node", _call("zeros", locals(), 1))

@_takes_lists
def zeros_like(_input0: _Input, /, *, dtype: object | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Returns zeros in the input's shape, with no layout. It does not read the input's data.

    dtype: The output's element type, by default the input's.
    """
    return _cast("_Node", _call("zeros_like", locals(), 1))

class decoders:
    @staticmethod
    @_takes_lists
    def audio(_input0: _Input, /, *, sample_rate: float | _Node | None = None, quality: float | None = None, antialias: bool | int | None = None, downmix: bool | int | None = None, dtype: object | None = None, offset: float | _Node | None = None, duration: float | _Node | None = None, accept_truncated: bool | int | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> tuple[_Node, _Node]:
        """Decodes WAV, FLAC, MP3, AAC, Vorbis, Opus and other audio files, or a video's audio track, to [time, channels]. The second output is the sampling rate. The GPU converts and resamples 16-bit WAV, and the CPU decodes other formats. Unlike DALI, it rescales and clips a floating-point WAV for an integer `dtype`. Without `antialias`, WAV, FLAC and Vorbis match DALI to within 1e-4 of full scale, or 1 level if that is more.

        sample_rate: Resamples to this rate in hertz, as `audio_resample` does. 0 keeps the file's rate. Default: 0.
        quality: The resampling filter's length: 0 gives 3 lobes, 50 gives 16, and 100 gives 64. Default: 50.
        antialias: Applies a low-pass filter before downsampling. DALI does not, so its high frequencies alias. Default: true.
        downmix: Averages the channels, and drops their axis. Default: false.
        dtype: `int16` or `int32` at full range, or `float32` from -1 to 1. Default: "float32".
        offset: Skips this many seconds at the start. A compressed file is still decoded in full. Default: 0.
        duration: Keeps at most this many seconds after `offset`. A negative value keeps the rest. Default: -1.
        accept_truncated: Gives the samples of a file that ends before its declared length, which otherwise fails. Default: false.
        """
        return _cast("tuple[_Node, _Node]", _call("decoders.audio", locals(), 2))
    @staticmethod
    @_takes_lists
    @_formerly(split_stages=None, use_chunk_allocator=None)
    def image(_input0: _Input, /, *, output_type: _Literal["rgb", "RGB", "bgr", "BGR", "gray", "GRAY", "ycbcr", "YCbCr", "any_data", "ANY_DATA", "index"] | None = None, dtype: object | None = None, adjust_orientation: bool | int | None = None, background: int | _ArrayLike | None = None, accept_truncated: bool | int | None = None, compat: _Literal["dali", "torchvision", "transformers", "opencv", "torch"] | None = None, reduce_to: int | None = None, affine: object = None, cache_batch_copy: object = None, cache_debug: object = None, cache_size: object = None, cache_threshold: object = None, cache_type: object = None, device_memory_padding: object = None, device_memory_padding_jpeg2k: object = None, host_memory_padding: object = None, host_memory_padding_jpeg2k: object = None, hw_decoder_load: object = None, hybrid_huffman_threshold: object = None, jpeg_fancy_upsampling: object = None, memory_stats: object = None, preallocate_height_hint: object = None, preallocate_width_hint: object = None, split_stages: object = None, use_chunk_allocator: object = None, use_fast_idct: object = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
        """Decodes JPEG, PNG, WebP, TIFF, BMP, GIF, AVIF, HEIC, JPEG 2000, PNM and TGA files to upright HWC images. If a file has several frames or pages, it decodes the first. Grey output from a colour JPEG is the stored luma, unless `compat` selects Pillow's conversion.

        output_type: The output's colour space. `any_data` keeps the file's channels, including alpha, which the others drop. `index` is for masks: it returns one channel of palette indexes or grey levels, without rescaling them to `dtype`. Default: "rgb".
        dtype: The output type: uint8, uint16 or float32, with full ranges of 255, 65535 and 1. uint8 takes the high byte of 16-bit pixels. Signed, 32-bit and floating-point pixels are not rescaled, and must fit the type. For those and for `index`, the type may also be int16, int32 or uint32. Default: "uint8".
        adjust_orientation: Rotates the image upright, following its EXIF or XMP orientation. It is on by default. With `compat: torchvision` it is on by default only for TIFF, as in torchvision.
        background: Composites a transparent image over this grey level or `[red, green, blue]`, given from 0 to 255 for any `dtype`. Results round to nearest, and the output has no alpha channel.
        accept_truncated: Decodes a truncated file as far as it goes. The missing pixels are grey in a JPEG, and zeros in other formats. Default: false.
        compat: The library whose pixels and rounding to match. The default is the spec's `compat`. Default: "dali".
        reduce_to: Decodes a JPEG at 1/2, 1/4 or 1/8 scale, as long as its shorter side keeps at least this many pixels. This changes the size and the pixels, and always runs on the CPU.
        """
        return _cast("_Node", _call("decoders.image", locals(), 1))
    @staticmethod
    @_takes_lists
    @_formerly(split_stages=None, use_chunk_allocator=None)
    def image_crop(_input0: _Input, /, *, output_type: _Literal["rgb", "RGB", "bgr", "BGR", "gray", "GRAY", "ycbcr", "YCbCr", "any_data", "ANY_DATA", "index"] | None = None, dtype: object | None = None, adjust_orientation: bool | int | None = None, background: int | _ArrayLike | None = None, accept_truncated: bool | int | None = None, compat: _Literal["dali", "torchvision", "transformers", "opencv", "torch"] | None = None, crop: float | _ArrayLike | _Node | None = None, crop_w: float | _Node | None = None, crop_h: float | _Node | None = None, crop_d: float | _Node | None = None, crop_pos_x: float | _Node | None = None, crop_pos_y: float | _Node | None = None, crop_pos_z: float | _Node | None = None, rounding: _Literal["round", "truncate"] | None = None, affine: object = None, cache_batch_copy: object = None, cache_debug: object = None, cache_size: object = None, cache_threshold: object = None, cache_type: object = None, device_memory_padding: object = None, device_memory_padding_jpeg2k: object = None, host_memory_padding: object = None, host_memory_padding_jpeg2k: object = None, hw_decoder_load: object = None, hybrid_huffman_threshold: object = None, jpeg_fancy_upsampling: object = None, memory_stats: object = None, preallocate_height_hint: object = None, preallocate_width_hint: object = None, split_stages: object = None, use_chunk_allocator: object = None, use_fast_idct: object = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
        """Decodes only the window that `crop` would take from the result of `decoders.image`.

        output_type: The output's colour space. `any_data` keeps the file's channels, including alpha, which the others drop. `index` is for masks: it returns one channel of palette indexes or grey levels, without rescaling them to `dtype`. Default: "rgb".
        dtype: The output type: uint8, uint16 or float32, with full ranges of 255, 65535 and 1. uint8 takes the high byte of 16-bit pixels. Signed, 32-bit and floating-point pixels are not rescaled, and must fit the type. For those and for `index`, the type may also be int16, int32 or uint32. Default: "uint8".
        adjust_orientation: Rotates the image upright, following its EXIF or XMP orientation. It is on by default. With `compat: torchvision` it is on by default only for TIFF, as in torchvision.
        background: Composites a transparent image over this grey level or `[red, green, blue]`, given from 0 to 255 for any `dtype`. Results round to nearest, and the output has no alpha channel.
        accept_truncated: Decodes a truncated file as far as it goes. The missing pixels are grey in a JPEG, and zeros in other formats. Default: false.
        compat: The library whose pixels and rounding to match. The default is the spec's `compat`. Default: "dali".
        crop: The window's `[height, width]` or `[depth, height, width]`. Sizes are truncated, and a size below 1 keeps the whole axis.
        crop_w: The window's width; give it with `crop_h`, in place of `crop`. Default: 0.
        crop_h: The window's height; give it with `crop_w`, in place of `crop`. Default: 0.
        crop_d: The window's depth in a volume, or its frames in a sequence of images. Default: 0.
        crop_pos_x: The window's position, from 0 at the left edge to 1 at the right. Default: 0.5.
        crop_pos_y: The window's position, from 0 at the top to 1 at the bottom. Default: 0.5.
        crop_pos_z: The window's position, from 0 at the front to 1 at the back. Default: 0.5.
        rounding: How the window's start, `position * (input size - window size)`, is rounded: half away from zero, or toward zero. If it is not set, `compat` decides. Default: "round".
        """
        return _cast("_Node", _call("decoders.image_crop", locals(), 1))
    @staticmethod
    @_takes_lists
    @_formerly(split_stages=None, use_chunk_allocator=None)
    def image_random_crop(_input0: _Input, /, *, output_type: _Literal["rgb", "RGB", "bgr", "BGR", "gray", "GRAY", "ycbcr", "YCbCr", "any_data", "ANY_DATA", "index"] | None = None, dtype: object | None = None, adjust_orientation: bool | int | None = None, background: int | _ArrayLike | None = None, accept_truncated: bool | int | None = None, compat: _Literal["dali", "torchvision", "transformers", "opencv", "torch"] | None = None, random_area: float | _ArrayLike | None = None, random_aspect_ratio: float | _ArrayLike | None = None, num_attempts: int | None = None, seed: int | None = None, affine: object = None, cache_batch_copy: object = None, cache_debug: object = None, cache_size: object = None, cache_threshold: object = None, cache_type: object = None, device_memory_padding: object = None, device_memory_padding_jpeg2k: object = None, host_memory_padding: object = None, host_memory_padding_jpeg2k: object = None, hw_decoder_load: object = None, hybrid_huffman_threshold: object = None, jpeg_fancy_upsampling: object = None, memory_stats: object = None, preallocate_height_hint: object = None, preallocate_width_hint: object = None, split_stages: object = None, use_chunk_allocator: object = None, use_fast_idct: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
        """Decodes only a window of random area, aspect ratio and position from the result of `decoders.image`. The window's sides round to nearest.

        output_type: The output's colour space. `any_data` keeps the file's channels, including alpha, which the others drop. `index` is for masks: it returns one channel of palette indexes or grey levels, without rescaling them to `dtype`. Default: "rgb".
        dtype: The output type: uint8, uint16 or float32, with full ranges of 255, 65535 and 1. uint8 takes the high byte of 16-bit pixels. Signed, 32-bit and floating-point pixels are not rescaled, and must fit the type. For those and for `index`, the type may also be int16, int32 or uint32. Default: "uint8".
        adjust_orientation: Rotates the image upright, following its EXIF or XMP orientation. It is on by default. With `compat: torchvision` it is on by default only for TIFF, as in torchvision.
        background: Composites a transparent image over this grey level or `[red, green, blue]`, given from 0 to 255 for any `dtype`. Results round to nearest, and the output has no alpha channel.
        accept_truncated: Decodes a truncated file as far as it goes. The missing pixels are grey in a JPEG, and zeros in other formats. Default: false.
        compat: The library whose pixels and rounding to match. The default is the spec's `compat`. Default: "dali".
        random_area: The range of the window's area, as fractions of the image's. Default: [0.08,1].
        random_aspect_ratio: The range of the window's width divided by its height, which is sampled log-uniformly. Default: [0.75,1.3333333333333333].
        num_attempts: The number of windows to try before taking the largest one that the ranges allow. Default: 10.
        seed: Takes the place of the pipeline's seed and the node's id, unless it is negative.
        """
        return _cast("_Node", _call("decoders.image_random_crop", locals(), 1))
    @staticmethod
    @_takes_lists
    @_formerly(split_stages=None, use_chunk_allocator=None)
    def image_slice(_input0: _Input, _input1: _Input | None = None, _input2: _Input | None = None, /, *, output_type: _Literal["rgb", "RGB", "bgr", "BGR", "gray", "GRAY", "ycbcr", "YCbCr", "any_data", "ANY_DATA", "index"] | None = None, dtype: object | None = None, adjust_orientation: bool | int | None = None, background: int | _ArrayLike | None = None, accept_truncated: bool | int | None = None, compat: _Literal["dali", "torchvision", "transformers", "opencv", "torch"] | None = None, axes: int | _ArrayLike | _Node | None = None, axis_names: _Text | None = None, start: int | _ArrayLike | _Node | None = None, rel_start: float | _ArrayLike | _Node | None = None, end: int | _ArrayLike | _Node | None = None, rel_end: float | _ArrayLike | _Node | None = None, shape: int | _ArrayLike | _Node | None = None, rel_shape: float | _ArrayLike | _Node | None = None, normalized_anchor: bool | int | None = None, normalized_shape: bool | int | None = None, affine: object = None, cache_batch_copy: object = None, cache_debug: object = None, cache_size: object = None, cache_threshold: object = None, cache_type: object = None, device_memory_padding: object = None, device_memory_padding_jpeg2k: object = None, host_memory_padding: object = None, host_memory_padding_jpeg2k: object = None, hw_decoder_load: object = None, hybrid_huffman_threshold: object = None, jpeg_fancy_upsampling: object = None, memory_stats: object = None, preallocate_height_hint: object = None, preallocate_width_hint: object = None, split_stages: object = None, use_chunk_allocator: object = None, use_fast_idct: object = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
        """Decodes only the rows and columns that `slice` would take from the result of `decoders.image`.

        output_type: The output's colour space. `any_data` keeps the file's channels, including alpha, which the others drop. `index` is for masks: it returns one channel of palette indexes or grey levels, without rescaling them to `dtype`. Default: "rgb".
        dtype: The output type: uint8, uint16 or float32, with full ranges of 255, 65535 and 1. uint8 takes the high byte of 16-bit pixels. Signed, 32-bit and floating-point pixels are not rescaled, and must fit the type. For those and for `index`, the type may also be int16, int32 or uint32. Default: "uint8".
        adjust_orientation: Rotates the image upright, following its EXIF or XMP orientation. It is on by default. With `compat: torchvision` it is on by default only for TIFF, as in torchvision.
        background: Composites a transparent image over this grey level or `[red, green, blue]`, given from 0 to 255 for any `dtype`. Results round to nearest, and the output has no alpha channel.
        accept_truncated: Decodes a truncated file as far as it goes. The missing pixels are grey in a JPEG, and zeros in other formats. Default: false.
        compat: The library whose pixels and rounding to match. The default is the spec's `compat`. Default: "dali".
        axes: The axes to slice, with -1 as the last. An empty list means all axes. The default is W and H, in that order, or axes 1 and 0 if there is no layout.
        axis_names: The axes to slice, by the layout's letters.
        start: The start: one for all sliced axes, or one for each.
        rel_start: `start` as a fraction of the input's size.
        end: The end, exclusive.
        rel_end: `end` as a fraction of the input's size.
        shape: The size of the slice.
        rel_shape: `shape` as a fraction of the input's size.
        normalized_anchor: Reads a floating-point anchor input as fractions of the input's size. Default: true.
        normalized_shape: Reads a floating-point shape input as fractions of the input's size. Default: true.
        """
        return _cast("_Node", _call("decoders.image_slice", locals(), 1))
    @staticmethod
    @_takes_lists
    def numpy(_input0: _Input, /, *, dtype: object | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
        """Decodes the bytes of a `.npy` file to an array. Fortran order and big-endian files are supported. Use it after a reader, since a `.npy` file in a request already arrives as an array. The work always runs on the CPU. The result equals DALI's.

        dtype: The output's element type, by default the file's. Values are converted as in `cast`.
        """
        return _cast("_Node", _call("decoders.numpy", locals(), 1))
    @staticmethod
    @_takes_lists
    def video(_input0: _Input, /, *, num_frames: int | _Node | None = None, fps: float | _Node | None = None, max_frames: int | _Node | None = None, frames: int | _ArrayLike | _Node | None = None, start_frame: int | _Node | None = None, end_frame: int | _Node | None = None, sequence_length: int | _Node | None = None, stride: int | _Node | None = None, pad_mode: _Literal["none", "constant", "edge", "repeat", "reflect_101", "reflect", "reflect_1001", "symmetric"] | None = None, spacing: _Literal["linspace", "starts", "middles"] | None = None, min_frames: int | _Node | None = None, count_multiple: int | None = None, fill_value: int | _ArrayLike | None = None, size: float | _ArrayLike | _Node | None = None, resize_x: float | _Node | None = None, resize_y: float | _Node | None = None, resize_z: float | _Node | None = None, resize_shorter: float | _Node | None = None, resize_longer: float | _Node | None = None, mode: _Literal["default", "stretch", "not_larger", "not_smaller"] | None = None, max_size: float | _ArrayLike | None = None, roi_start: float | _ArrayLike | _Node | None = None, roi_end: float | _ArrayLike | _Node | None = None, roi_relative: bool | int | None = None, subpixel_scale: bool | int | None = None, min_pixels: int | None = None, max_pixels: int | _Node | None = None, size_multiple: int | None = None, size_rule: _Literal["transformers", "sam", "janus", "idefics3", "pixtral", "dpt", "vilt", "yolos", "qwen2_vl", "qwen3_vl", "siglip2", "gemma4"] | None = None, size_rounding: _Literal["nearest", "up", "down"] | None = None, min_size: int | None = None, frame_multiple: int | None = None, interp_type: _Literal["nearest", "INTERP_NN", "nn", "linear", "INTERP_LINEAR", "cubic", "INTERP_CUBIC", "lanczos3", "INTERP_LANCZOS3", "triangular", "INTERP_TRIANGULAR", "gaussian", "INTERP_GAUSSIAN", "area", "INTERP_AREA", "box", "INTERP_BOX", "hamming", "INTERP_HAMMING"] | _Node | None = None, min_filter: _Literal["nearest", "INTERP_NN", "nn", "linear", "INTERP_LINEAR", "cubic", "INTERP_CUBIC", "lanczos3", "INTERP_LANCZOS3", "triangular", "INTERP_TRIANGULAR", "gaussian", "INTERP_GAUSSIAN", "area", "INTERP_AREA", "box", "INTERP_BOX", "hamming", "INTERP_HAMMING"] | _Node | None = None, mag_filter: _Literal["nearest", "INTERP_NN", "nn", "linear", "INTERP_LINEAR", "cubic", "INTERP_CUBIC", "lanczos3", "INTERP_LANCZOS3", "triangular", "INTERP_TRIANGULAR", "gaussian", "INTERP_GAUSSIAN", "area", "INTERP_AREA", "box", "INTERP_BOX", "hamming", "INTERP_HAMMING"] | _Node | None = None, antialias: bool | int | None = None, affine: object = None, build_index: object = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
        """Decodes a video to uint8 RGB frames in FHWC layout. By default it decodes every frame. The second output is each frame's time in seconds since the first frame, and the third is its index. Both are -1 for padding. With the arguments of `resize`, frames are resized during colour conversion.

        num_frames: Selects this many frames, evenly spaced by index from the first to the last.
        fps: Samples at this frame rate, taking the frame that is displayed at each moment.
        max_frames: If more frames would be selected, keeps this many of them, evenly spaced.
        frames: Selects frames by index, in any order. Indexes may repeat.
        start_frame: The first frame to choose from; 0 by default.
        end_frame: The frame to stop before; by default the clip's end.
        sequence_length: Selects this many frames, starting at `start_frame`.
        stride: The distance between selected frames, which is 1 by default.
        pad_mode: How frames past the end of the video are padded. `none` omits them, and fails the sample if `frames` lists one. Default: "constant".
        spacing: Samples the whole video as `transformers` does. The number of frames is `num_frames`, or the duration times `fps` rounded down, or else all of them. `linspace` runs from the first frame to the last. `starts` and `middles` take one frame from each of that many equal segments, and fail a video with too few frames.
        min_frames: With `spacing`, the minimum number of frames. Setting it also caps a number derived from `fps` at the video's length.
        count_multiple: With `spacing`, rounds the number of frames down to a multiple of this. Default: 1.
        fill_value: For `pad_mode: constant`: one level, or one for each channel; 0 by default.
        size: The output size: a number for each spatial axis, such as `[height, width]`, or one for all. With 0, `mode` chooses the size. A negative size flips the axis.
        resize_x: The width, as in `size`.
        resize_y: The height, as in `size`.
        resize_z: A volume's depth, as in `size`.
        resize_shorter: Resizes the shorter side to this length, and keeps the aspect ratio.
        resize_longer: Resizes the longer side to this length, and keeps the aspect ratio.
        mode: `default` scales an axis without a size in proportion to the others, and `stretch` leaves it unchanged. `not_larger` fits the image inside the size and `not_smaller` covers the size, and both keep the aspect ratio. Default: "default".
        max_size: The maximum size of each spatial axis, or one maximum for all. 0 means no limit.
        roi_start: One corner of the region of interest, in the same axis order as `size`.
        roi_end: The opposite corner of the region. An axis is flipped if its end is before its start.
        roi_relative: `roi_start` and `roi_end` are fractions of the input instead of pixels. Default: false.
        subpixel_scale: If the size is fractional, adjusts the region of interest so that the scale stays exact. Default: true.
        min_pixels: Upscales a smaller image to at least this many pixels. Use it in place of a size.
        max_pixels: Downscales a larger image to at most this many pixels. Use it in place of a size.
        size_multiple: Rounds each side to a multiple of this, as Qwen2-VL does. Use it in place of a size, or with `size_rule`. Default: 1.
        size_rule: Computes the size [as a model's own processor does](images.md#sizes-that-models-choose).
        size_rounding: How a side is rounded to `size_multiple`, for a `size_rule` that takes a size. Default: "nearest".
        min_size: The minimum length of a side, for a `size_rule` that takes a size. Default: 0.
        frame_multiple: The number of frames in a patch, for the `qwen3_vl` rule. A single image counts as that many frames. Default: 1.
        interp_type: The interpolation filter, for both downscaling and upscaling. Default: "linear".
        min_filter: The filter for downscaling. Default: "linear".
        mag_filter: The filter for upscaling, and for an axis that keeps its size. Default: "linear".
        antialias: Antialiases when downscaling. With `compat: opencv` it is off by default, and with `compat: torch` it must be on. Default: true.
        """
        return _cast("_Node", _call("decoders.video", locals(), 1))

class encoders:
    @staticmethod
    @_takes_lists
    def jpeg(_input0: _Input, /, *, quality: int | _Node | None = None, subsampling: _Literal["yuv420", "yuv422", "yuv444"] | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
        """Encodes a grey or RGB uint8 image, with channels last, as a baseline JPEG file. It uses libjpeg-turbo, as Pillow does, and always runs on the CPU. The result is the file's bytes. It can only be a pipeline output, which should be `ragged`.

        quality: The quality, on libjpeg's scale. Default: 95.
        subsampling: The chroma subsampling: 4:2:0, 4:2:2 or none. Default: "yuv420".
        """
        return _cast("_Node", _call("encoders.jpeg", locals(), 1))
    @staticmethod
    @_takes_lists
    def png(_input0: _Input, /, *, compression: int | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
        """Encodes a uint8 or uint16 image, with channels last, as a lossless PNG file. The image can be grey or RGB, with or without alpha. It always runs on the CPU. The result is the file's bytes. It can only be a pipeline output, which should be `ragged`.

        compression: zlib's level. A higher one is slower, and gives a smaller file. Default: 6.
        """
        return _cast("_Node", _call("encoders.png", locals(), 1))

class experimental:
    decoders = decoders
    @staticmethod
    @_takes_lists
    def debayer(_input0: _Input, /, *, blue_position: int | _ArrayLike | _Node, algorithm: _Literal["bilinear_ocv", "edgeaware_ocv", "gray_ocv", "default_npp", "bilinear_npp"] | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
        """Demosaics a uint8 or uint16 Bayer image or sequence to RGB. The OpenCV algorithms equal DALI's, except that grey is within 1 level. `default_npp`, which DALI has only on the GPU, is tested against NumPy instead. `vng_ocv` is not implemented.

        blue_position: The row and column of blue in the 2×2 tile that starts at the second row and column, as OpenCV names patterns. A sequence may have one for each frame.
        algorithm: The interpolation: OpenCV's bilinear, edge-aware or grey, or NPP's, which interpolates green in the direction where the pixel's own colour changes least. Default: "bilinear_ocv".
        """
        return _cast("_Node", _call("experimental.debayer", locals(), 1))
    @staticmethod
    @_takes_lists
    def equalize(_input0: _Input, /, *, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
        """Equalizes the histogram of each channel of a uint8 image or frame. A constant channel is unchanged. The result equals DALI's and OpenCV's.
        """
        return _cast("_Node", _call("experimental.equalize", locals(), 1))
    @staticmethod
    @_takes_lists
    def filter(_input0: _Input, _input1: _Input, _input2: _Input | None = None, /, *, anchor: int | _ArrayLike | _Node | None = None, border: _Literal["reflect_101", "reflect_1001", "wrap", "clamp", "constant"] | None = None, mode: _Literal["same", "valid"] | None = None, dtype: object | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
        """Correlates each channel of an image or volume with the 2D or 3D filter in the second input. A filter whose layout starts with F has a value for each frame. Sums are computed in float32, then rounded and clamped. It matches DALI to within 1e-5 of the largest value, or 1 level if that is more.

        anchor: The position in the filter that lies over the output pixel, on each axis. -1 is the centre. A sequence can have one for each frame. Default: [-1].
        border: How the input is padded. `reflect_101` mirrors it, `reflect_1001` also repeats the edge pixel, `wrap` tiles it, `clamp` extends the edge, and `constant` uses the third input or 0. Default: "reflect_101".
        mode: With `valid`, the output has only the places where the whole filter fits. Default: "same".
        dtype: The output's element type, by default the input's.
        """
        return _cast("_Node", _call("experimental.filter", locals(), 1))
    @staticmethod
    @_takes_lists
    def inflate(_input0: _Input, /, *, shape: int | _ArrayLike | _Node, dtype: object | None = None, chunk_offsets: int | _ArrayLike | _Node | None = None, chunk_sizes: int | _ArrayLike | _Node | None = None, layout: _Text | None = None, sequence_axis_name: _Text | None = None, algorithm: _Literal["lz4", "LZ4"] | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
        """Decompresses LZ4 bytes to a tensor. With `chunk_offsets` or `chunk_sizes`, the decompressed chunks are stacked along a new first axis. The work always runs on the CPU.

        shape: The shape of one chunk's result.
        dtype: The output's element type. Default: "uint8".
        chunk_offsets: Where each chunk begins. By default, where the one before it ends.
        chunk_sizes: The bytes of each chunk. By default, up to the next one or to the input's end.
        layout: A letter for each axis of `shape`.
        sequence_axis_name: The letter for the axis of the chunks; `F` by default.
        algorithm: LZ4's block format, with no frame and no stored size. Default: "lz4".
        """
        return _cast("_Node", _call("experimental.inflate", locals(), 1))
    @staticmethod
    @_takes_lists
    def remap(_input0: _Input, _input1: _Input, _input2: _Input, /, *, interp: _Literal["nearest", "INTERP_NN", "nn", "linear", "INTERP_LINEAR"] | None = None, pixel_origin: _Literal["corner", "center"] | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
        """Samples an image or sequence at given coordinates, like OpenCV's `remap`. The second and third inputs hold the x and y of each output pixel, as float32 [height, width]. Pixels outside the input are 0. DALI has it only on the GPU, so it is tested against NumPy, which it matches to within 1e-5 of the largest value, or 1 level if that is more.

        interp: The interpolation method. Default: "linear".
        pixel_origin: The point of the first pixel that has coordinates (0, 0). OpenCV uses `center`. Default: "corner".
        """
        return _cast("_Node", _call("experimental.remap", locals(), 1))
    @staticmethod
    @_takes_lists
    def tensor_resize(_input0: _Input, /, *, sizes: float | _ArrayLike | _Node | None = None, scales: float | _ArrayLike | _Node | None = None, axes: int | _ArrayLike | None = None, axis_names: _Text | None = None, size_rounding: _Literal["round", "truncate", "ceil"] | None = None, alignment: float | _ArrayLike | _Node | None = None, mode: _Literal["default", "stretch", "not_larger", "not_smaller"] | None = None, max_size: float | _ArrayLike | None = None, roi_start: float | _ArrayLike | _Node | None = None, roi_end: float | _ArrayLike | _Node | None = None, roi_relative: bool | int | None = None, subpixel_scale: bool | int | None = None, interp_type: _Literal["nearest", "INTERP_NN", "nn", "linear", "INTERP_LINEAR", "cubic", "INTERP_CUBIC", "lanczos3", "INTERP_LANCZOS3", "triangular", "INTERP_TRIANGULAR", "gaussian", "INTERP_GAUSSIAN", "area", "INTERP_AREA", "box", "INTERP_BOX", "hamming", "INTERP_HAMMING"] | _Node | None = None, min_filter: _Literal["nearest", "INTERP_NN", "nn", "linear", "INTERP_LINEAR", "cubic", "INTERP_CUBIC", "lanczos3", "INTERP_LANCZOS3", "triangular", "INTERP_TRIANGULAR", "gaussian", "INTERP_GAUSSIAN", "area", "INTERP_AREA", "box", "INTERP_BOX", "hamming", "INTERP_HAMMING"] | _Node | None = None, mag_filter: _Literal["nearest", "INTERP_NN", "nn", "linear", "INTERP_LINEAR", "cubic", "INTERP_CUBIC", "lanczos3", "INTERP_LANCZOS3", "triangular", "INTERP_TRIANGULAR", "gaussian", "INTERP_GAUSSIAN", "area", "INTERP_AREA", "box", "INTERP_BOX", "hamming", "INTERP_HAMMING"] | _Node | None = None, antialias: bool | int | None = None, dtype: object | None = None, minibatch_size: object = None, temp_buffer_hint: object = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
        """Resizes up to 3 adjacent axes of any tensor, with the filters and rounding of `resize`. As in DALI, `mode` treats an axis outside `axes` as if its current size had been requested. It matches DALI to within 1e-5 of the largest value, or 1 level if that is more. `cubic` differs by about 3e-4 of the largest value for each axis, because DALI approximates its weights.

        sizes: The output size for each of `axes`, or one for all, like `size` in `resize`.
        scales: The scale factor for each of `axes`, in place of `sizes`.
        axes: The axes that the other arguments are given for; by default all.
        axis_names: The same axes as letters of the layout.
        size_rounding: How a fractional size is rounded. Default: "round".
        alignment: The point of each axis that stays in place when `subpixel_scale` adjusts the region: 0 is its start, and 1 its end. Default: [0.5].
        mode: `default` scales an axis without a size in proportion to the others, and `stretch` leaves it unchanged. `not_larger` fits the image inside the size and `not_smaller` covers the size, and both keep the aspect ratio. Default: "default".
        max_size: The maximum size of each spatial axis, or one maximum for all. 0 means no limit.
        roi_start: One corner of the region of interest, in the same axis order as `size`.
        roi_end: The opposite corner of the region. An axis is flipped if its end is before its start.
        roi_relative: `roi_start` and `roi_end` are fractions of the input instead of pixels. Default: false.
        subpixel_scale: If the size is fractional, adjusts the region of interest so that the scale stays exact. Default: true.
        interp_type: The interpolation filter, for both downscaling and upscaling. Default: "linear".
        min_filter: The filter for downscaling. Default: "linear".
        mag_filter: The filter for upscaling, and for an axis that keeps its size. Default: "linear".
        antialias: Antialiases when downscaling. With `compat: opencv` it is off by default, and with `compat: torch` it must be on. Default: true.
        dtype: The output's element type, by default the input's.
        """
        return _cast("_Node", _call("experimental.tensor_resize", locals(), 1))
    class inputs:
        @staticmethod
        def video(*, sequence_length: int | None = None, step: int | None = None, fps: float | None = None, last_sequence_policy: _Literal["partial", "pad", "drop"] | None = None, size: float | _ArrayLike | None = None, resize_x: float | None = None, resize_y: float | None = None, resize_z: float | None = None, resize_shorter: float | None = None, resize_longer: float | None = None, mode: _Literal["default", "stretch", "not_larger", "not_smaller"] | None = None, max_size: float | _ArrayLike | None = None, roi_start: float | _ArrayLike | None = None, roi_end: float | _ArrayLike | None = None, roi_relative: bool | int | None = None, subpixel_scale: bool | int | None = None, min_pixels: int | None = None, max_pixels: int | None = None, size_multiple: int | None = None, size_rule: _Literal["transformers", "sam", "janus", "idefics3", "pixtral", "dpt", "vilt", "yolos", "qwen2_vl", "qwen3_vl", "siglip2", "gemma4"] | None = None, size_rounding: _Literal["nearest", "up", "down"] | None = None, min_size: int | None = None, frame_multiple: int | None = None, interp_type: _Literal["nearest", "INTERP_NN", "nn", "linear", "INTERP_LINEAR", "cubic", "INTERP_CUBIC", "lanczos3", "INTERP_LANCZOS3", "triangular", "INTERP_TRIANGULAR", "gaussian", "INTERP_GAUSSIAN", "area", "INTERP_AREA", "box", "INTERP_BOX", "hamming", "INTERP_HAMMING"] | None = None, min_filter: _Literal["nearest", "INTERP_NN", "nn", "linear", "INTERP_LINEAR", "cubic", "INTERP_CUBIC", "lanczos3", "INTERP_LANCZOS3", "triangular", "INTERP_TRIANGULAR", "gaussian", "INTERP_GAUSSIAN", "area", "INTERP_AREA", "box", "INTERP_BOX", "hamming", "INTERP_HAMMING"] | None = None, mag_filter: _Literal["nearest", "INTERP_NN", "nn", "linear", "INTERP_LINEAR", "cubic", "INTERP_CUBIC", "lanczos3", "INTERP_LANCZOS3", "triangular", "INTERP_TRIANGULAR", "gaussian", "INTERP_GAUSSIAN", "area", "INTERP_AREA", "box", "INTERP_BOX", "hamming", "INTERP_HAMMING"] | None = None, antialias: bool | int | None = None, affine: object = None, blocking: object = None, bytes_per_sample_hint: object = None, no_copy: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
            """DALI's name for `inputs.video`.

            sequence_length: The number of frames in a sample. Default: 1.
            step: The distance in frames between the starts of samples. The default is `sequence_length`.
            fps: Limits the frame rate, by keeping only the first frame of every `1 / fps` seconds.
            last_sequence_policy: What happens to a sequence that is cut short, as at the end of the stream. `pad` adds zeros. Default: "partial".
            size: The output size: a number for each spatial axis, such as `[height, width]`, or one for all. With 0, `mode` chooses the size. A negative size flips the axis.
            resize_x: The width, as in `size`.
            resize_y: The height, as in `size`.
            resize_z: A volume's depth, as in `size`.
            resize_shorter: Resizes the shorter side to this length, and keeps the aspect ratio.
            resize_longer: Resizes the longer side to this length, and keeps the aspect ratio.
            mode: `default` scales an axis without a size in proportion to the others, and `stretch` leaves it unchanged. `not_larger` fits the image inside the size and `not_smaller` covers the size, and both keep the aspect ratio. Default: "default".
            max_size: The maximum size of each spatial axis, or one maximum for all. 0 means no limit.
            roi_start: One corner of the region of interest, in the same axis order as `size`.
            roi_end: The opposite corner of the region. An axis is flipped if its end is before its start.
            roi_relative: `roi_start` and `roi_end` are fractions of the input instead of pixels. Default: false.
            subpixel_scale: If the size is fractional, adjusts the region of interest so that the scale stays exact. Default: true.
            min_pixels: Upscales a smaller image to at least this many pixels. Use it in place of a size.
            max_pixels: Downscales a larger image to at most this many pixels. Use it in place of a size.
            size_multiple: Rounds each side to a multiple of this, as Qwen2-VL does. Use it in place of a size, or with `size_rule`. Default: 1.
            size_rule: Computes the size [as a model's own processor does](images.md#sizes-that-models-choose).
            size_rounding: How a side is rounded to `size_multiple`, for a `size_rule` that takes a size. Default: "nearest".
            min_size: The minimum length of a side, for a `size_rule` that takes a size. Default: 0.
            frame_multiple: The number of frames in a patch, for the `qwen3_vl` rule. A single image counts as that many frames. Default: 1.
            interp_type: The interpolation filter, for both downscaling and upscaling. Default: "linear".
            min_filter: The filter for downscaling. Default: "linear".
            mag_filter: The filter for upscaling, and for an axis that keeps its size. Default: "linear".
            antialias: Antialiases when downscaling. With `compat: opencv` it is off by default, and with `compat: torch` it must be on. Default: true.
            """
            return _cast("_Node", _call("experimental.inputs.video", locals(), 1))
    class readers:
        @staticmethod
        def video(*, file_root: _Text | None = None, file_list: _Text | None = None, filenames: _Text | _Sequence[_Text] | None = None, name_column: _Text | None = None, labels: int | _ArrayLike | None = None, label_column: _Text | None = None, classes: _Text | _Sequence[_Text] | None = None, classes_from: _Text | None = None, file_filters: _Text | _Sequence[_Text] | None = None, dir_filters: _Text | _Sequence[_Text] | None = None, label_matrix: _Text | None = None, sequence_length: int, stride: int | None = None, step: int | None = None, enable_frame_num: bool | int | None = None, enable_timestamps: bool | int | None = None, image_type: _Literal["rgb", "ycbcr"] | None = None, dtype: object | None = None, normalized: bool | int | None = None, channels: int | None = None, additional_decode_surfaces: object = None, skip_vfr_check: object = None, minibatch_size: object = None, temp_buffer_hint: object = None, file_list_format: _Literal["timestamps", "frames"] | None = None, file_list_rounding: _Literal["start_down_end_up", "start_up_end_down", "all_up", "all_down"] | None = None, pad_mode: _Literal["none", "constant", "edge", "repeat", "reflect_101", "reflect", "reflect_1001", "symmetric"] | None = None, fill_value: int | _ArrayLike | None = None, file_list_include_end: object = None, random_shuffle: bool | int | None = None, shuffle_after_epoch: bool | int | None = None, seed: int | None = None, shard_id: int | None = None, num_shards: int | None = None, stick_to_shard: bool | int | None = None, pad_last_batch: bool | int | None = None, initial_fill: int | None = None, window_bytes: int | None = None, use_o_direct: bool | int | None = None, prefetch_queue_depth: int | None = None, bytes_per_sample_hint: object = None, dont_use_mmap: object = None, lazy_init: object = None, preserve: object = None, read_ahead: object = None, skip_cached_images: object = None, tensor_init_bytes: object = None, name: str | None = None, device: str | None = None) -> _Any:
            """Reads video as `readers.video` does, but with the range and padding arguments of DALI's newer reader. Its timestamps are float64.

            file_root: The dataset's folder. With a list of files, it is the folder that their names are relative to.
            file_list: A text file with `name label [start [end]]` on each line, a CSV file or JSON Lines. Names are relative to it, or to `file_root`.
            filenames: The file names, or `list:HASH` for an uploaded list.
            name_column: The column of `file_list` that holds the file names, by header or by number from 1.
            labels: One for each of `filenames`; by default their indexes.
            label_column: The column that holds the labels. An empty string makes each label its row number, from 0.
            classes: The class names in label order, for class folders and text labels.
            classes_from: Takes the classes from another folder or list, such as the training set, in place of `classes`.
            file_filters: Globs for the files to read. The default matches these extensions: mp4, m4v, mov, mkv, webm, avi, ts, mts, m2ts, mpg, mpeg, 3gp, 3g2, flv, wmv, ogv, mxf, asf, vob, m2v, dv, ivf, y4m, gif, h264, 264, h265, 265, hevc.
            dir_filters: Globs for the class folders. `.` selects the files directly in `file_root`.
            label_matrix: A `.npy` array whose rows replace the labels: a file with label i gets row i.
            sequence_length: The number of frames in a sequence.
            stride: The distance between consecutive frames of a sequence. Default: 1.
            step: The distance in frames between the starts of sequences. If negative, it is `sequence_length` times `stride`. Default: -1.
            enable_frame_num: Adds the output with the first frame's number. Default: false.
            enable_timestamps: Adds the output with the seconds since the video's first frame. Default: false.
            image_type: The colour space. With `ycbcr`, the decoded values are not converted. Default: "rgb".
            dtype: The frames' element type. Default: "uint8".
            normalized: Divides by 255. It needs `dtype: float32`. Default: false.
            channels: The number of channels, which must be 3. Default: 3.
            file_list_format: The unit of the ranges in `file_list`. Default: "timestamps".
            file_list_rounding: How the ends of a range in seconds are rounded to frames. Default: "start_down_end_up".
            pad_mode: How to pad sequences that run past the end of a video. `none` drops them. Default: "none".
            fill_value: For `pad_mode: constant`: one level, or one for each channel; 0 by default.
            random_shuffle: Shuffles the samples anew in each epoch. Default: false.
            shuffle_after_epoch: Shuffles as `random_shuffle` does, and redistributes samples among the shards in each epoch, even with `stick_to_shard`. Default: false.
            seed: The seed for shuffling. If it is unset or negative, the pipeline's seed is used.
            shard_id: The shard to read, unless the stream sets its own `shard_id`. Default: 0.
            num_shards: The number of shards, unless the stream sets its own `num_shards`. Default: 1.
            stick_to_shard: Keeps a stream on the same shard. By default it moves to the next shard in each epoch. Default: false.
            pad_last_batch: Fills the last batch, unless the stream sets its own `last_batch`. Default: false.
            initial_fill: The size of the shuffle window, in samples. Default: 1024.
            window_bytes: Also ends the shuffle window once it holds this many bytes, counting 1,024 extra bytes for each sample. Default: 1073741824.
            use_o_direct: Reads local files with `O_DIRECT`, bypassing the page cache. Default: false.
            prefetch_queue_depth: The number of batches to prefetch, up to 1,024. It applies only if it exceeds the spec's `prefetch_queue_depth`.
            """
            return _call("experimental.readers.video", locals(), None)

class inputs:
    @staticmethod
    def audio(*, window_seconds: float | None = None, step_seconds: float | None = None, sample_rate: int | None = None, downmix: bool | int | None = None, last_sequence_policy: _Literal["partial", "pad", "drop"] | None = None, pcm_dtype: object | None = None, pcm_rate: int | None = None, pcm_channels: int | None = None, name: str | None = None, device: str | None = None) -> tuple[_Node, _Node]:
        """Declares a live audio input, whose bytes continue across the messages of a stream. It returns float32 windows of shape [time, channels] with values from -1 to 1, and each window's start time in seconds.

        window_seconds: The length of a window in seconds. Default: 1.
        step_seconds: The time between the starts of windows. The default is `window_seconds`.
        sample_rate: Resamples to this rate in hertz, as `decoders.audio` does.
        downmix: Averages the channels, and drops their axis. Default: false.
        last_sequence_policy: What happens to a window that is cut short, as at the end of the stream. `pad` adds zeros. Default: "partial".
        pcm_dtype: Reads the bytes as raw little-endian PCM of this type.
        pcm_rate: The sampling rate of raw PCM, in hertz.
        pcm_channels: The number of interleaved channels in raw PCM, which is 1 by default.
        """
        return _cast("tuple[_Node, _Node]", _call("inputs.audio", locals(), 2))
    @staticmethod
    def video(*, sequence_length: int | None = None, step: int | None = None, fps: float | None = None, last_sequence_policy: _Literal["partial", "pad", "drop"] | None = None, size: float | _ArrayLike | None = None, resize_x: float | None = None, resize_y: float | None = None, resize_z: float | None = None, resize_shorter: float | None = None, resize_longer: float | None = None, mode: _Literal["default", "stretch", "not_larger", "not_smaller"] | None = None, max_size: float | _ArrayLike | None = None, roi_start: float | _ArrayLike | None = None, roi_end: float | _ArrayLike | None = None, roi_relative: bool | int | None = None, subpixel_scale: bool | int | None = None, min_pixels: int | None = None, max_pixels: int | None = None, size_multiple: int | None = None, size_rule: _Literal["transformers", "sam", "janus", "idefics3", "pixtral", "dpt", "vilt", "yolos", "qwen2_vl", "qwen3_vl", "siglip2", "gemma4"] | None = None, size_rounding: _Literal["nearest", "up", "down"] | None = None, min_size: int | None = None, frame_multiple: int | None = None, interp_type: _Literal["nearest", "INTERP_NN", "nn", "linear", "INTERP_LINEAR", "cubic", "INTERP_CUBIC", "lanczos3", "INTERP_LANCZOS3", "triangular", "INTERP_TRIANGULAR", "gaussian", "INTERP_GAUSSIAN", "area", "INTERP_AREA", "box", "INTERP_BOX", "hamming", "INTERP_HAMMING"] | None = None, min_filter: _Literal["nearest", "INTERP_NN", "nn", "linear", "INTERP_LINEAR", "cubic", "INTERP_CUBIC", "lanczos3", "INTERP_LANCZOS3", "triangular", "INTERP_TRIANGULAR", "gaussian", "INTERP_GAUSSIAN", "area", "INTERP_AREA", "box", "INTERP_BOX", "hamming", "INTERP_HAMMING"] | None = None, mag_filter: _Literal["nearest", "INTERP_NN", "nn", "linear", "INTERP_LINEAR", "cubic", "INTERP_CUBIC", "lanczos3", "INTERP_LANCZOS3", "triangular", "INTERP_TRIANGULAR", "gaussian", "INTERP_GAUSSIAN", "area", "INTERP_AREA", "box", "INTERP_BOX", "hamming", "INTERP_HAMMING"] | None = None, antialias: bool | int | None = None, affine: object = None, blocking: object = None, bytes_per_sample_hint: object = None, no_copy: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> tuple[_Node, _Node]:
        """Declares a live video input, whose bytes continue across the messages of a stream. It returns sequences of uint8 RGB frames in FHWC layout, and each frame's time in seconds, which is -1 for padding. With the arguments of `resize`, frames are resized during colour conversion.

        sequence_length: The number of frames in a sample. Default: 1.
        step: The distance in frames between the starts of samples. The default is `sequence_length`.
        fps: Limits the frame rate, by keeping only the first frame of every `1 / fps` seconds.
        last_sequence_policy: What happens to a sequence that is cut short, as at the end of the stream. `pad` adds zeros. Default: "partial".
        size: The output size: a number for each spatial axis, such as `[height, width]`, or one for all. With 0, `mode` chooses the size. A negative size flips the axis.
        resize_x: The width, as in `size`.
        resize_y: The height, as in `size`.
        resize_z: A volume's depth, as in `size`.
        resize_shorter: Resizes the shorter side to this length, and keeps the aspect ratio.
        resize_longer: Resizes the longer side to this length, and keeps the aspect ratio.
        mode: `default` scales an axis without a size in proportion to the others, and `stretch` leaves it unchanged. `not_larger` fits the image inside the size and `not_smaller` covers the size, and both keep the aspect ratio. Default: "default".
        max_size: The maximum size of each spatial axis, or one maximum for all. 0 means no limit.
        roi_start: One corner of the region of interest, in the same axis order as `size`.
        roi_end: The opposite corner of the region. An axis is flipped if its end is before its start.
        roi_relative: `roi_start` and `roi_end` are fractions of the input instead of pixels. Default: false.
        subpixel_scale: If the size is fractional, adjusts the region of interest so that the scale stays exact. Default: true.
        min_pixels: Upscales a smaller image to at least this many pixels. Use it in place of a size.
        max_pixels: Downscales a larger image to at most this many pixels. Use it in place of a size.
        size_multiple: Rounds each side to a multiple of this, as Qwen2-VL does. Use it in place of a size, or with `size_rule`. Default: 1.
        size_rule: Computes the size [as a model's own processor does](images.md#sizes-that-models-choose).
        size_rounding: How a side is rounded to `size_multiple`, for a `size_rule` that takes a size. Default: "nearest".
        min_size: The minimum length of a side, for a `size_rule` that takes a size. Default: 0.
        frame_multiple: The number of frames in a patch, for the `qwen3_vl` rule. A single image counts as that many frames. Default: 1.
        interp_type: The interpolation filter, for both downscaling and upscaling. Default: "linear".
        min_filter: The filter for downscaling. Default: "linear".
        mag_filter: The filter for upscaling, and for an axis that keeps its size. Default: "linear".
        antialias: Antialiases when downscaling. With `compat: opencv` it is off by default, and with `compat: torch` it must be on. Default: true.
        """
        return _cast("tuple[_Node, _Node]", _call("inputs.video", locals(), 2))

class io:
    class file:
        @staticmethod
        @_takes_lists
        def read(_input0: _Input, /, *, dont_use_mmap: object = None, use_o_direct: object = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
            """Reads a local file and returns its bytes. The input is the file's name, as UTF-8 in uint8. The file must be under `HEADRACE_DATA_ROOTS`, and a relative name starts at the first root.
            """
            return _cast("_Node", _call("io.file.read", locals(), 1))

class noise:
    @staticmethod
    @_takes_lists
    def gaussian(_input0: _Input, /, *, mean: float | _Node | None = None, stddev: float | _Node | None = None, seed: int | None = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
        """Adds Gaussian noise to each element, then rounds and clamps. The CPU and the GPU draw the same numbers, which differ from DALI's.

        mean: The noise's mean. Default: 0.
        stddev: The noise's standard deviation. Default: 1.
        seed: Takes the place of the pipeline's seed and the node's id, unless it is negative.
        """
        return _cast("_Node", _call("noise.gaussian", locals(), 1))
    @staticmethod
    @_takes_lists
    def salt_and_pepper(_input0: _Input, /, *, prob: float | _Node | None = None, salt_vs_pepper: float | _Node | None = None, salt_val: float | _Node | None = None, pepper_val: float | _Node | None = None, per_channel: bool | int | None = None, seed: int | None = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
        """Sets random pixels to `salt_val` or `pepper_val`. The noise has DALI's distribution, and is the same on the CPU and the GPU.

        prob: The chance that a pixel is replaced. Default: 0.05.
        salt_vs_pepper: The chance that a pixel which is replaced becomes salt. Default: 0.5.
        salt_val: The value of salt. The default is the type's maximum, or 1 for floats.
        pepper_val: The value of pepper. The default is the type's minimum, or -1 for floats.
        per_channel: Draws separately for each channel. The channel axis is `C`, or the last axis if there is no layout. Default: false.
        seed: Takes the place of the pipeline's seed and the node's id, unless it is negative.
        """
        return _cast("_Node", _call("noise.salt_and_pepper", locals(), 1))
    @staticmethod
    @_takes_lists
    def shot(_input0: _Input, /, *, factor: float | _Node | None = None, seed: int | None = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
        """Adds shot noise: it computes `factor * poisson(max(0, input / factor))` in float32, then rounds and clamps. The noise has DALI's distribution, and is the same on the CPU and the GPU.

        factor: The strength of the noise. 0 adds none. Default: 20.
        seed: Takes the place of the pipeline's seed and the node's id, unless it is negative.
        """
        return _cast("_Node", _call("noise.shot", locals(), 1))

class random:
    @staticmethod
    @_takes_lists
    def beta(_input0: _Input | None = None, /, *, alpha: float | _Node | None = None, beta: float | _Node | None = None, shape: int | _ArrayLike | _Node | None = None, dtype: object | None = None, seed: int | None = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
        """Draws from a beta distribution, as Mixup does. With an input, the output has that input's shape.

        alpha: The first parameter. The mean is `alpha / (alpha + beta)`. Default: 1.
        beta: The second parameter. Default: 1.
        shape: The shape of each sample. Without it or an input, a sample is one number.
        dtype: The output's element type. Values are converted as in `cast`. Default: "float32".
        seed: Takes the place of the pipeline's seed and the node's id, unless it is negative.
        """
        return _cast("_Node", _call("random.beta", locals(), 1))
    @staticmethod
    @_takes_lists
    def choice(_input0: _Input, _input1: _Input | None = None, /, *, p: float | _ArrayLike | _Node | None = None, shape: int | _ArrayLike | _Node | None = None, seed: int | None = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
        """Draws random items along the input's first axis, like NumPy's `choice`. If the input is a single integer n, it draws from 0 to n - 1. A second input sets the shape of the draws.

        p: The probability of each item. They must sum to 1, and are equal by default.
        shape: The shape of each sample. Without it or an input, a sample is one number.
        seed: Takes the place of the pipeline's seed and the node's id, unless it is negative.
        """
        return _cast("_Node", _call("random.choice", locals(), 1))
    @staticmethod
    @_takes_lists
    def coin_flip(_input0: _Input | None = None, /, *, probability: float | _Node | None = None, shape: int | _ArrayLike | _Node | None = None, dtype: object | None = None, seed: int | None = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
        """Draws ones and zeros from a Bernoulli distribution. With an input, the output has that input's shape.

        probability: The probability of a 1. Values outside 0 to 1 are clamped. Default: 0.5.
        shape: The shape of each sample. Without it or an input, a sample is one number.
        dtype: The output's element type. Default: "int32".
        seed: Takes the place of the pipeline's seed and the node's id, unless it is negative.
        """
        return _cast("_Node", _call("random.coin_flip", locals(), 1))
    @staticmethod
    @_takes_lists
    def normal(_input0: _Input | None = None, /, *, mean: float | _Node | None = None, stddev: float | _Node | None = None, shape: int | _ArrayLike | _Node | None = None, dtype: object | None = None, seed: int | None = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
        """Draws from a normal distribution, with float32 precision for any `dtype`. With an input, the output has that input's shape.

        mean: The distribution's mean. Default: 0.
        stddev: The distribution's standard deviation. Default: 1.
        shape: The shape of each sample. Without it or an input, a sample is one number.
        dtype: The output's element type. Values are converted as in `cast`. Default: "float32".
        seed: Takes the place of the pipeline's seed and the node's id, unless it is negative.
        """
        return _cast("_Node", _call("random.normal", locals(), 1))
    @staticmethod
    @_takes_lists
    def uniform(_input0: _Input | None = None, /, *, range: float | _ArrayLike | _Node | None = None, values: float | _ArrayLike | _Node | None = None, shape: int | _ArrayLike | _Node | None = None, dtype: object | None = None, seed: int | None = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
        """Draws uniformly from a range or a list of values. With an input, the output has that input's shape. For integer types, results round half away from zero and are clamped.

        range: The range `[low, high)`. For an integer `dtype`, both ends are truncated, and each is drawn half as often as a number between them, as in DALI. For equally likely integers, use `values`. Default: [-1,1].
        values: Values to pick from with equal probability, in place of `range`.
        shape: The shape of each sample. Without it or an input, a sample is one number.
        dtype: The output's element type. Default: "float32".
        seed: Takes the place of the pipeline's seed and the node's id, unless it is negative.
        """
        return _cast("_Node", _call("random.uniform", locals(), 1))

class readers:
    @staticmethod
    def arrow(*, paths: _Text | _Sequence[_Text], columns: _Text | _Sequence[_Text], on_null: _Literal["fail", "empty"] | None = None, random_shuffle: bool | int | None = None, shuffle_after_epoch: bool | int | None = None, seed: int | None = None, shard_id: int | None = None, num_shards: int | None = None, stick_to_shard: bool | int | None = None, pad_last_batch: bool | int | None = None, initial_fill: int | None = None, window_bytes: int | None = None, weights: float | _ArrayLike | None = None, epoch_size: int | None = None, use_o_direct: bool | int | None = None, prefetch_queue_depth: int | None = None, bytes_per_sample_hint: object = None, dont_use_mmap: object = None, lazy_init: object = None, preserve: object = None, read_ahead: object = None, skip_cached_images: object = None, tensor_init_bytes: object = None, name: str | None = None, device: str | None = None) -> _Any:
        """Reads rows from Arrow IPC files and streams, such as Feather files and those of Hugging Face's `save_to_disk`. Buffers can be uncompressed, LZ4 or Zstandard.

        paths: The Arrow files. Globs and braces are expanded.
        columns: The columns to read. Use dots for fields of structs, also inside lists, as in `image.bytes` or `objects.bbox`. A binary or string column becomes uint8 [length]. Numbers and bools keep their type, as scalars. Dates, times and timestamps become their integer values. A decimal becomes float64, or int64 if it has no decimal places. A tensor keeps its shape. Each level of list adds an axis, and a row fails if its nested lists differ in length. A list of binaries or strings becomes uint8 [n, longest], padded with zeros.
        on_null: With `fail`, a null fails its row. With `empty`, a null binary, string or list is empty, a null float is NaN, and any other null is 0. Default: "fail".
        random_shuffle: Shuffles the samples anew in each epoch. Default: false.
        shuffle_after_epoch: Shuffles as `random_shuffle` does, and redistributes samples among the shards in each epoch, even with `stick_to_shard`. Default: false.
        seed: The seed for shuffling. If it is unset or negative, the pipeline's seed is used.
        shard_id: The shard to read, unless the stream sets its own `shard_id`. Default: 0.
        num_shards: The number of shards, unless the stream sets its own `num_shards`. Default: 1.
        stick_to_shard: Keeps a stream on the same shard. By default it moves to the next shard in each epoch. Default: false.
        pad_last_batch: Fills the last batch, unless the stream sets its own `last_batch`. Default: false.
        initial_fill: The size of the shuffle window, in samples. Default: 1024.
        window_bytes: Also ends the shuffle window once it holds this many bytes, counting 1,024 extra bytes for each sample. Default: 268435456.
        weights: A weight for each path. The paths are then mixed at random in these proportions.
        epoch_size: The number of samples in an epoch of a weighted mix. A source that runs out then starts again.
        use_o_direct: Reads local files with `O_DIRECT`, bypassing the page cache. Default: false.
        prefetch_queue_depth: The number of batches to prefetch, up to 1,024. It applies only if it exceeds the spec's `prefetch_queue_depth`.
        """
        return _call("readers.arrow", locals(), None)
    @staticmethod
    @_formerly(save_img_ids="image_ids", meta_files_path="preprocessed_annotations", dump_meta_files="save_preprocessed_annotations")
    def coco(*, annotations_file: _Text, file_root: _Text | None = None, images: _Text | _Sequence[_Text] | None = None, ltrb: bool | int | None = None, ratio: bool | int | None = None, size_threshold: float | None = None, include_iscrowd: bool | int | None = None, skip_empty: bool | int | None = None, avoid_class_remapping: bool | int | None = None, polygon_masks: bool | int | None = None, pixelwise_masks: bool | int | None = None, image_ids: bool | int | None = None, adjust_orientation: bool | int | None = None, masks: object = None, preprocessed_annotations: object = None, save_preprocessed_annotations: object = None, save_preprocessed_annotations_dir: object = None, dump_meta_files: object = None, dump_meta_files_path: object = None, meta_files_path: object = None, save_img_ids: object = None, random_shuffle: bool | int | None = None, shuffle_after_epoch: bool | int | None = None, seed: int | None = None, shard_id: int | None = None, num_shards: int | None = None, stick_to_shard: bool | int | None = None, pad_last_batch: bool | int | None = None, initial_fill: object = None, use_o_direct: bool | int | None = None, prefetch_queue_depth: int | None = None, bytes_per_sample_hint: object = None, dont_use_mmap: object = None, lazy_init: object = None, preserve: object = None, read_ahead: object = None, skip_cached_images: object = None, tensor_init_bytes: object = None, name: str | None = None, device: str | None = None) -> _Any:
        """Reads a COCO dataset, with the same results as DALI. It returns each image's encoded bytes, its float32 boxes [objects, 4] and its int32 labels [objects], followed by any outputs of `polygon_masks`, `pixelwise_masks` and `image_ids`. Images are ordered by id, and labels number the "categories" from 1. If a JPEG has a 90-degree EXIF rotation but the annotations give its unrotated size, the rotation is removed, so that the decoded image matches its boxes.

        annotations_file: The JSON file, in COCO's format.
        file_root: The folder that image names are relative to. The default is the folder of `annotations_file`.
        images: The names of the images to read, in this order; by default all.
        ltrb: Boxes are `[left, top, right, bottom]` instead of `[x, y, width, height]`. Default: false.
        ratio: Returns boxes and vertices as fractions of the image's size instead of pixels. Default: false.
        size_threshold: Skips objects with a side shorter than this many pixels. Default: 0.1.
        include_iscrowd: Keeps the objects that are marked as crowds. Default: true.
        skip_empty: Leaves out images that have no object left. Default: false.
        avoid_class_remapping: Uses the category ids as labels. Default: false.
        polygon_masks: Adds two outputs: the polygons as int32 [polygons, 3] (object index, first vertex, end vertex), and the vertices as float32 [vertices, 2]. RLE masks have no polygons. Default: false.
        pixelwise_masks: Adds a mask of labels, as `segmentation.draw_coco_mask` draws it. Default: false.
        image_ids: Adds the image's id, as int32 [1]. Default: false.
        adjust_orientation: Whether the images' decoder turns them upright. It is taken from a decoder that reads this node. Where neither has it, a photo whose size does not tell whether it was labelled upright or as stored is a bad sample.
        random_shuffle: Shuffles the samples anew in each epoch. Default: false.
        shuffle_after_epoch: Shuffles as `random_shuffle` does, and redistributes samples among the shards in each epoch, even with `stick_to_shard`. Default: false.
        seed: The seed for shuffling. If it is unset or negative, the pipeline's seed is used.
        shard_id: The shard to read, unless the stream sets its own `shard_id`. Default: 0.
        num_shards: The number of shards, unless the stream sets its own `num_shards`. Default: 1.
        stick_to_shard: Keeps a stream on the same shard. By default it moves to the next shard in each epoch. Default: false.
        pad_last_batch: Fills the last batch, unless the stream sets its own `last_batch`. Default: false.
        use_o_direct: Reads local files with `O_DIRECT`, bypassing the page cache. Default: false.
        prefetch_queue_depth: The number of batches to prefetch, up to 1,024. It applies only if it exceeds the spec's `prefetch_queue_depth`.
        """
        return _call("readers.coco", locals(), 3 + bool(polygon_masks) + bool(polygon_masks) + bool(pixelwise_masks) + bool(image_ids))
    @staticmethod
    def file(*, file_root: _Text | None = None, file_list: _Text | None = None, files: _Text | _Sequence[_Text] | None = None, name_column: _Text | None = None, labels: int | _ArrayLike | None = None, label_column: _Text | None = None, classes: _Text | _Sequence[_Text] | None = None, classes_from: _Text | None = None, file_filters: _Text | _Sequence[_Text] | None = None, dir_filters: _Text | _Sequence[_Text] | None = None, case_sensitive_filter: bool | int | None = None, pair_by: _Literal["name", "position"] | None = None, random_shuffle: bool | int | None = None, shuffle_after_epoch: bool | int | None = None, seed: int | None = None, shard_id: int | None = None, num_shards: int | None = None, stick_to_shard: bool | int | None = None, pad_last_batch: bool | int | None = None, initial_fill: object = None, use_o_direct: bool | int | None = None, prefetch_queue_depth: int | None = None, bytes_per_sample_hint: object = None, dont_use_mmap: object = None, lazy_init: object = None, preserve: object = None, read_ahead: object = None, skip_cached_images: object = None, tensor_init_bytes: object = None, name: str | None = None, device: str | None = None) -> tuple[_Node, _Node]:
        """Returns each file's bytes and its int32 [1] label. With only `file_root`, each subfolder is a class, as in torchvision's `ImageFolder`.

        file_root: The dataset's folder. With a list of files, it is the folder that their names are relative to.
        file_list: A text file with a name and a label on each line, a CSV file or JSON Lines. Names are relative to it, or to `file_root`.
        files: The file names, or `list:HASH` for an uploaded list.
        name_column: The column of `file_list` that holds the file names, by header or by number from 1.
        labels: One for each of `files`; by default their indexes.
        label_column: The column that holds the labels. An empty string makes each label its row number, from 0.
        classes: The class names in label order, for class folders and text labels.
        classes_from: Takes the classes from another folder or list, such as the training set, in place of `classes`.
        file_filters: Globs for the files to read. The default matches these extensions: jpg, jpeg, jpe, jfif, png, apng, bmp, gif, tif, tiff, pnm, ppm, pgm, pbm, jp2, j2k, webp, avif, heic, heif, jxl, hif, pfm, tga, wav, flac, ogg, oga, opus, mp3, m4a, aac, aif, aiff, au, caf, wma, m4b, mp2, ac3, amr, sph, w64, wv, weba, mka.
        dir_filters: Globs for the class folders. `.` selects the files directly in `file_root`.
        case_sensitive_filter: Makes the filters case-sensitive. Default: false.
        pair_by: How this reader's files are paired with the first reader's. By default, folders pair by name, and lists in your own order pair by position.
        random_shuffle: Shuffles the samples anew in each epoch. Default: false.
        shuffle_after_epoch: Shuffles as `random_shuffle` does, and redistributes samples among the shards in each epoch, even with `stick_to_shard`. Default: false.
        seed: The seed for shuffling. If it is unset or negative, the pipeline's seed is used.
        shard_id: The shard to read, unless the stream sets its own `shard_id`. Default: 0.
        num_shards: The number of shards, unless the stream sets its own `num_shards`. Default: 1.
        stick_to_shard: Keeps a stream on the same shard. By default it moves to the next shard in each epoch. Default: false.
        pad_last_batch: Fills the last batch, unless the stream sets its own `last_batch`. Default: false.
        use_o_direct: Reads local files with `O_DIRECT`, bypassing the page cache. Default: false.
        prefetch_queue_depth: The number of batches to prefetch, up to 1,024. It applies only if it exceeds the spec's `prefetch_queue_depth`.
        """
        return _cast("tuple[_Node, _Node]", _call("readers.file", locals(), 2))
    @staticmethod
    def nemo_asr(*, manifest_filepaths: _Text | _Sequence[_Text], sample_rate: float | None = None, quality: float | None = None, antialias: bool | int | None = None, downmix: bool | int | None = None, dtype: object | None = None, min_duration: float | None = None, max_duration: float | None = None, read_sample_rate: bool | int | None = None, read_text: bool | int | None = None, read_idxs: bool | int | None = None, normalize_text: object = None, random_shuffle: bool | int | None = None, shuffle_after_epoch: bool | int | None = None, seed: int | None = None, shard_id: int | None = None, num_shards: int | None = None, stick_to_shard: bool | int | None = None, pad_last_batch: bool | int | None = None, initial_fill: object = None, use_o_direct: bool | int | None = None, prefetch_queue_depth: int | None = None, bytes_per_sample_hint: object = None, dont_use_mmap: object = None, lazy_init: object = None, preserve: object = None, read_ahead: object = None, skip_cached_images: object = None, tensor_init_bytes: object = None, name: str | None = None, device: str | None = None) -> _Any:
        """Reads NeMo ASR manifests, and decodes each entry's audio from its `offset` for its `duration`, as `decoders.audio` does. The optional outputs follow in this order: the sampling rate, the `text` as UTF-8 bytes, and the entry's int64 [1] index after filtering. A relative `audio_filepath` is looked up in the manifest's folder, and then in the first data root.

        manifest_filepaths: The manifests, as JSON Lines.
        sample_rate: Resamples to this rate in hertz, if it is above 0. Default: -1.
        quality: As in `decoders.audio`. Default: 50.
        antialias: As in `decoders.audio`. Default: true.
        downmix: Averages the channels, and drops their axis. Default: true.
        dtype: The sound's element type. Default: "float32".
        min_duration: If it is above 0, leaves out lines with a shorter `duration`, or with none. Default: 0.
        max_duration: If it is above 0, leaves out lines with a longer `duration`. Default: 0.
        read_sample_rate: Adds the output with the sampling rate. Default: true.
        read_text: Adds the output with the transcript. Default: true.
        read_idxs: Adds the output with the line's position. Default: false.
        random_shuffle: Shuffles the samples anew in each epoch. Default: false.
        shuffle_after_epoch: Shuffles as `random_shuffle` does, and redistributes samples among the shards in each epoch, even with `stick_to_shard`. Default: false.
        seed: The seed for shuffling. If it is unset or negative, the pipeline's seed is used.
        shard_id: The shard to read, unless the stream sets its own `shard_id`. Default: 0.
        num_shards: The number of shards, unless the stream sets its own `num_shards`. Default: 1.
        stick_to_shard: Keeps a stream on the same shard. By default it moves to the next shard in each epoch. Default: false.
        pad_last_batch: Fills the last batch, unless the stream sets its own `last_batch`. Default: false.
        use_o_direct: Reads local files with `O_DIRECT`, bypassing the page cache. Default: false.
        prefetch_queue_depth: The number of batches to prefetch, up to 1,024. It applies only if it exceeds the spec's `prefetch_queue_depth`.
        """
        return _call("readers.nemo_asr", locals(), 1 + (read_sample_rate in (None, True)) + (read_text in (None, True)) + bool(read_idxs))
    @staticmethod
    def numpy(*, file_root: _Text | None = None, file_list: _Text | None = None, files: _Text | _Sequence[_Text] | None = None, name_column: _Text | None = None, file_filter: _Text | None = None, pair_by: _Literal["name", "position"] | None = None, roi_start: int | _ArrayLike | _Node | None = None, rel_roi_start: float | _ArrayLike | _Node | None = None, roi_end: int | _ArrayLike | _Node | None = None, rel_roi_end: float | _ArrayLike | _Node | None = None, roi_shape: int | _ArrayLike | _Node | None = None, rel_roi_shape: float | _ArrayLike | _Node | None = None, roi_axes: int | _ArrayLike | None = None, out_of_bounds_policy: _Literal["error", "pad", "trim_to_shape"] | None = None, fill_value: float | None = None, cache_header_information: object = None, register_buffers: object = None, random_shuffle: bool | int | None = None, shuffle_after_epoch: bool | int | None = None, seed: int | None = None, shard_id: int | None = None, num_shards: int | None = None, stick_to_shard: bool | int | None = None, pad_last_batch: bool | int | None = None, initial_fill: object = None, use_o_direct: bool | int | None = None, prefetch_queue_depth: int | None = None, bytes_per_sample_hint: object = None, dont_use_mmap: object = None, lazy_init: object = None, preserve: object = None, read_ahead: object = None, skip_cached_images: object = None, tensor_init_bytes: object = None, name: str | None = None, device: str | None = None) -> _Node:
        """Reads arrays from `.npy` files, including Fortran-order and big-endian ones. With only `file_root`, it searches that folder recursively. The `roi_*` arguments select a region as in `slice`. Only that region is read from storage, along with gaps of under 128 KiB (4 MiB in a remote file). If the region depends on another reader's data, the whole file is read.

        file_root: The dataset's folder. With a list of files, it is the folder that their names are relative to.
        file_list: A text file with a name on each line, a CSV file or JSON Lines. Names are relative to it, or to `file_root`.
        files: The file names, or `list:HASH` for an uploaded list.
        name_column: The column of `file_list` that holds the file names, by header or by number from 1.
        file_filter: A case-insensitive glob for the file names. Default: "*.npy".
        pair_by: How this reader's files are paired with the first reader's. By default, folders pair by name, and lists in your own order pair by position.
        roi_start: The start of the region to read, on each axis.
        rel_roi_start: `roi_start` as a fraction of the array's size.
        roi_end: The exclusive end of the region, on each axis.
        rel_roi_end: `roi_end` as a fraction of the array's size.
        roi_shape: The size of the region, on each axis.
        rel_roi_shape: `roi_shape` as a fraction of the array's size.
        roi_axes: The axes that the region is given for; by default all.
        out_of_bounds_policy: What happens if the region reaches outside the array, as in `slice`.
        fill_value: The padding value, which is 0 by default.
        random_shuffle: Shuffles the samples anew in each epoch. Default: false.
        shuffle_after_epoch: Shuffles as `random_shuffle` does, and redistributes samples among the shards in each epoch, even with `stick_to_shard`. Default: false.
        seed: The seed for shuffling. If it is unset or negative, the pipeline's seed is used.
        shard_id: The shard to read, unless the stream sets its own `shard_id`. Default: 0.
        num_shards: The number of shards, unless the stream sets its own `num_shards`. Default: 1.
        stick_to_shard: Keeps a stream on the same shard. By default it moves to the next shard in each epoch. Default: false.
        pad_last_batch: Fills the last batch, unless the stream sets its own `last_batch`. Default: false.
        use_o_direct: Reads local files with `O_DIRECT`, bypassing the page cache. Default: false.
        prefetch_queue_depth: The number of batches to prefetch, up to 1,024. It applies only if it exceeds the spec's `prefetch_queue_depth`.
        """
        return _cast("_Node", _call("readers.numpy", locals(), 1))
    @staticmethod
    def parquet(*, paths: _Text | _Sequence[_Text], columns: _Text | _Sequence[_Text], on_null: _Literal["fail", "empty"] | None = None, random_shuffle: bool | int | None = None, shuffle_after_epoch: bool | int | None = None, seed: int | None = None, shard_id: int | None = None, num_shards: int | None = None, stick_to_shard: bool | int | None = None, pad_last_batch: bool | int | None = None, initial_fill: int | None = None, window_bytes: int | None = None, weights: float | _ArrayLike | None = None, epoch_size: int | None = None, use_o_direct: bool | int | None = None, prefetch_queue_depth: int | None = None, bytes_per_sample_hint: object = None, dont_use_mmap: object = None, lazy_init: object = None, preserve: object = None, read_ahead: object = None, skip_cached_images: object = None, tensor_init_bytes: object = None, name: str | None = None, device: str | None = None) -> _Any:
        """Reads rows from Parquet files, one page at a time. Pages can be uncompressed, Snappy, Zstandard, gzip, Brotli or LZ4. Encrypted files are rejected.

        paths: The Parquet files. Globs and braces are expanded.
        columns: The columns to read. Use dots for fields of structs, also inside lists, as in `image.bytes` or `objects.bbox`. A binary or string column becomes uint8 [length]. Numbers and bools keep their type, as scalars. Dates, times and timestamps become their integer values. A decimal becomes float64, or int64 if it has no decimal places. A tensor keeps its shape. Each level of list adds an axis, and a row fails if its nested lists differ in length. A list of binaries or strings becomes uint8 [n, longest], padded with zeros.
        on_null: With `fail`, a null fails its row. With `empty`, a null binary, string or list is empty, a null float is NaN, and any other null is 0. Default: "fail".
        random_shuffle: Shuffles the samples anew in each epoch. Default: false.
        shuffle_after_epoch: Shuffles as `random_shuffle` does, and redistributes samples among the shards in each epoch, even with `stick_to_shard`. Default: false.
        seed: The seed for shuffling. If it is unset or negative, the pipeline's seed is used.
        shard_id: The shard to read, unless the stream sets its own `shard_id`. Default: 0.
        num_shards: The number of shards, unless the stream sets its own `num_shards`. Default: 1.
        stick_to_shard: Keeps a stream on the same shard. By default it moves to the next shard in each epoch. Default: false.
        pad_last_batch: Fills the last batch, unless the stream sets its own `last_batch`. Default: false.
        initial_fill: The size of the shuffle window, in samples. Default: 1024.
        window_bytes: Also ends the shuffle window once it holds this many bytes, counting 1,024 extra bytes for each sample. Default: 268435456.
        weights: A weight for each path. The paths are then mixed at random in these proportions.
        epoch_size: The number of samples in an epoch of a weighted mix. A source that runs out then starts again.
        use_o_direct: Reads local files with `O_DIRECT`, bypassing the page cache. Default: false.
        prefetch_queue_depth: The number of batches to prefetch, up to 1,024. It applies only if it exceeds the spec's `prefetch_queue_depth`.
        """
        return _call("readers.parquet", locals(), None)
    @staticmethod
    def sequence(*, file_root: _Text, sequence_length: int, stride: int | None = None, step: int | None = None, image_type: _Literal["rgb", "bgr", "gray", "ycbcr"] | None = None, random_shuffle: bool | int | None = None, shuffle_after_epoch: bool | int | None = None, seed: int | None = None, shard_id: int | None = None, num_shards: int | None = None, stick_to_shard: bool | int | None = None, pad_last_batch: bool | int | None = None, initial_fill: object = None, use_o_direct: bool | int | None = None, prefetch_queue_depth: int | None = None, bytes_per_sample_hint: object = None, dont_use_mmap: object = None, lazy_init: object = None, preserve: object = None, read_ahead: object = None, skip_cached_images: object = None, tensor_init_bytes: object = None, name: str | None = None, device: str | None = None) -> _Node:
        """Reads sequences of images as uint8 FHWC, decoded as by `decoders.image`. Each folder under `file_root` is one video, and its files are the frames in name order. Sequences never span folders, and are not padded.

        file_root: The folder that holds one subfolder for each video.
        sequence_length: The number of frames in a sequence.
        stride: The distance between consecutive frames of a sequence. Default: 1.
        step: The distance in frames between the starts of sequences. Default: 1.
        image_type: The colour space. Default: "rgb".
        random_shuffle: Shuffles the samples anew in each epoch. Default: false.
        shuffle_after_epoch: Shuffles as `random_shuffle` does, and redistributes samples among the shards in each epoch, even with `stick_to_shard`. Default: false.
        seed: The seed for shuffling. If it is unset or negative, the pipeline's seed is used.
        shard_id: The shard to read, unless the stream sets its own `shard_id`. Default: 0.
        num_shards: The number of shards, unless the stream sets its own `num_shards`. Default: 1.
        stick_to_shard: Keeps a stream on the same shard. By default it moves to the next shard in each epoch. Default: false.
        pad_last_batch: Fills the last batch, unless the stream sets its own `last_batch`. Default: false.
        use_o_direct: Reads local files with `O_DIRECT`, bypassing the page cache. Default: false.
        prefetch_queue_depth: The number of batches to prefetch, up to 1,024. It applies only if it exceeds the spec's `prefetch_queue_depth`.
        """
        return _cast("_Node", _call("readers.sequence", locals(), 1))
    @staticmethod
    def tfrecord(*, path: _Text | _Sequence[_Text], features: _Mapping[str, _Any] | _Sequence[_Mapping[str, _Any]], index_path: object = None, random_shuffle: bool | int | None = None, shuffle_after_epoch: bool | int | None = None, seed: int | None = None, shard_id: int | None = None, num_shards: int | None = None, stick_to_shard: bool | int | None = None, pad_last_batch: bool | int | None = None, initial_fill: int | None = None, window_bytes: int | None = None, weights: float | _ArrayLike | None = None, epoch_size: int | None = None, use_o_direct: bool | int | None = None, prefetch_queue_depth: int | None = None, bytes_per_sample_hint: object = None, dont_use_mmap: object = None, lazy_init: object = None, preserve: object = None, read_ahead: object = None, skip_cached_images: object = None, tensor_init_bytes: object = None, name: str | None = None, device: str | None = None) -> _Any:
        """Reads TFRecord files of `tf.train.Example`, plain or compressed with GZIP or ZLIB, with no index file. Each of `features` gives one output, in their order. Both checksums of a record are checked: bad data fails that sample, and a bad length ends the file.

        path: The files. Globs and braces are expanded.
        features: A list of `{"name", "dtype", "shape", "default"}`. `dtype` is "string", "int64" or "float32". One extent of `shape` may be -1, and no shape means as many values as there are. A string gives its bytes as uint8 [length]; a record with several strings there is a bad sample. `default` stands in for a missing feature: a list, or one value that fills the shape. Without it, the sample fails. As in DALI, an object may map the names to the other fields instead; a tool that sorts keys then changes the order of the outputs.
        random_shuffle: Shuffles the samples anew in each epoch. Default: false.
        shuffle_after_epoch: Shuffles as `random_shuffle` does, and redistributes samples among the shards in each epoch, even with `stick_to_shard`. Default: false.
        seed: The seed for shuffling. If it is unset or negative, the pipeline's seed is used.
        shard_id: The shard to read, unless the stream sets its own `shard_id`. Default: 0.
        num_shards: The number of shards, unless the stream sets its own `num_shards`. Default: 1.
        stick_to_shard: Keeps a stream on the same shard. By default it moves to the next shard in each epoch. Default: false.
        pad_last_batch: Fills the last batch, unless the stream sets its own `last_batch`. Default: false.
        initial_fill: The size of the shuffle window, in samples. Default: 1024.
        window_bytes: Also ends the shuffle window once it holds this many bytes, counting 1,024 extra bytes for each sample. Default: 268435456.
        weights: A weight for each path. The paths are then mixed at random in these proportions.
        epoch_size: The number of samples in an epoch of a weighted mix. A source that runs out then starts again.
        use_o_direct: Reads local files with `O_DIRECT`, bypassing the page cache. Default: false.
        prefetch_queue_depth: The number of batches to prefetch, up to 1,024. It applies only if it exceeds the spec's `prefetch_queue_depth`.
        """
        return _call("readers.tfrecord", locals(), None)
    @staticmethod
    def video(*, file_root: _Text | None = None, file_list: _Text | None = None, filenames: _Text | _Sequence[_Text] | None = None, name_column: _Text | None = None, labels: int | _ArrayLike | None = None, label_column: _Text | None = None, classes: _Text | _Sequence[_Text] | None = None, classes_from: _Text | None = None, file_filters: _Text | _Sequence[_Text] | None = None, dir_filters: _Text | _Sequence[_Text] | None = None, label_matrix: _Text | None = None, sequence_length: int, stride: int | None = None, step: int | None = None, pad_sequences: bool | int | None = None, enable_frame_num: bool | int | None = None, enable_timestamps: bool | int | None = None, file_list_frame_num: bool | int | None = None, file_list_include_preceding_frame: bool | int | None = None, image_type: _Literal["rgb", "ycbcr"] | None = None, dtype: object | None = None, normalized: bool | int | None = None, channels: int | None = None, additional_decode_surfaces: object = None, skip_vfr_check: object = None, minibatch_size: object = None, temp_buffer_hint: object = None, random_shuffle: bool | int | None = None, shuffle_after_epoch: bool | int | None = None, seed: int | None = None, shard_id: int | None = None, num_shards: int | None = None, stick_to_shard: bool | int | None = None, pad_last_batch: bool | int | None = None, initial_fill: int | None = None, window_bytes: int | None = None, use_o_direct: bool | int | None = None, prefetch_queue_depth: int | None = None, bytes_per_sample_hint: object = None, dont_use_mmap: object = None, lazy_init: object = None, preserve: object = None, read_ahead: object = None, skip_cached_images: object = None, tensor_init_bytes: object = None, name: str | None = None, device: str | None = None) -> _Any:
        """Reads sequences of video frames in FHWC layout. The second output is the int32 [1] label, unless `filenames` is given without `labels`. If enabled, the first frame's int32 [1] number and each frame's float32 timestamp follow. With only `file_root`, each subfolder is a class.

        file_root: The dataset's folder. With a list of files, it is the folder that their names are relative to.
        file_list: A text file with `name label [start [end]]` on each line, a CSV file or JSON Lines. Names are relative to it, or to `file_root`.
        filenames: The file names, or `list:HASH` for an uploaded list.
        name_column: The column of `file_list` that holds the file names, by header or by number from 1.
        labels: One for each of `filenames`; by default their indexes.
        label_column: The column that holds the labels. An empty string makes each label its row number, from 0.
        classes: The class names in label order, for class folders and text labels.
        classes_from: Takes the classes from another folder or list, such as the training set, in place of `classes`.
        file_filters: Globs for the files to read. The default matches these extensions: mp4, m4v, mov, mkv, webm, avi, ts, mts, m2ts, mpg, mpeg, 3gp, 3g2, flv, wmv, ogv, mxf, asf, vob, m2v, dv, ivf, y4m, gif, h264, 264, h265, 265, hevc.
        dir_filters: Globs for the class folders. `.` selects the files directly in `file_root`.
        label_matrix: A `.npy` array whose rows replace the labels: a file with label i gets row i.
        sequence_length: The number of frames in a sequence.
        stride: The distance between consecutive frames of a sequence. Default: 1.
        step: The distance in frames between the starts of sequences. If negative, it is `sequence_length` times `stride`. Default: -1.
        pad_sequences: Keeps sequences that run past the end of a video, and pads them with black frames whose timestamp is -1. Default: false.
        enable_frame_num: Adds the output with the first frame's number. Default: false.
        enable_timestamps: Adds the output with the seconds since the video's first frame. Default: false.
        file_list_frame_num: Reads the ranges in `file_list` as frame numbers instead of seconds. In either unit, a negative number counts from the end. Default: false.
        file_list_include_preceding_frame: Rounds a range in seconds outward to frames, not inward. Default: false.
        image_type: The colour space. With `ycbcr`, the decoded values are not converted. Default: "rgb".
        dtype: The frames' element type. Default: "uint8".
        normalized: Divides by 255. It needs `dtype: float32`. Default: false.
        channels: The number of channels, which must be 3. Default: 3.
        random_shuffle: Shuffles the samples anew in each epoch. Default: false.
        shuffle_after_epoch: Shuffles as `random_shuffle` does, and redistributes samples among the shards in each epoch, even with `stick_to_shard`. Default: false.
        seed: The seed for shuffling. If it is unset or negative, the pipeline's seed is used.
        shard_id: The shard to read, unless the stream sets its own `shard_id`. Default: 0.
        num_shards: The number of shards, unless the stream sets its own `num_shards`. Default: 1.
        stick_to_shard: Keeps a stream on the same shard. By default it moves to the next shard in each epoch. Default: false.
        pad_last_batch: Fills the last batch, unless the stream sets its own `last_batch`. Default: false.
        initial_fill: The size of the shuffle window, in samples. Default: 1024.
        window_bytes: Also ends the shuffle window once it holds this many bytes, counting 1,024 extra bytes for each sample. Default: 1073741824.
        use_o_direct: Reads local files with `O_DIRECT`, bypassing the page cache. Default: false.
        prefetch_queue_depth: The number of batches to prefetch, up to 1,024. It applies only if it exceeds the spec's `prefetch_queue_depth`.
        """
        return _call("readers.video", locals(), None)
    @staticmethod
    def video_resize(*, file_root: _Text | None = None, file_list: _Text | None = None, filenames: _Text | _Sequence[_Text] | None = None, name_column: _Text | None = None, labels: int | _ArrayLike | None = None, label_column: _Text | None = None, classes: _Text | _Sequence[_Text] | None = None, classes_from: _Text | None = None, file_filters: _Text | _Sequence[_Text] | None = None, dir_filters: _Text | _Sequence[_Text] | None = None, label_matrix: _Text | None = None, sequence_length: int, stride: int | None = None, step: int | None = None, pad_sequences: bool | int | None = None, enable_frame_num: bool | int | None = None, enable_timestamps: bool | int | None = None, file_list_frame_num: bool | int | None = None, file_list_include_preceding_frame: bool | int | None = None, image_type: _Literal["rgb", "ycbcr"] | None = None, dtype: object | None = None, normalized: bool | int | None = None, channels: int | None = None, additional_decode_surfaces: object = None, skip_vfr_check: object = None, minibatch_size: object = None, temp_buffer_hint: object = None, random_shuffle: bool | int | None = None, shuffle_after_epoch: bool | int | None = None, seed: int | None = None, shard_id: int | None = None, num_shards: int | None = None, stick_to_shard: bool | int | None = None, pad_last_batch: bool | int | None = None, size: float | _ArrayLike | None = None, resize_x: float | None = None, resize_y: float | None = None, resize_z: float | None = None, resize_shorter: float | None = None, resize_longer: float | None = None, mode: _Literal["default", "stretch", "not_larger", "not_smaller"] | None = None, max_size: float | _ArrayLike | None = None, roi_start: float | _ArrayLike | None = None, roi_end: float | _ArrayLike | None = None, roi_relative: bool | int | None = None, subpixel_scale: bool | int | None = None, min_pixels: int | None = None, max_pixels: int | None = None, size_multiple: int | None = None, size_rule: _Literal["transformers", "sam", "janus", "idefics3", "pixtral", "dpt", "vilt", "yolos", "qwen2_vl", "qwen3_vl", "siglip2", "gemma4"] | None = None, size_rounding: _Literal["nearest", "up", "down"] | None = None, min_size: int | None = None, frame_multiple: int | None = None, interp_type: _Literal["nearest", "INTERP_NN", "nn", "linear", "INTERP_LINEAR", "cubic", "INTERP_CUBIC", "lanczos3", "INTERP_LANCZOS3", "triangular", "INTERP_TRIANGULAR", "gaussian", "INTERP_GAUSSIAN", "area", "INTERP_AREA", "box", "INTERP_BOX", "hamming", "INTERP_HAMMING"] | None = None, min_filter: _Literal["nearest", "INTERP_NN", "nn", "linear", "INTERP_LINEAR", "cubic", "INTERP_CUBIC", "lanczos3", "INTERP_LANCZOS3", "triangular", "INTERP_TRIANGULAR", "gaussian", "INTERP_GAUSSIAN", "area", "INTERP_AREA", "box", "INTERP_BOX", "hamming", "INTERP_HAMMING"] | None = None, mag_filter: _Literal["nearest", "INTERP_NN", "nn", "linear", "INTERP_LINEAR", "cubic", "INTERP_CUBIC", "lanczos3", "INTERP_LANCZOS3", "triangular", "INTERP_TRIANGULAR", "gaussian", "INTERP_GAUSSIAN", "area", "INTERP_AREA", "box", "INTERP_BOX", "hamming", "INTERP_HAMMING"] | None = None, antialias: bool | int | None = None, initial_fill: int | None = None, window_bytes: int | None = None, use_o_direct: bool | int | None = None, prefetch_queue_depth: int | None = None, bytes_per_sample_hint: object = None, dont_use_mmap: object = None, lazy_init: object = None, preserve: object = None, read_ahead: object = None, skip_cached_images: object = None, tensor_init_bytes: object = None, name: str | None = None, device: str | None = None) -> _Any:
        """Combines `readers.video` and `resize` in one pass, so that no full-size RGB frame is stored.

        file_root: The dataset's folder. With a list of files, it is the folder that their names are relative to.
        file_list: A text file with `name label [start [end]]` on each line, a CSV file or JSON Lines. Names are relative to it, or to `file_root`.
        filenames: The file names, or `list:HASH` for an uploaded list.
        name_column: The column of `file_list` that holds the file names, by header or by number from 1.
        labels: One for each of `filenames`; by default their indexes.
        label_column: The column that holds the labels. An empty string makes each label its row number, from 0.
        classes: The class names in label order, for class folders and text labels.
        classes_from: Takes the classes from another folder or list, such as the training set, in place of `classes`.
        file_filters: Globs for the files to read. The default matches these extensions: mp4, m4v, mov, mkv, webm, avi, ts, mts, m2ts, mpg, mpeg, 3gp, 3g2, flv, wmv, ogv, mxf, asf, vob, m2v, dv, ivf, y4m, gif, h264, 264, h265, 265, hevc.
        dir_filters: Globs for the class folders. `.` selects the files directly in `file_root`.
        label_matrix: A `.npy` array whose rows replace the labels: a file with label i gets row i.
        sequence_length: The number of frames in a sequence.
        stride: The distance between consecutive frames of a sequence. Default: 1.
        step: The distance in frames between the starts of sequences. If negative, it is `sequence_length` times `stride`. Default: -1.
        pad_sequences: Keeps sequences that run past the end of a video, and pads them with black frames whose timestamp is -1. Default: false.
        enable_frame_num: Adds the output with the first frame's number. Default: false.
        enable_timestamps: Adds the output with the seconds since the video's first frame. Default: false.
        file_list_frame_num: Reads the ranges in `file_list` as frame numbers instead of seconds. In either unit, a negative number counts from the end. Default: false.
        file_list_include_preceding_frame: Rounds a range in seconds outward to frames, not inward. Default: false.
        image_type: The colour space. With `ycbcr`, the decoded values are not converted. Default: "rgb".
        dtype: The frames' element type. Default: "uint8".
        normalized: Divides by 255. It needs `dtype: float32`. Default: false.
        channels: The number of channels, which must be 3. Default: 3.
        random_shuffle: Shuffles the samples anew in each epoch. Default: false.
        shuffle_after_epoch: Shuffles as `random_shuffle` does, and redistributes samples among the shards in each epoch, even with `stick_to_shard`. Default: false.
        seed: The seed for shuffling. If it is unset or negative, the pipeline's seed is used.
        shard_id: The shard to read, unless the stream sets its own `shard_id`. Default: 0.
        num_shards: The number of shards, unless the stream sets its own `num_shards`. Default: 1.
        stick_to_shard: Keeps a stream on the same shard. By default it moves to the next shard in each epoch. Default: false.
        pad_last_batch: Fills the last batch, unless the stream sets its own `last_batch`. Default: false.
        size: The output size: a number for each spatial axis, such as `[height, width]`, or one for all. With 0, `mode` chooses the size. A negative size flips the axis.
        resize_x: The width, as in `size`.
        resize_y: The height, as in `size`.
        resize_z: A volume's depth, as in `size`.
        resize_shorter: Resizes the shorter side to this length, and keeps the aspect ratio.
        resize_longer: Resizes the longer side to this length, and keeps the aspect ratio.
        mode: `default` scales an axis without a size in proportion to the others, and `stretch` leaves it unchanged. `not_larger` fits the image inside the size and `not_smaller` covers the size, and both keep the aspect ratio. Default: "default".
        max_size: The maximum size of each spatial axis, or one maximum for all. 0 means no limit.
        roi_start: One corner of the region of interest, in the same axis order as `size`.
        roi_end: The opposite corner of the region. An axis is flipped if its end is before its start.
        roi_relative: `roi_start` and `roi_end` are fractions of the input instead of pixels. Default: false.
        subpixel_scale: If the size is fractional, adjusts the region of interest so that the scale stays exact. Default: true.
        min_pixels: Upscales a smaller image to at least this many pixels. Use it in place of a size.
        max_pixels: Downscales a larger image to at most this many pixels. Use it in place of a size.
        size_multiple: Rounds each side to a multiple of this, as Qwen2-VL does. Use it in place of a size, or with `size_rule`. Default: 1.
        size_rule: Computes the size [as a model's own processor does](images.md#sizes-that-models-choose).
        size_rounding: How a side is rounded to `size_multiple`, for a `size_rule` that takes a size. Default: "nearest".
        min_size: The minimum length of a side, for a `size_rule` that takes a size. Default: 0.
        frame_multiple: The number of frames in a patch, for the `qwen3_vl` rule. A single image counts as that many frames. Default: 1.
        interp_type: The interpolation filter, for both downscaling and upscaling. Default: "linear".
        min_filter: The filter for downscaling. Default: "linear".
        mag_filter: The filter for upscaling, and for an axis that keeps its size. Default: "linear".
        antialias: Antialiases when downscaling. With `compat: opencv` it is off by default, and with `compat: torch` it must be on. Default: true.
        initial_fill: The size of the shuffle window, in samples. Default: 1024.
        window_bytes: Also ends the shuffle window once it holds this many bytes, counting 1,024 extra bytes for each sample. Default: 1073741824.
        use_o_direct: Reads local files with `O_DIRECT`, bypassing the page cache. Default: false.
        prefetch_queue_depth: The number of batches to prefetch, up to 1,024. It applies only if it exceeds the spec's `prefetch_queue_depth`.
        """
        return _call("readers.video_resize", locals(), None)
    @staticmethod
    def webdataset(*, paths: _Text | _Sequence[_Text], ext: _Text | _Sequence[_Text], case_sensitive_extensions: bool | int | None = None, missing_component_behavior: _Literal["empty", "", "skip", "error"] | None = None, dtypes: object | _Sequence[object] | None = None, index_paths: object = None, random_shuffle: bool | int | None = None, shuffle_after_epoch: bool | int | None = None, seed: int | None = None, shard_id: int | None = None, num_shards: int | None = None, stick_to_shard: bool | int | None = None, pad_last_batch: bool | int | None = None, initial_fill: int | None = None, window_bytes: int | None = None, weights: float | _ArrayLike | None = None, epoch_size: int | None = None, use_o_direct: bool | int | None = None, prefetch_queue_depth: int | None = None, bytes_per_sample_hint: object = None, dont_use_mmap: object = None, lazy_init: object = None, preserve: object = None, read_ahead: object = None, skip_cached_images: object = None, tensor_init_bytes: object = None, name: str | None = None, device: str | None = None) -> _Any:
        """Reads WebDataset shards, which are ustar, GNU or PAX tar archives, plain or gzipped. It needs no index file. A sample is the members whose paths are equal up to the first dot of the file name. Each entry of `ext` is one output, which holds a member's bytes. Directories, hidden files and files without an extension are skipped. A plain archive can be unsorted and contain links. Sparse members are not supported.

        paths: The archives. Globs and braces are expanded.
        ext: For each output, the extensions that fill it, separated by ";", such as "jpg;png". An extension is all that follows the first dot. Where several members of a sample match, the first in the archive is taken.
        case_sensitive_extensions: If false, "jpg" also matches "JPG". Default: true.
        missing_component_behavior: What happens if a sample lacks a member: it gets an empty tensor, is skipped, or fails. Default: "error".
        dtypes: The element type of each output, by default uint8. A sample fails if a member's size is not a multiple of the element size.
        random_shuffle: Shuffles the samples anew in each epoch. Default: false.
        shuffle_after_epoch: Shuffles as `random_shuffle` does, and redistributes samples among the shards in each epoch, even with `stick_to_shard`. Default: false.
        seed: The seed for shuffling. If it is unset or negative, the pipeline's seed is used.
        shard_id: The shard to read, unless the stream sets its own `shard_id`. Default: 0.
        num_shards: The number of shards, unless the stream sets its own `num_shards`. Default: 1.
        stick_to_shard: Keeps a stream on the same shard. By default it moves to the next shard in each epoch. Default: false.
        pad_last_batch: Fills the last batch, unless the stream sets its own `last_batch`. Default: false.
        initial_fill: The size of the shuffle window, in samples. Default: 1024.
        window_bytes: Also ends the shuffle window once it holds this many bytes, counting 1,024 extra bytes for each sample. Default: 268435456.
        weights: A weight for each path. The paths are then mixed at random in these proportions.
        epoch_size: The number of samples in an epoch of a weighted mix. A source that runs out then starts again.
        use_o_direct: Reads local files with `O_DIRECT`, bypassing the page cache. Default: false.
        prefetch_queue_depth: The number of batches to prefetch, up to 1,024. It applies only if it exceeds the spec's `prefetch_queue_depth`.
        """
        return _call("readers.webdataset", locals(), None)

class reductions:
    @staticmethod
    @_takes_lists
    def max(_input0: _Input, /, *, axes: int | _ArrayLike | None = None, axis_names: _Text | None = None, keep_dims: bool | int | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
        """The maximum along the given axes. NaN is ignored, and a float result is infinite if there are no other values.

        axes: The axes to reduce, with -1 as the last. Without this or `axis_names`, all of them.
        axis_names: The axes to reduce, by the layout's letters, such as `HW`.
        keep_dims: Keeps the reduced axes, with size 1. Default: false.
        """
        return _cast("_Node", _call("reductions.max", locals(), 1))
    @staticmethod
    @_takes_lists
    def mean(_input0: _Input, /, *, axes: int | _ArrayLike | None = None, axis_names: _Text | None = None, keep_dims: bool | int | None = None, dtype: object | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
        """The mean along the given axes. The result is float32, unless the input is float64. Floats are summed in float64, in the same order on the CPU and the GPU. Results match DALI to within 1e-5 of the size of the terms.

        axes: The axes to reduce, with -1 as the last. Without this or `axis_names`, all of them.
        axis_names: The axes to reduce, by the layout's letters, such as `HW`.
        keep_dims: Keeps the reduced axes, with size 1. Default: false.
        dtype: The output's element type. The result is converted as in `cast`, so it is clamped where DALI's sum would overflow.
        """
        return _cast("_Node", _call("reductions.mean", locals(), 1))
    @staticmethod
    @_takes_lists
    def mean_square(_input0: _Input, /, *, axes: int | _ArrayLike | None = None, axis_names: _Text | None = None, keep_dims: bool | int | None = None, dtype: object | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
        """The mean of the squares along the given axes. The result is float32, unless the input is float64. Floats are summed in float64, in the same order on the CPU and the GPU. Results match DALI to within 1e-5 of the size of the terms.

        axes: The axes to reduce, with -1 as the last. Without this or `axis_names`, all of them.
        axis_names: The axes to reduce, by the layout's letters, such as `HW`.
        keep_dims: Keeps the reduced axes, with size 1. Default: false.
        dtype: The output's element type. The result is converted as in `cast`, so it is clamped where DALI's sum would overflow.
        """
        return _cast("_Node", _call("reductions.mean_square", locals(), 1))
    @staticmethod
    @_takes_lists
    def min(_input0: _Input, /, *, axes: int | _ArrayLike | None = None, axis_names: _Text | None = None, keep_dims: bool | int | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
        """The minimum along the given axes. NaN is ignored, and a float result is infinite if there are no other values.

        axes: The axes to reduce, with -1 as the last. Without this or `axis_names`, all of them.
        axis_names: The axes to reduce, by the layout's letters, such as `HW`.
        keep_dims: Keeps the reduced axes, with size 1. Default: false.
        """
        return _cast("_Node", _call("reductions.min", locals(), 1))
    @staticmethod
    @_takes_lists
    def rms(_input0: _Input, /, *, axes: int | _ArrayLike | None = None, axis_names: _Text | None = None, keep_dims: bool | int | None = None, dtype: object | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
        """The root mean square along the given axes. The result is float32, unless the input is float64. Floats are summed in float64, in the same order on the CPU and the GPU. Results match DALI to within 1e-5 of the size of the terms.

        axes: The axes to reduce, with -1 as the last. Without this or `axis_names`, all of them.
        axis_names: The axes to reduce, by the layout's letters, such as `HW`.
        keep_dims: Keeps the reduced axes, with size 1. Default: false.
        dtype: The output's element type. The result is converted as in `cast`, so it is clamped where DALI's sum would overflow.
        """
        return _cast("_Node", _call("reductions.rms", locals(), 1))
    @staticmethod
    @_takes_lists
    def std_dev(_input0: _Input, _input1: _Input, /, *, axes: int | _ArrayLike | None = None, axis_names: _Text | None = None, keep_dims: bool | int | None = None, ddof: int | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
        """The standard deviation along the given axes. The second input is the mean. The result is float32, unless the input is float64. Floats are summed in float64, in the same order on the CPU and the GPU. Results match DALI to within 1e-5 of the size of the terms.

        axes: The axes to reduce, with -1 as the last. Without this or `axis_names`, all of them.
        axis_names: The axes to reduce, by the layout's letters, such as `HW`.
        keep_dims: Keeps the reduced axes, with size 1. Default: false.
        ddof: The delta degrees of freedom: the variance is divided by `N - ddof`. Default: 0.
        """
        return _cast("_Node", _call("reductions.std_dev", locals(), 1))
    @staticmethod
    @_takes_lists
    def sum(_input0: _Input, /, *, axes: int | _ArrayLike | None = None, axis_names: _Text | None = None, keep_dims: bool | int | None = None, dtype: object | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
        """The sum along the given axes. Integers are summed as int64 or uint64, which wrap on overflow. Floats are summed in float64, in the same order on the CPU and the GPU. Results match DALI to within 1e-5 of the size of the terms.

        axes: The axes to reduce, with -1 as the last. Without this or `axis_names`, all of them.
        axis_names: The axes to reduce, by the layout's letters, such as `HW`.
        keep_dims: Keeps the reduced axes, with size 1. Default: false.
        dtype: The output's element type. The result is converted as in `cast`, so it is clamped where DALI's sum would overflow.
        """
        return _cast("_Node", _call("reductions.sum", locals(), 1))
    @staticmethod
    @_takes_lists
    def variance(_input0: _Input, _input1: _Input, /, *, axes: int | _ArrayLike | None = None, axis_names: _Text | None = None, keep_dims: bool | int | None = None, ddof: int | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
        """The variance along the given axes. The second input is the mean. The result is float32, unless the input is float64. Floats are summed in float64, in the same order on the CPU and the GPU. Results match DALI to within 1e-5 of the size of the terms.

        axes: The axes to reduce, with -1 as the last. Without this or `axis_names`, all of them.
        axis_names: The axes to reduce, by the layout's letters, such as `HW`.
        keep_dims: Keeps the reduced axes, with size 1. Default: false.
        ddof: The delta degrees of freedom: the variance is divided by `N - ddof`. Default: 0.
        """
        return _cast("_Node", _call("reductions.variance", locals(), 1))

class segmentation:
    @staticmethod
    @_takes_lists
    def draw_coco_mask(_input0: _Input, /, *, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
        """Rasterizes COCO segmentations to an int32 mask of shape [height, width, 1], as `readers.coco` does for `pixelwise_masks`. The input is a float64 list of the height, the width, and then the segments. Each segment is its label, 0 for a polygon or 1 for RLE, the number of its values, and those values. Each segment covers the same pixels as in DALI. Where segments overlap, the highest label wins, whereas in DALI either can.
        """
        return _cast("_Node", _call("segmentation.draw_coco_mask", locals(), 1))
    @staticmethod
    @_takes_lists
    def random_mask_pixel(_input0: _Input, /, *, foreground: int | _Node | None = None, threshold: float | _Node | None = None, value: int | _Node | None = None, seed: int | None = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
        """Returns the int64 coordinates of a random pixel of a mask. All pixels are equally likely, as in DALI.

        foreground: If it is not 0, picks only among foreground pixels, provided that the mask has any. Default: 0.
        threshold: Pixels above this value are foreground. Default: 0.
        value: Pixels equal to this value are foreground. Use it in place of `threshold`.
        seed: Takes the place of the pipeline's seed and the node's id, unless it is negative.
        """
        return _cast("_Node", _call("segmentation.random_mask_pixel", locals(), 1))
    @staticmethod
    @_takes_lists
    def random_object_bbox(_input0: _Input, /, *, foreground_prob: float | _Node | None = None, background: int | _Node | None = None, classes: int | _ArrayLike | _Node | None = None, class_weights: float | _ArrayLike | _Node | None = None, ignore_class: bool | int | None = None, threshold: int | _ArrayLike | _Node | None = None, k_largest: int | None = None, format: _Literal["anchor_shape", "start_end", "box"] | None = None, output_class: bool | int | None = None, seed: int | None = None, cache_objects: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Any:
        """Picks a random object in a label mask and returns its int32 bounding box, with DALI's distribution. An object is a connected component of one label, and diagonal neighbours are not connected. If there is no object, the box covers the whole mask.

        foreground_prob: The probability of returning an object's box instead of the whole mask. Default: 1.
        background: The background's label. Default: 0.
        classes: The labels to pick from, by default all except the background.
        class_weights: The relative probability of each of `classes`. Without `classes`, the weights are for labels 1, 2 and so on.
        ignore_class: Makes all objects equally likely. By default a class is picked first, and then one of its objects. Default: false.
        threshold: The minimum size of a box on each axis.
        k_largest: Picks only among this many of the largest boxes.
        format: `anchor_shape` and `start_end` give two outputs. `box` gives one, with the start followed by the end. Default: "anchor_shape".
        output_class: Adds a last output: the object's label, or the background's. Default: false.
        seed: Takes the place of the pipeline's seed and the node's id, unless it is negative.
        """
        return _call("segmentation.random_object_bbox", locals(), 1 + (format != "box") + bool(output_class))
    @staticmethod
    @_takes_lists
    def select_masks(_input0: _Input, _input1: _Input, _input2: _Input, /, *, reindex_masks: bool | int | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> tuple[_Node, _Node]:
        """Selects the polygons and vertices of the given masks, in the given order. The inputs are the mask ids, and the polygons and vertices from `readers.coco`. It keeps every polygon of a mask, whereas DALI keeps only the last. An id without polygons, such as a crowd's, is not an error.

        reindex_masks: Renumbers the masks by their positions in the first input. Default: false.
        """
        return _cast("tuple[_Node, _Node]", _call("segmentation.select_masks", locals(), 2))

class transforms:
    @staticmethod
    @_takes_lists
    def combine(_input0: _Input, _input1: _Input, /, *_more: _Input, reverse_order: bool | int | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
        """Composes its input matrices, applying them in order. The result is a float32 matrix of shape [n, n + 1] for n coordinates, with x first. An input or argument whose layout starts with F has a value for each frame. Matrices are computed in float64, and match DALI to within 1e-4, absolute plus relative.

        reverse_order: Applies the transforms in reverse order, so that an input matrix is applied last. Default: false.
        """
        return _cast("_Node", _call("transforms.combine", locals(), 1))
    @staticmethod
    @_takes_lists
    def crop(_input0: _Input | None = None, /, *, from_start: float | _ArrayLike | _Node | None = None, from_end: float | _ArrayLike | _Node | None = None, to_start: float | _ArrayLike | _Node | None = None, to_end: float | _ArrayLike | _Node | None = None, absolute: bool | int | None = None, reverse_order: bool | int | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
        """Builds the matrix that maps one box onto another. If a matrix is given as input, the new transform is applied after it. The result is a float32 matrix of shape [n, n + 1] for n coordinates, with x first. An input or argument whose layout starts with F has a value for each frame. Matrices are computed in float64, and match DALI to within 1e-4, absolute plus relative.

        from_start: The corner that goes to `to_start`. Default: [0].
        from_end: The corner that goes to `to_end`. Default: [1].
        to_start: Where `from_start` goes. Default: [0].
        to_end: Where `from_end` goes. Default: [1].
        absolute: Swaps a start and an end that are in reverse order, so that nothing is flipped. Default: false.
        reverse_order: Applies the transforms in reverse order, so that an input matrix is applied last. Default: false.
        """
        return _cast("_Node", _call("transforms.crop", locals(), 1))
    @staticmethod
    @_takes_lists
    def rotation(_input0: _Input | None = None, /, *, angle: float | _Node, axis: float | _ArrayLike | _Node | None = None, center: float | _ArrayLike | _Node | None = None, reverse_order: bool | int | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
        """Builds a rotation matrix. If a matrix is given as input, the new transform is applied after it. The result is a float32 matrix of shape [n, n + 1] for n coordinates, with x first. An input or argument whose layout starts with F has a value for each frame. Matrices are computed in float64, and match DALI to within 1e-4, absolute plus relative.

        angle: The angle in degrees, from the x axis toward the y axis, or right-handed about `axis`.
        axis: The axis of a 3D rotation, as a non-zero `[x, y, z]`.
        center: The point that stays in place; the origin unless given. Default: [0].
        reverse_order: Applies the transforms in reverse order, so that an input matrix is applied last. Default: false.
        """
        return _cast("_Node", _call("transforms.rotation", locals(), 1))
    @staticmethod
    @_takes_lists
    def scale(_input0: _Input | None = None, /, *, scale: float | _ArrayLike | _Node, center: float | _ArrayLike | _Node | None = None, ndim: int | None = None, reverse_order: bool | int | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
        """Builds a scaling matrix. If a matrix is given as input, the new transform is applied after it. The result is a float32 matrix of shape [n, n + 1] for n coordinates, with x first. An input or argument whose layout starts with F has a value for each frame. Matrices are computed in float64, and match DALI to within 1e-4, absolute plus relative.

        scale: One factor, or one for each coordinate.
        center: The point that stays in place; the origin unless given. Default: [0].
        ndim: The number of coordinates, if the other arguments do not imply it.
        reverse_order: Applies the transforms in reverse order, so that an input matrix is applied last. Default: false.
        """
        return _cast("_Node", _call("transforms.scale", locals(), 1))
    @staticmethod
    @_takes_lists
    def shear(_input0: _Input | None = None, /, *, shear: float | _ArrayLike | _Node | None = None, angles: float | _ArrayLike | _Node | None = None, center: float | _ArrayLike | _Node | None = None, reverse_order: bool | int | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
        """Builds a shear matrix. If a matrix is given as input, the new transform is applied after it. The result is a float32 matrix of shape [n, n + 1] for n coordinates, with x first. An input or argument whose layout starts with F has a value for each frame. Matrices are computed in float64, and match DALI to within 1e-4, absolute plus relative.

        shear: The factors off the diagonal, row by row: two for 2D, six for 3D.
        angles: The shear as angles in degrees, in place of `shear`, which holds their tangents.
        center: The point that stays in place; the origin unless given. Default: [0].
        reverse_order: Applies the transforms in reverse order, so that an input matrix is applied last. Default: false.
        """
        return _cast("_Node", _call("transforms.shear", locals(), 1))
    @staticmethod
    @_takes_lists
    def translation(_input0: _Input | None = None, /, *, offset: float | _ArrayLike | _Node, reverse_order: bool | int | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
        """Builds a translation matrix. If a matrix is given as input, the new transform is applied after it. The result is a float32 matrix of shape [n, n + 1] for n coordinates, with x first. An input or argument whose layout starts with F has a value for each frame. Matrices are computed in float64, and match DALI to within 1e-4, absolute plus relative.

        offset: The shift of each coordinate.
        reverse_order: Applies the transforms in reverse order, so that an input matrix is applied last. Default: false.
        """
        return _cast("_Node", _call("transforms.translation", locals(), 1))

# DALI's deprecated names.
audio_decoder = decoders.audio
coco_reader = readers.coco
coin_flip = random.coin_flip
fast_resize_crop_mirror = resize_crop_mirror
file_reader = readers.file
image_decoder = decoders.image
image_decoder_crop = decoders.image_crop
image_decoder_random_crop = decoders.image_random_crop
image_decoder_slice = decoders.image_slice
nemo_asr_reader = readers.nemo_asr
normal_distribution = random.normal
numpy_reader = readers.numpy
sequence_reader = readers.sequence
tfrecord_reader = readers.tfrecord
transform_translation = transforms.translation
uniform = random.uniform
video_reader = readers.video
video_reader_resize = readers.video_resize
tfrecord_reader = readers.tfrecord
