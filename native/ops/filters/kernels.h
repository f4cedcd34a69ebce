#pragma once

#include "ops/lookup_table/lookup_table.h"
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
    visit_entry_size(element_bytes, [&](auto zero) {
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

// A standard normal number from 64 random bits, by Box and Muller, in arithmetic that both devices round alike.
HR_HD float normal_of_bits(uint64_t bits) {
  const float unit = (static_cast<float>(static_cast<int32_t>(bits >> 33)) + 0.5f) * 0x1p-31f;
  // Half a turn gives the sine all its values.
  const float angle = static_cast<float>(static_cast<int32_t>(bits)) * (1.57079633f * 0x1p-31f), square = angle * angle;
  const float tail = 1.f / 5040 - square * (1.f / 362880 - square * (1.f / 39916800));
  return sqrtf(-2 * portable_log(unit)) * angle * (1 - square * (1.f / 6 - square * (1.f / 120 - square * tail)));
}

struct AddNoise {
  int64_t rows, width;
  FloatView in, out;
  // In the input, and in the whole sample, which numbers the draws.
  BoxRows starts, draws;
  Random random;
  float mean, deviation;

  template <int kMost>
  HR_HD void run(int64_t row, int64_t first, int count) const {
    const int64_t from = starts[row] + first, to = row * width + first, draw = draws[row] + first;
    float values[kMost];
    for (int index = 0; index < count; ++index) {
      values[index] = mean + deviation * normal_of_bits(random.bits(static_cast<uint64_t>(draw + index)));
    }
    if (in.dtype != DType::kFloat32 && size_of(in.dtype) >= 4) {
      for (int index = 0; index < count; ++index) add_wide(in, from + index, out, to + index, values[index]);
      return;
    }
    in.read(from, count, [&](int index, float value) { values[index] += value; });
    out.store(to, count, values);
  }

  // For types whose values float32 would round by more than the noise.
  static HR_HD_OUT_OF_LINE void add_wide(FloatView source, int64_t from, FloatView target, int64_t to, float noise) {
    store_as(target.data, target.dtype, to, load_as<double>(source.data, source.dtype, from) + noise);
  }
};

}  // namespace headrace::filters
