#pragma once

#include "gpu/for_each.cuh"

namespace headrace {

// Instantiate it as `template void launch_tasks(const std::vector<MyTask>&, GpuContext&);`.
template <class Task>
void launch_tasks(const std::vector<Task>& tasks, GpuContext& gpu) {
  for_each_index(gpu, tasks, "running an operator");
}

}  // namespace headrace
