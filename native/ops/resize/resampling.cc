#include "ops/resize/resampling.h"

namespace headrace {

Box source_box(const Resampling& resampling, const Box& held) {
  Box box = held;
  for (int axis = 3 - resampling.spatial_rank; axis < 3; ++axis) {
    const AxisFilter& filter = resampling.axes[axis];
    const int at = resampling.tensor_axis(axis);
    const int32_t one_end = filter.first(static_cast<int32_t>(held.origin[at]));
    const int32_t other_end = filter.first(static_cast<int32_t>(held.end(at) - 1));
    box.set_range(at, std::min(one_end, other_end), std::max(one_end, other_end) + filter.taps);
  }
  return box;
}

std::optional<Slices> source_rows(const Resampling& resampling, const Box& held) {
  const AxisFilter& filter = resampling.axes[1];
  if (std::abs(filter.step) < filter.taps + 1) return std::nullopt;
  Slices rows{resampling.tensor_axis(1), {}};
  for (int64_t index = 0; index < held.extent[rows.axis]; ++index) {
    const int64_t position =
        filter.step * filter.direction > 0 ? held.origin[rows.axis] + index : held.end(rows.axis) - 1 - index;
    const int64_t first = filter.first(static_cast<int32_t>(position));
    // Windows meet only where a border has pushed them together.
    if (rows.ranges.empty() || rows.ranges.back().second < first) rows.ranges.emplace_back(first, first);
    rows.ranges.back().second = first + filter.taps;
  }
  return rows;
}

ResampleTask::ResampleTask(const Resampling& resampling, const Tensor& input, const Tensor& output)
    : target(output.data), source_dtype(input.dtype), target_dtype(output.dtype) {
  const Box read = source_box(resampling, output.held);
  const Shape strides = input.strides();
  source = input.data + input.offset_of(read.origin) * size_of(input.dtype);
  channels = static_cast<int32_t>(output.shape.volume(resampling.tensor_axis(2) + 1, output.rank()));
  for (int axis = 0; axis < resampling.first_spatial_axis; ++axis) {
    // Where there are more than two, they are held whole.
    planes.extent[std::min(axis, 1)] *= output.held.extent[axis];
    planes.stride[std::min(axis, 1)] = strides[axis];
  }
  for (int axis = 3 - resampling.spatial_rank; axis < 3; ++axis) {
    const int at = resampling.tensor_axis(axis);
    axes[axis] = resampling.axes[axis];
    stride[axis] = strides[at];
    begin[axis] = static_cast<int32_t>(output.held.origin[at]);
    count[axis] = static_cast<int32_t>(output.held.extent[at]);
    source_begin[axis] = static_cast<int32_t>(read.origin[at]);
    source_count[axis] = static_cast<int32_t>(read.extent[at]);
  }
  fixed_point = source_dtype == DType::kUInt8 && target_dtype == DType::kUInt8 && resampling.spatial_rank == 2 &&
                channels <= kMostFixedChannels && std::max(axes[1].taps, axes[2].taps) <= kMostFixedTaps;
}

}  // namespace headrace
