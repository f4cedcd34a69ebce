#pragma once

#include <cstring>

#include "ops/row_kernel.h"

namespace headrace {

// Samples images at a position that it works out for each output pixel. Pixel i spans [i, i + 1).
struct Displacing {
  enum class Field : int32_t { kNone, kWaves, kSphere, kJitter, kMaps, kGrid };

  // The pixels that it covers are sent outside the image.
  struct Grid {
    float cosine, sine, shift_x, shift_y, tile, square;
  };

  // Of the output. The rows are those of all frames.
  int64_t rows, width, height;
  FloatView in, out;
  int32_t in_height, in_width, channels;
  Field field;
  bool is_linear;
  // Waves have a shift in x for each row and in y for each column. Maps have a position for each pixel.
  const float *xs, *ys;
  float map_origin;
  Grid grid;
  Random random;
  int32_t degree;
  // What lies outside: as a number, and as repeats of an element.
  float fill;
  alignas(8) uint8_t fill_bytes[8];

  template <int kMost>
  HR_HD void run(int64_t row, int64_t first, int count) const {
    float across[kMost], down[kMost];
    const int64_t frame = row < height ? 0 : row / height;
    locate(row, static_cast<int32_t>(row - frame * height), static_cast<int32_t>(first), count, across, down);
    // So that any position, NaN included, has a whole part that fits.
    for (int at = 0; at < count; ++at) across[at] = near(across[at], in_width), down[at] = near(down[at], in_height);
    const int64_t from = frame * in_height * in_width * channels, to = (row * width + first) * channels;
    if (!is_linear) return pick<kMost>(from, to, count, across, down);
    if (in.dtype == DType::kUInt8) {
      const uint8_t* pixels = static_cast<const uint8_t*>(in.data) + from;
      uint8_t* results = static_cast<uint8_t*>(out.data) + to;
      blend(
          count, across, down, [=](int32_t at) { return static_cast<float>(pixels[at]); },
          [=](int64_t at, float value) { results[at] = static_cast<uint8_t>(static_cast<int32_t>(value + 0.5f)); });
    } else if (in.dtype == DType::kFloat32) {
      const float* pixels = static_cast<const float*>(in.data) + from;
      float* results = static_cast<float*>(out.data) + to;
      blend(
          count, across, down, [=](int32_t at) { return pixels[at]; },
          [=](int64_t at, float value) { results[at] = value; });
    } else {
      blend(
          count, across, down, [&](int32_t at) { return FloatView::at(in, from + at); },
          [&](int64_t at, float value) { FloatView::set(out, to + at, value); });
    }
  }

  static HR_HD float near(float position, int32_t extent) {
    const float above = position > -1 ? position : -1, end = static_cast<float>(extent + 1);
    return above < end ? above : end;
  }

  HR_HD void locate(int64_t row, int32_t y, int32_t first, int count, float* across, float* down) const {
    for (int at = 0; at < count; ++at) across[at] = static_cast<float>(first + at), down[at] = static_cast<float>(y);
    if (field == Field::kWaves) {
      for (int at = 0; at < count; ++at) across[at] += xs[y], down[at] += ys[first + at];
    } else if (field == Field::kSphere) {
      const float middle_x = static_cast<float>(in_width) / 2, middle_y = static_cast<float>(in_height) / 2;
      const auto reach = static_cast<float>(std::max(std::max(in_width, in_height) / 2, 1));
      for (int at = 0; at < count; ++at) {
        const float right = across[at] + 0.5f - middle_x, below = down[at] + 0.5f - middle_y;
        const float stretch = sqrtf(right * right + below * below) / reach;
        across[at] = middle_x + stretch * right, down[at] = middle_y + stretch * below;
      }
    } else if (field == Field::kJitter) {
      const auto moved = [&](int32_t position, uint64_t bits, int32_t extent) {
        const auto step = static_cast<int32_t>(bits * static_cast<uint32_t>(degree) >> 32);
        return static_cast<float>(clamp_to(position + step - degree / 2, 0, extent - 1));
      };
      for (int at = 0; at < count; ++at) {
        const uint64_t bits = random.bits(static_cast<uint64_t>(row * width + first + at));
        across[at] = moved(first + at, bits >> 32, in_width), down[at] = moved(y, bits & UINT32_MAX, in_height);
      }
    } else if (field == Field::kMaps) {
      const int64_t start = y * width + first;
      for (int at = 0; at < count; ++at)
        across[at] = xs[start + at] + map_origin, down[at] = ys[start + at] + map_origin;
    } else if (field == Field::kGrid) {
      const auto in_square = [&](float place) { return place - floorf(place / grid.tile) * grid.tile < grid.square; };
      for (int at = 0; at < count; ++at) {
        const bool along = in_square(across[at] * grid.cosine - down[at] * grid.sine - grid.shift_x);
        const bool athwart = in_square(across[at] * grid.sine + down[at] * grid.cosine - grid.shift_y);
        across[at] = along & athwart ? -1 : across[at];
      }
    }
  }

