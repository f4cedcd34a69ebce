"""Slices, subscripts, warps and transforms of coordinates, against DALI."""

from operator import attrgetter

import numpy as np
from harness import Case, like_dali, main, spec_of
from nvidia.dali import fn, types

SAMPLES = 3


def pick(rng, *choices):
    return choices[rng.integers(len(choices))]


def some(rng, **args):
    return {name: value for name, value in args.items() if rng.integers(2)}


def either(rng, draw, dtype=np.float32):
    """A fixed argument, or one for each sample."""
    if rng.integers(2):
        return np.array(draw()).ravel().tolist() if np.ndim(draw()) else np.array(draw()).item()
    return [np.array(draw(), dtype) for _ in range(SAMPLES)]


def tensors(rng, rank, last=(), dtype=None, first=()):
    dtype = dtype or pick(rng, np.uint8, np.int16, np.float32)
    return [rng.uniform(0, 255, (*first, *rng.integers(6, 21, rank), *last)).astype(dtype) for _ in range(SAMPLES)]


def slice_axes(rng):
    return pick(rng, ({}, 2), ({"axis_names": "HW"}, 2), ({"axes": [-2]}, 1), ({"axes": [1, 0]}, 2))


def shares(rng, least, most, count):
    """In twentieths, so that many positions fall on a tie."""
    return rng.integers(least, most, count) / 20


def slice_by_arguments(rng):
    args, count = slice_axes(rng)
    policy = pick(rng, "error", "pad", "trim_to_shape")
    over = 0 if policy == "error" else 12
    starts = {
        "start": either(rng, lambda: rng.integers(-over, 2, count), np.int32),
        "rel_start": either(rng, lambda: shares(rng, -over, 4, count)),
    }
    ends = {
        "end": either(rng, lambda: rng.integers(3, 7 + over, count), np.int32),
        "rel_end": either(rng, lambda: shares(rng, 8, 21 + over, count)),
        "shape": either(rng, lambda: rng.integers(0, 5 + over, count), np.int32),
        "rel_shape": either(rng, lambda: shares(rng, 1, 16 + over, count)),
    }
    args |= dict(pick(rng, [pick(rng, *starts.items())], [pick(rng, *starts.items()), pick(rng, *ends.items())]))
    args |= some(rng, dtype=pick(rng, "FLOAT", "UINT8"), fill_values=rng.uniform(0, 255, pick(rng, 1, 3)).tolist())
    return like_dali("slice", [tensors(rng, 2, [3])], {**args, "out_of_bounds_policy": policy}, ["HWC"], tolerance=0)


def slice_by_inputs(rng):
    args, count = slice_axes(rng)
    args |= some(rng, normalized_anchor=False, normalized_shape=False)
    dtype = pick(rng, np.float32, np.float32, np.int32, np.int64)

    def numbers(least, name):
        scale = 1 if dtype is np.float32 and name not in args else 10
        return [(shares(rng, least, 24, count) * scale).astype(dtype) for _ in range(SAMPLES)]

    inputs = [tensors(rng, 2, [3]), numbers(-6, "normalized_anchor"), numbers(0, "normalized_shape")]
    args["out_of_bounds_policy"] = pick(rng, "pad", "trim_to_shape")
    return like_dali("slice", inputs, args, ["HWC"], tolerance=0)


def subscript_args(rng, rank, lows, highs, steps):
    args = {"num_subscripts": rank}
    for axis in range(rank):
        step = either(rng, lambda: pick(rng, *steps), np.int32)
        bounds = {"lo": either(rng, lambda: pick(rng, *lows), np.int64)}
        bounds["hi"] = either(rng, lambda: pick(rng, *highs), np.int64)
        index = {"at": either(rng, lambda: rng.integers(-3, 3), np.int32)}
        chosen = pick(rng, index, some(rng, **bounds, step=step), bounds | {"step": step})
        args |= {f"{name}_{axis}": value for name, value in chosen.items()}
    return args


