"""Cropping, flipping and the other rearrangements, against DALI."""

import numpy as np
from harness import like_dali, main


def images(rng, least=8):
    return [rng.integers(0, 256, (*rng.integers(least, 40, 2), 3), np.uint8) for _ in range(3)]


def crop(rng):
    positions = [np.array(rng.random(), np.float32) for _ in range(3)]
    args = {"crop": rng.integers(1, 9, 2).tolist(), "crop_pos_x": positions, "crop_pos_y": rng.random()}
    return like_dali("crop", [images(rng)], args, ["HWC"], tolerance=0)


def crop_mirror_normalize(rng):
    args = {
        "crop": rng.integers(1, 9, 2).tolist(),
        "mirror": int(rng.integers(2)),
        "mean": rng.uniform(0, 255, 3).tolist(),
        "std": rng.uniform(20, 90, 3).tolist(),
        "output_layout": str(rng.choice(["CHW", "HWC"])),
    }
    return like_dali("crop_mirror_normalize", [images(rng)], args, ["HWC"], tolerance=1e-5)


def flip(rng):
    args = {"horizontal": int(rng.integers(2)), "vertical": int(rng.integers(2))}
    return like_dali("flip", [images(rng)], args, ["HWC"], tolerance=0)


def transpose(rng):
    return like_dali("transpose", [images(rng)], {"perm": rng.permutation(3).tolist()}, ["HWC"], tolerance=0)


def pad(rng):
    args = {"axes": [0, 1], "align": rng.integers(1, 9, 2).tolist(), "fill_value": float(rng.integers(256))}
    return like_dali("pad", [images(rng)], args, ["HWC"], tolerance=0)


def cast(rng):
    args = {"dtype": str(rng.choice(["UINT8", "INT8", "INT16", "INT32", "FLOAT64"]))}
    return like_dali("cast", [[rng.normal(0, 200, 50).astype(np.float32)]], args, tolerance=0)


def lookup_table(rng):
    args = {"keys": rng.choice(256, 30, replace=False).tolist(), "values": rng.random(30).tolist()}
    return like_dali("lookup_table", [images(rng)], args, tolerance=0)


def reshape(rng):
    return like_dali("reshape", [images(rng)], {"shape": [[-1], [-1, 3], [3, -1]][rng.integers(3)]}, tolerance=0)


def resize(rng):
    filters = ["INTERP_LINEAR", "INTERP_CUBIC", "INTERP_LANCZOS3", "INTERP_TRIANGULAR"]
    size = [{"size": rng.integers(4, 60, 2).tolist()}, {"resize_shorter": int(rng.integers(4, 60))}][rng.integers(2)]
    return like_dali("resize", [images(rng)], {**size, "interp_type": str(rng.choice(filters))}, ["HWC"])


def rotate(rng):
    args = {"angle": rng.uniform(-180, 180), "keep_size": bool(rng.integers(2)), "fill_value": 0.0}
    return like_dali("rotate", [images(rng)], args, ["HWC"])


main(crop, crop_mirror_normalize, flip, transpose, pad, cast, lookup_table, reshape, resize, rotate)
