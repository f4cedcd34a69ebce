"""AutoAugment (Cubuk et al., 2018): each sample gets one of a learned policy's sequences of augmentations."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .. import fn
from .._graph import Node, constant
from . import augmentations as a
from .core import Policy, check_keywords, draw_below, own_seed, select, signed_bin

# The published policies. That for ImageNet is EfficientNet's "v0", and the others are the paper's. A semicolon ends a
# sub-policy, and a step is an augmentation, its probability and its magnitude's bin.
_IMAGE_NET = """
    equalize 0.8, shear_y 0.8 4; color 0.4 9, equalize 0.6; color 0.4 1, rotate 0.6 8; solarize 0.8 3, equalize 0.4;
    solarize 0.4 2, solarize 0.6 2; color 0.2 0, equalize 0.8; equalize 0.4, solarize_add 0.8 3;
    shear_x 0.2 9, rotate 0.6 8; color 0.6 1, equalize 1.0; invert 0.4, rotate 0.6 0; equalize 1.0, shear_y 0.6 3;
    color 0.4 7, equalize 0.6; posterize 0.4 6, auto_contrast 0.4; solarize 0.6 8, color 0.6 9;
    solarize 0.2 4, rotate 0.8 9; rotate 1.0 7, translate_y 0.8 9; solarize 0.8 4; shear_y 0.8 0, color 0.6 4;
    color 1.0 0, rotate 0.6 2; equalize 0.8; equalize 1.0, auto_contrast 0.6; shear_y 0.4 7, solarize_add 0.6 7;
    posterize 0.8 2, solarize 0.6 10; solarize 0.6 8, equalize 0.6; color 0.8 6, rotate 0.4 5;
"""
_REDUCED_CIFAR10 = """
    invert 0.1, contrast 0.2 6; rotate 0.7 2, translate_x 0.3 9; sharpness 0.8 1, sharpness 0.9 3;
    shear_y 0.5 8, translate_y 0.7 9; auto_contrast 0.5, equalize 0.9; shear_y 0.2 7, posterize 0.3 7;
    color 0.4 3, brightness 0.6 7; sharpness 0.3 9, brightness 0.7 9; equalize 0.6, equalize 0.5;
    contrast 0.6 7, sharpness 0.6 5; color 0.7 7, translate_x 0.5 8; equalize 0.3, auto_contrast 0.4;
    translate_y 0.4 3, sharpness 0.2 6; brightness 0.9 6, color 0.2 8; solarize 0.5 2;
    equalize 0.2, auto_contrast 0.6; equalize 0.2, equalize 0.6; color 0.9 9, equalize 0.6;
    auto_contrast 0.8, solarize 0.2 8; brightness 0.1 3, color 0.7 0; solarize 0.4 5, auto_contrast 0.9;
    translate_y 0.9 9, translate_y 0.7 9; auto_contrast 0.9, solarize 0.8 3; equalize 0.8, invert 0.1;
    translate_y 0.7 9, auto_contrast 0.9;
"""
_SVHN = """
    shear_x 0.9 4, invert 0.2; shear_y 0.9 8, invert 0.7; equalize 0.6, solarize 0.6 6; invert 0.9, equalize 0.6;
    equalize 0.6, rotate 0.9 3; shear_x 0.9 4, auto_contrast 0.8; shear_y 0.9 8, invert 0.4;
    shear_y 0.9 5, solarize 0.2 6; invert 0.9, auto_contrast 0.8; equalize 0.6, rotate 0.9 3;
    shear_x 0.9 4, solarize 0.3 3; shear_y 0.8 8, invert 0.7; equalize 0.9, translate_y 0.6 6;
    invert 0.9, equalize 0.6; contrast 0.3 3, rotate 0.8 4; invert 0.8; shear_y 0.7 6, solarize 0.4 8;
    invert 0.6, rotate 0.8 4; shear_y 0.3 7, translate_x 0.9 3; shear_x 0.1 6, invert 0.6;
    solarize 0.7 2, translate_y 0.6 7; shear_y 0.8 4, invert 0.8; shear_x 0.7 9, translate_y 0.8 3;
    shear_y 0.8 5, auto_contrast 0.7; shear_x 0.7 2, invert 0.1;
"""
_REDUCED_IMAGE_NET = """
    posterize 0.4 8, rotate 0.6 9; solarize 0.6 5, auto_contrast 0.6; equalize 0.8, equalize 0.6;
    posterize 0.6 7, posterize 0.6 6; equalize 0.4, solarize 0.2 4; equalize 0.4, rotate 0.8 8;
    solarize 0.6 3, equalize 0.6; posterize 0.8 5, equalize 1.0; rotate 0.2 3, solarize 0.6 8;
    equalize 0.6, posterize 0.4 6; rotate 0.8 8, color 0.4 0; rotate 0.4 9, equalize 0.6; equalize 0.8;
    invert 0.6, equalize 1.0; color 0.6 4, contrast 1.0 8; rotate 0.8 8, color 1.0 2; color 0.8 8, solarize 0.8 7;
    sharpness 0.4 7, invert 0.6; shear_x 0.6 5, equalize 1.0; color 0.4 0, equalize 0.6;
    equalize 0.4, solarize 0.2 4; solarize 0.6 5, auto_contrast 0.6; invert 0.6, equalize 1.0;
    color 0.6 4, contrast 1.0 8; equalize 0.8, equalize 0.6;
