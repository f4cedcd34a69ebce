"""Times tritonclient over HTTP and over gRPC, in turns. Each caller is a process that makes one call at a time.

Usage: measure_protocols.py JOB, which is JSON. It prints each protocol's calls a second, for each round.
"""

import hashlib
import json
import multiprocessing
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import tritonclient.grpc
import tritonclient.http
from numpy.typing import NDArray

JOB = json.loads(sys.argv[1])
PROTOCOLS = {"http": tritonclient.http, "grpc": tritonclient.grpc}
FRAME_SHAPE = (1, 1440, 2560, 3)


def samples() -> list[NDArray[Any]]:
    if JOB["photos"]:
        return [np.frombuffer(Path(path).read_bytes(), np.uint8)[None] for path in JOB["photos"]]
    return [np.random.default_rng(0).integers(0, 256, FRAME_SHAPE, np.uint8)]


def call(protocol: str, client: Any, sample: NDArray[Any]) -> NDArray[Any]:
    tensor = PROTOCOLS[protocol].InferInput(JOB["input"], list(sample.shape), "UINT8")
    tensor.set_data_from_numpy(sample)
    return np.asarray(client.infer(JOB["model"], [tensor]).as_numpy("out"))


def caller(index: int, start: Any, results: Any) -> None:
    try:
        clients = {name: module.InferenceServerClient(JOB[name]) for name, module in PROTOCOLS.items()}
        own = SAMPLES[index % len(SAMPLES)]
        if len({hashlib.sha256(call(name, client, own).tobytes()).digest() for name, client in clients.items()}) > 1:
            raise AssertionError("the protocols' outputs differ")
        rates: dict[str, list[float]] = {name: [] for name in clients}
        for turn in range(JOB["rounds"]):
            for name in sorted(clients, reverse=turn % 2 == 1):
                start.wait()
                began, calls = time.perf_counter(), 0
                while time.perf_counter() - began < JOB["seconds"]:
                    call(name, clients[name], SAMPLES[(index + calls) % len(SAMPLES)])
                    calls += 1
                rates[name].append(calls / (time.perf_counter() - began))
        results.put(rates)
    except Exception as error:
        results.put(repr(error))
        start.abort()


SAMPLES = samples()
context = multiprocessing.get_context("fork")
barrier, outcomes = context.Barrier(JOB["callers"]), context.SimpleQueue()
for number in range(JOB["callers"]):
    context.Process(target=caller, args=(number, barrier, outcomes), daemon=True).start()
each = []
for _ in range(JOB["callers"]):
    each.append(outcomes.get())
    if isinstance(each[-1], str):
        sys.exit(each[-1])
print(json.dumps({name: np.sum([rates[name] for rates in each], axis=0).tolist() for name in PROTOCOLS}))
