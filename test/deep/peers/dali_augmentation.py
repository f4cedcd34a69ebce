"""Conditionals, automatic augmentation, mixing and silence, against DALI."""

import functools
import sys
from pathlib import Path

import numpy as np
from harness import Case, like_dali, main, same_inputs
from nvidia.dali import fn, pipeline_def
from nvidia.dali.auto_aug import augmentations, auto_augment, core, rand_augment, trivial_augment

sys.path.insert(0, str(Path(__file__).parents[3] / "clients/python"))
import headrace.auto_aug


def pictures(rng, shape=(0, 0, 3), count=3):
    """Of few and uneven levels. An extent of 0 is drawn for each."""
    shapes = [[extent or rng.integers(5, 40) for extent in shape] for _ in range(count)]
    return [(rng.random(each) ** rng.uniform(0.3, 3) * rng.integers(2, 256)).astype(np.uint8) for each in shapes]


def any_layout(rng):
    layout = str(rng.choice(["HW", "HWC", "CHW", "FHW", "FHWC", "FCHW"]))
    return layout, pictures(rng, [{"F": 2, "C": 3}.get(letter, 0) for letter in layout])


def equalize(rng):
    layout, images = any_layout(rng)
    return like_dali("experimental.equalize", [images], layouts=[layout], tolerance=0)


def filter_(rng):
    layout, images = any_layout(rng)
    size = rng.integers(1, 6, 2)
    kernels = [rng.normal(1 / size.prod(), 0.2, size).astype(np.float32) for _ in images]
    args = {
        "border": str(rng.choice(["reflect_101", "reflect_1001", "clamp", "constant"])),
        "mode": str(rng.choice(["same", "same", "valid"])),
        "anchor": rng.integers(-1, size).tolist(),
        "dtype": str(rng.choice(["UINT8", "FLOAT"])),
    }
    fill = [[np.array(77, np.uint8)] * 3] if args["border"] == "constant" else []
    tolerance = 1 if args["dtype"] == "UINT8" else 0.003
    return like_dali("experimental.filter", [images, kernels, *fill], args, [layout], tolerance=tolerance)


def cast_like(rng):
    others = [np.zeros(2, rng.choice(["uint8", "int16", "float64"]))]
    return like_dali("cast_like", [[rng.normal(0, 200, 50).astype(np.float32)], others], tolerance=0)


def permute_batch(rng):
    indices = rng.integers(0, 3, 3)
    given = [np.array(each, np.int32) for each in indices] if rng.integers(2) else indices.tolist()
    return like_dali("permute_batch", [pictures(rng)], {"indices": given}, tolerance=0)


def multi_paste(rng):
    count, from_batch = rng.integers(1, 4), rng.integers(2)
    args = {"output_size": [85, 90], "dtype": str(rng.choice(["UINT8", "UINT8", "FLOAT"]))}
    for name in ("in_anchors", "out_anchors", "shapes"):
        shares = rng.uniform(0.1, 0.4, (3, count, 2)).astype(np.float32)
        args |= [{}, {name: list((shares * 30).astype(np.int32))}, {f"{name}_rel": list(shares)}][rng.integers(3)]
    if from_batch:
        args["in_ids"] = list(rng.integers(0, 3, (3, count), np.int32))
    inputs = [pictures(rng, (*rng.integers(30, 50, 2), 3)) for _ in range(1 if from_batch else count)]
    return like_dali("multi_paste", inputs, args, ["HWC"] * len(inputs), tolerance=0)


def nonsilent_region(rng):
    dtype, peak = [(np.float32, 1), (np.int16, 20000)][rng.integers(2)]

    def sound():
        swell = np.hanning(rng.integers(500, 20000)) ** 2
        return (np.pad(swell * np.sin(np.arange(swell.size) / 5), rng.integers(0, 5000, 2)) * peak).astype(dtype)

    args = {"cutoff_db": rng.uniform(-50, -15), "window_length": int(rng.choice([1, 100, 512, 2048]))}
    if rng.integers(2):
        args["reference_power"] = 0.3 * peak**2
    if rng.integers(2):
        args |= {"reset_interval": 4 * args["window_length"], "cutoff_db": -70.0}
    return like_dali("nonsilent_region", [[sound() for _ in range(3)]], args, outputs=2, tolerance=2)


def random_beta(rng):
    args = {"alpha": 10 ** rng.uniform(-0.7, 1), "beta": 10 ** rng.uniform(-0.7, 1)}
    return like_dali("random.beta", same_inputs(np.zeros(2)), args, features=lambda drawn: [*drawn, drawn.prod()])


