#include "ops/audio/fft.h"
#include "ops/audio/kernels.h"
#include "ops/task_operator.cuh"

namespace headrace {

template void launch_tasks(const std::vector<RowTask<audio::SplitChannels>>&, GpuContext&);
template void launch_tasks(const std::vector<RowTask<audio::SincFilter>>&, GpuContext&);
template void launch_tasks(const std::vector<RowTask<audio::Preemphasis>>&, GpuContext&);
template void launch_tasks(const std::vector<RowTask<audio::MelFilters>>&, GpuContext&);
template void launch_tasks(const std::vector<RowTask<audio::FoldMaximum>>&, GpuContext&);
template void launch_tasks(const std::vector<RowTask<audio::Decibels>>&, GpuContext&);
template void launch_tasks(const std::vector<RowTask<audio::CutWindows>>&, GpuContext&);
template void launch_tasks(const std::vector<RowTask<audio::FftPass>>&, GpuContext&);
template void launch_tasks(const std::vector<RowTask<audio::Magnitudes>>&, GpuContext&);

}  // namespace headrace
