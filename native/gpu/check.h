#pragma once

#include <cuda_runtime.h>

#include "core/error.h"

namespace headrace {

inline void check(cudaError_t status, const char* doing) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Or the next launch would report this fault as its own.
  fail(status == cudaErrorMemoryAllocation ? code::kOutOfMemory : code::kInternal, "CUDA failed while ", doing, ": ",
       cudaGetErrorString(status));
}

inline void check_launch(const char* kernel) { check(cudaGetLastError(), kernel); }

// Makes it the calling thread's device.
inline void use_gpu(int index) { check(cudaSetDevice(index), "starting on a GPU"); }

}  // namespace headrace
