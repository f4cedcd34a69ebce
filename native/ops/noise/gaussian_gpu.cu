#include "ops/noise/gaussian.h"
#include "ops/task_operator.cuh"

namespace headrace {

template void launch_tasks(const std::vector<RowTask<AddNoise>>&, GpuContext&);

}  // namespace headrace
