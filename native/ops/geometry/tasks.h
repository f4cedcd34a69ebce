#pragma once

#include "core/convert.h"
#include "ops/geometry/affine.h"

namespace headrace {

struct CopyMatricesTask {
  HR_HD int64_t count() const { return numbers; }
  HR_HD void operator()(int64_t index) const { out[index] = in[index]; }

  const float* in;
  float* out;
  int64_t numbers;
};

// An index is a point. In and Out are the element types, or void for those known only at run time.
template <class In, class Out>
struct MapPointsTask {
  using Real = std::conditional_t<std::is_void_v<In>, double, float>;

  HR_HD int64_t count() const { return points; }

  // Loops of a known length unroll.
  HR_HD void operator()(int64_t index) const {
    if (rows == 3 && columns == 3) return map(index, 3, 3);
    if (rows == 2 && columns == 2) return map(index, 2, 2);
    map(index, rows, columns);
  }

  HR_HD void map(int64_t index, int height, int width) const {
    Real point[kMostCoordinates] = {};
    for (int column = 0; column < width; ++column) {
      if constexpr (std::is_void_v<In>) {
        point[column] = load_as<Real>(in, in_dtype, index * width + column);
      } else {
        point[column] = reinterpret_cast<const In*>(in)[index * width + column];
      }
    }
    for (int row = 0; row < height; ++row) {
      Real sum = matrix[row][0] * point[0];
      for (int column = 1; column < width; ++column) sum += matrix[row][column] * point[column];
      sum += matrix[row][width];
      if constexpr (std::is_void_v<Out>) {
        store_as(out, out_dtype, index * height + row, sum);
      } else {
        reinterpret_cast<Out*>(out)[index * height + row] = convert<Out>(sum);
      }
    }
  }

  const std::byte* in;
  std::byte* out;
  int64_t points;
  int rows, columns;
  DType in_dtype, out_dtype;
  float matrix[kMostCoordinates][kMostCoordinates + 1] = {};
};

}  // namespace headrace
