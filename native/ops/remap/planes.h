#pragma once

#include "ops/remap/walk.h"

namespace headrace {

// Turns pixels of three or four bytes into planes, or back, with vector shuffles. For any other walk it does nothing
// and returns false.
bool transpose_pixels(const Walk& walk, const CpuContext& cpu);

}  // namespace headrace
