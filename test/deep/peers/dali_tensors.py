"""Normalizing, reducing, joining and arithmetic, against DALI."""

import operator
from dataclasses import replace
from functools import partial

import numpy as np
from harness import like_dali, main, pick
from nvidia.dali import math
from nvidia.dali.data_node import _arithm_op

INTEGERS = ["uint8", "int8", "uint16", "int16", "uint32", "int32", "uint64", "int64"]
NUMBERS = [*INTEGERS, "float32", "float64"]
# The engine has paths of their own for these.
USUAL = ["uint8", "float32"]
LETTERS = "FDHWC"


def some(rng, **args):
    return {name: value for name, value in args.items() if rng.integers(2)}


def enum_of(dtype):
    return "FLOAT" if dtype == "float32" else dtype.upper()


def noise(rng, shape, dtype):
    """Small enough for squares to fit the int32 that DALI takes them in."""
    if dtype == "bool":
        return np.array(rng.random(shape) < 0.5)
    if dtype.startswith("float"):
        return np.array(rng.normal(20, 50, shape), dtype)
    limits = np.iinfo(dtype)
    return np.array(rng.integers(max(limits.min, -40000), min(limits.max, 40000), shape, endpoint=True), dtype)


def shape_of(rng, rank, least=1):
    """One axis is often long enough for a reduction to take several passes."""
    shape = rng.integers(least, 6, rank)
    if rank:
        shape[rng.integers(rank)] = pick(rng, [4, 40, 70, 300, 9000 if rank < 4 else 130])
    return shape.tolist()


def axes_of(rng, rank):
    return rng.permutation(rank)[: rng.integers(1, rank + 1)].tolist()


def naming(rng, axes):
    return pick(rng, [{"axes": axes}, {"axis_names": "".join(LETTERS[axis] for axis in axes)}])


def normalize(rng):
    rank, dtype = rng.integers(1, 6), pick(rng, [*USUAL, *USUAL, "int16", "uint32"])
    batch = [noise(rng, shape_of(rng, rank, 2), dtype) for _ in range(3)]
    axes = axes_of(rng, rank)
    args = some(rng, epsilon=rng.uniform(0, 900), ddof=int(rng.integers(3)), batch=False)
    for name in ["mean", "stddev"]:
        tensors = [rng.uniform(30, 90, each.sum(tuple(axes), keepdims=True).shape).astype("f4") for each in batch]
        args |= pick(rng, [{}, {}, {name: rng.uniform(30, 90)}, {name: tensors}])
    kinds = [type(args.get(name)) for name in ["mean", "stddev"]]
    if kinds != [float, float] and rng.integers(4):
        args |= naming(rng, axes)
    output = pick(rng, ["float32", "float32", "uint8", "int16"])
    if output != "float32":
        args |= {"dtype": enum_of(output), "scale": rng.uniform(20, 70), "shift": 128.0}
    tolerance = 1e-4 if output == "float32" else 1
    return like_dali("normalize", [batch], args, [LETTERS[:rank]], tolerance=tolerance, relative=1e-6)


def reduction(name):
    takes_mean = name in ["variance", "std_dev"]

    def generator(rng):
        rank, dtype = rng.integers(1, 6), pick(rng, [*INTEGERS, *USUAL * 4])
        inputs = [[noise(rng, shape_of(rng, rank), dtype) for _ in range(3)]]
        axes = pick(rng, [None, *[axes_of(rng, rank)] * 6, None if takes_mean else []])
        args = some(rng, keep_dims=True)
        if axes is not None:
            args |= pick(rng, [naming(rng, axes), {"axes": [axis - int(rank) for axis in axes]}])
        if takes_mean:
            over, keep = None if axes is None else tuple(axes), bool(rng.integers(2))
            means = [np.array(each.mean(over, keepdims=keep) + 0.5, "f4") for each in inputs[0]]
            inputs.append(means)
            args |= some(rng, ddof=1)
        elif name not in ["min", "max"] and "64" not in dtype:
            args |= some(rng, dtype="FLOAT")
        case = like_dali(f"reductions.{name}", inputs, args, [LETTERS[:rank]], tolerance=0)
        if name in ["min", "max"] or case.wanted[0][0].dtype.kind != "f":
            return case
        # Terms of either sign cancel, and leave the rounding errors of DALI's float32 sums.
        sizes = [np.abs(each.astype("f8")).mean() for each in inputs[0]]
        terms = max(each.size / result.size for each, result in zip(inputs[0], case.wanted[0], strict=True))
        return replace(case, relative=1e-5, tolerance=1e-6 * max(sizes) * (terms if name == "sum" else 1))

    generator.__name__ = name
    return generator


