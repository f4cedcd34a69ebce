"""Compares a running server with another library over seeded random cases.

A file of cases ends with `main(generator, ...)`, where each generator takes a random state and gives one `Case`.
On a server with a GPU, each case runs on both devices.
"""

import argparse
import io
import json
import os
import urllib.error
import urllib.request
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import reduce
from pathlib import Path

import numpy as np
from safetensors.numpy import load, save


@dataclass
class Case:
    spec: dict
    # For each input, its samples.
    inputs: dict
    # For each output, its samples.
    wanted: list
    # The largest absolute difference, and beyond it a share of the wanted value.
    tolerance: float = 1
    relative: float = 0
    # The share of elements that may differ by more, as where a position falls on a tie.
    outliers: float = 0
    # For a spec that is imported from bytes.
    headers: dict = field(default_factory=dict)
    query: str = ""
    # For a random operator: checks one sample's outputs, and gives numbers whose distributions must be the peer's.
    features: Callable | None = None


class ByFrame(list):
    """An argument's arrays, one for each sample, whose first axis is the frames."""


def same_inputs(*samples):
    """Batches that are large enough to show a distribution."""
    return [[sample] * 1000 for sample in samples]


def spec_of(op, inputs, args=None, layouts=(), outputs=1, **fields):
    """One operator over batches of samples. An argument that is a list of arrays has a value for each sample."""
    fed = {f"in{index}": batch for index, batch in enumerate(inputs)}
    node = {"id": "op", "op": op, "inputs": list(fed), "args": dict(args or {})}
    layout_of = dict(zip(fed, layouts, strict=False))
    for name, value in node["args"].items():
        if isinstance(value, list) and value and isinstance(value[0], np.ndarray):
            fed[name], node["args"][name] = value, {"from": name}
            layout_of[name] = "F".ljust(value[0].ndim, "*") if isinstance(value, ByFrame) else ""
    sources = [{"id": name, "op": "external_source", "args": {"layout": layout_of.get(name, "")}} for name in fed]
    named = [{"name": f"out{index}", "from": f"op:{index}", "ragged": True} for index in range(outputs)]
    size = max((len(batch) for batch in fed.values()), default=1)
    return {"batch_size": size, "nodes": [*sources, node], "outputs": named, **fields}, fed


def like_dali(op, inputs, args=None, layouts=(), outputs=1, function=None, **limits):
    """What DALI's CPU operator gives. Enums are strings in DALI's spelling; `function` stands in for `fn.<op>`."""
    from nvidia.dali import Pipeline, fn, types

    spec, fed = spec_of(op, inputs, args, layouts, outputs)
    *sources, node = spec["nodes"]
    with Pipeline(spec["batch_size"], 1, None, prefetch_queue_depth=1, seed=1) as pipeline:
        values = {each["id"]: fn.external_source(name=each["id"], layout=each["args"]["layout"]) for each in sources}

        def argument(name, value):
            if isinstance(value, dict):
                return values[value["from"]]
            is_enum = isinstance(value, str) and name.endswith(("type", "filter"))
            return getattr(types, value, value) if is_enum else value

        function = function or reduce(getattr, op.split("."), fn)
        given = {name: argument(name, value) for name, value in node["args"].items()}
        result = function(*(values[name] for name in node["inputs"]), **given)
        pipeline.set_outputs(*(result if isinstance(result, list | tuple) else [result]))
    wanted = [[np.array(sample) for sample in batch] for batch in pipeline.run(**fed)]
    return Case(spec, fed, wanted, **limits)


def read_by_dali(op, args, count, **limits):
    """The first batch of DALI's reader."""
    from nvidia.dali import Pipeline, fn, types

    given = {name: getattr(types, value) if name.endswith("type") else value for name, value in args.items()}
    with Pipeline(count, 1, None, prefetch_queue_depth=1) as pipeline:
        outputs = reduce(getattr, op.split("."), fn)(**given)
        pipeline.set_outputs(*(outputs if isinstance(outputs, list) else [outputs]))
    wanted = [[np.array(sample) for sample in batch] for batch in pipeline.run()]
    named = [{"name": f"out{index}", "from": f"op:{index}", "ragged": True} for index in range(len(wanted))]
    spec = {"batch_size": count, "nodes": [{"id": "op", "op": op, "args": args}], "outputs": named}
    return Case(spec, {}, wanted, **{"tolerance": 0, **limits})


def data_folder(rng):
    folder = Path(os.environ["HEADRACE_DATA_ROOTS"], str(rng.integers(2**60)))
    folder.mkdir(exist_ok=True)
    return folder


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def of_largest(case, share=1e-5):
    """Allows 1 level, or a share of the largest value, whichever is more."""
    wanted = case.wanted[0]
    largest = max(np.abs(sample.astype(float)).max() for sample in wanted)
    case.tolerance = max(wanted[0].dtype.kind != "f", share * largest)
    return case


def photos(rng, count=2):
    """JPEG files of soft blotches, in several sizes."""
    from PIL import Image

    files = [io.BytesIO() for _ in range(count)]
    for file in files:
        blotches = Image.fromarray(rng.integers(0, 256, (6, 6, 3), np.uint8))
        blotches.resize(rng.integers(40, 400, 2).tolist()).save(file, "JPEG", quality=40, optimize=True)
    return [np.frombuffer(file.getvalue(), np.uint8) for file in files]


