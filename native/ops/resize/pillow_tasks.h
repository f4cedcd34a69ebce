#pragma once

#include "core/convert.h"
#include "ops/resize/pillow_filter.h"
#include "ops/resize/resampling.h"

namespace headrace {

// The windows of one axis, a position to an index. Weights lie a tap at a time, so that neighbouring threads read
// neighbouring ones: int32_t for uint8 images, else double.
struct PillowTable {
  PillowTable(const ResampleTask& task, int axis)
      : filter(task.axes[axis]),
        begin(task.begin[axis]),
        positions(task.count[axis]),
        source_begin(task.source_begin[axis]),
        slots(round_up(filter.taps, 4)),
        fixed(task.source_dtype == DType::kUInt8) {}

  AxisFilter filter;
  int32_t begin;
  int32_t positions;
  int32_t source_begin;
  int32_t slots;
  bool fixed;
  int32_t* firsts = nullptr;
  void* weights = nullptr;

  int64_t weight_bytes() const { return int64_t{positions} * slots * (fixed ? 4 : 8); }
  HR_HD int64_t count() const { return positions; }

  HR_HD void operator()(int64_t index) const {
    const int32_t position = begin + static_cast<int32_t>(index);
    firsts[index] = filter.first(position) - source_begin;
    weigh_like_pillow(filter, position, slots, [&](int64_t slot, double weight) {
      if (fixed) static_cast<int32_t*>(weights)[slot * positions + index] = pillow_fixed(filter, weight);
      if (!fixed) static_cast<double*>(weights)[slot * positions + index] = weight;
    });
  }
};

// One pass over an image of any type, an output element to an index.
struct PillowPass {
  PillowTable table;
  bool across;
  const std::byte* source;
  PlaneOffsets planes;
  int64_t source_stride;
  DType source_dtype;
  std::byte* target;
  DType target_dtype;
  // Of the target.
  int64_t rows;
  int64_t columns;
  int32_t channels;
  // Pillow filters colours multiplied by their alpha: the first pass multiplies, and the second divides.
  bool multiplies;
  bool divides;
  // What each result is rounded to, before it is converted to `target_dtype`.
  DType rounded_dtype;

  HR_HD int64_t count() const { return planes.count() * rows * columns * channels; }

  HR_HD void operator()(int64_t index) const {
    const int64_t pixel = index / channels, line = pixel / columns, plane = line / rows;
    const int64_t channel = index - pixel * channels, x = pixel - line * columns, y = line - plane * rows;
    const int64_t position = across ? x : y, stride = across ? channels : source_stride;
    const int64_t at = planes.of(plane) + (across ? y * source_stride : x * channels) + table.firsts[position] * stride;
    const int64_t to_alpha = channels - 1 - channel;
    if (table.fixed) {
      const uint8_t* window = reinterpret_cast<const uint8_t*>(source) + at + channel;
      int32_t value = blend_bytes(window, stride, position, multiplies ? to_alpha : 0);
      const int32_t alpha = divides && to_alpha ? blend_bytes(window + to_alpha, stride, position, 0) : 0;
      if (alpha) value = clamp_to(255 * value / alpha, 0, 255);
      return store_as(target, target_dtype, index, value);
    }
    const bool in_float32 = table.filter.in_float32;
    const int32_t first_fused =
        in_float32 ? FloatWindow(table.filter, table.begin + static_cast<int32_t>(position)).first_fused : 0;
    const double exact = visit_dtype(source_dtype, [&](auto zero) {
      const auto* window = reinterpret_cast<const decltype(zero)*>(source) + at + channel;
      double sum = 0;
      for (int64_t tap = 0; tap < table.filter.taps; ++tap) {
        const double weight = static_cast<const double*>(table.weights)[tap * table.positions + position];
        if (weight == 0) continue;
        const double element = convert<double>(window[tap * stride]);
        sum = in_float32 ? add_product(static_cast<float>(sum), static_cast<float>(element), static_cast<float>(weight),
                                       tap >= first_fused)
                         : sum + element * weight;
      }
      return sum;
    });
    const double value = visit_dtype(rounded_dtype, [&](auto zero) {
      // PyTorch rounds half to even.
      const bool to_even = in_float32 && std::is_integral_v<decltype(zero)>;
      return convert<double>(convert<decltype(zero)>(to_even ? rint(exact) : exact));
    });
    store_as(target, target_dtype, index, value);
  }

  HR_HD int32_t blend_bytes(const uint8_t* window, int64_t stride, int64_t position, int64_t to_alpha) const {
    int64_t sum = kPillowHalf;
    for (int64_t tap = 0; tap < table.filter.taps; ++tap, window += stride) {
      const int64_t value = to_alpha ? (*window * window[to_alpha] + 127) / 255 : *window;
      sum += value * static_cast<const int32_t*>(table.weights)[tap * table.positions + position];
    }
    return static_cast<int32_t>(clamp_to<int64_t>(sum >> kPillowBits, 0, 255));
  }
};

}  // namespace headrace
