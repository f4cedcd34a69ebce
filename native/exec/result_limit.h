#pragma once

#include "ops/operator.h"

namespace headrace {

inline void check_result_size(const TensorType& result, const Limits& limits) {
  if (bytes_in(result.shape, result.dtype) <= limits.max_output_bytes) return;
  fail(code::kTooLarge, "its result, ", name_of(result.dtype), result.shape, ", is over the limit of ",
       limits.max_output_bytes, " bytes (HEADRACE_MAX_OUTPUT_BYTES)");
}

}  // namespace headrace
