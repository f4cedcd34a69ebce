#include "ops/task_operator.cuh"
#include "ops/tensors/converting_rows.h"
#include "ops/tensors/folding.h"
#include "ops/tensors/normalizing.h"
#include "ops/tensors/one_hot.h"
#include "ops/tensors/row_copy.h"

namespace headrace {

template void launch_tasks(const std::vector<tensors::RowCopy>&, GpuContext&);
template void launch_tasks(const std::vector<tensors::ConvertingRows>&, GpuContext&);
template void launch_tasks(const std::vector<tensors::ClassMarking>&, GpuContext&);
template void launch_tasks(const std::vector<tensors::Folding>&, GpuContext&);
template void launch_tasks(const std::vector<tensors::Finishing>&, GpuContext&);
template void launch_tasks(const std::vector<tensors::ScalingSetup>&, GpuContext&);
template void launch_tasks(const std::vector<tensors::Normalizing>&, GpuContext&);

}  // namespace headrace
