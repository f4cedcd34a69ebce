"""The operators that are built on `resize`, against DALI."""

import numpy as np
from harness import Case, like_dali, main, spec_of

FILTERS = ["INTERP_LINEAR", "INTERP_CUBIC", "INTERP_LANCZOS3", "INTERP_TRIANGULAR"]


def samples(rng, layout, dtype=np.uint8):
    """Of middling values, since DALI's order of passes would show where one of them clips."""
    shapes = [[3 if axis in "CF" else rng.integers(12, 40) for axis in layout] for _ in range(3)]
    return [rng.integers(40, 216, shape).astype(dtype) for shape in shapes]


def resize_crop_mirror(rng):
    layout = str(rng.choice(["HWC", "HWC", "CHW", "FHWC", "DHWC"]))
    rank = 3 if "D" in layout else 2
    size = [{"size": rng.integers(10, 50, rank).tolist()}, {"resize_shorter": int(rng.integers(10, 50))}]
    args = {
        **size[rng.integers(2)],
        "crop": rng.integers(4, 14, rank).tolist(),
        "crop_pos_x": [np.array(rng.random(), np.float32) for _ in range(3)],
        "crop_pos_y": rng.random(),
        "interp_type": str(rng.choice(FILTERS)),
    }
    batch = samples(rng, layout, rng.choice([np.uint8, np.float32]))
    masks = [np.array(rng.integers(2**rank), np.int32) for _ in batch]
    if layout[0] in "DH":
        return like_dali("resize_crop_mirror", [batch], {**args, "mirror": masks}, [layout])
    # After a leading axis, DALI's bits flip the wrong axes.
    plain = like_dali("resize_crop_mirror", [batch], args, [layout]).wanted[0]
    axes = [[layout.index(axis) for bit, axis in enumerate("WH") if mask >> bit & 1] for mask in masks]
    wanted = [np.flip(*each) for each in zip(plain, axes, strict=True)]
    return Case(*spec_of("resize_crop_mirror", [batch], {**args, "mirror": masks}, [layout]), [wanted])


def random_resized_crop(rng):
    """The ranges leave one window, since the two draw different numbers."""
    layout = str(rng.choice(["HWC", "CHW", "FHWC"]))
    shape = [{"H": 24, "W": 36}.get(axis, 3) for axis in layout]
    args = {
        "size": rng.integers(4, 60, rng.integers(1, 3)).tolist(),
        "random_area": [1.0, 1.0],
        "random_aspect_ratio": [1.5, 1.5],
        "interp_type": str(rng.choice(FILTERS)),
        "dtype": str(rng.choice(["UINT8", "FLOAT"])),
    }
    return like_dali("random_resized_crop", [[rng.integers(40, 216, shape, np.uint8)]], args, [layout])


def crop_boxes(rng):
    """Each box is DALI's `resize` of that region."""
    layout = str(rng.choice(["HWC", "CHW"]))
    image = samples(rng, layout)[0]
    corners = np.hstack([rng.uniform(0, 0.4, (4, 2)), rng.uniform(0.6, 1, (4, 2))]).astype(np.float32)
    args = {"size": rng.integers(4, 30, 2).tolist(), "interp_type": str(rng.choice(FILTERS))}
    region = {"roi_start": list(corners[:, [1, 0]].copy()), "roi_end": list(corners[:, [3, 2]].copy())}
    crops = like_dali("resize", [[image] * 4], {**args, **region, "roi_relative": True}, [layout]).wanted[0]
    return Case(*spec_of("crop_boxes", [[image], [corners]], {**args, "relative": True}, [layout]), [[np.stack(crops)]])


main(resize_crop_mirror, random_resized_crop, crop_boxes)
