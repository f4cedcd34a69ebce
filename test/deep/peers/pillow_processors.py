"""Imported preprocessor_config.json files, against transformers' processors for Pillow images.

`--rounds 1 --fixtures test/fixtures/imports` rewrites what test/importers/ replays.
"""

import copy
import io
import json

import numpy as np
import transformers
from harness import Case, main, photos
from PIL import Image

ABSENT = object()


def one_of(rng, *choices):
    return choices[rng.integers(len(choices))]


def side(rng):
    return int(rng.integers(16, 300))


def exact(rng):
    return {"height": side(rng), "width": side(rng)}


def box(rng):
    return {"max_height": side(rng) + 20, "max_width": side(rng) + 20}


def edges(rng):
    shortest = side(rng)
    return {"shortest_edge": shortest, "longest_edge": shortest + side(rng)}


def shared_settings(rng):
    """Each is left to the class half of the time."""
    settings = {
        "resample": int(rng.integers(4)),
        "do_rescale": one_of(rng, True, True, True, False, None),
        "rescale_factor": one_of(rng, 1 / 255, 1 / 127.5),
        "do_normalize": one_of(rng, True, True, True, False, None),
        "image_mean": one_of(rng, rng.random(3).tolist(), rng.random()),
        "image_std": one_of(rng, rng.uniform(0.1, 1, 3).tolist(), 0.25),
    }
    return {name: value for name, value in settings.items() if rng.integers(2)}


def imported(rng, stem, own, shared=True):
    kind = getattr(transformers, f"{stem}ImageProcessorPil")
    spelling = one_of(
        rng,
        {"image_processor_type": f"{stem}ImageProcessor"},
        {"image_processor_type": f"{stem}ImageProcessorFast"},
        {"feature_extractor_type": f"{stem}FeatureExtractor"},
    )
    settings = spelling | (shared_settings(rng) if shared else {}) | own
    config = {name: value for name, value in settings.items() if value is not ABSENT}
    # Qwen2-VL's constructor writes into the size that it is given, which may be its class's.
    fresh = type(kind.__name__, (kind,), {"size": dict(kind.size)})
    processor = fresh.from_dict(copy.deepcopy(config))
    body = json.dumps(config) if rng.integers(3) else processor.to_json_string()

    files = photos(rng)
    results = processor([Image.open(io.BytesIO(file)) for file in files])
    if "image_grid_thw" in results:
        rows = results["image_grid_thw"].prod(axis=1).cumsum()[:-1]
        results["pixel_values"] = np.split(results["pixel_values"], rows)
    wanted = [list(results[name]) for name in ("pixel_values", "pixel_mask", "image_grid_thw") if name in results]
    return Case(body.encode(), {"images": files}, wanted, 1e-6)


def plain_settings(rng):
    size = one_of(rng, ABSENT, side(rng), [side(rng), side(rng)], exact(rng), {"shortest_edge": side(rng)}, edges(rng))
    crop = {"do_center_crop": True, "crop_size": one_of(rng, side(rng), exact(rng))}
    others = one_of(rng, {}, {}, crop, crop, {"do_center_crop": None}, {"do_pad": True}, {"do_resize": False})
    return {"size": size, **others}


def vit(rng):
    return imported(rng, "ViT", plain_settings(rng))


def clip(rng):
    return imported(rng, "CLIP", plain_settings(rng))


def clip_defaults(rng):
    """With every setting left to the class."""
    return imported(rng, "CLIP", {}, shared=False)


def siglip(rng):
    return imported(rng, "Siglip", plain_settings(rng))


def convnext(rng):
    size = one_of(rng, ABSENT, 384, side(rng), side(rng), {"shortest_edge": 224})
    return imported(rng, "ConvNext", {"size": size, "crop_pct": one_of(rng, ABSENT, 0.95, rng.uniform(0.6, 1.1))})


def detr(rng):
    sizes = one_of(rng, {"size": edges(rng)}, {"size": edges(rng)}, {"size": side(rng), "max_size": 333}, {})
    padding = one_of(rng, {}, {}, {"do_pad": False}, {"pad_and_return_pixel_mask": False})
    return imported(rng, "Detr", {"format": "coco_detection", **sizes, **padding})


def detr_in_a_box(rng):
    return imported(rng, "Detr", {"size": box(rng), "pad_size": one_of(rng, 320, {"height": 320, "width": 330})})


def qwen2_vl(rng):
    least = int(rng.integers(3000, 60000))
    most = least + int(rng.integers(60000))
    budget = one_of(
        rng,
        {},
        {"min_pixels": least, "max_pixels": most},
        {"size": {"shortest_edge": least, "longest_edge": most}},
        {"min_pixels": least, "max_pixels": most, "size": {"min_pixels": least, "max_pixels": most}},
    )
    patches = {"patch_size": one_of(rng, 14, 16, 5), "merge_size": one_of(rng, 1, 2, 3)}
    return imported(
        rng, "Qwen2VL", {**budget, **one_of(rng, {}, {**patches, "temporal_patch_size": one_of(rng, 1, 3)})}
    )


main(vit, clip, clip_defaults, siglip, convnext, detr, detr_in_a_box, qwen2_vl)
