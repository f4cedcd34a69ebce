#include <cstdint>

#include "core/shared_library.h"
#include "gpu/check.h"
#include "gpu/imported_memory.h"

namespace headrace {

ImportedMemory::ImportedMemory(int gpu, std::string_view handle) : gpu_(gpu) {
  cudaIpcMemHandle_t opened{};
  handle.copy(opened.reserved, sizeof opened.reserved);
  use_gpu(gpu_);
  void* data = nullptr;
  if (const cudaError_t status = cudaIpcOpenMemHandle(&data, opened, cudaIpcMemLazyEnablePeerAccess)) {
    cudaGetLastError();
    fail(code::kInvalidInput, "CUDA cannot open the handle on GPU ", gpu_, " (", cudaGetErrorString(status),
         "); it must be of live cudaMalloc memory on that card, and the client must share the server's IPC namespace");
  }
  data_ = static_cast<std::byte*>(data);
}

ImportedMemory::~ImportedMemory() {
  if (cudaSetDevice(gpu_) != cudaSuccess || cudaIpcCloseMemHandle(data_) != cudaSuccess) cudaGetLastError();
}

size_t ImportedMemory::size() const {
  // The runtime has no such call, and the driver is not linked.
  using AddressRange = int(uintptr_t*, size_t*, uintptr_t);
  static const auto range = SharedLibrary("libcuda.so.1").find<AddressRange>("cuMemGetAddressRange_v2");
  use_gpu(gpu_);
  const auto address = reinterpret_cast<uintptr_t>(data_);
  uintptr_t base = 0;
  size_t bytes = 0;
  if (!range || range(&base, &bytes, address) != 0) fail(code::kInternal, "CUDA does not tell a region's size");
  return base + bytes - address;
}

void ImportedMemory::copy(std::byte* to, const std::byte* from, size_t bytes) const {
  use_gpu(gpu_);
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, cudaStreamPerThread), "copying a region");
  check(cudaStreamSynchronize(cudaStreamPerThread), "copying a region");
}

}  // namespace headrace