def request(method, url, body=None, headers=None):
    try:
        with urllib.request.urlopen(urllib.request.Request(url, body, headers or {}, method=method)) as answer:
            return answer.read()
    except urllib.error.HTTPError as error:
        raise AssertionError(f"{error.code} {error.read().decode()}") from None


def frame_of(inputs, metadata=None):
    samples = {f"{name}/{at}": each for name, batch in inputs.items() for at, each in enumerate(batch)}
    return save({name: np.array(sample, order="C") for name, sample in samples.items()}, metadata)


def distance(case, spec, answer):
    """The largest of Kolmogorov and Smirnov's, which chance takes past the limit once in a million."""
    tensors, count = load(answer), len(case.wanted[0])
    got = [[tensors[f"{output['name']}/{at}"] for at in range(count)] for output in spec["outputs"]]
    forms = [[(batch[0].dtype, batch[0].ndim) for batch in each] for each in (got, case.wanted)]
    assert forms[0] == forms[1], f"the outputs are {forms[0]}, not {forms[1]}"
    tables = [np.array([case.features(*sample) for sample in zip(*each, strict=True)]) for each in (got, case.wanted)]
    worst = 0.0
    for index, (ours, theirs) in enumerate(zip(*(np.sort(each.round(5), 0).T for each in tables), strict=True)):
        steps = np.concatenate([ours, theirs])
        worst = max(
            worst, np.abs(ours.searchsorted(steps, "right") - theirs.searchsorted(steps, "right")).max() / count
        )
        assert worst < 3.8 / count**0.5, f"feature {index} has mean {ours.mean():.3g}, not {theirs.mean():.3g}"
    return worst


def difference(case, spec, answer):
    """The largest, once shapes, types and the tolerance have held."""
    tensors, worst = load(answer), 0.0
    for output, batch in zip(spec["outputs"], case.wanted, strict=True):
        name = output["name"]
        for at, wanted in enumerate(batch):
            got = tensors[f"{name}/{at}"] if output.get("ragged") else tensors[name][at]
            assert (got.shape, got.dtype) == (wanted.shape, wanted.dtype), (
                f"{name}/{at} is {got.dtype}{got.shape}, not {wanted.dtype}{wanted.shape}"
            )
            got, wanted = got.astype(np.float64), wanted.astype(np.float64)
            off = ~np.isclose(got, wanted, case.relative, case.tolerance, equal_nan=True)
            with np.errstate(invalid="ignore"):
                largest = np.nan_to_num(np.abs(got - wanted)).max(initial=0)
            assert off.sum() <= case.outliers * off.size, f"{name}/{at}: {off.sum()} of {off.size} off, by {largest}"
            worst = max(worst, largest)
    return worst


def run(url, case, device):
    """`case.spec` may also be bytes to import, which `case.headers` describe."""
    if isinstance(case.spec, bytes):
        spec = json.loads(request("PUT", f"{url}?{case.query}", case.spec, case.headers))
    else:
        spec = case.spec
    spec = json.loads(request("PUT", url, json.dumps({"seed": 1, **spec, "device": device}).encode()))
    return spec, request("POST", f"{url}/run", frame_of(case.inputs, {"seed": "1"}) if case.inputs else None)


def write_fixture(case, path):
    """An imported case for test/importers/, which has no peer: its inputs, and evenly spaced values of its results."""
    results = [
        [
            {"dtype": str(each.dtype), "shape": each.shape, "step": step, "values": each.ravel()[::step].tolist()}
            for each in batch
            for step in [each.size // 50 | 1]
        ]
        for batch in case.wanted
    ]
    facts = {"headers": case.headers, "query": case.query, "tolerance": case.tolerance, "results": results}
    path.with_suffix(".body").write_bytes(case.spec)
    path.with_suffix(".safetensors").write_bytes(frame_of(case.inputs, {"case": json.dumps(facts)}))


def main(*generators):
    parser = argparse.ArgumentParser()
    parser.add_argument("origin")
    parser.add_argument("--rounds", type=int, default=20)
    parser.add_argument("--only", help="a generator's name")
    parser.add_argument("--save", type=Path, help="a folder for each case's spec and frame")
    parser.add_argument("--fixtures", type=Path, help="a folder for the first case of each imported pipeline")
    options = parser.parse_args()
    url = f"{options.origin}/v1/pipelines/peer"
    devices = ["cpu", "gpu"] if json.loads(request("GET", f"{options.origin}/readyz"))["gpus"] else ["cpu"]
    failures = 0
    for generator in generators:
        name, worst = generator.__name__, 0.0
        if options.only not in (None, name):
            continue
        for seed in range(options.rounds):
            case = generator(np.random.default_rng(seed))
            try:
                for device in devices:
                    spec, answer = run(url, case, device)
                    worst = max(worst, (distance if case.features else difference)(case, spec, answer))
            except AssertionError as error:
                failures += 1
                node = case.spec["nodes"][-1] if isinstance(case.spec, dict) else ""
                print(f"FAIL {name}, seed {seed}: {error} {node}"[:1000])
                break
            if options.fixtures and seed == 0:
                write_fixture(case, options.fixtures / name)
            if options.save:
                (options.save / f"{name}-{seed}.json").write_text(json.dumps(spec))
                (options.save / f"{name}-{seed}.safetensors").write_bytes(frame_of(case.inputs))
        else:
            print(f"ok   {name}: {options.rounds} cases on {' and '.join(devices)}, largest difference {worst:.3g}")
    raise SystemExit(1 if failures else 0)
