#include "ops/camera/debayer.h"
#include "ops/camera/jpeg_distortion.h"
#include "ops/task_operator.cuh"

namespace headrace {

template void launch_tasks(const std::vector<RowTask<camera::Debayering>>&, GpuContext&);
template void launch_tasks(const std::vector<RowTask<camera::Subsampling>>&, GpuContext&);
template void launch_tasks(const std::vector<RowTask<camera::Quantizing>>&, GpuContext&);
template void launch_tasks(const std::vector<RowTask<camera::Upsampling>>&, GpuContext&);

}  // namespace headrace
