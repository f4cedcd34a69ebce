"""The loader and the clients for other frameworks on a GPU, such as JAX and CuPy. They need only NVIDIA's driver."""

from __future__ import annotations

import weakref
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from . import _async_client, _client, _loader
from ._base_client import BaseClient, Options, Urls
from ._dlpack import CudaArray
from ._driver import Gpu, gpu_numbered
from ._target import Target
from .pipeline import PipelineLike

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["AsyncClient", "Client", "CudaArray", "Loader"]


class _CudaArrays(Target):
    gpu: Gpu

    def __init__(self, gpu: Gpu) -> None:
        super().__init__()
        self.gpu = gpu

    def keep(self, array: NDArray[Any] | CudaArray, *, is_borrowed: bool) -> CudaArray:
        kept = CudaArray(self.gpu.allocate(array.nbytes), array.shape, array.dtype, self.gpu.ordinal)
        weakref.finalize(kept, self.gpu.free, kept.address).atexit = False  # type: ignore[misc]
        self.gpu.copy(kept.address, array.address if isinstance(array, CudaArray) else array.ctypes.data, array.nbytes)
        return kept


class _OnDevice(BaseClient):
    def __init__(self, url: Urls = None, *, device: int = 0, **options: Unpack[Options]) -> None:
        self.device = device
        super().__init__(url, **options)
        self._arguments["device"] = device

    def _make_target(self) -> Target:
        return _CudaArrays(gpu_numbered(self.device))


class Client(_OnDevice, _client.Client):
    """`headrace.Client`, giving a `CudaArray` for each tensor. Freeing one waits for the GPU's work so far."""


class AsyncClient(_OnDevice, _async_client.AsyncClient):
    """`Client` for asyncio."""


class Loader(_loader.Loader):
    """`headrace.Loader`, giving a `CudaArray` for each tensor. Freeing one waits for the GPU's work so far."""

    def __init__(self, pipeline: PipelineLike, *, device: int = 0, **options: Unpack[_loader.LoaderOptions]) -> None:
        self.device = device
        super().__init__(pipeline, **options)

    def _make_target(self) -> Target:
        return _CudaArrays(gpu_numbered(self.device))
