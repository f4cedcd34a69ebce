#pragma once

#include "core/convert.h"

namespace headrace::tensors {

// Sets the element of each label's class, in an output of shape [outer, classes, inner].
struct ClassMarking {
  HR_HD int64_t count() const { return label_count; }

  HR_HD void operator()(int64_t index) const {
    const double label = load_as<double>(labels, label_dtype, index);
    if (!(label > -1 && label < static_cast<double>(classes))) return;
    const int64_t outer = index / inner;
    store_as(output, dtype, (outer * classes + static_cast<int64_t>(label)) * inner + index % inner, on_value);
  }

  const std::byte* labels;
  std::byte* output;
  DType label_dtype, dtype;
  int64_t label_count, classes, inner;
  double on_value;
};

}  // namespace headrace::tensors
