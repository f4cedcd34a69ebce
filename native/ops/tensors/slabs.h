#pragma once

#include "ops/axes.h"
#include "ops/tensors/spans.h"

namespace headrace::tensors {

// A tensor seen as [outer, length, inner], where `length` is the last run of reduced axes.
struct Slabs {
  Slabs(const Shape& whole, AxisSet axes)
      : shape(whole), reduced(static_cast<unsigned>(axes.to_ulong())), end(whole.rank()) {
    while (end > 0 && (!axes[end - 1] || shape[end - 1] == 1)) --end;
    for (begin = end; begin > 0 && (axes[begin - 1] || shape[begin - 1] == 1);) --begin;
    outer = shape.volume(0, begin), length = shape.volume(begin, end), inner = shape.volume(end, shape.rank());
    is_only_run = collapsed(shape, axes).volume(0, begin) == outer;
  }

  // Which row of `inner` results a slab belongs to.
  HR_HD int64_t row_of(int64_t slab) const {
    if (is_only_run) return slab;
    int64_t row = 0, stride = 1;
    for (int axis = begin - 1; axis >= 0; slab /= shape[axis--]) {
      if (reduced >> axis & 1) continue;
      row += slab % shape[axis] * stride;
      stride *= shape[axis];
    }
    return row;
  }

  Shape shape;
  unsigned reduced;
  // The run's axes are [begin, end).
  int begin, end;
  bool is_only_run;
  int64_t outer, length, inner;
};

// A number for each result of a reduction. With a `step` of 0 they are all the first, and without `data` all `fixed`.
struct PerResult {
  HR_HD double operator[](int64_t result) const { return data ? load_as<double>(data, dtype, result * step) : fixed; }

  const std::byte* data = nullptr;
  DType dtype = DType::kFloat64;
  int step = 1;
  double fixed = 0;
};

// Reads an array of `Known`, or with `void` one of `dtype`, which takes a switch for each element.
template <class To, class Known>
HR_HD To element_at(const std::byte* data, DType dtype, int64_t index) {
  if constexpr (std::is_void_v<Known>) {
    return load_as<To>(data, dtype, index);
  } else {
    return static_cast<To>(reinterpret_cast<const Known*>(data)[index]);
  }
}

}  // namespace headrace::tensors