def tensor_subscript(rng):
    """DALI errs on some bounds past the edge, and with a stride on large samples and empty ranges: here are none."""
    rank, starts, ends = int(rng.integers(1, 4)), (-30, 0, 1), (-2, -1, 4, 30)
    ranges = pick(
        rng, (starts, ends, (1, 2, 3)), (ends[:-1], starts[1:], (-3, -2, -1)), ((*starts, -1, 5), starts + ends, [1])
    )
    args = subscript_args(rng, int(rng.integers(1, rank + 1)), *ranges)
    return like_dali("tensor_subscript", [tensors(rng, rank)], args, tolerance=0)


def subscript_like_numpy(rng):
    rank = int(rng.integers(1, 5))
    args = subscript_args(rng, int(rng.integers(1, rank + 1)), range(-22, 22), range(-22, 22), (-7, -2, -1, 1, 2, 30))
    samples, wanted = tensors(rng, rank), []
    for at, sample in enumerate(samples):
        own = {name: int(value[at] if isinstance(value, list) else value) for name, value in args.items()}
        axes = range(own["num_subscripts"])
        ranges = [slice(*(own.get(f"{name}_{axis}") for name in ("lo", "hi", "step"))) for axis in axes]
        wanted.append(np.array(sample[tuple(own.get(f"at_{axis}", ranges[axis]) for axis in axes)]))
    return Case(*spec_of("tensor_subscript", [samples], args), [wanted], tolerance=0)


def subscript_dim_check(rng):
    return like_dali("subscript_dim_check", [tensors(rng, 2)], {"num_subscripts": pick(rng, 1, 2)}, tolerance=0)


def paste(rng):
    """DALI's runs only on a GPU, so NumPy follows its rule."""
    channels = pick(rng, 1, 3, 4)
    images, fill = tensors(rng, 2, [channels], np.uint8), rng.integers(0, 256, pick(rng, 1, channels))
    ratios, xs = ([np.array(least + shares(rng, 0, 21, None), np.float32) for _ in images] for least in (1, 0))
    y, least = rng.random(), pick(rng, 0, 24.5)
    args = {"ratio": ratios, "paste_x": xs, "paste_y": y, "min_canvas_size": least, "n_channels": channels}
    wanted = []
    for image, ratio, x in zip(images, ratios, xs, strict=True):
        size = np.array(image.shape[:2])
        canvas = np.maximum(ratio * np.float32(size), least).astype(int)
        top, left = (np.float32([y, x]) * np.float32(canvas - size)).astype(int)
        wanted.append(np.full((*canvas, channels), fill, np.uint8))
        wanted[-1][top : top + size[0], left : left + size[1]] = image
    return Case(*spec_of("paste", [images], {**args, "fill_value": fill.tolist()}, ["HWC"]), [wanted], tolerance=0)


def fused_chain(rng):
    """Slices and subscripts in one pass, with padding before and after a stride."""

    def window(axes):
        start, shape = rng.integers(-4, 3, len(axes)).tolist(), rng.integers(8, 24, len(axes)).tolist()
        return "slice", {"axes": axes, "start": start, "shape": shape, "out_of_bounds_policy": "pad"}

    strides = {f"step_{axis}": pick(rng, -3, -2, -1, 1, 2) for axis in range(2)}
    index = {f"at_{rng.integers(3)}": int(rng.integers(-2, 2))}
    steps = [("tensor_subscript", strides), pick(rng, window([0, 1]), ("flip", {}))]
    steps += [pick(rng, ("cast", {"dtype": "FLOAT"}), window([1])), ("tensor_subscript", index)]
    steps += [pick(rng, window([0]), ("tensor_subscript", {"step_0": -2}), ("tensor_subscript", {"at_1": 1}))]

    def chain(*inputs, **args):
        value = fn.slice(*inputs, **args)
        for op, given in steps:
            value = getattr(fn, op)(value, **({"dtype": types.FLOAT} if op == "cast" else given))
        return value

    boxes = [
        [rng.integers(*span, 2, np.int32) for _ in range(SAMPLES)] for span in (pick(rng, (-4, 2), (0, 1)), (5, 7))
    ]
    args = {"out_of_bounds_policy": "pad", "fill_values": pick(rng, [9.0], [7.0, 8.0, 9.0])}
    case = like_dali("slice", [tensors(rng, 2, [3]), *boxes], args, ["HWC"], function=chain, tolerance=0)
    nodes = case.spec["nodes"]
    for at, (op, given) in enumerate(steps):
        nodes.append({"id": f"step{at}", "op": op, "inputs": [nodes[-1]["id"]], "args": given})
    case.spec["outputs"][0]["from"] = nodes[-1]["id"]
    return case