def cat(rng):
    rank, dtype = rng.integers(1, 5), pick(rng, NUMBERS)
    axis, shapes = int(rng.integers(rank)), [shape_of(rng, rank) for _ in range(2)]
    inputs = [
        [noise(rng, [*shape[:axis], rng.integers(4), *shape[axis + 1 :]], dtype) for shape in shapes]
        for _ in range(rng.integers(1, 5))
    ]
    args = pick(rng, [{"axis": axis}, {"axis": axis - int(rank)}, {"axis_name": LETTERS[axis]}])
    return like_dali("cat", inputs, args, [LETTERS[:rank]] * len(inputs), tolerance=0)


def stack(rng):
    rank, dtype = rng.integers(4), pick(rng, [*NUMBERS, "bool"])
    shapes = [shape_of(rng, rank) for _ in range(2)]
    inputs = [[noise(rng, shape, dtype) for shape in shapes] for _ in range(rng.integers(1, 5))]
    args = some(rng, axis=int(rng.integers(-rank, rank + 1)), axis_name="N")
    return like_dali("stack", inputs, args, [LETTERS[:rank]] * len(inputs), tolerance=0)


def squeeze(rng):
    rank = rng.integers(1, 6)
    axes = axes_of(rng, rank)
    batch = [noise(rng, [1 if axis in axes else rng.integers(1, 5) for axis in range(rank)], "int16") for _ in range(2)]
    return like_dali("squeeze", [batch], naming(rng, axes), [LETTERS[:rank]], tolerance=0)


def expand_dims(rng):
    rank, added = rng.integers(4), rng.integers(1, 4)
    args = {"axes": rng.permutation(rank + added)[:added].tolist(), **some(rng, new_axis_names="XYZ"[:added])}
    return like_dali("expand_dims", [[noise(rng, shape_of(rng, rank), "uint8")]], args, [LETTERS[:rank]], tolerance=0)


def one_hot(rng):
    rank, dtype = rng.integers(4), pick(rng, ["int32", "int64", "uint8", "float32"])
    labels = [
        np.array(rng.uniform(0 if dtype == "uint8" else -2, 9, rng.integers(1, 4, rank)), dtype) for _ in range(2)
    ]
    args = some(
        rng, axis=int(rng.integers(-1, rank + 1)), dtype=enum_of(pick(rng, NUMBERS)), on_value=7.75, off_value=1.5
    )
    return like_dali("one_hot", [labels], {"num_classes": int(rng.integers(1, 9)), **args}, tolerance=0)


def constant(rng):
    shape = shape_of(rng, rng.integers(3))
    values = rng.uniform(-300, 300, pick(rng, [1, int(np.prod(shape))])).astype("f4")
    args = pick(rng, [{"fdata": values.tolist()}, {"idata": values.astype(int).tolist()}])
    dtype = pick(rng, [*INTEGERS, "float32", "float16", *(["bool"] if "idata" in args else [])])
    args |= some(rng, shape=shape, dtype=enum_of(dtype))
    return like_dali("constant", [], args, tolerance=0, relative=1e-3 if args.get("dtype") == "FLOAT16" else 0)


def copy(rng):
    return like_dali("copy", [[noise(rng, shape_of(rng, rng.integers(4)), pick(rng, NUMBERS))]], tolerance=0)