  // Where a pixel begins in its frame, or -1 outside.
  HR_HD int32_t element_at(int32_t x, int32_t y) const {
    const auto column = static_cast<uint32_t>(x), line = static_cast<uint32_t>(y);
    const bool is_inside = (column < static_cast<uint32_t>(in_width)) & (line < static_cast<uint32_t>(in_height));
    return is_inside ? static_cast<int32_t>((line * in_width + column) * channels) : -1;
  }

  static HR_HD int32_t whole_part(float position) { return static_cast<int32_t>(floorf(position)); }

  template <int kMost>
  HR_HD void pick(int64_t from, int64_t to, int count, const float* across, const float* down) const {
    int32_t sources[kMost];
    for (int at = 0; at < count; ++at) sources[at] = element_at(whole_part(across[at]), whole_part(down[at]));
    if (in.dtype == DType::kUInt8 && channels == 3) {
      const uint8_t* pixels = static_cast<const uint8_t*>(in.data) + from;
      uint8_t* results = static_cast<uint8_t*>(out.data) + to;
#ifdef __CUDA_ARCH__
      if (kMost == 4 && reinterpret_cast<uintptr_t>(results) % 4 == 0) {
        uint32_t words[3] = {};
        for (int at = 0; at < 3 * kMost; ++at) {
          const int32_t source = sources[at / 3];
          words[at / 4] |= uint32_t{source < 0 ? fill_bytes[0] : __ldg(pixels + source + at % 3)} << at % 4 * 8;
        }
        for (int word = 0; word < 3; ++word) reinterpret_cast<uint32_t*>(results)[word] = words[word];
        return;
      }
#endif
      for (int at = 0; at < count; ++at, results += 3) {
        const uint8_t* pixel = sources[at] < 0 ? fill_bytes : pixels + sources[at];
        results[0] = pixel[0], results[1] = pixel[1], results[2] = pixel[2];
      }
      return;
    }
    visit_size(size_of(in.dtype), [&](auto outside) {
      using Element = decltype(outside);
      memcpy(&outside, fill_bytes, sizeof outside);
      const Element* pixels = static_cast<const Element*>(in.data) + from;
      Element* results = static_cast<Element*>(out.data) + to;
      for (int64_t channel = 0; channel < channels; ++channel) {
        for (int64_t at = 0; at < count; ++at)
          results[at * channels + channel] = sources[at] < 0 ? outside : pixels[sources[at] + channel];
      }
    });
  }

  template <class Load, class Store>
  HR_HD void blend(int count, const float* across, const float* down, Load load, Store store) const {
    for (int64_t at = 0; at < count; ++at) {
      const int32_t x = whole_part(across[at] - 0.5f), y = whole_part(down[at] - 0.5f);
      const float right = across[at] - 0.5f - static_cast<float>(x), below = down[at] - 0.5f - static_cast<float>(y);
      const int32_t top_left = element_at(x, y), top_right = element_at(x + 1, y);
      const int32_t bottom_left = element_at(x, y + 1), bottom_right = element_at(x + 1, y + 1);
      for (int32_t channel = 0; channel < channels; ++channel) {
        const auto level = [&](int32_t pixel) { return pixel < 0 ? fill : load(pixel + channel); };
        const float top = level(top_left) * (1 - right) + level(top_right) * right;
        const float bottom = level(bottom_left) * (1 - right) + level(bottom_right) * right;
        store(at * channels + channel, top + (bottom - top) * below);
      }
    }
  }
};

// A GPU's thread does better with four pixels where it only picks them, and with one where it blends.
struct DisplacingInFours : Displacing {
  static constexpr int kOnGpu = 4;
};

}  // namespace headrace
