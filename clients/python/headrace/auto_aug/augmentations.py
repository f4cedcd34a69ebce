"""The standard augmentations, for uint8 images or clips with a layout. They give DALI's results within one level."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import fn
from .._graph import Node
from .core import Augmentation, augmentation

_WHITE = np.uint8(255)
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)


def warp_x_param(magnitude: float) -> list[float]:
    return [magnitude, 0]


def warp_y_param(magnitude: float) -> list[float]:
    return [0, magnitude]


def shift_enhance_range(magnitude: float) -> float:
    """A factor of 1 changes nothing."""
    return 1 + magnitude


def sharpness_kernel(magnitude: float) -> NDArray[np.float32]:
    """Moves away from Pillow's SMOOTH, or towards it for a negative magnitude."""
    centre = np.pad([[1.0]], 1)
    return np.asarray(centre + magnitude * (centre - (1 + 4 * centre) / 13), np.float32)


def sharpness_kernel_shifted(magnitude: float) -> NDArray[np.float32]:
    return sharpness_kernel(magnitude - 1)


def poster_mask_uint8(magnitude: float) -> np.uint8:
    """Keeps so many bits, and at least one."""
    return np.uint8(256 - 2 ** (8 - min(max(round(magnitude), 1), 8)))


def solarize_add_shift(shift: float) -> np.uint8:
    if not 0 <= shift < 128:
        raise ValueError(f"solarize_add takes shifts from 0 to 127, not {shift}.")
    return np.uint8(shift)


def _shear(data: Node, shear: Node, fill_value: float | None = 128, interp_type: Any = None) -> Node:
    matrix = fn.transforms.shear(shear=shear)
    return fn.warp_affine(data, matrix=matrix, inverse_map=False, fill_value=fill_value, interp_type=interp_type)


def _translate(data: Node, offset: Node, fill_value: float | None = 128, interp_type: Any = None) -> Node:
    matrix = fn.transforms.translation(offset=offset)
    return fn.warp_affine(data, matrix=matrix, inverse_map=False, fill_value=fill_value, interp_type=interp_type)


shear_x = Augmentation(_shear, (0, 0.3), True, warp_x_param, name="shear_x")
shear_y = Augmentation(_shear, (0, 0.3), True, warp_y_param, name="shear_y")
translate_x_no_shape = Augmentation(_translate, (0, 250), True, warp_x_param, name="translate_x")
translate_y_no_shape = Augmentation(_translate, (0, 250), True, warp_y_param, name="translate_y")


@augmentation(mag_range=(0, 1), randomly_negate=True, mag_to_param=warp_x_param)
def translate_x(data: Node, share: Node, shape: Any, fill_value: float | None = 128, interp_type: Any = None) -> Node:
    return _translate(data, share * shape[1], fill_value, interp_type)


@augmentation(mag_range=(0, 1), randomly_negate=True, mag_to_param=warp_y_param)
def translate_y(data: Node, share: Node, shape: Any, fill_value: float | None = 128, interp_type: Any = None) -> Node:
    return _translate(data, share * shape[0], fill_value, interp_type)


@augmentation(mag_range=(0, 30), randomly_negate=True)
def rotate(
    data: Node, angle: Node, fill_value: float | None = 128, interp_type: Any = None, rotate_keep_size: bool = True
) -> Node:
    return fn.rotate(data, angle=angle, keep_size=rotate_keep_size, fill_value=fill_value, interp_type=interp_type)


@augmentation(mag_range=(0, 0.9), randomly_negate=True, mag_to_param=shift_enhance_range)
def brightness(data: Node, factor: Node) -> Node:
    return fn.brightness(data, brightness=factor)


@augmentation(mag_range=(0, 0.9), randomly_negate=True, mag_to_param=shift_enhance_range)
def contrast(data: Node, factor: Node) -> Node:
    """Around the image's mean grey, as in Pillow."""
    means = fn.reductions.mean(data, axis_names="HW", keep_dims=True)
    grey = fn.reductions.sum(means * _LUMA, axis_names="C", keep_dims=True)
    return fn.cast_like(data * factor + grey * (1 - factor), data)


@augmentation(mag_range=(0, 0.9), randomly_negate=True, mag_to_param=shift_enhance_range)
def color(data: Node, factor: Node) -> Node:
    return fn.saturation(data, saturation=factor)


@augmentation(mag_range=(0, 0.9), randomly_negate=True, mag_to_param=sharpness_kernel)
def sharpness(data: Node, kernel: Node) -> Node:
    return fn.experimental.filter(data, kernel)


@augmentation(mag_range=(0, 4), mag_to_param=poster_mask_uint8)
def posterize(data: Node, mask: Node) -> Node:
    return data & mask


@augmentation(mag_range=(256, 0))
def solarize(data: Node, threshold: Node) -> Node:
    return data ^ (data >= threshold) * _WHITE


@augmentation(mag_range=(0, 110), mag_to_param=solarize_add_shift)
def solarize_add(data: Node, shift: Node) -> Node:
    return data + (data < np.uint8(128)) * shift


@augmentation
def invert(data: Node, _: None) -> Node:
    return data ^ _WHITE


@augmentation
def equalize(data: Node, _: None) -> Node:
    return fn.experimental.equalize(data)


@augmentation
def auto_contrast(data: Node, _: None) -> Node:
    """Stretches each channel over all levels, unless it has only one."""
    low, high = (each(data, axis_names="HW", keep_dims=True) for each in (fn.reductions.min, fn.reductions.max))
    return fn.cast_like((data - low * (high > low)) * (255 / (high - low + (high == low) * _WHITE)), data)


@augmentation
def identity(data: Node, _: None) -> Node:
    return data


def translations(use_shape: bool, pixels: Any, share: Any, usual: tuple[int, float]) -> list[Augmentation]:
    """Along x and y, by up to `pixels`, or with `use_shape` by a `share`. Either may be a height and a width."""
    if (pixels if use_shape else share) is not None:
        raise ValueError("`max_translate_rel` goes with `shape`, and `max_translate_abs` without it.")
    given = share if use_shape else pixels
    height, width = np.broadcast_to(usual[use_shape] if given is None else given, 2)
    along_x, along_y = (translate_x, translate_y) if use_shape else (translate_x_no_shape, translate_y_no_shape)
    return [along_x.augmentation((0, width)), along_y.augmentation((0, height))]


def as_first_published() -> list[Augmentation]:
    """The colour changes with the ranges of AutoAugment's paper, where a higher magnitude is not always stronger."""
    return [
        *(each.augmentation((0.1, 1.9), False, None) for each in (brightness, contrast, color)),
        sharpness.augmentation((0.1, 1.9), False, sharpness_kernel_shifted),
        posterize,
        solarize.augmentation((0, 256)),
    ]


def warp_keywords(shape: Any, fill_value: float | None, interp_type: Any) -> dict[str, Any]:
    return {"fill_value": fill_value, "interp_type": interp_type} | ({} if shape is None else {"shape": shape})
