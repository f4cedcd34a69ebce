"""Makes the soak's calls with the Python clients. Each line of stdin orders some, and a third of those go each way.

Usage: python python_client.py URL
"""

import asyncio
import base64
import json
import sys
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from headrace import AsyncClient, Batch, Client

#: The same in every round, since the slots of streams that fall idle are freed, which would hide growth.
IN_FLIGHT = 4

shared, by_socket = Client(sys.argv[1], transport="shared"), Client(sys.argv[1], transport="socket")
asynchronous = AsyncClient(sys.argv[1])


def check(order: dict[str, Any], batches: Iterable[Batch]) -> None:
    if any(batch["out"].tobytes() != order["expected"] for batch in batches):
        raise AssertionError(f"an output of {order['name']} is wrong")


async def by_run(order: dict[str, Any], frames: list[Any]) -> None:
    with ThreadPoolExecutor(IN_FLIGHT) as threads:
        list(threads.map(lambda frame: check(order, [shared.run(order["name"], frame)]), frames))


async def by_map(order: dict[str, Any], frames: list[Any]) -> None:
    check(order, by_socket.map(order["name"], frames, in_flight=IN_FLIGHT))


async def by_async_map(order: dict[str, Any], frames: list[Any]) -> None:
    async for batch in asynchronous.map(order["name"], frames, in_flight=IN_FLIGHT):
        check(order, [batch])


async def main() -> None:
    for line in sys.stdin:
        order = json.loads(line)
        order["expected"] = base64.b64decode(order["expected"])
        frame = np.frombuffer(base64.b64decode(order["frame"]), np.uint8).reshape(1, *order["shape"])
        frames = [frame] * order["times"]
        for index, way in enumerate([by_run, by_map, by_async_map]):
            await way(order, frames[index::3])
        print("done", flush=True)


asyncio.run(main())
