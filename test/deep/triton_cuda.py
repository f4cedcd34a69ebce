"""Checks shared-memory regions against plain answers, for CPU and GPU pipelines. It needs a GPU, torch and numpy.

Usage: python triton_cuda.py http://127.0.0.1:8000 PHOTO.jpg, with HEADRACE_REGISTER_SHARED_MEMORY=on at the server.
"""

import base64
import ctypes
import itertools
import json
import struct
import sys
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from multiprocessing.shared_memory import SharedMemory
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch

URL, PHOTO = sys.argv[1].rstrip("/"), Path(sys.argv[2]).read_bytes()
JSON_LENGTH = "Inference-Header-Content-Length"
OUTPUTS = ["pixels", "normal"]
BLOCK = 2 << 20
# A region has a half for the input, and one for the outputs.
HALF = (len(PHOTO) * 4 // BLOCK + 1) * BLOCK
FILL = b"\xa5"
Json = dict[str, Any]

failures: list[str] = []
driver = ctypes.CDLL("libcuda.so.1")


def expect(what: str, holds: bool, detail: object = "") -> None:
    print("ok  " if holds else "FAIL", what, "" if holds else detail, flush=True)
    if not holds:
        failures.append(what)


def call(path: str, body: Json | None = None, binary: bytes = b"", method: str = "POST") -> tuple[Any, bytes]:
    text = json.dumps(body).encode() if body else b""
    request = urllib.request.Request(
        URL + path, text + binary, {JSON_LENGTH: str(len(text))} if binary else {}, method=method
    )
    try:
        answer = urllib.request.urlopen(request, timeout=120)
    except urllib.error.HTTPError as error:
        answer = error
    with answer:
        data = answer.read()
        length = int(answer.headers.get(JSON_LENGTH, len(data)))
    return json.loads(data[:length] or "{}"), data[length:]


def must(answer: tuple[Any, bytes]) -> bytes:
    if "code" in answer[0]:
        sys.exit(f"The server refused: {answer[0]}")
    return answer[1]


def cuda(name: str, *arguments: Any) -> None:
    if status := getattr(driver, name)(*arguments):
        sys.exit(f"{name} failed with {status}")


class Region:
    """Registered memory of either kind, as a tensor."""

    def __init__(self, kind: str, name: str, stack: ExitStack) -> None:
        self.name, self.path, size = name, f"/v2/{kind}sharedmemory/region/{name}", 2 * HALF
        if kind == "cuda":
            # Not torch's allocator: a handle stands for a whole allocation.
            address, handle = ctypes.c_uint64(), ctypes.create_string_buffer(64)
            cuda("cuMemAlloc_v2", ctypes.byref(address), ctypes.c_size_t(size))
            stack.callback(cuda, "cuMemFree_v2", address)
            cuda("cuIpcGetMemHandle", handle, address)
            interface = {"shape": (size,), "typestr": "|u1", "data": (address.value, False), "version": 2}
            self.tensor = torch.as_tensor(SimpleNamespace(__cuda_array_interface__=interface), device="cuda")
            self.fields: Json = {"raw_handle": {"b64": base64.b64encode(handle.raw).decode()}, "device_id": 0}
        else:
            self.memory = SharedMemory(create=True, size=size)
            stack.callback(self.memory.unlink)
            self.tensor = torch.from_numpy(np.memmap(f"/dev/shm/{self.memory.name}", np.uint8, "r+"))
            self.fields = {"key": self.memory.name}
        must(call(f"{self.path}/register", {**self.fields, "byte_size": size}))
        stack.callback(call, f"{self.path}/unregister")

    def reset(self, start: bytes = b"") -> bytearray:
        content = bytearray(start.ljust(2 * HALF, FILL))
        self.tensor.copy_(torch.frombuffer(content, dtype=torch.uint8))
        torch.cuda.synchronize()
        return content

    def read(self) -> bytes:
        return self.tensor.cpu().numpy().tobytes()

    def at(self, offset: int, size: int) -> Json:
        return {"shared_memory_region": self.name, "shared_memory_offset": offset, "shared_memory_byte_size": size}


def store(device: str, stack: ExitStack) -> str:
    normalize = {"dtype": "float16", "mean": [120, 110, 100], "std": [60, 60, 60]}
    nodes = [
        {"id": "x", "op": "external_source"},
        {"id": "decode", "op": "decoders.image", "inputs": ["x"]},
        {"id": "pixels", "op": "resize", "inputs": ["decode"], "args": {"resize_x": 224, "resize_y": 224}},
        {"id": "normal", "op": "crop_mirror_normalize", "inputs": ["pixels"], "args": normalize},
    ]
    outputs = [{"name": name, "from": name} for name in OUTPUTS]
    spec = {"batch_size": 4, "device": device, "on_error": "skip", "nodes": nodes, "outputs": outputs}
    model = f"triton-check-{device}"
    must(call(f"/v1/pipelines/{model}", spec, method="PUT"))
    stack.callback(call, f"/v1/pipelines/{model}", method="DELETE")
    return model


def infer(model: str, tensor: Json, places: dict[str, Json], binary: bytes = b"") -> tuple[Any, bytes]:
    outputs = [{"name": name, "parameters": place} for name, place in places.items()]
    return call(f"/v2/models/{model}/infer", {"inputs": [{"name": "x", **tensor}], "outputs": outputs}, binary)


def check(device: str, regions: dict[str, Region], stack: ExitStack) -> None:
    model = store(device, stack)
    padded = (PHOTO + bytes(5000)) * 2
    attached = {"datatype": "UINT8", "shape": [2, len(padded) // 2], "parameters": {"binary_data_size": len(padded)}}
    # The second file has a header but hardly any data, so it fails only as it is decoded.
    cut = PHOTO[: PHOTO.rindex(b"\xff\xda") + 20]
    files = b"".join(struct.pack("<I", len(file)) + file for file in (PHOTO, cut, PHOTO))
    plain = {name: must(infer(model, attached, {name: {"binary_data": True}}, padded)) for name in OUTPUTS}
    expect(f"{device}: plain answers", [len(plain[name]) for name in OUTPUTS] == [301056, 602112])

    for source, first, second, skew in itertools.product(regions, regions, regions, (0, 8, 3)):
        wanted = {kind: region.reset(files if kind == source else b"") for kind, region in regions.items()}
        places = {}
        for name, kind, offset in zip(OUTPUTS, (first, second), (HALF + skew, HALF + BLOCK // 4 + skew), strict=True):
            places[name] = regions[kind].at(offset, len(plain[name]) * 3 // 2)
            wanted[kind][offset : offset + len(plain[name])] = plain[name]
        tensor = {"datatype": "BYTES", "shape": [3], "parameters": regions[source].at(0, len(files))}
        answer, _ = infer(model, tensor, places)
        got = {kind: bytearray(region.read()) for kind, region in regions.items()}
        # What lies in a window beyond its output is not defined.
        for name, place in places.items():
            start = place["shared_memory_offset"]
            spare = slice(start + len(plain[name]), start + place["shared_memory_byte_size"])
            for kind in regions:
                got[kind][spare] = wanted[kind][spare]
        what = f"{device}: from {source} to {first} and {second}, {skew} bytes off"
        expect(what, "outputs" in answer and got == wanted, answer)

    region = regions["cuda"]
    region.reset()
    answer, _ = infer(model, attached, {"normal": region.at(0, HALF)}, padded)
    expect(f"{device}: one output of two", region.read() == plain["normal"].ljust(2 * HALF, FILL), answer)
    answer, _ = infer(model, attached, {"pixels": region.at(0, 16), "normal": region.at(HALF, HALF)}, padded)
    expect(f"{device}: a short window is refused", answer.get("code") == "too_large", answer)

    doomed = Region("cuda", f"doomed-{device}", stack)
    places = {"pixels": doomed.at(0, HALF), "normal": doomed.at(HALF, HALF)}
    with ThreadPoolExecutor(8) as pool:
        calls = [pool.submit(infer, model, attached, places, padded) for _ in range(64)]
        calls[0].result()
        must(call(f"{doomed.path}/unregister"))
        doomed.reset()
    codes = {future.result()[0].get("code") for future in calls}
    expect(f"{device}: unregistering during calls", codes <= {None, "region_not_found"}, codes)
    expect(f"{device}: nothing is written after that", doomed.read() == FILL * 2 * HALF)


def check_refusals(region: Region, stack: ExitStack) -> None:
    spare = Region("cuda", "spare", stack)
    must(call(f"{spare.path}/unregister"))
    no_handle = {"raw_handle": {"b64": base64.b64encode(bytes(64)).decode()}}
    for what, fields, code in [
        ("more than the allocation", {"byte_size": 2 * HALF + 1}, "invalid_input"),
        ("an invalid handle", no_handle, "invalid_input"),
        ("an absent card", {"device_id": 99}, "no_gpu"),
    ]:
        answer, _ = call(f"{spare.path}/register", {**spare.fields, "byte_size": 1, **fields})
        expect(f"{what} is refused", answer.get("code") == code, answer)
    status, _ = call(f"{region.path}/status", method="GET")
    expect("status", status == [{"name": region.name, "device_id": 0, "byte_size": 2 * HALF}], status)


def main() -> None:
    torch.zeros(1, device="cuda")
    with ExitStack() as stack:
        regions = {kind: Region(kind, f"check-{kind}", stack) for kind in ("cuda", "system")}
        check_refusals(regions["cuda"], stack)
        for device in "gpu", "cpu":
            check(device, regions, stack)
    expect("the server is live", call("/v2/health/live", method="GET")[0] == {"live": True})
    sys.exit(f"{len(failures)} checks failed" if failures else 0)


main()
