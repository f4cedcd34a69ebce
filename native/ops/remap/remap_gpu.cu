#include <map>

#include "gpu/for_each.cuh"
#include "ops/remap/gpu_task.h"
#include "ops/remap/planar_task.h"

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

template <class Index>
void launch(std::span<const RemapJob> batch, GpuContext& gpu) {
  const std::vector<Walk> walks(batch.begin(), batch.end());
  const auto is_planar = [](const Walk& walk) { return std::is_same_v<Index, int32_t> && PlanarTask::takes(walk); };
  std::vector<WalkChannel> all_channels;
  for (const Walk& walk : walks) {
    if (!is_planar(walk)) all_channels.insert(all_channels.end(), walk.channels.begin(), walk.channels.end());
  }
  const WalkChannel* channels = all_channels.empty() ? nullptr : gpu.upload(all_channels);
  const DeviceTables tables(batch, gpu);

  std::vector<RemapTask<Index>> tasks;
  std::vector<PlanarTask> planar_tasks;
  for (size_t sample = 0; sample < batch.size(); ++sample) {
    const std::byte* table = tables.of(batch[sample].remap);
    if (is_planar(walks[sample])) {
      planar_tasks.emplace_back(walks[sample], table);
    } else {
      tasks.emplace_back(walks[sample], channels, table);
      channels += walks[sample].channels.size();
    }
  }
  for_each_index(gpu, planar_tasks, "splitting pixels into planes");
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
