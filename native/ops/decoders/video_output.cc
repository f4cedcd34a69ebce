#include "ops/decoders/video_output.h"

#include <algorithm>

#include "ops/resize/geometry.h"

namespace headrace::video {

bool asks_for_resize(const Args& args) {
  return std::ranges::any_of(resize_arguments(), [&](const ArgSpec* arg) { return args.has(*arg); });
}

Conversion plan_conversion(const FrameTable& table, const Args& args, bool to_rgb) {
  const int32_t height = table.shown_height(), width = table.shown_width();
  if (!asks_for_resize(args)) {
    const auto same = [](int32_t extent) { return AxisFilter::make(Filter::kNearest, false, extent, 0, 1); };
    return {table.info, {same(height), same(width)}, {height, width}, to_rgb};
  }
  TensorType output;
  const Resampling resampling = plan_resize(args, {DType::kUInt8, {height, width, 3}, "HWC"}, output);
  return {table.info,
          {resampling.axes[1], resampling.axes[2]},
          {static_cast<int32_t>(output.shape[0]), static_cast<int32_t>(output.shape[1])},
          to_rgb};
}

Shape output_size(const FrameTable& table, const Conversion& conversion) {
  return {conversion.extents[table.info.transposed], conversion.extents[!table.info.transposed]};
}

}  // namespace headrace::video
