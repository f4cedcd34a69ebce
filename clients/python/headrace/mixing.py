"""Mixup, CutMix and mosaic. Each sample meets others of its batch, and draws its own weights."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from . import fn, math
from ._graph import Node

__all__ = ["cutmix", "mixup", "mosaic"]


def _partners(*values: Node) -> list[Node]:
    order = fn.batch_permutation(no_fixed_points=True)
    return [fn.permute_batch(each, indices=order) for each in values]


def _targets(labels: Node, others: Node, weight: Node, num_classes: int | None, smoothing: float) -> Node:
    if num_classes is None and smoothing:
        raise ValueError("`smoothing` needs `num_classes`.")
    if num_classes is not None:
        # `one_hot` gives no class for a label out of range, so this fails the sample, and its id says why.
        one = fn.slice(fn.ones(shape=[num_classes], dtype="float32"), start=labels, shape=[1], axes=[0])
        weight = weight * Node(replace(one.operation, stem="label_from_0_and_below_num_classes"))
        off = smoothing / num_classes
        labels, others = (
            fn.one_hot(each, num_classes=num_classes, on_value=1 - smoothing + off, off_value=off)
            for each in (labels, others)
        )
    return labels * weight + others * (1 - weight)


def mixup(
    images: Node, labels: Node, *, num_classes: int | None, alpha: float = 0.2, smoothing: float = 0
) -> tuple[Node, Node]:
    """Blends each sample with another of the same shape, by weights from Beta(alpha, alpha). Its own is the larger.

    Labels become float32 [num_classes]. With `num_classes=None` they are such weights already.
    """
    other_images, other_labels = _partners(images, labels)
    drawn = fn.random.beta(alpha=alpha, beta=alpha)
    # Weights are mostly near 0 or 1. With the smaller one, a sample would often be lost and its partner come twice.
    weight = math.max(drawn, 1 - drawn)
    blended = fn.cast_like(images * weight + other_images * (1 - weight), images)
    return blended, _targets(labels, other_labels, weight, num_classes, smoothing)


def cutmix(
    images: Node, labels: Node, *, num_classes: int | None, alpha: float = 1, smoothing: float = 0
) -> tuple[Node, Node]:
    """Covers a box of each HWC image with the same box of another. Labels are as in `mixup`, weighted by area."""
    other_images, other_labels = _partners(images, labels)
    size = fn.shapes(images, dtype="int32")[:2]
    centre = fn.random.uniform(range=[0, 1], shape=[2])
    reach = math.sqrt(fn.random.beta(alpha=alpha, beta=alpha)) / 2
    start, end = (
        fn.cast(math.clamp(edge, 0.0, 1.0) * size, dtype="int32") for edge in (centre - reach, centre + reach)
    )
    sides, anchors = end - start, fn.stack(np.zeros(2, np.int32), start)
    mixed = fn.multi_paste(images, other_images, in_anchors=anchors, out_anchors=anchors, shapes=fn.stack(size, sides))
    shares = sides / size
    return mixed, _targets(labels, other_labels, 1 - shares[0] * shares[1], num_classes, smoothing)


def mosaic(
    images: Node,
    boxes: Node,
    labels: Node,
    *,
    size: Sequence[int],
    centre: tuple[float, float] = (0.25, 0.75),
    min_visible: float = 0.25,
) -> tuple[Node, Node, Node]:
    """Resizes the images to `size`, a height and a width, and makes each of crops of itself and of three others.

    The crops meet at a point that is drawn from `centre`, as shares of the sides. Boxes are left, top, right and bottom
    from 0 to 1, and one is kept if `min_visible` of its area is.
    """
    own = [fn.resize(images, size=size), boxes, labels]
    # As in boxes, x comes first.
    whole = np.array(size[::-1], np.int32)
    cut = fn.cast(math.clamp(fn.random.uniform(range=centre, shape=[2]) * whole, 1, whole - 1), dtype="int32")
    parts = []
    for corner in np.array([[0, 0], [1, 0], [0, 1], [1, 1]], np.int32):
        image, *objects = _partners(*own) if corner.any() else own
        place, sides = cut * corner, cut + (whole - 2 * cut) * corner
        anchor, _, kept, classes = fn.random_bbox_crop(
            *objects, crop_shape=sides, input_shape=whole, bbox_prune_threshold=min_visible, total_num_attempts=10
        )
        moved = (kept * fn.cat(sides, sides) + fn.cat(place, place)) / np.tile(whole, 2)
        parts.append((image, anchor, place, sides, moved, classes))
    sources, *geometry, all_boxes, all_labels = zip(*parts, strict=True)
    anchors, places, shapes = (fn.stack(*each)[:, ::-1] for each in geometry)
    canvas = fn.multi_paste(*sources, in_anchors=anchors, out_anchors=places, shapes=shapes)
    return canvas, fn.cat(*all_boxes), fn.cat(*all_labels)
