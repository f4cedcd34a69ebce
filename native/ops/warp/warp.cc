#include "ops/warp/warp_kernels.h"

namespace headrace {
namespace {

bool lands_on_pixels(const PixelMap& map) {
  int64_t bits = 0;
  for (int axis = 0; axis < 3; ++axis)
    bits |= map.origin[axis] | map.steps[0][axis] | map.steps[1][axis] | map.steps[2][axis];
  return bits % PixelMap::kOne == 0;
}

// The maps of the frames that the output holds.
std::span<const PixelMap> held_maps(const Work<WarpPlan>& work) {
  const std::span<const PixelMap> all = work.plan.maps;
  const Box& held = work.output().held;
  return all.size() == 1 ? all : all.subspan(static_cast<size_t>(held.origin[0]), static_cast<size_t>(held.extent[0]));
}

// All the held frames under `map`.
Warp warp_of(const Work<WarpPlan>& work, const PixelMap& map) {
  const WarpLayout& layout = work.plan.layout;
  const Tensor &input = work.input(), &output = work.output();
  const Shape strides = input.strides();
  const Extents3 input_origin = layout.origin(input.held), origin = layout.origin(output.held);

  Warp warp{};
  warp.map = map;
  Shape first = output.held.origin;
  for (int axis = 0; axis < 3; ++axis) {
    warp.map.origin[axis] = map.at(axis, origin[0], origin[1], origin[2]) - input_origin[axis] * PixelMap::kOne;
    warp.input_extents[axis] = layout.extents(input.held.extent)[axis];
    warp.extents[axis] = layout.extents(output.held.extent)[axis];
    if (axis == layout.dimensions()) continue;
    warp.strides[axis] = strides[layout.axis(axis)];
    first[layout.axis(axis)] = input_origin[axis];
  }
  warp.input = input.data + input.offset_of(first) * size_of(input.dtype);
  warp.input_end = input.data + input.held_bytes();
  warp.frame_stride = layout.is_sequence ? strides[0] : 0;
  warp.output = output.data;
  warp.frames = layout.frames(output.held.extent);
  warp.channels = output.held.extent[layout.channel_axis];
  warp.element_bytes = size_of(output.dtype);
  warp.input_dtype = input.dtype;
  warp.output_dtype = output.dtype;
  warp.fills = work.plan.fill.has_value();
  warp.fill = work.plan.fill.value_or(0);
  store_as(warp.fill_element, output.dtype, 0, warp.fill);
  return warp;
}

template <class Visitor>
void for_each_warp(const Work<WarpPlan>& work, Visitor&& visitor) {
  int64_t frame = 0;
  for (const PixelMap& map : held_maps(work)) {
    Warp warp = warp_of(work, map);
    if (work.plan.maps.size() > 1) {
      warp.input += frame * warp.frame_stride * size_of(warp.input_dtype);
      warp.output += warp.destination(frame++, 0, 0, 0) * warp.element_bytes;
      warp.frames = 1;
    }
    visitor(warp);
  }
}

}  // namespace

PixelMap pixel_map(const AffineMatrix& matrix, const Extents3& output, WarpFilter interpolation) {
  constexpr int64_t kReach = int64_t{1} << 28;
  PixelMap map{{}, {}, interpolation};
  for (int axis = 0; axis < 3; ++axis) {
    const std::array<double, 4>& row = matrix[axis];
    double reach = std::abs(row[3]);
    for (int from = 0; from < 3; ++from) reach += std::abs(row[from]) * static_cast<double>(output[from] + 1);
    if (!(reach < kReach))
      fail(code::kInvalidSample, "it cannot sample further than ", kReach, " pixels from the corner");
    for (int from = 0; from < 3; ++from) map.steps[from][axis] = std::llround(row[from] * PixelMap::kOne);
    // From the centre of the first output pixel, to where input centres are whole numbers.
    map.origin[axis] = std::llround((row[3] + (row[0] + row[1] + row[2] - 1) / 2) * PixelMap::kOne);
  }
  if (lands_on_pixels(map)) map.interpolation = WarpFilter::kNearest;
  if (map.interpolation == WarpFilter::kNearest) {
    for (int64_t& origin : map.origin) origin += PixelMap::kOne / 2;
  }
  return map;
}

Box WarpOperator::needs(const Work<WarpPlan>& work, int input) const {
  if (input > 0) return Box::whole(work.input(input).shape);
  const WarpLayout& layout = work.plan.layout;
  const Extents3 origin = layout.origin(work.output().held), extents = layout.extents(work.output().held.extent);
  Box box = work.output().held;
  for (int axis = 0; axis < layout.dimensions(); ++axis) {
    const int64_t edge = work.input().shape[layout.axis(axis)] - 1;
    int64_t first = edge, last = 0;
    for (const PixelMap& map : held_maps(work)) {
      int64_t low = map.at(axis, origin[0], origin[1], origin[2]), high = low;
      for (int from = 0; from < 3; ++from)
        (map.steps[from][axis] < 0 ? low : high) += map.steps[from][axis] * (extents[from] - 1);
      if (map.interpolation == WarpFilter::kLinear) high += PixelMap::kOne;
      first = std::min(first, clamp_to<int64_t>(low >> 32, 0, edge));
      last = std::max(last, clamp_to<int64_t>(high >> 32, 0, edge));
    }
    box.set_range(layout.axis(axis), first, last + 1);
  }
  return box;
}

void WarpOperator::run_cpu(const Work<WarpPlan>& work, CpuContext& cpu) const {
  for_each_warp(work, [&](const Warp& warp) { warp_on_cpu(warp, cpu); });
}

void WarpOperator::run_gpu(std::span<const Work<WarpPlan>> batch, GpuContext& gpu) const {
  std::vector<Warp> warps;
  for (const Work<WarpPlan>& work : batch) for_each_warp(work, [&](const Warp& warp) { warps.push_back(warp); });
  if constexpr (kHasCuda) warp_on_gpu(warps, gpu);
}

}  // namespace headrace
