#pragma once

#include "gpu/staging.h"
#include "ops/operator.h"

namespace headrace {

// Grows a box until its contiguous runs are long enough to copy efficiently.
Box widen_for_transfer(const TensorType& tensor, Box box);

// Lists the copies that fill `to.held` from `from`; with `slices`, only those rows of it.
void list_copies(const Tensor& from, const Tensor& to, const std::optional<Slices>& slices, std::vector<Copy>& copies);

}  // namespace headrace
