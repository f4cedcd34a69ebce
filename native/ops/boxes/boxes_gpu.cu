#include "ops/boxes/box_encoder.h"
#include "ops/task_operator.cuh"

namespace headrace {

template void launch_tasks(const std::vector<RowTask<boxes::RankingAnchors>>&, GpuContext&);
template void launch_tasks(const std::vector<RowTask<boxes::EncodingAnchors>>&, GpuContext&);

}  // namespace headrace
