"""Boxes, masks and COCO's annotations, against DALI."""

import json

import numpy as np
from harness import data_folder, like_dali, main, read_by_dali, same_inputs


def boxes_of(rng, count, axes=2, by_corners=True):
    starts = rng.uniform(0, 0.6, (count, axes))
    return np.hstack([starts, rng.uniform(0.05, 0.39, (count, axes)) + starts * by_corners]).astype(np.float32)


def labelled(rng, **form):
    boxes = [boxes_of(rng, count, **form) for count in rng.integers(1, 9, 3)]
    return [boxes, [rng.integers(1, 80, len(each), np.int32) for each in boxes]]


def each_sample(values):
    return [np.array(value, np.float32) for value in values]


def box_encoder(rng):
    # A grid has ties.
    grid = [
        [x, y, x + side, y + side] for side in (0.125, 0.25) for x in np.arange(12) / 16 for y in np.arange(12) / 16
    ]
    args = {"anchors": np.vstack([grid, boxes_of(rng, 50)]).ravel().tolist(), "criteria": rng.uniform(0.2, 0.7)}
    if rng.integers(2):
        args |= {"offset": True, "scale": 300.0, "means": rng.normal(0, 0.1, 4).tolist(), "stds": [0.1, 0.1, 0.2, 0.2]}
    boxes, labels = labelled(rng)
    boxes[0], labels[0] = boxes[0][:0], labels[0][:0]
    return like_dali("box_encoder", [boxes, labels], args, outputs=2, tolerance=1e-5)


def bbox_paste(rng):
    ltrb = bool(rng.integers(2))
    args = {"ltrb": ltrb, "ratio": each_sample(rng.uniform(1, 4, 3)), "paste_x": rng.random(), "paste_y": rng.random()}
    return like_dali("bbox_paste", labelled(rng, by_corners=ltrb)[:1], args, tolerance=1e-6)


def coord_flip(rng):
    layout = "".join(rng.permutation(list("xyz"[: rng.integers(1, 4)])))
    args = {f"flip_{axis}": int(rng.integers(2)) for axis in layout} | {
        f"center_{axis}": rng.random() for axis in layout
    }
    points = [rng.random((5, len(layout)), np.float32)]
    return like_dali("coord_flip", [points], {"layout": layout, **args}, tolerance=1e-6)


def bbox_rotate(rng):
    by_corners, normalized, shape = bool(rng.integers(2)), bool(rng.integers(2)), rng.integers(50, 400, 2)
    boxes, labels = labelled(rng, by_corners=by_corners)
    args = {
        "angle": each_sample(rng.uniform(-180, 180, 3)),
        "input_shape": shape.tolist(),
        "bbox_layout": "xyXY" if by_corners else "xyWH",
        "bbox_normalized": normalized,
        "mode": str(rng.choice(["expand", "halfway", "fixed"])),
        "remove_threshold": rng.uniform(0.05, 0.9),
    } | [{}, {"keep_size": True}, {"size": [200.0, 150.0]}][rng.integers(3)]
    unit = np.float32(1 if normalized else np.tile(shape[::-1], 2))
    return like_dali(
        "bbox_rotate", [[each * unit for each in boxes], labels], args, outputs=2, tolerance=1e-5 * unit.max()
    )


