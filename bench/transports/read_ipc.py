"""Writes part of a CUDA IPC buffer to stdout. It needs only the driver.

Usage: python read_ipc.py GPU_UUID BASE64_HANDLE OFFSET BYTES
"""

import base64
import ctypes
import sys
import uuid

LAZY_ENABLE_PEER_ACCESS = 1


class IpcHandle(ctypes.Structure):
    _fields_ = (("reserved", ctypes.c_ubyte * 64),)


def main() -> None:
    gpu, handle, offset, size = sys.argv[1], base64.b64decode(sys.argv[2]), int(sys.argv[3]), int(sys.argv[4])
    driver = ctypes.CDLL("libcuda.so.1")

    def call(name: str, *args: object) -> None:
        if status := getattr(driver, name)(*args):
            sys.exit(f"{name} failed with CUDA error {status}")

    count, device, found = ctypes.c_int(), ctypes.c_int(), ctypes.create_string_buffer(16)
    call("cuInit", 0)
    call("cuDeviceGetCount", ctypes.byref(count))
    for ordinal in range(count.value):
        call("cuDeviceGet", ctypes.byref(device), ordinal)
        call("cuDeviceGetUuid_v2", found, device)
        if found.raw == uuid.UUID(gpu.removeprefix("GPU-")).bytes:
            break
    else:
        sys.exit(f"there is no {gpu} here")

    context, address, data = ctypes.c_void_p(), ctypes.c_uint64(), ctypes.create_string_buffer(size)
    call("cuDevicePrimaryCtxRetain", ctypes.byref(context), device)
    call("cuCtxSetCurrent", context)
    call("cuIpcOpenMemHandle_v2", ctypes.byref(address), IpcHandle.from_buffer_copy(handle), LAZY_ENABLE_PEER_ACCESS)
    call("cuMemcpyDtoH_v2", data, ctypes.c_uint64(address.value + offset), ctypes.c_size_t(size))
    call("cuIpcCloseMemHandle", address)
    sys.stdout.buffer.write(data.raw)


if __name__ == "__main__":
    main()