"""


def _policy(name: str, table: str, *translation: Any) -> Policy:
    others = [a.shear_x, a.shear_y, a.rotate, a.solarize_add, a.invert, a.equalize, a.auto_contrast]
    known = {each.name: each for each in [*a.translations(*translation), *a.as_first_published(), *others]}
    steps = [[step.split() for step in sub_policy.split(",")] for sub_policy in table.split(";")[:-1]]
    parsed = [
        [(known[op], float(chance), int(*rest) if rest else None) for op, chance, *rest in each] for each in steps
    ]
    return Policy(name, 11, parsed)


def _getter(name: str, table: str) -> Callable[..., Policy]:
    def get(
        use_shape: bool = False, max_translate_abs: int | None = None, max_translate_rel: float | None = None
    ) -> Policy:
        return _policy(name, table, use_shape, max_translate_abs, max_translate_rel, (250, 1.0))

    return get


get_image_net_policy = _getter("ImageNetPolicy", _IMAGE_NET)
get_reduced_image_net_policy = _getter("ReducedImageNetPolicy", _REDUCED_IMAGE_NET)
get_reduced_cifar10_policy = _getter("ReducedCifar10Policy", _REDUCED_CIFAR10)
get_svhn_policy = _getter("SvhnPolicy", _SVHN)

_POLICIES = {
    "image_net": get_image_net_policy,
    "reduced_image_net": get_reduced_image_net_policy,
    "reduced_cifar10": get_reduced_cifar10_policy,
    "svhn": get_svhn_policy,
}


def _apply(policy: Policy, data: Node, seed: int | None, keywords: Any) -> Node:
    if not policy.sub_policies:
        raise ValueError(f"The policy {policy.name} has no sub-policy.")
    length = max(map(len, policy.sub_policies))
    row = draw_below(len(policy.sub_policies), own_seed(seed, 0))
    draws = fn.random.uniform(range=[0, 1], shape=[length], seed=own_seed(seed, 1))
    signs = draw_below(2, own_seed(seed, 2), [length])
    rows = [[*each, *[(a.identity, 0.0, None)] * (length - len(each))] for each in policy.sub_policies]
    # A step that is not drawn takes its stage's first.
    stages = [list(dict.fromkeys([a.identity, *(op for op, _, _ in steps)])) for steps in zip(*rows, strict=True)]
    chances = np.array([[chance for _, chance, _ in steps] for steps in rows], np.float32)
    places = [[ops.index(op) for ops, (op, _, _) in zip(stages, steps, strict=True)] for steps in rows]
    # Each node costs every sample a microsecond on the host, so all stages are drawn at once.
    choices = (draws < constant(chances)[row]) * constant(places)[row]
    for stage, ops in enumerate(stages):
        magnitude = signed_bin(constant([steps[stage][2] or 0 for steps in rows])[row], signs[stage])
        data = select(
            ops, choices[stage], data, magnitude_bin=magnitude, num_magnitude_bins=policy.num_magnitude_bins, **keywords
        )
    return data


def apply_auto_augment(policy: Policy, data: Node, seed: int | None = None, **kwargs: Any) -> Node:
    """With a policy of your own, each of whose augmentations gets the `kwargs` that it takes."""
    check_keywords([op for steps in policy.sub_policies for op, _, _ in steps], kwargs)
    return _apply(policy, data, seed, kwargs)


def auto_augment(
    data: Node,
    policy_name: str = "image_net",
    shape: Node | tuple[int, int] | None = None,
    fill_value: float | None = 128,
    interp_type: Any = None,
    max_translate_abs: int | None = None,
    max_translate_rel: float | None = None,
    seed: int | None = None,
) -> Node:
    """With the images' `shape`, translations are shares of it. A `fill_value` of None repeats the edge."""
    if policy_name not in _POLICIES:
        raise ValueError(f"`policy_name` is one of {', '.join(_POLICIES)}, not {policy_name!r}.")
    policy = _POLICIES[policy_name](shape is not None, max_translate_abs, max_translate_rel)
    return _apply(policy, data, seed, a.warp_keywords(shape, fill_value, interp_type))


def auto_augment_image_net(data: Node, *args: Any, **kwargs: Any) -> Node:
    """`auto_augment` with its usual policy."""
    return auto_augment(data, "image_net", *args, **kwargs)
