#include "gpu/for_each.cuh"
#include "ops/warp/warp_kernels.h"

namespace headrace {
namespace {

constexpr int kTileSide = 32, kTileRowsAtOnce = 8, kMostTiledPixelBytes = 16;

HR_HD int64_t tile_count(const Warp& warp) {
  return warp.frames * warp.extents[2] * ceil_div<int64_t>(warp.extents[1], kTileSide) *
         ceil_div<int64_t>(warp.extents[0], kTileSide);
}

// Copies pixels through shared memory, so that reads run along the input's rows and writes along the output's.
__global__ void __launch_bounds__(kTileSide* kTileRowsAtOnce) copy_tiles(const Warp* __restrict__ warps) {
  __shared__ Warp warp;
  // The padding puts each row in another bank.
  __shared__ std::byte tile[kTileSide][kTileSide * kMostTiledPixelBytes + 4];
  const int lane = static_cast<int>(threadIdx.x), first_line = static_cast<int>(threadIdx.y);
  if (lane == 0 && first_line == 0) warp = warps[blockIdx.y];
  __syncthreads();

  const int64_t columns = ceil_div<int64_t>(warp.extents[0], kTileSide),
                rows = ceil_div<int64_t>(warp.extents[1], kTileSide);
  const int64_t tiles = tile_count(warp);
  const int pixel_bytes = static_cast<int>(warp.channels) * warp.element_bytes;
  const bool transposes = llabs(warp.map.steps[1][0]) > llabs(warp.map.steps[0][0]);
  for (int64_t index = blockIdx.x; index < tiles; index += gridDim.x) {
    const int64_t band = index / columns, plane = band / rows, frame = plane / warp.extents[2];
    const int64_t left = (index - band * columns) * kTileSide, top = (band - plane * rows) * kTileSide;
    const int64_t z = plane - frame * warp.extents[2];
    const int width = static_cast<int>(clamp_to<int64_t>(warp.extents[0] - left, 0, kTileSide));
    const int height = static_cast<int>(clamp_to<int64_t>(warp.extents[1] - top, 0, kTileSide));

    for (int line = first_line; line < kTileSide; line += kTileRowsAtOnce) {
      const int x = transposes ? line : lane, y = transposes ? lane : line;
      if (x < width && y < height)
        warp.copy_pixel(warp.locate_nearest(frame, left + x, top + y, z), &tile[y][x * pixel_bytes]);
    }
    __syncthreads();
    for (int y = first_line; y < height; y += kTileRowsAtOnce) {
      std::byte* row = warp.output + warp.destination(frame, left, top + y, z) * warp.element_bytes;
      for (int byte = lane; byte < width * pixel_bytes; byte += kTileSide) row[byte] = tile[y][byte];
    }
    __syncthreads();
  }
}

bool is_tiled(const Warp& warp) { return warp.copies() && warp.channels * warp.element_bytes <= kMostTiledPixelBytes; }

void copy_in_tiles(std::span<const Warp> batch, GpuContext& gpu) {
  std::vector<Warp> warps;
  int64_t most = 0;
  for (const Warp& warp : batch) {
    if (is_tiled(warp)) most = std::max(most, tile_count(warps.emplace_back(warp)));
  }
  if (warps.empty()) return;
  const Warp* uploaded = gpu.upload(warps);
  const auto blocks =
      static_cast<unsigned>(std::min(most, ceil_div<int64_t>(32 * gpu.multiprocessors(), std::ssize(warps))));
  for (size_t first = 0; first < warps.size(); first += kMaxGridSide) {
    const dim3 grid(blocks, static_cast<unsigned>(std::min(kMaxGridSide, warps.size() - first)));
    copy_tiles<<<grid, dim3(kTileSide, kTileRowsAtOnce), 0, gpu.stream()>>>(uploaded + first);
    check_launch("turning images");
  }
}

template <class Sampler>
struct SampleTask {
  HR_HD int64_t count() const { return warp.frames * warp.extents[2] * warp.extents[1] * warp.extents[0]; }

  HR_HD void operator()(int64_t index) const {
    const int64_t row = index / warp.extents[0], plane = row / warp.extents[1], frame = plane / warp.extents[2];
    Sampler::compute(warp, frame, index - row * warp.extents[0], row - plane * warp.extents[1],
                     plane - frame * warp.extents[2]);
  }

  Warp warp;
};

template <class Sampler>
void sample_with(std::span<const Warp> batch, GpuContext& gpu) {
  std::vector<SampleTask<Sampler>> tasks;
  for (const Warp& warp : batch) {
    visit_sampler(warp, [&](auto sampler) {
      if (std::is_same_v<decltype(sampler), Sampler> && !is_tiled(warp)) tasks.push_back({warp});
    });
  }
  for_each_index(gpu, tasks, "warping images");
}

}  // namespace

void warp_on_gpu(std::span<const Warp> batch, GpuContext& gpu) {
  copy_in_tiles(batch, gpu);
  sample_with<WarpSampler<uint8_t, uint8_t>>(batch, gpu);
  sample_with<WarpSampler<uint8_t, float>>(batch, gpu);
  sample_with<WarpSampler<float, float>>(batch, gpu);
  sample_with<WarpSampler<void, void>>(batch, gpu);
}

}  // namespace headrace
