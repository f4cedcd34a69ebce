#pragma once

#include <cmath>
#include <cstdint>

#include "core/platform.h"
#include "core/resampling/repeated_sum.h"

namespace headrace {

// Numbered as DALI numbers them, since a per-sample argument gives the number.
enum class Filter {
  kNearest,
  kLinear,
  kCubic,
  kLanczos3,
  kTriangular,
  kGaussian,
  // DALI lacks these.
  kArea,
  kBox,
  kHamming,
  // What OpenCV means by nearest and cubic, and by area when either axis grows. No argument names them.
  kOpenCvNearest,
  kOpenCvCubic,
  kOpenCvGrowingArea,
};

// uint8 images are resampled in fixed point, by the same arithmetic on both devices: weights with 14 fractional
// bits, and 6 kept between the vertical pass and the horizontal one.
inline constexpr int kWeightBits = 14;
inline constexpr int kCarriedBits = 6;

HR_HD int16_t carry(int32_t sum) {
  return static_cast<int16_t>((sum + (1 << (kWeightBits - kCarriedBits - 1))) >> (kWeightBits - kCarriedBits));
}

HR_HD uint8_t settle(int32_t sum) {
  return static_cast<uint8_t>(
      clamp_to((sum + (1 << (kWeightBits + kCarriedBits - 1))) >> (kWeightBits + kCarriedBits), 0, 255));
}

// How one axis is resampled. Output position i is a weighted sum of `taps` inputs from `first(i)` on, all inside
// the input: a weight that falls past a border goes to the border's pixel.
struct AxisFilter {
  Filter filter = Filter::kNearest;
  int32_t input_extent = 1;
  // The input coordinate of the output's leading edge, and of each step from there; negative steps flip.
  double origin = 0;
  double step = 1;
  // Input pixels to one unit of the filter.
  double width = 1;
  int32_t span = 1;
  int32_t taps = 1;
  // Windows lie where Pillow puts them, and pillow_filter.h weighs them.
  bool like_pillow = false;
  // They are PyTorch's variant of Pillow's. For uint8 its weights then have `torch_bits` fractional bits, and for other
  // types it works in float32 throughout.
  bool like_torch = false;
  bool in_float32 = false;
  // Its nearest filter for all but small outputs, which goes by way of the pixels' middles.
  bool rounds_twice = false;
  int32_t torch_bits = kWeightBits;
  // The whole output is shorter than the input.
  bool shortens = false;
  // The filter sees only `input_extent` pixels from here on, as if they were cropped out.
  int32_t input_start = 0;
  // Output position i is position `shift + direction * i` of the whole resized axis.
  int32_t shift = 0;
  int32_t direction = 1;

  static AxisFilter make(Filter filter, bool antialias, int32_t input_extent, double origin, double step,
                         bool like_pillow = false) {
    const double width = antialias && filter != Filter::kArea ? std::fmax(1, std::fabs(step)) : 1;
    AxisFilter axis{filter, input_extent, origin, step, width, 1, 1, like_pillow};
    // Only a Gaussian changes pixels that it lands on exactly.
    if (std::fabs(step) == 1 && origin == std::floor(origin) && filter != Filter::kGaussian)
      axis.filter = Filter::kNearest;
    if (filter == Filter::kArea && std::fabs(step) < 1e-6) axis.filter = Filter::kNearest;
    // Rounding may put a pixel at each end of a box.
    if (axis.filter != Filter::kNearest && filter != Filter::kOpenCvNearest)
      axis.span = static_cast<int32_t>(std::ceil(2 * axis.radius())) + (filter == Filter::kBox);
    axis.taps = axis.span < input_extent ? axis.span : input_extent;
    return axis;
  }

  // These two crop and flip the output without changing its values.
  void skip(int64_t positions) { shift += direction * static_cast<int32_t>(positions); }
  void reverse(int64_t extent) {
    skip(extent - 1);
    direction = -direction;
  }

  HR_HD double radius() const {
    if (filter == Filter::kArea) return (std::fabs(step) + 1) / 2;
    if (filter == Filter::kCubic || filter == Filter::kOpenCvCubic) return 2 * width;
    return width * (filter == Filter::kLanczos3 ? 3 : filter == Filter::kBox ? 0.5 : 1);
  }