def near_identity(rng, dimensions, frames=()):
    shape = (*frames, dimensions, dimensions + 1)
    return np.float32(np.eye(*shape[-2:]) + rng.uniform(-1, 1, shape) * [*[0.3] * dimensions, 5])


def warp_affine(rng):
    dimensions = pick(rng, 2, 2, 3)
    dtype, result = pick(rng, (np.uint8, "UINT8"), (np.uint8, "FLOAT"), (np.float32, "FLOAT"), (np.int16, "INT16"))
    inputs = [tensors(rng, dimensions, [pick(rng, 1, 3, 4, 5)], dtype)]
    size = either(rng, lambda: rng.uniform(4, 90 if dimensions == 2 else 20, dimensions))
    args = some(rng, size=size, fill_value=float(rng.integers(256)), inverse_map=False, interp_type="INTERP_NN")
    if rng.integers(3):
        args["matrix"] = either(rng, lambda: near_identity(rng, dimensions))
    else:
        inputs.append([near_identity(rng, dimensions) for _ in range(SAMPLES)])
    limits = {"outliers": 0.002 if "interp_type" in args else 0, "tolerance": 0.1 if result == "FLOAT" else 1}
    return like_dali("warp_affine", inputs, {**args, "dtype": result}, ["DHWC"[3 - dimensions :]], **limits)


def warp_affine_onto_pixels(rng):
    """Whole numbers, which are copied rather than blended, even where the matrix flattens the image."""
    matrices = [np.float32(rng.integers(-1, 2, (2, 3)) * [1, 3, 9]) for _ in range(SAMPLES)]
    for matrix in matrices:
        matrix[:, 2] += (1 - matrix[:, :2].sum(axis=1)) / 2
    args = {"matrix": matrices, **some(rng, size=[3, 4], fill_value=7.0)}
    return like_dali("warp_affine", [tensors(rng, 2, [3])], args, ["HWC"], tolerance=0)


def rotate_to_size(rng):
    args = {"angle": rng.uniform(-180, 180), "size": point(rng, 2, 4, 30)}
    return like_dali("rotate", [tensors(rng, 2, [3], np.uint8)], args, ["HWC"])


def by_frame(op, inputs, args, layouts, **limits):
    """Each argument that varies has a value for each frame."""
    varying = [value[0].ndim for value in args.values() if isinstance(value, list)]
    spec, fed = spec_of(op, inputs, args, layouts)
    marks = dict(zip(list(fed)[len(inputs) :], ("F" + "*" * (rank - 1) for rank in varying), strict=True))

    def marked(*values, **given):
        given |= {name: fn.per_frame(given[name]) for name in marks}
        return attrgetter(op)(fn)(*values, **given)

    wanted = like_dali(op, inputs, args, layouts, function=marked).wanted
    for node in spec["nodes"]:
        if node["id"] in marks:
            node["args"]["layout"] = marks[node["id"]]
    return Case(spec, fed, wanted, **limits)


def warp_affine_by_frame(rng):
    frames = [pick(rng, 1, 2, 4)]
    args = {"matrix": [near_identity(rng, 2, frames) for _ in range(SAMPLES)], **some(rng, inverse_map=False)}
    return by_frame("warp_affine", [tensors(rng, 2, [3], np.uint8, frames)], args, ["FHWC"])


def transform(rng, name, dimensions, args, inputs=None):
    count = rng.integers(2) if inputs is None else inputs
    matrices = [[near_identity(rng, dimensions) for _ in range(SAMPLES)] for _ in range(count)]
    args |= some(rng, reverse_order=True)
    case = like_dali(f"transforms.{name}", matrices, args, tolerance=1e-4, relative=1e-4)
    if not case.inputs:
        # An unused input tells the size of the batch.
        case.inputs["unused"] = [np.zeros(1)]
        case.spec["nodes"].insert(0, {"id": "unused", "op": "external_source"})
    return case


def point(rng, dimensions, low=-10, high=10):
    return either(rng, lambda: rng.uniform(low, high, dimensions))


def transforms_combine(rng):
    return transform(rng, "combine", int(rng.integers(1, 7)), {}, int(rng.integers(2, 5)))


