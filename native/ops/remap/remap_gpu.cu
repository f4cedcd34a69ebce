#include <map>

#include "gpu/for_each.cuh"
#include "ops/remap/gpu_task.h"
#include "ops/remap/pixel_task.h"

namespace headrace {
namespace {

// Each distinct table of a batch, uploaded once.
class DeviceTables {
 public:
  DeviceTables(std::span<const RemapJob> batch, GpuContext& gpu) {
    std::vector<std::byte> all;
    for (const RemapJob& job : batch) {
      const ChannelTable* table = job.remap.table.get();
      if (table && offsets_.emplace(table, all.size()).second) {
        all.insert(all.end(), table->entries.begin(), table->entries.end());
      }
    }
    if (!all.empty()) uploaded_ = gpu.upload(all);
  }

  const std::byte* of(const Remap& remap) const {
    return remap.table ? uploaded_ + offsets_.at(remap.table.get()) : nullptr;
  }

 private:
  std::map<const ChannelTable*, size_t> offsets_;
  const std::byte* uploaded_ = nullptr;
};

// A crop: runs of the input, copied back to back. An index is 16 aligned bytes of the output.
struct RunCopy {
  static bool takes(const Walk& walk) {
    const auto& axes = walk.axes;
    const int64_t size = size_of(walk.out_dtype);
    return walk.change == ValueChange::kNone && axes.size() <= 3 && axes.back().in_stride == 1 &&
           axes.back().extent * size >= 4 * kBytes && axes[0].extent * axes[0].out_stride * size <= INT32_MAX &&
           reinterpret_cast<uintptr_t>(walk.out) % kBytes == 0 &&
           std::ranges::none_of(axes, [](const auto& axis) { return axis.pads(); });
  }

  explicit RunCopy(const Walk& walk) : in(walk.in), out(walk.out) {
    const int64_t size = size_of(walk.out_dtype);
    std::vector axes = walk.axes;
    axes.insert(axes.begin(), 3 - axes.size(), {});
    run_bytes = static_cast<uint32_t>(axes[2].extent * size), runs_in_a_plane = static_cast<uint32_t>(axes[1].extent);
    bytes = static_cast<uint32_t>(axes[0].extent) * runs_in_a_plane * run_bytes;
    plane_stride = axes[0].in_stride * size, run_stride = axes[1].in_stride * size;
  }

  HR_HD int64_t count() const { return (bytes + kBytes - 1) / kBytes; }

  __device__ const std::byte* start_of(uint32_t run) const {
    const uint32_t plane = run < runs_in_a_plane ? 0 : run / runs_in_a_plane;
    return in + plane * plane_stride + (run - plane * runs_in_a_plane) * run_stride;
  }

  __device__ void operator()(int64_t index) const {
    const uint32_t first = static_cast<uint32_t>(index) * kBytes, run = first / run_bytes;
    const uint32_t within = first - run * run_bytes, left = run_bytes - within;
    const std::byte* from = start_of(run) + within;
    if (left < kBytes) {
      const std::byte* next = start_of(run + 1) - left;
      for (uint32_t at = 0; at < kBytes && first + at < bytes; ++at) out[first + at] = (at < left ? from : next)[at];
      return;
    }
    // The source has any alignment, so its bytes come from the words that hold them.
    const uint32_t skew = reinterpret_cast<uintptr_t>(from) % 4;
    const auto* words = reinterpret_cast<const uint32_t*>(from - skew);
    const uint32_t got[] = {__ldg(words), __ldg(words + 1), __ldg(words + 2), __ldg(words + 3),
                            skew ? __ldg(words + 4) : 0};
    const auto word = [&](int at) { return __funnelshift_r(got[at], got[at + 1], 8 * skew); };
    *reinterpret_cast<uint4*>(out + first) = {word(0), word(1), word(2), word(3)};
  }

  static constexpr uint32_t kBytes = 16;

  const std::byte* in;
  std::byte* out;
  int64_t plane_stride, run_stride;
  uint32_t bytes, run_bytes, runs_in_a_plane;
};

template <class Index>
void launch(std::span<const RemapJob> batch, GpuContext& gpu) {
  const std::vector<Walk> walks(batch.begin(), batch.end());
  const auto is_of_pixels = [](const Walk& walk) { return std::is_same_v<Index, int32_t> && PixelTask::takes(walk); };
  std::vector<WalkChannel> all_channels;
  for (const Walk& walk : walks) {
    if (!is_of_pixels(walk) && !RunCopy::takes(walk))
      all_channels.insert(all_channels.end(), walk.channels.begin(), walk.channels.end());
  }
  const WalkChannel* channels = all_channels.empty() ? nullptr : gpu.upload(all_channels);
  const DeviceTables tables(batch, gpu);

  std::vector<RemapTask<Index>> tasks;
  std::vector<PixelTask> pixel_tasks;
  std::vector<RunCopy> copies;
  for (size_t sample = 0; sample < batch.size(); ++sample) {
    const std::byte* table = tables.of(batch[sample].remap);
    if (RunCopy::takes(walks[sample])) {
      copies.emplace_back(walks[sample]);
    } else if (is_of_pixels(walks[sample])) {
      pixel_tasks.emplace_back(walks[sample], table);
    } else {
      tasks.emplace_back(walks[sample], channels, table);
      channels += walks[sample].channels.size();
    }
  }
  for_each_index(gpu, copies, "cropping");
  for_each_index(gpu, pixel_tasks, "remapping pixels");
  for_each_index(gpu, tasks, "remapping");
}

bool fits_32_bits(const RemapJob& job) {
  // The last bundle of an axis reaches a few positions past its end.
  constexpr int64_t kMostElements = std::numeric_limits<int32_t>::max() - 8;
  return std::max(job.input.held.extent.volume(), job.output.held.extent.volume()) <= kMostElements;
}

}  // namespace

void remap_on_gpu(std::span<const RemapJob> batch, GpuContext& gpu) {
  if (batch.empty()) return;
  if (std::all_of(batch.begin(), batch.end(), fits_32_bits)) {
    launch<int32_t>(batch, gpu);
  } else {
    launch<int64_t>(batch, gpu);
  }
}

}  // namespace headrace
