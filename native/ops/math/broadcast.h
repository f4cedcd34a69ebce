#pragma once

#include "ops/operator.h"

namespace headrace::math {

inline constexpr int kMaxOperands = 3;

// The shape and layout of an element-wise result. As in NumPy, last axes line up and an extent of 1 repeats.
TensorType broadcast_type(const Operands& sample, DType dtype);

// The part of an operand that a box of the result reads.
Box broadcast_source(const Box& result, const Shape& operand);

// Where each element of the output's `held` box finds its operands. Axes are merged wherever every operand
// allows, so that whole tensors and scalars come out with one axis.
struct Broadcast {
  struct Operand {
    const std::byte* first;
    DType dtype;
    // In elements; 0 along an axis where it repeats.
    Shape strides;
  };

  explicit Broadcast(const Operands& work);

  HR_HD int64_t offset_of(int operand, int64_t index) const {
    const Shape& strides = operands[operand].strides;
    int64_t offset = 0;
    for (int axis = extents.rank() - 1; axis > 0; --axis) {
      const int64_t outer = index / extents[axis];
      offset += (index - outer * extents[axis]) * strides[axis];
      index = outer;
    }
    return offset + index * strides[0];
  }

  // Cuts the output's elements [first, last) into runs along the last axis, and calls
  // body(the run's first index, the operand's offset there, its length).
  template <class Body>
  void for_runs(int operand, int64_t first, int64_t last, Body&& body) const {
    const int64_t row = extents[extents.rank() - 1];
    for (int64_t index = first, room = row - first % row; index < last; index += room, room = row) {
      body(index, offset_of(operand, index), std::min(room, last - index));
    }
  }

  // Has at least one axis.
  Shape extents;
  int64_t count;
  int operand_count;
  Operand operands[kMaxOperands] = {};
};

}  // namespace headrace::math
