#include "ops/displace/displace.h"
#include "ops/task_operator.cuh"

namespace headrace {

template void launch_tasks(const std::vector<RowTask<Displacing>>&, GpuContext&);

}  // namespace headrace
