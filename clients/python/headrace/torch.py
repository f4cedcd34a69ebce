"""The loader and the clients for PyTorch."""

from __future__ import annotations

import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import torch
from numpy.typing import NDArray

from . import _async_client, _client, _loader
from ._base_client import BaseClient, Options, Urls
from ._batch import Batch
from ._dlpack import CudaArray
from ._driver import CudaError, gpu_numbered
from ._frames import BFLOAT16
from ._target import Target
from .pipeline import PipelineLike, device_id_of

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["AsyncClient", "Client", "Loader"]

Device: TypeAlias = torch.device | str | int | None

_PARALLEL_COPY_BYTES = 4 * 2**20
_this_thread = threading.local()


def _tensor_of(array: NDArray[Any]) -> torch.Tensor:
    if array.dtype == BFLOAT16:
        return torch.from_numpy(array.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(array)


class _Tensors(Target):
    def __init__(self, device: torch.device) -> None:
        super().__init__()
        self._device = device

    def enter_thread(self) -> None:
        _this_thread.is_ours = True

    def keep(self, array: NDArray[Any] | CudaArray, *, is_borrowed: bool) -> Any:
        """PyTorch's threads copy a large result for a caller who waits. Our own threads already run side by side."""
        if is_borrowed and array.nbytes >= _PARALLEL_COPY_BYTES and not hasattr(_this_thread, "is_ours"):
            kept = _tensor_of(self.empty(array.shape, array.dtype))
            return kept.copy_(_tensor_of(np.asarray(array))).to(self._device)
        return _tensor_of(self._owned(array, is_borrowed=is_borrowed)).to(self._device)


class _CudaTensors(Target):
    """Copies on a stream of its own, beside the model's kernels."""

    def __init__(self, device: torch.device) -> None:
        super().__init__()
        self._device = device
        self._stream = torch.cuda.Stream(device, priority=-1)
        # PyTorch also calls other makers' cards "cuda".
        with suppress(CudaError):
            self.gpu = gpu_numbered(device.index)

    def enter_thread(self) -> None:
        """Or the thread would start a context on the first GPU too."""
        torch.cuda.set_device(self._device)

    def empty(self, shape: Sequence[int], dtype: np.dtype[Any]) -> NDArray[Any]:
        """PyTorch reuses its pinned blocks, which spares a fault for each page and a copy on the way up."""
        stored = torch.int16 if dtype == BFLOAT16 else getattr(torch, dtype.name)
        pinned: NDArray[Any] = torch.empty(shape, dtype=stored, pin_memory=True).numpy().view(dtype)
        return pinned

    def batch_of(self, arrays: Mapping[str, Any], about: Mapping[str, Any], *, is_borrowed: bool) -> Batch:
        with torch.cuda.stream(self._stream):
            return super().batch_of(arrays, about, is_borrowed=is_borrowed)

    def keep(self, array: NDArray[Any] | CudaArray, *, is_borrowed: bool) -> Any:
        """The driver copies from a slot on the GPU, since wrapping that for PyTorch takes longer than the copy."""
        if not isinstance(array, CudaArray):
            return _tensor_of(array).to(self._device, copy=True)
        dtype = torch.bfloat16 if array.dtype == BFLOAT16 else getattr(torch, array.dtype.name)
        kept = torch.empty(array.shape, dtype=dtype, device=self._device)
        if array.nbytes > 0:
            gpu_numbered(array.device).start_copy(
                kept.data_ptr(), array.address, array.nbytes, self._stream.cuda_stream
            )
        return kept

    def settle(self) -> None:
        self._stream.synchronize()

    def hand_over(self, batch: Batch) -> None:
        """Or PyTorch could give a dropped tensor's memory to a new batch while the model's kernels still read it."""
        stream = torch.cuda.current_stream(self._device)
        for output in batch.values():
            for tensor in output if isinstance(output, list) else [output]:
                if isinstance(tensor, torch.Tensor):
                    tensor.record_stream(stream)


def _device_of(device: Device, device_id: int | None = None) -> torch.device:
    if device is None:
        # A forked worker cannot use CUDA.
        has_gpu = torch.utils.data.get_worker_info() is None and torch.cuda.is_available()
        device = "cpu" if not has_gpu else "cuda" if device_id is None else device_id
    chosen = torch.device(device)
    return torch.device("cuda", torch.cuda.current_device()) if chosen == torch.device("cuda") else chosen


def _target_on(device: torch.device) -> Target:
    return _CudaTensors(device) if device.type == "cuda" else _Tensors(device)


class _OnDevice(BaseClient):
    def __init__(self, url: Urls = None, *, device: Device = None, **options: Unpack[Options]) -> None:
        self.device = _device_of(device)
        super().__init__(url, **options)
        self._arguments["device"] = self.device

    def _make_target(self) -> Target:
        return _target_on(self.device)


class Client(_OnDevice, _client.Client):
    """`headrace.Client`, giving tensors on `device`: by default the current GPU, or without one the CPU."""


class AsyncClient(_OnDevice, _async_client.AsyncClient):
    """`Client` for asyncio."""


class Loader(_loader.Loader):
    """`headrace.Loader`, giving tensors on `device`: by default the current GPU, or without one the CPU."""

    def __init__(
        self,
        pipeline: PipelineLike,
        *,
        device: Device = None,
        **options: Unpack[_loader.LoaderOptions],
    ) -> None:
        self.device = _device_of(device, device_id_of(pipeline))
        super().__init__(pipeline, **options)

    def _make_target(self) -> Target:
        return _target_on(self.device)
