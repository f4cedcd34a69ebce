"""Displacements, distortions, noise and arguments for each frame, against DALI. NumPy stands in for its GPU kernels."""

import numpy as np
from harness import ByFrame, Case, like_dali, main, of_largest, pick, same_inputs, spec_of


def images(rng, layout, dtype=np.uint8, channels=3, frames=None, most=70):
    def extent(axis):
        return channels if axis == "C" else rng.integers(2, most) if axis in "HW" else frames or rng.integers(1, 5)

    return [rng.uniform(0, 256, [extent(axis) for axis in layout]).astype(dtype) for _ in range(3)]


def scalars(rng, low, high, dtype=np.float32):
    return [np.array(rng.uniform(low, high), dtype) for _ in range(3)]


def by_frame(rng, batch, low, high, shape=(), dtype=np.float32):
    return ByFrame(rng.uniform(low, high, (pick(rng, [len(each)] * 3 + [1]), *shape)).astype(dtype) for each in batch)


def odd(arrays):
    return type(arrays)(each | 1 for each in arrays)


def displaced(op, rng, args):
    args |= {"interp_type": pick(rng, ["INTERP_NN", "INTERP_LINEAR"]), "fill_value": rng.uniform(0, 255)}
    args |= pick(rng, [{}, {"mask": scalars(rng, 0, 3, np.int32)}])
    batch = images(rng, "HWC", pick(rng, [np.uint8, np.float32]), pick(rng, [1, 3, 4]), most=300)
    return of_largest(like_dali(op, [batch], args, ["HWC"]))


def water(rng):
    ranges = {"ampl": 20, "freq": 0.3, "phase": 4}
    args = {f"{name}_{axis}": rng.uniform(-top, top) for name, top in ranges.items() for axis in "xy"}
    return displaced("water", rng, pick(rng, [args, args, {}]))


def sphere(rng):
    return displaced("sphere", rng, {})


def grid_mask(rng):
    args = {"tile": scalars(rng, 5, 50, np.int32), "ratio": scalars(rng, 0, 1), "angle": scalars(rng, -4, 4)}
    args |= {"shift_x": scalars(rng, -60, 60), "shift_y": rng.uniform(-60, 60)}
    batch = images(rng, "HWC", pick(rng, [np.uint8, np.int16, np.float32]), pick(rng, [1, 3]), most=200)
    return like_dali("grid_mask", [batch], pick(rng, [args, args, {"tile": 16}]), ["HWC"], tolerance=0, outliers=1e-3)


def remap(rng):
    batch = images(rng, "HWC", pick(rng, [np.uint8, np.int16, np.uint16, np.float32]), pick(rng, [1, 3]))
    sides = [rng.integers(1, 300, 2) for _ in batch]
    xs, ys = ([rng.uniform(-3, 73, each).astype(np.float32) for each in sides] for _ in "xy")
    args = {"interp": pick(rng, ["nearest", "linear"]), "pixel_origin": pick(rng, ["corner", "center"])}

    def sampled(image, *maps):
        padded = np.pad(image.astype(float), [(4, 80), (4, 80), (0, 0)])
        x, y = (each.astype(float) + 4 - 0.5 * (args["pixel_origin"] == "corner") for each in maps)
        if args["interp"] == "nearest":
            return padded[(y + 0.5).astype(int), (x + 0.5).astype(int)].astype(image.dtype)
        left, top, right, down = x.astype(int), y.astype(int), x[..., None] % 1, y[..., None] % 1
        upper, lower = (padded[row, left] * (1 - right) + padded[row, left + 1] * right for row in (top, top + 1))
        return (upper + (lower - upper) * down + 0.5 * (image.dtype.kind != "f")).astype(image.dtype)

    wanted = [sampled(*each) for each in zip(batch, xs, ys, strict=True)]
    return of_largest(Case(*spec_of("experimental.remap", [batch, xs, ys], args, ["HWC"]), [wanted], outliers=1e-4))


def jitter(rng):
    degree = int(rng.integers(1, 9))
    places = np.indices((9, 12), np.uint8).transpose(1, 2, 0)
    steps = rng.integers(degree, size=(1000, *places.shape)) - degree // 2
    wanted = list(np.clip(places + steps, 0, (8, 11)).astype(np.uint8))
    spec, fed = spec_of("jitter", same_inputs(places), {"nDegree": degree}, ["HWC"])
    return Case(spec, fed, [wanted], features=lambda out: [*out[0, 0], *out[4, 5], *out[8, 11], out[3:6, 4:8].sum()])


