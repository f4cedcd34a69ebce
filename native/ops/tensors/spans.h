#pragma once

#include "core/convert.h"
#include "ops/task_operator.h"

namespace headrace::tensors {

// Cuts a task's elements into the ranges that its indexes take: long ones on the CPU, whose loops then vectorize, and
// short ones on a GPU, whose neighbouring threads then read neighbouring memory. No result depends on the cut.
struct Spans {
  Spans(const Device& device, int64_t all, int64_t on_gpu = 1)
      : elements(all), length(device.is_gpu() ? on_gpu : kOnCpu) {}

  static constexpr int64_t kOnCpu = 2048;

  HR_HD int64_t count() const { return ceil_div(elements, length); }
  HR_HD int64_t first(int64_t index) const { return index * length; }
  HR_HD int64_t last(int64_t index) const { return std::min(elements, (index + 1) * length); }

  int64_t elements, length;
};

// Host bytes that outlive the run, where tasks can read them.
inline const std::byte* within_reach(Device& device, const std::byte* bytes, size_t count) {
  return device.is_gpu() ? device.share(std::vector(bytes, bytes + count)) : bytes;
}

}  // namespace headrace::tensors