  HR_HD int32_t resized(int32_t position) const { return shift + direction * position; }
  HR_HD double middle(int32_t position) const { return origin + (resized(position) + 0.5) * step; }
  HR_HD float float_middle(int32_t position) const {
    return static_cast<float>((resized(position) + 0.5) * static_cast<float>(step));
  }
  HR_HD double leading_pixel(int32_t position) const { return std::floor(resized(position) * step); }

  // Counted from the middle of the input's first pixel.
  HR_HD double centre(int32_t position) const {
    if (filter != Filter::kOpenCvGrowingArea) return middle(position) - 0.5;
    const double pixel = leading_pixel(position);
    const auto beyond = static_cast<float>(resized(position) + 1 - (pixel + 1) / step);
    return pixel + (beyond > 0 && beyond < 1 ? beyond : 0);
  }

  HR_HD int64_t unclamped_first(int32_t position) const {
    if (filter == Filter::kOpenCvNearest || filter == Filter::kOpenCvGrowingArea)
      return static_cast<int64_t>(leading_pixel(position));
    if (filter != Filter::kNearest) {
      if (in_float32) return static_cast<int64_t>(float_middle(position) - static_cast<float>(radius()) + 0.5);
      return static_cast<int64_t>(like_pillow ? middle(position) - radius() + 0.5
                                              : std::ceil(centre(position) - radius()));
    }
    if (like_torch && step != 1 && !rounds_twice) return static_cast<int64_t>(float_middle(position));
    if (like_torch && step != 1) {
      return static_cast<int64_t>(fmaf(static_cast<float>(step), resized(position) + 0.5f, -0.5f) + 0.5f);
    }
    // Pillow adds step after step, which decides on which side of a pixel's edge a position falls.
    if (like_pillow && step > 0) return floor_of_repeated_sum(origin + step * 0.5, step, resized(position));
    return static_cast<int64_t>(std::floor(middle(position)));
  }

  HR_HD int32_t first(int32_t position) const {
    return input_start + static_cast<int32_t>(clamp_to<int64_t>(unclamped_first(position), 0, input_extent - taps));
  }

  HR_HD double response(double distance) const {
    constexpr double kPi = 3.14159265358979323846;
    const double x = std::fabs(distance);
    switch (filter) {
      case Filter::kNearest:
      case Filter::kOpenCvNearest:
        return 1;
      case Filter::kArea:
        return clamp_to(radius() - x, 0.0, std::fmin(1.0, std::fabs(step)));
      case Filter::kCubic:
        return x < 1 ? (1.5 * x - 2.5) * x * x + 1 : x < 2 ? ((-0.5 * x + 2.5) * x - 4) * x + 2 : 0;
      case Filter::kOpenCvCubic:
        return x < 1 ? (1.25 * x - 2.25) * x * x + 1 : x < 2 ? ((-0.75 * x + 3.75) * x - 6) * x + 3 : 0;
      case Filter::kLanczos3:
        return x < 1e-9 ? 1 : x < 3 ? 3 * std::sin(kPi * x) * std::sin(kPi * x / 3) / (kPi * kPi * x * x) : 0;
      case Filter::kGaussian:
        return std::exp(-4 * x * x);
      default:
        return x < 1 ? 1 - x : 0;
    }
  }

  // Writes a position's `taps` weights, `stride` apart. Weight is float, or int16_t for fixed point.
  template <class Weight>
  HR_HD void weigh(int32_t position, Weight* weights, int64_t stride) const {
    const int64_t start = unclamped_first(position), kept = first(position) - input_start;
    const double offset = static_cast<double>(start) - centre(position), scale = 1 / width;
    double total = 0;
    for (int32_t tap = 0; tap < span; ++tap) total += response((offset + tap) * scale);

    const double unit = 1 / total;
    double running = 0, given = 0;
    int32_t tap = 0;
    for (int32_t slot = 0; slot < taps; ++slot) {
      while (tap < span && clamp_to<int64_t>(start + tap, 0, input_extent - 1) == kept + slot) {
        running += response((offset + tap++) * scale);
      }
      // Rounding the running sum, not each weight, makes fixed-point weights add up to exactly one.
      const double due = sizeof(Weight) == 2 ? std::floor(running * unit * (1 << kWeightBits) + 0.5) : running * unit;
      weights[slot * stride] = static_cast<Weight>(due - given);
      given = due;
    }
  }
};

}  // namespace headrace
