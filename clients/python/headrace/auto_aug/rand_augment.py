"""RandAugment (Cubuk et al., 2019): `n` augmentations in turn, each drawn evenly, at the magnitude `m`."""

from collections.abc import Sequence
from typing import Any

from .._graph import Node
from . import augmentations as a
from .core import Augmentation, check_keywords, draw_below, own_seed, select, signed_bin, without

_TRANSLATION = (100, 100 / 224)
_PLAIN = [a.equalize, a.auto_contrast, a.identity]


def get_rand_augment_suite(
    use_shape: bool = False, max_translate_abs: int | None = None, max_translate_rel: float | None = None
) -> list[Augmentation]:
    """Each grows stronger with its magnitude."""
    moves = a.translations(use_shape, max_translate_abs, max_translate_rel, _TRANSLATION)
    colours = [a.brightness, a.contrast, a.color, a.sharpness, a.posterize.augmentation((8, 4)), a.solarize]
    return [*moves, a.shear_x, a.shear_y, a.rotate, *colours, *_PLAIN]


def get_rand_augment_non_monotonic_suite(
    use_shape: bool = False, max_translate_abs: int | None = None, max_translate_rel: float | None = None
) -> list[Augmentation]:
    moves = a.translations(use_shape, max_translate_abs, max_translate_rel, _TRANSLATION)
    return [*moves, a.shear_x, a.shear_y, a.rotate, *a.as_first_published(), *_PLAIN]


def _apply(
    augmentations: Sequence[Augmentation], data: Node, n: int, m: int, bins: int, seed: int | None, keywords: Any
) -> Node:
    if n < 0 or m not in range(bins):
        raise ValueError(f"`n` must be at least 0, and `m` a whole number from 0 to {bins - 1}, not {n} and {m}.")
    choices = draw_below(len(augmentations), own_seed(seed, 0), [n])
    magnitudes = signed_bin(m, seed=own_seed(seed, 1), shape=[n])
    for at in range(n):
        data = select(
            augmentations, choices[at], data, magnitude_bin=magnitudes[at], num_magnitude_bins=bins, **keywords
        )
    return data


def apply_rand_augment(
    augmentations: Sequence[Augmentation],
    data: Node,
    n: int,
    m: int,
    num_magnitude_bins: int = 31,
    seed: int | None = None,
    **kwargs: Any,
) -> Node:
    """With augmentations of your own, each of which gets the `kwargs` that it takes."""
    check_keywords(augmentations, kwargs)
    return _apply(augmentations, data, n, m, num_magnitude_bins, seed, kwargs)


def rand_augment(
    data: Node,
    n: int,
    m: int,
    num_magnitude_bins: int = 31,
    shape: Node | tuple[int, int] | None = None,
    fill_value: float | None = 128,
    interp_type: Any = None,
    max_translate_abs: int | None = None,
    max_translate_rel: float | None = None,
    seed: int | None = None,
    monotonic_mag: bool = True,
    excluded: Sequence[str] | None = None,
) -> Node:
    """With the images' `shape`, translations are shares of it. A `fill_value` of None repeats the edge."""
    suite = get_rand_augment_suite if monotonic_mag else get_rand_augment_non_monotonic_suite
    chosen = without(suite(shape is not None, max_translate_abs, max_translate_rel), excluded)
    return _apply(chosen, data, n, m, num_magnitude_bins, seed, a.warp_keywords(shape, fill_value, interp_type))
