#pragma once

#include "ops/row_kernel.h"

namespace headrace::filters {

// Convolves along one axis, mirroring at its ends. A row is that axis with all later ones, `stride` elements a step.
struct ConvolveAxis {
  int64_t rows, width;
  FloatView in, out;
  const float* weights;
  int64_t radius, stride;

  template <int kMost>
  HR_HD void run(int64_t row, int64_t first, int count) const {
    float sums[kMost];
    for (int index = 0; index < count; ++index) sums[index] = 0;
    for (int64_t tap = -radius; tap <= radius; ++tap) {
      const float weight = weights[tap + radius];
      // In pieces that are contiguous in the input.
      for (int done = 0; done < count;) {
        int64_t at = first + done + tap * stride, room = width - at;
        if (at < 0 || at >= width) {
          const int64_t step = (at + radius * stride) / stride - radius, within = at - step * stride;
          at = mirrored_index(step, width / stride) * stride + within;
          room = stride - within;
        }
        const int length = kMost > 1 && room < count - done ? static_cast<int>(room) : count - done;
        float* to = sums + done;
        in.read(row * width + at, length, [=](int index, float value) { to[index] += weight * value; });
        done += length;
      }
    }
    out.store(row * width + first, count, sums);
  }
};

// Writes over a box. `values` are in the output's type, one for each channel.
struct FillBox {
  int64_t rows, width;
  std::byte* out;
  BoxRows starts;
  const std::byte* values;
  int64_t channels, channel_stride;
  int element_bytes;

  template <int>
  HR_HD void run(int64_t row, int64_t first, int count) const {
    const int64_t start = starts[row] + first;
    visit_size(element_bytes, [&](auto zero) {
      using Element = decltype(zero);
      int64_t channel = start / channel_stride % channels, within = start % channel_stride;
      for (int index = 0; index < count; ++index) {
        reinterpret_cast<Element*>(out)[start + index] = reinterpret_cast<const Element*>(values)[channel];
        if (++within < channel_stride) continue;
        within = 0;
        if (++channel == channels) channel = 0;
      }
    });
  }
};

}  // namespace headrace::filters
