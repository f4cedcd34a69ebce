#include "ops/patchify/patchify.h"
#include "ops/task_operator.cuh"

namespace headrace {

template void launch_tasks(const std::vector<PatchColumns>&, GpuContext&);
template void launch_tasks(const std::vector<PatchIndexes>&, GpuContext&);

}  // namespace headrace
