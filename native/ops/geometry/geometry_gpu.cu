#include "ops/geometry/tasks.h"
#include "ops/task_operator.cuh"

namespace headrace {

template void launch_tasks(const std::vector<CopyMatricesTask>&, GpuContext&);
template void launch_tasks(const std::vector<MapPointsTask<float, float>>&, GpuContext&);
template void launch_tasks(const std::vector<MapPointsTask<uint8_t, float>>&, GpuContext&);
template void launch_tasks(const std::vector<MapPointsTask<uint8_t, uint8_t>>&, GpuContext&);
template void launch_tasks(const std::vector<MapPointsTask<void, void>>&, GpuContext&);

}  // namespace headrace
