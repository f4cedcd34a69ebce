#include "gpu/for_each.cuh"
#include "ops/lookup_table/lookup_table.h"

namespace headrace {
namespace {

struct LookupTask {
  HR_HD int64_t count() const { return lookup.input.count; }

  HR_HD void operator()(int64_t index) const {
    const math::Broadcast::Operand& keys = lookup.input.operands[0];
    const int64_t offset = lookup.input.offset_of(0, index);
    const uint64_t entry = visit_dtype(keys.dtype, [&](auto key) {
      return lookup.entry_of(reinterpret_cast<const decltype(key)*>(keys.first)[offset]);
    });
    visit_size(lookup.entry_bytes, [&](auto zero) {
      using Entry = decltype(zero);
      reinterpret_cast<Entry*>(lookup.output)[index] = reinterpret_cast<const Entry*>(lookup.table)[entry];
    });
  }

  Lookup lookup;
};

}  // namespace

void look_up_on_gpu(std::span<const Lookup> batch, GpuContext& gpu) {
  std::vector<LookupTask> tasks;
  for (const Lookup& lookup : batch) tasks.push_back({lookup});
  for_each_index(gpu, tasks, "looking up a table");
}

}  // namespace headrace
