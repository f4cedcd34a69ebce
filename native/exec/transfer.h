#pragma once

#include "ops/operator.h"

namespace headrace {

// Grows a box until its contiguous runs are long enough to copy efficiently.
Box widen_for_transfer(const TensorType& tensor, Box box);

// Lists the copies that fill `to.held` from `from`; with `slices`, only those rows of it.
void list_copies(const Tensor& from, const Tensor& to, const std::optional<Slices>& slices, std::vector<Copy>& copies);

// Host to host, on as many threads as pay.
void copy_on_host(std::span<const Copy> copies, const CpuContext& cpu);

// From pageable host memory to the GPU, through pinned memory. The sources are free again on return.
void stage_and_upload(std::span<const Copy> copies, GpuContext& gpu);

}  // namespace headrace
