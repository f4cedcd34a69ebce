#pragma once

#include "ops/element_copy.h"
#include "ops/tensors/spans.h"

namespace headrace::tensors {

// Copies rows into another element type. An index is a span of one row.
struct ConvertingRows {
  HR_HD int64_t count() const { return rows * spans.count(); }

  HR_HD void operator()(int64_t index) const {
    const int64_t row = index / spans.count(), span = index % spans.count(), first = spans.first(span);
    convert_elements(from + row * from_pitch + first * size_of(from_dtype), from_dtype,
                     to + row * to_pitch + first * size_of(to_dtype), to_dtype, spans.last(span) - first);
  }

  Spans spans;
  const std::byte* from;
  std::byte* to;
  // Pitches are in bytes.
  int64_t rows, from_pitch, to_pitch;
  DType from_dtype, to_dtype;
};

}  // namespace headrace::tensors
