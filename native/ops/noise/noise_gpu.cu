#include "ops/noise/gaussian.h"
#include "ops/noise/shot_and_salt.h"
#include "ops/task_operator.cuh"

namespace headrace {

template void launch_tasks(const std::vector<RowTask<AddNoise>>&, GpuContext&);
template void launch_tasks(const std::vector<RowTask<ShotNoise>>&, GpuContext&);
template void launch_tasks(const std::vector<RowTask<Sprinkling>>&, GpuContext&);

}  // namespace headrace
