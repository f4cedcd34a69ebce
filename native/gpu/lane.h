#pragma once

#include "gpu/gpu.h"

namespace headrace {

std::unique_ptr<GpuLane> make_lane(Gpu& gpu, Pool& pinned);

}  // namespace headrace