def random_bbox_crop(rng):
    axes, by_corners = rng.choice([2, 2, 3]), bool(rng.integers(2))
    boxes = boxes_of(rng, rng.integers(1, 5), axes, by_corners)
    image = rng.integers(100, 200, axes)
    args = {
        "bbox_layout": "xyz"[:axes] + ("XYZ" if by_corners else "WHD")[:axes],
        "thresholds": [0.0, 0.05, 0.3],
        "threshold_type": str(rng.choice(["iou", "overlap"])),
        "all_boxes_above_threshold": bool(rng.integers(2)),
        "num_attempts": int(rng.choice([1, 10])),
        "output_bbox_indices": True,
    } | ({"bbox_prune_threshold": rng.random() / 2} if rng.integers(2) else {})
    is_fixed = rng.integers(3) == 0
    if is_fixed:
        args |= {
            "crop_shape": rng.integers(60, 100, axes).tolist(),
            "input_shape": image.tolist(),
            "allow_no_crop": False,
        }
    else:
        # With a single ratio that float32 rounds, DALI refuses some of its own windows.
        aspects = [[0.5, 2.0], [2.0, 2.0]][rng.integers(2) * (axes == 2)]
        args |= {"scaling": [0.3, 1.0], "aspect_ratio": aspects, "allow_no_crop": bool(rng.integers(2))}

    def features(anchor, shape, kept, labels, indices):
        start, sides = (each / (image if is_fixed else 1) for each in (anchor, shape))
        low = boxes[indices, :axes]
        low, high = (
            np.clip((each - start) / sides, 0, 1) for each in (low, boxes[indices, axes:] + low * (not by_corners))
        )
        assert np.allclose(kept, np.hstack([low, high - low * (not by_corners)]), atol=1e-5)
        assert np.array_equal(labels, indices + 5)
        return [*anchor, *shape, len(kept), (2**indices).sum()]

    inputs = same_inputs(boxes, np.arange(len(boxes), dtype=np.int32) + 5)
    return like_dali("random_bbox_crop", inputs, args, outputs=5, features=features)


def ssd_random_crop(rng):
    boxes = boxes_of(rng, rng.integers(1, 4))
    places = np.moveaxis(np.indices((20, 30), np.uint8), 0, -1).copy()

    def features(image, kept, labels):
        assert np.array_equal(image - image[0, 0], places[: len(image), : image.shape[1]])
        return [*image[0, 0], *image.shape, *np.round(kept.mean(0), 4), labels.sum()]

    inputs = same_inputs(places, boxes, 2 ** np.arange(len(boxes), dtype=np.int32))
    return like_dali(
        "ssd_random_crop", inputs, {"num_attempts": int(rng.choice([1, 20]))}, ["HWC"], 3, features=features
    )


def roi_random_crop(rng):
    args = {name: rng.integers(1, 7, 2).tolist() for name in ("crop_shape", "roi_start", "roi_shape")}
    return like_dali("roi_random_crop", same_inputs(np.zeros((12, 13), np.uint8)), args, features=list)


def random_crop_generator(rng):
    args = {"random_area": [rng.uniform(0.05, 0.5), 1.0]}
    inputs = same_inputs(rng.integers(200, 300, 3))
    return like_dali("random_crop_generator", inputs, args, outputs=2, features=lambda *both: np.hstack(both))


def mask_of(rng):
    shape = rng.integers(3, 8, rng.integers(2, 4))
    return rng.choice(4, shape, p=[0.4, 0.35, 0.2, 0.05]).astype(rng.choice(["uint8", "int32"]))


def random_mask_pixel(rng):
    mask = mask_of(rng)
    args = {"foreground": int(rng.integers(4) > 0)} | [{}, {"value": 2}, {"threshold": 1.5}][rng.integers(3)]
    return like_dali(
        "segmentation.random_mask_pixel", same_inputs(mask), args, features=lambda at: [*at, mask[tuple(at)]]
    )


def random_object_bbox(rng):
    mask = mask_of(rng)
    classes = [{}, {"ignore_class": True}, {"classes": [0, 2]}, {"class_weights": [1.0, 3.0]}, {"background": 1}]
    args = {"format": str(rng.choice(["anchor_shape", "start_end", "box"])), "foreground_prob": rng.uniform(0.6, 1)}
    args |= classes[rng.integers(5)] | [{}, {"threshold": [2] + [1] * (mask.ndim - 1)}][rng.integers(2)]
    args["output_class"] = "ignore_class" not in args
    outputs = 1 + (args["format"] != "box") + args["output_class"]
    op = "segmentation.random_object_bbox"
    return like_dali(op, same_inputs(mask), args, outputs=outputs, features=lambda *each: np.hstack(each))