def transforms_crop(rng):
    count, side = int(rng.integers(1, 7)), pick(rng, (2, 9), (-9, -2))
    args = some(rng, from_start=point(rng, count, -1, 1), to_start=point(rng, count), to_end=point(rng, count))
    return transform(rng, "crop", count, {**args, "from_end": point(rng, count, *side), **some(rng, absolute=True)})


def transforms_rotation(rng):
    args = some(rng, axis=point(rng, 3))
    count = 2 + len(args)
    args |= {"angle": point(rng, None, -400, 400), **some(rng, center=point(rng, count))}
    return transform(rng, "rotation", count, args)


def transforms_scale(rng):
    count = int(rng.integers(1, 7))
    args = pick(rng, {"scale": point(rng, count)}, {"scale": point(rng, 1), "ndim": count})
    return transform(rng, "scale", count, args | some(rng, center=point(rng, count)))


def transforms_shear(rng):
    count, shape = pick(rng, (2, 2), (3, (3, 2)))
    args = pick(rng, {"shear": point(rng, shape)}, {"angles": point(rng, shape, -80, 80)})
    return transform(rng, "shear", count, args | some(rng, center=point(rng, count)))


def transforms_translation(rng):
    count = int(rng.integers(1, 7))
    return transform(rng, "translation", count, {"offset": point(rng, count)})


def transforms_by_frame(rng):
    frames = pick(rng, 1, 3)
    name, argument, shape = pick(rng, ("rotation", "angle", ()), ("translation", "offset", (2,)))
    args = {argument: [np.float32(rng.uniform(-90, 90, (frames, *shape))) for _ in range(SAMPLES)]}
    inputs, layouts = pick(rng, ([], []), ([[near_identity(rng, 2, [frames]) for _ in range(SAMPLES)]], ["F**"]))
    return by_frame(f"transforms.{name}", inputs, args, layouts, tolerance=1e-4, relative=1e-4)


def coord_transform(rng):
    rows, columns = pick(rng, (2, 2), (3, 3), rng.integers(1, 7, 2).tolist())
    dtype, name = pick(rng, (np.uint8, "UINT8"), (np.float32, "FLOAT"), (np.int16, "INT16"), (np.int32, "INT32"))
    apart = {"M": point(rng, (rows, columns), -1, 1), **some(rng, T=point(rng, pick(rng, rows, None)))}
    uniform = some(rng, M=point(rng, None, -2, 2), T=point(rng, columns))
    args = pick(rng, apart, uniform, {"MT": point(rng, (rows, columns + 1), -1, 1)}) | some(rng, dtype=name)
    tolerance = 1e-3 if args.get("dtype", "FLOAT") == "FLOAT" else 1
    points = tensors(rng, pick(rng, 1, 2), [columns], dtype)
    return like_dali("coord_transform", [points], args, tolerance=tolerance)


def coord_transform_by_frame(rng):
    frames = [pick(rng, 1, 4)]
    args = {"MT": [near_identity(rng, 2, frames) for _ in range(SAMPLES)]}
    return by_frame("coord_transform", [tensors(rng, 1, [2], np.float32, frames)], args, ["F**"], tolerance=1e-3)


def bb_flip(rng):
    corners = [np.sort(rng.random((rng.integers(5), 2, 2), np.float32), axis=1) for _ in range(SAMPLES)]
    shape = pick(rng, (-1, 4), (-1,))
    flags = {name: either(rng, lambda: rng.integers(2), np.int32) for name in ("horizontal", "vertical")}
    args = some(rng, ltrb=True, **flags)
    return like_dali("bb_flip", [[boxes.reshape(shape) for boxes in corners]], args, tolerance=1e-6)


main(
    slice_by_arguments,
    slice_by_inputs,
    tensor_subscript,
    subscript_like_numpy,
    subscript_dim_check,
    paste,
    fused_chain,
    warp_affine,
    warp_affine_onto_pixels,
    warp_affine_by_frame,
    rotate_to_size,
    transforms_combine,
    transforms_crop,
    transforms_rotation,
    transforms_scale,
    transforms_shear,
    transforms_translation,
    transforms_by_frame,
    coord_transform,
    coord_transform_by_frame,
    bb_flip,
)
