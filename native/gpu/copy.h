#pragma once

#include "gpu/context.h"

namespace headrace {

// The body of GpuContext::copy.
void queue_copies(GpuContext& gpu, std::span<const Copy> copies);

}  // namespace headrace