def random_choice(rng):
    items = rng.random((4, 2)) if rng.integers(2) else np.array(4, np.int32)
    args = {"shape": [2]} | ({"p": rng.dirichlet([2] * 4).tolist()} if rng.integers(2) else {})
    return like_dali("random.choice", same_inputs(items), args, features=np.ravel)


@functools.cache
def in_dali(graph, batch_size):
    """DALI takes seconds to convert a function's conditionals."""
    return pipeline_def(graph, enable_conditionals=True)(
        batch_size=batch_size, num_threads=1, device_id=None, prefetch_queue_depth=1, seed=1
    )


def results_of(graph, fed):
    return [[np.array(sample) for sample in batch] for batch in in_dali(graph, len(fed["x"])).run(**fed)]


def imported(graph, fed, **limits):
    headers = {"Content-Type": "application/x-dali"}
    body = in_dali(graph, len(fed["x"])).serialize()
    return Case(body, fed, results_of(graph, fed), headers=headers, query="ragged=*", **limits)


def with_branches():
    x, k = fn.external_source(name="x", layout="HWC"), fn.external_source(name="k")
    weight = 0.5
    if not k or k > 4:
        x, weight = fn.flip(x), fn.random.uniform(values=[2.0])
    elif k & 2:
        y = fn.flip(x, vertical=1)
        if x.shape()[0] > 20 and x.shape()[1] > 20:
            x = fn.crop(y, crop=[20, 20])
    return x, weight


def conditionals(rng):
    fed = {"x": pictures(rng, count=8), "k": [np.array(k, np.int32) for k in rng.permutation(8)]}
    return imported(with_branches, fed, tolerance=0)


NAMES = sorted(name for name, each in vars(augmentations).items() if isinstance(each, core._Augmentation))


def each_augmentation(fn=fn, augmentations=augmentations, core=core):
    x, k = fn.external_source(name="x", layout="HWC"), fn.external_source(name="k")
    magnitude = core.signed_bin(k[1], k[2])
    ops = [getattr(augmentations, name) for name in NAMES]
    return core.select(ops, k[0], x, magnitude_bin=magnitude, num_magnitude_bins=31, shape=x.shape())


def choices(rng):
    keys = [np.int32([index, rng.integers(31), rng.integers(2)]) for index in range(len(NAMES))]
    return {"x": pictures(rng, count=len(NAMES)), "k": keys}


def imported_augmentations(rng):
    return imported(each_augmentation, choices(rng), outliers=0.01)


def our_spec(outputs, fed):
    return headrace.Pipeline(outputs.ragged(), batch_size=len(fed["x"])).spec


def our_augmentations(rng):
    fed, ours = choices(rng), each_augmentation(headrace.fn, headrace.auto_aug.augmentations, headrace.auto_aug.core)
    return Case(our_spec(ours, fed), fed, results_of(each_augmentation, fed), outliers=0.01)


def our_policies(_):
    """Each draws from DALI's augmentations, with DALI's parameters in each bin."""

    def parameters(each, bins):
        if each.mag_range is None:
            return each.name
        values = [(each.mag_to_param or float)(value) for value in np.linspace(*each.mag_range, bins, dtype=np.float32)]
        return each.name, bool(each.randomly_negate), np.round(np.float64(values), 3).tolist()

    for module in (auto_augment, rand_augment, trivial_augment):
        ours = getattr(headrace.auto_aug, module.__name__.rpartition(".")[2])
        for name in (name for name in vars(module) if name.startswith("get_")):
            both = [getattr(each, name)() for each in (module, ours)]
            if name.endswith("policy"):
                first, second = (
                    [[(parameters(op, 11), *rest) for op, *rest in steps] for steps in each.sub_policies]
                    for each in both
                )
            else:
                first, second = ([parameters(op, 31) for op in each] for each in both)
            assert first == second, name
    fed = {"x": same_inputs(pictures(np.random.default_rng(1), (12, 12, 3), 1)[0])[0]}
    ours = headrace.auto_aug.auto_augment.auto_augment(headrace.fn.external_source(name="x", layout="HWC"))
    features = lambda image: [image.mean() // 4, image.std() // 4, (image == 128).sum() // 8]  # noqa: E731
    return Case(our_spec(ours, fed), fed, results_of(auto_augmented, fed), features=features)


def auto_augmented():
    return auto_augment.auto_augment(fn.external_source(name="x", layout="HWC"))


main(
    *(conditionals, equalize, filter_, cast_like, permute_batch, multi_paste, nonsilent_region, random_beta),
    *(random_choice, imported_augmentations, our_augmentations, our_policies),
)
