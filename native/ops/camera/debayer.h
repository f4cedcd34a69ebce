#pragma once

#include "ops/row_kernel.h"

namespace headrace::camera {

enum class Demosaic : int32_t { kBilinear, kEdgeAware, kGray, kNpp };

// Interpolates the missing colours of Bayer mosaics. Within `margin` of an edge it repeats its results, so a row
// leaves those columns out.
struct Debayering {
  static constexpr int kOnGpu = 4;

  int64_t rows, width, height;
  const void* in;
  void* out;
  Demosaic method;
  int32_t margin;
  // Whether the blue sensors are in the odd rows, and the odd columns.
  int32_t blue_row, blue_column;
  bool is_wide;

  template <int kMost>
  HR_HD void run(int64_t row, int64_t first, int count) const {
    const int64_t columns = width + 2 * margin, top = row / height * height;
    const int64_t x = first + margin, y = clamp_to<int64_t>(row - top, margin, height - 1 - margin);
    int32_t lines[5][kMost + 4];
    HR_UNROLL_ON_GPU
    for (int line = 0; line < 5; ++line) {
      const int64_t start = (top + mirrored(y + line - 2, height)) * columns;
      is_wide ? load(static_cast<const uint16_t*>(in) + start, x, count, lines[line])
              : load(static_cast<const uint8_t*>(in) + start, x, count, lines[line]);
    }

    // Four times each colour, so that all are rounded once.
    int32_t reds[kMost], greens[kMost], blues[kMost];
    const bool in_blue_row = (y & 1) == blue_row;
    const int32_t green_parity = static_cast<int32_t>(x & 1) ^ blue_column ^ in_blue_row;
    const int32_t follows_edges = method == Demosaic::kEdgeAware, follows_colour = method == Demosaic::kNpp;
    for (int at = 0; at < count; ++at) {
      const auto near = [&](int down, int right) { return lines[2 + down][2 + at + right]; };
      const int32_t own = near(0, 0), beside = near(0, -1) + near(0, 1), upright = near(-1, 0) + near(1, 0);
      const int32_t corners = near(-1, -1) + near(-1, 1) + near(1, -1) + near(1, 1);
      // Green comes from above and below if this is positive, and from the sides if it is negative.
      const int32_t of_edges = 2 * (std::abs(near(0, -1) - near(0, 1)) - std::abs(near(-1, 0) - near(1, 0))) - 1;
      const int32_t of_colour =
          std::abs(own - ((near(0, -2) + near(0, 2)) >> 1)) - std::abs(own - ((near(-2, 0) + near(2, 0)) >> 1));
      const int32_t lean = follows_edges * of_edges + follows_colour * of_colour;
      const bool is_green = (at & 1) == green_parity;
      const int32_t of_row = is_green ? 2 * beside : 4 * own, of_others = is_green ? 2 * upright : corners;
      greens[at] = is_green ? 4 * own : lean > 0 ? 2 * upright : lean < 0 ? 2 * beside : beside + upright;
      reds[at] = in_blue_row ? of_others : of_row, blues[at] = in_blue_row ? of_row : of_others;
    }
    is_wide ? store(static_cast<uint16_t*>(out), row * columns, x, count, reds, greens, blues)
            : store(static_cast<uint8_t*>(out), row * columns, x, count, reds, greens, blues);
  }

  // For an index at most 2 outside an even extent. A mirror image keeps the pattern.
  static HR_HD int64_t mirrored(int64_t index, int64_t extent) {
    const int64_t inside = index < 0 ? -index : index < extent ? index : 2 * extent - 2 - index;
    return extent == 2 ? index & 1 : inside;
  }

  template <class T>
  HR_HD void load(const T* line, int64_t x, int count, int32_t* levels) const {
    const int64_t columns = width + 2 * margin;
    for (int at = 0; at < count; ++at) levels[2 + at] = line[x + at];
    for (int at = 0; at < 2; ++at) {
      levels[at] = line[mirrored(x + at - 2, columns)];
      levels[count + 2 + at] = line[mirrored(x + count + at, columns)];
    }
  }

  template <class T>
  HR_HD void store(T* image, int64_t start, int64_t x, int count, const int32_t* reds, const int32_t* greens,
                   const int32_t* blues) const {
    const int channels = method == Demosaic::kGray ? 1 : 3;
    T* __restrict pixels = image + (start + x) * channels;
    if (channels == 1) {
      for (int at = 0; at < count; ++at)
        pixels[at] = static_cast<T>((4899u * reds[at] + 9617u * greens[at] + 1868u * blues[at] + 32768) >> 16);
    } else {
      const int32_t half = method == Demosaic::kNpp ? 0 : 2;
      for (int at = 0; at < count; ++at) {
        pixels[3 * at] = static_cast<T>((reds[at] + half) >> 2);
        pixels[3 * at + 1] = static_cast<T>((greens[at] + half) >> 2);
        pixels[3 * at + 2] = static_cast<T>((blues[at] + half) >> 2);
      }
    }
    for (int channel = 0; margin == 1 && channel < channels; ++channel) {
      if (x == 1) pixels[channel - channels] = pixels[channel];
      if (x + count == width + 1) pixels[count * channels + channel] = pixels[(count - 1) * channels + channel];
    }
  }
};

}  // namespace headrace::camera
