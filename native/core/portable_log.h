#pragma once

#include "core/half.h"

namespace headrace {

// The natural logarithm of a positive number. Unlike `logf`, it vectorizes and is the same on both devices.
HR_HD float portable_log(float value) {
  const bool tiny = value < 0x1p-100f;
  const int32_t bits = same_bits<int32_t>(tiny ? value * 0x1p64f : value);
  // Leaves a mantissa between the square roots of 1/2 and 2.
  const int32_t exponent = (bits - 0x3f3504f3) >> 23;
  const float mantissa = same_bits<float>(bits - exponent * (1 << 23));
  const float ratio = (mantissa - 1) / (mantissa + 1), square = ratio * ratio;
  const float series = 2 + square * (2.f / 3 + square * (2.f / 5 + square * (2.f / 7 + square * (2.f / 9))));
  const float result = static_cast<float>(exponent - (tiny ? 64 : 0)) * 0.69314718f + ratio * series;
  return value <= 0x1.fffffep127f ? result : value;
}

}  // namespace headrace
