#pragma once

#include <span>
#include <vector>

#include "core/cpu_context.h"

namespace headrace {

// Bytes to move between the GPU and itself or pinned host memory.
struct Copy {
  std::byte* to;
  const std::byte* from;
  size_t bytes;
};

// What a GPU kernel's host code works with: one stream, on the calling thread's current device.
// It names no CUDA type, so that plain C++ files can pass it along.
class GpuContext {
 public:
  virtual ~GpuContext() = default;

  virtual int index() const = 0;
  virtual CudaStream stream() const = 0;
  virtual int multiprocessors() const = 0;

  // For host work within a GPU step. Its account is the running step's.
  virtual CpuContext& cpu() = 0;
  virtual Pool& device_pool() = 0;
  virtual Pool& pinned_pool() = 0;

  // Device memory. It is freed in the stream's order, so it may go out of scope right after a launch.
  Buffer scratch(size_t bytes) { return device_pool().allocate(bytes, cpu().account, stream()); }

  // Pinned host memory, which kernels can also read and write. It lasts until the launch ends.
  virtual std::byte* staging(size_t bytes) = 0;

  // Copies kernel parameters to device memory that lasts until the launch ends.
  template <class T>
  const T* upload(const std::vector<T>& values) {
    return static_cast<const T*>(upload_bytes(values.data(), values.size() * sizeof(T)));
  }

  // Queues the copies, merged into as few operations as their addresses allow.
  virtual void copy(std::span<const Copy> copies) = 0;

  // Waits for all that was queued, and throws if any of it failed.
  virtual void synchronize() = 0;

 protected:
  virtual const void* upload_bytes(const void* data, size_t bytes) = 0;
};

}  // namespace headrace
