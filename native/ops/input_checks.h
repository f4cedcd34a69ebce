#pragma once

#include <algorithm>

#include "core/tensor.h"

namespace headrace {

inline void require_dtype(DType given, DType wanted) {
  if (given == wanted) return;
  fail(code::kInvalidSample, "it takes ", name_of(wanted), ", but got ", name_of(given),
       "; decode or cast the input first");
}

// An audio signal may have further axes, as long as their size is 1.
inline void require_one_channel(const Shape& shape) {
  if (std::ranges::find(shape, shape.volume()) != shape.end()) return;
  fail(code::kInvalidSample, "it takes one channel, but got shape ", shape, "; decode with `downmix`");
}

// A decoder's input.
inline std::span<const uint8_t> encoded_file(const Tensor& input) {
  if (input.dtype == DType::kUInt8 && input.rank() == 1) return input.bytes();
  fail(code::kInvalidSample, "it takes an encoded file, as one-dimensional uint8, but got ", name_of(input.dtype),
       input.shape);
}

}  // namespace headrace
