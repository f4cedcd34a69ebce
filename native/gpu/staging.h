#pragma once

#include "gpu/context.h"

namespace headrace {

// Host to host, on as many threads as pay.
void copy_on_host(std::span<const Copy> copies, const CpuContext& cpu);

// From pageable host memory to the GPU, through pinned memory. The sources are free again on return.
void stage_and_upload(std::span<const Copy> copies, GpuContext& gpu);

}  // namespace headrace
