"""Colour operators and filters, against DALI."""

import numpy as np
from harness import like_dali, main, of_largest, pick

TYPES = {"UINT8": np.uint8, "FLOAT": np.float32, "INT16": np.int16, "INT32": np.int32}
RANGES = {
    "hue": (-400, 400),
    "saturation": (0, 2),
    "value": (0, 2),
    "brightness": (0, 2),
    "brightness_shift": (-0.3, 0.3),
    "contrast": (0, 2),
    "contrast_center": (0, 200),
}


def images(rng, layout, dtype="UINT8", channels=3):
    most = {"H": 30, "W": 120}
    shapes = [[channels if axis == "C" else rng.integers(1, most.get(axis, 4)) for axis in layout] for _ in range(3)]
    top = {"UINT8": 256, "FLOAT": 1}.get(dtype, 30000)
    return [rng.uniform(0, top, shape).astype(TYPES[dtype]) for shape in shapes]


def color_space_conversion(rng):
    source, target = map(str, rng.choice(["RGB", "BGR", "GRAY", "YCbCr"], 2, replace=False))
    layout = pick(rng, ["HWC", "FHWC", "FDHWC"])
    batch = images(rng, layout, channels=1 if source == "GRAY" else 3)
    return like_dali("color_space_conversion", [batch], {"image_type": source, "output_type": target}, [layout])


def adjustment(op, *names, channels=(3,), more=({},)):
    def generator(rng):
        args = {**pick(rng, [{}, {"dtype": pick(rng, list(TYPES))}]), **pick(rng, more)}
        for name in names:
            values = [np.array(rng.uniform(*RANGES[name]), np.float32) for _ in range(3)]
            args |= pick(rng, [{}, {name: values}, {name: float(values[0])}])
        layout = pick(rng, ["HWC", "FHWC", "DHWC"])
        batch = images(rng, layout, pick(rng, ["UINT8", *TYPES]), pick(rng, channels))
        return of_largest(like_dali(op, [batch], args, [layout]))

    generator.__name__ = op
    return generator


def gaussian_blur(rng):
    layout = pick(rng, ["HWC", "HWC", "CHW", "HW", "FHWC", "DHWC", "FCHW"])
    count = pick(rng, [1, sum(axis not in "FC" for axis in layout)])
    sigma = {"sigma": [rng.uniform(0.1, 4, count).astype(np.float32) for _ in range(3)]}
    size = {"window_size": (2 * rng.integers(0, 12, count) + 1).tolist()}
    args = pick(rng, [sigma, size, sigma | size]) | pick(rng, [{}, {"dtype": "FLOAT"}])
    batch = images(rng, layout, pick(rng, ["UINT8", *TYPES]))
    return of_largest(like_dali("gaussian_blur", [batch], args, [layout]))


def erase(rng):
    layout = pick(rng, ["HWC", "CHW", "FHWC"])
    axes, count = pick(rng, [({}, len(layout) - 1), ({"axis_names": "WH"}, 2), ({"axes": [1]}, 1)])
    shares = pick(rng, [[], ["normalized"], ["normalized_anchor"], ["normalized_shape"]])
    count *= rng.integers(1, 4)

    def numbers(name, low):
        top = 1 if {"normalized", f"normalized_{name}"} & set(shares) else 30
        return [rng.uniform(low * top, top, count).astype(np.float32) for _ in range(3)]

    fills = [rng.uniform(0, 255, 3).astype(np.float32) for _ in range(3)]
    args = {"anchor": numbers("anchor", -0.3), "shape": numbers("shape", 0), "centered_anchor": bool(rng.integers(2))}
    args |= axes | dict.fromkeys(shares, True) | pick(rng, [{}, {"fill_value": 7.6}, {"fill_value": fills}])
    batch = images(rng, layout, pick(rng, list(TYPES)))
    return like_dali("erase", [batch], args, [layout], tolerance=0)


def noise_gaussian(rng):
    """The draws are not DALI's, so this checks all else: the mean, rounding and saturation."""
    args = {"mean": [np.array(rng.uniform(-90, 90), np.float32) for _ in range(3)], "stddev": 1e-9}
    return like_dali("noise.gaussian", [images(rng, "HWC", pick(rng, list(TYPES)))], args, ["HWC"], tolerance=1e-4)


main(
    color_space_conversion,
    adjustment("color_twist", "hue", "saturation", "brightness", "contrast", more=({}, {"image_type": "BGR"})),
    adjustment("hsv", "hue", "saturation", "value"),
    adjustment("hue", "hue"),
    adjustment("saturation", "saturation"),
    adjustment(
        "brightness_contrast", "brightness", "brightness_shift", "contrast", "contrast_center", channels=(1, 3, 4)
    ),
    adjustment("brightness", "brightness", "brightness_shift"),
    adjustment("contrast", "contrast", "contrast_center"),
    gaussian_blur,
    erase,
    noise_gaussian,
)
