#include "ops/experimental/kernels.h"
#include "ops/task_operator.cuh"
#include "ops/tile_kernel.cuh"

namespace headrace {
namespace experimental {
namespace {

struct ClearingCounts {
  HR_HD int64_t count() const { return image.planes * image.channels * kLevels; }
  HR_HD void operator()(int64_t index) const { image.counts[index] = 0; }

  Planes image;
};

// A tile is a stretch of one channel, which a block counts in shared memory. Each thread owns one level.
struct CountingTiles {
  static_assert(kTileThreads == kLevels);
  static constexpr int kBlocksAtOnce = 6;
  static constexpr int64_t kPixels = 8192;

  HR_HD int64_t histograms() const { return image.planes * image.channels; }
  HR_HD int64_t tiles() const { return histograms() * ((image.pixels + kPixels - 1) / kPixels); }
  size_t shared_bytes() const { return kLevels * sizeof(uint32_t); }

  __device__ void operator()(uint32_t tile, void* shared) const {
    auto* counts = static_cast<uint32_t*>(shared);
    const int64_t histogram = tile % histograms(), first = tile / histograms() * kPixels;
    const int64_t step = image.channels, last = first + kPixels < image.pixels ? first + kPixels : image.pixels;
    const uint8_t* channel = image.in + histogram / step * image.pixels * step + histogram % step;
    counts[threadIdx.x] = 0;
    __syncthreads();
    for (int64_t pixel = first + threadIdx.x; pixel < last; pixel += kTileThreads)
      atomicAdd(&counts[channel[pixel * step]], 1u);
    __syncthreads();
    if (counts[threadIdx.x] > 0) atomicAdd(&image.counts[histogram * kLevels + threadIdx.x], counts[threadIdx.x]);
  }

  Planes image;
};

}  // namespace

void count_levels_on_gpu(std::span<const Planes> batch, GpuContext& gpu) {
  std::vector<ClearingCounts> clearing;
  std::vector<CountingTiles> counting;
  for (const Planes& image : batch) clearing.push_back({image}), counting.push_back({image});
  for_each_index(gpu, clearing, "clearing histograms");
  for_each_tile(gpu, counting, "counting levels");
}

}  // namespace experimental

template void launch_tasks(const std::vector<experimental::Tabulating>&, GpuContext&);
template void launch_tasks(const std::vector<experimental::LookingUp>&, GpuContext&);
template void launch_tasks(const std::vector<RowTask<experimental::Correlating>>&, GpuContext&);

}  // namespace headrace
