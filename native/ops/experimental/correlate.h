#pragma once

#include "ops/experimental/kernels.h"

namespace headrace::experimental {

// Runs at least one job. Its kernel is then compiled once for all operators that use it.
void correlate(const std::vector<Correlating>& jobs, Device& device);

}  // namespace headrace::experimental
