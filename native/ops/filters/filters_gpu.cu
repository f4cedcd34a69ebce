#include "ops/filters/kernels.h"
#include "ops/task_operator.cuh"

namespace headrace {

template void launch_tasks(const std::vector<RowTask<filters::ConvolveAxis>>&, GpuContext&);
template void launch_tasks(const std::vector<RowTask<filters::FillBox>>&, GpuContext&);

}  // namespace headrace
