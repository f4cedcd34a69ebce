#pragma once

#include "core/tensor.h"
#include "gpu/context.h"

namespace headrace {

// For a step on the GPU that works its outputs out on the host.
class StagedOutputs {
 public:
  explicit StagedOutputs(GpuContext& gpu) : gpu_(gpu) {}

  // Where to write the held part of `output`.
  std::byte* place_for(const Tensor& output) {
    const auto bytes = static_cast<size_t>(output.held_bytes());
    std::byte* staged = gpu_.staging(bytes);
    copies_.push_back({output.data, staged, bytes});
    return staged;
  }

  void upload() { gpu_.copy(copies_); }

 private:
  GpuContext& gpu_;
  std::vector<Copy> copies_;
};

}  // namespace headrace
