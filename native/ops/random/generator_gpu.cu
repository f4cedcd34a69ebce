#include "ops/random/generator.h"
#include "ops/task_operator.cuh"

namespace headrace {

template void launch_tasks(const std::vector<DrawTask>&, GpuContext&);

}  // namespace headrace