def shot(rng):
    factor, dtype = pick(rng, [20, 0.5, 3, -2, 0.01]), pick(rng, [np.uint8, np.int16, np.float32])
    means = np.array([0, 0.3, 2, 7, 9.9, 10.1, 12, 30, 300, 3000, -5])[:, None].repeat(200, 1)
    levels = (means * factor).clip(*((0, 255) if dtype == np.uint8 else (-30000, 30000))).astype(dtype)

    def features(out):
        return [*out[:, 0], *out.mean(1), *out.astype(float).var(1), *out.max(1)]

    return like_dali("noise.shot", same_inputs(levels), {"factor": factor}, features=features)


def salt_and_pepper(rng):
    layout, dtype = pick(rng, ["HWC", "CHW", ""]), pick(rng, [np.uint8, np.int16, np.float32])
    args = {"prob": rng.uniform(0, 1), "salt_vs_pepper": rng.uniform(0, 1), "per_channel": bool(rng.integers(2))}
    args |= pick(rng, [{}, {"salt_val": 200.7, "pepper_val": 3}])

    def features(out):
        alike = [(np.diff(out.astype(float), axis=axis) == 0).mean() for axis in range(3)]
        return [out[0, 0, 0], out[-1, -1, -1], out.astype(float).mean(), (out == 50).mean(), *alike]

    batch = same_inputs(np.full((3, 5, 4), 50, dtype))
    return like_dali("noise.salt_and_pepper", batch, args, [layout], features=features)


