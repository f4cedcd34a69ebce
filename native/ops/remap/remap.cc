#include "ops/remap/remap.h"

namespace headrace {

Remap Remap::identity(const TensorType& input) {
  Remap remap{.output = input};
  for (int axis = 0; axis < kMaxRank; ++axis) remap.axes[axis].source = axis;
  return remap;
}

void Remap::window(int axis, int64_t first, int64_t extent) {
  axes[axis].start += axes[axis].step * first;
  output.shape[axis] = extent;
}

void Remap::reverse(int axis) {
  axes[axis].start += axes[axis].step * (output.shape[axis] - 1);
  axes[axis].step = -axes[axis].step;
}

void Remap::permute(const Shape& order) {
  const auto old_axes = axes;
  const TensorType old_output = output;
  const int old_channel_axis = channel_axis;
  for (int axis = 0; axis < order.rank(); ++axis) {
    const auto from = static_cast<int>(order[axis]);
    axes[axis] = old_axes[from];
    output.shape[axis] = old_output.shape[from];
    if (!output.layout.empty()) output.layout[axis] = old_output.layout[from];
    if (from == old_channel_axis) channel_axis = axis;
  }
}

Box source_region(const Remap& remap, const Shape& input, const Box& box) {
  Box region = Box::whole(input);
  for (int axis = 0; axis < input.rank(); ++axis) {
    const AxisMap& map = remap.axes[axis];
    const int64_t lowest = map.step > 0 ? map.start + box.origin[axis] : map.start - (box.end(axis) - 1);
    const auto inside = [&](int64_t position) { return std::clamp<int64_t>(position, 0, input[map.source]); };
    region.set_range(map.source, inside(lowest), inside(lowest + box.extent[axis]));
  }
  return region;
}

bool pads(const Remap& remap, const Shape& input) {
  const Shape& shape = remap.output.shape;
  return source_region(remap, input, Box::whole(shape)).extent.volume() != shape.volume();
}

Remap compose(const Remap& first, const Remap& second) {
  Remap both = second;
  for (int axis = 0; axis < second.output.shape.rank(); ++axis) {
    const AxisMap& outer = second.axes[axis];
    const AxisMap& inner = first.axes[outer.source];
    both.axes[axis] = {inner.source, inner.start + inner.step * outer.start, inner.step * outer.step};
  }
  return both;
}

}  // namespace headrace