def shapes(rng):
    rank, args = rng.integers(5), some(rng, dtype=pick(rng, ["INT32", "UINT64", "FLOAT", "FLOAT64"]))
    return like_dali("shapes", [[noise(rng, shape_of(rng, rank), "uint8") for _ in range(3)]], args, tolerance=0)


def normal(rng):
    """The draws are the engine's own, so only a deviation of 0 can agree."""
    args = {"mean": [noise(rng, [], "float32") for _ in range(2)], "stddev": 0.0, "shape": shape_of(rng, 2)}
    args |= some(rng, dtype=enum_of(pick(rng, NUMBERS)))
    return like_dali("random.normal", [], args, tolerance=0)


def arithmetic(name, function, count, dtypes=NUMBERS, values=noise, relative=0.0):
    def generator(rng):
        shape = shape_of(rng, rng.integers(4))
        operands = [shape, *(pick(rng, [shape, [], shape[-1:], [*shape[:-1], 1]]) for _ in range(count - 1))]
        inputs = [[values(rng, operands[at], pick(rng, dtypes))] for at in rng.permutation(count)]
        return like_dali(f"math.{name}", inputs, function=function, tolerance=relative, relative=relative)

    generator.__name__ = f"math_{name}"
    return generator


def nonzero(rng, shape, dtype):
    values = noise(rng, shape, dtype)
    return np.where(values == 0, 1, values).astype(dtype)


def small(rng, shape, dtype):
    return np.array(rng.uniform(0, 4, shape), dtype)


def edges(rng, shape, dtype):
    """Few values, so that many are equal, and those that a common type would confuse."""
    if dtype in INTEGERS:
        limits = np.iinfo(dtype)
        choices = [0, 1, 2, limits.min, limits.max, limits.max - 1, max(limits.min, -1)]
    else:
        # No NaN, which DALI puts above negative integers.
        choices = [0, 1, -1, 1.5, 2**31, np.inf]
    return np.array(rng.choice(np.array(choices, dtype), shape))


COMPARISONS = {"eq": "eq", "neq": "ne", "lt": "lt", "leq": "le", "gt": "gt", "geq": "ge"}
BITWISE = {"bitand": operator.and_, "bitor": operator.or_, "bitxor": operator.xor}
REAL = "fabs floor ceil sqrt cbrt exp log log2 log10 sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh"

main(
    *[normalize, cat, stack, squeeze, expand_dims, one_hot, constant, copy, shapes, normal],
    *map(reduction, ["min", "max", "sum", "mean", "mean_square", "rms", "variance", "std_dev"]),
    *(arithmetic(name, getattr(operator, word), 2, [*NUMBERS, "bool"], edges) for name, word in COMPARISONS.items()),
    *(arithmetic(name, function, 2, [*INTEGERS, "bool", "bool"]) for name, function in BITWISE.items()),
    *(arithmetic(name, getattr(operator, name), 2) for name in ["add", "sub", "mul"]),
    arithmetic("div", operator.truediv, 2),
    arithmetic("fdiv", operator.truediv, 2),
    arithmetic("floordiv", operator.floordiv, 2, values=nonzero),
    # DALI's Python has no `%`. Its engine's differs for floats, and for wide integers of mixed signs.
    arithmetic("mod", partial(_arithm_op, "mod"), 2, [*INTEGERS[:4], "int32", "int64"], nonzero),
    # DALI gives NaN for 0, and not an infinity.
    arithmetic("rsqrt", math.rsqrt, 1, values=nonzero, relative=1e-6),
    arithmetic("plus", operator.pos, 1),
    arithmetic("neg", operator.neg, 1),
    *(
        arithmetic(name, getattr(math, name), count)
        for name, count in {"abs": 1, "min": 2, "max": 2, "clamp": 3}.items()
    ),
    *(arithmetic(name, getattr(math, name), 2, values=small, relative=1e-6) for name in ["pow", "fpow", "atan2"]),
    *(arithmetic(name, getattr(math, name), 1, values=small, relative=1e-6) for name in REAL.split()),
)
