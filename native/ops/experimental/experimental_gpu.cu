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

// A block keeps a patch of an image in shared memory, with its border filled in. A thread takes one column of it.
struct CorrelatingTiles {
  static constexpr int kBlocksAtOnce = 5;
  static constexpr int kRows = 16, kMostRows = 32, kPitch = kTileThreads + 64;

  static bool takes(const Correlating& job) {
    return job.taps[0] == 1 && job.in_extents[0] == 1 && job.out_extents[1] >= kRows / 2 &&
           kRows + job.taps[1] - 1 <= kMostRows && kTileThreads + (job.taps[2] - 1) * job.channels <= kPitch &&
           job.rows * job.width <= INT32_MAX && job.rows * job.width > 0;
  }

  explicit CorrelatingTiles(const Correlating& given)
      : job(given),
        across(static_cast<uint32_t>(ceil_div<int64_t>(job.width, kTileThreads))),
        down(static_cast<uint32_t>(ceil_div<int64_t>(job.out_extents[1], kRows))),
        images(static_cast<uint32_t>(job.rows / job.out_extents[1])) {}

  HR_HD int64_t tiles() const { return int64_t{across} * down * images; }
  HR_HD int patch_rows() const { return kRows + static_cast<int>(job.taps[1]) - 1; }
  size_t shared_bytes() const { return sizeof(float) * (patch_rows() * kPitch + job.taps[1] * job.taps[2]); }

  __device__ void operator()(uint32_t tile, void* shared) const {
    const uint32_t band = tile / across, image = band / down;
    const int left = (tile - band * across) * kTileThreads, top = (band - image * down) * kRows;
    const auto tall = static_cast<int>(job.taps[1]), wide = static_cast<int>(job.taps[2]);
    const auto channels = static_cast<int>(job.channels);
    const int rows = patch_rows();
    float *patch = static_cast<float*>(shared), *weights = patch + rows * kPitch;

    const int64_t first_tap = (image < job.volumes_a_filter ? 0 : image / job.volumes_a_filter) * tall * wide;
    for (int tap = threadIdx.x; tap < tall * wide; tap += kTileThreads)
      weights[tap] = FloatView::at(job.weights, first_tap + tap);
    const FloatView in = job.in;
    const int64_t in_height = job.in_extents[1], in_width = job.in_extents[2] * channels, y = top - job.anchor[1];
    for (int column = threadIdx.x; column < kTileThreads + (wide - 1) * channels; column += kTileThreads) {
      int64_t at = int64_t{left} + column - job.anchor[2] * channels;
      if (at < 0 || at >= in_width) {
        const int64_t x = (int64_t{left} + column) / channels - job.anchor[2];
        at += (job.inside(x, job.in_extents[2]) - x) * channels;
      }
      float* const to = patch + column;
      const int64_t start = image * in_height * in_width + at;
      if (at >= 0 && y >= 0 && y + rows <= in_height && in.dtype == DType::kUInt8) {
        const uint8_t* from = static_cast<const uint8_t*>(in.data) + start + y * in_width;
#pragma unroll 6
        for (int row = 0; row < rows; ++row, from += in_width) to[row * kPitch] = __ldg(from);
        continue;
      }
      const float outside = job.fill.data ? FloatView::at(job.fill, 0) : 0;
#pragma unroll 1
      for (int row = 0; row < rows; ++row) {
        const int64_t line = job.inside(y + row, in_height);
        to[row * kPitch] = outside;
        if (at >= 0 && line >= 0) in.load(start + line * in_width, 1, to + row * kPitch);
      }
    }
    __syncthreads();

    const int64_t width = job.width, height = job.out_extents[1];
    if (left + threadIdx.x >= width) return;
    float sums[kRows] = {};
#pragma unroll 1
    for (int dy = 0; dy < tall; ++dy) {
#pragma unroll 1
      for (int dx = 0; dx < wide; ++dx) {
        const float weight = weights[dy * wide + dx], *from = patch + dy * kPitch + dx * channels + threadIdx.x;
#pragma unroll
        for (int row = 0; row < kRows; ++row) sums[row] += weight * from[row * kPitch];
      }
    }
    const FloatView out = job.out;
    const int64_t first = (image * height + top) * width + left + threadIdx.x;
#pragma unroll
    for (int row = 0; row < kRows; ++row) {
      if (top + row < height) out.store(first + row * width, 1, sums + row);
    }
  }

  Correlating job;
  uint32_t across, down, images;
};

}  // namespace

std::vector<Correlating> correlate_images_on_gpu(std::span<const Correlating> batch, GpuContext& gpu) {
  std::vector<CorrelatingTiles> tiled;
  std::vector<Correlating> others;
  for (const Correlating& job : batch)
    CorrelatingTiles::takes(job) ? void(tiled.emplace_back(job)) : others.push_back(job);
  for_each_tile(gpu, tiled, "filtering");
  return others;
}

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
