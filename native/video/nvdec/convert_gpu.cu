#include <cstring>

#include "gpu/check.h"
#include "video/nvdec/convert_gpu.h"

namespace headrace::video::nvdec {
namespace {

constexpr int kThreads = 256;

struct Launch {
  Surface surface;
  DeviceAxis luma_down, luma_across, chroma_down, chroma_across;
  ColourTransform colour;
  int32_t pixels;
  int32_t steps[2];
  uint8_t* target;
};

__device__ void blend_down(const Surface& surface, const std::byte* plane, const DeviceAxis& down, int32_t length,
                           int16_t* row) {
  const std::byte* first = plane + down.firsts[blockIdx.x] * surface.pitch;
  const int16_t* weights = down.weights + blockIdx.x * down.stride;
  for (int32_t at = threadIdx.x; at < length; at += kThreads) {
    int32_t sum = 0;
#pragma unroll 4
    for (int32_t tap = 0; tap < down.taps; ++tap) {
      const std::byte* line = first + tap * surface.pitch;
      sum += weights[tap] * (surface.wide ? narrow(reinterpret_cast<const uint16_t*>(line)[at], 8)
                                          : reinterpret_cast<const uint8_t*>(line)[at]);
    }
    row[at] = carry(sum);
  }
}

__device__ uint8_t blend_across(const int16_t* row, int32_t spacing, const DeviceAxis& across, int32_t pixel) {
  const int16_t* window = row + across.firsts[pixel] * spacing;
  const int16_t* weights = across.weights + pixel * across.stride;
  int32_t sum = 0;
  for (int32_t tap = 0; tap < across.taps; ++tap) sum += weights[tap] * window[tap * spacing];
  return settle(sum);
}

// A block takes one row of the result: down the columns into shared memory, then across, and then to its colours.
__global__ void __launch_bounds__(kThreads) video_convert_kernel(const Launch launch) {
  extern __shared__ int16_t luma[];
  int16_t* chroma = luma + launch.luma_across.extent;
  blend_down(launch.surface, launch.surface.luma, launch.luma_down, launch.luma_across.extent, luma);
  blend_down(launch.surface, launch.surface.chroma, launch.chroma_down, 2 * launch.chroma_across.extent, chroma);
  __syncthreads();
  for (int32_t pixel = threadIdx.x; pixel < launch.pixels; pixel += kThreads) {
    const int32_t y = blend_across(luma, 1, launch.luma_across, pixel);
    const int32_t u = blend_across(chroma, 2, launch.chroma_across, pixel);
    const int32_t v = blend_across(chroma + 1, 2, launch.chroma_across, pixel);
    uint8_t* to = launch.target + 3 * (int64_t{blockIdx.x} * launch.steps[0] + int64_t{pixel} * launch.steps[1]);
#pragma unroll
    for (int channel = 0; channel < 3; ++channel) to[channel] = launch.colour.channel(channel, y, u, v);
  }
}

template <class T>
size_t append(std::vector<std::byte>& all, const std::vector<T>& items) {
  const size_t at = round_up<size_t>(all.size(), 16);
  all.resize(at + items.size() * sizeof(T));
  std::memcpy(all.data() + at, items.data(), items.size() * sizeof(T));
  return at;
}

}  // namespace

GpuConverter::GpuConverter(const Job& job, CudaStream stream) : conversion_(job.conversion), stream_(stream) {
  std::vector<std::byte> tables;
  size_t places[4][2];
  for (int index = 0; index < 4; ++index) {
    const PlaneAxis axis(conversion_, index % 2, index % 2 ? job.table.info.width : job.table.info.height, index / 2);
    axes_[index] = {nullptr, nullptr, axis.extent, axis.taps, axis.stride};
    places[index][0] = append(tables, axis.firsts);
    places[index][1] = append(tables, axis.weights);
  }
  tables_ = job.card->pool->allocate(tables.size(), job.source.account, stream);
  frame_ = job.card->pool->allocate(conversion_.frame_bytes(), job.source.account, stream);
  // From pageable memory the bytes are taken before this returns.
  check(cudaMemcpyAsync(tables_.data(), tables.data(), tables.size(), cudaMemcpyHostToDevice, stream),
        "weighing filters");
  for (int index = 0; index < 4; ++index) {
    axes_[index].firsts = reinterpret_cast<const int32_t*>(tables_.data() + places[index][0]);
    axes_[index].weights = reinterpret_cast<const int16_t*>(tables_.data() + places[index][1]);
  }
}

void GpuConverter::convert(const Surface& surface, std::span<Target* const> targets) {
  const Launch launch{surface,
                      axes_[0],
                      axes_[1],
                      axes_[2],
                      axes_[3],
                      conversion_.colour,
                      conversion_.extents[1],
                      {conversion_.steps[0], conversion_.steps[1]},
                      frame_.as<uint8_t>()};
  // At most 32 KiB, for the widest picture that the engines take.
  const size_t shared_bytes = (axes_[1].extent + 2 * axes_[3].extent) * sizeof(int16_t);
  video_convert_kernel<<<conversion_.extents[0], kThreads, shared_bytes, stream_>>>(launch);
  check_launch("converting a picture");
  for (const Target* target : targets) {
    check(cudaMemcpyAsync(target->to, frame_.data(), frame_.size(), cudaMemcpyDeviceToHost, stream_),
          "fetching a frame");
  }
}

}  // namespace headrace::video::nvdec
