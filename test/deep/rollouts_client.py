"""Calls a pipeline until its input ends, and then prints how often each answer came."""

import collections
import json
import sys
import threading
import time
from collections.abc import Iterator

import numpy as np

import headrace

method, *names = sys.argv[1:]
client = headrace.Client()
done, lock = threading.Event(), threading.Lock()
answers: collections.Counter[str] = collections.Counter()


def zeros() -> Iterator[dict[str, np.ndarray]]:
    while not done.wait(0.02):
        yield {"x": np.zeros((1, 1), np.uint8)}


def load(name: str, started: threading.Event) -> None:
    try:
        for batch in client.map(name, zeros()) if method == "map" else (client.run(name, each) for each in zeros()):
            with lock:
                answers[f"{name} {batch.revision} {int(np.asarray(batch['out']).item())}"] += 1
            started.set()
    except Exception as error:
        answers[f"{name} failed at {time.time()}: {error!r}"] += 1
        started.set()


events = [threading.Event() for _ in names]
threads = [threading.Thread(target=load, args=pair) for pair in zip(names, events, strict=True)]
for thread, event in zip(threads, events, strict=True):
    thread.start()
    event.wait()
print("started", flush=True)
sys.stdin.read()
done.set()
for thread in threads:
    thread.join()
print(json.dumps(answers))
