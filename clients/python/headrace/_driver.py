"""The few calls of CUDA's driver that the loaders need. They work in the context that the frameworks share."""

import ctypes
import functools
import uuid
from ctypes import byref, c_char_p, c_int, c_size_t, c_uint64, c_void_p

_LAZY_ENABLE_PEER_ACCESS = 1
_NON_BLOCKING = 1
_PORTABLE = 1
_DEVICE_ORDINAL = 9


class CudaError(RuntimeError):
    pass


class _IpcHandle(ctypes.Structure):
    _fields_ = (("bytes", ctypes.c_char * 64),)


@functools.cache
def _library() -> ctypes.CDLL:
    try:
        return ctypes.CDLL("libcuda.so.1")
    except OSError as error:
        raise CudaError(f"NVIDIA's driver did not load: {error}") from None


def _call(name: str, *args: object) -> None:
    if status := getattr(_library(), name)(*args):
        text = c_char_p()
        _library().cuGetErrorString(status, byref(text))
        raise CudaError(f"{name} failed: {text.value.decode() if text.value else status}")


class Gpu:
    def __init__(self, ordinal: int) -> None:
        self.ordinal = ordinal
        device, name = c_int(), ctypes.create_string_buffer(16)
        self._context, self._stream = c_void_p(), c_void_p()
        _call("cuInit", 0)
        _call("cuDeviceGet", byref(device), ordinal)
        _call("cuDeviceGetUuid_v2", name, device)
        _call("cuDevicePrimaryCtxRetain", byref(self._context), device)
        self.uuid = str(uuid.UUID(bytes=name.raw))
        self._call("cuStreamCreate", byref(self._stream), _NON_BLOCKING)

    def open_handle(self, handle: bytes) -> int:
        address = c_uint64()
        self._call(
            "cuIpcOpenMemHandle_v2", byref(address), _IpcHandle.from_buffer_copy(handle), _LAZY_ENABLE_PEER_ACCESS
        )
        return address.value

    def close_handle(self, address: int) -> None:
        self._call("cuIpcCloseMemHandle", c_uint64(address))

    def register(self, address: int, length: int) -> None:
        """Pins host memory, so that the GPU copies from it directly.

        PyTorch's `cudaHostRegister` does the same, but a refusal there is raised again by the next kernel's launch.
        """
        self._call("cuMemHostRegister_v2", c_void_p(address), c_size_t(length), _PORTABLE)

    def unregister(self, address: int) -> None:
        self._call("cuMemHostUnregister", c_void_p(address))

    def allocate(self, length: int) -> int:
        address = c_uint64()
        self._call("cuMemAlloc_v2", byref(address), c_size_t(max(1, length)))
        return address.value

    def free(self, address: int) -> None:
        """Waits for all streams first, since any of them may still be reading."""
        self._call("cuCtxSynchronize")
        self._call("cuMemFree_v2", c_uint64(address))

    def copy(self, target: int, source: int, length: int) -> None:
        """From the host or the GPU. It has finished on return."""
        self.start_copy(target, source, length, self._stream.value)
        self._call("cuStreamSynchronize", self._stream)

    def start_copy(self, target: int, source: int, length: int, stream: int | None) -> None:
        self._call("cuMemcpyAsync", c_uint64(target), c_uint64(source), c_size_t(length), c_void_p(stream))

    def _call(self, name: str, *args: object) -> None:
        _call("cuCtxPushCurrent_v2", self._context)
        try:
            _call(name, *args)
        finally:
            _call("cuCtxPopCurrent_v2", byref(c_void_p()))


@functools.cache
def gpu_numbered(ordinal: int) -> Gpu:
    return Gpu(ordinal)


def copy_to_pointer(target: int, source: int, length: int) -> None:
    """From the host, to an address that may be the host's or any GPU's. It has finished on return."""
    ordinal = c_int()
    try:
        _call("cuPointerGetAttribute", byref(ordinal), _DEVICE_ORDINAL, c_uint64(target))
    except CudaError:
        ctypes.memmove(target, source, length)
        return
    gpu = gpu_numbered(ordinal.value)
    # The caller's kernels may still be writing there, as `torch.zeros` does.
    gpu._call("cuCtxSynchronize")
    gpu.copy(target, source, length)
