"""Sends photos through shared memory, and reads the answers in place on the GPU as PyTorch tensors.

Usage: python pytorch_ipc.py http://127.0.0.1:8000 PHOTO_FOLDER

It stores classify.json as the pipeline `classify-ipc`, and compares each batch with the plain HTTP answer.
Needs torch, numpy, safetensors, aiohttp and cuda-bindings. See docs/api.md.
"""

import asyncio
import base64
import ctypes
import json
import math
import mmap
import sys
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import aiohttp
import numpy as np
import safetensors.numpy
import torch
from cuda.bindings import driver

BATCH_SIZE = 16
OUTPUT_BYTES = BATCH_SIZE * 3 * 224 * 224 * 2
SLOTS = 2


def checked(result: tuple[Any, ...]) -> Any:
    status, *values = result
    if status != driver.CUresult.CUDA_SUCCESS:
        raise RuntimeError(f"CUDA failed: {status!r}")
    return values[0] if values else None


def map_input(slot: dict[str, Any], stack: ExitStack) -> mmap.mmap:
    with Path("/dev/shm" + slot["name"]).open("r+b") as file:
        return stack.enter_context(mmap.mmap(file.fileno(), slot["bytes"]))


def map_output(slot: dict[str, Any], stack: ExitStack) -> torch.Tensor:
    handle = driver.CUipcMemHandle()
    ctypes.memmove(handle.getPtr(), base64.b64decode(slot["handle"]), 64)
    flags = int(driver.CUipcMem_flags.CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS)
    address = checked(driver.cuIpcOpenMemHandle(handle, flags))
    stack.callback(driver.cuIpcCloseMemHandle, address)
    interface = {"shape": (slot["bytes"],), "typestr": "|u1", "data": (int(address), False), "version": 2}
    return torch.as_tensor(SimpleNamespace(__cuda_array_interface__=interface), device="cuda")


def view(slot: torch.Tensor, tensor: dict[str, Any]) -> torch.Tensor:
    dtype = getattr(torch, tensor["dtype"])
    length = math.prod(tensor["shape"]) * dtype.itemsize
    return slot[tensor["offset"] :][:length].view(dtype).view(tensor["shape"])


def frames_of(folder: Path) -> list[bytes]:
    photos = [np.fromfile(path, np.uint8) for path in sorted(folder.iterdir()) if path.suffix in (".jpg", ".jpeg")]
    if not photos:
        sys.exit(f"There are no JPEG files in {folder}.")
    batches = [photos[first : first + BATCH_SIZE] for first in range(0, len(photos), BATCH_SIZE)]
    return [safetensors.numpy.save({f"images/{i}": photo for i, photo in enumerate(batch)}) for batch in batches]


async def receive(socket: aiohttp.ClientWebSocketResponse) -> dict[str, Any]:
    message = await socket.receive_json()
    if message["type"] == "error":
        raise RuntimeError(message["detail"])
    return message


async def compare(session: aiohttp.ClientSession, url: str, frames: list[bytes]) -> None:
    # This starts PyTorch's CUDA context, in which the handles are opened.
    torch.zeros(1, device="cuda")
    gpu = torch.cuda.get_device_properties(torch.cuda.current_device()).uuid
    async with session.ws_connect(f"{url}/stream?device={gpu}") as socket:
        await socket.send_json(
            {
                "type": "slots",
                "inputs": {"count": SLOTS, "bytes": max(map(len, frames))},
                "outputs": {"count": SLOTS, "bytes": OUTPUT_BYTES, "memory": "cuda"},
            }
        )
        slots = await receive(socket)
        with ExitStack() as stack:
            inputs = [map_input(slot, stack) for slot in slots["inputs"]]
            outputs = [map_output(slot, stack) for slot in slots["outputs"]]

            async def send(index: int, release: int) -> None:
                frame, slot = frames[index], index % SLOTS
                inputs[slot][: len(frame)] = frame
                await socket.send_json({"type": "run", "input": slot, "bytes": len(frame), "release": [release]})

            for index in range(min(SLOTS, len(frames))):
                await send(index, release=index)
            for index, frame in enumerate(frames):
                result = await receive(socket)
                batch = view(outputs[result["output"]], result["tensors"]["out"])

                # A model would take `batch` here.
                async with session.post(f"{url}/run", data=frame) as response:
                    expected = torch.tensor(safetensors.numpy.load(await response.read())["out"])
                if not torch.equal(batch, expected.cuda()):
                    raise RuntimeError(f"Batch {index} differs from the HTTP answer.")
                print(f"batch {index}: {batch.dtype} {tuple(batch.shape)} on {batch.device}, equal to the HTTP answer")

                # The server may overwrite a released slot at once, so the GPU must have finished reading it.
                torch.cuda.current_stream().synchronize()
                if index + SLOTS < len(frames):
                    await send(index + SLOTS, release=result["output"])


async def main(server: str, folder: str) -> None:
    spec = json.loads(Path(__file__).with_name("classify.json").read_text())
    url = f"{server.rstrip('/')}/v1/pipelines/classify-ipc"
    async with aiohttp.ClientSession(raise_for_status=True) as session:
        await session.put(url, json={**spec, "name": "classify-ipc"})
        await compare(session, url, frames_of(Path(folder)))
        await session.delete(url)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    asyncio.run(main(*sys.argv[1:]))
