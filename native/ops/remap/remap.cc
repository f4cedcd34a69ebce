#include "ops/remap/remap.h"

namespace headrace {
namespace {

// Of `count` positions of an output axis from `first` on, the lowest source inside the input, and how many are inside.
std::pair<int64_t, int64_t> sources_inside(const AxisMap& map, const Shape& input, int64_t first, int64_t count) {
  const int64_t stride = std::abs(map.step), extent = input[map.source];
  const int64_t lowest = map.start + map.step * (map.step > 0 ? first : first + count - 1);
  const auto below = [&](int64_t bound) {
    return bound > lowest ? std::min(count, (bound - lowest - 1) / stride + 1) : 0;
  };
  return {std::clamp<int64_t>(lowest + below(0) * stride, 0, extent), below(extent) - below(0)};
}

}  // namespace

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

void Remap::select(int axis, int64_t position) {
  window(axis, position, 1);
  const Shape shape = std::exchange(output.shape, {});
  for (int kept = 0; kept < shape.rank(); ++kept) {
    if (kept != axis) output.shape.push_back(shape[kept]);
  }
  if (!output.layout.empty()) output.layout.erase(static_cast<size_t>(axis), 1);
  std::rotate(axes.begin() + axis, axes.begin() + axis + 1, axes.begin() + shape.rank());
  if (channel_axis >= axis) channel_axis = channel_axis == axis ? -1 : channel_axis - 1;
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
    const bool dropped = axis >= box.extent.rank();
    const auto [lowest, count] =
        sources_inside(map, input, dropped ? 0 : box.origin[axis], dropped ? 1 : box.extent[axis]);
    region.set_range(map.source, lowest, count > 0 ? lowest + (count - 1) * std::abs(map.step) + 1 : lowest);
  }
  return region;
}

bool pads(const Remap& remap, const Shape& input) {
  const Shape& shape = remap.output.shape;
  for (int axis = 0; axis < input.rank() && shape.volume() > 0; ++axis) {
    const int64_t count = axis < shape.rank() ? shape[axis] : 1;
    if (sources_inside(remap.axes[axis], input, 0, count).second != count) return true;
  }
  return false;
}

Remap compose(const Remap& first, const Remap& second) {
  Remap both = second;
  for (int axis = 0; axis < kMaxRank; ++axis) {
    const AxisMap& outer = second.axes[axis];
    const AxisMap& inner = first.axes[outer.source];
    both.axes[axis] = {inner.source, inner.start + inner.step * outer.start, inner.step * outer.step};
  }
  return both;
}

}  // namespace headrace
