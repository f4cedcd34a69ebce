"""TrivialAugment (Müller and Hutter, 2021): one augmentation and one magnitude, both drawn evenly."""

from collections.abc import Sequence
from typing import Any

from .._graph import Node
from . import augmentations as a
from .core import Augmentation, check_keywords, draw_below, own_seed, select, signed_bin, without


def get_trivial_augment_wide_suite(
    use_shape: bool = False, max_translate_abs: int | None = None, max_translate_rel: float | None = None
) -> list[Augmentation]:
    return [
        *a.translations(use_shape, max_translate_abs, max_translate_rel, (32, 1.0)),
        *(each.augmentation((0, 0.99)) for each in (a.shear_x, a.shear_y)),
        a.rotate.augmentation((0, 135)),
        *(each.augmentation((0.01, 0.99)) for each in (a.brightness, a.contrast, a.color, a.sharpness)),
        a.posterize.augmentation((8, 2)),
        *(a.solarize, a.equalize, a.auto_contrast, a.identity),
    ]


def _apply(augmentations: Sequence[Augmentation], data: Node, bins: int, seed: int | None, keywords: Any) -> Node:
    choice = draw_below(len(augmentations), own_seed(seed, 0))
    magnitude = signed_bin(draw_below(bins, own_seed(seed, 1)), seed=own_seed(seed, 2))
    result: Node = select(augmentations, choice, data, magnitude_bin=magnitude, num_magnitude_bins=bins, **keywords)
    return result


def apply_trivial_augment(
    augmentations: Sequence[Augmentation],
    data: Node,
    num_magnitude_bins: int = 31,
    seed: int | None = None,
    **kwargs: Any,
) -> Node:
    """With augmentations of your own, each of which gets the `kwargs` that it takes."""
    check_keywords(augmentations, kwargs)
    return _apply(augmentations, data, num_magnitude_bins, seed, kwargs)


def trivial_augment_wide(
    data: Node,
    num_magnitude_bins: int = 31,
    shape: Node | tuple[int, int] | None = None,
    fill_value: float | None = 128,
    interp_type: Any = None,
    max_translate_abs: int | None = None,
    max_translate_rel: float | None = None,
    seed: int | None = None,
    excluded: Sequence[str] | None = None,
) -> Node:
    """With the images' `shape`, translations are shares of it. A `fill_value` of None repeats the edge."""
    chosen = without(get_trivial_augment_wide_suite(shape is not None, max_translate_abs, max_translate_rel), excluded)
    return _apply(chosen, data, num_magnitude_bins, seed, a.warp_keywords(shape, fill_value, interp_type))
