#include "ops/displace/displace.h"
#include "ops/task_operator.cuh"

namespace headrace {

template void launch_tasks(const std::vector<RowTask<Displacing>>&, GpuContext&);
template void launch_tasks(const std::vector<RowTask<DisplacingInFours>>&, GpuContext&);

}  // namespace headrace
