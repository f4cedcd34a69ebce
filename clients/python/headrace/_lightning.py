"""Keeps Lightning's count of steps true when other ranks go on with an epoch."""

import inspect
import math
from collections.abc import Callable
from typing import Any


def restoring_loop() -> Any:
    """Lightning's fit loop, if that is the caller. It offers a loader no hook, and has taken its length already."""
    frame = inspect.currentframe()
    while frame and not frame.f_globals.get("__name__", "").endswith(".loops.fit_loop"):
        frame = frame.f_back
    return frame and frame.f_locals.get("self")


def recount(loop: Any, length: int, batches_left: Callable[[], int]) -> None:
    """Lightning ends an epoch, and validates, when the old ranks' count of steps reaches the new ranks' length.

    So the count is set to where the new ranks would be with that many batches left.
    """
    loaders, progress = loop._combined_loader, loop.epoch_loop.batch_progress
    if not loop.restarting:
        return
    if progress.is_last_batch:
        steps = (min if loaders._mode == "min_size" else max)(loaders.limits)
    elif loaders.limits == [length]:
        steps = length - batches_left()
    else:
        raise ValueError(
            "This checkpoint was saved within an epoch, with another number of ranks or another batch size. "
            "With several training loaders or `limit_train_batches`, Lightning would end that epoch at the wrong step. "
            "Resume as it was saved until the epoch ends, or from a checkpoint at the end of an epoch."
        )
    # Beside a loader without a length, no count ends an epoch.
    shift = 0 if steps == math.inf else steps - progress.current.ready
    for stage in ("ready", "started", "processed", "completed"):
        setattr(progress.current, stage, getattr(progress.current, stage) + shift)
