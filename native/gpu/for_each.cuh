#pragma once

#include <algorithm>
#include <vector>

#include "gpu/check.h"
#include "gpu/context.h"

namespace headrace {

// The most that a grid's second and third dimensions take.
inline constexpr size_t kMaxGridSide = 65535;

template <class Task>
__global__ void __launch_bounds__(256) for_each_kernel(const Task* __restrict__ tasks) {
  static_assert(sizeof(Task) % 4 == 0);
  // Every element reads the task, and run-time indexes into a private copy would go through local memory.
  __shared__ alignas(16) uint32_t words[sizeof(Task) / 4];
  for (unsigned word = threadIdx.x; word < sizeof(Task) / 4; word += blockDim.x) {
    words[word] = reinterpret_cast<const uint32_t*>(tasks + blockIdx.y)[word];
  }
  __syncthreads();
  const Task& task = *reinterpret_cast<const Task*>(words);
  const int64_t count = task.count(), stride = int64_t{gridDim.x} * blockDim.x;
  for (int64_t index = int64_t{blockIdx.x} * blockDim.x + threadIdx.x; index < count; index += stride) task(index);
}

// Runs task(index) for each index below task.count(), for all tasks of a ragged batch in one launch.
// A task is trivially copyable, and both members are HR_HD.
template <class Task>
void for_each_index(GpuContext& gpu, const std::vector<Task>& tasks, const char* doing) {
  int64_t most = 0;
  for (const Task& task : tasks) most = std::max<int64_t>(most, task.count());
  if (most == 0) return;
  const Task* uploaded = gpu.upload(tasks);
  const int64_t enough = ceil_div<int64_t>(32 * gpu.multiprocessors(), static_cast<int64_t>(tasks.size()));
  const auto blocks = static_cast<unsigned>(std::min(ceil_div<int64_t>(most, 256), enough));
  for (size_t first = 0; first < tasks.size(); first += kMaxGridSide) {
    const dim3 grid(blocks, static_cast<unsigned>(std::min(kMaxGridSide, tasks.size() - first)));
    for_each_kernel<<<grid, 256, 0, gpu.stream()>>>(uploaded + first);
    check_launch(doing);
  }
}

}  // namespace headrace