def select_masks(rng):
    ends = np.cumsum(rng.integers(3, 6, 7))
    # DALI drops all but the last polygon of a mask.
    polygons = np.int32([rng.permutation(7), [0, *ends[:-1]], ends]).T.copy()
    inputs = [
        [rng.permutation(7)[: rng.integers(1, 8)].astype(np.int32)],
        [polygons],
        [rng.random((ends[-1], 2), np.float32)],
    ]
    return like_dali(
        "segmentation.select_masks", inputs, {"reindex_masks": bool(rng.integers(2))}, outputs=2, tolerance=0
    )


def readers_coco(rng):
    folder, images, annotations = data_folder(rng), [], []
    masks = str(rng.choice(["ltrb", "polygon_masks", "pixelwise_masks"]))
    for image in rng.permutation(50)[:3].tolist():
        (folder / f"{image}.jpg").write_bytes(rng.bytes(9))
        height, width = rng.integers(20, 60, 2).tolist()
        images.append({"id": image, "file_name": f"{image}.jpg", "height": height, "width": width})
        # In DALI either class may win where two overlap.
        categories = [3, 18, 7] if masks != "pixelwise_masks" else [rng.choice([3, 18, 7])]
        is_crowd = masks != "polygon_masks" and rng.integers(4) == 0
        for _ in range(1 if is_crowd else rng.integers(1, 5)):
            polygons = [
                np.round(rng.uniform(-3, 63, 2 * rng.integers(3, 9)), rng.choice([0, 2, 9])).tolist() for _ in range(2)
            ]
            runs = np.diff([0, *np.sort(rng.integers(0, height * width, 8)), height * width]).tolist()
            annotations.append(
                {
                    "image_id": image,
                    "category_id": int(rng.choice(categories)),
                    "bbox": np.round(rng.uniform(1, 20, 4), 2).tolist(),
                    "iscrowd": int(is_crowd),
                    "segmentation": {"size": [height, width], "counts": runs} if is_crowd else polygons,
                }
            )
    rng.shuffle(annotations)
    content = {"images": images, "annotations": annotations, "categories": [{"id": each} for each in (18, 3, 7)]}
    (folder / "all.json").write_text(json.dumps(content))
    args = {flag: bool(rng.integers(2)) for flag in ("ltrb", "ratio", "image_ids", "avoid_class_remapping")} | {
        masks: True
    }
    args |= {"ratio": False} if masks == "pixelwise_masks" else {"size_threshold": 3.0}
    return read_by_dali(
        "readers.coco", {"file_root": str(folder), "annotations_file": str(folder / "all.json"), **args}, 3
    )


def readers_numpy(rng):
    folder = data_folder(rng)
    np.save(folder / "a.npy", rng.random((9, 11, 4), np.float32))
    starts = [{}, {"roi_start": rng.integers(0, 3, 2).tolist()}, {"rel_roi_start": rng.uniform(0, 0.3, 2).tolist()}]
    ends = [{name: rng.integers(4, 12, 2).tolist()} for name in ("roi_end", "roi_shape")]
    ends += [{name: rng.uniform(0.6, 1, 2).tolist()} for name in ("rel_roi_end", "rel_roi_shape")]
    args = (
        starts[rng.integers(3)]
        | ends[rng.integers(4)]
        | {"roi_axes": rng.permutation(3)[:2].tolist(), "fill_value": 5.0}
    )
    policy = str(rng.choice(["pad", "trim_to_shape"]))
    return read_by_dali("readers.numpy", {"file_root": str(folder), "out_of_bounds_policy": policy, **args}, 1)


main(
    *(box_encoder, bbox_paste, coord_flip, bbox_rotate, random_bbox_crop, ssd_random_crop, roi_random_crop),
    *(random_crop_generator, random_mask_pixel, random_object_bbox, select_masks, readers_coco, readers_numpy),
)
