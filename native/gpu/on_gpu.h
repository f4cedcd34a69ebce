#pragma once

#include <cuda_runtime.h>

#include <thread>

namespace headrace {

// Runs `work` with that GPU current, unless it cannot be used. A thread of its own leaves the caller's device as it is.
template <class Work>
void on_gpu(int index, Work work) {
  std::thread([&] {
    if (cudaSetDevice(index) == cudaSuccess) work();
  }).join();
}

}  // namespace headrace
