"""A reader stream whose output slots are read in place as PyTorch tensors."""

import base64
import ctypes
import json
import math
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any

import torch  # type: ignore[import-not-found]
from read_ipc import LAZY_ENABLE_PEER_ACCESS, IpcHandle
from websockets.sync.client import connect  # type: ignore[import-not-found]


def open_slot(slot: dict[str, Any]) -> Any:
    if "name" in slot:
        return torch.from_file("/dev/shm" + slot["name"], shared=True, size=slot["bytes"], dtype=torch.uint8)
    # This makes PyTorch's context current, and the handle is opened in it.
    torch.cuda.synchronize()
    address, handle = ctypes.c_uint64(), IpcHandle.from_buffer_copy(base64.b64decode(slot["handle"]))
    driver = ctypes.CDLL("libcuda.so.1")
    if status := driver.cuIpcOpenMemHandle_v2(ctypes.byref(address), handle, LAZY_ENABLE_PEER_ACCESS):
        raise RuntimeError(f"opening a slot failed with CUDA error {status}")
    interface = {"shape": (slot["bytes"],), "typestr": "|u1", "data": (address.value, False), "version": 2}
    return torch.as_tensor(SimpleNamespace(__cuda_array_interface__=interface), device="cuda")


def view(slot: Any, placement: dict[str, Any]) -> Any:
    dtype = getattr(torch, placement["dtype"])
    length = math.prod(placement["shape"]) * dtype.itemsize
    return slot[placement["offset"] :][:length].view(dtype).view(placement["shape"])


def read_batches(url: str, outputs: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Asking for the next batch releases the last one's slot, so the GPU must have finished reading it by then."""
    with connect(url, proxy=None, compression=None, close_timeout=1) as socket:

        def receive(kind: str) -> Any:
            message = json.loads(socket.recv())
            if message["type"] != kind:
                raise RuntimeError(f"the server answered {message}")
            return message

        def release(indices: list[int]) -> None:
            socket.send(json.dumps({"type": "release", "outputs": indices}))
            socket.send(json.dumps({"type": "credit", "batches": len(indices)}))

        socket.send(json.dumps({"type": "slots", "outputs": outputs}))
        slots = [open_slot(slot) for slot in receive("slots")["outputs"]]
        release(list(range(len(slots))))
        while True:
            result = receive("result")
            yield {name: view(slots[result["output"]], placement) for name, placement in result["tensors"].items()}
            release([result["output"]])
