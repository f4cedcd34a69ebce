#include "ops/math/broadcast.h"

namespace headrace::math {
namespace {

Shape broadcast_shapes(const Shape& a, const Shape& b) {
  if (a.rank() < b.rank()) return broadcast_shapes(b, a);
  Shape result = a;
  for (int axis = 0; axis < b.rank(); ++axis) {
    int64_t& extent = result[axis + a.rank() - b.rank()];
    if (extent == 1) extent = b[axis];
    if (b[axis] != extent && b[axis] != 1) {
      fail(code::kInvalidSample, "shapes ", a, " and ", b,
           " do not broadcast: counting from the last axis, extents must be equal or 1");
    }
  }
  return result;
}

Layout broadcast_layouts(const Layout& a, const Layout& b) {
  if (a.ends_with(b)) return a;
  if (b.ends_with(a)) return b;
  fail(code::kInvalidSample, "layouts ", a, " and ", b,
       " disagree; transpose one input, or rename its axes by reshape");
}

// The operand's strides along the axes of a result of `rank`.
Shape repeating_strides(const Tensor& operand, int rank) {
  const Shape own = operand.strides();
  Shape strides = Shape::filled(rank - operand.rank(), 0);
  for (int axis = 0; axis < operand.rank(); ++axis) strides.push_back(operand.shape[axis] == 1 ? 0 : own[axis]);
  return strides;
}

}  // namespace

TensorType broadcast_type(const Operands& sample, DType dtype) {
  TensorType result{dtype, {}, {}};
  for (int input = 0; input < sample.input_count(); ++input) {
    result.shape = broadcast_shapes(result.shape, sample.input(input).shape);
    result.layout = broadcast_layouts(result.layout, sample.input(input).layout);
  }
  if (std::ssize(result.layout) != result.shape.rank()) result.layout.clear();
  return result;
}

Box broadcast_source(const Box& result, const Shape& operand) {
  Box source = Box::whole(operand);
  const int skipped = result.extent.rank() - operand.rank();
  for (int axis = 0; axis < operand.rank(); ++axis) {
    if (operand[axis] != 1) source.set_range(axis, result.origin[axis + skipped], result.end(axis + skipped));
  }
  return source;
}

Broadcast::Broadcast(const Operands& work)
    : count(work.output().held.extent.volume()), operand_count(work.input_count()) {
  const Box& box = work.output().held;
  Shape strides[kMaxOperands];
  for (int index = 0; index < operand_count; ++index) {
    const Tensor& input = work.input(index);
    const int64_t offset = input.offset_of(broadcast_source(box, input.shape).origin);
    operands[index] = {input.data + offset * size_of(input.dtype), input.dtype, {0}};
    strides[index] = repeating_strides(input, box.extent.rank());
  }

  extents = {1};
  for (int axis = 0; axis < box.extent.rank(); ++axis) {
    const int64_t extent = box.extent[axis];
    if (extent == 1) continue;
    const int last = extents.rank() - 1;
    bool merges = true;
    for (int index = 0; index < operand_count; ++index) {
      merges &= extents[last] == 1 || operands[index].strides[last] == strides[index][axis] * extent;
    }
    if (merges) {
      extents[last] *= extent;
      for (int index = 0; index < operand_count; ++index) operands[index].strides[last] = strides[index][axis];
    } else {
      extents.push_back(extent);
      for (int index = 0; index < operand_count; ++index) operands[index].strides.push_back(strides[index][axis]);
    }
  }
}

}  // namespace headrace::math
