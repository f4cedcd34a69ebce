#pragma once

#include "ops/row_kernel.h"

namespace headrace::audio {

// Multiplies a matrix of `left_rows` by `depth` with each of several matrices of `depth` by `width`.
struct MatrixProduct {
  static constexpr int kOnGpu = 4;

  int64_t rows, width;
  const float *left, *right;
  float* out;
  int64_t left_rows, depth;

  template <int kMost>
  HR_HD void run(int64_t row, int64_t first, int count) const {
    const float* weights = left + row % left_rows * depth;
    const float* from = right + row / left_rows * depth * width + first;
    float sums[kMost];
    for (int index = 0; index < count; ++index) sums[index] = 0;
    for (int64_t term = 0; term < depth; ++term, from += width) {
      for (int index = 0; index < count; ++index) sums[index] += weights[term] * from[index];
    }
    for (int index = 0; index < count; ++index) out[row * width + first + index] = sums[index];
  }
};

}  // namespace headrace::audio