def jpeg_compression_distortion(rng):
    layout = pick(rng, ["HWC", "HWC", "FHWC"])
    batch = images(rng, layout, most=pick(rng, [7, 40, 600]))
    batch[0] = batch[0] // 128 * 255
    batch[1] = (batch[1].cumsum(-2) // 40).astype(np.uint8)
    args = pick(rng, [{}, {"quality": scalars(rng, -5, 110, np.int32)}, {"quality": int(rng.integers(1, 101))}])
    return like_dali("jpeg_compression_distortion", [batch], args, [layout], tolerance=0)


def mosaics(rng, layout):
    dtype = pick(rng, [np.uint8, np.uint16])
    sides = [[2 * rng.integers(2, 200) if axis in "HW" else 1 if axis == "C" else 3 for axis in layout] for _ in "abc"]
    return [rng.integers(0, pick(rng, [8, np.iinfo(dtype).max]), each, dtype, endpoint=True) for each in sides]


def debayer(rng):
    layout, algorithm = pick(rng, ["HW", "HWC", "FHW"]), pick(rng, ["bilinear_ocv", "edgeaware_ocv", "gray_ocv"])
    batch = mosaics(rng, layout)
    blue = by_frame(rng, batch, 0, 2, [2], np.int32) if layout == "FHW" else rng.integers(2, size=2).tolist()
    args = {"blue_position": blue, "algorithm": algorithm}
    return like_dali("experimental.debayer", [batch], args, [layout], tolerance=int(algorithm == "gray_ocv"))


def debayer_as_npp(rng):
    batch, blue = mosaics(rng, "HW"), rng.integers(2, size=2).tolist()

    def coloured(mosaic):
        padded, (height, width) = np.pad(mosaic.astype(int), 2, "reflect"), mosaic.shape

        def mean(*steps):
            return sum(padded[2 + y : 2 + y + height, 2 + x : 2 + x + width] for y, x in steps) // len(steps)

        own, sides, upright = mean((0, 0)), mean((0, -1), (0, 1)), mean((-1, 0), (1, 0))
        lean = abs(own - mean((0, -2), (0, 2))) - abs(own - mean((-2, 0), (2, 0)))
        green = np.select([lean < 0, lean > 0], [sides, upright], mean((0, -1), (0, 1), (-1, 0), (1, 0)))
        rows, columns = np.indices(mosaic.shape)
        site = 2 * ((rows + blue[0]) % 2) + (columns + blue[1]) % 2
        reds = [own, sides, upright, mean((-1, -1), (-1, 1), (1, -1), (1, 1))]
        planes = [site.choose(each) for each in (reds, [green, own, own, green], reds[::-1])]
        return np.stack(planes, -1).astype(mosaic.dtype)

    spec, fed = spec_of("experimental.debayer", [batch], {"blue_position": blue, "algorithm": "default_npp"})
    return Case(spec, fed, [[coloured(each) for each in batch]], tolerance=0)


def laplacian(rng):
    layout = pick(rng, ["HWC", "CHW", "W", "FHWC", "FHWC", "DHWC"])
    batch = images(rng, layout, pick(rng, [np.uint8, np.int16, np.float32]))
    count = pick(rng, [1, sum(axis not in "FC" for axis in layout)])

    def numbers(low, high, dtype=np.int32):
        if layout[0] == "F":
            return by_frame(rng, batch, low, high, [count], dtype)
        return [rng.uniform(low, high, count).astype(dtype) for _ in batch]

    args = pick(rng, [{}, {"window_size": odd(numbers(3, 12))}])
    args |= pick(rng, [{}, {"smoothing_size": odd(numbers(1, 12))}]) | pick(rng, [{}, {"dtype": "FLOAT"}])
    args |= pick(rng, [{"normalized_kernel": True}, {"scale": numbers(-1e-3, 1e-3, np.float32)}] + [{}] * (not args))
    return of_largest(like_dali("laplacian", [batch], args, [layout]), 1e-4)


def colours_by_frame(rng):
    ranges = {"hue": (-180, 180), "brightness_shift": (-0.3, 0.3), "contrast_center": (0, 200)}
    op, *names = pick(
        rng,
        [
            ["color_twist", "hue", "saturation", "brightness", "contrast"],
            ["hsv", "hue", "saturation", "value"],
            ["brightness_contrast", "brightness", "brightness_shift", "contrast", "contrast_center"],
        ],
    )
    batch = images(rng, "FHWC", pick(rng, [np.uint8, np.float32]))
    args = {name: by_frame(rng, batch, *ranges.get(name, (0, 2))) for name in names} | {names[1]: scalars(rng, 0, 0.9)}
    return of_largest(like_dali(op, [batch], args, ["FHWC"]))


def blur_by_frame(rng):
    layout = pick(rng, ["FHWC", "FCHW", "FDHWC"])
    batch = images(rng, layout)
    sigma = {"sigma": by_frame(rng, batch, 0.3, 3, pick(rng, [[], [len(layout) - 2]]))}
    size = {"window_size": odd(by_frame(rng, batch, 1, 14, dtype=np.int32))}
    return of_largest(like_dali("gaussian_blur", [batch], pick(rng, [sigma, size, sigma | size]), [layout]))


def filter_by_frame(rng):
    batch = images(rng, "FHWC", np.float32)
    filters = [rng.normal(size=(3, 4)).astype(np.float32) for _ in batch]
    args = {"anchor": by_frame(rng, batch, 0, 3, [2], np.int32)}
    return of_largest(like_dali("experimental.filter", [batch, filters], args, ["FHWC"]))


def paste_by_frame(rng):
    """DALI 1.53 fails on sequences on the CPU, so it gets their frames as samples."""
    clips = [images(rng, "FHWC", frames=3)[0] for _ in "ab"]
    names = ["in_anchors_rel", "out_anchors_rel", "shapes_rel"]
    args, size = {name: rng.uniform(0, 0.4, (3, 2, 2)).astype(np.float32) for name in names}, {"output_size": [60, 50]}
    frames = like_dali("multi_paste", map(list, clips), {name: list(args[name]) for name in names} | size, ["HWC"] * 2)
    args = {name: ByFrame([args[name]]) for name in names} | size
    spec, fed = spec_of("multi_paste", [[clip] for clip in clips], args, ["FHWC"] * 2)
    return Case(spec, fed, [[np.stack(frames.wanted[0])]], tolerance=0)


main(
    water,
    sphere,
    grid_mask,
    remap,
    jitter,
    shot,
    salt_and_pepper,
    jpeg_compression_distortion,
    debayer,
    debayer_as_npp,
    laplacian,
    colours_by_frame,
    blur_by_frame,
    filter_by_frame,
    paste_by_frame,
)
