#include "ops/colour/mix_channels.h"
#include "ops/task_operator.cuh"

namespace headrace {

template void launch_tasks(const std::vector<RowTask<MixChannels>>&, GpuContext&);

}  // namespace headrace
