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
    """Resamples [time] or [time, channels] with a sinc filter under a Hann window, in float32. Without `antialias`, it is within 1 level or 1e-4 of full scale of DALI, whichever is more.

    in_rate: The input's sampling rate, in the unit of `out_rate`.
    out_rate: The output's sampling rate.
    scale: The output's rate over the input's.
    out_length: The output's length.
    quality: The resampling filter's length: 0 gives 3 lobes, 50 gives 16, and 100 gives 64. Default: 50.
    antialias: Where the rate falls, widens the filter to remove what the new rate cannot hold. DALI does not, so there those frequencies come out as lower ones. Default: true.
    dtype: The output's element type, by default the input's. Values are scaled to its range, which is -1 to 1 for a floating type.
    """
    return _cast("_Node", _call("audio_resample", locals(), 1))

def batch_permutation(*, allow_repetitions: bool | int | None = None, no_fixed_points: bool | int | None = None, seed: int | None = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Draws an order of the batch, and gives each sample a position in it as an int32, for `permute_batch`. Samples that fail take no part.

    allow_repetitions: Draws each position by itself, so that some repeat and others are left out. Default: false.
    no_fixed_points: No sample gets its own position, unless it is the only one. Default: false.
    seed: Takes the place of the pipeline's seed and the node's id, unless it is negative.
    """
    return _cast("_Node", _call("batch_permutation", locals(), 1))

@_takes_lists
def bb_flip(_input0: _Input, /, *, horizontal: int | _Node | None = None, vertical: int | _Node | None = None, ltrb: bool | int | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Mirrors boxes whose coordinates run from 0 to 1, as `flip` mirrors their image. Within 1e-6 of DALI.

    horizontal: Mirrors left and right, unless 0. Default: 1.
    vertical: Mirrors top and bottom, unless 0. Default: 0.
    ltrb: A box is left, top, right and bottom, rather than x, y, width and height. Default: false.
    """
    return _cast("_Node", _call("bb_flip", locals(), 1))

@_takes_lists
def bbox_paste(_input0: _Input, /, *, ratio: float | _Node, paste_x: float | _Node | None = None, paste_y: float | _Node | None = None, ltrb: bool | int | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Moves boxes whose coordinates run from 0 to 1, as `paste` moves their image. Within 1e-6 of DALI.

    ratio: The canvas's size as a multiple of the image's, as in `paste`.
    paste_x: Where the image goes, from 0 at the left to 1 at the right. Default: 0.5.
    paste_y: Where the image goes, from 0 at the top to 1 at the bottom. Default: 0.5.
    ltrb: A box is left, top, right and bottom, rather than x, y, width and height. Default: false.
    """
    return _cast("_Node", _call("bbox_paste", locals(), 1))

@_takes_lists
def bbox_rotate(_input0: _Input, _input1: _Input | None = None, /, *, angle: float | _Node, input_shape: int | _ArrayLike | _Node, shape_layout: _Text | None = None, bbox_layout: _Text | None = None, bbox_normalized: bool | int | None = None, keep_size: bool | int | None = None, size: float | _ArrayLike | _Node | None = None, mode: _Literal["expand", "halfway", "fixed"] | None = None, remove_threshold: float | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Any:
    """Moves boxes as `rotate` moves their image, and cuts them to its canvas. With labels as a second input, it also gives those of the boxes that are kept. Within 1e-5 of the canvas's size of DALI.

    angle: In degrees, counter-clockwise.
    input_shape: The image's shape before it is rotated.
    shape_layout: The axes of `input_shape`; by default `HW`, which also fits `HWC`.
    bbox_layout: `xyXY` for corners, which is the default, or `xyWH`.
    bbox_normalized: Coordinates run from 0 to 1, and are not pixels. Default: true.
    keep_size: As in `rotate`. Default: false.
    size: The height and width that `rotate` was given.
    mode: A box grows to hold its turned corners, keeps its size, or does half of each. Default: "expand".
    remove_threshold: A box is dropped if less than this share of it is left on the canvas. Default: 0.1.
    """
    return _call("bbox_rotate", locals(), 1 + (_input1 is not None))

@_takes_lists
def box_encoder(_input0: _Input, _input1: _Input, /, *, anchors: float | _ArrayLike, criteria: float | None = None, offset: bool | int | None = None, scale: float | None = None, means: float | _ArrayLike | None = None, stds: float | _ArrayLike | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> tuple[_Node, _Node]:
    """Matches boxes, as left, top, right and bottom, and their labels to SSD's anchors. For each anchor it gives the centre and size of its box, and that box's label as int32; or else its own, and 0. Matches equal DALI's, and the numbers are within 1e-5.

    anchors: Left, top, right and bottom of each anchor, in one list.
    criteria: The IoU above which an anchor matches a box. Default: 0.5.
    offset: Gives each box as SSD's offsets from its anchor, and 0 where there is no match. Default: false.
    scale: Multiplies boxes and anchors before the offsets are taken. Default: 1.
    means: Are taken from the four offsets. Default: [0,0,0,0].
    stds: Then divide them. Default: [1,1,1,1].
    """
    return _cast("tuple[_Node, _Node]", _call("box_encoder", locals(), 2))

@_takes_lists
def brightness(_input0: _Input, /, *, brightness: float | _Node | None = None, brightness_shift: float | _Node | None = None, dtype: object | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Multiplies and shifts every channel. Its numbers may differ by frame. It computes in float32, then rounds and saturates. Within 1 level or 1e-5 of the largest value of DALI, whichever is more.

    brightness: Multiplies every channel. Default: 1.
    brightness_shift: Is added last. 1 is the output type's full intensity. Default: 0.
    dtype: The output's element type, by default the input's. Values are not scaled.
    """
    return _cast("_Node", _call("brightness", locals(), 1))

@_takes_lists
def brightness_contrast(_input0: _Input, /, *, brightness: float | _Node | None = None, brightness_shift: float | _Node | None = None, contrast: float | _Node | None = None, contrast_center: float | _Node | None = None, dtype: object | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Changes the contrast of every channel, and then its brightness. Its numbers may differ by frame. It computes in float32, then rounds and saturates. Within 1 level or 1e-5 of the largest value of DALI, whichever is more.

    brightness: Multiplies every channel. Default: 1.
    brightness_shift: Is added last. 1 is the output type's full intensity. Default: 0.
    contrast: Multiplies the distance from mid-grey. Default: 1.
    contrast_center: Mid-grey. By default, half the input type's positive range, or 0.5 for floats.
    dtype: The output's element type, by default the input's. Values are not scaled.
    """
    return _cast("_Node", _call("brightness_contrast", locals(), 1))

@_takes_lists
def cast(_input0: _Input, /, *, dtype: object, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Converts each element. To an integer it rounds half away from zero and saturates, with NaN as 0; to a floating type it rounds to nearest, ties to even; to bool, all but 0 is true.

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
    """Joins inputs of one type along an axis that they have. Their other extents must be equal.

    axis: The axis to join along, with -1 as the last. Default: 0.
    axis_name: The axis to join along, by the layout's letter.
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
    """Changes the hue and saturation of RGB as `hsv` does, and then contrast and brightness. Mid-grey is 128 for integers and 0.5 for floats. Its numbers may differ by frame. It computes in float32, then rounds and saturates. Within 1 level or 1e-5 of the largest value of DALI, whichever is more.

    hue: The turn of the hue, in degrees. Default: 0.
    saturation: Multiplies the saturation: 0 gives grey. Default: 1.
    contrast: Multiplies the distance from mid-grey. Default: 1.
    brightness: Multiplies every channel. Default: 1.
    dtype: The output's element type, by default the input's. Values are not scaled.
    """
    return _cast("_Node", _call("color_twist", locals(), 1))

def constant(*, fdata: float | _ArrayLike | None = None, idata: int | _ArrayLike | None = None, shape: int | _ArrayLike | None = None, dtype: object | None = None, layout: _Text | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Gives every sample the same tensor. Values are converted as by `cast`; DALI may round a float16 tie the other way.

    fdata: The elements in row-major order, or one for all.
    idata: Whole numbers, in place of `fdata`.
    shape: The shape, or `[]` for a scalar. Unless given, there is one axis.
    dtype: Unless given, float32 for `fdata` and int32 for `idata`.
    layout: A letter for each axis.
    """
    return _cast("_Node", _call("constant", locals(), 1))

@_takes_lists
def contrast(_input0: _Input, /, *, contrast: float | _Node | None = None, contrast_center: float | _Node | None = None, dtype: object | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Changes the contrast of every channel. Its numbers may differ by frame. It computes in float32, then rounds and saturates. Within 1 level or 1e-5 of the largest value of DALI, whichever is more.

    contrast: Multiplies the distance from mid-grey. Default: 1.
    contrast_center: Mid-grey. By default, half the input type's positive range, or 0.5 for floats.
    dtype: The output's element type, by default the input's. Values are not scaled.
    """
    return _cast("_Node", _call("contrast", locals(), 1))

@_takes_lists
def coord_flip(_input0: _Input, /, *, flip_x: int | _Node | None = None, flip_y: int | _Node | None = None, flip_z: int | _Node | None = None, center_x: float | _Node | None = None, center_y: float | _Node | None = None, center_z: float | _Node | None = None, layout: _Text | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Mirrors points, such as the vertices of polygons, about a centre. Within 1e-6 of DALI, and that share of the result.

    flip_x: Mirrors x, unless 0. Default: 1.
    flip_y: Mirrors y, unless 0. Default: 0.
    flip_z: Mirrors z, unless 0. Default: 0.
    center_x: The x that stays in place. Default: 0.5.
    center_y: The y that stays in place. Default: 0.5.
    center_z: The z that stays in place. Default: 0.5.
    layout: The order of a point's coordinates, such as `yx`; by default x, y and z.
    """
    return _cast("_Node", _call("coord_flip", locals(), 1))

@_takes_lists
def coord_transform(_input0: _Input, /, *, M: float | _ArrayLike | _Node | None = None, T: float | _ArrayLike | _Node | None = None, MT: float | _ArrayLike | _Node | None = None, dtype: object | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Gives `M * point + T` for each point or colour along the last axis, with up to 6 coordinates on either side. Under a layout that starts with F, an argument has a value for each frame. Integers are rounded once, half away from zero, and saturate. Floats are within 1e-3 of DALI for terms up to 1,000.

    M: A row for each coordinate of the output, or one factor for all coordinates. Default: [1].
    T: What is then added: one number, or one for each row. Default: [0].
    MT: `M` with `T` as its last column, as `transforms.*` give it.
    dtype: The output's element type. Default: "float32".
    """
    return _cast("_Node", _call("coord_transform", locals(), 1))

@_takes_lists
def copy(_input0: _Input, /, *, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Gives its input. No operator changes a tensor, so bytes move only if the node names another `device`.
    """
    return _cast("_Node", _call("copy", locals(), 1))

@_takes_lists
@_formerly(output_dtype="dtype", image_type=None)
def crop(_input0: _Input, /, *, crop: float | _ArrayLike | _Node | None = None, crop_w: float | _Node | None = None, crop_h: float | _Node | None = None, crop_d: float | _Node | None = None, crop_pos_x: float | _Node | None = None, crop_pos_y: float | _Node | None = None, crop_pos_z: float | _Node | None = None, rounding: _Literal["round", "truncate"] | None = None, dtype: object | None = None, out_of_bounds_policy: _Literal["error", "pad", "trim_to_shape"] | None = None, fill_values: float | _ArrayLike | None = None, compat: _Literal["dali", "torchvision", "transformers", "opencv", "torch"] | None = None, image_type: object = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, output_dtype: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Cuts a window out of an image, a sequence or a volume. With `dtype` it rounds as `cast` does, except that a floating value becomes uint8 by dropping its fraction.

    crop: The window's `[height, width]` or `[depth, height, width]`. Fractions are dropped, and a size under 1 keeps the whole axis.
    crop_w: The window's width; give it with `crop_h`, in place of `crop`. Default: 0.
    crop_h: The window's height; give it with `crop_w`, in place of `crop`. Default: 0.
    crop_d: The window's depth in a volume, or its frames in a sequence of images. Default: 0.
    crop_pos_x: Where the window lies, from 0 at the left edge to 1 at the right. Default: 0.5.
    crop_pos_y: Where the window lies, from 0 at the top to 1 at the bottom. Default: 0.5.
    crop_pos_z: Where the window lies, from 0 at the front to 1 at the back. Default: 0.5.
    rounding: How the window's start, `position * (extent - size)`, becomes whole: half away from zero, or toward zero. Unless it is given, `compat` decides. Default: "round".
    dtype: The output's element type; the input's unless given.
    out_of_bounds_policy: Where the window is larger than the sample: fail it, pad it, or shrink the window. With `compat` `torchvision`, `transformers` or `torch` it is `pad` unless given. Default: "error".
    fill_values: What the `pad` policy writes: one value, or one for each channel of the output. An integer type drops the fraction and saturates. Default: [0].
    compat: Whose pixels and rounding to follow; by default the spec's `compat`. Default: "dali".
    """
    return _cast("_Node", _call("crop", locals(), 1))

@_takes_lists
def crop_boxes(_input0: _Input, _input1: _Input, /, *, size: int | _ArrayLike | _Node, relative: bool | int | None = None, interp_type: _Literal["nearest", "INTERP_NN", "nn", "linear", "INTERP_LINEAR", "cubic", "INTERP_CUBIC", "lanczos3", "INTERP_LANCZOS3", "triangular", "INTERP_TRIANGULAR", "gaussian", "INTERP_GAUSSIAN", "area", "INTERP_AREA", "box", "INTERP_BOX", "hamming", "INTERP_HAMMING"] | _Node | None = None, min_filter: _Literal["nearest", "INTERP_NN", "nn", "linear", "INTERP_LINEAR", "cubic", "INTERP_CUBIC", "lanczos3", "INTERP_LANCZOS3", "triangular", "INTERP_TRIANGULAR", "gaussian", "INTERP_GAUSSIAN", "area", "INTERP_AREA", "box", "INTERP_BOX", "hamming", "INTERP_HAMMING"] | _Node | None = None, mag_filter: _Literal["nearest", "INTERP_NN", "nn", "linear", "INTERP_LINEAR", "cubic", "INTERP_CUBIC", "lanczos3", "INTERP_LANCZOS3", "triangular", "INTERP_TRIANGULAR", "gaussian", "INTERP_GAUSSIAN", "area", "INTERP_AREA", "box", "INTERP_BOX", "hamming", "INTERP_HAMMING"] | _Node | None = None, antialias: bool | int | None = None, dtype: object | None = None, compat: _Literal["dali", "torchvision", "transformers", "opencv", "torch"] | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Resizes N boxes of one image to `size`, and stacks them along a new first axis, `F`. The second input is `[N, 4]`: left, top, right, bottom, for up to 4096 boxes, each clipped to the image. A decoder before it decodes only the rectangle around them. With another `compat` than `dali`, corners round half to even and each box is cut out before it is resized.

    size: The output's `[height, width]`, or one number for both.
    relative: The boxes are in fractions of the image, not pixels. Default: false.
    interp_type: The filter for both directions. Default: "linear".
    min_filter: The filter for an axis that shrinks. Default: "linear".
    mag_filter: The filter for an axis that does not shrink. Default: "linear".
    antialias: Widens the filter on an axis that shrinks. With `compat` `opencv` it is off unless given, and with `torch` it must be on. Default: true.
    dtype: The output's element type; by default the input's.
    compat: Whose pixels and rounding to follow; by default the spec's `compat`. Default: "dali".
    """
    return _cast("_Node", _call("crop_boxes", locals(), 1))

@_takes_lists
@_formerly(output_dtype="dtype", image_type=None)
def crop_mirror_normalize(_input0: _Input, /, *, crop: float | _ArrayLike | _Node | None = None, crop_w: float | _Node | None = None, crop_h: float | _Node | None = None, crop_d: float | _Node | None = None, crop_pos_x: float | _Node | None = None, crop_pos_y: float | _Node | None = None, crop_pos_z: float | _Node | None = None, rounding: _Literal["round", "truncate"] | None = None, mirror: int | _Node | None = None, mean: float | _ArrayLike | _Node | None = None, std: float | _ArrayLike | _Node | None = None, scale: float | None = None, shift: float | None = None, dtype: object | None = None, output_layout: _Text | None = None, pad_output: bool | int | None = None, out_of_bounds_policy: _Literal["error", "pad", "trim_to_shape"] | None = None, fill_values: float | _ArrayLike | None = None, compat: _Literal["dali", "torchvision", "transformers", "opencv", "torch"] | None = None, image_type: object = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, output_dtype: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Crops, mirrors, computes `scale * (x - mean) / std + shift` and reorders the axes, in one pass. The arithmetic is one subtraction and one multiplication in float32; the result is rounded as `cast` does.

    crop: The window's `[height, width]` or `[depth, height, width]`. Fractions are dropped, and a size under 1 keeps the whole axis.
    crop_w: The window's width; give it with `crop_h`, in place of `crop`. Default: 0.
    crop_h: The window's height; give it with `crop_w`, in place of `crop`. Default: 0.
    crop_d: The window's depth in a volume, or its frames in a sequence of images. Default: 0.
    crop_pos_x: Where the window lies, from 0 at the left edge to 1 at the right. Default: 0.5.
    crop_pos_y: Where the window lies, from 0 at the top to 1 at the bottom. Default: 0.5.
    crop_pos_z: Where the window lies, from 0 at the front to 1 at the back. Default: 0.5.
    rounding: How the window's start, `position * (extent - size)`, becomes whole: half away from zero, or toward zero. Unless it is given, `compat` decides. Default: "round".
    mirror: Unless 0, swaps left and right after cropping. Default: 0.
    mean: What to subtract: one value, or one for each channel. Default: [0].
    std: What to divide by: one value, or one for each channel. Default: [1].
    scale: Multiplies the normalized value. Default: 1.
    shift: Is added last. Default: 0.
    dtype: The output's element type. Default: "float32".
    output_layout: The input's axes in the order wanted, or empty to keep the order. Unless given it is `CHW`, and likewise `FCHW`, `CDHW` or `FCDHW`.
    pad_output: Adds channels up to a power of two. They hold `fill_values` under the `pad` policy, else 0. Default: false.
    out_of_bounds_policy: Where the window is larger than the sample: fail it, pad it, or shrink the window. With `compat` `torchvision`, `transformers` or `torch` it is `pad` unless given. Default: "error".
    fill_values: What the `pad` policy writes: one value, or one for each channel of the output. An integer type drops the fraction and saturates. Default: [0].
    compat: Whose pixels and rounding to follow; by default the spec's `compat`. Default: "dali".
    """
    return _cast("_Node", _call("crop_mirror_normalize", locals(), 1))

@_takes_lists
def element_extract(_input0: _Input, /, *, element_map: int | _ArrayLike, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Any:
    """Gives frames of a sequence as outputs of their own, without the first axis. The result equals DALI's.

    element_map: The frame for each output, of which there are at most 64.
    """
    return _call("element_extract", locals(), None)

@_takes_lists
def erase(_input0: _Input, /, *, anchor: float | _ArrayLike | _Node | None = None, shape: float | _ArrayLike | _Node | None = None, axes: int | _ArrayLike | None = None, axis_names: _Text | None = None, fill_value: float | _ArrayLike | _Node | None = None, centered_anchor: bool | int | None = None, normalized: bool | int | None = None, normalized_anchor: bool | int | None = None, normalized_shape: bool | int | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Fills up to 1,024 boxes, as far as they lie inside the input. For integers, `fill_value` loses its fraction, and saturates where DALI wraps around.

    anchor: Each region's start along each chosen axis, a region after another. By default 0.
    shape: Each region's extents, in the same order.
    axes: The chosen axes, by default all but `C`. A region spans the others whole.
    axis_names: The chosen axes, as letters of the layout. It overrides `axes`.
    fill_value: One value, or one for each channel. Default: [0].
    centered_anchor: Takes `anchor` as a region's centre. Default: false.
    normalized: Takes `anchor` and `shape` as shares of the input's extents. Default: false.
    normalized_anchor: As `normalized`, for `anchor` alone. Default: false.
    normalized_shape: As `normalized`, for `shape` alone. Default: false.
    """
    return _cast("_Node", _call("erase", locals(), 1))

@_takes_lists
def expand_dims(_input0: _Input, /, *, axes: int | _ArrayLike | _Node, new_axis_names: _Text | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Inserts axes of extent 1. Nothing is copied.

    axes: Where the new axes are in the output.
    new_axis_names: A letter for each of `axes`. Without them the layout is lost.
    """
    return _cast("_Node", _call("expand_dims", locals(), 1))

@_takes_lists
def flip(_input0: _Input, /, *, horizontal: int | _Node | None = None, vertical: int | _Node | None = None, depthwise: int | _Node | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Mirrors an image, each frame of a sequence, or a volume. It flips horizontally unless told not to.

    horizontal: Unless 0, swaps left and right. Default: 1.
    vertical: Unless 0, swaps top and bottom. Default: 0.
    depthwise: Unless 0, swaps a volume's front and back. Default: 0.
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
    """Blurs along each axis but `F` and `C`, mirroring at the edges. `sigma` and `window_size` may differ by frame. It computes in float32 and rounds once. Within 1 level or 1e-5 of the largest value of DALI, whichever is more.

    sigma: The standard deviation: one number, or one for each axis, outermost first. 0 means `0.3 * (radius - 1) + 0.8`. Default: [0].
    window_size: The filter's odd length, given in the same way. 0 means `2 * ceil(3 * sigma) + 1`. Default: [0].
    dtype: The output's element type, by default the input's.
    """
    return _cast("_Node", _call("gaussian_blur", locals(), 1))

@_takes_lists
def get_property(_input0: _Input, /, *, key: _Text, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Gives a property of the input as text, in uint8. It reads no elements.

    key: `layout`, or `source_info` for the [key](datasets.md#streams) that the first reader gives the sample. That is empty for a sample that a call sends.
    """
    return _cast("_Node", _call("get_property", locals(), 1))

@_takes_lists
def grid_mask(_input0: _Input, /, *, tile: int | _Node | None = None, ratio: float | _Node | None = None, angle: float | _Node | None = None, shift_x: float | _Node | None = None, shift_y: float | _Node | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Sets a grid of squares to 0 in an image or a sequence. The result equals DALI's, but for pixels that lie on a square's edge, since DALI's positions drift.

    tile: The pixels from one square to the next. Default: 100.
    ratio: A square's side, as a share of `tile`. Default: 0.5.
    angle: Turns the grid about the top left corner, in radians. Default: 0.
    shift_x: Moves the turned grid along its rows, in pixels. Default: 0.
    shift_y: Moves it along its columns. Default: 0.
    """
    return _cast("_Node", _call("grid_mask", locals(), 1))

@_takes_lists
def hsv(_input0: _Input, /, *, hue: float | _Node | None = None, saturation: float | _Node | None = None, value: float | _Node | None = None, dtype: object | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Changes the hue, saturation and value of RGB, as a linear map through YIQ. Its numbers may differ by frame. It computes in float32, then rounds and saturates. Within 1 level or 1e-5 of the largest value of DALI, whichever is more.

    hue: The turn of the hue, in degrees. Default: 0.
    saturation: Multiplies the saturation: 0 gives grey. Default: 1.
    value: Multiplies every channel. Default: 1.
    dtype: The output's element type. Values are not scaled. Default: "uint8".
    """
    return _cast("_Node", _call("hsv", locals(), 1))

@_takes_lists
def hue(_input0: _Input, /, *, hue: float | _Node | None = None, dtype: object | None = None, image_type: object = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Turns the hue of RGB, as `hsv` does. Its numbers may differ by frame. It computes in float32, then rounds and saturates. Within 1 level or 1e-5 of the largest value of DALI, whichever is more.

    hue: The turn of the hue, in degrees. Default: 0.
    dtype: The output's element type, by default the input's. Values are not scaled.
    """
    return _cast("_Node", _call("hue", locals(), 1))

@_takes_lists
def jitter(_input0: _Input, /, *, nDegree: int | None = None, interp_type: _Literal["nearest", "INTERP_NN", "nn", "linear", "INTERP_LINEAR"] | None = None, fill_value: float | None = None, mask: int | _Node | None = None, seed: int | None = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Replaces each pixel of an image or a sequence with a random neighbour, and stops at the edges. It moves by whole pixels, so `interp_type` and `fill_value` change nothing. DALI has it only on a GPU, so its distribution is compared with NumPy's.

    nDegree: How many steps there are to draw from along each axis, from `-(nDegree // 2)` up. Default: 2.
    interp_type: How to sample between pixels. Default: "nearest".
    fill_value: What lies outside the input. Default: 0.
    mask: With 0, the sample stays as it is. Default: 1.
    seed: Takes the place of the pipeline's seed and the node's id, unless it is negative.
    """
    return _cast("_Node", _call("jitter", locals(), 1))

@_takes_lists
def jpeg_compression_distortion(_input0: _Input, /, *, quality: int | _Node | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Gives uint8 RGB images or sequences as they would be after saving as JPEG at 4:2:0. On both devices the result equals libjpeg-turbo's, and so DALI's on the CPU.

    quality: From 1, the worst, to 100. A number outside counts as the nearer end. Default: 50.
    """
    return _cast("_Node", _call("jpeg_compression_distortion", locals(), 1))

@_takes_lists
def laplacian(_input0: _Input, /, *, window_size: int | _ArrayLike | _Node | None = None, smoothing_size: int | _ArrayLike | _Node | None = None, scale: float | _ArrayLike | _Node | None = None, normalized_kernel: bool | int | None = None, dtype: object | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Adds up the second derivatives along each axis but `F` and `C`, with Sobel's windows, mirroring at the edges. The sizes and `scale` may differ by frame. It computes in float32, then rounds and saturates. Within 1 level or 1e-4 of the largest value of DALI, whichever is more.

    window_size: The odd length of the derivative: one number, or one for each axis, outermost first. Default: [3].
    smoothing_size: The odd length with which each axis is smoothed for the derivatives along the others; by default those derivatives' own. 1 is no smoothing.
    scale: A factor for the derivative along each axis, or one for all. Default: [1].
    normalized_kernel: In place of `scale`: divides each derivative by its windows' gain. Default: false.
    dtype: The output's element type, by default the input's.
    """
    return _cast("_Node", _call("laplacian", locals(), 1))

@_takes_lists
def letterbox(_input0: _Input, /, *, size: int | _ArrayLike | _Node, fill_values: float | _ArrayLike | None = None, align_x: float | _Node | None = None, align_y: float | _Node | None = None, upscale: bool | int | None = None, interp_type: _Literal["nearest", "INTERP_NN", "nn", "linear", "INTERP_LINEAR", "cubic", "INTERP_CUBIC", "lanczos3", "INTERP_LANCZOS3", "triangular", "INTERP_TRIANGULAR", "gaussian", "INTERP_GAUSSIAN", "area", "INTERP_AREA", "box", "INTERP_BOX", "hamming", "INTERP_HAMMING"] | _Node | None = None, min_filter: _Literal["nearest", "INTERP_NN", "nn", "linear", "INTERP_LINEAR", "cubic", "INTERP_CUBIC", "lanczos3", "INTERP_LANCZOS3", "triangular", "INTERP_TRIANGULAR", "gaussian", "INTERP_GAUSSIAN", "area", "INTERP_AREA", "box", "INTERP_BOX", "hamming", "INTERP_HAMMING"] | _Node | None = None, mag_filter: _Literal["nearest", "INTERP_NN", "nn", "linear", "INTERP_LINEAR", "cubic", "INTERP_CUBIC", "lanczos3", "INTERP_LANCZOS3", "triangular", "INTERP_TRIANGULAR", "gaussian", "INTERP_GAUSSIAN", "area", "INTERP_AREA", "box", "INTERP_BOX", "hamming", "INTERP_HAMMING"] | _Node | None = None, antialias: bool | int | None = None, dtype: object | None = None, compat: _Literal["dali", "torchvision", "transformers", "opencv", "torch"] | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> tuple[_Node, _Node, _Node]:
    """Resizes an image to fit inside `size`, keeping its proportions, and fills the rest. Extents round half to even, and the left and top margins round down. The second output is the scale and the third the offset, each float32 `[x, y]`: a point `p` of the result lies at `(p - offset) / scale` in the input.

    size: The output's `[height, width]`, or one number for both.
    fill_values: What surrounds the image: one value, or one for each channel. Default: [114].
    align_x: Where the image lies, from 0 at the left edge to 1 at the right. Default: 0.5.
    align_y: Where the image lies, from 0 at the top to 1 at the bottom. Default: 0.5.
    upscale: Enlarges an image that is smaller than `size`. Default: true.
    interp_type: The filter for both directions. Default: "linear".
    min_filter: The filter for an axis that shrinks. Default: "linear".
    mag_filter: The filter for an axis that does not shrink. Default: "linear".
    antialias: Widens the filter on an axis that shrinks. With `compat` `opencv` it is off unless given, and with `torch` it must be on. Default: true.
    dtype: The output's element type; by default the input's.
    compat: Whose pixels and rounding to follow; by default the spec's `compat`. Default: "dali".
    """
    return _cast("tuple[_Node, _Node, _Node]", _call("letterbox", locals(), 3))

@_takes_lists
@_formerly(output_dtype="dtype")
def lookup_table(_input0: _Input, /, *, keys: int | _ArrayLike | None = None, values: float | _ArrayLike | None = None, default_value: float | None = None, dtype: object | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Replaces each integer by its value in a table. Values are rounded to float32 and then to `dtype`, half away from zero and saturating.

    keys: The inputs that have a value of their own. Of equal keys, the last counts.
    values: The output for each of `keys`.
    default_value: The output for any other input. Default: 0.
    dtype: The output's element type. Default: "float32".
    """
    return _cast("_Node", _call("lookup_table", locals(), 1))

@_takes_lists
def mel_filter_bank(_input0: _Input, /, *, nfilter: int | None = None, sample_rate: float | None = None, freq_low: float | None = None, freq_high: float | None = None, normalize: bool | int | None = None, mel_formula: _Literal["slaney", "htk"] | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Sums a float32 spectrogram's bins under triangular filters, evenly spaced on the mel scale. Frequency is the axis `f`, or without a layout the last but one. Within 1e-4 of the largest value of DALI.

    nfilter: The number of filters. Default: 128.
    sample_rate: The signal's sampling rate, in hertz. Default: 44100.
    freq_low: Where the first filter starts. Default: 0.
    freq_high: Where the last filter ends. 0 means half of `sample_rate`. Default: 0.
    normalize: Gives each filter an area of 1, not a peak of 1. Default: true.
    mel_formula: `slaney` is linear up to 1 kHz, as in librosa. `htk` is never linear. Default: "slaney".
    """
    return _cast("_Node", _call("mel_filter_bank", locals(), 1))

@_takes_lists
def mfcc(_input0: _Input, /, *, n_mfcc: int | None = None, dct_type: int | None = None, normalize: bool | int | None = None, axis: int | None = None, lifter: float | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Gives the cepstral coefficients of a float32 mel spectrogram, by a discrete cosine transform along one axis. Within 1e-5 of the largest value of DALI.

    n_mfcc: How many coefficients to keep. There are no more than the axis has bands. Default: 20.
    dct_type: The type of the cosine transform. Default: 2.
    normalize: Makes the transform orthonormal, for the types from 2 on. Default: false.
    axis: The axis of the bands, with -1 as the last. Default: 0.
    lifter: Unless it is 0, coefficient i is multiplied by `1 + lifter / 2 * sin(pi * (i + 1) / lifter)`. Default: 0.
    """
    return _cast("_Node", _call("mfcc", locals(), 1))

@_takes_lists
def multi_paste(_input0: _Input, /, *_more: _Input, output_size: int | _ArrayLike | _Node | None = None, in_anchors: int | _ArrayLike | _Node | None = None, in_anchors_rel: float | _ArrayLike | _Node | None = None, out_anchors: int | _ArrayLike | _Node | None = None, out_anchors_rel: float | _ArrayLike | _Node | None = None, shapes: int | _ArrayLike | _Node | None = None, shapes_rel: float | _ArrayLike | _Node | None = None, in_ids: int | _ArrayLike | _Node | None = None, dtype: object | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Pastes a region of each input onto a canvas of zeros, in their order; or, with `in_ids`, regions of other samples of the batch, which it reads as `permute_batch` does. For sequences, the anchors and shapes may differ by frame. Only what is pasted is computed. The result equals DALI's.

    output_size: The canvas's height and width; by default those that all its sources have.
    in_anchors: The row and column at which each region begins in its source; by default 0.
    in_anchors_rel: The same, as shares of the source.
    out_anchors: The row and column at which each begins on the canvas; by default 0.
    out_anchors_rel: The same, as shares of the canvas.
    shapes: The height and width of each; by default as much as fits.
    shapes_rel: The same, as shares of the source, rounded up.
    in_ids: The samples of the batch to paste from. There is then one input.
    dtype: The output's element type, converted to as by `cast`.
    """
    return _cast("_Node", _call("multi_paste", locals(), 1))

@_takes_lists
def nonsilent_region(_input0: _Input, /, *, cutoff_db: float | _Node | None = None, reference_power: float | _Node | None = None, window_length: int | None = None, reset_interval: int | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> tuple[_Node, _Node]:
    """Finds the part of a signal between its leading and trailing silence, and gives its start and its length as int32, for `slice`. Both are 0 if all is silent. Power is summed in float64, so where it crosses the cutoff slowly, an end may lie 2 samples from DALI's.

    cutoff_db: A window is silent if its power is below the reference by more than this. Default: -60.
    reference_power: The power of 0 dB. With 0, it is that of the loudest window. Default: 0.
    window_length: The samples in the sliding window. Default: 2048.
    reset_interval: From `window_length` to 65,536, it sums a float32 signal as DALI's CPU does: in float32, and afresh after so many samples. Rounding then leaves power behind a loud stretch, so up to that much silence may stay. Imported pipelines get 8,192. Default: -1.
    """
    return _cast("tuple[_Node, _Node]", _call("nonsilent_region", locals(), 2))

@_takes_lists
def normalize(_input0: _Input, /, *, axes: int | _ArrayLike | None = None, axis_names: _Text | None = None, mean: float | _Node | None = None, stddev: float | _Node | None = None, scale: float | None = None, shift: float | None = None, epsilon: float | None = None, ddof: int | None = None, dtype: object | None = None, batch: bool | int | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Gives `scale * (input - mean) / stddev + shift`, in float32. A deviation of 0 gives `shift`. Statistics are summed in float64, in the same order on both devices. Within 1e-4 of DALI, in units of `scale`, and within 1 level for integers.

    axes: The axes that share a mean and a deviation, with -1 as the last. Without this or `axis_names`, those where a `mean` or `stddev` tensor has an extent of 1, or else all.
    axis_names: The same, by the layout's letters, such as `HW`.
    mean: One number, or from another node a tensor of the input's shape with an extent of 1 along `axes`. Unless given, it is the sample's own.
    stddev: The standard deviation, given as `mean` is.
    scale: What one deviation becomes. Default: 1.
    shift: What the mean becomes. Default: 0.
    epsilon: Added to the variance. Default: 0.
    ddof: What to take from the count in working out a variance. Default: 0.
    dtype: The output's element type, converted to as by `cast`. Default: "float32".
    batch: Takes the statistics over all samples of the batch, whose other axes must then agree. `mean` and `stddev` must then be fixed numbers, if they are given. Default: false.
    """
    return _cast("_Node", _call("normalize", locals(), 1))

@_takes_lists
def one_hot(_input0: _Input, /, *, num_classes: int | None = None, axis: int | None = None, axis_name: _Text | None = None, dtype: object | None = None, on_value: float | None = None, off_value: float | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Turns each label into an axis of classes. A label outside them gets only `off_value`. Labels lose their fractions, and so do both values for an integer `dtype`.

    num_classes: The new axis's extent. Default: 0.
    axis: Where the new axis is in the output, with -1 as the last. Unless it is given, a batch whose samples each have one element counts as scalars. Default: -1.
    axis_name: The new axis's letter. Without one the layout is lost.
    dtype: The output's element type. Default: "float32".
    on_value: The value at a label's class. Default: 1.
    off_value: The value at every other class. Default: 0.
    """
    return _cast("_Node", _call("one_hot", locals(), 1))

def ones(*, shape: int | _ArrayLike | _Node | None = None, dtype: object | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Gives a tensor of ones.

    shape: The output's shape. Without it, the output is a scalar.
    dtype: The output's element type. Default: "int32".
    """
    return _cast("_Node", _call("ones", locals(), 1))

@_takes_lists
def ones_like(_input0: _Input, /, *, dtype: object | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Gives ones in the input's shape, with no layout. It reads no elements.

    dtype: The output's element type, by default the input's.
    """
    return _cast("_Node", _call("ones_like", locals(), 1))

@_takes_lists
def pad(_input0: _Input, /, *, axes: int | _ArrayLike | _Node | None = None, axis_names: _Text | None = None, shape: int | _ArrayLike | _Node | None = None, align: int | _ArrayLike | _Node | None = None, fill_value: float | _Node | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Extends axes at their end, to the largest extent in the caller's batch or to `shape`, and then up to a multiple of `align`. It never crops.

    axes: The axes to pad, with -1 as the last. Without this or `axis_names`, all of them.
    axis_names: The axes to pad, by the layout's letters, such as `HW`.
    shape: The least extent: one for all padded axes, or one for each. Under 1, or unless given, it is the batch's largest.
    align: Rounds extents up to a multiple: one for all padded axes, or one for each.
    fill_value: What to pad with. An integer type drops the fraction and saturates. Default: 0.
    """
    return _cast("_Node", _call("pad", locals(), 1))

@_takes_lists
def paste(_input0: _Input, /, *, ratio: float | _Node, min_canvas_size: float | _Node | None = None, paste_x: float | _Node | None = None, paste_y: float | _Node | None = None, fill_value: int | _ArrayLike, n_channels: int | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Puts an image on a larger canvas. The canvas's size and the image's place are rounded down. Unlike DALI's, it takes any element type, and also runs on the CPU.

    ratio: The canvas's height and width, as multiples of the image's.
    min_canvas_size: The canvas's least height and width. Default: 0.
    paste_x: Where the image goes, from 0 at the left to 1 at the right. Default: 0.5.
    paste_y: Where the image goes, from 0 at the top to 1 at the bottom. Default: 0.5.
    fill_value: The canvas's colour: one value, or one for each channel. It saturates.
    n_channels: If given, the count of a `fill_value` that has several values.
    """
    return _cast("_Node", _call("paste", locals(), 1))

@_takes_lists
def patchify(_input0: _Input, /, *, patch_size: int, temporal_patch_size: int | None = None, merge_size: int | None = None, patch_layout: _Literal["cfhw", "fchw", "fhwc"] | None = None, max_patches: int | None = None, scale: float | None = None, mean: float | _ArrayLike | None = None, std: float | _ArrayLike | None = None, dtype: object | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> tuple[_Node, _Node, _Node, _Node]:
    """Cuts a uint8 image or clip, HWC or FHWC, into a row for each patch, and normalizes it in the same pass. A value is multiplied by `scale` in float64, and the rest is float32. The other outputs are the grid's int64 `[frames, rows, columns]`; an int32 mask, which is 0 for padding; and each patch's int64 `[column, row]`, which is -1 for padding.

    patch_size: A patch's height and width.
    temporal_patch_size: The frames in a patch. An image, or a clip's last frame, is repeated to fill them. Default: 1.
    merge_size: The patches of a block of this many rows and columns come together. Default: 1.
    patch_layout: The order of a patch's channels, frames, rows and columns. Default: "cfhw".
    max_patches: Pads with zeros to this many patches. A sample with more fails.
    scale: What each value is multiplied by. Default: 1.
    mean: Subtracted after that: one value, or one for each channel. Default: [0].
    std: What it is then divided by: one value, or one for each channel. Default: [1].
    dtype: The patches' element type. Default: "float32".
    """
    return _cast("tuple[_Node, _Node, _Node, _Node]", _call("patchify", locals(), 4))

@_takes_lists
@_formerly(type="dtype")
def peek_image_shape(_input0: _Input, /, *, dtype: object | None = None, adjust_orientation: bool | int | None = None, compat: _Literal["dali", "torchvision", "transformers", "opencv", "torch"] | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, image_type: object = None, type: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Reads from a file's header the `[height, width, channels]` that `decoders.image` gives with `any_data`. Unlike DALI's, it is the upright image's, transparency counts as a channel, and CMYK as three.

    dtype: The output's element type. Sizes beyond its range saturate. Default: "int64".
    adjust_orientation: Turns the image upright as its EXIF or XMP data says. It is on by default, but under `compat` torchvision only for a TIFF, as in torchvision itself.
    compat: Whose pixels and rounding to follow; by default the spec's `compat`. Default: "dali".
    """
    return _cast("_Node", _call("peek_image_shape", locals(), 1))

@_takes_lists
def peek_video_shape(_input0: _Input, /, *, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> tuple[_Node, _Node]:
    """Gives the `[frames, height, width, 3]` of a whole clip, as `decoders.video` would, from its packets. The second output is its mean number of frames a second.
    """
    return _cast("tuple[_Node, _Node]", _call("peek_video_shape", locals(), 2))

@_takes_lists
def per_frame(_input0: _Input, /, *, replace: bool | int | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Marks the input's first axis as frames, so that an argument which takes it has [a value for each frame](video.md#arguments-for-each-frame). Nothing is copied.

    replace: Replaces the first letter of a layout that does not start with F. Default: false.
    """
    return _cast("_Node", _call("per_frame", locals(), 1))

@_takes_lists
def permute_batch(_input0: _Input, /, *, indices: int | _ArrayLike | _Node, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Gives each sample the input of another sample of its batch. The input is computed once for the whole batch, even inside a branch, and is not copied. A sample whose partner has failed keeps its own. The result equals DALI's.

    indices: The position of the sample to take: a list for the batch, or one for each sample.
    """
    return _cast("_Node", _call("permute_batch", locals(), 1))

@_takes_lists
def power_spectrum(_input0: _Input, /, *, nfft: int | None = None, axis: int | None = None, power: int | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """The Fourier transform of float32 along one axis, as power or amplitude. Zeros pad the axis to `nfft`. Within 1e-5 of the largest value of DALI.

    nfft: The transform's size, by default the axis's extent. It gives `nfft / 2 + 1` bins.
    axis: The axis to transform, with -1 as the last. Default: -1.
    power: 1 for amplitude, 2 for power. Default: 2.
    """
    return _cast("_Node", _call("power_spectrum", locals(), 1))

@_takes_lists
def preemphasis_filter(_input0: _Input, /, *, preemph_coeff: float | _Node | None = None, border: _Literal["zero", "clamp", "reflect"] | None = None, dtype: object | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Subtracts a share of each sample from the next, in float32. As in DALI, all axes count as one, so give it one channel. Within 1 level or 1e-6 of the largest value of DALI, whichever is more.

    preemph_coeff: The share of the previous sample to subtract. Default: 0.97.
    border: What stands before the first sample: 0, itself, or the second. Default: "clamp".
    dtype: The output's element type. Values are not scaled. Default: "float32".
    """
    return _cast("_Node", _call("preemphasis_filter", locals(), 1))

@_takes_lists
def random_bbox_crop(_input0: _Input, _input1: _Input | None = None, /, *, thresholds: float | _ArrayLike | None = None, threshold_type: _Literal["iou", "overlap"] | None = None, all_boxes_above_threshold: bool | int | None = None, allow_no_crop: bool | int | None = None, scaling: float | _ArrayLike | None = None, aspect_ratio: float | _ArrayLike | None = None, num_attempts: int | None = None, total_num_attempts: int | None = None, crop_shape: int | _ArrayLike | _Node | None = None, input_shape: int | _ArrayLike | _Node | None = None, shape_layout: _Text | None = None, bbox_layout: _Text | None = None, ltrb: bool | int | None = None, bbox_prune_threshold: float | None = None, output_bbox_indices: bool | int | None = None, seed: int | None = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Any:
    """Draws a window that overlaps an image's boxes and keeps at least one. It takes boxes with coordinates from 0 to 1, and optionally their labels. It gives the window's anchor and shape for `slice`, x first, as shares of the image or, with `crop_shape`, in pixels; then the boxes that are kept, cut to the window and relative to it; then their labels. Windows have DALI's distribution.

    thresholds: The least overlaps of the window with the boxes. Each round draws one. Default: [0].
    threshold_type: `overlap` is the share of a box that lies in the window. Default: "iou".
    all_boxes_above_threshold: Every box must reach the threshold, and not just one. Default: true.
    allow_no_crop: Keeping the whole image is as likely as each threshold. Not with `crop_shape`. Default: true.
    scaling: The range of each side of the window, as a share of the image's. Default: [1,1].
    aspect_ratio: The range of width over height, in shares of the image unless `input_shape` is given. A volume may have three ranges, for x/y, x/z and y/z. Default: [1,1].
    num_attempts: The windows tried in a round. Default: 1.
    total_num_attempts: After so many windows, the best is taken. -1 stands for 10,000, where DALI has no end. Default: -1.
    crop_shape: The window's size in pixels, in place of `scaling` and `aspect_ratio`.
    input_shape: The image's size in pixels, which `crop_shape` needs.
    shape_layout: The axes of both shapes, such as `HW`; by default `WH` or `WHD`.
    bbox_layout: A box's numbers: `xyXY` for corners, which is the default, or `xyWH`. They may be in any order, and have z, Z or D too.
    ltrb: False is an older way to write `bbox_layout: xyWH`. Default: true.
    bbox_prune_threshold: Keeps the boxes that have this share in the window, and not those whose centre is in it.
    output_bbox_indices: Adds a last output: the positions of the boxes that are kept. Default: false.
    seed: Takes the place of the pipeline's seed and the node's id, unless it is negative.
    """
    return _call("random_bbox_crop", locals(), 3 + (_input1 is not None) + bool(output_bbox_indices))

@_takes_lists
def random_crop_generator(_input0: _Input, /, *, random_area: float | _ArrayLike | None = None, random_aspect_ratio: float | _ArrayLike | None = None, num_attempts: int | None = None, seed: int | None = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> tuple[_Node, _Node]:
    """Takes an image's shape, and draws the window of `random_resized_crop`: its start and its shape as int32, rows first. So one window can serve an image and its mask.

    random_area: The least and the most of the image's area to keep. Default: [0.08,1].
    random_aspect_ratio: The least and the most width over height, drawn evenly in its logarithm. Default: [0.75,1.3333333333333333].
    num_attempts: Draws to try before taking the largest window that the ranges allow. Default: 10.
    seed: Takes the place of the pipeline's seed and the node's id, unless it is negative.
    """
    return _cast("tuple[_Node, _Node]", _call("random_crop_generator", locals(), 2))

@_takes_lists
def random_resized_crop(_input0: _Input, /, *, size: int | _ArrayLike, random_area: float | _ArrayLike | None = None, random_aspect_ratio: float | _ArrayLike | None = None, num_attempts: int | None = None, seed: int | None = None, interp_type: _Literal["nearest", "INTERP_NN", "nn", "linear", "INTERP_LINEAR", "cubic", "INTERP_CUBIC", "lanczos3", "INTERP_LANCZOS3", "triangular", "INTERP_TRIANGULAR", "gaussian", "INTERP_GAUSSIAN", "area", "INTERP_AREA", "box", "INTERP_BOX", "hamming", "INTERP_HAMMING"] | _Node | None = None, min_filter: _Literal["nearest", "INTERP_NN", "nn", "linear", "INTERP_LINEAR", "cubic", "INTERP_CUBIC", "lanczos3", "INTERP_LANCZOS3", "triangular", "INTERP_TRIANGULAR", "gaussian", "INTERP_GAUSSIAN", "area", "INTERP_AREA", "box", "INTERP_BOX", "hamming", "INTERP_HAMMING"] | _Node | None = None, mag_filter: _Literal["nearest", "INTERP_NN", "nn", "linear", "INTERP_LINEAR", "cubic", "INTERP_CUBIC", "lanczos3", "INTERP_LANCZOS3", "triangular", "INTERP_TRIANGULAR", "gaussian", "INTERP_GAUSSIAN", "area", "INTERP_AREA", "box", "INTERP_BOX", "hamming", "INTERP_HAMMING"] | _Node | None = None, antialias: bool | int | None = None, dtype: object | None = None, compat: _Literal["dali", "torchvision", "transformers", "opencv", "torch"] | None = None, minibatch_size: object = None, temp_buffer_hint: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Resizes a window of random area, proportions and position, as `resize` does a region. The draws have DALI's distribution, not its numbers. With another `compat` than `dali`, the window is cut out first, so the filter reads nothing around it.

    size: The output's `[height, width]`, or one number for both.
    random_area: The least and the most of the image's area to keep. Default: [0.08,1].
    random_aspect_ratio: The least and the most width over height, drawn evenly in its logarithm. Default: [0.75,1.3333333333333333].
    num_attempts: Draws to try before taking the largest window that the ranges allow. Default: 10.
    seed: Takes the place of the pipeline's seed and the node's id, unless it is negative.
    interp_type: The filter for both directions. Default: "linear".
    min_filter: The filter for an axis that shrinks. Default: "linear".
    mag_filter: The filter for an axis that does not shrink. Default: "linear".
    antialias: Widens the filter on an axis that shrinks. With `compat` `opencv` it is off unless given, and with `torch` it must be on. Default: true.
    dtype: The output's element type; by default the input's.
    compat: Whose pixels and rounding to follow; by default the spec's `compat`. Default: "dali".
    """
    return _cast("_Node", _call("random_resized_crop", locals(), 1))

@_takes_lists
def reinterpret(_input0: _Input, _input1: _Input | None = None, /, *, shape: int | _ArrayLike | _Node | None = None, rel_shape: float | _ArrayLike | _Node | None = None, src_dims: int | _ArrayLike | _Node | None = None, layout: _Text | None = None, dtype: object | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Reads the same bytes as another type, shape or layout. Nothing is converted.

    shape: The new extents. One may be negative, and takes what is left. A second input may give them instead.
    rel_shape: The new extents as multiples of the input's, rounded half up. One may be negative, and takes what is left.
    src_dims: For each new axis, the input's axis whose extent it takes, or -1 for an extent of 1. `rel_shape` multiplies these.
    layout: The new layout, or empty for none. Unless given, the input's stays if the number of axes does.
    dtype: The type to read the bytes as. With no new shape, the last axis grows or shrinks to suit.
    """
    return _cast("_Node", _call("reinterpret", locals(), 1))

@_takes_lists
def reshape(_input0: _Input, _input1: _Input | None = None, /, *, shape: int | _ArrayLike | _Node | None = None, rel_shape: float | _ArrayLike | _Node | None = None, src_dims: int | _ArrayLike | _Node | None = None, layout: _Text | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Gives the same elements, in the same order, another shape or layout. Nothing is copied.

    shape: The new extents. One may be negative, and takes what is left. A second input may give them instead.
    rel_shape: The new extents as multiples of the input's, rounded half up. One may be negative, and takes what is left.
    src_dims: For each new axis, the input's axis whose extent it takes, or -1 for an extent of 1. `rel_shape` multiplies these.
    layout: The new layout, or empty for none. Unless given, the input's stays if the number of axes does.
    """
    return _cast("_Node", _call("reshape", locals(), 1))

@_takes_lists
@_formerly(image_type=None)
def resize(_input0: _Input, /, *, size: float | _ArrayLike | _Node | None = None, resize_x: float | _Node | None = None, resize_y: float | _Node | None = None, resize_z: float | _Node | None = None, resize_shorter: float | _Node | None = None, resize_longer: float | _Node | None = None, mode: _Literal["default", "stretch", "not_larger", "not_smaller"] | None = None, max_size: float | _ArrayLike | None = None, roi_start: float | _ArrayLike | _Node | None = None, roi_end: float | _ArrayLike | _Node | None = None, roi_relative: bool | int | None = None, subpixel_scale: bool | int | None = None, min_pixels: int | None = None, max_pixels: int | _Node | None = None, size_multiple: int | None = None, size_rule: _Literal["transformers", "sam", "janus", "idefics3", "pixtral", "dpt", "vilt", "yolos", "qwen2_vl", "qwen3_vl", "siglip2", "gemma4"] | None = None, size_rounding: _Literal["nearest", "up", "down"] | None = None, min_size: int | None = None, frame_multiple: int | None = None, interp_type: _Literal["nearest", "INTERP_NN", "nn", "linear", "INTERP_LINEAR", "cubic", "INTERP_CUBIC", "lanczos3", "INTERP_LANCZOS3", "triangular", "INTERP_TRIANGULAR", "gaussian", "INTERP_GAUSSIAN", "area", "INTERP_AREA", "box", "INTERP_BOX", "hamming", "INTERP_HAMMING"] | _Node | None = None, min_filter: _Literal["nearest", "INTERP_NN", "nn", "linear", "INTERP_LINEAR", "cubic", "INTERP_CUBIC", "lanczos3", "INTERP_LANCZOS3", "triangular", "INTERP_TRIANGULAR", "gaussian", "INTERP_GAUSSIAN", "area", "INTERP_AREA", "box", "INTERP_BOX", "hamming", "INTERP_HAMMING"] | _Node | None = None, mag_filter: _Literal["nearest", "INTERP_NN", "nn", "linear", "INTERP_LINEAR", "cubic", "INTERP_CUBIC", "lanczos3", "INTERP_LANCZOS3", "triangular", "INTERP_TRIANGULAR", "gaussian", "INTERP_GAUSSIAN", "area", "INTERP_AREA", "box", "INTERP_BOX", "hamming", "INTERP_HAMMING"] | _Node | None = None, antialias: bool | int | None = None, dtype: object | None = None, compat: _Literal["dali", "torchvision", "transformers", "opencv", "torch"] | None = None, image_type: object = None, minibatch_size: object = None, temp_buffer_hint: object = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, save_attrs: bool | int | None = None, name: str | None = None, device: str | None = None) -> _Node:
    """Resizes images, sequences and volumes, repeating the border outward. Extents round to nearest. uint8 images are filtered in fixed point, within 1 level of exact; all else in float32, rounded once at the end. `nearest` copies values exactly, in any type. With `compat`, sizes and pixels are [that library's](images.md#matching-another-librarys-pixels).

    size: An extent for each spatial axis, or one for all. 0 leaves it to `mode`; a negative one flips.
    resize_x: The width, as in `size`.
    resize_y: The height, as in `size`.
    resize_z: A volume's depth, as in `size`.
    resize_shorter: The shortest side; proportions are kept.
    resize_longer: The longest side; proportions are kept.
    mode: `default` scales extents that are not given as it does the others, and `stretch` leaves them. `not_larger` fits inside the size and `not_smaller` covers it, both keeping proportions. Default: "default".
    max_size: A cap for each spatial axis, or one for all. 0 is no cap.
    roi_start: One corner of the input region, ordered as `size`.
    roi_end: The opposite corner; an axis flips where this is the lesser.
    roi_relative: The corners are fractions of the input, not pixels. Default: false.
    subpixel_scale: Keeps a fractional size's exact scale, by adjusting the region. Default: true.
    min_pixels: In place of a size: a smaller image grows to at least this many pixels.
    max_pixels: In place of a size: a larger image shrinks to at most this many pixels.
    size_multiple: In place of a size, or with `size_rule`: each side becomes a multiple of this, as in Qwen2-VL. Default: 1.
    size_rule: Works the size out [as a model's own processor does](images.md#sizes-that-models-choose).
    size_rounding: With a `size_rule` that takes a size: which multiple a side becomes. Default: "nearest".
    min_size: With a `size_rule` that takes a size: the least extent of a side. Default: 0.
    frame_multiple: With `size_rule` `qwen3_vl`: the frames in a patch. An image counts as that many. Default: 1.
    interp_type: The filter for both directions. Default: "linear".
    min_filter: The filter for an axis that shrinks. Default: "linear".
    mag_filter: The filter for an axis that does not shrink. Default: "linear".
    antialias: Widens the filter on an axis that shrinks. With `compat` `opencv` it is off unless given, and with `torch` it must be on. Default: true.
    dtype: The output's element type; by default the input's.
    compat: Whose pixels and rounding to follow; by default the spec's `compat`. Default: "dali".
    save_attrs: Adds a second output with the input's height and width, after its depth if it has one, as int32. Default: false.
    """
    return _cast("_Node", _call("resize", locals(), 1 + bool(save_attrs)))

@_takes_lists
def resize_crop_mirror(_input0: _Input, /, *, crop: float | _ArrayLike | _Node | None = None, crop_w: float | _Node | None = None, crop_h: float | _Node | None = None, crop_d: float | _Node | None = None, crop_pos_x: float | _Node | None = None, crop_pos_y: float | _Node | None = None, crop_pos_z: float | _Node | None = None, rounding: _Literal["round", "truncate"] | None = None, size: float | _ArrayLike | _Node | None = None, resize_x: float | _Node | None = None, resize_y: float | _Node | None = None, resize_z: float | _Node | None = None, resize_shorter: float | _Node | None = None, resize_longer: float | _Node | None = None, mode: _Literal["default", "stretch", "not_larger", "not_smaller"] | None = None, max_size: float | _ArrayLike | None = None, roi_start: float | _ArrayLike | _Node | None = None, roi_end: float | _ArrayLike | _Node | None = None, roi_relative: bool | int | None = None, subpixel_scale: bool | int | None = None, min_pixels: int | None = None, max_pixels: int | _Node | None = None, size_multiple: int | None = None, size_rule: _Literal["transformers", "sam", "janus", "idefics3", "pixtral", "dpt", "vilt", "yolos", "qwen2_vl", "qwen3_vl", "siglip2", "gemma4"] | None = None, size_rounding: _Literal["nearest", "up", "down"] | None = None, min_size: int | None = None, frame_multiple: int | None = None, interp_type: _Literal["nearest", "INTERP_NN", "nn", "linear", "INTERP_LINEAR", "cubic", "INTERP_CUBIC", "lanczos3", "INTERP_LANCZOS3", "triangular", "INTERP_TRIANGULAR", "gaussian", "INTERP_GAUSSIAN", "area", "INTERP_AREA", "box", "INTERP_BOX", "hamming", "INTERP_HAMMING"] | _Node | None = None, min_filter: _Literal["nearest", "INTERP_NN", "nn", "linear", "INTERP_LINEAR", "cubic", "INTERP_CUBIC", "lanczos3", "INTERP_LANCZOS3", "triangular", "INTERP_TRIANGULAR", "gaussian", "INTERP_GAUSSIAN", "area", "INTERP_AREA", "box", "INTERP_BOX", "hamming", "INTERP_HAMMING"] | _Node | None = None, mag_filter: _Literal["nearest", "INTERP_NN", "nn", "linear", "INTERP_LINEAR", "cubic", "INTERP_CUBIC", "lanczos3", "INTERP_LANCZOS3", "triangular", "INTERP_TRIANGULAR", "gaussian", "INTERP_GAUSSIAN", "area", "INTERP_AREA", "box", "INTERP_BOX", "hamming", "INTERP_HAMMING"] | _Node | None = None, antialias: bool | int | None = None, mirror: int | _Node | None = None, dtype: object | None = None, compat: _Literal["dali", "torchvision", "transformers", "opencv", "torch"] | None = None, minibatch_size: object = None, temp_buffer_hint: object = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Gives what `resize`, `crop` and `flip` give in turn. A window larger than the resized image reaches into the repeated border; with another `compat` than `dali`, it is padded with 0. Unlike DALI's, `mirror` means the same axes in every layout.

    crop: The window's `[height, width]` or `[depth, height, width]`. Fractions are dropped, and a size under 1 keeps the whole axis.
    crop_w: The window's width; give it with `crop_h`, in place of `crop`. Default: 0.
    crop_h: The window's height; give it with `crop_w`, in place of `crop`. Default: 0.
    crop_d: The window's depth in a volume, or its frames in a sequence of images. Default: 0.
    crop_pos_x: Where the window lies, from 0 at the left edge to 1 at the right. Default: 0.5.
    crop_pos_y: Where the window lies, from 0 at the top to 1 at the bottom. Default: 0.5.
    crop_pos_z: Where the window lies, from 0 at the front to 1 at the back. Default: 0.5.
    rounding: How the window's start, `position * (extent - size)`, becomes whole: half away from zero, or toward zero. Unless it is given, `compat` decides. Default: "round".
    size: An extent for each spatial axis, or one for all. 0 leaves it to `mode`; a negative one flips.
    resize_x: The width, as in `size`.
    resize_y: The height, as in `size`.
    resize_z: A volume's depth, as in `size`.
    resize_shorter: The shortest side; proportions are kept.
    resize_longer: The longest side; proportions are kept.
    mode: `default` scales extents that are not given as it does the others, and `stretch` leaves them. `not_larger` fits inside the size and `not_smaller` covers it, both keeping proportions. Default: "default".
    max_size: A cap for each spatial axis, or one for all. 0 is no cap.
    roi_start: One corner of the input region, ordered as `size`.
    roi_end: The opposite corner; an axis flips where this is the lesser.
    roi_relative: The corners are fractions of the input, not pixels. Default: false.
    subpixel_scale: Keeps a fractional size's exact scale, by adjusting the region. Default: true.
    min_pixels: In place of a size: a smaller image grows to at least this many pixels.
    max_pixels: In place of a size: a larger image shrinks to at most this many pixels.
    size_multiple: In place of a size, or with `size_rule`: each side becomes a multiple of this, as in Qwen2-VL. Default: 1.
    size_rule: Works the size out [as a model's own processor does](images.md#sizes-that-models-choose).
    size_rounding: With a `size_rule` that takes a size: which multiple a side becomes. Default: "nearest".
    min_size: With a `size_rule` that takes a size: the least extent of a side. Default: 0.
    frame_multiple: With `size_rule` `qwen3_vl`: the frames in a patch. An image counts as that many. Default: 1.
    interp_type: The filter for both directions. Default: "linear".
    min_filter: The filter for an axis that shrinks. Default: "linear".
    mag_filter: The filter for an axis that does not shrink. Default: "linear".
    antialias: Widens the filter on an axis that shrinks. With `compat` `opencv` it is off unless given, and with `torch` it must be on. Default: true.
    mirror: The sum of 1 to flip left and right, 2 for top and bottom, and 4 for depth. Default: 0.
    dtype: The output's element type; by default the input's.
    compat: Whose pixels and rounding to follow; by default the spec's `compat`. Default: "dali".
    """
    return _cast("_Node", _call("resize_crop_mirror", locals(), 1))

@_takes_lists
def resize_to_grid(_input0: _Input, /, *, rule: _Literal["internvl", "cohere2", "llava_next", "llama4", "idefics3"], tile_size: int | _ArrayLike | None = None, min_tiles: int | None = None, max_tiles: int | None = None, canvases: int | _ArrayLike | None = None, largest_canvas: bool | int | None = None, interp_type: _Literal["nearest", "INTERP_NN", "nn", "linear", "INTERP_LINEAR", "cubic", "INTERP_CUBIC", "lanczos3", "INTERP_LANCZOS3", "triangular", "INTERP_TRIANGULAR", "gaussian", "INTERP_GAUSSIAN", "area", "INTERP_AREA", "box", "INTERP_BOX", "hamming", "INTERP_HAMMING"] | _Node | None = None, min_filter: _Literal["nearest", "INTERP_NN", "nn", "linear", "INTERP_LINEAR", "cubic", "INTERP_CUBIC", "lanczos3", "INTERP_LANCZOS3", "triangular", "INTERP_TRIANGULAR", "gaussian", "INTERP_GAUSSIAN", "area", "INTERP_AREA", "box", "INTERP_BOX", "hamming", "INTERP_HAMMING"] | _Node | None = None, mag_filter: _Literal["nearest", "INTERP_NN", "nn", "linear", "INTERP_LINEAR", "cubic", "INTERP_CUBIC", "lanczos3", "INTERP_LANCZOS3", "triangular", "INTERP_TRIANGULAR", "gaussian", "INTERP_GAUSSIAN", "area", "INTERP_AREA", "box", "INTERP_BOX", "hamming", "INTERP_HAMMING"] | _Node | None = None, antialias: bool | int | None = None, dtype: object | None = None, compat: _Literal["dali", "torchvision", "transformers", "opencv", "torch"] | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Chooses a grid of tiles that suits an image or a clip, and resizes it to that grid, as a vision-language model's processor does. What the image leaves free is black. `tiles` then cuts it up.

    rule: [Whose way](images.md#tiles) of choosing the grid, and of filling it.
    tile_size: A tile's `[height, width]`, or one number for both. Not for `llava_next`.
    min_tiles: For `internvl`: the fewest tiles. Default: 1.
    max_tiles: For `internvl`, `cohere2` and `llama4`: the most tiles. Default: 12.
    canvases: For `llava_next`: the sizes to choose from, as height, width, height, width, ….
    largest_canvas: For `llama4`: enlarges the image as far as any grid allows. Default: false.
    interp_type: The filter for both directions. Default: "linear".
    min_filter: The filter for an axis that shrinks. Default: "linear".
    mag_filter: The filter for an axis that does not shrink. Default: "linear".
    antialias: Widens the filter on an axis that shrinks. With `compat` `opencv` it is off unless given, and with `torch` it must be on. Default: true.
    dtype: The output's element type; by default the input's.
    compat: Whose pixels and rounding to follow; by default the spec's `compat`. Default: "dali".
    """
    return _cast("_Node", _call("resize_to_grid", locals(), 1))

@_takes_lists
def roi_random_crop(_input0: _Input | None = None, /, *, crop_shape: int | _ArrayLike | _Node, roi_start: int | _ArrayLike | _Node, roi_end: int | _ArrayLike | _Node | None = None, roi_shape: int | _ArrayLike | _Node | None = None, in_shape: int | _ArrayLike | _Node | None = None, seed: int | None = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Draws the start of a window, as int64, that holds as much of a region as it can. It stays within the shape of the input, if there is one. Each such start is as likely, as in DALI.

    crop_shape: The window's extent on each axis.
    roi_start: The region's first position.
    roi_end: The position after its last.
    roi_shape: Its extents, in place of `roi_end`.
    in_shape: The shape that the window stays within, in place of an input.
    seed: Takes the place of the pipeline's seed and the node's id, unless it is negative.
    """
    return _cast("_Node", _call("roi_random_crop", locals(), 1))

@_takes_lists
@_formerly(output_dtype="dtype")
def rotate(_input0: _Input, /, *, angle: float | _Node, axis: float | _ArrayLike | _Node | None = None, keep_size: bool | int | None = None, size: float | _ArrayLike | _Node | None = None, fill_value: float | None = None, interp_type: _Literal["nearest", "INTERP_NN", "nn", "linear", "INTERP_LINEAR"] | None = None, dtype: object | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Rotates an image, a volume or a sequence of them about its centre. Quarter turns that put pixels on pixels are exact. Otherwise integers are rounded once, half away from zero; uint8 is blended with 12-bit weights.

    angle: In degrees: counter-clockwise for an image, right-handed about `axis` for a volume. A sequence may have one for each frame.
    axis: The x, y and z of a volume's axis of rotation, of any length but 0. A sequence may have one for each frame.
    keep_size: Keeps the input's size, where otherwise the output grows to hold all of it. `size` overrides it. Default: false.
    size: The output's (depth,) height and width. As in DALI, a fixed size is rounded, and one that varies drops its fraction.
    fill_value: What lies outside the input. Without it, the edge pixels repeat.
    interp_type: How to sample between pixels. Default: "linear".
    dtype: The output's element type. Without it, the input's.
    """
    return _cast("_Node", _call("rotate", locals(), 1))

@_takes_lists
def saturation(_input0: _Input, /, *, saturation: float | _Node | None = None, dtype: object | None = None, image_type: object = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Changes the saturation of RGB, as `hsv` does. Its numbers may differ by frame. It computes in float32, then rounds and saturates. Within 1 level or 1e-5 of the largest value of DALI, whichever is more.

    saturation: Multiplies the saturation: 0 gives grey. Default: 1.
    dtype: The output's element type, by default the input's. Values are not scaled.
    """
    return _cast("_Node", _call("saturation", locals(), 1))

@_takes_lists
def select(_input0: _Input, _input1: _Input, /, *_more: _Input, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """The first input is a number for each sample, from 0 or false, which says which of the other inputs is the result. The others are not computed for that sample, and cannot fail it. Nothing is copied.
    """
    return _cast("_Node", _call("select", locals(), 1))

@_takes_lists
def sequence_rearrange(_input0: _Input, /, *, new_order: int | _ArrayLike | _Node, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Puts the frames of a sequence in another order. The result equals DALI's.

    new_order: The input's frame for each of the output's. Frames may repeat or be left out.
    """
    return _cast("_Node", _call("sequence_rearrange", locals(), 1))

@_takes_lists
@_formerly(type="dtype")
def shapes(_input0: _Input, /, *, dtype: object | None = None, type: object | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """The input's extents, as a list. It reads no elements, so it costs nothing to compute an argument from it.

    dtype: The output's element type. Default: "int64".
    type: An older name for `dtype`.
    """
    return _cast("_Node", _call("shapes", locals(), 1))

@_takes_lists
@_formerly(output_dtype="dtype", image_type=None)
def slice(_input0: _Input, _input1: _Input | None = None, _input2: _Input | None = None, /, *, axes: int | _ArrayLike | _Node | None = None, axis_names: _Text | None = None, start: int | _ArrayLike | _Node | None = None, rel_start: float | _ArrayLike | _Node | None = None, end: int | _ArrayLike | _Node | None = None, rel_end: float | _ArrayLike | _Node | None = None, shape: int | _ArrayLike | _Node | None = None, rel_shape: float | _ArrayLike | _Node | None = None, normalized_anchor: bool | int | None = None, normalized_shape: bool | int | None = None, out_of_bounds_policy: _Literal["error", "pad", "trim_to_shape"] | None = None, fill_values: float | _ArrayLike | None = None, dtype: object | None = None, image_type: object = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, output_dtype: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Cuts a box out of any tensor. Arguments place it, or else an anchor and a shape as the second and third inputs. Its start and end are each rounded, half away from zero. `dtype` converts as in `crop`.

    axes: The axes to slice, with -1 as the last; empty means all. Without this or `axis_names`, W and H, or 1 and 0 where there is no layout.
    axis_names: The axes to slice, by the layout's letters.
    start: The first position: one for all sliced axes, or one for each.
    rel_start: `start`, as a share of the extent.
    end: The position after the last.
    rel_end: `end`, as a share of the extent.
    shape: The slice's extent.
    rel_shape: `shape`, as a share of the extent.
    normalized_anchor: Whether a floating second input, the anchor, is a share of the extent. Default: true.
    normalized_shape: Whether a floating third input, the shape, is a share of the extent. Default: true.
    out_of_bounds_policy: Where the slice reaches outside the sample: fail it, pad it, or shrink the slice. Default: "error".
    fill_values: What the `pad` policy writes: one value, or one for each output channel. Default: [0].
    dtype: The output's element type; the input's unless given.
    """
    return _cast("_Node", _call("slice", locals(), 1))

@_takes_lists
def spectrogram(_input0: _Input, /, *, nfft: int | None = None, window_length: int | None = None, window_step: int | None = None, window_fn: float | _ArrayLike | None = None, power: int | None = None, center_windows: bool | int | None = None, reflect_padding: bool | int | None = None, layout: _Text | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """The short-time Fourier transform of one channel of float32, as power or amplitude. An even `nfft` with no prime factor above 5 is the fastest. Within 1e-5 of the largest value of DALI.

    nfft: The transform's size, by default `window_length`. It gives `nfft / 2 + 1` bins.
    window_length: The samples in a window. Default: 512.
    window_step: The samples from one window to the next. Default: 256.
    window_fn: A weight for each sample in a window. By default, DALI's Hann window.
    power: 1 for amplitude, 2 for power. Default: 2.
    center_windows: Pads the signal, to centre windows on multiples of `window_step`. Default: true.
    reflect_padding: Pads with the mirrored signal, not with zeros. Default: true.
    layout: `ft` (the default) puts frequency first, and `tf` time.
    """
    return _cast("_Node", _call("spectrogram", locals(), 1))

@_takes_lists
def sphere(_input0: _Input, /, *, interp_type: _Literal["nearest", "INTERP_NN", "nn", "linear", "INTERP_LINEAR"] | None = None, fill_value: float | None = None, mask: int | _Node | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Magnifies the middle of an image or a sequence, as a ball of glass does. Within 1 level or 1e-5 of the largest value of DALI, whichever is more.

    interp_type: How to sample between pixels. Default: "nearest".
    fill_value: What lies outside the input. Default: 0.
    mask: With 0, the sample stays as it is. Default: 1.
    """
    return _cast("_Node", _call("sphere", locals(), 1))

@_takes_lists
def squeeze(_input0: _Input, /, *, axes: int | _ArrayLike | _Node | None = None, axis_names: _Text | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Removes axes of extent 1. Nothing is copied.

    axes: The axes to remove, with -1 as the last.
    axis_names: The axes to remove, by the layout's letters.
    """
    return _cast("_Node", _call("squeeze", locals(), 1))

@_takes_lists
def ssd_random_crop(_input0: _Input, _input1: _Input, _input2: _Input, /, *, num_attempts: int | None = None, seed: int | None = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> tuple[_Node, _Node, _Node]:
    """SSD's crop of an image, its boxes and their labels: `random_bbox_crop` and `slice`, with thresholds from 0 to 0.9, sides from 0.3 to 1 and proportions from 0.5 to 2. Windows have DALI's distribution.

    num_attempts: The windows tried in a round. Default: 1.
    seed: Takes the place of the pipeline's seed and the node's id, unless it is negative.
    """
    return _cast("tuple[_Node, _Node, _Node]", _call("ssd_random_crop", locals(), 3))

@_takes_lists
def stack(_input0: _Input, /, *_more: _Input, axis: int | None = None, axis_name: _Text | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Joins inputs of one type and shape along a new axis.

    axis: Where the new axis is in the output, with -1 as the last. Default: 0.
    axis_name: The new axis's letter. Without one the layout is lost.
    """
    return _cast("_Node", _call("stack", locals(), 1))

@_takes_lists
def subscript_dim_check(_input0: _Input, /, *, num_subscripts: int | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Passes on a sample that has enough axes, as `x[:, :]` does. Nothing is copied.

    num_subscripts: How many axes the sample must have at least. Default: 0.
    """
    return _cast("_Node", _call("subscript_dim_check", locals(), 1))

@_takes_lists
def tensor_subscript(_input0: _Input, /, *, num_subscripts: int | None = None, at_0: int | _Node | None = None, lo_0: int | _Node | None = None, hi_0: int | _Node | None = None, step_0: int | _Node | None = None, at_1: int | _Node | None = None, lo_1: int | _Node | None = None, hi_1: int | _Node | None = None, step_1: int | _Node | None = None, at_2: int | _Node | None = None, lo_2: int | _Node | None = None, hi_2: int | _Node | None = None, step_2: int | _Node | None = None, at_3: int | _Node | None = None, lo_3: int | _Node | None = None, hi_3: int | _Node | None = None, step_3: int | _Node | None = None, at_4: int | _Node | None = None, lo_4: int | _Node | None = None, hi_4: int | _Node | None = None, step_4: int | _Node | None = None, at_5: int | _Node | None = None, lo_5: int | _Node | None = None, hi_5: int | _Node | None = None, step_5: int | _Node | None = None, at_6: int | _Node | None = None, lo_6: int | _Node | None = None, hi_6: int | _Node | None = None, step_6: int | _Node | None = None, at_7: int | _Node | None = None, lo_7: int | _Node | None = None, hi_7: int | _Node | None = None, step_7: int | _Node | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Indexes as NumPy does: `x[2:9:3, -1]` is `lo_0: 2, hi_0: 9, step_0: 3, at_1: -1`. Negative positions count from the end, and a range stops at the edge. Where DALI departs from NumPy, as for a start past the end, it follows NumPy.

    num_subscripts: How many axes the sample must have at least. Default: 0.
    at_0: One position on that axis, which the output then lacks.
    lo_0: Where a range on that axis starts.
    hi_0: Where it stops, exclusively.
    step_0: Its stride, which may be negative. Default: 1.
    at_1: One position on that axis, which the output then lacks.
    lo_1: Where a range on that axis starts.
    hi_1: Where it stops, exclusively.
    step_1: Its stride, which may be negative. Default: 1.
    at_2: One position on that axis, which the output then lacks.
    lo_2: Where a range on that axis starts.
    hi_2: Where it stops, exclusively.
    step_2: Its stride, which may be negative. Default: 1.
    at_3: One position on that axis, which the output then lacks.
    lo_3: Where a range on that axis starts.
    hi_3: Where it stops, exclusively.
    step_3: Its stride, which may be negative. Default: 1.
    at_4: One position on that axis, which the output then lacks.
    lo_4: Where a range on that axis starts.
    hi_4: Where it stops, exclusively.
    step_4: Its stride, which may be negative. Default: 1.
    at_5: One position on that axis, which the output then lacks.
    lo_5: Where a range on that axis starts.
    hi_5: Where it stops, exclusively.
    step_5: Its stride, which may be negative. Default: 1.
    at_6: One position on that axis, which the output then lacks.
    lo_6: Where a range on that axis starts.
    hi_6: Where it stops, exclusively.
    step_6: Its stride, which may be negative. Default: 1.
    at_7: One position on that axis, which the output then lacks.
    lo_7: Where a range on that axis starts.
    hi_7: Where it stops, exclusively.
    step_7: Its stride, which may be negative. Default: 1.
    """
    return _cast("_Node", _call("tensor_subscript", locals(), 1))

@_takes_lists
def tiles(_input0: _Input, _input1: _Input | None = None, /, *, size: int | _ArrayLike, thumbnail: _Literal["none", "first", "last"] | None = None, keep_aspect_ratio: bool | int | None = None, max_crops: int | None = None, min_crop_size: int | None = None, min_aspect_ratio: float | None = None, interp_type: _Literal["nearest", "INTERP_NN", "nn", "linear", "INTERP_LINEAR", "cubic", "INTERP_CUBIC", "lanczos3", "INTERP_LANCZOS3", "triangular", "INTERP_TRIANGULAR", "gaussian", "INTERP_GAUSSIAN", "area", "INTERP_AREA", "box", "INTERP_BOX", "hamming", "INTERP_HAMMING"] | _Node | None = None, min_filter: _Literal["nearest", "INTERP_NN", "nn", "linear", "INTERP_LINEAR", "cubic", "INTERP_CUBIC", "lanczos3", "INTERP_LANCZOS3", "triangular", "INTERP_TRIANGULAR", "gaussian", "INTERP_GAUSSIAN", "area", "INTERP_AREA", "box", "INTERP_BOX", "hamming", "INTERP_HAMMING"] | _Node | None = None, mag_filter: _Literal["nearest", "INTERP_NN", "nn", "linear", "INTERP_LINEAR", "cubic", "INTERP_CUBIC", "lanczos3", "INTERP_LANCZOS3", "triangular", "INTERP_TRIANGULAR", "gaussian", "INTERP_GAUSSIAN", "area", "INTERP_AREA", "box", "INTERP_BOX", "hamming", "INTERP_HAMMING"] | _Node | None = None, antialias: bool | int | None = None, dtype: object | None = None, compat: _Literal["dali", "torchvision", "transformers", "opencv", "torch"] | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> tuple[_Node, _Node]:
    """Cuts an image into tiles of `size`, row by row, and stacks them along a new first axis: `F`, or `N` for a clip. A piece of another size, as at the end of a row, is resized. The second output is the grid's int64 `[rows, columns]`.

    size: A tile's `[height, width]`, or one number for both.
    thumbnail: Where to add the whole image, resized to `size`. `last` adds none to a single tile. It is made from the second input, if there is one. Default: "none".
    keep_aspect_ratio: A piece of another shape than `size` is resized to cover it and cropped, not stretched. Default: false.
    max_crops: Pans and scans as Gemma 3 does, in place of a grid: the longer side is cut into up to this many pieces, each about square.
    min_crop_size: With `max_crops`: there are no pieces if a side would be shorter. Default: 1.
    min_aspect_ratio: With `max_crops`: a squarer image gives no pieces. Default: 1.
    interp_type: The filter for both directions. Default: "linear".
    min_filter: The filter for an axis that shrinks. Default: "linear".
    mag_filter: The filter for an axis that does not shrink. Default: "linear".
    antialias: Widens the filter on an axis that shrinks. With `compat` `opencv` it is off unless given, and with `torch` it must be on. Default: true.
    dtype: The output's element type; by default the input's.
    compat: Whose pixels and rounding to follow; by default the spec's `compat`. Default: "dali".
    """
    return _cast("tuple[_Node, _Node]", _call("tiles", locals(), 2))

@_takes_lists
def to_decibels(_input0: _Input, /, *, multiplier: float | None = None, reference: float | None = None, cutoff_db: float | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Gives `multiplier * log10(input / reference)` for float32, and at least `cutoff_db`. Within 1e-4 of DALI.

    multiplier: 10 for power, 20 for amplitude. Default: 10.
    reference: The value that is 0 dB. 0 means each sample's largest. Default: 0.
    cutoff_db: The lowest result. Default: -200.
    """
    return _cast("_Node", _call("to_decibels", locals(), 1))

@_takes_lists
def transpose(_input0: _Input, /, *, perm: int | _ArrayLike | None = None, transpose_layout: bool | int | None = None, output_layout: _Text | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Reorders the axes: `perm: [2, 0, 1]` turns HWC into CHW.

    perm: For each axis of the output, the input's axis that it is. Unless given, the axes are reversed.
    transpose_layout: Whether the layout's letters move with their axes. Default: true.
    output_layout: The output's layout, whatever `transpose_layout` says.
    """
    return _cast("_Node", _call("transpose", locals(), 1))

@_takes_lists
@_formerly(output_dtype="dtype")
def warp_affine(_input0: _Input, _input1: _Input | None = None, /, *, matrix: float | _ArrayLike | _Node | None = None, inverse_map: bool | int | None = None, size: float | _ArrayLike | _Node | None = None, fill_value: float | None = None, interp_type: _Literal["nearest", "INTERP_NN", "nn", "linear", "INTERP_LINEAR"] | None = None, dtype: object | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, output_dtype: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Resamples an image, a volume or a sequence of them through a matrix, which is `matrix` or the second input. The output has the input's size unless `size` is given. It rounds as `rotate` does. Positions are exact, where DALI's are float32, so `nearest` may take the other pixel at an edge between two.

    matrix: Two rows of three numbers, or three of four for a volume, with x first and the first pixel's corner at 0. Under a layout that starts with F, there is one for each frame.
    inverse_map: The matrix leads from the output to the input. If not, it is inverted first. Default: true.
    size: The output's (depth,) height and width. As in DALI, a fixed size is rounded, and one that varies drops its fraction.
    fill_value: What lies outside the input. Without it, the edge pixels repeat.
    interp_type: How to sample between pixels. Default: "linear".
    dtype: The output's element type. Without it, the input's.
    """
    return _cast("_Node", _call("warp_affine", locals(), 1))

@_takes_lists
def water(_input0: _Input, /, *, ampl_x: float | None = None, ampl_y: float | None = None, freq_x: float | None = None, freq_y: float | None = None, phase_x: float | None = None, phase_y: float | None = None, interp_type: _Literal["nearest", "INTERP_NN", "nn", "linear", "INTERP_LINEAR"] | None = None, fill_value: float | None = None, mask: int | _Node | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Moves the rows and columns of an image or a sequence along waves. Within 1 level or 1e-5 of the largest value of DALI, whichever is more.

    ampl_x: The most pixels that a row moves by. Default: 10.
    ampl_y: The most pixels that a column moves by. Default: 10.
    freq_x: The radians of the rows' sine from one row to the next. Default: 0.04908738521234052.
    freq_y: The radians of the columns' cosine from one column to the next. Default: 0.04908738521234052.
    phase_x: The radians at the first row. Default: 0.
    phase_y: The radians at the first column. Default: 0.
    interp_type: How to sample between pixels. Default: "nearest".
    fill_value: What lies outside the input. Default: 0.
    mask: With 0, the sample stays as it is. Default: 1.
    """
    return _cast("_Node", _call("water", locals(), 1))

def zeros(*, shape: int | _ArrayLike | _Node | None = None, dtype: object | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Gives a tensor of zeros.

    shape: The output's shape. Without it, the output is a scalar.
    dtype: The output's element type. Default: "int32".
    """
    return _cast("_Node", _call("zeros", locals(), 1))

@_takes_lists
def zeros_like(_input0: _Input, /, *, dtype: object | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
    """Gives zeros in the input's shape, with no layout. It reads no elements.

    dtype: The output's element type, by default the input's.
    """
    return _cast("_Node", _call("zeros_like", locals(), 1))

class decoders:
    @staticmethod
    @_takes_lists
    def audio(_input0: _Input, /, *, sample_rate: float | _Node | None = None, quality: float | None = None, antialias: bool | int | None = None, downmix: bool | int | None = None, dtype: object | None = None, offset: float | _Node | None = None, duration: float | _Node | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> tuple[_Node, _Node]:
        """Decodes WAV, FLAC, MP3, AAC, Vorbis, Opus and other sound files, or a video's sound, to [time, channels]. The second output is the sampling rate. A GPU converts and resamples 16-bit WAV itself, and the CPU decodes the rest. Unlike DALI, it scales a floating-point WAV to an integer `dtype`, and clips what is too loud. Without `antialias`, WAV, FLAC and Vorbis are within 1 level or 1e-4 of full scale of DALI, whichever is more.

        sample_rate: Resamples to this rate in hertz, as `audio_resample` does, unless 0. Default: 0.
        quality: The resampling filter's length: 0 gives 3 lobes, 50 gives 16, and 100 gives 64. Default: 50.
        antialias: Where the rate falls, widens the filter to remove what the new rate cannot hold. DALI does not, so there those frequencies come out as lower ones. Default: true.
        downmix: Averages the channels, and drops their axis. Default: false.
        dtype: `int16` or `int32` at full range, or `float32` from -1 to 1. Default: "float32".
        offset: Leaves out this many seconds at the start. All of a compressed file is still decoded. Default: 0.
        duration: Keeps at most this many seconds from there, unless it is negative. Default: -1.
        """
        return _cast("tuple[_Node, _Node]", _call("decoders.audio", locals(), 2))
    @staticmethod
    @_takes_lists
    @_formerly(split_stages=None, use_chunk_allocator=None)
    def image(_input0: _Input, /, *, output_type: _Literal["rgb", "RGB", "bgr", "BGR", "gray", "GRAY", "ycbcr", "YCbCr", "any_data", "ANY_DATA", "index"] | None = None, dtype: object | None = None, adjust_orientation: bool | int | None = None, background: int | _ArrayLike | None = None, accept_truncated: bool | int | None = None, compat: _Literal["dali", "torchvision", "transformers", "opencv", "torch"] | None = None, reduce_to: int | None = None, affine: object = None, cache_batch_copy: object = None, cache_debug: object = None, cache_size: object = None, cache_threshold: object = None, cache_type: object = None, device_memory_padding: object = None, device_memory_padding_jpeg2k: object = None, host_memory_padding: object = None, host_memory_padding_jpeg2k: object = None, hw_decoder_load: object = None, hybrid_huffman_threshold: object = None, jpeg_fancy_upsampling: object = None, memory_stats: object = None, preallocate_height_hint: object = None, preallocate_width_hint: object = None, split_stages: object = None, use_chunk_allocator: object = None, use_fast_idct: object = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
        """Decodes JPEG, PNG, WebP, TIFF, BMP, GIF, AVIF, HEIC, JPEG 2000, PNM and TGA files to upright HWC images; of several frames or pages, the first. A colour JPEG's grey is the luma that it stores, unless `compat` asks for Pillow's.

        output_type: The colour space. `any_data` keeps the file's channels, alpha included; the others drop alpha. `index` is for masks: one channel of a palette's indexes or a grey image's levels, not scaled to `dtype`. Default: "rgb".
        dtype: uint8, uint16 or float32, whose full ranges are 255, 65535 and 1. uint8 takes the high byte of a 16-bit sample. Signed, 32-bit and floating samples keep their values, which the type must hold; they and `index` may also be int16, int32 or uint32. Default: "uint8".
        adjust_orientation: Turns the image upright as its EXIF or XMP data says. It is on by default, but under `compat` torchvision only for a TIFF, as in torchvision itself.
        background: Composites alpha over this grey or `[red, green, blue]`, in 8-bit levels whatever the `dtype`, rounding to nearest. The output then has no alpha.
        accept_truncated: Takes what there is of a file that ends among its pixels. The rest is grey in a JPEG, and otherwise zeros. Default: false.
        compat: Whose pixels and rounding to follow; by default the spec's `compat`. Default: "dali".
        reduce_to: Decodes a JPEG at 1/2, 1/4 or 1/8 scale where that leaves its shorter side at least this long. It changes the size and the pixels, and runs on the CPU whatever the device.
        """
        return _cast("_Node", _call("decoders.image", locals(), 1))
    @staticmethod
    @_takes_lists
    @_formerly(split_stages=None, use_chunk_allocator=None)
    def image_crop(_input0: _Input, /, *, output_type: _Literal["rgb", "RGB", "bgr", "BGR", "gray", "GRAY", "ycbcr", "YCbCr", "any_data", "ANY_DATA", "index"] | None = None, dtype: object | None = None, adjust_orientation: bool | int | None = None, background: int | _ArrayLike | None = None, accept_truncated: bool | int | None = None, compat: _Literal["dali", "torchvision", "transformers", "opencv", "torch"] | None = None, crop: float | _ArrayLike | _Node | None = None, crop_w: float | _Node | None = None, crop_h: float | _Node | None = None, crop_d: float | _Node | None = None, crop_pos_x: float | _Node | None = None, crop_pos_y: float | _Node | None = None, crop_pos_z: float | _Node | None = None, rounding: _Literal["round", "truncate"] | None = None, affine: object = None, cache_batch_copy: object = None, cache_debug: object = None, cache_size: object = None, cache_threshold: object = None, cache_type: object = None, device_memory_padding: object = None, device_memory_padding_jpeg2k: object = None, host_memory_padding: object = None, host_memory_padding_jpeg2k: object = None, hw_decoder_load: object = None, hybrid_huffman_threshold: object = None, jpeg_fancy_upsampling: object = None, memory_stats: object = None, preallocate_height_hint: object = None, preallocate_width_hint: object = None, split_stages: object = None, use_chunk_allocator: object = None, use_fast_idct: object = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
        """As `decoders.image`, but only the window of the upright image that `crop` would cut.

        output_type: The colour space. `any_data` keeps the file's channels, alpha included; the others drop alpha. `index` is for masks: one channel of a palette's indexes or a grey image's levels, not scaled to `dtype`. Default: "rgb".
        dtype: uint8, uint16 or float32, whose full ranges are 255, 65535 and 1. uint8 takes the high byte of a 16-bit sample. Signed, 32-bit and floating samples keep their values, which the type must hold; they and `index` may also be int16, int32 or uint32. Default: "uint8".
        adjust_orientation: Turns the image upright as its EXIF or XMP data says. It is on by default, but under `compat` torchvision only for a TIFF, as in torchvision itself.
        background: Composites alpha over this grey or `[red, green, blue]`, in 8-bit levels whatever the `dtype`, rounding to nearest. The output then has no alpha.
        accept_truncated: Takes what there is of a file that ends among its pixels. The rest is grey in a JPEG, and otherwise zeros. Default: false.
        compat: Whose pixels and rounding to follow; by default the spec's `compat`. Default: "dali".
        crop: The window's `[height, width]` or `[depth, height, width]`. Fractions are dropped, and a size under 1 keeps the whole axis.
        crop_w: The window's width; give it with `crop_h`, in place of `crop`. Default: 0.
        crop_h: The window's height; give it with `crop_w`, in place of `crop`. Default: 0.
        crop_d: The window's depth in a volume, or its frames in a sequence of images. Default: 0.
        crop_pos_x: Where the window lies, from 0 at the left edge to 1 at the right. Default: 0.5.
        crop_pos_y: Where the window lies, from 0 at the top to 1 at the bottom. Default: 0.5.
        crop_pos_z: Where the window lies, from 0 at the front to 1 at the back. Default: 0.5.
        rounding: How the window's start, `position * (extent - size)`, becomes whole: half away from zero, or toward zero. Unless it is given, `compat` decides. Default: "round".
        """
        return _cast("_Node", _call("decoders.image_crop", locals(), 1))
    @staticmethod
    @_takes_lists
    @_formerly(split_stages=None, use_chunk_allocator=None)
    def image_random_crop(_input0: _Input, /, *, output_type: _Literal["rgb", "RGB", "bgr", "BGR", "gray", "GRAY", "ycbcr", "YCbCr", "any_data", "ANY_DATA", "index"] | None = None, dtype: object | None = None, adjust_orientation: bool | int | None = None, background: int | _ArrayLike | None = None, accept_truncated: bool | int | None = None, compat: _Literal["dali", "torchvision", "transformers", "opencv", "torch"] | None = None, random_area: float | _ArrayLike | None = None, random_aspect_ratio: float | _ArrayLike | None = None, num_attempts: int | None = None, seed: int | None = None, affine: object = None, cache_batch_copy: object = None, cache_debug: object = None, cache_size: object = None, cache_threshold: object = None, cache_type: object = None, device_memory_padding: object = None, device_memory_padding_jpeg2k: object = None, host_memory_padding: object = None, host_memory_padding_jpeg2k: object = None, hw_decoder_load: object = None, hybrid_huffman_threshold: object = None, jpeg_fancy_upsampling: object = None, memory_stats: object = None, preallocate_height_hint: object = None, preallocate_width_hint: object = None, split_stages: object = None, use_chunk_allocator: object = None, use_fast_idct: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
        """As `decoders.image`, but only a window of random area, proportions and position. Its sides round to nearest.

        output_type: The colour space. `any_data` keeps the file's channels, alpha included; the others drop alpha. `index` is for masks: one channel of a palette's indexes or a grey image's levels, not scaled to `dtype`. Default: "rgb".
        dtype: uint8, uint16 or float32, whose full ranges are 255, 65535 and 1. uint8 takes the high byte of a 16-bit sample. Signed, 32-bit and floating samples keep their values, which the type must hold; they and `index` may also be int16, int32 or uint32. Default: "uint8".
        adjust_orientation: Turns the image upright as its EXIF or XMP data says. It is on by default, but under `compat` torchvision only for a TIFF, as in torchvision itself.
        background: Composites alpha over this grey or `[red, green, blue]`, in 8-bit levels whatever the `dtype`, rounding to nearest. The output then has no alpha.
        accept_truncated: Takes what there is of a file that ends among its pixels. The rest is grey in a JPEG, and otherwise zeros. Default: false.
        compat: Whose pixels and rounding to follow; by default the spec's `compat`. Default: "dali".
        random_area: The least and the most of the image's area to keep. Default: [0.08,1].
        random_aspect_ratio: The least and the most width over height, drawn evenly in its logarithm. Default: [0.75,1.3333333333333333].
        num_attempts: Draws to try before taking the largest window that the ranges allow. Default: 10.
        seed: Takes the place of the pipeline's seed and the node's id, unless it is negative.
        """
        return _cast("_Node", _call("decoders.image_random_crop", locals(), 1))
    @staticmethod
    @_takes_lists
    @_formerly(split_stages=None, use_chunk_allocator=None)
    def image_slice(_input0: _Input, _input1: _Input | None = None, _input2: _Input | None = None, /, *, output_type: _Literal["rgb", "RGB", "bgr", "BGR", "gray", "GRAY", "ycbcr", "YCbCr", "any_data", "ANY_DATA", "index"] | None = None, dtype: object | None = None, adjust_orientation: bool | int | None = None, background: int | _ArrayLike | None = None, accept_truncated: bool | int | None = None, compat: _Literal["dali", "torchvision", "transformers", "opencv", "torch"] | None = None, axes: int | _ArrayLike | _Node | None = None, axis_names: _Text | None = None, start: int | _ArrayLike | _Node | None = None, rel_start: float | _ArrayLike | _Node | None = None, end: int | _ArrayLike | _Node | None = None, rel_end: float | _ArrayLike | _Node | None = None, shape: int | _ArrayLike | _Node | None = None, rel_shape: float | _ArrayLike | _Node | None = None, normalized_anchor: bool | int | None = None, normalized_shape: bool | int | None = None, affine: object = None, cache_batch_copy: object = None, cache_debug: object = None, cache_size: object = None, cache_threshold: object = None, cache_type: object = None, device_memory_padding: object = None, device_memory_padding_jpeg2k: object = None, host_memory_padding: object = None, host_memory_padding_jpeg2k: object = None, hw_decoder_load: object = None, hybrid_huffman_threshold: object = None, jpeg_fancy_upsampling: object = None, memory_stats: object = None, preallocate_height_hint: object = None, preallocate_width_hint: object = None, split_stages: object = None, use_chunk_allocator: object = None, use_fast_idct: object = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
        """As `decoders.image`, but only the rows and columns of the upright image that `slice` would cut.

        output_type: The colour space. `any_data` keeps the file's channels, alpha included; the others drop alpha. `index` is for masks: one channel of a palette's indexes or a grey image's levels, not scaled to `dtype`. Default: "rgb".
        dtype: uint8, uint16 or float32, whose full ranges are 255, 65535 and 1. uint8 takes the high byte of a 16-bit sample. Signed, 32-bit and floating samples keep their values, which the type must hold; they and `index` may also be int16, int32 or uint32. Default: "uint8".
        adjust_orientation: Turns the image upright as its EXIF or XMP data says. It is on by default, but under `compat` torchvision only for a TIFF, as in torchvision itself.
        background: Composites alpha over this grey or `[red, green, blue]`, in 8-bit levels whatever the `dtype`, rounding to nearest. The output then has no alpha.
        accept_truncated: Takes what there is of a file that ends among its pixels. The rest is grey in a JPEG, and otherwise zeros. Default: false.
        compat: Whose pixels and rounding to follow; by default the spec's `compat`. Default: "dali".
        axes: The axes to slice, with -1 as the last; empty means all. Without this or `axis_names`, W and H, or 1 and 0 where there is no layout.
        axis_names: The axes to slice, by the layout's letters.
        start: The first position: one for all sliced axes, or one for each.
        rel_start: `start`, as a share of the extent.
        end: The position after the last.
        rel_end: `end`, as a share of the extent.
        shape: The slice's extent.
        rel_shape: `shape`, as a share of the extent.
        normalized_anchor: Whether a floating second input, the anchor, is a share of the extent. Default: true.
        normalized_shape: Whether a floating third input, the shape, is a share of the extent. Default: true.
        """
        return _cast("_Node", _call("decoders.image_slice", locals(), 1))
    @staticmethod
    @_takes_lists
    def numpy(_input0: _Input, /, *, dtype: object | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
        """Gives the array in the bytes of a `.npy` file, which may be in Fortran order or big-endian. It is for files that a reader gives, since one that a call posts is an array already. The CPU does the work on either device. The result equals DALI's.

        dtype: The output's element type, converted to as by `cast`; by default the file's.
        """
        return _cast("_Node", _call("decoders.numpy", locals(), 1))
    @staticmethod
    @_takes_lists
    def video(_input0: _Input, /, *, num_frames: int | _Node | None = None, fps: float | _Node | None = None, max_frames: int | _Node | None = None, frames: int | _ArrayLike | _Node | None = None, start_frame: int | _Node | None = None, end_frame: int | _Node | None = None, sequence_length: int | _Node | None = None, stride: int | _Node | None = None, pad_mode: _Literal["none", "constant", "edge", "repeat", "reflect_101", "reflect", "reflect_1001", "symmetric"] | None = None, spacing: _Literal["linspace", "starts", "middles"] | None = None, min_frames: int | _Node | None = None, count_multiple: int | None = None, fill_value: int | _ArrayLike | None = None, size: float | _ArrayLike | _Node | None = None, resize_x: float | _Node | None = None, resize_y: float | _Node | None = None, resize_z: float | _Node | None = None, resize_shorter: float | _Node | None = None, resize_longer: float | _Node | None = None, mode: _Literal["default", "stretch", "not_larger", "not_smaller"] | None = None, max_size: float | _ArrayLike | None = None, roi_start: float | _ArrayLike | _Node | None = None, roi_end: float | _ArrayLike | _Node | None = None, roi_relative: bool | int | None = None, subpixel_scale: bool | int | None = None, min_pixels: int | None = None, max_pixels: int | _Node | None = None, size_multiple: int | None = None, size_rule: _Literal["transformers", "sam", "janus", "idefics3", "pixtral", "dpt", "vilt", "yolos", "qwen2_vl", "qwen3_vl", "siglip2", "gemma4"] | None = None, size_rounding: _Literal["nearest", "up", "down"] | None = None, min_size: int | None = None, frame_multiple: int | None = None, interp_type: _Literal["nearest", "INTERP_NN", "nn", "linear", "INTERP_LINEAR", "cubic", "INTERP_CUBIC", "lanczos3", "INTERP_LANCZOS3", "triangular", "INTERP_TRIANGULAR", "gaussian", "INTERP_GAUSSIAN", "area", "INTERP_AREA", "box", "INTERP_BOX", "hamming", "INTERP_HAMMING"] | _Node | None = None, min_filter: _Literal["nearest", "INTERP_NN", "nn", "linear", "INTERP_LINEAR", "cubic", "INTERP_CUBIC", "lanczos3", "INTERP_LANCZOS3", "triangular", "INTERP_TRIANGULAR", "gaussian", "INTERP_GAUSSIAN", "area", "INTERP_AREA", "box", "INTERP_BOX", "hamming", "INTERP_HAMMING"] | _Node | None = None, mag_filter: _Literal["nearest", "INTERP_NN", "nn", "linear", "INTERP_LINEAR", "cubic", "INTERP_CUBIC", "lanczos3", "INTERP_LANCZOS3", "triangular", "INTERP_TRIANGULAR", "gaussian", "INTERP_GAUSSIAN", "area", "INTERP_AREA", "box", "INTERP_BOX", "hamming", "INTERP_HAMMING"] | _Node | None = None, antialias: bool | int | None = None, affine: object = None, build_index: object = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
        """Decodes frames of a clip, by default all, as uint8 FHWC in RGB. The second output is each frame's time in seconds since the first, and the third its index; both are -1 for a filled frame. With the arguments of `resize`, frames are resized as they are converted.

        num_frames: This many frames, evenly spaced by index from the first to the last.
        fps: The frame on show at each of this many moments a second.
        max_frames: Where more would be chosen, this many of them, evenly spaced.
        frames: Frames by index, in any order and with repeats.
        start_frame: The first frame to choose from; 0 by default.
        end_frame: The frame to stop before; by default the clip's end.
        sequence_length: This many frames from `start_frame` on.
        stride: From one frame to the next; 1 by default.
        pad_mode: What stands for frames beyond the end. `none` leaves them out, and refuses such `frames`. Default: "constant".
        spacing: Samples the whole clip as transformers does. The count is `num_frames`, or the duration times `fps` rounded down, or all. `linspace` goes from the first frame to the last. `starts` and `middles` take a frame from each of that many equal parts, and refuse a clip with fewer frames.
        min_frames: With `spacing`: the least count. One from `fps` then stops at the clip's length.
        count_multiple: With `spacing`: rounds the count down to a multiple of this. Default: 1.
        fill_value: For `pad_mode: constant`: one level, or one for each channel; 0 by default.
        size: An extent for each spatial axis, or one for all. 0 leaves it to `mode`; a negative one flips.
        resize_x: The width, as in `size`.
        resize_y: The height, as in `size`.
        resize_z: A volume's depth, as in `size`.
        resize_shorter: The shortest side; proportions are kept.
        resize_longer: The longest side; proportions are kept.
        mode: `default` scales extents that are not given as it does the others, and `stretch` leaves them. `not_larger` fits inside the size and `not_smaller` covers it, both keeping proportions. Default: "default".
        max_size: A cap for each spatial axis, or one for all. 0 is no cap.
        roi_start: One corner of the input region, ordered as `size`.
        roi_end: The opposite corner; an axis flips where this is the lesser.
        roi_relative: The corners are fractions of the input, not pixels. Default: false.
        subpixel_scale: Keeps a fractional size's exact scale, by adjusting the region. Default: true.
        min_pixels: In place of a size: a smaller image grows to at least this many pixels.
        max_pixels: In place of a size: a larger image shrinks to at most this many pixels.
        size_multiple: In place of a size, or with `size_rule`: each side becomes a multiple of this, as in Qwen2-VL. Default: 1.
        size_rule: Works the size out [as a model's own processor does](images.md#sizes-that-models-choose).
        size_rounding: With a `size_rule` that takes a size: which multiple a side becomes. Default: "nearest".
        min_size: With a `size_rule` that takes a size: the least extent of a side. Default: 0.
        frame_multiple: With `size_rule` `qwen3_vl`: the frames in a patch. An image counts as that many. Default: 1.
        interp_type: The filter for both directions. Default: "linear".
        min_filter: The filter for an axis that shrinks. Default: "linear".
        mag_filter: The filter for an axis that does not shrink. Default: "linear".
        antialias: Widens the filter on an axis that shrinks. With `compat` `opencv` it is off unless given, and with `torch` it must be on. Default: true.
        """
        return _cast("_Node", _call("decoders.video", locals(), 1))

class encoders:
    @staticmethod
    @_takes_lists
    def jpeg(_input0: _Input, /, *, quality: int | _Node | None = None, subsampling: _Literal["yuv420", "yuv422", "yuv444"] | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
        """Encodes a uint8 image, grey or RGB with the channels last, as a baseline JPEG file. The bytes are libjpeg-turbo's, as are Pillow's. It runs on the CPU, also in a GPU pipeline. The result is one-dimensional uint8, and can only be an output, which should be `ragged`.

        quality: From 1 to 100, on libjpeg's scale. Default: 95.
        subsampling: Keeps colour for every 2 × 2 pixels, for every two in a row, or for each. Default: "yuv420".
        """
        return _cast("_Node", _call("encoders.jpeg", locals(), 1))
    @staticmethod
    @_takes_lists
    def png(_input0: _Input, /, *, compression: int | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
        """Encodes a uint8 or uint16 image without loss, as a PNG file. Its channels come last, and are grey, grey with alpha, RGB or RGBA. It runs on the CPU, also in a GPU pipeline. The result is one-dimensional uint8, and can only be an output, which should be `ragged`.

        compression: zlib's level. A higher one is slower, and gives a smaller file. Default: 6.
        """
        return _cast("_Node", _call("encoders.png", locals(), 1))

class experimental:
    decoders = decoders
    @staticmethod
    @_takes_lists
    def debayer(_input0: _Input, /, *, blue_position: int | _ArrayLike | _Node, algorithm: _Literal["bilinear_ocv", "edgeaware_ocv", "gray_ocv", "default_npp", "bilinear_npp"] | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
        """Turns a uint8 or uint16 Bayer mosaic, or a sequence of them, into RGB. OpenCV's algorithms equal DALI's, and grey is within 1 level. DALI has `default_npp` only on a GPU, so that is compared with NumPy, and equals it. `vng_ocv` is not implemented.

        blue_position: The row and column of blue in the 2×2 tile that starts at the second row and column, as OpenCV names patterns. A sequence may have one for each frame.
        algorithm: OpenCV's bilinear, edge-aware or grey interpolation, or NPP's, which takes green from where a pixel's own colour changes least. Each runs on both devices. Default: "bilinear_ocv".
        """
        return _cast("_Node", _call("experimental.debayer", locals(), 1))
    @staticmethod
    @_takes_lists
    def equalize(_input0: _Input, /, *, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
        """Equalizes the histogram of each channel of a uint8 image, or of each frame. A channel of one level stays as it is. The result equals DALI's and OpenCV's.
        """
        return _cast("_Node", _call("experimental.equalize", locals(), 1))
    @staticmethod
    @_takes_lists
    def filter(_input0: _Input, _input1: _Input, _input2: _Input | None = None, /, *, anchor: int | _ArrayLike | _Node | None = None, border: _Literal["reflect_101", "reflect_1001", "wrap", "clamp", "constant"] | None = None, mode: _Literal["same", "valid"] | None = None, dtype: object | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
        """Correlates each channel of an image or a volume with the second input, which has 2 or 3 axes. Under a layout that starts with F, there is a filter for each frame. It sums in float32, then rounds and saturates. Within 1 level or 1e-5 of the largest value of DALI, whichever is more.

        anchor: The filter's element that lies over the output's, on each axis. -1 is the middle. A sequence may have one for each frame. Default: [-1].
        border: What lies outside: a mirror image without or with the edge repeated, the other side, the edge, or the third input, which is 0 unless given. Default: "reflect_101".
        mode: With `valid`, the output has only the places where the whole filter fits. Default: "same".
        dtype: The output's element type, by default the input's.
        """
        return _cast("_Node", _call("experimental.filter", locals(), 1))
    @staticmethod
    @_takes_lists
    def inflate(_input0: _Input, /, *, shape: int | _ArrayLike | _Node, dtype: object | None = None, chunk_offsets: int | _ArrayLike | _Node | None = None, chunk_sizes: int | _ArrayLike | _Node | None = None, layout: _Text | None = None, sequence_axis_name: _Text | None = None, algorithm: _Literal["lz4", "LZ4"] | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
        """Decompresses bytes to a tensor. With `chunk_offsets` or `chunk_sizes`, the chunks' results are stacked along a new first axis. The CPU does the work on either device. DALI has it only on a GPU, so it is compared with the arrays that PyArrow compressed, and equals them.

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
        """Samples an image or a sequence at the x and y that the second and third inputs give for each output pixel, as float32 [height, width]. Zeros lie outside. DALI has it only on a GPU, so it is compared with NumPy: within 1 level or 1e-5 of the largest value, whichever is more.

        interp: How to sample between pixels. Default: "linear".
        pixel_origin: Which point of the first pixel the maps count from. OpenCV's count from `center`. Default: "corner".
        """
        return _cast("_Node", _call("experimental.remap", locals(), 1))
    @staticmethod
    @_takes_lists
    def tensor_resize(_input0: _Input, /, *, sizes: float | _ArrayLike | _Node | None = None, scales: float | _ArrayLike | _Node | None = None, axes: int | _ArrayLike | None = None, axis_names: _Text | None = None, size_rounding: _Literal["round", "truncate", "ceil"] | None = None, alignment: float | _ArrayLike | _Node | None = None, mode: _Literal["default", "stretch", "not_larger", "not_smaller"] | None = None, max_size: float | _ArrayLike | None = None, roi_start: float | _ArrayLike | _Node | None = None, roi_end: float | _ArrayLike | _Node | None = None, roi_relative: bool | int | None = None, subpixel_scale: bool | int | None = None, interp_type: _Literal["nearest", "INTERP_NN", "nn", "linear", "INTERP_LINEAR", "cubic", "INTERP_CUBIC", "lanczos3", "INTERP_LANCZOS3", "triangular", "INTERP_TRIANGULAR", "gaussian", "INTERP_GAUSSIAN", "area", "INTERP_AREA", "box", "INTERP_BOX", "hamming", "INTERP_HAMMING"] | _Node | None = None, min_filter: _Literal["nearest", "INTERP_NN", "nn", "linear", "INTERP_LINEAR", "cubic", "INTERP_CUBIC", "lanczos3", "INTERP_LANCZOS3", "triangular", "INTERP_TRIANGULAR", "gaussian", "INTERP_GAUSSIAN", "area", "INTERP_AREA", "box", "INTERP_BOX", "hamming", "INTERP_HAMMING"] | _Node | None = None, mag_filter: _Literal["nearest", "INTERP_NN", "nn", "linear", "INTERP_LINEAR", "cubic", "INTERP_CUBIC", "lanczos3", "INTERP_LANCZOS3", "triangular", "INTERP_TRIANGULAR", "gaussian", "INTERP_GAUSSIAN", "area", "INTERP_AREA", "box", "INTERP_BOX", "hamming", "INTERP_HAMMING"] | _Node | None = None, antialias: bool | int | None = None, dtype: object | None = None, minibatch_size: object = None, temp_buffer_hint: object = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
        """Resizes up to 3 neighbouring axes of any tensor, with the filters and rounding of `resize`. As in DALI, `mode` counts the axes outside `axes` as asking for their own extents. Within 1 level or 1e-5 of the largest value of DALI, whichever is more. The exception is `cubic`, whose weights are exact here. DALI interpolates them from a table, which moves its results by about 3e-4 of the largest value an axis.

        sizes: An extent for each of `axes`, or one for all, as `size` is in `resize`.
        scales: In place of `sizes`: what to multiply each extent by.
        axes: The axes that the other arguments are given for; by default all.
        axis_names: The same, by the layout's letters.
        size_rounding: How a fractional extent becomes a whole one. Default: "round".
        alignment: The point of each axis that stays in place when `subpixel_scale` adjusts the region: 0 is its start, and 1 its end. Default: [0.5].
        mode: `default` scales extents that are not given as it does the others, and `stretch` leaves them. `not_larger` fits inside the size and `not_smaller` covers it, both keeping proportions. Default: "default".
        max_size: A cap for each spatial axis, or one for all. 0 is no cap.
        roi_start: One corner of the input region, ordered as `size`.
        roi_end: The opposite corner; an axis flips where this is the lesser.
        roi_relative: The corners are fractions of the input, not pixels. Default: false.
        subpixel_scale: Keeps a fractional size's exact scale, by adjusting the region. Default: true.
        interp_type: The filter for both directions. Default: "linear".
        min_filter: The filter for an axis that shrinks. Default: "linear".
        mag_filter: The filter for an axis that does not shrink. Default: "linear".
        antialias: Widens the filter on an axis that shrinks. With `compat` `opencv` it is off unless given, and with `torch` it must be on. Default: true.
        dtype: The output's element type; by default the input's.
        """
        return _cast("_Node", _call("experimental.tensor_resize", locals(), 1))
    class inputs:
        @staticmethod
        def video(*, sequence_length: int | None = None, step: int | None = None, fps: float | None = None, last_sequence_policy: _Literal["partial", "pad", "drop"] | None = None, size: float | _ArrayLike | None = None, resize_x: float | None = None, resize_y: float | None = None, resize_z: float | None = None, resize_shorter: float | None = None, resize_longer: float | None = None, mode: _Literal["default", "stretch", "not_larger", "not_smaller"] | None = None, max_size: float | _ArrayLike | None = None, roi_start: float | _ArrayLike | None = None, roi_end: float | _ArrayLike | None = None, roi_relative: bool | int | None = None, subpixel_scale: bool | int | None = None, min_pixels: int | None = None, max_pixels: int | None = None, size_multiple: int | None = None, size_rule: _Literal["transformers", "sam", "janus", "idefics3", "pixtral", "dpt", "vilt", "yolos", "qwen2_vl", "qwen3_vl", "siglip2", "gemma4"] | None = None, size_rounding: _Literal["nearest", "up", "down"] | None = None, min_size: int | None = None, frame_multiple: int | None = None, interp_type: _Literal["nearest", "INTERP_NN", "nn", "linear", "INTERP_LINEAR", "cubic", "INTERP_CUBIC", "lanczos3", "INTERP_LANCZOS3", "triangular", "INTERP_TRIANGULAR", "gaussian", "INTERP_GAUSSIAN", "area", "INTERP_AREA", "box", "INTERP_BOX", "hamming", "INTERP_HAMMING"] | None = None, min_filter: _Literal["nearest", "INTERP_NN", "nn", "linear", "INTERP_LINEAR", "cubic", "INTERP_CUBIC", "lanczos3", "INTERP_LANCZOS3", "triangular", "INTERP_TRIANGULAR", "gaussian", "INTERP_GAUSSIAN", "area", "INTERP_AREA", "box", "INTERP_BOX", "hamming", "INTERP_HAMMING"] | None = None, mag_filter: _Literal["nearest", "INTERP_NN", "nn", "linear", "INTERP_LINEAR", "cubic", "INTERP_CUBIC", "lanczos3", "INTERP_LANCZOS3", "triangular", "INTERP_TRIANGULAR", "gaussian", "INTERP_GAUSSIAN", "area", "INTERP_AREA", "box", "INTERP_BOX", "hamming", "INTERP_HAMMING"] | None = None, antialias: bool | int | None = None, affine: object = None, blocking: object = None, bytes_per_sample_hint: object = None, no_copy: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
            """DALI's name for `inputs.video`.

            sequence_length: The frames in a sample. Default: 1.
            step: The frames from one sample to the next; `sequence_length` by default.
            fps: Keeps only the first frame in each of this many parts of a second.
            last_sequence_policy: What becomes of a sequence that is left short. `pad` adds zeros. Default: "partial".
            size: An extent for each spatial axis, or one for all. 0 leaves it to `mode`; a negative one flips.
            resize_x: The width, as in `size`.
            resize_y: The height, as in `size`.
            resize_z: A volume's depth, as in `size`.
            resize_shorter: The shortest side; proportions are kept.
            resize_longer: The longest side; proportions are kept.
            mode: `default` scales extents that are not given as it does the others, and `stretch` leaves them. `not_larger` fits inside the size and `not_smaller` covers it, both keeping proportions. Default: "default".
            max_size: A cap for each spatial axis, or one for all. 0 is no cap.
            roi_start: One corner of the input region, ordered as `size`.
            roi_end: The opposite corner; an axis flips where this is the lesser.
            roi_relative: The corners are fractions of the input, not pixels. Default: false.
            subpixel_scale: Keeps a fractional size's exact scale, by adjusting the region. Default: true.
            min_pixels: In place of a size: a smaller image grows to at least this many pixels.
            max_pixels: In place of a size: a larger image shrinks to at most this many pixels.
            size_multiple: In place of a size, or with `size_rule`: each side becomes a multiple of this, as in Qwen2-VL. Default: 1.
            size_rule: Works the size out [as a model's own processor does](images.md#sizes-that-models-choose).
            size_rounding: With a `size_rule` that takes a size: which multiple a side becomes. Default: "nearest".
            min_size: With a `size_rule` that takes a size: the least extent of a side. Default: 0.
            frame_multiple: With `size_rule` `qwen3_vl`: the frames in a patch. An image counts as that many. Default: 1.
            interp_type: The filter for both directions. Default: "linear".
            min_filter: The filter for an axis that shrinks. Default: "linear".
            mag_filter: The filter for an axis that does not shrink. Default: "linear".
            antialias: Widens the filter on an axis that shrinks. With `compat` `opencv` it is off unless given, and with `torch` it must be on. Default: true.
            """
            return _cast("_Node", _call("experimental.inputs.video", locals(), 1))
    class readers:
        @staticmethod
        def video(*, file_root: _Text | None = None, file_list: _Text | None = None, filenames: _Text | _Sequence[_Text] | None = None, name_column: _Text | None = None, labels: int | _ArrayLike | None = None, label_column: _Text | None = None, classes: _Text | _Sequence[_Text] | None = None, classes_from: _Text | None = None, file_filters: _Text | _Sequence[_Text] | None = None, dir_filters: _Text | _Sequence[_Text] | None = None, label_matrix: _Text | None = None, sequence_length: int, stride: int | None = None, step: int | None = None, enable_frame_num: bool | int | None = None, enable_timestamps: bool | int | None = None, image_type: _Literal["rgb", "ycbcr"] | None = None, dtype: object | None = None, normalized: bool | int | None = None, channels: int | None = None, additional_decode_surfaces: object = None, skip_vfr_check: object = None, minibatch_size: object = None, temp_buffer_hint: object = None, file_list_format: _Literal["timestamps", "frames"] | None = None, file_list_rounding: _Literal["start_down_end_up", "start_up_end_down", "all_up", "all_down"] | None = None, pad_mode: _Literal["none", "constant", "edge", "repeat", "reflect_101", "reflect", "reflect_1001", "symmetric"] | None = None, fill_value: int | _ArrayLike | None = None, file_list_include_end: object = None, random_shuffle: bool | int | None = None, shuffle_after_epoch: bool | int | None = None, seed: int | None = None, shard_id: int | None = None, num_shards: int | None = None, stick_to_shard: bool | int | None = None, pad_last_batch: bool | int | None = None, initial_fill: int | None = None, window_bytes: int | None = None, use_o_direct: bool | int | None = None, prefetch_queue_depth: int | None = None, bytes_per_sample_hint: object = None, dont_use_mmap: object = None, lazy_init: object = None, preserve: object = None, read_ahead: object = None, skip_cached_images: object = None, tensor_init_bytes: object = None, name: str | None = None, device: str | None = None) -> _Any:
            """`readers.video` with the arguments of DALI's newer reader for ranges and padding. Its times are float64.

            file_root: The folder to list, or what other names are relative to.
            file_list: A text file with `name label [start [end]]` on each line, a CSV file or JSON Lines. Names are relative to it, or to `file_root`.
            filenames: The names themselves, or `list:HASH` for an uploaded list.
            name_column: The column of `file_list` that has the names: its header, or its number from 1.
            labels: One for each of `filenames`; by default their indexes.
            label_column: The column that has the labels. With an empty string, a label is its row's number, from 0.
            classes: The class names in the order of their labels, for class folders and labels in words.
            classes_from: The training folder or list, whose classes then take the place of `classes`.
            file_filters: Globs for the files of a class; by default for mp4, m4v, mov, mkv, webm, avi, ts, mts, m2ts, mpg, mpeg, 3gp, 3g2, flv, wmv, ogv, mxf, asf, vob, m2v, dv, ivf, y4m, gif, h264, 264, h265, 265, hevc.
            dir_filters: Globs for the class folders. `.` stands for the files of `file_root` itself.
            label_matrix: A `.npy` array. In place of a file's label comes the row with that number.
            sequence_length: The frames in a sequence.
            stride: From one frame of a sequence to the next. Default: 1.
            step: From one sequence to the next; if negative, `sequence_length` times `stride`. Default: -1.
            enable_frame_num: Adds the output with the first frame's number. Default: false.
            enable_timestamps: Adds the output with the seconds since the video's first frame. Default: false.
            image_type: With `ycbcr` the planes are not converted. Default: "rgb".
            dtype: The frames' element type. Default: "uint8".
            normalized: Divides by 255. It needs `dtype: float32`. Default: false.
            channels: Only 3. Default: 3.
            file_list_format: What the ranges of `file_list` count. Default: "timestamps".
            file_list_rounding: Which way the ends of a range in seconds move to a frame. Default: "start_down_end_up".
            pad_mode: Unless it is `none`, also gives the sequences that run past a video's end. Default: "none".
            fill_value: For `pad_mode: constant`: one level, or one for each channel; 0 by default.
            random_shuffle: Gives each epoch a fresh order. Default: false.
            shuffle_after_epoch: Shuffles as `random_shuffle` does, and deals new shards each epoch even with `stick_to_shard`. Default: false.
            seed: Takes the place of the pipeline's seed for the order, unless it is negative.
            shard_id: The default of a stream's `shard_id`. Default: 0.
            num_shards: The default of a stream's `num_shards`. Default: 1.
            stick_to_shard: Keeps a stream on its shard. Otherwise it moves on by one each epoch. Default: false.
            pad_last_batch: Makes `fill` the default of a stream's `last_batch`. Default: false.
            initial_fill: The most samples that are shuffled together. Default: 1024.
            window_bytes: A window also ends once it has this many bytes, with 1,024 added for each sample. Default: 1073741824.
            use_o_direct: Reads local files from storage each time, past the page cache. Default: false.
            prefetch_queue_depth: The batches that it loads ahead, where that is more than the spec's field of this name. It counts up to 1,024.
            """
            return _call("experimental.readers.video", locals(), None)

class inputs:
    @staticmethod
    def audio(*, window_seconds: float | None = None, step_seconds: float | None = None, sample_rate: int | None = None, downmix: bool | int | None = None, last_sequence_policy: _Literal["partial", "pad", "drop"] | None = None, pcm_dtype: object | None = None, pcm_rate: int | None = None, pcm_channels: int | None = None, name: str | None = None, device: str | None = None) -> tuple[_Node, _Node]:
        """Live sound, whose bytes go on from message to message of a stream. It gives windows of float32 from -1 to 1 as [time, channels], and each window's start in seconds.

        window_seconds: The length of a sample. Default: 1.
        step_seconds: From one window to the next; `window_seconds` by default.
        sample_rate: Resamples to this rate in hertz, as `decoders.audio` does.
        downmix: Averages the channels, and drops their axis. Default: false.
        last_sequence_policy: What becomes of a window that is left short. `pad` adds zeros. Default: "partial".
        pcm_dtype: The bytes are little-endian samples of this type, with no header.
        pcm_rate: The rate of such samples, in hertz.
        pcm_channels: Their interleaved channels; 1 by default.
        """
        return _cast("tuple[_Node, _Node]", _call("inputs.audio", locals(), 2))
    @staticmethod
    def video(*, sequence_length: int | None = None, step: int | None = None, fps: float | None = None, last_sequence_policy: _Literal["partial", "pad", "drop"] | None = None, size: float | _ArrayLike | None = None, resize_x: float | None = None, resize_y: float | None = None, resize_z: float | None = None, resize_shorter: float | None = None, resize_longer: float | None = None, mode: _Literal["default", "stretch", "not_larger", "not_smaller"] | None = None, max_size: float | _ArrayLike | None = None, roi_start: float | _ArrayLike | None = None, roi_end: float | _ArrayLike | None = None, roi_relative: bool | int | None = None, subpixel_scale: bool | int | None = None, min_pixels: int | None = None, max_pixels: int | None = None, size_multiple: int | None = None, size_rule: _Literal["transformers", "sam", "janus", "idefics3", "pixtral", "dpt", "vilt", "yolos", "qwen2_vl", "qwen3_vl", "siglip2", "gemma4"] | None = None, size_rounding: _Literal["nearest", "up", "down"] | None = None, min_size: int | None = None, frame_multiple: int | None = None, interp_type: _Literal["nearest", "INTERP_NN", "nn", "linear", "INTERP_LINEAR", "cubic", "INTERP_CUBIC", "lanczos3", "INTERP_LANCZOS3", "triangular", "INTERP_TRIANGULAR", "gaussian", "INTERP_GAUSSIAN", "area", "INTERP_AREA", "box", "INTERP_BOX", "hamming", "INTERP_HAMMING"] | None = None, min_filter: _Literal["nearest", "INTERP_NN", "nn", "linear", "INTERP_LINEAR", "cubic", "INTERP_CUBIC", "lanczos3", "INTERP_LANCZOS3", "triangular", "INTERP_TRIANGULAR", "gaussian", "INTERP_GAUSSIAN", "area", "INTERP_AREA", "box", "INTERP_BOX", "hamming", "INTERP_HAMMING"] | None = None, mag_filter: _Literal["nearest", "INTERP_NN", "nn", "linear", "INTERP_LINEAR", "cubic", "INTERP_CUBIC", "lanczos3", "INTERP_LANCZOS3", "triangular", "INTERP_TRIANGULAR", "gaussian", "INTERP_GAUSSIAN", "area", "INTERP_AREA", "box", "INTERP_BOX", "hamming", "INTERP_HAMMING"] | None = None, antialias: bool | int | None = None, affine: object = None, blocking: object = None, bytes_per_sample_hint: object = None, no_copy: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> tuple[_Node, _Node]:
        """A live video, whose bytes go on from message to message of a stream. It gives sequences of frames as uint8 FHWC in RGB, and each frame's time in seconds, which is -1 for padding. With the arguments of `resize`, frames are resized as they are converted.

        sequence_length: The frames in a sample. Default: 1.
        step: The frames from one sample to the next; `sequence_length` by default.
        fps: Keeps only the first frame in each of this many parts of a second.
        last_sequence_policy: What becomes of a sequence that is left short. `pad` adds zeros. Default: "partial".
        size: An extent for each spatial axis, or one for all. 0 leaves it to `mode`; a negative one flips.
        resize_x: The width, as in `size`.
        resize_y: The height, as in `size`.
        resize_z: A volume's depth, as in `size`.
        resize_shorter: The shortest side; proportions are kept.
        resize_longer: The longest side; proportions are kept.
        mode: `default` scales extents that are not given as it does the others, and `stretch` leaves them. `not_larger` fits inside the size and `not_smaller` covers it, both keeping proportions. Default: "default".
        max_size: A cap for each spatial axis, or one for all. 0 is no cap.
        roi_start: One corner of the input region, ordered as `size`.
        roi_end: The opposite corner; an axis flips where this is the lesser.
        roi_relative: The corners are fractions of the input, not pixels. Default: false.
        subpixel_scale: Keeps a fractional size's exact scale, by adjusting the region. Default: true.
        min_pixels: In place of a size: a smaller image grows to at least this many pixels.
        max_pixels: In place of a size: a larger image shrinks to at most this many pixels.
        size_multiple: In place of a size, or with `size_rule`: each side becomes a multiple of this, as in Qwen2-VL. Default: 1.
        size_rule: Works the size out [as a model's own processor does](images.md#sizes-that-models-choose).
        size_rounding: With a `size_rule` that takes a size: which multiple a side becomes. Default: "nearest".
        min_size: With a `size_rule` that takes a size: the least extent of a side. Default: 0.
        frame_multiple: With `size_rule` `qwen3_vl`: the frames in a patch. An image counts as that many. Default: 1.
        interp_type: The filter for both directions. Default: "linear".
        min_filter: The filter for an axis that shrinks. Default: "linear".
        mag_filter: The filter for an axis that does not shrink. Default: "linear".
        antialias: Widens the filter on an axis that shrinks. With `compat` `opencv` it is off unless given, and with `torch` it must be on. Default: true.
        """
        return _cast("tuple[_Node, _Node]", _call("inputs.video", locals(), 2))

class io:
    class file:
        @staticmethod
        @_takes_lists
        def read(_input0: _Input, /, *, dont_use_mmap: object = None, use_o_direct: object = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
            """Gives the bytes of the local file whose name is the input, as UTF-8 in uint8. The file must lie under `HEADRACE_DATA_ROOTS`, and a relative name starts at the first of them. The result equals DALI's.
            """
            return _cast("_Node", _call("io.file.read", locals(), 1))

class noise:
    @staticmethod
    @_takes_lists
    def gaussian(_input0: _Input, /, *, mean: float | _Node | None = None, stddev: float | _Node | None = None, seed: int | None = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
        """Adds a normally distributed number to each element, then rounds and saturates. The numbers are the same on both devices, and are not DALI's.

        mean: The noise's mean. Default: 0.
        stddev: The noise's standard deviation. Default: 1.
        seed: Takes the place of the pipeline's seed and the node's id, unless it is negative.
        """
        return _cast("_Node", _call("noise.gaussian", locals(), 1))
    @staticmethod
    @_takes_lists
    def salt_and_pepper(_input0: _Input, /, *, prob: float | _Node | None = None, salt_vs_pepper: float | _Node | None = None, salt_val: float | _Node | None = None, pepper_val: float | _Node | None = None, per_channel: bool | int | None = None, seed: int | None = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
        """Replaces random pixels with one of two values. The draws have DALI's distribution, and are the same on both devices.

        prob: The chance that a pixel is replaced. Default: 0.05.
        salt_vs_pepper: The chance that a pixel which is replaced becomes salt. Default: 0.5.
        salt_val: By default the type's largest value, or 1 for a floating type.
        pepper_val: By default the type's least value, or -1 for a floating type.
        per_channel: Draws for each element. Otherwise a draw holds along the axis `C`, which without a layout is the last. Default: false.
        seed: Takes the place of the pipeline's seed and the node's id, unless it is negative.
        """
        return _cast("_Node", _call("noise.salt_and_pepper", locals(), 1))
    @staticmethod
    @_takes_lists
    def shot(_input0: _Input, /, *, factor: float | _Node | None = None, seed: int | None = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
        """Gives `factor * poisson(max(0, input / factor))` in float32, then rounds and saturates. The numbers have DALI's distribution, and are the same on both devices.

        factor: What one event adds to a value. More gives more noise, and 0 none. Default: 20.
        seed: Takes the place of the pipeline's seed and the node's id, unless it is negative.
        """
        return _cast("_Node", _call("noise.shot", locals(), 1))

class random:
    @staticmethod
    @_takes_lists
    def beta(_input0: _Input | None = None, /, *, alpha: float | _Node | None = None, beta: float | _Node | None = None, shape: int | _ArrayLike | _Node | None = None, dtype: object | None = None, seed: int | None = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
        """Draws from a beta distribution, as Mixup does, in the shape of the input if there is one. Both devices draw the same.

        alpha: The first parameter. The mean is `alpha / (alpha + beta)`. Default: 1.
        beta: The second parameter. Default: 1.
        shape: The shape of each sample. Without it or an input, a sample is one number.
        dtype: The output's element type, converted to as by `cast`. Default: "float32".
        seed: Takes the place of the pipeline's seed and the node's id, unless it is negative.
        """
        return _cast("_Node", _call("random.beta", locals(), 1))
    @staticmethod
    @_takes_lists
    def choice(_input0: _Input, _input1: _Input | None = None, /, *, p: float | _ArrayLike | _Node | None = None, shape: int | _ArrayLike | _Node | None = None, seed: int | None = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
        """Draws items along the first axis of the input, or, if that is one whole number, numbers below it. The draws have the shape of the second input if there is one. Both devices draw the same.

        p: The probability of each; by default the same. They must add up to 1.
        shape: The shape of each sample. Without it or an input, a sample is one number.
        seed: Takes the place of the pipeline's seed and the node's id, unless it is negative.
        """
        return _cast("_Node", _call("random.choice", locals(), 1))
    @staticmethod
    @_takes_lists
    def coin_flip(_input0: _Input | None = None, /, *, probability: float | _Node | None = None, shape: int | _ArrayLike | _Node | None = None, dtype: object | None = None, seed: int | None = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
        """Draws ones and zeros, in the shape of the input if there is one. Both devices draw the same.

        probability: The chance of a 1: never at 0 or less, always at 1 or more. Default: 0.5.
        shape: The shape of each sample. Without it or an input, a sample is one number.
        dtype: The output's element type. Default: "int32".
        seed: Takes the place of the pipeline's seed and the node's id, unless it is negative.
        """
        return _cast("_Node", _call("random.coin_flip", locals(), 1))
    @staticmethod
    @_takes_lists
    def normal(_input0: _Input | None = None, /, *, mean: float | _Node | None = None, stddev: float | _Node | None = None, shape: int | _ArrayLike | _Node | None = None, dtype: object | None = None, seed: int | None = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
        """Draws from a normal distribution, in the shape of the input if there is one. The draws have the precision of float32, whatever the `dtype`. Both devices draw the same.

        mean: The distribution's centre. Default: 0.
        stddev: Its standard deviation. Default: 1.
        shape: The shape of each sample. Without it or an input, a sample is one number.
        dtype: The output's element type, converted to as by `cast`. Default: "float32".
        seed: Takes the place of the pipeline's seed and the node's id, unless it is negative.
        """
        return _cast("_Node", _call("random.normal", locals(), 1))
    @staticmethod
    @_takes_lists
    def uniform(_input0: _Input | None = None, /, *, range: float | _ArrayLike | _Node | None = None, values: float | _ArrayLike | _Node | None = None, shape: int | _ArrayLike | _Node | None = None, dtype: object | None = None, seed: int | None = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
        """Draws evenly from a range or a list, in the shape of the input if there is one. Integers are rounded half away from zero and saturate. Both devices draw the same.

        range: Draws from `[low, high)`. For an integer `dtype` the ends lose their fractions, and rounding makes each of them half as likely as a number between. Default: [-1,1].
        values: Picks among these, each as likely, in place of `range`.
        shape: The shape of each sample. Without it or an input, a sample is one number.
        dtype: The output's element type. Default: "float32".
        seed: Takes the place of the pipeline's seed and the node's id, unless it is negative.
        """
        return _cast("_Node", _call("random.uniform", locals(), 1))

class readers:
    @staticmethod
    def arrow(*, paths: _Text | _Sequence[_Text], columns: _Text | _Sequence[_Text], on_null: _Literal["fail", "empty"] | None = None, random_shuffle: bool | int | None = None, shuffle_after_epoch: bool | int | None = None, seed: int | None = None, shard_id: int | None = None, num_shards: int | None = None, stick_to_shard: bool | int | None = None, pad_last_batch: bool | int | None = None, initial_fill: int | None = None, window_bytes: int | None = None, weights: float | _ArrayLike | None = None, epoch_size: int | None = None, use_o_direct: bool | int | None = None, prefetch_queue_depth: int | None = None, bytes_per_sample_hint: object = None, dont_use_mmap: object = None, lazy_init: object = None, preserve: object = None, read_ahead: object = None, skip_cached_images: object = None, tensor_init_bytes: object = None, name: str | None = None, device: str | None = None) -> _Any:
        """Reads the rows of Arrow IPC files and streams, as Feather and Hugging Face's `save_to_disk` write them, and gives one output for each of `columns`. Buffers may be uncompressed or use LZ4 or Zstandard.

        paths: The Arrow files. Globs and braces are expanded.
        columns: The columns to read. Dots reach into structs, also through lists: `image.bytes`, `objects.bbox`. A binary or string is uint8 [length]. A number or bool keeps its type and has shape []; a date, time or timestamp is its integer; a decimal is float64, or int64 if it has no decimal places. A tensor keeps its shape. Each level of list adds an axis, and a row whose nested lists differ in length fails. A list of binaries or strings is uint8 [n, longest], padded with zeros.
        on_null: With `fail`, a null fails its row. With `empty`, a null binary, string or list is empty, a null float is NaN, and any other null is 0. Default: "fail".
        random_shuffle: Gives each epoch a fresh order. Default: false.
        shuffle_after_epoch: Shuffles as `random_shuffle` does, and deals new shards each epoch even with `stick_to_shard`. Default: false.
        seed: Takes the place of the pipeline's seed for the order, unless it is negative.
        shard_id: The default of a stream's `shard_id`. Default: 0.
        num_shards: The default of a stream's `num_shards`. Default: 1.
        stick_to_shard: Keeps a stream on its shard. Otherwise it moves on by one each epoch. Default: false.
        pad_last_batch: Makes `fill` the default of a stream's `last_batch`. Default: false.
        initial_fill: The most samples that are shuffled together. Default: 1024.
        window_bytes: A window also ends once it has this many bytes, with 1,024 added for each sample. Default: 268435456.
        weights: One for each path, which then is a source of a shuffled mix.
        epoch_size: The samples in an epoch of a mix, whose sources then start over as they end.
        use_o_direct: Reads local files from storage each time, past the page cache. Default: false.
        prefetch_queue_depth: The batches that it loads ahead, where that is more than the spec's field of this name. It counts up to 1,024.
        """
        return _call("readers.arrow", locals(), None)
    @staticmethod
    @_formerly(save_img_ids="image_ids", meta_files_path="preprocessed_annotations", dump_meta_files="save_preprocessed_annotations")
    def coco(*, annotations_file: _Text, file_root: _Text | None = None, images: _Text | _Sequence[_Text] | None = None, ltrb: bool | int | None = None, ratio: bool | int | None = None, size_threshold: float | None = None, include_iscrowd: bool | int | None = None, skip_empty: bool | int | None = None, avoid_class_remapping: bool | int | None = None, polygon_masks: bool | int | None = None, pixelwise_masks: bool | int | None = None, image_ids: bool | int | None = None, masks: object = None, preprocessed_annotations: object = None, save_preprocessed_annotations: object = None, save_preprocessed_annotations_dir: object = None, dump_meta_files: object = None, dump_meta_files_path: object = None, meta_files_path: object = None, save_img_ids: object = None, random_shuffle: bool | int | None = None, shuffle_after_epoch: bool | int | None = None, seed: int | None = None, shard_id: int | None = None, num_shards: int | None = None, stick_to_shard: bool | int | None = None, pad_last_batch: bool | int | None = None, initial_fill: object = None, use_o_direct: bool | int | None = None, prefetch_queue_depth: int | None = None, bytes_per_sample_hint: object = None, dont_use_mmap: object = None, lazy_init: object = None, preserve: object = None, read_ahead: object = None, skip_cached_images: object = None, tensor_init_bytes: object = None, name: str | None = None, device: str | None = None) -> _Any:
        """Gives each image's bytes, its boxes as float32 [objects, 4] and their labels as int32 [objects]; then what `polygon_masks`, `pixelwise_masks` and `image_ids` add. Images come in the order of their ids, and labels count the "categories" from 1. The numbers equal DALI's. If EXIF turns a JPEG by a quarter, but the JSON has its size as stored, its bytes come with that turn cleared, so that the decoded image matches its boxes.

        annotations_file: The JSON file, in COCO's format.
        file_root: What the images' names are relative to; by default that file's folder.
        images: The names of the images to read, in this order; by default all.
        ltrb: A box is left, top, right and bottom, rather than x, y, width and height. Default: false.
        ratio: Boxes and vertices are shares of the image's width and height, and not pixels. Default: false.
        size_threshold: Leaves out objects with a side of fewer pixels. Default: 0.1.
        include_iscrowd: Keeps the objects that are marked as crowds. Default: true.
        skip_empty: Leaves out images that have no object left. Default: false.
        avoid_class_remapping: Labels are the categories' own ids. Default: false.
        polygon_masks: Adds the polygons, as int32 [polygons, 3] of an object's position, a first vertex and an end, and their vertices as float32 [vertices, 2]. A mask of run lengths has no polygons. Default: false.
        pixelwise_masks: Adds a mask of labels, as `segmentation.draw_coco_mask` draws it. Default: false.
        image_ids: Adds the image's id, as int32 [1]. Default: false.
        random_shuffle: Gives each epoch a fresh order. Default: false.
        shuffle_after_epoch: Shuffles as `random_shuffle` does, and deals new shards each epoch even with `stick_to_shard`. Default: false.
        seed: Takes the place of the pipeline's seed for the order, unless it is negative.
        shard_id: The default of a stream's `shard_id`. Default: 0.
        num_shards: The default of a stream's `num_shards`. Default: 1.
        stick_to_shard: Keeps a stream on its shard. Otherwise it moves on by one each epoch. Default: false.
        pad_last_batch: Makes `fill` the default of a stream's `last_batch`. Default: false.
        use_o_direct: Reads local files from storage each time, past the page cache. Default: false.
        prefetch_queue_depth: The batches that it loads ahead, where that is more than the spec's field of this name. It counts up to 1,024.
        """
        return _call("readers.coco", locals(), 3 + bool(polygon_masks) + bool(polygon_masks) + bool(pixelwise_masks) + bool(image_ids))
    @staticmethod
    def file(*, file_root: _Text | None = None, file_list: _Text | None = None, files: _Text | _Sequence[_Text] | None = None, name_column: _Text | None = None, labels: int | _ArrayLike | None = None, label_column: _Text | None = None, classes: _Text | _Sequence[_Text] | None = None, classes_from: _Text | None = None, file_filters: _Text | _Sequence[_Text] | None = None, dir_filters: _Text | _Sequence[_Text] | None = None, case_sensitive_filter: bool | int | None = None, pair_by: _Literal["name", "position"] | None = None, random_shuffle: bool | int | None = None, shuffle_after_epoch: bool | int | None = None, seed: int | None = None, shard_id: int | None = None, num_shards: int | None = None, stick_to_shard: bool | int | None = None, pad_last_batch: bool | int | None = None, initial_fill: object = None, use_o_direct: bool | int | None = None, prefetch_queue_depth: int | None = None, bytes_per_sample_hint: object = None, dont_use_mmap: object = None, lazy_init: object = None, preserve: object = None, read_ahead: object = None, skip_cached_images: object = None, tensor_init_bytes: object = None, name: str | None = None, device: str | None = None) -> tuple[_Node, _Node]:
        """Gives each file's bytes, and its label as int32 [1]. With `file_root` alone, each folder in it is a class, numbered and walked as by torchvision's `ImageFolder`.

        file_root: The folder to list, or what other names are relative to.
        file_list: A text file with a name and a label on each line, a CSV file or JSON Lines. Names are relative to it, or to `file_root`.
        files: The names themselves, or `list:HASH` for an uploaded list.
        name_column: The column of `file_list` that has the names: its header, or its number from 1.
        labels: One for each of `files`; by default their indexes.
        label_column: The column that has the labels. With an empty string, a label is its row's number, from 0.
        classes: The class names in the order of their labels, for class folders and labels in words.
        classes_from: The training folder or list, whose classes then take the place of `classes`.
        file_filters: Globs for the files of a class; by default for jpg, jpeg, jpe, jfif, png, apng, bmp, gif, tif, tiff, pnm, ppm, pgm, pbm, jp2, j2k, webp, avif, heic, heif, jxl, hif, pfm, tga, wav, flac, ogg, oga, opus, mp3, m4a, aac, aif, aiff, au, caf, wma, m4b, mp2, ac3, amr, sph, w64, wv, weba, mka.
        dir_filters: Globs for the class folders. `.` stands for the files of `file_root` itself.
        case_sensitive_filter: Whether the filters tell upper case from lower. Default: false.
        pair_by: How its files meet the first reader's. By default folders pair by name, and lists in an order of your own by position.
        random_shuffle: Gives each epoch a fresh order. Default: false.
        shuffle_after_epoch: Shuffles as `random_shuffle` does, and deals new shards each epoch even with `stick_to_shard`. Default: false.
        seed: Takes the place of the pipeline's seed for the order, unless it is negative.
        shard_id: The default of a stream's `shard_id`. Default: 0.
        num_shards: The default of a stream's `num_shards`. Default: 1.
        stick_to_shard: Keeps a stream on its shard. Otherwise it moves on by one each epoch. Default: false.
        pad_last_batch: Makes `fill` the default of a stream's `last_batch`. Default: false.
        use_o_direct: Reads local files from storage each time, past the page cache. Default: false.
        prefetch_queue_depth: The batches that it loads ahead, where that is more than the spec's field of this name. It counts up to 1,024.
        """
        return _cast("tuple[_Node, _Node]", _call("readers.file", locals(), 2))
    @staticmethod
    def nemo_asr(*, manifest_filepaths: _Text | _Sequence[_Text], sample_rate: float | None = None, quality: float | None = None, antialias: bool | int | None = None, downmix: bool | int | None = None, dtype: object | None = None, min_duration: float | None = None, max_duration: float | None = None, read_sample_rate: bool | int | None = None, read_text: bool | int | None = None, read_idxs: bool | int | None = None, normalize_text: object = None, random_shuffle: bool | int | None = None, shuffle_after_epoch: bool | int | None = None, seed: int | None = None, shard_id: int | None = None, num_shards: int | None = None, stick_to_shard: bool | int | None = None, pad_last_batch: bool | int | None = None, initial_fill: object = None, use_o_direct: bool | int | None = None, prefetch_queue_depth: int | None = None, bytes_per_sample_hint: object = None, dont_use_mmap: object = None, lazy_init: object = None, preserve: object = None, read_ahead: object = None, skip_cached_images: object = None, tensor_init_bytes: object = None, name: str | None = None, device: str | None = None) -> _Any:
        """Gives the sound of each line of NeMo's manifests, from its `offset` and for its `duration`, as `decoders.audio` decodes it. Then come the sampling rate, the `text` as UTF-8 in uint8, and the position among the lines that are kept as int64 [1], each if it is asked for. A relative `audio_filepath` starts at the manifest's folder, or else at the first data root.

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
        random_shuffle: Gives each epoch a fresh order. Default: false.
        shuffle_after_epoch: Shuffles as `random_shuffle` does, and deals new shards each epoch even with `stick_to_shard`. Default: false.
        seed: Takes the place of the pipeline's seed for the order, unless it is negative.
        shard_id: The default of a stream's `shard_id`. Default: 0.
        num_shards: The default of a stream's `num_shards`. Default: 1.
        stick_to_shard: Keeps a stream on its shard. Otherwise it moves on by one each epoch. Default: false.
        pad_last_batch: Makes `fill` the default of a stream's `last_batch`. Default: false.
        use_o_direct: Reads local files from storage each time, past the page cache. Default: false.
        prefetch_queue_depth: The batches that it loads ahead, where that is more than the spec's field of this name. It counts up to 1,024.
        """
        return _call("readers.nemo_asr", locals(), 1 + (read_sample_rate in (None, True)) + (read_text in (None, True)) + bool(read_idxs))
    @staticmethod
    def numpy(*, file_root: _Text | None = None, file_list: _Text | None = None, files: _Text | _Sequence[_Text] | None = None, name_column: _Text | None = None, file_filter: _Text | None = None, pair_by: _Literal["name", "position"] | None = None, roi_start: int | _ArrayLike | _Node | None = None, rel_roi_start: float | _ArrayLike | _Node | None = None, roi_end: int | _ArrayLike | _Node | None = None, rel_roi_end: float | _ArrayLike | _Node | None = None, roi_shape: int | _ArrayLike | _Node | None = None, rel_roi_shape: float | _ArrayLike | _Node | None = None, roi_axes: int | _ArrayLike | None = None, out_of_bounds_policy: _Literal["error", "pad", "trim_to_shape"] | None = None, fill_value: float | None = None, cache_header_information: object = None, register_buffers: object = None, random_shuffle: bool | int | None = None, shuffle_after_epoch: bool | int | None = None, seed: int | None = None, shard_id: int | None = None, num_shards: int | None = None, stick_to_shard: bool | int | None = None, pad_last_batch: bool | int | None = None, initial_fill: object = None, use_o_direct: bool | int | None = None, prefetch_queue_depth: int | None = None, bytes_per_sample_hint: object = None, dont_use_mmap: object = None, lazy_init: object = None, preserve: object = None, read_ahead: object = None, skip_cached_images: object = None, tensor_init_bytes: object = None, name: str | None = None, device: str | None = None) -> _Node:
        """Gives the array of each `.npy` file, which may be in Fortran order or big-endian. With `file_root` alone, it takes the files of that folder and of all folders below it. A region is placed as by `slice`. If it is fixed, or comes from random numbers and arithmetic, only its part of the file is read, with gaps of under 128 KiB, or 4 MiB in a remote file. If it depends on another reader's data, the whole file is read.

        file_root: The folder to list, or what other names are relative to.
        file_list: A text file with a name on each line, a CSV file or JSON Lines. Names are relative to it, or to `file_root`.
        files: The names themselves, or `list:HASH` for an uploaded list.
        name_column: The column of `file_list` that has the names: its header, or its number from 1.
        file_filter: A glob for the files of a folder, in either case. Default: "*.npy".
        pair_by: How its files meet the first reader's. By default folders pair by name, and lists in an order of your own by position.
        roi_start: The first position of a region to cut out, on each axis.
        rel_roi_start: The same, as a share of the array's extent.
        roi_end: The position after its last, on each axis.
        rel_roi_end: The same, as a share of the array's extent.
        roi_shape: Its extent, on each axis.
        rel_roi_shape: The same, as a share of the array's extent.
        roi_axes: The axes that the region is given for; by default all.
        out_of_bounds_policy: Where the region reaches outside the array, as in `slice`.
        fill_value: What the `pad` policy writes; by default 0.
        random_shuffle: Gives each epoch a fresh order. Default: false.
        shuffle_after_epoch: Shuffles as `random_shuffle` does, and deals new shards each epoch even with `stick_to_shard`. Default: false.
        seed: Takes the place of the pipeline's seed for the order, unless it is negative.
        shard_id: The default of a stream's `shard_id`. Default: 0.
        num_shards: The default of a stream's `num_shards`. Default: 1.
        stick_to_shard: Keeps a stream on its shard. Otherwise it moves on by one each epoch. Default: false.
        pad_last_batch: Makes `fill` the default of a stream's `last_batch`. Default: false.
        use_o_direct: Reads local files from storage each time, past the page cache. Default: false.
        prefetch_queue_depth: The batches that it loads ahead, where that is more than the spec's field of this name. It counts up to 1,024.
        """
        return _cast("_Node", _call("readers.numpy", locals(), 1))
    @staticmethod
    def parquet(*, paths: _Text | _Sequence[_Text], columns: _Text | _Sequence[_Text], on_null: _Literal["fail", "empty"] | None = None, random_shuffle: bool | int | None = None, shuffle_after_epoch: bool | int | None = None, seed: int | None = None, shard_id: int | None = None, num_shards: int | None = None, stick_to_shard: bool | int | None = None, pad_last_batch: bool | int | None = None, initial_fill: int | None = None, window_bytes: int | None = None, weights: float | _ArrayLike | None = None, epoch_size: int | None = None, use_o_direct: bool | int | None = None, prefetch_queue_depth: int | None = None, bytes_per_sample_hint: object = None, dont_use_mmap: object = None, lazy_init: object = None, preserve: object = None, read_ahead: object = None, skip_cached_images: object = None, tensor_init_bytes: object = None, name: str | None = None, device: str | None = None) -> _Any:
        """Reads the rows of Parquet files page by page, and gives one output for each of `columns`. Pages may be uncompressed or use Snappy, Zstandard, gzip, Brotli or LZ4. Encrypted files are refused.

        paths: The Parquet files. Globs and braces are expanded.
        columns: The columns to read. Dots reach into structs, also through lists: `image.bytes`, `objects.bbox`. A binary or string is uint8 [length]. A number or bool keeps its type and has shape []; a date, time or timestamp is its integer; a decimal is float64, or int64 if it has no decimal places. A tensor keeps its shape. Each level of list adds an axis, and a row whose nested lists differ in length fails. A list of binaries or strings is uint8 [n, longest], padded with zeros.
        on_null: With `fail`, a null fails its row. With `empty`, a null binary, string or list is empty, a null float is NaN, and any other null is 0. Default: "fail".
        random_shuffle: Gives each epoch a fresh order. Default: false.
        shuffle_after_epoch: Shuffles as `random_shuffle` does, and deals new shards each epoch even with `stick_to_shard`. Default: false.
        seed: Takes the place of the pipeline's seed for the order, unless it is negative.
        shard_id: The default of a stream's `shard_id`. Default: 0.
        num_shards: The default of a stream's `num_shards`. Default: 1.
        stick_to_shard: Keeps a stream on its shard. Otherwise it moves on by one each epoch. Default: false.
        pad_last_batch: Makes `fill` the default of a stream's `last_batch`. Default: false.
        initial_fill: The most samples that are shuffled together. Default: 1024.
        window_bytes: A window also ends once it has this many bytes, with 1,024 added for each sample. Default: 268435456.
        weights: One for each path, which then is a source of a shuffled mix.
        epoch_size: The samples in an epoch of a mix, whose sources then start over as they end.
        use_o_direct: Reads local files from storage each time, past the page cache. Default: false.
        prefetch_queue_depth: The batches that it loads ahead, where that is more than the spec's field of this name. It counts up to 1,024.
        """
        return _call("readers.parquet", locals(), None)
    @staticmethod
    def sequence(*, file_root: _Text, sequence_length: int, stride: int | None = None, step: int | None = None, image_type: _Literal["rgb", "bgr", "gray", "ycbcr"] | None = None, random_shuffle: bool | int | None = None, shuffle_after_epoch: bool | int | None = None, seed: int | None = None, shard_id: int | None = None, num_shards: int | None = None, stick_to_shard: bool | int | None = None, pad_last_batch: bool | int | None = None, initial_fill: object = None, use_o_direct: bool | int | None = None, prefetch_queue_depth: int | None = None, bytes_per_sample_hint: object = None, dont_use_mmap: object = None, lazy_init: object = None, preserve: object = None, read_ahead: object = None, skip_cached_images: object = None, tensor_init_bytes: object = None, name: str | None = None, device: str | None = None) -> _Node:
        """Gives sequences of images as uint8 FHWC. Each folder under `file_root` is a video, whose frames are its files in the order of their names. No sequence leaves its folder, and none is padded. The pixels are `decoders.image`'s.

        file_root: The folder of folders.
        sequence_length: The frames in a sequence.
        stride: From one frame of a sequence to the next. Default: 1.
        step: From one sequence to the next. Default: 1.
        image_type: The colour space. Default: "rgb".
        random_shuffle: Gives each epoch a fresh order. Default: false.
        shuffle_after_epoch: Shuffles as `random_shuffle` does, and deals new shards each epoch even with `stick_to_shard`. Default: false.
        seed: Takes the place of the pipeline's seed for the order, unless it is negative.
        shard_id: The default of a stream's `shard_id`. Default: 0.
        num_shards: The default of a stream's `num_shards`. Default: 1.
        stick_to_shard: Keeps a stream on its shard. Otherwise it moves on by one each epoch. Default: false.
        pad_last_batch: Makes `fill` the default of a stream's `last_batch`. Default: false.
        use_o_direct: Reads local files from storage each time, past the page cache. Default: false.
        prefetch_queue_depth: The batches that it loads ahead, where that is more than the spec's field of this name. It counts up to 1,024.
        """
        return _cast("_Node", _call("readers.sequence", locals(), 1))
    @staticmethod
    def tfrecord(*, path: _Text | _Sequence[_Text], features: _Mapping[str, _Any] | _Sequence[_Mapping[str, _Any]], index_path: object = None, random_shuffle: bool | int | None = None, shuffle_after_epoch: bool | int | None = None, seed: int | None = None, shard_id: int | None = None, num_shards: int | None = None, stick_to_shard: bool | int | None = None, pad_last_batch: bool | int | None = None, initial_fill: int | None = None, window_bytes: int | None = None, weights: float | _ArrayLike | None = None, epoch_size: int | None = None, use_o_direct: bool | int | None = None, prefetch_queue_depth: int | None = None, bytes_per_sample_hint: object = None, dont_use_mmap: object = None, lazy_init: object = None, preserve: object = None, read_ahead: object = None, skip_cached_images: object = None, tensor_init_bytes: object = None, name: str | None = None, device: str | None = None) -> _Any:
        """Reads TFRecord files of `tf.train.Example`, plain or compressed with GZIP or ZLIB, with no index file. Each of `features` gives one output, in their order. Both checksums of a record are checked: bad data fails that sample, and a bad length ends the file.

        path: The files. Globs and braces are expanded.
        features: A list of `{"name", "dtype", "shape", "default"}`. `dtype` is "string", "int64" or "float32". One extent of `shape` may be -1, and no shape means as many values as there are. A string gives its bytes as uint8 [length]; of several strings, the first is given. `default` stands in for a missing feature: a list, or one value that fills the shape. Without it, the sample fails. As in DALI, an object may map the names to the other fields instead; a tool that sorts keys then changes the order of the outputs.
        random_shuffle: Gives each epoch a fresh order. Default: false.
        shuffle_after_epoch: Shuffles as `random_shuffle` does, and deals new shards each epoch even with `stick_to_shard`. Default: false.
        seed: Takes the place of the pipeline's seed for the order, unless it is negative.
        shard_id: The default of a stream's `shard_id`. Default: 0.
        num_shards: The default of a stream's `num_shards`. Default: 1.
        stick_to_shard: Keeps a stream on its shard. Otherwise it moves on by one each epoch. Default: false.
        pad_last_batch: Makes `fill` the default of a stream's `last_batch`. Default: false.
        initial_fill: The most samples that are shuffled together. Default: 1024.
        window_bytes: A window also ends once it has this many bytes, with 1,024 added for each sample. Default: 268435456.
        weights: One for each path, which then is a source of a shuffled mix.
        epoch_size: The samples in an epoch of a mix, whose sources then start over as they end.
        use_o_direct: Reads local files from storage each time, past the page cache. Default: false.
        prefetch_queue_depth: The batches that it loads ahead, where that is more than the spec's field of this name. It counts up to 1,024.
        """
        return _call("readers.tfrecord", locals(), None)
    @staticmethod
    def video(*, file_root: _Text | None = None, file_list: _Text | None = None, filenames: _Text | _Sequence[_Text] | None = None, name_column: _Text | None = None, labels: int | _ArrayLike | None = None, label_column: _Text | None = None, classes: _Text | _Sequence[_Text] | None = None, classes_from: _Text | None = None, file_filters: _Text | _Sequence[_Text] | None = None, dir_filters: _Text | _Sequence[_Text] | None = None, label_matrix: _Text | None = None, sequence_length: int, stride: int | None = None, step: int | None = None, pad_sequences: bool | int | None = None, enable_frame_num: bool | int | None = None, enable_timestamps: bool | int | None = None, file_list_frame_num: bool | int | None = None, file_list_include_preceding_frame: bool | int | None = None, image_type: _Literal["rgb", "ycbcr"] | None = None, dtype: object | None = None, normalized: bool | int | None = None, channels: int | None = None, additional_decode_surfaces: object = None, skip_vfr_check: object = None, minibatch_size: object = None, temp_buffer_hint: object = None, random_shuffle: bool | int | None = None, shuffle_after_epoch: bool | int | None = None, seed: int | None = None, shard_id: int | None = None, num_shards: int | None = None, stick_to_shard: bool | int | None = None, pad_last_batch: bool | int | None = None, initial_fill: int | None = None, window_bytes: int | None = None, use_o_direct: bool | int | None = None, prefetch_queue_depth: int | None = None, bytes_per_sample_hint: object = None, dont_use_mmap: object = None, lazy_init: object = None, preserve: object = None, read_ahead: object = None, skip_cached_images: object = None, tensor_init_bytes: object = None, name: str | None = None, device: str | None = None) -> _Any:
        """Gives sequences of frames as FHWC. Then come the label as int32 [1], unless `filenames` has no `labels`; and if they are enabled, the first frame's number as int32 [1] and each frame's time as float32. With `file_root` alone, each folder in it is a class.

        file_root: The folder to list, or what other names are relative to.
        file_list: A text file with `name label [start [end]]` on each line, a CSV file or JSON Lines. Names are relative to it, or to `file_root`.
        filenames: The names themselves, or `list:HASH` for an uploaded list.
        name_column: The column of `file_list` that has the names: its header, or its number from 1.
        labels: One for each of `filenames`; by default their indexes.
        label_column: The column that has the labels. With an empty string, a label is its row's number, from 0.
        classes: The class names in the order of their labels, for class folders and labels in words.
        classes_from: The training folder or list, whose classes then take the place of `classes`.
        file_filters: Globs for the files of a class; by default for mp4, m4v, mov, mkv, webm, avi, ts, mts, m2ts, mpg, mpeg, 3gp, 3g2, flv, wmv, ogv, mxf, asf, vob, m2v, dv, ivf, y4m, gif, h264, 264, h265, 265, hevc.
        dir_filters: Globs for the class folders. `.` stands for the files of `file_root` itself.
        label_matrix: A `.npy` array. In place of a file's label comes the row with that number.
        sequence_length: The frames in a sequence.
        stride: From one frame of a sequence to the next. Default: 1.
        step: From one sequence to the next; if negative, `sequence_length` times `stride`. Default: -1.
        pad_sequences: Also gives the sequences that run past a video's end, with frames of zeros whose time is -1. Default: false.
        enable_frame_num: Adds the output with the first frame's number. Default: false.
        enable_timestamps: Adds the output with the seconds since the video's first frame. Default: false.
        file_list_frame_num: The ranges of `file_list` are frames, not seconds. In both, a negative number counts from the end. Default: false.
        file_list_include_preceding_frame: Rounds a range in seconds outward to frames, not inward. Default: false.
        image_type: With `ycbcr` the planes are not converted. Default: "rgb".
        dtype: The frames' element type. Default: "uint8".
        normalized: Divides by 255. It needs `dtype: float32`. Default: false.
        channels: Only 3. Default: 3.
        random_shuffle: Gives each epoch a fresh order. Default: false.
        shuffle_after_epoch: Shuffles as `random_shuffle` does, and deals new shards each epoch even with `stick_to_shard`. Default: false.
        seed: Takes the place of the pipeline's seed for the order, unless it is negative.
        shard_id: The default of a stream's `shard_id`. Default: 0.
        num_shards: The default of a stream's `num_shards`. Default: 1.
        stick_to_shard: Keeps a stream on its shard. Otherwise it moves on by one each epoch. Default: false.
        pad_last_batch: Makes `fill` the default of a stream's `last_batch`. Default: false.
        initial_fill: The most samples that are shuffled together. Default: 1024.
        window_bytes: A window also ends once it has this many bytes, with 1,024 added for each sample. Default: 1073741824.
        use_o_direct: Reads local files from storage each time, past the page cache. Default: false.
        prefetch_queue_depth: The batches that it loads ahead, where that is more than the spec's field of this name. It counts up to 1,024.
        """
        return _call("readers.video", locals(), None)
    @staticmethod
    def video_resize(*, file_root: _Text | None = None, file_list: _Text | None = None, filenames: _Text | _Sequence[_Text] | None = None, name_column: _Text | None = None, labels: int | _ArrayLike | None = None, label_column: _Text | None = None, classes: _Text | _Sequence[_Text] | None = None, classes_from: _Text | None = None, file_filters: _Text | _Sequence[_Text] | None = None, dir_filters: _Text | _Sequence[_Text] | None = None, label_matrix: _Text | None = None, sequence_length: int, stride: int | None = None, step: int | None = None, pad_sequences: bool | int | None = None, enable_frame_num: bool | int | None = None, enable_timestamps: bool | int | None = None, file_list_frame_num: bool | int | None = None, file_list_include_preceding_frame: bool | int | None = None, image_type: _Literal["rgb", "ycbcr"] | None = None, dtype: object | None = None, normalized: bool | int | None = None, channels: int | None = None, additional_decode_surfaces: object = None, skip_vfr_check: object = None, minibatch_size: object = None, temp_buffer_hint: object = None, random_shuffle: bool | int | None = None, shuffle_after_epoch: bool | int | None = None, seed: int | None = None, shard_id: int | None = None, num_shards: int | None = None, stick_to_shard: bool | int | None = None, pad_last_batch: bool | int | None = None, size: float | _ArrayLike | None = None, resize_x: float | None = None, resize_y: float | None = None, resize_z: float | None = None, resize_shorter: float | None = None, resize_longer: float | None = None, mode: _Literal["default", "stretch", "not_larger", "not_smaller"] | None = None, max_size: float | _ArrayLike | None = None, roi_start: float | _ArrayLike | None = None, roi_end: float | _ArrayLike | None = None, roi_relative: bool | int | None = None, subpixel_scale: bool | int | None = None, min_pixels: int | None = None, max_pixels: int | None = None, size_multiple: int | None = None, size_rule: _Literal["transformers", "sam", "janus", "idefics3", "pixtral", "dpt", "vilt", "yolos", "qwen2_vl", "qwen3_vl", "siglip2", "gemma4"] | None = None, size_rounding: _Literal["nearest", "up", "down"] | None = None, min_size: int | None = None, frame_multiple: int | None = None, interp_type: _Literal["nearest", "INTERP_NN", "nn", "linear", "INTERP_LINEAR", "cubic", "INTERP_CUBIC", "lanczos3", "INTERP_LANCZOS3", "triangular", "INTERP_TRIANGULAR", "gaussian", "INTERP_GAUSSIAN", "area", "INTERP_AREA", "box", "INTERP_BOX", "hamming", "INTERP_HAMMING"] | None = None, min_filter: _Literal["nearest", "INTERP_NN", "nn", "linear", "INTERP_LINEAR", "cubic", "INTERP_CUBIC", "lanczos3", "INTERP_LANCZOS3", "triangular", "INTERP_TRIANGULAR", "gaussian", "INTERP_GAUSSIAN", "area", "INTERP_AREA", "box", "INTERP_BOX", "hamming", "INTERP_HAMMING"] | None = None, mag_filter: _Literal["nearest", "INTERP_NN", "nn", "linear", "INTERP_LINEAR", "cubic", "INTERP_CUBIC", "lanczos3", "INTERP_LANCZOS3", "triangular", "INTERP_TRIANGULAR", "gaussian", "INTERP_GAUSSIAN", "area", "INTERP_AREA", "box", "INTERP_BOX", "hamming", "INTERP_HAMMING"] | None = None, antialias: bool | int | None = None, initial_fill: int | None = None, window_bytes: int | None = None, use_o_direct: bool | int | None = None, prefetch_queue_depth: int | None = None, bytes_per_sample_hint: object = None, dont_use_mmap: object = None, lazy_init: object = None, preserve: object = None, read_ahead: object = None, skip_cached_images: object = None, tensor_init_bytes: object = None, name: str | None = None, device: str | None = None) -> _Any:
        """`readers.video` and `resize` in one pass, so that no frame exists in RGB at its full size.

        file_root: The folder to list, or what other names are relative to.
        file_list: A text file with `name label [start [end]]` on each line, a CSV file or JSON Lines. Names are relative to it, or to `file_root`.
        filenames: The names themselves, or `list:HASH` for an uploaded list.
        name_column: The column of `file_list` that has the names: its header, or its number from 1.
        labels: One for each of `filenames`; by default their indexes.
        label_column: The column that has the labels. With an empty string, a label is its row's number, from 0.
        classes: The class names in the order of their labels, for class folders and labels in words.
        classes_from: The training folder or list, whose classes then take the place of `classes`.
        file_filters: Globs for the files of a class; by default for mp4, m4v, mov, mkv, webm, avi, ts, mts, m2ts, mpg, mpeg, 3gp, 3g2, flv, wmv, ogv, mxf, asf, vob, m2v, dv, ivf, y4m, gif, h264, 264, h265, 265, hevc.
        dir_filters: Globs for the class folders. `.` stands for the files of `file_root` itself.
        label_matrix: A `.npy` array. In place of a file's label comes the row with that number.
        sequence_length: The frames in a sequence.
        stride: From one frame of a sequence to the next. Default: 1.
        step: From one sequence to the next; if negative, `sequence_length` times `stride`. Default: -1.
        pad_sequences: Also gives the sequences that run past a video's end, with frames of zeros whose time is -1. Default: false.
        enable_frame_num: Adds the output with the first frame's number. Default: false.
        enable_timestamps: Adds the output with the seconds since the video's first frame. Default: false.
        file_list_frame_num: The ranges of `file_list` are frames, not seconds. In both, a negative number counts from the end. Default: false.
        file_list_include_preceding_frame: Rounds a range in seconds outward to frames, not inward. Default: false.
        image_type: With `ycbcr` the planes are not converted. Default: "rgb".
        dtype: The frames' element type. Default: "uint8".
        normalized: Divides by 255. It needs `dtype: float32`. Default: false.
        channels: Only 3. Default: 3.
        random_shuffle: Gives each epoch a fresh order. Default: false.
        shuffle_after_epoch: Shuffles as `random_shuffle` does, and deals new shards each epoch even with `stick_to_shard`. Default: false.
        seed: Takes the place of the pipeline's seed for the order, unless it is negative.
        shard_id: The default of a stream's `shard_id`. Default: 0.
        num_shards: The default of a stream's `num_shards`. Default: 1.
        stick_to_shard: Keeps a stream on its shard. Otherwise it moves on by one each epoch. Default: false.
        pad_last_batch: Makes `fill` the default of a stream's `last_batch`. Default: false.
        size: An extent for each spatial axis, or one for all. 0 leaves it to `mode`; a negative one flips.
        resize_x: The width, as in `size`.
        resize_y: The height, as in `size`.
        resize_z: A volume's depth, as in `size`.
        resize_shorter: The shortest side; proportions are kept.
        resize_longer: The longest side; proportions are kept.
        mode: `default` scales extents that are not given as it does the others, and `stretch` leaves them. `not_larger` fits inside the size and `not_smaller` covers it, both keeping proportions. Default: "default".
        max_size: A cap for each spatial axis, or one for all. 0 is no cap.
        roi_start: One corner of the input region, ordered as `size`.
        roi_end: The opposite corner; an axis flips where this is the lesser.
        roi_relative: The corners are fractions of the input, not pixels. Default: false.
        subpixel_scale: Keeps a fractional size's exact scale, by adjusting the region. Default: true.
        min_pixels: In place of a size: a smaller image grows to at least this many pixels.
        max_pixels: In place of a size: a larger image shrinks to at most this many pixels.
        size_multiple: In place of a size, or with `size_rule`: each side becomes a multiple of this, as in Qwen2-VL. Default: 1.
        size_rule: Works the size out [as a model's own processor does](images.md#sizes-that-models-choose).
        size_rounding: With a `size_rule` that takes a size: which multiple a side becomes. Default: "nearest".
        min_size: With a `size_rule` that takes a size: the least extent of a side. Default: 0.
        frame_multiple: With `size_rule` `qwen3_vl`: the frames in a patch. An image counts as that many. Default: 1.
        interp_type: The filter for both directions. Default: "linear".
        min_filter: The filter for an axis that shrinks. Default: "linear".
        mag_filter: The filter for an axis that does not shrink. Default: "linear".
        antialias: Widens the filter on an axis that shrinks. With `compat` `opencv` it is off unless given, and with `torch` it must be on. Default: true.
        initial_fill: The most samples that are shuffled together. Default: 1024.
        window_bytes: A window also ends once it has this many bytes, with 1,024 added for each sample. Default: 1073741824.
        use_o_direct: Reads local files from storage each time, past the page cache. Default: false.
        prefetch_queue_depth: The batches that it loads ahead, where that is more than the spec's field of this name. It counts up to 1,024.
        """
        return _call("readers.video_resize", locals(), None)
    @staticmethod
    def webdataset(*, paths: _Text | _Sequence[_Text], ext: _Text | _Sequence[_Text], case_sensitive_extensions: bool | int | None = None, missing_component_behavior: _Literal["empty", "", "skip", "error"] | None = None, dtypes: object | _Sequence[object] | None = None, index_paths: object = None, random_shuffle: bool | int | None = None, shuffle_after_epoch: bool | int | None = None, seed: int | None = None, shard_id: int | None = None, num_shards: int | None = None, stick_to_shard: bool | int | None = None, pad_last_batch: bool | int | None = None, initial_fill: int | None = None, window_bytes: int | None = None, weights: float | _ArrayLike | None = None, epoch_size: int | None = None, use_o_direct: bool | int | None = None, prefetch_queue_depth: int | None = None, bytes_per_sample_hint: object = None, dont_use_mmap: object = None, lazy_init: object = None, preserve: object = None, read_ahead: object = None, skip_cached_images: object = None, tensor_init_bytes: object = None, name: str | None = None, device: str | None = None) -> _Any:
        """Reads WebDataset shards: ustar, GNU or PAX tar archives, plain or gzipped, with no index file. The members whose names agree up to the first dot of the last component are a sample. Each item of `ext` gives one output, the member's bytes in one dimension. Directories, and names that begin with a dot or have none, are passed over. A plain archive may be unsorted and hold links. Sparse members are not supported.

        paths: The archives. Globs and braces are expanded.
        ext: For each output, the extensions that fill it, separated by ";", such as "jpg;png". An extension is all that follows the first dot. Where several members of a sample match, the first in the archive is taken.
        case_sensitive_extensions: If false, "jpg" also matches "JPG". Default: true.
        missing_component_behavior: Where a sample has no member for an output: give an empty tensor, leave the sample out, or fail it. Default: "error".
        dtypes: Each output's element type; uint8 if left out. A member that is no whole number of elements fails its sample.
        random_shuffle: Gives each epoch a fresh order. Default: false.
        shuffle_after_epoch: Shuffles as `random_shuffle` does, and deals new shards each epoch even with `stick_to_shard`. Default: false.
        seed: Takes the place of the pipeline's seed for the order, unless it is negative.
        shard_id: The default of a stream's `shard_id`. Default: 0.
        num_shards: The default of a stream's `num_shards`. Default: 1.
        stick_to_shard: Keeps a stream on its shard. Otherwise it moves on by one each epoch. Default: false.
        pad_last_batch: Makes `fill` the default of a stream's `last_batch`. Default: false.
        initial_fill: The most samples that are shuffled together. Default: 1024.
        window_bytes: A window also ends once it has this many bytes, with 1,024 added for each sample. Default: 268435456.
        weights: One for each path, which then is a source of a shuffled mix.
        epoch_size: The samples in an epoch of a mix, whose sources then start over as they end.
        use_o_direct: Reads local files from storage each time, past the page cache. Default: false.
        prefetch_queue_depth: The batches that it loads ahead, where that is more than the spec's field of this name. It counts up to 1,024.
        """
        return _call("readers.webdataset", locals(), None)

class reductions:
    @staticmethod
    @_takes_lists
    def max(_input0: _Input, /, *, axes: int | _ArrayLike | None = None, axis_names: _Text | None = None, keep_dims: bool | int | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
        """The greatest element along some axes. NaN is passed over. Where no number is left, floating types give an infinity.

        axes: The axes to reduce, with -1 as the last. Without this or `axis_names`, all of them.
        axis_names: The axes to reduce, by the layout's letters, such as `HW`.
        keep_dims: Whether reduced axes stay, with an extent of 1. Default: false.
        """
        return _cast("_Node", _call("reductions.max", locals(), 1))
    @staticmethod
    @_takes_lists
    def mean(_input0: _Input, /, *, axes: int | _ArrayLike | None = None, axis_names: _Text | None = None, keep_dims: bool | int | None = None, dtype: object | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
        """The mean along some axes. The result is float32, unless the input is float64. Floating sums are taken in float64, in the same order on both devices. Within 1e-5 of DALI, as a share of the terms' size.

        axes: The axes to reduce, with -1 as the last. Without this or `axis_names`, all of them.
        axis_names: The axes to reduce, by the layout's letters, such as `HW`.
        keep_dims: Whether reduced axes stay, with an extent of 1. Default: false.
        dtype: The output's element type. The result is converted as by `cast`, so it saturates where DALI's would overflow on the way.
        """
        return _cast("_Node", _call("reductions.mean", locals(), 1))
    @staticmethod
    @_takes_lists
    def mean_square(_input0: _Input, /, *, axes: int | _ArrayLike | None = None, axis_names: _Text | None = None, keep_dims: bool | int | None = None, dtype: object | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
        """The mean of the squares along some axes. The result is float32, unless the input is float64. Floating sums are taken in float64, in the same order on both devices. Within 1e-5 of DALI, as a share of the terms' size.

        axes: The axes to reduce, with -1 as the last. Without this or `axis_names`, all of them.
        axis_names: The axes to reduce, by the layout's letters, such as `HW`.
        keep_dims: Whether reduced axes stay, with an extent of 1. Default: false.
        dtype: The output's element type. The result is converted as by `cast`, so it saturates where DALI's would overflow on the way.
        """
        return _cast("_Node", _call("reductions.mean_square", locals(), 1))
    @staticmethod
    @_takes_lists
    def min(_input0: _Input, /, *, axes: int | _ArrayLike | None = None, axis_names: _Text | None = None, keep_dims: bool | int | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
        """The least element along some axes. NaN is passed over. Where no number is left, floating types give an infinity.

        axes: The axes to reduce, with -1 as the last. Without this or `axis_names`, all of them.
        axis_names: The axes to reduce, by the layout's letters, such as `HW`.
        keep_dims: Whether reduced axes stay, with an extent of 1. Default: false.
        """
        return _cast("_Node", _call("reductions.min", locals(), 1))
    @staticmethod
    @_takes_lists
    def rms(_input0: _Input, /, *, axes: int | _ArrayLike | None = None, axis_names: _Text | None = None, keep_dims: bool | int | None = None, dtype: object | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
        """The root mean square along some axes. The result is float32, unless the input is float64. Floating sums are taken in float64, in the same order on both devices. Within 1e-5 of DALI, as a share of the terms' size.

        axes: The axes to reduce, with -1 as the last. Without this or `axis_names`, all of them.
        axis_names: The axes to reduce, by the layout's letters, such as `HW`.
        keep_dims: Whether reduced axes stay, with an extent of 1. Default: false.
        dtype: The output's element type. The result is converted as by `cast`, so it saturates where DALI's would overflow on the way.
        """
        return _cast("_Node", _call("reductions.rms", locals(), 1))
    @staticmethod
    @_takes_lists
    def std_dev(_input0: _Input, _input1: _Input, /, *, axes: int | _ArrayLike | None = None, axis_names: _Text | None = None, keep_dims: bool | int | None = None, ddof: int | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
        """The standard deviation along some axes, around the mean that the second input gives. The result is float32, unless the input is float64. Floating sums are taken in float64, in the same order on both devices. Within 1e-5 of DALI, as a share of the terms' size.

        axes: The axes to reduce, with -1 as the last. Without this or `axis_names`, all of them.
        axis_names: The axes to reduce, by the layout's letters, such as `HW`.
        keep_dims: Whether reduced axes stay, with an extent of 1. Default: false.
        ddof: What to take from the count before dividing by it. Default: 0.
        """
        return _cast("_Node", _call("reductions.std_dev", locals(), 1))
    @staticmethod
    @_takes_lists
    def sum(_input0: _Input, /, *, axes: int | _ArrayLike | None = None, axis_names: _Text | None = None, keep_dims: bool | int | None = None, dtype: object | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
        """The sum along some axes. Integers give int64 or uint64, and wrap there. Floating sums are taken in float64, in the same order on both devices. Within 1e-5 of DALI, as a share of the terms' size.

        axes: The axes to reduce, with -1 as the last. Without this or `axis_names`, all of them.
        axis_names: The axes to reduce, by the layout's letters, such as `HW`.
        keep_dims: Whether reduced axes stay, with an extent of 1. Default: false.
        dtype: The output's element type. The result is converted as by `cast`, so it saturates where DALI's would overflow on the way.
        """
        return _cast("_Node", _call("reductions.sum", locals(), 1))
    @staticmethod
    @_takes_lists
    def variance(_input0: _Input, _input1: _Input, /, *, axes: int | _ArrayLike | None = None, axis_names: _Text | None = None, keep_dims: bool | int | None = None, ddof: int | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
        """The variance along some axes, around the mean that the second input gives. The result is float32, unless the input is float64. Floating sums are taken in float64, in the same order on both devices. Within 1e-5 of DALI, as a share of the terms' size.

        axes: The axes to reduce, with -1 as the last. Without this or `axis_names`, all of them.
        axis_names: The axes to reduce, by the layout's letters, such as `HW`.
        keep_dims: Whether reduced axes stay, with an extent of 1. Default: false.
        ddof: What to take from the count before dividing by it. Default: 0.
        """
        return _cast("_Node", _call("reductions.variance", locals(), 1))

class segmentation:
    @staticmethod
    @_takes_lists
    def draw_coco_mask(_input0: _Input, /, *, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
        """Draws COCO's segmentations as an int32 mask of shape [height, width, 1], as `readers.coco` does for `pixelwise_masks`. It takes a list of float64: the height, the width, and then pieces. A piece is a label, 0 for a polygon or 1 for run lengths, the count of its numbers, and those numbers. A piece's pixels equal DALI's. Where pieces overlap the highest label wins; in DALI either may.
        """
        return _cast("_Node", _call("segmentation.draw_coco_mask", locals(), 1))
    @staticmethod
    @_takes_lists
    def random_mask_pixel(_input0: _Input, /, *, foreground: int | _Node | None = None, threshold: float | _Node | None = None, value: int | _Node | None = None, seed: int | None = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
        """Draws the position of one element of a mask, as int64. Each is as likely, as in DALI.

        foreground: Unless 0, only the foreground counts, if the mask has any. Default: 0.
        threshold: The foreground is what lies above this. Default: 0.
        value: The foreground is what equals this, in place of `threshold`.
        seed: Takes the place of the pipeline's seed and the node's id, unless it is negative.
        """
        return _cast("_Node", _call("segmentation.random_mask_pixel", locals(), 1))
    @staticmethod
    @_takes_lists
    def random_object_bbox(_input0: _Input, /, *, foreground_prob: float | _Node | None = None, background: int | _Node | None = None, classes: int | _ArrayLike | _Node | None = None, class_weights: float | _ArrayLike | _Node | None = None, ignore_class: bool | int | None = None, threshold: int | _ArrayLike | _Node | None = None, k_largest: int | None = None, format: _Literal["anchor_shape", "start_end", "box"] | None = None, output_class: bool | int | None = None, seed: int | None = None, cache_objects: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Any:
        """Draws an object of a mask of labels, and gives its box as int32. An object is a group of equal labels that touch along the axes. Without one, the box is the whole mask. Boxes have DALI's distribution.

        foreground_prob: The chance of an object's box, and not that of the whole mask. Default: 1.
        background: The label that is no object's. Default: 0.
        classes: The labels that count; by default all but the background.
        class_weights: How likely each of `classes` is, which by default count from 1.
        ignore_class: Makes every object as likely, where otherwise a class is drawn first. Default: false.
        threshold: The least extent of a box, on each axis.
        k_largest: Only so many of the largest boxes count.
        format: Two outputs, or with `box` one, which has the start and then the end. Default: "anchor_shape".
        output_class: Adds a last output: the object's label, or the background's. Default: false.
        seed: Takes the place of the pipeline's seed and the node's id, unless it is negative.
        """
        return _call("segmentation.random_object_bbox", locals(), 1 + (format != "box") + bool(output_class))
    @staticmethod
    @_takes_lists
    def select_masks(_input0: _Input, _input1: _Input, _input2: _Input, /, *, reindex_masks: bool | int | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> tuple[_Node, _Node]:
        """Takes mask ids, and polygons and vertices as `readers.coco` gives them, and keeps the polygons and vertices of those masks, in that order. For masks of one polygon the result equals DALI's, which drops all but the last of several. An id without polygons, as a crowd's is, adds nothing and is no error.

        reindex_masks: Numbers the masks by their places in the first input. Default: false.
        """
        return _cast("tuple[_Node, _Node]", _call("segmentation.select_masks", locals(), 2))

class transforms:
    @staticmethod
    @_takes_lists
    def combine(_input0: _Input, _input1: _Input, /, *_more: _Input, reverse_order: bool | int | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
        """The matrix that applies its inputs in turn. The result is float32, of shape [n, n + 1] for n coordinates, x first. Under a layout that starts with F, an input or argument has a value for each frame. It is worked out in float64: within 1e-4 of DALI, plus as much of each number.

        reverse_order: Applies the transforms last to first, and so any input last. Default: false.
        """
        return _cast("_Node", _call("transforms.combine", locals(), 1))
    @staticmethod
    @_takes_lists
    def crop(_input0: _Input | None = None, /, *, from_start: float | _ArrayLike | _Node | None = None, from_end: float | _ArrayLike | _Node | None = None, to_start: float | _ArrayLike | _Node | None = None, to_end: float | _ArrayLike | _Node | None = None, absolute: bool | int | None = None, reverse_order: bool | int | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
        """The matrix that takes one box onto another. With a matrix as input, it is applied after that one. The result is float32, of shape [n, n + 1] for n coordinates, x first. Under a layout that starts with F, an input or argument has a value for each frame. It is worked out in float64: within 1e-4 of DALI, plus as much of each number.

        from_start: The corner that goes to `to_start`. Default: [0].
        from_end: The corner that goes to `to_end`. Default: [1].
        to_start: Where `from_start` goes. Default: [0].
        to_end: Where `from_end` goes. Default: [1].
        absolute: Swaps a start that lies past its end, so that nothing is mirrored. Default: false.
        reverse_order: Applies the transforms last to first, and so any input last. Default: false.
        """
        return _cast("_Node", _call("transforms.crop", locals(), 1))
    @staticmethod
    @_takes_lists
    def rotation(_input0: _Input | None = None, /, *, angle: float | _Node, axis: float | _ArrayLike | _Node | None = None, center: float | _ArrayLike | _Node | None = None, reverse_order: bool | int | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
        """The matrix of a rotation. With a matrix as input, it is applied after that one. The result is float32, of shape [n, n + 1] for n coordinates, x first. Under a layout that starts with F, an input or argument has a value for each frame. It is worked out in float64: within 1e-4 of DALI, plus as much of each number.

        angle: In degrees, from x toward y, or right-handed about `axis`.
        axis: The x, y and z of the axis, of any length but 0. It makes the transform 3D.
        center: The point that stays in place; the origin unless given. Default: [0].
        reverse_order: Applies the transforms last to first, and so any input last. Default: false.
        """
        return _cast("_Node", _call("transforms.rotation", locals(), 1))
    @staticmethod
    @_takes_lists
    def scale(_input0: _Input | None = None, /, *, scale: float | _ArrayLike | _Node, center: float | _ArrayLike | _Node | None = None, ndim: int | None = None, reverse_order: bool | int | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
        """The matrix of a scaling. With a matrix as input, it is applied after that one. The result is float32, of shape [n, n + 1] for n coordinates, x first. Under a layout that starts with F, an input or argument has a value for each frame. It is worked out in float64: within 1e-4 of DALI, plus as much of each number.

        scale: One factor, or one for each coordinate.
        center: The point that stays in place; the origin unless given. Default: [0].
        ndim: How many coordinates there are, where nothing else tells.
        reverse_order: Applies the transforms last to first, and so any input last. Default: false.
        """
        return _cast("_Node", _call("transforms.scale", locals(), 1))
    @staticmethod
    @_takes_lists
    def shear(_input0: _Input | None = None, /, *, shear: float | _ArrayLike | _Node | None = None, angles: float | _ArrayLike | _Node | None = None, center: float | _ArrayLike | _Node | None = None, reverse_order: bool | int | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
        """The matrix of a shear. With a matrix as input, it is applied after that one. The result is float32, of shape [n, n + 1] for n coordinates, x first. Under a layout that starts with F, an input or argument has a value for each frame. It is worked out in float64: within 1e-4 of DALI, plus as much of each number.

        shear: The factors off the diagonal, row by row: two for 2D, six for 3D.
        angles: In place of `shear`, the angles in degrees whose tangents it is.
        center: The point that stays in place; the origin unless given. Default: [0].
        reverse_order: Applies the transforms last to first, and so any input last. Default: false.
        """
        return _cast("_Node", _call("transforms.shear", locals(), 1))
    @staticmethod
    @_takes_lists
    def translation(_input0: _Input | None = None, /, *, offset: float | _ArrayLike | _Node, reverse_order: bool | int | None = None, seed: object = None, bytes_per_sample_hint: object = None, preserve: object = None, name: str | None = None, device: str | None = None) -> _Node:
        """The matrix of a shift. With a matrix as input, it is applied after that one. The result is float32, of shape [n, n + 1] for n coordinates, x first. Under a layout that starts with F, an input or argument has a value for each frame. It is worked out in float64: within 1e-4 of DALI, plus as much of each number.

        offset: The shift of each coordinate.
        reverse_order: Applies the transforms last to first, and so any input last. Default: false.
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
