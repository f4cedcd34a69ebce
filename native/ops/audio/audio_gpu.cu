#include <bit>

#include "ops/audio/fft.h"
#include "ops/audio/kernels.h"
#include "ops/audio/mfcc.h"
#include "ops/audio/nonsilent_region.h"
#include "ops/task_operator.cuh"
#include "ops/tile_kernel.cuh"

namespace headrace {

template void launch_tasks(const std::vector<RowTask<audio::WidenSamples>>&, GpuContext&);
template void launch_tasks(const std::vector<RowTask<audio::SplitChannels>>&, GpuContext&);
template void launch_tasks(const std::vector<RowTask<audio::SincFilter>>&, GpuContext&);
template void launch_tasks(const std::vector<RowTask<audio::Preemphasis>>&, GpuContext&);
template void launch_tasks(const std::vector<RowTask<audio::MelFilters>>&, GpuContext&);
template void launch_tasks(const std::vector<RowTask<audio::MatrixProduct>>&, GpuContext&);
template void launch_tasks(const std::vector<RowTask<audio::FoldMaximum>>&, GpuContext&);
template void launch_tasks(const std::vector<RowTask<audio::Decibels>>&, GpuContext&);
template void launch_tasks(const std::vector<RowTask<audio::CutWindows>>&, GpuContext&);
template void launch_tasks(const std::vector<RowTask<audio::FftPass>>&, GpuContext&);
template void launch_tasks(const std::vector<RowTask<audio::Magnitudes>>&, GpuContext&);
template void launch_tasks(const std::vector<audio::SilenceSearch>&, GpuContext&);

namespace audio {
namespace {

struct TransformTiles : WholeTransform {
  static constexpr int kBlocksAtOnce = 5;

  explicit TransformTiles(const WholeTransform& job)
      : WholeTransform(job),
        shift(std::min(4, static_cast<int>(std::bit_width<uint64_t>(kMostPoints / magnitudes.points)) - 1)) {}

  HR_HD int64_t tiles() const { return ceil_div<int64_t>(cut.width, 1 << shift); }
  size_t shared_bytes() const { return 2 * sizeof(Complex) * magnitudes.points << shift; }

  __device__ void operator()(uint32_t tile, void* shared) const {
    const int abreast = 1 << shift, points = static_cast<int>(magnitudes.points);
    const int64_t first = int64_t{tile} << shift;
    const int window = threadIdx.x & (abreast - 1);
    const auto run_step = [&](const auto& step) {
      if (first + window < cut.width) {
        const int rows = static_cast<int>(step.rows);
        for (int row = threadIdx.x >> shift; row < rows; row += kTileThreads >> shift)
          step.template run<1>(row, window, 1);
      }
      __syncthreads();
    };
    float *current = static_cast<float*>(shared), *spare = current + 2 * points * abreast;

    CutWindows cutting = cut;
    cutting.width = abreast, cutting.out = current, cutting.start += first * cut.step;
    run_step(cutting);
    for (int round = 0; round < (chirp ? 2 : 1); ++round) {
      for (int pass = 0, joined = 1; pass < passes; joined *= radixes[pass++]) {
        run_step(FftPass{points / radixes[pass],
                         abreast,
                         {current, abreast},
                         {spare, abreast},
                         magnitudes.roots,
                         round == 1 && pass == 0 ? chirp : nullptr,
                         radixes[pass],
                         joined});
        float* const done = spare;
        spare = current, current = done;
      }
    }
    Magnitudes finishing = magnitudes;
    finishing.in = {current, abreast}, finishing.out += first * magnitudes.window_stride;
    run_step(finishing);
  }

  // A tile has 2^shift windows.
  int shift;
};

}  // namespace

void transform_on_gpu(std::span<const WholeTransform> batch, GpuContext& gpu) {
  for_each_tile(gpu, std::vector<TransformTiles>(batch.begin(), batch.end()), "computing spectrograms");
}

}  // namespace audio
}  // namespace headrace
