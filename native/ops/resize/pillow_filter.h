#pragma once

#include "core/resampling/filter.h"

// Pillow's weights. Its results depend on their last bits, so each operation here comes in Pillow's order.
namespace headrace {

// For uint8 images, weights have this many fractional bits, and each pass rounds to uint8.
inline constexpr int kPillowBits = 22;
inline constexpr int32_t kPillowHalf = 1 << (kPillowBits - 1);

HR_HD int32_t to_fixed_point(double weight, int32_t bits) {
  return static_cast<int32_t>((weight < 0 ? -0.5 : 0.5) + weight * (1 << bits));
}

// PyTorch's weights have fewer bits. Padded with zeros, they give its results in Pillow's arithmetic.
HR_HD int32_t pillow_fixed(const AxisFilter& axis, double weight) {
  const int32_t bits = axis.like_torch ? axis.torch_bits : kPillowBits;
  return to_fixed_point(weight, bits) * (1 << (kPillowBits - bits));
}

// `sum` began at kPillowHalf.
HR_HD uint8_t pillow_byte(int32_t sum) { return static_cast<uint8_t>(clamp_to(sum >> kPillowBits, 0, 255)); }

HR_HD double pillow_response(Filter filter, double distance) {
  const double x = std::fabs(distance);
  const auto sinc = [](double turns) { return turns == 0 ? 1 : std::sin(turns * M_PI) / (turns * M_PI); };
  switch (filter) {
    case Filter::kBox:
      return distance > -0.5 && distance <= 0.5;
    case Filter::kHamming:
      return x == 0 ? 1 : x < 1 ? sinc(x) * (0.54f + 0.46f * std::cos(x * M_PI)) : 0;
    case Filter::kCubic:
      return x < 1 ? (1.5 * x - 2.5) * x * x + 1 : x < 2 ? (((x - 5) * x + 8) * x - 4) * -0.5 : 0;
    case Filter::kLanczos3:
      return distance >= -3 && distance < 3 ? sinc(x) * sinc(x / 3) : 0;
    default:
      return x < 1 ? 1 - x : 0;
  }
}

// The inputs that PyTorch's float32 kernel reads for one position.
struct FloatWindow {
  HR_HD FloatWindow(const AxisFilter& axis, int32_t position) {
    const float middle = axis.float_middle(position), radius = static_cast<float>(axis.radius());
    low = clamp_to(static_cast<int32_t>(middle - radius + 0.5), 0, axis.input_extent);
    high = clamp_to(static_cast<int32_t>(middle + radius + 0.5), 0, axis.input_extent);
    first_fused = low - (axis.first(position) - axis.input_start) + 1 + (high - low - 1) / 4 * 4;
  }

  int32_t low, high;
  // After the first tap it multiplies four at a time, and only the taps that are left over have their sums fused.
  int32_t first_fused;
};

HR_HD float add_product(float sum, float element, float weight, bool is_fused) {
  return is_fused ? fmaf(element, weight, sum) : sum + element * weight;
}

// As `weigh_like_pillow`, with the roundings and fused multiplications of PyTorch's float32 kernel.
template <class Keep>
HR_HD void weigh_in_float32(const AxisFilter& axis, int32_t position, int32_t slots, Keep&& keep) {
  const FloatWindow window(axis, position);
  const float middle = axis.float_middle(position);
  const auto scale = static_cast<float>(1.0 / static_cast<float>(axis.width));
  const int32_t low = window.low, high = window.high;
  const auto response = [&](int32_t pixel) {
    const float x = std::fabs(static_cast<float>((static_cast<float>(pixel) - middle + 0.5) * scale));
    if (axis.filter != Filter::kCubic) return x < 1 ? 1 - x : 0.f;
    if (x < 1) return fmaf(fmaf(1.5f, x, -2.5f) * x, x, 1);
    return x < 2 ? fmaf(fmaf(fmaf(-0.5f, x, 2.5f), x, -4), x, 2) : 0.f;
  };
  float total = 0;
  for (int32_t pixel = low; pixel < high; ++pixel) total += response(pixel);
  if (total == 0) total = 1;
  const int32_t first = axis.first(position) - axis.input_start;
  for (int32_t slot = 0; slot < slots; ++slot) {
    const int32_t pixel = first + slot;
    keep(slot, slot < axis.taps && pixel >= low && pixel < high ? response(pixel) / total : 0.0);
  }
}

// Calls `keep(slot, weight)` for `slots` inputs from `axis.first(position)` on. Those past a border are dropped, and
// the rest make up for them.
template <class Keep>
HR_HD void weigh_like_pillow(const AxisFilter& axis, int32_t position, int32_t slots, Keep&& keep) {
  if (axis.filter == Filter::kNearest) {
    for (int32_t slot = 0; slot < slots; ++slot) keep(slot, slot == 0 ? 1.0 : 0.0);
    return;
  }
  if (axis.in_float32) return weigh_in_float32(axis, position, slots, keep);
  const double middle = axis.middle(position), scale = 1 / axis.width;
  const auto bound = [&](double reach) {
    return clamp_to(static_cast<int32_t>(middle + reach + 0.5), 0, axis.input_extent);
  };
  const int32_t low = bound(-axis.radius()), high = bound(axis.radius());
  const auto response = [&](int32_t pixel) { return pillow_response(axis.filter, (pixel - middle + 0.5) * scale); };
  double total = 0;
  for (int32_t pixel = low; pixel < high; ++pixel) total += response(pixel);
  if (total == 0) total = 1;
  const int32_t first = axis.first(position) - axis.input_start;
  for (int32_t slot = 0; slot < slots; ++slot) {
    const int32_t pixel = first + slot;
    keep(slot, slot < axis.taps && pixel >= low && pixel < high ? response(pixel) / total : 0.0);
  }
}

}  // namespace headrace
