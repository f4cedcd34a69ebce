#pragma once

#include "gpu/context.h"
#include "ops/remap/remap.h"

namespace headrace {

// Fill `output.held`, which is not empty, from an input that holds at least its `source_region`.
struct RemapJob {
  const Remap& remap;
  const Tensor& input;
  const Tensor& output;
};

void remap_on_cpu(const RemapJob& job, const CpuContext& cpu);

// One launch for the whole batch. It exists only under `kHasCuda`.
void remap_on_gpu(std::span<const RemapJob> batch, GpuContext& gpu);

}  // namespace headrace
